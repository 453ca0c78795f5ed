#!/usr/bin/env bash
# Weights tend to the classical ones
#
# Gaussian weights for the second derivative at the middle of five nodes become the finite
# difference (−1, 16, −30, 16, −1)/12, and those for the integral become Boole's rule, the
# Newton-Cotes formula (14, 64, 24, 64, 14)/45. A direct solve in doubles breaks away on the way.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

sweep=(stencil '--points=-2,-1,0,1,2' --kernel gaussian --view weights --compare-double)
draw weights-differences 'Weights for f″(0) tend to (−1, 16, −30, 16, −1)/12' "${sweep[@]}" \
    --of d^2 --at 0 --eps 1:1e-3:46,0
draw weights-quadrature 'Weights for the integral tend to (14, 64, 24, 64, 14)/45' "${sweep[@]}" \
    --of 'integral([-2,2])' --eps 3:1e-3:53,0
