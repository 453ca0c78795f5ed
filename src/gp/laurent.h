/* The limit at targets that the sites say too little about: the system is solved in series of eps,
 * with exact coefficients where the kernel's are, and the leading term is the answer. */
#ifndef FLAT_LAURENT_H
#define FLAT_LAURENT_H

#include "gp/leading.h"
#include "gp/observations.h"

typedef enum
{
    FLAT_WANT_NOTHING,
    FLAT_WANT_MEAN,
    FLAT_WANT_MEAN_AND_VARIANCE
} flat_wanted;

/* The answers are kept, since exact ones serve every later attempt at a higher precision. */
typedef struct
{
    const flat_problem *problem;
    const flat_observations *o;
    flat_functionals targets;
    const fmpq *amplitude;
    double last_exponent; /* of the least pivot */
    double seconds;       /* that an elimination may take */

    flat_wanted *wanted; /* by target: what was answered */
    flat_leading *means; /* by target and response */
    flat_leading *variances;
    flat_leading *squares; /* by response: y^T P y, if `with_squares` and all y are rational */
    bool with_squares;
    flat_value *finite_means; /* the limits of those that do not diverge, exact if they can be */
    double rate;              /* the least order of an error that the series showed */
    slong accuracy;           /* bits that they are good for */
    bool assumed;
} flat_laurent;

flat_laurent *flat_laurent_new(const flat_problem *problem, const flat_observations *o,
                               flat_functionals targets, const fmpq_t amplitude,
                               double last_exponent, double seconds);
void flat_laurent_free(flat_laurent *laurent);

/* The work of the next, as sites^3 order^2. */
double flat_laurent_work(const flat_laurent *laurent);

/* Finds what is wanted at each target. FLAT_LIMIT: too much work. FLAT_NO_ANSWER: the series cannot
 * be divided. */
flat_status flat_laurent_predict(flat_laurent *laurent, const flat_wanted *wanted, slong prec,
                                 flat_error *err);

#endif
