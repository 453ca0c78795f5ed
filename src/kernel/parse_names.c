/* Names in an expression: kernels with their parameters, functions and constants. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "kernel/parser.h"
#include "number/support.h"

#define NAME_SIZE 40

static void scan_name(flat_parser *p, char name[NAME_SIZE])
{
    size_t length = 0;
    for (flat_parser_peek(p); isalnum((unsigned char) *p->cursor) || *p->cursor == '_'; p->cursor++)
        if (length + 1 < NAME_SIZE)
            name[length++] = (char) tolower((unsigned char) *p->cursor);
    name[length] = '\0';
}

static const flat_node *parse_in(flat_parser *p, bool formula)
{
    bool before = p->in_formula;
    p->in_formula = formula;
    const flat_node *node = flat_parse_sum(p);
    p->in_formula = before;
    return node;
}

static const flat_node *parse_positive(flat_parser *p, const char *name, bool is_scale)
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    const flat_node *node = parse_in(p, false);
    if (node && node->varies)
        return flat_parser_fail(p, place, FLAT_INPUT, "%s must be a constant", name);
    if (node && is_scale)
        node = flat_parser_settle(p, place, node);
    if (!node)
        return NULL;
    flat_value value;
    flat_value_init(&value);
    flat_node_constant(&value, node, 2048);
    if (flat_value_sign(&value) <= 0)
        node = flat_parser_fail(p, place, FLAT_INPUT, "%s must be positive", name);
    else if (!is_scale && (!value.exact || fmpq_cmp_ui(value.rational, FLAT_MAX_NU) > 0))
        node = flat_parser_fail(p, place, value.exact ? FLAT_LIMIT : FLAT_INPUT,
                                "%s must be rational and at most %d; se is the limit of large nu",
                                name, FLAT_MAX_NU);
    flat_value_clear(&value);
    return node;
}

typedef struct
{
    const flat_family *family;
    const flat_node *formula, *parameter;
    const flat_node **weights;
    slong weight_count;
} radial_parts;

static void add_weight(radial_parts *parts, const flat_node *weight)
{
    parts->weights = flat_grow(parts->weights, parts->weight_count, sizeof(flat_node *));
    parts->weights[parts->weight_count++] = weight;
}

static bool parse_scales(flat_parser *p, radial_parts *parts)
{
    bool list = flat_parser_accept(p, '[');
    do
    {
        const flat_node *scale = parse_positive(p, "l", true);
        if (!scale)
            return false;
        add_weight(parts, flat_parser_power(p, scale, -2, 1));
    } while (list && flat_parser_accept(p, ','));
    return !list || flat_parser_expect(p, ']');
}

static bool parse_argument(flat_parser *p, radial_parts *parts)
{
    const flat_family *family = parts->family;
    char name[NAME_SIZE];
    flat_parser_peek(p);
    const char *place = p->cursor;
    scan_name(p, name);
    if (!*name || !flat_parser_accept(p, '='))
    {
        p->cursor = place;
        if (!family->formula && !family->parameter && !parts->formula)
            return (parts->formula = parse_in(p, true));
        if (!family->parameter || parts->parameter)
            return flat_parser_fail(p, place, FLAT_INPUT, "name this parameter, as in l=2");
        snprintf(name, sizeof name, "%s", family->parameter);
    }
    bool scale = strcmp(name, "l") == 0;
    if (!scale && (!family->parameter || strcmp(name, family->parameter) != 0))
        return flat_parser_fail(p, place, FLAT_INPUT, "%s has no parameter \"%s\"; it takes l%s%s",
                                family->name, name, family->parameter ? " and " : "",
                                family->parameter ? family->parameter : "");
    if (scale ? parts->weight_count > 0 : parts->parameter != NULL)
        return flat_parser_fail(p, place, FLAT_INPUT, "%s is given twice", name);
    if (scale)
        return parse_scales(p, parts);
    return (parts->parameter = parse_positive(p, name, family->formula != NULL));
}

static const flat_node *family_formula(flat_parser *p, const char *place, const radial_parts *parts)
{
    const flat_family *family = parts->family;
    if (family->parameter && !parts->parameter)
        return flat_parser_fail(p, place, FLAT_INPUT, "%s needs %s, as in %s(%s=5/2)", family->name,
                                family->parameter, family->name, family->parameter);
    if (family->formula)
    {
        flat_parser inner = {.kernel = p->kernel,
                             .text = family->formula,
                             .cursor = family->formula,
                             .in_formula = true,
                             .parameter_name = family->parameter,
                             .parameter = parts->parameter};
        const flat_node *formula = flat_parse_sum(&inner);
        return formula ? formula : flat_parser_fail(p, place, FLAT_LIMIT, "too long a parameter");
    }
    if (parts->parameter)
    {
        flat_node *matern = flat_node_new(p->kernel, FLAT_MATERN, NULL, NULL);
        fmpq_set(matern->number, parts->parameter->number);
        return matern;
    }
    return parts->formula ? parts->formula
                          : flat_parser_fail(p, place, FLAT_INPUT,
                                             "radial needs a formula, as in radial((1+r)*exp(-r))");
}

static const flat_node *parse_radial(flat_parser *p, const char *place, const flat_family *family)
{
    radial_parts parts = {.family = family};
    bool good = true;
    if (flat_parser_accept(p, '(') && !flat_parser_accept(p, ')'))
    {
        do
            good = parse_argument(p, &parts);
        while (good && flat_parser_accept(p, ','));
        good = good && flat_parser_expect(p, ')');
    }
    const flat_node *formula = good ? family_formula(p, place, &parts) : NULL;
    if (!formula)
    {
        flint_free(parts.weights);
        return NULL;
    }
    if (parts.weight_count == 0)
        add_weight(&parts, flat_node_fraction(p->kernel, 1, 1));
    flat_node *node = flat_node_new(p->kernel, FLAT_RADIAL, formula, NULL);
    node->family = family;
    node->weights = parts.weights;
    node->weight_count = parts.weight_count;
    flat_leaf_set_axes(node, p->axes, p->axis_count);
    return node;
}

/* Appends one coordinate, counted among those of an enclosing on(..). */
static bool parse_axis(flat_parser *p, slong *axes, slong *count)
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    char *end;
    slong axis = strtol(place, &end, 10), limit = p->axes ? p->axis_count : FLAT_MAX_DIMENSION;
    p->cursor = end;
    if (axis < 1 || axis > limit)
        return flat_parser_fail(p, place, FLAT_INPUT, "expected a coordinate from 1 to %ld", limit);
    axis = p->axes ? p->axes[axis - 1] : axis - 1;
    for (slong k = 0; k < *count; k++)
        if (axes[k] == axis)
            return flat_parser_fail(p, place, FLAT_INPUT, "this coordinate is listed twice");
    axes[(*count)++] = axis;
    return true;
}

/* The coordinates follow the kernel but are needed by its leaves, so they are read first. */
static const flat_node *parse_on(flat_parser *p, const char *place)
{
    const char *start = flat_parser_accept(p, '(') ? p->cursor : "", *comma = start;
    for (slong depth = 0; *comma && depth >= 0 && (*comma != ',' || depth > 0); comma++)
        depth += (*comma == '(' || *comma == '[') - (*comma == ')' || *comma == ']');
    if (*comma != ',')
        return flat_parser_fail(p, place, FLAT_INPUT, "write on(k, 2) or on(k, [1,3])");
    p->cursor = comma + 1;
    slong *axes = flat_alloc(FLAT_MAX_DIMENSION, sizeof(slong)), count = 0;
    bool list = flat_parser_accept(p, '['), good;
    do
        good = parse_axis(p, axes, &count);
    while (good && list && flat_parser_accept(p, ','));
    const flat_node *node = NULL;
    if (good && (!list || flat_parser_expect(p, ']')) && flat_parser_expect(p, ')'))
    {
        flat_parser inner = *p;
        inner.cursor = start;
        inner.axes = axes;
        inner.axis_count = count;
        node = flat_parse_sum(&inner);
        node = node && flat_parser_expect(&inner, ',') ? node : NULL;
        p->status = inner.status;
    }
    flint_free(axes);
    return node;
}

/* Functions that are written in terms of others follow the basic ones. */
typedef enum
{
    SQRT = FLAT_FUNCTION_COUNT,
    TAN,
    TANH,
    ABS,
    MAX,
    MIN,
    NO_FUNCTION
} derived_function;

static const char *function_name(int f)
{
    static const char *const derived[] = {"sqrt", "tan", "tanh", "abs", "max", "min"};
    return f < FLAT_FUNCTION_COUNT ? flat_functions[f].name : derived[f - FLAT_FUNCTION_COUNT];
}

static const flat_node *apply_function(flat_parser *p, int f, const flat_node *a,
                                       const flat_node *b)
{
    flat_kernel *k = p->kernel;
    switch (f)
    {
    case SQRT:
        return flat_parser_power(p, a, 1, 2);
    case TAN:
    case TANH:
        b = flat_parser_power(p, flat_node_call(k, f == TAN ? FLAT_COS : FLAT_COSH, a), -1, 1);
        return flat_node_binary(k, FLAT_MUL, flat_node_call(k, f == TAN ? FLAT_SIN : FLAT_SINH, a),
                                b);
    case ABS:
        return flat_node_binary(k, FLAT_MAXIMUM, a, flat_parser_negate(p, a));
    case MAX:
        return flat_node_binary(k, FLAT_MAXIMUM, a, b);
    case MIN:
        a = flat_parser_negate(p, a);
        return flat_parser_negate(p,
                                  flat_node_binary(k, FLAT_MAXIMUM, a, flat_parser_negate(p, b)));
    default:
        return flat_node_call(k, (flat_function) f, a);
    }
}

static const flat_node *parse_call(flat_parser *p, const char *place, int f)
{
    if (!flat_parser_accept(p, '('))
        return flat_parser_fail(p, place, FLAT_INPUT, "write the argument of %s in brackets",
                                function_name(f));
    const flat_node *a = flat_parse_sum(p), *b = a;
    if (a && f >= MAX)
        b = flat_parser_expect(p, ',') ? flat_parse_sum(p) : NULL;
    if (!a || !b || !flat_parser_expect(p, ')'))
        return NULL;
    if ((a->varies || b->varies) && !p->in_formula)
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "%s does not apply to a kernel; use radial(FORMULA)",
                                function_name(f));
    if (a->size + b->size > FLAT_MAX_OPERATIONS)
        return flat_parser_fail(p, place, FLAT_LIMIT, "an expression has at most %d operations",
                                FLAT_MAX_OPERATIONS);
    return apply_function(p, f, a, b);
}

static const flat_node *unknown_name(flat_parser *p, const char *place, const char *name)
{
    if (!p->in_formula && strcmp(name, "r") == 0)
        return flat_parser_fail(p, place, FLAT_INPUT, "r is known only inside radial(FORMULA)");
    char known[256] = "";
    for (size_t i = 0; i < (p->in_formula ? NO_FUNCTION : flat_family_count); i++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s, ",
                 p->in_formula ? function_name((int) i) : flat_families[i].name);
    return flat_parser_fail(p, place, FLAT_INPUT, "unknown %s \"%s\"; use one of %s%s",
                            p->in_formula ? "name" : "kernel", name, known,
                            p->in_formula ? "pi, r" : "constant, linear, on");
}

const flat_node *flat_parse_name(flat_parser *p)
{
    const char *place = p->cursor;
    char name[NAME_SIZE];
    scan_name(p, name);
    if (strcmp(name, "pi") == 0)
        return flat_node_new(p->kernel, FLAT_PI, NULL, NULL);
    if (p->in_formula && strcmp(name, "r") == 0)
        return flat_node_new(p->kernel, FLAT_RADIUS, NULL, NULL);
    if (p->parameter && strcmp(name, p->parameter_name) == 0)
        return p->parameter;
    for (size_t i = 0; !p->in_formula && i < flat_family_count; i++)
        if (strcmp(name, flat_families[i].name) == 0)
            return parse_radial(p, place, flat_families + i);
    for (int f = 0; f < NO_FUNCTION; f++)
        if (strcmp(name, function_name(f)) == 0)
            return parse_call(p, place, f);
    if (!p->in_formula && strcmp(name, "on") == 0)
        return parse_on(p, place);
    bool linear = strcmp(name, "linear") == 0;
    if (p->in_formula || (!linear && strcmp(name, "constant") != 0))
        return unknown_name(p, place, name);
    if (flat_parser_accept(p, '(') && !flat_parser_accept(p, ')'))
        return flat_parser_fail(p, p->cursor, FLAT_INPUT,
                                "%s has no parameters; scale it, as in 2*%s", name, name);
    if (!linear)
        return flat_node_fraction(p->kernel, 1, 1);
    flat_node *node = flat_node_new(p->kernel, FLAT_LINEAR, NULL, NULL);
    flat_leaf_set_axes(node, p->axes, p->axis_count);
    return node;
}
