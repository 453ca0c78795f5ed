/* The limits of regression, against constructions that know nothing of kernels. */
#include "commands/theorem.h"
#include "suites.h"

static const flat_block *solve_limit(fixture *f, const char *regime)
{
    ASSERT_OK(*f,
              flat_regress(&f->report, &f->problem, &f->data, &(flat_regress_options){}, &f->err));
    ck_assert_str_eq(field_of(f->report->results, "regime")->text[0], regime);
    return f->report->results;
}

/* For exp(-t^2) an even p = 2m penalises the top coefficient by noise m! / 2^m. */
START_TEST(polynomial_limits_solve_the_normal_equations)
{
    seed_round(_i);
    slong p = _i % 10, terms = p / 2 + 1, n = random_between(6, 12);
    char *p_text = flat_format("%ld", p);
    fixture f;
    fmpq_mat_t normal, right, coefficients;
    fmpq_t term;
    fixture_init(&f, "gaussian", nullptr, "0");
    random_points(&f.points, n, 1);
    fmpq_set(f.points.x, f.points.x + 1);
    fixture_observe(&f, p_text, "0.3");
    fmpq_mat_init(normal, terms, terms);
    fmpq_mat_init(right, terms, 1);
    fmpq_mat_init(coefficients, terms, 1);
    fmpq_init(term);
    for (slong cell = 0; cell < n * terms * terms; cell++)
    {
        slong i = cell % n, a = cell / n % terms, b = cell / n / terms;
        fmpq_pow_si(term, f.points.x + i, a + b);
        fmpq_add(fmpq_mat_entry(normal, a, b), fmpq_mat_entry(normal, a, b), term);
        if (b == 0)
            fmpq_addmul(fmpq_mat_entry(right, a, 0), term, f.y.x + i);
    }
    const flat_block *result = solve_limit(&f, p % 2 ? "polynomial" : "penalised-polynomial");
    if (p % 2 == 0)
    {
        fmpq_one(term);
        fmpz_fac_ui(fmpq_numref(term), (ulong) p / 2);
        fmpq_div_2exp(term, term, (ulong) p / 2);
        fmpq_mul(term, term, f.noise);
        assert_encloses(field_of(result, "ridge_penalty")->balls, term, 66);
        fmpq_add(fmpq_mat_entry(normal, p / 2, p / 2), fmpq_mat_entry(normal, p / 2, p / 2), term);
    }
    ck_assert(fmpq_mat_solve(coefficients, normal, right));
    fmpq_zero(term);
    for (slong a = terms - 1; a >= 0; a--)
    {
        assert_encloses(field_of(result, "coefficients")->balls + a,
                        fmpq_mat_entry(coefficients, a, 0), 66);
        fmpq_mul(term, term, f.at.x);
        fmpq_add(term, term, fmpq_mat_entry(coefficients, a, 0));
    }
    assert_encloses(field_of(result, "mean")->balls, term, 66);
    fmpq_mat_clear(normal);
    fmpq_mat_clear(right);
    fmpq_mat_clear(coefficients);
    fmpq_clear(term);
    flint_free(p_text);
    fixture_clear(&f);
}

START_TEST(smooth_kernels_tend_to_the_lagrange_interpolant)
{
    static const char *const kernels[] = {"gaussian", "iq", "mq", "sinc", "matern(nu=25/2)"};
    seed_round(_i);
    slong n = random_between(1, 10);
    fixture f;
    fmpq *sum = flat_rationals_new(3), *term = sum + 1, *gap = sum + 2;
    fixture_init(&f, RANDOM_CHOICE(kernels), nullptr, "0");
    random_points(&f.points, n, 1);
    fixture_observe(&f, _i % 2 ? "0" : "21", _i % 2 ? "0" : "2");
    for (slong i = 0; i < n; i++)
    {
        fmpq_set(term, f.y.x + i);
        for (slong j = 0; j < n; j++)
            if (j != i)
            {
                fmpq_sub(gap, f.at.x, f.points.x + j);
                fmpq_mul(term, term, gap);
                fmpq_sub(gap, f.points.x + i, f.points.x + j);
                fmpq_div(term, term, gap);
            }
        fmpq_add(sum, sum, term);
    }
    assert_encloses(field_of(solve_limit(&f, "interpolation"), "mean")->balls, sum, 66);
    flat_rationals_free(sum, 3);
    fixture_clear(&f);
}

/* Reinsch: with the banded Q of second divided differences and the tridiagonal R, the fitted values
 * are y - lambda Q (R + lambda Q^T Q)^-1 Q^T y. For (1+t) exp(-t), lambda is noise / 4. */
START_TEST(the_spline_limit_is_the_banded_smoothing_spline)
{
    seed_round(_i);
    slong n = random_between(3, 14), m = n - 2;
    fixture f;
    fmpq_mat_t q, transpose, system, y, right, bend;
    fmpq *lambda = flat_rationals_new(3), *gap = lambda + 1, *part = lambda + 2;
    fixture_init(&f, _i % 2 ? "radial((1+r)*exp(-r))" : "matern(nu=3/2, l=sqrt(3))", nullptr, "0");
    random_points(&f.points, n, 1);
    fixture_observe(&f, "3", "0.03");
    f.data.at = nullptr;
    fmpq_div_2exp(lambda, f.noise, 2);
    fmpq_mat_init(q, n, m);
    fmpq_mat_init(transpose, m, n);
    fmpq_mat_init(system, m, m);
    fmpq_mat_init(y, n, 1);
    fmpq_mat_init(right, m, 1);
    fmpq_mat_init(bend, m, 1);
    for (slong cell = 0; cell < 2 * m; cell++)
    {
        slong j = cell / 2, side = cell % 2;
        fmpq_sub(gap, f.points.x + j + side + 1, f.points.x + j + side);
        fmpq_inv(fmpq_mat_entry(q, j + 2 * side, j), gap);
        fmpq_sub(fmpq_mat_entry(q, j + 1, j), fmpq_mat_entry(q, j + 1, j),
                 fmpq_mat_entry(q, j + 2 * side, j));
    }
    fmpq_mat_transpose(transpose, q);
    fmpq_mat_mul(system, transpose, q);
    fmpq_mat_scalar_mul_fmpq(system, system, lambda);
    for (slong cell = 0; cell < 2 * m; cell++)
    {
        slong j = cell / 2, side = cell % 2, other = j + 2 * side - 1;
        fmpq_sub(gap, f.points.x + j + side + 1, f.points.x + j + side);
        fmpq_set_si(part, 1, 3);
        fmpq_addmul(fmpq_mat_entry(system, j, j), gap, part);
        fmpq_set_si(part, 1, 6);
        if (other >= 0 && other < m)
            fmpq_addmul(fmpq_mat_entry(system, j, other), gap, part);
    }
    for (slong i = 0; i < n; i++)
        fmpq_set(fmpq_mat_entry(y, i, 0), f.y.x + i);
    fmpq_mat_mul(right, transpose, y);
    ck_assert(fmpq_mat_solve(bend, system, right));
    fmpq_mat_mul(y, q, bend);
    const flat_block *result = solve_limit(&f, "spline");
    assert_encloses(field_of(result, "lambda")->balls, lambda, 66);
    for (slong i = 0; i < n; i++)
    {
        fmpq_set(part, f.y.x + i);
        fmpq_submul(part, lambda, fmpq_mat_entry(y, i, 0));
        assert_encloses(field_of(result, "mean")->balls + i, part, 66);
    }
    fmpq_mat_clear(q);
    fmpq_mat_clear(transpose);
    fmpq_mat_clear(system);
    fmpq_mat_clear(y);
    fmpq_mat_clear(right);
    fmpq_mat_clear(bend);
    flat_rationals_free(lambda, 3);
    fixture_clear(&f);
}

/* Sites (0,0), (1,0), .. with data 1, 0, ..: the leading term at (0,1) for n = 1..8, as Fornberg,
 * Wright and Larsson tabulate it. From n = 5 on it diverges unless the kernel is Gaussian. */
static const char *const collinear[][9] = {
    {"mq", "1", "1", "5/4", "5/4", "1/168", "3/616", "1/13770", "1337/24180120"},
    {"iq", "1", "1", "11/10", "17/15", "1/894", "43/32482", "11/1207125", "73298/7256028375"},
    {"gaussian", "1", "1", "1", "1", "1", "1", "1", "1"},
};

START_TEST(collinear_sites_give_the_known_leading_terms)
{
    slong n = _i % 8 + 1;
    bool diverges = _i / 8 < 2 && n >= 5;
    char *sites = flat_format("grid(%ld, 1, to=%ld)", n, n - 1);
    fixture f;
    fixture_init(&f, collinear[_i / 8][0], sites, "0");
    flat_points_init(&f.y, n, 1);
    fmpq_one(f.y.x);
    read_points(&f.at, "0,1;");
    f.data = (flat_data){.y = &f.y, .at = &f.at};
    const flat_block *result = solve_limit(&f, "interpolation");
    flat_number_parse(f.noise, collinear[_i / 8][n], nullptr);
    assert_encloses(field_of(result, diverges ? "mean_coefficient" : "mean")->balls, f.noise, 66);
    if (diverges)
    {
        ck_assert_str_eq(field_of(result, "mean")->text[0], "inf");
        ck_assert_str_eq(field_of(result, "mean_order")->text[0], n < 7 ? "-2" : "-4");
    }
    flint_free(sites);
    fixture_clear(&f);
}

/* Noise-free data on -1, 0, 1, 2 whose interpolant has degree 3, 2 and 0. The eigenvalues have the
 * orders 0, 2, 4 and 6, so the determinant alone gives 6 log(1/eps). */
START_TEST(the_likelihood_diverges_by_the_degree_of_the_data)
{
    static const char *const expected[][2] = {
        {"-inf", "-eps^(-6)"}, {"-inf", "-eps^(-4)"}, {"inf", "6 log(1/eps)"}};
    fixture f;
    fixture_init(&f, "gaussian", "-1,0,1,2", "0");
    read_points(&f.y, "-1,1,5;0,0,5;1,1,5;8,4,5");
    f.data = (flat_data){.y = &f.y};
    const flat_block *result = solve_limit(&f, "interpolation");
    for (int c = 0; c < COUNT(expected); c++)
    {
        ck_assert_str_eq(field_of(result, "log_likelihood")->text[c], expected[c][0]);
        ck_assert_str_eq(field_of(result, "log_likelihood_growth")->text[c], expected[c][1]);
    }
    fixture_clear(&f);
}

static const struct
{
    const char *kernel, *points, *p, *noise;
} studies[] = {
    {"gaussian", "random(5)", "-1,0,1,2,5/2,8,9,10,11", "0.1"},
    {"matern(nu=5/2)", "random(7)", "3,4,5,6", "0.1"},
    {"matern(nu=2.3)", "random(7)", "4.6", "0.1"},
    {"matern(nu=1)", "random(8, dim=2)", "1,2,3", "0.1"},
    {"iq", "random(8, dim=2)", "4,6,7,9", "0.1"},
    {"iq", "grid(5,1)", "2,8", "0.1"},
    {"se(l=[1,2])", "grid(3,3)", "0,6", "0"},
    {"on(se,1)+on(iq,2)", "grid(3,3)", "4,9", "0.1"},
    {"on(exponential,1)*on(matern(nu=3/2),2)", "grid(2,3)", "1,5/2,3,5", "0.1"},
    {"cosine", "0,1", "0", "0"},
};

static void run_study(fixture *f, int study, void (*alter)(flat_snapshot *))
{
    flat_list p;
    flat_list_init(&p);
    seed_round(study);
    fixture_init(f, studies[study].kernel, studies[study].points, nullptr);
    fixture_observe(f, "0", studies[study].noise);
    flat_list_parse(&p, alter ? "5" : studies[study].p, nullptr);
    ASSERT_OK(*f,
              flat_theorem_against(&f->report, &f->problem, &f->data, &p, nullptr, alter, &f->err));
    flat_list_clear(&p);
}

START_TEST(the_theorem_is_confirmed_in_every_regime)
{
    fixture f;
    run_study(&f, _i, nullptr);
    ck_assert_str_eq(field_of(&f.report->summary, "verdict")->text[0], "confirmed");
    fixture_clear(&f);
}

static int spoilt_part;

static void spoil(flat_snapshot *limit)
{
    flat_moment *parts[] = {&limit->prediction.mean, &limit->prediction.variance, &limit->smoother};
    arb_ptr cell = parts[spoilt_part]->values.balls;
    arb_mul_ui(cell, cell, 10001, 300);
    arb_div_ui(cell, cell, 10000, 300);
}

START_TEST(a_wrong_limit_is_refuted)
{
    fixture f;
    spoilt_part = _i;
    run_study(&f, 1, spoil);
    ck_assert_str_eq(field_of(&f.report->summary, "verdict")->text[0], "refuted");
    ck_assert(f.report->failed);
    fixture_clear(&f);
}

void add_regime_tests(TCase *tests)
{
    tcase_add_loop_test(tests, polynomial_limits_solve_the_normal_equations, 0, rounds(30));
    tcase_add_loop_test(tests, smooth_kernels_tend_to_the_lagrange_interpolant, 0, rounds(30));
    tcase_add_loop_test(tests, the_spline_limit_is_the_banded_smoothing_spline, 0, rounds(16));
    tcase_add_loop_test(tests, collinear_sites_give_the_known_leading_terms, 0, 24);
    tcase_add_test(tests, the_likelihood_diverges_by_the_degree_of_the_data);
    tcase_add_loop_test(tests, the_theorem_is_confirmed_in_every_regime, 0, COUNT(studies));
    tcase_add_loop_test(tests, a_wrong_limit_is_refuted, 0, 3);
}
