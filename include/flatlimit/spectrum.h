/* Kernel matrices and their spectra at eps > 0. docs/commands.md lists the fields of each report.
 *
 * All three calls find their own working precision. They fail with FLAT_INPUT for a bad problem,
 * FLAT_LIMIT for one that is too large, and FLAT_EXHAUSTED if nothing could be proved within the
 * limits; *res is then NULL. */
#ifndef FLATLIMIT_SPECTRUM_H
#define FLATLIMIT_SPECTRUM_H

#include <flatlimit/eigen.h>
#include <flatlimit/problem.h>
#include <flatlimit/report.h>

FLAT_BEGIN_DECLARATIONS

typedef struct
{
    bool vectors;
    bool compare_double; /* add LAPACK's eigenvalues of the matrix rounded to doubles */
    bool profile;        /* add a stationary kernel's profile and spectral density */
    slong count; /* unless it is 0: only so many of the largest eigenvalues, and nothing that needs
                    the others */
    FLAT_RESERVED(7);
} flat_spectrum_options;

/* The matrix at each eps. */
flat_status flat_gram(flat_report **res, const flat_problem *problem, flat_error *err);

/* Eigenvalues, log-determinant, condition number, rank and definiteness at each eps,
 * and a witness if the matrix is indefinite. */
flat_status flat_spectrum(flat_report **res, const flat_problem *problem,
                          const flat_spectrum_options *options, flat_error *err);

/* Replaces the initialised res by enclosures for one eps; the problem's own list and digits are
 * not read. Costs O(n^3) operations, of which only the factorisation pays for the condition number,
 * and for smooth kernels in one dimension not even that. */
flat_status flat_spectrum_enclose(flat_eigen *res, const flat_problem *problem, const fmpq_t eps,
                                  const flat_eigen_goal *goal, flat_error *err);

/* The eigenvalues of k(eps x_i, eps x_j), descending, one for each point: as balls good to `bits`,
 * or correctly rounded to each entry's precision or to a double. In the last two, one that cannot
 * be told from zero (see docs/output.md) is 0, and so is one that underflows. */
flat_status flat_eigenvalues_arb(arb_ptr res, const flat_kernel *kernel, const flat_points *points,
                                 const fmpq_t eps, slong bits, flat_error *err);
flat_status flat_eigenvalues_mpfr(mpfr_t *res, const flat_kernel *kernel, const flat_points *points,
                                  const fmpq_t eps, flat_error *err);
flat_status flat_eigenvalues_double(double *res, const flat_kernel *kernel,
                                    const flat_points *points, const fmpq_t eps, flat_error *err);

FLAT_END_DECLARATIONS

#endif
