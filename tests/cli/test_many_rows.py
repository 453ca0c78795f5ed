"""Commands on more rows than a matrix of all pairs could serve in the time of a test."""

import math
import random
from decimal import Decimal
from fractions import Fraction

from program import ProgramTest


def noisy_wave(points):
    draw = random.Random(1)
    return "".join(f"{x} {math.sin(3 * x) + draw.gauss(0, 0.1):.4f}\n" for x in points)


class ManyRows(ProgramTest):
    def assert_near(self, got, want, tolerance="1e-18"):
        self.assertLess(abs(Fraction(got) / Fraction(want) - 1), Fraction(tolerance))

    def test_a_polynomial_limit_is_least_squares(self):
        """The line that fits x^2 on an even grid of [0, 1] is the mean square at the middle."""
        n = 40_000
        model = ["--kernel", "se", "--eps", 0, "--p", 3, "--noise-var", 1, "--at", "1/2"]
        report = self.report("regress", "--points", f"equispaced({n})", "--y", "x^2", *model)
        self.assert_near(report["results"][0]["mean"][0], Fraction(2 * n - 1, 6 * (n - 1)))
        self.assert_near(report["results"][0]["variance"][0], Fraction(1, n))

    def test_count_gives_the_first_of_all(self):
        for kernel in ["se(l=3)", "matern(nu=3/2)"]:
            problem = ["--points", "halton(90, dim=1)", "--kernel", kernel, "--digits", 8]
            whole = self.report("spectrum", *problem)["results"][0]
            first = self.report("spectrum", *problem, "--count", 2)["results"][0]
            self.assertEqual(first["eigenvalues"], whole["eigenvalues"][:2])

    def assert_starts(self, whole, first):
        """Each list begins the full run's, and each label is the same or null."""
        for key in first.keys() - {"error", "angle"}:
            if isinstance(first[key], list):
                self.assertEqual(first[key], whole[key][: len(first[key])], key)
            else:
                self.assertIn(first[key], [whole[key], None], key)

    def test_a_count_that_cuts_a_group_changes_nothing(self):
        for points, kernel, count in [
            ("-1,1", "1+linear", 1),
            ("grid(3,3)", "se", 2),
            ("grid(3,3)", "se", 4),
            ("grid(3,3)", "linear*se", 1),
            ("grid(3,3)", "mq", 2),
        ]:
            with self.subTest(kernel=kernel, count=count):
                problem = [f"--points={points}", "--kernel", kernel, "--vectors", "--digits", 3]
                problem += ["--eps", "1,1e-3,1e-4"]
                whole = self.report("rates", *problem)
                first = self.report("rates", *problem, "--count", count)
                self.assert_starts(whole["limit"], first["limit"])
                for full, part in zip(whole["results"], first["results"], strict=True):
                    self.assertEqual(len(part["angles"]), count)
                    self.assert_starts(full, part)

    def test_a_group_that_is_cut_is_still_labelled(self):
        for points in ["grid(3,3)", "grid(12,12)"]:
            problem = ["--points", points, "--kernel", "se(l=9)", "--vectors", "--digits", 3]
            problem += ["--count", 2]
            rates = self.report("rates", *problem, "--eps", 0)
            spectrum = self.report("spectrum", *problem)
            self.assertEqual(rates["limit"]["group_sizes"], [1, 2])
            for report, block in [(rates, rates["limit"]), (spectrum, spectrum["results"][0])]:
                self.assertEqual(block["groups"], [1, 2])
                self.assertIn("goes on to eigenvalue 3", " ".join(report["notes"]))

    def test_a_target_needs_no_covariance_with_itself_as_a_pivot(self):
        """White noise has no derivative at its own point, and away from it is only more noise."""
        problem = ["--points", "halton(300, dim=1)", "--y", "sin(5*x)", "--at", "1.7", "--of", "d"]
        problem += ["--digits", 3]
        total = Fraction("0.01") + Fraction("1e-16")
        white = self.report("regress", *problem, "--noise-var", 0.01, "--kernel", "se+1e-16*white")
        noisy = self.report("regress", *problem, "--noise-var", total, "--kernel", "se")
        self.assertEqual(white["results"][0]["mean"], noisy["results"][0]["mean"])

    def test_the_leading_eigenvalues_of_a_flat_kernel_make_up_its_trace(self):
        problem = ["--points", "equispaced(20000)", "--kernel", "se", "--eps", "1e-6"]
        values = self.report("spectrum", *problem, "--count", 2)["results"][0]["eigenvalues"]
        self.assert_near(sum(map(Decimal, values)), 20_000)

    def test_a_count_is_checked(self):
        for command in ["spectrum", "rates"]:
            for count in [0, 4, "x"]:
                problem = ["--points", "0,1,2", "--kernel", "se"]
                self.assert_refused("count", command, *problem, "--count", count)

    def test_a_fit_has_the_likelihood_of_its_own_decorrelated_residuals(self):
        """With no trend their squares add up to y . weights."""
        table = noisy_wave(k / 2048 for k in range(1100))
        for kernel in ["~1*se", "~1*matern(nu=3/2)"]:
            options = ["-", "--noise-var", "0.01", "--digits", 12]
            fit = self.report("fit", *options, "--kernel", kernel, stdin=table)["results"][0]
            options += ["--kernel", fit["kernel"], "--at", "1/3", "--weights"]
            again = self.report("regress", *options, stdin=table)["results"][0]
            self.assertEqual(fit["log_likelihood"], again["log_likelihood"])
            y = [Decimal(line.split()[1]) for line in table.splitlines()]
            form = sum(value * Decimal(weight) for value, weight in zip(y, again["weights"]))
            self.assert_near(sum(Decimal(z) ** 2 for z in fit["decorrelated"]), form, "1e-9")

    def test_a_stencil_on_a_chain_reads_two_nodes(self):
        """The Brownian bridge is linear between its ends. A node at 0 needs the dense method."""
        for first in [0, 1]:
            nodes = ",".join(map(str, range(first, 150)))
            problem = ["--points", nodes, "--kernel", "1+brownian", "--at", first + 0.25]
            weights = self.report("stencil", *problem)["results"][0]["weights"][0]
            self.assertEqual([float(weight) for weight in weights[:3]], [0.75, 0.25, 0])

    def test_a_reference_on_many_rows_can_be_checked(self):
        table = noisy_wave(k / 4096 for k in range(3000))
        model = ["--kernel", "se(l=4)", "--noise-var", 1, "--at", "0.3"]
        self.call(
            "reference", "-", *model, "--quantities", "posterior", "--output", "r.json", stdin=table
        )
        mean = self.report("regress", "-", *model, stdin=table)["results"][0]["mean"][0]
        (self.folder / "a.csv").write_text(f"mean\n{mean}\n")
        self.call("check", "r.json", "a.csv", "--tolerance", "1e-12")

    def test_what_fits_no_route_is_refused_with_a_remedy(self):
        problem = ["--points", "halton(400000, dim=2)", "--y", "x1", "--noise-var", 1]
        self.assert_refused("smooth kernel", "regress", *problem, "--kernel", "exponential")
