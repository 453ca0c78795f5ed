/* The limit at points that degenerate sites say too little about: the system is solved in series
 * of eps, with exact coefficients where the kernel's are, and the leading term is the answer. */
#ifndef FLAT_LAURENT_H
#define FLAT_LAURENT_H

#include <flatlimit/problem.h>

#include "gp/observations.h"
#include "number/value.h"

/* coefficient eps^order log(1/eps)^logs. It is exactly 0 eps^0 if the quantity tends to zero
 * at an order that is not known. */
typedef struct
{
    arb_t coefficient;
    fmpq_t order;
    slong logs;
} flat_leading;

flat_leading *flat_leadings_new(slong count);
void flat_leadings_free(flat_leading *terms, slong count);

void flat_leading_set(flat_leading *res, const flat_leading *term);

/* -1, 0 or 1 as the term vanishes, stays or diverges. */
int flat_leading_growth(const flat_leading *term);

/* The answers are kept, since exact ones serve every later attempt at a higher precision. */
typedef struct
{
    const flat_problem *problem;
    const flat_observations *o;
    double last_exponent; /* of the least pivot */
    double seconds;       /* that an elimination may take */
    flat_leading *means;  /* by point and response */
    flat_leading *variances;
    flat_value *finite_means; /* the limits of those that do not diverge, exact if they can be */
    double rate;              /* the least order of an error that the series showed */
    int *wanted;              /* what they answer */
    slong accuracy;           /* bits that they are good for */
    bool assumed;
} flat_laurent;

flat_laurent *flat_laurent_new(const flat_problem *problem, const flat_observations *o,
                               double last_exponent, double seconds);
void flat_laurent_free(flat_laurent *laurent);

/* The work of that, as sites^3 order^2. */
double flat_laurent_work(const flat_laurent *laurent);

/* Finds the means at each point whose `wanted` is 1, and the variance too where it is 2.
 * FLAT_LIMIT: too much work. FLAT_NO_ANSWER: the series cannot be divided. */
flat_status flat_laurent_predict(flat_laurent *laurent, const int *wanted, const fmpq_t amplitude,
                                 slong prec, flat_error *err);

#endif
