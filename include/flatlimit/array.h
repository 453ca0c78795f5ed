/* Results as enclosures, before any of them is rounded to digits. */
#ifndef FLATLIMIT_ARRAY_H
#define FLATLIMIT_ARRAY_H

#include <stdbool.h>

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

FLAT_BEGIN_DECLARATIONS

typedef enum
{
    FLAT_ENCLOSED,  /* in a ball that excludes zero */
    FLAT_ZERO,      /* proved */
    FLAT_BOUNDED,   /* in a ball around zero: tiny, and perhaps zero */
    FLAT_DIVERGENT, /* in the limit; the ball is plus or minus infinity */
    FLAT_ABSENT     /* there is no such value, or the limit does not determine it */
} flat_state;

/* A matrix of values, row by row. One that is all zero bytes is empty, and ready to receive a
 * result. The same holds for each structure that is made of these. */
typedef struct
{
    slong rows, columns;
    arb_ptr balls;
    bool *absent;
    bool nonzero; /* each value is exactly zero or known not to be, so none is left bounded */
    FLAT_RESERVED(2);
} flat_array;

void flat_array_clear(flat_array *a);
flat_state flat_array_state(const flat_array *a, slong cell);

static inline arb_ptr flat_array_at(const flat_array *a, slong row, slong column)
{
    return a->balls + row * a->columns + column;
}

/* What a result takes for granted. It is proved if all of these are zero. */
typedef struct
{
    bool coefficient;   /* a term of the kernel's series was taken to be zero without proof */
    slong smooth_below; /* the kernel is known to be smooth below this order only */
    bool sign; /* an eigenvalue could not be told from zero, and is taken not to be negative */
    FLAT_RESERVED(2);
} flat_assumptions;

FLAT_END_DECLARATIONS

#endif
