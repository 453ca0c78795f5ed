/* A kernel matrix as the eigensolver sees it. */
#include "spectrum/eigenvalues.h"
#include "core/call.h"
#include "core/driver.h"
#include "core/support.h"
#include "kernel/matrix.h"
#include "kernel/observed.h"
#include "kernel/problem.h"
#include "kernel/syntax/tree.h"
#include "linalg/eigensolver.h"
#include "spectrum/graded.h"
#include "spectrum/newton.h"

typedef struct
{
    flat_weighted_kernel k;
    slong condition_bits;
} source;

static arb_ptr weight_roots(const fmpq *weights, slong n, slong prec)
{
    arb_ptr roots = flat_balls_new(n);
    for (slong i = 0; i < n; i++)
    {
        arb_set_fmpq(roots + i, weights + i, prec);
        arb_sqrt(roots + i, roots + i, prec);
    }
    return roots;
}

void flat_apply_weights(arb_mat_t k, const fmpq *weights, slong prec)
{
    slong n = arb_mat_nrows(k);
    arb_ptr roots = weight_roots(weights, n, prec);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j < n && !fmpq_is_one(weights + i); j++)
        {
            arb_mul(arb_mat_entry(k, i, j), arb_mat_entry(k, i, j), roots + i, prec);
            arb_mul(arb_mat_entry(k, j, i), arb_mat_entry(k, j, i), roots + i, prec);
        }
    flat_balls_free(roots, n);
}

static flat_status source_matrix(arb_mat_t res, void *context, slong prec, flat_error *err)
{
    const flat_weighted_kernel *k = context;
    arb_t amplitude;
    arb_init(amplitude);
    flat_amplitude(amplitude, k->eps, k->p, prec);
    flat_functionals sites = flat_observed_at(k->sites, k->operators);
    flat_status status = sites.kind->kernel(res, k->kernel, &sites, &sites, k->eps,
                                            fmpq_is_zero(k->p) ? nullptr : amplitude, prec, err);
    flat_apply_weights(res, k->weights, prec + 8);
    arb_clear(amplitude);
    return status;
}

static bool source_factor(flat_factor *res, void *context, slong prec)
{
    const source *s = context;
    slong n = s->k.sites->count, wide = prec + 64;
    arb_ptr scale = weight_roots(s->k.weights, n, wide);
    arb_t amplitude;
    arb_init(amplitude);
    flat_amplitude(amplitude, s->k.eps, s->k.p, wide);
    arb_sqrt(amplitude, amplitude, wide);
    _arb_vec_scalar_mul(scale, scale, n, amplitude, wide);
    slong direct = prec + s->condition_bits;
    bool found = flat_newton_factor(res, s->k.kernel, s->k.sites, scale, s->k.eps, prec, direct) ||
                 flat_graded_factor(res, s->k.kernel, s->k.sites, scale, s->k.eps, prec, direct);
    flat_balls_free(scale, n);
    arb_clear(amplitude);
    return found;
}

static slong source_rank(bool *exact, void *context)
{
    const flat_weighted_kernel *k = context;
    return flat_kernel_rank(exact, k->kernel, k->sites, k->eps);
}

flat_status flat_weighted_spectrum(flat_eigen *e, const flat_weighted_kernel *k,
                                   const flat_eigen_goal *goal, flat_error *err)
{
    flat_functionals sites = flat_observed_at(k->sites, k->operators);
    flat_traits traits = flat_observed_traits(k->kernel, &sites);
    /* The rank of the caller's matrix is exact, so its other eigenvalues are followed to any size.
     */
    const flat_given *given = k->kernel->root->given;
    if (given && !sites.by_point && given->matrix.count == k->sites->count)
    {
        traits.max_rank = flat_kernel_rank(nullptr, k->kernel, k->sites, k->eps);
        traits.nonsingular = true;
    }
    source s = {*k, flat_approx_observed_bits(k->kernel, &sites, k->eps)};
    flat_symmetric problem = {
        .n = k->sites->count,
        .context = &s,
        .matrix = source_matrix,
        .factor = sites.by_point ? nullptr : source_factor,
        .find_rank = traits.nonsingular || sites.by_point ? nullptr : source_rank,
        .max_rank = traits.max_rank,
        .condition_bits = s.condition_bits,
        .zero_digits = traits.nonsingular
                           ? 0
                           : flat_zero_digits(goal->digits, s.condition_bits, k->eps, k->p)};
    return flat_eigen_solve(e, &problem, goal, err);
}

flat_status flat_spectrum_complete(flat_eigen *e, const flat_sites *sites,
                                   const flat_eigen_goal *goal, slong prec, slong *missing)
{
    flat_sites_expand(e, sites, prec);
    return flat_spectrum_standardise(e, goal, prec, missing);
}

flat_status flat_spectrum_standardise(flat_eigen *e, const flat_eigen_goal *goal, slong prec,
                                      slong *missing)
{
    *missing = 0;
    if (!goal->vectors)
        return FLAT_OK;
    if (!flat_eigen_standardise(e, goal->digits, prec))
        return FLAT_UNDECIDED;
    mag_t widest;
    mag_init(widest);
    for (slong i = 0; i < e->n; i++)
        for (slong j = 0; j < arb_mat_ncols(e->vectors); j++)
            mag_max(widest, widest, arb_radref(arb_mat_entry(e->vectors, i, j)));
    *missing = FLINT_MAX(goal->bits + flat_mag_exponent(widest), 0);
    mag_clear(widest);
    return *missing ? FLAT_UNDECIDED : FLAT_OK;
}

typedef struct
{
    flat_eigen *e;
    flat_weighted_kernel k;
    const flat_sites *sites;
    const flat_eigen_goal *goal;
} enclosure_job;

static flat_status try_enclosure(void *context, slong bits, slong *missing, flat_error *err)
{
    const enclosure_job *job = context;
    flat_eigen_goal goal = *job->goal;
    goal.bits = bits;
    flat_status status = flat_weighted_spectrum(job->e, &job->k, &goal, err);
    return status == FLAT_OK
               ? flat_spectrum_complete(job->e, job->sites, job->goal, bits + 64, missing)
               : status;
}

flat_status flat_spectrum_of_rows(flat_eigen *res, const flat_problem *problem,
                                  const flat_sites *sites, const fmpq_t eps,
                                  const flat_eigen_goal *goal, flat_error *err)
{
    enclosure_job job = {
        res,
        {problem->kernel, &sites->points, sites->copies, eps, problem->p, sites->operators},
        sites,
        goal};
    /* The basis of the eigenspace at zero is made of all the other vectors, and loses some bits. */
    bool repeats = goal->vectors && sites->points.count < sites->rows;
    flat_status status =
        flat_climb(try_enclosure, &job, FLINT_MAX(goal->bits, 2) + (repeats ? 32 : 0), 0, err);
    if (status == FLAT_OK &&
        !flat_kernel_traits(problem->kernel, problem->points->dim).semidefinite)
        flat_eigen_mix_zeros(res);
    return status;
}

flat_status flat_spectrum_enclose(flat_eigen *res, const flat_problem *problem, const fmpq_t eps,
                                  const flat_eigen_goal *goal, flat_error *err)
{
    FLAT_ENTER(err, res, problem, eps, goal);
    flat_problem single = *problem;
    fmpq value = *eps;
    single.eps = (flat_list){&value, 1};
    single.digits = goal->digits;
    flat_status status = flat_problem_check_observed(&single, false, err);
    if (status != FLAT_OK)
        return status;

    flat_sites sites;
    flat_sites_of_problem(&sites, problem);
    status = flat_spectrum_of_rows(res, problem, &sites, eps, goal, err);
    flat_sites_clear(&sites);
    return status;
}
