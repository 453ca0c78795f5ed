#include "series/bessel.h"

#include "core/support.h"
#include "series/elementary.h"

/* The sum cancels, by up to a few bits for each unit of nu or of the precision. */
#define MOST_EXTRA_BITS(nu, prec) (16 * ((prec) + (slong) fmpq_get_d(nu) + 64))

/* Cancellation would blow up the radius of s, so the sum is taken at its midpoint. For s >= 0,
 * |B_(nu+1)| <= 1 (DLMF 10.14.4), which bounds the derivative. */
void flat_bessel_ball(arb_t res, const fmpq_t nu, const arb_t s, slong prec)
{
    if (!arb_is_finite(s))
    {
        arb_indeterminate(res);
        return;
    }
    arb_ptr x = flat_balls_new(3), shifted = x + 1, drift = x + 2;
    if (arf_sgn(arb_midref(s)) > 0)
        arf_neg(arb_midref(x), arb_midref(s));
    arb_mul_2exp_si(x, x, -2);
    arb_get_rad_arb(drift, s);
    fmpq_t next;
    fmpq_init(next);
    fmpq_add_si(next, nu, 1);
    for (slong extra = 32; extra <= MOST_EXTRA_BITS(nu, prec); extra *= 3)
    {
        arb_set_fmpq(shifted, next, prec + extra);
        arb_hypgeom_0f1(res, shifted, x, 0, prec + extra);
        if (arb_rel_accuracy_bits(res) >= prec)
            break;
    }
    arb_div(drift, drift, shifted, MAG_BITS);
    arb_mul_2exp_si(drift, drift, -2);
    arb_add_error(res, drift);
    arb_set_round(res, res, prec);
    fmpq_clear(next);
    flat_balls_free(x, 3);
}

/* 1 / Gamma(nu + 1), which is rational if nu is whole. */
static void reduction(flat_value *res, const fmpq_t nu, slong prec)
{
    fmpq_add_si(res->rational, nu, 1);
    if (fmpz_is_one(fmpq_denref(nu)))
    {
        fmpz_fac_ui(fmpq_numref(res->rational), fmpz_get_ui(fmpq_numref(nu)));
        fmpq_inv(res->rational, res->rational);
        return;
    }
    arb_ptr ball = flat_value_blur(res, prec + 16);
    arb_rgamma(ball, ball, prec);
}

void flat_bessel_value(flat_value *res, const fmpq_t nu, const flat_value *s, bool reduced,
                       slong prec)
{
    flat_value *value = flat_values_new(2), *factor = value + 1;
    flat_value_set(value, s);
    if (flat_value_is_zero(s))
        flat_value_set_fraction(value, 1, 1);
    else
    {
        arb_ptr ball = flat_value_blur(value, prec);
        flat_bessel_ball(ball, nu, ball, prec);
    }
    if (reduced)
    {
        reduction(factor, nu, prec);
        flat_value_mul(value, value, factor, prec);
    }
    flat_value_set(res, value);
    flat_values_free(value, 2);
}

double flat_approx_bessel(const fmpq_t nu, double s, bool reduced)
{
    flat_value value;
    flat_value_init(&value);
    arb_set_d(flat_value_blur(&value, 53), s);
    flat_bessel_value(&value, nu, &value, reduced, 53);
    double res = arf_get_d(arb_midref(flat_value_blur(&value, 53)), ARF_RND_NEAR);
    flat_value_clear(&value);
    return res;
}

void flat_series_bessel(flat_series *s, const fmpq_t nu, bool reduced, flat_series_context *context)
{
    flat_parity parity = s->parity == FLAT_EVEN ? FLAT_EVEN : FLAT_NO_PARITY;
    flat_value *centre = flat_values_new(4), *factor = centre + 1, *order = centre + 2,
               *step = centre + 3;
    slong prec = context->prec, count = flat_series_take_centre(centre, s, context);
    flat_value *taylor = flat_values_new(count);
    flat_bessel_value(factor, nu, factor, reduced, prec);
    flat_value_set_rational(order, nu);
    for (slong k = 0; k < count; k++)
    {
        flat_bessel_value(taylor + k, order->rational, centre, false, prec);
        flat_value_mul(taylor + k, taylor + k, factor, prec);
        fmpq_add_si(order->rational, order->rational, 1);
        fmpq_mul_si(step->rational, order->rational, -4 * (k + 1));
        fmpq_inv(step->rational, step->rational);
        flat_value_mul(factor, factor, step, prec);
    }
    if (count > 0)
        flat_series_compose(s, taylor, count, s, context);
    s->parity = parity;
    flat_values_free(taylor, count);
    flat_values_free(centre, 4);
}
