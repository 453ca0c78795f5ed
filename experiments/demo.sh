#!/usr/bin/env bash
# The main job: demo.sh PROGRAM FOLDER.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/common.sh"

"$program" rates "$motorcycle" --x times --kernel 'matern(nu=5/2)' --digits 10
printf '\nPictures:\n'
for figure in 02-eigenvalues 03-eigenvectors 07-theorem; do
    "$here/figures/$figure.sh" "$program" "$out"
done
