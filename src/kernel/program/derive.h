/* The rules of differentiation, which append operations to a program. */
#ifndef FLAT_DERIVE_H
#define FLAT_DERIVE_H

#include "kernel/program/program.h"

#define FLAT_NO_OP (-1) /* in place of an operation that is zero */
static constexpr int FLAT_MOST_OPERATIONS = 200000;

typedef enum
{
    /* The variables are x1, y1, x2, y2, .., and after those the operations themselves. A
     * derivative that comes out finite exists, unless a radial term has a cusp there. Past
     * FLAT_MOST_OPERATIONS the results are meaningless. */
    FLAT_IN_POINTS,
    /* These two take one side of a corner, and a power of zero counts as constant. */
    FLAT_IN_PARAMETERS, /* the variable is a parameter's number */
    FLAT_ALONG_X        /* there is one variable, which moves x along (1, .., 1) */
} flat_variables;

/* Remembers each result, or else repeated product rules would double the work at every order. */
typedef struct
{
    flat_program *p;
    flat_variables variables;
    struct flat_memo *table;
    slong size, filled;
    slong one;

    /* If this is not 0, the results are to be derived in the parameters in turn, and it bounds
     * their order in the points. */
    slong movable_order;
} flat_deriver;

void flat_deriver_init(flat_deriver *d, flat_program *p, flat_variables variables);
void flat_deriver_clear(flat_deriver *d);

/* These take and give FLAT_NO_OP for zero. */
slong flat_derive(flat_deriver *d, slong op, slong variable);
slong flat_deriver_sum(flat_deriver *d, slong a, slong b);
slong flat_deriver_product(flat_deriver *d, slong a, slong b);

/* g^(k+1), given the choice that is g^(k) for a radial term g(r^2). */
slong flat_deriver_next(flat_deriver *d, slong op);

/* Replaces the value by its derivative in a parameter, which is undefined at any corner. False if
 * that takes too many operations. */
bool flat_program_derive_strictly(flat_program *p, slong parameter);

static inline slong flat_as_variable(const flat_deriver *d, slong op)
{
    return 2 * d->p->dim + op;
}

static inline slong flat_op_or_zero(flat_program *p, slong op)
{
    return op == FLAT_NO_OP ? flat_emit_fraction(p, 0, 1) : op;
}

#endif
