/* The series route to the factor of a smooth stationary kernel on a line, at a precision that does
 * not depend on eps. docs/certificate.md proves its bounds.
 *
 * K = N M N^T, where N is the Newton basis at the points in Leja order and M holds the kernel's
 * divided differences. M is summed from the Taylor series with no cancellation. */
#ifndef FLAT_NEWTON_H
#define FLAT_NEWTON_H

#include <flatlimit/kernel.h>

#include "linalg/factor.h"

/* Initialises the factor of diag(row_scale) K(eps) diag(row_scale) to prec bits. False if the
 * kernel does not qualify, or if factoring at direct_prec bits promises to be cheaper. */
bool flat_newton_factor(flat_factor *res, const flat_kernel *kernel, const flat_points *sites,
                        arb_srcptr row_scale, const fmpq_t eps, slong prec, slong direct_prec);

/* How the divided differences are to be summed. */
typedef struct
{
    const flat_kernel *kernel;
    slong n;
    slong band; /* terms kept beyond the leading one, in each variable */
    slong prec;
    const fmpz *node; /* the points, centred and in Leja order, in multiples of unit */
    const fmpq *unit;
    mag_t reach; /* >= the distance between two of them */
} flat_differences;

/* Fills c with 2^-scale_j M_jk 2^-scale_k, whose diagonal is about 1, and with a bound on its error
 * that includes the tail of the series. False if a bound could not be had. */
bool flat_differences_sum(flat_cholesky *c, slong *scale, const flat_differences *plan);

#endif
