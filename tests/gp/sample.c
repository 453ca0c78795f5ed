#include <math.h>

#include "suites.h"

static constexpr int PATHS = 6000;

static double moment(const flat_field *paths, slong i, slong j, double mean_i, double mean_j)
{
    double sum = 0;
    for (slong k = 0; k < PATHS; k++)
        sum += (flat_field_approx_value(paths, i * PATHS + k) - mean_i) *
               (j < 0 ? 1 : flat_field_approx_value(paths, j * PATHS + k) - mean_j);
    return sum / PATHS;
}

START_TEST(sample_moments_match_the_prior_or_the_posterior)
{
    static const char *const kernels[] = {"matern(nu=3/2)", "(1+linear)^2", "on(se,1)+on(iq,2)"};
    seed_round(_i);
    bool posterior = _i % 2;
    flat_report *truth;
    fixture f;
    fixture_init(&f, kernels[_i / 2], _i < 4 ? "equispaced(5)" : "grid(2,2)", nullptr);
    fixture_observe(&f, "0", "1/4");
    f.problem.digits = 4;
    ASSERT_OK(f,
              flat_sample(&f.report, &f.problem, posterior ? &f.data : nullptr,
                          &(flat_sample_options){PATHS, (ulong) random_between(0, 999)}, &f.err));
    ASSERT_OK(f, posterior ? flat_regress(&truth, &f.problem, &f.data,
                                          &(flat_regress_options){.covariance = true}, &f.err)
                           : flat_gram(&truth, &f.problem, &f.err));
    const flat_field *paths = field_of(f.report->results, "paths");
    const flat_field *covariance = field_of(truth->results, posterior ? "covariance" : "matrix");
    for (slong n = paths->rows, cell = 0; cell < n * n; cell++)
    {
        slong ends[] = {cell / n, cell % n};
        double means[2], errors[2];
        for (int k = 0; k < 2; k++)
        {
            means[k] =
                posterior ? flat_field_approx_value(field_of(truth->results, "mean"), ends[k]) : 0;
            errors[k] = sqrt(flat_field_approx_value(covariance, ends[k] * (n + 1)));
        }
        ck_assert_double_eq_tol(moment(paths, ends[0], -1, means[0], 0), 0,
                                5 * errors[0] / sqrt(PATHS));
        ck_assert_double_eq_tol(moment(paths, ends[0], ends[1], means[0], means[1]),
                                flat_field_approx_value(covariance, cell),
                                7 * errors[0] * errors[1] / sqrt(PATHS));
    }
    flat_report_free(truth);
    fixture_clear(&f);
}
END_TEST

/* Any jitter would show in the third difference. */
START_TEST(paths_of_a_singular_or_flat_kernel_keep_their_structure)
{
    fixture f;
    fixture_init(&f, _i ? "gaussian" : "(1+linear)^2", "0,1,2,3", _i ? "1e-20" : "1");
    f.problem.digits = 90;
    ASSERT_OK(f, flat_sample(&f.report, &f.problem, nullptr, &(flat_sample_options){1, 5}, &f.err));
    arb_t difference;
    arb_init(difference);
    arb_dot_si(difference, nullptr, 0, field_of(f.report->results, "paths")->balls, 1,
               (slong[]){1, -3, 3, -1}, 1, 4, 400);
    double decades = (double) flat_ball_exponent(difference) * log10(2.0);
    ck_assert_msg(_i ? fabs(decades + 59.5) < 2.5 : decades < -85, "%g", decades);
    arb_clear(difference);
    fixture_clear(&f);
}
END_TEST

START_TEST(a_slightly_indefinite_kernel_has_no_paths)
{
    fixture f;
    fixture_init(&f, "radial(exp(-r^3))", "0,1,2", "1e-100");
    ck_assert_int_eq(
        flat_sample(&f.report, &f.problem, nullptr, &(flat_sample_options){1, 1}, &f.err),
        FLAT_NO_ANSWER);
    fixture_clear(&f);
}
END_TEST

/* With the other terms taken for noise, a term's posterior is a plain formula. */
START_TEST(terms_add_up_and_white_noise_leaves_the_plain_posterior)
{
    seed_round(_i);
    fixture f, plain;
    fixture_init(&f, "matern(nu=5/2) + white/4 + white/4", "random(7)", "2");
    fixture_init(&plain, "matern(nu=5/2)", "random(7)", "2");
    fixture_observe(&f, "0", "0");
    f.data.trend = _i;
    flat_data noisy = f.data;
    noisy.noise = &(fmpq){1, 2};
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data,
                              &(flat_regress_options){.terms = FLAT_EACH_TERM}, &f.err));
    ASSERT_OK(plain, flat_regress(&plain.report, &plain.problem, &noisy, &(flat_regress_options){},
                                  &plain.err));
    const flat_field *means = field_of(f.report->results, "term_mean");
    ck_assert_int_eq(means->columns, 3 + (_i > 0));
    for (slong i = 0; i < means->rows; i++)
    {
        arb_ptr first = means->balls + i * means->columns;
        for (slong k = 1; k < means->columns; k++)
            arb_add(first, first, first + k, 200);
        assert_agree(first, field_of(plain.report->results, "mean")->balls + i, 50);
        if (_i == 0)
            assert_agree(field_of(f.report->results, "term_variance")->balls + 3 * i,
                         field_of(plain.report->results, "variance")->balls + i, 50);
    }
    fixture_clear(&f);
    fixture_clear(&plain);
}
END_TEST

void add_sample_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sample_moments_match_the_prior_or_the_posterior, 0, 6);
    tcase_add_loop_test(tests, paths_of_a_singular_or_flat_kernel_keep_their_structure, 0, 2);
    tcase_add_test(tests, a_slightly_indefinite_kernel_has_no_paths);
    tcase_add_loop_test(tests, terms_add_up_and_white_noise_leaves_the_plain_posterior, 0, 3);
}
