"""The programs that are timed, and the tables that the times go into."""

import json
import math
import os
import random
import sys
from decimal import Decimal
from pathlib import Path

from timing import WIDE, Run, agree, least_bits, run, run_once

BUILD = Path(sys.argv[1])
SEED = int(os.environ.get("SEED", random.randrange(10**6)))
RNG = random.Random(SEED)


def ours(command: str, table: str, kernel: str, *options: str, digits: int = 30) -> Run:
    settings = ["--kernel", kernel, "--digits", str(digits), "--format", "json"]
    return run([str(BUILD / "flatlimit"), command, "-", *settings, *options], table)


def eigen_command(kernel: str, eps: str, bits: int, digits: int, vectors: bool) -> list[str]:
    job = "vectors" if vectors else "values"
    return [str(BUILD / "eigen_peer"), job, kernel, eps, str(bits), str(digits)]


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
