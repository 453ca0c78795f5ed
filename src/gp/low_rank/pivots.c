#include "gp/low_rank/pivots.h"

#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"

static constexpr int FIRST_SAMPLE = 64;
static constexpr int SAMPLED_FOR_A_PIVOT = 4;
/* The sites outside the sample have larger residuals than those in it. */
static constexpr int MARGIN_BITS = 3;
static constexpr int GUARD_BITS = 18;
static constexpr int MOST_LOST_BITS = 4096;

/* The sites and then the targets, in an order whose every beginning fills their space. */
typedef struct
{
    const flat_scaled_process *process;
    const flat_points *targets;
    const fmpq *target_noise;
    slong count, dim;
    double *x, *distance; /* squared, to the sample; negative in it */
    slong *order, taken, farthest;
    uint64_t random;
} pool;

static const fmpq *point_of(const pool *p, slong i)
{
    const flat_points *sites = p->process->sites.points;
    return i < sites->count ? flat_points_at(sites, i)
                            : flat_points_at(p->targets, i - sites->count);
}

static void scale_axis(pool *p, slong axis)
{
    double reach = 0, *x = p->x + axis * p->count;
    for (slong i = 0; i < p->count; i++)
    {
        x[i] = flat_rational_gap(point_of(p, i) + axis, point_of(p, 0) + axis);
        x[i] = isfinite(x[i]) ? x[i] : 0;
        reach = fmax(reach, fabs(x[i]));
    }
    for (slong i = 0; reach > 0 && i < p->count; i++)
        x[i] /= reach;
}

static void pool_init(pool *p, const flat_scaled_process *process, const flat_points *targets)
{
    slong n = process->sites.points->count, dim = process->sites.points->dim;
    slong count = n + (targets ? targets->count : 0);
    *p = (pool){process,
                targets,
                process->noise,
                count,
                dim,
                flat_alloc(count * dim, sizeof(double)),
                flat_alloc(count, sizeof(double)),
                flat_alloc(count, sizeof(slong)),
                .random = FLAT_USUAL_SEED};
    for (slong axis = 0; axis < dim; axis++)
        scale_axis(p, axis);
    for (slong i = 0; i < count; i++)
        p->distance[i] = INFINITY;
    for (slong i = 1; targets && i < n; i++)
        if (!fmpq_equal(process->noise + i, p->target_noise) &&
            fmpq_cmp(process->noise + i, p->target_noise) < 0)
            p->target_noise = process->noise + i;
}

static void pool_clear(pool *p)
{
    flint_free(p->x);
    flint_free(p->distance);
    flint_free(p->order);
}

static void take(pool *p, slong new)
{
    if (p->distance[new] < 0)
        return;
    p->order[p->taken++] = new;
    p->distance[new] = -1;
    double most = -1;
    for (slong i = 0; i < p->count; i++)
    {
        double square = 0;
        for (const double *x = p->x; x < p->x + p->dim * p->count; x += p->count)
            square += (x[i] - x[new]) * (x[i] - x[new]);
        p->distance[i] = square < p->distance[i] ? square : p->distance[i];
        if (p->distance[i] > most)
            most = p->distance[p->farthest = i];
    }
}

/* Random members see what distances do not: periods, and several operators at one point. */
static void grow_sample(pool *p, slong size)
{
    for (slong step = 1; p->taken < size && !flat_cancelled(); step++)
        take(p, step % 4 ? p->farthest : (slong) (flat_random_next(&p->random) % (ulong) p->count));
}

static void select_members(flat_pivots *res, const pool *p, const slong *members, slong count)
{
    const flat_functionals *sites = &p->process->sites;
    flat_pivots_clear(res);
    flat_points_init(&res->points, count, p->dim);
    res->operators = flat_alloc(count, sizeof(flat_operator *));
    for (slong k = 0; k < count; k++)
    {
        for (slong axis = 0; axis < p->dim; axis++)
            fmpq_set(flat_points_at(&res->points, k) + axis, point_of(p, members[k]) + axis);
        if (members[k] < sites->points->count)
            res->operators[k] = flat_operator_at(sites, members[k]);
    }
}

/* The factorisation on one sample. Only midpoints are read. */
typedef struct
{
    flat_model *model;
    flat_pivots sample;
    flat_functionals all;
    slong size, prec, lost, rank;
    slong top; /* the variances are below 2^top */
    double *log_noise;
    double *heights; /* by step: log2 of the largest scaled residual */
    slong *chosen;
    arb_mat_t residual, column, factor;
    arb_t root; /* 1 / sqrt(pivot) */
} search;

static void search_init(search *s, const pool *p, slong room)
{
    slong size = p->taken, n = p->process->sites.points->count;
    *s = (search){.model = p->process->model,
                  .size = size,
                  .log_noise = flat_alloc(size, sizeof(double)),
                  .heights = flat_alloc(room + 1, sizeof(double)),
                  .chosen = flat_alloc(room + 1, sizeof(slong))};
    select_members(&s->sample, p, p->order, size);
    s->all = flat_observed_at(&s->sample.points, s->sample.operators);
    for (slong k = 0; k < size; k++)
        s->log_noise[k] = flat_rational_approx_log2(
            p->order[k] < n ? p->process->noise + p->order[k] : p->target_noise);
    arb_mat_init(s->residual, size, 1);
    arb_mat_init(s->column, 1, size);
    arb_mat_init(s->factor, size, room);
    arb_init(s->root);
}

static void search_clear(search *s)
{
    flat_pivots_clear(&s->sample);
    flint_free(s->log_noise);
    flint_free(s->heights);
    flint_free(s->chosen);
    arb_mat_clear(s->residual);
    arb_mat_clear(s->column);
    arb_mat_clear(s->factor);
    arb_clear(s->root);
}

/* Names the next pivot, and returns its height. */
static double look(search *s)
{
    double *top = s->heights + s->rank;
    *top = -INFINITY;
    for (slong k = 0; k < s->size; k++)
    {
        arb_srcptr left = arb_mat_entry(s->residual, k, 0);
        if (arf_sgn(arb_midref(left)) > 0 && flat_ball_approx_log2(left) - s->log_noise[k] > *top)
            *top = flat_ball_approx_log2(left) - s->log_noise[s->chosen[s->rank] = k];
    }
    return *top;
}

/* The variances if `one` is NULL, and else its covariances. Their error would pass for rank, so it
 * is kept near the working precision. */
static flat_status evaluate(arb_mat_t res, search *s, const flat_functionals *one, flat_error *err)
{
    for (; s->lost <= MOST_LOST_BITS; s->lost += FLINT_MAX(s->lost, 16))
    {
        flat_status status = flat_model_covariance(res, s->model, one ? one : &s->all,
                                                   one ? &s->all : nullptr, s->prec + s->lost, err);
        if (status != FLAT_OK && status != FLAT_UNDECIDED)
            return status;
        slong radius = -FLAT_HUGE_EXPONENT, top = one ? s->top : radius;
        for (slong k = 0; k < s->size; k++)
        {
            arb_srcptr entry = arb_mat_entry(res, one ? 0 : k, one ? k : 0);
            radius = FLINT_MAX(radius, flat_mag_exponent(arb_radref(entry)));
            top = one ? top : FLINT_MAX(top, flat_ball_exponent(entry));
        }
        s->top = top;
        if (status == FLAT_OK &&
            radius <= FLINT_MAX(top - s->prec + GUARD_BITS / 2, -FLAT_HUGE_EXPONENT))
            return FLAT_OK;
    }
    return FLAT_DECLINED;
}

static void eliminate_row(void *context, slong k)
{
    const search *s = context;
    arb_ptr row = arb_mat_entry(s->factor, k, 0), left = arb_mat_entry(s->residual, k, 0);
    arf_ptr entry = arb_midref(row + s->rank);
    arb_approx_dot(row + s->rank, arb_mat_entry(s->column, 0, k), 1, row, 1,
                   arb_mat_entry(s->factor, s->chosen[s->rank], 0), 1, s->rank, s->prec);
    arf_mul(entry, entry, arb_midref(s->root), s->prec, ARF_RND_DOWN);
    arf_submul(arb_midref(left), entry, entry, s->prec, ARF_RND_DOWN);
}

static flat_status eliminate(search *s, flat_error *err)
{
    slong pivot = s->chosen[s->rank];
    flat_points point;
    flat_functionals one = flat_functionals_window(&point, &s->all, pivot, 1);
    flat_status status = evaluate(s->column, s, &one, err);
    if (status != FLAT_OK)
        return status;
    arf_rsqrt(arb_midref(s->root), arb_midref(arb_mat_entry(s->residual, pivot, 0)), s->prec,
              ARF_RND_DOWN);
    flat_parallel_for(eliminate_row, s, s->size,
                      (double) (s->rank + 8) * flat_product_cost(s->prec) / 3);
    arb_zero(arb_mat_entry(s->residual, pivot, 0));
    s->rank++;
    return flat_cancelled() ? FLAT_CANCELLED : FLAT_OK;
}

/* Sets the tolerance and the precision from the largest variance. */
static flat_status start(search *s, flat_pivots *res, const flat_pivot_goal *goal, slong n,
                         flat_error *err)
{
    flat_status status = FLAT_OK;
    s->prec = goal->bits + GUARD_BITS;
    for (int pass = 0; pass < 2 && status == FLAT_OK; pass++)
    {
        status = evaluate(s->residual, s, nullptr, err);
        double top = status == FLAT_OK ? look(s) : 0;
        top = top > -INFINITY ? top : 0;
        if (fabs(top) > FLAT_MAX_PRECISION)
            return FLAT_DECLINED;
        res->tolerance = fmin(top, goal->relative ? top : -log2((double) n)) - (double) goal->bits;
        res->span = (slong) (top - res->tolerance) + MARGIN_BITS;
        s->prec = res->span + GUARD_BITS;
    }
    return status;
}

/* The rank that the whole span seems to take, if the bits gained grow as a power of the rank. A
 * kernel of a short length scale gains none at first. */
static double approx_final_rank(const search *s, slong span)
{
    double half = s->heights[0] - s->heights[s->rank / 2];
    double gained = s->heights[0] - s->heights[s->rank];
    if (gained < 8)
        return 5 * (double) s->rank;
    double power = 1 / log2(fmin(fmax(gained / fmax(half, 1), 1.01), 4));
    return 0.8 * (double) s->rank * pow((double) span / gained, power);
}

/* *found is false if the sample is too small for the rank, and then *next_size is larger. */
static flat_status search_sample(bool *found, slong *next_size, flat_pivots *res, const pool *p,
                                 const flat_pivot_goal *goal, flat_error *err)
{
    slong room = FLINT_MIN(p->taken / (p->taken < p->count ? SAMPLED_FOR_A_PIVOT : 1), goal->most);
    bool hopeless = false;
    search s;
    search_init(&s, p, room);
    flat_status status = start(&s, res, goal, p->process->sites.points->count, err);
    while (status == FLAT_OK && !(*found = look(&s) < res->tolerance - MARGIN_BITS))
    {
        hopeless = s.rank == goal->most || (s.rank > goal->sure && s.rank % 16 == 0 &&
                                            approx_final_rank(&s, res->span) > (double) goal->most);
        if (hopeless || s.rank == room)
            break;
        status = eliminate(&s, err);
    }
    if (status == FLAT_OK && !*found)
        *next_size =
            (slong) (SAMPLED_FOR_A_PIVOT *
                     fmin(fmax(1.5 * approx_final_rank(&s, res->span), 1.5 * (double) (room + 1)),
                          4 * (double) (room + 4)));
    res->lost = s.lost;
    if (goal->watched < s.rank)
        res->drop = (slong) (s.heights[0] - s.heights[goal->watched]);
    for (slong k = 0; k < s.rank; k++)
        s.chosen[k] = p->order[s.chosen[k]];
    select_members(res, p, s.chosen, s.rank);
    res->at_targets = 0;
    for (slong k = 0; k < s.rank; k++)
        res->at_targets += s.chosen[k] >= p->process->sites.points->count;
    search_clear(&s);
    return hopeless ? FLAT_DECLINED : status;
}

flat_status flat_approx_pivots(flat_pivots *res, const flat_scaled_process *process,
                               const flat_pivot_goal *goal, const slong *wanted, slong count,
                               flat_error *err)
{
    *res = (flat_pivots){};
    flat_status status = FLAT_OK;
    bool found = false;
    pool p;
    pool_init(&p, process, goal->targets);
    for (slong k = 0; k < count; k++)
        take(&p, wanted[k]);
    for (slong size = FIRST_SAMPLE; status == FLAT_OK && !found;)
    {
        grow_sample(&p, FLINT_MIN(size + count, p.count));
        status =
            flat_cancelled() ? FLAT_CANCELLED : search_sample(&found, &size, res, &p, goal, err);
    }
    pool_clear(&p);
    return status;
}

void flat_pivots_clear(flat_pivots *pivots)
{
    flat_points_clear(&pivots->points);
    flint_free(pivots->operators);
    pivots->operators = nullptr;
}
