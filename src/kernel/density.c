#include "kernel/density.h"

#include "core/support.h"
#include "kernel/expand.h"
#include "kernel/families/family.h"

/* Each cosine factor doubles the work. */
static constexpr int MOST_COSINES = 6;

static bool is_on_first_axis(const flat_node *node)
{
    return node->type == FLAT_RADIAL && flat_leaf_axis(node, 0) == 0;
}

static bool is_cosine(const flat_node *node)
{
    return is_on_first_axis(node) && node->carrier && !node->family->density;
}

static slong count_cosines(const flat_node *node)
{
    if (node->type != FLAT_MUL && node->type != FLAT_ADD)
        return is_cosine(node);
    return count_cosines(node->left) + count_cosines(node->right);
}

/* Twice the integral of the polynomial times cos(w t) over [0, 1]. By parts, the integrals of t^j
 * cos(w t) and t^j sin(w t) are C_j = (sin w - j S_(j-1)) / w and S_j = (j C_(j-1) - cos w) / w,
 * with 1 in place of j C_(j-1) at j = 0. */
static void of_compact(arb_t res, const flat_node *leaf, const arb_t w, slong prec)
{
    flat_series_context context = {.order = leaf->family->compact_degree + 1, .prec = prec};
    flat_series *polynomial = flat_series_new(1, &context);
    arb_ptr sine = flat_balls_new(4), cosine = sine + 1, c = sine + 2, s = sine + 3;
    (flat_node_expand(polynomial, leaf->left, true, &context) ? arb_zero : arb_indeterminate)(res);
    arb_sin_cos(sine, cosine, w, prec);
    arb_one(c);
    for (slong j = 0, next = 0; next < polynomial->count; j++)
    {
        flat_term *term = polynomial->terms + next;
        arb_swap(c, s);
        arb_mul_si(c, c, -j, prec);
        arb_add(c, c, sine, prec);
        arb_div(c, c, w, prec);
        arb_mul_si(s, s, FLINT_MAX(j, 1), prec);
        arb_sub(s, s, cosine, prec);
        arb_div(s, s, w, prec);
        if (fmpq_cmp_si(term->degree, j) > 0)
            continue;
        arb_addmul(res, c, flat_value_blur(&term->coefficient, prec), prec);
        next++;
    }
    arb_mul_2exp_si(res, res, 1);
    flat_balls_free(sine, 4);
    flat_series_free(polynomial, 1);
}

/* Without its carrier. If k(t) has the density S(w), then k(t / l) has l S(l w). */
static bool of_leaf(arb_t res, const flat_node *leaf, const arb_t frequency, slong prec)
{
    if (!leaf->family->density && !leaf->family->compact_degree)
        return false;
    arb_ptr w = flat_balls_new(3), scale = w + 1, shape = w + 2;
    flat_node_ball(scale, leaf->scale, prec);
    arb_set_d(shape, leaf->family->shape);
    if (leaf->parameter && arb_is_zero(shape))
        flat_node_ball(shape, leaf->parameter, prec);
    arb_mul(w, frequency, scale, prec);
    arb_abs(w, w);
    if (leaf->family->density)
        leaf->family->density(res, w, shape, prec);
    else
        of_compact(res, leaf, w, prec);
    arb_mul(res, res, scale, prec);
    flat_balls_free(w, 3);
    return true;
}

/* A factor cos(carrier t) moves half the density to each side. */
static bool of_shifted(arb_t res, const flat_node *node, const arb_t w, const flat_node *carrier,
                       bool (*unshifted)(arb_t, const flat_node *, const arb_t, slong), slong prec)
{
    arb_ptr moved = flat_balls_new(3), other = moved + 1, shift = moved + 2;
    flat_node_ball(shift, carrier, prec);
    arb_add(moved, w, shift, prec);
    bool known = unshifted(other, node, moved, prec);
    arb_sub(moved, w, shift, prec);
    unshifted(res, node, moved, prec);
    arb_add(res, res, other, prec);
    arb_mul_2exp_si(res, res, -1);
    flat_balls_free(moved, 3);
    return known;
}

static bool of_node(arb_t res, const flat_node *node, const arb_t w, slong prec)
{
    const flat_node *a = node->left, *b = node->right;
    if (is_on_first_axis(node))
        return node->carrier ? of_shifted(res, node, w, node->carrier, of_leaf, prec)
                             : of_leaf(res, node, w, prec);
    if (!node->varies || (node->type != FLAT_ADD && node->type != FLAT_MUL))
        return false;
    if (node->type == FLAT_MUL && (!a->varies || is_cosine(a)))
        a = node->right, b = node->left;
    if (node->type == FLAT_MUL && b->varies)
        return is_cosine(b) && count_cosines(node) <= MOST_COSINES &&
               of_shifted(res, a, w, b->carrier, of_node, prec);
    arb_t other;
    arb_init(other);
    bool known = of_node(res, a, w, prec);
    if (node->type == FLAT_ADD)
        known = known && of_node(other, b, w, prec);
    else
        flat_node_ball(other, b, prec);
    (node->type == FLAT_ADD ? arb_add : arb_mul)(res, res, other, prec);
    arb_clear(other);
    return known;
}

bool flat_kernel_density(arb_t res, const flat_kernel *kernel, const arb_t w, slong prec)
{
    return of_node(res, kernel->root, w, prec);
}
