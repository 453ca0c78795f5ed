"""`se` with noise beside scikit-learn, and beside Eigen on MPFR. Alone: low_rank.py BUILD."""

import json
import math
import os
import sys
import tempfile
from pathlib import Path

from programs import BUILD, RNG, heading, ours, row, seconds
from timing import Run, agree, least_bits, random_table, run

ROWS, TARGETS, NOISE = int(os.environ.get("ROWS", 10_000)), 1000, "0.01"
WORKLOADS = [(1, "0.2"), (2, "0.6")]


def noisy_wave(rows: int, dim: int) -> str:
    lines = random_table(RNG, rows, dim).splitlines()
    waves = (math.sin(3 * sum(map(float, line.split()))) for line in lines)
    return "".join(f"{line} {wave + RNG.gauss(0, 0.1)!r}\n" for line, wave in zip(lines, waves))


def regress(table: str, length: str, targets: Path, digits: int) -> Run:
    options = ["--noise-var", NOISE, "--at", str(targets)]
    return ours("regress", table, f"se(l={length})", *options, digits=digits)


def beside_sklearn(table: str, length: str, targets: Path) -> list[object]:
    script = str(Path(__file__).with_name("smooth_peer.py"))
    own = regress(table, length, targets, 17)
    other = run([sys.executable, script, length, NOISE, str(targets)], table)
    inner, *means = map(float, other.output.split())
    truth = map(float, json.loads(own.output)["results"][0]["mean"])
    error = max(abs(got - want) for got, want in zip(means, truth, strict=True))
    ratios = [f"{time / own.wall:.3g}x" for time in (other.wall, inner)]
    digits = math.floor(-math.log10(error))
    return [seconds(own), round(own.megabytes), seconds(other), digits, *ratios]


def beside_eigen(table: str, length: str, targets: Path) -> list[object]:
    exact = json.loads(regress(table, length, targets, 33).output)["results"][0]
    moments = [number for pair in zip(exact["mean"], exact["variance"]) for number in pair]
    runs: dict[int, Run] = {}

    def is_right(bits: int) -> bool:
        settings = [length, NOISE, targets, bits, 30]
        runs[bits] = run([str(BUILD / "low_rank_peer"), *map(str, settings)], table, 3600)
        pairs = zip(runs[bits].output.split(), [exact["log_likelihood"], *moments], strict=True)
        return all(agree(*pair, 30) for pair in pairs)

    bits = least_bits(128, is_right)
    own, other = regress(table, length, targets, 30), runs[bits]
    return [seconds(own), seconds(other), bits, f"{other.wall / own.wall:.3g}x"]


def low_rank() -> None:
    with tempfile.TemporaryDirectory() as folder:
        jobs = {}
        for dim, length in WORKLOADS:
            targets = Path(folder) / f"targets-{dim}.txt"
            targets.write_text(random_table(RNG, TARGETS, dim))
            jobs[f"d = {dim}, l = {length}"] = noisy_wave(ROWS, dim), length, targets
        title = f"`se` with noise, n = {ROWS:,}"
        heading(title, "flatlimit", "MB", "scikit-learn", "its digits", "ratio", "without loading")
        for name, job in jobs.items():
            row(name, *beside_sklearn(*job))
        heading("the same at 30 digits", "flatlimit", "Eigen", "its bits", "ratio")
        for name, job in jobs.items():
            row(name, *beside_eigen(*job))


if __name__ == "__main__":
    low_rank()
