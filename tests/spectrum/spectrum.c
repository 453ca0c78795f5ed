#include "spectrum/newton.h"
#include "suites.h"

static const char *const flat_values[] = {"2", "0.3", "1e-2", "1e-7", "1e-40"};

/* log(1 - exp(-2 x)), times a power. */
static void add_log_factor(arb_t sum, const fmpq_t x, slong power)
{
    arb_t term;
    arb_init(term);
    arb_set_fmpq(term, x, 4000);
    arb_mul_si(term, term, -2, 4000);
    arb_expm1(term, term, 4000);
    arb_neg(term, term);
    arb_log(term, term, 4000);
    arb_addmul_si(sum, term, power, 4000);
    arb_clear(term);
}

/* exp(-t) on any points has det = prod (1 - exp(-2 eps gap)), and exp(-t^2) on 0..n-1 has
 * det = prod (1 - exp(-2 j eps^2))^(n-j). Both have trace n. */
START_TEST(trace_and_closed_form_determinants_agree)
{
    seed_round(_i);
    bool gaussian = _i % 2;
    slong n = random_between(2, 40);
    fixture f;
    fmpq_t x;
    arb_t sum;
    fixture_init(&f, gaussian ? "gaussian" : "exponential", nullptr, RANDOM_CHOICE(flat_values));
    random_points(&f.points, n, 1);
    fmpq_init(x);
    arb_init(sum);
    const fmpq *eps = f.problem.eps.values;
    for (slong j = 0; gaussian && j < n; j++)
        fmpq_set_si(f.points.x + j, j, 1);
    for (slong j = 1; j < n; j++)
    {
        fmpq_sub(x, f.points.x + j, f.points.x + j - 1);
        if (gaussian)
            fmpq_mul_si(x, eps, j);
        fmpq_mul(x, x, eps);
        add_log_factor(sum, x, gaussian ? n - j : 1);
    }
    ASSERT_OK(f, flat_spectrum(&f.report, &f.problem, &(flat_spectrum_options){}, &f.err));
    assert_agree(field_of(f.report->results, "logdet")->balls, sum, 66);
    arb_zero(sum);
    for (slong i = 0; i < n; i++)
        arb_add(sum, sum, field_of(f.report->results, "eigenvalues")->balls + i, 200);
    fmpq_set_si(x, n, 1);
    assert_encloses(sum, x, 66);
    fmpq_clear(x);
    arb_clear(sum);
    fixture_clear(&f);
}

static const char *const smooth_kernels[] = {"gaussian",
                                             "iq",
                                             "imq(l=0.7)",
                                             "mq",
                                             "sinc",
                                             "rq(alpha=1/3)",
                                             "3*se+iq",
                                             "radial(1/cosh(r))",
                                             "radial(exp(-2*sin(r)^2))"};

static bool takes_series_route(const fixture *f)
{
    flat_factor factor = {};
    arb_ptr ones = flat_balls_new(f->points.count);
    for (slong i = 0; i < f->points.count; i++)
        arb_one(ones + i);
    bool taken =
        flat_newton_factor(&factor, f->kernel, &f->points, ones, f->problem.eps.values, 120, 3000);
    flat_factor_clear(&factor);
    flat_balls_free(ones, f->points.count);
    return taken;
}

static void assert_same_text(const flat_block *a, const flat_block *b)
{
    ck_assert_int_eq(a->count, b->count);
    for (slong k = 0; k < a->count; k++)
        for (slong i = 0; i < a->fields[k]->rows * a->fields[k]->columns; i++)
            ck_assert_str_eq(a->fields[k]->text[i], b->fields[k]->text[i]);
}

/* Adding 0*linear changes no entry, but hides that the kernel is stationary. */
START_TEST(the_series_route_and_the_direct_route_print_the_same)
{
    static const char *const small[] = {"1e-8", "3e-13", "1e-30"};
    seed_round(_i);
    const char *kernel = smooth_kernels[_i % COUNT(smooth_kernels)], *eps = RANDOM_CHOICE(small);
    char *hidden = flat_format("%s+0*linear", kernel);
    char *points =
        flat_format("random(%ld, seed=%ld)", random_between(14, 24), random_between(0, 9999));
    fixture f[2];
    for (int k = 0; k < 2; k++)
    {
        fixture_init(f + k, k ? hidden : kernel, points, eps);
        ck_assert(takes_series_route(f + k) == (k == 0));
        ASSERT_OK(f[k], flat_spectrum(&f[k].report, &f[k].problem, &(flat_spectrum_options){true},
                                      &f[k].err));
    }
    assert_same_text(f[0].report->results, f[1].report->results);
    fixture_clear(f);
    fixture_clear(f + 1);
    flint_free(hidden);
    flint_free(points);
}

/* With a short band the tail of the series is most of the error. For two points the entry of order
 * (1, 1) is the second difference 2 (k(0) - k(h)) / h^2. */
START_TEST(the_tail_of_the_series_is_within_its_bound)
{
    seed_round(_i);
    const fmpz nodes[] = {1, -1};
    fixture f;
    fmpq_t unit;
    flat_cholesky c;
    arb_mat_t k;
    arb_t got;
    slong scale[2];
    fixture_init(&f, smooth_kernels[_i % COUNT(smooth_kernels)], "-1,1", nullptr);
    fmpq_init(unit);
    arb_mat_init(k, 2, 2);
    arb_init(got);
    flat_cholesky_init(&c, 2);
    slong shift = random_between(5, 12);
    fmpq_set_si(unit, 1, UWORD(1) << shift);
    flat_differences plan = {f.kernel, 2, random_between(1, 7), 200, nodes, unit};
    mag_set_ui_2exp_si(plan.reach, 2, -shift);
    ck_assert(flat_differences_sum(&c, scale, &plan));
    arb_set_fmpz(got, flat_fixed_at(c.a, 1, 1));
    arb_add_error_mag(got, c.ulps);
    arb_mul_2exp_si(got, got, c.unit + 2 * scale[1]);

    flat_kernel_matrix(k, f.kernel, &f.points, &f.points, unit, nullptr, 300, nullptr);
    arb_ptr want = arb_mat_entry(k, 0, 0);
    arb_sub(want, want, arb_mat_entry(k, 0, 1), 300);
    arb_mul_2exp_si(want, want, 2 * shift - 1);
    assert_agree(got, want, (plan.band + 1) * (shift - 4) - 8);
    flat_cholesky_clear(&c);
    arb_mat_clear(k);
    arb_clear(got);
    fmpq_clear(unit);
    fixture_clear(&f);
}

static const struct
{
    const char *kernel, *points, *eps, *field;
    slong cell;
    const char *text;
} answers[] = {
    {"gaussian", "7", "1", "logdet", 0, "0"},
    {"wendland", "0,1,2", "1", "logdet", 0, "0"},
    /* 1 - exp(-20000) */
    {"gaussian", "0,1", "100", "logdet", 0, "-1.2893e-8686"},
    {"cosine", "0,1,2,3", "1", "eigenvalues", 2, "0"},
    {"radial(1-r^2)", "0,1,2,3,4", "1", "eigenvalues", 2, "0"},
    {"radial(cos(r))", "0,1,2,3", "1", "eigenvalues", 3, "0e-400"},
    {"radial(cos(r))", "0,1,2,3", "1", "definiteness", 0, "undecided"},
    {"0*gaussian", "0,1", "1", "definiteness", 0, "singular"},
    {"radial(r)", "0,1", "1", "eigenvalues", 1, "-1.0000"},
    {"linear", "1,2;2,4;3,6", "1", "condition", 0, "inf"},
    /* On a square the middle eigenvalues tie, and the standard basis starts from the first corner.
     */
    {"iq", "grid(2,2)", "1e-3", "groups", 2, "2"},
    {"iq", "grid(2,2)", "1e-3", "eigenvectors", 7, "-0.70711"},
    /* The first entry is above 1/(2 sqrt n), and then exactly that, which is not above. */
    {"linear", "1,-1,1,3,2,0,0,0,0,0,0,0,0,0,0,0", "1", "eigenvectors", 0, "0.25000"},
    {"linear", "1,-5,3,1,0,0,0,0,0", "1", "eigenvectors", 0, "-0.16667"},
};

START_TEST(zeros_ties_and_near_identities_have_their_stated_form)
{
    fixture f;
    fixture_init(&f, answers[_i].kernel, answers[_i].points, answers[_i].eps);
    f.problem.digits = 5;
    ASSERT_OK(f, flat_spectrum(&f.report, &f.problem, &(flat_spectrum_options){true}, &f.err));
    ck_assert_str_eq(field_of(f.report->results, answers[_i].field)->text[answers[_i].cell],
                     answers[_i].text);
    fixture_clear(&f);
}

void add_spectrum_tests(TCase *tests)
{
    tcase_add_loop_test(tests, trace_and_closed_form_determinants_agree, 0, rounds(40));
    tcase_add_loop_test(tests, the_series_route_and_the_direct_route_print_the_same, 0,
                        rounds(2 * COUNT(smooth_kernels)));
    tcase_add_loop_test(tests, the_tail_of_the_series_is_within_its_bound, 0, rounds(45));
    tcase_add_loop_test(tests, zeros_ties_and_near_identities_have_their_stated_form, 0,
                        COUNT(answers));
}
