/* The rotation as data, and the three products that both refinement and certificate read. */
#include "linalg/rotation.h"

#include "core/parallel.h"
#include "core/support.h"

void flat_rotation_init(flat_rotation *r, const flat_factor *f)
{
    slong m = f->l.columns;
    *r = (flat_rotation){.w = flat_fixed_new(m, m),
                         .y = flat_fixed_new(m, m),
                         .scale = flat_alloc(m, sizeof(slong)),
                         .q = flat_fixed_new(f->l.rows, m),
                         .gram = flat_fixed_new(m, m),
                         .metric = flat_fixed_new(m, m),
                         .step = flat_fixed_new(m, m),
                         .y_step = flat_fixed_new(m, m)};
}

void flat_rotation_clear(flat_rotation *r)
{
    flat_fixed_free(&r->w);
    flat_fixed_free(&r->y);
    flat_fixed_free(&r->q);
    flat_fixed_free(&r->gram);
    flat_fixed_free(&r->metric);
    flat_fixed_free(&r->step);
    flat_fixed_free(&r->y_step);
    flint_free(r->scale);
}

typedef struct
{
    flat_rotation *r;
    const flat_factor *f;
    slong shift;
} rescale_job;

static void rescale_row(void *context, slong i)
{
    const rescale_job *job = context;
    for (slong j = 0; j < job->r->w.columns; j++)
    {
        slong gap = job->f->scale[i] - job->r->scale[j];
        fmpz *larger = flat_fixed_at(gap >= 0 ? job->r->y : job->r->w, i, j);
        fmpz *smaller = flat_fixed_at(gap >= 0 ? job->r->w : job->r->y, i, j);
        if (job->shift)
            flat_shift(larger, larger, job->shift);
        flat_shift(smaller, larger, -FLINT_ABS(gap));
    }
}

static void rescale(flat_rotation *r, const flat_factor *f, slong prec)
{
    rescale_job job = {r, f, prec - r->prec};
    flat_parallel_for(rescale_row, &job, r->w.rows, 30 * (double) r->w.rows);
    r->prec = prec;
}

void flat_rotation_measure(flat_rotation *r, const flat_factor *f, slong prec)
{
    rescale(r, f, prec);
    flat_fixed q = flat_fixed_transpose(r->q), w = flat_fixed_transpose(r->w);
    flat_fixed_mul(r->q, f->l, flat_fixed_transpose(r->y),
                   (flat_product){.shift = f->prec, .stoppable = true});
    flat_fixed_mul(r->gram, q, q, (flat_product){.shift = prec, .lower = true, .stoppable = true});
    flat_fixed_mul(
        r->metric, w, w,
        (flat_product){.shift = prec, .signs = f->sign, .lower = true, .stoppable = true});
}

void flat_rotation_advance_vectors(flat_rotation *r)
{
    if (!r->deferred)
        return;
    flat_fixed old = flat_fixed_new(r->q.rows, r->q.columns);
    flat_fixed_shift(old, r->q, 0);
    flat_fixed_mul(r->q, old, flat_fixed_transpose(r->y_step),
                   (flat_product){.shift = r->prec, .accumulate = 1});
    flat_fixed_free(&old);
}

slong flat_rotation_precision(slong n, slong bits)
{
    return bits + 2 * (slong) FLINT_BIT_COUNT((ulong) n) + 12;
}
