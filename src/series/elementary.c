#include "series/elementary.h"

#include <math.h>

/* For a function that is analytic at the limit of s, which must be finite. Then f(s) is even if s
 * is, and has the parity of f if s is odd. */
static void compose_taylor(flat_series *s, flat_function f, flat_series_context *context)
{
    flat_parity parity = s->parity == FLAT_ODD ? flat_functions[f].parity : s->parity;
    context->too_short |= fmpq_sgn(s->order) <= 0;
    bool has_centre = s->count > 0 && fmpq_sgn(s->terms->degree) <= 0;
    if (has_centre && (fmpq_sgn(s->terms->degree) < 0 || s->terms->logs))
    {
        context->failed = true;
        return;
    }
    flat_value centre;
    flat_value_init(&centre);
    if (has_centre)
    {
        flat_value_set(&centre, &s->terms->coefficient);
        flat_series_drop_leading(s);
    }
    slong count = flat_series_powers_needed(s, context);
    flat_value *taylor = flat_values_new(count);
    flat_functions[f].taylor(taylor, count, f, &centre, context->prec);
    flat_series_compose(s, taylor, count, s, context);
    s->parity = parity;
    flat_values_free(taylor, count);
    flat_value_clear(&centre);
}

/* The second derivative is plus or minus the function itself. */
static void cyclic_taylor(flat_value *taylor, slong count, flat_function f,
                          const flat_value *centre, slong prec)
{
    const flat_function_row *row = flat_functions + f;
    int second_sign = row->sign * flat_functions[row->partner].sign;
    flat_value_apply(taylor, f, centre, prec);
    if (count > 1)
    {
        flat_value_apply(taylor + 1, row->partner, centre, prec);
        flat_value_scale(taylor + 1, taylor + 1, row->sign, 1, prec);
    }
    for (slong k = 2; k < count; k++)
        flat_value_scale(taylor + k, taylor + k - 2, second_sign, k * (k - 1), prec);
}

/* At 0, or near it: the k-th derivative of sinc is nowhere larger than 1/(k+1). */
static void sinc_taylor(flat_value *taylor, slong count, flat_function f, const flat_value *centre,
                        slong prec)
{
    flat_value size;
    flat_value_init(&size);
    flat_value_set_fraction(&size, 1, 1);
    flat_value_apply(taylor, f, centre, prec);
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

/* Away from 0 it is a quotient. */
static void expand_sinc(flat_series *s, flat_series_context *context)
{
    if (s->count == 0 || !fmpq_is_zero(s->terms->degree) || s->terms->logs ||
        !flat_value_sign(&s->terms->coefficient))
    {
        compose_taylor(s, FLAT_SINC, context);
        return;
    }
    flat_series *sine = flat_series_new(1, context);
    flat_series_apply(sine, FLAT_SIN, s, context);
    flat_series_pow(s, s, &(fmpq){-1, 1}, context);
    flat_series_mul(s, s, sine, context);
    flat_series_free(sine, 1);
}

static double approx_sinc(double x)
{
    return x == 0 ? 1 : sin(x) / x;
}

const flat_function_row flat_functions[] = {
    [FLAT_EXP] = {"exp", arb_exp, exp, "f", cyclic_taylor, 0, 1, FLAT_NO_PARITY, FLAT_EXP, 1},
    [FLAT_LOG] = {"log", arb_log, log, "1/a", NULL, 1, 0, .expand = flat_series_log},
    [FLAT_SIN] = {"sin", arb_sin, sin, "cos(a)", cyclic_taylor, 0, 0, FLAT_ODD, FLAT_COS, 1},
    [FLAT_COS] = {"cos", arb_cos, cos, "-sin(a)", cyclic_taylor, 0, 1, FLAT_EVEN, FLAT_SIN, -1},
    [FLAT_SINH] = {"sinh", arb_sinh, sinh, "cosh(a)", cyclic_taylor, 0, 0, FLAT_ODD, FLAT_COSH, 1},
    [FLAT_COSH] = {"cosh", arb_cosh, cosh, "sinh(a)", cyclic_taylor, 0, 1, FLAT_EVEN, FLAT_SINH, 1},
    [FLAT_SINC] = {"sinc", arb_sinc, approx_sinc, "(cos(a)-f)/a", sinc_taylor, 0, 1, FLAT_EVEN,
                   .removable = true, .expand = expand_sinc},
};

const int flat_function_count = sizeof flat_functions / sizeof *flat_functions;

void flat_value_apply(flat_value *res, flat_function f, const flat_value *a, slong prec)
{
    const flat_function_row *row = flat_functions + f;
    if (a->exact && fmpq_cmp_si(a->rational, row->exact_at) == 0)
    {
        flat_value_set_fraction(res, row->exact_value, 1);
        return;
    }
    flat_value_set(res, a);
    arb_ptr ball = flat_value_blur(res, prec);
    /* Arb bounds sin of an undefined value by 1, which would hide that it is undefined. */
    if (arb_is_finite(ball))
        row->enclose(ball, ball, prec);
    else
        arb_indeterminate(ball);
}

void flat_series_apply(flat_series *res, flat_function f, const flat_series *a,
                       flat_series_context *context)
{
    flat_series_set(res, a, context);
    if (flat_functions[f].expand)
        flat_functions[f].expand(res, context);
    else
        compose_taylor(res, f, context);
}
