"""Long series on a line, and means alone."""

import math
from fractions import Fraction

from program import DATA, ProgramTest

MOTORCYCLE = ["regress", DATA / "mcycle.csv", "--kernel", "matern(nu=3/2)", "--noise-var", 500]


def squares(count):
    return "".join(f"{i} {i * i}\n" for i in range(1, count + 1))


class LongSeries(ProgramTest):
    def result(self, *arguments, **options):
        return self.report(*arguments, **options)["results"][0]

    def test_brownian_motion_is_a_bridge_between_neighbours(self):
        arguments = ["regress", "-", "--kernel", "brownian", "--at", "100.25,3005", "--loo"]
        result = self.result(*arguments, stdin=squares(3000))
        self.assertEqual([*map(Fraction, result["mean"])], [Fraction("10050.25"), 3000**2])
        self.assertEqual([*map(Fraction, result["variance"])], [Fraction(3, 16), 5])
        self.assertEqual(Fraction(result["loo_mean"][41]), 42**2 + 1)
        self.assertEqual(Fraction(result["loo_variance"][41]), Fraction(1, 2))

    def test_an_integral_of_brownian_motion_is_the_trapezoidal_rule(self):
        arguments = ["regress", "-", "--kernel", "brownian", "--of", "integral([0,2000])"]
        result = self.result(*arguments, stdin=squares(2000))
        self.assertAlmostEqual(float(result["mean"][0]) / (2000**3 / 3 + 2000 / 6), 1, 15)
        self.assertAlmostEqual(float(result["variance"][0]), 2000 / 12, 12)

    def test_an_interpolating_spline_follows_a_parabola_far_from_its_ends(self):
        arguments = ["regress", "-", "--kernel", "matern(nu=3/2)", "--eps", 0, "--at", "500.5"]
        for of, value in [("1", Fraction(1001, 2) ** 2), ("d", 1001), ("d^2", 2)]:
            result = self.result(*arguments, "--of", of, "--mean-only", stdin=squares(1000))
            self.assertEqual(Fraction(result["mean"][0]), value)

    def test_a_mean_far_from_the_data_keeps_its_digits(self):
        arguments = ["regress", "-", "--kernel", "exponential", "--at", 5200, "--digits", 10]
        digits, exponent = self.result(*arguments, stdin=squares(200))["mean"][0].split("e")
        logarithm = math.log(float(digits)) + int(exponent) * math.log(10)
        self.assertAlmostEqual(logarithm, math.log(200**2) - 5000, 8)

    def test_the_amplitude_for_some_degrees_of_freedom_gives_them(self):
        arguments = ["regress", "halton(600, dim=1)", "--y", "x", "--kernel", "matern(nu=3/2)"]
        options = ["--noise-var", 1, "--eps", "2,0", "--p", 3, "--dof", 7.5, "--at", 0]
        for result in self.report(*arguments, *options)["results"]:
            self.assertEqual(Fraction(result["dof"]), Fraction(15, 2))


class MeansAlone(ProgramTest):
    def test_they_are_the_same_means_and_nothing_more(self):
        arguments = [*MOTORCYCLE, "--eps", "0.1,0", "--p", 3, "--at", "2.4,10,20.5", "--weights"]
        wholes = self.report(*arguments)["results"]
        for options in (arguments, arguments[:-1]):
            for whole, alone in zip(wholes, self.report(*options, "--mean-only")["results"]):
                self.assertEqual(alone["mean"], whole["mean"])
                self.assertLessEqual(alone.items(), whole.items())
                self.assertFalse({"variance", "dof", "log_likelihood"} & set(alone))

    def test_what_needs_more_is_refused(self):
        self.assert_refused("--mean-only", *MOTORCYCLE, "--mean-only", "--loo")
        for view in ("variance", "dof"):
            options = ["--mean-only", "--plot", "fit.svg", "--view", view]
            self.assertIn("drop --mean-only", self.call(*MOTORCYCLE, *options, status=2).stderr)

    def test_they_are_drawn_without_a_band(self):
        self.call(*MOTORCYCLE, "--mean-only", "--plot", "fit.svg")
        picture = (self.folder / "fit.svg").read_text()
        self.assertIn(">data<", picture)
        self.assertNotIn("band", picture)
