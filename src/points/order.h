/* Sorting in linear time. */
#ifndef FLAT_ORDER_H
#define FLAT_ORDER_H

#include <flatlimit/arb.h>

/* The places of the keys, from the least key up. Equal keys keep their order, but -0 is below 0.
 * Release with flint_free. */
slong *flat_order_of_doubles(const double *keys, slong count);

#endif
