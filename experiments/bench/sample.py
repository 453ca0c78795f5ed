"""Random problems for each command, kept where Eigen takes 0.1 to 10 seconds."""

import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from programs import BUILD, RNG, eigen_bits, eigen_command, heading, ours, row, seconds
from timing import Run, agree, least_bits_from, random_table, run, run_once

DEFINITE = ["gaussian", "exponential", "iq", "imq", "rq(alpha=2)", "sinc", "wendland"]
DEFINITE += ["matern(nu=3/2)", "matern(nu=5/2)"]
NOISE = "1e-2"


@dataclass
class Draw:
    kernel: str
    dim: int
    n: int
    digits: int
    eps: str
    p: int = 0

    def ours(self, command: str, table: str, *options: str) -> Run:
        return ours(command, table, self.kernel, "--p", str(self.p), *options, digits=self.digits)


# The options that were drawn, flatlimit's run and the peer's seconds.
Outcome = tuple[str, Run, float]


def eigen_spectrum(d: Draw, table: str, eps: str, vectors: bool) -> float:
    bits = eigen_bits(table, d.kernel, eps, d.digits, limit=3)
    return run(eigen_command(d.kernel, eps, bits, d.digits, vectors), table, limit=10).wall


def eigen_regression(d: Draw, job: str, rows: str, eps: str, truth: list[list[str]]) -> float:
    """At the least precision that gives the means and variances to as many digits as are given."""
    wanted = [value for pair in zip(*truth) for value in pair]
    digits = d.digits

    def command(bits: int) -> list[str]:
        settings = [eps, bits, digits, d.p, NOISE]
        return [str(BUILD / "eigen_peer"), job, d.kernel, *map(str, settings)]

    def is_right(bits: int) -> bool:
        done = run_once(command(bits), rows, 6, any_status=True)
        if not done:
            raise TimeoutError
        pairs = zip(done.output.split(), wanted)
        return all(agree(got, want, digits - 1) for got, want in pairs if "inf" not in want)

    return run(command(least_bits_from(3 * digits, is_right)), rows, limit=10).wall


def spectrum(d: Draw) -> Outcome:
    d.kernel = RNG.choice([*DEFINITE, "mq"])
    table, vectors = random_table(RNG, d.n, d.dim), RNG.random() < 0.5
    options = ["--eps", d.eps, *["--vectors"] * vectors]
    peer = eigen_spectrum(d, table, d.eps, vectors)
    return " ".join(options), d.ours("spectrum", table, *options), peer


def rates(d: Draw) -> Outcome:
    """The peer has only the spectra of the sweep to find, and not the limit."""
    table = random_table(RNG, d.n, d.dim)
    own = d.ours("rates", table)
    sweep = [result["eps"] for result in json.loads(own.output)["results"]]
    return "", own, sum(eigen_spectrum(d, table, eps, False) for eps in reversed(sweep))


def regress(d: Draw, eps: str, loo: bool) -> tuple[Run, float]:
    table, at = random_table(RNG, d.n, d.dim + 1), random_table(RNG, 1000 * (not loo), d.dim)
    with tempfile.NamedTemporaryFile("w") as file:
        print(at, file=file, flush=True)
        options = ["--loo"] if loo else ["--at", file.name]
        own = d.ours("regress", table, "--eps", eps, "--noise-var", NOISE, *options)
    result = json.loads(own.output)["results"][0]
    truth = [result["loo_" * loo + name] for name in ("mean", "variance")]
    # The peer reaches the limit as its users would, at an eps that is small enough.
    near = f"1e-{d.digits + 8}" if eps == "0" else eps
    return own, eigen_regression(d, "loo" if loo else "predict", table + at, near, truth)


def predictions(d: Draw) -> Outcome:
    d.p = RNG.randint(0, 8)
    return f"--eps {d.eps} --p {d.p}", *regress(d, d.eps, False)


def leave_one_out(d: Draw) -> Outcome:
    d.p = RNG.randint(0, 8)
    return f"--eps {d.eps} --p {d.p}", *regress(d, d.eps, True)


def limit(d: Draw) -> Outcome:
    d.p = RNG.randint(0, 8)
    return f"--p {d.p}", *regress(d, "0", True)


def theorem(d: Draw) -> Outcome:
    """The peer has only leave-one-out to find at each eps, and no smoother or limit."""
    d.p = RNG.randint(0, 8)
    table, peer = random_table(RNG, d.n, d.dim + 1), 0.0
    own = d.ours("theorem", table, "--noise-var", NOISE)
    sweep = ",".join(result["eps"] for result in json.loads(own.output)["results"])
    fits = d.ours("regress", table, "--eps", sweep, "--noise-var", NOISE, "--loo")
    for result in reversed(json.loads(fits.output)["results"]):
        truth = [result["loo_mean"], result["loo_variance"]]
        peer += eigen_regression(d, "loo", table, result["eps"], truth)
    return f"--p {d.p}", own, peer


def collect(job: Callable[[Draw], Outcome], count: int) -> list[tuple[float, str, Run, float]]:
    found: list[tuple[float, str, Run, float]] = []
    while len(found) < count:
        n, digits = (round(a * (b / a) ** RNG.random()) for a, b in [(20, 400), (16, 1000)])
        d = Draw(RNG.choice(DEFINITE), RNG.randint(1, 3), n, digits, f"1e-{RNG.randint(0, 30)}")
        if n**3 * (digits + 100) ** 1.5 > (3e10 if job is spectrum else 5e9):
            continue
        try:
            options, own, peer = job(d)
        except TimeoutError:
            continue
        if peer > 0.1:
            name = f"`{d.kernel}`, d = {d.dim}, n = {n}, {digits} digits {options}"
            found.append((peer / own.wall, name.strip(), own, peer))
    return sorted(found, key=lambda case: case[0])


def sample() -> None:
    jobs = [spectrum, rates, predictions, leave_one_out, limit, theorem]
    chosen = os.environ.get("JOBS", "").split()
    heading("job", "median ratio", "the worst draws", "flatlimit", "Eigen", "ratio")
    for job in (job for job in jobs if not chosen or job.__name__ in chosen):
        found = collect(job, int(os.environ.get("SAMPLES", 20)))
        lead = [job.__name__.replace("_", " "), f"{found[len(found) // 2][0]:.3g}x"]
        for ratio, name, own, peer in found[: int(os.environ.get("WORST", 2))]:
            row(*lead, name, seconds(own), f"{peer:.3g}", f"{ratio:.2g}x")
            lead = ["", ""]
