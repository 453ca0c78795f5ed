#!/usr/bin/env bash
# Warped and modulated paths
#
# Composing a kernel with 1/x changes how fast its paths vary, and multiplying by 1/x how far.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

for form in warp modulate; do
    kernel="$form(matern(nu=3/2, l=0.3), 1/x)"
    draw "$form" "$kernel" sample 'equispaced(201, from=0.2, to=2)' --kernel "$kernel"
done
