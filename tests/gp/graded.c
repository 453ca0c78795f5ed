/* The graded methods against the dense one, and their certificates against spoilt steps. */
#include "spectrum/graded.h"
#include "gp/graded/graded.h"
#include "gp/posterior.h"
#include "gp/stencil.h"
#include "kernel/matrix.h"
#include "linalg/eigensolver.h"
#include "suites.h"
#include "tune/criterion.h"

#include <float.h>
#include <math.h>

static void random_problem(fixture *f, const char *kernel, slong n, slong dim, const char *eps,
                           const char *noise)
{
    fixture_init(f, kernel, nullptr, eps);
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
    ASSERT_OK(*f, flat_posterior_open_by(&a->p, nullptr, method, &f->problem, o,
                                         f->problem.eps.values, &f->err));
    flat_factorisation *factorisation = &a->p->factorisation;
    flat_posterior_expect(a->p, (flat_demand){.means_only = means_only});
    ASSERT_OK(*f, flat_posterior_plan(a->p, nullptr, &f->err));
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
                   dim == 3                           ? "1e-20"
                   : dim == 2 || random_between(0, 1) ? "1e-10"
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
    flat_score own = {}, balls = {};
    double slopes[2][3], theta[] = {3, 2 + 8 * (_i % 2), 1e-18};
    seed_round(_i);
    random_problem(&f, "se", 60, 1, "1", "0");
    for (slong i = 0; i < f.points.count; i++)
        fmpq_mul(f.y.x + i, f.points.x + i, f.points.x + i);
    ASSERT_OK(f, flat_kernel_parse_free(&kernel, "~1*se(l=~1)", false, &f.err));
    flat_criterion c = {kernel,        &f.points,       f.problem.eps.values,
                        &(fmpq){0, 1}, .trend = _i % 3, .profile = _i == 4};
    flat_criterion_init(&c);
    ck_assert(!flat_score_in_doubles(&own, nullptr, &c, f.y.x, theta));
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

/* A stencil's own response is zero, and must stay exactly so. */
START_TEST(a_stencil_is_graded_only_where_that_pays)
{
    static const char *const cases[][2] = {
        {"halton(60, dim=2)", "1e-200"}, {"halton(60, dim=2)", "1"}, {"grid(8,8)", "1e-200"}};
    fixture f;
    flat_stencil_system s;
    flat_stencils found = {};
    slong missing = 0;
    fixture_init(&f, "gaussian", cases[_i][0], cases[_i][1]);
    read_points(&f.at, "0.4,0.3;");
    flat_stencil_goal goal = {.at = &f.at, .trend = 2};
    ASSERT_OK(f, flat_stencil_system_init(&s, &f.problem, &goal, f.problem.eps.values, &f.err));
    const flat_factorisation *chosen = &s.p->factorisation;
    if (_i == 0)
    {
        ASSERT_OK(f, flat_stencils_try(&found, &s, 300, &missing, &f.err));
        ck_assert(arb_mat_is_zero(chosen->solution));
        ck_assert_int_ge(arb_rel_accuracy_bits(found.lebesgue_constant.balls), 100);
    }
    ck_assert_ptr_eq(chosen->method, _i == 0 ? &flat_graded_method : &flat_weights_method);
    flat_stencils_clear(&found);
    flat_stencil_system_clear(&s);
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
        ASSERT_OK(f, flat_graded_init(g + k, t + k, ones, nullptr, 300, 300));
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

/* The same for values and derivatives at targets, against the kernel itself. */
START_TEST(a_short_series_widens_the_targets)
{
    static const char *const kernels[] = {"gaussian", "iq", "3*se(l=2)"};
    static const char *const operators[] = {"1", "d1", "laplacian", "x1*d1^2-3"};
    fixture f;
    flat_taylor t;
    flat_weights w;
    flat_tail tail;
    flat_operator *op;
    arb_mat_t rows, column, truth;
    arb_ptr g = flat_balls_new(4), form = g + 3;
    mag_ptr mass = _mag_vec_init(5), radius = mass + 3, size = mass + 4;
    seed_round(_i);
    random_problem(&f, kernels[_i % 3], 9, random_between(1, 2), "1/50", "0");
    ASSERT_OK(f, flat_operator_parse(&op, operators[_i % 4], f.points.dim, &f.err));
    flat_functionals at = flat_functionals_of(op, &f.at);
    ck_assert(flat_taylor_init(&t, f.kernel, &f.points, f.problem.eps.values, 10, false));
    ck_assert(flat_taylor_extend(&t, 0, 1, 1000) && flat_taylor_reach(radius, &t, &at));
    ck_assert(flat_weights_init(&w, &t, 300));
    flat_tail_init(&tail, &t, &w, radius);
    arb_mat_init(rows, 3, t.count);
    arb_mat_init(column, 3, t.count);
    arb_mat_init(truth, 3, 1);
    arb_one(form);
    ASSERT_OK(f, at.kind->kernel(truth, f.kernel, &at, nullptr, t.eps, form, 300, &f.err));
    flat_taylor_apply(rows, mass, &t, &at, radius, 300);
    flat_taylor_envelope(g, &t, &f.at, 300);
    for (slong k = 0; k < 3 * t.count; k++)
        arb_mul(arb_mat_entry(rows, k % 3, k / 3), arb_mat_entry(rows, k % 3, k / 3),
                w.root + k / 3, 300);
    if (t.gaussian)
        arb_mat_set(column, rows);
    else
        arb_mat_mul(column, rows, w.core, 300);
    for (slong i = 0; i < 3; i++)
    {
        arb_ptr want = arb_mat_entry(truth, i, 0);
        arb_div(want, want, g + i, 300);
        arb_div(want, want, g + i, 300);
        arb_dot(form, nullptr, 0, arb_mat_entry(rows, i, 0), 1, arb_mat_entry(column, i, 0), 1,
                t.count, 300);
        ck_assert(!arb_overlaps(form, want));
        _arb_vec_get_mag(size, arb_mat_entry(rows, i, 0), t.count);
        flat_tail_widen(form, &tail, size, mass + i, size, mass + i);
        ck_assert(arb_is_finite(form) && arb_contains(form, want));
    }
    arb_mat_clear(rows);
    arb_mat_clear(column);
    arb_mat_clear(truth);
    flat_balls_free(g, 4);
    _mag_vec_clear(mass, 5);
    flat_tail_clear(&tail);
    flat_weights_clear(&w);
    flat_taylor_clear(&t);
    flat_operator_free(op);
    fixture_clear(&f);
}
END_TEST

void add_graded_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_short_series_widens_the_targets, 0, rounds(12));
    tcase_add_loop_test(tests, interpolants_agree_with_the_dense_method, 0, rounds(24));
    tcase_add_loop_test(tests, posteriors_agree_with_the_dense_method, 0, rounds(30));
    tcase_add_loop_test(tests, derivatives_agree_with_the_dense_method, 0, rounds(18));
    tcase_add_loop_test(tests, scores_from_the_series_agree_with_balls, 0, 6);
    tcase_add_loop_test(tests, what_does_not_fit_goes_to_the_dense_method, 0, 4);
    tcase_add_loop_test(tests, a_stencil_is_graded_only_where_that_pays, 0, 3);
    tcase_add_loop_test(tests, spectra_agree_with_the_direct_factor, 0, rounds(4));
    tcase_add_loop_test(tests, a_short_series_widens_the_form, 0, rounds(6));
}
