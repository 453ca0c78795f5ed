"""regress --gradient, the native norm, the profile likelihood and fit --criterion ml."""

import math

from program import ProgramTest

DATA = ["--points", "0,0.1;1,0.9;2,1.2;3,0.8;5,-0.4;6,-0.2;8,1.1;9,1.9;11,1.6;12,0.7"]

REPEATS = ["--points", "0,0.1;1,0.9;1,1.2;3,0.8;5,-0.4;5,-0.2;7,1"]
SLOPES = ["--points", "0,1,1;0,0,d;1,2,1;1,-1,d;3,1,1;2,1,1", "--observed", 3]
PLANE = ["halton(7, dim=2)", "--y", "exp(x1)*x2"]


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
        at_zero = ["--gradient", "--eps=0", "--p=2", "--noise-var=1"]
        for pattern, status, *options in [
            ("limit of this gradient", 3, *DATA, "--kernel=se+sqrt(~0)*iq", *at_zero),
            ("limit of this gradient", 3, *DATA, "--kernel=se+~0*exponential", *at_zero),
            ("limit of this gradient", 3, *DATA, "--kernel=warp(se, x+max(~1,1)*x^2)", *at_zero),
            ("not known to have", 3, *SLOPES, "--kernel=radial((1+~1*r)*exp(-r))", "--gradient"),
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

    def assert_tends(self, near, limit):
        if isinstance(limit, list):
            for pair in zip(near, limit, strict=True):
                self.assert_tends(*pair)
        elif math.isinf(float(limit)):
            self.assertGreater(float(near) * math.copysign(1, float(limit)), 40)
        else:
            self.assertAlmostEqual(float(near), float(limit), delta=1e-12 * (1 + abs(float(near))))

    def test_gradients_and_the_profile_tend_to_their_limits(self):
        sum_of_two = "~2*matern(nu=3/2, l=~2) + ~1*rq(alpha=~2)"
        for data, kernel, p, noise, *trend in [
            (DATA, "~2*se(l=~1.5)", 4, "~0.1", "--trend", 0),
            (DATA, "~2*se(l=~1.5) + ~1*iq", 3, "0"),
            (DATA, sum_of_two, 3, "~0", "--trend", 0),
            (REPEATS, sum_of_two, 3, "~0.1", "--trend", 1),
            (REPEATS, sum_of_two, 5, "~0.1"),
            (REPEATS, "~1*warp(se(l=~2), x+x^2) + ~2*linear", 2, "~0.1"),
            (REPEATS, "~1*warp(se, x+~1*x^2) + ~1*warp(iq, ~2*x)", 4, "~0.1"),
            (SLOPES, "~1*warp(rq(alpha=~2), ~2*sin(x))", 4, "~0.1"),
            (SLOPES, "~1*periodic(period=~3, l=~2) + ~1*se", 4, "~0.1", "--trend", 0),
            (PLANE, "~1*se(l=[~1,~2])", 4, "~0.1", "--trend", 0),
        ]:
            options = ["--p", p, "--noise-var", noise, "--gradient", "--loo", *trend]
            near, limit = (
                self.result(kernel, *options, "--eps", eps, data=data) for eps in ("1e-40", 0)
            )
            for name in ["gradient", "loo_mse_gradient"] + ["profile_log_likelihood"] * bool(trend):
                with self.subTest(kernel=kernel, p=p, name=name):
                    self.assert_tends(near[name], limit[name])

    def test_the_gradient_of_a_spline_assumes_nothing(self):
        options = ["--p", 3, "--noise-var", "~0.1", "--gradient", "--eps"]
        kernel = "~2*matern(nu=3/2, l=~2)"
        near, limit = (self.result(kernel, *options, eps) for eps in ("1e-40", 0))
        self.assertNotIn("assumed", limit)
        self.assert_tends(near["gradient"], limit["gradient"])

    def test_the_profile_has_a_finite_part(self):
        options = ["--p", 3, "--noise-var", 0.1, "--trend", 0, "--eps"]
        near, limit = (self.result("matern(nu=3/2)", *options, eps) for eps in ("1e-40", 0))
        self.assertEqual(limit["profile_log_likelihood_growth"], "-2 log(1/eps)")
        finite_part = float(near["profile_log_likelihood"]) + 80 * math.log(10)
        self.assert_tends(finite_part, limit["profile_log_likelihood_finite_part"])

    def test_all_later_groups_add_to_the_norm_of_a_constant(self):
        # Under the Gaussian kernel, degree 2k adds binomial(2k, k) / 4^k to its square.
        ones = ["--points", "0,1;1,1;3,1;4,1;6,1"]
        norm = self.result("se", "--eps", 0, data=ones)["native_norm"]
        self.assert_tends(norm, math.sqrt(1 + 1 / 2 + 3 / 8))

    def test_a_conditional_kernel_has_a_seminorm(self):
        # The weights are (-1, 2, -1) / 4 under |x - y|^3.
        hat = ["--points", "0,0;1,1;2,0"]
        norm = self.result("polyharmonic(3)", "--trend", 1, data=hat)["native_norm"]
        self.assert_tends(norm, math.sqrt(1 / 2))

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
