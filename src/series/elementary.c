#include "series/elementary.h"

#include <math.h>

slong flat_series_take_centre(flat_value *centre, flat_series *s, flat_series_context *context)
{
    context->too_short |= fmpq_sgn(s->order) <= 0;
    if (s->count > 0 && fmpq_sgn(s->terms->degree) <= 0)
    {
        if (fmpq_sgn(s->terms->degree) < 0 || s->terms->logs)
        {
            context->failed = true;
            return 0;
        }
        flat_value_set(centre, &s->terms->coefficient);
        flat_series_drop_leading(s);
    }
    slong count = flat_series_powers_needed(s, context);
    return FLINT_MAX(count, 2);
}

/* For a function that is analytic at the limit of s, which must be finite. Then f(s) is even if s
 * is, and has the parity of f if s is odd. */
static void compose_taylor(flat_series *s, flat_function f, flat_series_context *context)
{
    flat_parity parity = s->parity == FLAT_ODD ? flat_functions[f].parity : s->parity;
    flat_value centre;
    flat_value_init(&centre);
    slong count = flat_series_take_centre(&centre, s, context);
    flat_value *taylor = flat_values_new(count);
    if (count > 0)
    {
        flat_functions[f].taylor(taylor, count, f, &centre, context->prec);
        context->failed |= !flat_value_is_finite(taylor + 1);
        flat_series_compose(s, taylor, count, s, context);
        s->parity = parity;
    }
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

/* The derivative g of asin, acos, atan or erf at c, given base = 1 + sigma c^2. */
static void integrand(flat_value *res, flat_function f, const flat_value *c, const flat_value *base,
                      slong prec)
{
    if (f != FLAT_ERF)
    {
        flat_value_pow_rational(res, base, &(fmpq){-1, f == FLAT_ATAN ? 1 : 2}, prec);
        flat_value_scale(res, res, f == FLAT_ACOS ? -1 : 1, 1, prec);
        return;
    }
    arb_t root;
    arb_init(root);
    arb_const_sqrt_pi(root, prec);
    flat_value_mul(res, c, c, prec);
    flat_value_scale(res, res, -1, 1, prec);
    flat_value_apply(res, FLAT_EXP, res, prec);
    flat_value_scale(res, res, 2, 1, prec);
    arb_div(res->ball, flat_value_blur(res, prec), root, prec);
    arb_clear(root);
}

/* Those derivatives solve (1 + sigma x^2) g' = beta x g. So the coefficients at c have
 * (1 + sigma c^2) k (k - 1) f_k = (beta - 2 sigma (k - 2)) (k - 1) c f_(k-1)
 *                               + (beta - sigma (k - 3)) (k - 2) f_(k-2). */
static void integral_taylor(flat_value *taylor, slong count, flat_function f,
                            const flat_value *centre, slong prec)
{
    slong sigma = f == FLAT_ERF ? 0 : f == FLAT_ATAN ? 1 : -1, beta = sigma < 0 ? 1 : -2;
    flat_value *base = flat_values_new(2), *term = base + 1;
    flat_value_mul(term, centre, centre, prec);
    flat_value_scale(term, term, sigma, 1, prec);
    flat_value_set_fraction(base, 1, 1);
    flat_value_add(base, base, term, prec);
    flat_value_apply(taylor, f, centre, prec);
    integrand(taylor + 1, f, centre, base, prec);
    flat_value_pow_rational(base, base, &(fmpq){-1, 1}, prec);
    for (slong k = 2; k < count; k++)
    {
        flat_value_mul(term, centre, taylor + k - 1, prec);
        flat_value_scale(term, term, beta - 2 * sigma * (k - 2), k, prec);
        if (k > 2)
            flat_value_scale(taylor + k, taylor + k - 2, (beta - sigma * (k - 3)) * (k - 2),
                             k * (k - 1), prec);
        flat_value_add(taylor + k, taylor + k, term, prec);
        flat_value_mul(taylor + k, taylor + k, base, prec);
    }
    flat_values_free(base, 2);
}

/* At an end e = +-1 there is a branch point, and asin s = asin e - 2 e asin sqrt((1 - e s) / 2). */
static void expand_arc(flat_series *s, flat_function f, flat_series_context *context)
{
    const flat_term *lead = s->terms;
    if (s->count == 0 || !fmpq_is_zero(lead->degree) || lead->logs || !lead->coefficient.exact ||
        !fmpq_is_pm1(lead->coefficient.rational))
    {
        compose_taylor(s, f, context);
        return;
    }
    slong end = fmpq_sgn(lead->coefficient.rational);
    flat_series *at_end = flat_series_new(1, context);
    flat_value value;
    flat_value_init(&value);
    flat_value_apply(&value, f, &lead->coefficient, context->prec);
    flat_series_monomial(at_end, &value, 0, context);
    flat_series_drop_leading(s);
    flat_value_set_fraction(&value, -end, 2);
    flat_series_scale(s, s, &value, context);
    flat_series_pow(s, s, &(fmpq){1, 2}, context);
    if (!context->failed && !context->too_short)
        compose_taylor(s, FLAT_ASIN, context);
    flat_value_set_fraction(&value, f == FLAT_ASIN ? -2 * end : 2 * end, 1);
    flat_series_scale(s, s, &value, context);
    if (at_end->count > 0)
        flat_series_add(s, s, at_end, context);
    flat_value_clear(&value);
    flat_series_free(at_end, 1);
}

static void expand_asin(flat_series *s, flat_series_context *context)
{
    expand_arc(s, FLAT_ASIN, context);
}

static void expand_acos(flat_series *s, flat_series_context *context)
{
    expand_arc(s, FLAT_ACOS, context);
}

const flat_function_row flat_functions[] = {
    [FLAT_EXP] = {"exp", arb_exp, exp, "f", cyclic_taylor, 0, 1, FLAT_NO_PARITY, FLAT_EXP, 1},
    [FLAT_LOG] = {"log", arb_log, log, "1/a", nullptr, 1, 0, .expand = flat_series_log},
    [FLAT_SIN] = {"sin", arb_sin, sin, "cos(a)", cyclic_taylor, 0, 0, FLAT_ODD, FLAT_COS, 1},
    [FLAT_COS] = {"cos", arb_cos, cos, "-sin(a)", cyclic_taylor, 0, 1, FLAT_EVEN, FLAT_SIN, -1},
    [FLAT_SINH] = {"sinh", arb_sinh, sinh, "cosh(a)", cyclic_taylor, 0, 0, FLAT_ODD, FLAT_COSH, 1},
    [FLAT_COSH] = {"cosh", arb_cosh, cosh, "sinh(a)", cyclic_taylor, 0, 1, FLAT_EVEN, FLAT_SINH, 1},
    [FLAT_SINC] = {"sinc", arb_sinc, approx_sinc, "(cos(a)-f)/a", sinc_taylor, 0, 1, FLAT_EVEN,
                   .removable = true, .expand = expand_sinc},
    [FLAT_ASIN] = {"asin", arb_asin, asin, "(1-a*a)^(-1/2)", integral_taylor, 0, 0, FLAT_ODD,
                   .expand = expand_asin},
    [FLAT_ACOS] = {"acos", arb_acos, acos, "-(1-a*a)^(-1/2)", integral_taylor, 1, 0,
                   .expand = expand_acos},
    [FLAT_ATAN] = {"atan", arb_atan, atan, "1/(1+a*a)", integral_taylor, 0, 0, FLAT_ODD},
    [FLAT_ERF] = {"erf", arb_hypgeom_erf, erf, "2/sqrt(pi)*exp(-a*a)", integral_taylor, 0, 0,
                  FLAT_ODD},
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
