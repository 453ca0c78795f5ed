/* The graded form of a smooth kernel's matrix in any dimension, at a precision that does not grow
 * as eps falls:
 *
 *     K + T = E L S M S L^T E,    E and S diagonal.
 *
 * The rows of Y = L^-1 combine the sites' values so that row a is zero on the monomials before a.
 * R = S^-1 [Y V diag(root), Y T^(1/2) E^-1] holds their values on the rest and on the noise T, with
 * entries below 1, and M = R diag(core, I) R^T is summed with no cancellation of powers of eps.
 * docs/certificate.md proves the bounds. */
#ifndef FLAT_GRADED_FORM_H
#define FLAT_GRADED_FORM_H

#include <flatlimit/status.h>

#include "kernel/taylor.h"
#include "linalg/factor.h"
#include "linalg/lu.h"

/* Rows are in the order of lu.row. */
typedef struct
{
    const flat_taylor *taylor;
    slong n, prec;
    flat_weights weights;
    flat_lu lu;
    arb_ptr envelope; /* E */
    arb_mat_t noise;  /* Y T^(1/2) E^-1; it has no columns without noise */
    slong *scale;     /* log2 of S */
    mag_ptr mass;     /* of the rows of S^-1 Y */
    arb_mat_t half;   /* R diag(core, I) */
    arb_mat_t middle; /* M */
} flat_graded;

/* A guess at log2 |V1^-1|, once there are as many monomials as sites. */
slong flat_graded_approx_loss(const flat_taylor *t);

/* Lengthens t for a form at prec bits. False if it would be far too long, or the sites are plainly
 * not unisolvent. */
bool flat_graded_extend(flat_taylor *t, slong prec);

/* A guess at the nanoseconds for the form, in the units of the dense method's. */
double flat_graded_approx_cost(const flat_taylor *t, slong prec);

/* The form of diag(row_scale) K diag(row_scale) + diag(noise), for the monomials that t has. noise
 * may be NULL, and `rough` is as in flat_lu_init. Initialises g in any case.
 * FLAT_DECLINED: the series has no bound, or the sites are not proved unisolvent. */
flat_status flat_graded_init(flat_graded *g, const flat_taylor *t, arb_srcptr row_scale,
                             const fmpq *noise, slong prec, slong rough);
void flat_graded_clear(flat_graded *g);

/* Multiplies the rows of m by the part of diag(core, I) from that monomial on. */
void flat_graded_apply_core(arb_mat_t res, const flat_graded *g, const arb_mat_t m, slong first);

/* As flat_newton_factor, in any dimension. */
bool flat_graded_factor(flat_factor *res, const flat_kernel *kernel, const flat_points *sites,
                        arb_srcptr row_scale, const fmpq_t eps, slong prec, slong direct_prec);

#endif
