#include "kernel/integral/marks.h"

#include "core/support.h"

static constexpr int MOST_COMPARISONS = 10000;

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
        return AFFINE | (arb_is_nonnegative(acb_realref(c->pair.values + i)) ? NONNEGATIVE : 0);
    if (op->count != 2)
        return op->kind == FLAT_OP_COORDINATE ? AFFINE : op->kind == FLAT_OP_ROOT ? NONNEGATIVE : 0;
    slong a = operand(c, i, 0), b = operand(c, i, 1), steps = MOST_COMPARISONS;
    bool maximum = is_operation(op, FLAT_MAXIMUM), product = is_operation(op, FLAT_MUL);
    bool twins = (maximum || op->kind == FLAT_OP_GAP) && c->program.ops[a].stage == FLAT_OF_X &&
                 c->program.ops[b].stage == FLAT_OF_Y && same_function(c, a, b, &steps);
    if (twins && reads_one_axis(c, op))
        return TWINS;
    if (twins && !maximum && c->marks[a] & AFFINE)
        return LINEAR_GAP;
    if (maximum)
        return (c->marks[a] | c->marks[b]) & NONNEGATIVE;
    if (product && a == b)
        return NONNEGATIVE;
    int kept = NONNEGATIVE | (!product || is_fixed(c, a) || is_fixed(c, b) ? AFFINE : 0);
    return product || is_operation(op, FLAT_ADD) ? c->marks[a] & c->marks[b] & kept : 0;
}

void flat_continuation_form(acb_t res, const flat_continuation *c, slong i, acb_srcptr gaps)
{
    const flat_op *op = c->program.ops + i;
    acb_t term;
    acb_init(term);
    acb_zero(res);
    if (op->kind == FLAT_OP_COORDINATE)
        acb_set(res, gaps + op->index);
    else if (op->kind == FLAT_OP_DISTANCE)
        for (slong k = 0; k < op->length; k++)
        {
            acb_mul(term, gaps + operand(c, i, k), c->eps, c->prec);
            acb_addmul(res, term, term, c->prec);
        }
    else if (op->kind == FLAT_OP_DOT)
        for (slong k = 0; k < op->count; k += 2)
        {
            acb_indeterminate(term);
            if (c->program.ops[operand(c, i, k)].kind == FLAT_OP_GAP)
                flat_continuation_form(term, c, operand(c, i, k), gaps);
            acb_addmul(res, term, term, c->prec);
        }
    else if (c->marks[i] == LINEAR_GAP)
        flat_continuation_form(res, c, operand(c, i, 0), gaps);
    else if (op->kind == FLAT_OP_GAP && has_slope(c, i))
        acb_mul(res, c->hull.values + c->slopes[operand(c, i, 0)], gaps + only_axis(op), c->prec);
    else if (is_operation(op, FLAT_ADD))
        for (slong k = 0; k < 2; k++)
        {
            if (is_fixed(c, operand(c, i, k)))
                continue;
            flat_continuation_form(term, c, operand(c, i, k), gaps);
            acb_add(res, res, term, c->prec);
        }
    else if (is_operation(op, FLAT_MUL))
    {
        slong moving = is_fixed(c, operand(c, i, 0));
        flat_continuation_form(res, c, operand(c, i, moving), gaps);
        acb_mul(res, res, c->pair.values + operand(c, i, !moving), c->prec);
    }
    else
        acb_indeterminate(res);
    acb_clear(term);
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
    *c = (flat_continuation){_acb_vec_init(4 * dim + 1), .signs = flat_alloc(dim, sizeof(int))};
    c->y = c->x + dim;
    c->gap = c->y + dim;
    c->direction = c->gap + dim;
    c->reach = c->direction + dim;
    c->program = program;
    c->first_slope = program.count;
    c->slopes = flat_program_slopes(&c->program);
    flat_points none = {0, dim};
    flat_evaluator_init(&c->constants, &c->program, &none, &none, eps, parameters, prec);
    acb_init(c->eps);
    acb_set_fmpq(c->eps, eps, prec);
    slong count = c->program.count;
    c->marks = flat_alloc(count, sizeof(int));
    c->recent = flat_balls_new(2 * count);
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
    _acb_vec_clear(c->x, 4 * c->program.dim + 1);
    _acb_vec_clear(c->pair.values, c->program.count);
    _acb_vec_clear(c->hull.values, c->program.count);
    flint_free(c->pair.branches);
    flint_free(c->hull.branches);
    flint_free(c->signs);
    flint_free(c->slopes);
    flint_free(c->marks);
    flat_balls_free(c->recent, 2 * c->program.count);
    acb_clear(c->eps);
    flat_evaluator_clear(&c->constants);
    flat_program_clear(&c->program);
}
