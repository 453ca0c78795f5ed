/* The leading terms of quantities as eps -> 0. */
#ifndef FLAT_LEADING_H
#define FLAT_LEADING_H

#include <flatlimit/posterior.h>

#include "number/array.h"

/* coefficient eps^order log(1/eps)^logs. It is exactly 0 eps^0 if the quantity tends to zero at an
 * order that is not known. */
typedef struct
{
    arb_t coefficient;
    fmpq_t order;
    slong logs;
    bool only_positive; /* that is all that is known of the coefficient */
} flat_leading;

flat_leading *flat_leadings_new(slong count);
void flat_leadings_free(flat_leading *terms, slong count);
void flat_leading_set(flat_leading *res, const flat_leading *term);
flat_growth flat_leading_growth(const flat_leading *term);

/* Replaces res by the limits of as many terms as it has values. */
void flat_moment_set_limits(flat_moment *res, const flat_leading *terms, bool accept_zero);
void flat_moment_clear(flat_moment *m);

flat_order *flat_orders_new(slong count);
void flat_orders_free(flat_order *orders, slong count);

#endif
