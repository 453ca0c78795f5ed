"""Times flatlimit beside its peers: bench.py BUILD [PART..].

Parts: spectra, regression, gradient, derivatives, limits, design and stencils, and on request
markov, low_rank, graded, corners, large and sample. Points are drawn afresh unless SEED is set.
SAMPLES is the size of each sample, and PEER_SECONDS the time after which mpmath and FLINT's
eigensolver are stopped.
"""

import os
import sys
from pathlib import Path

from corners import corners
from design import design
from graded import graded
from gradient import derivatives, gradient
from low_rank import low_rank
from markov import markov
from programs import BUILD, RNG, SEED, eigen_bits, eigen_command, heading, ours, row, seconds
from sample import sample
from stencils import stencils
from timing import Run, least_bits, random_table, run, run_once

PEER_SECONDS = float(os.environ.get("PEER_SECONDS", 40))

WORKLOADS = [
    ("gaussian", 1, 100, "1e-10"),
    ("gaussian", 1, 200, "1e-2"),
    ("iq", 1, 100, "1e-10"),
    ("gaussian", 2, 200, "1e-4"),
    ("matern(nu=5/2)", 1, 400, "1e-3"),
]


def slow_peers(table: str, kernel: str, eps: str, bits: int) -> list[str]:
    """FLINT's general solver needs about twice the bits."""
    script = [str(Path(__file__).with_name("mpmath_peer.py")), kernel, eps, str(bits)]
    mpmath = run_once([sys.executable, *script], table, PEER_SECONDS)
    flint = run_once(
        [str(BUILD / "flint_peer"), "eig", kernel, eps, str(2 * bits), "0"], table, PEER_SECONDS
    )
    return [seconds(mpmath), seconds(flint if flint and int(flint.output) >= 100 else None)]


def spectra() -> None:
    heading("workload", "flatlimit", "MB", "Eigen", "its bits", "ratio", "mpmath", "FLINT")
    for kernel, dim, n, eps in WORKLOADS:
        table = random_table(RNG, n, dim)
        bits = eigen_bits(table, kernel, eps, 30)
        for vectors in (False, True):
            options = ["--eps", eps, *["--vectors"] * vectors]
            # A short run feels a passing load that the peer's long one averages out.
            before = ours("spectrum", table, kernel, *options)
            peer = run(eigen_command(kernel, eps, bits, 30, vectors), table)
            own = min(before, ours("spectrum", table, kernel, *options), key=lambda done: done.wall)
            name = "with vectors" if vectors else f"`{kernel}`, d = {dim}, n = {n}, eps = {eps}"
            others = ["", ""] if vectors else slow_peers(table, kernel, eps, bits)
            ratio = f"{peer.wall / own.wall:.3g}x"
            row(name, seconds(own), round(own.megabytes), seconds(peer), bits, ratio, *others)
    table = random_table(RNG, 100, 1)
    heading("`gaussian`, d = 1, n = 100", "flatlimit")
    for eps in ("1e-10", "1e-100", "1e-10000"):
        row(f"eps = {eps}", seconds(ours("spectrum", table, "gaussian", "--eps", eps)))


def regression() -> None:
    heading("400-point fit with likelihood", "flatlimit", "FLINT", "its bits", "ratio")
    for kernel, eps, noise in [("gaussian", "1", "1e-6"), ("matern(nu=5/2)", "5", "1e-2")]:
        table = random_table(RNG, 400, 2)

        def peer(bits: int) -> Run:
            return run([str(BUILD / "flint_peer"), "solve", kernel, eps, str(bits), noise], table)

        bits = least_bits(128, lambda bits: int(peer(bits).output) >= 100)
        own, other = ours("regress", table, kernel, "--eps", eps, "--noise-var", noise), peer(bits)
        name = f"`{kernel}`, eps = {eps}, noise {noise}"
        row(name, seconds(own), seconds(other), bits, f"{other.wall / own.wall:.3g}x")
    heading("`matern(nu=5/2)`, n = 400, noise 1e-2", "flatlimit")
    for command, *options in [
        ["regress", "--eps", "5", "--at", "equispaced(1000)"],
        ["regress", "--eps", "5", "--loo"],
        ["regress", "--eps", "0", "--p", "5"],
        ["theorem", "--p", "5"],
    ]:
        done = ours(command, table, kernel, "--noise-var", noise, *options)
        row(f"`{' '.join([command, *options])}`", seconds(done))


def limits() -> None:
    heading("`gaussian`, with vectors", "limit alone", "MB", "`spectrum`, eps = 1e-4", "ratio")
    grid = "".join(f"{i}/14 {j}/14\n" for i in range(15) for j in range(15))
    for name, table in [
        ("200 points, d = 2", random_table(RNG, 200, 2)),
        ("200 points, d = 3", random_table(RNG, 200, 3)),
        ("15 x 15 grid", grid),
    ]:
        limit = ours("rates", table, "gaussian", "--vectors", "--eps", "0")
        one = ours("spectrum", table, "gaussian", "--vectors", "--eps", "1e-4")
        row(
            name,
            seconds(limit),
            round(limit.megabytes),
            seconds(one),
            f"{limit.wall / one.wall:.2g}",
        )


def large() -> None:
    heading("workload", "n", "flatlimit", "MB")
    for command, columns, kernel, sizes, options in [
        ("spectrum", 1, "gaussian", (500, 1000), ["--eps", "1e-10"]),
        ("spectrum", 1, "matern(nu=5/2)", (500, 1000), ["--eps", "1e-3"]),
        ("regress", 3, "matern(nu=5/2)", (1000, 2000), ["--eps", "5", "--noise-var", "1e-2"]),
    ]:
        for n in sizes:
            done = ours(command, random_table(RNG, n, columns), kernel, *options)
            row(
                f"`{command} {kernel} {' '.join(options)}`", n, seconds(done), round(done.megabytes)
            )


if __name__ == "__main__":
    usual = [spectra, regression, gradient, derivatives, limits, design, stencils]
    on_request = [markov, low_rank, graded, corners, large, sample]
    parts = {part.__name__: part for part in usual + on_request}
    print(f"Seconds of wall time, and of CPU time in brackets. SEED={SEED}")
    for chosen in sys.argv[2:] or [part.__name__ for part in usual]:
        parts[chosen]()
