/* The kernels that are made from others, and what is said of a kernel's validity. */
#include <math.h>
#include <string.h>

#include "suites.h"

static constexpr int PREC = 200;

static void enclose_matrix(arb_mat_t res, const char *text, const flat_points *a,
                           const flat_points *b, const fmpq_t eps)
{
    flat_kernel *kernel;
    flat_error err;
    arb_mat_init(res, a->count, b->count);
    ck_assert_msg(flat_kernel_parse(&kernel, text, false, &err) == FLAT_OK, "%s", err.message);
    ck_assert_msg(flat_kernel_matrix(res, kernel, a, b, eps, nullptr, PREC, &err) == FLAT_OK, "%s",
                  err.message);
    flat_kernel_free(kernel);
}

static const char *const identities[][2] = {
    {"periodic(period=2, l=3/4)",
     "warp(se(l=3/4), [cos(pi*x1), sin(pi*x1), cos(pi*x2), sin(pi*x2)])"},
    {"periodic(period=[1,2], l=[3,4])", "on(periodic(1, l=3), 1) * on(periodic(2, l=4), 2)"},
    {"spectral(frequency=[1,2], l=1/2)",
     "se(l=1/2) * on(cosine(l=1/(2*pi)), 1) * on(cosine(l=1/(4*pi)), 2)"},
    {"warp(matern(nu=1), 2*x)", "matern(nu=1, l=1/2)"},
    {"on(warp(exponential, exp(x)), 2)", "warp(exponential, exp(x2))"},
    {"warp(on(white + exponential, 2), sin(x))", "on(white + warp(exponential, sin(x)), 2)"},
    {"modulate(2, x1) + modulate(2, x2)", "2*linear"},
    {"fold(iq, [1/2, 0])", "warp(iq, [1/2 - abs(x1 - 1/2), -abs(x2)])"},
    {"symmetrize((1+linear)^2, 0)", "1 + linear^2"},
    {"on(symmetrize(cosine, 1), 1)", "modulate(1, cos(x1 - 1))"},
    {"warp(modulate(brownian, 1/sqrt(x1*x2)), exp(2*x))",
     "on(exponential, 1) * on(exponential, 2)"},
    {"on(periodic_part(3*matern(nu=5/2), period=1, domain=[-2,2]) + "
     "3*aperiodic_part(matern(nu=5/2), "
     "period=1, domain=[-2,2]), 2)",
     "3*on(matern(nu=5/2), 2)"},
};

START_TEST(forms_agree_with_the_same_kernel_written_otherwise)
{
    seed_round(_i);
    flat_points points;
    arb_mat_t k[2];
    random_points(&points, 5, 2);
    fmpq_set(flat_points_at(&points, 1) + 1, points.x + 1);
    for (int side = 0; side < 2; side++)
        enclose_matrix(k[side], identities[_i][side], &points, &points, &(fmpq){3, 7});
    for (slong cell = 0; cell < 25; cell++)
        assert_agree(arb_mat_entry(k[0], cell / 5, cell % 5),
                     arb_mat_entry(k[1], cell / 5, cell % 5), 100);
    arb_mat_clear(k[0]);
    arb_mat_clear(k[1]);
    flat_points_clear(&points);
}
END_TEST

/* k_p reproduces a wave g only under the true inner product, and the norm of g in the kernel's
 * space is the supremum of g^T K^-1 g over designs. So on a fine design, trace(K^-1 K_p) tends to
 * the number of waves from below. That uses no formula for the inner product. */
START_TEST(the_periodic_part_is_an_orthogonal_projection_in_the_kernels_own_space)
{
    static const char *const orders[] = {"1/2", "3/2", "5/2"};
    char *whole = flat_format("matern(nu=%s, l=0.4)", orders[_i]);
    char *part = flat_format("periodic_part(%s, period=1.3, harmonics=2, domain=[0.5,1.5])", whole);
    double gaps[2];
    for (int fine = 0; fine < 2; fine++)
    {
        flat_points points = {};
        arb_mat_t k, periodic;
        read_points(&points,
                    fine ? "equispaced(81, from=0.5, to=1.5)" : "equispaced(41, from=0.5, to=1.5)");
        enclose_matrix(k, whole, &points, &points, &(fmpq){2, 1});
        enclose_matrix(periodic, part, &points, &points, &(fmpq){2, 1});
        ck_assert(arb_mat_approx_solve(periodic, k, periodic, PREC));
        gaps[fine] = 4;
        for (slong i = 0; i < points.count; i++)
            gaps[fine] -= arf_get_d(arb_midref(arb_mat_entry(periodic, i, i)), ARF_RND_NEAR);
        arb_mat_clear(k);
        arb_mat_clear(periodic);
        flat_points_clear(&points);
    }
    ck_assert_msg(gaps[1] > 0 && gaps[1] < 0.56 * gaps[0] && gaps[1] < 0.2, "%g, %g", gaps[0],
                  gaps[1]);
    flint_free(whole);
    flint_free(part);
}
END_TEST

static const struct
{
    const char *kernel, *points, *rank;
} ranks[] = {{"on(se,1) + on(exponential,2)", "grid(3,3)", "5"},
             {"fold(matern(nu=1), 1/2)", "equispaced(7)", "4"},
             {"brownian", "0,1,2,3", "3"},
             {"modulate((1+linear)^2, 1/(1+x))", "equispaced(9)", "3"},
             {"periodic_part(exponential, period=1, harmonics=2, domain=[0,1])", "random(9)", "4"},
             {"warp(exponential, cos(x))", "-1,0,1", ""}};

START_TEST(a_finite_rank_is_proved_or_left_open)
{
    fixture f;
    fixture_init(&f, ranks[_i].kernel, ranks[_i].points, nullptr);
    ASSERT_OK(f, flat_spectrum(&f.report, &f.problem, &(flat_spectrum_options){}, &f.err));
    ck_assert_str_eq(field_of(f.report->results, "rank")->text[0], ranks[_i].rank);
    fixture_clear(&f);
}
END_TEST

START_TEST(a_witness_has_a_negative_form_in_exact_rationals)
{
    fixture f;
    fixture_init(&f, "radial(1/(1+r^4))", _i ? "equispaced(40)" : "0,1,2,5", _i ? "3" : "1e-30");
    ASSERT_OK(f, flat_spectrum(&f.report, &f.problem, &(flat_spectrum_options){}, &f.err));
    slong n = f.points.count;
    fmpq *v = flat_rationals_new(n + 2), *term = v + n, *form = term + 1;
    for (slong i = 0; i < n; i++)
        ASSERT_OK(
            f, flat_number_parse(v + i, field_of(f.report->results, "witness")->text[i], &f.err));
    for (slong cell = 0; cell < n * n; cell++)
    {
        fmpq_sub(term, f.points.x + cell / n, f.points.x + cell % n);
        fmpq_mul(term, term, f.problem.eps.values);
        fmpq_pow_si(term, term, 4);
        fmpq_add_si(term, term, 1);
        fmpq_div(term, v + cell / n, term);
        fmpq_addmul(form, term, v + cell % n);
    }
    ck_assert_int_lt(fmpq_sgn(form), 0);
    assert_encloses(field_of(f.report->results, "witness_value")->balls, form, 60);
    flat_rationals_free(v, n + 2);
    fixture_clear(&f);
}
END_TEST

static const char *const with_density[] = {"gaussian(l=2)",
                                           "3*se",
                                           "matern(nu=7/3, l=0.5)",
                                           "iq",
                                           "rq(alpha=7/3, l=2)",
                                           "wendland(l=3)",
                                           "se*cosine(l=1/3)",
                                           "2*spectral(frequency=1/2) + se(l=3)",
                                           "exponential",
                                           "sinc",
                                           "imq"};

/* By the midpoint rule, over the frequencies shown. Heavy tails and jumps leave more out. */
START_TEST(the_density_transforms_back_to_the_profile)
{
    fixture f;
    fixture_init(&f, with_density[_i], "0,4", "0.7");
    fmpq_set_si(f.problem.p, 1, 1);
    ASSERT_OK(
        f, flat_spectrum(&f.report, &f.problem, &(flat_spectrum_options){.profile = true}, &f.err));
    const flat_field *frequencies = field_of(f.report->results, "frequencies");
    double step = 2 * flat_field_approx_value(frequencies, 0);
    for (slong lag = 40; lag <= 200; lag += 80)
    {
        double sum = 0, t = flat_field_approx_value(field_of(f.report->results, "distances"), lag);
        for (slong i = 0; i < frequencies->rows; i++)
            sum += 2 * step * flat_field_approx_value(field_of(f.report->results, "density"), i) *
                   cos(2 * M_PI * t * flat_field_approx_value(frequencies, i));
        ck_assert_double_eq_tol(
            sum, flat_field_approx_value(field_of(f.report->results, "profile"), lag),
            _i < 8 ? 0.02 : 0.06);
    }
    fixture_clear(&f);
}
END_TEST

static const char *const refusals[][2] = {
    {"periodic_part(matern(nu=3/2), period=1, domain=[0,1.5])",
     "the point 2 is outside the domain [0, 1.5]"},
    {"periodic_part(se, period=1, domain=[0,3])", "only a multiple of matern"},
    {"periodic_part(exponential, period=1)", "domain=[a,b]"},
    {"warp(aperiodic_part(exponential, period=1, domain=[0,3]), x)", "cannot stand inside warp"},
    {"warp(se, 1/x)", "no finite value for the points (0)"},
    {"warp(se, x2)", "uses x2"},
    {"warp(se)", "write warp(k, FORMULA)"},
    {"se(l=~2)", "only fit"},
    {"fold(se, [1,2])", "acts on 1 coordinates"},
    {"symmetrize(symmetrize(symmetrize(symmetrize(symmetrize(se,0),1),2),3),4)", "operations"}};

START_TEST(a_misuse_is_named)
{
    flat_kernel *kernel;
    flat_points points = {};
    flat_problem problem;
    flat_report *report = nullptr;
    flat_error err;
    read_points(&points, "0,1,2");
    flat_status status = flat_kernel_parse(&kernel, refusals[_i][0], false, &err);
    flat_problem_init(&problem, kernel, &points);
    status = status == FLAT_OK ? flat_gram(&report, &problem, &err) : status;
    ck_assert(status == FLAT_INPUT || status == FLAT_LIMIT);
    ck_assert_msg(strstr(err.message, refusals[_i][1]), "%s", err.message);
    flat_problem_clear(&problem);
    flat_points_clear(&points);
    flat_kernel_free(kernel);
}
END_TEST

void add_language_tests(TCase *tests)
{
    tcase_add_loop_test(tests, forms_agree_with_the_same_kernel_written_otherwise, 0,
                        COUNT(identities));
    tcase_add_loop_test(
        tests, the_periodic_part_is_an_orthogonal_projection_in_the_kernels_own_space, 0, 3);
    tcase_add_loop_test(tests, a_finite_rank_is_proved_or_left_open, 0, COUNT(ranks));
    tcase_add_loop_test(tests, a_witness_has_a_negative_form_in_exact_rationals, 0, 2);
    tcase_add_loop_test(tests, the_density_transforms_back_to_the_profile, 0, COUNT(with_density));
    tcase_add_loop_test(tests, a_misuse_is_named, 0, COUNT(refusals));
}
