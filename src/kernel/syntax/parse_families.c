/* A named kernel with its parameters. */
#include <string.h>

#include "core/support.h"
#include "kernel/syntax/parser.h"

const char *flat_parser_scan_label(flat_parser *p, char name[FLAT_NAME_SIZE])
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    flat_parser_scan_name(p, name);
    if (!*name || !flat_parser_accept(p, '='))
    {
        p->cursor = place;
        *name = '\0';
    }
    return place;
}

static const flat_node *parse_unsettled(flat_parser *p, const char *name)
{
    flat_parser_peek(p);
    const char *place = p->cursor, *role = p->role;
    p->role = name;
    const flat_node *node = flat_parse_in(p, FLAT_IN_KERNEL);
    p->role = role;
    return node && node->varies
               ? flat_parser_fail(p, place, FLAT_INPUT, "%s must be a constant", name)
               : node;
}

const flat_node *flat_parse_constant(flat_parser *p, const char *name)
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    const flat_node *node = parse_unsettled(p, name);
    return node ? flat_parser_settle(p, place, node) : NULL;
}

const flat_node *flat_parse_positive(flat_parser *p, const char *name)
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    bool is_nu = strcmp(name, "nu") == 0;
    const flat_node *node = is_nu ? parse_unsettled(p, name) : flat_parse_constant(p, name);
    if (node && is_nu && node->free)
        return flat_parser_fail(
            p, place, FLAT_INPUT,
            "nu cannot be free; give --kernel once for each value, to rank them");
    if (node && flat_node_sign(node) <= 0)
        return flat_parser_fail(p, place, FLAT_INPUT, "%s must be positive", name);
    if (node && is_nu && (node->type != FLAT_NUMBER || fmpq_cmp_ui(node->number, FLAT_MAX_NU) > 0))
        return flat_parser_fail(p, place, node->type == FLAT_NUMBER ? FLAT_LIMIT : FLAT_INPUT,
                                "nu must be rational and at most %d; se is the limit of large nu",
                                FLAT_MAX_NU);
    return node;
}

bool flat_nodes_add(flat_nodes *list, const flat_node *node)
{
    if (!node)
        return false;
    list->nodes = flat_grow(list->nodes, list->count, sizeof(flat_node *));
    list->nodes[list->count++] = node;
    return true;
}

bool flat_parse_list(flat_nodes *list, flat_parser *p,
                     const flat_node *(*item)(flat_parser *, const char *), const char *name)
{
    bool several = flat_parser_accept(p, '[');
    do
        if (!flat_nodes_add(list, item(p, name)))
            return false;
    while (several && flat_parser_accept(p, ','));
    return !several || flat_parser_expect(p, ']');
}

flat_node *flat_parser_leaf(flat_parser *p, flat_node_type type, const flat_node *left,
                            flat_nodes parts)
{
    flat_node *node = flat_node_new(p->kernel, type, left, NULL);
    node->parts = parts.nodes;
    node->part_count = parts.count;
    for (slong k = 0; type != FLAT_RADIAL && k < parts.count; k++)
        node->size += parts.nodes[k]->size;
    flat_leaf_set_axes(node, p->axes, p->axis_count);
    return node;
}

typedef struct
{
    const flat_family *family;
    const flat_node *formula;
    flat_nodes scales, parameters;
} arguments;

static bool parse_argument(flat_parser *p, arguments *a)
{
    const flat_family *family = a->family;
    char name[FLAT_NAME_SIZE];
    const char *place = flat_parser_scan_label(p, name);
    if (!*name && !family->formula && !family->parameter && !a->formula)
        return (a->formula = flat_parse_in(p, FLAT_IN_RADIUS));
    if (!*name && (!family->parameter || a->parameters.count))
        return flat_parser_fail(p, place, FLAT_INPUT, "name this parameter, as in l=2");
    bool scale = strcmp(name, "l") == 0;
    if (*name && !scale && (!family->parameter || strcmp(name, family->parameter) != 0))
        return flat_parser_fail(p, place, FLAT_INPUT, "%s has no parameter \"%s\"; it takes l%s%s",
                                family->name, name, family->parameter ? " and " : "",
                                family->parameter ? family->parameter : "");
    if ((scale ? a->scales : a->parameters).count > 0)
        return flat_parser_fail(p, place, FLAT_INPUT, "%s is given twice", name);
    if (scale)
        return flat_parse_list(&a->scales, p, flat_parse_positive, "l");
    return family->by_axis
               ? flat_parse_list(&a->parameters, p, flat_parse_positive, family->parameter)
               : flat_nodes_add(&a->parameters, flat_parse_positive(p, family->parameter));
}

static const flat_node *on_axis(const flat_nodes *list, slong axis)
{
    return list->count ? list->nodes[list->count > 1 ? axis : 0] : NULL;
}

static const flat_node *family_formula(flat_parser *p, const char *place, const arguments *a,
                                       slong axis)
{
    const flat_family *family = a->family;
    const flat_node *parameter = on_axis(&a->parameters, axis);
    if (family->parameter && !parameter)
        return flat_parser_fail(p, place, FLAT_INPUT, "%s needs %s, as in %s(%s=5/2)", family->name,
                                family->parameter, family->name, family->parameter);
    if (family->formula)
    {
        flat_parser inner = {.kernel = p->kernel,
                             .text = family->formula,
                             .cursor = family->formula,
                             .mode = FLAT_IN_RADIUS,
                             .parameter_name = family->parameter,
                             .parameter = parameter,
                             .scale = on_axis(&a->scales, axis),
                             .depth = 1};
        const flat_node *formula = flat_parse_sum(&inner);
        return formula ? formula : flat_parser_fail(p, place, FLAT_LIMIT, "too long a parameter");
    }
    if (parameter)
    {
        flat_node *matern = flat_node_new(p->kernel, FLAT_MATERN, NULL, NULL);
        fmpq_set(matern->number, parameter->number);
        return matern;
    }
    return a->formula ? a->formula
                      : flat_parser_fail(p, place, FLAT_INPUT,
                                         "radial needs a formula, as in radial((1+r)*exp(-r))");
}

static const flat_node *build_leaf(flat_parser *p, const char *place, const arguments *a)
{
    flat_nodes parts = {0}, weights = {0};
    bool by_axis = a->family->by_axis;
    slong axes = FLINT_MAX(a->scales.count, a->parameters.count);
    if (a->parameters.count > 1 && a->scales.count > 1 && a->scales.count != a->parameters.count)
        return flat_parser_fail(p, place, FLAT_INPUT, "the lists for l and %s differ in length",
                                a->family->parameter);
    const flat_node *formula = family_formula(p, place, a, 0);
    if (!formula)
        return NULL;
    for (slong k = 0; by_axis && k < axes; k++)
        flat_nodes_add(&parts, k ? family_formula(p, place, a, k) : formula);
    for (slong k = 0; k < (by_axis ? 1 : axes); k++)
        flat_nodes_add(&weights, by_axis ? flat_node_fraction(p->kernel, 1, 1)
                                         : flat_parser_power(p, on_axis(&a->scales, k), -2, 1));
    flat_node *node = flat_parser_leaf(p, FLAT_RADIAL, formula, parts);
    node->family = a->family;
    node->weights = weights.nodes;
    node->weight_count = weights.count;
    node->scale = on_axis(&a->scales, 0);
    node->parameter = on_axis(&a->parameters, 0);
    return p->status == FLAT_OK ? node : NULL;
}

const flat_node *flat_parse_family(flat_parser *p, const char *place, const flat_family *family)
{
    arguments a = {.family = family};
    bool good = true;
    if (flat_parser_accept(p, '(') && !flat_parser_accept(p, ')'))
    {
        do
            good = parse_argument(p, &a);
        while (good && flat_parser_accept(p, ','));
        good = good && flat_parser_expect(p, ')');
    }
    if (a.scales.count == 0)
        flat_nodes_add(&a.scales, flat_node_fraction(p->kernel, 1, 1));
    for (slong k = 0; p->rescaling && k < a.scales.count; k++)
        a.scales.nodes[k] =
            flat_node_binary(p->kernel, FLAT_MUL, flat_node_number(p->kernel, p->rescaling),
                             flat_node_binary(p->kernel, FLAT_POW, a.scales.nodes[k],
                                              flat_node_number(p->kernel, p->rescaling + 1)));
    const flat_node *node = good ? build_leaf(p, place, &a) : NULL;
    flint_free(a.scales.nodes);
    flint_free(a.parameters.nodes);
    return node;
}
