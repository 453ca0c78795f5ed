/* How to read the program of a continuation. marks.c prepares one, and branches.c runs it. */
#ifndef FLAT_INTEGRAL_MARKS_H
#define FLAT_INTEGRAL_MARKS_H

#include "kernel/integral/continuation.h"

enum
{
    NONNEGATIVE = 1, /* on real points */
    TWINS = 2,       /* its operands are one function of one coordinate, of x and of y */
    AFFINE = 4,      /* in the coordinates */
    LINEAR_GAP = 8   /* between one affine function of several coordinates, of x and of y */
};

static inline slong operand(const flat_continuation *c, slong i, slong k)
{
    return c->program.operands[c->program.ops[i].first + k];
}

static inline bool is_fixed(const flat_continuation *c, slong i)
{
    return c->program.ops[i].stage == FLAT_FIXED;
}

static inline const flat_value *constant(const flat_continuation *c, slong i)
{
    return c->constants.fixed + c->program.ops[i].slot;
}

static inline bool is_operation(const flat_op *op, flat_node_type type)
{
    return op->kind == FLAT_OP_ARITHMETIC && op->operation == type;
}

static inline bool reads_one_axis(const flat_continuation *c, const flat_op *op)
{
    return c->program.dim <= FLINT_BITS && !(op->axes & (op->axes - 1));
}

/* Whether the last hull has the slope of the function in the twins i. */
static inline bool has_slope(const flat_continuation *c, slong i)
{
    slong a = operand(c, i, 0);
    return c->marks[i] == TWINS && c->pass != FLAT_AT_NODE && c->hull.analytic &&
           c->slopes[a] >= 0 && acb_is_finite(c->hull.values + a) &&
           acb_is_finite(c->hull.values + c->slopes[a]);
}

static inline slong only_axis(const flat_op *op)
{
    return (slong) FLINT_BIT_COUNT(op->axes) - 1;
}

/* A gap, or a squared distance, as a linear or quadratic form in x - y, applied to `gaps`. It is
 * not finite if no such form is known. */
void flat_continuation_form(acb_t res, const flat_continuation *c, slong i, acb_srcptr gaps);

#endif
