/* The functions that a formula may call. Each is one row of the table in elementary.c. */
#ifndef FLAT_ELEMENTARY_H
#define FLAT_ELEMENTARY_H

#include "series/series.h"

/* A row's index. Only the rows that other code calls by name need be listed. */
typedef enum
{
    FLAT_EXP,
    FLAT_LOG,
    FLAT_SIN,
    FLAT_COS,
    FLAT_SINH,
    FLAT_COSH,
    FLAT_SINC,
    FLAT_ASIN,
    FLAT_ACOS,
    FLAT_ATAN,
    FLAT_ERF
} flat_function;

typedef struct
{
    const char *name;
    void (*enclose)(arb_t, const arb_t, slong);
    double (*approx)(double);
    const char *slope; /* the derivative, as a formula in the argument a and the value f */

    /* Sets res[k] to the k-th derivative at `centre` over k!, for k < count. */
    void (*taylor)(flat_value *res, slong count, flat_function f, const flat_value *centre,
                   slong prec);
    int exact_at, exact_value; /* the one rational argument with a rational value */
    flat_parity parity;
    flat_function partner; /* for exp and its kin, the derivative is `sign` times this function */
    int sign;
    bool removable; /* `slope` reads 0/0 at a = 0, where the derivative is 0 */

    /* Replaces a series by the function of it, where `taylor` alone will not do. */
    void (*expand)(flat_series *s, flat_series_context *context);
} flat_function_row;

extern const flat_function_row flat_functions[];
extern const int flat_function_count;

/* Moves the limit of s at 0 to `centre`, which is zero on entry. Returns how many Taylor
 * coefficients to compose with the rest: 0 if the limit is not finite, and else at least 2, since a
 * finite slope is what shows that a function is analytic there. */
slong flat_series_take_centre(flat_value *centre, flat_series *s, flat_series_context *context);

void flat_value_apply(flat_value *res, flat_function f, const flat_value *a, slong prec);
void flat_series_apply(flat_series *res, flat_function f, const flat_series *a,
                       flat_series_context *context);

#endif
