# shellcheck shell=bash
# What the figure scripts share. Each is run as SCRIPT PROGRAM FOLDER, and starts with a comment
# that holds its heading and its caption.
set -euo pipefail

program=$1
out=$2
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export motorcycle=$here/data/mcycle.csv
mkdir -p "$out"

# draw NAME TITLE COMMAND [OPTION..] leaves NAME.png, and the proved numbers in NAME.txt.
draw() {
    "$program" "${@:3}" --digits 8 --title "$2" --plot "$out/$1.png" --output "$out/$1.txt"
    echo "$out/$1.png"
}
