/* The posterior of the terms of a sum. With c a term's covariance with the sites, followed by the
 * monomials if the trend counts with it, its mean is c^T M^-1 y and its variance falls by c^T M^-1
 * c. */
#include "gp/posterior.h"

static flat_status predict_part(flat_array *means, flat_array *variances, slong index,
                                const flat_factorisation *f, flat_model *part,
                                const flat_functionals *at, flat_error *err)
{
    slong responses = part->o->columns;
    flat_target_moments moments;
    flat_status status = flat_factorisation_moments(&moments, f, part, at, false, false, err);
    for (slong i = 0; i < at->points->count; i++)
    {
        _arb_vec_swap(flat_array_at(means, i, index * responses),
                      arb_mat_entry(moments.means, i, 0), responses);
        flat_array_set_variance(variances, i * variances->columns + index,
                                arb_mat_entry(moments.variances, i, 0));
    }
    flat_target_moments_clear(&moments);
    return status;
}

flat_status flat_posterior_terms(flat_array *means, flat_array *variances, const flat_posterior *p,
                                 const flat_functionals *at, flat_terms_kind kind, flat_error *err)
{
    slong terms = p->problem.kernel->term_count,
          parts = terms + (kind == FLAT_EACH_TERM && p->o->trend.count > 0);
    flat_status status = FLAT_OK;
    flat_array_reset(means, at->points->count, parts * p->o->columns);
    flat_array_reset(variances, at->points->count, parts);
    for (slong k = 0; k < parts && status == FLAT_OK; k++)
    {
        flat_kernel term = flat_kernel_term(p->problem.kernel, k < terms ? k : 0);
        flat_model part = p->model;
        part.kernel = &term;
        part.has_process = k < terms;
        part.free = k == parts - 1 ? part.free : 0;
        status = predict_part(means, variances, k, &p->factorisation, &part, at, err);
    }
    return status;
}
