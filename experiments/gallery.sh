#!/usr/bin/env bash
# Draws every figure and writes their page: gallery.sh PROGRAM FOLDER.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/common.sh"

escaped() { sed 's/&/\&amp;/g; s/</\&lt;/g; s/>/\&gt;/g'; }

{
    echo '<!doctype html><html lang="en"><meta charset="utf-8"><title>flatlimit gallery</title>'
    echo '<style>body { font: 17px/1.5 sans-serif; max-width: 66em; margin: 2em auto }'
    echo 'img { max-width: 100%; max-height: 23em } p { max-width: 46em }</style>'
    echo '<h1>Kernels in the flat limit, and kernel design</h1>'
    for script in "$here"/figures/*.sh; do
        pictures=$("$script" "$program" "$out")
        echo "<h2>$(sed -n '2s/^# //p' "$script" | escaped)</h2>"
        echo "<p>$(sed -n '4,/^$/s/^# //p' "$script" | escaped)"
        echo "Drawn by <code>experiments/figures/$(basename "$script")</code>.</p>"
        while read -r picture; do
            name=$(basename "$picture")
            echo "<a href=\"$name\"><img src=\"$name\" alt=\"${name%.png}\"></a>"
        done <<<"$pictures"
    done
} >"$out/index.html"
echo "The gallery is $out/index.html"
