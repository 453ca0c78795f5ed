#!/usr/bin/env bash
# The theorem for a smooth kernel
#
# With the Gaussian kernel, odd p converge at order one and even p at order two. The larger p is,
# the sooner doubles fail.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

draw theorem-gaussian 'Gaussian kernel on the motorcycle data' theorem "$motorcycle" \
    --noise-var 500 --kernel gaussian --p 2,3,8,9
