/* Decorrelated residuals without the dense matrix. */
#ifndef FLAT_INNOVATIONS_H
#define FLAT_INNOVATIONS_H

#include "gp/low_rank/nystrom.h"

/* The proved step of the method's `decorrelate`, for any pivots that were swept with no free
 * functions. v is divided by the roots of the noise already. FLAT_UNDECIDED: the precision is too
 * low. */
flat_status flat_nystrom_decorrelate(arb_ptr v, const flat_nystrom *s, flat_error *err);

#endif
