"""Formulas for y and the noise, and errors against a truth."""

import json
import math
import random
import re
import shutil
import unittest
from decimal import Decimal, localcontext
from fractions import Fraction

from program import ProgramTest

GAUSSIAN = ("--kernel", "gaussian")
RUNGE = ("regress", "equispaced(11, from=-1)", "--truth", "1/(1+25*x^2)", *GAUSSIAN)
ROWS = ("--loo", "--weights")


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows])


def long_decimals(function, rows):
    """The rows with one more column, which is so long that no printed digit depends on its end."""
    with localcontext() as context:
        context.prec = 250
        return [[*row, function(*map(Decimal, row))] for row in rows]


def proved(report):
    """The results without those of doubles, and with bounds on zeros as zeros."""
    results = [{k: v for k, v in r.items() if "double" not in k} for r in report["results"]]
    return re.sub(r'"0e-\d+"', '"0"', json.dumps(results))


def lagrange(nodes, values, x):
    return sum(
        value * math.prod((x - b) / (a - b) for b in nodes if b != a)
        for a, value in zip(nodes, values)
    )


class Formulas(ProgramTest):
    def assert_like_decimals(self, command, formula, function, header, rows, *options):
        stdin = table(header + ",long", long_decimals(function, rows))
        ours, theirs = (
            self.report(command, "-", "--y", y, *options, stdin=stdin) for y in (formula, "long")
        )
        self.assertEqual(proved(ours), proved(theirs), (stdin, options))
        self.assertEqual(ours["y_formula"], formula)
        self.assertNotIn("y_formula", theirs)

    def test_irrational_y_agrees_with_long_decimals(self):
        generator = random.Random(1)
        for kernel, p in [("gaussian", 9), ("iq", 4), ("matern(nu=3/2)", 3), ("exponential", 2)]:
            sites = generator.sample(range(20), 5)
            noises = [0, 0, 0.5, 0.25, 0.1, 0.3, 2, 1]
            rows = [
                [str(site / 4), generator.randrange(2, 99), str(noise)]
                for site, noise in zip(sites + sites[1:4], noises)
            ]
            self.assert_like_decimals(
                *("regress", "log(Zinc)*exp(t)", lambda t, z, _: z.ln() * t.exp(), "t,zinc,v"),
                *(rows, "--x", "t", "--noise-column", "v", "--kernel", kernel, "--p", p),
                *("--eps", "1,1e-9,0", "--at", f"0.1,{sites[2] / 4}", "--trend", 0, *ROWS),
            )

    def test_other_commands_take_it(self):
        rows = [[k, 3 + k * k % 7 + 2 * k] for k in range(9)]
        for command, *options in [
            ("sample", "--kernel", "iq", "--at", "0.5,1.5"),
            ("theorem", "--kernel", "iq", "--p", 3, "--noise-var", 1, "--eps", "1e-4,1e-5"),
            ("fit", "--kernel", "~2*se(l=~3)"),
        ]:
            self.assert_like_decimals(
                command, "log(z)", lambda _, z: z.ln(), "t,z", rows, "--x", "t", *options
            )

    def test_limits_in_series(self):
        rows = [[a, b] for a in range(3) for b in range(3)]
        for kernel in ["gaussian", "iq"]:
            self.assert_like_decimals(
                *("regress", "sqrt(2+a+3*b)", lambda a, b: (2 + a + 3 * b).sqrt(), "a,b", rows),
                *("--x", "a,b", "--kernel", kernel, "--eps", 0, "--at", "0.5,0.25;3,1"),
            )

    def test_a_cancellation_that_cannot_be_proved_is_null(self):
        line = ("regress", "--points", "0,0;1,0;2,0;3,0;4,0", "--x", "1,2", "--eps", 0)
        options = (*line, "--kernel", "iq", "--at", "0.5,1;")
        rational, hidden, plain = (
            self.report(*options, "--y", y)["results"][0] for y in ("x1", "pi*x1", "exp(x1)")
        )
        self.assertTrue(math.isfinite(float(rational["mean"][0])))
        self.assertEqual(hidden["mean"], [None])
        self.assertEqual(hidden["mean_order"], [None])
        self.assertIsNone(hidden["log_likelihood"])
        self.assertRegex(plain["mean"][0], "inf")
        self.assertEqual((plain["mean_order"], plain["log_likelihood"]), (["-2"], "-inf"))
        self.assertNotIn("assumed", hidden)

    def test_constants_and_zeros_end(self):
        options = ("regress", "equispaced(3)", *GAUSSIAN, "--eps", "1,0", *ROWS, "--y")
        self.assertIsNone(self.report(*options, "pi")["results"][0]["loo_q2"])
        self.assertRegex(self.report(*options, "sin(pi*x)")["y"][2], "^0e-")

    def test_rational_values_stay_exact(self):
        options = ("regress", "-", *GAUSSIAN, "--at", 0.5, *ROWS)
        data = "x,Sepal.Length,err\n0,1,0.5\n1,2,1\n2,NA,1\n3,4,2\n"
        formulas = ("--y", "x+1/Sepal.Length", "--noise-column", "err^2", "--missing", "NA")
        self.assertEqual(
            self.report(*options, *formulas, stdin=data),
            self.report(*options, "--noise-column", 3, stdin="0,1,0.25\n1,1.5,1\n3,3.25,4\n"),
        )

    def test_a_name_wins(self):
        report = self.report("regress", "-", *GAUSSIAN, "--y", "a-b", stdin="a,b,a-b\n1,2,7\n")
        self.assertEqual(report["y"], ["7"])

    def test_as_double_rounds_once(self):
        options = ("regress", "--points", "2,3,0.1", *GAUSSIAN, "--as-double")
        for option in ["--y", "--truth"]:
            report = self.report(*options, option, "sqrt(x)", "--noise-column", "sqrt(x)")
            expected = [Fraction(math.sqrt(x)) for x in (2, 3, 0.1)]
            self.assertEqual(list(map(Fraction, report["y"])), expected)
            self.assertEqual(list(map(Fraction, report["noise_var"])), expected)

    def test_test_rows_take_the_formula(self):
        (self.folder / "test.csv").write_text("z,t\n5,0.5\n6,1.5\n")
        options = ("fit", "-", "--kernel", "se", "--noise-var", 1, "--test", "test.csv", "--y")
        data = "t,z\n0,1\n1,3\n2,2\n"
        self.assertEqual(self.report(*options, "z^2", stdin=data)["test_y"], ["25", "36"])
        self.assert_refused("--test.*--as-double", *options, "log(z)", stdin=data)

    def test_refusals(self):
        data = "t,z\n0,2\n1,NA\n2,0\n3,1\n"
        for pattern, *options in [
            ('--y: "log.z." is undefined at row 3', "--y", "log(z)"),
            ('--y: column 5 of .*unknown name "w".*t, z', "--y", "log(w)"),
            ('--y: .*no column "zink"', "--y", "zink"),
            ('--y: .*no column "7"', "--y", "7"),
            ("--y: column 3 .*no axis 2", "--y", "z*x2"),
            ("choose them with --x", "--y", "z*t"),
            ("beyond 10", "--y", "exp(exp(30+z))"),
            ("--noise-column: .*--as-double", "--noise-column", "exp(x)"),
            ("row 1 is negative", "--noise-column", "x-1"),
            ("--truth: column 3", "--truth", "1+z"),
            ("undefined at prediction point 2", "--truth", "1/(x-7)", "--at", "1,7"),
            ("derivative .* undefined", "--truth", "abs(x-7)", "--at", 7, "--of", "d"),
            ("--truth", "--compare-double"),
            ("needs a sweep", "--truth", "x", "--view", "error", "--plot", "e.svg"),
        ]:
            self.assert_refused(
                pattern, "regress", "-", *GAUSSIAN, "--missing", "NA", *options, stdin=data
            )
        self.assert_refused("--as-double", "periodicity", "equispaced(12)", "--y", "sin(9*x)")

    def test_repeats_without_noise(self):
        options = ("regress", "-", *GAUSSIAN, "--y", "cos(z)")
        self.report(*options, stdin="t,z\n0,1\n0,1\n")
        self.assert_refused("different", *options, stdin="t,z\n0,1\n0,2\n", status=3)
        self.assert_refused("may differ", *options, stdin="t,z\n0,1\n0,-1\n", status=3)


class Truth(ProgramTest):
    def assert_errors(self, result, errors):
        largest, square = max(map(abs, errors)), sum(e * e for e in errors) / len(errors)
        self.assertLess(abs(Fraction(result["max_error"]) / largest - 1), 1e-18)
        self.assertLess(abs(Fraction(result["rms_error"]) ** 2 / square - 1), 1e-18)

    def test_the_limit_has_the_error_of_the_polynomial(self):
        report = self.report(*RUNGE, "--eps", "1e-40,0", "--at", "equispaced(41, from=-1)")
        nodes = [Fraction(k, 5) for k in range(-5, 6)]
        values = [1 / (1 + 25 * x * x) for x in nodes]
        at = [Fraction(k, 20) for k in range(-20, 21)]
        for result in report["results"]:
            self.assert_errors(
                result, [lagrange(nodes, values, x) - 1 / (1 + 25 * x * x) for x in at]
            )

    def test_errors_at_the_sites_are_zero(self):
        result = self.report("regress", "halton(5)", "--truth", "exp(x)", *GAUSSIAN)["results"][0]
        self.assertEqual((result["max_error"], result["rms_error"]), ("0", "0"))

    def test_a_reproduced_truth_has_a_bounded_error(self):
        options = ("regress", "halton(4)", "--truth", "pi*x", *GAUSSIAN, "--eps", 0)
        result = self.report(*options, "--at", "2,3")["results"][0]
        self.assertRegex(result["max_error"] + " " + result["rms_error"], r"^0e-\d+ 0e-\d+$")

    def test_a_table_keeps_its_own_y(self):
        options = ("regress", "-", "--truth", "x", *GAUSSIAN)
        self.assert_errors(self.report(*options, stdin="0,1\n1,4\n")["results"][0], [1, 3])
        self.assertEqual(self.report(*options, stdin="2\n3\n")["y"], ["2", "3"])

    def test_hermite_data_and_a_derivative(self):
        """The cubic that has the values and slopes of x^4 at 0 and 1 misses it by x^2 (x-1)^2."""
        options = ("regress", "-", "--observed", "kind", "--truth", "x^4", *GAUSSIAN, "--eps", 0)
        report = self.report(
            *options, "--of", "d", "--at", "0.25,2", stdin="x,kind\n0,1\n0,d\n1,1\n1,d\n"
        )
        self.assertEqual(report["y"], ["0", "0", "1", "4"])
        slopes = [2 * x * (x - 1) * (2 * x - 1) for x in (Fraction(1, 4), 2)]
        self.assert_errors(report["results"][0], slopes)

    def test_divergence(self):
        line = ("regress", "--points", "0,0;1,0;2,0;3,0;4,0", "--x", "1,2", "--kernel", "iq")
        for truth, error in [("exp(x1)", "inf"), ("pi*x1", None)]:
            report = self.report(*line, "--eps", 0, "--at", "0.5,1;1,0", "--truth", truth)
            self.assertEqual(report["results"][0]["max_error"], error)

    def test_doubles_follow_and_then_break_away(self):
        for extra in [(), ("--of", "d^2"), ("--trend", 1, "--noise-var", "1e-30")]:
            report = self.report(
                *RUNGE, "--eps", "3,1e-3,0", "--at", "0.1,0.9", "--compare-double", *extra
            )
            wide, flat, limit = report["results"]
            self.assertAlmostEqual(
                float(wide["double_max_error"]) / float(wide["max_error"]), 1, delta=0.01
            )
            ratio = float(flat["double_max_error"] or "inf") / float(flat["max_error"])
            self.assertGreater(abs(ratio - 1), 0.01)
            self.assertIsNone(limit["double_max_error"])
            self.assertRegex(" ".join(report["notes"]), "Not proved: the errors in doubles")

    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_shards_merge_to_the_same_report_and_picture(self):
        options = ("regress", "halton(8)", "--truth", "exp(x)", *GAUSSIAN, "--eps", "3:1e-3:5,0")
        options += ("--at", "0.3,0.7", "--loo", "--compare-double")
        picture = ("--view", "error", "--plot", "error.svg")
        for k in (1, 2):
            self.call(*options, "--shard", f"{k}/2", "--format", "json", "--output", f"{k}.json")
        self.assertEqual(
            self.report(*options, *picture), self.report("merge", "1.json", "2.json", *picture)
        )
        script = (self.folder / "error.svg.gp").read_text()
        for title in ["least at", "leave-one-out", "limit", "not proved"]:
            self.assertIn(title, script)
