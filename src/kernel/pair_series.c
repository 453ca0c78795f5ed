#include "kernel/pair_series.h"

#include "core/support.h"

/* The program would serve every kernel, but it expands each formula anew for each pair, and takes
 * the root of a squared distance before any even power can undo it. */
void flat_pair_expander_init(flat_pair_expander *e, const flat_kernel *kernel, slong dim,
                             flat_series_context *context)
{
    *e = (flat_pair_expander){kernel, dim, flat_alloc(kernel->count, sizeof(flat_series))};
    e->context = *context;
    if (flat_kernel_traits(kernel, dim).composed)
    {
        flat_program_init(&e->program, kernel, dim);
        flat_program_expand_constants(&e->program, context);
    }
    for (slong i = 0; i < kernel->count; i++)
    {
        const flat_node *node = kernel->nodes[i];
        flat_series_init(e->formulas + i, context);
        for (slong k = 0;
             !e->program.count && node->type == FLAT_RADIAL && k < FLINT_MAX(node->part_count, 1);
             k++)
        {
            const flat_node *formula = k ? node->parts[k] : node->left;
            context->failed |=
                !flat_node_expand(e->formulas + formula->index, formula, true, context);
        }
    }
}

void flat_pair_expander_clear(flat_pair_expander *e)
{
    for (slong i = 0; i < e->kernel->count; i++)
        flat_series_clear(e->formulas + i);
    flint_free(e->formulas);
    flat_program_clear(&e->program);
    for (slong k = 0; k < e->applied_count; k++)
        flat_program_clear(&e->applied[k].program);
    flint_free(e->applied);
}

void flat_leaf_argument(flat_value *res, const flat_node *leaf, slong dim, const fmpq *x,
                        const fmpq *y, slong prec)
{
    flat_value term, weight;
    flat_value_init(&term);
    flat_value_init(&weight);
    for (slong k = 0; k < flat_leaf_dim(leaf, dim); k++)
    {
        slong axis = flat_leaf_axis(leaf, k);
        term.exact = true;
        (leaf->type == FLAT_LINEAR ? fmpq_mul : fmpq_sub)(term.rational, x + axis, y + axis);
        if (leaf->type == FLAT_RADIAL)
        {
            flat_node_constant(&weight, leaf->weights[leaf->weight_count > 1 ? k : 0], prec);
            flat_value_mul(&term, &term, &term, prec);
            flat_value_mul(&term, &term, &weight, prec);
        }
        flat_value_add(res, res, &term, prec);
    }
    flat_value_clear(&term);
    flat_value_clear(&weight);
}

/* Adds what (log eps + log rho)^b has beyond (log eps)^b, times the term. */
static void add_logarithms(flat_series *res, const flat_term *term, const flat_value *square,
                           flat_series_context *context)
{
    flat_series part;
    flat_value factor, logarithm;
    flat_series_init(&part, context);
    flat_value_init(&factor);
    flat_value_init(&logarithm);
    flat_value_apply(&logarithm, FLAT_LOG, square, context->prec);
    flat_value_set(&factor, &term->coefficient);
    for (slong k = 1; k <= term->logs; k++)
    {
        flat_value_mul(&factor, &factor, &logarithm, context->prec);
        flat_value_scale(&factor, &factor, term->logs - k + 1, 2 * k, context->prec);
        flat_series_monomial(&part, &factor, 0, context);
        if (part.count)
            part.terms->logs = term->logs - k;
        flat_series_shift(&part, term->degree);
        flat_series_add(res, res, &part, context);
    }
    flat_series_clear(&part);
    flat_value_clear(&factor);
    flat_value_clear(&logarithm);
}

/* Substitutes r = eps rho, given rho^2, which keeps the even terms rational. */
static void stretch(flat_series *res, const flat_series *formula, const flat_value *square,
                    flat_series_context *context)
{
    flat_series scaled;
    flat_value factor;
    fmpq_t half;
    flat_series_init(&scaled, context);
    flat_value_init(&factor);
    fmpq_init(half);
    flat_series_set(&scaled, formula, context);
    for (flat_term *term = scaled.terms; term < scaled.terms + scaled.count; term++)
    {
        fmpq_div_2exp(half, term->degree, 1);
        flat_value_pow_rational(&factor, square, half, context->prec);
        flat_value_mul(&term->coefficient, &term->coefficient, &factor, context->prec);
    }
    flat_series_set(res, &scaled, context);
    for (const flat_term *term = scaled.terms; term < scaled.terms + scaled.count; term++)
        if (term->logs && !flat_value_is_zero(square))
            add_logarithms(res, term, square, context);
    flat_series_clear(&scaled);
    flat_value_clear(&factor);
    fmpq_clear(half);
}

/* d/ds turns r^a log^b r into r^(a-2) (a log^b r + b log^(b-1) r) / 2. */
static void derive_in_square(flat_series *s, flat_series_context *context)
{
    flat_series *parts = flat_series_new(2, context);
    flat_value factor;
    flat_value_init(&factor);
    for (int k = 0; k < 2; k++)
    {
        flat_series_set(parts + k, s, context);
        for (flat_term *term = parts[k].terms; term < parts[k].terms + parts[k].count; term++)
        {
            flat_value_set_fraction(&factor, term->logs, 2);
            if (k == 0)
                fmpq_div_2exp(factor.rational, term->degree, 1);
            flat_value_mul(&term->coefficient, &term->coefficient, &factor, context->prec);
            term->logs -= k;
        }
    }
    flat_series_add(s, parts, parts + 1, context);
    flat_series_shift(s, &(fmpq){-2, 1});
    flat_series_free(parts, 2);
    flat_value_clear(&factor);
}

void flat_formula_stretch(flat_series *res, const flat_series *formula, slong k,
                          const flat_value *square, flat_series_context *context)
{
    flat_series *derived = flat_series_new(1, context);
    flat_series_set(derived, formula, context);
    while (k-- > 0)
        derive_in_square(derived, context);
    stretch(res, derived, square, context);
    flat_series_free(derived, 1);
}

typedef struct
{
    const flat_pair_expander *e;
    const fmpq *x, *y;
} pair;

/* A linear leaf or a radial one, which may be a product over its axes. */
static void expand_leaf(flat_series *res, const flat_node *leaf, const void *data,
                        flat_series_context *context)
{
    const pair *at = data;
    if (leaf->part_count)
    {
        flat_series *factor = flat_series_new(1, context);
        for (slong k = 0, axis; k < flat_leaf_dim(leaf, at->e->dim); k++)
        {
            flat_node one_axis = flat_leaf_factor(leaf, k, &axis);
            expand_leaf(k ? factor : res, &one_axis, at, context);
            if (k > 0)
                flat_series_mul(res, res, factor, context);
        }
        flat_series_free(factor, 1);
        return;
    }
    flat_value argument;
    flat_value_init(&argument);
    flat_leaf_argument(&argument, leaf, at->e->dim, at->x, at->y, context->prec);
    if (leaf->type == FLAT_LINEAR)
        flat_series_monomial(res, &argument, 2, context);
    else
        stretch(res, at->e->formulas + leaf->left->index, &argument, context);
    flat_value_clear(&argument);
}

/* Whether a linear factor is zero at this pair. */
static bool vanishes(const flat_node *node, const pair *at, slong prec)
{
    if (node->type == FLAT_ADD)
        return vanishes(node->left, at, prec) && vanishes(node->right, at, prec);
    if (node->type == FLAT_MUL)
        return vanishes(node->left, at, prec) || vanishes(node->right, at, prec);
    if (node->type == FLAT_POW)
        return flat_node_sign(node->right) > 0 && vanishes(node->left, at, prec);
    if (node->type != FLAT_LINEAR)
        return false;
    flat_value product;
    flat_value_init(&product);
    flat_leaf_argument(&product, node, at->e->dim, at->x, at->y, prec);
    bool zero = flat_value_is_zero(&product);
    flat_value_clear(&product);
    return zero;
}

bool flat_pair_expand(flat_series *res, const flat_pair_expander *e, const fmpq *x, const fmpq *y,
                      flat_series_context *context)
{
    if (e->program.count)
        return flat_program_expand(res, &e->program, nullptr, x, y, context);
    flat_tree_expand(res, e->kernel->root, expand_leaf, &(pair){e, x, y}, context);
    return vanishes(e->kernel->root, &(pair){e, x, y}, context->prec);
}
