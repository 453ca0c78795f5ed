/* The one place where a route is chosen. */
#include "limit/routes.h"
#include "core/support.h"

/* Series come last: they serve any kernel, but few points. A spectrum starts with the routes that
 * are quickest where they apply. A regression starts with polynomials, which alone take a trend and
 * give the limit away from the sites, unless it reaches a rough tensor product's singular group. */
static const flat_route *const for_spectra[] = {&flat_by_scaling,  &flat_by_tensor,
                                                &flat_by_features, &flat_by_polynomials,
                                                &flat_by_series,   nullptr};
static const flat_route *const for_regression[] = {&flat_by_rough_tensor, &flat_by_polynomials,
                                                   &flat_by_tensor,       &flat_by_features,
                                                   &flat_by_series,       nullptr};

flat_growth flat_group_growth(const flat_group *group, const fmpq_t p)
{
    int order = fmpq_cmp(p, group->exponent);
    return order < 0 ? FLAT_VANISHES : order > 0 || group->logs > 0 ? FLAT_GROWS : FLAT_STAYS;
}

flat_group *flat_expansion_add_group(flat_expansion *e, slong size, slong logs)
{
    e->groups = flat_grow(e->groups, e->count, sizeof(flat_group));
    flat_group *group = e->groups + e->count++;
    *group = (flat_group){.logs = logs, .size = size};
    fmpq_init(group->exponent);
    return group;
}

static void forget_route(flat_expansion *e)
{
    while (e->count > 0)
        fmpq_clear(e->groups[--e->count].exponent);
    flat_grading_clear(&e->grading);
    flat_features_clear(&e->features);
}

flat_status flat_expansion_find(flat_expansion *e, const flat_kernel *kernel,
                                const flat_points *sites, flat_scope scope,
                                flat_expansion_reader *read, void *context, flat_error *err)
{
    const flat_route *const only[] = {scope.route, nullptr};
    const flat_route *const *route = scope.route        ? only
                                     : scope.regression ? for_regression
                                                        : for_spectra;
    *e = (flat_expansion){.kernel = kernel,
                          .sites = sites,
                          .observed = flat_observed_at(sites, scope.operators),
                          .scope = scope};
    e->has_roughness =
        flat_roughness_init(&e->roughness, kernel, sites->dim, sites->count, err) == FLAT_OK;
    flat_status status = FLAT_DECLINED;
    for (; *route && status == FLAT_DECLINED; route++)
    {
        forget_route(e);
        e->route = *route;
        e->assumptions = e->has_roughness ? e->roughness.assumptions : (flat_assumptions){};
        status = e->route->takes_operators || !e->observed.by_point
                     ? e->route->plan(e, err)
                     : FLAT_FAIL(err, FLAT_DECLINED, "this route takes values only");
        if (status == FLAT_OK && scope.regression)
            status = e->route->list(e, err);
        if (status == FLAT_OK)
            status = read(e, context, err);
    }
    return status == FLAT_DECLINED ? FLAT_NO_ANSWER : status;
}

void flat_expansion_clear(flat_expansion *e)
{
    forget_route(e);
    flint_free(e->groups);
    flat_roughness_clear(&e->roughness);
}
