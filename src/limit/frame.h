/* The smooth part of the kernel in an orthonormal basis of polynomials on the sites.
 * Q_j spans the part of degree j, R_j = Q_j V_j^T holds the monomials of that degree in it, and
 * H = B W B^T with B = blockdiag(R_j). The j-th pivot block of H is the limit of order eps^(2j). */
#ifndef FLAT_FRAME_H
#define FLAT_FRAME_H

#include "limit/grading.h"

typedef struct
{
    const flat_grading *grading;
    slong levels; /* degrees that it spans */
    slong prec;
    arb_mat_t q;       /* a row for each chosen form, weighted by the roots of the weights */
    arb_mat_struct *r; /* by degree */
    flat_wronskian wronskian;
} flat_frame;

/* Spans the degrees below `levels`, with a Wronskian that reaches `degree`. weights may be NULL.
 * Initialises f in any case. FLAT_UNDECIDED: prec is too low. */
flat_status flat_frame_init(flat_frame *f, const flat_grading *g, const fmpq *weights, slong levels,
                            slong degree, slong prec, flat_error *err);
void flat_frame_clear(flat_frame *f);

/* Initialises res with the lower triangle of H for the degrees from the trend's on. */
void flat_frame_coupling(arb_mat_t res, const flat_frame *f);

/* Initialises res with the covariance of the coefficients of the monomials of degree f->levels,
 * given what the sites show of the lower degrees: S_m, if they are unisolvent. It is empty if the
 * Wronskian does not reach that degree. Also gives log |det| and the count of negative eigenvalues
 * of the covariance of the chosen lower monomials' coefficients.
 * FLAT_UNDECIDED: H was not proved nonsingular. */
flat_status flat_frame_next_pivot(arb_mat_t res, arb_t logdet, slong *negatives,
                                  const flat_frame *f, flat_error *err);

#endif
