/* A radial term with a rough term r^q, or r^q log r, has no derivatives of order q or more where
 * its distance is zero. It is then listed as a cusp. */
#include "kernel/program/apply.h"

#include "core/support.h"
#include "kernel/expand.h"
#include "kernel/program/derive.h"

static constexpr int SIGN_BITS = 256;

static slong apply_side(flat_deriver *d, slong value, const flat_operator *op, int side)
{
    slong sum = op ? FLAT_NO_OP : value;
    for (slong k = 0; op && k < op->count; k++)
    {
        slong term = value;
        for (slong axis = 0; axis < op->dim; axis++)
            for (int times = 0; times < op->terms[k].exponents[axis]; times++)
                term = flat_derive(d, term, 2 * axis + side);
        sum = flat_deriver_sum(
            d, sum,
            flat_deriver_product(d, term,
                                 flat_emit_of_point(d->p, op->terms[k].coefficient, side)));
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
static bool survives(flat_deriver *d, slong term, slong order)
{
    return flat_derive(d, d->p->value, flat_as_variable(d, term)) != FLAT_NO_OP ||
           (order > 0 && survives(d, flat_deriver_next(d, term), order - 1));
}

/* On the diagonal, the factor of g^(m) under an operator of order m on both sides is (-1)^m times
 * the mean square of its symbol. */
static slong emit_witness(flat_deriver *d, slong term, slong order, int sign)
{
    slong square = d->p->operands[d->p->ops[term].first];
    for (slong k = 0; k < order; k++)
        term = flat_deriver_next(d, term);
    slong factor = flat_op_or_zero(
        d->p, sign ? flat_derive(d, d->p->value, flat_as_variable(d, term)) : FLAT_NO_OP);
    factor = flat_emit_scaled(d->p, factor, order % 2 ? -sign : sign, 1);
    return flat_emit_choice(d->p, FLAT_OP_IF_ZERO, square, factor,
                            flat_op_or_zero(d->p, FLAT_NO_OP));
}

/* `terms` has the operation of each cusp. */
static void pool_witnesses(flat_deriver *d, const slong *terms)
{
    flat_program *p = d->p;
    for (slong i = 0; i < p->cusp_count; i++)
        for (slong k = 0; k < p->cusp_count; k++)
            if (p->ops[terms[i]].node == p->ops[terms[k]].node)
                p->cusps[i].pooled = flat_deriver_sum(d, p->cusps[i].pooled, p->cusps[k].witness);
}

static void list_cusps(flat_deriver *d, slong lowered, const flat_operator *of_x,
                       const flat_operator *of_y)
{
    flat_program *p = d->p;
    slong *terms = flat_alloc(lowered, sizeof(slong));
    for (slong i = 0; i < lowered; i++)
    {
        flat_op op = p->ops[i];
        slong order = order_along(of_x, op.axes) + order_along(of_y, op.axes);
        int sign;
        if (op.kind != FLAT_OP_IF_ZERO || !op.node || order == 0 ||
            !is_rough(&sign, op.node, order) || !survives(d, i, order))
            continue;
        /* Lower terms of the operator could cancel one that is not of its highest order. */
        bool provable = of_x == of_y && order == 2 * of_x->order;
        flat_cusp cusp = {p->operands[op.first], emit_witness(d, i, order / 2, provable ? sign : 0),
                          FLAT_NO_OP};
        terms[p->cusp_count] = i;
        p->cusps = flat_grow(p->cusps, p->cusp_count, sizeof cusp);
        p->cusps[p->cusp_count++] = cusp;
    }
    pool_witnesses(d, terms);
    flint_free(terms);
}

static flat_status apply(flat_program *p, const flat_operator *of_x, const flat_operator *of_y,
                         bool movable, flat_error *err)
{
    slong lowered = p->count;
    for (slong i = 0; i < lowered; i++)
        if (p->ops[i].kind == FLAT_OP_GIVEN)
            return FLAT_FAIL(err, FLAT_INPUT,
                             "a kernel that is given by its values has no derivatives");
    flat_deriver d;
    flat_deriver_init(&d, p, FLAT_IN_POINTS);
    d.movable_order = movable ? order_along(of_x, UWORD_MAX) + order_along(of_y, UWORD_MAX) : 0;
    p->value = flat_op_or_zero(p, apply_side(&d, apply_side(&d, p->value, of_x, 0), of_y, 1));
    list_cusps(&d, lowered, of_x, of_y);
    flat_deriver_clear(&d);
    if (p->count <= FLAT_MOST_OPERATIONS)
        return FLAT_OK;
    return FLAT_FAIL(err, FLAT_LIMIT,
                     "these derivatives of the kernel take over %d operations; lower their order",
                     FLAT_MOST_OPERATIONS);
}

flat_status flat_program_apply(flat_program *p, const flat_operator *of_x,
                               const flat_operator *of_y, flat_error *err)
{
    flat_status status = apply(p, of_x, of_y, false, err);
    flat_program_prune(p);
    return status;
}

flat_status flat_program_init_movable(flat_program *p, const flat_kernel *kernel, slong dim,
                                      const flat_operator *of_x, const flat_operator *of_y,
                                      flat_error *err)
{
    (of_x || of_y ? flat_program_init_by_distances : flat_program_init)(p, kernel, dim);
    return of_x || of_y ? apply(p, of_x, of_y, true, err) : FLAT_OK;
}
