#!/usr/bin/env bash
# Forecasting carbon dioxide at Mauna Loa
#
# Each kernel is fitted to the months before 1993, and the later ones are the test. One squared
# exponential explains either the trend or the seasons, and a sum of two follows both only for a
# while. Quadratic and periodic terms carry them on.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

awk -F, 'NR == 1 || $2 < 1993' "$here/data/co2.csv" >"$out/co2-before.csv"
awk -F, 'NR == 1 || $2 >= 1993' "$here/data/co2.csv" >"$out/co2-after.csv"

# forecast NAME TITLE KERNEL
forecast() {
    draw "mauna-loa-$1" "$2" fit "$out/co2-before.csv" --test "$out/co2-after.csv" --kernel "$3" \
        --trend 0 --noise-var '~0.1' --at 'equispaced(600, from=1959, to=2005)'
}
full='~0.001*modulate(1, (x-1950)^2) + ~4*se(l=~5) + ~0.1*se(l=~0.3) + ~4*periodic(period=1, l=~1)'
forecast one 'One squared exponential' '~100*se(l=~0.3)'
forecast two 'A sum of two' '~1000*se(l=~50) + ~4*se(l=~0.2)'
forecast full 'With quadratic and periodic terms' "$full"
draw mauna-loa-residuals 'Its residuals' fit "$out/co2-before.csv" --kernel "$full" --trend 0 \
    --noise-var '~0.1' --view residuals
