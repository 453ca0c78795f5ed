#include "kernel/program/program.h"

#include "core/support.h"

void flat_program_clear(flat_program *p)
{
    for (slong i = 0; i < p->count; i++)
        fmpq_clear(&p->ops[i].number);
    for (slong slot = 0; p->constants && slot < p->slots[FLAT_FIXED]; slot++)
        flat_series_clear(&p->constants[slot].series);
    flint_free(p->constants);
    for (int stage = 0; stage < FLAT_STAGES; stage++)
        flint_free(p->order[stage]);
    flint_free(p->ops);
    flint_free(p->operands);
    flint_free(p->derivatives);
    flint_free(p->cusps);
}

void flat_program_prune(flat_program *p)
{
    bool *needed = flat_alloc(p->count, sizeof(bool));
    needed[p->value] = true;
    for (slong k = 0; k < p->cusp_count; k++)
        needed[p->cusps[k].square] = needed[p->cusps[k].witness] = needed[p->cusps[k].pooled] =
            true;
    for (slong i = p->count - 1; i >= 0; i--)
        for (slong k = 0; needed[i] && k < p->ops[i].count; k++)
            needed[p->operands[p->ops[i].first + k]] = true;
    for (int stage = 0; stage < FLAT_STAGES; stage++)
        p->slots[stage] = 0;
    for (flat_op *op = p->ops; op < p->ops + p->count; op++)
        if (needed[op - p->ops])
            p->order[op->stage][op->slot = p->slots[op->stage]++] = op - p->ops;
        else
            op->primitive = nullptr;
    flint_free(needed);
}

void **flat_program_prepare(const flat_program *p, slong prec)
{
    void **shared = flat_alloc(p->count, sizeof(void *));
    for (slong i = 0; i < p->count; i++)
        if (p->ops[i].primitive)
            shared[i] = p->ops[i].primitive->prepare(&p->ops[i].number, prec);
    return shared;
}

void flat_program_release(const flat_program *p, void **shared)
{
    for (slong i = 0; i < p->count; i++)
        if (shared[i])
            p->ops[i].primitive->release(shared[i]);
    flint_free(shared);
}

static void list_operand(flat_program *p, slong operand)
{
    p->operands = flat_grow(p->operands, p->operand_count, sizeof(slong));
    p->operands[p->operand_count++] = operand;
}

slong flat_emit(flat_program *p, flat_op op, const slong *operands, slong count)
{
    op.first = p->operand_count;
    op.count = count;
    fmpq_init(&op.number);
    for (slong k = 0; k < count; k++)
    {
        list_operand(p, operands[k]);
        op.stage |= p->ops[operands[k]].stage;
        op.axes |= p->ops[operands[k]].axes;
    }
    op.slot = p->slots[op.stage]++;
    p->order[op.stage] = flat_grow(p->order[op.stage], op.slot, sizeof(slong));
    p->order[op.stage][op.slot] = p->count;
    p->ops = flat_grow(p->ops, p->count, sizeof(flat_op));
    p->ops[p->count] = op;
    return p->count++;
}

slong flat_emit_number(flat_program *p, const fmpq_t x)
{
    slong op = flat_emit(p, (flat_op){.operation = FLAT_NUMBER}, nullptr, 0);
    fmpq_set(&p->ops[op].number, x);
    return op;
}

slong flat_emit_fraction(flat_program *p, slong numerator, ulong denominator)
{
    slong op = flat_emit(p, (flat_op){.operation = FLAT_NUMBER}, nullptr, 0);
    fmpq_set_si(&p->ops[op].number, numerator, denominator);
    return op;
}

static bool is_one(const flat_program *p, slong a)
{
    const flat_op *op = p->ops + a;
    return op->kind == FLAT_OP_ARITHMETIC && op->operation == FLAT_NUMBER &&
           fmpq_is_one(&op->number);
}

slong flat_emit_binary(flat_program *p, flat_node_type operation, slong a, slong b)
{
    if ((operation == FLAT_MUL || operation == FLAT_POW) && is_one(p, b))
        return a;
    if (operation == FLAT_MUL && is_one(p, a))
        return b;
    return flat_emit(p, (flat_op){.operation = operation}, (slong[]){a, b}, 2);
}

slong flat_emit_call(flat_program *p, flat_function f, slong a)
{
    return flat_emit(p, (flat_op){.operation = FLAT_CALL, .function = f}, &a, 1);
}

slong flat_emit_choice(flat_program *p, flat_op_kind kind, slong condition, slong yes, slong no)
{
    return flat_emit(p, (flat_op){.kind = kind}, (slong[]){condition, yes, no}, 3);
}

static slong emit_of_square(flat_program *p, flat_op op, slong square, const fmpq_t number)
{
    slong index = flat_emit(p, op, &square, 1);
    fmpq_set(&p->ops[index].number, number);
    return index;
}

slong flat_emit_root(flat_program *p, slong square, const fmpq_t power)
{
    return fmpq_is_one(power) ? square : emit_of_square(p, (flat_op){FLAT_OP_ROOT}, square, power);
}

slong flat_emit_primitive(flat_program *p, const flat_primitive *g, slong square,
                          const fmpq_t order)
{
    return emit_of_square(p, (flat_op){FLAT_OP_PRIMITIVE, .primitive = g}, square, order);
}

slong flat_emit_scaled(flat_program *p, slong a, slong numerator, ulong denominator)
{
    return flat_emit_product(p, flat_emit_fraction(p, numerator, denominator), a);
}

slong flat_emit_inverse(flat_program *p, slong a)
{
    return flat_emit_binary(p, FLAT_POW, a, flat_emit_fraction(p, -1, 1));
}

slong flat_emit_difference(flat_program *p, slong a, slong b)
{
    return flat_emit_sum(p, a, flat_emit_scaled(p, b, -1, 1));
}

slong flat_emit_distance(flat_program *p, const slong *axes, slong count)
{
    slong op = flat_emit(
        p, (flat_op){.kind = FLAT_OP_DISTANCE, .stage = FLAT_OF_BOTH, .length = count}, nullptr, 0);
    for (slong k = 0; k < count; k++)
    {
        list_operand(p, axes[k]);
        p->ops[op].axes |= UWORD(1) << axes[k] % FLINT_BITS;
    }
    return op;
}

slong flat_emit_dot(flat_program *p, const slong *a, const slong *b, slong count)
{
    slong *operands = flat_alloc(2 * count, sizeof(slong));
    for (slong k = 0; k < 2 * count; k++)
        operands[k] = (k % 2 ? b : a)[k / 2];
    slong op = flat_emit(p, (flat_op){.kind = FLAT_OP_DOT}, operands, 2 * count);
    flint_free(operands);
    return op;
}
