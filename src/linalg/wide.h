/* The first columns of a matrix V whose entries are products of two short tables, as monomials in
 * several variables are. The tables stay in the cache, where V itself would not. */
#ifndef FLAT_WIDE_H
#define FLAT_WIDE_H

#include "linalg/fixed.h"

/* V_ib is within `ulps` of left(i, stem[b]) right(i, place[b]). A stem's columns have the places 0,
 * 1, 2, .. in turn. All three have prec fraction bits. */
typedef struct
{
    flat_fixed left, right;
    slong columns, *stem, *place;
    slong prec;
    mag_t ulps;
} flat_wide;

/* Takes over the two lists, and leaves the tables zero. If they are NULL there is one stem, which
 * is 1, so that `right` is V. */
void flat_wide_init(flat_wide *v, slong rows, slong columns, slong *stem, slong *place, slong prec);
void flat_wide_clear(flat_wide *v);

/* Sets res[b] >= the largest entry of column b. */
void flat_wide_sizes(mag_ptr res, const flat_wide *v);

/* These cut the midpoints of x to multiples of 2^unit and drop the radii. They then enclose V x,
 * with the first `rows` rows, and V^T x. Both use the first `count` columns. */
void flat_wide_apply(arb_ptr res, const flat_wide *v, slong rows, slong count, arb_ptr x,
                     slong unit);
void flat_wide_apply_transposed(arb_ptr res, const flat_wide *v, slong count, arb_ptr x,
                                slong unit);

/* Sets res >= the 1-norm or the 2-norm. */
void flat_balls_length(mag_t res, arb_srcptr x, slong n, int power);

#endif
