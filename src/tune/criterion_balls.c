/* The score where doubles fail. The posterior gives its value and P, and this file the gradient.
 * The radii say when the bits suffice. */
#include <math.h>

#include "core/parallel.h"
#include "core/support.h"
#include "gp/posterior.h"
#include "kernel/matrix.h"
#include "kernel/program/evaluate.h"
#include "linalg/balls.h"
#include "tune/criterion.h"

/* Scores and slopes are wanted to 2^-WANTED_BITS. Those above LARGE are far from any optimum, and
 * their error may grow with them. */
#define WANTED_BITS 30
#define LARGE 1e3
#define LEAST_BITS 112

typedef struct
{
    flat_score *score;
    double *gradient;
    const flat_criterion *c;
    const fmpq *y;
    const double *theta;
    flat_posterior *posterior;
    slong prec;
    flat_array weights; /* a = P y */
    flat_left_out left_out;
    flat_evaluator evaluator;
    arb_mat_t w;    /* P, and then W */
    arb_mat_t sums; /* by row: its share of each slope, without the factor eps^-p */
} balls_job;

/* The longest rows go first, so that the threads end together. */
static void sum_row(void *context, slong index)
{
    balls_job *job = context;
    const flat_program *p = job->evaluator.program;
    slong i = job->c->n - 1 - index;
    flat_row row;
    arb_t slope;
    flat_row_init(&row, &job->evaluator, i);
    arb_init(slope);
    for (slong j = 0; j <= i; j++)
    {
        flat_row_run(&row, j, false);
        for (slong k = 0; k < job->c->kernel->parameter_count; k++)
        {
            flat_value_get_ball(slope, flat_row_value(&row, p->ops + p->derivatives[k]), job->prec);
            arb_addmul(arb_mat_entry(job->sums, i, k), slope, arb_mat_entry(job->w, i, j),
                       job->prec);
        }
    }
    arb_clear(slope);
    flat_row_clear(&row);
}

/* Subtracts factor a b^T from the lower triangle of m. */
static void subtract_outer(arb_mat_t m, const arb_t factor, arb_srcptr a, arb_srcptr b, slong prec)
{
    arb_t scaled;
    arb_init(scaled);
    for (slong i = 0; i < arb_mat_nrows(m); i++)
    {
        arb_mul(scaled, factor, a + i, prec);
        arb_neg(scaled, scaled);
        _arb_vec_scalar_addmul(arb_mat_entry(m, i, 0), b, i + 1, scaled, prec);
    }
    arb_clear(scaled);
}

/* Turns P into twice the W of weigh_errors in criterion.c. There e_i / P_ii is v_i, and u = P v. */
static void weigh_errors(balls_job *job)
{
    slong n = job->c->n, prec = job->prec;
    arb_srcptr a = job->weights.balls, variances = job->left_out.variance.balls;
    arb_ptr v = flat_balls_new(2 * n + 1), u = v + n, factor = u + n;
    arb_mat_t scaled;
    arb_mat_init(scaled, n, n);
    for (slong j = 0; j < n; j++)
    {
        arb_sqr(v + j, variances + j, prec);
        arb_mul(v + j, v + j, a + j, prec);
        arb_rsqrt(factor, variances + j, prec);
        arb_mul(factor, factor, v + j, prec);
        for (slong i = 0; i < n; i++)
            arb_mul(arb_mat_entry(scaled, i, j), arb_mat_entry(job->w, i, j), factor, prec);
    }
    for (slong i = 0; i < n; i++)
        arb_dot(u + i, NULL, 0, arb_mat_entry(job->w, i, 0), 1, v, 1, n, prec);
    flat_balls_mul(job->w, scaled, scaled, prec);
    arb_set_d(factor, 0.5);
    subtract_outer(job->w, factor, u, a, prec);
    subtract_outer(job->w, factor, a, u, prec);
    arb_ui_div(factor, 2, job->left_out.mse.balls, prec);
    arb_mat_scalar_mul_arb(job->w, job->w, factor, prec);
    arb_mat_clear(scaled);
    flat_balls_free(v, 2 * n + 1);
}

/* Returns the ball as a double. *missing rises to the bits that x times `unit` lacks, but no more
 * than doubles the precision. */
static double take(slong *missing, const arb_t x, double unit, slong prec)
{
    double value = arf_get_d(arb_midref(x), ARF_RND_NEAR);
    double error = mag_get_d(arb_radref(x)) * unit / fmax(fabs(value * unit) / LARGE, 1);
    double lacking = isfinite(value) && error < 1e300 ? log2(error) + WANTED_BITS : INFINITY;
    *missing = FLINT_MAX(*missing, (slong) fmin(fmax(lacking, 0), (double) prec));
    return value;
}

static void find_gradient(balls_job *job, slong *missing)
{
    const flat_criterion *c = job->c;
    const flat_program *derived = c->programs + FLAT_DERIVED;
    slong n = c->n, prec = job->prec;
    flat_array precision = {0};
    arb_ptr factor = flat_balls_new(2), sum = factor + 1;
    arb_mat_init(job->w, n, n);
    arb_mat_init(job->sums, n, c->count);
    flat_posterior_precision(&precision, job->posterior);
    for (slong i = 0; i < n; i++)
        _arb_vec_swap(arb_mat_entry(job->w, i, 0), flat_array_at(&precision, i, 0), n);
    arb_one(factor);
    if (c->loo)
        weigh_errors(job);
    else
        subtract_outer(job->w, factor, job->weights.balls, job->weights.balls, prec);
    /* That is 2 W, as a sum over the lower triangle needs it off the diagonal. */
    for (slong i = 0; i < n; i++)
    {
        arb_mul_2exp_si(arb_mat_entry(job->w, i, i), arb_mat_entry(job->w, i, i), -1);
        if (!c->noise)
            arb_set(arb_mat_entry(job->sums, i, c->count - 1), arb_mat_entry(job->w, i, i));
    }
    flat_evaluator_init(&job->evaluator, derived, c->points, c->points, c->eps, job->theta, prec);
    flat_parallel_for(sum_row, job, n,
                      (double) (n * derived->slots[FLAT_OF_BOTH]) * flat_product_cost(prec));
    flat_evaluator_clear(&job->evaluator);
    flat_amplitude(factor, c->eps, c->p, prec);
    for (slong k = 0; k < c->count; k++)
    {
        arb_zero(sum);
        for (slong i = 0; i < n; i++)
            arb_add(sum, sum, arb_mat_entry(job->sums, i, k), prec);
        if (k < c->kernel->parameter_count)
            arb_mul(sum, sum, factor, prec);
        job->gradient[k] = take(missing, sum, fabs(job->theta[k]), prec);
    }
    flat_array_clear(&precision);
    flat_balls_free(factor, 2);
    arb_mat_clear(job->w);
    arb_mat_clear(job->sums);
}

/* The scale is the mean of a_i y_i over the degrees of freedom, or of a_i^2 / P_ii over the rows.
 */
static void find_score(balls_job *job, const arb_t log_likelihood, slong *missing)
{
    const flat_criterion *c = job->c;
    arb_ptr sum = flat_balls_new(2), term = sum + 1;
    flat_posterior_weights(&job->weights, job->posterior);
    if (c->loo)
        flat_posterior_try_leave_one_out(&job->left_out, job->posterior);
    for (slong i = 0; i < c->n; i++)
    {
        if (c->loo)
            arb_mul(term, job->weights.balls + i, job->left_out.variance.balls + i, job->prec);
        else
            arb_set_fmpq(term, job->y + i, job->prec);
        arb_addmul(sum, term, job->weights.balls + i, job->prec);
    }
    job->score->scale = arf_get_d(arb_midref(sum), ARF_RND_NEAR) /
                        (double) (c->loo ? c->n : c->n - c->monomials.count);
    if (c->loo)
        arb_log(sum, job->left_out.mse.balls, job->prec);
    else
        arb_mul_si(sum, log_likelihood, -2, job->prec);
    job->score->value = take(missing, sum, 1, job->prec) * (c->loo ? (double) c->n : 1) / 2;
    flat_balls_free(sum, 2);
}

static flat_status try_score(void *context, slong prec, slong *missing, flat_error *err)
{
    balls_job *job = context;
    flat_posterior *p = job->posterior;
    flat_likelihood likelihood = {0};
    /* The plan says when to give up. Most scores end below the least N of any plan, and need none.
     */
    bool doubtful = job->prec && flat_accepts_zero(prec, flat_zero_digits(0, 0, NULL, NULL));
    flat_status status = doubtful && !p->zero_digits ? flat_posterior_plan(p, NULL, err) : FLAT_OK;
    if (status == FLAT_OK && doubtful && flat_gives_up(prec, p->zero_digits))
        return FLAT_EXHAUSTED;
    if (status != FLAT_OK ||
        (status = flat_posterior_factor(p, job->prec = prec, missing, err)) != FLAT_OK)
        return status;
    flat_posterior_try_likelihood(&likelihood, p);
    bool definite = flat_array_state(&likelihood.value, 0) != FLAT_ABSENT;
    if (definite)
        find_score(job, likelihood.value.balls, missing);
    if (definite && job->gradient && *missing == 0)
        find_gradient(job, missing);
    flat_likelihood_clear(&likelihood);
    return !definite ? FLAT_NO_ANSWER : *missing > 0 ? FLAT_UNDECIDED : FLAT_OK;
}

bool flat_score_in_balls(flat_score *score, double *gradient, const flat_criterion *c,
                         const fmpq *y, const double *theta)
{
    balls_job job = {score, gradient, c, y, theta};
    flat_kernel kernel = *c->kernel;
    flat_problem problem = {&kernel, c->points, .p = {*c->p}, .digits = WANTED_BITS / 3};
    flat_observations o;
    fmpq_t noise;
    fmpq_init(noise);
    kernel.values = theta;
    if (!c->noise)
        flat_number_from_double(noise, theta[c->count - 1], NULL);
    flat_data data = {&(flat_points){c->n, 1, (fmpq *) y}, c->noise ? c->noise : noise,
                      c->noise ? c->n : 1, c->trend};
    flat_status status = flat_observations_init(&o, &problem, &data, NULL);
    if (status == FLAT_OK)
        status = flat_posterior_open(&job.posterior, &problem, &o, c->eps, NULL);
    if (status == FLAT_OK)
        status = flat_climb(try_score, &job, FLINT_MAX(score->bits, LEAST_BITS),
                            5 * (double) c->n * (double) c->n, NULL);
    score->bits = job.prec;
    flat_array_clear(&job.weights);
    flat_left_out_clear(&job.left_out);
    flat_posterior_free(job.posterior);
    flat_observations_clear(&o);
    fmpq_clear(noise);
    return status == FLAT_OK;
}
