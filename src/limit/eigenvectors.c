/* Groups that no polynomials describe, as those of a warp or a rough tensor product. The limiting
 * eigenvectors stand in for their functions, and say nothing away from the sites. */
#include "core/support.h"
#include "limit/routes.h"
#include "linalg/balls.h"

/* How a kernel or a formula behaves at the origin. Those of a whole are the worst of its parts'. */
typedef enum
{
    ANALYTIC, /* so its groups are polynomials */
    KINKED,   /* so those from the first that is not even on are splines */
    IRREGULAR
} behaviour;

static behaviour behaviour_of(const flat_node *node, const flat_expansion *e)
{
    if (!node || !node->varies)
        return ANALYTIC;
    if (node->type == FLAT_RADIAL)
    {
        flat_kernel leaf = *e->kernel;
        flat_roughness r;
        leaf.root = node;
        bool known =
            flat_roughness_init(&r, &leaf, e->sites->dim, e->sites->count, nullptr) == FLAT_OK;
        behaviour res = !known ? IRREGULAR : r.rough ? KINKED : ANALYTIC;
        flat_roughness_clear(&r);
        return res;
    }
    bool natural = node->type == FLAT_POW && node->right->type == FLAT_NUMBER &&
                   fmpz_is_one(fmpq_denref(node->right->number)) &&
                   fmpq_sgn(node->right->number) >= 0;
    flat_function f = node->function;
    bool branches = node->type == FLAT_CALL && (f == FLAT_LOG || f == FLAT_ASIN || f == FLAT_ACOS);
    if ((node->type == FLAT_POW && !natural) || branches || node->type == FLAT_WHITE ||
        node->type > FLAT_SYMMETRIZED)
        return IRREGULAR;
    behaviour res = node->type == FLAT_MAXIMUM || node->type == FLAT_BROWNIAN ? KINKED : ANALYTIC;
    for (slong k = -2; k < node->part_count; k++)
    {
        behaviour part = behaviour_of(k == -2   ? node->left
                                      : k == -1 ? node->right
                                                : node->parts[k],
                                      e);
        res = FLINT_MAX(res, part);
    }
    return res;
}

/* Eigenvalues do not say what a group is made of, so that is read from the kernel. */
static void name_groups(flat_expansion *e)
{
    const flat_roughness *r = e->has_roughness ? &e->roughness : nullptr;
    behaviour whole = !r ? behaviour_of(e->kernel->root, e) : r->rough ? KINKED : ANALYTIC;
    bool rough = false;
    for (flat_group *group = e->groups; whole != ANALYTIC && group < e->groups + e->count; group++)
    {
        const fmpq *exponent = group->exponent;
        bool smooth =
            r ? fmpq_cmp(exponent, r->order) < 0 : whole == KINKED && fmpq_is_zero(exponent);
        rough |= !fmpz_is_one(fmpq_denref(exponent)) || fmpz_is_odd(fmpq_numref(exponent)) ||
                 (r && !r->opaque && !smooth);
        group->rough = rough;
        group->unnamed = whole == IRREGULAR || !(rough || smooth);
    }
}

flat_status flat_list_by_eigenvalues(flat_expansion *e, flat_error *err)
{
    if (e->scope.trend > 0)
        return FLAT_FAIL(err, FLAT_DECLINED, "a kernel of this kind must have no trend");
    flat_limit limit;
    flat_limit_init(&limit);
    flat_status status = flat_expansion_eigenvalues(&limit, e, &(flat_eigen_goal){16, 1}, err);
    slong n = status == FLAT_OK ? limit.terms.n : 0, rank = 0;
    for (; rank < n && arb_is_positive(limit.terms.values + rank); rank++)
    {
        const fmpq *exponent = limit.exponents + rank;
        if (rank == 0 || flat_limit_compare(&limit, rank - 1, rank) != 0)
        {
            flat_group *group = flat_expansion_add_group(e, 0, limit.logs[rank]);
            fmpq_set(group->exponent, exponent);
        }
        e->groups[e->count - 1].size++;
    }
    name_groups(e);
    e->spans = rank == n;
    if (n > 0 && arb_is_negative(limit.terms.values + n - 1))
        status =
            FLAT_FAIL(err, FLAT_DECLINED, "a kernel of this kind must be positive semidefinite");
    e->rate = limit.rate;
    flat_assumptions_add(&e->assumptions, flat_limit_assumptions(&limit));
    flat_limit_clear(&limit);
    return status;
}

/* The digits of the goal only set which eigenvalues count as tied: those that agree to prec bits.
 */
static flat_status prepare(flat_cut *cut, slong prec, flat_error *err)
{
    flat_status status = flat_expansion_eigenvalues(&cut->spectrum, cut->e,
                                                    &(flat_eigen_goal){prec, prec / 6, true}, err);
    arb_one(cut->logdet);
    for (slong k = 0; status == FLAT_OK && k < cut->free; k++)
        arb_mul(cut->logdet, cut->logdet, cut->spectrum.terms.values + k, prec);
    arb_log(cut->logdet, cut->logdet, prec);
    return status == FLAT_DECLINED ? FLAT_EXHAUSTED : status;
}

/* Values at other targets are left zero, and `hidden` keeps them from being used. */
static bool are_sites(const flat_cut *cut, const flat_functionals *a)
{
    return a->points == cut->e->sites;
}

static void basis(arb_mat_t res, slong first, const flat_cut *cut, const flat_functionals *a,
                  slong prec)
{
    for (slong i = 0; are_sites(cut, a) && i < a->points->count; i++)
        for (slong k = 0; k < cut->free; k++)
            arb_set_round(arb_mat_entry(res, i, first + k),
                          arb_mat_entry(cut->spectrum.terms.vectors, k, i), prec + 64);
}

/* The vectors of tied eigenvalues are any basis of their eigenspace, which costs the spread of
 * those. */
static flat_status covariance(arb_mat_t res, const flat_cut *cut, const flat_functionals *a,
                              const flat_functionals *b, slong prec, flat_error *)
{
    const flat_eigen *e = &cut->spectrum.terms;
    arb_mat_zero(res);
    if (!b || !are_sites(cut, a))
        return FLAT_OK;
    arb_mat_t plain, weighted;
    arb_t difference;
    mag_t spread, size;
    arb_mat_init(plain, e->n, cut->rank);
    arb_mat_init(weighted, e->n, cut->rank);
    arb_init(difference);
    mag_init(spread);
    mag_init(size);
    for (slong k = 0, i = cut->free; k < cut->rank; k++, i++)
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
    return FLAT_OK;
}

static void hidden(slong *res, const flat_cut *, const flat_functionals *targets)
{
    for (slong i = 0; i < targets->points->count; i++)
        res[i] = FLAT_ANY_HIDDEN;
}

const flat_cut_functions flat_eigenvector_functions = {nullptr,    prepare, basis,
                                                       covariance, hidden,  nullptr};
