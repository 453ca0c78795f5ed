/* Guesses that choose a starting precision or a sweep. No result rests on them. */
#ifndef FLAT_ESTIMATE_H
#define FLAT_ESTIMATE_H

#include <flatlimit/kernel.h>

#include "core/policy.h"

/* About log2 of the condition number of the kernel's matrix on distinct points. */
slong flat_approx_condition_bits(const flat_kernel *kernel, const flat_points *sites,
                                 const fmpq_t eps);

/* About log2 of the eps below which the kernel is flat across the points. */
double flat_approx_log_flat_eps(const flat_kernel *kernel, const flat_points *points);

/* The same along one axis of a stationary kernel, with each term's own scale there. Infinite if the
 * kernel does not change along it, and NaN if it has no series. */
double flat_approx_log_flat_eps_along(const flat_kernel *kernel, const flat_points *points,
                                      slong axis);

/* Whether its eigenvalues may fall fast enough for a low rank to hold many digits. */
bool flat_approx_is_smooth(const flat_kernel *kernel, slong dim);

/* About log2 |k(0, 0)|. */
double flat_approx_log_variance(const flat_kernel *kernel);

#endif
