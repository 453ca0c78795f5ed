/* The named kernels, and what is known of a combination of them without evaluating it. */
#include "kernel/tree.h"

#define EVERY WORD_MAX

const flat_family flat_families[] = {
    {"gaussian", "exp(-r^2)", NULL, EVERY, true, 0},
    {"se", "exp(-r^2/2)", NULL, EVERY, true, 0},
    {"exponential", "exp(-r)", NULL, EVERY, true, 0},
    {"matern", NULL, "nu", EVERY, true, 0},
    {"rq", "(1+r^2/(2*alpha))^-alpha", "alpha", EVERY, true, 0},
    {"iq", "1/(1+r^2)", NULL, EVERY, true, 0},
    {"imq", "(1+r^2)^(-1/2)", NULL, EVERY, true, 0},
    {"mq", "sqrt(1+r^2)", NULL, 0, true, 0},
    {"wendland", "max(1-r,0)^4*(1+4*r)", NULL, 3, false, 0},
    {"sinc", "sinc(r)", NULL, 3, false, 0},
    {"cosine", "cos(r)", NULL, 0, false, 2},
    {"radial", NULL, NULL, 0, false, 0},
};

const size_t flat_family_count = sizeof flat_families / sizeof *flat_families;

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

static flat_traits radial_traits(const flat_node *node, slong dim)
{
    slong own = flat_leaf_dim(node, dim);
    bool definite = own <= node->family->definite_up_to;
    bool finite = own == 1 && node->family->rank_on_a_line > 0;
    return (flat_traits){.semidefinite = definite || finite,
                         .definite = definite && own == dim,
                         .nonsingular = (definite || node->family->nonsingular) && own == dim,
                         .stationary = true,
                         .isotropic = node->weight_count == 1 && own == dim,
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
    if (node->varies)
        return false;
    flat_value value;
    flat_value_init(&value);
    flat_node_constant(&value, node, 256);
    bool nonzero = flat_value_sign(&value) != 0;
    flat_value_clear(&value);
    return nonzero;
}

static flat_traits traits_of(const flat_node *node, slong dim)
{
    if (!node->varies)
        return constant_traits(node);
    if (node->type == FLAT_RADIAL)
        return radial_traits(node, dim);
    if (node->type == FLAT_LINEAR)
        return (flat_traits){.semidefinite = true, .max_rank = flat_leaf_dim(node, dim)};

    flat_traits a = traits_of(node->left, dim), both = a;
    if (node->type == FLAT_POW)
    {
        slong power = fmpz_get_si(fmpq_numref(node->right->number));
        both.nonsingular = both.definite = a.definite && power > 0;
        both.max_rank = power_rank(a.max_rank, power);
        return both;
    }
    flat_traits b = traits_of(node->right, dim);
    both.semidefinite &= b.semidefinite;
    both.stationary &= b.stationary;
    both.isotropic &= b.isotropic;
    both.nonsingular = both.definite = both.semidefinite && (a.definite || b.definite);
    if (node->type == FLAT_ADD)
    {
        both.max_rank = FLINT_MIN(a.max_rank + b.max_rank, FLAT_ANY_RANK);
        return both;
    }
    /* By Schur's theorem the other factor needs a positive diagonal. */
    bool scaled = is_nonzero_constant(node->left) || is_nonzero_constant(node->right);
    both.definite &= scaled || (a.definite && b.definite);
    both.nonsingular = both.definite || (scaled && (a.nonsingular || b.nonsingular));
    both.max_rank = FLINT_MIN(a.max_rank * b.max_rank, FLAT_ANY_RANK);
    return both;
}

flat_traits flat_kernel_traits(const flat_kernel *kernel, slong dim)
{
    return traits_of(kernel->root, dim);
}

flat_status flat_kernel_check(const flat_kernel *kernel, slong dim, flat_error *err)
{
    for (slong i = 0; i < kernel->count; i++)
    {
        const flat_node *node = kernel->nodes[i];
        for (slong k = 0; k < node->axis_count; k++)
            if (node->axes[k] >= dim)
                return FLAT_FAIL(err, FLAT_INPUT,
                                 "the kernel is on coordinate %ld but the points have only %ld",
                                 node->axes[k] + 1, dim);
        if (node->weight_count > 1 && node->weight_count != flat_leaf_dim(node, dim))
            return FLAT_FAIL(err, FLAT_INPUT,
                             "%s has %ld length scales but acts on %ld coordinates; give "
                             "one scale, or one for each coordinate",
                             node->family->name, node->weight_count, flat_leaf_dim(node, dim));
    }
    return FLAT_OK;
}
