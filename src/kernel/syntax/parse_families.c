/* A named kernel with its parameters. */
#include <string.h>

#include "core/support.h"
#include "kernel/families/family.h"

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

const flat_node *flat_parse_unsettled(flat_parser *p, const char *name)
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
    const flat_node *node = flat_parse_unsettled(p, name);
    return node ? flat_parser_settle(p, place, node) : nullptr;
}

const flat_node *flat_parser_need_positive(flat_parser *p, const char *place,
                                           const flat_node *constant, const char *name)
{
    return constant && flat_node_sign(constant) <= 0
               ? flat_parser_fail(p, place, FLAT_INPUT, "%s must be positive", name)
               : constant;
}

const flat_node *flat_parse_positive(flat_parser *p, const char *name)
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    return flat_parser_need_positive(p, place, flat_parse_constant(p, name), name);
}

const flat_node *flat_parse_within(flat_parser *p, const char *name, flat_bounds bounds)
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    const flat_node *node = flat_parse_sum(p);
    if (!node)
        return nullptr;
    if (node->free)
        return flat_parser_fail(
            p, place, FLAT_INPUT,
            "%s cannot be free; give --kernel once for each value, to rank them", name);
    bool fits = node->type == FLAT_NUMBER &&
                fmpq_cmp(node->number, &bounds.low) >= (bounds.whole ? 0 : 1) &&
                (!bounds.whole || fmpz_is_one(fmpq_denref(node->number)));
    if (fits && fmpq_cmp_si(node->number, bounds.high) <= 0)
        return node;
    char *low = fmpq_get_str(nullptr, 10, &bounds.low);
    flat_parser_fail(p, place, fits ? FLAT_LIMIT : FLAT_INPUT,
                     bounds.whole ? "%s must be a whole number from %s to %ld"
                                  : "%s must be a rational number above %s and at most %ld",
                     name, low, bounds.high);
    flint_free(low);
    return nullptr;
}

bool flat_nodes_add(flat_nodes *list, const flat_node *node)
{
    if (!node)
        return false;
    list->nodes = flat_grow(list->nodes, list->count, sizeof(flat_node *));
    list->nodes[list->count++] = node;
    return true;
}

bool flat_parse_list(flat_nodes *list, flat_parser *p, flat_item_parser *item, const char *name)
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
    flat_node *node = flat_node_new(p->kernel, type, left, nullptr);
    node->parts = parts.nodes;
    node->part_count = parts.count;
    for (slong k = 0; type != FLAT_RADIAL && k < parts.count; k++)
        node->size += parts.nodes[k]->size;
    flat_leaf_set_axes(node, p->axes, p->axis_count);
    return node;
}

/* l comes first, and then the family's own parameters. Each has a value, or one for each axis. */
typedef struct
{
    const flat_family *family;
    const flat_node *formula;
    int count;
    flat_family_parameter rows[1 + FLAT_FAMILY_PARAMETERS];
    flat_nodes values[1 + FLAT_FAMILY_PARAMETERS];
} arguments;

static bool unknown_parameter(flat_parser *p, const char *place, const arguments *a,
                              const char *name)
{
    char *known = flat_format("l");
    for (int k = 1; k < a->count; k++)
        flat_append(&known, "%s %s", k + 1 < a->count ? "," : " and", a->rows[k].name);
    flat_parser_fail(p, place, FLAT_INPUT, "%s has no parameter \"%s\"; it takes %s",
                     a->family->name, name, known);
    flint_free(known);
    return false;
}

/* An argument without a name is the user's formula, or the family's only parameter. */
static bool parse_argument(flat_parser *p, arguments *a)
{
    char name[FLAT_NAME_SIZE];
    const char *place = flat_parser_scan_label(p, name);
    if (!*name && !a->family->formula && !a->formula)
        return (a->formula = flat_parse_in(p, FLAT_IN_RADIUS));
    if (!*name && (a->count != 2 || a->values[1].count))
        return flat_parser_fail(p, place, FLAT_INPUT, "name this parameter, as in l=2");
    int k = !*name;
    while (*name && k < a->count && strcmp(name, a->rows[k].name) != 0)
        k++;
    if (k == a->count)
        return unknown_parameter(p, place, a, name);
    if (a->values[k].count > 0)
        return flat_parser_fail(p, place, FLAT_INPUT, "%s is given twice", name);
    flat_item_parser *item = a->rows[k].parse ? a->rows[k].parse : flat_parse_positive;
    return k == 0 || a->family->by_axis ? flat_parse_list(a->values + k, p, item, a->rows[k].name)
                                        : flat_nodes_add(a->values + k, item(p, a->rows[k].name));
}

/* Fills in the usual values. Returns the length of the lists, or 0 on a fault. */
static slong complete(flat_parser *p, const char *place, arguments *a)
{
    slong axes = 1;
    for (int k = 0; k < a->count; k++)
    {
        const char *name = a->rows[k].name, *family = a->family->name;
        if (a->values[k].count == 0 && a->rows[k].usual)
            flat_nodes_add(a->values + k, flat_parse_formula(p->kernel, a->rows[k].usual, nullptr));
        slong count = a->values[k].count;
        if (count == 0)
            flat_parser_fail(p, place, FLAT_INPUT, "%s needs %s, as in %s(%s=%s)", family, name,
                             family, name, a->rows[k].example ? a->rows[k].example : "5/2");
        if (count > 1 && axes > 1 && count != axes)
            flat_parser_fail(p, place, FLAT_INPUT, "the lists for l and %s differ in length", name);
        axes = FLINT_MAX(axes, count);
    }
    if (!a->family->formula && !a->formula)
        flat_parser_fail(p, place, FLAT_INPUT,
                         "radial needs a formula, as in radial((1+r)*exp(-r))");
    return p->status == FLAT_OK ? axes : 0;
}

static const flat_node *on_axis(const flat_nodes *list, slong axis)
{
    return list->count ? list->nodes[list->count > 1 ? axis : 0] : nullptr;
}

/* One of the row's formulas, with the values on that axis. NULL if the row lacks it. */
static const flat_node *instantiate(flat_parser *p, const char *place, const arguments *a,
                                    const char *text, slong axis)
{
    flat_binding bindings[2 + FLAT_FAMILY_PARAMETERS] = {{nullptr}};
    for (int k = 0; k < a->count; k++)
        bindings[k] = (flat_binding){a->rows[k].name, on_axis(a->values + k, axis)};
    if (!text)
        return nullptr;
    const flat_node *node = flat_parse_formula(p->kernel, text, bindings);
    return node ? node : flat_parser_fail(p, place, FLAT_LIMIT, "too long a parameter");
}

/* The function of r on the first axis. Sets *meaning if it had to be written. */
static const flat_node *build_formula(char **meaning, flat_parser *p, const char *place,
                                      const arguments *a)
{
    const flat_family *family = a->family;
    if (family->primitive)
    {
        flat_node *node = flat_node_new(p->kernel, FLAT_PRIMITIVE, nullptr, nullptr);
        node->primitive = family->primitive;
        fmpq_set(node->number, on_axis(a->values + 1, 0)->number);
        return node;
    }
    if (!family->write)
        return a->formula ? a->formula : instantiate(p, place, a, family->formula, 0);
    slong parameters[FLAT_FAMILY_PARAMETERS] = {};
    char *name = flat_format("%s", family->name);
    for (int k = 1; k < a->count && a->values[k].count > 0; k++)
    {
        parameters[k - 1] = fmpz_get_si(fmpq_numref(on_axis(a->values + k, 0)->number));
        flat_append(&name, "%s%s=%ld", k > 1 ? ", " : "(", a->rows[k].name, parameters[k - 1]);
    }
    char *text = family->write(parameters);
    const flat_node *node = instantiate(p, place, a, text, 0);
    if (node && strcmp(text, family->formula) != 0)
        *meaning = flat_format("%s) = %s", name, text);
    flint_free(name);
    flint_free(text);
    return node;
}

/* Of a rational formula's value, or 0 if the row lacks it. */
static slong floor_of(const flat_node *node)
{
    fmpz_t floor;
    fmpz_init(floor);
    if (node)
        fmpz_fdiv_q(floor, fmpq_numref(node->number), fmpq_denref(node->number));
    slong res = fmpz_get_si(floor);
    fmpz_clear(floor);
    return res;
}

/* A family that goes by axis has l in its formulas, and so the weight 1. */
static const flat_node *build_leaf(flat_parser *p, const char *place, const arguments *a,
                                   slong axes)
{
    const flat_family *family = a->family;
    flat_nodes parts = {}, weights = {};
    char *meaning = nullptr;
    const flat_node *formula = build_formula(&meaning, p, place, a);
    if (!formula)
        return nullptr;
    for (slong k = 0; family->by_axis && k < axes; k++)
        flat_nodes_add(&parts, k ? instantiate(p, place, a, family->formula, k) : formula);
    for (slong k = 0; k < (family->by_axis ? 1 : axes); k++)
        flat_nodes_add(&weights, family->by_axis
                                     ? flat_node_fraction(p->kernel, 1, 1)
                                     : flat_parser_power(p, on_axis(a->values, k), -2, 1));
    const flat_node *definite = instantiate(p, place, a, family->definite, 0);
    const flat_node *carrier = instantiate(p, place, a, family->carrier, 0);
    flat_node *node = flat_parser_leaf(p, FLAT_RADIAL, formula, parts);
    node->family = family;
    node->weights = weights.nodes;
    node->weight_count = weights.count;
    node->scale = on_axis(a->values, 0);
    node->parameter = on_axis(a->values + 1, 0);
    node->carrier = carrier;
    node->definite_up_to = floor_of(definite);
    if (definite && family->spherical && fmpz_is_one(fmpq_denref(definite->number)))
        node->spherical_in = node->definite_up_to;
    node->conditional = floor_of(instantiate(p, place, a, family->conditional, 0));
    node->meaning = meaning;
    return p->status == FLAT_OK ? node : nullptr;
}

const flat_node *flat_parse_family(flat_parser *p, const char *place, const flat_family *family)
{
    arguments a = {.family = family, .count = 1, .rows = {{"l", "1"}}};
    for (int k = 0; k < FLAT_FAMILY_PARAMETERS && family->parameters[k].name; k++)
        a.rows[a.count++] = family->parameters[k];
    bool good = true;
    if (flat_parser_accept(p, '(') && !flat_parser_accept(p, ')'))
    {
        do
            good = parse_argument(p, &a);
        while (good && flat_parser_accept(p, ','));
        good = good && flat_parser_expect(p, ')');
    }
    slong axes = good ? complete(p, place, &a) : 0;
    const flat_node **scales = a.values->nodes;
    for (slong k = 0; p->rescaling && k < a.values->count; k++)
        scales[k] =
            flat_node_binary(p->kernel, FLAT_MUL, flat_node_number(p->kernel, p->rescaling),
                             flat_node_binary(p->kernel, FLAT_POW, scales[k],
                                              flat_node_number(p->kernel, p->rescaling + 1)));
    const flat_node *node = axes ? build_leaf(p, place, &a, axes) : nullptr;
    for (int k = 0; k < a.count; k++)
        flint_free(a.values[k].nodes);
    return node;
}
