/* The limit of a kernel whose groups no polynomials describe, such as a rough tensor product or a
 * warp. The limiting eigenvectors stand in for them on the sites, and Laurent series give the rest.
 */
#include "core/support.h"
#include "gp/regime.h"
#include "limit/terms.h"
#include "linalg/balls.h"

/* The exponent that stands for an eigenvalue which is zero at every eps, beyond p. */
#define FAR_BEYOND 1000

static const flat_eigen_goal coarse = {16, 1, false};

static fmpq *unit_weights(slong count)
{
    fmpq *ones = flat_rationals_new(count);
    for (slong i = 0; i < count; i++)
        fmpq_one(ones + i);
    return ones;
}

/* With no goal it only finds whether the kernel is a tensor product on these sites. */
static flat_status find_terms(flat_limit *res, const flat_problem *problem,
                              const flat_points *sites, const flat_eigen_goal *goal, bool *tensor,
                              flat_error *err)
{
    fmpq *ones = unit_weights(sites->count);
    flat_status status =
        goal ? flat_limit_of_sites(res, problem->kernel, sites, ones, goal, err)
             : flat_limit_by_tensor(res, tensor, problem->kernel, sites, ones, NULL, err);
    flat_rationals_free(ones, sites->count);
    return status;
}

bool flat_regression_is_tensor(const flat_regression *r)
{
    bool tensor;
    find_terms(&r->regime->terms, r->problem, &r->o->sites.points, NULL, &tensor, NULL);
    return tensor;
}

static void set_level(flat_level *level, const flat_limit *terms, slong i)
{
    fmpq_set(level->exponent, terms->exponents + i);
    level->logarithmic = terms->logs[i] > 0;
}

typedef flat_status route(flat_limit *, const flat_kernel *, const flat_points *, const fmpq *,
                          const flat_eigen_goal *, flat_error *);

static bool serves(route *way, const flat_regression *r)
{
    const flat_points *sites = &r->o->sites.points;
    fmpq *ones = unit_weights(sites->count);
    flat_limit terms;
    flat_limit_init(&terms);
    flat_status status = way(&terms, r->problem->kernel, sites, ones, &coarse, NULL);
    flat_limit_clear(&terms);
    flat_rationals_free(ones, sites->count);
    return status == FLAT_OK;
}

bool flat_regression_has_levels(const flat_regression *r)
{
    return serves(flat_limit_by_levels, r);
}

flat_status flat_regime_choose_spectral(flat_regression *r, flat_error *err)
{
    flat_regime *regime = r->regime;
    const flat_observations *o = r->o;
    const flat_limit *terms = &regime->terms;
    slong n = o->n, sure = 0, end;
    flat_status status =
        find_terms(&regime->terms, r->problem, &o->sites.points, &coarse, NULL, err);
    if (status != FLAT_OK)
        return status;
    arb_srcptr least = terms->terms.values + n - 1;
    if (o->trend.count > 0 ||
        !(arb_is_positive(least) || (arb_is_zero(least) && o->exact_sites == 0)))
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "a kernel of this kind must have no trend, and be positive definite, or "
                         "semidefinite with noise");
    for (slong i = 0; i < n; i++)
        if (arb_is_zero(terms->terms.values + i))
            fmpq_add_si(regime->terms.exponents + i, r->problem->p, FAR_BEYOND);
    for (end = 0; end < n; end++)
    {
        set_level(&regime->top, terms, end);
        regime->growth = flat_level_growth(&regime->top, r->problem->p);
        sure += regime->growth > 0;
        if (regime->growth < 0 && o->exact_sites < n)
            break;
    }
    regime->interpolates = sure == n || o->exact_sites == n;
    if (regime->interpolates)
        for (sure = n - 1; sure > 0 &&
                           fmpq_equal(terms->exponents + sure - 1, terms->exponents + sure) &&
                           terms->logs[sure - 1] == terms->logs[sure];)
            sure--;
    regime->top.rough = true;
    r->noisy = !regime->interpolates;
    flat_model_init_spectral(&r->model, o, r->problem, sure, end - sure, r->amplitude);
    if (end == 0)
        r->model.process = FLAT_NO_PROCESS;
    else if (r->noisy && serves(flat_limit_by_features, r))
        flat_features_init(&r->model.features, r->problem->kernel, o->at->dim, n);
    return FLAT_OK;
}

/* Their coefficients are independent, with the pivots for variances. */
static void prepare_features(flat_model *m, slong prec)
{
    const flat_features *f = &m->features;
    slong free = m->basis_count, size = m->max_rank ? flat_features_degree_end(f, free) - free : 0;
    arb_t pivot;
    arb_init(pivot);
    arb_one(m->logdet);
    for (slong k = 0; k < free; k++)
    {
        arb_set_fmpq(pivot, f->list[k].pivot, prec);
        arb_mul(m->logdet, m->logdet, pivot, prec);
    }
    arb_log(m->logdet, m->logdet, prec);
    arb_mat_clear(m->pivot);
    arb_mat_init(m->pivot, size, size);
    for (slong k = 0; k < size; k++)
        arb_set_fmpq(arb_mat_entry(m->pivot, k, k), f->list[free + k].pivot, prec);
    arb_clear(pivot);
}

flat_status flat_spectral_prepare(flat_model *m, slong prec, flat_error *err)
{
    if (m->features.count)
    {
        prepare_features(m, prec);
        return FLAT_OK;
    }
    flat_status status = find_terms(&m->terms, m->problem, &m->o->sites.points,
                                    &(flat_eigen_goal){prec, prec / 6, true}, NULL, err);
    arb_one(m->logdet);
    for (slong k = 0; status == FLAT_OK && k < m->basis_count; k++)
        arb_mul(m->logdet, m->logdet, m->terms.terms.values + k, prec);
    arb_log(m->logdet, m->logdet, prec);
    return status;
}

/* A group's vectors are any basis of its eigenspace, which costs the spread of its values. */
void flat_spectral_covariance(arb_mat_t res, const flat_model *m, slong prec)
{
    const flat_eigen *e = &m->terms.terms;
    arb_mat_t plain, weighted;
    arb_t difference;
    mag_t spread, size;
    arb_mat_init(plain, e->n, m->max_rank);
    arb_mat_init(weighted, e->n, m->max_rank);
    arb_init(difference);
    mag_init(spread);
    mag_init(size);
    for (slong k = 0, i = m->basis_count; k < m->max_rank; k++, i++)
    {
        arb_sub(difference, e->values + i, e->values + e->group[i], prec);
        arb_get_mag(size, difference);
        mag_max(spread, spread, size);
        for (slong site = 0; site < e->n; site++)
        {
            arb_set(arb_mat_entry(plain, site, k), arb_mat_entry(e->vectors, i, site));
            arb_mul(arb_mat_entry(weighted, site, k), arb_mat_entry(plain, site, k), e->values + i,
                    prec);
        }
    }
    flat_balls_mul(res, weighted, plain, prec);
    arb_mat_add_error_mag(res, spread);
    arb_mat_clear(plain);
    arb_mat_clear(weighted);
    arb_clear(difference);
    mag_clear(spread);
    mag_clear(size);
}
