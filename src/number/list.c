/* Lists and log-spaced sweeps of exact numbers. */
#include <string.h>

#include <flatlimit/number.h>
#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/support.h"

static constexpr int SWEEP_DIGITS = 6;

void flat_list_init(flat_list *list)
{
    *list = (flat_list){nullptr, 0};
}

void flat_list_clear(flat_list *list)
{
    for (slong i = 0; i < list->count; i++)
        fmpq_clear(list->values + i);
    flint_free(list->values);
    flat_list_init(list);
}

void flat_list_append(flat_list *list, const fmpq_t x)
{
    FLAT_BEGIN_CALL;
    list->values = flat_grow(list->values, list->count, sizeof(fmpq));
    fmpq_init(list->values + list->count);
    fmpq_set(list->values + list->count++, x);
}

static flat_status append_split(flat_list *list, const char *text, const char *separator,
                                flat_status (*append)(flat_list *, const char *, flat_error *),
                                flat_error *err)
{
    for (;; text++)
    {
        size_t length = strcspn(text, separator);
        char *item = flat_trimmed(text, length);
        flat_status status = append(list, item, err);
        flint_free(item);
        text += length;
        if (status != FLAT_OK || !*text)
            return status;
    }
}

static flat_status append_number(flat_list *list, const char *text, flat_error *err)
{
    fmpq_t x;
    fmpq_init(x);
    flat_status status = flat_number_parse(x, text, err);
    if (status == FLAT_OK)
        flat_list_append(list, x);
    fmpq_clear(x);
    return status;
}

/* Appends first (last/first)^(step/steps), rounded. */
static flat_status append_between(flat_list *list, const fmpq_t first, const fmpq_t last,
                                  slong step, slong steps, flat_error *err)
{
    const slong prec = 512; /* far past the tie tolerance, so the rounding is decided */
    fmpq_t ratio;
    arb_t value, factor;
    fmpq_init(ratio);
    arb_init(value);
    arb_init(factor);
    fmpq_div(ratio, last, first);
    arb_set_fmpq(factor, ratio, prec);
    fmpq_set_si(ratio, step, (ulong) steps);
    arb_pow_fmpq(factor, factor, ratio, prec);
    arb_set_fmpq(value, first, prec);
    arb_mul(value, value, factor, prec);
    arb_get_mid_arb(value, value);
    char *text = flat_decimal_significant(value, SWEEP_DIGITS);
    flat_status status = append_number(list, text ? text : "", err);
    flint_free(text);
    fmpq_clear(ratio);
    arb_clear(value);
    arb_clear(factor);
    return status;
}

static flat_status append_sweep(flat_list *list, const flat_list *parts, const char *text,
                                flat_error *err)
{
    const fmpq *first = parts->values, *last = first + 1, *count = first + 2;
    if (parts->count != 3 || fmpq_sgn(first) <= 0 || fmpq_sgn(last) <= 0 ||
        !fmpz_is_one(fmpq_denref(count)) || fmpq_cmp_ui(count, 2) < 0)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "\"%.60s\" is not a sweep; write FROM:TO:COUNT with positive ends and a "
                         "count of at least 2, like 1:1e-12:25",
                         text);
    if (fmpq_cmp_ui(count, FLAT_MAX_SWEEP) > 0)
        return FLAT_FAIL(err, FLAT_LIMIT, "a sweep has at most %d values", FLAT_MAX_SWEEP);
    flat_status status = FLAT_OK;
    slong steps = fmpz_get_si(fmpq_numref(count)) - 1;
    flat_list_append(list, first);
    for (slong step = 1; step < steps && status == FLAT_OK; step++)
        status = append_between(list, first, last, step, steps, err);
    flat_list_append(list, last);
    return status;
}

static flat_status append_item(flat_list *list, const char *text, flat_error *err)
{
    flat_list parts;
    flat_list_init(&parts);
    flat_status status = append_split(&parts, text, ":", append_number, err);
    if (status == FLAT_OK && parts.count == 1)
        flat_list_append(list, parts.values);
    else if (status == FLAT_OK)
        status = append_sweep(list, &parts, text, err);
    flat_list_clear(&parts);
    if (status == FLAT_OK && list->count > FLAT_MAX_SWEEP)
        return FLAT_FAIL(err, FLAT_LIMIT, "a list has at most %d values", FLAT_MAX_SWEEP);
    return status;
}

flat_status flat_list_parse(flat_list *list, const char *text, flat_error *err)
{
    FLAT_ENTER(err, list, text);
    return append_split(list, text, ",", append_item, err);
}
