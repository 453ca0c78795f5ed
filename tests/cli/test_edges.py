"""Degenerate kernels and points, on the edge of what has an answer."""

import math
from fractions import Fraction

from program import ProgramTest


class Edges(ProgramTest):
    def test_sample_labels_a_sign_that_it_assumes(self):
        report = self.report("sample", "1,2,3", "--kernel", "linear-1e-1000*pi*white")
        self.assertIn("Not proved", report["notes"][0])

    def test_the_terms_of_a_constant_add_up(self):
        options = ["--kernel", "0.1+0.2", "--noise-var", 1, "--terms", "--as-double", "--at", 1]
        result = self.report("regress", "--points", "1,1;2,3", *options)["results"][0]
        self.assertEqual(result["term_mean"], [result["mean"]])

    def test_a_negative_test_variance_has_no_standardised_residual(self):
        (self.folder / "test.csv").write_text("-1,1\n0.5,2\n")
        options = ["--kernel", "~1*brownian", "--noise-var", "0.01", "--test", "test.csv"]
        result = self.report("fit", "--points", "1,1;2,3;3,2", *options)["results"][0]
        self.assertEqual([z is None for z in result["test_standardised"]], [True, False])

    def test_many_cosines_leave_the_density_out(self):
        report = self.report("spectrum", "0,1", "--kernel", "se" + "*cosine" * 40, "--profile")
        self.assertNotIn("density", report["results"][0])

    def test_a_constant_coordinate_of_a_warp_is_no_gap(self):
        report = self.report("gram", "0,1", "--kernel", "warp(white,[x,sqrt(2)])", "--digits", 1)
        self.assertEqual(report["results"][0]["matrix"], [["1", "0"], ["0", "1"]])

    def test_a_reference_may_touch_the_edge_of_a_domain(self):
        report = self.report("reference", "--points", "1,2,3", "--kernel", "warp(se,sqrt(x-1))")
        self.assertIsNone(report["results"][0]["matrix_condition"])

    def test_a_limit_needs_its_points_in_the_domain(self):
        options = ["--points", "0,-1;1,-1", "--kernel", "on(se,1)*warp(se,log(x2))", "--eps", 0]
        self.assert_refused("no finite value", "rates", *options)

    def test_regression_has_a_limit_where_a_taylor_pivot_vanishes(self):
        data = ["--points=-1,3;-2,-1;2,2;3,2", "--noise-var", 1, "--at", 0.5, "--eps", "0,1e-40"]
        for p in (4, 5, 6):
            report = self.report("regress", *data, "--kernel", "cosine+linear", "--p", p)
            limit, near = report["results"]
            self.assertEqual([limit[k] for k in ("mean", "dof")], [near["mean"], near["dof"]])

    def test_sinc_in_space_tends_to_a_fit_of_harmonic_polynomials(self):
        problems = [("3*sinc", 70, 5, 9), ("sinc", 70, 8, 16), ("sinc", 70, 16, 64)]
        for kernel, n, p, dof in [*problems, ("sinc", 10, 6, 9), ("sinc+1", 18, 8, 17)]:
            rows = ";".join(f"{i % 7},{i * i % 11},{i**3 % 13},{i % 4}" for i in range(n))
            data = ["--points", rows, "--noise-var", 1, "--at", "1,2,9.5;", "--eps", "0,1e-40"]
            limit, near = self.report("regress", *data, "--kernel", kernel, "--p", p)["results"]
            self.assertGreaterEqual(float(limit["dof"]), dof)
            for name in ("mean", "variance", "dof"):
                self.assertEqual(limit[name], near[name])
            growth = Fraction(limit["log_likelihood_growth"].split()[0]) * 40 * math.log(10)
            expected = float(limit["log_likelihood_finite_part"]) + growth
            self.assertAlmostEqual(float(near["log_likelihood"]), expected, delta=1e-9)

    def test_a_polynomial_that_the_kernel_lacks_adds_no_variance(self):
        sphere = "1,0,0,1;-1,0,0,2;0,1,0,0;0,-1,0,3;0,0,1,1;0,0,-1,5;0.6,0.8,0,2;0,0.6,0.8,1"
        sphere += ";0.8,0,0.6,4;-0.6,0.8,0,0"
        nine = "-2,-3,3,-5;1,3,4,-2;3,-3,2,3;3,-2,1,4;0,4,-3,-2;3,4,4,-5;3,-2,2,4;3,4,-3,3"
        nine += ";-3,0,-1,-4"
        cells = "011 222 122 112 212 021 121 211 210 102 012 200 010 220 101 120 202 100"
        grid = ";".join(",".join(cell + cell[0]) for cell in cells.split())
        for rows, at, *options in [
            (sphere, "0,0,0;", "--p", 5),
            (nine, "0,0,0;", "--p", 5),
            (grid, "1,2,0.5;", "--p", 7, "--trend", 0),
        ]:
            data = ["--points", rows, "--noise-var", 1, "--at", at, "--eps", "0,1e-40"]
            report = self.report("regress", *data, "--kernel", "sinc", *options)
            limit, near = report["results"]
            self.assertEqual(limit["variance"], near["variance"])

    def test_a_rough_factor_sets_the_rate_away_from_a_lone_site(self):
        options = ["--kernel", "on(radial(exp(-r^1.5)),1)*on(se,2)", "--at", "1,1;", "--p", 5]
        report = self.report("theorem", "--points", "0,0,1;", *options, "--digits", 35)
        self.assertEqual(report["predicted_errors"], ["eps^0.5"])

    def test_a_formal_variance_diverges_with_its_sign(self):
        data = ["--points", "0,0,1;1,1,3;2,2,2;4,4,1", "--noise-var", 0.3, "--at", "1,0;"]
        result = self.report("regress", *data, "--kernel", "mq^2", "--p", 3, "--eps", 0)
        self.assertEqual(result["results"][0]["variance"], ["-inf"])

    def test_a_divisor_that_is_always_zero_is_refused(self):
        kernel = "radial(sinc(r)/max(1-r,0)^1.2/log(0/r))"
        self.assert_refused("no finite value", "gram", "0,0.5", "--kernel", kernel)
        deep = self.report("gram", "0", "--kernel", "radial(2*r^200/r^200)", "--digits", 1)
        self.assertEqual(deep["results"][0]["matrix"], [["2"]])

    def test_a_period_that_the_times_cannot_show_is_refused(self):
        series = "".join(f"{4 * i},{i * i % 7}\n" for i in range(13))
        for period in (1, 4, 8):
            options = ["periodicity", "-", "--period", period]
            self.assert_refused("phases", *options, stdin=series, status=3)

    def test_a_forecast_leaves_the_ratio_much_as_it_was(self):
        series = "".join(f"{i / 2},{i / 4 + math.sin(i * math.pi / 4):.2f}\n" for i in range(40))
        plain, far = (
            self.report("periodicity", "-", "--period", 4, *at, stdin=series)["results"][0]["ratio"]
            for at in ([], ["--at", 200])
        )
        self.assertAlmostEqual(float(plain), float(far), delta=0.01)

    def test_fit_points_out_data_far_from_the_prior_mean(self):
        data = ["--points", "0,1001;1,1003;2,1002;3,1000", "--kernel", "~1*se(l=~1)"]
        for trend, noted in [(-1, True), (0, False)]:
            notes = " ".join(self.report("fit", *data, "--trend", trend)["notes"])
            self.assertEqual("--trend 0" in notes, noted)
