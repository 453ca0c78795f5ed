/* The score where doubles fail, on the certified solver. Its radii say when the bits suffice. */
#include <math.h>

#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/matrix.h"
#include "kernel/program/evaluate.h"
#include "linalg/balls.h"
#include "linalg/solver.h"
#include "tune/surface.h"

#define WANTED_BITS 30
#define LEAST_BITS 112

/* A matrix that is not proved nonsingular at this many times the last precision is given up. */
#define PATIENCE 16

typedef struct
{
    flat_score *score;
    double *gradient;
    const flat_surface *s;
    const fmpq *y;
    const double *theta;
    slong most_prec, prec;
    flat_evaluator evaluator;
    arb_mat_t matrix; /* K, then P, then W */
    arb_mat_t sums;   /* by row: its share of the gradient */
    arb_t amplitude;
} balls_job;

/* Fills a row of K, or with the derived program sums a row of the gradient. */
static void run_row(void *context, slong index)
{
    balls_job *job = context;
    const flat_program *p = job->evaluator.program;
    slong i = job->s->n - 1 - index;
    flat_row row;
    arb_t value;
    flat_row_init(&row, &job->evaluator, i);
    arb_init(value);
    for (slong j = 0; j <= i; j++)
    {
        arb_ptr entry = arb_mat_entry(job->matrix, i, j);
        flat_row_run(&row, j, false);
        for (slong k = 0; k < (p->derivatives ? job->s->kernel->parameter_count : 1); k++)
        {
            const flat_op *op = p->ops + (p->derivatives ? p->derivatives[k] : p->value);
            flat_value_get_ball(value, flat_row_value(&row, op), job->prec);
            arb_mul(value, value, job->amplitude, job->prec);
            if (p->derivatives)
                arb_addmul(arb_mat_entry(job->sums, i, k), value, entry, job->prec);
            else
                arb_swap(entry, value);
        }
    }
    arb_clear(value);
    flat_row_clear(&row);
}

static void run_rows(balls_job *job, const flat_program *program)
{
    const flat_surface *s = job->s;
    flat_evaluator_init(&job->evaluator, program, s->points, s->points, s->eps, job->theta,
                        job->prec);
    flat_parallel_for(run_row, job, s->n,
                      (double) (s->n * program->slots[FLAT_OF_BOTH]) *
                          flat_product_cost(job->prec));
    flat_evaluator_clear(&job->evaluator);
}

static void multiply(arb_ptr res, const arb_mat_t m, arb_srcptr v, slong prec)
{
    for (slong i = 0; i < arb_mat_nrows(m); i++)
        arb_dot(res + i, NULL, 0, arb_mat_entry(m, i, 0), 1, v, 1, arb_mat_ncols(m), prec);
}

/* m -= factor a b^T. */
static void subtract_outer(arb_mat_t m, const arb_t factor, arb_srcptr a, arb_srcptr b, slong prec)
{
    arb_t scaled;
    arb_init(scaled);
    for (slong i = 0; i < arb_mat_nrows(m); i++)
    {
        arb_mul(scaled, factor, a + i, prec);
        arb_neg(scaled, scaled);
        _arb_vec_scalar_addmul(arb_mat_entry(m, i, 0), b, arb_mat_ncols(m), scaled, prec);
    }
    arb_clear(scaled);
}

static void condition_on_trend(balls_job *job, arb_t logdet)
{
    const flat_surface *s = job->s;
    slong n = s->n;
    arb_ptr v = flat_balls_new(2 * n + 1), image = v + n, pivot = image + n;
    arb_mat_t column;
    arb_mat_init(column, n, 1);
    for (slong k = 0; k < s->monomials.count; k++)
    {
        flat_monomials_evaluate(column, 0, &s->monomials, &k, 1, &s->centred, job->prec);
        for (slong i = 0; i < n; i++)
            arb_swap(v + i, arb_mat_entry(column, i, 0));
        multiply(image, job->matrix, v, job->prec);
        arb_dot(pivot, NULL, 0, v, 1, image, 1, n, job->prec);
        arb_inv(pivot, pivot, job->prec);
        subtract_outer(job->matrix, pivot, image, image, job->prec);
        arb_log(pivot, pivot, job->prec);
        arb_sub(logdet, logdet, pivot, job->prec);
    }
    arb_mat_clear(column);
    flat_balls_free(v, 2 * n + 1);
}

static flat_status invert(balls_job *job, arb_t logdet, slong *missing)
{
    const flat_surface *s = job->s;
    flat_status status = FLAT_OK;
    flat_solver solver;
    flat_solver_init(&solver);
    run_rows(job, s->programs);
    for (slong i = 0; i < s->n; i++)
    {
        if (s->noise)
            arb_set_fmpq(logdet, s->noise + i, job->prec);
        else
            arb_set_d(logdet, job->theta[s->count - 1]);
        arb_add(arb_mat_entry(job->matrix, i, i), arb_mat_entry(job->matrix, i, i), logdet,
                job->prec);
        for (slong j = 0; j <= i; j++)
            status = arb_is_finite(arb_mat_entry(job->matrix, i, j)) ? status : FLAT_UNDECIDED;
    }
    if (status == FLAT_OK)
        status = flat_solver_factor(&solver, job->matrix, job->prec, missing, NULL);
    if (status == FLAT_OK && solver.negatives > 0)
        status = FLAT_NO_ANSWER;
    if (status == FLAT_OK)
    {
        flat_images units = flat_solver_unit_images(&solver, s->n);
        arb_mat_clear(job->matrix);
        arb_mat_init(job->matrix, s->n, s->n);
        flat_solver_forms(job->matrix, &solver, &units, &units);
        flat_images_free(&units);
        arb_set(logdet, solver.logdet);
        condition_on_trend(job, logdet);
    }
    flat_solver_clear(&solver);
    return status;
}

/* Turns P into the W of surface.c, given a = P y and the leave-one-out errors e. */
static void weigh(balls_job *job, arb_srcptr a, arb_srcptr e, const arb_t squares)
{
    slong n = job->s->n, prec = job->prec;
    arb_ptr v = flat_balls_new(2 * n + 1), u = v + n, factor = u + n;
    arb_one(factor);
    if (job->s->loo)
    {
        arb_mat_t scaled;
        arb_mat_init(scaled, n, n);
        for (slong j = 0; j < n; j++)
        {
            arb_div(v + j, e + j, arb_mat_entry(job->matrix, j, j), prec);
            arb_rsqrt(factor, arb_mat_entry(job->matrix, j, j), prec);
            arb_mul(factor, factor, e + j, prec);
            for (slong i = 0; i < n; i++)
                arb_mul(arb_mat_entry(scaled, i, j), arb_mat_entry(job->matrix, i, j), factor,
                        prec);
        }
        multiply(u, job->matrix, v, prec);
        flat_balls_mul(job->matrix, scaled, scaled, prec);
        arb_mat_clear(scaled);
        arb_set_d(factor, 0.5);
        subtract_outer(job->matrix, factor, u, a, prec);
        subtract_outer(job->matrix, factor, a, u, prec);
        arb_ui_div(factor, 2 * (ulong) n, squares, prec);
        arb_mat_scalar_mul_arb(job->matrix, job->matrix, factor, prec);
    }
    else
        subtract_outer(job->matrix, factor, a, a, prec);
    for (slong i = 0; i < n; i++)
    {
        arb_mul_2exp_si(arb_mat_entry(job->matrix, i, i), arb_mat_entry(job->matrix, i, i), -1);
        if (!job->s->noise)
            arb_set(arb_mat_entry(job->sums, i, job->s->count - 1),
                    arb_mat_entry(job->matrix, i, i));
    }
    flat_balls_free(v, 2 * n + 1);
}

/* Returns the ball as a double. *missing rises to the bits that it lacks, in units of 1/unit. */
static double take(slong *missing, const arb_t x, double unit)
{
    double value = arf_get_d(arb_midref(x), ARF_RND_NEAR);
    double error = mag_get_d(arb_radref(x)) * unit / fmax(fabs(value * unit) * 1e-3, 1);
    double lacking = isfinite(value) && error < 1e300 ? log2(error) + WANTED_BITS : 1e4;
    *missing = FLINT_MAX(*missing, (slong) fmax(lacking, 0));
    return value;
}

static void find_score(balls_job *job, const arb_t logdet, slong *missing)
{
    const flat_surface *s = job->s;
    slong n = s->n, prec = job->prec, freedom = n - s->monomials.count;
    arb_ptr y = flat_balls_new(3 * n + 3), a = y + n, e = a + n, squares = e + n, sum = squares + 1;
    for (slong i = 0; i < n; i++)
        arb_set_fmpq(y + i, job->y + i, prec);
    multiply(a, job->matrix, y, prec);
    for (slong i = 0; i < n; i++)
        arb_div(e + i, a + i, arb_mat_entry(job->matrix, i, i), prec);
    arb_dot(squares, NULL, 0, e, 1, e, 1, n, prec);
    arb_dot(sum, NULL, 0, a, 1, s->loo ? e : y, 1, n, prec);
    job->score->scale = arf_get_d(arb_midref(sum), ARF_RND_NEAR) / (double) (s->loo ? n : freedom);
    if (s->loo)
        arb_log(sum, squares, prec);
    else
        arb_add(sum, sum, logdet, prec);
    double value = take(missing, sum, 1);
    job->score->value = s->loo ? (double) n / 2 * (value - log((double) n))
                               : (value + (double) freedom * log(2 * M_PI)) / 2;
    if (job->gradient && *missing == 0)
    {
        weigh(job, a, e, squares);
        run_rows(job, s->programs + 1);
        for (slong k = 0; k < s->count; k++)
        {
            arb_zero(sum);
            for (slong i = 0; i < n; i++)
                arb_add(sum, sum, arb_mat_entry(job->sums, i, k), prec);
            job->gradient[k] = take(missing, sum, fabs(job->theta[k]));
        }
    }
    flat_balls_free(y, 3 * n + 3);
}

static flat_status try_score(void *context, slong prec, slong *missing, flat_error *err)
{
    balls_job *job = context;
    arb_t logdet;
    (void) err;
    if (prec > job->most_prec)
        return FLAT_NO_ANSWER;
    job->prec = prec;
    arb_init(logdet);
    arb_mat_init(job->matrix, job->s->n, job->s->n);
    arb_mat_init(job->sums, job->s->n, job->s->count);
    flat_amplitude(job->amplitude, job->s->eps, job->s->p, prec);
    flat_status status = invert(job, logdet, missing);
    if (status == FLAT_OK)
        find_score(job, logdet, missing);
    arb_clear(logdet);
    arb_mat_clear(job->matrix);
    arb_mat_clear(job->sums);
    *missing = FLINT_MIN(*missing, prec);
    return status == FLAT_OK && *missing > 0 ? FLAT_UNDECIDED : status;
}

bool flat_score_in_balls(flat_score *score, double *gradient, const flat_surface *s, const fmpq *y,
                         const double *theta)
{
    slong prec = FLINT_MAX(FLINT_ABS(score->bits), LEAST_BITS);
    balls_job job = {score, gradient, s, y, theta, PATIENCE * prec + (s->n < 200 ? 64 * s->n : 0)};
    arb_init(job.amplitude);
    flat_status status = flat_climb(try_score, &job, prec, 5 * (double) s->n * (double) s->n, NULL);
    arb_clear(job.amplitude);
    score->bits = job.prec;
    return status == FLAT_OK;
}
