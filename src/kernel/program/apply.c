/* A radial term is g(s) with s = r^2, and s is smooth. The chain rule gives the derivatives g^(k),
 * which are operations of their own, since their formulas read 0/0 at s = 0. There the even powers
 * of g alone decide: a rough term r^q, or r^q log r, has zero derivatives of every order below q.
 * From that order on there are none, and the term is listed as a cusp. */
#include "kernel/program/apply.h"

#include <string.h>

#include "core/support.h"
#include "kernel/expand.h"

#define NONE (-1) /* in place of an operation that is zero */
#define MOST_OPERATIONS 200000
#define SIGN_BITS 256

typedef struct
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

/* Remembers each result, or else repeated product rules would double the work at every order. */
typedef struct
{
    flat_program *p;
    entry *table;
    slong size, filled;
    slong one;
} deriver;

static entry *find(const deriver *d, slong kind, slong a, slong b)
{
    const slong key[] = {kind, a, b};
    uint64_t state = (uint64_t) ((kind * MOST_OPERATIONS + a) * MOST_OPERATIONS + b);
    ulong slot = flat_random_next(&state) % (ulong) d->size;
    while (d->table[slot].used && memcmp(d->table[slot].key, key, sizeof key) != 0)
        slot = (slot + 1) % (ulong) d->size;
    return d->table + slot;
}

static slong remember(deriver *d, slong kind, slong a, slong b, slong value)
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

static slong combine(deriver *d, slong kind, slong a, slong b)
{
    slong low = FLINT_MIN(a, b), high = FLINT_MAX(a, b);
    if (low == NONE)
        return kind == SUM ? high : NONE;
    const entry *known = find(d, kind, low, high);
    return known->used
               ? known->value
               : remember(d, kind, low, high,
                          flat_emit_binary(d->p, kind == SUM ? FLAT_ADD : FLAT_MUL, low, high));
}

static slong operand(const deriver *d, slong i, slong k)
{
    return d->p->operands[d->p->ops[i].first + k];
}

static slong or_zero(const deriver *d, slong op)
{
    return op == NONE ? flat_emit_fraction(d->p, 0, 1) : op;
}

static const fmpq *number_of(const flat_program *p, slong i)
{
    return p->ops[i].kind == FLAT_OP_ARITHMETIC && p->ops[i].operation == FLAT_NUMBER
               ? &p->ops[i].number
               : NULL;
}

/* The variables are x1, y1, x2, y2, .., and after those the operations themselves. */
static slong as_variable(const deriver *d, slong op)
{
    return 2 * d->p->dim + op;
}

static slong derive(deriver *d, slong i, slong variable);

/* A positive power has a slope at 0 too, which the general quotient would lose. */
static slong slope(deriver *d, slong i, slong k)
{
    flat_program *p = d->p;
    const entry *known = find(d, SLOPE, i, k);
    if (known->used)
        return known->value;
    const flat_primitive *g = p->ops[i].primitive;
    slong direct = g && g->emit_derivative ? g->emit_derivative(p, i, operand(d, i, 0)) : NONE;
    if (direct != NONE)
        return remember(d, SLOPE, i, k, direct);
    const fmpq *power = p->ops[i].operation == FLAT_POW ? number_of(p, operand(d, i, 1)) : NULL;
    if (!power || fmpq_sgn(power) < 0)
        return remember(d, SLOPE, i, k, flat_emit_slope(p, i, k));
    if (fmpq_is_zero(power))
        return NONE;
    fmpq_t lower;
    fmpq_init(lower);
    fmpq_sub_si(lower, power, 1);
    slong rest = flat_emit_binary(p, FLAT_POW, operand(d, i, 0), flat_emit_number(p, lower));
    fmpq_clear(lower);
    return remember(d, SLOPE, i, k, combine(d, PRODUCT, operand(d, i, 1), rest));
}

/* g^(k+1), given g^(k). */
static slong next_derivative(deriver *d, slong i)
{
    const entry *known = find(d, NEXT, i, 0);
    if (known->used)
        return known->value;
    flat_op next = {FLAT_OP_TAYLOR, .node = d->p->ops[i].node, .index = d->p->ops[i].index + 1};
    slong square = operand(d, i, 0);
    slong at_zero =
        next.node->type == FLAT_WHITE ? or_zero(d, NONE) : flat_emit(d->p, next, NULL, 0);
    slong elsewhere = or_zero(d, derive(d, operand(d, i, 2), as_variable(d, square)));
    next.kind = FLAT_OP_IF_ZERO;
    return remember(d, NEXT, i, 0, flat_emit(d->p, next, (slong[]){square, at_zero, elsewhere}, 3));
}

static slong derive_leaf(deriver *d, slong i, slong variable)
{
    flat_program *p = d->p;
    flat_op op = p->ops[i];
    slong axis = variable / 2, sign = variable % 2 ? -1 : 1;
    if (op.kind == FLAT_OP_COORDINATE && op.index == axis)
        return op.stage == (variable % 2 ? FLAT_OF_Y : FLAT_OF_X) ? d->one : NONE;
    if (op.kind == FLAT_OP_LAG && op.index == axis)
    {
        slong eps = flat_emit(p, (flat_op){.kind = FLAT_OP_EPS}, NULL, 0);
        return flat_emit_scaled(p, flat_emit_product(p, eps, eps), sign, 1);
    }
    slong copies = 0;
    for (slong k = 0; op.kind == FLAT_OP_DISTANCE && k < op.length; k++)
        copies += operand(d, i, k) == axis;
    if (!copies)
        return NONE;
    flat_op lag = {FLAT_OP_LAG, .stage = FLAT_OF_BOTH, .index = axis,
                   .axes = UWORD(1) << axis % FLINT_BITS};
    return flat_emit_scaled(p, flat_emit(p, lag, NULL, 0), 2 * sign * copies, 1);
}

/* A kink stays undefined where the condition changes sign, even between equal branches. */
static slong derive_choice(deriver *d, flat_op_kind kind, slong condition, slong yes, slong no,
                           slong variable)
{
    yes = derive(d, yes, variable);
    no = derive(d, no, variable);
    bool moves = derive(d, condition, variable) != NONE;
    if (yes == NONE && no == NONE && !moves)
        return NONE;
    return flat_emit_choice(d->p, moves ? FLAT_OP_KINK : kind, condition, or_zero(d, yes),
                            or_zero(d, no));
}

/* The a of max(a, 0)^q with q > 1, whose kink does not show in the first derivative; else i's base.
 */
static slong smooth_base(const deriver *d, slong i)
{
    const flat_program *p = d->p;
    slong base = operand(d, i, 0);
    if (p->ops[i].operation != FLAT_POW || p->ops[base].operation != FLAT_MAXIMUM)
        return base;
    const fmpq *power = number_of(p, operand(d, i, 1));
    for (slong k = 0; power && fmpq_cmp_si(power, 1) > 0 && k < 2; k++)
        if (number_of(p, operand(d, base, k)) && fmpq_is_zero(number_of(p, operand(d, base, k))))
            return operand(d, base, 1 - k);
    return base;
}

static slong find_derivative(deriver *d, slong i, slong variable)
{
    flat_op op = d->p->ops[i];
    if (op.count == 0)
        return derive_leaf(d, i, variable);
    slong a = operand(d, i, 0), sum = NONE;
    if (op.kind == FLAT_OP_IF_ZERO && op.node)
        return derive(d, a, variable) == NONE
                   ? NONE
                   : combine(d, PRODUCT, next_derivative(d, i), derive(d, a, variable));
    if (op.count == 3)
        return derive_choice(d, op.kind, a, operand(d, i, 1), operand(d, i, 2), variable);
    if (op.operation == FLAT_MAXIMUM)
        return derive_choice(d, FLAT_OP_IF_POSITIVE,
                             flat_emit_difference(d->p, a, operand(d, i, 1)), a, operand(d, i, 1),
                             variable);
    for (slong k = 0; k < op.count; k++)
    {
        slong change = derive(d, k ? operand(d, i, k) : smooth_base(d, i), variable);
        if (change == NONE)
            continue;
        slong factor = op.kind == FLAT_OP_GAP     ? (k ? flat_emit_fraction(d->p, -1, 1) : d->one)
                       : op.operation == FLAT_ADD ? d->one
                       : op.kind == FLAT_OP_DOT || op.operation == FLAT_MUL ? operand(d, i, k ^ 1)
                                                                            : slope(d, i, k);
        sum = combine(d, SUM, sum, combine(d, PRODUCT, change, factor));
    }
    return sum;
}

static slong derive(deriver *d, slong i, slong variable)
{
    if (i == NONE || variable == as_variable(d, i))
        return i == NONE ? NONE : d->one;
    /* An operation depends on earlier ones only. */
    if (d->p->ops[i].stage == FLAT_FIXED || variable > as_variable(d, i) ||
        d->p->count > MOST_OPERATIONS)
        return NONE;
    const entry *known = find(d, variable, i, 0);
    return known->used ? known->value
                       : remember(d, variable, i, 0, find_derivative(d, i, variable));
}

static slong apply_side(deriver *d, slong value, const flat_operator *op, int side)
{
    slong sum = op ? NONE : value;
    for (slong k = 0; op && k < op->count; k++)
    {
        slong term = value;
        for (slong axis = 0; axis < op->dim; axis++)
            for (int times = 0; times < op->terms[k].exponents[axis]; times++)
                term = derive(d, term, 2 * axis + side);
        sum = combine(
            d, SUM, sum,
            combine(d, PRODUCT, term, flat_emit_of_point(d->p, op->terms[k].coefficient, side)));
    }
    return sum;
}

static slong order_along(const flat_operator *op, ulong axes)
{
    slong most = 0;
    for (slong k = 0; op && k < op->count; k++)
    {
        slong order = 0;
        for (slong axis = 0; axis < op->dim; axis++)
            order += axes >> axis % FLINT_BITS & 1 ? op->terms[k].exponents[axis] : 0;
        most = FLINT_MAX(most, order);
    }
    return most;
}

/* Whether the formula may have a rough term up to that order. If so, *sign is that of its spectral
 * density at high frequencies, or 0 if that is not proved. */
static bool is_rough(int *sign, const flat_node *formula, slong order)
{
    *sign = formula->type == FLAT_WHITE;
    if (*sign)
        return true;
    flat_series_context context = {.order = order + 1, .prec = SIGN_BITS};
    flat_series *series = flat_series_new(1, &context);
    bool expanded = flat_node_expand(series, formula, true, &context);
    const flat_term *term = series->terms, *end = term + series->count;
    while (expanded && term < end && flat_term_is_smooth(term))
        term++;
    bool rough = expanded && term < end && fmpq_cmp_si(term->degree, order) <= 0;
    if (rough)
    {
        /* r^q has the sign (-1)^(floor(q/2) + 1), and so has r^q log r for an even q. */
        flat_term plain = *term;
        plain.logs = 0;
        fmpz_t whole;
        fmpz_init(whole);
        fmpz_fdiv_q(whole, fmpq_numref(term->degree), fmpq_denref(term->degree));
        if (term->logs == flat_term_is_smooth(&plain))
            *sign = flat_value_sign(&term->coefficient) * (fmpz_fdiv_ui(whole, 4) < 2 ? -1 : 1);
        fmpz_clear(whole);
    }
    flat_series_free(series, 1);
    return rough || !expanded;
}

/* A mixed derivative of a sum over separate axes leaves nothing of either term. */
static bool survives(deriver *d, slong term, slong order)
{
    return derive(d, d->p->value, as_variable(d, term)) != NONE ||
           (order > 0 && survives(d, next_derivative(d, term), order - 1));
}

/* On the diagonal, the factor of g^(m) under an operator of order m on both sides is (-1)^m times
 * the mean square of its symbol. */
static slong emit_witness(deriver *d, slong term, slong order, int sign)
{
    slong square = operand(d, term, 0);
    for (slong k = 0; k < order; k++)
        term = next_derivative(d, term);
    slong factor = or_zero(d, sign ? derive(d, d->p->value, as_variable(d, term)) : NONE);
    factor = flat_emit_scaled(d->p, factor, order % 2 ? -sign : sign, 1);
    return flat_emit_choice(d->p, FLAT_OP_IF_ZERO, square, factor, or_zero(d, NONE));
}

/* `terms` has the operation of each cusp. */
static void pool_witnesses(deriver *d, const slong *terms)
{
    flat_program *p = d->p;
    for (slong i = 0; i < p->cusp_count; i++)
        for (slong k = 0; k < p->cusp_count; k++)
            if (p->ops[terms[i]].node == p->ops[terms[k]].node)
                p->cusps[i].pooled = combine(d, SUM, p->cusps[i].pooled, p->cusps[k].witness);
}

flat_status flat_program_apply(flat_program *p, const flat_operator *of_x,
                               const flat_operator *of_y, flat_error *err)
{
    slong lowered = p->count;
    for (slong i = 0; i < lowered; i++)
        if (p->ops[i].kind == FLAT_OP_GIVEN)
            return FLAT_FAIL(err, FLAT_INPUT,
                             "a kernel that is given by its values has no derivatives");
    deriver d = {p, flat_alloc(256, sizeof(entry)), 256, .one = flat_emit_fraction(p, 1, 1)};
    slong *terms = flat_alloc(lowered, sizeof(slong));
    p->value = or_zero(&d, apply_side(&d, apply_side(&d, p->value, of_x, 0), of_y, 1));
    for (slong i = 0; i < lowered; i++)
    {
        flat_op op = p->ops[i];
        slong order = order_along(of_x, op.axes) + order_along(of_y, op.axes);
        int sign;
        if (op.kind != FLAT_OP_IF_ZERO || !op.node || order == 0 ||
            !is_rough(&sign, op.node, order) || !survives(&d, i, order))
            continue;
        /* Lower terms of the operator could cancel one that is not of its highest order. */
        bool provable = of_x == of_y && order == 2 * of_x->order;
        flat_cusp cusp = {operand(&d, i, 0), emit_witness(&d, i, order / 2, provable ? sign : 0),
                          NONE};
        terms[p->cusp_count] = i;
        p->cusps = flat_grow(p->cusps, p->cusp_count, sizeof cusp);
        p->cusps[p->cusp_count++] = cusp;
    }
    pool_witnesses(&d, terms);
    flint_free(terms);
    flint_free(d.table);
    flat_program_prune(p);
    return p->count <= MOST_OPERATIONS
               ? FLAT_OK
               : FLAT_FAIL(
                     err, FLAT_LIMIT,
                     "these derivatives of the kernel take over %d operations; lower their order",
                     MOST_OPERATIONS);
}
