"""Inputs whose shape invites needless work. Alone: corners.py BUILD."""

import math
from pathlib import Path

from programs import RNG, heading, ours, row, seconds
from timing import random_table

MOTORCYCLE = Path(__file__).parent.parent / "data" / "mcycle.csv"
NOISE = ["--noise-var", "0.01"]


def corners() -> None:
    sine = "".join(f"{k / 199!r} {math.sin(3 * k / 199)!r}\n" for k in range(200))
    sites = [f"{k % 10}/10" for k in range(1000)]
    repeats = "".join(f"{site} {RNG.random():.4f}\n" for site in sites)
    rough = "matern(nu=3/2)"
    heading("workload", "input", "flatlimit", "MB")
    for name, table, command, kernel, *options in [
        ["200 noise-free values of sin 3x", sine, "fit", "~1*se(l=~1)"],
        [
            "the motorcycle data",
            MOTORCYCLE.read_text(),
            *["fit", "~2000*matern(nu=1, l=~5)", "--noise-var", "~500"],
        ],
        ["1,000 rows at 10 sites", "\n".join(sites), "dpp", "se", "--eps", "1", "--size", "3"],
        ["1,000 rows at 10 sites", repeats, "theorem", "se", "--p", "3", *NOISE],
        ["3 points", "0\n1\n2\n", "spectrum", "se", "--eps", "1e10000"],
        ["1,000 points", random_table(RNG, 1000, 1), "sample", rough],
        [
            "100 rows",
            random_table(RNG, 100, 2),
            *["regress", rough, *NOISE, "--at", "equispaced(100000)"],
        ],
    ]:
        done = ours(command, table, kernel, *options, digits=17)
        workload = " ".join([command, kernel, *options])
        row(f"`{workload}`", name, seconds(done), round(done.megabytes))


if __name__ == "__main__":
    corners()
