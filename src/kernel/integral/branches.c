/* Runs a continuation: chooses the branch of each operation on a real cell, and keeps it. */
#include "kernel/integral/continuation.h"

#include "core/support.h"
#include "kernel/integral/complex.h"
#include "kernel/integral/marks.h"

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
    if (c->marks[i] == LINEAR_GAP)
        flat_continuation_form(res, c, i, c->gap);
    int sign = sign_of(res);
    if (has_slope(c, i))
    {
        slong axis = only_axis(c->program.ops + i);
        acb_t other;
        acb_init(other);
        acb_mul(other, c->hull.values + c->slopes[a], c->gap + axis, c->prec);
        sign = sign ? sign : sign_of(c->hull.values + c->slopes[a]) * c->signs[axis];
        if (mag_cmp(arb_radref(acb_realref(other)), arb_radref(acb_realref(res))) < 0)
            acb_swap(res, other);
        acb_clear(other);
    }
    /* An analytic F is monotone on each side of 0, and both branches have one value there. */
    if (!sign && c->marks[i] == TWINS && c->hull.analytic && c->one_sided & c->program.ops[i].axes)
        sign = 1;
    if (is_real(c))
        s->branches[i] = sign;
}

static bool is_whole(const flat_value *x)
{
    return x->exact && fmpz_is_one(fmpq_denref(x->rational));
}

/* res = z^power. If z is known not to be negative, a ball around zero has a positive power too. */
static void raise_to(acb_t res, const flat_continuation *c, flat_sheet *s, const acb_t z,
                     const flat_value *power, bool nonnegative)
{
    if (is_whole(power))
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

/* In polar form a distance is the reach times a root that stays away from 0. */
static bool polar_radius(acb_t res, const flat_continuation *c, slong i)
{
    if (!c->polar || c->pass == FLAT_AT_NODE)
        return false;
    flat_continuation_form(res, c, i, c->direction);
    if (!acb_is_finite(res))
        return false;
    acb_sqrt_analytic(res, res, 1, c->prec);
    acb_mul(res, res, c->reach, c->prec);
    return acb_is_finite(res);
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
    else if (!polar_radius(res, c, i))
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
    {
        /* The inner loops of a double integral keep x - y. */
        arb_ptr recent = c->recent + 2 * i;
        if (!arb_equal(recent, acb_realref(square)))
            op->primitive->enclose(recent + 1, c->constants.shared[i], acb_realref(square));
        arb_set(recent, acb_realref(square));
        acb_set_arb(res, recent + 1);
    }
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

static void run_step(const flat_continuation *c, flat_sheet *s, slong i);

/* Whether operation i, whose ball meets the end of a domain, may be taken to stay inside. It does
 * at the ends of its range, and to leave between them it would need an extremum, whose cell fails
 * this test. A function of y has a twin of x, or is at a site. */
static bool stays_inside(const flat_continuation *c, flat_sheet *s, slong i)
{
    const flat_op *op = c->program.ops + i;
    if (op->stage == FLAT_OF_Y)
        return true;
    if (s != &c->pair || i > c->program.value || c->slopes[i] < 0 || !reads_one_axis(c, op))
        return false;
    for (slong k = c->first_slope; k <= c->slopes[i]; k++)
        if (!is_fixed(c, k))
            run_step(c, s, k);
    return sign_of(s->values + c->slopes[i]);
}

/* On a real ball. asin and acos are monotone, and are cut off at the ends of their domain. */
static void run_call(arb_t res, const flat_continuation *c, flat_sheet *s, slong i)
{
    flat_function f = c->program.ops[i].function;
    arb_srcptr a = acb_realref(s->values + operand(c, i, 0));
    flat_functions[f].enclose(res, a, c->prec);
    if ((f != FLAT_ASIN && f != FLAT_ACOS) || arb_is_finite(res) || i > c->program.value ||
        !(arb_contains_si(a, 1) || arb_contains_si(a, -1)) || !stays_inside(c, s, operand(c, i, 0)))
        return;
    s->analytic = false;
    arb_ptr ends = flat_balls_new(2);
    arb_get_interval_arf(arb_midref(ends), arb_midref(ends + 1), a, c->prec);
    for (int k = 0; k < 2; k++)
    {
        if (arf_cmpabs_ui(arb_midref(ends + k), 1) > 0)
            arb_sgn(ends + k, ends + k);
        flat_functions[f].enclose(ends + k, ends + k, c->prec);
    }
    arb_union(res, ends, ends + 1, c->prec);
    flat_balls_free(ends, 2);
}

static bool may_clamp(const flat_continuation *c, flat_sheet *s, slong i)
{
    slong base = operand(c, i, 0);
    return c->marks[base] & NONNEGATIVE || (is_real(c) && i <= c->program.value &&
                                            !sign_of(s->values + base) && stays_inside(c, s, base));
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
        flat_continue_bessel(res, a, b, c->prec);
    else if (op->operation == FLAT_CALL && is_real(c))
        run_call(acb_realref(res), c, s, i);
    else if (op->operation == FLAT_CALL)
        flat_continue_function(res, op->function, a, c->prec);
    else if (op->operation == FLAT_POW && is_fixed(c, last))
        raise_to(res, c, s, a, constant(c, last),
                 !is_whole(constant(c, last)) && may_clamp(c, s, i));
    else if (op->operation == FLAT_POW)
        flat_continue_power(res, a, b, c->prec);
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
        flat_continuation_form(res, c, i, c->gap);
        break;
    case FLAT_OP_LAG:
        acb_mul(res, c->gap + op->index, c->eps, c->prec);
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
    case FLAT_OP_KINK:
        if (is_real(c))
            s->branches[i] = sign_of(s->values + operand(c, i, 0));
        choose(res, c, s, i, s->values + operand(c, i, 1), s->values + operand(c, i, 2));
        if (op->kind == FLAT_OP_KINK && !s->branches[i])
            acb_indeterminate(res);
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

/* A radial formula that is not finite on a box may only read 0/0 at r = 0. */
static void bridge_origin(acb_t res, const flat_continuation *c, flat_sheet *s, slong i)
{
    const flat_op *op = c->program.ops + i;
    mag_t size;
    mag_init(size);
    radius(res, c, s, operand(c, i, 0));
    acb_get_mag(size, res);
    flat_formula_bound(size, op->node, size, c->prec);
    acb_zero(res);
    acb_add_error_mag(res, size);
    mag_clear(size);
}

static void run_step(const flat_continuation *c, flat_sheet *s, slong i)
{
    const flat_op *op = c->program.ops + i;
    slong finite = 0;
    while (finite < op->count && acb_is_finite(s->values + operand(c, i, finite)))
        finite++;
    if (finite == op->count)
        run_op(s->values + i, c, s, i);
    else if (finite == 2 && op->kind == FLAT_OP_IF_ZERO && op->node && !op->node->free &&
             !op->index && c->pass != FLAT_AT_NODE)
        bridge_origin(s->values + i, c, s, i);
    else
    {
        acb_indeterminate(s->values + i);
        s->branches[i] = is_real(c) ? 0 : s->branches[i];
    }
    if (!acb_is_finite(s->values + i))
        acb_indeterminate(s->values + i);
    else if (is_real(c))
        arb_zero(acb_imagref(s->values + i));
}

static void run_sheet(const flat_continuation *c, flat_sheet *s)
{
    const flat_program *p = &c->program;
    s->analytic |= is_real(c);
    for (slong i = 0; i < (s == &c->hull ? p->count : p->value + 1); i++)
    {
        if ((s == &c->hull ? p->ops[i].stage != FLAT_OF_X : is_fixed(c, i)) || flat_is_pruned(p, i))
            continue;
        /* A function of a point at rest is a constant, even at a kink or the end of its domain. */
        bool rests = c->y_rests && p->ops[i].stage == FLAT_OF_Y, analytic = s->analytic;
        if (!rests || is_real(c))
            run_step(c, s, i);
        s->analytic |= rests && analytic;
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
