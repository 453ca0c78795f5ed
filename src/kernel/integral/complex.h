/* The functions of formulas in complex balls. */
#ifndef FLAT_INTEGRAL_COMPLEX_H
#define FLAT_INTEGRAL_COMPLEX_H

#include "kernel/integral/cubature.h"
#include "kernel/syntax/tree.h"

/* The principal branch. It is not finite on a ball that meets a cut. */
void flat_continue_function(acb_t res, flat_function f, const acb_t z, slong prec);

/* The operations FLAT_POW and FLAT_BESSEL. res may be z. */
void flat_continue_power(acb_t res, acb_srcptr z, acb_srcptr power, slong prec);
void flat_continue_bessel(acb_t res, acb_srcptr z, acb_srcptr order, slong prec);

/* Bounds a formula in r on the disc |r| <= radius, though it may divide by powers of r. It must
 * have a finite limit at 0. A finite bound proves that it is holomorphic on the disc. */
void flat_formula_bound(mag_t res, const flat_node *formula, const mag_t radius, slong prec);

#endif
