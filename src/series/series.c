/* The ring operations on series. */
#include "series/series.h"

#include <string.h>

#include <flint/fmpq_poly.h>

#include "core/support.h"

/* Composition with a term of tiny degree would need more powers than this. */
static constexpr int MOST_POWERS = 20000;
/* Shorter series are not worth converting to fmpq_poly for a product. */
static constexpr int LEAST_POLYNOMIAL_TERMS = 6;

static void term_init(flat_term *term)
{
    *term = (flat_term){};
    fmpq_init(term->degree);
    flat_value_init(&term->coefficient);
}

static void term_clear(flat_term *term)
{
    fmpq_clear(term->degree);
    flat_value_clear(&term->coefficient);
}

void flat_series_init(flat_series *s, const flat_series_context *context)
{
    *s = (flat_series){.parity = FLAT_EVEN};
    fmpq_init(s->order);
    fmpq_set_si(s->order, context->order, 1);
}

void flat_series_clear(flat_series *s)
{
    for (slong i = 0; i < s->count; i++)
        term_clear(s->terms + i);
    flint_free(s->terms);
    fmpq_clear(s->order);
}

flat_series *flat_series_new(slong count, const flat_series_context *context)
{
    flat_series *series = flat_alloc(count, sizeof(flat_series));
    for (slong i = 0; i < count; i++)
        flat_series_init(series + i, context);
    return series;
}

void flat_series_free(flat_series *series, slong count)
{
    for (slong i = 0; i < count; i++)
        flat_series_clear(series + i);
    flint_free(series);
}

static void replace(flat_series *res, flat_series *fresh)
{
    flat_series_clear(res);
    *res = *fresh;
}

void flat_series_drop_leading(flat_series *s)
{
    term_clear(s->terms);
    memmove(s->terms, s->terms + 1, (size_t) --s->count * sizeof(flat_term));
}

/* Negative if a is the larger at 0+: a lower degree, or the same with more logarithms. */
static int compare_terms(const flat_term *a, const flat_term *b)
{
    int order = fmpq_cmp(a->degree, b->degree);
    if (order)
        return order;
    return (a->logs < b->logs) - (a->logs > b->logs);
}

/* res += factor b, below the order of res. */
static void add_multiple(flat_series *res, const flat_term *factor, const flat_series *b,
                         slong prec)
{
    flat_term *merged = flint_malloc((size_t) (res->count + b->count + 1) * sizeof(flat_term));
    slong count = 0, old = 0;
    for (const flat_term *term = b->terms; term < b->terms + b->count; term++)
    {
        flat_term next;
        term_init(&next);
        fmpq_add(next.degree, factor->degree, term->degree);
        if (fmpq_cmp(next.degree, res->order) >= 0)
        {
            term_clear(&next);
            break;
        }
        next.logs = factor->logs + term->logs;
        flat_value_mul(&next.coefficient, &factor->coefficient, &term->coefficient, prec);
        while (old < res->count && compare_terms(res->terms + old, &next) < 0)
            merged[count++] = res->terms[old++];
        if (old < res->count && compare_terms(res->terms + old, &next) == 0)
        {
            flat_value_add(&next.coefficient, &next.coefficient, &res->terms[old].coefficient,
                           prec);
            term_clear(res->terms + old++);
        }
        if (flat_value_is_zero(&next.coefficient))
            term_clear(&next);
        else
            merged[count++] = next;
    }
    while (old < res->count)
        merged[count++] = res->terms[old++];
    flint_free(res->terms);
    res->terms = merged;
    res->count = count;
}

static void add_scaled(flat_series *res, const flat_value *factor, const flat_series *b, slong prec)
{
    flat_term term;
    term_init(&term);
    if (factor)
        flat_value_set(&term.coefficient, factor);
    else
        flat_value_set_fraction(&term.coefficient, 1, 1);
    add_multiple(res, &term, b, prec);
    term_clear(&term);
}

static void lower_order(flat_series *s, const fmpq_t order)
{
    if (fmpq_cmp(order, s->order) < 0)
        fmpq_set(s->order, order);
    while (s->count > 0 && fmpq_cmp(s->terms[s->count - 1].degree, s->order) >= 0)
        term_clear(s->terms + --s->count);
}

void flat_series_monomial(flat_series *res, const flat_value *coefficient, slong degree,
                          const flat_series_context *context)
{
    flat_series fresh;
    flat_series_init(&fresh, context);
    fresh.parity = degree % 2 ? FLAT_ODD : FLAT_EVEN;
    if (degree < context->order && !flat_value_is_zero(coefficient))
    {
        fresh.terms = flat_alloc(fresh.count = 1, sizeof(flat_term));
        term_init(fresh.terms);
        fmpq_set_si(fresh.terms->degree, degree, 1);
        flat_value_set(&fresh.terms->coefficient, coefficient);
    }
    replace(res, &fresh);
}

void flat_series_scale(flat_series *res, const flat_series *a, const flat_value *factor,
                       flat_series_context *context)
{
    flat_series fresh;
    flat_series_init(&fresh, context);
    lower_order(&fresh, a->order);
    add_scaled(&fresh, factor, a, context->prec);
    fresh.parity = factor && flat_value_is_zero(factor) ? FLAT_EVEN : a->parity;
    replace(res, &fresh);
}

void flat_series_set(flat_series *res, const flat_series *a, flat_series_context *context)
{
    flat_series_scale(res, a, nullptr, context);
}

void flat_series_add(flat_series *res, const flat_series *a, const flat_series *b,
                     flat_series_context *context)
{
    flat_series sum;
    flat_series_init(&sum, context);
    lower_order(&sum, a->order);
    lower_order(&sum, b->order);
    add_scaled(&sum, nullptr, a, context->prec);
    add_scaled(&sum, nullptr, b, context->prec);
    sum.parity = a->parity == b->parity ? a->parity : FLAT_NO_PARITY;
    replace(res, &sum);
}

/* A lower bound on the degree of the whole function. */
static const fmpq *valuation(const flat_series *s)
{
    return s->count ? s->terms->degree : s->order;
}

/* Writes s as t^valuation times a rational polynomial in t^2, if it is that. */
static bool get_polynomial(fmpq_poly_t res, const flat_series *s)
{
    fmpq_t offset;
    fmpq_init(offset);
    slong length = 0, *places = flat_alloc(s->count, sizeof(slong));
    for (slong i = 0; i < s->count && length >= 0; i++)
    {
        fmpq_sub(offset, s->terms[i].degree, s->terms->degree);
        fmpq_div_2exp(offset, offset, 1);
        bool fits = s->terms[i].coefficient.exact && !s->terms[i].logs &&
                    fmpz_is_one(fmpq_denref(offset)) && fmpq_cmp_si(offset, 2 * s->count) < 0;
        places[i] = fits ? fmpz_get_si(fmpq_numref(offset)) : -2;
        length = places[i] + 1;
    }
    if (length > 0)
    {
        fmpz *common = fmpq_poly_denref(res), *quotient = fmpq_numref(offset);
        fmpq_poly_fit_length(res, length);
        _fmpq_poly_set_length(res, length);
        for (slong i = s->count - 1; i >= 0; i--)
            fmpz_lcm(common, common, fmpq_denref(s->terms[i].coefficient.rational));
        for (slong i = 0; i < s->count; i++)
        {
            fmpz_divexact(quotient, common, fmpq_denref(s->terms[i].coefficient.rational));
            fmpz_mul(fmpq_poly_numref(res) + places[i], quotient,
                     fmpq_numref(s->terms[i].coefficient.rational));
        }
    }
    flint_free(places);
    fmpq_clear(offset);
    return length > 0;
}

/* How many of 0, 1, .., most - 1 lie below x. */
static slong count_below(const fmpq_t x, slong most)
{
    if (fmpq_sgn(x) <= 0 || fmpq_cmp_si(x, most) >= 0)
        return fmpq_sgn(x) <= 0 ? 0 : most;
    fmpz_t count;
    fmpz_init(count);
    fmpz_cdiv_q(count, fmpq_numref(x), fmpq_denref(x));
    slong found = fmpz_get_si(count);
    fmpz_clear(count);
    return found;
}

/* Over common denominators a product takes one gcd for each term, and not one for each pair of
 * terms. False if the series are not long, even and rational. */
static bool add_rational_product(flat_series *res, const flat_series *a, const flat_series *b,
                                 int sign, slong prec)
{
    if (FLINT_MIN(a->count, b->count) < LEAST_POLYNOMIAL_TERMS)
        return false;
    fmpq_poly_t left, right;
    flat_term factor;
    fmpq_poly_init(left);
    fmpq_poly_init(right);
    term_init(&factor);
    bool rational = get_polynomial(left, a) && get_polynomial(right, b);
    if (rational)
    {
        fmpq_add(factor.degree, a->terms->degree, b->terms->degree);
        flat_value_set_fraction(&factor.coefficient, sign, 1);
        fmpq_t room;
        fmpq_init(room);
        fmpq_sub(room, res->order, factor.degree);
        fmpq_div_2exp(room, room, 1);
        fmpq_poly_mullow(left, left, right, count_below(room, left->length + right->length));
        fmpq_clear(room);
        flat_series product = {flat_alloc(left->length, sizeof(flat_term)), left->length};
        for (slong i = 0; i < product.count; i++)
        {
            term_init(product.terms + i);
            fmpq_set_si(product.terms[i].degree, 2 * i, 1);
            fmpq_poly_get_coeff_fmpq(product.terms[i].coefficient.rational, left, i);
        }
        add_multiple(res, &factor, &product, prec);
        fmpq_init(product.order);
        flat_series_clear(&product);
    }
    fmpq_poly_clear(left);
    fmpq_poly_clear(right);
    term_clear(&factor);
    return rational;
}

/* What is unknown of a meets the first term of b, and the reverse, which sets the order. */
static void add_product(flat_series *res, const flat_series *a, const flat_series *b, int sign,
                        slong prec)
{
    flat_term factor;
    term_init(&factor);
    fmpq_add(factor.degree, a->order, valuation(b));
    lower_order(res, factor.degree);
    fmpq_add(factor.degree, b->order, valuation(a));
    lower_order(res, factor.degree);
    const flat_series *shorter = a->count < b->count ? a : b;
    slong count = add_rational_product(res, a, b, sign, prec) ? 0 : shorter->count;
    for (const flat_term *term = shorter->terms; term < shorter->terms + count; term++)
    {
        fmpq_set(factor.degree, term->degree);
        factor.logs = term->logs;
        flat_value_scale(&factor.coefficient, &term->coefficient, sign, 1, prec);
        add_multiple(res, &factor, shorter == a ? b : a, prec);
    }
    term_clear(&factor);
}

static slong words_in_a_term(const flat_series *s)
{
    const flat_value *last = s->count ? &s->terms[s->count - 1].coefficient : nullptr;
    return last && last->exact ? 1 + (slong) fmpq_height_bits(last->rational) / FLINT_BITS : 1;
}

void flat_series_mul(flat_series *res, const flat_series *a, const flat_series *b,
                     flat_series_context *context)
{
    flat_series product;
    flat_series_init(&product, context);
    context->work += a->count * b->count * (words_in_a_term(a) + words_in_a_term(b));
    add_product(&product, a, b, 1, context->prec);
    product.parity = (flat_parity) (a->parity * b->parity);
    replace(res, &product);
}

void flat_series_submul(flat_series *res, const flat_series *a, const flat_series *b,
                        flat_series_context *context)
{
    add_product(res, a, b, -1, context->prec);
    res->parity = FLAT_NO_PARITY;
}

slong flat_series_powers_needed(const flat_series *v, flat_series_context *context)
{
    if (v->count == 0)
        return 1;
    fmpq_t ratio;
    fmpq_init(ratio);
    fmpq_div(ratio, v->order, v->terms->degree);
    slong count = count_below(ratio, MOST_POWERS);
    fmpq_clear(ratio);
    context->failed |= count == MOST_POWERS;
    return count == MOST_POWERS ? 1 : FLINT_MAX(count, 1);
}

void flat_series_compose(flat_series *res, const flat_value *taylor, slong count,
                         const flat_series *v, flat_series_context *context)
{
    flat_series sum, power;
    flat_series_init(&sum, context);
    flat_series_init(&power, context);
    if (fmpq_sgn(v->order) > 0)
        flat_series_monomial(&sum, taylor, 0, context);
    lower_order(&sum, v->order);
    flat_series_set(&power, v, context);
    for (slong k = 1; k < count && power.count > 0; k++)
    {
        add_scaled(&sum, taylor + k, &power, context->prec);
        flat_series_mul(&power, &power, v, context);
    }
    replace(res, &sum);
    flat_series_clear(&power);
}
