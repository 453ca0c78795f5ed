/* How well a settled kernel predicts: scores, residuals and the coverage of its intervals. */
#include "core/support.h"
#include "gp/gradient.h"
#include "linalg/balls.h"
#include "tune/fit.h"

/* An interval is the mean +- this many hundredths of a deviation: 95% of a normal law. */
static constexpr int HALF_WIDTH = 196;

#define ARRAYS_OF(v)                                                                               \
    &(v)->mean, &(v)->variance, &(v)->standardised, &(v)->decorrelated, &(v)->mse, &(v)->q2,       \
        &(v)->coverage

typedef struct
{
    flat_fit *fit;
    const flat_settled *s;
} validate_job;

void flat_validation_clear(flat_validation *v)
{
    for (flat_array *const *a = (flat_array *[]){ARRAYS_OF(v), nullptr}; *a; a++)
        flat_array_clear(*a);
}

/* A row with no prediction, or with no variance, is left out. One whose variance cannot be told
 * from zero might count, so it leaves the coverage unknown. */
static void standardise(flat_validation *v, const flat_value *y, const flat_posterior *p)
{
    slong covered = 0, counted = 0, prec = flat_posterior_prec(p);
    arb_ptr z = flat_array_reset(&v->standardised, v->mean.rows, 1);
    arb_ptr coverage = flat_array_reset(&v->coverage, 1, 1);
    bool decided = true, known = true, last_try = flat_posterior_accepts_zero(p);
    arb_t t;
    arb_init(t);
    for (slong i = 0; i < v->mean.rows; i++)
    {
        arb_srcptr variance = v->variance.balls + i;
        bool left_out = v->mean.absent[i] || arb_is_nonpositive(variance);
        if (left_out || (last_try && arb_contains_zero(variance)))
        {
            known &= left_out;
            flat_array_set_absent(&v->standardised, i);
            continue;
        }
        flat_value_get_ball(z + i, y + i, prec);
        arb_sub(z + i, z + i, v->mean.balls + i, prec);
        arb_rsqrt(t, variance, prec);
        arb_mul(z + i, z + i, t, prec);
        arb_mul_ui(t, z + i, 100, prec);
        arb_abs(t, t);
        arb_sub_ui(t, t, HALF_WIDTH, prec);
        decided &= arb_is_nonzero(t) != 0;
        covered += !arb_is_positive(t);
        counted++;
    }
    /* Dividing by 0 leaves a ball that asks for more precision. */
    arb_set_si(coverage, covered);
    arb_div_si(coverage, coverage, decided ? counted : 0, prec);
    if (counted == 0 || !known || (!decided && last_try))
        flat_array_set_absent(&v->coverage, 0);
    arb_clear(t);
}

/* Returns y - mean for the listed rows, or for the first ones. */
static arb_ptr residuals_new(const slong *rows, slong count, const flat_value *y, arb_srcptr mean,
                             slong prec)
{
    arb_ptr residuals = flat_balls_new(count);
    for (slong j = 0; j < count; j++)
    {
        flat_value_get_ball(residuals + j, y + (rows ? rows[j] : j), prec);
        arb_sub(residuals + j, residuals + j, mean + j, prec);
    }
    return residuals;
}

/* Replaces the residuals by L^-1 times them, where L L^T = k: each row's surprise, given those
 * before it. Overwrites k. FLAT_NO_ANSWER: it is singular. */
static flat_status decorrelate(arb_ptr residuals, arb_mat_t k, slong prec)
{
    for (slong j = 0; j < arb_mat_nrows(k); j++)
        if (arb_is_zero(arb_mat_entry(k, j, j)))
            return FLAT_NO_ANSWER;
    return flat_balls_whiten(residuals, k, prec) ? FLAT_OK : FLAT_UNDECIDED;
}

/* Takes over the residuals, which were decorrelated with that outcome. */
static void set_decorrelated(flat_validation *v, const slong *rows, arb_ptr residuals, slong count,
                             flat_status outcome, const flat_posterior *p)
{
    arb_ptr res = flat_array_reset(&v->decorrelated, v->mean.rows, 1);
    bool none = outcome == FLAT_NO_ANSWER || (outcome != FLAT_OK && flat_posterior_accepts_zero(p));
    for (slong i = 0, j = 0; i < v->mean.rows; i++)
        if (j == count || (rows && rows[j] != i) || none)
            flat_array_set_absent(&v->decorrelated, i);
        else if (outcome == FLAT_OK)
            arb_swap(res + i, residuals + j++);
        else
            arb_indeterminate(res + i);
    flat_balls_free(residuals, count);
}

/* The variances are `step` apart. */
static void add_noise(arb_mat_t k, const fmpq *noise, slong step, slong prec)
{
    arb_t variance;
    arb_init(variance);
    for (slong i = 0; i < arb_mat_nrows(k); i++)
    {
        arb_set_fmpq(variance, noise + i * step, prec);
        arb_add(arb_mat_entry(k, i, i), arb_mat_entry(k, i, i), variance, prec);
    }
    arb_clear(variance);
}

/* Fails only if the matrix cannot be had. A fit that needed none goes without, beyond some size. */
static flat_status decorrelate_densely(flat_status *outcome, arb_ptr residuals, flat_posterior *p,
                                       const flat_distinct *d, flat_error *err)
{
    slong n = d->points.count, prec = flat_posterior_prec(p);
    if (n > FLAT_MOST_DENSE_RESIDUALS && p->factorisation.method != &flat_dense_method)
    {
        *outcome = FLAT_NO_ANSWER;
        return FLAT_OK;
    }
    flat_status status = flat_check_room(prec, 4 * (double) n * (double) n, err);
    if (status != FLAT_OK)
        return status;
    flat_functionals rows = flat_values_at(&d->points);
    arb_mat_t k;
    arb_mat_init(k, n, n);
    status = flat_posterior_prior(k, p, &rows, err);
    add_noise(k, d->noise.x, 1, prec);
    if (status == FLAT_OK)
        *outcome = decorrelate(residuals, k, prec);
    arb_mat_clear(k);
    return status;
}

/* The data are decorrelated about the fitted trend, by their prior covariance. */
static flat_status validate_rows(flat_validation *v, flat_posterior *p, flat_error *err)
{
    flat_left_out left_out = {};
    flat_array trend = {};
    flat_distinct d;
    flat_distinct_init(&d, p->o, p->problem.points);
    flat_posterior_try_leave_one_out(&left_out, p);
    flat_validation_clear(v);
    *v =
        (flat_validation){left_out.mean, left_out.variance, .mse = left_out.mse, .q2 = left_out.q2};
    standardise(v, p->factorisation.responses.y, p);
    flat_functionals rows = flat_values_at(&d.points);
    flat_posterior_trend(&trend, p, &rows);
    arb_ptr residuals = residuals_new(d.rows, d.points.count, p->factorisation.responses.y,
                                      trend.balls, flat_posterior_prec(p));
    const flat_factorisation *f = &p->factorisation;
    flat_status outcome = f->method->decorrelate
                              ? f->method->decorrelate(residuals, f, &rows, d.noise.x, err)
                              : FLAT_DECLINED;
    flat_status status = outcome == FLAT_DECLINED
                             ? decorrelate_densely(&outcome, residuals, p, &d, err)
                         : outcome == FLAT_UNDECIDED ? FLAT_OK
                                                     : outcome;
    set_decorrelated(v, d.rows, residuals, d.points.count, outcome, p);
    flat_array_clear(&trend);
    flat_distinct_clear(&d);
    return status;
}

/* Test rows are decorrelated about their prediction, by its covariance. */
static flat_status validate_test(flat_validation *v, flat_posterior *p,
                                 const flat_fit_options *options, flat_error *err)
{
    slong m = options->test_points->count, prec = flat_posterior_prec(p);
    flat_prediction prediction = {};
    flat_targets *targets;
    flat_status status = flat_targets_new(&targets, p, flat_values_at(options->test_points), err);
    if (status == FLAT_OK)
        status = flat_posterior_try_predict(&prediction, p, targets, true, err);
    if (status == FLAT_OK)
    {
        arb_mat_t k;
        arb_mat_init(k, m, m);
        for (slong i = 0; i < m; i++)
            _arb_vec_swap(arb_mat_entry(k, i, 0), flat_array_at(&prediction.covariance, i, 0), m);
        add_noise(k, options->test_noise ? options->test_noise : p->o->noise, !!options->test_noise,
                  prec);
        flat_array_set(&v->mean, &prediction.mean.values);
        flat_array_reset(&v->variance, m, 1);
        flat_value *y = flat_values_new(m);
        for (slong i = 0; i < m; i++)
        {
            arb_set(v->variance.balls + i, arb_mat_entry(k, i, i));
            flat_value_set_rational(y + i, options->test_y + i);
        }
        flat_scores(&v->mse, &v->q2, &v->mean, y, nullptr, p);
        standardise(v, y, p);
        arb_ptr residuals = residuals_new(nullptr, m, y, v->mean.balls, prec);
        set_decorrelated(v, nullptr, residuals, m, decorrelate(residuals, k, prec), p);
        flat_values_free(y, m);
        arb_mat_clear(k);
    }
    flat_prediction_clear(&prediction);
    flat_targets_free(targets);
    return status;
}

static flat_status validate(void *context, flat_posterior *p, flat_error *err)
{
    const validate_job *job = context;
    flat_posterior_dof(&job->fit->dof, p);
    if (job->fit->profile_likelihood)
        flat_posterior_try_profile(job->fit->profile_likelihood, nullptr, p);
    flat_status status = validate_rows(&job->fit->loo, p, err);
    return status == FLAT_OK && job->s->options->test_points
               ? validate_test(&job->fit->test, p, job->s->options, err)
               : status;
}

flat_status flat_fit_validate(flat_fit *fit, const flat_settled *s, slong bits, flat_error *err)
{
    const flat_points *test = s->options->test_points;
    if (s->data.trend > 0 && !fit->profile_likelihood)
        fit->profile_likelihood = flat_alloc(1, sizeof(flat_array));
    const flat_array *arrays[] = {&fit->prediction.mean.values, &fit->prediction.variance.values,
                                  &fit->likelihood.value,       &fit->dof,
                                  ARRAYS_OF(&fit->loo),         ARRAYS_OF(&fit->test),
                                  fit->profile_likelihood,      nullptr};
    double rows = (double) s->problem.points->count, tests = test ? (double) test->count : 0;
    flat_question q = {&s->problem,
                       &s->data,
                       nullptr,
                       &fit->prediction,
                       &fit->likelihood,
                       validate,
                       &(validate_job){fit, s},
                       arrays,
                       8 * rows + tests * (rows + tests)};
    flat_status status = flat_question_answer(&q, bits, err);
    fit->zero_digits = q.zero_digits;
    return status;
}
