/* How a product of long integers is laid out in residues. A conversion costs the square of the
 * bits, so long factors are cut into pieces that few primes can hold, and multiplied like
 * polynomials. Products of pieces that lie wholly below the result's last place are left out. */
#ifndef FLAT_LAYOUT_H
#define FLAT_LAYOUT_H

#include <flatlimit/arb.h>

static constexpr int FLAT_MOST_PRIMES = 1023;
static constexpr int FLAT_MOST_PRIME_BITS = 24;
static constexpr int FLAT_PRIME_SIZES = 8; /* from those bits down */

/* The product of two matrices with entries below 2^bits, divided by 2^shift. */
typedef struct
{
    slong bits[2], shift;
    slong length;            /* of the inner dimension */
    double entries, results; /* to convert in both factors together, and in the product */
} flat_shape;

typedef struct
{
    slong prime_bits;
    slong sum_bits; /* bounds a sum of the products of pieces i and j, over all equal i + j */
    slong width;    /* bits in a digit */
    slong places;   /* digits in a piece */
    slong pieces[2];
    slong padding[2];      /* bits put below a factor, so that its top piece is full */
    slong first_sum, sums; /* the i + j that count */
    slong shift;           /* of the padded product */
    bool exact;            /* the product has no fraction */

    double residues;   /* in an entry, about */
    double conversion; /* nanoseconds for an entry of a factor */
    double cost;       /* and for a result, all told; infinite if no layout will do */
} flat_layout;

flat_layout flat_layout_choose(const flat_shape *shape);

#endif
