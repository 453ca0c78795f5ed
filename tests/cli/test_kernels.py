"""The polyharmonic, Wendland, Bessel and spherical kernels, and asin, acos, atan, erf, besselj."""

import math
from decimal import Decimal
from fractions import Fraction

from program import ProgramTest

LINE = "0,1;1,3;3,2;4,5;6,4;7,7"
PLANE = "0,0,1;1,0.2,3;0.3,1,2;0.8,0.7,5;-0.5,0.4,4;0.1,-0.9,7;-0.7,-0.3,0;0.6,-0.4,2"

# k(r) at r, from mpmath at 60 digits.
VALUES = [
    ("bessel(nu=0)", "2.4048", "0.0000132682843010815608935183344576"),
    ("bessel(nu=-1/3)", "1e6", "0.0698248397471239560809792812737"),
    ("bessel(nu=7/3)", "40", "-0.00015883067752674213212040315432"),
    ("bessel(nu=1000)", "1500", "8.01271761929073287957914691896e-310"),
    ("polyharmonic(1)", "3", "-3.0"),
    ("polyharmonic(2)", "3", "9.8875105980129872225572071323"),
    ("polyharmonic(3)", "3", "27.0"),
    ("polyharmonic(4)", "3", "-88.9875953821168850030148641907"),
    ("polyharmonic(5)", "3", "-243.0"),
    ("radial(asin(r))", "0.3", "0.304692654015397507972002961228"),
    ("radial(acos(r))", "1", "0.0"),
    ("radial(acos(-r))", "0.3", "1.87548898081029412720332465287"),
    ("radial(atan(r))", "30", "1.53747533091664942207517390262"),
    ("radial(erf(r))", "0.3", "0.328626759459127427638914047867"),
    ("radial(besselj(3,-r))", "11", "-0.227348033058067417485785245119"),
    ("radial(besselj(2/3,r))", "0.7", "0.510631303952861115811495425209"),
    ("besselj(0,1)*constant", "1", "0.765197686557966551449717526103"),
]

# The usual closed forms, by (d, k): the power of 1 - r, and the other factor.
WENDLAND = {
    (1, 0): (1, [1]),
    (1, 1): (3, [1, 3]),
    (1, 2): (5, [1, 5, 8]),
    (2, 0): (2, [1]),
    (3, 2): (6, [3, 18, 35]),
    (3, 3): (8, [1, 8, 25, 32]),
    (5, 2): (7, [1, 7, 16]),
}

# Two ways to write one kernel.
TWINS = [
    ("bessel(nu=1/2)", "sinc"),
    ("bessel(nu=3/2)", "radial(3*(sin(r)-r*cos(r))/r^3)"),
    ("bessel(nu=2)", "radial(8*besselj(2,r)/r^2)"),
    ("radial(sqrt(pi*r/2)*besselj(-1/2,r)+exp(-r))", "cosine+exponential"),
    ("radial(sqrt(pi*(1+r)/2)*besselj(1/2,1+r))", "radial(sin(1+r))"),
    ("radial(sin(asin(exp(-r^2)/2)))", "gaussian/2"),
    ("radial(tan(atan(exp(-r))))", "exponential"),
    ("radial(asin(1/(1+r^2)))", "radial(pi/2-atan(r*sqrt(2+r^2)))"),
    ("radial(acos(-1/(1+r^2)))", "radial(pi-atan(r*sqrt(2+r^2)))"),
    ("spherical(l=9)", "radial(1-3*r/2+r^3/2, l=9)"),
]


class Kernels(ProgramTest):
    def row(self, kernel, points):
        report = self.report("gram", f"--points={points}", "--kernel", kernel, "--digits", 30)
        return report["results"][0]["matrix"][0]

    def assert_near(self, got, want, digits):
        self.assertEqual(len(got), len(want))
        for a, b in zip(map(Fraction, got), map(Fraction, want)):
            self.assertLessEqual(abs(a - b), abs(b) / 10**digits, (got, want))

    def test_values_agree_with_mpmath(self):
        for kernel, r, value in VALUES:
            with self.subTest(kernel):
                self.assertEqual(Decimal(self.row(kernel, f"0,{r}")[1]), Decimal(value))

    def test_wendland_has_the_usual_closed_forms(self):
        r = Fraction(3, 10)
        for (d, k), (power, factor) in WENDLAND.items():
            value = (1 - r) ** power * sum(c * r**j for j, c in enumerate(factor)) / factor[0]
            self.assert_near(self.row(f"wendland(d={d}, k={k})", "0,0.3,1,2"), [1, value, 0, 0], 29)

    def test_twins_have_one_value_and_one_limit(self):
        for twins in TWINS:
            with self.subTest(twins):
                self.assertEqual(*(self.row(k, "0,0.3,7") for k in twins))
                limits = [
                    self.report("rates", "--points", "0,1,3,4", "--kernel", k, "--eps", 0)["limit"]
                    for k in twins
                ]
                for key in ("method", "exponents", "coefficients"):
                    self.assertEqual(limits[0][key], limits[1][key])

    def test_eigenvalues_tend_to_their_limits(self):
        for kernel, points, orders in [
            ("bessel(nu=0)", "random(7, dim=2)", [0, 2, 2, 4, 4, 6, 6]),
            ("bessel(nu=1/4)", "random(7, dim=2)", [0, 2, 2, 4, 4, 4, 6]),
            ("bessel(nu=1)", "random(6, dim=4)", [0, 2, 2, 2, 2, 4]),
            ("wendland(d=2, k=2)", "random(5)", [0, 2, 4, 5, 5]),
            ("spherical", "random(4, dim=3)", [0, 1, 1, 1]),
            ("2*polyharmonic(3, l=3)", "0,1,3,4,7", [3] * 5),
            ("radial(erf(r)/r)", "random(4)", [0, 2, 4, 6]),
            ("radial(1-erf(1+r))", "random(3)", [0, 1, 1]),
            ("warp(se, besselj(1,x)+atan(x))", "random(3)", [0, 2, 4]),
        ]:
            with self.subTest(kernel):
                problem = ("--points", points, "--kernel", kernel)
                limit = self.report("rates", *problem, "--eps", 0)["limit"]
                self.assertEqual(limit["exponents"], list(map(str, orders)))
                values = self.report("spectrum", *problem, "--eps", "1e-40")["results"][0]
                scaled = [
                    Fraction(v) * 10 ** (40 * e) for v, e in zip(values["eigenvalues"], orders)
                ]
                self.assert_near(scaled, limit["coefficients"], 18)

    def test_an_even_polyharmonic_spectrum_has_logarithms(self):
        problem = ("--points", "0,1,3,4,7,7", "--kernel", "polyharmonic(2, l=pi)")
        limit = self.report("rates", *problem, "--eps", 0)["limit"]
        self.assertEqual(sum(limit["log_powers"]), 3)
        values = self.report("spectrum", *problem, "--eps", "1e-10000")["results"][0]["eigenvalues"]
        scaled = [
            Fraction(Decimal(v).scaleb(20000)) / Fraction(10000 * math.log(10)) ** logs
            for v, logs in zip(values, limit["log_powers"])
        ]
        self.assert_near(scaled, limit["coefficients"], 3)

    def test_regressions_tend_to_their_limits(self):
        noisy = ("--noise-var", "0.1", "--p")
        for kernel, *options in [
            ("bessel(nu=0)",),
            ("bessel(nu=0)", *noisy, 4),
            ("bessel(nu=5/3)", *noisy, 2),
            ("wendland(k=2)", *noisy, 5),
            ("spherical",),
            ("polyharmonic(1)", "--trend", 0),
            ("polyharmonic(2)", "--trend", 1, *noisy, 2),
            ("polyharmonic(5)", "--trend", 2),
        ]:
            with self.subTest(kernel):
                problem = ("--points", PLANE, "--kernel", kernel, "--at", "0.2,0.3;2,1", *options)
                small, limit = self.report("regress", *problem, "--eps", "1e-40,0")["results"]
                self.assert_near(small["mean"], limit["mean"], 18)

    def test_polyharmonic_needs_its_trend(self):
        for kernel, degree in [("polyharmonic(2)", 1), ("se+3*polyharmonic(5)", 2)]:
            problem = ("--points", LINE, "--kernel", kernel, "--at", "2,9", "--trend")
            self.assert_refused(f"give --trend {degree} or higher", "regress", *problem, degree - 1)
            self.call("sample", *problem, degree)
        negated = ("--points", LINE, "--kernel=-polyharmonic(3)", "--at", "2,9", "--trend", 1)
        self.assert_refused("indefinite", "sample", *negated, status=3)

    def test_densities_agree_with_quadrature(self):
        for kernel, formula in [
            ("spherical", lambda t: 1 - 1.5 * t + t**3 / 2),
            ("wendland(d=1, k=2)", lambda t: (1 - t) ** 5 * (1 + 5 * t + 8 * t * t)),
        ]:
            for f, density in self.densities(kernel, "0,2")[:20:4]:
                steps = [(i + 0.5) / 4000 for i in range(4000)]
                want = sum(formula(t) * math.cos(2 * math.pi * f * t) for t in steps) / 2000
                self.assertAlmostEqual(density, want, 6)
        for f, density in self.densities("bessel(nu=3/2)", "0,30"):
            self.assertAlmostEqual(density, 1.5 * math.pi * max(1 - (2 * math.pi * f) ** 2, 0), 9)

    def densities(self, kernel, points):
        result = self.report("spectrum", "--points", points, "--kernel", kernel, "--profile")[
            "results"
        ][0]
        return [
            (float(Fraction(f)), float(s)) for f, s in zip(result["frequencies"], result["density"])
        ]

    def test_fits_agree_between_twins(self):
        data = ";".join(f"{i / 2},{math.sin(i / 2) + math.sin(i * i) / 5:.3f}" for i in range(20))
        for twins in [
            ("bessel(nu=1/2, l=~1)", "sinc(l=~1)"),
            ("radial(8*besselj(2,r)/r^2, l=~1)", "bessel(nu=2, l=~1)"),
            ("radial(sin(asin(exp(-r^2)/2)), l=~1)", "gaussian(l=~1)/2"),
            ("radial(cos(acos(exp(-r^2)/2)), l=~1)", "radial(tan(atan(exp(-r^2)/2)), l=~1)"),
        ]:
            fits = [
                self.report("fit", "--points", data, "--kernel", k, "--restarts", 0) for k in twins
            ]
            self.assertAlmostEqual(*(float(f["results"][0]["log_likelihood"]) for f in fits), 6)

    def test_bad_parameters_are_refused_with_their_place(self):
        for kernel, message in [
            ("polyharmonic", r"column 1 .*as in polyharmonic\(k=3\)"),
            ("polyharmonic(0)", "column 14 .*whole number from 1 to 50"),
            ("polyharmonic(51)", "column 14 "),
            ("polyharmonic(3/2)", "column 14 "),
            ("wendland(2)", "column 10 .*name this"),
            ("wendland(d=101)", "column 12 .*from 1 to 100"),
            ("wendland(d=2, k=-1)", "column 17 .*from 0 to 20"),
            ("wendland(nu=2)", "takes l, d and k"),
            ("bessel(nu=-1/2)", "column 11 .*above -1/2 and at most 1000"),
            ("bessel(nu=pi)", "column 11 .*rational"),
            ("radial(besselj(r,1))", "column 16 .*order of besselj"),
            ("radial(besselj(1))", 'expected ","'),
            ("asin(2)*se", "undefined"),
        ]:
            self.assert_refused(message, "gram", "--points", "0,1", "--kernel", kernel)
        self.assert_refused("cannot be free", "fit", "--points", LINE, "--kernel", "bessel(nu=~1)")
