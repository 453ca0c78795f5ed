/* Ball matrices whose radii stay small: each result is computed in fixed point and bounded once. */
#ifndef FLAT_BALLS_H
#define FLAT_BALLS_H

#include "linalg/cholesky.h"

/* res = a b^T. An entry is good to prec bits relative to the sizes of its two rows.
 * res must not be a or b. */
void flat_balls_mul(arb_mat_t res, const arb_mat_t a, const arb_mat_t b, slong prec);

bool flat_balls_are_finite(const arb_mat_t m);

/* Multiplies each column by the root of its weight. */
void flat_balls_weigh_columns(arb_mat_t m, const fmpq *weights, slong prec);

/* Replaces the rows of v by enclosures of what Gram-Schmidt makes of them.
 * False if they are not proved independent at this precision. */
bool flat_balls_orthonormalise(arb_mat_t v, slong prec);

/* k = P k P for the full symmetric k, where P projects off the orthonormal rows of q. */
void flat_balls_project_out(arb_mat_t k, const arb_mat_t q, slong prec);

/* Factors diag(2^-scale) k diag(2^-scale) without pivoting, for the scale that brings its diagonal
 * near 1. Reads and scales the lower triangle. False if a pivot is lost in rounding error. */
bool flat_balls_factor_in_order(flat_cholesky *c, slong *scale, arb_mat_t k, slong prec);

/* Sets the lower triangular x so that x k x^T is near I. False if a pivot is lost in rounding. */
bool flat_balls_approx_whitening(arb_mat_t x, const arb_mat_t k, slong prec);

/* Multiplies the exact x by a number just below 1, so that it encloses a matrix with x k x^T <= I.
 * k is the full matrix. False if x k x^T was not near I. */
bool flat_balls_shrink_whitening(arb_mat_t x, const arb_mat_t k, slong prec);

/* Replaces v by L^-1 v, for the Cholesky factor L of k. Overwrites k.
 * False if k is not proved positive definite. */
bool flat_balls_whiten(arb_ptr v, arb_mat_t k, slong prec);

/* Multiplies each row of z, whose entries are of order 1, by the symmetric root of any semidefinite
 * matrix in the ball matrix k. Reads the lower triangle, which must be good to twice the bits that
 * the result is. False if no good rotation was found. */
bool flat_balls_root_times(arb_mat_t z, const arb_mat_t k, slong prec);

#endif
