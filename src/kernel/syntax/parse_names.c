/* Names in an expression: functions, variables and constants, and which parser takes a kernel. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "core/support.h"
#include "kernel/syntax/parser.h"

void flat_parser_scan_name(flat_parser *p, char name[FLAT_NAME_SIZE])
{
    size_t length = 0;
    for (flat_parser_peek(p); isalnum((unsigned char) *p->cursor) || *p->cursor == '_'; p->cursor++)
        if (length + 1 < FLAT_NAME_SIZE)
            name[length++] = (char) tolower((unsigned char) *p->cursor);
    name[length] = '\0';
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
        return flat_parser_minimum(p, a, b);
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
    if ((a->varies || b->varies) && p->mode == FLAT_IN_KERNEL)
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "%s does not apply to a kernel; use radial(FORMULA)",
                                function_name(f));
    if (a->size + b->size > FLAT_MAX_OPERATIONS)
        return flat_parser_fail(p, place, FLAT_LIMIT, "an expression has at most %d operations",
                                FLAT_MAX_OPERATIONS);
    return apply_function(p, f, a, b);
}

static void list_name(char *list, size_t size, const char *name)
{
    snprintf(list + strlen(list), size - strlen(list), "%s, ", name);
}

static const flat_node *unknown_name(flat_parser *p, const char *place, const char *name)
{
    static const char *const last[] = {"or a number", "pi, r", "pi, x, x1, x2, .."};
    bool kernel = p->mode == FLAT_IN_KERNEL;
    if (kernel && strcmp(name, "r") == 0)
        return flat_parser_fail(p, place, FLAT_INPUT, "r is known only inside radial(FORMULA)");
    char known[400] = "";
    for (size_t i = 0; i < (kernel ? flat_family_count : NO_FUNCTION); i++)
        list_name(known, sizeof known, kernel ? flat_families[i].name : function_name((int) i));
    for (const flat_form *form = flat_forms; kernel && form->name; form++)
        list_name(known, sizeof known, form->name);
    return flat_parser_fail(p, place, FLAT_INPUT, "unknown %s \"%s\"; use one of %s%s",
                            kernel ? "kernel" : "name", name, known, last[p->mode]);
}

static const flat_node *parse_coordinate(flat_parser *p, const char *place, const char *name)
{
    char *end;
    slong axis = strtol(name + 1, &end, 10);
    if (*end || (name[1] && (axis < 1 || axis > FLAT_MAX_DIMENSION)))
        return unknown_name(p, place, name);
    flat_node *node = flat_node_new(p->kernel, FLAT_COORDINATE, NULL, NULL);
    node->position = axis - 1;
    p->bare_x |= axis == 0;
    return node;
}

const flat_node *flat_parse_name(flat_parser *p)
{
    const char *place = p->cursor;
    char name[FLAT_NAME_SIZE];
    flat_parser_scan_name(p, name);
    if (strcmp(name, "pi") == 0)
        return flat_node_new(p->kernel, FLAT_PI, NULL, NULL);
    if (p->mode == FLAT_IN_RADIUS && strcmp(name, "r") == 0)
        return flat_node_new(p->kernel, FLAT_RADIUS, NULL, NULL);
    if (p->mode == FLAT_IN_COORDINATES && *name == 'x')
        return parse_coordinate(p, place, name);
    if (p->parameter && strcmp(name, p->parameter_name) == 0)
        return p->parameter;
    if (p->scale && strcmp(name, "l") == 0)
        return p->scale;
    for (size_t i = 0; p->mode == FLAT_IN_KERNEL && i < flat_family_count; i++)
        if (strcmp(name, flat_families[i].name) == 0)
            return flat_parse_family(p, place, flat_families + i);
    for (const flat_form *form = flat_forms; p->mode == FLAT_IN_KERNEL && form->name; form++)
        if (strcmp(name, form->name) == 0)
            return form->parse(p, place, form->type);
    for (int f = 0; f < NO_FUNCTION; f++)
        if (strcmp(name, function_name(f)) == 0)
            return parse_call(p, place, f);
    return unknown_name(p, place, name);
}
