#!/usr/bin/env bash
# Runs NumPy, scikit-learn and SciPy through the standard suite: clients.sh PROGRAM FOLDER.
# Each client's check stays in FOLDER, and a table of the three is printed.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/common.sh"

python=$("$here/../scripts/python-with" sklearn)
"$program" reference --output "$out/suite" >/dev/null
for client in numpy sklearn scipy; do
    "$python" -B "$here/clients/${client}_client.py" "$out/suite" "$out/$client"
    # Doubles cannot pass the whole suite, so status 1 is the expected one.
    "$program" check "$out/suite" "$out/$client" --output "$out/$client.txt" \
        --plot "$out/$client.png" 2>/dev/null || (($? == 1))
done

echo '| file | quantity | NumPy | scikit-learn | SciPy |'
echo '|---|---|---|---|---|'
awk 'FNR == 1 { client++ }
    $1 ~ /^[0-9]+$/ && ($3 == "values" || $3 == "eigenvalues" || $3 == "mean") {
        key = $2 " | " $3
        keys[key]
        cell[key, client] = $4 ($6 == "-" ? "" : ", " sprintf("%.2g", $6))
    }
    END { for (key in keys) print "|", key, "|", cell[key, 1], "|", cell[key, 2], "|", cell[key, 3], "|" }' \
    "$out"/{numpy,sklearn,scipy}.txt | LC_ALL=C sort
echo
grep -H 'another problem' "$out"/{numpy,sklearn,scipy}.txt | sed 's|.*/\([a-z]*\)\.txt:|\1: |'
