/* Exact numbers in, proved decimals out. Release returned strings with flint_free. */
#ifndef FLATLIMIT_NUMBER_H
#define FLATLIMIT_NUMBER_H

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

FLAT_BEGIN_DECLARATIONS

/* Reads 0.1 (as 1/10), -2.5e-30, 1D-3, 1/3 or 0x1.8p-3 exactly. Blanks around it are allowed.
 * FLAT_INPUT: not a number; nan and inf are none. FLAT_LIMIT: exponent past FLAT_MAX_EXPONENT. */
flat_status flat_number_parse(fmpq_t res, const char *text, flat_error *err);

/* Writes x exactly: as a decimal if it has one, else as a fraction. */
char *flat_number_text(const fmpq_t x);

/* Rounds x to the nearest double, ties to even. res may alias x.
 * FLAT_INPUT: x overflows. */
flat_status flat_number_round_to_double(fmpq_t res, const fmpq_t x, flat_error *err);

/* The exact value of x. FLAT_INPUT: it is not finite. */
flat_status flat_number_from_double(fmpq_t res, double x, flat_error *err);

/* The shortest of 15, 16 or 17 digits that reads back as x; or inf, -inf or nan. */
char *flat_double_text(double x);

/* Each rounds the ball to nearest, and is false if its points round differently. A value within a
 * relative 2^-(2 bits + 64) of a tie rounds to even. Doubles underflow gradually. */
bool flat_ball_round_to_double(double *res, const arb_t x);
bool flat_ball_round_to_mpfr(mpfr_t res, const arb_t x);

/* The correctly rounded text that every point of the ball x shares, or NULL if they differ.
 * A point that agrees with a tie to 2 digits + 20 digits rounds to even.
 * The first gives significant digits ("0" for an exact zero, "inf" and "-inf" for the infinities),
 * the second decimal places. */
char *flat_decimal_significant(const arb_t x, slong digits);
char *flat_decimal_places(const arb_t x, slong digits);

/* A list of exact numbers. */
typedef struct
{
    fmpq *values;
    slong count;
} flat_list;

void flat_list_init(flat_list *list);
void flat_list_clear(flat_list *list);
void flat_list_append(flat_list *list, const fmpq_t x);

/* Appends the items of "1e-2,1e-4". An item A:B:N stands for N log-spaced values from A to B; those
 * between the ends are rounded to 6 significant digits, and are then exact.
 * FLAT_INPUT: a bad item. FLAT_LIMIT: more than FLAT_MAX_SWEEP values. */
flat_status flat_list_parse(flat_list *list, const char *text, flat_error *err);

FLAT_END_DECLARATIONS

#endif
