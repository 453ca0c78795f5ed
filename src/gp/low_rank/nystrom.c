#include "gp/low_rank/nystrom.h"

#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/balls.h"

#define STRIP_ENTRIES (WORD(1) << 17)
/* Strips beyond these bytes are computed again when they are needed. */
static constexpr double KEPT_BYTES = 3e8;
/* A sweep may miss its goal by so many bits. Otherwise its poorest sites join the sample. */
static constexpr int SLACK_BITS = 6;
static constexpr int ROUNDS = 4;
static constexpr int POOR_IN_A_ROUND = 256;

static slong site_count(const flat_nystrom *s)
{
    return s->process.sites.points->count;
}

void flat_nystrom_init(flat_nystrom *s, flat_scaled_process process, slong vectors, slong prec)
{
    slong n = process.sites.points->count;
    *s = (flat_nystrom){process, prec, flat_balls_new(n)};
    arb_mat_init(s->whitening, 0, 0);
    arb_mat_init(s->vectors, vectors, n);
    arb_mat_init(s->projections, 0, 0);
    arb_mat_init(s->gram, 0, 0);
    mag_init(s->delta);
    for (slong i = 0; i < n; i++)
        if (i > 0 && fmpq_equal(process.noise + i, process.noise + i - 1))
            arb_set(s->roots + i, s->roots + i - 1);
        else
        {
            arb_set_fmpq(s->roots + i, process.noise + i, prec);
            arb_rsqrt(s->roots + i, s->roots + i, prec);
        }
}

static void drop_strips(flat_nystrom *s)
{
    for (; s->kept_strips > 0; s->kept_strips--)
        arb_mat_clear(s->kept + s->kept_strips - 1);
    flint_free(s->kept);
    s->kept = nullptr;
}

void flat_nystrom_clear(flat_nystrom *s)
{
    drop_strips(s);
    flat_balls_free(s->roots, site_count(s));
    flat_pivots_clear(&s->pivots);
    arb_mat_clear(s->whitening);
    arb_mat_clear(s->vectors);
    arb_mat_clear(s->projections);
    arb_mat_clear(s->gram);
    mag_clear(s->delta);
}

static void reshape(arb_mat_t m, slong rows, slong columns)
{
    arb_mat_clear(m);
    arb_mat_init(m, rows, columns);
}

static flat_functionals pivots_of(const flat_nystrom *s)
{
    return flat_observed_at(&s->pivots.points, s->pivots.operators);
}

static slong strip_rows(slong width)
{
    return FLINT_MAX(4 * width, STRIP_ENTRIES / (width + 8));
}

/* X is as large as the root of the span, and its proof loses the whole span. */
flat_status flat_nystrom_whiten(flat_nystrom *s, slong spare_bits, flat_error *err)
{
    slong rank = s->rank = s->pivots.points.count, span = s->pivots.span;
    slong prec = FLINT_MAX(s->prec, span + 8) + s->pivots.lost + spare_bits +
                 (slong) FLINT_BIT_COUNT((ulong) rank);
    s->width = rank + s->process.model->free;
    s->strip_rows = strip_rows(s->width);
    s->kernel_prec = prec + span / 2;
    reshape(s->whitening, rank, rank);
    if (rank == 0)
        return FLAT_OK;

    flat_functionals pivots = pivots_of(s);
    arb_mat_t k;
    arb_mat_init(k, rank, rank);
    prec += span + 32;
    flat_status status = flat_model_covariance(k, s->process.model, &pivots, &pivots, prec, err);
    if (status == FLAT_OK && !(flat_balls_approx_whitening(s->whitening, k, prec) &&
                               flat_balls_shrink_whitening(s->whitening, k, prec)))
        status = FLAT_UNDECIDED;
    arb_mat_clear(k);
    return status;
}

typedef struct
{
    const flat_nystrom *s;
    arb_mat_struct *rows;
    mag_ptr residuals;
    arb_mat_t prior;
    arb_srcptr roots; /* NULL to leave the rows unscaled */
} rows_job;

static void finish_row(void *context, slong i)
{
    rows_job *job = context;
    const flat_nystrom *s = job->s;
    arb_ptr row = s->width ? arb_mat_entry(job->rows, i, 0) : nullptr;
    if (job->residuals)
    {
        arb_t left;
        arb_init(left);
        arb_dot(left, arb_mat_entry(job->prior, i, 0), 1, row, 1, row, 1, s->rank, s->kernel_prec);
        for (int twice = 0; job->roots && twice < 2; twice++)
            arb_mul(left, left, job->roots + i, MAG_BITS);
        arb_get_mag(job->residuals + i, left);
        arb_clear(left);
    }
    if (job->roots)
        _arb_vec_scalar_mul(row, row, s->width, job->roots + i, s->prec);
}

static flat_status find_rows(rows_job job, const flat_functionals *a, flat_error *err)
{
    const flat_nystrom *s = job.s;
    flat_model *model = s->process.model;
    flat_functionals pivots = pivots_of(s);
    slong count = a->points->count;
    arb_mat_t k, features;
    arb_mat_init(k, count, s->rank);
    arb_mat_init(job.prior, job.residuals ? count : 0, 1);
    flat_status status =
        job.residuals ? flat_model_covariance(job.prior, model, a, nullptr, s->kernel_prec, err)
                      : FLAT_OK;
    if (status == FLAT_OK && s->rank > 0)
        status = flat_model_covariance(k, model, a, &pivots, s->kernel_prec, err);
    if (status == FLAT_OK && s->rank > 0)
    {
        arb_mat_window_init(features, job.rows, 0, 0, count, s->rank);
        flat_balls_mul(features, k, s->whitening, s->kernel_prec);
        arb_mat_window_clear(features);
    }
    if (status == FLAT_OK)
    {
        flat_model_basis(job.rows, s->rank, model, a, s->prec);
        flat_parallel_for(finish_row, &job, count,
                          (double) (3 * s->width + 9) * flat_product_cost(s->prec));
    }
    arb_mat_clear(k);
    arb_mat_clear(job.prior);
    return flat_cancelled() ? FLAT_CANCELLED : status;
}

flat_status flat_nystrom_rows(arb_mat_t res, mag_ptr residuals, const flat_nystrom *s,
                              const flat_functionals *a, flat_error *err)
{
    return find_rows((rows_job){s, res, residuals}, a, err);
}

/* Initialises res. */
static flat_status find_strip(arb_mat_t res, mag_ptr residuals, const flat_nystrom *s, slong first,
                              flat_error *err)
{
    slong rows = FLINT_MIN(s->strip_rows, site_count(s) - first);
    flat_points points;
    flat_functionals sites = flat_functionals_window(&points, &s->process.sites, first, rows);
    arb_mat_init(res, rows, s->width);
    return find_rows((rows_job){s, res, residuals, .roots = s->roots + first}, &sites, err);
}

flat_status flat_nystrom_visit(const flat_nystrom *s, flat_strip_visitor *visit, void *context,
                               flat_error *err)
{
    flat_status status = FLAT_OK;
    for (slong k = 0; k * s->strip_rows < site_count(s) && status == FLAT_OK; k++)
    {
        arb_mat_t fresh;
        bool kept = k < s->kept_strips;
        if (!kept)
            status = find_strip(fresh, nullptr, s, k * s->strip_rows, err);
        if (status == FLAT_OK)
            status = flat_cancelled()
                         ? FLAT_CANCELLED
                         : visit(context, kept ? s->kept + k : fresh, k * s->strip_rows, err);
        if (!kept)
            arb_mat_clear(fresh);
    }
    return status;
}

/* The transpose shares its digits with m, and is released by transposed_clear. */
static void transposed_init(arb_mat_t res, const arb_mat_t m)
{
    arb_mat_init(res, arb_mat_ncols(m), arb_mat_nrows(m));
    for (slong i = 0; i < arb_mat_nrows(m); i++)
        for (slong j = 0; j < arb_mat_ncols(m); j++)
            *arb_mat_entry(res, j, i) = *arb_mat_entry(m, i, j);
}

static void transposed_clear(arb_mat_t m)
{
    for (slong i = 0; i < arb_mat_nrows(m); i++)
        for (slong j = 0; j < arb_mat_ncols(m); j++)
            arb_init(arb_mat_entry(m, i, j));
    arb_mat_clear(m);
}

typedef struct
{
    arb_mat_struct *res;
    const arb_mat_struct *a, *b;
    slong prec;
} dots_job;

static void dot_cell(void *context, slong cell)
{
    const dots_job *job = context;
    slong i = cell / arb_mat_nrows(job->b), j = cell % arb_mat_nrows(job->b);
    arb_dot(arb_mat_entry(job->res, i, j), nullptr, 0, arb_mat_entry(job->a, i, 0), 1,
            arb_mat_entry(job->b, j, 0), 1, arb_mat_ncols(job->a), job->prec);
}

/* res += a b^T. For a few rows, dot products cost less than the way to fixed point. */
static void add_row_products(arb_mat_t res, const arb_mat_t a, const arb_mat_t b, slong prec)
{
    arb_mat_t product;
    arb_mat_init(product, arb_mat_nrows(a), arb_mat_nrows(b));
    if (FLINT_MIN(arb_mat_nrows(a), arb_mat_nrows(b)) > 12)
        flat_balls_mul(product, a, b, prec);
    else
        flat_parallel_for(dot_cell, &(dots_job){product, a, b, prec},
                          arb_mat_nrows(a) * arb_mat_nrows(b),
                          (double) arb_mat_ncols(a) * flat_product_cost(prec));
    arb_mat_add(res, res, product, prec + 16);
    arb_mat_clear(product);
}

void flat_add_product(arb_mat_t res, const arb_mat_t a, const arb_mat_t b, slong prec)
{
    arb_mat_t columns;
    transposed_init(columns, b);
    add_row_products(res, a, columns, prec);
    transposed_clear(columns);
}

static void add_strip(flat_nystrom *s, const arb_mat_t strip, slong first)
{
    arb_mat_t columns, vectors;
    transposed_init(columns, strip);
    add_row_products(s->gram, columns, columns, s->prec);
    if (!arb_mat_is_empty(s->vectors))
    {
        arb_mat_window_init(vectors, s->vectors, 0, first, arb_mat_nrows(s->vectors),
                            first + arb_mat_nrows(strip));
        add_row_products(s->projections, vectors, columns, s->prec);
        arb_mat_window_clear(vectors);
    }
    transposed_clear(columns);
}

/* The poorest site of each run, so that they spread over the data. */
static void note_poor_sites(slong **poor, slong *count, const flat_nystrom *s, mag_srcptr residuals,
                            slong first, slong rows)
{
    slong run = 1 + site_count(s) / POOR_IN_A_ROUND;
    for (slong start = 0; start < rows; start += run)
    {
        slong worst = start;
        for (slong i = start; i < FLINT_MIN(start + run, rows); i++)
            worst = mag_cmp(residuals + i, residuals + worst) > 0 ? i : worst;
        if (mag_cmp_2exp_si(residuals + worst, (slong) s->pivots.tolerance) <= 0)
            continue;
        *poor = flat_grow(*poor, *count, sizeof(slong));
        (*poor)[(*count)++] = first + worst;
    }
}

static double kept_entries(slong prec)
{
    return KEPT_BYTES / ((double) prec / 8 + 64);
}

flat_status flat_nystrom_sweep(flat_nystrom *s, slong **poor, slong *count, flat_error *err)
{
    flat_status status = FLAT_OK;
    mag_ptr residuals = _mag_vec_init(s->strip_rows);
    drop_strips(s);
    reshape(s->gram, s->width, s->width);
    reshape(s->projections, arb_mat_nrows(s->vectors), s->width);
    mag_zero(s->delta);
    for (slong first = 0; first < site_count(s) && status == FLAT_OK; first += s->strip_rows)
    {
        arb_mat_t strip;
        status = find_strip(strip, residuals, s, first, err);
        slong rows = arb_mat_nrows(strip);
        for (slong i = 0; i < rows; i++)
            mag_add(s->delta, s->delta, residuals + i);
        if (status == FLAT_OK)
            add_strip(s, strip, first);
        if (status == FLAT_OK && poor)
            note_poor_sites(poor, count, s, residuals, first, rows);
        if (s->visited_once || (double) (first + rows) * (double) s->width > kept_entries(s->prec))
            arb_mat_clear(strip);
        else
        {
            s->kept = flat_grow(s->kept, s->kept_strips, sizeof *s->kept);
            s->kept[s->kept_strips++] = *strip;
        }
    }
    _mag_vec_clear(residuals, s->strip_rows);
    return status;
}

/* If the rank is too high and the targets take more than their share of it, they are left out. */
static flat_status choose_pivots(flat_nystrom *s, flat_pivot_goal *goal, const slong *poor,
                                 slong count, flat_error *err)
{
    flat_pivots_clear(&s->pivots);
    flat_status status = flat_approx_pivots(&s->pivots, &s->process, goal, poor, count, err);
    slong n = site_count(s), m = goal->targets ? goal->targets->count : 0;
    slong tolerated = goal->most >= n ? 0 : s->pivots.points.count * (m + n / 4) / (m + n);
    if (status != FLAT_DECLINED || s->pivots.at_targets <= tolerated)
        return status;
    goal->targets = nullptr;
    flat_pivots_clear(&s->pivots);
    return flat_approx_pivots(&s->pivots, &s->process, goal, poor, count, err);
}

flat_status flat_nystrom_find(flat_nystrom *s, flat_pivot_goal goal, flat_error *err)
{
    bool has_process = s->process.model->has_process, met = false;
    slong *poor = nullptr, count = 0;
    flat_cut *cut = s->process.model->cut;
    flat_status status = cut ? flat_cut_prepare(cut, s->prec, err) : FLAT_OK;
    if (status != FLAT_OK)
        return status;
    for (slong round = 0; round < ROUNDS && status == FLAT_OK && !met; round++)
    {
        if (has_process)
            status = choose_pivots(s, &goal, poor, count, err);
        if (status == FLAT_OK)
            status = flat_nystrom_whiten(s, 32 * round, err);
        if (status == FLAT_OK)
            status = flat_nystrom_sweep(s, &poor, &count, err);
        double allowed = s->pivots.tolerance + log2((double) site_count(s)) + SLACK_BITS;
        met = mag_cmp_2exp_si(s->delta, (slong) allowed) <= 0;
    }
    flint_free(poor);
    return (status == FLAT_OK && !met) || status == FLAT_UNDECIDED ? FLAT_DECLINED : status;
}

double flat_nystrom_approx_numbers(slong n, slong rank, slong prec)
{
    double m = (double) rank;
    return fmin((double) n * m, kept_entries(prec)) + 8 * m * (double) strip_rows(rank) +
           2 * (double) n;
}
