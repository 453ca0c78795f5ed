"""Integrals as targets: against rules in doubles, exact weights, other routes and a tiny eps."""

import itertools
import math
from decimal import Decimal, localcontext
from fractions import Fraction

from program import ProgramTest


def matern(r):
    return (1 + math.sqrt(3) * r) * math.exp(-math.sqrt(3) * r)


def wendland(r):
    return max(1 - r, 0) ** 4 * (1 + 4 * r)


def radial(phi, *scales):
    return lambda x, y: phi(math.hypot(*((a - b) / s for a, b, s in zip(x, y, scales))))


# Each is smooth on either side of x_k = y_k, or nearly so.
KERNELS = {
    1: {
        "2*se(l=1/2)*gaussian+1": radial(lambda r: 2 * math.exp(-3 * r * r) + 1, 1),
        "matern(nu=3/2,l=2)": radial(matern, 2),
        "wendland(l=1/2)": radial(wendland, 0.5),
        "periodic(period=2)": radial(lambda r: math.exp(-2 * math.sin(math.pi * r / 2) ** 2), 1),
        "radial(3+r^4*log(r))": radial(lambda r: 3 + (r**4 * math.log(r) if r else 0), 1),
        "brownian*(1+linear)^2": lambda x, y: min(x[0], y[0]) * (1 + x[0] * y[0]) ** 2,
        "warp(exponential,x^2+x)": lambda x, y: math.exp(-abs((x[0] - y[0]) * (x[0] + y[0] + 1))),
        "modulate(iq,sin(x))": lambda x, y: (
            math.sin(x[0]) * math.sin(y[0]) / (1 + (x[0] - y[0]) ** 2)
        ),
    },
    2: {
        "se(l=[1,2])": radial(lambda r: math.exp(-r * r / 2), 1, 2),
        "imq": radial(lambda r: (1 + r * r) ** -0.5, 1, 1),
        "matern(nu=3/2,l=[2,1])": radial(matern, 2, 1),
        "matern(nu=3/2)*gaussian": radial(lambda r: matern(r) * math.exp(-r * r), 1, 1),
        "on(exponential,2)*(1+linear)": lambda x, y: (
            math.exp(-abs(x[1] - y[1])) * (1 + x[0] * y[0] + x[1] * y[1])
        ),
    },
}
BOXES = {1: [(0.25, 1.5)], 2: [(0.25, 1), (0, 0.5)]}
SITES = {1: [(0.5,), (1.5,), (1.75,)], 2: [(0.5, 0.125), (1, 0.75)]}


def gauss(n):
    for k in range(n):
        x = math.cos(math.pi * (k + 0.75) / (n + 0.5))
        for _ in range(6):
            last, value = 1, x
            for j in range(2, n + 1):
                last, value = value, ((2 * j - 1) * x * value - (j - 1) * last) / j
            slope = n * (x * value - last) / (x * x - 1)
            x -= value / slope
        yield (1 + x) / 2, 1 / ((1 - x * x) * slope**2)


def cubature(f, box, rule, cut=None):
    axes = []
    for k, (a, b) in enumerate(box):
        ends = [a, cut[k], b] if cut and a < cut[k] < b else [a, b]
        spans = zip(ends, ends[1:])
        axes.append([(u + t * (v - u), w * (v - u)) for u, v in spans for t, w in rule])
    return sum(
        f([x for x, _ in node]) * math.prod(w for _, w in node) for node in itertools.product(*axes)
    )


def target(box):
    return "integral(" + ",".join(f"[{a},{b}]" for a, b in box) + ")"


class Integrals(ProgramTest):
    def results(self, kernel, box, rows, *more):
        points = ";".join(",".join(map(str, row)) for row in rows)
        arguments = "--points", points, "--kernel", kernel, "--of", target(box), *more
        return self.report("regress", *arguments)["results"]

    def assert_agree(self, one, other, digits):
        with localcontext() as context:
            context.prec = digits + 10
            self.assertLess(abs(Decimal(one) / Decimal(other) - 1), Decimal(10) ** -digits)

    def test_against_rules_in_doubles(self):
        for dim, kernels in KERNELS.items():
            box, rule = BOXES[dim], list(gauss(60 if dim == 1 else 10))
            for kernel, k in kernels.items():

                def mean(y, k=k, box=box, rule=rule):
                    return cubature(lambda x: k(x, y), box, rule, y)

                double = cubature(mean, box, rule)
                for y in SITES[dim]:
                    with self.subTest(kernel=kernel, y=y):
                        (found,) = self.results(kernel, box, [(*y, 1)] * 2, "--noise-var", 2)
                        weight = mean(y) / (k(y, y) + 1)
                        self.assertAlmostEqual(float(found["mean"][0]), weight, 6)
                        variance = double - weight * mean(y)
                        self.assertAlmostEqual(float(found["variance"][0]), variance, 6)

    def test_routes_agree(self):
        for dim, kernel, other, digits in [
            (1, "gaussian", "radial(exp(-r^2))", 200),
            (1, "matern(nu=5/2)", "radial((1+r+r^2/3)*exp(-r),l=1/sqrt(5))", 200),
            (1, "matern(nu=1/2,l=1/50)", "warp(exponential,50*x)", 30),
            (1, "matern(nu=7/3)", "matern(nu=7/3)*radial(1+0*r)", 20),
            (1, "matern(nu=2)", "matern(nu=2)*radial(1+0*r)", 20),
            (1, "bessel(nu=1/2)", "sinc", 30),
            (1, "radial(1-r^(3/2)/4)", "radial(1-sqrt(r)^3/4)", 20),
            (2, "se(l=[1,1/5])", "radial(exp(-r^2/2),l=[1,1/5])", 100),
            (2, "warp(se,2*x)", "se(l=1/2)", 30),
            (2, "matern(nu=1/2)", "exponential", 50),
        ]:
            with self.subTest(kernel=kernel):
                rows = [(*y, 1 + i) for i, y in enumerate(SITES[dim])]
                one, two = (
                    self.results(k, BOXES[dim], rows, "--digits", digits)[0]
                    for k in (kernel, other)
                )
                self.assertEqual((one["mean"], one["variance"]), (two["mean"], two["variance"]))

    def test_classical_weights(self):
        for kernel, sites, weights in [
            ("gaussian", [0, 1, 2, 3, 4], ["14/45", "64/45", "8/15", "64/45", "14/45"]),
            ("iq", [0, 2, 4], ["2/3", "8/3", "2/3"]),
            ("exponential", [0, 1, 3, 4], ["1/2", "3/2", "3/2", "1/2"]),
            ("matern(nu=3/2)", [0, 2, 4], ["3/4", "5/2", "3/4"]),
            ("1+brownian", [0, 1, 4], ["1/2", "2", "3/2"]),
        ]:
            for site, weight in zip(sites, weights):
                rows = [(x, int(x == site)) for x in sites]
                (found,) = self.results(kernel, [(0, 4)], rows, "--eps", 0)
                self.assertLess(abs(Fraction(found["mean"][0]) - Fraction(weight)), 1e-19)

    def test_limits_against_a_tiny_eps(self):
        rows = {
            1: [(0, 1), (0.5, 3), (1, 2), (2, 5)],
            2: [(0, 0, 1), (1, 0.25, 3), (0.5, 1, 2), (0.75, 0.375, 0)],
        }
        for dim, kernel in [
            (1, "se*(1+linear)"),
            (1, "matern(nu=7/10)"),
            (1, "matern(nu=2)"),
            (1, "wendland"),
            (1, "warp(se,x+x^2)"),
            (1, "warp(exponential,sin(x))"),
            (1, "modulate(matern(nu=3/2),1+x)"),
            (2, "iq(l=[1,2])"),
            (2, "exponential"),
            (2, "matern(nu=2,l=[2,1])"),
            (2, "on(se,1)*on(exponential,2)"),
        ]:
            with self.subTest(kernel=kernel):
                near, limit = self.results(kernel, BOXES[dim], rows[dim], "--eps", "1e-20,0")
                # A whole nu converges only like 1 / log(eps).
                slow = "nu=2" in kernel
                self.assert_agree(near["mean"][0], limit["mean"][0], 1 if slow else 10)
                if not slow:
                    power = Decimal(-20 * float(Fraction(limit["variance_order"][0])))
                    expected = Decimal(limit["variance_coefficient"][0]) * 10**power
                    self.assert_agree(near["variance"][0], expected, 10)

    def test_the_integral_of_a_truth(self):
        for box, truth, value in [
            ([(0, 1)], "4/(1+x^2)", math.pi),
            ([(0, 1)], "sqrt(x)+abs(x-1/3)", 17 / 18),
            ([(0, 1), (0, 2)], "x1*exp(x2)", (math.exp(2) - 1) / 2),
        ]:
            rows = [(x,) * len(box) + (0,) for x in (0, 1)]
            (found,) = self.results("se", box, rows, "--truth", truth)
            self.assertAlmostEqual(float(found["max_error"]), value, 12)

    def test_compact_support_gives_zero(self):
        (found,) = self.results("wendland", [(0, 1)], [(3, 1), (4, 2)])
        self.assertEqual(found["mean"], ["0"])

    def test_a_variance_beyond_the_limits_leaves_the_mean(self):
        (folded,) = self.results("fold(exponential,1)", [(0, 2)], [(0.5, 1)] * 2, "--noise-var", 2)
        self.assertAlmostEqual(float(folded["mean"][0]), 2 - 2 * math.exp(-0.5))
        self.assertEqual(folded["variance"], [None])

    def test_a_support_that_touches_a_side(self):
        # The values are mpmath's.
        square = "--kernel", "wendland", "--of", "integral([0,1],[0,1])", "--digits", 12
        edge, middle = (
            self.report("stencil", site, *square)["results"][0] for site in ("0,0.5;", "0.5,0.5;")
        )
        self.assertEqual(edge["weights"], [["0.211604637721"]])
        self.assertEqual(middle["power"], ["0.345731025013"])

    def test_a_reference_rounds_the_ends(self):
        options = "--kernel", "se", "--of", "integral([1000000.1,1000000.2])", "--trend", 0
        (result,) = self.report("reference", "0.5,1;1,2", *options)["results"]
        self.assertEqual(float(result["mean"][0]), 1.5 * (1000000.2 - 1000000.1))

    def test_refusals(self):
        line = "regress", "--points", "1,1;2,3", "--of", "integral([-1,1])", "--kernel"
        self.assert_refused("some part of the box", *line, "warp(se,sqrt(x^2-1/4))")
        space = "--points", "0,0,0,1;1,1,1,2", "--of", target([(0, 1)] * 3)
        self.assert_refused("beyond the limits", "regress", *space, "--kernel", "exponential")
