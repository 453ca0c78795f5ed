#include "kernel/syntax/formula.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/support.h"
#include "kernel/syntax/parser.h"

void flat_formula_free(flat_formula *formula)
{
    if (!formula)
        return;
    flat_kernel_free(formula->owner);
    flint_free(formula->columns);
    flint_free(formula);
}

/* R joins the words of a name by points, and bytes past ASCII are letters of other alphabets. */
bool flat_parser_starts_column(const flat_parser *p, char c)
{
    return p->names && (isalpha((unsigned char) c) || c == '_' || (unsigned char) c > 127);
}

static slong match(slong *found, const flat_parser *p, size_t length,
                   int (*compare)(const char *, const char *, size_t))
{
    slong matches = 0;
    for (slong k = 0; p->names[k]; k++)
        if (compare(p->names[k], p->cursor, length) == 0 && !p->names[k][length])
        {
            *found = k;
            matches++;
        }
    return matches;
}

const flat_node *flat_parse_column(flat_parser *p)
{
    const char *end = p->cursor;
    while (flat_parser_starts_column(p, *end) || isdigit((unsigned char) *end) || *end == '.')
        end++;
    if (!p->names || end[strspn(end, " \t")] == '(')
        return nullptr;
    size_t length = (size_t) (end - p->cursor);
    slong column, k = 0, matches = match(&column, p, length, strncmp);
    matches = matches ? matches : match(&column, p, length, strncasecmp);
    if (matches != 1)
        return matches ? flat_parser_fail(p, p->cursor, FLAT_INPUT,
                                          "more than one column has this name")
                       : nullptr;
    flat_formula *f = p->formula;
    while (k < f->column_count && f->columns[k] != column)
        k++;
    if (k == f->column_count)
    {
        f->columns = flat_grow(f->columns, k, sizeof(slong));
        f->columns[f->column_count++] = column;
    }
    flat_node *node = flat_node_new(p->kernel, FLAT_COORDINATE, nullptr, nullptr);
    node->position = f->dim + k;
    p->cursor = end;
    return node;
}

flat_status flat_formula_parse_named(flat_formula **res, const char *text, slong dim,
                                     const char *const *names, flat_error *err)
{
    flat_formula *f = flat_alloc(1, sizeof *f);
    *f = (flat_formula){flat_alloc(1, sizeof(flat_kernel)), dim};
    f->owner->text = flat_trimmed(text, strlen(text));
    flat_parser p = {f->owner,       text,         text,       .mode = FLAT_IN_COORDINATES,
                     .names = names, .formula = f, .dim = dim, .depth = 1,
                     .err = err};
    f->owner->root = flat_parse_sum(&p);
    if (flat_parser_peek(&p))
        flat_parser_fail(&p, p.cursor, FLAT_INPUT, "expected an operator (+ - * / ^) or the end");
    *res = p.status == FLAT_OK ? f : nullptr;
    if (p.status != FLAT_OK)
        flat_formula_free(f);
    return p.status;
}

flat_status flat_formula_parse(flat_formula **res, const char *text, slong dim, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, text);
    if (dim < 1 || dim > FLAT_MAX_DIMENSION)
        return FLAT_FAIL(err, FLAT_INPUT, "the points need 1 to %d coordinates",
                         FLAT_MAX_DIMENSION);
    return flat_formula_parse_named(res, text, dim, nullptr, err);
}
