"""Compares flatlimit with brute force on random problems: soak.py BINARY [COUNT [FIRST_SEED]]."""

import json
import math
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from fractions import Fraction as F
from multiprocessing import Pool
from pathlib import Path

import brute
import problems
from mpmath import mp, mpf
from problems import real

# The limit is compared with brute force at this eps, where the slowest rate in use leaves 1e-12.
TINY = F(1, 10**60)


class NoAnswer(Exception):
    pass


class Trial:
    def __init__(self, binary, seed):
        self.binary, self.rng = binary, random.Random(seed)
        self.dim = self.rng.choice([1, 1, 1, 2, 2, 3])
        self.digits = self.rng.choice([3, 12, 20, 35])
        self.command = []

    def run(self, name, kernel, rows, *options):
        self.command = [name, "--points", listed(rows), "--kernel", kernel.text]
        self.command += [*map(str, options), "--digits", str(self.digits), "--format", "json"]
        done = subprocess.run([self.binary, *self.command], capture_output=True, timeout=30)
        if done.returncode == 3:
            raise NoAnswer(done.stderr.decode()[11:45])
        assert done.returncode == 0, f"exit status {done.returncode}: {done.stderr.decode()}"
        return json.loads(done.stdout)

    def eps(self):
        return self.rng.choice([F(3), F(1), F(1, 7), F(1, 10**3), F(1, 10**9), F(1, 10**25)])


def listed(rows):
    return "".join(",".join(map(str, row)) + ";" for row in rows)


def leaves(got, want):
    if isinstance(got, list):
        assert len(got) == len(want), "lengths differ"
        for pair in zip(got, want):
            yield from leaves(*pair)
    elif got is not None:
        yield got, want


def assert_rounded(name, got, want):
    """Each printed number is the true one to half a unit of its last digit."""
    for text, truth in leaves(got, want):
        exponent = Decimal(text).as_tuple().exponent
        if text == "0":
            allowed = mpf(10) ** (-mp.dps // 3)
        else:
            allowed = mpf(10) ** exponent * (1 if text.startswith("0e") else mpf("0.50001"))
        assert abs(mpf(text) - truth) <= allowed, f"{name}: {text} is not {mp.nstr(truth, 40)}"


def assert_near(name, got, want, digits):
    """The same for a limit, against values at a tiny eps."""
    tolerance = mpf(10) ** -min(digits - 1, 5)
    for text, truth in leaves(got, want):
        if text.endswith("inf"):
            good = truth * mpf(text) > 0 and (abs(truth) > 1e4 or name == "log_likelihood")
        else:
            good = abs(mpf(text) - truth) <= tolerance * abs(mpf(text)) + 1e-6
        assert good, f"{name}: {text} is not near {mp.nstr(truth, 12)}"


def has_logarithm(kernel):
    return any(word in kernel.text for word in ("nu=1)", "nu=1,", "nu=2)", "nu=2,", "log"))


def try_spectrum(t):
    kernel, points = problems.kernel(t.rng, t.dim), problems.sites(t.rng, t.dim, wild=True)
    eps, p = t.eps(), t.rng.choice([0, 0, 2, F(-3, 2)])
    mp.dps = 1500
    k = kernel.matrix(points, points, eps, p)
    result = t.run("gram", kernel, points, "--eps", eps, "--p", p)["results"][0]
    assert_rounded("matrix", result["matrix"], k.tolist())
    result = t.run("spectrum", kernel, points, "--eps", eps, "--p", p, "--vectors")["results"][0]
    values, vectors = brute.spectrum(k)
    assert_rounded("eigenvalues", result["eigenvalues"], values)
    if result["logdet"]:
        assert_rounded("logdet", result["logdet"], mp.log(mp.fprod(values)))
    if "witness" in result:
        v = mp.matrix([real(F(entry)) for entry in result["witness"]])
        assert_rounded("witness_value", result["witness_value"], (v.T * k * v)[0])
        assert result["witness_value"].startswith("-"), "the witness shows nothing"
    groups = result.get("groups", range(len(points)))
    for i, printed in enumerate(result["eigenvectors"]):
        printed = [mpf(entry) for entry in printed]
        rest = mp.matrix(printed)
        for j in (j for j in range(len(points)) if groups[j] == groups[i]):
            rest -= mp.fdot(printed, vectors[j]) * mp.matrix(vectors[j])
        assert mp.norm(rest) < 2 * mpf(10) ** -t.digits, f"eigenvector {i} is off its space"


def try_rates(t):
    kernel, points = problems.kernel(t.rng, t.dim), problems.sites(t.rng, t.dim)
    limit = t.run("rates", kernel, points, "--vectors")["limit"]
    if limit["method"] == "measured":
        raise NoAnswer("measured")
    if has_logarithm(kernel):
        raise NoAnswer("too slow a limit to compare")
    mp.dps = max([1500] + [int(60 * F(e)) + 400 for e in limit["exponents"] if e != "inf"])
    values, _ = brute.spectrum(kernel.matrix(points, points, TINY))
    for value, e, c in zip(values, limit["exponents"], limit["coefficients"]):
        if e == "inf":
            assert abs(value) < mpf(10) ** (100 - mp.dps), "an eigenvalue is not zero"
            continue
        scaled = value / real(TINY) ** real(F(e))
        tolerance = mpf(10) ** -min(t.digits - 1, 4)
        assert abs(scaled / mpf(c) - 1) < tolerance, f"{c} is not near {mp.nstr(scaled, 9)}"


def regression_problem(t, definite):
    kernel, points = problems.kernel(t.rng, t.dim, definite), problems.sites(t.rng, t.dim)
    noise = t.rng.choice([[0], [F(3, 10)], [F(3, 10)], [F(1, 100), 2], [0, F(1, 2), 1]])
    noise = [t.rng.choice(noise) for _ in points]
    # Noise-free repeats are merged, which the brute force does not do.
    seen = [(x, s) for x, s in zip(points, noise)]
    keep = [i for i, pair in enumerate(seen) if pair[1] or pair not in seen[:i]]
    points, noise = [points[i] for i in keep], [noise[i] for i in keep]
    y = [problems.number(t.rng) for _ in points]
    at = [[problems.number(t.rng) for _ in range(t.dim)] for _ in range(2)] + points[:2]
    at.append([2 * a - b for a, b in zip(points[0], points[-1])])
    trend = t.rng.choice([-1, -1, -1, 0, 1])
    p = t.rng.choice([-1, 0, 0, 1, 2, 2, F(5, 2), 3, 4, 5, 6, 7, 8, 11, 16, 19])
    rows = [[*x, value, s] for x, value, s in zip(points, y, noise)]
    options = ["--noise-column", t.dim + 2, "--at", listed(at), "--p", p, "--trend", trend]
    return (
        kernel,
        rows,
        options,
        lambda eps: brute.regression(kernel, points, y, noise, at, eps, p, trend),
    )


ALL_RESULTS = ["--loo", "--weights", "--covariance", "--smoother"]


def try_regress(t):
    kernel, rows, options, truth = regression_problem(t, definite=False)
    eps = t.eps()
    result = t.run("regress", kernel, rows, *options, "--eps", eps, *ALL_RESULTS)["results"][0]
    mp.dps = 2600
    for name, want in truth(eps).items():
        assert_rounded(name, result.get(name), want)


def try_limit(t):
    kernel, rows, options, truth = regression_problem(t, definite=t.rng.random() < 0.7)
    result = t.run("regress", kernel, rows, *options, "--eps", 0, *ALL_RESULTS)["results"][0]
    if has_logarithm(kernel):
        raise NoAnswer("too slow a limit to compare")
    mp.dps = 2600
    values = truth(TINY)
    for name, want in values.items():
        assert_near(name, result.get(name), want, t.digits)
    growth = result.get("log_likelihood_growth")
    if result.get("log_likelihood_finite_part"):
        finite = values["log_likelihood"] - real(-F(growth.split()[0])) * mp.log(real(TINY))
        assert_near("finite part", result["log_likelihood_finite_part"], finite, t.digits)
    for name in ("mean", "variance"):
        orders = result.get(name + "_order", [])
        for order, c, want in zip(orders, result.get(name + "_coefficient", []), values[name]):
            if c:
                assert_near(name + " coefficient", c, want / real(TINY) ** real(F(order)), t.digits)


def try_theorem(t):
    kernel, rows, options, _ = regression_problem(t, definite=t.rng.random() < 0.7)
    assert t.run("theorem", kernel, rows, *options)["verdict"] == "confirmed"


def try_dpp(t):
    kernel, points = problems.kernel(t.rng, t.dim, True), problems.sites(t.rng, t.dim)[:6]
    eps, p = t.rng.choice([0, t.eps()]), t.rng.choice([0, 1, 2, 3, 4])
    size = t.rng.choice([0, t.rng.randint(1, len(points))])
    mp.dps = 1200
    subsets = [
        tuple(sorted(t.rng.sample(range(len(points)), size or t.rng.randint(1, len(points)))))
        for _ in range(3)
    ]
    options = ["--eps", eps, "--p", p, "--subset", listed([i + 1 for i in z] for z in subsets)]
    result = t.run("dpp", kernel, points, *options, *(["--size", size] if size else []))["results"][
        0
    ]
    if not eps and has_logarithm(kernel):
        raise NoAnswer("too slow a limit to compare")
    truth = brute.point_process(kernel.matrix(points, points, eps or TINY, p), size)
    wanted = {
        "inclusion": [mp.fsum(w for z, w in truth.items() if i in z) for i in range(len(points))],
        "probabilities": [truth[z] for z in subsets],
    }
    for name, want in wanted.items():
        if eps:
            assert_rounded(name, result[name], want)
        else:
            assert_near(name, result[name], want, t.digits)


def try_sample(t):
    eps, seed = t.eps(), t.rng.randrange(2**63)
    mp.dps = 2600
    if t.rng.random() < 0.5:
        kernel, rows = problems.kernel(t.rng, t.dim), problems.sites(t.rng, t.dim, wild=True)
        options, mean, covariance = [], [0] * len(rows), kernel.matrix(rows, rows, eps)
        result = t.run("sample", kernel, rows, "--eps", eps, "--seed", seed)["results"][0]
    else:
        kernel, rows, options, truth = regression_problem(t, definite=t.rng.random() < 0.6)
        result = t.run("sample", kernel, rows, *options, "--eps", eps, "--seed", seed)["results"][0]
        mean, covariance = map(truth(eps).get, ("mean", "covariance"))
    assert_rounded(
        "paths", [row[2] for row in result["paths"]], brute.path(mean, covariance, seed, 2)
    )


def distance(a, b):
    return mp.norm(mp.matrix(a) - mp.matrix(b))


def fitted(pattern, text):
    return [real(F(number)) for number in re.findall(pattern + r"([\d.]+(?:e-?\d+)?)", text)]


def try_fit(t):
    """The scores are those of the printed parameters."""
    name, arguments, profile = t.rng.choice(problems.DEFINITE)
    points = problems.sites(t.rng, t.dim) + problems.sites(t.rng, t.dim)
    y = [problems.number(t.rng) * t.rng.choice([1, F(1, 100)]) + x[0] for x in points]
    start = problems.Kernel(f"~1*{name}({arguments}{', ' if arguments else ''}l=~1)", None)
    options = ["--criterion", t.rng.choice(["loo", "likelihood"]), "--restarts", 1]
    trend = t.rng.choice([-1, 0])
    rows = [[*x, value] for x, value in zip(points, y)]
    result = t.run("fit", start, rows, *options, "--trend", trend)["results"][0]
    mp.dps = 600
    (amplitude,), (scale,) = fitted("^", result["kernel"]), fitted("l=", result["kernel"])
    kernel = problems.Kernel("", lambda a, b: amplitude * profile(distance(a, b) / scale))
    noise = [F(result["noise_var"])] * len(y)
    truth = brute.regression(kernel, points, y, noise, points[:1], 1, 0, trend)
    for name in ("log_likelihood", "dof", "loo_mean", "loo_variance"):
        assert_rounded(name, result[name], truth[name])
    pairs = zip(y, truth["loo_mean"], truth["loo_variance"])
    z = [(real(value) - mean) / mp.sqrt(variance) for value, mean, variance in pairs]
    assert_rounded("loo_standardised", result["loo_standardised"], z)
    assert_rounded(
        "loo_coverage", result["loo_coverage"], mpf(sum(abs(v) < 1.96 for v in z)) / len(z)
    )
    data = mp.matrix([real(value) for value in y])
    level = (truth["inverse"][len(y), : len(y)] * data)[0] if trend == 0 else 0
    factor = mp.cholesky(kernel.matrix(points, points, 1) + mp.diag([real(s) for s in noise]))
    assert_rounded("decorrelated", result["decorrelated"], list(factor**-1 * (data - level)))


def try_periodicity(t):
    order, harmonics = t.rng.randint(1, 3), t.rng.randint(1, 3)
    times = [[F(i, 4) + problems.number(t.rng) / 10] for i in range(t.rng.randint(5, 12))]
    y = [problems.number(t.rng) + t.rng.randrange(2) * (i % 4) for i in range(len(times))]
    options = ["--harmonics", harmonics, "--domain=-1,3", "--at", "1/3,2"]
    options += ["--period", 1] * t.rng.randrange(2)
    matern = problems.Kernel(f"matern(nu={2 * order - 1}/2)", None)
    result = t.run("periodicity", matern, [[*x, v] for x, v in zip(times, y)], *options)["results"][
        0
    ]
    mp.dps = 300
    text, at = result["kernel"], [[F(1, 3)], [F(2)]]
    sizes, scales, periods = (fitted(pattern, text) for pattern in (r"(?:^|\+ )", "l=", "period="))
    rates = [mp.sqrt(2 * order - 1) / scale for scale in scales]
    parts = [brute.periodic_part(order, u, periods[0], harmonics, (-1, 3)) for u in rates]

    def whole(a, b):
        return problems.matern(F(2 * order - 1, 2))(abs(a[0] - b[0]) / scales[1])

    rhythm = problems.Kernel("", lambda a, b: sizes[0] * parts[0](a, b))
    rest = problems.Kernel("", lambda a, b: sizes[1] * (whole(a, b) - parts[1](a, b)))
    noise = [F(result["noise_var"])] * len(y)
    truth = brute.regression(problems.combine(rhythm, rest, False), times, y, noise, at, 1, 0, 0)
    for name in ("log_likelihood", "mean", "variance"):
        assert_rounded(name, result[name], truth[name])
    cross, n = rhythm.matrix(at, times, 1), len(y)
    mean = cross * mp.matrix(truth["weights"])
    covariance = rhythm.matrix(at, at, 1) - cross * truth["inverse"][:n, :n] * cross.T
    assert_rounded("periodic_mean", result["periodic_mean"], list(mean))
    assert_rounded(
        "periodic_variance", result["periodic_variance"], [covariance[i, i] for i in (0, 1)]
    )
    assert_rounded(
        "aperiodic_mean", result["aperiodic_mean"], list(mp.matrix(truth["mean"]) - mean)
    )


def try_reference(t):
    """The doubles are the nearest ones, and check counts the digits of a planted error."""
    name, arguments, profile = t.rng.choice(problems.DEFINITE)
    kernel = problems.Kernel(f"{name}({arguments})", lambda a, b: profile(distance(a, b)))
    points = sorted({tuple(F(float(c)) for c in x) for x in problems.sites(t.rng, t.dim)})
    eps, right = F(2) ** -t.rng.choice([-3, 0, 5, 27, 90]), t.rng.randint(2, 13)
    file = t.run("reference", kernel, points, "--eps", eps)
    mp.dps = 1500
    k = kernel.matrix(points, points, eps)
    truth = {"matrix": k.tolist(), "eigenvalues": brute.spectrum(k)[0]}
    for key, want in truth.items():
        assert_rounded(key, file["results"][0][key], want)
        for text, value in leaves(file["results"][0][key + "_double"], want):
            assert abs(mpf(float(text)) - value) <= mpf(math.ulp(float(text))) / 2, f"{key}: {text}"
    planted = [[float(v) * (1 + 0.3 * 10.0**-right) for v in row] for row in truth["matrix"]]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("reference.json", "answers.json")]
        for path, content in zip(paths, [file, {"results": [{"matrix": planted}]}]):
            path.write_text(json.dumps(content))
        for tolerance, status in [(f"1e-{right}", 0), (f"1e-{right + 1}", 1)]:
            command = [t.binary, "check", *paths, "--tolerance", tolerance]
            done = subprocess.run(command, capture_output=True, timeout=30)
            assert done.returncode == status, f"check at {tolerance}: {done.stderr.decode()}"


KINDS = [try_spectrum, try_rates, try_regress, try_limit, try_theorem, try_dpp]
KINDS += [try_sample, try_fit, try_periodicity, try_reference]


def attempt(job):
    binary, seed = job
    trial, kind = Trial(binary, seed), KINDS[seed % len(KINDS)]
    try:
        kind(trial)
    except NoAnswer as reason:
        return f"skipped in {kind.__name__}: {reason}"
    except (AssertionError, ArithmeticError, subprocess.TimeoutExpired) as fault:
        print(f"FAIL seed {seed}: {str(fault)[:300]}\n  {shlex.join(trial.command)}", flush=True)
        return "failed"
    return "passed"


def main(binary, count="600", first="0"):
    with Pool() as pool:
        jobs = [(binary, seed) for seed in range(int(first), int(first) + int(count))]
        outcomes = Counter(pool.imap_unordered(attempt, jobs))
    passed, failed = outcomes.pop("passed", 0), outcomes.pop("failed", 0)
    for reason, times in sorted(outcomes.items()):
        print(times, reason)
    print(f"{passed} passed, {failed} failed, {sum(outcomes.values())} skipped")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
