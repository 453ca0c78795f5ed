/* A semi-parametric model: monomials with a flat prior, plus a Gaussian process. The finite-eps
 * regression, universal kriging and every limit are such models. */
#ifndef FLAT_MODEL_H
#define FLAT_MODEL_H

#include <flatlimit/rates.h>

#include "gp/observations.h"
#include "limit/features.h"
#include "limit/grading.h"

typedef enum
{
    FLAT_NO_PROCESS,
    FLAT_SCALED_KERNEL,      /* eps^-p k(eps x, eps y) */
    FLAT_POLYNOMIAL_PROCESS, /* on the monomials of one degree */
    FLAT_ROUGH_PROCESS,      /* the kernel's rough part */
    FLAT_SPECTRAL_PROCESS /* limiting eigenvectors for basis and process, known on the sites only */
} flat_process;

typedef struct
{
    const flat_observations *o;
    flat_process process;
    const fmpq *amplitude; /* multiplies the process */
    const flat_monomials *monomials;
    slong *basis; /* the free monomials */
    slong basis_count;
    slong max_rank;       /* of the process */
    slong condition_bits; /* a guess for the process alone */

    /* At finite eps. */
    const flat_problem *problem;
    const fmpq *eps;

    /* In the limit. */
    const flat_grading *grading;
    slong degree; /* of the first monomials that are not free */
    slong most_prec;
    slong prec;      /* at which the following were found */
    arb_mat_t pivot; /* the covariance of the coefficients of that degree */
    arb_t logdet;    /* of that of the free monomials, in units of their powers of eps */
    slong negatives;
    flat_limit terms;       /* of a spectral process */
    flat_features features; /* if it has any they stand in for the vectors, at every point */
} flat_model;

void flat_model_init_scaled(flat_model *m, const flat_observations *o, const flat_problem *problem,
                            const fmpq_t eps, const fmpq_t amplitude);
void flat_model_init_limit(flat_model *m, const flat_observations *o, const flat_grading *g,
                           slong degree, flat_process process, const fmpq_t amplitude);
void flat_model_init_spectral(flat_model *m, const flat_observations *o,
                              const flat_problem *problem, slong free, slong rank,
                              const fmpq_t amplitude);
void flat_model_clear(flat_model *m);

static inline bool flat_model_is_zero(const flat_model *m)
{
    return m->process == FLAT_NO_PROCESS && m->basis_count == 0;
}

/* Of a polynomial limit. */
static inline slong flat_model_top_degree(const flat_model *m)
{
    return m->degree - (m->process == FLAT_NO_PROCESS || m->basis_count == m->o->n);
}

/* Finds a limit's pivot at prec bits. FLAT_NO_ANSWER: the kernel's expansion is singular. */
flat_status flat_model_prepare(flat_model *m, slong prec, flat_error *err);

/* The covariance of the process between two point sets, or its diagonal as a column if b is NULL.
 */
flat_status flat_model_covariance(arb_mat_t res, flat_model *m, const flat_points *a,
                                  const flat_points *b, slong prec, flat_error *err);

/* Sets the columns of res from `first` on to the free functions, a row for each point. */
void flat_model_basis(arb_mat_t res, slong first, const flat_model *m, const flat_points *points,
                      slong prec);

/* The parts of the above for a spectral process. */
flat_status flat_spectral_prepare(flat_model *m, slong prec, flat_error *err);
void flat_spectral_covariance(arb_mat_t res, const flat_model *m, slong prec);

/* Initialises res with the monomials or features of a polynomial process, a row for each point. */
void flat_model_process_monomials(arb_mat_t res, const flat_model *m, const flat_points *points,
                                  slong prec);

#endif
