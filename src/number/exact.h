/* The pieces of number syntax that the parsers and the decimal writer share. */
#ifndef FLAT_EXACT_H
#define FLAT_EXACT_H

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

/* Reads an unsigned decimal or hexadecimal literal at *cursor and moves past it.
 * FLAT_INPUT: there is none. FLAT_LIMIT: its exponent is past FLAT_MAX_EXPONENT. */
flat_status flat_number_scan(fmpq_t res, const char **cursor);

/* Writes the digits of mantissa so that the first has weight 10^exponent: in positional form if
 * -4 <= exponent < positional_below, else in scientific form. */
char *flat_number_layout(const fmpz_t mantissa, const fmpz_t exponent, slong positional_below);

/* x rounded to that many significant digits; 0 if it is not finite. */
void flat_number_shorten(fmpq_t res, double x, slong digits);

#endif
