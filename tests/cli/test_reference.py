"""Reference files, and the check of answers against them."""

import json
import math
import os
import shlex
import subprocess
import sys
import unittest
from decimal import Decimal
from fractions import Fraction

from program import BUILD, ROOT, ProgramTest

ROWS = "0,1;0.25,3;0.5,2;0.875,5;1.25,4"
POSTERIOR = ["--points", ROWS, "--at", "0.125,0.7,1", "--eps", "4,1,0.25"]
STORED = ROOT / "tests" / "stored"


class Suite(ProgramTest):
    def test_the_suite_resumes_shards_alike_and_each_file_says_how_to_make_it(self):
        self.call("reference", "--output", "whole")
        files = {path.name: path.read_bytes() for path in (self.folder / "whole").iterdir()}
        self.assertGreater(len(files), 30)
        for index in (3, 1, 2):
            self.call("reference", "--output", "parts", "--shard", f"{index}/3", "--threads", index)
        (self.folder / "parts" / "values-se.json").write_bytes(files["values-se.json"][:-90])
        (self.folder / "parts" / "limit-spline.json").unlink()
        self.assertEqual(self.call("reference", "--output", "parts").stdout.count("written"), 2)
        self.assertEqual({p.name: p.read_bytes() for p in (self.folder / "parts").iterdir()}, files)
        del files["reference.schema.json"]
        for name, content in files.items():
            command = shlex.split(json.loads(content)["make"])
            self.assertEqual(self.call(*command[1:]).stdout.encode(), content, name)

    def test_doubles_are_correctly_rounded_and_underflow_is_marked(self):
        options = ["--points", "0,0.1,26.7,27.2,30", "--kernel", "gaussian", "--digits", 40]
        file = json.loads(self.call("reference", *options, "--quantities", "values").stdout)
        result = file["results"][0]
        self.assertEqual(Fraction(file["points"][1][0]), Fraction(0.1))
        self.assertEqual(
            list(map(float, result["values_double"])), list(map(float, result["values"]))
        )
        self.assertEqual(result["values_underflow"], [0, 0, 1, 1, 1])
        self.assertEqual(result["values_condition"], "1.80e3")

    def test_files_of_format_1_still_open(self):
        report = self.report("check", STORED / "reference-1.json", STORED / "result-1.json")
        self.assertEqual((report["verdict"], report["worst_digits"]), ("passed", [19, 19, 19]))
        merged = self.report("merge", *STORED.glob("shard-1-*.json"))
        stored = json.loads((STORED / "result-1.json").read_text())
        self.assertEqual(merged["results"], stored["results"])


class Check(ProgramTest):
    def reference(self, *options):
        self.call("reference", *options, "--output", "own.json")
        return json.loads((self.folder / "own.json").read_text())

    def check(self, answers, *options, status=0):
        text = answers if isinstance(answers, str) else json.dumps(answers)
        return self.report("check", "own.json", "-", *options, stdin=text, status=status)

    def test_digits_ulps_and_the_breakdown(self):
        file = self.reference(*POSTERIOR, "--kernel", "se")
        means = [list(map(float, result["mean_double"])) for result in file["results"]]
        means[0][1] += 8 * math.ulp(means[0][1])
        means[1][0] *= 1 + 3e-6
        answers = {"results": [{"eps": e, "mean": m} for e, m in zip((4, 1, 0.25), means)]}
        report = self.check(answers, status=1)
        first, second, third = report["results"]
        self.assertAlmostEqual(float(first["ulps"]), 8, delta=0.55)
        self.assertEqual((second["digits"], second["status"], third["status"]), (5, "wrong", "ok"))
        self.assertLessEqual(float(third["ulps"]), 0.5)
        self.assertEqual(
            (report["breaks_at_eps"], report["causes"]), (["1"], ["not rounding alone"])
        )
        self.assertNotIn("another problem", " ".join(report["notes"]))
        self.check(answers, "--tolerance", "1e-5", "--plot", "digits.svg")
        self.assertIn("a stable code", (self.folder / "digits.svg.dat").read_text())
        self.check(answers, "--tolerance", "stable", status=1)
        lines = [f"{e},{m!r}\n" for e, own in zip((4, 1, 0.25), means) for m in own]
        for table in ("eps,mean\n" + "".join(lines), "".join(line.split(",")[1] for line in lines)):
            self.assertEqual(self.check(table, status=1)["results"], report["results"])

    def test_it_names_the_problem_that_was_solved_instead(self):
        for kernel, changes, finding in [
            ("se", ["--noise-var", "3e-7"], "jitter of 3e-07"),
            ("se", ["--kernel", "gaussian"], "times 0.707107, which is 1/(sqrt(2))"),
            ("matern(nu=5/2)", ["--kernel", "radial((1+r+r^2/3)*exp(-r))"], "sqrt(2 nu)"),
            ("iq", ["--kernel", "iq(l=1.3)"], "times 1.3."),
            ("se", ["--kernel", "se(l=2)", "--noise-var", "1e-10"], "is 2, and a hidden jitter"),
            (
                "periodic(period=9, l=2)",
                ["--kernel", "periodic(period=9, l=sqrt(2))"],
                "convention",
            ),
            ("gaussian", ["--trend", "0"], "a constant term"),
        ]:
            with self.subTest(finding):
                self.reference(*POSTERIOR, "--kernel", kernel)
                other = self.report(
                    "regress", *POSTERIOR, "--kernel", kernel, *changes, "--as-double"
                )
                self.assertIn(finding, " ".join(self.check(other, status=1)["notes"]))

    def test_bare_numbers_keep_their_digits(self):
        options = ["--kernel", "se", "--eps", "1e-60", "--digits", 40, "--quantities", "spectrum"]
        values = self.reference("--points", "0,1,2,3", *options)["results"][0]["eigenvalues"]
        values = [f"{Decimal(value):.29e}" for value in values]
        self.assertLess(Decimal(values[-1]), Decimal("1e-330"))
        report = self.check(f"[{', '.join(values)}]", "--tolerance", "1e-29")
        self.assertEqual(report["worst_digits"], self.check(values)["worst_digits"])
        self.assert_refused("answer 2", "check", "own.json", "-", stdin="[4, 1.2.3, 0, 0]")

    def test_the_report_replaces_no_answer_and_no_reference(self):
        self.call("reference", *POSTERIOR, "--kernel", "se", "--output", "suite", "--name", "a")
        (self.folder / "answers").mkdir()
        self.call(
            "regress", *POSTERIOR, "--kernel", "se", "--format=json", "--output=answers/a.json"
        )
        (self.folder / "link.svg").symlink_to("answers/a.json")
        for target in ("--output=answers/a.json", "--output=./suite/a.json", "--plot=link.svg"):
            self.assert_refused("is an input", "check", "suite", "answers", target)
        self.assert_refused(
            "is an input", "check", "suite", "answers/a.json", "--output=suite/a.json"
        )
        for _ in range(2):
            self.call("check", "suite", "answers", "--output", "answers/report.txt")

    def test_a_jitter_shows_in_eigenvalues_in_any_order(self):
        file = self.reference("equispaced(5)", "--kernel", "se")
        shifted = [float(value) + 1e-8 for value in file["results"][0]["eigenvalues"]]
        report = self.check({"eigenvalues": shifted[::-1]}, status=1)
        self.assertIn("jitter of 1e-08", " ".join(report["notes"]))

    def test_a_nan_fails_and_a_wrong_shape_is_refused(self):
        self.reference(*POSTERIOR, "--kernel", "se")
        for answers in (
            {"eps": 1, "mean": [1, math.nan, -math.inf]},
            "eps,mean\n1,nan\n1,NA\n1,2\n",
        ):
            self.assertEqual(self.check(answers, status=1)["results"][0]["status"], "not finite")
        for pattern, text in [
            ("wrong shape: 2 numbers", '{"eps": 1, "mean": [1, 2]}'),
            ("wrong shape: 4 numbers", "1\n2\n3\n4\n"),
            ("eps = 3, and the reference", '{"eps": 3, "mean": [1, 2, 3]}'),
            ("answer 2 for mean", '{"eps": 1, "mean": [1, "two", 3]}'),
            ("answers nothing", '{"eps": 1, "means": [1, 2, 3]}'),
            ("truncated", '{"eps": 1, "mean": [1, 2'),
        ]:
            self.assert_refused(pattern, "check", "own.json", "-", stdin=text)

    def test_a_damaged_reference_is_refused_and_a_reformatted_one_is_not(self):
        file = self.reference(*POSTERIOR, "--kernel", "se")
        text, mean = json.dumps(file, sort_keys=True), file["results"][0]["mean"][0]
        answers = json.dumps({"eps": 4, "mean": file["results"][0]["mean"]})
        for pattern, content in [
            ("truncated", text[:-40]),
            ("damaged", text.replace(mean, mean[:-3] + "999")),
            ("newer", text.replace('"format": 1', '"format": 2')),
            ("not a reference", "[1]"),
        ]:
            (self.folder / "own.json").write_text(content)
            self.assert_refused(pattern, "check", "own.json", "-", stdin=answers)
        (self.folder / "own.json").write_text("\ufeff" + text + "\r\n")
        self.check(answers)


class Library(ProgramTest):
    def test_a_matrix_of_the_users_own(self):
        result = self.report("spectrum", "-", "--matrix", stdin="1,1,0\n1,1,0\n0,0,-1e-2000\n")
        wanted = ["2.0000000000000000000", "0", "-1.0000000000000000000e-2000"]
        self.assertEqual(result["results"][0]["eigenvalues"], wanted)
        self.assert_refused("row 2, column 1", "spectrum", "--matrix", "--points", "1,2;3,4")

    @unittest.skipIf(os.environ.get("FLAT_SANITIZE"), "Python cannot load a sanitized library")
    def test_the_python_example(self):
        library = max(BUILD.glob("libflatlimit.so.*"))
        example = [sys.executable, ROOT / "experiments" / "api" / "example.py", library]
        lines = subprocess.run(
            example, capture_output=True, check=True, text=True
        ).stdout.splitlines()
        self.assertEqual(lines[:3], [repr(4 / 3), "2.25", "1." + "3" * 24 + "e-2000"])
        self.assertIn("matern needs nu", lines[3])

    def test_completion_offers_a_commands_own_options(self):
        script = self.call("--completion").stdout
        script += (
            'COMP_WORDS=(flatlimit fit --re); COMP_CWORD=2; _flatlimit; echo "${COMPREPLY[@]}"'
        )
        done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
        self.assertEqual(done.stdout, "--restarts\n")


class OddAnswers(ProgramTest):
    def test_an_empty_cell_is_the_nan_of_pandas(self):
        self.call("reference", *POSTERIOR, "--kernel", "se", "--output", "r.json")
        results = json.loads((self.folder / "r.json").read_text())["results"]
        rows = [(result["eps"], mean) for result in results for mean in result["mean_double"]]
        for blank, status in [([], 0), ([4], 1), ([3, 4, 5], 1), (range(9), 1)]:
            for key in ("eps", "index"):
                lines = (f"{eps},{mean * (i not in blank)}\n" for i, (eps, mean) in enumerate(rows))
                (self.folder / "a.csv").write_text(f"{key},mean\n" + "".join(lines))
                self.call("check", "r.json", "a.csv", status=status)

    def test_a_diagnosis_at_the_limit_does_not_invert_eps(self):
        self.call("reference", *POSTERIOR[:4], "--kernel", "se", "--eps", 0, "--output", "r.json")
        file = json.loads((self.folder / "r.json").read_text())
        del file["checksum"]
        file["results"][0]["mean_condition"] = "3"
        seal = 0xCBF29CE484222325
        for byte in json.dumps(file, separators=(",", ":"), sort_keys=True).encode():
            seal = (seal ^ byte) * 0x100000001B3 % 2**64
        (self.folder / "r.json").write_text(json.dumps({**file, "checksum": f"{seal:016x}"}))
        (self.folder / "a.csv").write_text("mean\n1\n2\n3\n")
        self.assertEqual(self.report("check", "r.json", "a.csv", status=1)["verdict"], "failed")
