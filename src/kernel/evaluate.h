/* The value of a kernel at a pair of points. */
#ifndef FLAT_EVALUATE_H
#define FLAT_EVALUATE_H

#include "kernel/matern.h"
#include "kernel/tree.h"

/* Holds what all pairs share. Read-only after its initialisation, so threads may share it. */
typedef struct
{
    const flat_kernel *kernel;
    slong dim, prec;
    flat_value unit_square[2]; /* as a ball, and exactly */
    flat_value *fixed;         /* by node: a constant, or a radial kernel's value at 0 */
    flat_matern *matern;       /* by node */
} flat_evaluator;

/* Points will be vectors of integers, in multiples of unit. */
void flat_evaluator_init(flat_evaluator *e, const flat_kernel *kernel, slong dim, const fmpq_t unit,
                         slong prec);
void flat_evaluator_clear(flat_evaluator *e);

/* With `exact`, rational values stay rational, which is slower. */
void flat_evaluate(flat_value *res, const flat_evaluator *e, const fmpz *x, const fmpz *y,
                   bool exact);

void flat_square_distance(fmpz_t res, const fmpz *x, const fmpz *y, slong dim);

#endif
