/* Powers, the logarithm and the maximum: what depends on the leading term of a series. */
#include "core/support.h"
#include "series/elementary.h"

bool flat_series_find_leading(flat_series *s, flat_series_context *context)
{
    while (s->count > 0 && flat_value_sign(&s->terms->coefficient) == 0)
    {
        if (!context->may_assume ||
            !flat_value_is_negligible(&s->terms->coefficient, context->prec))
        {
            context->failed = true;
            return false;
        }
        context->assumed = true;
        flat_series_drop_leading(s);
    }
    return s->count > 0;
}

/* As above, for an operation that cannot do without one. */
static bool need_leading(flat_series *s, flat_series_context *context)
{
    bool found = flat_series_find_leading(s, context);
    context->too_short |= !found;
    return found;
}

void flat_series_shift(flat_series *s, const fmpq_t shift)
{
    for (slong i = 0; i < s->count; i++)
        fmpq_add(s->terms[i].degree, s->terms[i].degree, shift);
    fmpq_add(s->order, s->order, shift);
}

/* Writes s as lead t^degree (1 + v), and leaves v in s. */
static bool factor_leading(flat_series *s, flat_value *lead, fmpq_t degree,
                           flat_series_context *context)
{
    if (!need_leading(s, context))
        return false;
    if (s->terms->logs || (s->count > 1 && fmpq_equal(s->terms[0].degree, s->terms[1].degree)))
    {
        context->failed = true;
        return false;
    }
    flat_value inverse;
    fmpq_t shift;
    flat_value_init(&inverse);
    fmpq_init(shift);
    flat_value_set(lead, &s->terms->coefficient);
    fmpq_set(degree, s->terms->degree);
    flat_series_drop_leading(s);
    fmpq_neg(shift, degree);
    flat_series_shift(s, shift);
    fmpq_set_si(shift, -1, 1);
    flat_value_pow_rational(&inverse, lead, shift, context->prec);
    flat_series_scale(s, s, &inverse, context);
    flat_value_clear(&inverse);
    fmpq_clear(shift);
    return true;
}

static void set_fraction(flat_series *res, slong value, const flat_series_context *context)
{
    flat_value constant;
    flat_value_init(&constant);
    flat_value_set_fraction(&constant, value, 1);
    flat_series_monomial(res, &constant, 0, context);
    flat_value_clear(&constant);
}

static void whole_power(flat_series *res, const flat_series *a, ulong power,
                        flat_series_context *context)
{
    flat_series product;
    flat_series_init(&product, context);
    set_fraction(&product, 1, context);
    for (int bit = (int) FLINT_BIT_COUNT(power) - 1; bit >= 0; bit--)
    {
        flat_series_mul(&product, &product, &product, context);
        if ((power >> bit) & 1)
            flat_series_mul(&product, &product, a, context);
    }
    flat_series_set(res, &product, context);
    flat_series_clear(&product);
}

/* The binomial series. res holds v on entry. */
static void binomial_power(flat_series *res, const flat_value *lead, const fmpq_t power,
                           flat_series_context *context)
{
    slong count = flat_series_powers_needed(res, context);
    flat_value *taylor = flat_values_new(count), ratio;
    flat_value_init(&ratio);
    flat_value_pow_rational(taylor, lead, power, context->prec);
    context->failed |= !flat_value_is_finite(taylor);
    for (slong k = 1; k < count; k++)
    {
        fmpq_sub_si(ratio.rational, power, k - 1);
        flat_value_scale(taylor + k, taylor + k - 1, 1, k, context->prec);
        flat_value_mul(taylor + k, taylor + k, &ratio, context->prec);
    }
    flat_series_compose(res, taylor, count, res, context);
    flat_values_free(taylor, count);
    flat_value_clear(&ratio);
}

void flat_series_pow(flat_series *res, const flat_series *a, const fmpq_t power,
                     flat_series_context *context)
{
    if (fmpz_is_one(fmpq_denref(power)) && fmpq_sgn(power) >= 0 && fmpz_fits_si(fmpq_numref(power)))
    {
        whole_power(res, a, fmpz_get_ui(fmpq_numref(power)), context);
        return;
    }
    flat_parity parity = a->parity;
    flat_value lead;
    fmpq_t degree;
    flat_value_init(&lead);
    fmpq_init(degree);
    flat_series_set(res, a, context);
    if (factor_leading(res, &lead, degree, context))
    {
        /* With either parity, 1 + v is even, so the new degree decides. */
        binomial_power(res, &lead, power, context);
        fmpq_mul(degree, degree, power);
        flat_series_shift(res, degree);
        res->parity = !parity || !fmpz_is_one(fmpq_denref(degree)) ? FLAT_NO_PARITY
                      : fmpz_is_even(fmpq_numref(degree))          ? FLAT_EVEN
                                                                   : FLAT_ODD;
    }
    flat_value_clear(&lead);
    fmpq_clear(degree);
}

void flat_series_log(flat_series *res, flat_series_context *context)
{
    flat_parity parity = res->parity;
    flat_value lead, degree;
    flat_series singular;
    flat_value_init(&lead);
    flat_value_init(&degree);
    flat_series_init(&singular, context);
    if (factor_leading(res, &lead, degree.rational, context))
    {
        slong count = flat_series_powers_needed(res, context);
        flat_value *taylor = flat_values_new(count);
        flat_value_apply(taylor, FLAT_LOG, &lead, context->prec);
        context->failed |= !flat_value_is_finite(taylor);
        for (slong k = 1; k < count; k++)
            flat_value_set_fraction(taylor + k, k % 2 ? 1 : -1, k);
        flat_series_compose(res, taylor, count, res, context);
        flat_values_free(taylor, count);
        flat_series_monomial(&singular, &degree, 0, context);
        if (singular.count)
            singular.terms->logs = 1;
        flat_series_add(res, res, &singular, context);
        res->parity = parity && !singular.count ? FLAT_EVEN : FLAT_NO_PARITY;
    }
    flat_value_clear(&lead);
    flat_value_clear(&degree);
    flat_series_clear(&singular);
}

void flat_series_max(flat_series *res, const flat_series *a, const flat_series *b,
                     flat_series_context *context)
{
    flat_series difference;
    flat_series_init(&difference, context);
    set_fraction(&difference, -1, context);
    flat_series_mul(&difference, &difference, b, context);
    flat_series_add(&difference, &difference, a, context);
    if (!flat_series_find_leading(&difference, context))
    {
        /* They agree as far as they are known, and so does the larger. */
        flat_series_add(res, a, &difference, context);
        res->parity = FLAT_NO_PARITY;
    }
    else
    {
        /* log t is negative. */
        int sign = flat_value_sign(&difference.terms->coefficient);
        flat_series_set(res, (sign > 0) == (difference.terms->logs % 2 == 0) ? a : b, context);
    }
    flat_series_clear(&difference);
}
