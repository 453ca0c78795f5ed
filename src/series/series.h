/* Expansions at t = 0+ in terms c t^a (log t)^b, with any rational degree a. Absent terms are
 * exactly zero. Each series knows its own order, which a division or a cancellation may bring below
 * the context's. An operation that cannot proceed says so in the context, and its result is then
 * meaningless. */
#ifndef FLAT_SERIES_H
#define FLAT_SERIES_H

#include "number/value.h"

/* The values multiply as parities do. */
typedef enum
{
    FLAT_NO_PARITY = 0,
    FLAT_EVEN = 1,
    FLAT_ODD = -1
} flat_parity;

typedef struct
{
    fmpq_t degree;
    slong logs;
    flat_value coefficient;
} flat_term;

typedef struct
{
    flat_term *terms; /* the larger at 0+ first */
    slong count;
    fmpq_t order;       /* every term of lower degree is here */
    flat_parity parity; /* proved of the whole function, which is then meromorphic at 0 */
} flat_series;

/* Shared by the operations of one expansion. Results may alias operands. */
typedef struct
{
    slong order; /* where to truncate */
    slong prec;
    bool may_assume; /* a leading coefficient that cannot be told from zero may be taken as zero */
    bool assumed;    /* and one was */
    bool too_short;  /* an operand had no term below its order: try a higher order */
    bool failed;     /* the function has no such expansion, or none was proved */
    slong work;      /* products of terms so far, times their length */
} flat_series_context;

void flat_series_init(flat_series *s, const flat_series_context *context);
void flat_series_clear(flat_series *s);
flat_series *flat_series_new(slong count, const flat_series_context *context);
void flat_series_free(flat_series *series, slong count);

/* res = coefficient t^degree. */
void flat_series_monomial(flat_series *res, const flat_value *coefficient, slong degree,
                          const flat_series_context *context);

void flat_series_set(flat_series *res, const flat_series *a, flat_series_context *context);
void flat_series_add(flat_series *res, const flat_series *a, const flat_series *b,
                     flat_series_context *context);
void flat_series_mul(flat_series *res, const flat_series *a, const flat_series *b,
                     flat_series_context *context);
void flat_series_scale(flat_series *res, const flat_series *a, const flat_value *factor,
                       flat_series_context *context);

/* Multiplies by t^shift. The parity is left to the caller. */
void flat_series_shift(flat_series *s, const fmpq_t shift);

/* Whether s has a first term that is proved nonzero, after dropping what may be taken as zero. */
bool flat_series_find_leading(flat_series *s, flat_series_context *context);

/* res -= a b. res must not be a or b. */
void flat_series_submul(flat_series *res, const flat_series *a, const flat_series *b,
                        flat_series_context *context);

/* Removes the first term. */
void flat_series_drop_leading(flat_series *s);

/* How many Taylor coefficients flat_series_compose needs for v, whose terms have positive degree.
 */
slong flat_series_powers_needed(const flat_series *v, flat_series_context *context);

/* res = the sum of taylor[k] v^k. Its parity is left to the caller. */
void flat_series_compose(flat_series *res, const flat_value *taylor, slong count,
                         const flat_series *v, flat_series_context *context);

void flat_series_pow(flat_series *res, const flat_series *a, const fmpq_t power,
                     flat_series_context *context);
void flat_series_max(flat_series *res, const flat_series *a, const flat_series *b,
                     flat_series_context *context);

/* Replaces res by its logarithm. A first term c t^a gives log c + a log t. */
void flat_series_log(flat_series *res, flat_series_context *context);

#endif
