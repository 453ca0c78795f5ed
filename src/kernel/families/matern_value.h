/* The Matern function of s = r^2 in balls, doubles and series, as flat_primitive asks for them. */
#ifndef FLAT_MATERN_VALUE_H
#define FLAT_MATERN_VALUE_H

#include "series/elementary.h"

bool flat_is_half_odd(const fmpq_t nu);

void *flat_matern_prepare(const fmpq_t nu, slong prec);
void flat_matern_release(void *shared);
void flat_matern_enclose(arb_t res, const void *shared, const arb_t square);
void flat_matern_approx(double *res, const void *shared, const double *squares, slong count);
void flat_matern_expand(flat_series *square, const fmpq_t nu, flat_series_context *context);

/* For a square that is positive. */
void flat_matern_positive_value(arb_t res, const void *shared, const arb_t square);

#endif
