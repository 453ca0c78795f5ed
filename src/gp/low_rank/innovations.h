/* Decorrelated residuals without the dense matrix. */
#ifndef FLAT_INNOVATIONS_H
#define FLAT_INNOVATIONS_H

#include "gp/factorisation.h"
#include "gp/low_rank/nystrom.h"

/* Replaces v by L^-1 v, for the Cholesky factor L of the process of f's model at these rows plus
 * their noise. FLAT_DECLINED unless f was factored by the low-rank method. */
flat_status flat_low_rank_decorrelate(arb_ptr v, const flat_factorisation *f,
                                      const flat_functionals *rows, const fmpq *noise,
                                      flat_error *err);

/* Its proved step, for any pivots that were swept with no free functions. v is divided by the
 * roots of the noise already. FLAT_UNDECIDED: the precision is too low. */
flat_status flat_nystrom_decorrelate(arb_ptr v, const flat_nystrom *s, flat_error *err);

#endif
