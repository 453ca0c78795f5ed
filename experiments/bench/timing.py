"""Whole-process timing, and the least precision at which a peer is right."""

import os
import random
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context, Decimal

BIT_STEP = 16
WIDE = Context(prec=40, Emin=-(10**9), Emax=10**9)


@dataclass
class Run:
    wall: float
    cpu: float
    megabytes: float
    output: str


def run_once(command: list[str], stdin: str, limit: float, any_status: bool = False) -> Run | None:
    """None if the command fails, or is still running after `limit` seconds."""
    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile("w+") as sink:
        source.write(stdin)
        source.seek(0)
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=source, stdout=sink, stderr=subprocess.DEVNULL)
        timer = threading.Timer(limit, child.kill)
        timer.start()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        timer.cancel()
        sink.seek(0)
        if child.returncode < 0 or (child.returncode and not any_status):
            return None
        return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, sink.read())


def run(command: list[str], stdin: str = "", limit: float = 600) -> Run:
    """The fastest of as many runs, up to nine, as fit into two seconds."""
    runs: list[Run] = []
    while len(runs) < 9 and sum(done.wall for done in runs) < 2:
        done = run_once(command, stdin, limit)
        if not done:
            raise TimeoutError(" ".join(command))
        runs.append(done)
    return min(runs, key=lambda done: done.wall)


def random_table(rng: random.Random, n: int, columns: int) -> str:
    return "".join(
        " ".join(f"{rng.random():.15f}" for _ in range(columns)) + "\n" for _ in range(n)
    )


def agree(got: str, want: str, digits: int) -> bool:
    error = WIDE.subtract(Decimal(got), Decimal(want))
    if not error.is_finite():
        return False
    if not Decimal(want):
        return not error or error.adjusted() <= -digits
    return not error or error.adjusted() <= Decimal(want).adjusted() - digits


def least_bits_from(low: int, is_right: Callable[[int], bool]) -> int:
    """Doubles and bisects, to within a twentieth, where there is no good guess."""
    while not is_right(2 * low):
        low *= 2
    high = 2 * low
    while high - low > max(BIT_STEP, low // 20):
        middle = (low + high) // 2
        low, high = (low, middle) if is_right(middle) else (middle, high)
    return high


def least_bits(guess: int, is_right: Callable[[int], bool]) -> int:
    """Walks from the guess to the lowest multiple of BIT_STEP that is right."""
    bits = max(guess // BIT_STEP, 2) * BIT_STEP
    if is_right(bits):
        while bits > 2 * BIT_STEP and is_right(bits - BIT_STEP):
            bits -= BIT_STEP
        return bits
    while not is_right(bits := bits + BIT_STEP):
        pass
    return bits
