"""Derivatives as targets, against differences of point values and against a tiny eps."""

import itertools
import json
import math
import os
import random
from fractions import Fraction

from program import ProgramTest

KERNELS = {
    1: [
        "se*linear+1",
        "mq",
        "matern(nu=7/3)*se+cosine",
        "matern(nu=3)",
        "wendland(k=3,l=4)",
        "bessel(nu=1)",
        "sinc",
        "periodic(period=7)",
        "radial(1/cosh(r))",
        "warp(matern(nu=5/2),x^2+x)",
        "modulate(iq,1+atan(x))",
        "symmetrize(se,1/3)",
    ],
    2: [
        "se(l=[1,2])",
        "imq",
        "on(se,1)*on(matern(nu=5/2),2)",
        "matern(nu=7/2,l=[1,3])+iq",
        "warp(se,[x1+x2^2,x2])",
    ],
}
# By operator, its terms at a point: a coefficient and the order along each axis.
OPERATORS = {
    1: {"d": lambda x: [(1, [1])], "1-x*d^2/10": lambda x: [(1, [0]), (-x[0] / 10, [2])]},
    2: {
        "laplacian": lambda x: [(1, [2, 0]), (1, [0, 2])],
        "x2*d1-x1*d2": lambda x: [(x[1], [1, 0]), (-x[0], [0, 1])],
        "(d1+2*d2)^2": lambda x: [(1, [2, 0]), (4, [1, 1]), (4, [0, 2])],
    },
}
STEP = Fraction(1, 10**20)
DATA = "0,0;1,1;2,0.5;3,2"


def rows(points):
    return "".join(",".join(map(str, point)) + ";" for point in points)


def differences(terms, x):
    """The weights of central differences, by point."""
    weights = {}
    for coefficient, orders in terms:
        for steps in itertools.product(*(range(m + 1) for m in orders)):
            point = tuple(a + STEP * (Fraction(m, 2) - j) for a, m, j in zip(x, orders, steps))
            share = math.prod((-1) ** j * math.comb(m, j) / STEP**m for m, j in zip(orders, steps))
            weights[point] = weights.get(point, 0) + coefficient * share
    return weights


def problems():
    rng = random.Random(int(os.environ.get("FLAT_SEED", "1")))
    for dim, kernels in KERNELS.items():
        for kernel in kernels:
            name, terms = rng.choice(list(OPERATORS[dim].items()))
            sites = rng.sample(list(itertools.product(range(1, 8 - 2 * dim), repeat=dim)), 4)
            away = [rng.randint(1, 4) + Fraction(1, 7) for _ in range(dim)]
            x = [Fraction(a) for a in rng.choice([sites[0], away])]
            data = rows([*site, rng.randint(-5, 5)] for site in sites)
            options = ["--points", data, "--kernel", kernel, "--p", rng.randint(0, 6)]
            options += ["--noise-var", rng.choice([0, 0.3])]
            yield options, name, terms(x), x


class Derivatives(ProgramTest):
    def results(self, *arguments):
        return self.report("regress", *arguments)["results"]

    def of(self, kernel, operator, at, *options):
        return self.results(
            "--points", DATA, "--kernel", kernel, "--of", operator, "--at", at, *options
        )

    def assert_near(self, got, want, tolerance):
        self.assertLessEqual(abs(Fraction(got) - want), tolerance * (1 + abs(want)))

    def test_moments_are_those_of_differences(self):
        for options, name, terms, x in problems():
            with self.subTest(options=options, of=name, x=x):
                options += ["--eps", "1/2"]
                weights = differences(terms, x)
                (got,) = self.results(*options, "--of", name, "--at", rows([x]))
                (near,) = self.results(
                    *options, "--at", rows(weights), "--covariance", "--digits", 110
                )
                w = list(weights.values())
                mean = sum(a * Fraction(m) for a, m in zip(w, near["mean"]))
                variance = sum(
                    a * b * Fraction(c)
                    for a, row in zip(w, near["covariance"])
                    for b, c in zip(w, row)
                )
                self.assert_near(got["mean"][0], mean, 1e-10)
                self.assert_near(got["variance"][0], variance, 1e-10)

    def test_limits_are_those_of_a_tiny_eps(self):
        for options, name, _, x in problems():
            if "matern(nu=3)" in options:
                continue  # it converges like 1 / log(1/eps)
            with self.subTest(options=options, of=name, x=x):
                limit, near = self.results(
                    *options, "--of", name, "--at", rows([x]), "--eps", "0,1e-60"
                )
                for key in ("mean", "variance"):
                    order = limit.get(f"{key}_order", [None])[0]
                    value = Fraction(near[key][0])
                    if order is None:
                        self.assert_near(limit[key][0], value, 1e-9)
                    elif coefficient := limit[f"{key}_coefficient"][0]:
                        scale = Fraction(10) ** int(60 * Fraction(order))
                        self.assert_near(coefficient, value * scale, 1e-9)

    def test_paths_that_lack_a_derivative_have_an_infinite_variance(self):
        for kernel, operator in [
            ("exponential", "d"),
            ("matern(nu=1)", "d"),
            ("matern(nu=3/2)*se", "d^2"),
            ("warp(exponential,x^2+x)", "d"),
            ("1+brownian", "d"),
            ("se+white", "d"),
            ("symmetrize(exponential,-1)", "d"),
        ]:
            (result,) = self.of(kernel, operator, 0.5)
            self.assertEqual(result["variance"], ["inf"], kernel)
        (spline,) = self.of("exponential", "d", "0.5,2.5", "--eps", 0)
        self.assertEqual([float(m) for m in spline["mean"]], [1, 1.5])
        self.assertEqual(spline["variance"], ["inf", "inf"])
        (constant,) = self.of("exponential", "d", 0.5, "--eps", 0, "--noise-var", 1)
        self.assertEqual((constant["mean"], constant["variance"]), (["0"], ["inf"]))

    def test_cusps_that_cancel_are_not_called_infinite(self):
        for kernel in (
            "2*exponential-exponential(l=1/2)",
            "1+modulate(exponential,x-1/2)",
            "se+warp(brownian,2*x)-2*brownian",
        ):
            self.assertEqual(self.of(kernel, "d", 0.5)[0]["variance"], [None], kernel)
        mirrored = "symmetrize(warp(matern(nu=3/2),x^3-3*x),0)"
        (result,) = self.results(
            "--points", "0.3,1;0.7,3;1.6,2", "--kernel", mirrored, "--of", "d^2", "--at", 1
        )
        self.assertEqual(result["variance"], [None])  # it is 48.414..

    def test_a_slope_sees_polynomials_that_a_value_does_not(self):
        square, corner = "0,0,1;1,0,2;0,1,4;1,1,3", "0,0,-6;1,0,6;0,1,-9"
        for points, kernel, operator, p, variance in [
            (square, "on(se,1)+on(se,2)", "d1^4", 10, math.inf),
            (square, "on(se,1)+on(se,2)", "d1^5", 10, 720),
            (corner, "on(se,1)", "d1", 12, math.inf),
            (corner, "on(se,1)", "d1^3", 6, 6),
        ]:
            options = ["--kernel", kernel, "--of", operator, "--p", p, "--noise-var", 0.5]
            (limit,) = self.results("--points", points, *options, "--at", "0.5,0.5", "--eps", 0)
            self.assertEqual(float(limit["variance"][0]), variance)

    def test_an_undefined_coefficient_is_refused(self):
        for kernel, eps in itertools.product(("se", "constant"), (1, 0)):
            options = ["--kernel", kernel, "--eps", eps, "--noise-var", 1, "--trend", 1]
            options += ["--points", DATA, "--of", "d^2+d/x", "--at", 0]
            self.assert_refused(r"coefficient .* undefined at \(0\)", "regress", *options)

    def test_the_edge_of_a_support_is_smooth_up_to_its_order(self):
        (edge,) = self.of("wendland(l=3/2)", "d^3", 4.5)
        self.assertEqual(edge["mean"], ["0"])
        options = ["--points", DATA, "--kernel", "wendland(l=3/2)", "--at", 4.5]
        self.assert_refused("derivative", "regress", *options, "--of", "d^4")

    def test_a_derivative_that_does_not_exist_is_refused(self):
        options = ["--points", DATA, "--kernel", "exponential", "--of", "d"]
        for eps in (1, 0):
            self.assert_refused(r"derivative .*\(2\)", "regress", *options, "--at", 2, "--eps", eps)
        self.assert_refused("derivative", "regress", *options, "--at", 0.5, "--covariance")
        folded = ["--points", DATA, "--kernel", "fold(se,0)", "--of", "d", "--at", 0]
        self.assert_refused("derivative", "regress", *folded, "--eps", 0, "--digits", 6)
        self.assert_refused("derivative", "sample", *options, "--at", 0.5)

    def test_a_bad_operator_is_refused_with_its_place(self):
        for operator, pattern in [
            ("d1+q", 'column 4 .*unknown name "q"'),
            ("d1+d3", "column 4 .*no axis 3"),
            ("x3*d1", "column 1 .*no axis 3"),
            ("d", "write d1 to d2"),
            ("sin(d1)", "column 1 .*derivative"),
            ("1/d1", "column 2 .*divide"),
            ("d1^(1/2)", "column 3 .*whole"),
            ("laplacian^5", "order 8"),
            ("d1-d1", "zero"),
            ("integral([0,1])", "column 15 .*axis 2"),
            ("integral([0,1],[2,2])", "column 16 .*empty"),
        ]:
            options = ["--points", "0,0,1;1,0,2", "--kernel", "se", "--of", operator]
            self.assert_refused(pattern, "regress", *options)

    def test_a_drawn_slope_has_the_variance_of_the_slope(self):
        # Both are one normal number times a deviation: 1 for the value, and 1/l for the slope.
        options = ["sample", "--points", "0", "--kernel", "se(l=1/4)"]
        values, slopes = (
            self.report(*options, "--of", of)["results"][0]["paths"][0] for of in ("1", "d")
        )
        for value, slope in zip(values, slopes):
            self.assert_near(slope, 4 * Fraction(value), 1e-18)

    def test_a_reference_of_slopes_is_checked_as_slopes(self):
        options = ["--points", DATA, "--kernel", "se", "--at", "0.5,1"]
        self.call("reference", *options, "--of", "d", "--output", "slopes.json")
        reference = json.loads((self.folder / "slopes.json").read_text())
        self.assertIn("--of 'd'", reference["make"])
        for operator, status in (("d", 0), ("1", 1)):
            (result,) = self.results(*options, "--of", operator)
            (self.folder / "mine.csv").write_text("mean\n" + "\n".join(result["mean"]) + "\n")
            self.call("check", "slopes.json", "mine.csv", "--tolerance", "1e-12", status=status)


class Corners(ProgramTest):
    def result(self, kernel, *options, points="0,1;1,0;2,3;3,1"):
        return self.report("regress", "--points", points, "--kernel", kernel, *options)["results"]

    def test_sinc_has_its_derivatives_at_zero(self):
        for kernel in ("modulate(se, sinc(x))", "warp(se, x+sinc(x))"):
            for of in ("d", "d^2", "d^3"):
                [result] = self.result(kernel, "--of", of, "--at", "0,1e-30", "--digits", 12)
                for name in ("mean", "variance"):
                    self.assertEqual(*result[name])

    def test_a_missing_variance_is_explained(self):
        options = ["--points=0,1;1,0", "--kernel=exponential-radial(exp(-2*r))/2", "--of=d"]
        self.assertIn("rough terms may cancel", self.call("regress", *options, "--at=0.3").stdout)

    def test_a_limit_far_from_the_origin_is_the_same(self):
        means = []
        for origin in (0, 10**200):
            points = ";".join(f"{origin + k},{k**3 % 7}" for k in range(9))
            options = ["--eps=0", "--of=d", "--p=10", "--noise-var=1", "--at", origin + 2]
            means.append(self.result("se", *options, points=points)[0]["mean"])
        self.assertEqual(*means)

    def test_a_rough_factor_on_one_axis_has_a_limit(self):
        points = ";".join(f"{i},{j},{i * j * j + j}" for i in range(3) for j in range(3))
        options = ["--eps=1e-20,0", "--at=0.3,0.4;", "--digits=8"]
        near, limit = self.result("se*on(exponential, 1)", *options, points=points)
        self.assertEqual(near["mean"], limit["mean"])
