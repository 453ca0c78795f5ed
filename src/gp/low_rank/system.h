/* The low-rank method. Without the residual, a posterior follows from the small matrix
 *
 *     A = Psi^T Psi + diag(1 for each feature, 0 for each free function),
 *
 * and the residual moves it by amounts that docs/certificate.md bounds in terms of delta. */
#ifndef FLAT_SYSTEM_H
#define FLAT_SYSTEM_H

#include "gp/factorisation.h"
#include "gp/low_rank/nystrom.h"
#include "linalg/solver.h"

typedef struct
{
    flat_nystrom nystrom; /* its vectors are the responses */
    flat_solver solver;   /* of A, with row and column k multiplied by 2^scale[k] */
    slong *scale;
    flat_images data; /* of Psi^T y */
    mag_ptr misfit;   /* by response: >= the root of y^T P y, with the residual or without */
} flat_low_rank;

/* The steps of the method's `factor`, between which it calls flat_nystrom_find. The first sets
 * f->state. The second holds for any pivots that were swept. */
flat_low_rank *flat_low_rank_open(flat_factorisation *f);
flat_status flat_low_rank_solve(flat_factorisation *f, slong *missing, flat_error *err);

/* The images of rows that are as long as Psi's, so that the solver's forms are those of A^-1. The
 * rows are left as they were. */
flat_images flat_low_rank_images(const flat_low_rank *l, arb_mat_t rows);

/* The bits that the residual of f is to fall by. */
slong flat_low_rank_bits(const flat_factorisation *f);

flat_status flat_low_rank_moments(flat_target_moments *res, const flat_factorisation *f,
                                  flat_model *part, const flat_functionals *targets,
                                  flat_error *err);
flat_status flat_low_rank_inverse(arb_mat_t res, const flat_factorisation *f);
flat_status flat_low_rank_corner(arb_mat_t res, const flat_factorisation *f);

/* Sets row i of res to T^(-1/2) (Psi A^-1 h_i +- errors[i]), from the images of the h_i. */
flat_status flat_low_rank_weights(arb_mat_t res, const flat_low_rank *l, const flat_images *images,
                                  mag_srcptr errors, flat_error *err);

/* Sets the last rows of f->solution. */
void flat_low_rank_coefficients(flat_factorisation *f);

#endif
