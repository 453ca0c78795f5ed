/* Spectra of kernel matrices, beyond what flatlimit/spectrum.h offers. */
#ifndef FLAT_EIGENVALUES_H
#define FLAT_EIGENVALUES_H

#include <flatlimit/spectrum.h>

#include "points/sites.h"

/* The matrix W^(1/2) eps^-p K(eps) W^(1/2) on distinct points, W = diag(weights). */
typedef struct
{
    const flat_kernel *kernel;
    const flat_points *sites;
    const fmpq *weights;
    const fmpq *eps, *p;
    const flat_operator *const *operators; /* by site, as kernel/observed.h has them */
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

/* Its second step, for vectors that have an entry for each row. */
flat_status flat_spectrum_standardise(flat_eigen *e, const flat_eigen_goal *goal, slong prec,
                                      slong *missing);

/* Turns the spectrum of the sites, weighted by their copies, into that of all rows, which has an
 * exact zero more for each repeat. */
void flat_sites_expand(flat_eigen *e, const flat_sites *sites, slong prec);

/* As flat_spectrum_enclose, for a problem that is checked and has these sites. */
flat_status flat_spectrum_of_rows(flat_eigen *res, const flat_problem *problem,
                                  const flat_sites *sites, const fmpq_t eps,
                                  const flat_eigen_goal *goal, flat_error *err);

/* Gives the sites' eigenvectors an entry for each row, and adds no zeros. */
void flat_sites_spread(flat_eigen *e, const flat_sites *sites, slong prec);

/* flat_sites_expand puts the exact zeros below the eigenvalues of undecided sign, which is right
 * only for a semidefinite matrix. This makes the places right for any. */
void flat_eigen_mix_zeros(flat_eigen *e);

#endif
