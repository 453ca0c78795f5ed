#include <math.h>
#include <string.h>

#include "kernel/expand.h"
#include "kernel/families/matern_value.h"
#include "suites.h"

static void value_at(arb_t res, const char *kernel, const char *points, const fmpq_t eps,
                     slong prec)
{
    fixture f;
    arb_mat_t k;
    fixture_init(&f, kernel, points, nullptr);
    arb_mat_init(k, 2, 2);
    if (flat_kernel_matrix(k, f.kernel, &f.points, &f.points, eps, nullptr, prec, nullptr) ==
        FLAT_OK)
        arb_set(res, arb_mat_entry(k, 0, 1));
    else
        arb_zero_pm_inf(res);
    arb_mat_clear(k);
    fixture_clear(&f);
}

/* Two ways to write one function, at the points (1, 2) and (4, 6) times eps. */
static const char *const twins[][2] = {
    {"gaussian(l=2)", "se(l=sqrt(2))"},
    {"gaussian", "on(gaussian, 1)*on(gaussian, [2])"},
    {"gaussian(l=[1,3])", "on(gaussian, 1)*on(on(gaussian(l=3), 1), 2)"},
    {"matern(nu=1/2)", "exponential"},
    {"matern(nu=3/2, l=sqrt(3))", "radial((1+r)*exp(-r))"},
    {"matern(5/2, l=sqrt(5))", "radial((1+r+r**2/3)/exp(r))"},
    {"rq(alpha=1, l=1/sqrt(2))", "iq"},
    {"imq^2", "iq"},
    {"mq*imq", "constant"},
    {"sinc", "radial(sin(r)/r)"},
    {"2*cosine^2-1", "cosine(l=1/2)"},
    {"wendland(l=9)", "radial(((1-r+abs(r-1))/2)^4*(1+4*r), l=9)"},
    {"(1+linear)^2", "1+2*linear+linear*linear"},
    {"radial(tanh(r)*cosh(r))", "radial(sinh(r))"},
    {"radial(2^-r^2)", "gaussian(l=1/sqrt(log(2)))"},
};

START_TEST(two_formulas_of_one_kernel_agree)
{
    seed_round(_i);
    const char *const *pair = twins[_i % COUNT(twins)];
    fmpq_t eps;
    arb_t a, b;
    fmpq_init(eps);
    arb_init(a);
    arb_init(b);
    fmpq_set_si(eps, random_between(1, 999), 1000);
    value_at(a, pair[0], "1,2;4,6", eps, 200);
    value_at(b, pair[1], "1,2;4,6", eps, 300);
    assert_agree(a, b, 170);
    value_at(a, pair[0], "1,2;4,6", eps, random_between(2, 30));
    ck_assert(arb_overlaps(a, b));
    fmpq_clear(eps);
    arb_clear(a);
    arb_clear(b);
}

START_TEST(matern_agrees_with_the_bessel_function)
{
    static const char *const orders[] = {"1/7", "1",  "2",  "2.3", "2.000001",
                                         "7/2", "13", "60", "200", "99.5"};
    seed_round(_i);
    const slong wide = 3000;
    char *kernel = flat_format("matern(nu=%s)", orders[_i % COUNT(orders)]);
    fmpq_t nu, eps;
    arb_t ours, z, truth, factor;
    fmpq_init(nu);
    fmpq_init(eps);
    arb_init(ours);
    arb_init(z);
    arb_init(truth);
    arb_init(factor);
    flat_number_parse(nu, orders[_i % COUNT(orders)], nullptr);
    flat_power_of_ten(eps, random_between(0, 3) ? random_between(-3, 1) : random_between(-30, 3));
    fmpq_mul_si(eps, eps, random_between(1, 9));
    value_at(ours, kernel, "0,1", eps, 150);

    arb_set_fmpq(factor, nu, wide);
    arb_mul_2exp_si(z, factor, 1);
    arb_sqrt(z, z, wide);
    arb_mul_fmpz(z, z, fmpq_numref(eps), wide);
    arb_div_fmpz(z, z, fmpq_denref(eps), wide);
    arb_hypgeom_bessel_k(truth, factor, z, wide);
    arb_mul_2exp_si(z, z, -1);
    arb_pow_fmpq(z, z, nu, wide);
    arb_gamma_fmpq(factor, nu, wide);
    arb_mul(truth, truth, z, wide);
    arb_div(truth, truth, factor, wide);
    arb_mul_2exp_si(truth, truth, 1);
    ck_assert_msg(arb_overlaps(ours, truth) && arb_rel_accuracy_bits(ours) > 110, "%s", kernel);
    flint_free(kernel);
    fmpq_clear(nu);
    fmpq_clear(eps);
    arb_clear(ours);
    arb_clear(z);
    arb_clear(truth);
    arb_clear(factor);
}

/* The first term that is no even power: its degree, its power of log t and its coefficient. */
static const struct
{
    const char *kernel, *degree;
    slong logs;
    const char *coefficient;
} rough_terms[] = {
    {"exponential", "1", 0, "-1"},
    {"exponential*exponential", "1", 0, "-2"},
    {"radial((1+r)*exp(-r))", "3", 0, "1/3"},
    {"radial((1+r+r^2/3)*exp(-r))", "5", 0, "-1/45"},
    {"matern(nu=5/2, l=sqrt(5))", "5", 0, "-1/45"},
    {"wendland", "3", 0, "20"},
    {"matern(nu=1, l=sqrt(2))", "2", 1, "1/2"},
    {"matern(nu=2, l=2)", "4", 1, "-1/16"},
    {"radial(exp(-r^1.5))", "3/2", 0, "-1"},
    {"radial((exp(r)-1-r)/r^2)", "1", 0, "1/6"},
};

START_TEST(series_have_the_known_rough_terms)
{
    fixture f;
    flat_series_context context = {.order = 8, .prec = 200};
    flat_series series;
    fmpq_t x;
    fixture_init(&f, rough_terms[_i].kernel, nullptr, nullptr);
    flat_series_init(&series, &context);
    fmpq_init(x);
    ck_assert(flat_node_expand(&series, f.kernel->root, true, &context));
    while (series.count > 1 && flat_term_is_smooth(series.terms))
        flat_series_drop_leading(&series);
    flat_number_parse(x, rough_terms[_i].degree, nullptr);
    ck_assert(fmpq_equal(series.terms->degree, x));
    ck_assert_int_eq(series.terms->logs, rough_terms[_i].logs);
    flat_number_parse(x, rough_terms[_i].coefficient, nullptr);
    assert_encloses(flat_value_blur(&series.terms->coefficient, 200), x, 150);
    fmpq_clear(x);
    flat_series_clear(&series);
    fixture_clear(&f);
}

static const char *const faults[][2] = {
    {"", "column 1 "},
    {"gausian", "gaussian"},
    {"gaussian(", "column 10 "},
    {"gaussian(l=0)", "positive"},
    {"gaussian(l=1,l=2)", "twice"},
    {"gaussian(nu=2)", "no parameter"},
    {"matern", "needs nu"},
    {"matern(nu=sqrt(2))", "rational"},
    {"2gaussian", "column 2 "},
    {"gaussian^0.5", "whole number"},
    {"1/gaussian", "divide"},
    {"exp(-r)", "radial"},
    {"radial(gaussian)", "unknown name"},
    {"sqrt(-1)*se", "undefined"},
    {"on(se)", "on(k, 2)"},
    {"on(se, [1,1])", "twice"},
};

START_TEST(a_bad_expression_is_refused_with_its_cause)
{
    flat_kernel *kernel;
    flat_error err;
    ck_assert_int_eq(flat_kernel_parse(&kernel, faults[_i][0], false, &err), FLAT_INPUT);
    ck_assert_ptr_null(kernel);
    ck_assert_msg(strstr(err.message, faults[_i][1]), "%s", err.message);
}

static const char *const designs[][2] = {
    {"equispaced(3, from=-1, to=2)", "-1,1/2,2"},
    {"chebyshev(3, from=-1)", "-0.86602540378443864676,0,0.86602540378443864676"},
    {"grid(2, 3)", "0,0;0,1/2;0,1;1,0;1,1/2;1,1"},
    {"halton(3, dim=2)", "1/2,1/3;1/4,2/3;3/4,1/9"},
    /* SplitMix64 from seed 0 starts with 16294208416658607535. */
    {"random(1, seed=0)", "0.208416658607535"},
};

START_TEST(designs_give_the_stated_points)
{
    flat_points got = {}, want = {};
    read_points(&got, designs[_i][0]);
    read_points(&want, designs[_i][1]);
    ck_assert(got.count == want.count && got.dim == want.dim);
    for (slong i = 0; i < got.count * got.dim; i++)
        ck_assert(fmpq_equal(got.x + i, want.x + i));
    flat_points_clear(&got);
    flat_points_clear(&want);
}

START_TEST(the_table_of_a_matern_function_has_nearly_all_the_bits_of_a_double)
{
    static const fmpq orders[] = {{1, 100}, {1, 3}, {1, 1}, {2, 1}, {73, 10}, {40, 1}};
    seed_round(_i);
    void *shared = flat_matern_prepare(orders + _i, 128);
    arb_t square, value;
    arb_init(square);
    arb_init(value);
    for (int k = 0; k < 20; k++)
    {
        int exponent = k ? (int) random_between(-40, 0) : -900;
        double s = ldexp((double) random_between(1, 1000), exponent), got;
        flat_matern_approx(&got, shared, &s, 1);
        arb_set_d(square, s);
        flat_matern_enclose(value, shared, square);
        double want = arf_get_d(arb_midref(value), ARF_RND_NEAR);
        ck_assert_double_eq_tol(got, want, 4e-15 * want * (1 - log(want)));
    }
    arb_clear(square);
    arb_clear(value);
    flat_matern_release(shared);
}
END_TEST

void add_kernel_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_table_of_a_matern_function_has_nearly_all_the_bits_of_a_double,
                        0, 6);
    tcase_add_loop_test(tests, two_formulas_of_one_kernel_agree, 0, rounds(3 * COUNT(twins)));
    tcase_add_loop_test(tests, matern_agrees_with_the_bessel_function, 0, rounds(80));
    tcase_add_loop_test(tests, series_have_the_known_rough_terms, 0, COUNT(rough_terms));
    tcase_add_loop_test(tests, a_bad_expression_is_refused_with_its_cause, 0, COUNT(faults));
    tcase_add_loop_test(tests, designs_give_the_stated_points, 0, COUNT(designs));
}
