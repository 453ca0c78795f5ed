#!/usr/bin/env bash
# A screen for daily rhythms
#
# Two thousand made-up expression series that all drift, of which every fourth also has a rhythm;
# then one series of each kind.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

"$here/rhythms.sh" 2000 >"$out/screen-series.csv"
options=(periodicity "$out/screen-series.csv" --rows --period 24)
draw screen 'Ratios of 2000 series' "${options[@]}"
for name in rhythm4 drift5; do
    draw "screen-$name" "$name" "${options[@]}" --series "$name"
done
