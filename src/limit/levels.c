/* One group of eigenvalues for each degree, and one for the rough part. */
#include <math.h>

#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/estimate.h"
#include "limit/frame.h"
#include "limit/terms.h"
#include "linalg/balls.h"
#include "linalg/eigensolver.h"
#include "spectrum/eigenvalues.h"

typedef struct
{
    flat_limit *res;
    const flat_grading *grading;
    const flat_points *sites;
    const fmpq *weights;
    const flat_eigen_goal *goal;
    slong most_prec; /* a block that still looks singular here is taken to be so */

    /* Of one attempt. */
    flat_frame frame;
    flat_cholesky factor; /* of H, scaled */
    slong *scale;
    mag_t relative;
    flat_status *statuses;
    slong *missing;
} levels_job;

/* H = C (J + F) C^T with C triangular, so its pivot block is C_jj (J_j + F') C_jj^T, where F' is
 * the same block of J + F less J_j, and |F'| <= 2 |F| if |F| <= 1/2. */
static void pivot_block(arb_mat_t res, const levels_job *job, slong first, slong prec)
{
    const flat_cholesky *c = &job->factor;
    slong size = arb_mat_nrows(res);
    arb_mat_t columns, signed_columns;
    mag_ptr lengths = _mag_vec_init(size);
    mag_t error;
    arb_mat_init(columns, size, size);
    arb_mat_init(signed_columns, size, size);
    mag_init(error);
    for (slong i = 0; i < size; i++)
    {
        for (slong k = 0; k <= i; k++)
        {
            arb_ptr entry = arb_mat_entry(columns, i, k);
            arb_set_fmpz(entry, flat_fixed_at(c->a, first + i, first + k));
            arb_mul_2exp_si(entry, entry, c->exponent[first + k] + job->scale[first + i]);
            arb_mul_si(arb_mat_entry(signed_columns, i, k), entry, c->sign[first + k], prec);
            arb_get_mag(error, entry);
            mag_hypot(lengths + i, lengths + i, error);
        }
        for (slong j = 0; j <= i; j++)
        {
            arb_dot(arb_mat_entry(res, i, j), NULL, 0, arb_mat_entry(signed_columns, i, 0), 1,
                    arb_mat_entry(columns, j, 0), 1, j + 1, prec);
            mag_mul(error, lengths + i, lengths + j);
            mag_mul(error, error, job->relative);
            mag_mul_2exp_si(error, error, 1);
            arb_add_error_mag(arb_mat_entry(res, i, j), error);
        }
    }
    arb_mat_clear(columns);
    arb_mat_clear(signed_columns);
    _mag_vec_clear(lengths, size);
    mag_clear(error);
}

static void solve_degree(void *context, slong index)
{
    const levels_job *job = context;
    const flat_grading *g = job->grading;
    flat_limit *res = job->res;
    slong degree = g->levels - 1 - index, first = g->first_chosen[degree];
    slong size = g->first_chosen[degree + 1] - first;
    if (size == 0)
        return;
    arb_mat_t block;
    flat_eigen e;
    arb_mat_init(block, size, size);
    flat_eigen_init(&e);
    pivot_block(block, job, first, job->frame.prec);
    job->statuses[degree] =
        flat_eigen_solve_balls(&e, block, size, job->goal, job->missing + degree, NULL);
    for (slong i = 0; i < size && job->statuses[degree] == FLAT_OK; i++)
    {
        arb_set(res->terms.values + first + i, e.values + i);
        fmpq_set_si(res->exponents + first + i, 2 * degree, 1);
        res->logs[first + i] = flat_wronskian_is_logarithmic(g->profile, degree);
        for (slong j = 0; job->goal->vectors && j < g->n; j++)
            for (slong k = 0; k < size; k++)
                arb_addmul(arb_mat_entry(res->terms.vectors, first + i, j),
                           arb_mat_entry(e.vectors, i, k),
                           arb_mat_entry(job->frame.q, first + k, j), job->goal->bits + 32);
    }
    arb_mat_clear(block);
    flat_eigen_clear(&e);
}

static flat_status solve_degrees(levels_job *job, slong prec, slong *missing)
{
    const flat_grading *g = job->grading;
    slong rank = flat_grading_rank(g);
    flat_status status = FLAT_UNDECIDED;
    arb_mat_t h;
    flat_frame_coupling(h, &job->frame);
    flat_cholesky_init(&job->factor, rank);
    if (flat_balls_factor_in_order(&job->factor, job->scale, h, prec))
    {
        flat_cholesky_relative_error(job->relative, &job->factor, prec / 2 + 32);
        if (mag_cmp_2exp_si(job->relative, -job->goal->bits) < 0)
            status = FLAT_OK;
        else if (mag_is_finite(job->relative))
            *missing = flat_mag_exponent(job->relative) + job->goal->bits + 64;
    }
    if (status == FLAT_OK)
        flat_parallel_for(solve_degree, job, g->levels, 2e5);
    for (slong degree = 0; degree < g->levels && status == FLAT_OK; degree++)
    {
        status = job->statuses[degree];
        *missing = job->missing[degree];
    }
    flat_cholesky_clear(&job->factor);
    arb_mat_clear(h);
    return status;
}

static flat_status solve_rough(const levels_job *job, slong prec, slong *missing, flat_error *err)
{
    const flat_grading *g = job->grading;
    flat_limit *res = job->res;
    slong n = g->n, next = flat_grading_rank(g);
    arb_mat_t k;
    flat_eigen e;
    arb_mat_init(k, n, n);
    flat_eigen_init(&e);
    flat_status status =
        flat_profile_rough_matrix(k, g->profile, job->sites, job->sites, prec, err);
    if (status == FLAT_OK)
    {
        flat_apply_weights(k, job->weights, prec);
        flat_balls_project_out(k, job->frame.q, prec);
        status = flat_eigen_solve_balls(&e, k, n - next, job->goal, missing, err);
    }
    for (slong i = 0; i < n && status == FLAT_OK; i++)
    {
        if (arb_is_zero(e.values + i))
            continue;
        arb_swap(res->terms.values + next, e.values + i);
        fmpq_set(res->exponents + next, g->profile->order);
        if (job->goal->vectors)
            _arb_vec_swap(arb_mat_entry(res->terms.vectors, next, 0),
                          arb_mat_entry(e.vectors, i, 0), n);
        next++;
    }
    arb_mat_clear(k);
    flat_eigen_clear(&e);
    return status;
}

static flat_status try_levels(void *context, slong prec, slong *missing, flat_error *err)
{
    levels_job *job = context;
    const flat_grading *g = job->grading;
    flat_limit_reset(job->res, g->n, job->goal->vectors);
    flat_status status = flat_frame_init(&job->frame, g, job->weights, g->levels,
                                         FLINT_MAX(g->levels - 1, 0), prec, err);
    if (status == FLAT_OK && g->levels > 0)
        status = solve_degrees(job, prec, missing);
    if (status == FLAT_OK && g->rough_level)
        status = solve_rough(job, prec, missing, err);
    flat_frame_clear(&job->frame);
    if (status == FLAT_UNDECIDED && prec >= job->most_prec)
        return FLAT_FAIL(
            err, FLAT_NO_ANSWER,
            "a leading block of the kernel's expansion is singular on these points, as "
            "far as %ld bits can tell",
            prec);
    return status;
}

slong flat_limit_start_precision(const flat_grading *g, slong levels, const flat_points *sites,
                                 bool rough, slong bits)
{
    slong prec = bits + 96 + 4 * (slong) FLINT_BIT_COUNT((ulong) g->n) + (2 + 3 * g->dim) * levels;
    if (!rough)
        return prec;
    fmpq_t eps;
    fmpq_init(eps);
    fmpq_set_si(eps, 2, 1);
    fmpq_pow_si(eps, eps, (slong) flat_approx_log_flat_eps(g->profile->kernel, sites));
    prec += flat_approx_condition_bits(g->profile->kernel, sites, eps);
    fmpq_clear(eps);
    return prec;
}

flat_status flat_limit_by_levels(flat_limit *res, const flat_kernel *kernel,
                                 const flat_points *sites, const fmpq *weights,
                                 const flat_eigen_goal *goal, flat_error *err)
{
    slong n = sites->count;
    flat_profile profile;
    flat_grading g = {0};
    flat_status status = flat_profile_init(&profile, kernel, sites->dim, n, err);
    if (status == FLAT_OK)
        status = flat_grading_init(&g, &profile, sites, NULL, 0, WORD_MAX, err);
    if (status != FLAT_OK || (g.rough_level && profile.opaque))
    {
        status = FLAT_NO_ANSWER;
        goto cleanup;
    }
    slong prec = flat_limit_start_precision(&g, g.levels, sites, g.rough_level, goal->bits);
    levels_job job = {.res = res,
                      .grading = &g,
                      .sites = sites,
                      .weights = weights,
                      .goal = goal,
                      .most_prec = 3 * prec + flat_tie_bits(goal->digits) +
                                   8 * FLINT_ABS(_fmpz_vec_max_bits(g.integers, n * g.dim)),
                      .scale = flat_alloc(n, sizeof(slong)),
                      .statuses = flat_alloc(g.levels, sizeof(flat_status)),
                      .missing = flat_alloc(g.levels, sizeof(slong))};
    mag_init(job.relative);
    status = flat_climb(try_levels, &job, prec, 8 * (double) n * (double) n, err);
    mag_clear(job.relative);
    flint_free(job.scale);
    flint_free(job.statuses);
    flint_free(job.missing);

    flat_limit_label(res, profile.opaque ? -1 : profile.rough ? profile.regularity : 0, sites, &g);
    res->rate = flat_profile_rate(&profile, g.rough_level ? NULL : &(fmpq){2 * (g.levels - 1), 1});
    res->assumed = profile.assumed;
    res->checked = profile.checked;
cleanup:
    flat_grading_clear(&g);
    flat_profile_clear(&profile);
    return status;
}
