#!/usr/bin/env bash
# Franke's function
#
# The error of interpolation at 100 Halton points in the square against ε. The leave-one-out error
# needs no knowledge of the function, and is least near the same ε as the true one.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

franke='3/4*exp(-((9*x1-2)^2+(9*x2-2)^2)/4) + 3/4*exp(-(9*x1+1)^2/49-(9*x2+1)/10)'
franke+=' + 1/2*exp(-((9*x1-7)^2+(9*x2-3)^2)/4) - 1/5*exp(-(9*x1-4)^2-(9*x2-7)^2)'
sweep=(regress 'halton(100, dim=2)' --truth "$franke" --eps '20:0.05:53,0' --at 'grid(21,21)' --view error)
draw franke-gaussian "Franke's function, Gaussian kernel, 100 points" "${sweep[@]}" --kernel gaussian
draw franke-iq "Franke's function, inverse quadratic, 100 points" "${sweep[@]}" --kernel iq
