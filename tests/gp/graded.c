/* The graded methods against the dense one, and their certificates against spoilt steps. */
#include "spectrum/graded.h"
#include "gp/graded/graded.h"
#include "gp/posterior.h"
#include "kernel/matrix.h"
#include "linalg/eigensolver.h"
#include "suites.h"
#include "tune/criterion.h"

#include <float.h>
#include <math.h>

static void random_problem(fixture *f, const char *kernel, slong n, slong dim, const char *eps,
                           const char *noise)
{
    fixture_init(f, kernel, NULL, eps);
    random_points(&f->points, n, dim);
    fixture_observe(f, random_between(0, 1) ? "0" : "7", noise);
    /* Targets among the sites, or a little outside their box. */
    for (slong i = 0; i < f->at.count * dim; i++)
    {
        fmpq_sub(f->at.x + i, f->points.x + i, f->points.x + i + 4 * dim);
        fmpq_div_2exp(f->at.x + i, f->at.x + i, 3);
        fmpq_add(f->at.x + i, f->at.x + i, f->points.x + i);
    }
}

typedef struct
{
    flat_posterior *p;
    flat_target_moments moments;
    arb_mat_t inverse;
} answer;

/* False if the precision is too low, or another method took over. */
static bool answer_init(answer *a, fixture *f, const flat_observations *o,
                        const flat_method *method, slong prec)
{
    slong missing = 0;
    bool means_only = method == &flat_interpolant_method;
    flat_functionals at = flat_functionals_of(f->data.of, &f->at);
    ASSERT_OK(*f, flat_posterior_open_by(&a->p, NULL, method, &f->problem, o, f->problem.eps.values,
                                         &f->err));
    flat_factorisation *factorisation = &a->p->factorisation;
    flat_posterior_expect(a->p, (flat_demand){.means_only = means_only});
    ASSERT_OK(*f, flat_posterior_plan(a->p, NULL, &f->err));
    prec += method == &flat_dense_method ? 2 * a->p->lost_bits : 0;
    if (flat_factorise(factorisation, prec, &missing, &f->err) != FLAT_OK ||
        factorisation->method != method)
    {
        flat_posterior_free(a->p);
        return false;
    }
    ASSERT_OK(*f, flat_factorisation_moments(&a->moments, factorisation, &a->p->model, &at,
                                             !means_only, !means_only, &f->err));
    if (means_only)
        arb_mat_init(a->inverse, 0, 0);
    else
        flat_factorisation_inverse(a->inverse, factorisation);
    return true;
}

static void answer_clear(answer *a)
{
    flat_target_moments_clear(&a->moments);
    arb_mat_clear(a->inverse);
    flat_posterior_free(a->p);
}

/* The reference is far narrower. With no bits, the ball may be of any width. */
static void assert_holds(const arb_t ball, const arb_t reference, slong bits)
{
    ck_assert_int_ge(arb_rel_accuracy_bits(reference), 200);
    ck_assert(arb_overlaps(ball, reference));
    if (bits)
        ck_assert_int_ge(arb_rel_accuracy_bits(ball), bits);
}

static void assert_all_hold(const arb_mat_t balls, const arb_mat_t reference, slong bits)
{
    for (slong i = 0; i < arb_mat_nrows(balls); i++)
        for (slong j = 0; j < arb_mat_ncols(balls); j++)
            assert_holds(arb_mat_entry(balls, i, j), arb_mat_entry(reference, i, j), bits);
}

static void assert_same(const answer *a, const answer *dense, slong bits)
{
    const flat_factorisation *own = &a->p->factorisation, *other = &dense->p->factorisation;
    assert_all_hold(a->moments.means, dense->moments.means, bits);
    if (own->demand.means_only)
        return;
    assert_all_hold(a->moments.variances, dense->moments.variances, bits);
    assert_all_hold(a->moments.covariance, dense->moments.covariance, bits);
    assert_all_hold(a->moments.weights, dense->moments.weights, bits);
    assert_all_hold(own->solution, other->solution, bits);
    assert_all_hold(a->inverse, dense->inverse, bits);
    assert_holds(own->precision, other->precision, bits);
    assert_holds(own->quadratic, other->quadratic, bits);
    assert_holds(own->logdet, other->logdet, bits);
    ck_assert_int_eq(own->negatives, other->negatives);
}

/* At low precisions the series are short and the corrections few, so the bounds carry weight. */
static void compare(fixture *f, const flat_method *method, slong prec)
{
    flat_observations o;
    answer dense, a;
    ASSERT_OK(*f, flat_observations_init(&o, &f->problem, &f->data, &f->err));
    ck_assert(answer_init(&dense, f, &o, &flat_dense_method, 600));
    for (int k = 0; k < 4; k++)
    {
        bool found = answer_init(&a, f, &o, method, k ? random_between(2, prec / 2) : prec);
        ck_assert(found || k > 0);
        if (!found)
            continue;
        ck_assert_ptr_null(a.p->factorisation.fallback->model);
        assert_same(&a, &dense, k ? 0 : 50);
        answer_clear(&a);
    }
    answer_clear(&dense);
    flat_observations_clear(&o);
}

START_TEST(interpolants_agree_with_the_dense_method)
{
    static const char *const kernels[] = {"gaussian", "3*se(l=2)", "se(l=sqrt(2))*pi"};
    static const char *const eps[] = {"1/2", "0.1", "1e-3", "1e-20"};
    fixture f;
    seed_round(_i);
    slong dim = 1 + _i % 3;
    random_problem(&f, dim == 2 && _i % 2 ? "se(l=[2,7])" : RANDOM_CHOICE(kernels),
                   random_between(8, 24), dim, eps[random_between(dim == 3, 3)], "0");
    compare(&f, &flat_interpolant_method, 100);
    fixture_clear(&f);
}
END_TEST

START_TEST(posteriors_agree_with_the_dense_method)
{
    static const char *const kernels[] = {"gaussian", "iq", "mq", "2*se(l=3)", "imq+gaussian/2"};
    static const char *const noises[] = {"0", "0", "1e-6", "1e-40"};
    fixture f;
    seed_round(_i);
    slong dim = 1 + _i % 3;
    random_problem(&f, kernels[_i % 5], random_between(8, 14), dim,
                   dim == 3                 ? "1e-20"
                   : random_between(0, dim) ? "1e-10"
                                            : "1e-3",
                   RANDOM_CHOICE(noises));
    f.data.trend = random_between(0, 1) ? 0 : random_between(1, 2);
    compare(&f, &flat_graded_method, 320);
    fixture_clear(&f);
}
END_TEST

START_TEST(derivatives_agree_with_the_dense_method)
{
    static const char *const kernels[] = {"gaussian", "iq", "2*se(l=3)"};
    static const char *const operators[][3] = {{"d", "d^3", "sin(x)*d^2-2"},
                                               {"laplacian", "d1*d2", "1+pi*x1*d2"}};
    fixture f;
    flat_operator *op;
    seed_round(_i);
    slong dim = 1 + _i % 2;
    random_problem(&f, kernels[_i % 3], random_between(8, 14), dim,
                   _i % 3 != 1 && _i % 5 ? "0.01" : "1e-10", random_between(0, 2) ? "0" : "1e-20");
    ASSERT_OK(f, flat_operator_parse(&op, RANDOM_CHOICE(operators[dim - 1]), dim, &f.err));
    f.data.of = op;
    f.data.trend = _i % 5 ? 0 : 2;
    compare(&f, &flat_graded_method, 320);
    flat_operator_free(op);
    fixture_clear(&f);
}
END_TEST

/* The noise is far below what doubles can tell from the kernel. */
START_TEST(scores_from_the_series_agree_with_balls)
{
    fixture f;
    flat_kernel *kernel;
    flat_score own = {0}, balls = {0};
    double slopes[2][3], theta[] = {3, 2 + 8 * (_i % 2), 1e-18};
    seed_round(_i);
    random_problem(&f, "se", 60, 1, "1", "0");
    for (slong i = 0; i < f.points.count; i++)
        fmpq_mul(f.y.x + i, f.points.x + i, f.points.x + i);
    ASSERT_OK(f, flat_kernel_parse_free(&kernel, "~1*se(l=~1)", false, &f.err));
    flat_criterion c = {kernel,        &f.points,       f.problem.eps.values,
                        &(fmpq){0, 1}, .trend = _i % 3, .profile = _i == 4};
    flat_criterion_init(&c);
    ck_assert(!flat_score_in_doubles(&own, NULL, &c, f.y.x, theta));
    ck_assert(flat_score_by_series(&own, slopes[0], &c, f.y.x, theta) ||
              LDBL_MANT_DIG == DBL_MANT_DIG);
    ck_assert(flat_criterion_approx_score(&own, slopes[0], &c, f.y.x, theta));
    ck_assert(flat_score_in_balls(&balls, slopes[1], &c, f.y.x, theta));
    ck_assert_double_eq_tol(own.value, balls.value, 1e-5 * fmax(balls.scale, 1));
    ck_assert_double_eq_tol(own.scale / balls.scale, 1, 1e-5);
    for (int k = 0; k < 3; k++)
        ck_assert_double_eq_tol(slopes[0][k] * theta[k], slopes[1][k] * theta[k],
                                1e-2 * fmax(balls.scale, 1));
    flat_criterion_clear(&c);
    flat_kernel_free(kernel);
    fixture_clear(&f);
}
END_TEST

/* A grid, a line in the plane, a rough kernel, and eps past the series' radius. */
START_TEST(what_does_not_fit_goes_to_the_dense_method)
{
    static const char *const cases[][3] = {{"gaussian", "grid(4,4)", "1e-5"},
                                           {"gaussian", "0,0;1,2;2,4;3,6;5,10", "1e-5"},
                                           {"matern(nu=5/2)", "0,1,3,4,7,9", "1e-5"},
                                           {"iq", "0,1,3,4,7,9", "1"}};
    fixture f;
    flat_observations o;
    answer a;
    seed_round(_i);
    fixture_init(&f, cases[_i][0], cases[_i][1], cases[_i][2]);
    fixture_observe(&f, "0", "0");
    ASSERT_OK(f, flat_observations_init(&o, &f.problem, &f.data, &f.err));
    ck_assert(!answer_init(&a, &f, &o, &flat_graded_method, 300));
    ck_assert(!answer_init(&a, &f, &o, &flat_interpolant_method, 300));
    flat_observations_clear(&o);
    fixture_clear(&f);
}
END_TEST

START_TEST(spectra_agree_with_the_direct_factor)
{
    static const char *const kernels[] = {"gaussian", "iq", "mq"};
    fixture f;
    flat_eigen own, direct;
    flat_factor factor;
    arb_mat_t k;
    slong n = 30, missing;
    arb_ptr ones = flat_balls_new(n);
    seed_round(_i);
    random_problem(&f, kernels[_i % 3], n, 2 + _i % 2, "1e-200", "0");
    for (slong i = 0; i < n; i++)
        arb_one(ones + i);
    ck_assert(
        flat_graded_factor(&factor, f.kernel, &f.points, ones, f.problem.eps.values, 100, 6000));
    flat_eigen_init(&own);
    flat_eigen_init(&direct);
    flat_eigen_goal goal = {80, 20};
    ASSERT_OK(f, flat_spectrum_enclose(&own, &f.problem, f.problem.eps.values, &goal, &f.err));
    ASSERT_OK(f, flat_problem_matrix(k, &f.problem, f.problem.eps.values, 10500, &f.err));
    ASSERT_OK(f, flat_eigen_solve_balls(&direct, k, n, &goal, &missing, &f.err));
    for (slong i = 0; i < n; i++)
        assert_agree(own.values + i, direct.values + i, 78);
    flat_factor_clear(&factor);
    flat_eigen_clear(&own);
    flat_eigen_clear(&direct);
    flat_balls_free(ones, n);
    arb_mat_clear(k);
    fixture_clear(&f);
}
END_TEST

/* The spoilt step is a series that stops far too soon. */
START_TEST(a_short_series_widens_the_form)
{
    static const char *const kernels[] = {"gaussian", "iq", "mq"};
    fixture f;
    flat_taylor t[2];
    flat_graded g[2];
    slong n = 9, off = 0;
    arb_ptr ones = flat_balls_new(n);
    seed_round(_i);
    random_problem(&f, kernels[_i % 3], n, 1 + _i % 2, "1e-4", "0");
    for (slong i = 0; i < n; i++)
        arb_one(ones + i);
    for (int k = 0; k < 2; k++)
    {
        ck_assert(flat_taylor_init(t + k, f.kernel, &f.points, f.problem.eps.values, n, false));
        ck_assert(flat_taylor_extend(t + k, k ? 160 : 0, 1, 1000));
        ASSERT_OK(f, flat_graded_init(g + k, t + k, ones, NULL, 300, 300));
    }
    for (slong a = 0; a < n; a++)
        for (slong b = 0; b <= a; b++)
        {
            arb_ptr spoilt = arb_mat_entry(g[0].middle, a, b),
                    sound = arb_mat_entry(g[1].middle, a, b);
            ck_assert_int_lt(flat_mag_exponent(arb_radref(sound)), -100);
            arb_mul_2exp_si(sound, sound,
                            g[1].scale[a] + g[1].scale[b] - g[0].scale[a] - g[0].scale[b]);
            ck_assert(arb_overlaps(spoilt, sound));
            mag_set_ui_2exp_si(arb_radref(spoilt), 1, -100);
            off += !arb_overlaps(spoilt, sound);
        }
    ck_assert_int_gt(off, 0);
    for (int k = 0; k < 2; k++)
    {
        flat_graded_clear(g + k);
        flat_taylor_clear(t + k);
    }
    flat_balls_free(ones, n);
    fixture_clear(&f);
}
END_TEST

/* Sets v to a matrix with entries below 1 that is up to `ulps` from the exact balls. */
static void random_matrix(flat_fixed v, arb_mat_t exact, slong prec, slong ulps)
{
    for (slong i = 0; i < v.rows; i++)
        for (slong j = 0; j < v.columns; j++)
        {
            fmpz *entry = flat_fixed_at(v, i, j);
            fmpz_set_si(entry, random_between(-(1 << 20), 1 << 20));
            fmpz_mul_2exp(entry, entry, (ulong) prec - 21);
            arb_set_fmpz(arb_mat_entry(exact, i, j), entry);
            fmpz_add_si(entry, entry, random_between(0, 1) ? ulps : -ulps);
        }
    arb_mat_scalar_mul_2exp_si(exact, exact, -prec);
}

/* The matrix is off by all that its ulps allow. In odd rounds the true one is singular. */
START_TEST(elimination_encloses_the_true_matrix_or_refuses)
{
    seed_round(_i);
    slong n = random_between(2, 24), rest = random_between(1, 5), prec = 100, off = WORD(1) << 30;
    flat_fixed v = flat_fixed_new(n, n + rest);
    arb_mat_t exact, first, others, c;
    flat_lu lu;
    arb_t entry;
    mag_t ulps;
    arb_init(entry);
    mag_init(ulps);
    arb_mat_init(exact, n, n + rest);
    arb_mat_init(c, n, rest);
    arb_mat_window_init(first, exact, 0, 0, n, n);
    arb_mat_window_init(others, exact, 0, n, n, n + rest);
    random_matrix(v, exact, prec, off);
    for (slong j = 0; _i % 2 && j < n; j++)
        fmpz_add_si(flat_fixed_at(v, 0, j), flat_fixed_at(v, 1, j), random_between(-off, off));
    mag_set_ui(ulps, 2 * (ulong) off);
    ck_assert(flat_lu_init(&lu, v, ulps, prec, random_between(60, prec)) == !(_i % 2));
    ck_assert(arb_mat_solve(c, first, others, 400));
    for (slong k = 0; _i % 2 == 0 && k < n * rest; k++)
    {
        flat_near_entry(entry, &lu.c, k / rest, k % rest);
        ck_assert(arb_contains(entry, arb_mat_entry(c, k / rest, k % rest)));
        ck_assert_int_lt(flat_mag_exponent(arb_radref(entry)), -20);
    }
    flat_lu_clear(&lu);
    arb_mat_window_clear(first);
    arb_mat_window_clear(others);
    arb_mat_clear(exact);
    arb_mat_clear(c);
    arb_clear(entry);
    mag_clear(ulps);
}
END_TEST

/* W V^T (V W V^T)^-1 y. */
static void least_norm_directly(arb_mat_t c, const arb_mat_t v, arb_srcptr root, arb_srcptr y)
{
    slong n = arb_mat_nrows(v), count = arb_mat_ncols(v), prec = 900;
    arb_mat_t weighted, k, x;
    arb_mat_init(weighted, count, n);
    arb_mat_init(k, n, n);
    arb_mat_init(x, n, 1);
    arb_mat_transpose(weighted, v);
    for (slong b = 0; b < 2 * count; b++)
        _arb_vec_scalar_mul(arb_mat_entry(weighted, b / 2, 0), arb_mat_entry(weighted, b / 2, 0), n,
                            root + b / 2, prec);
    arb_mat_mul(k, v, weighted, prec);
    for (slong i = 0; i < n; i++)
        arb_set(arb_mat_entry(x, i, 0), y + i);
    ck_assert(arb_mat_solve(x, k, x, prec));
    arb_mat_mul(c, weighted, x, prec);
    arb_mat_clear(weighted);
    arb_mat_clear(k);
    arb_mat_clear(x);
}

/* Rounds 1, 2 and 3 of every four spoil the inverse, the coupling and the factor in doubles. */
START_TEST(a_spoilt_corrector_fails_and_its_bounds_hold)
{
    seed_round(_i);
    slong n = random_between(3, 12), count = n + 20, lost;
    flat_weighted_system s = {.root = flat_balls_new(count)};
    flat_corrector corrector;
    flat_least_norm found;
    arb_ptr y = flat_balls_new(n + 1), gap = y + n;
    arb_mat_t exact, c;
    mag_t error;
    mag_init(error);
    mag_init(s.far);
    arb_mat_init(exact, n, count);
    arb_mat_init(c, count, 1);
    flat_wide_init(&s.v, n, count, NULL, NULL, 300);
    random_matrix(s.v.right, exact, 300, 1);
    mag_one(s.v.ulps);
    for (slong b = 0; b < count; b++)
    {
        arb_one(s.root + b);
        arb_mul_2exp_si(s.root + b, s.root + b, 2 * (n - b));
        arb_set_si(y + b % n, random_between(1, 1000));
    }
    least_norm_directly(c, exact, s.root, y);
    ck_assert(flat_corrector_init(&corrector, &s));
    double *const spoilt[] = {NULL, corrector.inverse, corrector.coupling, corrector.factor};
    for (slong k = 0; _i % 4 && k < n * (_i % 4 == 2 ? corrector.rest : n); k++)
        spoilt[_i % 4][k] *= 4;
    flat_least_norm_init(&found, &lost, &corrector, y);
    bool refined = flat_least_norm_refine(&found, &corrector, &s, y, -150);
    ck_assert(_i % 4 == 3 || refined == (_i % 4 == 0));
    for (slong b = 0; b < count; b++)
    {
        arb_set(gap, arb_mat_entry(c, b, 0));
        if (b < found.count)
            arb_sub(gap, gap, found.c + b, 900);
        arb_add_error_mag(gap, found.cut);
        mag_add(error, found.rest, found.beyond);
        mag_mul_2exp_si(error, error, 2 * (n - b));
        arb_add_error_mag(gap, b < n ? found.first : error);
        ck_assert(arb_contains_zero(gap));
        ck_assert(!refined || b >= found.count || flat_mag_exponent(arb_radref(gap)) < -60);
    }
    flat_least_norm_clear(&found);
    flat_corrector_clear(&corrector);
    flat_wide_clear(&s.v);
    flat_balls_free(s.root, count);
    flat_balls_free(y, n + 1);
    arb_mat_clear(exact);
    arb_mat_clear(c);
    mag_clear(s.far);
    mag_clear(error);
}
END_TEST

void add_graded_tests(TCase *tests)
{
    tcase_add_loop_test(tests, interpolants_agree_with_the_dense_method, 0, rounds(24));
    tcase_add_loop_test(tests, posteriors_agree_with_the_dense_method, 0, rounds(30));
    tcase_add_loop_test(tests, derivatives_agree_with_the_dense_method, 0, rounds(18));
    tcase_add_loop_test(tests, scores_from_the_series_agree_with_balls, 0, 6);
    tcase_add_loop_test(tests, what_does_not_fit_goes_to_the_dense_method, 0, 4);
    tcase_add_loop_test(tests, spectra_agree_with_the_direct_factor, 0, rounds(4));
    tcase_add_loop_test(tests, a_short_series_widens_the_form, 0, rounds(6));
    tcase_add_loop_test(tests, elimination_encloses_the_true_matrix_or_refuses, 0, rounds(12));
    tcase_add_loop_test(tests, a_spoilt_corrector_fails_and_its_bounds_hold, 0, rounds(12));
}
