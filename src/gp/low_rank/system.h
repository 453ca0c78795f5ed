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
    arb_ptr sums;     /* as the factorisation has them */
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
flat_status flat_low_rank_decorrelate(arb_ptr v, const flat_factorisation *f,
                                      const flat_functionals *rows, const fmpq *noise,
                                      flat_error *err);

/* Sets row i of res to T^(-1/2) (Psi A^-1 h_i +- errors[i]), from the images of the h_i. */
flat_status flat_low_rank_weights(arb_mat_t res, const flat_low_rank *l, const flat_images *images,
                                  mag_srcptr errors, flat_error *err);

/* The first sets the last rows of f->solution, and the second the others and f->precision. */
void flat_low_rank_coefficients(flat_factorisation *f);
flat_status flat_low_rank_solve_sites(flat_factorisation *f, flat_error *err);

/* Lists the sites that are read, each once. NULL if they are many. Release with flint_free. */
slong *flat_low_rank_few_sites(slong *count, const flat_factorisation *f);

/* Adds that share of |x| to its radius. */
void flat_widen_by_share(arb_t x, const mag_t share);

/* Some of a list of functionals. It must stay where it is. */
typedef struct
{
    flat_functionals functionals;
    flat_points points;
    const flat_operator **operators;
} flat_selection;

void flat_selection_init(flat_selection *s, const flat_functionals *a, const slong *which,
                         slong count);
void flat_selection_clear(flat_selection *s);

#endif
