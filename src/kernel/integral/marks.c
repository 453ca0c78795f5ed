#include "kernel/integral/marks.h"

#include "core/support.h"

#define MOST_COMPARISONS 10000

static bool same_function(const flat_continuation *c, slong i, slong j, slong *steps)
{
    const flat_op *a = c->program.ops + i, *b = c->program.ops + j;
    bool same = --*steps > 0 && a->kind == b->kind && a->operation == b->operation &&
                a->function == b->function && a->index == b->index && a->node == b->node &&
                a->count == b->count && fmpq_equal(&a->number, &b->number);
    for (slong k = 0; same && k < a->count; k++)
        same = same_function(c, operand(c, i, k), operand(c, j, k), steps);
    return same;
}

static int find_marks(const flat_continuation *c, slong i)
{
    const flat_op *op = c->program.ops + i;
    if (op->stage == FLAT_FIXED)
        return arb_is_nonnegative(acb_realref(c->pair.values + i)) ? NONNEGATIVE : 0;
    if (op->count != 2)
        return op->kind == FLAT_OP_ROOT ? NONNEGATIVE : 0;
    slong a = operand(c, i, 0), b = operand(c, i, 1), steps = MOST_COMPARISONS;
    bool maximum = is_operation(op, FLAT_MAXIMUM), product = is_operation(op, FLAT_MUL);
    if ((maximum || op->kind == FLAT_OP_GAP) && reads_one_axis(c, op) &&
        c->program.ops[a].stage == FLAT_OF_X && c->program.ops[b].stage == FLAT_OF_Y &&
        same_function(c, a, b, &steps))
        return TWINS;
    if (maximum)
        return (c->marks[a] | c->marks[b]) & NONNEGATIVE;
    if (product && a == b)
        return NONNEGATIVE;
    return product || is_operation(op, FLAT_ADD) ? c->marks[a] & c->marks[b] & NONNEGATIVE : 0;
}

void flat_continuation_init(flat_continuation *c, const flat_kernel *kernel, slong dim,
                            const fmpq_t eps, slong prec)
{
    flat_program program;
    flat_program_init(&program, kernel, dim);
    flat_continuation_take(c, program, kernel->values, eps, prec);
}

void flat_continuation_take(flat_continuation *c, flat_program program, const double *parameters,
                            const fmpq_t eps, slong prec)
{
    slong dim = program.dim;
    *c = (flat_continuation){_acb_vec_init(3 * dim), .signs = flat_alloc(dim, sizeof(int))};
    c->y = c->x + dim;
    c->gap = c->y + dim;
    c->program = program;
    c->first_slope = program.count;
    c->slopes = flat_program_slopes(&c->program);
    flat_points none = {0, dim};
    flat_evaluator_init(&c->constants, &c->program, &none, &none, eps, parameters, prec);
    acb_init(c->eps);
    acb_set_fmpq(c->eps, eps, prec);
    slong count = c->program.count;
    c->marks = flat_alloc(count, sizeof(int));
    c->pair = (flat_sheet){_acb_vec_init(count), flat_alloc(count, sizeof(int))};
    c->hull = (flat_sheet){_acb_vec_init(count), flat_alloc(count, sizeof(int))};
    for (slong i = 0; i < count; i++)
    {
        if (flat_is_pruned(&c->program, i))
            continue;
        if (is_fixed(c, i))
            flat_value_get_ball(acb_realref(c->pair.values + i), constant(c, i), prec);
        acb_set(c->hull.values + i, c->pair.values + i);
        c->marks[i] = find_marks(c, i);
        c->has_twins |= c->marks[i] == TWINS;
    }
}

void flat_continuation_clear(flat_continuation *c)
{
    _acb_vec_clear(c->x, 3 * c->program.dim);
    _acb_vec_clear(c->pair.values, c->program.count);
    _acb_vec_clear(c->hull.values, c->program.count);
    flint_free(c->pair.branches);
    flint_free(c->hull.branches);
    flint_free(c->signs);
    flint_free(c->slopes);
    flint_free(c->marks);
    acb_clear(c->eps);
    flat_evaluator_clear(&c->constants);
    flat_program_clear(&c->program);
}
