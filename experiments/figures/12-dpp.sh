#!/usr/bin/env bash
# A point process in the flat limit
#
# The probability that each of 41 equispaced points is among five drawn from the Gaussian kernel.
# In the limit the draw is by the squared Vandermonde determinant, which favours the ends.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

draw dpp 'Gaussian kernel, draws of five points' dpp 'equispaced(41, from=-1)' --kernel gaussian \
    --size 5 --eps 6,3,1.5,0.7,0
