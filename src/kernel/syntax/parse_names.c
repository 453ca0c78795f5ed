/* Names in an expression: functions, variables and constants, and which parser takes a kernel. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "core/support.h"
#include "kernel/families/family.h"

void flat_parser_scan_name(flat_parser *p, char name[FLAT_NAME_SIZE])
{
    size_t length = 0;
    for (flat_parser_peek(p); isalnum((unsigned char) *p->cursor) || *p->cursor == '_'; p->cursor++)
        if (length + 1 < FLAT_NAME_SIZE)
            name[length++] = (char) tolower((unsigned char) *p->cursor);
    name[length] = '\0';
}

/* The functions that need no row in flat_functions, and are numbered after those. Those without
 * a formula have an operation. */
static const struct
{
    const char *name, *formula;
    bool binary;
    flat_node_type operation;
} shorthands[] = {{"sqrt", "a^(1/2)"},
                  {"tan", "sin(a)/cos(a)"},
                  {"tanh", "sinh(a)/cosh(a)"},
                  {"abs", "max(a,-a)"},
                  {"max", nullptr, true, FLAT_MAXIMUM},
                  {"min", "-max(-a,-b)", true},
                  {"besselj", nullptr, true, FLAT_BESSEL}};

#define FUNCTIONS (flat_function_count + (int) (sizeof shorthands / sizeof *shorthands))

static const char *function_name(int f)
{
    return f < flat_function_count ? flat_functions[f].name
                                   : shorthands[f - flat_function_count].name;
}

/* J_nu(z) is (z/2)^nu times an entire function of z^2, so the power has all that is singular. */
static const flat_node *bessel_j(flat_kernel *k, const flat_node *nu, const flat_node *z)
{
    const flat_node *entire =
        flat_node_binary(k, FLAT_BESSEL, flat_node_binary(k, FLAT_MUL, z, z), nu);
    return fmpq_is_zero(nu->number) && entire->size <= FLAT_MAX_OPERATIONS
               ? entire
               : flat_parse_formula(
                     k, "(z/2)^nu*f",
                     (flat_binding[]){{"z", z}, {"nu", nu}, {"f", entire}, {nullptr}});
}

static bool is_bessel(int f)
{
    return f >= flat_function_count && shorthands[f - flat_function_count].operation == FLAT_BESSEL;
}

static const flat_node *apply_function(flat_kernel *k, int f, const flat_node *a,
                                       const flat_node *b)
{
    if (is_bessel(f))
        return bessel_j(k, a, b);
    if (f < flat_function_count)
        return flat_node_call(k, (flat_function) f, a);
    const char *formula = shorthands[f - flat_function_count].formula;
    return formula ? flat_parse_formula(k, formula, (flat_binding[]){{"a", a}, {"b", b}, {nullptr}})
                   : flat_node_binary(k, shorthands[f - flat_function_count].operation, a, b);
}

static const flat_node *parse_call(flat_parser *p, const char *place, int f)
{
    if (!flat_parser_accept(p, '('))
        return flat_parser_fail(p, place, FLAT_INPUT, "write the argument of %s in brackets",
                                function_name(f));
    const flat_node *a = is_bessel(f) ? flat_parse_within(p, "the order of besselj",
                                                          (flat_bounds){{-1, 1}, FLAT_MAX_NU})
                                      : flat_parse_sum(p),
                    *b = a;
    if (a && f >= flat_function_count && shorthands[f - flat_function_count].binary)
        b = flat_parser_expect(p, ',') ? flat_parse_sum(p) : nullptr;
    if (!a || !b || !flat_parser_expect(p, ')'))
        return nullptr;
    if (a->differentiates || b->differentiates)
        return flat_parser_fail(p, place, FLAT_INPUT, "%s does not apply to a derivative",
                                function_name(f));
    if ((a->varies || b->varies) && p->mode == FLAT_IN_KERNEL)
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "%s does not apply to a kernel; use radial(FORMULA)",
                                function_name(f));
    const flat_node *call =
        a->size + b->size > FLAT_MAX_OPERATIONS ? nullptr : apply_function(p->kernel, f, a, b);
    return call ? call : flat_parser_too_long(p, place);
}

static void list_name(char *list, size_t size, const char *name)
{
    snprintf(list + strlen(list), size - strlen(list), "%s, ", name);
}

static const flat_node *unknown_name(flat_parser *p, const char *place, const char *name)
{
    static const char *const last[] = {"or a number", "pi, r", "pi, x, x1, x2, ..",
                                       "pi, x, x1, x2, .., d, d1, d2, .., laplacian"};
    bool kernel = p->mode == FLAT_IN_KERNEL;
    if (kernel && strcmp(name, "r") == 0)
        return flat_parser_fail(p, place, FLAT_INPUT, "r is known only inside radial(FORMULA)");
    char known[400] = "";
    for (int i = 0; p->names && p->names[i] && strlen(known) < 100; i++)
        list_name(known, 120, p->names[i]);
    for (int i = 0; kernel ? flat_families[i] != nullptr : i < FUNCTIONS; i++)
        list_name(known, sizeof known, kernel ? flat_families[i]->name : function_name(i));
    for (const flat_construct *c = flat_constructs; kernel && c->name; c++)
        list_name(known, sizeof known, c->name);
    return flat_parser_fail(p, place, FLAT_INPUT, "unknown %s \"%s\"; use one of %s%s",
                            kernel ? "kernel" : "name", name, known, last[p->mode]);
}

static const flat_node *parse_coordinate(flat_parser *p, const char *place, const char *name)
{
    char *end;
    slong axis = strtol(name + 1, &end, 10);
    if (*end || (name[1] && (axis < 1 || axis > FLAT_MAX_DIMENSION)))
        return unknown_name(p, place, name);
    if (p->dim && axis > p->dim)
        return flat_parser_fail(p, place, FLAT_INPUT, "the points have no axis %ld", axis);
    if (p->dim > 1 && axis == 0)
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "the points have %ld axes; write %c1 to %c%ld", p->dim, *name,
                                *name, p->dim);
    flat_node *node =
        flat_node_new(p->kernel, *name == 'd' ? FLAT_SYMBOL : FLAT_COORDINATE, nullptr, nullptr);
    node->position = p->dim ? FLINT_MAX(axis - 1, 0) : axis - 1;
    p->bare_x |= axis == 0;
    return node;
}

static const flat_node *laplacian(flat_parser *p)
{
    const flat_node *sum = nullptr;
    for (slong axis = 0; axis < p->dim; axis++)
    {
        flat_node *symbol = flat_node_new(p->kernel, FLAT_SYMBOL, nullptr, nullptr);
        symbol->position = axis;
        const flat_node *square = flat_parser_power(p, symbol, 2, 1);
        sum = sum ? flat_node_binary(p->kernel, FLAT_ADD, sum, square) : square;
    }
    return sum;
}

const flat_node *flat_parse_name(flat_parser *p)
{
    const char *place = p->cursor;
    char name[FLAT_NAME_SIZE];
    flat_parser_scan_name(p, name);
    if (strcmp(name, "pi") == 0)
        return flat_node_new(p->kernel, FLAT_PI, nullptr, nullptr);
    if (p->mode == FLAT_IN_RADIUS && strcmp(name, "r") == 0)
        return flat_node_new(p->kernel, FLAT_RADIUS, nullptr, nullptr);
    if (p->mode == FLAT_IN_OPERATOR && strcmp(name, "laplacian") == 0)
        return laplacian(p);
    if ((p->mode >= FLAT_IN_COORDINATES && *name == 'x') ||
        (p->mode == FLAT_IN_OPERATOR && *name == 'd'))
        return parse_coordinate(p, place, name);
    for (const flat_binding *b = p->bindings; b && b->name; b++)
        if (strcmp(name, b->name) == 0)
            return b->node;
    for (size_t i = 0; p->mode == FLAT_IN_KERNEL && flat_families[i]; i++)
        if (strcmp(name, flat_families[i]->name) == 0)
            return flat_parse_family(p, place, flat_families[i]);
    for (const flat_construct *c = flat_constructs; p->mode == FLAT_IN_KERNEL && c->name; c++)
        if (strcmp(name, c->name) == 0)
            return c->parse(p, place, c->type);
    for (int f = 0; f < FUNCTIONS; f++)
        if (strcmp(name, function_name(f)) == 0)
            return parse_call(p, place, f);
    return unknown_name(p, place, name);
}
