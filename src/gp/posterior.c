#include "gp/posterior.h"

#include <math.h>

#include "core/support.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"

flat_status flat_posterior_open_by(flat_posterior **res, const flat_route *route,
                                   const flat_method *method, const flat_problem *problem,
                                   const flat_observations *o, const fmpq_t eps, flat_error *err)
{
    flat_posterior *p = flat_alloc(1, sizeof *p);
    flat_status status = FLAT_OK;
    flat_problem_init(&p->problem, problem->kernel, problem->points);
    fmpq_set(p->problem.p, problem->p);
    p->problem.digits = problem->digits;
    p->problem.observed = problem->observed;
    fmpq_init(p->eps);
    fmpq_set(p->eps, eps);
    fmpq_init(p->amplitude);
    fmpq_one(p->amplitude);
    p->o = o;
    if (fmpq_is_zero(eps))
    {
        status = flat_regime_new(&p->regime, &p->model, &p->problem, o, p->amplitude, route, err);
        p->assumptions = p->regime->expansion.assumptions;
    }
    else
        flat_model_init_kernel(&p->model, o, &p->problem, p->eps, p->amplitude);
    if (status == FLAT_OK)
        flat_factorisation_init(&p->factorisation, &p->model, method);
    p->factorisation.demand.digits = problem->digits;
    if (status != FLAT_OK)
        flat_posterior_free(p);
    *res = status == FLAT_OK ? p : nullptr;
    return status;
}

flat_status flat_posterior_open(flat_posterior **res, const flat_problem *problem,
                                const flat_observations *o, const fmpq_t eps, flat_error *err)
{
    return flat_posterior_open_by(res, nullptr, nullptr, problem, o, eps, err);
}

void flat_posterior_free(flat_posterior *p)
{
    if (!p)
        return;
    if (p->factorisation.model)
        flat_factorisation_clear(&p->factorisation);
    flat_laurent_free(p->lattice_series);
    flat_points_clear(&p->lattice);
    flat_model_clear(&p->model);
    flat_regime_free(p->regime);
    if (p->own)
        flat_observations_clear(p->own);
    flint_free(p->own);
    flat_problem_clear(&p->problem);
    fmpq_clear(p->eps);
    fmpq_clear(p->amplitude);
    flint_free(p);
}

flat_assumptions flat_posterior_assumptions(const flat_posterior *posterior)
{
    return posterior->assumptions;
}

static flat_traits traits_of(const flat_posterior *p)
{
    return flat_observed_traits(p->problem.kernel, &p->o->observed);
}

/* A system that is known to be nonsingular is followed to any precision. */
static bool may_be_singular(const flat_posterior *p)
{
    flat_traits traits = traits_of(p);
    return p->regime || !(traits.definite || (traits.semidefinite && p->o->exact_sites == 0));
}

/* The exact rank is sought only where it costs less than the factorisation that is planned. */
static flat_status check_rank(const flat_posterior *p, flat_error *err)
{
    const flat_observations *o = p->o;
    slong rank = p->model.rank;
    if (!o->observed.by_point && o->exact_sites == o->n && rank >= o->n && may_be_singular(p) &&
        !traits_of(p).nonsingular &&
        pow((double) o->n, 3) < 2 * p->factorisation.estimate.nanoseconds)
        rank = flat_kernel_rank(nullptr, p->problem.kernel, &o->sites.points, p->eps);
    if (rank + o->trend.count >= o->exact_sites)
        return FLAT_OK;
    return FLAT_FAIL(err, FLAT_NO_ANSWER,
                     "the system is singular: the kernel has rank %ld on %ld noise-free points; "
                     "give --noise-var",
                     rank, o->exact_sites);
}

/* Variances and the likelihood lose about the bits of the condition number. Noise caps that at the
 * ratio of signal to noise, and a signal far below the noise loses as much the other way. Each free
 * monomial costs a few bits more. */
static slong approx_lost_bits(const flat_posterior *p)
{
    const flat_observations *o = p->o;
    double lost, least = INFINITY;
    for (slong site = 0; site < o->n; site++)
        if (site == 0 || !fmpq_equal(o->pooled + site, o->pooled + site - 1))
            least = fmin(least, flat_rational_approx_log2(o->pooled + site));
    if (p->regime || !isfinite(least))
        lost = (double) flat_model_approx_condition_bits(&p->model);
    else
    {
        double signal = flat_rational_approx_log2(p->amplitude) -
                        fmpq_get_d(p->problem.p) * flat_rational_approx_log2(p->eps) +
                        flat_approx_log_variance(p->problem.kernel) - least;
        lost = signal > 0 ? signal + 6 : -signal;
    }
    slong degrees = 4 * o->data->trend + (p->regime ? p->model.cut->degree : 0);
    return (slong) fmin(lost, 1e15) + 3 * (slong) FLINT_BIT_COUNT((ulong) o->n) + 8 +
           8 * FLINT_MIN(p->model.free, degrees);
}

flat_status flat_posterior_rescale(flat_posterior *p, flat_error *err)
{
    /* What is printed must not depend on the method, so zero_digits follows the dense one. */
    flat_factorisation *f = &p->factorisation;
    flat_factorisation_forget(f);
    f->demand.lost_bits = approx_lost_bits(p);
    p->zero_digits = flat_zero_digits(p->problem.digits, f->demand.lost_bits, p->eps, p->problem.p);
    flat_status status = flat_factorisation_choose(f, err);
    p->lost_bits = f->estimate.lost_bits;
    return status;
}

flat_status flat_posterior_plan(flat_posterior *p, const fmpq *dof, flat_error *err)
{
    if (dof && !p->model.noisy && p->o->exact_sites == 0)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "this limit interpolates at every amplitude, so --dof cannot be met");
    flat_status status = dof ? flat_posterior_scale_to_dof(p, dof, err) : FLAT_OK;
    if (status == FLAT_OK)
        status = flat_posterior_rescale(p, err);
    return status == FLAT_OK && !p->regime ? check_rank(p, err) : status;
}

double flat_posterior_numbers(const flat_posterior *p, slong targets, bool covariance)
{
    const flat_factorisation *f = &p->factorisation;
    double n = (double) (p->o->n + p->model.free), m = (double) targets;
    return f->estimate.numbers + m * (double) (p->o->columns + 1) +
           (covariance || f->demand.pairs ? 3 * n * m : 0) + (covariance ? 4 * m * m : 0);
}

flat_status flat_posterior_or_give_up(flat_status status, const flat_posterior *p, slong prec,
                                      flat_error *err)
{
    if (status != FLAT_UNDECIDED || !p->zero_digits || !flat_gives_up(prec, p->zero_digits) ||
        !may_be_singular(p))
        return status;
    if (p->regime)
        return FLAT_FAIL(
            err, FLAT_EXHAUSTED,
            "no formula for the limit applies: the leading terms of the kernel form a singular "
            "matrix on these points, as far as %ld bits can tell; try a small eps",
            prec);
    return FLAT_FAIL(err, FLAT_EXHAUSTED,
                     "the system is singular, as far as %ld bits can tell; give --noise-var, or "
                     "choose a positive definite kernel",
                     prec);
}

flat_status flat_posterior_factor(flat_posterior *p, slong prec, slong *missing, flat_error *err)
{
    return flat_posterior_or_give_up(flat_factorise(&p->factorisation, prec, missing, err), p, prec,
                                     err);
}

flat_status flat_posterior_prior(arb_mat_t res, flat_posterior *p, const flat_functionals *a,
                                 flat_error *err)
{
    return flat_model_covariance(res, &p->model, a, a, flat_posterior_prec(p), err);
}

void flat_posterior_trend(flat_array *res, const flat_posterior *p, const flat_functionals *a)
{
    const flat_factorisation *f = &p->factorisation;
    arb_mat_t basis;
    arb_mat_init(basis, a->points->count, p->model.free);
    flat_model_basis(basis, 0, &p->model, a, f->prec);
    flat_array_reset(res, a->points->count, p->o->columns);
    for (slong i = 0; i < res->rows; i++)
        for (slong k = 0; k < p->model.free; k++)
            _arb_vec_scalar_addmul(flat_array_at(res, i, 0),
                                   arb_mat_entry(f->solution, p->o->n + k, 0), res->columns,
                                   arb_mat_entry(basis, i, k), f->prec);
    arb_mat_clear(basis);
}
