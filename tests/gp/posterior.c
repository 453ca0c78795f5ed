/* The posterior through its typed calls, and its two seams. */
#include "gp/posterior.h"
#include "points/points.h"
#include "suites.h"

static flat_posterior *posterior_of(fixture *f)
{
    flat_posterior *p;
    ASSERT_OK(*f, flat_posterior_new(&p, &f->problem, &f->data, f->problem.eps.values, &f->err));
    return p;
}

static void observe(fixture *f, const char *kernel, const char *x, const char *y, const char *at,
                    const char *eps)
{
    fixture_init(f, kernel, x, eps);
    read_points(&f->y, y);
    read_points(&f->at, at);
    f->data = (flat_data){.y = &f->y};
}

static void assert_value(const flat_array *a, slong cell, slong numerator, ulong denominator)
{
    fmpq_t x;
    fmpq_init(x);
    fmpq_set_si(x, numerator, denominator);
    ck_assert_int_eq(flat_array_state(a, cell), FLAT_ENCLOSED);
    assert_encloses(a->balls + cell, x, 66);
    fmpq_clear(x);
}

/* Brownian motion through (1, 2) and (3, 6) is a bridge before each point, and free after the last.
 */
START_TEST(brownian_motion_has_its_closed_forms)
{
    fixture f;
    flat_prediction r = {};
    flat_left_out left = {};
    flat_likelihood l = {};
    observe(&f, "brownian", "1,3", "2,6", "3/2,2,3,5", "1");
    flat_posterior *p = posterior_of(&f);
    ASSERT_OK(f, flat_posterior_predict(&r, p, &f.at, true, &f.err));
    assert_value(&r.mean.values, 0, 3, 1);
    assert_value(&r.mean.values, 3, 6, 1);
    assert_value(&r.variance.values, 0, 3, 8);
    assert_value(&r.variance.values, 3, 2, 1);
    assert_value(&r.covariance, 1, 1, 4);
    ck_assert_int_eq(flat_array_state(&r.variance.values, 2), FLAT_ZERO);
    /* A data point lies between these two, which makes them independent for no reason that shows.
     */
    ck_assert_int_eq(flat_array_state(&r.covariance, 3), FLAT_BOUNDED);
    ck_assert_int_lt(flat_ball_exponent(r.covariance.balls + 3), -1000);

    ASSERT_OK(f, flat_posterior_leave_one_out(&left, p, &f.err));
    assert_value(&left.mean, 1, 2, 1);
    assert_value(&left.variance, 0, 2, 3);
    assert_value(&left.mse, 0, 8, 1);

    /* The increments 2 and 4 have the variances 1 and 2. */
    arb_t expected;
    arb_init(expected);
    arb_const_pi(expected, 200);
    arb_sqr(expected, expected, 200);
    arb_mul_ui(expected, expected, 8, 200);
    arb_log(expected, expected, 200);
    arb_add_ui(expected, expected, 12, 200);
    arb_div_si(expected, expected, -2, 200);
    ASSERT_OK(f, flat_posterior_likelihood(&l, p, &f.err));
    assert_agree(l.value.balls, expected, 66);
    arb_clear(expected);
    flat_prediction_clear(&r);
    flat_left_out_clear(&left);
    flat_likelihood_clear(&l);
    flat_posterior_free(p);
    fixture_clear(&f);
}
END_TEST

/* Five points on a line: iq diverges off it like 1 / (894 eps^2), and is a polynomial along it. */
START_TEST(a_limit_has_values_that_diverge_or_are_absent)
{
    fixture f;
    flat_prediction r = {};
    observe(&f, "iq", "0,0;1,0;2,0;3,0;4,0", "1,0,0,0,0", "0,1;5,0", "0");
    fmpq_set_si(f.problem.p, 10, 1);
    flat_posterior *p = posterior_of(&f);
    ASSERT_OK(f, flat_posterior_predict(&r, p, &f.at, true, &f.err));
    ck_assert_int_eq(flat_array_state(&r.mean.values, 0), FLAT_DIVERGENT);
    ck_assert(r.mean.orders[0].known && fmpq_cmp_si(r.mean.orders[0].power, -2) == 0 &&
              !r.mean.orders[1].known);
    assert_value(&r.mean.coefficients, 0, 1, 894);
    assert_value(&r.mean.values, 1, 1, 1);
    ck_assert_int_eq(flat_array_state(&r.covariance, 1), FLAT_ABSENT);
    ck_assert(!flat_posterior_assumptions(p).coefficient);
    flat_prediction_clear(&r);
    flat_posterior_free(p);
    fixture_clear(&f);
}
END_TEST

START_TEST(no_answer_and_no_proof_have_different_statuses)
{
    fixture f;
    flat_posterior *p;
    flat_likelihood l = {};
    observe(&f, _i ? "radial(cos(r))" : "cosine", "0,1,2", "1,2,0", "0", "1");
    flat_status status = flat_posterior_new(&p, &f.problem, &f.data, f.problem.eps.values, &f.err);
    ck_assert_int_eq(_i ? flat_posterior_likelihood(&l, p, &f.err) : status,
                     _i ? FLAT_EXHAUSTED : FLAT_NO_ANSWER);
    flat_posterior_free(p);
    fixture_clear(&f);
}
END_TEST

/* A second method, from Arb's own inverse of the bordered matrix. It serves definite models. */
static int factorisations;

static flat_status rows_of(arb_mat_t res, flat_model *m, const flat_functionals *a, slong prec)
{
    arb_mat_t process;
    arb_mat_window_init(process, res, 0, 0, a->points->count, m->o->n);
    flat_status status = flat_model_covariance(process, m, a, &m->o->observed, prec, nullptr);
    arb_mat_window_clear(process);
    flat_model_basis(res, m->o->n, m, a, prec);
    return status;
}

static flat_status invert(flat_factorisation *f, slong *missing, flat_error *)
{
    const flat_observations *o = f->model->o;
    slong size = o->n + f->model->free;
    arb_mat_struct *m = f->state = flat_alloc(1, sizeof *m);
    arb_mat_t y;
    *missing = 0;
    factorisations++;
    arb_mat_init(m, size, size);
    arb_mat_init(y, size, 1);
    rows_of(m, f->model, &o->observed, f->prec);
    for (slong i = 0; i < o->n; i++)
    {
        flat_model_noise(f->logdet, f->model, i, f->prec);
        arb_add(arb_mat_entry(m, i, i), arb_mat_entry(m, i, i), f->logdet, f->prec);
        flat_value_get_ball(arb_mat_entry(y, i, 0), f->responses.mean + i, f->prec);
        for (slong k = o->n; k < size; k++)
            arb_set(arb_mat_entry(m, k, i), arb_mat_entry(m, i, k));
    }
    arb_mat_det(f->logdet, m, f->prec);
    arb_abs(f->logdet, f->logdet);
    arb_log(f->logdet, f->logdet, f->prec);
    f->negatives = f->model->free;
    bool inverted = arb_mat_inv(m, m, f->prec);
    arb_mat_mul(f->solution, m, y, f->prec);
    arb_zero(f->quadratic);
    for (slong i = 0; i < o->n; i++)
    {
        arb_set(f->precision + i, arb_mat_entry(m, i, i));
        arb_addmul(f->quadratic, arb_mat_entry(y, i, 0), arb_mat_entry(f->solution, i, 0), f->prec);
    }
    arb_mat_clear(y);
    return inverted ? FLAT_OK : FLAT_UNDECIDED;
}

static flat_status multiply_out(flat_target_moments *res, const flat_factorisation *f,
                                flat_model *part, const flat_functionals *targets, flat_error *err)
{
    slong size = arb_mat_nrows(f->solution), count = targets->points->count;
    arb_mat_t v, w;
    arb_mat_init(v, count, size);
    arb_mat_init(w, count, size);
    flat_status status = rows_of(v, part, targets, f->prec);
    arb_mat_mul(res->means, v, f->solution, f->prec);
    arb_mat_mul(w, v, f->state, f->prec);
    for (slong i = 0; i < count; i++)
        arb_dot(arb_mat_entry(res->variances, i, 0), nullptr, 0, arb_mat_entry(v, i, 0), 1,
                arb_mat_entry(w, i, 0), 1, size, f->prec);
    arb_mat_clear(v);
    arb_mat_clear(w);
    return status == FLAT_OK ? flat_moments_from_explained(res, part, targets, f->prec, err)
                             : status;
}

static void free_inverse(void *state)
{
    arb_mat_clear(state);
    flint_free(state);
}

static const flat_method by_inverse = {"inverse", nullptr, invert, multiply_out,
                                       .release = free_inverse};

START_TEST(another_method_gives_the_same_answers_from_one_factorisation)
{
    fixture f;
    flat_observations o;
    flat_prediction r[2] = {};
    flat_left_out left[2] = {};
    flat_likelihood l[2] = {};
    seed_round(_i);
    fixture_init(&f, "matern(nu=3/2)", nullptr, _i % 2 ? "0" : "2");
    random_points(&f.points, 6, random_between(1, 2));
    fixture_observe(&f, _i % 2 ? "3" : "0", "0.3");
    f.data.trend = _i % 3;
    factorisations = 0;
    ASSERT_OK(f, flat_observations_init(&o, &f.problem, &f.data, &f.err));
    for (int k = 0; k < 2; k++)
    {
        flat_posterior *p;
        ASSERT_OK(f, flat_posterior_open_by(&p, nullptr, k ? &by_inverse : nullptr, &f.problem, &o,
                                            f.problem.eps.values, &f.err));
        ASSERT_OK(f, flat_posterior_plan(p, nullptr, &f.err));
        ASSERT_OK(f, flat_posterior_predict(r + k, p, &f.points, false, &f.err));
        ASSERT_OK(f, flat_posterior_leave_one_out(left + k, p, &f.err));
        ASSERT_OK(f, flat_posterior_likelihood(l + k, p, &f.err));
        ASSERT_OK(f, flat_posterior_predict(r + k, p, &f.at, false, &f.err));
        flat_posterior_free(p);
    }
    ck_assert_int_eq(factorisations, 1);
    for (slong i = 0; i < f.at.count; i++)
    {
        assert_agree(r[0].mean.values.balls + i, r[1].mean.values.balls + i, 66);
        assert_agree(r[0].variance.values.balls + i, r[1].variance.values.balls + i, 66);
    }
    assert_agree(left[0].mse.balls, left[1].mse.balls, 66);
    bool split = l[0].finite_part.rows > 0;
    assert_agree((split ? l[0].finite_part : l[0].value).balls,
                 (split ? l[1].finite_part : l[1].value).balls, 66);
    for (int k = 0; k < 2; k++)
    {
        flat_prediction_clear(r + k);
        flat_left_out_clear(left + k);
        flat_likelihood_clear(l + k);
    }
    flat_observations_clear(&o);
    fixture_clear(&f);
}
END_TEST

/* A second functional, f(x) - f(0) on a line, for a diagonal or against point values. */
static fmpq zero = {0, 1};
static const flat_points origin = {1, 1, &zero};

static flat_status rise_kernel(arb_mat_t res, const flat_kernel *kernel, const flat_functionals *a,
                               const flat_functionals *b, const fmpq_t eps, arb_srcptr factor,
                               slong prec, flat_error *err)
{
    slong m = a->points->count;
    flat_points rows;
    arb_mat_t k;
    flat_points_join(&rows, a->points, &origin);
    arb_mat_init(k, m + 1, b ? b->points->count : m + 1);
    flat_status status =
        flat_kernel_matrix(k, kernel, &rows, b ? b->points : &rows, eps, factor, prec, err);
    for (slong i = 0; i < m; i++)
    {
        _arb_vec_sub(arb_mat_entry(k, i, 0), arb_mat_entry(k, i, 0), arb_mat_entry(k, m, 0),
                     arb_mat_ncols(k), prec);
        if (b)
            _arb_vec_set(arb_mat_entry(res, i, 0), arb_mat_entry(k, i, 0), b->points->count);
        else
            arb_sub(arb_mat_entry(res, i, 0), arb_mat_entry(k, i, i), arb_mat_entry(k, i, m), prec);
    }
    arb_mat_clear(k);
    flat_points_clear(&rows);
    return status;
}

static void rise_monomial(flat_value *res, const int *exponents, const flat_functionals *a, slong i,
                          slong prec)
{
    flat_point_values.monomial(res, exponents, a, i, prec);
    if (*exponents == 0)
        flat_value_set_fraction(res, 0, 1);
}

START_TEST(another_functional_gives_the_moments_of_its_combination)
{
    static const flat_functional_kind rise = {rise_kernel, nullptr, rise_monomial};
    fixture f;
    flat_prediction values = {}, rises = {};
    flat_targets *targets;
    seed_round(_i);
    fixture_init(&f, "matern(nu=5/2)", "1,2,4,5", _i % 2 ? "0" : "1/2");
    fixture_observe(&f, _i < 2 ? "4" : "5", "0.1");
    read_points(&f.at, "2,0");
    flat_posterior *p = posterior_of(&f);
    ASSERT_OK(f, flat_posterior_predict(&values, p, &f.at, true, &f.err));
    ASSERT_OK(f, flat_targets_new(&targets, p,
                                  (flat_functionals){&rise, &(flat_points){1, 1, f.at.x}}, &f.err));
    ASSERT_OK(f, flat_posterior_try_predict(&rises, p, targets, false, &f.err));
    arb_t expected;
    arb_init(expected);
    arb_dot_si(expected, nullptr, 0, values.mean.values.balls, 1, (slong[]){1, -1}, 1, 2, 300);
    assert_agree(rises.mean.values.balls, expected, 50);
    arb_dot_si(expected, nullptr, 0, values.covariance.balls, 1, (slong[]){1, -1, -1, 1}, 1, 4,
               300);
    assert_agree(rises.variance.values.balls, expected, 50);
    arb_clear(expected);
    flat_prediction_clear(&values);
    flat_prediction_clear(&rises);
    flat_targets_free(targets);
    flat_posterior_free(p);
    fixture_clear(&f);
}
END_TEST

/* In the limit, two of 0, 1, 3 are drawn with odds as their squared distance: 1, 9 and 4. */
START_TEST(point_processes_and_paths_have_typed_results)
{
    fixture f;
    flat_point_process process = {};
    flat_paths drawn = {};
    observe(&f, "gaussian", "0,1,3", "5,7,11", "1,2,4", "0");
    flat_dpp_options options = {2, &(flat_subset){(slong[]){0, 2}, 2}, 1, 3, 1};
    ASSERT_OK(f, flat_dpp_enclose(&process, &f.problem, &zero, &options, &f.err));
    assert_value(&process.probabilities, 0, 9, 14);
    assert_value(&process.inclusion, 1, 5, 14);
    ck_assert(process.sample_count == 3 && process.samples[2].count == 2);

    /* With p = 0 nothing is left to chance, and each path is the line through the data. */
    f.data.at = &f.at;
    ASSERT_OK(f, flat_sample_enclose(&drawn, &f.problem, &f.data, &zero,
                                     &(flat_sample_options){2, 1}, &f.err));
    assert_value(&drawn.paths, 3, 9, 1);
    assert_value(&drawn.mean, 2, 13, 1);
    flat_point_process_clear(&process);
    flat_paths_clear(&drawn);
    fixture_clear(&f);
}
END_TEST

void add_posterior_tests(TCase *tests)
{
    tcase_add_test(tests, brownian_motion_has_its_closed_forms);
    tcase_add_test(tests, a_limit_has_values_that_diverge_or_are_absent);
    tcase_add_loop_test(tests, no_answer_and_no_proof_have_different_statuses, 0, 2);
    tcase_add_loop_test(tests, another_method_gives_the_same_answers_from_one_factorisation, 0,
                        rounds(12));
    tcase_add_loop_test(tests, another_functional_gives_the_moments_of_its_combination, 0, 4);
    tcase_add_test(tests, point_processes_and_paths_have_typed_results);
}
