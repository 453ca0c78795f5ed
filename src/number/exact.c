/* Exact numbers as text, in both directions. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <flatlimit/number.h>
#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/support.h"
#include "number/exact.h"

static bool is_digit(char c, int base)
{
    return base == 16 ? isxdigit((unsigned char) c) : isdigit((unsigned char) c);
}

/* Reads digits with an optional point as an integer, and counts those after the point. */
static const char *scan_mantissa(fmpz_t res, slong *places, const char *text, int base)
{
    const char *end = text, *point = NULL;
    for (; is_digit(*end, base) || (*end == '.' && !point); end++)
        if (*end == '.')
            point = end;
    if (end - text == (point ? 1 : 0))
        return NULL;
    char *digits = flat_alloc(end - text + 1, 1), *next = digits;
    for (const char *c = text; c < end; c++)
        if (c != point)
            *next++ = *c;
    fmpz_set_str(res, digits, base);
    flint_free(digits);
    *places = point ? end - point - 1 : 0;
    return end;
}

flat_status flat_number_scan(fmpq_t res, const char **cursor)
{
    bool hex = (*cursor)[0] == '0' && tolower((unsigned char) (*cursor)[1]) == 'x';
    slong places, exponent = 0;
    fmpq_one(res);
    const char *end =
        scan_mantissa(fmpq_numref(res), &places, *cursor + (hex ? 2 : 0), hex ? 16 : 10);
    if (!end)
        return FLAT_INPUT;
    if (*end && strchr(hex ? "pP" : "eEdD", *end) &&
        is_digit(end[end[1] == '+' || end[1] == '-' ? 2 : 1], 10))
    {
        char *after;
        exponent = strtol(end + 1, &after, 10);
        end = after;
    }
    *cursor = end;
    if (exponent > FLAT_MAX_EXPONENT || exponent < -FLAT_MAX_EXPONENT)
        return FLAT_LIMIT;
    fmpq_t scale;
    fmpq_init(scale);
    fmpq_set_si(scale, hex ? 2 : 10, 1);
    fmpq_pow_si(scale, scale, exponent - (hex ? 4 : 1) * places);
    fmpq_mul(res, res, scale);
    fmpq_clear(scale);
    return FLAT_OK;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

flat_status flat_number_parse(fmpq_t res, const char *text, flat_error *err)
{
    FLAT_ENTER(err, res, text);
    static const char typeset_minus[] = "\xE2\x88\x92";
    const char *cursor = skip_blanks(text);
    bool typeset = strncmp(cursor, typeset_minus, 3) == 0, negative = typeset || *cursor == '-';
    cursor += typeset ? 3 : negative || *cursor == '+';
    flat_status status = flat_number_scan(res, &cursor);
    if (status == FLAT_OK && *cursor == '/')
    {
        fmpq_t divisor;
        fmpq_init(divisor);
        cursor++;
        status = flat_number_scan(divisor, &cursor);
        if (status == FLAT_OK && fmpq_is_zero(divisor))
            status = FLAT_INPUT;
        if (status == FLAT_OK)
            fmpq_div(res, res, divisor);
        fmpq_clear(divisor);
    }
    if (status == FLAT_INPUT || *skip_blanks(cursor))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "\"%.60s\" is not a number; write it like 0.25, 1e-3 or 1/4", text);
    if (status == FLAT_LIMIT)
        return FLAT_FAIL(err, FLAT_LIMIT, "the exponent of \"%.60s\" is past the limit of %d", text,
                         FLAT_MAX_EXPONENT);
    if (negative)
        fmpq_neg(res, res);
    return FLAT_OK;
}

char *flat_number_layout(const fmpz_t mantissa, const fmpz_t exponent, slong positional_below)
{
    char *signed_digits = fmpz_get_str(NULL, 10, mantissa), *text;
    int sign = fmpz_sgn(mantissa) < 0;
    const char *digits = signed_digits + sign;
    int length = (int) strlen(digits);
    if (fmpz_cmp_si(exponent, -4) < 0 || fmpz_cmp_si(exponent, positional_below) >= 0)
    {
        char *power = fmpz_get_str(NULL, 10, exponent);
        text = flat_format("%.*s%s%se%s", sign + 1, signed_digits, length > 1 ? "." : "",
                           digits + 1, power);
        flint_free(power);
    }
    else
    {
        int whole = (int) fmpz_get_si(exponent) + 1;
        if (whole <= 0)
            text = flat_format("%s0.%.*s%s", sign ? "-" : "", -whole, "000", digits);
        else if (whole >= length)
            text = flat_format("%s%.*d", signed_digits, whole - length, 0);
        else
            text = flat_format("%.*s.%s", sign + whole, signed_digits, digits + whole);
    }
    flint_free(signed_digits);
    return text;
}

char *flat_number_text(const fmpq_t x)
{
    FLAT_BEGIN_CALL;
    fmpz_t rest, factor, mantissa, exponent;
    char *text;
    fmpz_init(rest);
    fmpz_init_set_ui(factor, 5);
    fmpz_init(mantissa);
    fmpz_init(exponent);
    slong twos = (slong) fmpz_val2(fmpq_denref(x));
    fmpz_tdiv_q_2exp(rest, fmpq_denref(x), (ulong) twos);
    slong fives = fmpz_remove(rest, rest, factor), places = FLINT_MAX(twos, fives);
    if (fmpq_is_zero(x) || !fmpz_is_one(rest))
        text = fmpq_get_str(NULL, 10, x);
    else
    {
        fmpz_set_ui(factor, 10);
        fmpz_pow_ui(mantissa, factor, (ulong) places);
        fmpz_mul(mantissa, mantissa, fmpq_numref(x));
        fmpz_divexact(mantissa, mantissa, fmpq_denref(x));
        places -= fmpz_remove(mantissa, mantissa, factor);
        fmpz_abs(rest, mantissa);
        fmpz_set_si(exponent, fmpz_flog_ui(rest, 10) - places);
        text = flat_number_layout(mantissa, exponent, 16);
    }
    fmpz_clear(rest);
    fmpz_clear(factor);
    fmpz_clear(mantissa);
    fmpz_clear(exponent);
    return text;
}
