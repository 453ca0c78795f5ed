/* Whether a kernel fits a set of points. */
#include <flatlimit/number.h>

#include "core/support.h"
#include "kernel/families/family.h"

static constexpr int DOMAIN_BITS = 2048;

/* `bare` says whether x alone has a meaning. */
static flat_status check_formula(const flat_node *node, slong dim, bool bare, flat_error *err)
{
    if (!node || !node->varies)
        return FLAT_OK;
    if (node->type == FLAT_COORDINATE && node->position >= dim)
        return FLAT_FAIL(err, FLAT_INPUT, "a formula uses x%ld but sees only %ld coordinate%s",
                         node->position + 1, dim, dim == 1 ? "" : "s");
    if (node->type == FLAT_COORDINATE && node->position < 0 && !bare)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "a formula uses x but sees %ld coordinates; write x1, x2, .. or use on(..)", dim);
    flat_status status = check_formula(node->left, dim, bare, err);
    return status == FLAT_OK ? check_formula(node->right, dim, bare, err) : status;
}

/* ends[2] is the gap from x to the end that it is not proved to be within. */
static flat_status outside(const fmpq_t x, flat_value *ends, flat_error *err)
{
    char *texts[3] = {flat_number_text(x)};
    for (int k = 0; k < 2; k++)
        texts[k + 1] = ends[k].exact ? flat_number_text(ends[k].rational)
                                     : arb_get_str(ends[k].ball, 12, ARB_STR_NO_RADIUS);
    flat_error_set(err,
                   "the point %.60s %s the domain [%.60s, %.60s] of a periodic or aperiodic part, "
                   "which is valid only there; widen the domain",
                   texts[0],
                   flat_value_sign(ends + 2) ? "is outside" : "cannot be told from an end of",
                   texts[1], texts[2]);
    for (int k = 0; k < 3; k++)
        flint_free(texts[k]);
    return FLAT_INPUT;
}

static flat_status check_domain(const flat_node *part, const flat_points *points, flat_error *err)
{
    if (flat_leaf_dim(part->left, points->dim) != 1)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "a periodic or aperiodic part takes one coordinate; choose it with on(.., 1)");
    flat_status status = FLAT_OK;
    flat_value *ends = flat_values_new(3), *gap = ends + 2;
    for (int k = 0; k < 2; k++)
        flat_node_constant(ends + k, part->parts[k + 1], DOMAIN_BITS);
    for (slong i = 0; i < 2 * points->count && status == FLAT_OK; i++)
    {
        const fmpq *x = flat_points_at(points, i / 2) + flat_leaf_axis(part->left, 0);
        flat_value_set_rational(gap, x);
        fmpq_neg(gap->rational, gap->rational);
        flat_value_add(gap, gap, ends + i % 2, DOMAIN_BITS);
        if (flat_value_sign(gap) != (i % 2 ? 1 : -1) && !flat_value_is_zero(gap))
            status = outside(x, ends, err);
    }
    flat_values_free(ends, 3);
    return status;
}

static flat_status check_lists(const flat_node *node, slong dim, flat_error *err)
{
    slong own = flat_leaf_dim(node, dim), listed = node->weight_count;
    if (node->type == FLAT_RADIAL || node->each_axis)
        listed = FLINT_MAX(listed, node->part_count);
    for (slong k = 0; k < node->axis_count; k++)
        if (node->axes[k] >= dim)
            return FLAT_FAIL(err, FLAT_INPUT,
                             "the kernel is on coordinate %ld but the points have only %ld",
                             node->axes[k] + 1, dim);
    if (listed > 1 && listed != own)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "%s has %ld %s but acts on %ld coordinates; give one, or one for each "
                         "coordinate",
                         node->family ? node->family->name : "a mirror", listed,
                         node->part_count ? "values in a list" : "length scales", own);
    flat_status status = FLAT_OK;
    for (slong k = 0; k < node->part_count && status == FLAT_OK; k++)
        status = check_formula(node->parts[k], own, node->each_axis || own == 1, err);
    return status;
}

static flat_status check_node(const flat_node *node, slong dim, const flat_points *points,
                              flat_error *err)
{
    if (!node || !node->varies)
        return FLAT_OK;
    flat_status status = check_lists(node, dim, err);
    if (status != FLAT_OK || node->type == FLAT_RADIAL)
        return status;
    bool moves = node->type == FLAT_WARP || node->type == FLAT_SYMMETRIZED;
    status = check_node(node->left, moves ? flat_image_dim(node, dim) : dim, points, err);
    if (status == FLAT_OK &&
        (node->type == FLAT_PERIODIC_PART || node->type == FLAT_APERIODIC_PART))
        return check_domain(node, points, err);
    return status == FLAT_OK ? check_node(node->right, dim, points, err) : status;
}

flat_status flat_kernel_check(const flat_kernel *kernel, const flat_points *points, flat_error *err)
{
    return check_node(kernel->root, points->dim, points, err);
}
