/* The spectral density of a stationary kernel along its first coordinate. */
#ifndef FLAT_DENSITY_H
#define FLAT_DENSITY_H

#include <flatlimit/kernel.h>

/* res = the integral of k(t) exp(-i w t), which is not finite at a jump. False if the families give
 * no closed form; that does not depend on w or prec. */
bool flat_kernel_density(arb_t res, const flat_kernel *kernel, const arb_t w, slong prec);

#endif
