/* Runs a kernel's program in series of eps. An operation is run only once it is needed, since the
 * branch that a choice does not take may have no series. */
#include "core/support.h"
#include "kernel/expand.h"
#include "kernel/families/family.h"
#include "kernel/pair_series.h"
#include "kernel/program/evaluate.h"

/* A truncated series with no terms need not be zero, but a polynomial of a degree below its order
 * is. So each operation has a bound on its degree in eps, or one of these marks. */
#define NOT_RUN (-2)
#define NO_POLYNOMIAL (-1)

/* Powers and degrees from here on count as NO_POLYNOMIAL, so that the bound cannot overflow. */
static constexpr int MOST_DEGREE = 100;

/* Two points' images are compared only if they are polynomials of a lower degree than this. */
static constexpr int POLYNOMIAL_ORDER = 12;

typedef struct
{
    const flat_program *p;
    const fmpq *x, *y;
    flat_series_context *context;
    flat_series *series;         /* by operation */
    slong *degree;               /* by operation */
    const flat_series *formulas; /* as flat_program_expand has them */
} machine;

static const flat_series *run(machine *m, slong index);

static slong operand(const machine *m, const flat_op *op, slong k)
{
    return m->p->operands[op->first + k];
}

/* Whether it is zero at every eps, and not only to the order that is known. */
static bool vanishes(const machine *m, slong index)
{
    return m->series[index].count == 0 && m->degree[index] >= 0 &&
           fmpq_cmp_si(m->series[index].order, m->degree[index]) > 0;
}

/* Each run_ function sets res, and returns the bound on its degree. */
static slong run_leaf(flat_series *res, const machine *m, const flat_op *op)
{
    slong degree =
        op->kind == FLAT_OP_DISTANCE || op->kind == FLAT_OP_LAG ? 2 : op->kind == FLAT_OP_EPS;
    flat_value value;
    fmpq_t gap;
    flat_value_init(&value);
    fmpq_init(gap);
    fmpq_set(value.rational, op->kind == FLAT_OP_COORDINATE
                                 ? (op->stage == FLAT_OF_X ? m->x : m->y) + op->index
                                 : &op->number);
    for (slong k = 0; k < op->length; k++)
    {
        fmpq_sub(gap, m->x + operand(m, op, k), m->y + operand(m, op, k));
        fmpq_addmul(value.rational, gap, gap);
    }
    if (op->kind == FLAT_OP_EPS)
        fmpq_one(value.rational);
    else if (op->kind == FLAT_OP_LAG)
        fmpq_sub(value.rational, m->x + op->index, m->y + op->index);
    else if (op->kind == FLAT_OP_TAYLOR)
        flat_formula_taylor(&value, op->node, op->index, m->context->prec);
    else if (op->kind == FLAT_OP_PARAMETER)
        fmpq_set(value.rational, op->node->number);
    else if (op->kind == FLAT_OP_LIMIT)
        flat_formula_limit(&value, op->node, m->context->prec);
    else if (op->operation == FLAT_PI)
        flat_operate(&value, FLAT_PI, 0, nullptr, nullptr, m->context->prec);
    m->context->failed |= op->kind == FLAT_OP_GIVEN || !flat_value_is_finite(&value);
    flat_series_monomial(res, &value, degree, m->context);
    flat_value_clear(&value);
    fmpq_clear(gap);
    return degree;
}

static bool agree_on(ulong axes, const fmpq *x, const fmpq *y, slong dim)
{
    for (slong k = 0; k < dim; k++)
        if (axes >> k % FLINT_BITS & 1 && !fmpq_equal(x + k, y + k))
            return false;
    return true;
}

static void subtract(flat_series *res, const flat_series *a, const flat_series *b,
                     flat_series_context *context)
{
    flat_value minus_one;
    flat_value_init(&minus_one);
    flat_value_set_fraction(&minus_one, -1, 1);
    flat_series_scale(res, b, &minus_one, context);
    flat_series_add(res, res, a, context);
    flat_value_clear(&minus_one);
}

static slong run_gap(flat_series *res, machine *m, const flat_op *op)
{
    slong a = operand(m, op, 0), b = operand(m, op, 1);
    /* Even the gap from a point to itself needs that point to be in the domain. */
    run(m, a);
    if (agree_on(op->axes, m->x, m->y, m->p->dim))
        return 0;
    subtract(res, m->series + a, run(m, b), m->context);
    return m->degree[a] < 0 || m->degree[b] < 0 ? NO_POLYNOMIAL
                                                : FLINT_MAX(m->degree[a], m->degree[b]);
}

static slong run_dot(flat_series *res, machine *m, const flat_op *op)
{
    slong degree = 0;
    flat_series *term = flat_series_new(1, m->context);
    for (slong k = 0; k < op->count; k += 2)
    {
        slong a = operand(m, op, k), b = operand(m, op, k + 1);
        flat_series_mul(term, run(m, a), run(m, b), m->context);
        if (vanishes(m, a) || vanishes(m, b))
            continue;
        flat_series_add(res, res, term, m->context);
        degree = degree < 0 || m->degree[a] < 0 || m->degree[b] < 0
                     ? NO_POLYNOMIAL
                     : FLINT_MAX(degree, m->degree[a] + m->degree[b]);
    }
    flat_series_free(term, 1);
    return degree;
}

/* A condition with a leading term is nonzero at every small eps. */
static slong run_choice(flat_series *res, machine *m, const flat_op *op)
{
    slong condition = operand(m, op, 0);
    run(m, condition);
    bool zero = vanishes(m, condition);
    m->context->too_short |= !zero && !flat_series_find_leading(m->series + condition, m->context);
    m->context->failed |= zero && op->kind == FLAT_OP_KINK;
    if (m->context->failed || m->context->too_short)
        return NO_POLYNOMIAL;
    const flat_term *lead = m->series[condition].terms;
    if (!zero && op->node && m->formulas)
    {
        flat_formula_stretch(res, m->formulas + op->node->index, op->index, &lead->coefficient,
                             m->context);
        return NO_POLYNOMIAL;
    }
    bool first = op->kind == FLAT_OP_IF_ZERO
                     ? zero
                     : !zero && (flat_value_sign(&lead->coefficient) > 0) != lead->logs % 2;
    flat_series_set(res, run(m, operand(m, op, first ? 1 : 2)), m->context);
    return m->degree[operand(m, op, first ? 1 : 2)];
}

static slong run_arithmetic(flat_series *res, machine *m, const flat_op *op)
{
    slong a = operand(m, op, 0), b = operand(m, op, op->count - 1);
    const flat_op *power = m->p->ops + b;
    flat_series_set(res, run(m, a), m->context);
    run(m, b);
    if (m->context->failed || m->context->too_short)
        return NO_POLYNOMIAL;
    bool number =
        op->count == 2 && power->kind == FLAT_OP_ARITHMETIC && power->operation == FLAT_NUMBER;
    if (op->kind == FLAT_OP_ROOT && fmpq_sgn(&op->number) > 0 && vanishes(m, a))
        return 0;
    if (op->primitive)
        op->primitive->expand(res, &op->number, m->context);
    else if (op->kind == FLAT_OP_ROOT)
        flat_series_pow(res, res, &op->number, m->context);
    else
        flat_series_operate(res, op->operation, op->function, m->series + b,
                            number ? &power->number : nullptr, m->context);
    if (op->kind != FLAT_OP_ARITHMETIC || m->degree[a] < 0 || m->degree[b] < 0)
        return NO_POLYNOMIAL;
    if (op->operation == FLAT_ADD || op->operation == FLAT_MAXIMUM)
        return FLINT_MAX(m->degree[a], m->degree[b]);
    bool whole = op->operation == FLAT_POW && number && fmpz_is_one(fmpq_denref(&power->number)) &&
                 fmpq_sgn(&power->number) >= 0 && fmpq_cmp_ui(&power->number, MOST_DEGREE) < 0;
    return whole && m->degree[a] < MOST_DEGREE
               ? m->degree[a] * fmpz_get_si(fmpq_numref(&power->number))
           : m->degree[a] + m->degree[b] == 0 ? 0
                                              : NO_POLYNOMIAL;
}

static const flat_series *run(machine *m, slong index)
{
    const flat_op *op = m->p->ops + index;
    flat_series *res = m->series + index;
    if (m->degree[index] != NOT_RUN || m->context->failed || m->context->too_short)
        return res;
    const flat_constant *known =
        m->p->constants && op->stage == FLAT_FIXED ? m->p->constants + op->slot : nullptr;
    if (known && known->degree != NOT_RUN)
    {
        flat_series_set(res, &known->series, m->context);
        m->context->assumed |= known->assumed;
        m->degree[index] = known->degree;
    }
    else if (op->kind == FLAT_OP_DOT ||
             (op->kind == FLAT_OP_ARITHMETIC && op->operation == FLAT_MUL))
        m->degree[index] = run_dot(res, m, op);
    else if (op->count == 0 || op->kind == FLAT_OP_LIMIT)
        m->degree[index] = run_leaf(res, m, op);
    else if (op->kind == FLAT_OP_GAP)
        m->degree[index] = run_gap(res, m, op);
    else
        m->degree[index] = (op->count == 3 ? run_choice : run_arithmetic)(res, m, op);
    return res;
}

static machine start(const flat_program *p, const fmpq *x, const fmpq *y,
                     flat_series_context *context)
{
    machine m = {
        p, x, y, context, flat_series_new(p->count, context), flat_alloc(p->count, sizeof(slong))};
    for (slong i = 0; i < p->count; i++)
        m.degree[i] = NOT_RUN;
    return m;
}

static void stop(machine *m)
{
    flat_series_free(m->series, m->p->count);
    flint_free(m->degree);
}

/* One that fails here is left to the pairs that need it. */
void flat_program_expand_constants(flat_program *p, const flat_series_context *context)
{
    flat_series_context own = *context;
    machine m = start(p, nullptr, nullptr, &own);
    flat_constant *constants = flat_alloc(p->slots[FLAT_FIXED], sizeof *constants);
    for (slong slot = 0; slot < p->slots[FLAT_FIXED]; slot++)
    {
        slong index = p->order[FLAT_FIXED][slot];
        const flat_op *op = p->ops + index;
        own = *context;
        for (slong k = 0; k < op->count; k++)
        {
            own.failed |= m.degree[operand(&m, op, k)] == NOT_RUN;
            own.assumed |= constants[flat_operand(p, op, k)->slot].assumed;
        }
        flat_series_init(&constants[slot].series, context);
        flat_series_set(&constants[slot].series, run(&m, index), &own);
        constants[slot].degree = m.degree[index] =
            own.failed || own.too_short ? NOT_RUN : m.degree[index];
        constants[slot].assumed = own.assumed;
    }
    p->constants = constants;
    stop(&m);
}

bool flat_program_expand(flat_series *res, const flat_program *p, const flat_series *formulas,
                         const fmpq *x, const fmpq *y, flat_series_context *context)
{
    machine m = start(p, x, y, context);
    m.formulas = formulas;
    for (slong k = 0; k < p->cusp_count; k++)
        context->failed |=
            run(&m, p->cusps[k].square)->count == 0 && vanishes(&m, p->cusps[k].square);
    flat_series_set(res, run(&m, p->value), context);
    bool zero = vanishes(&m, p->value);
    stop(&m);
    return zero;
}

static bool same_polynomial(const flat_program *p, slong index, const fmpq *a, const fmpq *b)
{
    flat_series_context context = {.order = POLYNOMIAL_ORDER, .prec = 64};
    machine first = start(p, a, a, &context), second = start(p, b, b, &context);
    flat_series *gap = flat_series_new(1, &context);
    subtract(gap, run(&first, index), run(&second, index), &context);
    slong degree = FLINT_MAX(first.degree[index], second.degree[index]);
    bool same = !context.failed && !context.too_short && first.degree[index] >= 0 &&
                second.degree[index] >= 0 && gap->count == 0 && fmpq_cmp_si(gap->order, degree) > 0;
    flat_series_free(gap, 1);
    stop(&first);
    stop(&second);
    return same;
}

/* y enters the pair stage only through distances and through values of y alone, so it is enough
 * that those agree. */
bool flat_program_confuses(const flat_program *p, const fmpq *a, const fmpq *b)
{
    for (const flat_op *op = p->ops; op < p->ops + p->count; op++)
    {
        if (op->stage != FLAT_OF_BOTH)
            continue;
        if (op->count == 0 && !agree_on(op->axes, a, b, p->dim))
            return false;
        for (slong k = 0; k < op->count; k++)
        {
            const flat_op *input = flat_operand(p, op, k);
            if (input->stage == FLAT_OF_Y && !agree_on(input->axes, a, b, p->dim) &&
                !same_polynomial(p, input - p->ops, a, b))
                return false;
        }
    }
    return true;
}
