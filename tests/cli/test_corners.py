"""Shapes of input that have a quick way of their own, against formulas."""

import math
import re
import unittest
from decimal import Decimal, localcontext
from fractions import Fraction

from program import ProgramTest


def table(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def matern_one(r):
    """z K_1(z), from the integral of exp(-z cosh t) cosh t."""
    z = math.sqrt(2) * r
    terms = (math.exp(-z * math.cosh(k / 16)) * math.cosh(k / 16) for k in range(-200, 201))
    return z * math.fsum(terms) / 32


class Corners(ProgramTest):
    def assert_near(self, got, want, tolerance=1e-13):
        self.assertEqual(len(got), len(want))
        for text, value in zip(got, want):
            self.assertAlmostEqual(float(text), float(value), delta=tolerance * max(1, abs(value)))

    def test_a_process_on_repeated_rows_weighs_each_site_by_its_copies(self):
        rows = table([int(k % 5 > 2)] for k in range(1000))
        pair = 1 - Fraction(1, 2) ** 2
        total = 1 + 600 + 400 + 600 * 400 * pair
        options = ["dpp", "-", "--kernel", "iq", "--subset", "1,2;1,4;5"]
        result = self.report(*options, stdin=rows)["results"][0]
        chances = [(1 + (600 if k % 5 > 2 else 400) * pair) / total for k in range(1000)]
        self.assert_near(result["inclusion"], chances)
        self.assertEqual(result["probabilities"][0], "0")
        self.assert_near(result["probabilities"], [0, pair / total, 1 / total])
        options = ["dpp", "-", "--kernel", "iq", "--eps", "0", "--size", 2, "--samples", 1]
        limit = self.report(*options, "--subset", "1,2;1,4", stdin=rows)["results"][0]
        self.assert_near(limit["inclusion"], [1 / (400 if k % 5 > 2 else 600) for k in range(1000)])
        self.assert_near(limit["probabilities"], [0, 1 / 240000])

    def test_the_distance_of_smoothers_covers_all_repeated_rows(self):
        rows = table([k % 4, k * k % 7, 1 + k * 5 % 9] for k in range(14))
        model = ["-", "--x", 1, "--y", 2, "--noise-column", 3, "--kernel", "se", "--p", 3]
        both = self.report("regress", *model, "--eps", "0.01,0", "--smoother", stdin=rows)
        near, limit = ([float(v) for r in one["smoother"] for v in r] for one in both["results"])
        want = max(abs(a - b) for a, b in zip(near, limit)) / max(map(abs, limit))
        got = self.report("theorem", *model, "--eps", "0.01,1e-3,1e-4", stdin=rows)["results"][0]
        self.assertAlmostEqual(float(got["smoother_error"]) / want, 1, delta=0.006)

    def test_the_null_space_of_repeated_rows_has_helmerts_basis(self):
        sites = [k % 3 for k in range(30)]
        options = ["spectrum", "-", "--kernel", "se", "--eps", 1, "--vectors"]
        vectors = self.report(*options, stdin=table(zip(sites)))["results"][0]["eigenvectors"]
        self.assertEqual(len(vectors), 30)
        for row, vector in enumerate(vectors[3:]):
            later = range(row + 3, 30, 3)
            length = math.sqrt(len(later) * (len(later) + 1))
            want = [(len(later) * (k == row) - (k in later)) / length for k in range(30)]
            self.assert_near(vector, want)

    def test_a_vast_exponent_is_right_in_every_digit(self):
        options = ["spectrum", "--points", "0,1,2", "--kernel", "se", "--eps", "1e300"]
        mantissa, exponent = self.report(*options)["results"][0]["logdet"].split("e")
        with localcontext(prec=700):
            decades = (Decimal(2).ln() - Decimal("1e600")) / Decimal(10).ln()
            self.assertEqual(int(exponent), math.floor(decades))
            self.assertEqual(mantissa, f"{-(10 ** (decades - int(exponent))):.19f}")

    def test_a_fit_with_a_bessel_function_finds_the_known_maximum(self):
        """Two rows are likeliest when their correlation is 2 y1 y2 / (y1^2 + y2^2)."""
        kernel = ["--kernel", "~1*matern(nu=1, l=~1)", "--noise-var", 0]
        result = self.report("fit", "--points", "0,1;1,2", *kernel)["results"][0]
        amplitude, length = map(float, re.findall(r"\d+\.\d+", result["kernel"]))
        self.assert_near([amplitude, matern_one(1 / length)], [2.5, 0.8], 1e-4)


if __name__ == "__main__":
    unittest.main()
