/* The derivatives of a kernel matrix in the parameters that are marked with ~. */
#ifndef FLAT_SLOPES_H
#define FLAT_SLOPES_H

#include <flatlimit/kernel.h>

/* Sets entry (k, c) of res to the sum over j <= i of w[c]_ij times the derivative of
 * k(eps x_i, eps x_j) in parameter k. There is a matrix w[c] for each column of res, which is
 * overwritten. FLAT_UNDECIDED: a derivative was not shown to exist, and the message says where. */
flat_status flat_kernel_weigh_slopes(arb_mat_t res, const flat_kernel *kernel,
                                     const flat_points *points, const fmpq_t eps, arb_mat_struct *w,
                                     slong prec, flat_error *err);

#endif
