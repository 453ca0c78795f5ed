/* The choice of the few functionals on which a kernel is conditioned. Nothing that is proved rests
 * on it: a poor choice only leaves a large residual. */
#ifndef FLAT_PIVOTS_H
#define FLAT_PIVOTS_H

#include "gp/model.h"

/* A model's process at some sites, with each site divided by the root of its noise. */
typedef struct
{
    flat_model *model;
    flat_functionals sites;
    const fmpq *noise; /* positive, by site */
} flat_scaled_process;

typedef struct
{
    slong bits; /* the residual's trace is to be 2^-bits of the process's, and at most 2^-bits */
    slong most; /* pivots */
    slong sure; /* so many are tried even if the residual seems to fall too slowly */
    const flat_points *targets; /* where it should be small too, or NULL */
    bool relative; /* 2^-bits of the process's trace is enough, however large that is */
    slong watched; /* the pivot whose drop is wanted */
} flat_pivot_goal;

typedef struct
{
    flat_points points;
    const flat_operator **operators;
    double tolerance; /* log2 of the scaled residual that each site should stay below */
    slong span;       /* the bits from the largest scaled variance down to that */
    slong drop;       /* and down to the watched pivot, if there are so many */
    slong lost;       /* the bits that a value of the kernel seems to lose */
    slong at_targets; /* how many pivots are no sites */
} flat_pivots;

/* Runs the pivoted Cholesky factorisation on a sample that fills the sites and the targets, and
 * holds the `wanted` sites. Initialises res in any case. FLAT_DECLINED: the rank is too high. */
flat_status flat_approx_pivots(flat_pivots *res, const flat_scaled_process *process,
                               const flat_pivot_goal *goal, const slong *wanted, slong count,
                               flat_error *err);
void flat_pivots_clear(flat_pivots *pivots);

#endif
