"""Fitting and screening beside scikit-learn."""

import bisect
import csv
import io
import json
import subprocess
import sys
from pathlib import Path

from programs import BUILD, SEED, heading, ours, row, seconds
from timing import run

HERE = Path(__file__).parent
CO2 = (
    "~2500*se(l=~50) + ~4*se(l=~100)*periodic(period=1, l=~1) + ~0.25*rq(alpha=~1, l=~1)"
    " + ~0.01*se(l=~0.1)"
)
SERIES, PEER_SERIES = 22810, 200


def peer(job: str, table: str) -> tuple[float, float]:
    done = run([sys.executable, str(HERE / "sklearn_peer.py"), job], table)
    took, likelihood = map(float, done.output.split())
    return took, likelihood


def area_under_curve(rhythmic: list[float], drifting: list[float]) -> float:
    drifting = sorted(drifting)
    beaten = (bisect.bisect_left(drifting, r) + bisect.bisect(drifting, r) for r in rhythmic)
    return sum(beaten) / (2 * len(rhythmic) * len(drifting))


def design() -> None:
    rows = list(csv.reader((HERE.parent / "data" / "co2.csv").read_text().splitlines()))[1:]
    mean = sum(float(line[2]) for line in rows) / len(rows)
    table = "".join(f"{line[1]} {float(line[2]) - mean:.6f}\n" for line in rows)
    own, (took, likelihood) = ours("fit", table, CO2, "--noise-var", "~0.01"), peer("co2", table)
    reached = float(json.loads(own.output)["results"][0]["log_likelihood"])
    heading("Mauna Loa, 11 parameters", "flatlimit", "scikit-learn", "ratio")
    row("seconds", seconds(own), f"{took:.3g}", f"{took / own.wall:.3g}x")
    row("log likelihood", f"{reached:.5f}", f"{likelihood:.5f}", "")

    script = [str(HERE.parent / "rhythms.sh"), str(SERIES), str(SEED)]
    table = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    options = ["periodicity", "-", "--rows", "--period", "24", "--format", "csv"]
    own = run([str(BUILD / "flatlimit"), *options], table)
    took, _ = peer("screen", "\n".join(table.splitlines()[: PEER_SERIES + 1]))
    lines = list(csv.DictReader(io.StringIO(own.output)))
    ratios = (
        [float(line["ratio"]) for line in lines if line["series"].startswith(kind)]
        for kind in ("rhythm", "drift")
    )
    each, theirs = 1e3 * own.wall / SERIES, 1e3 * took / PEER_SERIES
    heading("screen", "flatlimit", "MB", "ms a series", "scikit-learn's", "ratio", "AUC")
    figures = [f"{each:.2g}", f"{theirs:.3g}", f"{theirs / each:.3g}x"]
    auc = f"{area_under_curve(*ratios):.3f}"
    row(f"{SERIES} series of 13 points", seconds(own), round(own.megabytes), *figures, auc)
