/* A matrix W with W^T J W close to J that makes the columns of G W nearly orthogonal.
 * Nothing here is proved: the certificate judges what comes out. */
#ifndef FLAT_ROTATION_H
#define FLAT_ROTATION_H

#include "linalg/factor.h"

/* With Y = diag(2^factor.scale) W diag(2^-scale), G W = L Y diag(2^scale). Both W and Y have
 * entries of order at most 1. Of W_ij and Y_ij the larger defines the rotation exactly, and the
 * other is within an ulp of what follows from it. */
typedef struct
{
    flat_fixed w, y;
    slong prec;   /* fraction bits of all the matrices */
    slong *scale; /* column j of G W is about 2^scale[j] long */

    /* What flat_rotation_measure finds. */
    flat_fixed q;      /* L Y: nearly eigenvectors */
    flat_fixed gram;   /* the lower triangle of q^T q */
    flat_fixed metric; /* the lower triangle of w^T J w */

    /* A last Newton step X, and its scaled form, related as W and Y are. If `deferred`, the
     * rotation is W (I + X): the step is so small that its effect can be bounded without more
     * products. */
    flat_fixed step, y_step;
    bool deferred;
} flat_rotation;

void flat_rotation_init(flat_rotation *r, const flat_factor *f);
void flat_rotation_clear(flat_rotation *r);

/* Sets w, y and scale to about double precision. False if L is too ill-conditioned for that. */
bool flat_rotation_approx_start(flat_rotation *r, const flat_factor *f);

/* Moves the larger of each W_ij and Y_ij to prec <= f->prec fraction bits, derives the smaller
 * from it, and forms q, gram and metric. */
void flat_rotation_measure(flat_rotation *r, const flat_factor *f, slong prec);

/* Starts and refines r up to the precision of f, and leaves it measured there.
 * False if the iteration does not converge. */
bool flat_rotation_approx_find(flat_rotation *r, const flat_factor *f, bool may_defer);

/* Applies a deferred step to q. */
void flat_rotation_advance_vectors(flat_rotation *r);

/* The fraction bits that a factor needs for a certificate good to `bits`. */
slong flat_rotation_precision(slong n, slong bits);

#endif
