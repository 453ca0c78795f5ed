#!/usr/bin/env bash
# Eigenvectors become orthogonal polynomials
#
# The first six eigenvectors of the Gaussian kernel on 60 equispaced points. Their limits are the
# discrete orthogonal polynomials of those points.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

draw eigenvectors 'Gaussian kernel: eigenvectors and their limits' rates 'equispaced(60, from=-1)' \
    --kernel gaussian --eps 8,3,1,0.01 --view vectors
