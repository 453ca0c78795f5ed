/* Symmetric elimination of a matrix of series in eps, always on the pivot of lowest order. Each
 * series carries the order to which it is known, so truncation cannot go unnoticed. */
#ifndef FLAT_ELIMINATION_H
#define FLAT_ELIMINATION_H

#include "core/parallel.h"
#include "series/series.h"

typedef struct
{
    slong size;    /* of the symmetric matrix */
    slong leading; /* its first rows, which are eliminated before the others */
    slong rows;    /* with the right-hand sides under it */
    flat_series_context context;
    flat_series_context *contexts; /* one for each task */
    flat_series *a;                /* the lower triangle; eliminated columns hold multipliers */
    flat_series *column;           /* the pivot's, before division */
    flat_series *reciprocal;       /* of each pivot */
    slong *pivots, *step_of;       /* step_of is `size` until a row is eliminated */
    slong step;
    double seconds; /* that may still be spent, by an estimate that is the same on every machine */
} flat_elimination;

/* Starts with zeros, at that order, and at a precision of at least prec at which a coefficient is
 * taken to be zero only if it is below 2^-512. */
void flat_elimination_init(flat_elimination *e, slong size, slong leading, slong rows, slong order,
                           slong prec, double seconds);
void flat_elimination_clear(flat_elimination *e);

static inline flat_series *flat_elimination_at(const flat_elimination *e, slong i, slong j)
{
    return e->a + FLINT_MAX(i, j) * e->size + FLINT_MIN(i, j);
}

/* Runs a task for each index, with e->contexts[index] for its own, and gathers what they report.
 * False if a series failed or was too short. */
bool flat_elimination_for(flat_elimination *e, flat_task task, void *context, slong count);

/* Takes that many steps. False as above; no pivot within the order counts as too short. It
 * fails early, with negative seconds, if those would not last. */
bool flat_elimination_run(flat_elimination *e, slong steps);

#endif
