/* k(eps x, eps y) as a series in eps, for given points. */
#ifndef FLAT_PAIR_SERIES_H
#define FLAT_PAIR_SERIES_H

#include "kernel/expand.h"

/* The series of each radial term's formula, which all pairs share. */
typedef struct
{
    const flat_kernel *kernel;
    slong dim;
    flat_series *formulas; /* by node */
} flat_pair_expander;

/* Sets context->failed if a formula has no series. */
void flat_pair_expander_init(flat_pair_expander *e, const flat_kernel *kernel, slong dim,
                             flat_series_context *context);
void flat_pair_expander_clear(flat_pair_expander *e);

void flat_pair_expand(flat_series *res, const flat_pair_expander *e, const fmpq *x, const fmpq *y,
                      flat_series_context *context);

#endif
