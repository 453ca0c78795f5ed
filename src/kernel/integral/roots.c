/* A root of x, as in warp(k, sqrt(x)), is singular along two edges of a double integral over
 * [0, b]. With x = b u^q it becomes a whole power of u. */
#include <flint/ulong_extras.h>

#include "core/support.h"
#include "kernel/integral/factor.h"
#include "kernel/integral/marks.h"

static constexpr int MOST_POWER = 64;

typedef struct
{
    flat_program *p;
    const flat_program *old;
    slong q, axis;
    slong b, u[2], x[2]; /* operations of p, the last two by side */
} substitution;

/* Whether it is a coordinate times constants. */
static bool is_linear(const flat_program *p, const flat_op *op)
{
    if (!is_operation(op, FLAT_MUL))
        return op->kind == FLAT_OP_COORDINATE;
    int first = flat_operand(p, op, 0)->stage == FLAT_FIXED;
    return flat_operand(p, op, !first)->stage == FLAT_FIXED &&
           is_linear(p, flat_operand(p, op, first));
}

/* The exponent, if the operation is a modest positive power of such a one. Else NULL. */
static const fmpq *root_exponent(const flat_program *p, const flat_op *op)
{
    if (!is_operation(op, FLAT_POW) || !is_linear(p, flat_operand(p, op, 0)))
        return nullptr;
    const flat_op *power = flat_operand(p, op, 1);
    return is_operation(power, FLAT_NUMBER) && fmpq_sgn(&power->number) > 0 &&
                   fmpq_height_bits(&power->number) < 6
               ? &power->number
               : nullptr;
}

/* As products, whose slopes do not read 0/0. */
static slong emit_power(flat_program *p, slong a, slong n)
{
    if (n == 1)
        return a;
    slong half = emit_power(p, a, n / 2), square = flat_emit_product(p, half, half);
    return n % 2 ? flat_emit_product(p, square, a) : square;
}

/* A linear operation at x = b. `places` has the new index of each earlier operation. */
static slong at_end(const substitution *s, const flat_op *op, const slong *places)
{
    if (op->stage == FLAT_FIXED)
        return places[op - s->old->ops];
    if (op->kind == FLAT_OP_COORDINATE)
        return s->b;
    slong left = at_end(s, flat_operand(s->old, op, 0), places);
    return flat_emit_product(s->p, left, at_end(s, flat_operand(s->old, op, 1), places));
}

static slong rewrite(const substitution *s, const flat_op *op, const slong *places)
{
    flat_program *p = s->p;
    const fmpq *power = root_exponent(s->old, op);
    if (op->kind == FLAT_OP_COORDINATE)
        return s->x[op->stage == FLAT_OF_Y];
    if (op->kind == FLAT_OP_DISTANCE)
    {
        slong eps = flat_emit(p, (flat_op){.kind = FLAT_OP_EPS}, nullptr, 0), ends[2];
        for (int side = 0; side < 2; side++)
            ends[side] = flat_emit_product(p, eps, s->x[side]);
        slong gap = flat_emit(p, (flat_op){.kind = FLAT_OP_GAP}, ends, 2);
        return flat_emit_scaled(p, flat_emit_dot(p, &gap, &gap, 1), op->length, 1);
    }
    if (power)
    {
        slong whole = s->q * fmpz_get_si(fmpq_numref(power)) / fmpz_get_si(fmpq_denref(power));
        slong base = at_end(s, flat_operand(s->old, op, 0), places);
        slong factor = flat_emit_binary(p, FLAT_POW, base, flat_emit_number(p, power));
        return flat_emit_product(p, factor, emit_power(p, s->u[op->stage == FLAT_OF_Y], whole));
    }
    slong *operands = flat_alloc(op->count, sizeof(slong));
    for (slong k = 0; k < op->count; k++)
        operands[k] = places[s->old->operands[op->first + k]];
    slong copy = flat_emit(p, *op, operands, op->count);
    fmpq_set(&p->ops[copy].number, &op->number);
    flint_free(operands);
    return copy;
}

/* The kernel in u, times both derivatives of x. */
static void substitute(substitution *s, const fmpq_t b)
{
    flat_program *p = s->p;
    slong *places = flat_alloc(s->old->count, sizeof(slong)),
          measure = flat_emit_fraction(p, s->q * s->q, 1);
    s->b = flat_emit_number(p, b);
    for (int side = 0; side < 2; side++)
    {
        flat_op u = {FLAT_OP_COORDINATE, .stage = side ? FLAT_OF_Y : FLAT_OF_X, .index = s->axis,
                     .axes = UWORD(1) << s->axis % FLINT_BITS};
        s->u[side] = flat_emit(p, u, nullptr, 0);
        slong slope = flat_emit_product(p, s->b, emit_power(p, s->u[side], s->q - 1));
        s->x[side] = flat_emit_product(p, slope, s->u[side]);
        measure = flat_emit_product(p, measure, slope);
    }
    for (slong i = 0; i < s->old->count; i++)
        places[i] = rewrite(s, s->old->ops + i, places);
    p->value = flat_emit_product(p, places[s->old->value], measure);
    flint_free(places);
}

bool flat_roots_integrate(arb_t res, flat_cubature *q, const flat_region *r, const fmpq_t eps)
{
    if (r->y || r->factor->dim > 1 || !fmpq_is_zero(flat_region_end(r, 0, 0)))
        return false;
    slong dim = r->box->dim;
    flat_program old, program = {.dim = dim};
    flat_program_init(&old, &r->factor->kernel, dim);
    substitution s = {&program, &old, 1, r->factor->axes[0]};
    for (slong i = 0; i < old.count && s.q <= MOST_POWER; i++)
    {
        const fmpq *power = root_exponent(&old, old.ops + i);
        ulong denominator = power ? fmpz_get_ui(fmpq_denref(power)) : 1;
        s.q *= (slong) (denominator / n_gcd((ulong) s.q, denominator));
    }
    bool done = s.q > 1 && s.q <= MOST_POWER;
    if (done)
    {
        flat_continuation c;
        flat_points unit = {2, dim, flat_rationals_new(2 * dim)};
        fmpq_one(flat_points_at(&unit, 1) + s.axis);
        substitute(&s, flat_region_end(r, 0, 1));
        flat_continuation_take(&c, program, r->factor->kernel.values, eps, q->prec);
        done = flat_pieces_integrate(res, q, &c, &(flat_region){r->factor, &unit}, FLAT_MOST_NODES);
        flat_continuation_clear(&c);
        flat_rationals_free(unit.x, 2 * dim);
    }
    flat_program_clear(&old);
    return done;
}
