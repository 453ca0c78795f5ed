#!/usr/bin/env bash
# An interpolant that diverges
#
# The inverse quadratic interpolant of one unit value on a 5 × 5 grid, along a line between two
# rows of the grid. It grows like 1/ε² and has no limit. The Gaussian one converges.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

grid=$(for i in 0 1 2 3 4; do for j in 0 1 2 3 4; do printf '%s/4,%s/4,%d;' $i $j $((i + j == 0)); done; done)
for kernel in iq gaussian; do
    "$program" regress --points "$grid" --kernel $kernel --eps 3:1e-3:29 --at '0.3,0.1' --digits 6 \
        --format csv --output "$out/divergence-$kernel.csv"
done
(cd "$out" && gnuplot "$here/figures/divergence.gp")
echo "$out/divergence.png"
