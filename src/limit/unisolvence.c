/* Sites are unisolvent if the polynomials up to each degree in use have as high a rank on them as
 * their number allows. That is a property of the sites, whichever monomials the kernel uses. */
#include "limit/routes.h"

#include "core/support.h"

static slong full_rank(const flat_points *sites, slong degree)
{
    return (slong) FLINT_MIN(flat_monomial_count(sites->dim, degree), (double) sites->count);
}

static bool has_full_ranks(const flat_grading *g, const flat_points *sites, slong top)
{
    for (slong degree = 0; degree <= top; degree++)
        if (degree >= g->listed || g->first_chosen[degree + 1] < full_rank(sites, degree))
            return false;
    return true;
}

/* On a grid this saves the ranks: a polynomial of degree m vanishes where an axis has m values. */
static bool has_short_axis(const flat_points *sites, slong top)
{
    bool found = false;
    flat_points axis;
    flat_points_init(&axis, sites->count, 1);
    for (slong k = 0; k < sites->dim && !found; k++)
    {
        flat_sites values;
        for (slong i = 0; i < sites->count; i++)
            fmpq_set(axis.x + i, flat_points_at(sites, i) + k);
        flat_sites_init(&values, &axis);
        slong m = values.points.count;
        found = m <= top && flat_monomial_count(sites->dim, m) <= (double) sites->count;
        flat_sites_clear(&values);
    }
    flat_points_clear(&axis);
    return found;
}

/* Grades the sites for a kernel that uses every monomial. False if there are too many of those. */
static bool grade_afresh(bool *unisolvent, const flat_functionals *observed, slong top)
{
    const flat_points *sites = observed->points;
    flat_kernel *kernel;
    flat_roughness roughness;
    flat_grading g;
    flat_kernel_parse(&kernel, "gaussian", false, nullptr);
    flat_roughness_init(&roughness, kernel, sites->dim, top, nullptr);
    bool graded = flat_grading_init(&g, &roughness, observed, 0, top, nullptr) == FLAT_OK;
    *unisolvent = graded && has_full_ranks(&g, sites, top);
    flat_grading_clear(&g);
    flat_roughness_clear(&roughness);
    flat_kernel_free(kernel);
    return graded;
}

void flat_limit_label(flat_limit *res, slong regularity, const flat_points *sites,
                      const flat_grading *g)
{
    slong top = 0, in_use = g && !g->rough_group ? g->degrees
                            : regularity > 0     ? regularity
                                                 : WORD_MAX;
    while (top + 1 < in_use && full_rank(sites, top) < sites->count)
        top++;
    res->regularity = regularity;
    res->unisolvent = regularity >= 0 && g && has_full_ranks(g, sites, top);
    flat_functionals observed = g ? g->observed : flat_values_at(sites);
    bool settled =
        regularity < 0 || res->unisolvent ||
        (g && g->first_member[top + 1] == flat_monomials_start(&g->monomials, top + 1)) ||
        (!observed.by_point && has_short_axis(sites, top));
    if (!settled && !grade_afresh(&res->unisolvent, &observed, top))
        res->regularity = FLAT_REGULARITY_UNKNOWN;
}
