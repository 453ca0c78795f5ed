/* The symbols of differentiation are parsed as variables, and the formula is then multiplied out.
 */
#include "kernel/syntax/operator.h"

#include <string.h>

#include <flatlimit/number.h>
#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/support.h"
#include "kernel/syntax/parser.h"
#include "points/monomials.h"

static void clear_terms(flat_operator *op)
{
    while (op->count > 0)
        flint_free(op->terms[--op->count].exponents);
    flint_free(op->terms);
    op->terms = nullptr;
}

void flat_operator_free(flat_operator *op)
{
    if (!op)
        return;
    clear_terms(op);
    flat_points_clear(&op->box);
    flat_kernel_free(op->owner);
    flint_free(op);
}

bool flat_operator_is_identity(const flat_operator *op)
{
    return !op ||
           (op->count == 1 && op->order == 0 && op->terms->coefficient->type == FLAT_NUMBER &&
            fmpq_is_one(op->terms->coefficient->number));
}

void flat_formula_value(flat_value *res, const flat_node *formula, const fmpq *x, slong prec)
{
    if (!formula->varies)
    {
        flat_node_constant(res, formula, prec);
        return;
    }
    if (formula->type == FLAT_COORDINATE)
    {
        flat_value_set_rational(res, x + FLINT_MAX(formula->position, 0));
        return;
    }
    flat_value right;
    flat_value_init(&right);
    flat_formula_value(res, formula->left, x, prec);
    if (formula->right)
        flat_formula_value(&right, formula->right, x, prec);
    flat_operate(res, formula->type, formula->function, res, formula->right ? &right : nullptr,
                 prec);
    flat_value_clear(&right);
}

/* Adds a term, and takes over its exponents. */
static void add_term(flat_operator *res, flat_parser *p, int *exponents,
                     const flat_node *coefficient)
{
    slong k = 0;
    while (k < res->count &&
           memcmp(res->terms[k].exponents, exponents, (size_t) p->dim * sizeof(int)) != 0)
        k++;
    if (k < res->count)
    {
        coefficient = flat_node_binary(p->kernel, FLAT_ADD, res->terms[k].coefficient, coefficient);
        flint_free(res->terms[k].exponents);
        res->terms[k] = res->terms[--res->count];
    }
    if (flat_monomial_degree(exponents, p->dim) > FLAT_MAX_OPERATOR_ORDER ||
        res->count == FLAT_MAX_OPERATOR_TERMS)
        flat_parser_fail(p, p->text, FLAT_LIMIT, "an operator has at most order %d and %d terms",
                         FLAT_MAX_OPERATOR_ORDER, FLAT_MAX_OPERATOR_TERMS);
    if (coefficient->size > FLAT_MAX_OPERATIONS)
        flat_parser_too_long(p, p->text);
    if (p->status != FLAT_OK ||
        (coefficient->type == FLAT_NUMBER && fmpq_is_zero(coefficient->number)))
    {
        flint_free(exponents);
        return;
    }
    res->terms = flint_realloc(res->terms, (size_t) (res->count + 1) * sizeof *res->terms);
    res->terms[res->count++] = (flat_operator_term){exponents, coefficient};
}

/* Adds the node times a term to res. */
static void multiply_out(flat_operator *res, flat_parser *p, const flat_node *node,
                         flat_operator_term by)
{
    if (p->status != FLAT_OK)
        return;
    if (!node->differentiates || node->type == FLAT_SYMBOL)
    {
        int *exponents = flat_alloc(p->dim, sizeof(int));
        memcpy(exponents, by.exponents, (size_t) p->dim * sizeof(int));
        if (node->differentiates)
            exponents[node->position]++;
        add_term(res, p, exponents,
                 node->differentiates
                     ? by.coefficient
                     : flat_node_binary(p->kernel, FLAT_MUL, by.coefficient, node));
        return;
    }
    if (node->type == FLAT_ADD)
    {
        multiply_out(res, p, node->left, by);
        multiply_out(res, p, node->right, by);
        return;
    }
    flat_operator product = {};
    multiply_out(&product, p, flat_node_fraction(p->kernel, 1, 1), by);
    slong factors = node->type == FLAT_POW ? fmpz_get_si(fmpq_numref(node->right->number)) : 2;
    for (slong k = 0; k < factors; k++)
    {
        flat_operator before = product;
        product = (flat_operator){};
        for (slong i = 0; i < before.count; i++)
            multiply_out(&product, p, k && node->type == FLAT_MUL ? node->right : node->left,
                         before.terms[i]);
        clear_terms(&before);
    }
    for (slong i = 0; i < product.count; i++)
        multiply_out(res, p, flat_node_fraction(p->kernel, 1, 1), product.terms[i]);
    clear_terms(&product);
}

static void parse_derivatives(flat_operator *res, flat_parser *p)
{
    const flat_node *node = flat_parse_sum(p);
    int *none = flat_alloc(p->dim, sizeof(int));
    if (node)
        multiply_out(res, p, node, (flat_operator_term){none, flat_node_fraction(p->kernel, 1, 1)});
    for (slong k = 0; k < res->count; k++)
        res->order = FLINT_MAX(res->order, flat_monomial_degree(res->terms[k].exponents, p->dim));
    if (res->count == 0)
        flat_parser_fail(p, p->text, FLAT_INPUT, "this operator is zero");
    flint_free(none);
}

static bool parse_end(fmpq_t res, flat_parser *p)
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    const flat_node *node = flat_parse_sum(p);
    if (!node || node->type != FLAT_NUMBER)
        return flat_parser_fail(p, place, FLAT_INPUT,
                                "the end of an interval is a rational number");
    fmpq_set(res, node->number);
    return true;
}

static void parse_box(flat_operator *res, flat_parser *p)
{
    flat_points_init(&res->box, 2, p->dim);
    res->corner = (flat_points){1, p->dim, res->box.x};
    for (slong k = 0; k < p->dim && p->status == FLAT_OK; k++)
    {
        fmpq *low = res->box.x + k, *high = low + p->dim;
        bool listed = flat_parser_accept(p, k ? ',' : '(');
        flat_parser_peek(p);
        const char *place = p->cursor;
        if (!listed || !flat_parser_accept(p, '['))
            flat_parser_fail(p, place, FLAT_INPUT,
                             "expected an interval such as [0,1] for axis %ld of %ld", k + 1,
                             p->dim);
        else if (parse_end(low, p) && flat_parser_expect(p, ',') && parse_end(high, p) &&
                 flat_parser_expect(p, ']') && fmpq_cmp(low, high) >= 0)
            flat_parser_fail(p, place, FLAT_INPUT, "this interval is empty");
    }
    if (flat_parser_peek(p) == ',')
        flat_parser_fail(p, p->cursor, FLAT_INPUT, "the points have no axis %ld", p->dim + 1);
    flat_parser_expect(p, ')');
}

flat_status flat_operator_parse(flat_operator **res, const char *text, slong dim, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, text);
    if (dim < 1 || dim > FLAT_MAX_DIMENSION)
        return FLAT_FAIL(err, FLAT_INPUT, "the points need 1 to %d coordinates",
                         FLAT_MAX_DIMENSION);
    flat_operator *op = flat_alloc(1, sizeof *op);
    *op = (flat_operator){flat_alloc(1, sizeof(flat_kernel)), dim};
    op->owner->text = flat_trimmed(text, strlen(text));
    flat_parser p = {op->owner,  text,       text,      .mode = FLAT_IN_OPERATOR,
                     .dim = dim, .depth = 1, .err = err};
    char name[FLAT_NAME_SIZE];
    flat_parser_peek(&p);
    flat_parser_scan_name(&p, name);
    if (strcmp(name, "integral") == 0)
        parse_box(op, &p);
    else
    {
        p.cursor = text;
        parse_derivatives(op, &p);
    }
    if (flat_parser_peek(&p))
        flat_parser_fail(&p, p.cursor, FLAT_INPUT,
                         op->box.count ? "an integral stands alone"
                                       : "expected an operator (+ - * / ^) or the end");
    if (p.status == FLAT_OK)
        *res = op;
    else
        flat_operator_free(op);
    return p.status;
}

flat_status flat_operator_round_box(flat_operator *op, flat_error *err)
{
    flat_status status = op->box.count ? flat_points_round_to_double(&op->box, err) : FLAT_OK;
    if (status != FLAT_OK || !op->box.count)
        return status;
    flint_free(op->owner->text);
    op->owner->text = flat_format("integral(");
    for (slong k = 0; k < op->dim; k++)
    {
        const fmpq *ends[] = {op->box.x + k, op->box.x + op->dim + k};
        for (int side = 0; side < 2; side++)
        {
            char *number = flat_number_text(ends[side]);
            flat_append(&op->owner->text, side ? ",%s]" : "[%s", number);
            flint_free(number);
        }
        flat_append(&op->owner->text, k + 1 < op->dim ? "," : ")");
        if (fmpq_equal(ends[0], ends[1]))
            status =
                FLAT_FAIL(err, FLAT_INPUT, "in doubles the interval of axis %ld is empty", k + 1);
    }
    return status;
}
