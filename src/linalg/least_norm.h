/* The solution of V c = y with the least sum of c_a^2 / w_a, where V has n rows and infinitely many
 * columns. The first n columns, V1, are independent, and the other weights fall fast. Doubles give
 * corrections, and the residuals give the bound, so the cost does not depend on how the weights
 * are graded. docs/certificate.md proves it. */
#ifndef FLAT_LEAST_NORM_H
#define FLAT_LEAST_NORM_H

#include "linalg/wide.h"

/* The first columns of such a system. */
typedef struct
{
    flat_wide v;
    bool reduced; /* V1 is exactly the identity */
    arb_ptr root; /* of the weights, by column; the least of the first n is about 1 */
    mag_t far;    /* >= the sum of w_b (largest entry of column b)^2 over the other columns */
} flat_weighted_system;

/* What all right-hand sides share. With X near the inverse of V1 but no longer than a word,
 * A = X V is well conditioned, and doubles suffice for it. */
typedef struct
{
    slong n, rest;
    flat_fixed x; /* empty for the identity */
    slong x_unit;
    double *inverse;    /* of A1 */
    double *coupling;   /* V1^-1 V2 times the roots of its weights, for the first `rest` of those */
    double *scale;      /* the inverse roots of the first n */
    double *factor;     /* Cholesky's, of I + (scale coupling) (scale coupling)^T */
    mag_t inverse_norm; /* >= |V1^-1| */
    mag_t coupling_norm; /* >= the norm of the whole true coupling */
} flat_corrector;

/* What suffices for the system that a corrector is made from: its precision, and -log2(far). */
static constexpr int FLAT_CORRECTOR_PREC = 124;
static constexpr int FLAT_CORRECTOR_DEPTH = 38;

/* The system has one stem. False if V1 is not proved nonsingular that way. Initialises c in any
 * case. */
bool flat_corrector_init(flat_corrector *c, const flat_weighted_system *s);
void flat_corrector_clear(flat_corrector *c);

/* Adds to the first n coefficients and to the multipliers, given the residuals of the equations
 * V c = y and c_a / w_a = (V^T multipliers)_a for a < n. */
void flat_corrector_approx_apply(arb_ptr first, arb_ptr multipliers, const flat_corrector *c,
                                 arb_srcptr primal, arb_srcptr dual);

/* An approximate solution. The true one is c + d + e + f, with c taken as zero from `count` on. */
typedef struct
{
    slong n, count, room;
    arb_ptr multipliers, c;
    mag_t cut;    /* >= the sum of the absolute values of d, which is zero from `count` on */
    mag_t first;  /* >= the length of the first n entries of e */
    mag_t rest;   /* >= that of the others, each divided by its root */
    mag_t beyond; /* the same for f, which is zero before `count` */
} flat_least_norm;

/* A first guess, from which *lost is one at the bits by which the bounds outgrow the rounding
 * error of V, in units of y. */
void flat_least_norm_init(flat_least_norm *res, slong *lost, const flat_corrector *c, arb_srcptr y);
void flat_least_norm_clear(flat_least_norm *res);

/* Corrects res until `first` and `rest` are below 2^tolerance. False if they stop falling before.
 * The bounds hold in any case. */
bool flat_least_norm_refine(flat_least_norm *res, const flat_corrector *c,
                            const flat_weighted_system *s, arb_srcptr y, slong tolerance);

#endif
