#!/usr/bin/env bash
# Two symmetric kernels
#
# Folding the axis and averaging a path with its mirror image both give paths that are symmetric
# about the centre. Only the second kind is smooth there.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

for form in fold symmetrize; do
    kernel="$form(se(l=0.1), 1/2)"
    draw "$form" "$kernel" sample 'equispaced(201)' --kernel "$kernel"
done
