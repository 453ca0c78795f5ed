#!/usr/bin/env bash
# Fuzzes each parser, or those in FUZZ_TARGETS: run.sh FOLDER SECONDS.
# FUZZ_SEED and FUZZ_RUNS make a run repeatable.
# FOLDER holds the fuzzer, and keeps the corpus and any input that fails.
set -euo pipefail
tests=$(cd "$(dirname "$0")/.." && pwd)
cd "$1"

# seed TARGET TEXT..
seed() {
    local count=0 text
    mkdir -p "$1"
    for text in "${@:2}"; do
        count=$((count + 1))
        printf '%s' "$text" >"$1/seed$count"
    done
}
seed number -2.5e-30 0x1.8p-3 1/3 1D+3 '1:1e-12:25,0' '0,1;2,3' 'random(3, dim=2, seed=1, from=-1)' 'grid(2,2)'
seed kernel '2*matern(nu=5/2, l=[1,2])^2 + on(linear, [1])' 'radial(sinc(r)*max(1-r,0)^1.5/log(2+r))' \
    'warp(rq(alpha=~2[1,3]), [x1, tanh(x)]) - white' 'symmetrize(fold(modulate(brownian, x), 1), pi)' \
    'aperiodic_part(2*exponential, period=1, harmonics=2, domain=[0,3])*periodic(1)*spectral(frequency=2)'
seed table "$(head -n 4 "$tests/../experiments/data/mcycle.csv")" $'# c\ntitle\nx;y\n1,5;"2"\r\n-99;NA' \
    "$(head -n 4 "$tests/../experiments/data/mcycle.write-table.txt")" $'g\tZT0\tZT4\na\t1\t\nb\t2\t3'
small='{"format":1,"command":"reference","name":"a","kernel":"se","p":"0","digits":20,"points":[["0"],["1"]],
"y":["1","2"],"noise_var":"0","at":[["0.5"],["2"],["3"]],"results":[{"eps":"1","mean":["1.6","1","0.3"],
"mean_condition":"3","matrix":[["1","0.6"],["0.6","1"]],"eigenvalues":["1.6","0.4"],"logdet":"-0.4"}]}'
seed reference "$small"$'\f{"results":[{"eps":1,"mean":[1.5,NaN,"0.3"],"eigenvalues":[1,2]}]}' \
    "$small"$'\feps,mean,logdet\n1,1.5,2\n1,1,2\n1,0.3,2\n' \
    "$(cat "$tests/stored/reference-1.json")"$'\f'"$(cat "$tests/stored/result-1.json")"

for target in ${FUZZ_TARGETS:-number kernel table reference}; do
    # FLINT keeps its integers in pools, which hides whose a leak is until the process ends.
    FUZZ_TARGET=$target OPENBLAS_NUM_THREADS=1 ./fuzzer "$target" -max_total_time="$2" -timeout=20 \
        -seed="${FUZZ_SEED:-0}" -runs="${FUZZ_RUNS:--1}" -detect_leaks=0 \
        -artifact_prefix="$target-" 2>"$target.log" || { tail -n 60 "$target.log" && exit 1; }
    echo "$target: $(tail -n 1 "$target.log")"
done
