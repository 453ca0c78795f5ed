/* What is known of a combination of kernels without evaluating it. */
#include "kernel/families/family.h"

static flat_traits constant_traits(const flat_node *node)
{
    flat_value value;
    flat_value_init(&value);
    flat_node_constant(&value, node, 256);
    flat_traits traits = {.semidefinite = flat_value_sign(&value) > 0 || flat_value_is_zero(&value),
                          .stationary = true,
                          .isotropic = true,
                          .max_rank = !flat_value_is_zero(&value)};
    flat_value_clear(&value);
    return traits;
}

/* A leaf that reads only some coordinates cannot tell all distinct points apart, so it is at best
 * semidefinite. */
static flat_traits radial_traits(const flat_node *node, slong dim)
{
    slong own = flat_leaf_dim(node, dim);
    bool definite = own <= node->definite_up_to;
    bool finite = own == 1 && node->family->rank_on_a_line > 0;
    bool spherical = own == node->spherical_in;
    return (flat_traits){.semidefinite = definite || finite || node->family->semidefinite,
                         .definite = definite && own == dim,
                         .nonsingular = (definite || node->family->nonsingular) && own == dim,
                         .stationary = true,
                         .isotropic = node->weight_count == 1 && own == dim &&
                                      (dim == 1 || !node->part_count),
                         .spherical = spherical,
                         .thin = spherical || finite,
                         .conditional = node->conditional,
                         .max_rank = finite ? node->family->rank_on_a_line : FLAT_ANY_RANK};
}

/* The dimension of the symmetric power. */
static slong power_rank(slong rank, slong power)
{
    slong result = rank > 0 || power == 0;
    for (slong k = 1; k <= power && result < FLAT_ANY_RANK; k++)
        result = result * (rank - 1 + k) / k;
    return FLINT_MIN(result, FLAT_ANY_RANK);
}

static bool is_nonzero_constant(const flat_node *node)
{
    return !node->varies && flat_node_sign(node) != 0;
}

static flat_traits traits_of(const flat_node *node, slong dim, bool positive);

/* A map may send two points to one, so a warp keeps semidefiniteness but not strictness. Brownian
 * motion is semidefinite only on positive points, and nothing is known of a given kernel. */
static flat_traits composed_traits(const flat_node *node, slong dim, bool positive)
{
    flat_traits traits = {.semidefinite = true, .composed = true, .max_rank = FLAT_ANY_RANK};
    if (node->type == FLAT_WARP || node->type == FLAT_SYMMETRIZED)
    {
        flat_traits inner = traits_of(node->left, flat_image_dim(node, dim), false);
        traits.semidefinite = inner.semidefinite;
        traits.max_rank = inner.max_rank;
    }
    else if (node->type == FLAT_WHITE)
    {
        traits.stationary = true;
        traits.isotropic = traits.nonsingular = traits.definite = flat_leaf_dim(node, dim) == dim;
    }
    else if (node->type == FLAT_FEATURE || node->type == FLAT_PERIODIC_PART)
        traits.max_rank = node->type == FLAT_FEATURE ? 1 : 2 * node->position;
    else
        traits.semidefinite =
            node->type == FLAT_APERIODIC_PART || (node->type == FLAT_BROWNIAN && positive);
    return traits;
}

static flat_traits traits_of(const flat_node *node, slong dim, bool positive)
{
    if (!node->varies)
        return constant_traits(node);
    if (node->type == FLAT_RADIAL)
        return radial_traits(node, dim);
    if (node->type == FLAT_LINEAR)
        return (flat_traits){.semidefinite = true, .max_rank = flat_leaf_dim(node, dim)};
    if (node->type >= FLAT_FIRST_COMPOSED)
        return composed_traits(node, dim, positive);
    flat_traits a = traits_of(node->left, dim, positive), both = a;
    if (node->type == FLAT_POW)
    {
        slong power = fmpz_get_si(fmpq_numref(node->right->number));
        both.nonsingular = both.definite = a.definite && power > 0;
        both.conditional = power == 1 ? a.conditional : 0;
        both.max_rank = power_rank(a.max_rank, power);
        return both;
    }
    flat_traits b = traits_of(node->right, dim, positive);
    both.semidefinite &= b.semidefinite;
    both.stationary &= b.stationary;
    both.isotropic &= b.isotropic;
    both.spherical |= b.spherical;
    both.thin |= b.thin;
    both.composed |= b.composed;
    both.nonsingular = both.definite = both.semidefinite && (a.definite || b.definite);
    bool scaled = node->type == FLAT_MUL &&
                  (is_nonzero_constant(node->left) || is_nonzero_constant(node->right));
    /* Sums and positive multiples stay conditionally semidefinite. Other products need not. */
    bool kept = (a.semidefinite || a.conditional) && (b.semidefinite || b.conditional) &&
                (node->type == FLAT_ADD || scaled);
    both.conditional = kept ? FLINT_MAX(a.conditional, b.conditional) : 0;
    if (node->type == FLAT_ADD)
    {
        both.max_rank = FLINT_MIN(a.max_rank + b.max_rank, FLAT_ANY_RANK);
        return both;
    }
    /* By Schur's theorem the other factor needs a positive diagonal. */
    both.definite &= scaled || (a.definite && b.definite);
    both.nonsingular = both.definite || (scaled && (a.nonsingular || b.nonsingular));
    both.max_rank = FLINT_MIN(a.max_rank * b.max_rank, FLAT_ANY_RANK);
    return both;
}

flat_traits flat_kernel_traits(const flat_kernel *kernel, slong dim)
{
    return traits_of(kernel->root, dim, false);
}

bool flat_kernel_is_semidefinite_on(const flat_kernel *kernel, const flat_points *points)
{
    bool positive = true;
    for (slong k = 0; k < points->count * points->dim; k++)
        positive &= fmpq_sgn(points->x + k) >= 0;
    return traits_of(kernel->root, points->dim, positive).semidefinite;
}

slong flat_node_markov_order(const flat_node *node)
{
    return node->type == FLAT_RADIAL && node->family->markov_order
               ? node->family->markov_order(node)
               : 0;
}

bool flat_node_is_splittable(const flat_node *node)
{
    slong order = flat_node_markov_order(node);
    return order > 0 && order <= FLAT_MOST_SPLIT_ORDER;
}

slong flat_leaf_rough_reach(const flat_node *leaf)
{
    const flat_primitive *g = leaf->left->primitive;
    return g && g->rough_reach ? g->rough_reach(leaf->left->number) : 0;
}
