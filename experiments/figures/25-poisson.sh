#!/usr/bin/env bash
# A Poisson problem by symmetric collocation
#
# The Laplacian of u is −1 in the unit square, and u is 0 on its edge. Rows inside observe the
# Laplacian, and rows on the edge the value. A narrow Gaussian fails between the points. The flat
# limit is a polynomial of degree 10, which is 0.0735 at the centre, where the solution is 0.0737.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

awk 'BEGIN { print "x1,x2,u,kind"
    for (i = 0; i < 7; i++) printf "%d/7,0,0,1\n1,%d/7,0,1\n%d/7,1,0,1\n0,%d/7,0,1\n", i, i, 7 - i, 7 - i
    for (i = 1; i <= 36; i++) printf "%.3f,%.3f,-1,laplacian\n", i * 0.754878 % 1, i * 0.569840 % 1 }' |
    draw poisson 'Δu = −1 at the crosses and u = 0 at the dots, Gaussian kernel' regress - \
        --observed kind --kernel gaussian --eps 5,3,0 --at 'grid(81,81)' --mean-only
