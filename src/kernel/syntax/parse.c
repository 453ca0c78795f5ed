#include <ctype.h>
#include <math.h>
#include <string.h>

#include <flatlimit/number.h>
#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/support.h"
#include "kernel/syntax/parser.h"
#include "number/exact.h"

static constexpr int CONSTANT_PRECISION = 2048;

const flat_node *flat_parser_fail(flat_parser *p, const char *place, flat_status status,
                                  const char *format, ...)
{
    if (p->status != FLAT_OK)
        return nullptr;
    va_list arguments;
    va_start(arguments, format);
    char *cause = flat_vformat(format, arguments);
    va_end(arguments);
    p->status = FLAT_FAIL(p->err, status, "column %ld of \"%.70s%s\": %s", place - p->text + 1,
                          p->text, strlen(p->text) > 70 ? ".." : "", cause);
    flint_free(cause);
    return nullptr;
}

const flat_node *flat_parser_too_long(flat_parser *p, const char *place)
{
    return flat_parser_fail(p, place, FLAT_LIMIT, "an expression has at most %d operations",
                            FLAT_MAX_OPERATIONS);
}

char flat_parser_peek(flat_parser *p)
{
    while (isspace((unsigned char) *p->cursor))
        p->cursor++;
    return *p->cursor;
}

bool flat_parser_accept(flat_parser *p, char c)
{
    bool found = flat_parser_peek(p) == c;
    p->cursor += found;
    return found;
}

bool flat_parser_expect(flat_parser *p, char c)
{
    return flat_parser_accept(p, c) ||
           flat_parser_fail(p, p->cursor, FLAT_INPUT, "expected \"%c\" or an operator", c);
}

const flat_node *flat_parser_negate(flat_parser *p, const flat_node *a)
{
    return flat_node_binary(p->kernel, FLAT_MUL, flat_node_fraction(p->kernel, -1, 1), a);
}

const flat_node *flat_parser_power(flat_parser *p, const flat_node *a, slong above, ulong below)
{
    return flat_node_binary(p->kernel, FLAT_POW, a, flat_node_fraction(p->kernel, above, below));
}

const flat_node *flat_parser_settle(flat_parser *p, const char *place, const flat_node *constant)
{
    flat_value value;
    flat_value_init(&value);
    flat_node_constant(&value, constant, CONSTANT_PRECISION);
    if (!flat_value_is_finite(&value))
        constant = flat_parser_fail(p, place, FLAT_INPUT, "this constant is undefined");
    else if (!value.exact && FLINT_ABS(flat_ball_exponent(value.ball)) > 4 * FLAT_MAX_EXPONENT &&
             !arb_contains_zero(value.ball))
        constant = flat_parser_fail(p, place, FLAT_LIMIT, "this constant is beyond 10^(+-%d)",
                                    FLAT_MAX_EXPONENT);
    else if (p->as_double && !constant->free)
    {
        if (!value.exact)
            arf_get_fmpq(value.rational, arb_midref(value.ball));
        constant = flat_number_round_to_double(value.rational, value.rational, nullptr) == FLAT_OK
                       ? flat_node_number(p->kernel, value.rational)
                       : flat_parser_fail(p, place, FLAT_INPUT, "too large for a double");
    }
    flat_value_clear(&value);
    return constant;
}

static bool is_kernel(const flat_parser *p, const flat_node *node)
{
    return node->varies && p->mode == FLAT_IN_KERNEL;
}

/* Joins two operands. A constant that meets a kernel is an amplitude. */
static const flat_node *join(flat_parser *p, const char *place, flat_node_type type,
                             const flat_node *a, const flat_node *b)
{
    if (!a || !b)
        return nullptr;
    if (a->size + b->size > FLAT_MAX_OPERATIONS)
        return flat_parser_too_long(p, place);
    if (type != FLAT_POW && is_kernel(p, a) && !b->varies)
        b = flat_parser_settle(p, place, b);
    else if (is_kernel(p, b) && !a->varies)
        a = flat_parser_settle(p, place, a);
    return a && b ? flat_node_binary(p->kernel, type, a, b) : nullptr;
}

static const flat_node *parse_number(flat_parser *p)
{
    const char *place = p->cursor;
    const flat_node *node;
    fmpq_t x;
    fmpq_init(x);
    flat_status status = flat_number_scan(x, &p->cursor);
    if (status == FLAT_OK)
        node = flat_node_number(p->kernel, x);
    else if (status == FLAT_LIMIT)
        node = flat_parser_fail(p, place, status, "the exponent is past the limit of %d",
                                FLAT_MAX_EXPONENT);
    else
        node = flat_parser_fail(p, place, status, "expected a number, a name or \"(\"");
    fmpq_clear(x);
    return node;
}

static bool parse_real(double *res, flat_parser *p, const flat_node **node)
{
    bool negative = flat_parser_accept(p, '-');
    flat_parser_peek(p);
    *node = parse_number(p);
    *node = *node && negative ? flat_parser_negate(p, *node) : *node;
    *res = *node ? fmpq_get_d((*node)->number) : NAN;
    return *node;
}

/* ~START or ~START[LOW,HIGH]. */
static const flat_node *parse_parameter(flat_parser *p)
{
    const char *place = p->cursor++;
    const flat_node *start, *bound;
    flat_kernel *k = p->kernel;
    flat_parameter found = {.low = NAN, .high = NAN, .from = place - p->text, .name = p->role};
    if (!p->allow_free)
        return flat_parser_fail(
            p, place, FLAT_INPUT,
            "~ marks a free parameter, which only fit and regress --gradient take");
    if (k->parameter_count == FLAT_MAX_PARAMETERS)
        return flat_parser_fail(p, place, FLAT_LIMIT, "at most %d parameters can be free",
                                FLAT_MAX_PARAMETERS);
    if (!parse_real(&found.start, p, &start))
        return nullptr;
    p->cursor += *p->cursor == '[';
    if (p->cursor[-1] == '[' && !(parse_real(&found.low, p, &bound) && flat_parser_expect(p, ',') &&
                                  parse_real(&found.high, p, &bound) && flat_parser_expect(p, ']')))
        return nullptr;
    if (found.start < found.low || found.start > found.high || found.low == found.high ||
        fabs(found.start) > 1e100 || (fabs(found.start) < 1e-100 && !fmpq_is_zero(start->number)))
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "a start lies between its bounds, as in ~0.5[0.1,10], and within "
                                "10^(+-100)");
    flat_node *node = flat_node_new(k, FLAT_PARAMETER, nullptr, nullptr);
    fmpq_set(node->number, start->number);
    if (p->as_double)
        flat_number_round_to_double(node->number, node->number, nullptr);
    found.to = p->cursor - p->text;
    k->parameters = flat_grow(k->parameters, k->parameter_count, sizeof found);
    k->parameters[node->position = k->parameter_count++] = found;
    return node;
}

static const flat_node *parse_atom(flat_parser *p)
{
    if (flat_parser_peek(p) == '~')
        return parse_parameter(p);
    const flat_node *column =
        flat_parser_starts_column(p, *p->cursor) ? flat_parse_column(p) : nullptr;
    if (column || p->status != FLAT_OK)
        return column;
    if (isalpha((unsigned char) flat_parser_peek(p)))
        return flat_parse_name(p);
    if (!flat_parser_accept(p, '('))
        return parse_number(p);
    const flat_node *inner = flat_parse_sum(p);
    return inner && flat_parser_expect(p, ')') ? inner : nullptr;
}

static const flat_node *parse_signed(flat_parser *p);

static bool is_natural(const flat_node *node, ulong most)
{
    return node->type == FLAT_NUMBER && fmpz_is_one(fmpq_denref(node->number)) &&
           fmpq_sgn(node->number) >= 0 && fmpq_cmp_ui(node->number, most) <= 0;
}

static const flat_node *parse_power(flat_parser *p)
{
    const flat_node *base = parse_atom(p);
    bool stars = flat_parser_peek(p) == '*' && p->cursor[1] == '*';
    const char *place = p->cursor;
    if (!base || (!stars && *place != '^'))
        return base;
    p->cursor += 1 + stars;
    const flat_node *power = parse_signed(p);
    if (power && (is_kernel(p, base) || is_kernel(p, power)) && !is_natural(power, FLAT_MAX_POWER))
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "the power of a kernel is a whole number from 0 to %d; for other "
                                "powers use radial(FORMULA)",
                                FLAT_MAX_POWER);
    if (power && (base->differentiates || power->differentiates) &&
        !is_natural(power, FLAT_MAX_POWER))
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "the power of a derivative is a small whole number");
    return join(p, place, FLAT_POW, base, power);
}

static const flat_node *parse_signed(flat_parser *p)
{
    const flat_node *node;
    if (++p->depth > FLAT_MAX_NESTING)
        node = flat_parser_fail(p, p->cursor, FLAT_LIMIT, "nested deeper than the limit of %d",
                                FLAT_MAX_NESTING);
    else if (flat_parser_accept(p, '-'))
    {
        node = parse_signed(p);
        node = node ? flat_parser_negate(p, node) : nullptr;
    }
    else
        node = flat_parser_accept(p, '+') ? parse_signed(p) : parse_power(p);
    p->depth--;
    return node;
}

static const flat_node *parse_product(flat_parser *p)
{
    const flat_node *node = parse_signed(p);
    while (node && (flat_parser_peek(p) == '*' || *p->cursor == '/'))
    {
        const char *place = p->cursor++;
        const flat_node *factor = parse_signed(p);
        if (factor && *place == '/' && is_kernel(p, factor))
            return flat_parser_fail(p, place, FLAT_INPUT,
                                    "cannot divide by a kernel; use radial(FORMULA)");
        if (factor && *place == '/' && factor->differentiates)
            return flat_parser_fail(p, place, FLAT_INPUT, "cannot divide by a derivative");
        if (factor && *place == '/' && factor->type == FLAT_NUMBER && fmpq_is_zero(factor->number))
            return flat_parser_fail(p, place, FLAT_INPUT, "division by zero");
        if (factor && *place == '/')
            factor = flat_parser_power(p, factor, -1, 1);
        node = join(p, place, FLAT_MUL, node, factor);
    }
    return node;
}

static const flat_node *note_term(flat_parser *p, const char *start, const flat_node *term)
{
    flat_kernel *k = p->kernel;
    if (!term || p->depth > 0)
        return term;
    k->terms = flat_grow(k->terms, k->term_count, sizeof(flat_summand));
    k->terms[k->term_count++] =
        (flat_summand){term->varies ? term : flat_parser_settle(p, start, term),
                       flat_trimmed(start, (size_t) (p->cursor - start))};
    return p->status == FLAT_OK ? term : nullptr;
}

const flat_node *flat_parse_sum(flat_parser *p)
{
    const char *start = p->cursor;
    const flat_node *node = note_term(p, start, parse_product(p));
    while (node && (flat_parser_peek(p) == '+' || *p->cursor == '-'))
    {
        const char *place = p->cursor++;
        const flat_node *term = parse_product(p);
        if (term && *place == '-')
            term = flat_parser_negate(p, term);
        node = join(p, place, FLAT_ADD, node, note_term(p, place + (*place == '+'), term));
    }
    return node;
}

const flat_node *flat_parse_in(flat_parser *p, flat_parser_mode mode)
{
    flat_parser_mode before = p->mode;
    p->mode = mode;
    const flat_node *node = flat_parse_sum(p);
    p->mode = before;
    return node;
}

const flat_node *flat_parse_formula(flat_kernel *kernel, const char *text,
                                    const flat_binding *bindings)
{
    /* Only a sum at depth 0 has its operands noted as the kernel's terms. */
    return flat_parse_sum(&(flat_parser){kernel, text, text, .mode = FLAT_IN_RADIUS,
                                         .bindings = bindings, .depth = 1});
}

static flat_status parse_kernel(flat_kernel **res, const char *text, flat_parser p)
{
    flat_kernel *kernel = p.kernel = flat_alloc(1, sizeof *kernel);
    p.text = p.cursor = text;
    kernel->text = flat_trimmed(text, strlen(text));
    kernel->root = flat_parse_sum(&p);
    if (kernel->root && flat_parser_peek(&p))
        flat_parser_fail(&p, p.cursor, FLAT_INPUT, "expected an operator (+ - * / ^) or the end");
    if (kernel->root && !kernel->root->varies)
    {
        /* Rounded as a whole, a constant is no longer the sum of its rounded terms. */
        kernel->root = flat_parser_settle(&p, text, kernel->root);
        while (kernel->term_count > 0)
            flint_free(kernel->terms[--kernel->term_count].text);
        note_term(&p, text, kernel->root);
    }
    *res = p.status == FLAT_OK ? kernel : nullptr;
    if (p.status == FLAT_OK)
        flat_kernel_label_parameters(kernel);
    else
        flat_kernel_free(kernel);
    return p.status;
}

flat_status flat_kernel_parse(flat_kernel **res, const char *text, bool as_double, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, text);
    return parse_kernel(res, text, (flat_parser){.as_double = as_double, .err = err});
}

flat_status flat_kernel_parse_free(flat_kernel **res, const char *text, bool as_double,
                                   flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, text);
    return parse_kernel(res, text,
                        (flat_parser){.as_double = as_double, .allow_free = true, .err = err});
}

flat_status flat_kernel_parse_rescaled(flat_kernel **res, const char *text, const fmpq *rescaling,
                                       flat_error *err)
{
    return parse_kernel(res, text,
                        (flat_parser){.as_double = true, .rescaling = rescaling, .err = err});
}
