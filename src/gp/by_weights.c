/* The method for the weights and variances of a few targets, through linalg/substitute.h. What they
 * do not need gets bounds that are true and useless. */
#include "core/cancel.h"
#include "core/support.h"
#include "gp/factorisation.h"
#include "linalg/substitute.h"

typedef struct
{
    flat_substitution system;
    slong *scale;
} state;

static flat_status factor(flat_factorisation *f, slong *missing, flat_error *err)
{
    const flat_observations *o = f->model->o;
    state *s = f->state = flat_alloc(1, sizeof *s);
    s->scale = flat_alloc(f->model->free, sizeof(slong));
    flat_substitution_init(&s->system, o->n + f->model->free, f->prec);
    flat_status status = flat_dense_matrix(s->system.m, s->scale, f->model, f->prec, err);
    if (status == FLAT_OK)
        status = flat_substitution_factor(&s->system, missing, err);
    f->negatives = 0;
    for (slong k = 0; k < s->system.c.rank; k++)
        f->negatives += s->system.c.sign[k] < 0;
    flat_leave_open(f->solution);
    for (slong site = 0; site < o->n; site++)
    {
        arb_zero(f->precision + site);
        arb_add_error_mag(f->precision + site, s->system.inverse_norm);
    }
    return status;
}

static flat_status moments(flat_target_moments *res, const flat_factorisation *f, flat_model *part,
                           const flat_functionals *targets, flat_error *err)
{
    const state *s = f->state;
    slong n = f->model->o->n, size = n + f->model->free;
    arb_ptr solution = flat_balls_new(size);
    arb_mat_t vectors;
    arb_mat_init(vectors, targets->points->count, size);
    flat_status status = flat_dense_vectors(vectors, s->scale, part, targets, f->prec, err);
    for (slong i = 0; status == FLAT_OK && i < targets->points->count; i++)
    {
        flat_substitution_solve(solution, arb_mat_entry(res->variances, i, 0), &s->system,
                                arb_mat_entry(vectors, i, 0));
        if (!arb_mat_is_empty(res->weights))
            _arb_vec_swap(arb_mat_entry(res->weights, i, 0), solution, n);
        status = flat_cancelled() ? FLAT_CANCELLED : FLAT_OK;
    }
    flat_leave_open(res->means);
    flat_leave_open(res->covariance);
    arb_mat_clear(vectors);
    flat_balls_free(solution, size);
    return status == FLAT_OK ? flat_moments_from_explained(res, part, targets, f->prec, err)
                             : status;
}

static void release(void *own)
{
    state *s = own;
    flat_substitution_clear(&s->system);
    flint_free(s->scale);
    flint_free(s);
}

const flat_method flat_weights_method = {"weights", nullptr, factor, moments, .release = release};
