#!/usr/bin/env bash
# Cardinal, Lebesgue and power functions
#
# On nine equispaced nodes the Gaussian cardinal functions become Lagrange's polynomials, and the
# Lebesgue function grows towards the ends. With p = 3 the power function of the Matérn 3/2 kernel
# tends to that of the cubic spline.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

nodes=(stencil 'equispaced(9)' --at 'equispaced(321)')
draw cardinal 'Gaussian cardinal functions' "${nodes[@]}" --kernel gaussian --eps 8,3,0
draw lebesgue 'Gaussian kernel, 9 equispaced nodes' "${nodes[@]}" --kernel gaussian \
    --eps 8,3,1.5,0 --view lebesgue
draw power 'Matérn 3/2 kernel, p = 3, 9 equispaced nodes' "${nodes[@]}" --kernel 'matern(nu=3/2)' \
    --p 3 --eps 30,15,8,0 --view power
