/* Kernel matrices, beyond what flatlimit/kernel.h offers. */
#ifndef FLAT_MATRIX_H
#define FLAT_MATRIX_H

#include <flint/fmpq_mat.h>

#include <flatlimit/kernel.h>
#include <flatlimit/operator.h>
#include <flatlimit/problem.h>

/* A value that is still not finite with so many more bits than its input has is undefined. */
static constexpr int FLAT_UNDEFINED_BITS = 4096;

/* As flat_kernel_matrix, or as flat_kernel_diagonal if b is NULL, under differential operators that
 * may be NULL. Where a derivative does not exist, it does as flat_functional_kind says. */
flat_status flat_operator_matrix(arb_mat_t res, const flat_kernel *kernel,
                                 const flat_operator *of_x, const flat_operator *of_y,
                                 const flat_points *a, const flat_points *b, const fmpq_t eps,
                                 arb_srcptr factor, slong prec, flat_error *err);

/* res = eps^-p. */
void flat_amplitude(arb_t res, const fmpq_t eps, const fmpq_t p, slong prec);

/* Initialises res with the problem's eps^-p k(eps a_i, eps b_j), also where flat_kernel_matrix
 * would fail. */
flat_status flat_scaled_matrix(arb_mat_t res, const flat_problem *problem, const flat_points *a,
                               const flat_points *b, const fmpq_t eps, slong prec, flat_error *err);

/* The same between what the problem's rows observe. */
flat_status flat_problem_matrix(arb_mat_t res, const flat_problem *problem, const fmpq_t eps,
                                slong prec, flat_error *err);

/* The rank of the kernel's matrix if its entries are rational, and else a bound on it. *exact says
 * which, unless it is NULL. */
slong flat_kernel_rank(bool *exact, const flat_kernel *kernel, const flat_points *points,
                       const fmpq_t eps);

/* That bound: from the points that each term cannot tell apart. With no eps it holds at
 * every small one. */
slong flat_kernel_class_rank(const flat_kernel *kernel, const flat_points *points,
                             const fmpq_t eps);
slong flat_rational_rank(const fmpq_mat_t m);

/* The matrix eps^-p k(eps a_i, eps b_j) with each entry rounded to a double, row by row. */
flat_status flat_kernel_doubles(double *res, const flat_kernel *kernel, const flat_points *a,
                                const flat_points *b, const fmpq_t eps, const fmpq_t p,
                                flat_error *err);
flat_status flat_problem_doubles(double *res, const flat_problem *problem, const fmpq_t eps,
                                 flat_error *err);

#endif
