/* The derivatives of a kernel matrix in the parameters that are marked with ~. */
#ifndef FLAT_SLOPES_H
#define FLAT_SLOPES_H

#include "kernel/functional.h"
#include "series/elimination.h"

/* Sets entry (k, c) of res to the sum over j <= i of w[c]_ij times the derivative of
 * a_i a_j k(eps x, eps y) in parameter k. There is a matrix w[c] for each column of res, which is
 * overwritten. FLAT_UNDECIDED: a derivative was not shown to exist, and the message says where. */
flat_status flat_kernel_weigh_slopes(arb_mat_t res, const flat_kernel *kernel,
                                     const flat_functionals *a, const fmpq_t eps, arb_mat_struct *w,
                                     slong prec, flat_error *err);

/* Sets the matrix of res to those derivatives in one parameter, as series in eps. False as
 * flat_elimination_for is, which includes any corner and a parameter that moves mapped points. */
bool flat_kernel_expand_slopes(flat_elimination *res, const flat_kernel *kernel,
                               const flat_functionals *a, slong parameter);

#endif
