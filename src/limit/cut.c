#include "core/support.h"
#include "limit/routes.h"
#include "linalg/balls.h"

/* Orthonormal vectors, and the few functions of a low degree, lose little. */
static constexpr int USUAL_CONDITION_BITS = 32;

flat_cut *flat_cut_new(const flat_expansion *e, slong trend, slong group, bool has_process,
                       bool interpolates)
{
    flat_cut *cut = flat_alloc(1, sizeof *cut);
    *cut = (flat_cut){.e = e,
                      .functions = interpolates ? e->route->interpolating : e->route->fitting,
                      .group = group,
                      .has_process = has_process,
                      .interpolates = interpolates,
                      .free = trend,
                      .rank = has_process ? e->groups[group].size : 0,
                      .condition_bits = USUAL_CONDITION_BITS};
    for (slong k = 0; k < group; k++)
        cut->free += e->groups[k].size;
    arb_mat_init(cut->pivot, 0, 0);
    arb_init(cut->logdet);
    flat_limit_init(&cut->spectrum);
    if (cut->functions->open)
        cut->functions->open(cut);
    return cut;
}

void flat_cut_free(flat_cut *cut)
{
    if (!cut)
        return;
    flint_free(cut->basis);
    arb_mat_clear(cut->pivot);
    arb_clear(cut->logdet);
    flat_limit_clear(&cut->spectrum);
    flint_free(cut);
}

flat_status flat_cut_prepare(flat_cut *cut, slong prec, flat_error *err)
{
    if (cut->prec >= prec)
        return FLAT_OK;
    flat_status status = cut->functions->prepare(cut, prec, err);
    cut->prec = status == FLAT_OK ? prec : 0;
    return status;
}

void flat_pivot_covariance(arb_mat_t res, const arb_mat_t left, const arb_mat_t pivot,
                           const arb_mat_t right, slong prec)
{
    slong rows = arb_mat_nrows(left), count = arb_mat_ncols(left);
    arb_mat_t weighted;
    arb_mat_init(weighted, rows, count);
    arb_mat_zero(res);
    flat_balls_mul(weighted, left, pivot, prec);
    if (right)
        flat_balls_mul(res, weighted, right, prec);
    for (slong i = 0; !right && count > 0 && i < rows; i++)
        arb_dot(arb_mat_entry(res, i, 0), nullptr, 0, arb_mat_entry(weighted, i, 0), 1,
                arb_mat_entry(left, i, 0), 1, count, prec);
    arb_mat_clear(weighted);
}
