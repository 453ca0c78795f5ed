"""Regression on a line beside celerite2, SciPy and Eigen on MPFR. Alone: markov.py BUILD."""

import json
import math
import subprocess
from pathlib import Path

from programs import BUILD, RNG, heading, ours, row, seconds
from timing import Run, agree, least_bits, run

HERE = Path(__file__).parent
SCRIPTS = HERE.parent.parent / "scripts"
ROWS, TARGETS, LENGTH, NOISE, DIGITS = 100_000, 1000, "0.2", "0.01", 17
MATERN = f"matern(nu=3/2, l={LENGTH})"
OPTIONS = ["--noise-var", NOISE, "--at", f"equispaced({TARGETS})"]


def noisy_sine(rows: int) -> str:
    """One point in each of as many cells, unsorted: SciPy fails where two nearly coincide."""
    points = [(cell + RNG.uniform(0.1, 0.9)) / rows for cell in RNG.sample(range(rows), rows)]
    return "".join(f"{x!r} {math.sin(9 * x) + RNG.gauss(0, 0.1)!r}\n" for x in points)


def python_with_peers() -> str:
    subprocess.run([SCRIPTS / "setup", "line"], check=True)
    command = [str(SCRIPTS / "python-with"), "celerite2,scipy"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def digits_of(means: list[str], own: Run) -> str:
    truth = map(float, json.loads(own.output)["results"][0]["mean"])
    errors = [abs(float(got) - want) for got, want in zip(means, truth)]
    return str(math.floor(-math.log10(max(errors)))) if errors else "-"


def beside_doubles(table: str) -> None:
    python = python_with_peers()
    spline = ["--eps", "0", "--p", "3", "--mean-only"]
    whole = ours("regress", table, MATERN, *OPTIONS, digits=DIGITS)
    single = ours("regress", table, MATERN, "--noise-var", NOISE, "--at", "1/2", digits=DIGITS)
    smooth = ours("regress", table, MATERN, *OPTIONS, *spline, digits=DIGITS)
    penalty = json.loads(smooth.output)["results"][0]["lambda"]
    heading(f"n = {ROWS:,}", "flatlimit", "peer", "its digits", "ratio", "without loading")
    for name, own, job, first in [
        ("Matérn 3/2, against celerite2", whole, "celerite", LENGTH),
        ("its likelihood alone", single, "likelihood", LENGTH),
        ("cubic spline, `--mean-only`, against SciPy", smooth, "spline", penalty),
    ]:
        other = run([python, str(HERE / "line_peer.py"), job, first, NOISE, str(TARGETS)], table)
        inner, *means = other.output.split()
        ratios = [f"{time / own.wall:.2g}x" for time in (other.wall, float(inner))]
        row(name, seconds(own), seconds(other), digits_of(means, own), *ratios)


def beside_eigen(table: str) -> None:
    exact = json.loads(ours("regress", table, MATERN, *OPTIONS, digits=33).output)["results"][0]
    moments = [number for pair in zip(exact["mean"], exact["variance"]) for number in pair]

    def peer(bits: int) -> Run:
        settings = [LENGTH, NOISE, TARGETS, bits, 30]
        return run([str(BUILD / "markov_peer"), *map(str, settings)], table)

    def is_right(bits: int) -> bool:
        pairs = zip(peer(bits).output.split(), [exact["log_likelihood"], *moments], strict=True)
        return all(agree(*pair, 30) for pair in pairs)

    bits = least_bits(128, is_right)
    own, other = ours("regress", table, MATERN, *OPTIONS), peer(bits)
    heading("30 digits", "flatlimit", "Eigen", "its bits", "ratio")
    row("Markov", seconds(own), seconds(other), bits, f"{other.wall / own.wall:.2g}x")


def markov() -> None:
    table = noisy_sine(ROWS)
    beside_doubles(table)
    beside_eigen(table)
    heading("Matérn 3/2", "flatlimit", "MB")
    for rows in (ROWS, 10 * ROWS):
        done = ours("regress", noisy_sine(rows), MATERN, *OPTIONS, digits=DIGITS)
        row(f"n = {rows:,}", seconds(done), round(done.megabytes))


if __name__ == "__main__":
    markov()
