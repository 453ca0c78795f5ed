/* The precision loop. */
#ifndef FLAT_DRIVER_H
#define FLAT_DRIVER_H

#include "core/policy.h"
#include "core/room.h"

/* One try at prec bits, rebuilt from exact input. To ask for more it returns FLAT_UNDECIDED and
 * may set *missing, which starts at 0, to the bits it fell short by. */
typedef flat_status (*flat_attempt)(void *context, slong prec, slong *missing, flat_error *err);

/* Repeats attempt from prec bits upward until it stops asking for more. `numbers` is how many
 * numbers of that precision an attempt holds at once.
 * FLAT_LIMIT: the first attempt is past FLAT_MAX_PRECISION or would not fit in memory.
 * FLAT_EXHAUSTED: a later one is. FLAT_CANCELLED: see core/cancel.h. */
flat_status flat_climb(flat_attempt attempt, void *context, slong prec, double numbers,
                       flat_error *err);

#endif
