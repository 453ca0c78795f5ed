/* Solves with M = [L + T, V; V^T, 0], where L is a model's process at the sites, T their pooled
 * noise and V its free functions. Nothing outside a method's own files knows how that is done. */
#ifndef FLAT_FACTORISATION_H
#define FLAT_FACTORISATION_H

#include "gp/model.h"
#include "gp/responses.h"

typedef struct flat_method flat_method;
typedef struct flat_factorisation flat_factorisation;

/* What a caller expects to ask. It guides the choice of a method, and only means_only and sites
 * limit what may be asked later. */
typedef struct
{
    slong digits;
    slong lost_bits; /* a guess at what the dense method loses */
    slong targets;
    bool means_only;       /* only `solution` and the targets' means are read */
    bool pairs;            /* the targets' covariances or weights */
    bool inverse;          /* all of P */
    const flat_points *at; /* the targets' points, or NULL. They must outlive the factorisation */

    /* Unless it is NULL: for each target its site, or a negative number. With means_only,
     * or beside `sums`, `solution` and `precision` are then read at no other site. */
    const slong *sites;
} flat_demand;

/* A method's guess at what it takes to meet a demand. */
typedef struct
{
    double nanoseconds; /* on one core; infinite if the method does not fit the model */
    double numbers;     /* those of working precision that it holds at once, beside its results */
    slong lost_bits;
} flat_estimate;

struct flat_factorisation
{
    flat_model *model;
    flat_demand demand;
    const flat_method *method; /* NULL until it is chosen */
    bool forced;
    unsigned declined; /* a bit for each method that found on the way that it does not fit */
    flat_estimate estimate;
    void *state;                  /* the method's own */
    flat_factorisation *fallback; /* a dense one, factored once the method declines a question */
    slong prec;                   /* 0 until M is factored */

    flat_responses responses; /* at that precision, before the method is asked */

    /* With y the averages at the sites, and P the top left block of M^-1: */
    arb_mat_t
        solution; /* by response: the weights P y, then the coefficients of the free functions */
    arb_ptr precision; /* the diagonal of P */
    arb_ptr quadratic; /* by response: y^T P y */
    arb_t logdet;      /* of |M| */
    slong negatives;   /* of its eigenvalues */

    /* NULL unless the method has them, and then its own. With the weights a = P y: a^T T a for each
     * response, and then the trace of T P. */
    arb_srcptr sums;
};

/* The posterior at some targets. The vector v_i holds target i's covariances with the sites, and
 * then its free functions. Empty matrices are not wanted. */
typedef struct
{
    arb_mat_t means;      /* v_i^T M^-1 y, a column for each response */
    arb_mat_t variances;  /* the prior less v_i^T M^-1 v_i, as flat_variance_left has it */
    arb_mat_t covariance; /* the prior less v_i^T M^-1 v_j */
    arb_mat_t weights;    /* the first entries of M^-1 v_i, one for each site */
} flat_target_moments;

/* Any function but the first may return FLAT_DECLINED. If `factor` does, the next cheapest method
 * takes over. The other questions then go to the dense method, as they do for a NULL. */
struct flat_method
{
    const char *name;
    flat_estimate (*estimate)(const flat_model *model, const flat_demand *demand);

    /* Fills in f from `state` on, at f->prec bits. FLAT_UNDECIDED: M was not proved nonsingular. */
    flat_status (*factor)(flat_factorisation *f, slong *missing, flat_error *err);

    /* The targets are those of `part`: the model itself, or one term of it. */
    flat_status (*moments)(flat_target_moments *res, const flat_factorisation *f, flat_model *part,
                           const flat_functionals *targets, flat_error *err);

    /* Sets res to P. */
    flat_status (*inverse)(arb_mat_t res, const flat_factorisation *f);

    /* Fills res with the bottom right corner of M^-1. It has a row for each free function, and a
     * column for each of them or for all of M. */
    flat_status (*corner)(arb_mat_t res, const flat_factorisation *f);

    void (*release)(void *state);

    /* Replaces v by C^-1 v, where C C^T is the Cholesky factorisation of the process at these rows
     * plus their noise. The rows are the data's that count, in order. The caller has its own dense
     * way. FLAT_UNDECIDED: the precision is too low. */
    flat_status (*decorrelate)(arb_ptr v, const flat_factorisation *f, const flat_functionals *rows,
                               const fmpq *noise, flat_error *err);
};

extern const flat_method flat_dense_method, flat_markov_method;

/* For a semidefinite process of a low numerical rank, with noise at every site. */
extern const flat_method flat_low_rank_method;

/* Only on request: it bounds the targets' variances and weights, and nothing else. */
extern const flat_method flat_weights_method;

/* Set res, which starts at zero, to the lower triangle of M, and to the vectors v_i as rows. In
 * both, free function k is multiplied by 2^scale[k], which the first chooses. */
flat_status flat_dense_matrix(arb_mat_t res, slong *scale, flat_model *model, slong prec,
                              flat_error *err);
flat_status flat_dense_vectors(arb_mat_t res, const slong *scale, flat_model *part,
                               const flat_functionals *targets, slong prec, flat_error *err);

/* For a method that finds v_i^T M^-1 v_j: subtracts those variances and covariances from the prior.
 */
flat_status flat_moments_from_explained(flat_target_moments *res, flat_model *part,
                                        const flat_functionals *targets, slong prec,
                                        flat_error *err);

/* Sets each entry to a ball that holds every number. */
void flat_leave_open(arb_mat_t m);

/* The method is the cheapest that fits, unless one is given. */
void flat_factorisation_init(flat_factorisation *f, flat_model *model, const flat_method *method);
void flat_factorisation_clear(flat_factorisation *f);

/* Drops what was found, as after a change to the model. */
void flat_factorisation_forget(flat_factorisation *f);

/* Chooses the method for f->demand and sets f->estimate, before the first attempt.
 * FLAT_LIMIT: no method fits in memory. */
flat_status flat_factorisation_choose(flat_factorisation *f, flat_error *err);

/* One attempt, unless f has that precision already. Fails as the method does. */
flat_status flat_factorise(flat_factorisation *f, slong prec, slong *missing, flat_error *err);

/* The first initialises res with P. The second fills res as a method's `corner` does. */
void flat_factorisation_inverse(arb_mat_t res, const flat_factorisation *f);
void flat_factorisation_corner(arb_mat_t res, const flat_factorisation *f);

/* Initialises res, with the means, the variances unless the demand is for means only, and the
 * others if they are wanted. */
flat_status flat_factorisation_moments(flat_target_moments *res, const flat_factorisation *f,
                                       flat_model *part, const flat_functionals *targets,
                                       bool covariance, bool weights, flat_error *err);
void flat_target_moments_clear(flat_target_moments *moments);

#endif
