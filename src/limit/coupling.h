/* The smooth part of the kernel in an orthonormal basis of polynomials on the sites.
 * Q_j spans the part of degree j, R_j = Q_j V_j^T holds the monomials of that degree in it, and
 * H = B W B^T with B = blockdiag(R_j). The j-th pivot block of H is the limit of order eps^(2j). */
#ifndef FLAT_COUPLING_H
#define FLAT_COUPLING_H

#include "limit/grading.h"

typedef struct
{
    const flat_grading *grading;
    slong degrees; /* degrees that it spans */
    slong prec;
    arb_mat_t q;       /* a row for each chosen member, weighted by the roots of the weights */
    arb_mat_struct *r; /* by degree */
    flat_wronskian wronskian;
} flat_coupling;

/* Spans the degrees below `degrees`, with a Wronskian that reaches `degree`. weights may be NULL.
 * Initialises f in any case. FLAT_UNDECIDED: prec is too low. */
flat_status flat_coupling_init(flat_coupling *f, const flat_grading *g, const fmpq *weights,
                               slong degrees, slong degree, slong prec, flat_error *err);

/* The same without weights, for flat_coupling_next_pivot alone. It seldom visits the sites. */
flat_status flat_coupling_init_for_pivot(flat_coupling *f, const flat_grading *g, slong degrees,
                                         slong degree, slong prec, flat_error *err);
void flat_coupling_clear(flat_coupling *f);

/* Initialises res with the lower triangle of H for the degrees from the trend's on. */
void flat_coupling_matrix(arb_mat_t res, const flat_coupling *f);

/* Initialises res with the covariance of the coefficients of the monomials of degree f->degrees,
 * given what the sites show of the lower degrees: S_m, if they are unisolvent. It is empty if the
 * Wronskian does not reach that degree. Also gives log |det| and the count of negative eigenvalues
 * of the covariance of the chosen lower monomials' coefficients.
 * FLAT_UNDECIDED: H was not proved nonsingular. */
flat_status flat_coupling_next_pivot(arb_mat_t res, arb_t logdet, slong *negatives,
                                     const flat_coupling *f, flat_error *err);

#endif
