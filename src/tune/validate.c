/* How well a settled kernel predicts: scores, residuals and the coverage of its intervals. */
#include "core/support.h"
#include "gp/gradient.h"
#include "linalg/balls.h"
#include "tune/fit.h"

/* An interval is the mean +- this many hundredths of a deviation: 95% of a normal law. */
#define HALF_WIDTH 196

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
    for (flat_array *const *a = (flat_array *[]){ARRAYS_OF(v), NULL}; *a; a++)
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

/* Sets v->decorrelated to L^-1 (y - mean), where L L^T = k: each row's surprise, given those before
 * it. They belong to the listed rows, or to all. Overwrites k. */
static void decorrelate(flat_validation *v, const slong *rows, const flat_value *y, arb_srcptr mean,
                        arb_mat_t k, const flat_posterior *p)
{
    slong count = arb_mat_nrows(k), prec = flat_posterior_prec(p);
    arb_ptr res = flat_array_reset(&v->decorrelated, v->mean.rows, 1),
            residuals = flat_balls_new(count);
    bool singular = false;
    for (slong j = 0; j < count; j++)
    {
        flat_value_get_ball(residuals + j, y + (rows ? rows[j] : j), prec);
        arb_sub(residuals + j, residuals + j, mean + j, prec);
        singular |= arb_is_zero(arb_mat_entry(k, j, j)) != 0;
    }
    bool proved = !singular && flat_balls_whiten(residuals, k, prec);
    for (slong i = 0, j = 0; i < v->mean.rows; i++)
        if (j == count || (rows && rows[j] != i) ||
            (!proved && (singular || flat_posterior_accepts_zero(p))))
            flat_array_set_absent(&v->decorrelated, i);
        else if (proved)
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

/* The data are decorrelated about the fitted trend, by their prior covariance. */
static flat_status validate_rows(flat_validation *v, flat_posterior *p, flat_error *err)
{
    flat_left_out left_out = {0};
    flat_array trend = {0};
    flat_distinct d;
    arb_mat_t k;
    flat_distinct_init(&d, p->o, p->problem.points);
    arb_mat_init(k, d.points.count, d.points.count);
    flat_posterior_try_leave_one_out(&left_out, p);
    flat_validation_clear(v);
    *v =
        (flat_validation){left_out.mean, left_out.variance, .mse = left_out.mse, .q2 = left_out.q2};
    standardise(v, p->factorisation.responses.y, p);
    flat_functionals rows = flat_values_at(&d.points);
    flat_status status = flat_posterior_prior(k, p, &rows, err);
    add_noise(k, d.noise.x, 1, flat_posterior_prec(p));
    flat_posterior_trend(&trend, p, &rows);
    if (status == FLAT_OK)
        decorrelate(v, d.rows, p->factorisation.responses.y, trend.balls, k, p);
    flat_array_clear(&trend);
    flat_distinct_clear(&d);
    arb_mat_clear(k);
    return status;
}

/* Test rows are decorrelated about their prediction, by its covariance. */
static flat_status validate_test(flat_validation *v, flat_posterior *p,
                                 const flat_fit_options *options, flat_error *err)
{
    slong m = options->test_points->count, prec = flat_posterior_prec(p);
    flat_prediction prediction = {0};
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
        flat_scores(&v->mse, &v->q2, &v->mean, y, NULL, p);
        standardise(v, y, p);
        decorrelate(v, NULL, y, v->mean.balls, k, p);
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
        flat_posterior_try_profile(job->fit->profile_likelihood, NULL, p);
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
                                  fit->profile_likelihood,      NULL};
    double rows = (double) (s->problem.points->count + (test ? test->count : 0));
    flat_question q = {&s->problem,
                       &s->data,
                       NULL,
                       &fit->prediction,
                       &fit->likelihood,
                       validate,
                       &(validate_job){fit, s},
                       arrays,
                       rows * rows};
    flat_status status = flat_question_answer(&q, bits, err);
    fit->zero_digits = q.zero_digits;
    return status;
}
