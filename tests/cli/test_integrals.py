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
        "periodic(period=2)": radial(
            lambda r: math.exp(-2 * math.sin(math.pi * r / 2) ** 2), 1
        ),
        "radial(3+r^4*log(r))": radial(
            lambda r: 3 + (r**4 * math.log(r) if r else 0), 1
        ),
        "brownian*(1+linear)^2": lambda x, y: min(x[0], y[0]) * (1 + x[0] * y[0]) ** 2,
        "warp(exponential,x^2+x)": lambda x, y: math.exp(
            -abs((x[0] - y[0]) * (x[0] + y[0] + 1))
        ),
        "modulate(iq,sin(x))": lambda x, y: (
            math.sin(x[0]) * math.sin(y[0]) / (1 + (x[0] - y[0]) ** 2)
        ),
    },
    2: {
        "se(l=[1,2])": radial(lambda r: math.exp(-r * r / 2), 1, 2),
        "imq": radial(lambda r: (1 + r * r) ** -0.5, 1, 1),
        "matern(nu=3/2,l=[2,1])": radial(matern, 2, 1),
        "matern(nu=3/2)*gaussian": radial(lambda r: matern(r) * math.exp(-r * r), 1, 1),
        "modulate(matern(nu=3/2),1+x1)": lambda x, y: (
            (1 + x[0]) * (1 + y[0]) * matern(math.dist(x, y))
        ),
        "on(exponential,2)*(1+linear)": lambda x, y: (
            math.exp(-abs(x[1] - y[1])) * (1 + x[0] * y[0] + x[1] * y[1])
        ),
    },
}
BOXES = {1: [(0.25, 1.5)], 2: [(0.25, 1), (0, 0.5)], 3: [(0, 1), (0, 2), (0.5, 1)]}
SITES = {
    1: [(0.5,), (1.5,), (1.75,)],
    2: [(0.5, 0.125), (1, 0.75)],
    3: [(0.25, 0.5, 1.25), (0, 0, 1)],
}
# A kernel, a box and one site, with its weight and the power, by quadrature in mpmath.
KNOWN = [
    ("fold(exponential,1)", "[0,1.5]", "1.75", "1.05526689452", "0.755639375261"),
    ("fold(1+brownian,1)", "[0,1.5]", "0.25", "1.47500000000", "0.699143821637"),
    ("symmetrize(exponential,1)", "[0,1.5]", "0.25", "1.25883680237", "0.631726182054"),
    ("warp(exponential,sqrt(x/2))", "[0,3]", "0.25", "1.91337937040", "1.73678182637"),
    (
        "modulate(exponential,x^(1/3))",
        "[0,3]",
        "0.25",
        "1.61962587096",
        "1.99116305538",
    ),
    ("bessel(nu=1,l=1e-4)", "[0,1]", "0.25", "0.000400000140606", "0.0199949993717"),
    (
        "fold(exponential,[1,1/2])",
        "[0,1.5],[0,2]",
        "1.25,1",
        "1.88585141160",
        "1.18936712010",
    ),
    (
        "iq",
        "[0,1],[0,1],[0,1],[0,1],[0,1]",
        "0.25,0.25,0.25,0.25,2",
        "0.270674798299",
        "0.709476404205",
    ),
    ("matern(nu=7/3,l=1e-3)", "[0,1]", "0.25", "0.00237680476606", "0.0486739721531"),
    ("radial(2-r)", "[0,1],[0,1],[0,1]", "0,0,0", "0.519704021772", "0.893369059930"),
]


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
        spans = itertools.pairwise(ends)
        axes.append([(u + t * (v - u), w * (v - u)) for u, v in spans for t, w in rule])
    return sum(
        f([x for x, _ in node]) * math.prod(w for _, w in node)
        for node in itertools.product(*axes)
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
            self.assertLess(
                abs(Decimal(one) / Decimal(other) - 1), Decimal(10) ** -digits
            )

    def test_against_rules_in_doubles(self):
        for dim, kernels in KERNELS.items():
            box, rule = BOXES[dim], list(gauss(60 if dim == 1 else 10))
            for kernel, k in kernels.items():

                def mean(y, k=k, box=box, rule=rule):
                    return cubature(lambda x: k(x, y), box, rule, y)

                double = cubature(mean, box, rule)
                for y in SITES[dim]:
                    with self.subTest(kernel=kernel, y=y):
                        (found,) = self.results(
                            kernel, box, [(*y, 1)] * 2, "--noise-var", 2
                        )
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
            (1, "radial(sin(r)/r)", "sinc", 30),
            (2, "radial(3*(sin(r)-r*cos(r))/r^3)", "bessel(nu=3/2)", 20),
            (2, "warp(exponential,[(3*x1+4*x2)/5,(4*x1-3*x2)/5])", "exponential", 10),
            (1, "fold(se,2)", "se", 20),
            (1, "symmetrize(se,0.9)", "symmetrize(se,0.9)*radial(1+0*r)", 15),
            (3, "exponential", "radial(exp(-r))", 25),
            (3, "iq", "radial(1/(1+r^2))", 10),
            (3, "rq(alpha=1/3,l=[1,2,3])", "radial((1+3*r^2/2)^(-1/3),l=[1,2,3])", 10),
        ]:
            with self.subTest(kernel=kernel):
                rows = [(*y, 1 + i) for i, y in enumerate(SITES[dim])]
                one, two = (
                    self.results(k, BOXES[dim], rows, "--digits", digits)[0]
                    for k in (kernel, other)
                )
                self.assertEqual(
                    (one["mean"], one["variance"]), (two["mean"], two["variance"])
                )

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
                self.assertLess(
                    abs(Fraction(found["mean"][0]) - Fraction(weight)), 1e-19
                )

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
            (1, "warp(exponential,x^2)"),
            (2, "iq(l=[1,2])"),
            (2, "exponential"),
            (2, "matern(nu=2,l=[2,1])"),
            (2, "on(se,1)*on(exponential,2)"),
        ]:
            with self.subTest(kernel=kernel):
                near, limit = self.results(
                    kernel, BOXES[dim], rows[dim], "--eps", "1e-20,0"
                )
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
            ([(-1, 1)], "sqrt(1-x^2)", math.pi / 2),
            ([(-1, 1)], "acos(x)+asin(x^2)", 2 * math.pi - 2.3962804694711844),
            ([(0, 1), (0, 2)], "x1*exp(x2)", (math.exp(2) - 1) / 2),
        ]:
            rows = [(x,) * len(box) + (0,) for x in (0, 1)]
            (found,) = self.results("se", box, rows, "--truth", truth)
            self.assertAlmostEqual(float(found["max_error"]), value, 12)

    def test_compact_support_gives_zero(self):
        (found,) = self.results("wendland", [(0, 1)], [(3, 1), (4, 2)])
        self.assertEqual(found["mean"], ["0"])
        for kernel, site in [
            ("wendland", (-1,)),
            ("wendland(l=[1,2])*iq(l=[1,2])", (-0.6, 2.6)),
            ("spherical", ("-1/3", "-2/3", "5/3")),
        ]:
            (found,) = self.results(kernel, [(0, 1)] * len(site), [(*site, 1)] * 2)
            self.assertEqual(found["mean"], ["0"])

    def test_weights_from_mpmath(self):
        for kernel, box, row, weight, *more in [
            ("radial(sin(r)/r)", [(0, 1)], (0.25, 1), "0.976087817469844"),
            ("wendland", [(0, 0.6), (0, 0.8)], (0, 0, 1), "0.109987984639898"),
            (
                "modulate(exponential,1+x1)",
                [(0, 1)] * 2,
                (0.25, 0.5, 1),
                "0.767401261260386",
            ),
            (
                "matern(nu=5/2)",
                [(0, 1), (0, 2)],
                (0.25, 0.5, 1, "d1"),
                "0.224081916209336",
                "--observed",
                4,
            ),
        ]:
            with self.subTest(kernel=kernel):
                (found,) = self.results(
                    kernel, box, [row] * 2, *more, "--digits", 12, "--mean-only"
                )
                self.assert_agree(found["mean"][0], weight, 11)

    def test_a_warp_that_is_monotone_on_the_box(self):
        # The limit is linear in x^2 between the sites, and constant beyond them.
        (found,) = self.results(
            "warp(exponential,x^2)", [(0, 1)], [(0.25, 1), (0.75, 2)], "--eps", 0
        )
        self.assert_agree(found["mean"][0], Decimal(35) / 24, 18)

    def test_a_variance_beyond_the_limits_leaves_the_mean_and_a_note(self):
        options = (
            "--kernel",
            "fold(exponential,1)*radial(1+0*r)",
            "--of",
            "integral([0,2])",
        )
        report = self.report(
            "regress", "0.5,1;0.5,1", *options, "--noise-var", 2, "--digits", 9
        )
        (folded,) = report["results"]
        self.assertAlmostEqual(float(folded["mean"][0]), 2 - 2 * math.exp(-0.5))
        self.assertEqual(folded["variance"], [None])
        self.assertIn("limits of the quadrature", " ".join(report["notes"]))

    def test_values_from_mpmath(self):
        for kernel, box, site, weight, power in KNOWN:
            with self.subTest(kernel=kernel):
                options = "--kernel", kernel, "--of", f"integral({box})", "--digits", 12
                (found,) = self.report("stencil", site + ";", *options)["results"]
                self.assertEqual(
                    (found["weights"], found["power"]), ([[weight]], [power])
                )

    def test_a_huge_eps(self):
        for dim, weight in [(1, 2e-30), (2, 2e-60 * math.pi), (3, 8e-90 * math.pi)]:
            rows = [(0.25,) * dim + (1,)] * 2
            (found,) = self.results(
                "radial(exp(-r))", [(0, 1)] * dim, rows, "--eps", "1e30"
            )
            self.assert_agree(found["mean"][0], weight, 14)

    def test_a_site_next_to_a_side(self):
        for kernel in "exponential", "radial(1+r^2*log(r))":
            near, on = (
                self.results(kernel, [(0, 1)] * 2, [(x, 0.5, 1), (0.5, 0.25, 2)])[0]
                for x in ("1e-40", 0)
            )
            self.assertEqual(near["mean"], on["mean"])

    def test_observed_derivatives_against_close_sites(self):
        h = Fraction(1, 10**9)
        for dim, kernel, order, eps in [
            (1, "se+linear^2", 2, "1,0"),
            (1, "matern(nu=3/2)", 1, "1,0"),
            (1, "wendland(k=2)", 2, "1"),
            (1, "warp(matern(nu=3/2),x+x^2)", 1, "1,0"),
            (1, "modulate(iq,1+x)", 2, "1,0"),
            (2, "matern(nu=5/2)", 2, "1"),
            (2, "matern(nu=3/2)", 1, "1,0"),
            (2, "on(se,1)+on(exponential,2)", 1, "1"),
            (2, "imq*(1+linear)", 1, "1,0"),
        ]:
            # Each site has the data of (x1 - y1)^order, and the last is on a side of the box.
            exact, close = [], []
            for y in SITES[dim][:2]:
                for k in range(order + 1):
                    exact.append((*y, math.factorial(order) * (k == order), f"d1^{k}"))
                    close.append((Fraction(y[0]) + k * h, *y[1:], (k * h) ** order))
            options = BOXES[dim], "--eps", eps, "--digits", 8
            with self.subTest(kernel=kernel):
                found = self.results(
                    kernel, options[0], exact, *options[1:], "--observed", dim + 2
                )
                expected = self.results(kernel, options[0], close, *options[1:])
                for one, other in zip(found, expected):
                    self.assert_agree(one["mean"][0], other["mean"][0], 6)
                self.assert_agree(
                    found[0]["variance"][0], expected[0]["variance"][0], 6
                )

    def test_the_corrected_trapezoidal_rule(self):
        rows = [(0, 1, 1), (0, 6, "2*d"), (1, 2, 1), (1, -3, "d+1")]
        for kernel in "gaussian", "matern(nu=3/2)":
            (found,) = self.results(kernel, [(0, 1)], rows, "--observed", 3, "--eps", 0)
            self.assert_agree(found["mean"][0], Decimal(13) / 6, 18)

    def test_a_support_that_touches_a_side(self):
        # The values are mpmath's.
        square = "--kernel", "wendland", "--of", "integral([0,1],[0,1])", "--digits", 12
        edge, middle = (
            self.report("stencil", site, *square)["results"][0]
            for site in ("0,0.5;", "0.5,0.5;")
        )
        self.assertEqual(edge["weights"], [["0.211604637721"]])
        self.assertEqual(middle["power"], ["0.345731025013"])
        # The circle about the site touches the far side, whose integral is all that a slope leaves.
        rows = [(0, 0.5, 1, "d1"), (0.25, 0.25, 0, 1)]
        on, near = (
            self.results("wendland", [(0, end), (0, 1)], rows, "--observed", 4)[0][
                "mean"
            ][0]
            for end in (1, "1-1e-20")
        )
        self.assert_agree(on, near, 15)

    def test_a_reference_rounds_the_ends(self):
        options = (
            "--kernel",
            "se",
            "--of",
            "integral([1000000.1,1000000.2])",
            "--trend",
            0,
        )
        (result,) = self.report("reference", "0.5,1;1,2", *options)["results"]
        self.assertEqual(float(result["mean"][0]), 1.5 * (1000000.2 - 1000000.1))

    def test_refusals(self):
        line = "regress", "--points", "1,1;2,3", "--of", "integral([-1,1])", "--kernel"
        self.assert_refused("some part of the box", *line, "warp(se,sqrt(x^2-1/4))")
        self.assert_refused("some part of the box", *line, "warp(se,acos(1.01-x^2/8))")
        self.assert_refused("waves", *line, "bessel(nu=1,l=1e-8)")
        self.assert_refused("0/0", *line, "warp(se,sin(x)/x)")
        space = "--points", "0,0,0,0,1;1,1,1,1,2", "--of", target([(0, 1)] * 4)
        self.assert_refused(
            "beyond the limits", "regress", *space, "--kernel", "spherical"
        )
