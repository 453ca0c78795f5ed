"""Fitting and periodicity, as a user meets them."""

import csv
import io
import math
import random
import subprocess

from program import DATA, ROOT, ProgramTest

MOTORCYCLE = DATA / "mcycle.csv"


def table(function, noise, count=25, step=0.04, seed=2):
    rng = random.Random(seed)
    times = (round(i * step, 9) for i in range(count))
    return "".join(f"{x},{function(x) + rng.gauss(0, noise):.9f}\n" for x in times)


class Fit(ProgramTest):
    def test_regress_accepts_the_best_kernel_and_confirms_its_scores(self):
        kernels = ["--kernel", "~1*exponential(l=~1)", "--kernel", "~1*se(l=~1)"]
        best, other = self.report("fit", MOTORCYCLE, *kernels)["results"]
        self.assertEqual((best["start"], other["start"]), (kernels[3], kernels[1]))
        options = ["--kernel", best["kernel"], "--noise-var", best["noise_var"], "--loo"]
        again = self.report("regress", MOTORCYCLE, *options)["results"][0]
        for key in ("log_likelihood", "loo_mse", "loo_q2", "loo_mean"):
            self.assertEqual(best[key], again[key])
        self.assertAlmostEqual(float(best["log_likelihood"]), -621.137, 3)

    def test_leave_one_out_lowers_its_error_and_calibrates_its_variance(self):
        runs = (
            self.report("fit", MOTORCYCLE, "--kernel", "~1*iq(l=~9)", "--criterion", criterion)
            for criterion in ("likelihood", "loo")
        )
        likely, crossed = (report["results"][0] for report in runs)
        self.assertLess(float(crossed["loo_mse"]), float(likely["loo_mse"]))
        squares = [float(z) ** 2 for z in crossed["loo_standardised"]]
        self.assertAlmostEqual(sum(squares) / len(squares), 1, 4)

    def test_a_long_length_scale_names_the_limit(self):
        for kernel, function, model in [
            ("~1*se(l=~1)", lambda x: 1 + 2 * x, "least-squares polynomial of degree 1"),
            ("~1*matern(nu=3/2, l=~1)", lambda x: 9 * x + math.sin(3 * x), "spline of order 2"),
        ]:
            report = self.report("fit", "-", "--kernel", kernel, stdin=table(function, 0.002))
            self.assertIn(model, report["results"][0]["flat_limit_model"])
            self.assertIn("long length scale", " ".join(report["notes"]))

    def test_bounds_hold_and_are_reported(self):
        report = self.report("fit", MOTORCYCLE, "--kernel", "~1*se(l=~1[0.5,2])")
        self.assertIn("se(l=2)", report["kernel"])
        self.assertIn("upper bound", " ".join(report["notes"]))

    def test_a_test_file_is_read_by_names_and_scored(self):
        (self.folder / "test.csv").write_text("accel,times\n-2,3\n-100,20\n300,40\n")
        options = ["--kernel", "~2000*se(l=~5)", "--test", "test.csv", "--at", "3,20,40"]
        result = self.report("fit", MOTORCYCLE, *options)["results"][0]
        errors = [y - float(mean) for y, mean in zip((-2, -100, 300), result["mean"])]
        spread = [math.sqrt(float(v) + float(result["noise_var"])) for v in result["variance"]]
        self.assertAlmostEqual(float(result["test_mse"]), sum(e * e for e in errors) / 3)
        self.assertAlmostEqual(float(result["test_coverage"]), 2 / 3)
        self.assertAlmostEqual(float(result["test_standardised"][2]), errors[2] / spread[2])
        self.assertEqual(result["test_decorrelated"][0], result["test_standardised"][0])

    def test_hopeless_fits_say_why(self):
        for pattern, data, *options in [
            ("constant", "0,1\n1,1\n2,1\n", "~1*se", "--trend", "0"),
            ("not positive definite", "0,1\n1,3\n2,2\n", "~1*linear", "--noise-var", "0"),
        ]:
            self.assert_refused(pattern, "fit", "-", "--kernel", *options, stdin=data, status=3)


class Periodicity(ProgramTest):
    def screen(self, text, *options):
        done = self.call("periodicity", "-", "--rows", "--format", "csv", *options, stdin=text)
        return list(csv.DictReader(io.StringIO(done.stdout)))

    def test_a_planted_rhythm_is_found_with_its_period(self):
        def rhythm(t):
            return math.sin(2 * math.pi * t / 0.7)

        data = table(lambda t: rhythm(t) + t / 3, 0.05, count=80, step=0.05)
        result = self.report("periodicity", "-", "--at", "1,2.2", stdin=data)["results"][0]
        self.assertAlmostEqual(float(result["period"]), 0.7, 2)
        self.assertAlmostEqual(float(result["ratio"]), 0.5 / (0.5 + 16 / 108), delta=0.08)
        for t, mean in zip((1, 2.2), result["periodic_mean"]):
            self.assertAlmostEqual(float(mean), rhythm(t), delta=0.06)

    def test_the_ratio_separates_rhythms_from_drifts(self):
        script = [ROOT / "experiments" / "rhythms.sh", "800"]
        text = subprocess.run(script, capture_output=True, check=True).stdout
        lines = self.screen(text, "--period", "24")
        self.assertEqual(
            [line["series"][-3:] for line in lines[99:]], list(map(str, range(100, 801)))
        )
        rhythms, drifts = (
            [float(line["ratio"]) for line in lines if line["series"][0] == kind] for kind in "rd"
        )
        wins = sum(r > d for r in rhythms for d in drifts)
        self.assertGreater(wins / len(rhythms) / len(drifts), 0.95)

    def test_a_bad_row_affects_only_itself_and_a_name_stays_text(self):
        header, *rows = (DATA / "rhythms.csv").read_text().splitlines()[:4]
        bad = ["=flat" + ",1" * 13, "gap,1,2,NA" + ",3" * 10, "short,1,2"]
        lines = self.screen("\n".join([header, bad[0], *rows, *bad[1:]]))
        self.assertEqual(lines[1:4], self.screen("\n".join([header, *rows])))
        self.assertEqual(
            [(line["series"], line["ratio"], line["note"]) for line in [lines[0], *lines[4:]]],
            [
                ("'=flat", "", "the series is constant"),
                ("gap", "", "the value at time 8 is missing"),
                ("short", "", "the value at time 8 is missing"),
            ],
        )

    def test_headers_as_people_write_them(self):
        header, *rows = (DATA / "rhythms.csv").read_text().splitlines()[:5]
        times, clean = header.split(",")[1:], self.screen("\n".join([header, *rows]))
        for corner, form in [
            ('"",', '"{}"'),
            (",", "{}"),
            ("", "X{}"),
            ("id,", "{} h"),
            ("id,", "ZT{}"),
        ]:
            with self.subTest(form):
                text = "\n".join([corner + ",".join(map(form.format, times)), *rows])
                self.assertEqual(self.screen(text), clean)
        damaged = "\n".join([header, *rows, "g,1.2x" + ",1" * 12])
        self.assert_refused(r"stdin:6.*1\.2x", "periodicity", "-", "--rows", stdin=damaged)

    def test_one_row_alone_has_the_ratio_of_the_screen(self):
        options = ["periodicity", DATA / "rhythms.csv", "--rows", "--period", "24"]
        alone = self.report(*options, "--series", "rhythm4")["results"][0]
        self.assertEqual(alone["ratio"], self.report(*options)["results"][3]["ratio"])
        self.assert_refused(
            "point 50 is outside", *options, "--series", "rhythm4", "--domain", "0,48", "--at", "50"
        )
