#!/usr/bin/env bash
# Functions that are no covariances
#
# Both profiles look harmless, and both give matrices with negative eigenvalues. The text beside
# each picture of eigenvalues holds a witness: a vector whose variance would be negative.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

count=0
for kernel in 'radial(exp(-r^3))' 'radial(max(1-r^2, 0))'; do
    draw "invalid-$((++count))-profile" "$kernel" spectrum --points 0,2 --kernel "$kernel" --view profile
    draw "invalid-$count" "$kernel" spectrum 'equispaced(20, to=3)' --kernel "$kernel"
done
