#include <math.h>
#include <stdlib.h>

#include "suites.h"
#include "tune/criterion.h"

static const char *const free_kernels[] = {
    "~2*se(l=[~0.5,~0.8]) + ~0.3*linear",
    "~1*matern(nu=5/2, l=~0.7) * periodic(period=~1.3, l=~2)",
    "matern(nu=1, l=~0.6) + ~0.5*rq(alpha=~2, l=~0.4) + ~0.1*white",
    "wendland(l=~1.5) + sinc(l=~0.3) + radial(exp(-r^~1.5))",
    "bessel(nu=1/3, l=~0.3) + spherical(l=~1.5) + wendland(d=2, k=3, l=~2)",
    "radial(besselj(0, ~3*r) + asin(exp(-r^2)/~2)) + modulate(se, besselj(4/3, ~2+x1))",
    "warp(se, erf(~0.8*x) + atan(~2*x) + acos(x/~3))",
    "warp(exponential, x + ~0.2*sin(~3*x)) + modulate(iq, exp(~-0.5*x1))",
    "fold(se(l=~0.5), ~0.1) + symmetrize(matern(nu=3/2), ~0.2) + spectral(frequency=~0.7)",
    ("on(~30*periodic_part(matern(nu=5/2, l=~0.5), period=~0.9, harmonics=2, domain=[-1,2]), 1) + "
     "on(aperiodic_part(exponential(l=~2), period=~1.1, harmonics=1, domain=[-1,1]), 2)")};

/* The differences are of the score in balls, so they check the doubles' values too. */
START_TEST(gradients_in_doubles_and_in_balls_match_differences)
{
    seed_round(_i);
    fixture f;
    flat_kernel *kernel;
    fixture_init(&f, "se", nullptr, "0.9");
    random_points(&f.points, 9, 2);
    fixture_observe(&f, "1/2", "0");
    ASSERT_OK(f, flat_kernel_parse_free(&kernel, free_kernels[_i / 5], false, &f.err));
    flat_criterion c = {kernel,  &f.points,          f.problem.eps.values, f.problem.p,
                        nullptr, _i % 5 < 2 ? 0 : 2, _i % 5 % 2,           _i % 5 == 4};
    flat_criterion_init(&c);
    double theta[FLAT_MAX_PARAMETERS + 1], fast[FLAT_MAX_PARAMETERS + 1],
        slow[FLAT_MAX_PARAMETERS + 1];
    flat_score quick = {}, exact = {};
    for (slong k = 0; k < c.count; k++)
        theta[k] = k < kernel->parameter_count ? kernel->parameters[k].start : 0.1;
    ck_assert(flat_score_in_doubles(&quick, fast, &c, f.y.x, theta));
    ck_assert(flat_score_in_balls(&exact, slow, &c, f.y.x, theta));
    ck_assert_double_eq_tol(quick.value, exact.value, 1e-9);
    ck_assert_double_eq_tol(quick.scale, exact.scale, 1e-9);
    for (slong k = 0; k < c.count; k++)
    {
        double centre = theta[k], difference = 0;
        for (int side = -1; side <= 1; side += 2)
        {
            theta[k] = centre + side * 1e-6;
            ck_assert(flat_score_in_balls(&exact, nullptr, &c, f.y.x, theta));
            difference += side * exact.value / 2e-6;
        }
        theta[k] = centre;
        ck_assert_double_eq_tol(fast[k], difference, 1e-5 * (1 + fabs(difference)));
        ck_assert_double_eq_tol(slow[k], difference, 1e-5 * (1 + fabs(difference)));
    }
    flat_criterion_clear(&c);
    flat_kernel_free(kernel);
    fixture_clear(&f);
}
END_TEST

/* For a multiple of a fixed kernel without noise, the best amplitude is y^T K^-1 y / n. */
START_TEST(the_fit_finds_the_closed_form_amplitude_far_beyond_doubles)
{
    seed_round(_i);
    fixture f;
    fixture_init(&f, "gaussian", "equispaced(6)", _i ? "1e-3" : "2");
    fixture_observe(&f, "0", "0");
    flat_report *fit;
    flat_fit_options options = {(const char *[]){"~1*gaussian"}, 1};
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data,
                              &(flat_regress_options){.weights = true}, &f.err));
    ASSERT_OK(f, flat_fit_kernels(&fit, &f.problem, &f.data, &options, &f.err));
    arb_ptr form = flat_balls_new(2);
    for (slong i = 0; i < 6; i++)
    {
        arb_set_fmpq(form + 1, f.y.x + i, 200);
        arb_addmul(form, form + 1, field_of(f.report->results, "weights")->balls + i, 200);
    }
    double amplitude = strtod(field_of(fit->results, "kernel")->text[0], nullptr);
    ck_assert_double_eq_tol(6 * amplitude / arf_get_d(arb_midref(form), ARF_RND_NEAR), 1, 2e-3);
    ck_assert_int_eq(flat_field_approx_value(field_of(fit->results, "search_bits"), 0) > 53, _i);
    flat_balls_free(form, 2);
    flat_report_free(fit);
    fixture_clear(&f);
}
END_TEST

START_TEST(a_singular_or_indefinite_kernel_has_no_score)
{
    static const char *const kernels[] = {"~1*linear", "~-1*se", "~1*radial(cos(r))"};
    seed_round(_i);
    fixture f;
    flat_kernel *kernel;
    fixture_init(&f, "se", "equispaced(6)", "1");
    fixture_observe(&f, "0", "0");
    ASSERT_OK(f, flat_kernel_parse_free(&kernel, kernels[_i], false, &f.err));
    fmpq *noise = flat_rationals_new(6);
    flat_criterion c = {kernel, &f.points, f.problem.eps.values, f.problem.p, noise};
    flat_criterion_init(&c);
    ck_assert(
        !flat_score_in_balls(&(flat_score){}, nullptr, &c, f.y.x, &kernel->parameters->start));
    flat_criterion_clear(&c);
    flat_rationals_free(noise, 6);
    flat_kernel_free(kernel);
    fixture_clear(&f);
}
END_TEST

/* The test rows are the prediction points. The last decorrelated residual is given all other rows,
 * as is the last standardised one; the first of the test rows is given none. */
START_TEST(a_fit_is_the_regression_at_its_settled_kernel)
{
    seed_round(_i);
    fixture f;
    flat_fit fit = {};
    fixture_init(&f, "se", "equispaced(8)", "1");
    fixture_observe(&f, "0", "1/10");
    flat_fit_options options = {
        .loo = _i, .free_noise = true, .test_points = &f.at, .test_y = f.y.x};
    ASSERT_OK(
        f, flat_fit_kernel(&fit, "~1*se(l=~0.3[0.1,0.5])", &f.problem, &f.data, &options, &f.err));
    f.problem.kernel = fit.kernel;
    f.data.noise = fit.noise;
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data, &(flat_regress_options){.loo = true},
                              &f.err));
    const flat_block *block = f.report->results;
    assert_agree(fit.likelihood.value.balls, field_of(block, "log_likelihood")->balls, 60);
    assert_agree(fit.loo.mse.balls, field_of(block, "loo_mse")->balls, 60);
    assert_agree(fit.prediction.variance.values.balls, field_of(block, "variance")->balls, 60);
    assert_agree(fit.test.mean.balls + 2, field_of(block, "mean")->balls + 2, 60);
    assert_agree(fit.loo.decorrelated.balls + 7, fit.loo.standardised.balls + 7, 60);
    assert_agree(fit.test.decorrelated.balls, fit.test.standardised.balls, 60);
    ck_assert_int_eq(flat_fit_kernel(&fit, "~", &f.problem, &(flat_data){&f.y}, &options, nullptr),
                     FLAT_INPUT);
    ck_assert_ptr_null(fit.kernel);
    flat_fit_clear(&fit);
    fixture_clear(&f);
}
END_TEST

START_TEST(a_flat_fit_names_its_limit)
{
    fixture f;
    flat_fit fit = {};
    fixture_init(&f, "se", "0,1,2,3,4,5,6,7", "1");
    fixture_observe(&f, "0", "1/100");
    read_points(&f.y, "1.1,1.9,3.1,3.9,5.1,5.9,7.1,7.9");
    ASSERT_OK(f, flat_fit_kernel(&fit, "~1*se(l=~30[20,40])", &f.problem, &f.data,
                                 &(flat_fit_options){}, &f.err));
    ck_assert_str_eq(fit.limit.model, "least-squares polynomial of degree 1");
    ck_assert(fmpq_equal_si(fit.limit.p, 3) && fmpq_is_zero(fit.limit.dof));
    ck_assert_int_eq(flat_array_state(&fit.limit.loo_mse, 0), FLAT_ENCLOSED);
    flat_fit_clear(&fit);
    fixture_clear(&f);
}
END_TEST

void add_search_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gradients_in_doubles_and_in_balls_match_differences, 0,
                        5 * COUNT(free_kernels));
    tcase_add_loop_test(tests, a_fit_is_the_regression_at_its_settled_kernel, 0, 2);
    tcase_add_test(tests, a_flat_fit_names_its_limit);
    tcase_add_loop_test(tests, a_singular_or_indefinite_kernel_has_no_score, 0, 3);
    tcase_add_loop_test(tests, the_fit_finds_the_closed_form_amplitude_far_beyond_doubles, 0, 2);
}
