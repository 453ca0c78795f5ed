/* Spectra of kernel matrices, beyond what flatlimit/spectrum.h offers. */
#ifndef FLAT_SPECTRUM_H
#define FLAT_SPECTRUM_H

#include <flatlimit/spectrum.h>

#include "kernel/sites.h"

/* The matrix W^(1/2) eps^-p K(eps) W^(1/2) on distinct points, W = diag(weights). */
typedef struct
{
    const flat_kernel *kernel;
    const flat_points *sites;
    const fmpq *weights;
    const fmpq *eps, *p;
} flat_weighted_kernel;

/* As flat_eigen_solve. */
flat_status flat_weighted_spectrum(flat_eigen *e, const flat_weighted_kernel *k,
                                   const flat_eigen_goal *goal, flat_error *err);

/* Multiplies entry (i, j) by sqrt(weights_i weights_j). */
void flat_apply_weights(arb_mat_t k, const fmpq *weights, slong prec);

/* Completes a weighted spectrum of the sites to the standard one of all rows.
 * FLAT_UNDECIDED: the eigenvectors fall short of the goal by *missing bits, or 0 if unknown. */
flat_status flat_spectrum_complete(flat_eigen *e, const flat_sites *sites,
                                   const flat_eigen_goal *goal, slong prec, slong *missing);

/* Appends "eigenvectors", and "groups" if some eigenvalues share one. */
void flat_block_eigenvectors(flat_block *block, const flat_eigen *e);

/* Appends what LAPACK finds in doubles, and how many of its digits agree with e. */
flat_status flat_block_compare_double(flat_block *block, const flat_problem *problem,
                                      const fmpq_t eps, const flat_eigen *e, flat_error *err);

/* Appends "witness" and "witness_value" for a matrix that is proved indefinite. */
flat_status flat_block_witness(flat_block *block, const flat_problem *problem, const fmpq_t eps,
                               flat_error *err);

/* Appends "distances" and "profile", and "frequencies" and "density" if there is a closed form.
 * FLAT_INPUT: the kernel is not stationary. */
flat_status flat_block_profile(flat_block *block, const flat_problem *problem, const fmpq_t eps,
                               flat_error *err);

/* Adds the notes that the fields above call for. */
void flat_report_explain_spectra(flat_report *report);

#endif
