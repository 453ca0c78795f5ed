/* Bessel's function without its power, as an entire function of s = z^2 >= 0, for an order nu > -1:
 *
 *     B_nu(s) = Gamma(nu + 1) (2/z)^nu J_nu(z) = sum_j (-s/4)^j / (j! (nu + 1)_j).
 *
 * Its Taylor coefficients at 0 are rational, and B_nu' = -B_(nu+1) / (4 (nu + 1)). The "reduced"
 * function is B_nu(s) / Gamma(nu + 1), whose derivative is -1/4 of that of the next order. */
#ifndef FLAT_BESSEL_H
#define FLAT_BESSEL_H

#include "series/series.h"

/* res may be s. */
void flat_bessel_ball(arb_t res, const fmpq_t nu, const arb_t s, slong prec);
void flat_bessel_value(flat_value *res, const fmpq_t nu, const flat_value *s, bool reduced,
                       slong prec);
double flat_approx_bessel(const fmpq_t nu, double s, bool reduced);

/* Replaces s by the function of it. */
void flat_series_bessel(flat_series *s, const fmpq_t nu, bool reduced,
                        flat_series_context *context);

#endif
