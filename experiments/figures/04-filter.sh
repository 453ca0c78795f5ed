#!/usr/bin/env bash
# The eigenvalue filter
#
# Regression multiplies each eigenvector of the data by λ/(λ + σ²). On the motorcycle data
# with p = 9 the filter sharpens into a step after five eigenvalues, which is least squares of
# degree four. With r = 2 and p = 3 it keeps the gentle slope of a smoothing spline.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

filter=(regress "$motorcycle" --noise-var 500 --at 20 --view filter)
draw filter-gaussian 'Gaussian kernel, p = 9' "${filter[@]}" --kernel gaussian --p 9 \
    --eps 0.1,3e-2,1e-2,1e-4,3e-11,0
draw filter-r2 'Matérn 3/2, p = 3' "${filter[@]}" --kernel 'matern(nu=3/2)' --p 3 --eps 0.5,0.3,0.1,0
