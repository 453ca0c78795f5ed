"""Flat kernels beside GaussQR, Eigen on MPFR, and a moderate eps. Alone: graded.py BUILD.

GAUSSQR names a folder with GaussQR's rbfsetup.m, which is run in Octave. Starting Octave and
reading its files are not timed.
"""

import json
import math
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from programs import BUILD, RNG, heading, ours, row, seconds
from timing import Run, agree, least_bits, least_bits_from, run

TARGETS = 1000
OCTAVE = """
warning('off', 'all'); rbfsetup(); x = load('data.txt'); at = load('at.txt'); best = Inf;
for k = 1:3
    tic; v = gqr_eval(gqr_solve(x(:, 1:end-1), x(:, end), {eps}, {alpha}), at);
    best = min(best, toc);
end
save('-ascii', '-double', 'values.txt', 'v'); printf('%g', best);
"""


def table_of(n: int, dim: int, with_y: bool) -> str:
    """Random points in [-1, 1]^dim, and a smooth function of them."""
    points = [[RNG.uniform(-1, 1) for _ in range(dim)] for _ in range(n)]
    if dim == 1 and with_y:
        # Evenly spread sites would turn the rounding of y to doubles into the peer's error.
        points = [[math.cos(math.pi * (k + 0.5 + x / 4) / n)] for k, (x,) in enumerate(points)]
    lines = [x + [math.sin(sum(x))] * with_y for x in points]
    return "".join(" ".join(f"{value:.15f}" for value in line) + "\n" for line in lines)


def interpolate(table: str, at: Path, eps: str, digits: int) -> tuple[Run, list[str]]:
    options = ["--eps", eps, "--at", str(at), "--mean-only"]
    done = ours("regress", table, "gaussian", *options, digits=digits)
    return done, json.loads(done.output)["results"][0]["mean"]


def gaussqr(folder: Path, eps: str, alpha: int, truth: list[str]) -> tuple[float, float]:
    """Its median error, and its seconds."""
    script = OCTAVE.format(eps=eps, alpha=alpha)
    done = subprocess.run(
        ["octave-cli", "-q", "--eval", script], cwd=folder, capture_output=True, check=True
    )
    values = map(float, (folder / "values.txt").read_text().split())
    errors = [abs(got - float(want)) for got, want in zip(values, truth)]
    errors = sorted(error if math.isfinite(error) else math.inf for error in errors)
    return errors[len(errors) // 2], float(done.stdout.split()[-1])


def beside_gaussqr(work: Path) -> None:
    source = os.environ.get("GAUSSQR")
    if not source or not shutil.which("octave-cli"):
        print("\nThe rows for GaussQR need Octave, and its folder in the variable GAUSSQR.")
        return
    folder = work / "gaussqr"
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    heading("Gaussian interpolant, means only", "flatlimit", "GaussQR", "its median error", "ratio")
    for dim, n in [(1, 100), (1, 200), (2, 400), (3, 300)]:
        table = table_of(n, dim, True)
        (folder / "data.txt").write_text(table)
        (folder / "at.txt").write_text(table_of(TARGETS, dim, False))
        for eps in ("0.1", "1e-3"):
            own, truth = interpolate(table, folder / "at.txt", eps, 17)
            error, wall = min(gaussqr(folder, eps, alpha, truth) for alpha in (1, 3))
            name = f"d = {dim}, n = {n}, eps = {eps}"
            row(name, seconds(own), f"{wall:.3g}", f"{error:.1g}", f"{wall / own.wall:.3g}x")


def beside_moderate_eps(at: Path) -> None:
    heading("17 digits", "eps = 1e-2", "eps = 1e-100", "ratio")
    for dim, n in [(1, 100), (2, 200), (3, 200)]:
        at.write_text(table_of(TARGETS, dim, False))
        jobs = [("regress", table_of(n, dim, True), ["--at", str(at)])]
        jobs += [("spectrum", table_of(n, dim, False), [])] * (dim > 1)
        for command, table, options in jobs:
            for kernel in ("gaussian", "iq", "mq"):
                moderate, flat = (
                    ours(command, table, kernel, "--eps", eps, *options, digits=17)
                    for eps in ("1e-2", "1e-100")
                )
                name = f"`{command}`, `{kernel}`, d = {dim}, n = {n}"
                row(name, seconds(moderate), seconds(flat), f"{flat.wall / moderate.wall:.2g}")


def beside_eigen(at: Path, dim: int, n: int, eps: str) -> None:
    table = table_of(n, dim, True)
    at.write_text(table_of(TARGETS, dim, False))
    truth = interpolate(table, at, eps, 33)[1]

    def peer(bits: int, depth: int) -> list[str]:
        return [str(BUILD / "graded_peer"), eps, str(bits), str(depth), "30", str(at)]

    def is_right(bits: int, depth: int) -> bool:
        values = subprocess.check_output(peer(bits, depth), input=table, text=True).split()
        return all(agree(*pair, 30) for pair in zip(values, truth))

    bits = least_bits_from(96, lambda bits: is_right(bits, bits))
    depth = least_bits(112, lambda depth: depth >= bits or is_right(bits, depth))
    own, other = interpolate(table, at, eps, 30)[0], run(peer(bits, depth), table)
    name = f"d = {dim}, n = {n}, eps = {eps}"
    row(name, seconds(own), seconds(other), bits, f"{other.wall / own.wall:.3g}x")


def graded() -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        beside_gaussqr(work)
        beside_moderate_eps(work / "at.txt")
        heading("Gaussian interpolant, 30 digits", "flatlimit", "Eigen", "its bits", "ratio")
        for dim, n, eps in [(1, 100, "0.1"), (2, 200, "1e-3")]:
            beside_eigen(work / "at.txt", dim, n, eps)


if __name__ == "__main__":
    graded()
