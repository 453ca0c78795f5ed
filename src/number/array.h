/* How the mathematics fills its results. An attempt at one precision may leave balls of any width.
 */
#ifndef FLAT_ARRAY_H
#define FLAT_ARRAY_H

#include <flatlimit/array.h>

#include "core/driver.h"

static inline slong flat_array_cells(const flat_array *a)
{
    return a->rows * a->columns;
}

/* Replace a by zeros, by the entries of m (which become zeros), or by a copy. */
arb_ptr flat_array_reset(flat_array *a, slong rows, slong columns);
void flat_array_take(flat_array *a, arb_mat_t m);
void flat_array_set(flat_array *a, const flat_array *from);

void flat_array_set_absent(flat_array *a, slong cell);

/* The state of a value that is present. */
flat_state flat_ball_state(const arb_t x);

/* A cell as a double, for estimates only: 0 if it is bounded, and NaN if it is absent. */
double flat_array_approx(const flat_array *a, slong cell);

/* How a factor behaves as eps -> 0. */
typedef enum
{
    FLAT_VANISHES = -1,
    FLAT_STAYS,
    FLAT_GROWS
} flat_growth;

/* Multiplies a cell by such a factor, which is 1 if it stays. A growing one needs the cell's sign.
 * If that is not known the ball becomes infinitely wide, or with accept_zero the cell absent. */
void flat_array_grow(flat_array *a, slong cell, flat_growth growth, bool accept_zero);

/* What the arrays that an attempt fills must be good for. */
typedef struct
{
    slong bits;        /* of each value */
    slong zero_digits; /* or it lies within 10^-zero_digits of zero */
    bool of_largest;   /* the bits count from the largest value of its array */
} flat_accuracy;

/* flat_climb, until the attempt has filled the arrays, which are listed up to a NULL, that well. */
flat_status flat_arrays_climb(const flat_array *const *arrays, flat_accuracy accuracy,
                              flat_attempt attempt, void *context, slong prec, double numbers,
                              flat_error *err);

void flat_assumptions_add(flat_assumptions *res, flat_assumptions more);

#endif
