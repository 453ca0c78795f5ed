"""Rows that observe derivatives, against differences of point values in decimals."""

import itertools
import json
import random
from decimal import Decimal, localcontext
from fractions import Fraction

from program import ProgramTest

STEP = Decimal("1e-30")
KERNELS = {
    "gaussian": lambda square: (-square).exp(),
    "iq": lambda square: 1 / (1 + square),
}
# Each operator as its terms: a coefficient at the point, and the axes to differentiate along.
OPERATORS = {
    "1": [(lambda x: 1, [])],
    "d1": [(lambda x: 1, [0])],
    "d2": [(lambda x: 1, [1])],
    "1-laplacian": [(lambda x: 1, []), (lambda x: -1, [0, 0]), (lambda x: -1, [1, 1])],
    "x2*d1-x1*d2": [(lambda x: x[1], [0]), (lambda x: -x[0], [1])],
}
HERMITE = "x,y,kind\n0,1,1\n0,0,d\n1,2,\n1,-1,d\n2,0.5,1\n"
OBSERVED = ("-", "--observed", "kind")


def differences(point, name):
    for coefficient, axes in OPERATORS[name]:
        for signs in itertools.product((1, -1), repeat=len(axes)):
            x, weight = list(point), Decimal(coefficient(point))
            for axis, sign in zip(axes, signs):
                x[axis] += sign * STEP
                weight *= sign / (2 * STEP)
            yield weight, x


def covariance(kernel, a, b):
    return sum(
        v * w * KERNELS[kernel](sum((s - t) ** 2 for s, t in zip(x, y)) / 4)
        for v, x in differences(*a)
        for w, y in differences(*b)
    )


def solve(matrix, vector):
    rows = [[*row, value] for row, value in zip(matrix, vector)]
    for k in range(len(rows)):
        rows[k:] = sorted(rows[k:], key=lambda row, k=k: -abs(row[k]))
        pivot = [value / rows[k][k] for value in rows[k]]
        rows = [[a - row[k] * b for a, b in zip(row, pivot)] for row in rows]
        rows[k] = pivot
    return [row[-1] for row in rows]


def dot(a, b):
    return sum(s * t for s, t in zip(a, b))


def random_rows(seed, names, places=3):
    rng = random.Random(seed)
    points = [[Decimal(rng.randint(1, 999)) / 500 for _ in "xy"] for _ in range(places)]
    rows = [(x, name) for x in points for name in ["1", *rng.sample(names, rng.randint(0, 2))]]
    y = [rng.randint(-9, 9) for _ in rows]
    lines = [f"{x[0]},{x[1]},{value},{name}\n" for (x, name), value in zip(rows, y)]
    return rows, y, "a,b,y,kind\n" + "".join(lines)


class Observed(ProgramTest):
    def assert_near(self, got, want):
        for a, b in zip(got, want, strict=True):
            self.assertLessEqual(abs(Decimal(a) - Decimal(b)), abs(Decimal(b)) / 10**15 + STEP)

    def results(self, command, data, *options):
        return self.report(command, *OBSERVED, *options, stdin=data)["results"]

    def test_regression_agrees_with_differences(self):
        target = ([Decimal("0.3"), Decimal("0.4")], "1")
        for seed, (kernel, noise) in enumerate(itertools.product(KERNELS, ["0", "0.01"])):
            rows, y, data = random_rows(seed, list(OPERATORS)[1:])
            options = ["--kernel", kernel, "--eps", "0.5", "--noise-var", noise, "--loo"]
            (got,) = self.results("regress", data, *options, "--at", "0.3,0.4;")
            with localcontext() as context, self.subTest(data=data):
                context.prec = 180
                k = [[covariance(kernel, a, b) for b in rows] for a in rows]
                for i, row in enumerate(k):
                    row[i] += Decimal(noise)
                across = [covariance(kernel, target, b) for b in rows]
                weights = solve(k, across)
                self.assert_near(got["mean"], [dot(weights, y)])
                self.assert_near(got["variance"], [1 - dot(weights, across)])
                weights = solve([row[:-1] for row in k[:-1]], k[-1])
                self.assert_near(got["loo_mean"][-1:], [dot(weights, y)])

    def test_matrix_and_spectrum(self):
        rows, _, data = random_rows(5, list(OPERATORS)[1:])
        options = ["--kernel", "iq", "--eps", "0.5", "--x", "a,b"]
        (gram,) = self.results("gram", data, *options)
        (spectrum,) = self.results("spectrum", data, *options, "--compare-double")
        with localcontext() as context:
            context.prec = 180
            k = [covariance("iq", a, b) for a in rows for b in rows]
            self.assert_near(itertools.chain(*gram["matrix"]), k)
            self.assert_near([sum(Decimal(v) ** 2 for v in spectrum["eigenvalues"])], [dot(k, k)])
        self.assertGreater(float(spectrum["double_digits"][0]), 12)

    def test_the_limit_on_a_line_is_hermites_polynomial(self):
        (got,) = self.results("regress", HERMITE, "--kernel", "iq", "--eps", 0)
        c = [Fraction(value) for value in got["coefficients"]]
        self.assertEqual([c[0], c[1], sum(c), dot(range(5), c)], [1, 0, 2, -1])
        self.assertEqual(dot([1, 2, 4, 8, 16], c), Fraction(1, 2))

    def test_limits_agree_with_a_tiny_eps(self):
        kernels = ["gaussian", "iq", "matern(nu=5/2)", "gaussian(l=[1,2])+iq"]
        extras = [[], ["--trend", 0], ["--noise-var", "0.1", "--p", 4]]
        for seed, (kernel, extra) in enumerate(itertools.product(kernels, extras)):
            _, _, data = random_rows(seed, list(OPERATORS)[1:])
            options = ["--kernel", kernel, "--eps", "1e-40,0", "--at", "0.3,0.4;", *extra]
            with self.subTest(kernel=kernel, data=data, extra=extra):
                near, limit = self.results("regress", data, *options)
                self.assert_near(near["mean"], limit["mean"])

    def test_limits_with_irrational_or_dependent_operators(self):
        for data, extra in [
            ("x,y,kind\n0,1,1\n1,2,pi+d^2\n2,0,1\n", []),
            ("x,y,kind\n0,1,1\n0,2,d\n0,4,1+d\n1,0,1\n", ["--noise-var", 1, "--p", 2]),
        ]:
            options = ["--kernel", "gaussian", "--eps", "1e-40,0", "--at", "0.3", *extra]
            near, limit = self.results("regress", data, *options)
            self.assert_near(near["mean"], limit["mean"])

    def test_rates_are_confirmed(self):
        for seed, kernel in enumerate(["gaussian", "matern(nu=5/2)"]):
            _, _, data = random_rows(seed, list(OPERATORS)[1:], 4)
            options = ["--kernel", kernel, "--x", "a,b", "--vectors"]
            report = self.report("rates", *OBSERVED, *options, stdin=data)
            self.assertEqual(report["limit"]["method"], "computed")

    def test_a_target_that_is_observed_is_exact(self):
        options = ["--kernel", "gaussian", "--eps", "0.1,0", "--of", "x*d", "--at", 1]
        for got in self.results("regress", HERMITE, *options):
            self.assertEqual((Decimal(got["mean"][0]), got["variance"]), (-1, ["0"]))

    def test_paths_pass_through_the_values(self):
        (got,) = self.results("sample", HERMITE, "--kernel", "gaussian", "--at", "1,1.000001")
        for here, beside in zip(*got["paths"]):
            self.assertEqual(Decimal(here), 2)
            self.assertAlmostEqual((float(beside) - 2) * 1e6, -1, 3)

    def test_dependent_operators(self):
        data = "a,b,y,kind\n0,0,1,d1\n0,0,2,d2\n0,0,3,d1+d2\n0,0,3,d2+d1\n1,0,0,1\n"
        options = ["--kernel", "gaussian", "--x", "a,b"]
        (spectrum,) = self.results("spectrum", data, *options)
        self.assertEqual(spectrum["eigenvalues"][3:], ["0", "0"])
        self.results("regress", data, *options, "--noise-var", 1)
        self.results("rates", data, *options)
        self.assert_refused("dependent", "regress", *OBSERVED, *options, stdin=data, status=3)

    def test_values_alone_change_nothing(self):
        options = ["--kernel", "gaussian", "--eps", "1,0", "--at", "0.5"]
        self.assertEqual(
            self.results("regress", "x,kind,y\n0,1,1\n1,,3\n2,1,2\n", *options),
            self.report("regress", "--points", "0,1;1,3;2,2", *options)["results"],
        )

    def test_shards_merge(self):
        options = ["regress", *OBSERVED, "--kernel", "gaussian", "--eps", "1,0.1"]
        for share in "12":
            output = ["--shard", f"{share}/2", "--output", f"{share}.json"]
            self.call(*options, *output, stdin=HERMITE)
        whole = self.report(*options, stdin=HERMITE)
        self.assertEqual(self.report("merge", "1.json", "2.json"), whole)
        self.assertIn('"d"', json.dumps(whole))
        self.call(*options, *output, stdin=HERMITE.replace("-1,d", "-1,d^2"))
        self.assert_refused("another run", "merge", "1.json", "2.json")

    def test_refusals_name_the_row(self):
        options = ["regress", *OBSERVED, "--missing", "NA", "--kernel"]
        for pattern, kernel, text in [
            ("row 3: .*column", "gaussian", "d+q"),
            ("row 3 .*integral", "gaussian", '"integral([0,1])"'),
            ("row 3 .*derivative", "exponential", "d"),
            ("row 3 .*derivative", "matern(nu=3/2)", "1+d^2"),
            ("row 3 ", "gaussian", "d/(x-2)"),
        ]:
            for eps in "10":
                data = f"x,y,kind\n0,NA,1\n1,1,1\n2,2,{text}\n"
                self.assert_refused(pattern, *options, kernel, "--eps", eps, stdin=data)
        data = "x,y,kind\n0,1,d\n1,2,d\n"
        self.assert_refused("determine", *options, "iq", "--trend", 0, stdin=data, status=3)
