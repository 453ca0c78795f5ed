/* The signed Cholesky factorisation, with a bound on its backward error:
 *
 *     T K T^T = G J G^T + E,    G lower trapezoidal,    J = diag(+-1).
 *
 * T permutes rows. Where the diagonal of an indefinite K offers no stable pivot, T also adds one
 * row to another. docs/certificate.md proves the bound. */
#ifndef FLAT_CHOLESKY_H
#define FLAT_CHOLESKY_H

#include "linalg/fixed.h"

/* Row k of T is e_row + partner_sign e_partner. A partner's own row comes later. */
typedef struct
{
    slong row, partner;
    int partner_sign; /* 0 without a partner */
} flat_pivot;

typedef struct
{
    flat_fixed a; /* lower triangle: first K / 2^unit, then the columns of G */
    slong unit;   /* even */
    mag_t ulps;   /* bounds the error of each entry of a */

    slong rank;      /* columns of G */
    slong *exponent; /* G_ik = a_ik 2^exponent[k] */
    int *sign;
    flat_pivot *pivot;
    bool mixed;  /* some row has a partner */
    mag_t error; /* >= |E| in the 2-norm */
} flat_cholesky;

/* Starts with the zero matrix. The caller fills a, unit and ulps, or calls flat_cholesky_set. */
void flat_cholesky_init(flat_cholesky *c, slong n);
void flat_cholesky_clear(flat_cholesky *c);

/* Takes the lower triangle of a finite ball matrix, to prec bits below its largest entry.
 * False if an entry's exponent is too large to work with. */
bool flat_cholesky_set(flat_cholesky *c, const arb_mat_t k, slong prec);

/* Factors until max_rank columns stand or the rest is lost in rounding error; the rest goes into E.
 * Without pivoting T = I, and the first pivot that is too small ends it. So does cancellation,
 * which leaves a true and large E. */
void flat_cholesky_run(flat_cholesky *c, slong max_rank, bool pivoting);

/* G's column k is about 2^(this) in size. */
slong flat_cholesky_scale(const flat_cholesky *c, slong k);

/* Sets the n by rank matrix l, zero on entry, so that G_ik = l_ik 2^(scale_k - prec) to one ulp. */
void flat_cholesky_columns(flat_fixed l, const flat_cholesky *c, slong prec);

#endif
