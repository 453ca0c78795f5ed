/* The derivatives of a program in its parameters, as further operations. */
#include "core/support.h"
#include "kernel/families/family.h"

#define NONE (-1)

typedef struct
{
    flat_program *p;
    slong *change;      /* by operation: its derivative in this parameter, or NONE for zero */
    slong (*slopes)[2]; /* by operation: its derivative in each operand, once that is needed */
} deriver;

static slong operand(const flat_program *p, slong i, slong k)
{
    return p->operands[p->ops[i].first + k];
}

slong flat_emit_slope(flat_program *p, slong i, slong k)
{
    flat_op op = p->ops[i];
    slong a = operand(p, i, 0);
    if (op.kind == FLAT_OP_ARITHMETIC && op.operation == FLAT_CALL)
        return flat_emit_formula(p, flat_functions[op.function].slope, a, i);
    if (op.operation == FLAT_BESSEL)
        return flat_emit_bessel_slope(p, i);
    if (k == 1)
        return flat_emit_product(p, i, flat_emit_call(p, FLAT_LOG, a));
    /* a times the slope, which for a power is the exponent times the value. */
    slong slope =
        op.primitive
            ? op.primitive->emit_slope(p, i, a)
            : flat_emit_product(
                  p, op.count == 2 ? operand(p, i, 1) : flat_emit_number(p, &op.number), i);
    return flat_emit_product(p, slope, flat_emit_inverse(p, a));
}

/* A power of zero counts as constant. */
static slong find_slope(flat_program *p, slong i, slong k)
{
    flat_op op = p->ops[i];
    slong a = operand(p, i, 0), slope = flat_emit_slope(p, i, k);
    bool plain = op.operation == FLAT_BESSEL ||
                 (op.operation == FLAT_CALL && !flat_functions[op.function].removable);
    return plain ? slope : flat_emit_choice(p, FLAT_OP_IF_ZERO, a, a, slope);
}

/* The sum, over the operands that change, of their change times the slope in them. In a
 * bilinear operation that slope is the operand's partner, k ^ 1. */
static slong chain(deriver *d, slong i, bool bilinear)
{
    flat_program *p = d->p;
    slong count = 0, operands = p->ops[i].count;
    slong *changes = flat_alloc(2 * operands, sizeof(slong)), *slopes = changes + operands;
    for (slong k = 0; k < operands; k++)
    {
        if ((changes[count] = d->change[operand(p, i, k)]) == NONE)
            continue;
        if (!bilinear && d->slopes[i][k] == NONE)
            d->slopes[i][k] = find_slope(p, i, k);
        slopes[count++] = bilinear ? operand(p, i, k ^ 1) : d->slopes[i][k];
    }
    slong op = count == 1 ? flat_emit_product(p, *changes, *slopes)
                          : flat_emit_dot(p, changes, slopes, count);
    flint_free(changes);
    return op;
}

static slong change_or_zero(const deriver *d, slong i, slong k)
{
    slong change = d->change[operand(d->p, i, k)];
    return change == NONE ? flat_emit_fraction(d->p, 0, 1) : change;
}

static slong derive(deriver *d, slong i)
{
    flat_program *p = d->p;
    flat_op op = p->ops[i];
    bool changes = false, arithmetic = op.kind == FLAT_OP_ARITHMETIC;
    for (slong k = 0; k < op.count; k++)
        changes |= d->change[operand(p, i, k)] != NONE;
    if (!changes)
        return NONE;
    if (op.kind == FLAT_OP_IF_ZERO || op.kind == FLAT_OP_IF_POSITIVE)
        return flat_emit_choice(p, op.kind, operand(p, i, 0), change_or_zero(d, i, 1),
                                change_or_zero(d, i, 2));
    if (op.kind == FLAT_OP_GAP)
        return flat_emit_difference(p, change_or_zero(d, i, 0), change_or_zero(d, i, 1));
    if (arithmetic && op.operation == FLAT_MAXIMUM)
        return flat_emit_choice(p, FLAT_OP_IF_POSITIVE,
                                flat_emit_difference(p, operand(p, i, 0), operand(p, i, 1)),
                                change_or_zero(d, i, 0), change_or_zero(d, i, 1));
    if (!arithmetic || op.operation != FLAT_ADD)
        return chain(d, i, op.kind == FLAT_OP_DOT || (arithmetic && op.operation == FLAT_MUL));
    slong a = d->change[operand(p, i, 0)], b = d->change[operand(p, i, 1)];
    return a == NONE ? b : b == NONE ? a : flat_emit_sum(p, a, b);
}

void flat_program_derive(flat_program *p, slong parameters)
{
    slong count = p->count, one = flat_emit_fraction(p, 1, 1);
    deriver d = {p, flat_alloc(count, sizeof(slong)), flat_alloc(count, sizeof *d.slopes)};
    for (slong i = 0; i < count; i++)
        d.slopes[i][0] = d.slopes[i][1] = NONE;
    p->derivatives = flat_alloc(parameters, sizeof(slong));
    for (slong k = 0; k < parameters; k++)
    {
        for (slong i = 0; i < count; i++)
            d.change[i] =
                p->ops[i].kind == FLAT_OP_PARAMETER && p->ops[i].index == k ? one : derive(&d, i);
        p->derivatives[k] =
            d.change[p->value] == NONE ? flat_emit_fraction(p, 0, 1) : d.change[p->value];
    }
    flint_free(d.change);
    flint_free(d.slopes);
}

slong *flat_program_slopes(flat_program *p)
{
    slong count = p->count, one = flat_emit_fraction(p, 1, 1);
    deriver d = {p, flat_alloc(count, sizeof(slong)), flat_alloc(count, sizeof *d.slopes)};
    for (slong i = 0; i < count; i++)
    {
        d.slopes[i][0] = d.slopes[i][1] = NONE;
        d.change[i] = p->ops[i].stage != FLAT_OF_X || flat_is_pruned(p, i) ? NONE
                      : p->ops[i].kind == FLAT_OP_COORDINATE               ? one
                                                                           : derive(&d, i);
    }
    flint_free(d.slopes);
    return d.change;
}
