#!/usr/bin/env bash
# The motorcycle data in each regime
#
# The kernel is scaled by ε to the power −p. An odd p below 2r − 1 gives least squares, an
# even one a penalised polynomial, p = 2r − 1 a smoothing spline, and a larger one
# interpolation. The band belongs to the limit. The interpolating polynomial of a smooth kernel is
# drawn for eight of the rows.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

# fit NAME TITLE KERNEL P EPS
fit() {
    draw "motorcycle-$1" "$2" regress "$motorcycle" --noise-var 500 --kernel "$3" --p "$4" --eps "$5,0"
}
fit r1-p0 'r = 1, p = 0: a shrunken constant' '50*exponential' 0 0.1,1e-2,1e-3
fit r1-p05 'r = 1, p = 1/2: the mean' '50*exponential' 1/2 0.1,1e-3,1e-5
fit r1-p1 'r = 1, p = 1: the linear smoothing spline' '50*exponential' 1 10,2,0.5
fit r1-p2 'r = 1, p = 2: interpolation' '50*exponential' 2 1,0.1,1e-2
fit r3-p3 'r = 3, p = 3: the least-squares line' 'matern(nu=5/2)' 3 1e-2,1e-3,1e-6
fit r3-p4 'r = 3, p = 4: a penalised parabola' 'matern(nu=5/2)' 4 1e-2,1e-4,1e-7
fit r3-p5 'r = 3, p = 5: the quintic smoothing spline' 'matern(nu=5/2)' 5 0.7,0.5,0.3
fit r3-p6 'r = 3, p = 6: interpolation' 'matern(nu=5/2)' 6 0.1,1e-3,1e-6
fit gaussian-p8 'Gaussian, p = 8: a penalised quartic' gaussian 8 1e-2,3e-6,1e-6
fit gaussian-p9 'Gaussian, p = 9: the least-squares quartic' gaussian 9 1e-2,1e-10,1e-11
awk -F, 'NR == 1 || $2 >= due { print; due += NR > 1 ? 7.5 : 0 }' "$motorcycle" |
    draw motorcycle-gaussian-p15 'Gaussian, p = 15: interpolation' regress - --noise-var 500 \
        --kernel gaussian --p 15 --eps 0.5,0.3,0.1,0
