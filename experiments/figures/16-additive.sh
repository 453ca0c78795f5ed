#!/usr/bin/env bash
# Additive against product kernels
#
# Twenty values of sin(4π x1) + cos(4π x2) + 2 x2, with the root mean square error on a grid in each
# title. The additive variance is small wherever each coordinate has been seen. So a few points
# along two axes, in the last pair, fix the function on the whole grid that they span.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

values() {
    awk '{ pi = 3.141592653589793
           printf "%s,%s,%.12f\n", $1, $2, sin(4 * pi * $1) + cos(4 * pi * $2) + 2 * $2 }'
}
printf '%s\n' 8 15 2 19 11 5 13 0 17 7 10 3 18 14 1 9 6 16 12 4 |
    awk '{ print (NR - 0.5) / 20, ($1 + 0.5) / 20 }' | values >"$out/additive-scattered.csv"
awk 'BEGIN { for (i = 0; i <= 9; i++) { print i / 9, 0; if (i) print 0, i / 9 } }' |
    values >"$out/additive-axes.csv"
awk 'BEGIN { for (i = 0; i < 121; i++) print int(i / 11) / 10, i % 11 / 10 }' |
    values >"$out/additive-test.csv"

# compare NAME DESIGN KERNEL
compare() {
    local options=("$out/additive-$2.csv" --kernel "$3" --at 'grid(41,41)') error
    error=$("$program" fit "${options[@]:0:3}" --noise-var 0 --test "$out/additive-test.csv" |
        awk '$1 == "test_mse:" { printf "%.2g", sqrt($2) }')
    draw "$1-$2" "$1 kernel, RMSE $error" regress "${options[@]}"
    draw "$1-$2-variance" "$1 kernel" regress "${options[@]}" --view variance
}
compare product scattered 'on(se(l=0.2), 1) * on(se(l=0.2), 2)'
compare additive scattered 'on(se(l=0.2), 1) + on(se(l=0.2), 2)'
compare additive axes 'on(se(l=0.2), 1) + on(se(l=0.2), 2)'
draw additive-terms 'The two terms' regress "$out/additive-scattered.csv" --view terms \
    --kernel 'on(se(l=0.2), 1) + on(se(l=0.2), 2)' --at 'grid(41,41)'
