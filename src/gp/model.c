#include "gp/model.h"

#include "core/support.h"
#include "kernel/matrix.h"
#include "kernel/observed.h"

void flat_model_init_kernel(flat_model *m, const flat_observations *o, const flat_problem *problem,
                            const fmpq_t eps, const fmpq_t amplitude)
{
    *m = (flat_model){.o = o,
                      .amplitude = amplitude,
                      .has_process = true,
                      .noisy = true,
                      .free = o->trend.count,
                      .rank = flat_kernel_traits(problem->kernel, problem->points->dim).max_rank,
                      .monomials = &o->trend,
                      .basis = flat_alloc(o->trend.count, sizeof(slong)),
                      .kernel = problem->kernel,
                      .eps = eps,
                      .p = problem->p};
    for (slong k = 0; k < m->free; k++)
        m->basis[k] = k;
}

void flat_model_init_cut(flat_model *m, const flat_observations *o, flat_cut *cut,
                         const fmpq_t amplitude)
{
    *m = (flat_model){.o = o,
                      .amplitude = amplitude,
                      .has_process = cut->has_process,
                      .noisy = !cut->interpolates,
                      .free = cut->free,
                      .rank = cut->rank,
                      .monomials = cut->monomials,
                      .basis = cut->basis,
                      .cut = cut};
}

void flat_model_clear(flat_model *m)
{
    if (!m->cut)
        flint_free(m->basis);
    flat_cut_free(m->cut);
    *m = (flat_model){};
}

slong flat_model_approx_condition_bits(const flat_model *m)
{
    return m->cut ? m->cut->condition_bits
                  : flat_approx_observed_bits(m->kernel, &m->o->observed, m->eps);
}

void flat_model_noise(arb_t res, const flat_model *m, slong site, slong prec)
{
    if (m->noisy)
        arb_set_fmpq(res, m->o->pooled + site, prec);
    else
        arb_zero(res);
}

void flat_model_next_noise(arb_t res, const flat_model *m, slong site, slong prec)
{
    if (site == 0 || !fmpq_equal(m->o->pooled + site, m->o->pooled + site - 1))
        flat_model_noise(res, m, site, prec);
}

void flat_model_factor(arb_t res, const flat_model *m, slong prec)
{
    arb_t power;
    arb_init(power);
    arb_set_fmpq(res, m->amplitude, prec + 16);
    if (!m->cut)
    {
        flat_amplitude(power, m->eps, m->p, prec);
        arb_mul(res, res, power, prec + 16);
    }
    arb_clear(power);
}

flat_status flat_model_covariance(arb_mat_t res, flat_model *m, const flat_functionals *a,
                                  const flat_functionals *b, slong prec, flat_error *err)
{
    flat_status status = flat_functionals_check(a, prec, err);
    if (status == FLAT_OK && m->cut)
        status = flat_cut_prepare(m->cut, prec, err);
    arb_t factor;
    arb_init(factor);
    flat_model_factor(factor, m, prec);
    if (status != FLAT_OK || !m->has_process)
        arb_mat_zero(res);
    else if (m->cut)
    {
        status = m->cut->functions->covariance(res, m->cut, a, b, prec, err);
        if (!arb_is_one(factor))
            arb_mat_scalar_mul_arb(res, res, factor, prec);
    }
    else
        status = a->kind->kernel(res, m->kernel, a, b, m->eps,
                                 arb_is_one(factor) ? nullptr : factor, prec, err);
    arb_clear(factor);
    return status;
}

void flat_model_basis(arb_mat_t res, slong first, const flat_model *m, const flat_functionals *a,
                      slong prec)
{
    if (!m->cut)
        flat_functionals_monomials(res, first, m->monomials, m->basis, m->free, a, prec);
    else if (m->cut->prec > 0)
        m->cut->functions->basis(res, first, m->cut, a, prec);
}

flat_status flat_model_rows(arb_mat_t res, flat_model *m, const flat_functionals *a, slong prec,
                            flat_error *err)
{
    arb_mat_t process;
    arb_mat_window_init(process, res, 0, 0, a->points->count, m->o->n);
    flat_status status = flat_model_covariance(process, m, a, &m->o->observed, prec, err);
    arb_mat_window_clear(process);
    flat_model_basis(res, m->o->n, m, a, prec);
    return status;
}

void flat_variance_left(arb_t res, const arb_t prior, const arb_t explained, slong prec)
{
    if (arf_is_inf(arb_midref(prior)))
        arb_set_arf(res, arb_midref(prior));
    else if (!arb_is_finite(prior))
        arb_indeterminate(res);
    else if (arb_is_finite(explained))
        arb_sub(res, prior, explained, prec);
    else
        arb_zero_pm_inf(res);
}

void flat_array_set_variance(flat_array *res, slong cell, const arb_t variance)
{
    res->absent[cell] = false;
    if (arf_is_nan(arb_midref(variance)))
        flat_array_set_absent(res, cell);
    else
        arb_set(res->balls + cell, variance);
}
