/* The limit of a kernel whose groups no polynomials describe, such as a rough tensor product or a
 * warp. The limiting eigenvectors stand in for them on the sites, and Laurent series give the rest.
 */
#include "gp/regime.h"
#include "limit/terms.h"
#include "linalg/balls.h"
#include "number/support.h"

/* The exponent that stands for an eigenvalue which is zero at every eps, beyond p. */
#define FAR_BEYOND 1000

/* With no goal it only finds whether the kernel is a tensor product on these sites. */
static flat_status find_terms(flat_limit *res, const flat_problem *problem,
                              const flat_points *sites, const flat_eigen_goal *goal, bool *tensor,
                              flat_error *err)
{
    fmpq *ones = flat_rationals_new(sites->count);
    for (slong i = 0; i < sites->count; i++)
        fmpq_one(ones + i);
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

flat_status flat_regime_choose_spectral(flat_regression *r, flat_error *err)
{
    flat_regime *regime = r->regime;
    const flat_observations *o = r->o;
    const flat_limit *terms = &regime->terms;
    slong n = o->n, sure = 0, end;
    flat_status status = find_terms(&regime->terms, r->problem, &o->sites.points,
                                    &(flat_eigen_goal){16, 1, false}, NULL, err);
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
    return FLAT_OK;
}

flat_status flat_spectral_prepare(flat_model *m, slong prec, flat_error *err)
{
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
