/* What every route hands to the eigensolver:
 *
 *     K = G (J + F) G^T + E,    G = (L + dL) diag(2^scale),    J = diag(+-1).
 *
 * L is well conditioned, so a few bits more than the answer needs fix every eigenvalue to high
 * relative accuracy, however small it is. */
#ifndef FLAT_FACTOR_H
#define FLAT_FACTOR_H

#include "linalg/cholesky.h"

typedef struct
{
    flat_fixed l; /* n by rank, with entries of order 1 */
    slong prec;   /* its fraction bits */
    slong *scale;
    int *sign;
    mag_t rounding; /* >= |dL|, in the 2-norm as all these */
    mag_t relative; /* >= |F| */
    mag_t absolute; /* >= |E| */
} flat_factor;

void flat_factor_init(flat_factor *f, slong n, slong rank, slong prec);
void flat_factor_clear(flat_factor *f);

/* Initialises f from a finished factorisation, in the order of K's own rows. */
void flat_factor_init_cholesky(flat_factor *f, const flat_cholesky *c, slong prec);

/* Initialises f with G = N diag(2^scale) C, and moves the grading into the exponents of its
 * columns. N is square, and within `ulps` of the basis in each entry. C has full rank and no
 * pivoting. */
void flat_factor_init_product(flat_factor *f, flat_fixed basis, const mag_t ulps, slong basis_prec,
                              const slong *scale, const flat_cholesky *c, slong prec);

/* For a factorisation of full rank, sets res >= |G^-1|^2 c->error, with the Frobenius norm of G^-1.
 * That bounds F in T K T^T = G (J + F) G^T. prec needs to cover only the condition of G's scaled
 * columns. */
void flat_cholesky_relative_error(mag_t res, const flat_cholesky *c, slong prec);

#endif
