/* Powers and elementary functions of a series. */
#include "core/support.h"
#include "series/series.h"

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

static void logarithm(flat_series *res, flat_series_context *context)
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

/* The Taylor coefficients at `centre` of a function whose derivatives repeat. */
static void cyclic_taylor(flat_value *taylor, slong count, flat_function f,
                          const flat_value *centre, slong prec)
{
    const flat_function_entry *entry = flat_functions + f;
    slong second_sign = entry->derivative_sign * flat_functions[entry->derivative].derivative_sign;
    flat_value_apply(taylor, f, centre, prec);
    if (count > 1)
    {
        flat_value_apply(taylor + 1, entry->derivative, centre, prec);
        flat_value_scale(taylor + 1, taylor + 1, entry->derivative_sign, 1, prec);
    }
    for (slong k = 2; k < count; k++)
        flat_value_scale(taylor + k, taylor + k - 2, second_sign, k * (k - 1), prec);
}

/* At 0, or near it: the k-th derivative of sinc is nowhere larger than 1/(k+1). */
static void sinc_taylor(flat_value *taylor, slong count, const flat_value *centre, slong prec)
{
    flat_value size;
    flat_value_init(&size);
    flat_value_set_fraction(&size, 1, 1);
    flat_value_apply(taylor, FLAT_SINC, centre, prec);
    for (slong k = 1; k < count; k++)
    {
        flat_value_scale(&size, &size, 1, k + 1, prec);
        if (!flat_value_is_zero(centre))
            arb_add_error(flat_value_blur(taylor + k, prec), flat_value_blur(&size, prec));
        else if (k % 2 == 0)
            flat_value_scale(taylor + k, &size, k % 4 ? -1 : 1, 1, prec);
    }
    flat_value_clear(&size);
}

static void sine_over_argument(flat_series *res, flat_series_context *context)
{
    flat_series sine;
    fmpq_t minus_one;
    flat_series_init(&sine, context);
    fmpq_init(minus_one);
    fmpq_set_si(minus_one, -1, 1);
    flat_series_apply(&sine, FLAT_SIN, res, context);
    flat_series_pow(res, res, minus_one, context);
    flat_series_mul(res, res, &sine, context);
    flat_series_clear(&sine);
    fmpq_clear(minus_one);
}

void flat_series_apply(flat_series *res, flat_function f, const flat_series *a,
                       flat_series_context *context)
{
    flat_parity parity = a->parity == FLAT_ODD ? flat_functions[f].parity : a->parity;
    flat_series_set(res, a, context);
    if (f == FLAT_LOG)
    {
        logarithm(res, context);
        return;
    }
    context->too_short |= fmpq_sgn(res->order) <= 0;
    bool has_centre = res->count > 0 && fmpq_sgn(res->terms->degree) <= 0;
    if (has_centre && (fmpq_sgn(res->terms->degree) < 0 || res->terms->logs))
    {
        context->failed = true;
        return;
    }
    if (f == FLAT_SINC && has_centre && flat_value_sign(&res->terms->coefficient))
    {
        sine_over_argument(res, context);
        return;
    }
    flat_value centre;
    flat_value_init(&centre);
    if (has_centre)
    {
        flat_value_set(&centre, &res->terms->coefficient);
        flat_series_drop_leading(res);
    }
    slong count = flat_series_powers_needed(res, context);
    flat_value *taylor = flat_values_new(count);
    if (f == FLAT_SINC)
        sinc_taylor(taylor, count, &centre, context->prec);
    else
        cyclic_taylor(taylor, count, f, &centre, context->prec);
    flat_series_compose(res, taylor, count, res, context);
    res->parity = parity;
    flat_values_free(taylor, count);
    flat_value_clear(&centre);
}
