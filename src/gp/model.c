#include "gp/model.h"

#include "core/support.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"
#include "limit/frame.h"
#include "limit/terms.h"
#include "linalg/balls.h"

static void init_common(flat_model *m, const flat_observations *o, flat_process process,
                        const fmpq_t amplitude, slong basis_count)
{
    *m = (flat_model){.o = o,
                      .process = process,
                      .amplitude = amplitude,
                      .basis = flat_alloc(basis_count, sizeof(slong)),
                      .basis_count = basis_count};
    arb_mat_init(m->pivot, 0, 0);
    arb_init(m->logdet);
    flat_limit_init(&m->terms);
}

void flat_model_init_scaled(flat_model *m, const flat_observations *o, const flat_problem *problem,
                            const fmpq_t eps, const fmpq_t amplitude)
{
    init_common(m, o, FLAT_SCALED_KERNEL, amplitude, o->trend.count);
    m->monomials = &o->trend;
    m->problem = problem;
    m->eps = eps;
    m->max_rank = flat_kernel_traits(problem->kernel, problem->points->dim).max_rank;
    m->condition_bits = flat_approx_condition_bits(problem->kernel, &o->sites.points, eps);
    for (slong k = 0; k < m->basis_count; k++)
        m->basis[k] = k;
}

void flat_model_init_limit(flat_model *m, const flat_observations *o, const flat_grading *g,
                           slong degree, flat_process process, const fmpq_t amplitude)
{
    init_common(m, o, process, amplitude, g->first_chosen[degree]);
    m->monomials = &g->monomials;
    m->grading = g;
    m->degree = degree;
    m->max_rank = process == FLAT_ROUGH_PROCESS ? o->n
                  : process == FLAT_NO_PROCESS  ? 0
                                                : g->first_chosen[degree + 1] - m->basis_count;
    m->condition_bits =
        flat_limit_start_precision(g, degree, &o->sites.points, process == FLAT_ROUGH_PROCESS, -96);
    m->most_prec = 4 * m->condition_bits + 2048;
    for (slong k = 0; k < m->basis_count; k++)
        m->basis[k] = g->forms[g->chosen[k]];
}

void flat_model_init_spectral(flat_model *m, const flat_observations *o,
                              const flat_problem *problem, slong free, slong rank,
                              const fmpq_t amplitude)
{
    init_common(m, o, FLAT_SPECTRAL_PROCESS, amplitude, free);
    m->problem = problem;
    m->max_rank = rank;
    m->condition_bits = 32;
}

void flat_model_clear(flat_model *m)
{
    flint_free(m->basis);
    arb_mat_clear(m->pivot);
    arb_clear(m->logdet);
    flat_limit_clear(&m->terms);
    flat_features_clear(&m->features);
}

static flat_status find_pivot(flat_model *m, slong prec, flat_error *err)
{
    slong reach = m->process == FLAT_POLYNOMIAL_PROCESS ? m->degree : FLINT_MAX(m->degree - 1, 0);
    flat_frame frame;
    flat_status status = flat_frame_init(&frame, m->grading, NULL, m->degree, reach, prec, err);
    if (status == FLAT_OK)
    {
        arb_mat_clear(m->pivot);
        status = flat_frame_next_pivot(m->pivot, m->logdet, &m->negatives, &frame, err);
    }
    flat_frame_clear(&frame);
    if (status == FLAT_UNDECIDED && prec >= m->most_prec)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "no formula for the limit applies: the kernel's Taylor coefficients below "
                         "degree %ld form a singular matrix; a conditionally positive kernel needs "
                         "--trend, and a small eps shows what others do",
                         m->degree);
    return status;
}

flat_status flat_model_prepare(flat_model *m, slong prec, flat_error *err)
{
    if (m->process == FLAT_SCALED_KERNEL || m->prec >= prec)
        return FLAT_OK;
    flat_status status =
        m->grading ? find_pivot(m, prec, err) : flat_spectral_prepare(m, prec, err);
    arb_t amplitude;
    arb_init(amplitude);
    arb_set_fmpq(amplitude, m->amplitude, prec);
    arb_mat_scalar_mul_arb(m->pivot, m->pivot, amplitude, prec);
    arb_log(amplitude, amplitude, prec);
    arb_addmul_si(m->logdet, amplitude, m->basis_count - m->o->trend.count, prec);
    arb_clear(amplitude);
    m->prec = status == FLAT_OK ? prec : 0;
    return status;
}

void flat_model_basis(arb_mat_t res, slong first, const flat_model *m, const flat_points *points,
                      slong prec)
{
    if (m->features.count)
    {
        arb_mat_t values;
        flat_features_evaluate(values, &m->features, 0, m->basis_count, points, prec);
        for (slong i = 0; i < points->count; i++)
            for (slong k = 0; k < m->basis_count; k++)
                arb_swap(arb_mat_entry(res, i, first + k), arb_mat_entry(values, i, k));
        arb_mat_clear(values);
    }
    else if (m->process != FLAT_SPECTRAL_PROCESS)
        flat_monomials_evaluate(res, first, m->monomials, m->basis, m->basis_count, points, prec);
    else if (points == &m->o->sites.points && m->prec > 0)
        for (slong i = 0; i < points->count; i++)
            for (slong k = 0; k < m->basis_count; k++)
                arb_set(arb_mat_entry(res, i, first + k),
                        arb_mat_entry(m->terms.terms.vectors, k, i));
}

void flat_model_process_monomials(arb_mat_t res, const flat_model *m, const flat_points *points,
                                  slong prec)
{
    const flat_grading *g = m->grading;
    if (m->features.count)
    {
        flat_features_evaluate(res, &m->features, m->basis_count,
                               m->basis_count + arb_mat_nrows(m->pivot), points, prec);
        return;
    }
    slong first = g->first_form[m->degree], count = g->first_form[m->degree + 1] - first;
    arb_mat_init(res, points->count, count);
    flat_monomials_evaluate(res, 0, m->monomials, g->forms + first, count, points, prec);
}

static void polynomial_covariance(arb_mat_t res, const flat_model *m, const flat_points *a,
                                  const flat_points *b, slong prec)
{
    arb_mat_t left, weighted, right;
    flat_model_process_monomials(left, m, a, prec);
    flat_model_process_monomials(right, m, b ? b : a, prec);
    slong count = arb_mat_ncols(left);
    arb_mat_init(weighted, a->count, count);
    flat_balls_mul(weighted, left, m->pivot, prec);
    if (b)
        flat_balls_mul(res, weighted, right, prec);
    for (slong i = 0; !b && count > 0 && i < a->count; i++)
        arb_dot(arb_mat_entry(res, i, 0), NULL, 0, arb_mat_entry(weighted, i, 0), 1,
                arb_mat_entry(right, i, 0), 1, count, prec);
    arb_mat_clear(left);
    arb_mat_clear(weighted);
    arb_mat_clear(right);
}

flat_status flat_model_covariance(arb_mat_t res, flat_model *m, const flat_points *a,
                                  const flat_points *b, slong prec, flat_error *err)
{
    flat_status status = flat_model_prepare(m, prec, err);
    arb_t factor, power;
    arb_init(factor);
    arb_init(power);
    arb_set_fmpq(factor, m->amplitude, prec + 16);
    bool spectral = m->process == FLAT_SPECTRAL_PROCESS && !m->features.count;
    if (status != FLAT_OK || m->process == FLAT_NO_PROCESS ||
        (spectral && a != &m->o->sites.points))
        arb_mat_zero(res);
    else if (m->process == FLAT_POLYNOMIAL_PROCESS || m->features.count)
        polynomial_covariance(res, m, a, b, prec);
    else if (m->process != FLAT_SCALED_KERNEL)
    {
        if (spectral)
            flat_spectral_covariance(res, m, prec);
        else
            status = flat_profile_rough_matrix(res, m->grading->profile, a, b, prec, err);
        if (!arb_is_one(factor))
            arb_mat_scalar_mul_arb(res, res, factor, prec);
    }
    else
    {
        const flat_kernel *kernel = m->problem->kernel;
        flat_amplitude(power, m->eps, m->problem->p, prec);
        arb_mul(factor, factor, power, prec + 16);
        arb_srcptr scale = arb_is_one(factor) ? NULL : factor;
        status = b ? flat_kernel_matrix(res, kernel, a, b, m->eps, scale, prec, err)
                   : flat_kernel_diagonal(res, kernel, a, m->eps, scale, prec, err);
    }
    arb_clear(factor);
    arb_clear(power);
    return status;
}
