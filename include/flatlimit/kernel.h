/* Kernels, written in the expression language of docs/kernels.md, and their matrices. */
#ifndef FLATLIMIT_KERNEL_H
#define FLATLIMIT_KERNEL_H

#include <flatlimit/points.h>

FLAT_BEGIN_DECLARATIONS

#define FLAT_MAX_NESTING 100
#define FLAT_MAX_OPERATIONS 2000 /* in one expression */
#define FLAT_MAX_NU 1000
#define FLAT_MAX_POLYHARMONIC 50
#define FLAT_MAX_WENDLAND_D 100
#define FLAT_MAX_WENDLAND_K 20
#define FLAT_MAX_HARMONICS 50
#define FLAT_MAX_PARAMETERS 100 /* that are free in a fit */
#define FLAT_MAX_POWER 10000    /* of a kernel */

/* Immutable once parsed, so threads may share it. */
typedef struct flat_kernel flat_kernel;

/* Parses an expression such as "2*matern(nu=5/2, l=0.3) + linear". With as_double, every length
 * scale, amplitude and alpha is first rounded to the nearest double; nu and formulas are not.
 * FLAT_INPUT or FLAT_LIMIT, with the column of the fault; *res is then NULL. */
flat_status flat_kernel_parse(flat_kernel **res, const char *text, bool as_double, flat_error *err);

/* The same, but a ~ before a number marks a parameter for flat_posterior_gradient. Its value is
 * that number, exactly unless as_double. */
flat_status flat_kernel_parse_free(flat_kernel **res, const char *text, bool as_double,
                                   flat_error *err);

/* The name of a marked parameter, from 0 in the order written, or NULL past the last: an argument
 * such as "l", "amplitude" for the factor of a term, and else "constant". Names that would repeat
 * are numbered, as in "l_2". */
const char *flat_kernel_parameter(const flat_kernel *kernel, slong index);

/* Sets res to a ball that holds k(x, y) for all points in the balls, and that shrinks as prec
 * grows. The points have dim coordinates and include eps; x == y if they are the same point. It
 * must be symmetric, and is called from several threads at once. A ball that is not finite means no
 * value. */
typedef void flat_kernel_function(arb_t res, arb_srcptr x, arb_srcptr y, slong dim, slong prec,
                                  void *context);

/* The caller's own kernel. All that is proved of it rests on the function's balls. It has no
 * series, so its limits are measured and not computed. */
flat_kernel *flat_kernel_from_function(const char *name, flat_kernel_function *function,
                                       void *context);

/* A copy of the caller's exact matrix, a point for each row, as a kernel at eps = 1. The
 * initialised `points`, which may be the matrix, become those on which it gives that matrix: 1, 2,
 * .., n. FLAT_INPUT: the matrix is not square or not symmetric; *res is then NULL. */
flat_status flat_kernel_from_matrix(flat_kernel **res, flat_points *points,
                                    const flat_points *matrix, flat_error *err);

void flat_kernel_free(flat_kernel *kernel);

/* The text it was parsed from. */
const char *flat_kernel_text(const flat_kernel *kernel);

/* Encloses factor k(eps a_i, eps b_j) in res, which has a row for each a and a column for each b.
 * factor may be NULL for 1. One attempt at prec bits, on all threads; a distance that occurs
 * several times in a symmetric matrix (a == b) is evaluated once.
 * FLAT_INPUT: the shapes or length scales do not fit, or the kernel is undefined at some pair.
 * FLAT_UNDECIDED: an entry is not finite at this precision. */
flat_status flat_kernel_matrix(arb_mat_t res, const flat_kernel *kernel, const flat_points *a,
                               const flat_points *b, const fmpq_t eps, arb_srcptr factor,
                               slong prec, flat_error *err);

/* The same for the one column of values factor k(eps a_i, eps a_i). */
flat_status flat_kernel_diagonal(arb_mat_t res, const flat_kernel *kernel, const flat_points *a,
                                 const fmpq_t eps, arb_srcptr factor, slong prec, flat_error *err);

FLAT_END_DECLARATIONS

#endif
