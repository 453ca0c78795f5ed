/* The Matern function of u, for any rational nu > 0. With w = nu u^2 / 2 it is
 *
 *     sum_j w^j / (j! (1-nu)_j)  +  lead w^nu sum_j w^j / (j! (1+nu)_j) h_j,
 *
 * where h_j = 1 unless nu is whole. Then the first sum ends before j = nu, and
 * h_j = log w - psi(j+1) - psi(j+nu+1). */
#ifndef FLAT_MATERN_H
#define FLAT_MATERN_H

#include "series/series.h"

/* What all values at one precision share. */
typedef struct
{
    const fmpq *nu;
    slong prec;
    arb_t lead;
    arb_t psi;          /* psi(1) + psi(nu + 1), if nu is whole */
    arb_ptr polynomial; /* in z = sqrt(2 nu) u, that exp(-z) multiplies if nu is half odd */
    slong length;
} flat_matern;

void flat_matern_init(flat_matern *m, const fmpq_t nu, slong prec);
void flat_matern_clear(flat_matern *m);

/* The value, given u^2 > 0. res must not alias it. */
void flat_matern_value(arb_t res, const flat_matern *m, const arb_t square);

/* The expansion, given that of u^2, which must vanish at t = 0. res may be that. */
void flat_matern_series_of_square(flat_series *res, const fmpq_t nu, const flat_series *square,
                                  flat_series_context *context);

#endif
