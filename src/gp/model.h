/* A semi-parametric model: free functions with a flat prior, plus a Gaussian process. Regression at
 * eps > 0, universal kriging and every limit are such models. */
#ifndef FLAT_MODEL_H
#define FLAT_MODEL_H

#include "gp/observations.h"
#include "limit/expansion.h"

typedef struct
{
    const flat_observations *o;
    const fmpq *amplitude; /* multiplies the process */
    bool has_process;
    bool noisy; /* false where the process outgrows the noise without bound, which is then left out
                 */
    slong free, rank;                /* free functions, and a bound on the rank of the process */
    const flat_monomials *monomials; /* if the free functions are such, */
    slong *basis;                    /* these */

    /* Either eps^-p k(eps x, eps y) with the data's trend, or a cut of its expansion. */
    const flat_kernel *kernel;
    const fmpq *eps, *p;
    flat_cut *cut;
} flat_model;

void flat_model_init_kernel(flat_model *m, const flat_observations *o, const flat_problem *problem,
                            const fmpq_t eps, const fmpq_t amplitude);

/* The model takes over the cut. */
void flat_model_init_cut(flat_model *m, const flat_observations *o, flat_cut *cut,
                         const fmpq_t amplitude);
void flat_model_clear(flat_model *m);

static inline bool flat_model_is_zero(const flat_model *m)
{
    return !m->has_process && m->free == 0;
}

/* A guess at log2 of the condition number of the process. */
slong flat_model_approx_condition_bits(const flat_model *m);

/* The noise of a site as the model has it. */
void flat_model_noise(arb_t res, const flat_model *m, slong site, slong prec);

/* The same in a loop over all sites, where res holds that of the site before. */
void flat_model_next_noise(arb_t res, const flat_model *m, slong site, slong prec);

/* What multiplies the kernel, or the cut. */
void flat_model_factor(arb_t res, const flat_model *m, slong prec);

/* The covariance of the process, or its diagonal as a column if b is NULL. Fails as
 * flat_cut_prepare and flat_kernel_matrix do. */
flat_status flat_model_covariance(arb_mat_t res, flat_model *m, const flat_functionals *a,
                                  const flat_functionals *b, slong prec, flat_error *err);

/* The prior variance less what the data explain. Where the paths lack a derivative the prior is not
 * finite, and res is that prior: infinite, or else indeterminate. */
void flat_variance_left(arb_t res, const arb_t prior, const arb_t explained, slong prec);

/* Sets a cell to such a variance, or makes it absent if that is indeterminate. */
void flat_array_set_variance(flat_array *res, slong cell, const arb_t variance);

/* After that: sets the columns of res from `first` on to the free functions, a row for each of a.
 */
void flat_model_basis(arb_mat_t res, slong first, const flat_model *m, const flat_functionals *a,
                      slong prec);

/* Sets the rows of res to the process's covariance with the sites, followed by the free functions.
 */
flat_status flat_model_rows(arb_mat_t res, flat_model *m, const flat_functionals *a, slong prec,
                            flat_error *err);

#endif
