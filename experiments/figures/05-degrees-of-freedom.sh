#!/usr/bin/env bash
# Degrees of freedom over ε and amplitude
#
# The Gaussian kernel on the motorcycle data. Along the contour for m + 1/2 degrees of freedom the
# amplitude grows like ε to the power −2m. So a model of fixed complexity can only flatten if
# its amplitude diverges, which is the scaling of the theorem.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

# column NAME: eps and that column of the CSV on standard input, and a blank line.
column() {
    awk -F, -v name="$1" 'NR == 1 { while ($++k != name); next } { print $1, $k } END { print "" }'
}
fit=(regress "$motorcycle" --noise-var 500 --at 20 --eps 1e-4:0.3:30 --digits 4 --format csv)
for power in $(seq 0 30); do
    "$program" "${fit[@]}" --kernel "1e$power*gaussian" | column dof | sed "/./s/^/$power /"
done >"$out/dof.dat"
for dof in 1.5 2.5 3.5 4.5 5.5 6.5 8.5 12.5 20.5; do
    "$program" "${fit[@]}" --kernel gaussian --dof $dof | column amplitude | sed "/./s/$/ $dof/"
    echo
done >"$out/dof-contours.dat"
(cd "$out" && gnuplot "$here/figures/degrees-of-freedom.gp")
echo "$out/dof.png"
