#include "series/elimination.h"

#include "core/support.h"

/* A coefficient is taken as zero only below 2^(-prec/2). Each pivot may cancel some bits. */
static constexpr int LEAST_PRECISION = 1024;
static constexpr int BITS_PER_PIVOT = 32;

/* A sum or product of rationals, with its gcds, costs about this many products of that length. */
static constexpr int GCD_PRODUCTS = 20;

void flat_elimination_init(flat_elimination *e, slong size, slong leading, slong rows, slong order,
                           slong prec, double seconds)
{
    *e = (flat_elimination){
        size,
        leading,
        rows,
        {order, FLINT_MAX(prec, LEAST_PRECISION + BITS_PER_PIVOT * leading), true},
        .seconds = seconds};
    e->a = flat_series_new(rows * size, &e->context);
    e->column = flat_series_new(rows, &e->context);
    e->reciprocal = flat_series_new(size, &e->context);
    e->pivots = flat_alloc(2 * size, sizeof(slong));
    e->step_of = e->pivots + size;
    for (slong i = 0; i < size; i++)
        e->step_of[i] = size;
}

void flat_elimination_clear(flat_elimination *e)
{
    flat_series_free(e->a, e->rows * e->size);
    flat_series_free(e->column, e->rows);
    flat_series_free(e->reciprocal, e->size);
    flint_free(e->pivots);
}

bool flat_elimination_for(flat_elimination *e, flat_task task, void *context, slong count)
{
    e->contexts = flat_alloc(count, sizeof(flat_series_context));
    for (slong i = 0; i < count; i++)
        e->contexts[i] = e->context;
    if (!e->context.too_short && !e->context.failed)
        e->context.failed = !flat_parallel_try(task, context, count, 2e4 * (double) e->size);
    for (slong i = 0; i < count; i++)
    {
        e->context.assumed |= e->contexts[i].assumed;
        e->context.too_short |= e->contexts[i].too_short;
        e->context.failed |= e->contexts[i].failed;
    }
    flint_free(e->contexts);
    return !e->context.too_short && !e->context.failed;
}

/* The longest rows come first, which balances the threads. */
static void eliminate_row(void *context, slong index)
{
    const flat_elimination *e = context;
    slong i = e->rows - 1 - index, k = e->pivots[e->step];
    if (i < e->size && e->step_of[i] <= e->step)
        return;
    flat_series *multiplier = flat_elimination_at(e, i, k);
    flat_series_mul(multiplier, e->column + i, e->reciprocal + k, e->contexts + index);
    for (slong j = 0; j <= FLINT_MIN(i, e->size - 1); j++)
        if (e->step_of[j] > e->step)
        {
            flat_series_submul(flat_elimination_at(e, i, j), multiplier, e->column + j,
                               e->contexts + index);
            flat_series_find_leading(flat_elimination_at(e, i, j), e->contexts + index);
        }
}

/* The diagonal entry of least degree, or -1 if none has a term. In a semidefinite matrix no entry
 * is of lower degree than that, so the multipliers stay bounded as eps -> 0. */
static slong choose_pivot(const flat_elimination *e)
{
    slong best = -1;
    for (slong i = 0; i < (e->step < e->leading ? e->leading : e->size); i++)
    {
        const flat_series *diagonal = flat_elimination_at(e, i, i);
        if (e->step_of[i] == e->size && diagonal->count > 0 &&
            (best < 0 || fmpq_cmp(diagonal->terms->degree,
                                  flat_elimination_at(e, best, best)->terms->degree) < 0))
            best = i;
    }
    return best;
}

/* On scattered sites the rationals grow with every step, and their gcds take nearly all the time.
 */
static double step_seconds(const flat_elimination *e)
{
    double products = 0;
    for (slong i = 0; i < e->rows; i++)
        for (slong k = 0; (i >= e->size || e->step_of[i] > e->step) && k < e->column[i].count; k++)
        {
            const flat_value *v = &e->column[i].terms[k].coefficient;
            products +=
                v->exact ? GCD_PRODUCTS * flat_product_cost((slong) fmpq_height_bits(v->rational))
                         : (double) e->column[i].count / 4 * flat_product_cost(e->context.prec);
        }
    return 1e-9 * products * (double) (e->size - e->step);
}

bool flat_elimination_run(flat_elimination *e, slong steps)
{
    const fmpq minus_one = {-1, 1};
    for (e->step = 0; e->step < steps; e->step++)
    {
        slong k = e->pivots[e->step] = choose_pivot(e);
        e->context.too_short |= k < 0;
        if (k < 0)
            return false;
        e->step_of[k] = e->step;
        flat_series_pow(e->reciprocal + k, flat_elimination_at(e, k, k), &minus_one, &e->context);
        for (slong i = 0; i < e->rows; i++)
            flat_series_set(e->column + i, flat_elimination_at(e, i, k), &e->context);
        double step = step_seconds(e);
        e->seconds -= step;
        /* The steps left are over ever smaller matrices, so each counts as a quarter of this. */
        if (e->seconds < step * (double) (steps - e->step - 1) / 4)
        {
            e->seconds = -1;
            e->context.failed = true;
        }
        if (!flat_elimination_for(e, eliminate_row, e, e->rows))
            return false;
    }
    return true;
}
