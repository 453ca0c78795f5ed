#!/usr/bin/env bash
# Runge's function
#
# The error of Gaussian interpolation of 1/(1+25x²) against ε. It is least at a moderate ε, and
# then rises to that of the interpolating polynomial, which is large at evenly spaced points and
# small at Chebyshev's. A direct solve in doubles never gets there.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

for design in equispaced chebyshev; do
    draw "runge-$design" "Runge's function, Gaussian kernel, 21 ${design/cheb/Cheb} points" regress \
        "$design(21, from=-1)" --truth '1/(1+25*x^2)' --kernel gaussian --eps 20:0.05:79,0 \
        --at 'equispaced(201, from=-1)' --view error
done
