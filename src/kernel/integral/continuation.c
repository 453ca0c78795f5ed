#include "kernel/integral/continuation.h"

#include "core/support.h"

enum
{
    AFFINE = 1,      /* in one coordinate of one point */
    NONNEGATIVE = 2, /* on real points */
    TWINS = 4        /* its operands are one function of one coordinate, of x and of y */
};

#define MOST_COMPARISONS 10000

static slong operand(const flat_continuation *c, slong i, slong k)
{
    return c->program.operands[c->program.ops[i].first + k];
}

static bool is_fixed(const flat_continuation *c, slong i)
{
    return c->program.ops[i].stage == FLAT_FIXED;
}

static const flat_value *constant(const flat_continuation *c, slong i)
{
    return c->constants.fixed + c->program.ops[i].slot;
}

static bool is_operation(const flat_op *op, flat_node_type type)
{
    return op->kind == FLAT_OP_ARITHMETIC && op->operation == type;
}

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
    bool one_axis = c->program.dim <= FLINT_BITS && !(op->axes & (op->axes - 1));
    bool maximum = is_operation(op, FLAT_MAXIMUM), product = is_operation(op, FLAT_MUL);
    if ((maximum || op->kind == FLAT_OP_GAP) && one_axis && c->program.ops[a].stage == FLAT_OF_X &&
        c->program.ops[b].stage == FLAT_OF_Y && same_function(c, a, b, &steps))
        return TWINS;
    if (maximum)
        return (c->marks[a] | c->marks[b]) & NONNEGATIVE;
    bool affine =
        one_axis && op->stage != FLAT_OF_BOTH && (!product || is_fixed(c, a) || is_fixed(c, b));
    return product || is_operation(op, FLAT_ADD)
               ? c->marks[a] & c->marks[b] & (NONNEGATIVE | (affine ? AFFINE : 0))
               : 0;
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

/* Whether z misses the two rays of the first axis from -1 and 1 outwards. */
static bool misses_rays(const arb_t along, const arb_t across)
{
    mag_t size;
    mag_init(size);
    arb_get_mag(size, along);
    bool misses = !arb_contains_zero(across) || mag_cmp_2exp_si(size, 0) < 0;
    mag_clear(size);
    return misses;
}

void flat_continue_function(acb_t res, flat_function f, const acb_t z, slong prec)
{
    static void (*const principal[])(acb_t, const acb_t, slong) = {
        [FLAT_EXP] = acb_exp,   [FLAT_LOG] = acb_log,        [FLAT_SIN] = acb_sin,
        [FLAT_COS] = acb_cos,   [FLAT_SINH] = acb_sinh,      [FLAT_COSH] = acb_cosh,
        [FLAT_SINC] = acb_sinc, [FLAT_ASIN] = acb_asin,      [FLAT_ACOS] = acb_acos,
        [FLAT_ATAN] = acb_atan, [FLAT_ERF] = acb_hypgeom_erf};
    arb_srcptr re = acb_realref(z), im = acb_imagref(z);
    bool clear = f == FLAT_LOG                      ? arb_is_positive(re) || !arb_contains_zero(im)
                 : f == FLAT_ASIN || f == FLAT_ACOS ? misses_rays(re, im)
                 : f == FLAT_ATAN                   ? misses_rays(im, re)
                                                    : true;
    if (clear && acb_is_finite(z) && f < sizeof principal / sizeof *principal)
        principal[f](res, z, prec);
    else
        acb_indeterminate(res);
}

static int sign_of(const acb_t z)
{
    return arb_is_positive(acb_realref(z)) ? 1 : arb_is_negative(acb_realref(z)) ? -1 : 0;
}

static bool is_real(const flat_continuation *c)
{
    return c->pass != FLAT_AROUND_CELL;
}

/* res = a - b for the operands of i, whose sign becomes its branch. Next to x = y only the mean
 * value theorem shows that: F(x) - F(y) is x - y times an average of F' between them. */
static void subtract(acb_t res, const flat_continuation *c, flat_sheet *s, slong i)
{
    slong a = operand(c, i, 0);
    acb_sub(res, s->values + a, s->values + operand(c, i, 1), c->prec);
    int sign = sign_of(res);
    if (c->marks[i] == TWINS && c->pass != FLAT_AT_NODE && c->hull.analytic && c->slopes[a] >= 0 &&
        acb_is_finite(c->hull.values + a) && acb_is_finite(c->hull.values + c->slopes[a]))
    {
        slong axis = (slong) FLINT_BIT_COUNT(c->program.ops[i].axes) - 1;
        acb_t other;
        acb_init(other);
        acb_mul(other, c->hull.values + c->slopes[a], c->gap + axis, c->prec);
        sign = sign ? sign : sign_of(c->hull.values + c->slopes[a]) * c->signs[axis];
        if (mag_cmp(arb_radref(acb_realref(other)), arb_radref(acb_realref(res))) < 0)
            acb_swap(res, other);
        acb_clear(other);
    }
    if (is_real(c))
        s->branches[i] = sign;
}

/* res = z^power. If z is known not to be negative, a ball around zero has a positive power too. */
static void raise_to(acb_t res, const flat_continuation *c, flat_sheet *s, const acb_t z,
                     const flat_value *power, bool nonnegative)
{
    if (power->exact && fmpz_is_one(fmpq_denref(power->rational)))
    {
        acb_pow_fmpz(res, z, fmpq_numref(power->rational), c->prec);
        return;
    }
    if (acb_is_zero(z) && flat_value_sign(power) > 0)
    {
        acb_zero(res);
        return;
    }
    bool touches = is_real(c) && nonnegative && !sign_of(z) && flat_value_sign(power) > 0;
    arb_t exponent;
    arb_init(exponent);
    flat_value_get_ball(exponent, power, c->prec);
    acb_set(res, z);
    if (touches)
    {
        s->analytic = false;
        arb_get_abs_ubound_arf(arb_midref(acb_realref(res)), acb_realref(res), c->prec);
        mag_zero(arb_radref(acb_realref(res)));
    }
    if (sign_of(res) > 0 || !arb_contains_zero(acb_imagref(res)))
        acb_pow_arb(res, res, exponent, c->prec);
    else
        acb_indeterminate(res);
    arb_zero(exponent);
    if (touches)
        arb_union(acb_realref(res), acb_realref(res), exponent, c->prec);
    arb_clear(exponent);
}

/* The root of a squared distance. Along one axis it is plus or minus the gap, and has no kink. */
static void radius(acb_t res, const flat_continuation *c, flat_sheet *s, slong i)
{
    const flat_op *op = c->program.ops + i;
    if (op->kind == FLAT_OP_DISTANCE && op->length == 1)
    {
        acb_mul(res, c->gap + operand(c, i, 0), c->eps, c->prec);
        acb_mul_si(res, res, c->signs[operand(c, i, 0)], c->prec);
    }
    else if (op->kind == FLAT_OP_DOT && op->count == 2)
    {
        slong gap = operand(c, i, 0);
        if (is_real(c) && c->program.ops[gap].kind != FLAT_OP_GAP)
            s->branches[gap] = sign_of(s->values + gap);
        acb_mul_si(res, s->values + gap, s->branches[gap] ? s->branches[gap] : 1, c->prec);
        if (!s->branches[gap])
        {
            s->analytic = false;
            arb_abs(acb_realref(res), acb_realref(res));
        }
    }
    else if (is_operation(op, FLAT_MUL) && is_fixed(c, operand(c, i, 1)))
    {
        arb_t root;
        arb_init(root);
        arb_sqrt(root, acb_realref(s->values + operand(c, i, 1)), c->prec);
        radius(res, c, s, operand(c, i, 0));
        acb_mul_arb(res, res, root, c->prec);
        arb_clear(root);
    }
    else
        raise_to(res, c, s, s->values + i, &(flat_value){true, {{1, 2}}}, true);
}

static void run_root(acb_t res, const flat_continuation *c, flat_sheet *s, slong i)
{
    flat_value power;
    flat_value_init(&power);
    flat_value_set_rational(&power, &c->program.ops[i].number);
    acb_set(res, s->values + operand(c, i, 0));
    if (!fmpz_is_one(fmpq_denref(power.rational)))
    {
        fmpq_mul_2exp(power.rational, power.rational, 1);
        radius(res, c, s, operand(c, i, 0));
    }
    if (acb_is_finite(res))
        raise_to(res, c, s, res, &power, true);
    flat_value_clear(&power);
}

static void run_primitive(acb_t res, const flat_continuation *c, flat_sheet *s, slong i)
{
    const flat_op *op = c->program.ops + i;
    acb_srcptr square = s->values + operand(c, i, 0);
    mag_t size;
    mag_init(size);
    if (c->pass != FLAT_AT_NODE)
    {
        /* A smooth one is even, so any root will do. */
        if (op->primitive->rough_reach)
            radius(res, c, s, operand(c, i, 0));
        else
            acb_sqrt(res, square, c->prec);
        mag_inf(size);
        if (acb_is_finite(res))
            op->primitive->bound(size, &op->number, acb_realref(res), acb_imagref(res));
        s->analytic &= !is_real(c) || mag_is_finite(size);
    }
    acb_zero(res);
    if (!is_real(c))
        acb_add_error_mag(res, size);
    else if (acb_is_zero(square))
        acb_one(res);
    else
        op->primitive->enclose(acb_realref(res), c->constants.shared[i], acb_realref(square));
    mag_clear(size);
}

/* Takes `yes` if the branch of i is positive, and `no` if it is negative. */
static void choose(acb_t res, const flat_continuation *c, flat_sheet *s, slong i, acb_srcptr yes,
                   acb_srcptr no)
{
    acb_set(res, s->branches[i] > 0 ? yes : no);
    if (s->branches[i])
        return;
    s->analytic = false;
    (c->program.ops[i].count == 2 ? arb_max : arb_union)(acb_realref(res), acb_realref(yes),
                                                         acb_realref(no), c->prec);
}

/* The reduced function is 0F1(nu + 1, -z/4) / Gamma(nu + 1). */
static void run_bessel(acb_t res, acb_srcptr z, acb_srcptr order, slong prec)
{
    acb_t shifted;
    acb_init(shifted);
    acb_add_ui(shifted, order, 1, prec);
    acb_div_si(res, z, -4, prec);
    acb_hypgeom_0f1(res, shifted, res, 1, prec);
    acb_clear(shifted);
}

static void run_arithmetic(acb_t res, const flat_continuation *c, flat_sheet *s, slong i)
{
    const flat_op *op = c->program.ops + i;
    slong first = operand(c, i, 0), last = operand(c, i, op->count - 1);
    acb_srcptr a = s->values + first, b = s->values + last;
    if (op->operation == FLAT_ADD || op->operation == FLAT_MUL)
        (op->operation == FLAT_ADD ? acb_add : acb_mul)(res, a, b, c->prec);
    else if (op->operation == FLAT_MAXIMUM)
    {
        subtract(res, c, s, i);
        if (is_real(c) && acb_is_zero(res))
            s->branches[i] = 1;
        choose(res, c, s, i, a, b);
    }
    else if (op->operation == FLAT_BESSEL)
        run_bessel(res, a, b, c->prec);
    else if (op->operation == FLAT_CALL && is_real(c))
    {
        acb_zero(res);
        flat_functions[op->function].enclose(acb_realref(res), acb_realref(a), c->prec);
    }
    else if (op->operation == FLAT_CALL)
        flat_continue_function(res, op->function, a, c->prec);
    /* An affine base is not negative, since the kernel is finite at the ends of the range. */
    else if (op->operation == FLAT_POW && is_fixed(c, last))
        raise_to(res, c, s, a, constant(c, last), c->marks[first] & (AFFINE | NONNEGATIVE));
    else if (op->operation == FLAT_POW)
    {
        flat_continue_function(res, FLAT_LOG, a, c->prec);
        acb_mul(res, res, b, c->prec);
        flat_continue_function(res, FLAT_EXP, res, c->prec);
    }
    else
        acb_indeterminate(res);
}

static void run_coordinate(acb_t res, const flat_continuation *c, const flat_sheet *s,
                           const flat_op *op)
{
    acb_srcptr x = c->x + op->index, y = c->y + op->index;
    acb_set(res, op->stage == FLAT_OF_X ? x : y);
    if (s != &c->hull)
        return;
    arb_union(acb_realref(res), acb_realref(x), acb_realref(y), c->prec);
    if (!is_real(c))
        arb_union(acb_imagref(res), acb_imagref(x), acb_imagref(y), c->prec);
}

static void run_op(acb_t res, const flat_continuation *c, flat_sheet *s, slong i)
{
    const flat_op *op = c->program.ops + i;
    acb_zero(res);
    switch (op->kind)
    {
    case FLAT_OP_ARITHMETIC:
        run_arithmetic(res, c, s, i);
        break;
    case FLAT_OP_COORDINATE:
        run_coordinate(res, c, s, op);
        break;
    case FLAT_OP_DISTANCE:
        for (slong k = 0; k < op->length; k++)
            acb_addmul(res, c->gap + operand(c, i, k), c->gap + operand(c, i, k), c->prec);
        acb_mul(res, res, c->eps, c->prec);
        acb_mul(res, res, c->eps, c->prec);
        break;
    case FLAT_OP_GAP:
        subtract(res, c, s, i);
        break;
    case FLAT_OP_ROOT:
        run_root(res, c, s, i);
        break;
    case FLAT_OP_PRIMITIVE:
        run_primitive(res, c, s, i);
        break;
    case FLAT_OP_DOT:
        for (slong k = 0; k < op->count; k += 2)
            acb_addmul(res, s->values + operand(c, i, k), s->values + operand(c, i, k + 1),
                       c->prec);
        break;
    case FLAT_OP_IF_POSITIVE:
        if (is_real(c))
            s->branches[i] = sign_of(s->values + operand(c, i, 0));
        choose(res, c, s, i, s->values + operand(c, i, 1), s->values + operand(c, i, 2));
        break;
    case FLAT_OP_IF_ZERO:
        /* A formula that is finite at 0 has its own limit there. Only `white` jumps. */
        acb_set(res, s->values + operand(c, i, 2));
        if (is_real(c) && op->stage == FLAT_OF_BOTH && is_fixed(c, operand(c, i, 2)) &&
            !sign_of(s->values + operand(c, i, 0)))
        {
            s->analytic = false;
            arb_union(acb_realref(res), acb_realref(res), acb_realref(s->values + operand(c, i, 1)),
                      c->prec);
        }
        break;
    default:
        acb_indeterminate(res);
    }
}

static void run_sheet(const flat_continuation *c, flat_sheet *s)
{
    const flat_program *p = &c->program;
    s->analytic |= is_real(c);
    for (slong i = 0; i < (s == &c->hull ? p->count : p->value + 1); i++)
    {
        if (s == &c->hull ? p->ops[i].stage != FLAT_OF_X : is_fixed(c, i))
            continue;
        bool finite = true;
        for (slong k = 0; k < p->ops[i].count; k++)
            finite &= acb_is_finite(s->values + operand(c, i, k)) != 0;
        if (finite)
            run_op(s->values + i, c, s, i);
        else if (is_real(c))
            s->branches[i] = 0;
        if (!finite || !acb_is_finite(s->values + i))
            acb_indeterminate(s->values + i);
        else if (is_real(c))
            arb_zero(acb_imagref(s->values + i));
    }
}

bool flat_continuation_run(acb_t res, flat_continuation *c, flat_pass pass, slong prec)
{
    c->pass = pass;
    c->prec = prec;
    if (c->has_twins && pass != FLAT_AT_NODE && (is_real(c) || c->hull.analytic))
        run_sheet(c, &c->hull);
    run_sheet(c, &c->pair);
    acb_set(res, c->pair.values + c->program.value);
    return c->pair.analytic;
}
