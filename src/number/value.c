#include "number/value.h"

#include "core/support.h"

/* A rational that would grow past this many bits becomes a ball. */
static constexpr int EXACT_BITS = 65536;

void flat_value_init(flat_value *v)
{
    v->exact = true;
    fmpq_init(v->rational);
    arb_init(v->ball);
}

void flat_value_clear(flat_value *v)
{
    fmpq_clear(v->rational);
    arb_clear(v->ball);
}

flat_value *flat_values_new(slong count)
{
    flat_value *values = flat_alloc(count, sizeof(flat_value));
    for (slong i = 0; i < count; i++)
        flat_value_init(values + i);
    return values;
}

void flat_values_free(flat_value *values, slong count)
{
    for (slong i = 0; i < count; i++)
        flat_value_clear(values + i);
    flint_free(values);
}

void flat_value_set(flat_value *res, const flat_value *v)
{
    res->exact = v->exact;
    if (v->exact)
        fmpq_set(res->rational, v->rational);
    else
        arb_set(res->ball, v->ball);
}

void flat_value_set_rational(flat_value *res, const fmpq_t x)
{
    res->exact = true;
    fmpq_set(res->rational, x);
}

void flat_value_set_fraction(flat_value *res, slong numerator, slong denominator)
{
    res->exact = true;
    fmpq_set_si(res->rational, denominator < 0 ? -numerator : numerator,
                (ulong) FLINT_ABS(denominator));
}

void flat_value_get_ball(arb_t res, const flat_value *v, slong prec)
{
    if (!v->exact)
        arb_set(res, v->ball);
    else if (fmpz_is_one(fmpq_denref(v->rational)))
        arb_set_round_fmpz(res, fmpq_numref(v->rational), prec);
    else
        arb_set_fmpq(res, v->rational, prec);
}

arb_ptr flat_value_blur(flat_value *v, slong prec)
{
    if (v->exact)
        flat_value_get_ball(v->ball, v, prec);
    v->exact = false;
    return v->ball;
}

bool flat_value_is_zero(const flat_value *v)
{
    return v->exact ? fmpq_is_zero(v->rational) : arb_is_zero(v->ball);
}

bool flat_value_is_finite(const flat_value *v)
{
    return v->exact || arb_is_finite(v->ball);
}

int flat_value_sign(const flat_value *v)
{
    return v->exact ? fmpq_sgn(v->rational) : arb_is_positive(v->ball) - arb_is_negative(v->ball);
}

bool flat_value_is_negligible(const flat_value *v, slong prec)
{
    return !flat_value_sign(v) && (v->exact || flat_ball_exponent(v->ball) <= -prec / 2);
}

static slong height(const fmpq_t x)
{
    return (slong) fmpq_height_bits(x);
}

static bool stay_exact(const flat_value *a, const flat_value *b)
{
    return a->exact && b->exact && height(a->rational) + height(b->rational) <= EXACT_BITS;
}

static void combine_balls(flat_value *res, const flat_value *a, const flat_value *b,
                          void (*operation)(arb_t, const arb_t, const arb_t, slong), slong prec)
{
    arb_t left, right;
    arb_init(left);
    arb_init(right);
    if (a->exact)
        flat_value_get_ball(left, a, prec);
    if (b->exact)
        flat_value_get_ball(right, b, prec);
    operation(res->ball, a->exact ? left : a->ball, b->exact ? right : b->ball, prec);
    res->exact = false;
    arb_clear(left);
    arb_clear(right);
}

void flat_value_add(flat_value *res, const flat_value *a, const flat_value *b, slong prec)
{
    if (!stay_exact(a, b))
    {
        combine_balls(res, a, b, arb_add, prec);
        return;
    }
    fmpq_add(res->rational, a->rational, b->rational);
    res->exact = true;
}

void flat_value_mul(flat_value *res, const flat_value *a, const flat_value *b, slong prec)
{
    if (stay_exact(a, b))
    {
        fmpq_mul(res->rational, a->rational, b->rational);
        res->exact = true;
        return;
    }
    combine_balls(res, a, b, arb_mul, prec);
    if (arb_is_zero(res->ball))
        flat_value_set_fraction(res, 0, 1);
}

void flat_value_add_multiple(flat_value *res, const flat_value *a, const fmpq_t factor, slong prec)
{
    if (res->exact && a->exact)
    {
        fmpq_addmul(res->rational, a->rational, factor);
        return;
    }
    flat_value term;
    flat_value_init(&term);
    flat_value_set_rational(&term, factor);
    flat_value_mul(&term, &term, a, prec);
    flat_value_add(res, res, &term, prec);
    flat_value_clear(&term);
}

void flat_value_max(flat_value *res, const flat_value *a, const flat_value *b, slong prec)
{
    flat_value difference;
    flat_value_init(&difference);
    flat_value_scale(&difference, b, -1, 1, prec);
    flat_value_add(&difference, &difference, a, prec);
    int sign = flat_value_sign(&difference);
    if (!flat_value_is_finite(&difference))
        flat_value_set(res, &difference);
    else if (sign || flat_value_is_zero(&difference))
        flat_value_set(res, sign > 0 ? a : b);
    else
        combine_balls(res, a, b, arb_max, prec);
    flat_value_clear(&difference);
}

void flat_value_scale(flat_value *res, const flat_value *a, slong numerator, slong denominator,
                      slong prec)
{
    flat_value factor;
    flat_value_init(&factor);
    flat_value_set_fraction(&factor, numerator, denominator);
    flat_value_mul(res, a, &factor, prec);
    flat_value_clear(&factor);
}

static bool exact_root(fmpz_t res, const fmpz_t x, slong degree)
{
    fmpz_t power;
    fmpz_init(power);
    fmpz_root(res, x, degree);
    fmpz_pow_ui(power, res, (ulong) degree);
    bool exact = fmpz_equal(power, x);
    fmpz_clear(power);
    return exact;
}

static bool exact_power(fmpq_t res, const fmpq_t x, const fmpq_t power)
{
    if (height(power) > 30 || fmpq_is_zero(x))
        return false;
    slong above = fmpz_get_si(fmpq_numref(power)), below = fmpz_get_si(fmpq_denref(power));
    if ((below > 1 && fmpq_sgn(x) < 0) || (height(x) - 1) * FLINT_ABS(above) / below > EXACT_BITS)
        return false;
    fmpq_t root;
    fmpq_init(root);
    bool exact = exact_root(fmpq_numref(root), fmpq_numref(x), below) &&
                 exact_root(fmpq_denref(root), fmpq_denref(x), below);
    if (exact)
        fmpq_pow_si(res, root, above);
    fmpq_clear(root);
    return exact;
}

/* Repeated squaring would take as many steps, and as much precision, as the power has bits. */
static void raise_far(arb_t x, const fmpq_t power, slong prec)
{
    bool negated = arb_is_negative(x) && fmpz_is_odd(fmpq_numref(power));
    arb_t exponent;
    arb_init(exponent);
    arb_set_fmpq(exponent, power, prec);
    arb_abs(x, x);
    arb_log(x, x, prec);
    arb_mul(x, x, exponent, prec);
    arb_exp(x, x, prec);
    if (negated)
        arb_neg(x, x);
    arb_clear(exponent);
}

void flat_value_pow_rational(flat_value *res, const flat_value *a, const fmpq_t power, slong prec)
{
    if (flat_value_is_zero(a) && fmpq_sgn(power) >= 0)
        flat_value_set_fraction(res, fmpq_is_zero(power), 1);
    else if (a->exact && exact_power(res->rational, a->rational, power))
        res->exact = true;
    else
    {
        flat_value_set(res, a);
        arb_ptr ball = flat_value_blur(res, prec);
        if (!fmpz_is_one(fmpq_denref(power)) && !arb_is_positive(ball))
            arb_indeterminate(ball);
        else if (fmpz_bits(fmpq_numref(power)) > fmpz_bits(fmpq_denref(power)) + FLINT_BITS)
            raise_far(ball, power, prec);
        else
            arb_pow_fmpq(ball, ball, power, prec);
    }
}

void flat_value_pow(flat_value *res, const flat_value *a, const flat_value *power, slong prec)
{
    if (power->exact)
    {
        fmpq_t copy;
        fmpq_init(copy);
        fmpq_set(copy, power->rational);
        flat_value_pow_rational(res, a, copy, prec);
        fmpq_clear(copy);
    }
    else if (flat_value_is_zero(a) && flat_value_sign(power) > 0)
        flat_value_set_fraction(res, 0, 1);
    else
        combine_balls(res, a, power, arb_pow, prec);
}
