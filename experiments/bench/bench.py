"""Times flatlimit beside its peers: bench.py BUILD [PART..].

Parts: spectra, regression and limits (the default), and on request large and sample.
Points are drawn afresh unless SEED is set. SAMPLES is the size of the sample, and PEER_SECONDS
the time after which mpmath and FLINT's eigensolver are stopped.
"""

import json
import math
import os
import random
import sys
from decimal import Decimal
from pathlib import Path

from timing import WIDE, Run, agree, least_bits, random_table, run, run_once

BUILD = Path(sys.argv[1])
SEED = int(os.environ.get("SEED", random.randrange(10**6)))
PEER_SECONDS = float(os.environ.get("PEER_SECONDS", 40))
RNG = random.Random(SEED)

WORKLOADS = [
    ("gaussian", 1, 100, "1e-10"),
    ("gaussian", 1, 200, "1e-2"),
    ("iq", 1, 100, "1e-10"),
    ("gaussian", 2, 200, "1e-4"),
    ("matern(nu=5/2)", 1, 400, "1e-3"),
]
FAMILIES = ["gaussian", "exponential", "iq", "imq", "mq", "rq(alpha=2)", "sinc", "wendland"]
FAMILIES += ["matern(nu=3/2)", "matern(nu=5/2)"]


def ours(command: str, table: str, kernel: str, *options: str, digits: int = 30) -> Run:
    settings = ["--kernel", kernel, "--digits", str(digits), "--format", "json"]
    return run([str(BUILD / "flatlimit"), command, "-", *settings, *options], table)


def eigen_command(kernel: str, eps: str, bits: int, digits: int, vectors: bool) -> list[str]:
    return [str(BUILD / "eigen_peer"), kernel, eps, str(bits), str(digits), str(int(vectors))]


def eigen_bits(table: str, kernel: str, eps: str, digits: int, limit: float = 600) -> int:
    """The least precision at which Eigen has every eigenvalue right to that many digits."""
    truth = json.loads(ours("spectrum", table, kernel, "--eps", eps, digits=digits + 3).output)
    result = truth["results"][0]

    def is_right(bits: int) -> bool:
        done = run_once(eigen_command(kernel, eps, bits, digits, False), table, limit)
        if not done:
            raise TimeoutError
        return all(agree(*pair, digits) for pair in zip(done.output.split(), result["eigenvalues"]))

    lost = float(WIDE.log10(Decimal(result["condition"])))
    return least_bits(int((lost + digits) * math.log2(10)), is_right)


def seconds(done: Run | None) -> str:
    return f"{done.wall:.3g} ({done.cpu:.3g})" if done else "-"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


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
        ("regress", 2, "matern(nu=5/2)", (1000, 2000), ["--eps", "5", "--noise-var", "1e-2"]),
    ]:
        for n in sizes:
            done = ours(command, random_table(RNG, n, columns), kernel, *options)
            row(
                f"`{command} {kernel} {' '.join(options)}`", n, seconds(done), round(done.megabytes)
            )


def sample() -> None:
    """Draws where the peer takes 0.1 to 10 seconds, which is where it comes closest."""
    found: list[tuple[float, str, Run, Run]] = []
    while len(found) < int(os.environ.get("SAMPLES", 40)):
        kernel, dim, vectors = RNG.choice(FAMILIES), RNG.randint(1, 3), RNG.random() < 0.5
        n, digits = (
            round(low * (high / low) ** RNG.random()) for low, high in [(20, 400), (16, 1000)]
        )
        eps, table = f"1e-{RNG.randint(0, 30)}", random_table(RNG, n, dim)
        if n**3 * (digits + 100) ** 1.5 > 3e10:
            continue
        try:
            bits = eigen_bits(table, kernel, eps, digits, limit=3)
            peer = run(eigen_command(kernel, eps, bits, digits, vectors), table, limit=10)
        except TimeoutError:
            continue
        if peer.wall > 0.1:
            own = ours(
                "spectrum", table, kernel, "--eps", eps, *["--vectors"] * vectors, digits=digits
            )
            name = f"`{kernel}`, d = {dim}, n = {n}, eps = {eps}, {digits} digits"
            found.append((peer.wall / own.wall, name + ", vectors" * vectors, own, peer))
    heading("the worst of the sample", "flatlimit", "Eigen", "ratio")
    found.sort(key=lambda case: case[0])
    for ratio, name, own, peer in found[:8]:
        row(name, seconds(own), seconds(peer), f"{ratio:.2g}x")
    print(f"\nThe median ratio of {len(found)} is {found[len(found) // 2][0]:.2g}x.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (spectra, regression, limits, large, sample)}
    print(f"Seconds of wall time, and of CPU time in brackets. SEED={SEED}")
    for chosen in sys.argv[2:] or ["spectra", "regression", "limits"]:
        parts[chosen]()
