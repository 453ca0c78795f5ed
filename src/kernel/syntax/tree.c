#include "kernel/syntax/tree.h"

#include "core/support.h"
#include "series/bessel.h"

flat_node *flat_node_new(flat_kernel *kernel, flat_node_type type, const flat_node *left,
                         const flat_node *right)
{
    flat_node *node = flat_alloc(1, sizeof *node);
    *node = (flat_node){
        .type = type,
        .index = kernel->count,
        .size = 1 + (left ? left->size : 0) + (right ? right->size : 0),
        .varies = type >= FLAT_FIRST_VARIABLE || (left && left->varies) || (right && right->varies),
        .free = type == FLAT_PARAMETER || (left && left->free) || (right && right->free),
        .differentiates = type == FLAT_SYMBOL || (left && left->differentiates) ||
                          (right && right->differentiates),
        .left = left,
        .right = right};
    fmpq_init(node->number);
    kernel->nodes = flat_grow(kernel->nodes, kernel->count, sizeof(flat_node *));
    return kernel->nodes[kernel->count++] = node;
}

void flat_kernel_free(flat_kernel *kernel)
{
    if (!kernel)
        return;
    for (slong i = 0; i < kernel->count; i++)
    {
        fmpq_clear(kernel->nodes[i]->number);
        flint_free(kernel->nodes[i]->weights);
        flint_free(kernel->nodes[i]->axes);
        flint_free(kernel->nodes[i]->parts);
        flint_free(kernel->nodes[i]->meaning);
        if (kernel->nodes[i]->given)
            flat_points_clear(&kernel->nodes[i]->given->matrix);
        flint_free(kernel->nodes[i]->given);
        flint_free(kernel->nodes[i]);
    }
    for (slong i = 0; i < kernel->term_count; i++)
        flint_free(kernel->terms[i].text);
    flint_free(kernel->terms);
    flint_free(kernel->parameters);
    flint_free(kernel->nodes);
    flint_free(kernel->text);
    flint_free(kernel);
}

const char *flat_kernel_text(const flat_kernel *kernel)
{
    return kernel->text;
}

const flat_node *flat_node_number(flat_kernel *kernel, const fmpq_t x)
{
    flat_node *node = flat_node_new(kernel, FLAT_NUMBER, nullptr, nullptr);
    fmpq_set(node->number, x);
    return node;
}

const flat_node *flat_node_fraction(flat_kernel *kernel, slong numerator, ulong denominator)
{
    flat_node *node = flat_node_new(kernel, FLAT_NUMBER, nullptr, nullptr);
    fmpq_set_si(node->number, numerator, denominator);
    return node;
}

static const flat_node *folded(flat_kernel *kernel, const flat_node *node)
{
    if (node->varies || node->free)
        return node;
    flat_value value;
    flat_value_init(&value);
    flat_node_constant(&value, node, 64);
    if (value.exact)
        node = flat_node_number(kernel, value.rational);
    flat_value_clear(&value);
    return node;
}

const flat_node *flat_node_binary(flat_kernel *kernel, flat_node_type type, const flat_node *left,
                                  const flat_node *right)
{
    /* (a^b)^c = a^(bc) for a > 0, which keeps the square of l = sqrt(3) exact. */
    if (type == FLAT_POW && !right->varies && left->type == FLAT_POW &&
        left->left->type == FLAT_NUMBER && fmpq_sgn(left->left->number) > 0)
        return flat_node_binary(kernel, FLAT_POW, left->left,
                                flat_node_binary(kernel, FLAT_MUL, left->right, right));
    return folded(kernel, flat_node_new(kernel, type, left, right));
}

const flat_node *flat_node_call(flat_kernel *kernel, flat_function f, const flat_node *argument)
{
    flat_node *node = flat_node_new(kernel, FLAT_CALL, argument, nullptr);
    node->function = f;
    return folded(kernel, node);
}

static const flat_node *copy_constant(flat_kernel *kernel, const flat_node *node)
{
    if (!node)
        return nullptr;
    const flat_node *left = copy_constant(kernel, node->left);
    flat_node *copy = flat_node_new(kernel, node->type, left, copy_constant(kernel, node->right));
    copy->function = node->function;
    fmpq_set(copy->number, node->number);
    return copy;
}

flat_kernel *flat_kernel_like_leaf(const flat_node *leaf, const char *formula)
{
    flat_kernel *kernel;
    char *text = flat_format("radial(%s)", formula);
    flat_kernel_parse(&kernel, text, false, nullptr);
    flint_free(text);
    const flat_node **weights = flat_alloc(leaf->weight_count, sizeof(flat_node *));
    for (slong k = 0; k < leaf->weight_count; k++)
        weights[k] = copy_constant(kernel, leaf->weights[k]);
    flat_node *root = flat_node_new(kernel, FLAT_RADIAL, kernel->root->left, nullptr);
    root->family = kernel->root->family;
    root->weights = weights;
    root->weight_count = leaf->weight_count;
    flat_leaf_set_axes(root, leaf->axes, leaf->axis_count);
    kernel->terms->root = kernel->root = root;
    return kernel;
}

flat_kernel flat_kernel_term(const flat_kernel *kernel, slong term)
{
    flat_kernel part = *kernel;
    part.terms += term;
    part.term_count = 1;
    part.root = part.terms->root;
    part.text = part.terms->text;
    return part;
}

flat_node flat_leaf_factor(const flat_node *leaf, slong k, slong *axis)
{
    flat_node factor = *leaf;
    *axis = flat_leaf_axis(leaf, k);
    factor.left = leaf->parts[leaf->part_count > 1 ? k : 0];
    factor.part_count = 0;
    factor.axes = axis;
    factor.axis_count = 1;
    return factor;
}

void flat_leaf_set_axes(flat_node *leaf, const slong *axes, slong count)
{
    leaf->axes = axes ? flat_alloc(count, sizeof(slong)) : nullptr;
    leaf->axis_count = count;
    for (slong k = 0; axes && k < count; k++)
        leaf->axes[k] = axes[k];
}

void flat_operate(flat_value *res, flat_node_type type, flat_function f, const flat_value *left,
                  const flat_value *right, slong prec)
{
    switch (type)
    {
    case FLAT_PI:
        arb_const_pi(flat_value_blur(res, prec), prec);
        break;
    case FLAT_ADD:
        flat_value_add(res, left, right, prec);
        break;
    case FLAT_MUL:
        flat_value_mul(res, left, right, prec);
        break;
    case FLAT_POW:
        flat_value_pow(res, left, right, prec);
        break;
    case FLAT_MAXIMUM:
        flat_value_max(res, left, right, prec);
        break;
    case FLAT_BESSEL:
        flat_bessel_value(res, right->rational, left, true, prec);
        break;
    default:
        flat_value_apply(res, f, left, prec);
    }
}

/* `values` are those of the parameters, or NULL for their starts. */
static void constant_at(flat_value *res, const flat_node *node, const double *values, slong prec)
{
    flat_value right;
    flat_value_init(&right);
    if (node->left)
        constant_at(res, node->left, values, prec);
    if (node->right)
        constant_at(&right, node->right, values, prec);
    if (node->type == FLAT_PARAMETER && values)
        arb_set_d(flat_value_blur(res, prec), values[node->position]);
    else if (node->type == FLAT_NUMBER || node->type == FLAT_PARAMETER)
        flat_value_set_rational(res, node->number);
    else
        flat_operate(res, node->type, node->function, res, &right, prec);
    flat_value_clear(&right);
}

void flat_node_constant(flat_value *res, const flat_node *node, slong prec)
{
    constant_at(res, node, nullptr, prec);
}

void flat_kernel_constant(arb_t res, const flat_kernel *kernel, const flat_node *node, slong prec)
{
    flat_value value;
    flat_value_init(&value);
    constant_at(&value, node, kernel->values, prec);
    flat_value_get_ball(res, &value, prec);
    flat_value_clear(&value);
}

void flat_node_ball(arb_t res, const flat_node *node, slong prec)
{
    flat_kernel_constant(res, &(flat_kernel){}, node, prec);
}

int flat_node_sign(const flat_node *node)
{
    flat_value value;
    flat_value_init(&value);
    flat_node_constant(&value, node, 2048);
    int sign = flat_value_sign(&value);
    flat_value_clear(&value);
    return sign;
}
