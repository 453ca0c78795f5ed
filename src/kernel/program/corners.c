#include "kernel/program/corners.h"

#include <math.h>

typedef struct
{
    const flat_value *value;
    flat_motion motion;
} operand;

static operand operand_of(const flat_row *row, const flat_motion *motions, const flat_op *op,
                          slong k)
{
    const flat_op *own = flat_operand(row->e->program, op, k);
    return (operand){flat_row_value(row, own), motions[own - row->e->program->ops]};
}

static flat_motion both(flat_motion a, flat_motion b)
{
    return (flat_motion){a.order < b.order ? a.order : b.order, a.smooth && b.smooth};
}

/* What a contributes to the product a b. */
static flat_motion times(operand a, operand b)
{
    double order = a.motion.order + (flat_value_is_zero(b.value) ? b.motion.order : 0);
    return (flat_motion){order, a.motion.smooth || order > 1};
}

/* The sign of a - b, or 0 if it has none or that is undecided. *equal says which. */
static int compare(bool *equal, const flat_value *a, const flat_value *b, slong prec)
{
    flat_value gap;
    flat_value_init(&gap);
    flat_value_scale(&gap, b, -1, 1, prec);
    flat_value_add(&gap, &gap, a, prec);
    int sign = flat_value_sign(&gap);
    *equal = flat_value_is_zero(&gap);
    flat_value_clear(&gap);
    return sign;
}

/* A condition that moves may leave its branch, and that is a jump unless the branches meet. */
static flat_motion choice(const flat_op *op, operand condition, operand yes, operand no, slong prec)
{
    int sign = flat_value_sign(condition.value);
    bool stays = isinf(condition.motion.order), meet;
    flat_motion either = both(yes.motion, no.motion);
    if (sign ? condition.motion.order > 0 : stays && flat_value_is_zero(condition.value))
        return (op->kind == FLAT_OP_IF_ZERO ? !sign : sign > 0) ? yes.motion : no.motion;
    if (stays)
        return either;
    compare(&meet, yes.value, no.value, prec);
    return (flat_motion){meet ? either.order : 0, false};
}

/* A lower bound on the order to which an operation vanishes with its first operand, or 0. */
static double power_at_zero(const flat_row *row, const flat_op *op)
{
    if (op->kind == FLAT_OP_ROOT)
        return fmax(fmpq_get_d(&op->number), 0);
    if (op->operation != FLAT_POW)
        return 0;
    const flat_value *power = flat_row_value(row, flat_operand(row->e->program, op, 1));
    return power->exact ? fmax(fmpq_get_d(power->rational), 0) : 0;
}

static flat_motion motion_of(const flat_row *row, const flat_motion *motions, const flat_op *op)
{
    flat_motion all = {op->kind == FLAT_OP_PARAMETER ? 1 : INFINITY, true};
    bool arithmetic = op->kind == FLAT_OP_ARITHMETIC;
    bool bilinear = op->kind == FLAT_OP_DOT || (arithmetic && op->operation == FLAT_MUL);
    if (op->kind == FLAT_OP_GAP && flat_row_coincides(row, op))
        return all;
    for (slong k = 0; k < op->count; k++)
    {
        operand own = operand_of(row, motions, op, k);
        if (!isinf(own.motion.order))
            all =
                both(all, bilinear ? times(own, operand_of(row, motions, op, k ^ 1)) : own.motion);
    }
    if (isinf(all.order) || op->count == 0 || bilinear || op->kind == FLAT_OP_GAP ||
        (arithmetic && op->operation == FLAT_ADD))
        return all;
    operand a = operand_of(row, motions, op, 0);
    if (op->count == 3)
        return choice(op, a, operand_of(row, motions, op, 1), operand_of(row, motions, op, 2),
                      row->e->prec);
    if (arithmetic && op->operation == FLAT_MAXIMUM)
    {
        operand b = operand_of(row, motions, op, 1);
        int sign = all.order > 0 ? compare(&(bool){}, a.value, b.value, row->e->prec) : 0;
        return sign > 0 ? a.motion : sign < 0 ? b.motion : (flat_motion){all.order, false};
    }
    if (flat_value_sign(a.value) ||
        (arithmetic && op->operation == FLAT_CALL && !flat_functions[op->function].removable))
        return all;
    double power = flat_value_is_zero(a.value) ? power_at_zero(row, op) : 0;
    /* Half the power leaves room for a change in the power itself. */
    if (op->count == 2 && !isinf(operand_of(row, motions, op, 1).motion.order))
        power /= 2;
    return (flat_motion){power > 0 ? power * a.motion.order : 0, false};
}

/* What changes by o(|d|) has the derivative 0, which the chain rule then gives too. */
bool flat_row_is_smooth(const flat_row *row, flat_motion *motions)
{
    const flat_program *p = row->e->program;
    for (slong i = 0; i <= p->value; i++)
    {
        motions[i] = motion_of(row, motions, p->ops + i);
        motions[i].smooth |= motions[i].order > 1 + 1e-9;
    }
    return motions[p->value].smooth;
}
