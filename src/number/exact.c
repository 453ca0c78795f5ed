/* Exact numbers as text, in both directions. */
#include <ctype.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include <flatlimit/number.h>
#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/support.h"
#include "number/exact.h"

static constexpr int POSITIONAL_BELOW = 16;
#define FIVES_IN_A_WORD (FLINT_BITS * 3 / 7)

static bool is_digit(char c, int base)
{
    return base == 16 ? isxdigit((unsigned char) c) : isdigit((unsigned char) c);
}

/* Reads digits with an optional point as an integer, and counts those after the point. */
static const char *scan_mantissa(fmpz_t res, slong *places, const char *text, int base)
{
    const char *end = text, *point = nullptr;
    for (; is_digit(*end, base) || (*end == '.' && !point); end++)
        if (*end == '.')
            point = end;
    if (end - text == (point ? 1 : 0))
        return nullptr;
    char *digits = flat_alloc(end - text + 1, 1), *next = digits;
    for (const char *c = text; c < end; c++)
        if (c != point)
            *next++ = *c;
    fmpz_set_str(res, digits, base);
    flint_free(digits);
    *places = point ? end - point - 1 : 0;
    return end;
}

/* The same in one word, or NULL unless it is a short decimal. */
static const char *scan_short_mantissa(ulong *res, slong *places, const char *text)
{
    const char *end = text, *point = nullptr;
    ulong value = 0;
    for (; (*end >= '0' && *end <= '9') || (*end == '.' && !point); end++)
        if (*end == '.')
            point = end;
        else if (value >= UWORD_MAX / 10)
            return nullptr;
        else
            value = 10 * value + (ulong) (*end - '0');
    *res = value;
    *places = point ? end - point - 1 : 0;
    return end - text == (point ? 1 : 0) ? nullptr : end;
}

/* res = mantissa / 10^places, in lowest terms without a common divisor being sought. */
static void set_short_decimal(fmpq_t res, ulong mantissa, slong places)
{
    slong twos = places, fives = places;
    ulong power = 1;
    for (; twos > 0 && mantissa % 2 == 0; twos--)
        mantissa /= 2;
    for (; fives > 0 && mantissa % 5 == 0; fives--)
        mantissa /= 5;
    while (fives-- > 0)
        power *= 5;
    fmpz_set_ui(fmpq_numref(res), mantissa);
    fmpz_set_ui(fmpq_denref(res), power);
    fmpz_mul_2exp(fmpq_denref(res), fmpq_denref(res), (ulong) twos);
}

flat_status flat_number_scan(fmpq_t res, const char **cursor)
{
    bool hex = (*cursor)[0] == '0' && ((*cursor)[1] == 'x' || (*cursor)[1] == 'X');
    slong places, exponent = 0;
    ulong word = 0;
    const char *end = hex ? nullptr : scan_short_mantissa(&word, &places, *cursor);
    bool is_short = end;
    fmpq_set_ui(res, word, 1);
    if (!is_short)
        end = scan_mantissa(fmpq_numref(res), &places, *cursor + (hex ? 2 : 0), hex ? 16 : 10);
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
    if (is_short && places >= exponent && places - exponent <= FIVES_IN_A_WORD)
    {
        set_short_decimal(res, word, places - exponent);
        return FLAT_OK;
    }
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
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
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

/* Writes x so that it ends before `end`, and returns its start. */
static char *write_word(char *end, ulong x)
{
    do
        *--end = (char) ('0' + x % 10);
    while (x /= 10);
    return end;
}

/* The sign, and the digits with a point after `whole` of them. Zeros fill any gap up to the point.
 */
static char *place_point(bool negative, const char *digits, slong length, slong whole,
                         const char *suffix)
{
    slong before = FLINT_MAX(1 - whole, 0), count = before + FLINT_MAX(length, whole);
    size_t extra = strlen(suffix) + 1;
    char *text = flint_malloc((size_t) (negative + count + 1) + extra), *next = text;
    if (negative)
        *next++ = '-';
    for (slong i = -before; i < count - before; i++)
    {
        if (i == whole)
            *next++ = '.';
        *next++ = (char) (i >= 0 && i < length ? digits[i] : '0');
    }
    memcpy(next, suffix, extra);
    return text;
}

static char *lay_out(bool negative, const char *digits, slong length, const fmpz_t exponent,
                     slong positional_below)
{
    if (fmpz_cmp_si(exponent, -4) >= 0 && fmpz_cmp_si(exponent, positional_below) < 0)
        return place_point(negative, digits, length, fmpz_get_si(exponent) + 1, "");
    char *suffix = flint_malloc(fmpz_sizeinbase(exponent, 10) + 3);
    *suffix = 'e';
    fmpz_get_str(suffix + 1, 10, exponent);
    char *text = place_point(negative, digits, length, 1, suffix);
    flint_free(suffix);
    return text;
}

static char *lay_out_word(bool negative, ulong mantissa, const fmpz_t exponent,
                          slong positional_below)
{
    char buffer[FLINT_BITS / 3], *digits = write_word(buffer + sizeof buffer, mantissa);
    return lay_out(negative, digits, buffer + sizeof buffer - digits, exponent, positional_below);
}

char *flat_number_layout(const fmpz_t mantissa, const fmpz_t exponent, slong positional_below)
{
    if (!COEFF_IS_MPZ(*mantissa))
        return lay_out_word(*mantissa < 0, (ulong) FLINT_ABS(*mantissa), exponent,
                            positional_below);
    char *signed_digits = fmpz_get_str(nullptr, 10, mantissa);
    bool negative = fmpz_sgn(mantissa) < 0;
    char *text = lay_out(negative, signed_digits + negative,
                         (slong) strlen(signed_digits) - negative, exponent, positional_below);
    flint_free(signed_digits);
    return text;
}

/* NULL unless x is a decimal whose digits fit in a word. */
static char *short_decimal_text(const fmpq_t x)
{
    if (fmpq_is_zero(x) || !fmpz_fits_si(fmpq_numref(x)) || !fmpz_abs_fits_ui(fmpq_denref(x)))
        return nullptr;
    slong numerator = fmpz_get_si(fmpq_numref(x)), twos = (slong) fmpz_val2(fmpq_denref(x)),
          fives = 0;
    ulong mantissa = numerator < 0 ? -(ulong) numerator : (ulong) numerator;
    ulong rest = fmpz_get_ui(fmpq_denref(x)) >> twos;
    for (; rest % 5 == 0; rest /= 5)
        fives++;
    slong places = FLINT_MAX(twos, fives);
    for (slong k = FLINT_MIN(twos, fives); k < places && rest == 1; k++)
        if (ckd_mul(&mantissa, mantissa, twos < fives ? 2 : 5))
            return nullptr;
    if (rest != 1)
        return nullptr;
    for (; mantissa % 10 == 0; mantissa /= 10)
        places--;
    char buffer[FLINT_BITS / 3], *digits = write_word(buffer + sizeof buffer, mantissa);
    slong length = buffer + sizeof buffer - digits;
    return lay_out(numerator < 0, digits, length, &(fmpz){length - 1 - places}, POSITIONAL_BELOW);
}

char *flat_number_text(const fmpq_t x)
{
    FLAT_BEGIN_CALL;
    char *text = short_decimal_text(x);
    if (text)
        return text;
    fmpz_t rest, factor, mantissa, exponent;
    fmpz_init(rest);
    fmpz_init_set_ui(factor, 5);
    fmpz_init(mantissa);
    fmpz_init(exponent);
    slong twos = (slong) fmpz_val2(fmpq_denref(x));
    fmpz_tdiv_q_2exp(rest, fmpq_denref(x), (ulong) twos);
    slong fives = fmpz_remove(rest, rest, factor), places = FLINT_MAX(twos, fives);
    if (fmpq_is_zero(x) || !fmpz_is_one(rest))
        text = fmpq_get_str(nullptr, 10, x);
    else
    {
        fmpz_set_ui(factor, 10);
        fmpz_pow_ui(mantissa, factor, (ulong) places);
        fmpz_mul(mantissa, mantissa, fmpq_numref(x));
        fmpz_divexact(mantissa, mantissa, fmpq_denref(x));
        places -= fmpz_remove(mantissa, mantissa, factor);
        fmpz_abs(rest, mantissa);
        fmpz_set_si(exponent, fmpz_flog_ui(rest, 10) - places);
        text = flat_number_layout(mantissa, exponent, POSITIONAL_BELOW);
    }
    fmpz_clear(rest);
    fmpz_clear(factor);
    fmpz_clear(mantissa);
    fmpz_clear(exponent);
    return text;
}
