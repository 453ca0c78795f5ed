#!/usr/bin/env bash
# A surface becomes a polyharmonic spline
#
# The posterior mean of a Matérn 3/2 process in the plane with p = 3. Its limit is the spline of
# the cubed distance with a linear part.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

awk 'BEGIN { for (i = 1; i <= 30; i++) {
    x = i * 0.754878 % 1; y = i * 0.569840 % 1
    printf "%.3f,%.3f,%.3f\n", x, y, sin(5 * x) * cos(4 * y) + x } }' |
    draw surface 'Matérn 3/2, p = 3' regress - --kernel 'matern(nu=3/2)' --p 3 --noise-var 1e-6 \
        --eps 20,6,0 --at 'grid(61,61)'
