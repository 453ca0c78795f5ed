"""The stored true values, at 30 digits."""

import json
import os
import re
from decimal import Decimal
from fractions import Fraction
from functools import reduce

from program import DATA, ROOT, ProgramTest


class Cases(ProgramTest):
    def assert_true_value(self, path, got, want):
        if isinstance(want, list):
            self.assertEqual(len(got), len(want), path)
            for pair in zip(got, want):
                self.assert_true_value(path, *pair)
        elif "exponents" in path or not re.match(r"-?\d", want):
            self.assertEqual(got, want, path)
        elif "eigenvectors" not in path and not Fraction(want):
            self.assertEqual(got, "0", path)
        else:
            printed = Decimal(got).as_tuple()
            digits = -printed.exponent if "eigenvectors" in path else len(printed.digits)
            self.assertEqual(digits, 30, path)
            units = abs(Fraction(got) - Fraction(want)) / Fraction(10) ** printed.exponent
            self.assertLess(units, 0.5001, f"{path}: {got} is not {want}")

    def test_cases(self):
        files = sorted((ROOT / "tests" / "cases").glob("*.json"))
        # The sanitizers meet the same code on smaller problems.
        if os.environ.get("FLAT_SANITIZE"):
            files.remove(ROOT / "tests" / "cases" / "scale.json")
        self.assertTrue(files)
        for case in (case for name in files for case in json.loads(name.read_text())):
            with self.subTest(case["name"]):
                arguments = [word.replace("{data}", str(DATA)) for word in case["args"]]
                stdin = case.get("stdin", "")
                if "exit" in case:
                    pattern = "(?is)" + case["stderr"]
                    self.assert_refused(pattern, *arguments, stdin=stdin, status=case["exit"])
                    continue
                report = self.report(*arguments, "--digits", 30, stdin=stdin)
                for path, want in case["expect"].items():
                    keys = [int(key) if key.isdigit() else key for key in path.split(".")]
                    self.assert_true_value(path, reduce(lambda a, k: a[k], keys, report), want)
