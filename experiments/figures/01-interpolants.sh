#!/usr/bin/env bash
# Interpolants as the kernel flattens
#
# Radial basis function interpolants of seven values. As ε falls, the Gaussian one becomes the
# interpolating polynomial, the exponential one the broken line, and the Matérn 3/2 one the
# natural cubic spline. The dashed limits are computed at ε = 0.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

data=(regress --points '0,0.3;0.9,-0.7;2.1,1.2;3,0.5;3.9,-0.2;5.1,0.9;6,0.4' --p -1
    --at 'equispaced(341, from=-0.4, to=6.4)')
draw interpolant-gaussian 'Gaussian: the polynomial' "${data[@]}" --kernel gaussian --eps 2,0.7,0.3,0
draw interpolant-r1 'r = 1: the broken line' "${data[@]}" --kernel exponential --eps 5,2,0.8,0
draw interpolant-r2 'r = 2: the cubic spline' "${data[@]}" --kernel 'matern(nu=3/2)' --eps 5,2,0.7,0
