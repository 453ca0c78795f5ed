#include "kernel/integral/split.h"

#include "core/support.h"
#include "kernel/families/family.h"

/* A product that would have more terms than this is left whole. */
static constexpr int MOST_TERMS = 64;

typedef struct
{
    flat_separation *s;
    const flat_kernel *kernel;
    slong dim;
} splitter;

static void *keep(const splitter *w, slong count, size_t size)
{
    flat_separation *s = w->s;
    s->blocks = flat_grow(s->blocks, s->block_count, sizeof(void *));
    return s->blocks[s->block_count++] = flat_alloc(count, size);
}

static flat_node *copy_of(const splitter *w, flat_node node)
{
    flat_node *copy = keep(w, 1, sizeof *copy);
    *copy = node;
    return copy;
}

/* a may be NULL. */
static const flat_node *times(const splitter *w, const flat_node *a, const flat_node *b)
{
    return a ? copy_of(w, (flat_node){FLAT_MUL, .varies = a->varies || b->varies, .left = a,
                                      .right = b})
             : b;
}

static const flat_node *on_one_axis(const splitter *w, const flat_node *leaf, slong k)
{
    slong *axis = keep(w, 1, sizeof *axis);
    bool by_axis = leaf->type == FLAT_RADIAL && leaf->part_count;
    flat_node *copy = copy_of(w, by_axis ? flat_leaf_factor(leaf, k, axis) : *leaf);
    *axis = flat_leaf_axis(leaf, k);
    copy->axes = axis;
    copy->axis_count = 1;
    if (leaf->weight_count > 1)
    {
        copy->weights += k;
        copy->weight_count = 1;
    }
    return copy;
}

static slong factor_count(const flat_node *node)
{
    return node->type == FLAT_MUL ? 2 : fmpz_get_si(fmpq_numref(node->right->number));
}

static const flat_node *factor_at(const flat_node *node, slong k)
{
    return node->type == FLAT_MUL && k ? node->right : node->left;
}

/* 0 if it is a product that is left whole, and so one term. */
static slong expanded_terms(const flat_node *node, slong dim)
{
    if (!node->varies || node->type >= FLAT_FIRST_VARIABLE)
        return node->type == FLAT_LINEAR ? flat_leaf_dim(node, dim) : 1;
    slong left = expanded_terms(node->left, dim), right = expanded_terms(node->right, dim),
          count = 1;
    left += !left;
    right += !right;
    if (node->type == FLAT_ADD)
        return left + right;
    for (slong k = 0; k < factor_count(node) && count <= MOST_TERMS; k++)
        count *= factor_at(node, k) == node->left ? left : right;
    return count > MOST_TERMS ? 0 : count;
}

static slong terms(const flat_node *node, slong dim)
{
    slong count = expanded_terms(node, dim);
    return count ? count : 1;
}

/* Lists the leaves of one term. */
static void collect(flat_nodes *res, const splitter *w, const flat_node *node, slong term)
{
    if (node->type == FLAT_LINEAR)
        flat_nodes_add(res, on_one_axis(w, node, term));
    else if (!node->varies || node->type >= FLAT_FIRST_VARIABLE || !expanded_terms(node, w->dim))
        flat_nodes_add(res, node);
    else if (node->type == FLAT_ADD)
    {
        slong left = terms(node->left, w->dim);
        collect(res, w, term < left ? node->left : node->right, term < left ? term : term - left);
    }
    else
        for (slong k = 0; k < factor_count(node); k++)
        {
            slong count = terms(factor_at(node, k), w->dim);
            collect(res, w, factor_at(node, k), term % count);
            term /= count;
        }
}

static bool names_an_axis(const flat_node *formula)
{
    return formula && ((formula->type == FLAT_COORDINATE && formula->position >= 0) ||
                       names_an_axis(formula->left) || names_an_axis(formula->right));
}

/* Whether it is one Gaussian on every axis, after one map of each coordinate. */
static bool is_warped_gaussian(const flat_node *leaf)
{
    const flat_node *inner = leaf->left;
    return leaf->type == FLAT_WARP && leaf->each_axis && leaf->part_count == 1 &&
           !names_an_axis(leaf->parts[0]) && inner->type == FLAT_RADIAL &&
           inner->family->gaussian && !inner->axes && inner->weight_count == 1;
}

/* Replaces the leaves that are products over their axes. A Gaussian stays whole beside a radial
 * leaf that must, since the two may share a profile. */
static flat_nodes separate_leaves(const splitter *w, const flat_nodes *leaves)
{
    flat_nodes res = {nullptr};
    bool joined = false;
    for (slong i = 0; i < leaves->count; i++)
    {
        const flat_node *leaf = leaves->nodes[i];
        joined |= leaf->type == FLAT_RADIAL && !leaf->part_count && !leaf->family->gaussian &&
                  flat_leaf_dim(leaf, w->dim) > 1;
    }
    for (slong i = 0; i < leaves->count; i++)
    {
        const flat_node *leaf = leaves->nodes[i];
        bool separable = leaf->type == FLAT_RADIAL
                             ? leaf->part_count || (leaf->family->gaussian && !joined)
                             : leaf->type == FLAT_BROWNIAN || is_warped_gaussian(leaf);
        for (slong k = 0; k < (separable ? flat_leaf_dim(leaf, w->dim) : 1); k++)
            flat_nodes_add(&res, separable ? on_one_axis(w, leaf, k) : leaf);
    }
    return res;
}

static const flat_node **weight_on(const flat_node *leaf, slong axis)
{
    slong k = 0;
    while (leaf->weight_count > 1 && flat_leaf_axis(leaf, k) != axis)
        k++;
    return leaf->weights + k;
}

static void stretch(flat_value *res, const flat_node *leaf, const slong *axes, slong k, slong prec)
{
    const flat_node *first = *weight_on(leaf, axes[0]), *own = *weight_on(leaf, axes[k]);
    flat_value_set_fraction(res, 1, 1);
    if (first == own)
        return;
    flat_value weight;
    flat_value_init(&weight);
    flat_node_constant(res, first, prec);
    flat_value_pow_rational(res, res, &(fmpq){-1, 1}, prec);
    flat_node_constant(&weight, own, prec);
    flat_value_mul(res, res, &weight, prec);
    flat_value_clear(&weight);
}

void flat_factor_stretch(flat_value *res, const flat_factor *f, slong k, slong prec)
{
    stretch(res, f->leaf, f->axes, k, prec);
}

/* Whether the leaf is a function of the same distance as the factor's first. */
static bool shares_distance(const splitter *w, const flat_factor *f, const flat_node *leaf)
{
    bool same = leaf->type == FLAT_RADIAL && flat_leaf_dim(leaf, w->dim) == f->dim &&
                !(leaf->free && w->kernel->values);
    flat_value *ratios = flat_values_new(2);
    for (slong k = 1; same && leaf != f->leaf && k < f->dim; k++)
    {
        stretch(ratios, leaf, f->axes, k, 64);
        flat_factor_stretch(ratios + 1, f, k, 64);
        same = ratios[0].exact && ratios[1].exact &&
               fmpq_equal(ratios[0].rational, ratios[1].rational);
    }
    flat_values_free(ratios, 2);
    return same;
}

/* Joins the leaves on the axes of one group. */
static flat_factor make_factor(const splitter *w, const flat_nodes *leaves, const slong *groups,
                               slong group)
{
    flat_factor f = {*w->kernel, keep(w, w->dim, sizeof(slong)), 0, true, *w->kernel};
    f.kernel.root = f.profile.root = nullptr;
    for (slong k = 0; k < w->dim; k++)
        if (groups[k] == group)
            f.axes[f.dim++] = k;
    bool radial = true;
    for (slong i = 0; i < leaves->count; i++)
    {
        const flat_node *leaf = leaves->nodes[i];
        if (!leaf->varies || groups[flat_leaf_axis(leaf, 0)] != group)
            continue;
        f.leaf = f.leaf ? f.leaf : leaf;
        f.kernel.root = times(w, f.kernel.root, leaf);
        f.stationary &= leaf->type == FLAT_RADIAL;
        radial = radial && shares_distance(w, &f, leaf);
        if (!radial)
            continue;
        flat_node *on_line = copy_of(w, *leaf);
        on_line->axes = nullptr;
        on_line->weights = weight_on(leaf, f.axes[0]);
        on_line->weight_count = 1;
        f.profile.root = times(w, f.profile.root, on_line);
    }
    f.profile.root = radial ? f.profile.root : nullptr;
    return f;
}

static void add_product(const splitter *w, const flat_nodes *leaves)
{
    for (slong i = 0; i < leaves->count; i++)
        if (leaves->nodes[i]->type == FLAT_WHITE)
            return;
    flat_product p = {nullptr, keep(w, w->dim, sizeof(flat_factor))};
    slong *groups = keep(w, w->dim, sizeof(slong));
    for (slong k = 0; k < w->dim; k++)
        groups[k] = k;
    for (slong i = 0; i < leaves->count; i++)
    {
        const flat_node *leaf = leaves->nodes[i];
        if (!leaf->varies)
            p.constant = times(w, p.constant, leaf);
        for (slong k = 1; leaf->varies && k < flat_leaf_dim(leaf, w->dim); k++)
            for (slong axis = 0, old = groups[flat_leaf_axis(leaf, k)]; axis < w->dim; axis++)
                if (groups[axis] == old)
                    groups[axis] = groups[flat_leaf_axis(leaf, 0)];
    }
    for (slong k = 0; k < w->dim; k++)
        if (groups[k] == k)
            p.factors[p.count++] = make_factor(w, leaves, groups, k);
    w->s->products[w->s->count++] = p;
}

void flat_separation_init(flat_separation *s, const flat_kernel *kernel, slong dim)
{
    *s = (flat_separation){nullptr};
    splitter w = {s, kernel, dim};
    slong count = terms(kernel->root, dim);
    s->products = keep(&w, count, sizeof(flat_product));
    for (slong term = 0; term < count; term++)
    {
        flat_nodes whole = {nullptr};
        collect(&whole, &w, kernel->root, term);
        flat_nodes leaves = separate_leaves(&w, &whole);
        add_product(&w, &leaves);
        flint_free(whole.nodes);
        flint_free(leaves.nodes);
    }
}

void flat_separation_clear(flat_separation *s)
{
    for (slong k = 0; k < s->block_count; k++)
        flint_free(s->blocks[k]);
    flint_free(s->blocks);
}
