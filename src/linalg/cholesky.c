/* Blocked and in fixed point, so the numbers shorten by themselves as the pivots fall. */
#include "linalg/cholesky.h"

#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"

/* A pivot within this many bits of the rounding error is noise. */
static constexpr int NOISE_BITS = 40;
/* How far a pivot may outgrow the first of its panel. */
static constexpr int GROWTH_BITS = 8;

typedef struct
{
    flat_cholesky *c;
    slong n;
    slong start;    /* columns start..rank-1 are finished but not yet subtracted from the rest */
    slong fraction; /* they hold G 2^(fraction - unit/2) */
    slong panels;
    slong noise;
    fmpz *diagonal; /* the rest's diagonal with the panel subtracted; it only guides pivoting */
    fmpz *column;
} progress;

void flat_cholesky_init(flat_cholesky *c, slong n)
{
    *c = (flat_cholesky){.a = flat_fixed_new(n, n),
                         .exponent = flat_alloc(n, sizeof(slong)),
                         .sign = flat_alloc(n, sizeof(int)),
                         .pivot = flat_alloc(n, sizeof(flat_pivot))};
    mag_init(c->ulps);
    mag_init(c->error);
    for (slong i = 0; i < n; i++)
        c->pivot[i].row = i;
}

void flat_cholesky_clear(flat_cholesky *c)
{
    flat_fixed_free(&c->a);
    flint_free(c->exponent);
    flint_free(c->sign);
    flint_free(c->pivot);
    mag_clear(c->ulps);
    mag_clear(c->error);
}

typedef struct
{
    flat_cholesky *c;
    const arb_mat_struct *k;
} load_job;

static void load_row(void *context, slong i)
{
    const load_job *job = context;
    for (slong j = 0; j <= i; j++)
        arf_get_fmpz_fixed_si(flat_fixed_at(job->c->a, i, j),
                              arb_midref(arb_mat_entry(job->k, i, j)), job->c->unit);
}

bool flat_cholesky_set(flat_cholesky *c, const arb_mat_t k, slong prec)
{
    mag_t size, largest;
    mag_init(size);
    mag_init(largest);
    for (slong i = 0; i < c->a.rows; i++)
        for (slong j = 0; j <= i; j++)
        {
            arb_get_mag(size, arb_mat_entry(k, i, j));
            mag_max(largest, largest, size);
            mag_max(c->ulps, c->ulps, arb_radref(arb_mat_entry(k, i, j)));
        }
    slong top = mag_is_zero(largest) ? 0 : flat_mag_exponent(largest);
    bool usable = FLINT_ABS(top) < FLAT_HUGE_EXPONENT / 4;
    if (usable)
    {
        c->unit = FLINT_MAX(top - prec, flat_mag_exponent(c->ulps) - 2);
        c->unit -= c->unit & 1;
        mag_mul_2exp_si(c->ulps, c->ulps, -c->unit);
        mag_add_ui(c->ulps, c->ulps, 1);
        load_job job = {c, k};
        flat_parallel_for(load_row, &job, c->a.rows, 25 * (double) c->a.rows);
    }
    mag_clear(size);
    mag_clear(largest);
    return usable;
}

static fmpz *symmetric_at(const progress *p, slong i, slong j)
{
    return flat_fixed_at(p->c->a, FLINT_MAX(i, j), FLINT_MIN(i, j));
}

static flat_fixed panel_rows(const progress *p, slong first, slong count)
{
    return flat_fixed_window(p->c->a, first, p->start, count, p->c->rank - p->start);
}

static void subtract_panel(progress *p)
{
    slong k = p->c->rank, rest = p->n - k;
    if (k > p->start)
    {
        flat_fixed panel = panel_rows(p, k, rest);
        flat_fixed_mul(flat_fixed_window(p->c->a, k, k, rest, rest), panel, panel,
                       (flat_product){2 * p->fraction, p->c->sign + p->start, true, -1});
        p->panels++;
    }
    p->start = k;
    for (slong i = k; i < p->n; i++)
        fmpz_set(p->diagonal + i, symmetric_at(p, i, i));
}

/* Exchanges row and column i with the next to be eliminated. */
static void bring_forward(progress *p, slong i)
{
    slong k = p->c->rank;
    for (slong j = 0; j < p->n; j++)
        if (j != k && j != i)
            fmpz_swap(symmetric_at(p, k, j), symmetric_at(p, i, j));
    fmpz_swap(symmetric_at(p, k, k), symmetric_at(p, i, i));
    fmpz_swap(p->diagonal + k, p->diagonal + i);
    flat_pivot moved = p->c->pivot[k];
    p->c->pivot[k] = p->c->pivot[i];
    p->c->pivot[i] = moved;
}

static void form_column_entry(void *context, slong offset)
{
    const progress *p = context;
    slong k = p->c->rank, i = k + offset;
    flat_fixed_dot(p->column + i, panel_rows(p, i, 1), panel_rows(p, k, 1), p->c->sign + p->start);
    flat_shift(p->column + i, p->column + i, -2 * p->fraction);
    fmpz_sub(p->column + i, symmetric_at(p, i, k), p->column + i);
}

static void form_column(progress *p)
{
    slong k = p->c->rank;
    flat_parallel_for(form_column_entry, p, p->n - k,
                      (double) (k - p->start + 1) * flat_product_cost(2 * p->fraction));
}

static bool pivot_is_signal(const progress *p)
{
    return flat_bits(p->column + p->c->rank) > p->noise;
}

static bool pivot_is_stable(const progress *p)
{
    slong k = p->c->rank;
    return pivot_is_signal(p) &&
           FLINT_ABS(_fmpz_vec_max_bits(p->column + k, p->n - k)) <= flat_bits(p->column + k) + 1;
}

/* Adds +-(row and column j) to the next, with the sign that enlarges its diagonal entry. */
static void mix(progress *p, slong j)
{
    slong k = p->c->rank;
    fmpz *corner = symmetric_at(p, k, k), *across = symmetric_at(p, j, k);
    fmpz_add(corner, corner, symmetric_at(p, j, j));
    int sign = fmpz_sgn(corner) * fmpz_sgn(across) < 0 ? -1 : 1;
    (sign > 0 ? fmpz_addmul_ui : fmpz_submul_ui)(corner, across, 2);
    for (slong i = 0; i < p->n; i++)
        if (i != k)
            (sign > 0 ? fmpz_add : fmpz_sub)(symmetric_at(p, k, i), symmetric_at(p, k, i),
                                             symmetric_at(p, j, i));
    p->c->pivot[k].partner = p->c->pivot[j].row;
    p->c->pivot[k].partner_sign = sign;
    p->c->mixed = true;
}

/* Searches the whole rest for its largest entry. False if that is noise. */
static bool pivot_on_largest_entry(progress *p)
{
    slong k = p->c->rank, row = k, column = k;
    subtract_panel(p);
    for (slong i = k; i < p->n; i++)
        for (slong j = k; j <= i; j++)
            if (fmpz_cmpabs(symmetric_at(p, i, j), symmetric_at(p, row, column)) > 0)
            {
                row = i;
                column = j;
            }
    if (flat_bits(symmetric_at(p, row, column)) <= p->noise)
        return false;
    bring_forward(p, column);
    if (row != column)
        mix(p, row);
    form_column(p);
    return true;
}

/* Leaves the next column of the Schur complement in p->column. False if there is no pivot. */
static bool choose_pivot(progress *p, bool pivoting)
{
    slong k = p->c->rank, best = k;
    for (slong i = k + 1; pivoting && i < p->n; i++)
        if (fmpz_cmpabs(p->diagonal + i, p->diagonal + best) > 0)
            best = i;
    bring_forward(p, best);
    form_column(p);
    if (!pivoting)
        return pivot_is_signal(p);
    return pivot_is_stable(p) || pivot_on_largest_entry(p);
}

static void divide_entry(void *context, slong offset)
{
    const progress *p = context;
    slong k = p->c->rank, i = k + 1 + offset;
    fmpz *g = symmetric_at(p, i, k), *scratch = p->column + i;
    flat_shift(scratch, scratch, 2 * p->fraction);
    fmpz_tdiv_q(g, scratch, symmetric_at(p, k, k));
    if (p->c->sign[k] < 0)
        fmpz_neg(g, g);
    /* Far fewer bits would often do, but cancellation may later expose any of them. */
    fmpz_mul(scratch, g, g);
    flat_shift(scratch, scratch, -2 * p->fraction);
    (p->c->sign[k] > 0 ? fmpz_sub : fmpz_add)(p->diagonal + i, p->diagonal + i, scratch);
}

/* The root g_kk is below 2^(2 fraction), so g_ik g_kk misses the column by less than an ulp, and
 * g_kk^2 misses the pivot by less than three. */
static void eliminate(progress *p)
{
    flat_cholesky *c = p->c;
    slong k = c->rank, bits = flat_bits(p->column + k);
    if (bits > 2 * p->fraction)
        subtract_panel(p);
    if (k == p->start)
        p->fraction = (bits + GROWTH_BITS + 1) / 2;
    c->sign[k] = fmpz_sgn(p->column + k);
    c->exponent[k] = c->unit / 2 - p->fraction;
    fmpz *root = symmetric_at(p, k, k);
    fmpz_abs(root, p->column + k);
    flat_shift(root, root, 2 * p->fraction);
    fmpz_sqrt(root, root);
    flat_parallel_for(divide_entry, p, p->n - k - 1, 4 * flat_product_cost(bits));
    c->rank++;

    /* A panel shares one fixed point, which wastes bits once its pivots have fallen far. */
    slong width = 8 + (slong) sqrt((double) (p->n - k));
    if (c->rank - p->start >= width || 8 * bits < 11 * p->fraction)
        subtract_panel(p);
}

static void bound_error(const progress *p)
{
    flat_cholesky *c = p->c;
    slong rest = p->n - c->rank;
    mag_t left_over;
    mag_init(left_over);
    /* Mixing adds up at most four errors in an entry. */
    mag_add_ui(c->error, c->ulps, (ulong) (FLAT_PRODUCT_ULPS * p->panels + 4));
    mag_mul_ui(c->error, c->error, (ulong) p->n * (c->mixed ? 4 : 1));
    flat_fixed_norm(left_over, flat_fixed_window(c->a, c->rank, c->rank, rest, rest), 1);
    mag_add(c->error, c->error, left_over);
    mag_mul_2exp_si(c->error, c->error, c->unit);
    mag_clear(left_over);
}

void flat_cholesky_run(flat_cholesky *c, slong max_rank, bool pivoting)
{
    slong n = c->a.rows;
    progress p = {.c = c,
                  .n = n,
                  .noise = NOISE_BITS + FLINT_MAX(flat_mag_exponent(c->ulps), 0),
                  .diagonal = flat_alloc(n, sizeof(fmpz)),
                  .column = flat_alloc(n, sizeof(fmpz))};
    subtract_panel(&p);
    while (c->rank < FLINT_MIN(n, max_rank) && !flat_cancelled() && choose_pivot(&p, pivoting))
        eliminate(&p);
    subtract_panel(&p);
    bound_error(&p);
    _fmpz_vec_clear(p.diagonal, n);
    _fmpz_vec_clear(p.column, n);
}

slong flat_cholesky_scale(const flat_cholesky *c, slong k)
{
    return c->exponent[k] + flat_bits(flat_fixed_at(c->a, k, k));
}

typedef struct
{
    flat_fixed l;
    const flat_cholesky *c;
    slong prec;
} columns_job;

static void scale_row(void *context, slong i)
{
    const columns_job *job = context;
    for (slong k = 0; k < FLINT_MIN(i + 1, job->c->rank); k++)
        flat_shift(flat_fixed_at(job->l, i, k), flat_fixed_at(job->c->a, i, k),
                   job->prec + job->c->exponent[k] - flat_cholesky_scale(job->c, k));
}

void flat_cholesky_columns(flat_fixed l, const flat_cholesky *c, slong prec)
{
    columns_job job = {l, c, prec};
    flat_parallel_for(scale_row, &job, l.rows, 25 * (double) l.rows);
}
