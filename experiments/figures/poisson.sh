#!/usr/bin/env bash
# A Poisson problem by symmetric collocation
#
# The Laplacian of u is −1 in the unit square, and u is 0 on its edge. Rows inside observe the
# Laplacian, and rows on the edge the value. A narrow Gaussian sags between the points, and the flat
# limit is a polynomial that comes close to the true height of 0.0737.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

awk 'BEGIN { print "x1,x2,u,kind"
    for (i = 0; i <= 6; i++) for (j = 0; j <= 6; j++)
        printf "%d/6,%d/6,%s\n", i, j, i % 6 && j % 6 ? "-1,laplacian" : "0,1" }' |
    draw poisson 'A Poisson problem, Gaussian' regress - --observed kind --kernel gaussian \
        --eps 6,3,0 --at 'grid(41,41)'
