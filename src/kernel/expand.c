#include "kernel/expand.h"

#include "kernel/families/family.h"
#include "series/bessel.h"

/* Divisions and cancellation use orders up, so 4, 16, .. more than those wanted are tried. A leap
 * past 4 times the wanted order is taken only if the last try was cheap, in context->work. */
static constexpr int MOST_EXTRA_ORDER = 256;
static constexpr int MOST_WORK_BEFORE_A_LEAP = 100000;

void flat_series_operate(flat_series *res, flat_node_type type, flat_function f,
                         const flat_series *right, const fmpq *number, flat_series_context *context)
{
    if (type == FLAT_CALL)
        flat_series_apply(res, f, res, context);
    else if (type == FLAT_ADD)
        flat_series_add(res, res, right, context);
    else if (type == FLAT_MUL)
        flat_series_mul(res, res, right, context);
    else if (type == FLAT_MAXIMUM)
        flat_series_max(res, res, right, context);
    else if (type == FLAT_BESSEL)
        flat_series_bessel(res, number, true, context);
    else if (number)
        flat_series_pow(res, res, number, context);
    else
    {
        flat_series_apply(res, FLAT_LOG, res, context);
        flat_series_mul(res, res, right, context);
        flat_series_apply(res, FLAT_EXP, res, context);
    }
}

void flat_tree_expand(flat_series *res, const flat_node *node, flat_leaf_expander *leaf,
                      const void *data, flat_series_context *context)
{
    if (node->type >= FLAT_FIRST_VARIABLE)
        leaf(res, node, data, context);
    else if (!node->varies)
    {
        flat_value value;
        flat_value_init(&value);
        flat_node_constant(&value, node, context->prec);
        flat_series_monomial(res, &value, 0, context);
        flat_value_clear(&value);
    }
    else
    {
        flat_series right;
        flat_series_init(&right, context);
        flat_tree_expand(res, node->left, leaf, data, context);
        if (node->right)
            flat_tree_expand(&right, node->right, leaf, data, context);
        if (!context->failed && !context->too_short)
            flat_series_operate(
                res, node->type, node->function, &right,
                node->right && node->right->type == FLAT_NUMBER ? node->right->number : nullptr,
                context);
        flat_series_clear(&right);
    }
}

/* `radius` is the series of r inside a formula, and of the distance outside. */
static void expand_leaf(flat_series *res, const flat_node *node, const void *radius,
                        flat_series_context *context)
{
    flat_value value;
    flat_value_init(&value);
    if (node->type == FLAT_RADIUS)
        flat_series_set(res, radius, context);
    else if (node->type == FLAT_PRIMITIVE)
    {
        flat_series_mul(res, radius, radius, context);
        node->primitive->expand(res, node->number, context);
    }
    else if (node->type == FLAT_RADIAL)
    {
        flat_series scaled;
        flat_series_init(&scaled, context);
        flat_node_constant(&value, node->weights[0], context->prec);
        flat_value_pow_rational(&value, &value, &(fmpq){1, 2}, context->prec);
        flat_series_scale(&scaled, radius, &value, context);
        flat_tree_expand(res, node->left, expand_leaf, &scaled, context);
        flat_series_clear(&scaled);
    }
    else if (node->type == FLAT_WHITE || node->type == FLAT_GIVEN)
        context->failed = true;
    else if (node->type == FLAT_WARP || node->type == FLAT_SYMMETRIZED ||
             node->type == FLAT_APERIODIC_PART)
        flat_tree_expand(res, node->left, expand_leaf, radius, context);
    else
    {
        /* The rest count only by their size: t^2 for x.y, t for min(x, y), and else 1. */
        flat_value_set_fraction(&value, 1, 1);
        flat_series_monomial(res, &value,
                             node->type == FLAT_LINEAR ? 2 : node->type == FLAT_BROWNIAN, context);
    }
    flat_value_clear(&value);
}

/* Expands at centre + t, where a NULL centre is 0. */
static bool expand_at(flat_series *res, const flat_node *node, const flat_value *centre, bool exact,
                      flat_series_context *context)
{
    slong wanted = context->order;
    bool done = false;
    flat_value one;
    flat_value_init(&one);
    flat_value_set_fraction(&one, 1, 1);
    if (!exact)
        flat_value_blur(&one, context->prec);
    context->work = 0;
    for (slong extra = 4; extra <= MOST_EXTRA_ORDER && !done && !context->failed; extra *= 4)
    {
        /* A divisor that is zero never shows a term, and the work grows like the order cubed. */
        if (extra > 4 * wanted && context->work > MOST_WORK_BEFORE_A_LEAP)
            break;
        context->work = 0;
        flat_series distance, offset;
        context->order = wanted + extra;
        context->too_short = false;
        flat_series_init(&distance, context);
        flat_series_init(&offset, context);
        flat_series_monomial(&distance, &one, 1, context);
        if (centre)
        {
            flat_series_monomial(&offset, centre, 0, context);
            flat_series_add(&distance, &distance, &offset, context);
        }
        flat_tree_expand(res, node, expand_leaf, &distance, context);
        done = !context->failed && !context->too_short && fmpq_cmp_si(res->order, wanted) >= 0;
        flat_series_clear(&distance);
        flat_series_clear(&offset);
    }
    context->order = wanted;
    flat_value_clear(&one);
    for (slong i = 0; done && i < res->count; i++)
        done = flat_value_is_finite(&res->terms[i].coefficient);
    return done;
}

bool flat_node_expand(flat_series *res, const flat_node *node, bool exact,
                      flat_series_context *context)
{
    return expand_at(res, node, nullptr, exact, context);
}

bool flat_kernel_derivative_bound(mag_t res, const flat_kernel *kernel, slong order,
                                  const mag_t reach)
{
    /* By Bochner's theorem the even derivatives of a semidefinite kernel are largest at 0. */
    bool at_zero = order % 2 == 0 && flat_kernel_traits(kernel, 1).semidefinite;
    flat_series_context context = {.order = order + 1, .prec = 64};
    flat_series series;
    flat_value centre;
    flat_series_init(&series, &context);
    flat_value_init(&centre);
    arb_ptr interval = flat_value_blur(&centre, context.prec);
    mag_mul_2exp_si(arb_radref(interval), reach, -1);
    arf_set_mag(arb_midref(interval), arb_radref(interval));
    bool analytic = expand_at(&series, kernel->root, at_zero ? nullptr : &centre, false, &context);
    mag_zero(res);
    for (slong i = 0; analytic && i < series.count; i++)
    {
        flat_term *term = series.terms + i;
        analytic = !term->logs && fmpz_is_one(fmpq_denref(term->degree));
        if (fmpq_cmp_si(term->degree, order) == 0)
            arb_get_mag(res, flat_value_blur(&term->coefficient, context.prec));
    }
    flat_series_clear(&series);
    flat_value_clear(&centre);
    return analytic;
}

bool flat_term_is_smooth(const flat_term *term)
{
    return term->logs == 0 && fmpz_is_one(fmpq_denref(term->degree)) &&
           fmpz_is_even(fmpq_numref(term->degree)) && fmpq_sgn(term->degree) >= 0;
}
