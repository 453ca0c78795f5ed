#include <math.h>
#include <stdlib.h>

#include "periodicity/rhythm.h"
#include "suites.h"

static const char *const free_kernels[] = {
    "~2*se(l=[~0.5,~0.8]) + ~0.3*linear",
    "~1*matern(nu=5/2, l=~0.7) * periodic(period=~1.3, l=~2)",
    "matern(nu=1, l=~0.6) + ~0.5*rq(alpha=~2, l=~0.4) + ~0.1*white",
    "wendland(l=~1.5) + sinc(l=~0.3) + radial(exp(-r^~1.5))",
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
    fixture_init(&f, "se", NULL, "0.9");
    random_points(&f.points, 9, 2);
    fixture_observe(&f, "1/2", "0");
    ASSERT_OK(f, flat_kernel_parse_free(&kernel, free_kernels[_i / 4], false, &f.err));
    flat_surface s = {kernel,          &f.points, f.problem.eps.values, f.problem.p, NULL,
                      _i / 2 % 2 * 2L, _i % 2};
    flat_surface_init(&s);
    double theta[FLAT_MAX_PARAMETERS + 1], fast[FLAT_MAX_PARAMETERS + 1],
        slow[FLAT_MAX_PARAMETERS + 1];
    flat_score quick = {0}, exact = {0};
    for (slong k = 0; k < s.count; k++)
        theta[k] = k < kernel->parameter_count ? kernel->parameters[k].start : 0.1;
    ck_assert(flat_score_in_doubles(&quick, fast, &s, f.y.x, theta));
    ck_assert(flat_score_in_balls(&exact, slow, &s, f.y.x, theta));
    ck_assert_double_eq_tol(quick.value, exact.value, 1e-9);
    ck_assert_double_eq_tol(quick.scale, exact.scale, 1e-9);
    for (slong k = 0; k < s.count; k++)
    {
        double centre = theta[k], difference = 0;
        for (int side = -1; side <= 1; side += 2)
        {
            theta[k] = centre + side * 1e-6;
            ck_assert(flat_score_in_balls(&exact, NULL, &s, f.y.x, theta));
            difference += side * exact.value / 2e-6;
        }
        theta[k] = centre;
        ck_assert_double_eq_tol(fast[k], difference, 1e-5 * (1 + fabs(difference)));
        ck_assert_double_eq_tol(slow[k], difference, 1e-5 * (1 + fabs(difference)));
    }
    flat_surface_clear(&s);
    flat_kernel_free(kernel);
    fixture_clear(&f);
}
END_TEST

static double normal(void)
{
    double u = (double) random_between(1, 1 << 30) / (1 << 30);
    return sqrt(-2 * log(u)) * cos(2 * M_PI * (double) random_between(0, 1 << 30) / (1 << 30));
}

#define SIDE 6L

START_TEST(the_mean_quotient_matches_sampling)
{
    seed_round(_i);
    double factor[2 * SIDE][2 * SIDE], moments[2 * SIDE * (2 * SIDE + 1)] = {0}, mean[2 * SIDE],
                                                                      sum = 0;
    for (slong i = 0; i < 2 * SIDE; i++)
    {
        moments[i] = mean[i] = _i * normal();
        for (slong j = 0; j < 2 * SIDE; j++)
            factor[i][j] = normal();
    }
    for (slong cell = 0; cell < 4 * SIDE * SIDE; cell++)
        for (slong k = 0; k < 2 * SIDE; k++)
            moments[2 * SIDE + cell] += factor[cell / (2 * SIDE)][k] * factor[cell % (2 * SIDE)][k];
    for (int draw = 0; draw < 40000; draw++)
    {
        double z[2 * SIDE], squares[2] = {0};
        for (slong k = 0; k < 2 * SIDE; k++)
            z[k] = normal();
        for (slong i = 0; i < 2 * SIDE; i++)
        {
            double value = mean[i];
            for (slong k = 0; k < 2 * SIDE; k++)
                value += factor[i][k] * z[k];
            squares[i / SIDE] += value * value;
        }
        sum += squares[0] / squares[1] / 40000;
    }
    ck_assert_double_eq_tol(flat_approx_mean_quotient(moments, SIDE) / sum, 1, 0.04);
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
    double amplitude = strtod(field_of(fit->results, "kernel")->text[0], NULL);
    ck_assert_double_eq_tol(6 * amplitude / arf_get_d(arb_midref(form), ARF_RND_NEAR), 1, 2e-3);
    ck_assert_int_eq(flat_field_approx_value(field_of(fit->results, "search_bits"), 0) > 53, _i);
    flat_balls_free(form, 2);
    flat_report_free(fit);
    fixture_clear(&f);
}
END_TEST

void add_search_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gradients_in_doubles_and_in_balls_match_differences, 0,
                        4 * COUNT(free_kernels));
    tcase_add_loop_test(tests, the_mean_quotient_matches_sampling, 0, 3);
    tcase_add_loop_test(tests, the_fit_finds_the_closed_form_amplitude_far_beyond_doubles, 0, 2);
}
