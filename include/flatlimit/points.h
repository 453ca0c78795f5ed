/* Exact points in any dimension, and the named designs. */
#ifndef FLATLIMIT_POINTS_H
#define FLATLIMIT_POINTS_H

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

FLAT_BEGIN_DECLARATIONS

typedef struct
{
    slong count, dim;
    fmpq *x; /* point i is x[i dim] .. x[i dim + dim - 1] */
} flat_points;

/* Starts with count points at the origin. */
void flat_points_init(flat_points *points, slong count, slong dim);
void flat_points_clear(flat_points *points);

static inline fmpq *flat_points_at(const flat_points *points, slong i)
{
    return points->x + i * points->dim;
}

/* Replaces points by a design on [from, to]^dim, by default [0, 1]:
 *     equispaced(n, from=, to=)     chebyshev(n, from=, to=)      grid(n1, n2, .., from=, to=)
 *     halton(n, dim=, from=, to=)   random(n, dim=, seed=, from=, to=)
 * Chebyshev points are the zeros of T_n rounded to 20 decimals on [-1, 1], and random points have
 * 15 decimals on [0, 1), from SplitMix64. Both are then exact, and the same on every machine.
 * FLAT_INPUT: a bad name or argument. FLAT_LIMIT: too many points or coordinates. */
flat_status flat_points_design(flat_points *points, const char *text, flat_error *err);

/* Replaces points by the exact values of count times dim doubles, point by point.
 * FLAT_INPUT: one is not finite, or a size is below 1. */
flat_status flat_points_from_doubles(flat_points *points, const double *x, slong count, slong dim,
                                     flat_error *err);

/* Rounds every coordinate to the nearest double. FLAT_INPUT: one overflows. */
flat_status flat_points_round_to_double(flat_points *points, flat_error *err);

FLAT_END_DECLARATIONS

#endif
