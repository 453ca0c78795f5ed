#!/usr/bin/env bash
# Prints made-up expression series, 13 points four hours apart: rhythms.sh COUNT [SEED].
# All drift as a random walk on a slope, with noise. Every fourth also has a daily rhythm.
set -euo pipefail

awk -v count="$1" -v state="$((${2:-1} * 7919 + 104729))" '
function uniform() { state = state * 48271 % 2147483647; return state / 2147483647 }
function normal() { return sqrt(-2 * log(uniform())) * cos(6.283185307 * uniform()) }
BEGIN {
    state = state % 2147483646 + 1
    printf "gene"
    for (t = 0; t <= 48; t += 4) printf ",%d", t
    for (i = 1; i <= count; i++) {
        size = i % 4 ? 0 : 0.6 + uniform()
        phase = 6.283185307 * uniform(); slope = 0.02 * normal(); level = 8 + normal()
        printf "\n%s%d", size ? "rhythm" : "drift", i
        for (t = 0; t <= 48; t += 4) {
            level += 4 * slope + 0.25 * normal()
            angle = 6.283185307 * t / 24 + phase
            printf ",%.3f", level + size * (cos(angle) + 0.2 * cos(2 * angle)) + 0.2 * normal()
        }
    }
    print ""
}'
