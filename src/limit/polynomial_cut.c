/* A cut whose free functions are monomials. Its process is on the monomials of one degree, with the
 * Wronskian's pivot for the covariance of their coefficients, or is the kernel's rough part. */
#include "core/support.h"
#include "limit/coupling.h"
#include "limit/routes.h"

static bool is_rough(const flat_cut *cut)
{
    return cut->has_process && cut->e->groups[cut->group].rough;
}

static bool has_members(const flat_grading *g, slong degree)
{
    return degree >= g->listed || g->first_member[degree + 1] > g->first_member[degree];
}

bool flat_cut_penalises(const flat_cut *cut)
{
    if (!cut->has_process || !cut->monomials || is_rough(cut))
        return cut->has_process;
    return has_members(&cut->e->grading, cut->degree) &&
           !(cut->prec > 0 && arb_mat_is_zero(cut->pivot));
}

slong flat_cut_degree(const flat_cut *cut)
{
    if (!cut->monomials || is_rough(cut))
        return -1;
    /* A process adds nothing where the free monomials fit the sites. */
    slong degree = cut->degree - (!flat_cut_penalises(cut) || cut->free == cut->e->sites->count);
    while (degree >= 0 && !has_members(&cut->e->grading, degree))
        degree--;
    return cut->has_process || cut->free > 0 ? degree : -1;
}

bool flat_cut_lacks_monomials(const flat_cut *cut, slong degree)
{
    const flat_grading *g = &cut->e->grading;
    return degree < g->listed &&
           (double) g->first_member[degree + 1] < flat_monomial_count(g->dim, degree);
}

/* The degrees in which a polynomial that vanishes on the sites would matter to the mean: the free
 * ones, and all the rest too if the kernel has nothing more to show on the sites. */
static slong degrees_in_doubt(const flat_cut *cut)
{
    const flat_grading *g = &cut->e->grading;
    return cut->e->spans || g->cut_short || cut->degree < g->degrees ? cut->degree : g->listed;
}

static void open_cut(flat_cut *cut)
{
    const flat_grading *g = &cut->e->grading;
    cut->degree = g->trend + cut->group;
    cut->monomials = &g->monomials;
    cut->basis = flat_alloc(cut->free, sizeof(slong));
    for (slong k = 0; k < cut->free; k++)
        cut->basis[k] = g->members[g->chosen[k]];
    cut->condition_bits = flat_approx_polynomial_bits(cut->e, cut->degree, is_rough(cut));

    /* A kernel whose whole rank shows on the sites has nothing beyond their last degree. */
    slong most = flat_kernel_traits(cut->e->kernel, g->dim).max_rank + g->first_chosen[g->trend],
          used = degrees_in_doubt(cut);
    if (flat_grading_rank(g) >= most)
        used = FLINT_MIN(used, g->degrees);
    cut->blind = g->first_member[used] > g->first_chosen[used];
}

static flat_status prepare(flat_cut *cut, slong prec, flat_error *err)
{
    slong reach = cut->has_process && !is_rough(cut) ? cut->degree : FLINT_MAX(cut->degree - 1, 0);
    flat_coupling coupling;
    flat_status status =
        flat_coupling_init_for_pivot(&coupling, &cut->e->grading, cut->degree, reach, prec, err);
    if (status == FLAT_OK)
    {
        arb_mat_clear(cut->pivot);
        status = flat_coupling_next_pivot(cut->pivot, cut->logdet, &cut->negatives, &coupling, err);
    }
    flat_coupling_clear(&coupling);
    if (status == FLAT_UNDECIDED &&
        flat_gives_up(prec, flat_zero_digits(0, cut->condition_bits, nullptr, nullptr)))
        return FLAT_FAIL(
            err, FLAT_EXHAUSTED,
            "no formula for the limit applies: the kernel's Taylor coefficients below degree %ld "
            "form a singular matrix, as far as %ld bits can tell; a conditionally positive kernel "
            "needs --trend, and a small eps shows what others do",
            cut->degree, prec);
    return status;
}

static void basis(arb_mat_t res, slong first, const flat_cut *cut, const flat_functionals *a,
                  slong prec)
{
    flat_functionals_monomials(res, first, cut->monomials, cut->basis, cut->free, a, prec);
}

void flat_cut_process_monomials(arb_mat_t res, const flat_cut *cut, const flat_functionals *a,
                                slong prec)
{
    const flat_grading *g = &cut->e->grading;
    slong first = g->first_member[cut->degree], count = g->first_member[cut->degree + 1] - first;
    arb_mat_init(res, a->points->count, count);
    flat_functionals_monomials(res, 0, cut->monomials, g->members + first, count, a, prec);
}

static flat_status covariance(arb_mat_t res, const flat_cut *cut, const flat_functionals *a,
                              const flat_functionals *b, slong prec, flat_error *err)
{
    if (is_rough(cut))
        return flat_roughness_matrix(res, &cut->e->roughness, a, b, prec, err);
    arb_mat_t left, right;
    flat_cut_process_monomials(left, cut, a, prec);
    if (b)
        flat_cut_process_monomials(right, cut, b, prec);
    flat_pivot_covariance(res, left, cut->pivot, b ? right : nullptr, prec);
    arb_mat_clear(left);
    if (b)
        arb_mat_clear(right);
    return FLAT_OK;
}

/* An interpolant's variance also depends on whether its own degree hides something. */
static void hidden(slong *res, const flat_cut *cut, const flat_functionals *targets)
{
    const flat_grading *g = &cut->e->grading;
    slong degrees =
        cut->interpolates ? FLINT_MIN(cut->degree + 1, g->listed) : degrees_in_doubt(cut);
    flat_grading_vanishing_degrees(res, g, targets, degrees);
    /* The list ends where further members are multiples of the last ones. Those vanish at a point
     * with them, but their derivatives and integrals need not. */
    bool unlisted = !flat_are_values(targets) && !cut->e->spans && !g->cut_short &&
                    cut->degree >= g->degrees &&
                    flat_grading_rank(g) < flat_kernel_traits(cut->e->kernel, g->dim).max_rank +
                                               g->first_chosen[g->trend];
    for (slong i = 0; i < targets->points->count; i++)
        res[i] = res[i] < 0         ? FLAT_ANY_HIDDEN
                 : res[i] < degrees ? res[i] - g->trend
                 : unlisted         ? FLAT_ANY_HIDDEN
                                    : FLAT_NONE_HIDDEN;
}

static slong holder(const flat_cut *cut, const fmpq *values, slong step)
{
    const flat_grading *g = &cut->e->grading;
    slong group = cut->group;
    for (; group >= 0; group--)
    {
        slong count = g->first_chosen[g->trend + group];
        if (flat_functionals_rank(&g->observed, cut->monomials, cut->basis, count, values, step) >
            count)
            break;
    }
    return group;
}

const flat_cut_functions flat_monomial_functions = {open_cut,   prepare, basis,
                                                    covariance, hidden,  holder};

/* Against noise a singular pivot is only a narrower prior, as long as it is not zero. */
static bool seems_singular(flat_cut *cut)
{
    bool singular = true, last = false;
    arb_t measure;
    arb_init(measure);
    for (slong prec = cut->condition_bits + 128; singular && !last; prec *= 2)
    {
        last = flat_gives_up(prec, flat_zero_digits(0, cut->condition_bits, nullptr, nullptr));
        if (flat_cut_prepare(cut, prec, nullptr) != FLAT_OK)
            continue;
        (cut->interpolates ? arb_mat_det : arb_mat_trace)(measure, cut->pivot, prec);
        singular = arb_mat_nrows(cut->pivot) > 0 && arb_contains_zero(measure);
    }
    arb_clear(measure);
    return singular;
}

bool flat_cut_is_degenerate(flat_cut *cut)
{
    flat_traits traits = flat_observed_traits(cut->e->kernel, &cut->e->observed);
    if (!cut->monomials || cut->e->scope.trend > 0 || (traits.nonsingular && !traits.spherical) ||
        !seems_singular(cut))
        return false;

    /* A singular pivot may still span what the sites leave, and then it gives every eigenvalue. */
    flat_limit limit;
    flat_limit_init(&limit);
    bool serves =
        cut->interpolates && cut->prec > 0 &&
        flat_expansion_eigenvalues(&limit, cut->e, &(flat_eigen_goal){16, 1}, nullptr) == FLAT_OK;
    flat_limit_clear(&limit);
    return !serves;
}
