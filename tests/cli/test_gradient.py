"""regress --gradient, the native norm, the profile likelihood and fit --criterion ml."""

import math

from program import ProgramTest

DATA = ["--points", "0,0.1;1,0.9;2,1.2;3,0.8;5,-0.4;6,-0.2;8,1.1;9,1.9;11,1.6;12,0.7"]


class Gradient(ProgramTest):
    def result(self, kernel, *options, data=DATA):
        return self.report("regress", *data, "--kernel", kernel, *options)["results"][0]

    def test_parameters_are_named_in_the_order_written(self):
        kernel = "~2*se(l=~1) + ~3*rq(alpha=~2, l=~4) + radial(exp(-r^~1.5))"
        report = self.report("regress", *DATA, "--kernel", kernel, "--noise-var=~1", "--gradient")
        names = "amplitude_1 l_1 amplitude_2 alpha l_2 constant noise_var"
        self.assertEqual(report["parameters"], names.split())
        self.assertEqual(len(report["results"][0]["gradient"]), 7)

    def test_one_point_has_the_closed_form(self):
        # With c = a + V = 2 and y = 3, each derivative is (y^2 / c^2 - 1 / c) / 2.
        options = ["--noise-var", "~0.3", "--gradient", "--digits", 30]
        result = self.result("~1.7*se", *options, data=["--points", "0,3;"])
        self.assertEqual(result["gradient"], ["0.875" + "0" * 27] * 2)

    def test_a_mark_changes_no_other_result(self):
        for rounding in ([], ["--as-double"]):
            options = ["--noise-var", "0.1", "--trend", 1, "--loo", "--digits", 30, *rounding]
            marked = self.result("~0.7*matern(nu=3/2, l=~1.1)", "--gradient", *options)
            self.assertEqual(len(marked.pop("gradient")), len(marked.pop("loo_mse_gradient")))
            self.assertEqual(marked, self.result("0.7*matern(nu=3/2, l=1.1)", *options))

    def test_a_sweep_and_its_shards_agree_with_each_eps(self):
        options = ["--kernel", "se(l=~2)", "--p", 3, "--noise-var", "~0.1", "--gradient"]
        whole = self.report("regress", *DATA, *options, "--eps", "1,1e-8")
        alone = self.report("regress", *DATA, *options, "--eps", "1e-8")
        self.assertEqual(whole["results"][1], alone["results"][0])
        for i in (1, 2):
            shard = ["--shard", f"{i}/2", "--format", "json", "--output", f"{i}.json"]
            self.call("regress", *DATA, *options, "--eps", "1,1e-8", *shard)
        self.assertEqual(self.report("merge", "1.json", "2.json"), whole)

    def test_errors_ignore_the_scale_of_a_kernel_only_without_noise(self):
        for noise in ("0", "0.1"):
            result = self.result("~2*se(l=~1)", "--noise-var", noise, "--gradient", "--loo")
            zeros = [slope == "0" for slope in result["loo_mse_gradient"]]
            self.assertEqual(zeros, [noise == "0", False])

    def test_refusals(self):
        twice = ["--points", "0,1;0,1;1,2"]
        for pattern, status, *options in [
            ("not given at eps = 0", 2, *DATA, "--kernel=~1*se", "--gradient", "--eps=1,0"),
            ("needs a parameter marked", 2, *DATA, "--kernel=se", "--gradient"),
            ("regress --gradient take", 2, *DATA, "--kernel=~1*se"),
            ("regress --gradient take", 2, *DATA, "--kernel=se", "--noise-var=~1"),
            ("merged at noise 0", 3, *twice, "--kernel=se", "--noise-var=~0", "--gradient"),
            (r"\(2\) and \(0\)", 3, *DATA, "--kernel=radial(max(0,1-r), l=~2)", "--gradient"),
        ]:
            self.assert_refused(pattern, "regress", *options, status=status)

    def test_what_needs_a_definite_kernel_is_null_without(self):
        result = self.result("~1*radial(r^3)", "--trend", 1, "--gradient")
        self.assertIsNone(result["native_norm"])
        self.assertIsNone(result["profile_log_likelihood"])
        self.assertIsNotNone(result["gradient"][0])
        self.assertEqual(self.result("~-1*se", "--gradient")["gradient"], [None])

    def test_the_norm_tends_to_its_limit(self):
        for kernel, *options in [
            ("se", "--p", 4, "--noise-var", 0.1),
            ("se", "--p", 18),
            ("matern(nu=3/2)", "--p", 3),
            ("matern(nu=3/2)", "--p", 3, "--noise-var", 0.1, "--trend", 0),
        ]:
            near, limit = (self.result(kernel, *options, "--eps", eps) for eps in ("1e-40", 0))
            self.assertEqual(near["native_norm"], limit["native_norm"])
            self.assertTrue(0 < float(limit["native_norm"]) < math.inf)

    def test_the_norm_vanishes_or_diverges(self):
        parabola = ["--points", "0,0;1,1;2,4;3,9;4,16"]
        for limit, data, *options in [
            ("inf", DATA, "--p", 17),
            ("0", DATA, "--p", 19),
            ("0", DATA, "--p", 3, "--noise-var", 0.1),
            ("inf", parabola, "--p", 3),
            ("0", parabola, "--p", 5),
            ("0", parabola, "--trend", 2),
        ]:
            near, at_zero = (
                self.result("se", *options, "--eps", eps, data=data)["native_norm"]
                for eps in ("1e-60", 0)
            )
            self.assertEqual(at_zero, limit)
            self.assertTrue(float(near) > 1e20 if limit == "inf" else float(near) < 1e-20)

    def test_ml_divides_by_the_rows_and_reml_by_the_degrees_of_freedom(self):
        # The best amplitude of a noise-free kernel is its squared norm over that count.
        for eps in (1, "1e-3"):
            options = ["--trend", 1, "--eps", eps, "--noise-var", 0]
            square = float(self.result("se", *options)["native_norm"]) ** 2
            start = f"~{square:.1g}*se"
            for criterion, count in [("ml", 10), ("reml", 8), ("likelihood", 8)]:
                fit = self.report(
                    "fit", *DATA, "--kernel", start, "--criterion", criterion, *options
                )
                best = fit["results"][0]
                amplitude = float(best["kernel"].split("*")[0])
                self.assertAlmostEqual(amplitude * count / square, 1, 2)
                again = self.result(best["kernel"], *options)
                self.assertEqual(best["profile_log_likelihood"], again["profile_log_likelihood"])
