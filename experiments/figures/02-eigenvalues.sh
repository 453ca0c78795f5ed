#!/usr/bin/env bash
# Eigenvalues against ε
#
# Eight equispaced points. A smooth kernel has the slopes 0, 2, 4 and so on; one of regularity r
# has r of those, and then a single group of slope 2r − 1. In the grey region doubles cannot
# tell an eigenvalue from zero, and LAPACK's values leave the true ones.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

rates=(rates 'equispaced(8)' --compare-double)
draw eigenvalues-gaussian 'Gaussian kernel, r = ∞' "${rates[@]}" --kernel gaussian --eps 3:1e-3:15
draw eigenvalues-r1 'Exponential kernel, r = 1' "${rates[@]}" --kernel exponential --eps 1:1e-20:21
draw eigenvalues-r2 'Matérn 3/2, r = 2' "${rates[@]}" --kernel 'matern(nu=3/2)' --eps 1:1e-8:17
draw eigenvalues-r3 'Matérn 5/2, r = 3' "${rates[@]}" --kernel 'matern(nu=5/2)' --eps 1:1e-5:16
