/* Regression at finite eps, against exact rational arithmetic with the kernel 1/(1+r^2). */
#include <string.h>

#include "suites.h"

static void exact_kernel(fmpq_t res, const fixture *f, const fmpq *x, const fmpq *y)
{
    fmpq_t term;
    fmpq_init(term);
    fmpq_one(res);
    for (slong k = 0; k < f->points.dim; k++)
    {
        fmpq_sub(term, x + k, y + k);
        fmpq_mul(term, term, f->problem.eps.values);
        fmpq_addmul(res, term, term);
    }
    fmpq_pow_si(term, f->problem.eps.values, -fmpz_get_si(fmpq_numref(f->problem.p)));
    fmpq_div(res, term, res);
    fmpq_clear(term);
}

/* Covariances with the rows, then a constant if there is a trend. Row `skipped` counts as absent.
 */
static void exact_vector(fmpq_mat_t res, slong column, const fixture *f, const fmpq *x,
                         slong skipped)
{
    for (slong i = 0; i < fmpq_mat_nrows(res); i++)
        if (i == f->points.count)
            fmpq_one(fmpq_mat_entry(res, i, column));
        else if (i != skipped)
            exact_kernel(fmpq_mat_entry(res, i, column), f, x, flat_points_at(&f->points, i));
}

/* The textbook formulas, with no pooling, and leaving a row out by really leaving it out. */
static void exact_posterior(fmpq_t mean, fmpq_t variance, const fixture *f, const fmpq *x,
                            slong skipped)
{
    slong n = f->points.count, size = n + f->data.trend;
    fmpq_mat_t m, vector, weights;
    fmpq_mat_init(m, size, size);
    fmpq_mat_init(vector, size, 1);
    fmpq_mat_init(weights, size, 1);
    for (slong j = 0; j < n; j++)
    {
        if (j != skipped)
            exact_vector(m, j, f, flat_points_at(&f->points, j), skipped);
        fmpq_add(fmpq_mat_entry(m, j, j), fmpq_mat_entry(m, j, j),
                 j == skipped ? f->problem.eps.values : f->data.noise + j);
        if (size > n)
            fmpq_set(fmpq_mat_entry(m, j, n), fmpq_mat_entry(m, n, j));
    }
    exact_vector(vector, 0, f, x, skipped);
    ck_assert(fmpq_mat_solve(weights, m, vector));
    fmpq_zero(mean);
    exact_kernel(variance, f, x, x);
    for (slong i = 0; i < size; i++)
    {
        fmpq_submul(variance, fmpq_mat_entry(weights, i, 0), fmpq_mat_entry(vector, i, 0));
        if (i < n)
            fmpq_addmul(mean, fmpq_mat_entry(weights, i, 0), f->y.x + i);
    }
    fmpq_mat_clear(m);
    fmpq_mat_clear(vector);
    fmpq_mat_clear(weights);
}

START_TEST(posterior_and_leave_one_out_hold_the_exact_values)
{
    static const char *const values[] = {"1", "1e-3", "1e-20"}, *const powers[] = {"-2", "0", "3",
                                                                                   "9"};
    seed_round(_i);
    slong n = random_between(3, 8);
    fixture f;
    fmpq *noise = flat_rationals_new(n + 2), *mean = noise + n, *variance = mean + 1;
    fixture_init(&f, "iq", nullptr, RANDOM_CHOICE(values));
    random_points(&f.points, n, random_between(1, 2));
    fixture_observe(&f, RANDOM_CHOICE(powers), "0");
    for (slong i = 0; i < n; i++)
        fmpq_set_si(noise + i, random_between(i == 0, 3), 7);
    for (slong k = 0; k < f.points.dim; k++)
    {
        fmpq_set(f.points.x + k, flat_points_at(&f.points, n - 1) + k);
        fmpq_set(f.at.x + k, flat_points_at(&f.points, 1) + k);
    }
    f.data.noise = noise;
    f.data.noise_count = n;
    f.data.trend = _i % 2;
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data, &(flat_regress_options){.loo = true},
                              &f.err));
    for (slong i = 0; i < f.at.count + n; i++)
    {
        slong row = i - f.at.count, cell = row < 0 ? i : row;
        exact_posterior(mean, variance, &f, flat_points_at(row < 0 ? &f.at : &f.points, cell), row);
        if (row >= 0)
            fmpq_add(variance, variance, noise + row);
        const flat_field *got = field_of(f.report->results, row < 0 ? "variance" : "loo_variance");
        assert_encloses(got->balls + cell, variance, 66);
        ck_assert_int_eq(strcmp(got->text[cell], "0") == 0, fmpq_is_zero(variance));
        assert_encloses(field_of(f.report->results, row < 0 ? "mean" : "loo_mean")->balls + cell,
                        mean, 66);
    }
    flat_rationals_free(noise, n + 2);
    fixture_clear(&f);
}

/* The degrees of freedom come from a solve, and the filter and the amplitude from a spectrum. */
START_TEST(filter_smoother_and_amplitude_agree_on_the_degrees_of_freedom)
{
    static const char *const kernels[] = {"gaussian", "matern(nu=3/2)", "iq+linear"};
    seed_round(_i);
    fixture f;
    fmpq_t dof;
    arb_t filter, trace;
    bool limit = _i % 4 == 0;
    fixture_init(&f, limit ? "matern(nu=3/2)" : RANDOM_CHOICE(kernels), nullptr,
                 limit    ? "0"
                 : _i % 2 ? "1"
                          : "1e-9");
    random_points(&f.points, 9, random_between(1, 2));
    fixture_observe(&f, "3", "0.3");
    f.data.trend = random_between(0, 2);
    fmpq_init(dof);
    arb_init(filter);
    arb_init(trace);
    fmpq_set_si(dof, random_between(7, 17), 2);
    flat_regress_options options = {.smoother = true, .filter = true, .dof = dof};
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data, &options, &f.err));
    for (slong i = 0; i < 9; i++)
    {
        arb_add(filter, filter, field_of(f.report->results, "filter")->balls + i, 200);
        arb_add(trace, trace, field_of(f.report->results, "smoother")->balls + 10 * i, 200);
    }
    assert_agree(filter, trace, 66);
    assert_agree(filter, field_of(f.report->results, "dof")->balls, 66);
    arb_add_error_2exp_si(trace, -90);
    assert_encloses(trace, dof, 66);
    fmpq_clear(dof);
    arb_clear(filter);
    arb_clear(trace);
    fixture_clear(&f);
}

/* r^3 is only conditionally definite. With a linear tail it gives the natural cubic spline, which
 * through (0, 0), (1, 1), (2, 0) is 11/16 at 1/2. Each response has its own fit. */
START_TEST(a_conditionally_definite_kernel_interpolates_with_its_tail)
{
    fixture f;
    fixture_init(&f, "radial(r^3)", "0,1,2,1", "1");
    read_points(&f.y, "0,5;1,7;0,9;1,7");
    read_points(&f.at, "1/2");
    f.data = (flat_data){.y = &f.y, .trend = 2, .at = &f.at};
    f.problem.digits = 4;
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data, &(flat_regress_options){}, &f.err));
    ck_assert_str_eq(field_of(f.report->results, "mean")->text[0], "0.6875");
    ck_assert_str_eq(field_of(f.report->results, "mean")->text[1], "6.000");
    fixture_clear(&f);
}

/* With the kernel exp(-t) and one point, the variance at distance h is 1 - exp(-2h). */
START_TEST(a_tiny_variance_keeps_its_digits)
{
    fixture f;
    fixture_init(&f, "exponential", "0", "1");
    read_points(&f.y, "3");
    read_points(&f.at, "1e-3000,0");
    f.data = (flat_data){.y = &f.y, .at = &f.at};
    f.problem.digits = 4;
    ASSERT_OK(f, flat_regress(&f.report, &f.problem, &f.data, &(flat_regress_options){}, &f.err));
    ck_assert_str_eq(field_of(f.report->results, "variance")->text[0], "2.000e-3000");
    ck_assert_str_eq(field_of(f.report->results, "variance")->text[1], "0");
    fixture_clear(&f);
}

void add_regression_tests(TCase *tests)
{
    tcase_add_loop_test(tests, posterior_and_leave_one_out_hold_the_exact_values, 0, rounds(40));
    tcase_add_loop_test(tests, filter_smoother_and_amplitude_agree_on_the_degrees_of_freedom, 0,
                        rounds(24));
    tcase_add_test(tests, a_tiny_variance_keeps_its_digits);
    tcase_add_test(tests, a_conditionally_definite_kernel_interpolates_with_its_tail);
}
