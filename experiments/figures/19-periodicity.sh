#!/usr/bin/env bash
# Periodic and aperiodic parts
#
# Fifteen years of the Mauna Loa record, with the period left to the fit.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

awk -F, 'NR == 1 || $2 < 1974' "$here/data/co2.csv" |
    draw periodicity 'Carbon dioxide, split by a Matérn 3/2 kernel' periodicity -
