/* Solves with M = [L + T, V; V^T, 0], where L is a model's process at the
 * sites, T their pooled noise and V its free functions. Nothing outside a
 * method's own file knows how that is done. */
#ifndef FLAT_FACTORISATION_H
#define FLAT_FACTORISATION_H

#include "gp/model.h"
#include "gp/responses.h"

typedef struct flat_method flat_method;

typedef struct
{
    flat_model *model;
    const flat_method *method;
    void *state; /* the method's own */
    slong prec;  /* 0 until M is factored */

    flat_responses responses; /* at that precision, before the method is asked */

    /* With y the averages at the sites, and P the top left block of M^-1: */
    arb_mat_t solution; /* by response: the weights P y, then the coefficients of
                           the free functions */
    arb_ptr precision;  /* the diagonal of P */
    arb_ptr quadratic;  /* by response: y^T P y */
    arb_t logdet;       /* of |M| */
    slong negatives;    /* of its eigenvalues */
} flat_factorisation;

/* Forms in the vectors v_i, which hold target i's covariances with the sites
 * and then its free functions. Those that are empty matrices are not wanted. */
typedef struct
{
    arb_mat_t means;    /* v_i^T M^-1 y, a column for each response */
    arb_mat_t squares;  /* v_i^T M^-1 v_i, as a column */
    arb_mat_t products; /* v_i^T M^-1 v_j */
    arb_mat_t weights;  /* the first entries of M^-1 v_i, one for each site */
} flat_target_forms;

struct flat_method
{
    const char *name;

    /* A guess at the operations that it takes; infinite if the method does not
     * fit the model. */
    double (*cost)(const flat_model *model);

    /* Fills in f from `state` on, at f->prec bits. FLAT_UNDECIDED: M was not
     * proved nonsingular. */
    flat_status (*factor)(flat_factorisation *f, slong *missing, flat_error *err);

    /* The vectors are those of `part`: the model itself, or one term of it. */
    flat_status (*forms)(flat_target_forms *res, const flat_factorisation *f, flat_model *part,
                         const flat_functionals *targets, flat_error *err);

    /* Sets res to P. */
    void (*inverse)(arb_mat_t res, const flat_factorisation *f);

    /* Fills res with the bottom right corner of M^-1. It has a row for each free function. */
    void (*corner)(arb_mat_t res, const flat_factorisation *f);

    void (*release)(void *state);
};

extern const flat_method flat_dense_method;

/* Only on request: it bounds the forms `squares` and `weights`, and nothing else. */
extern const flat_method flat_weights_method;

/* Set res, which starts at zero, to the lower triangle of M, and to the vectors v_i as rows. In
 * both, free function k is multiplied by 2^scale[k], which the first chooses. */
flat_status flat_dense_matrix(arb_mat_t res, slong *scale, flat_model *model, slong prec,
                              flat_error *err);
flat_status flat_dense_vectors(arb_mat_t res, const slong *scale, flat_model *part,
                               const flat_functionals *targets, slong prec, flat_error *err);

/* The method is the cheapest that fits, unless one is given. */
void flat_factorisation_init(flat_factorisation *f, flat_model *model, const flat_method *method);
void flat_factorisation_clear(flat_factorisation *f);

/* One attempt, unless f has that precision already. Fails as the method does.
 */
flat_status flat_factorise(flat_factorisation *f, slong prec, slong *missing, flat_error *err);

/* Initialises res with P. */
void flat_factorisation_inverse(arb_mat_t res, const flat_factorisation *f);

/* Initialises res, with room for the means and squares, and for the others if
 * they are wanted. */
flat_status flat_factorisation_forms(flat_target_forms *res, const flat_factorisation *f,
                                     flat_model *part, const flat_functionals *targets,
                                     bool products, bool weights, flat_error *err);
void flat_target_forms_clear(flat_target_forms *forms);

#endif
