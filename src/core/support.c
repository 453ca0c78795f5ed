#include "core/support.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include <flatlimit/report.h>
#include <flatlimit/status.h>

#include "core/call.h"

void flat_error_set(flat_error *err, const char *format, ...)
{
    if (!err)
        return;
    FLAT_BEGIN_CALL;
    /* The old message may be among the arguments. */
    flat_error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void *flat_alloc(slong count, size_t size)
{
    return flint_calloc((size_t) FLINT_MAX(count, 1), size);
}

void *flat_grow(void *items, slong count, size_t size)
{
    if (count & (count - 1))
        return items;
    return flint_realloc(items, (size_t) FLINT_MAX(2 * count, 1) * size);
}

char *flat_vformat(const char *format, va_list arguments)
{
    FLAT_BEGIN_CALL;
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(nullptr, 0, format, again);
    va_end(again);
    char *text = flat_alloc(length + 1, 1);
    vsnprintf(text, (size_t) length + 1, format, arguments);
    return text;
}

char *flat_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = flat_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void flat_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *more = flat_vformat(format, arguments);
    va_end(arguments);
    size_t length = strlen(*text), size = strlen(more) + 1;
    *text = flint_realloc(*text, length + size);
    memcpy(*text + length, more, size);
    flint_free(more);
}

char *flat_trimmed(const char *text, size_t length)
{
    for (; length > 0 && isspace((unsigned char) *text); length--)
        text++;
    while (length > 0 && isspace((unsigned char) text[length - 1]))
        length--;
    return memcpy(flat_alloc((slong) length + 1, 1), text, length);
}

arb_ptr flat_balls_new(slong count)
{
    return _arb_vec_init(FLINT_MAX(count, 1));
}

void flat_balls_free(arb_ptr balls, slong count)
{
    FLAT_BEGIN_CALL;
    if (balls)
        _arb_vec_clear(balls, FLINT_MAX(count, 1));
}

fmpq *flat_rationals_new(slong count)
{
    return _fmpq_vec_init(FLINT_MAX(count, 1));
}

void flat_rationals_free(fmpq *values, slong count)
{
    if (values)
        _fmpq_vec_clear(values, FLINT_MAX(count, 1));
}

slong flat_digits_to_bits(slong digits)
{
    return (digits * 33220 + 9999) / 10000;
}

slong flat_tie_bits(slong digits)
{
    return flat_digits_to_bits(2 * digits + 20);
}

slong flat_mag_exponent(const mag_t x)
{
    if (mag_cmp_2exp_si(x, -FLAT_HUGE_EXPONENT) < 0)
        return -FLAT_HUGE_EXPONENT;
    if (mag_cmp_2exp_si(x, FLAT_HUGE_EXPONENT) >= 0)
        return FLAT_HUGE_EXPONENT;
    return fmpz_get_si(MAG_EXPREF(x));
}

slong flat_ball_exponent(const arb_t x)
{
    mag_t size;
    mag_init(size);
    arb_get_mag(size, x);
    slong exponent = flat_mag_exponent(size);
    mag_clear(size);
    return exponent;
}

double flat_ball_approx_log2(const arb_t x)
{
    if (arf_is_special(arb_midref(x)))
        return log2(fabs(arf_get_d(arb_midref(x), ARF_RND_NEAR)));
    arf_t mantissa;
    fmpz_t exponent;
    arf_init(mantissa);
    fmpz_init(exponent);
    arf_frexp(mantissa, exponent, arb_midref(x));
    double size = fmpz_get_d(exponent) + log2(fabs(arf_get_d(mantissa, ARF_RND_NEAR)));
    arf_clear(mantissa);
    fmpz_clear(exponent);
    return size;
}

double flat_rational_approx_log2(const fmpq_t x)
{
    slong above, below;
    double numerator = fmpz_get_d_2exp(&above, fmpq_numref(x));
    double denominator = fmpz_get_d_2exp(&below, fmpq_denref(x));
    return log2(fabs(numerator) / denominator) + (double) (above - below);
}

double flat_rational_gap(const fmpq_t a, const fmpq_t b)
{
    fmpq_t gap;
    fmpq_init(gap);
    fmpq_sub(gap, a, b);
    double size = fmpq_sgn(gap) * fmax(fabs(fmpq_get_d(gap)), DBL_MIN);
    fmpq_clear(gap);
    return size;
}

void flat_power_of_ten(fmpq_t res, slong exponent)
{
    fmpq_set_si(res, 10, 1);
    fmpq_pow_si(res, res, exponent);
}

uint64_t flat_random_next(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ (mixed >> 31);
}

ulong flat_text_hash(ulong hash, const char *text)
{
    hash ^= UWORD(0xCBF29CE484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char) *text) * UWORD(0x100000001B3);
    return hash;
}
