"""What stands beside the numbers is proved too: polynomials, orders, counts, labels and advice."""

import math
import random
from fractions import Fraction

from program import ProgramTest

FAINT = "1-1e-1000*pi*modulate(1,x)"
STEEP = ["--kernel", "warp(se,x^5)", "--eps", "1e-30"]
DOUBTFUL = "radial(exp(-r^2)-(sqrt(2+1e-700)-sqrt(2))*r)"


def rows(points):
    return ";".join(",".join(map(str, point)) for point in points) + ";"


class LabelTest(ProgramTest):
    def result(self, *arguments, **options):
        return self.report(*arguments, **options)["results"][0]

    def limit(self, points, kernel, *options):
        return self.result("regress", "--points", points, "--kernel", kernel, "--eps", 0, *options)

    def rates(self, points, kernel):
        return self.report("rates", "--points", points, "--kernel", kernel, "--eps", 0)["limit"]


class Polynomials(LabelTest):
    def test_the_limit_on_a_line_in_the_plane(self):
        fit = self.limit("0,0,0;1,1,1;2,2,4", "se", "--noise-var", 1, "--p", 3, "--digits", 5)
        self.assertEqual(fit["monomials"], ["1", "x1", "x2"])
        self.assertEqual(fit["coefficients"], ["-0.33333", "1.0000", "1.0000"])

    def test_a_printed_polynomial_is_the_mean_at_a_tiny_eps(self):
        rng, where, printed = random.Random(1), (Fraction(7, 10), Fraction(-9, 5)), 0
        shapes = [
            [(i, 2 * i + 1) for i in range(5)],
            [(i, i * i) for i in range(-3, 4)],
            [(i, j) for i in range(3) for j in range(2)],
        ]
        for shape in shapes:
            data = rows((*x, rng.randint(-9, 9)) for x in shape)
            for kernel in ("se", "iq", "mq", "matern(nu=9/2, l=[1,2])", "on(se,1)*on(iq,2)"):
                for p, noise in ((3, 1), (4, 0.7), (5, 1), (0, 0)):
                    options = ["--p", p, "--noise-var", noise, "--at", rows([where])]
                    fit, near = self.report(
                        "regress",
                        "--points",
                        data,
                        "--kernel",
                        kernel,
                        "--eps",
                        "0,1e-30",
                        *options,
                    )["results"]
                    if "coefficients" not in fit:
                        self.assertRegex(fit["mean"][0], "inf")
                        continue
                    printed += 1
                    names = {"x1": where[0], "x2": where[1]}
                    value = sum(
                        Fraction(c) * eval(name.replace("^", "**"), names)
                        for name, c in zip(fit["monomials"], fit["coefficients"])
                    )
                    self.assertAlmostEqual(float(value), float(near["mean"][0]), 9)
        self.assertGreater(printed, 50)

    def test_a_limit_that_diverges_has_no_polynomial(self):
        data = rows((i, j, int(i + j == 0)) for i in range(5) for j in range(5))
        report = self.report("regress", "--points", data, "--kernel", "mq", "--eps", 0)
        self.assertNotIn("coefficients", report["results"][0])
        self.assertIn("not unisolvent", report["notes"][0])


class Undecided(LabelTest):
    def test_a_rational_matrix_is_followed_to_any_size(self):
        faint = ["--points", "0,1,1", "--kernel", "1-1e-1000*modulate(1,x)", "--digits", 3]
        result = self.result("spectrum", *faint)
        self.assertEqual(result["eigenvalues"], ["3.00", "0", "-6.67e-1001"])
        self.assertEqual((result["definiteness"], result["rank"]), ("indefinite", 2))
        self.assert_refused("indefinite", "sample", *faint, status=3)

    def test_a_proved_zero_stands_only_where_any_sign_leaves_it(self):
        for points, zeros in (("0,1,1", []), ("0,1,1,1", [2])):
            values = self.result("spectrum", "--points", points, "--kernel", FAINT)["eigenvalues"]
            self.assertEqual([i for i, value in enumerate(values) if value == "0"], zeros)

    def test_a_sign_that_is_taken_for_granted_is_noted(self):
        for command in ("sample", "dpp"):
            notes = self.report(command, "--points", "0,1,1", "--kernel", FAINT)["notes"]
            self.assertIn("taken not to be negative", notes[0])

    def test_eigenvalues_that_are_needed_are_followed(self):
        points = ["--points", "1,2,3,4,5,6"]
        self.assertEqual(
            self.result("rates", *points, *STEEP, "--digits", 300)["error"], "1.79e-293"
        )
        drawn = self.result("dpp", *points, *STEEP, "--size", 6, "--digits", 2)
        self.assertEqual(drawn["inclusion"], ["1.0"] * 6)
        data = ["--points", "1,1;2,2;3,1;4,2;5,0;6,1", "--noise-var", 1, "--digits", 4]
        self.assertEqual(self.result("regress", *data, *STEEP, "--dof", 5.5)["dof"], "5.500")

    def test_one_that_stays_undecided_is_not_called_zero(self):
        far = ["--points", "1,2", "--kernel", "warp(se,x^60)", "--eps", "1e-100"]
        self.assert_refused("not known whether", "dpp", *far, "--size", 2, status=3)
        self.assert_refused(
            "rank .* is below 3", "dpp", "0,1,2", "--kernel", "cosine", "--size", 3, status=3
        )
        far[1] = "1,1;2,3"
        self.assert_refused(
            "not known whether", "regress", *far, "--noise-var", 1, "--dof", 1.5, status=3
        )
        report = self.report(
            "rates", "1,2", "--kernel", "warp(se,x^20)", "--eps", "1e-900", status=1
        )
        self.assertEqual((report["results"][0]["error"], report["verdict"]), (None, "inconclusive"))

    def test_an_order_that_vanishes_at_eps_1_gives_no_error(self):
        options = ["--kernel", "matern(nu=1)", "--eps", "1,1e-3,1e-9"]
        self.assertIsNone(self.result("rates", "0,1,2", *options)["error"])

    def test_a_residual_on_the_edge_of_its_interval_is_not_counted(self):
        # Left out, each row has mean 0 and variance 1.
        options = ["--kernel", "white/3", "--noise-var", "2/3", "--digits", 2]
        for y, coverage in (("1.95", "1.0"), ("1.97", "0.67"), ("1.96", None)):
            fit = self.result("fit", "--points", f"0,1;1,-1;2,{y}", *options)
            self.assertEqual(fit["loo_coverage"], coverage)

    def test_an_assumption_travels_with_the_result(self):
        data = ["--points", "0,1;1,2", "--kernel", DOUBTFUL, "--p", 1]
        noisy = [*data, "--noise-var", 1, "--at", 0.5]
        for command, *options in [
            ("sample", *noisy, "--eps", 0),
            ("regress", *noisy, "--eps", 0),
            ("reference", *noisy, "--eps", 0),
            ("reference", *data, "--eps", 0, "--quantities", "spectrum"),
            ("theorem", *noisy),
            ("rates", *data, "--eps", 0),
            ("dpp", *data, "--eps", 0),
        ]:
            with self.subTest(command):
                notes = " ".join(self.report(command, *options)["notes"])
                self.assertIn("was taken to be zero", notes)
                self.assertIn("taken to be smooth", notes)


class Orders(LabelTest):
    def test_groups_are_listed_by_exponent(self):
        self.assertEqual(self.rates("0,1,2,2", "mq")["group_sizes"], [1, 1, 1])
        self.assertEqual(self.rates("halton(6,dim=2)", "mq")["group_sizes"], [1, 2, 3])
        mixed = self.rates("halton(3,dim=2)", "on(se,1)+on(mq,2)")
        self.assertEqual(mixed["group_sizes"], [1, 2])

    def test_each_row_has_its_own_order_when_left_out(self):
        data = "0,0,1;1,0,2;2,0,5;0,1,3"
        fit = self.limit(data, "se", "--loo")
        self.assertIsNone(fit["loo_variance_order"])
        self.assertEqual(fit["loo_variance_orders"], ["4", "4", "4", "2"])
        options = ["--kernel", "se", "--loo", "--eps", "1e-10,1e-11"]
        ends = [r["loo_variance"] for r in self.report("regress", data, *options)["results"]]
        slopes = [round(math.log10(float(a) / float(b))) for a, b in zip(*ends)]
        self.assertEqual(slopes, [4, 4, 4, 2])
        self.assertEqual(self.limit("0,1;1,2;2,5", "se", "--loo")["loo_variance_order"], "4")

    def test_the_order_of_a_variance_is_that_of_a_tiny_eps(self):
        for points, kernel, order in [
            ("1,1;2,3", "linear*matern(nu=5/2)", 6),
            ("1,1;2,3", "linear*matern(nu=3/2)", 5),
            ("1,1;2,3", "(1+linear)*exponential", 1),
            ("1,1;2,3", "se+linear*exponential", 3),
            ("1,1;2,3", "2*exponential-exponential(l=1/2)", 3),
            ("1,1;2,3", "8*matern(nu=3/2,l=2)-matern(nu=3/2)", 4),
        ]:
            with self.subTest(kernel):
                options = ["--kernel", kernel, "--p", 3, "--at", 3, "--eps", "0,1e-30"]
                limit, near = self.report("regress", points, *options)["results"]
                self.assertEqual(int(limit.get("variance_order", [0])[0]), order - 3)
                coefficient = limit.get("variance_coefficient", limit["variance"])[0]
                scaled = Fraction(near["variance"][0]) * Fraction(10) ** (30 * (order - 3))
                self.assertAlmostEqual(float(scaled), float(coefficient), 9)

    def test_rough_terms_that_cancel_or_vanish_make_no_spline(self):
        self.assertEqual(
            self.rates("0,1", "8*matern(nu=3/2,l=2)-matern(nu=3/2)")["regularity"], "3"
        )
        self.assertEqual(self.rates("0,1", "2*exponential-exponential(l=1/2)")["regularity"], "2")
        for points, kernel in [
            ("0,1;1,3;2,2", "se+linear*exponential"),
            ("0,1;1,3;2,2", "2*exponential-exponential(l=1/2)"),
        ]:
            fit = self.limit(points, kernel, "--p", 1, "--noise-var", 1, "--digits", 3)
            self.assertEqual((fit["regime"], fit["coefficients"]), ("polynomial", ["2.00"]))

    def test_unisolvence_is_a_property_of_the_points(self):
        for points, kernels, label in [
            ("grid(2,2)", ("se", "on(se,1)*on(se,2)", "on(se,1)+on(se,2)"), "unisolvent"),
            ("grid(3,3)", ("se", "on(se,1)*on(se,2)"), "not unisolvent"),
            ("grid(3,3)", ("exponential", "on(exponential,1)*on(se,2)"), "unisolvent"),
            ("0,0;1,1;2,2", ("se", "on(se,1)"), "not unisolvent"),
            ("random(7,dim=2)", ("se", "1+linear", "on(se,1)+on(se,2)"), "unisolvent"),
        ]:
            for kernel in kernels:
                self.assertEqual(self.rates(points, kernel)["sites"], label, (points, kernel))

    def test_a_p_beside_a_group_converges_slowly(self):
        options = [
            "--kernel",
            "se",
            "--noise-var",
            1,
            "--eps",
            "1e-3",
            "--p",
            "2." + "0" * 19 + "1",
        ]
        report = self.report("theorem", "0,1;1,3;2,2", *options, status=1)
        self.assertEqual(report["predicted_errors"], ["eps^1e-20"])

    def test_a_reference_says_what_its_likelihood_is_with_a_trend(self):
        report = self.report("reference", "0,1;1,3;2,2", "--kernel", "se", "--trend", 0)
        self.assertRegex(" ".join(report["notes"]), "With a trend .* integrated")


class Models(LabelTest):
    def model(self, kernel, p, *options):
        return self.limit("0,1;1,3;2,2;3,5", kernel, "--p", p, "--noise-var", 1, *options)

    def test_the_degree_is_one_that_the_kernel_has(self):
        for kernel, p, options, regime, degree, dof in [
            ("1+linear", 21, ["--trend", 0], "polynomial", 1, 2),
            ("1+linear^3", 5, [], "polynomial", 0, 1),
            ("1+linear^2", 2, [], "polynomial", 0, 1),
            ("linear^2", 2, [], "zero", None, 0),
            ("1", 4, ["--trend", 1], "polynomial", 1, 2),
        ]:
            result = self.model(kernel, p, *options)
            self.assertEqual((result["regime"], result.get("degree")), (regime, degree), kernel)
            self.assertAlmostEqual(float(result["dof"]), dof)

    def test_a_line_through_the_origin_is_not_called_the_least_squares_line(self):
        self.assertIn("monomials that the kernel has", self.model("linear", 3)["model"])
        self.assertNotIn("monomials", self.model("1+linear", 3)["model"])

    def test_only_polynomials_and_splines_are_called_so(self):
        for kernel, p, regime in [
            ("brownian*brownian", 2, "penalised"),
            ("brownian*brownian", 1, "zero"),
            ("brownian", 1, "spline"),
            ("se+white", 0, "penalised"),
            ("warp(exponential,x^2)", 2, "penalised"),
            ("warp(se,x^2+sin(x))", 2, "penalised-polynomial"),
            ("linear*exponential", 3, "spline"),
        ]:
            self.assertEqual(self.model(kernel, p)["regime"], regime, kernel)

    def test_a_penalty_is_given_only_where_the_fit_minimises_it(self):
        self.assertNotIn("ridge_penalty", self.model("mq", 2))
        words = self.model("matern(nu=3/2)", 3, "--trend", 2)["model"]
        self.assertRegex(words, "^polynomial of degree 2 plus the smoothing spline")

    def test_an_indefinite_covariance_need_not_vanish_with_a_variance(self):
        # The first grows like 2 / eps, and the second tends to -58/3.
        for points, kernel, p, at in [
            ("0,0,1;", "on(se,1)*on(mq,2)", 3, "1,1;1,-1"),
            ("-1,0,0;3,0,4", "(1-se)+cosine", 4, "-1,2;4,-1"),
        ]:
            result = self.limit(points, kernel, "--p", p, f"--at={at}", "--covariance")
            self.assertEqual(result["covariance"][0], ["0", None])


class Advice(LabelTest):
    def test_an_undefined_kernel_is_not_called_singular(self):
        for kernel in ("radial(1/r)", "warp(se,log(x))", "modulate(se,1/x)"):
            for command in ("regress", "stencil"):
                points = "0,1;1,2" if command == "regress" else "0,1"
                self.assert_refused("no finite value", command, points, "--kernel", kernel)

    def test_a_negative_variance_is_called_formal(self):
        options = ["--kernel", "bessel(nu=0)", "--y", "x1", "--at", "0,0,0;"]
        report = self.report("regress", "halton(7,dim=3)", *options)
        self.assertLess(float(report["results"][0]["variance"][0]), 0)
        self.assertIn("formal", " ".join(report["notes"]))

    def test_a_column_that_the_truth_reads_is_not_taken_for_y(self):
        report = self.report("regress", "0,0;1,0;0,2", "--truth", "x1+x2^2", "--kernel", "se")
        self.assertEqual([float(y) for y in report["y"]], [0, 1, 4])

    def test_one_idle_input_is_no_flat_limit(self):
        rng = random.Random(3)
        points = [(rng.random(), rng.random()) for _ in range(50)]
        data = "".join(f"{a},{b},{math.sin(12 * b) + rng.gauss(0, 0.05)}\n" for a, b in points)
        for kernel in ("~1*se(l=[~1,~1])", "~1*on(se(l=~1),1)*on(se(l=~1),2)"):
            report = self.report("fit", "-", "--kernel", kernel, stdin=data)
            self.assertNotIn("flat_limit_model", report["results"][0])
            self.assertIn("in coordinate 1 alone", " ".join(report["notes"]))

    def test_a_fitted_period_has_no_harmonic_that_the_times_miss(self):
        # Quarterly values whose swing grows, which an alias of a harmonic can imitate.
        season = [1, -0.2, -1, 0.2]
        data = "".join(f"{i / 4},{i + (5 + i) * season[i % 4]}\n" for i in range(80))
        for period in ([], ["--period", "1.002"]):
            report = self.report(
                "periodicity", "-", "--at", "halton(40,to=19)", *period, stdin=data
            )
            self.assertEqual(report["harmonics"], 1)
            self.assertLess(max(abs(float(m)) for m in report["results"][0]["mean"]), 170)
        self.assertEqual(self.report("periodicity", "-", "--period", 1, stdin=data)["harmonics"], 2)
