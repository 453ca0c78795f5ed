/* How to read the program of a continuation. marks.c prepares one, and continuation.c runs it. */
#ifndef FLAT_INTEGRAL_MARKS_H
#define FLAT_INTEGRAL_MARKS_H

#include "kernel/integral/continuation.h"

enum
{
    NONNEGATIVE = 1, /* on real points */
    TWINS = 2        /* its operands are one function of one coordinate, of x and of y */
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

#endif
