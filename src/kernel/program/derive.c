/* A radial term is g(s) with s = r^2, and s is smooth. The chain rule in the points gives the
 * derivatives g^(k), which are operations of their own, since their formulas read 0/0 at s = 0.
 * There the even powers of g alone decide: a rough term r^q, or r^q log r, has zero derivatives of
 * every order below q. The derivatives of sinc are such operations too. */
#include "kernel/program/derive.h"

#include <string.h>

#include "core/support.h"
#include "kernel/expand.h"
#include "kernel/families/family.h"

typedef struct flat_memo
{
    slong key[3], value;
    bool used;
} entry;

/* What a key's first word says. From 0 on it is a variable, and the key that of a derivative. */
enum
{
    SUM = -1,
    PRODUCT = -2,
    SLOPE = -3,
    NEXT = -4
};

void flat_deriver_init(flat_deriver *d, flat_program *p, flat_variables variables)
{
    *d = (flat_deriver){p, variables, flat_alloc(256, sizeof(entry)), 256,
                        .one = flat_emit_fraction(p, 1, 1)};
}

void flat_deriver_clear(flat_deriver *d)
{
    flint_free(d->table);
}

static entry *find(const flat_deriver *d, slong kind, slong a, slong b)
{
    const slong key[] = {kind, a, b};
    uint64_t state = (uint64_t) ((kind * FLAT_MOST_OPERATIONS + a) * FLAT_MOST_OPERATIONS + b);
    ulong slot = flat_random_next(&state) % (ulong) d->size;
    while (d->table[slot].used && memcmp(d->table[slot].key, key, sizeof key) != 0)
        slot = (slot + 1) % (ulong) d->size;
    return d->table + slot;
}

static slong remember(flat_deriver *d, slong kind, slong a, slong b, slong value)
{
    *find(d, kind, a, b) = (entry){{kind, a, b}, value, true};
    if (2 * ++d->filled < d->size)
        return value;
    entry *old = d->table;
    d->table = flat_alloc(d->size *= 4, sizeof(entry));
    for (const entry *e = old; e < old + d->size / 4; e++)
        if (e->used)
            *find(d, e->key[0], e->key[1], e->key[2]) = *e;
    flint_free(old);
    return value;
}

static slong combine(flat_deriver *d, slong kind, slong a, slong b)
{
    slong low = FLINT_MIN(a, b), high = FLINT_MAX(a, b);
    if (low == FLAT_NO_OP)
        return kind == SUM ? high : FLAT_NO_OP;
    const entry *known = find(d, kind, low, high);
    return known->used
               ? known->value
               : remember(d, kind, low, high,
                          flat_emit_binary(d->p, kind == SUM ? FLAT_ADD : FLAT_MUL, low, high));
}

slong flat_deriver_sum(flat_deriver *d, slong a, slong b)
{
    return combine(d, SUM, a, b);
}

slong flat_deriver_product(flat_deriver *d, slong a, slong b)
{
    return combine(d, PRODUCT, a, b);
}

static slong operand(const flat_deriver *d, slong i, slong k)
{
    return d->p->operands[d->p->ops[i].first + k];
}

static const fmpq *number_of(const flat_program *p, slong i)
{
    return p->ops[i].kind == FLAT_OP_ARITHMETIC && p->ops[i].operation == FLAT_NUMBER
               ? &p->ops[i].number
               : nullptr;
}

/* The derivative of a function or a power in its k-th operand. It may read 0/0 where the first is
 * 0. */
static slong formal_slope(flat_deriver *d, slong i, slong k)
{
    flat_program *p = d->p;
    flat_op op = p->ops[i];
    slong a = operand(d, i, 0);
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
                  p, op.count == 2 ? operand(d, i, 1) : flat_emit_number(p, &op.number), i);
    return flat_emit_product(p, slope, flat_emit_inverse(p, a));
}

static bool is_removable(const flat_op *op)
{
    return op->operation == FLAT_CALL && flat_functions[op->function].removable;
}

/* Derivative k of a function whose slope reads 0/0 at a = 0, given its formula elsewhere. */
static slong emit_removable(flat_deriver *d, flat_function f, slong k, slong a, slong elsewhere)
{
    flat_value *taylor = flat_values_new(k + 2);
    flat_functions[f].taylor(taylor, k + 1, f, taylor + k + 1, FLINT_BITS);
    for (slong factor = 2; factor <= k; factor++)
        flat_value_scale(taylor + k, taylor + k, factor, 1, FLINT_BITS);
    slong at_zero = flat_emit_number(d->p, taylor[k].rational);
    flat_values_free(taylor, k + 2);
    return flat_emit(d->p, (flat_op){FLAT_OP_IF_ZERO, .function = f, .index = k},
                     (slong[]){a, at_zero, elsewhere}, 3);
}

/* A positive power has a slope at 0 too, which the general quotient would lose. */
static slong strict_slope(flat_deriver *d, slong i, slong k)
{
    flat_program *p = d->p;
    flat_op op = p->ops[i];
    const flat_primitive *g = op.primitive;
    slong a = operand(d, i, 0),
          direct = g && g->emit_derivative ? g->emit_derivative(p, i, a) : FLAT_NO_OP;
    if (direct != FLAT_NO_OP)
        return direct;
    if (is_removable(&op))
        return emit_removable(d, op.function, 1, a, formal_slope(d, i, k));
    const fmpq *power = op.operation == FLAT_POW ? number_of(p, operand(d, i, 1)) : nullptr;
    if (!power || fmpq_sgn(power) < 0)
        return formal_slope(d, i, k);
    if (fmpq_is_zero(power))
        return FLAT_NO_OP;
    fmpq_t lower;
    fmpq_init(lower);
    fmpq_sub_si(lower, power, 1);
    slong rest = flat_emit_binary(p, FLAT_POW, a, flat_emit_number(p, lower));
    fmpq_clear(lower);
    return flat_deriver_product(d, operand(d, i, 1), rest);
}

static slong lenient_slope(flat_deriver *d, slong i, slong k)
{
    flat_op op = d->p->ops[i];
    slong a = operand(d, i, 0), slope = formal_slope(d, i, k);
    bool plain = op.operation == FLAT_BESSEL || (op.operation == FLAT_CALL && !is_removable(&op));
    return plain ? slope : flat_emit_choice(d->p, FLAT_OP_IF_ZERO, a, a, slope);
}

static bool is_strict(const flat_deriver *d)
{
    return d->variables == FLAT_IN_POINTS;
}

static slong slope(flat_deriver *d, slong i, slong k)
{
    const entry *known = find(d, SLOPE, i, k);
    return known->used
               ? known->value
               : remember(d, SLOPE, i, k, (is_strict(d) ? strict_slope : lenient_slope)(d, i, k));
}

static bool is_even(const flat_node *formula)
{
    flat_series_context context = {.order = 1, .prec = FLINT_BITS};
    flat_series *series = flat_series_new(1, &context);
    bool even = flat_node_expand(series, formula, true, &context) && series->parity == FLAT_EVEN;
    flat_series_free(series, 1);
    return even;
}

/* g^(k)(0) as a function of the parameters: k!/(2k)! times derivative 2k of the formula in r. It is
 * undefined unless the odd derivative before that is zero and stays so. Beyond half the order it
 * only meets factors that vanish with r. */
static slong emit_movable_taylor(flat_deriver *d, const flat_node *formula, slong k)
{
    flat_program *p = d->p;
    slong zero = flat_emit_fraction(p, 0, 1);
    if (2 * k - 1 > d->movable_order)
        return zero;
    slong r = flat_emit_sum(p, zero, zero), odd = flat_emit_of_radius(p, formula, r);
    for (slong times = 1; times < 2 * k; times++)
        odd = flat_derive(d, odd, flat_as_variable(d, r));
    slong even = flat_op_or_zero(d->p, flat_derive(d, odd, flat_as_variable(d, r)));
    for (slong factor = k + 1; factor <= 2 * k; factor++)
        even = flat_emit_scaled(p, even, 1, (ulong) factor);
    return is_even(formula) ? even
                            : flat_emit_choice(p, FLAT_OP_IF_ZERO, flat_op_or_zero(d->p, odd), even,
                                               flat_emit_inverse(p, zero));
}

slong flat_deriver_next(flat_deriver *d, slong i)
{
    const entry *known = find(d, NEXT, i, 0);
    if (known->used)
        return known->value;
    flat_op next = {FLAT_OP_TAYLOR, .node = d->p->ops[i].node, .index = d->p->ops[i].index + 1};
    slong a = operand(d, i, 0),
          elsewhere =
              flat_op_or_zero(d->p, flat_derive(d, operand(d, i, 2), flat_as_variable(d, a)));
    if (!next.node)
        return remember(d, NEXT, i, 0,
                        emit_removable(d, d->p->ops[i].function, next.index, a, elsewhere));
    slong at_zero = next.node->type == FLAT_WHITE ? flat_op_or_zero(d->p, FLAT_NO_OP)
                    : next.node->free && d->movable_order
                        ? emit_movable_taylor(d, next.node, next.index)
                        : flat_emit(d->p, next, nullptr, 0);
    next.kind = FLAT_OP_IF_ZERO;
    return remember(d, NEXT, i, 0, flat_emit(d->p, next, (slong[]){a, at_zero, elsewhere}, 3));
}

static slong derive_leaf(flat_deriver *d, slong i, slong variable)
{
    flat_program *p = d->p;
    flat_op op = p->ops[i];
    if (d->variables == FLAT_IN_PARAMETERS)
        return op.kind == FLAT_OP_PARAMETER && op.index == variable ? d->one : FLAT_NO_OP;
    if (d->variables == FLAT_ALONG_X)
        return op.kind == FLAT_OP_COORDINATE ? d->one : FLAT_NO_OP;
    slong axis = variable / 2, sign = variable % 2 ? -1 : 1;
    if (op.kind == FLAT_OP_COORDINATE && op.index == axis)
        return op.stage == (variable % 2 ? FLAT_OF_Y : FLAT_OF_X) ? d->one : FLAT_NO_OP;
    if (op.kind == FLAT_OP_LAG && op.index == axis)
    {
        slong eps = flat_emit(p, (flat_op){.kind = FLAT_OP_EPS}, nullptr, 0);
        return flat_emit_scaled(p, flat_emit_product(p, eps, eps), sign, 1);
    }
    slong copies = 0;
    for (slong k = 0; op.kind == FLAT_OP_DISTANCE && k < op.length; k++)
        copies += operand(d, i, k) == axis;
    if (!copies)
        return FLAT_NO_OP;
    flat_op lag = {FLAT_OP_LAG, .stage = FLAT_OF_BOTH, .index = axis,
                   .axes = UWORD(1) << axis % FLINT_BITS};
    return flat_emit_scaled(p, flat_emit(p, lag, nullptr, 0), 2 * sign * copies, 1);
}

static bool is_constant(const flat_deriver *d, slong variable)
{
    slong op = variable - flat_as_variable(d, 0);
    return op >= 0 && d->p->ops[op].stage == FLAT_FIXED;
}

/* Whether a squared distance depends on the variable through its length scales alone, which cannot
 * move it from zero. */
static bool is_only_scaled(flat_deriver *d, slong i, slong variable)
{
    flat_node_type operation = d->p->ops[i].operation;
    if (operation != FLAT_MUL && operation != FLAT_ADD)
        return flat_derive(d, i, variable) == FLAT_NO_OP;
    return is_only_scaled(d, operand(d, i, 0), variable) &&
           (operation == FLAT_MUL || is_only_scaled(d, operand(d, i, 1), variable));
}

/* A kink stays undefined where the condition changes sign, even between equal branches. */
static slong derive_choice(flat_deriver *d, flat_op_kind kind, slong condition, slong yes, slong no,
                           slong variable, bool stays)
{
    yes = flat_derive(d, yes, variable);
    no = flat_derive(d, no, variable);
    bool moves = is_strict(d) && !stays && flat_derive(d, condition, variable) != FLAT_NO_OP;
    if (yes == FLAT_NO_OP && no == FLAT_NO_OP && !moves)
        return FLAT_NO_OP;
    return flat_emit_choice(d->p, moves ? FLAT_OP_KINK : kind, condition,
                            flat_op_or_zero(d->p, yes), flat_op_or_zero(d->p, no));
}

/* An even formula has no kink at s = 0, so the chain rule holds there when a constant moves s. */
static slong derive_smooth_term(flat_deriver *d, slong i, slong variable)
{
    slong s = operand(d, i, 0), next = flat_deriver_next(d, i);
    slong moved = flat_deriver_product(d, operand(d, next, 1), flat_derive(d, s, variable));
    slong at_zero = flat_deriver_sum(d, flat_derive(d, operand(d, i, 1), variable), moved);
    return flat_emit_choice(d->p, FLAT_OP_IF_ZERO, s, flat_op_or_zero(d->p, at_zero),
                            flat_op_or_zero(d->p, flat_derive(d, operand(d, i, 2), variable)));
}

/* The a of max(a, 0)^q with q > 1, whose kink does not show in the first derivative; else i's base.
 */
static slong smooth_base(const flat_deriver *d, slong i)
{
    const flat_program *p = d->p;
    slong base = operand(d, i, 0);
    if (!is_strict(d) || p->ops[i].operation != FLAT_POW || p->ops[base].operation != FLAT_MAXIMUM)
        return base;
    const fmpq *power = number_of(p, operand(d, i, 1));
    for (slong k = 0; power && fmpq_cmp_si(power, 1) > 0 && k < 2; k++)
        if (number_of(p, operand(d, base, k)) && fmpq_is_zero(number_of(p, operand(d, base, k))))
            return operand(d, base, 1 - k);
    return base;
}

static slong find_derivative(flat_deriver *d, slong i, slong variable)
{
    flat_op op = d->p->ops[i];
    if (op.count == 0)
        return derive_leaf(d, i, variable);
    slong a = operand(d, i, 0), sum = FLAT_NO_OP;
    if (is_strict(d) && op.kind == FLAT_OP_IF_ZERO &&
        (op.node ? !is_constant(d, variable) : op.index > 0))
        return flat_derive(d, a, variable) == FLAT_NO_OP
                   ? FLAT_NO_OP
                   : flat_deriver_product(d, flat_deriver_next(d, i), flat_derive(d, a, variable));
    if (is_strict(d) && op.kind == FLAT_OP_IF_ZERO && op.node && !is_only_scaled(d, a, variable) &&
        is_even(op.node))
        return derive_smooth_term(d, i, variable);
    if (op.count == 3)
        return derive_choice(d, op.kind, a, operand(d, i, 1), operand(d, i, 2), variable,
                             op.node && is_only_scaled(d, a, variable));
    if (op.operation == FLAT_MAXIMUM)
        return derive_choice(d, FLAT_OP_IF_POSITIVE,
                             flat_emit_difference(d->p, a, operand(d, i, 1)), a, operand(d, i, 1),
                             variable, false);
    for (slong k = 0; k < op.count; k++)
    {
        slong change = flat_derive(d, k ? operand(d, i, k) : smooth_base(d, i), variable);
        if (change == FLAT_NO_OP)
            continue;
        slong factor = op.kind == FLAT_OP_GAP     ? (k ? flat_emit_fraction(d->p, -1, 1) : d->one)
                       : op.operation == FLAT_ADD ? d->one
                       : op.kind == FLAT_OP_DOT || op.operation == FLAT_MUL ? operand(d, i, k ^ 1)
                                                                            : slope(d, i, k);
        sum = flat_deriver_sum(d, sum, flat_deriver_product(d, change, factor));
    }
    return sum;
}

/* An operation depends on earlier ones only, and a constant on constants. */
static bool cannot_change(const flat_deriver *d, slong i, slong variable)
{
    return variable > flat_as_variable(d, i) ||
           (d->p->ops[i].stage == FLAT_FIXED && !is_constant(d, variable));
}

slong flat_derive(flat_deriver *d, slong i, slong variable)
{
    if (i == FLAT_NO_OP ||
        (is_strict(d) && (cannot_change(d, i, variable) || d->p->count > FLAT_MOST_OPERATIONS)))
        return FLAT_NO_OP;
    if (is_strict(d) && variable == flat_as_variable(d, i))
        return d->one;
    const entry *known = find(d, variable, i, 0);
    return known->used ? known->value
                       : remember(d, variable, i, 0, find_derivative(d, i, variable));
}

void flat_program_derive(flat_program *p, slong parameters)
{
    flat_deriver d;
    flat_deriver_init(&d, p, FLAT_IN_PARAMETERS);
    p->derivatives = flat_alloc(parameters, sizeof(slong));
    for (slong k = 0; k < parameters; k++)
        p->derivatives[k] = flat_op_or_zero(p, flat_derive(&d, p->value, k));
    flat_deriver_clear(&d);
}

bool flat_program_derive_strictly(flat_program *p, slong parameter)
{
    slong sum = FLAT_NO_OP;
    flat_deriver d;
    flat_deriver_init(&d, p, FLAT_IN_POINTS);
    for (slong i = 0; i <= p->value; i++)
        if (p->ops[i].kind == FLAT_OP_PARAMETER && p->ops[i].index == parameter)
            sum = flat_deriver_sum(&d, sum, flat_derive(&d, p->value, flat_as_variable(&d, i)));
    p->value = flat_op_or_zero(p, sum);
    flat_deriver_clear(&d);
    return p->count <= FLAT_MOST_OPERATIONS;
}

slong *flat_program_slopes(flat_program *p)
{
    slong count = p->count, *slopes = flat_alloc(count, sizeof(slong));
    flat_deriver d;
    flat_deriver_init(&d, p, FLAT_ALONG_X);
    for (slong i = 0; i < count; i++)
        slopes[i] = p->ops[i].stage == FLAT_OF_X && !flat_is_pruned(p, i) ? flat_derive(&d, i, 0)
                                                                          : FLAT_NO_OP;
    flat_deriver_clear(&d);
    return slopes;
}
