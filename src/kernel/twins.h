/* Pairs of points that an isotropic kernel cannot tell apart, so that it is evaluated once for all.
 */
#ifndef FLAT_TWINS_H
#define FLAT_TWINS_H

#include "kernel/program/evaluate.h"

/* 2^61 - 1, for hashing and for a quick proof of full rank. */
#define FLAT_WORD_PRIME UWORD(2305843009213693951)

static inline slong flat_triangle_cell(slong i, slong j)
{
    return i * (i + 1) / 2 + j;
}

/* For an evaluator of n points with themselves. By cell of the lower triangle: i n + j for the
 * first pair with the same distance. NULL unless the kernel is isotropic. Release with flint_free.
 */
slong *flat_twins_new(const flat_kernel *kernel, const flat_evaluator *e);

#endif
