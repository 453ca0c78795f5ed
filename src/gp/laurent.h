/* The limit at points that degenerate sites say too little about: the system is solved in series
 * of eps, with exact coefficients where the kernel's are, and the leading term is the answer. */
#ifndef FLAT_LAURENT_H
#define FLAT_LAURENT_H

#include "gp/regime.h"

/* coefficient eps^order log(1/eps)^logs. It is exactly 0 eps^0 if the quantity tends to zero. */
typedef struct
{
    arb_t coefficient;
    fmpq_t order;
    slong logs;
} flat_leading;

flat_leading *flat_leadings_new(slong count);
void flat_leadings_free(flat_leading *terms, slong count);

/* -1, 0 or 1 as the term vanishes, stays or diverges. */
int flat_leading_growth(const flat_leading *term);

/* For each prediction point that is `wanted`, sets a mean for each response, and the variance if it
 * is `wanted` twice. FLAT_LIMIT: too many sites. FLAT_NO_ANSWER: the series cannot be divided. */
flat_status flat_laurent_predict(flat_leading *means, flat_leading *variances, bool *assumed,
                                 const int *wanted, const flat_regime *regime,
                                 const fmpq_t amplitude, slong prec, flat_error *err);

#endif
