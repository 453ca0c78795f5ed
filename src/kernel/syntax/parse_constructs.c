/* The constructs: kernels without parameters, and the ways to make a new kernel from an old one. */
#include <stdlib.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "core/support.h"
#include "kernel/syntax/parser.h"

static constexpr int USUAL_HARMONICS = 10;

static const flat_node *parse_plain(flat_parser *p, const char *place, flat_node_type type)
{
    int length = (int) (p->cursor - place);
    if (flat_parser_accept(p, '(') && !flat_parser_accept(p, ')'))
        return flat_parser_fail(p, p->cursor, FLAT_INPUT,
                                "%.*s has no parameters; scale it, as in 2*%.*s", length, place,
                                length, place);
    return type == FLAT_NUMBER ? flat_node_fraction(p->kernel, 1, 1)
                               : flat_parser_leaf(p, type, nullptr, (flat_nodes){});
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
static const flat_node *parse_on(flat_parser *p, const char *place, flat_node_type)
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
    const flat_node *node = nullptr;
    if (good && (!list || flat_parser_expect(p, ']')) && flat_parser_expect(p, ')'))
    {
        flat_parser inner = *p;
        inner.cursor = start;
        inner.axes = axes;
        inner.axis_count = count;
        node = flat_parse_sum(&inner);
        node = node && flat_parser_expect(&inner, ',') ? node : nullptr;
        p->status = inner.status;
    }
    flint_free(axes);
    return node;
}

/* Reads "(k," of a construct. The kernel of one that moves the points counts their new coordinates.
 */
static const flat_node *parse_inner(flat_parser *p, const char *place, bool moves,
                                    const char *usage)
{
    if (!flat_parser_accept(p, '('))
        return flat_parser_fail(p, place, FLAT_INPUT, "write %s", usage);
    flat_parser before = *p;
    p->mapped |= moves;
    p->axes = moves ? nullptr : p->axes;
    p->axis_count = moves ? 0 : p->axis_count;
    const flat_node *kernel = flat_parse_sum(p);
    p->mapped = before.mapped;
    p->axes = before.axes;
    p->axis_count = before.axis_count;
    if (kernel && !flat_parser_accept(p, ','))
        return flat_parser_fail(p, p->cursor, FLAT_INPUT, "write %s", usage);
    return kernel && !kernel->varies ? flat_parser_settle(p, place, kernel) : kernel;
}

static const flat_node *parse_map(flat_parser *p, const char *)
{
    return flat_parse_in(p, FLAT_IN_COORDINATES);
}

/* Takes the closing bracket, if all went well so far. */
static flat_node *close_construct(flat_parser *p, flat_node_type type, const flat_node *kernel,
                                  flat_nodes parts)
{
    flat_node *node = flat_parser_leaf(p, type, kernel, parts);
    if (type == FLAT_SYMMETRIZED)
        node->size *= 4;
    if (node->size > FLAT_MAX_OPERATIONS)
        flat_parser_too_long(p, p->cursor);
    return p->status == FLAT_OK && flat_parser_expect(p, ')') ? node : nullptr;
}

static const flat_node *parse_warp(flat_parser *p, const char *place, flat_node_type type)
{
    const flat_node *kernel = parse_inner(p, place, true, "warp(k, FORMULA), as in warp(se, 1/x)");
    flat_nodes maps = {};
    p->bare_x = false;
    if (kernel)
        flat_parse_list(&maps, p, parse_map, nullptr);
    flat_node *node = close_construct(p, type, kernel, maps);
    if (node)
        node->each_axis = p->bare_x && maps.count == 1;
    return node;
}

static const flat_node *parse_modulate(flat_parser *p, const char *place, flat_node_type type)
{
    const flat_node *kernel =
        parse_inner(p, place, false, "modulate(k, FORMULA), as in modulate(se, 1+x)");
    flat_nodes formula = {};
    if (kernel)
        flat_nodes_add(&formula, parse_map(p, nullptr));
    const flat_node *feature = close_construct(p, type, nullptr, formula);
    return feature ? flat_node_binary(p->kernel, FLAT_MUL, kernel, feature) : nullptr;
}

/* The mirror image 2c - x, or for a fold the lesser of it and x. */
static const flat_node *parse_mirror(flat_parser *p, const char *place, flat_node_type type)
{
    const flat_node *kernel = parse_inner(
        p, place, true, type == FLAT_WARP ? "fold(k, CENTRE)" : "symmetrize(k, CENTRE)");
    flat_nodes maps = {};
    char label[FLAT_NAME_SIZE];
    const char *start = flat_parser_scan_label(p, label);
    p->cursor = strcmp(label, "c") == 0 ? p->cursor : start;
    if (kernel)
        flat_parse_list(&maps, p, flat_parse_constant, "centre");
    for (slong i = 0; i < maps.count; i++)
    {
        flat_node *x = flat_node_new(p->kernel, FLAT_COORDINATE, nullptr, nullptr);
        x->position = -1;
        const flat_node *image =
            flat_parse_formula(p->kernel, type == FLAT_WARP ? "min(a, c+c-a)" : "c+c-a",
                               (flat_binding[]){{"a", x}, {"c", maps.nodes[i]}, {nullptr}});
        if (!image)
            flat_parser_too_long(p, p->cursor);
        maps.nodes[i] = image ? image : x;
    }
    flat_node *node = close_construct(p, type, kernel, maps);
    if (!node)
        return nullptr;
    node->each_axis = true;
    node->folds = type == FLAT_WARP;
    return node;
}

typedef struct
{
    const flat_node *period, *harmonics;
    flat_nodes domain;
} split_arguments;

static bool parse_split_argument(flat_parser *p, split_arguments *a)
{
    char name[FLAT_NAME_SIZE];
    const char *place = flat_parser_scan_label(p, name);
    if (strcmp(name, "period") == 0 && !a->period)
        return (a->period = flat_parse_positive(p, "period"));
    if (strcmp(name, "harmonics") == 0 && !a->harmonics)
        return (a->harmonics = flat_parse_positive(p, "harmonics"));
    if (strcmp(name, "domain") == 0 && !a->domain.count)
        return flat_parse_list(&a->domain, p, flat_parse_constant, "domain");
    return flat_parser_fail(p, place, FLAT_INPUT,
                            "expected period=, harmonics= or domain=, once each");
}

static bool check_split(flat_parser *p, const char *place, const split_arguments *a)
{
    if (!a->period || a->domain.count != 2)
        return flat_parser_fail(p, place, FLAT_INPUT, "give period= and domain=[a,b]");
    const flat_node *length = flat_node_binary(p->kernel, FLAT_ADD, a->domain.nodes[1],
                                               flat_parser_negate(p, a->domain.nodes[0]));
    if (length->free || flat_node_sign(length) <= 0)
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "the domain [a,b] needs fixed ends with a < b");
    if (a->harmonics &&
        (a->harmonics->type != FLAT_NUMBER || !fmpz_is_one(fmpq_denref(a->harmonics->number)) ||
         fmpq_cmp_ui(a->harmonics->number, FLAT_MAX_HARMONICS) > 0))
        return flat_parser_fail(p, place, FLAT_INPUT, "harmonics is a whole number from 1 to %d",
                                FLAT_MAX_HARMONICS);
    return true;
}

/* Both parts are linear in the kernel's variance, so constant factors move outside. */
static const flat_node *split_factor(flat_parser *p, const char *place, const flat_node *kernel,
                                     flat_node *part)
{
    if (kernel->type == FLAT_MUL && kernel->left->varies != kernel->right->varies)
    {
        bool first = kernel->left->varies;
        const flat_node *rest = split_factor(p, place, first ? kernel->left : kernel->right, part);
        return rest ? flat_node_binary(p->kernel, FLAT_MUL, first ? kernel->right : kernel->left,
                                       rest)
                    : nullptr;
    }
    if (!flat_node_is_splittable(kernel))
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "only a multiple of matern with nu = 1/2, 3/2 or 5/2 can be split");
    part->left = kernel;
    return part;
}

static const flat_node *parse_split(flat_parser *p, const char *place, flat_node_type type)
{
    if (p->mapped)
        return flat_parser_fail(
            p, place, FLAT_INPUT,
            "a periodic or aperiodic part needs the points themselves, and cannot "
            "stand inside warp, fold or symmetrize");
    const flat_node *kernel =
        parse_inner(p, place, false, "periodic_part(k, period=1, harmonics=10, domain=[0,3])");
    split_arguments a = {};
    flat_nodes parts = {};
    bool good = kernel;
    while (good && (good = parse_split_argument(p, &a)) && flat_parser_accept(p, ','))
        ;
    good = good && check_split(p, place, &a);
    for (slong k = 0; good && k <= a.domain.count; k++)
        flat_nodes_add(&parts, k ? a.domain.nodes[k - 1] : a.period);
    flint_free(a.domain.nodes);
    flat_node *part = close_construct(p, type, kernel, parts);
    if (!part || !kernel)
        return nullptr;
    part->position = a.harmonics ? fmpz_get_si(fmpq_numref(a.harmonics->number)) : USUAL_HARMONICS;
    return split_factor(p, place, kernel, part);
}

const flat_construct flat_constructs[] = {
    {"constant", parse_plain, FLAT_NUMBER, "1"},
    {"linear", parse_plain, FLAT_LINEAR, "the inner product of x and y"},
    {"brownian", parse_plain, FLAT_BROWNIAN, "the product over the axes of min(x_i, y_i)"},
    {"white", parse_plain, FLAT_WHITE, "1 where x = y, and else 0"},
    {"on", parse_on, FLAT_NUMBER, "k on the listed coordinates, from 1"},
    {"warp", parse_warp, FLAT_WARP, "k(F(x), F(y))"},
    {"modulate", parse_modulate, FLAT_FEATURE, "F(x) F(y) k(x, y)"},
    {"fold", parse_mirror, FLAT_WARP, "k(c - |x-c|, c - |y-c|)"},
    {"symmetrize", parse_mirror, FLAT_SYMMETRIZED, "the mean of k over x or 2c-x, and y or 2c-y"},
    {"periodic_part", parse_split, FLAT_PERIODIC_PART,
     "the kernel of the span of the first sines and cosines in k's Hilbert space on the domain"},
    {"aperiodic_part", parse_split, FLAT_APERIODIC_PART,
     "k less the kernel of the span of the first sines and cosines in its Hilbert space on the "
     "domain"},
    {nullptr},
};
