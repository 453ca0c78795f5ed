/* Memory, strings and small conversions that every module needs. */
#ifndef FLAT_SUPPORT_H
#define FLAT_SUPPORT_H

#include <stdarg.h>
#include <stdint.h>

#include <flatlimit/arb.h>

/* Zeroed memory for count items, which may be none. Release with flint_free. */
void *flat_alloc(slong count, size_t size);

/* Makes room for one more item in an array that holds count, doubling at powers of two. */
void *flat_grow(void *items, slong count, size_t size);

char *flat_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
char *flat_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Extends a text that flat_format made. */
void flat_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A copy of length bytes without the blanks around them. */
char *flat_trimmed(const char *text, size_t length);

arb_ptr flat_balls_new(slong count);
void flat_balls_free(arb_ptr balls, slong count);
fmpq *flat_rationals_new(slong count);
void flat_rationals_free(fmpq *values, slong count);

/* Enough bits for that many decimal digits. */
slong flat_digits_to_bits(slong digits);

/* Values that agree to 2 digits + 20 digits count as tied; this is that tolerance in bits. */
slong flat_tie_bits(slong digits);

/* An e with x < 2^e, clamped to +-FLAT_HUGE_EXPONENT, so that sums of a few cannot overflow. */
#define FLAT_HUGE_EXPONENT (WORD(1) << 50)
slong flat_mag_exponent(const mag_t x);
slong flat_ball_exponent(const arb_t x);

/* log2 |x| of the midpoint or the rational, for estimates only. */
double flat_ball_approx_log2(const arb_t x);
double flat_rational_approx_log2(const fmpq_t x);

/* a - b as a double, which is zero only if they are equal. */
double flat_rational_gap(const fmpq_t a, const fmpq_t b);

/* res = 10^exponent. */
void flat_power_of_ten(fmpq_t res, slong exponent);

/* SplitMix64 (Steele, Lea and Flood), since FLINT's generators differ between versions. */
uint64_t flat_random_next(uint64_t *state);
static constexpr int FLAT_USUAL_SEED = 1;

#endif
