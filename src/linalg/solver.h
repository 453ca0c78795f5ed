/* Certified solves with a symmetric matrix M, definite or not, as bilinear forms a^T M^-1 b.
 * Weights, variances and the diagonal of the inverse are all such forms.
 * docs/certificate.md proves the bounds. */
#ifndef FLAT_SOLVER_H
#define FLAT_SOLVER_H

#include <flatlimit/status.h>

#include "linalg/cholesky.h"

/* T M T^T = (X^-1 S) J (X^-1 S)^T + E, with X triangular and S = diag(2^scale). */
typedef struct
{
    slong n, prec;
    flat_fixed x; /* prec fraction bits */
    slong *scale;
    int *sign;
    flat_pivot *pivot;
    mag_ptr row_norms;  /* of S^-1 X */
    mag_t unmix;        /* >= |X^-1| */
    mag_t error;        /* >= |E| / (1 - |E| inverse_norm) */
    mag_t inverse_norm; /* >= the norm of the inverse of T M T^T */
    arb_t logdet;       /* of |M| */
    slong negatives;    /* eigenvalues below zero */
} flat_solver;

void flat_solver_init(flat_solver *s);
void flat_solver_clear(flat_solver *s);

/* Factors the lower triangle of the finite ball matrix m, which it empties to save memory.
 * FLAT_UNDECIDED: m was not proved nonsingular; *missing is set if there is a guess. */
flat_status flat_solver_factor(flat_solver *s, arb_mat_t m, slong prec, slong *missing,
                               flat_error *err);

/* What is known of one vector a: its image S^-1 X T a is u 2^exponent, up to these bounds. */
typedef struct
{
    fmpz_t exponent;
    mag_t length;     /* >= |u| 2^exponent */
    mag_t truncation; /* >= the distance of u 2^exponent from the image of a vector near a */
    mag_t distance;   /* >= the distance of that vector from T a */
    mag_t solution;   /* >= the length of the approximate solution for that vector */
} flat_image;

typedef struct
{
    flat_fixed u; /* a row for each vector */
    flat_image *info;
} flat_images;

/* The images of the rows of a finite ball matrix, or of the first `count` unit vectors. */
flat_images flat_solver_images(const flat_solver *s, const arb_mat_t vectors);
flat_images flat_solver_unit_images(const flat_solver *s, slong count);
void flat_images_free(flat_images *images);

/* Encloses a_i^T M^-1 b_j: for one pair, or for all at once in the initialised matrix res. */
void flat_solver_form(arb_t res, const flat_solver *s, const flat_images *a, slong i,
                      const flat_images *b, slong j);
void flat_solver_forms(arb_mat_t res, const flat_solver *s, const flat_images *a,
                       const flat_images *b);

#endif
