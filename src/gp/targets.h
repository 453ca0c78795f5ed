/* Predictions: those of one model, and how the limit is put together from several. */
#ifndef FLAT_TARGETS_H
#define FLAT_TARGETS_H

#include "gp/posterior.h"

#define FLAT_NO_SITE (-1)

struct flat_targets
{
    flat_functionals at;
    slong count;
    slong *site;  /* by target: the site that observes the same, or FLAT_NO_SITE */
    slong *place; /* by target: if it has none, its index among those that follow */
    flat_points elsewhere;
    flat_functionals away;
    flat_array
        *weights; /* optional: a prediction leaves there the weights of the sites for `away` */

    /* In the limit. */
    slong *hidden; /* for each of `away`, as flat_cut_functions has it */
    flat_laurent *laurent;
};

/* The moments of the factored model alone. Where it leaves the noise out, the true noise still sets
 * their size at the sites. */
flat_status flat_model_predict(flat_prediction *res, const flat_factorisation *f,
                               const flat_targets *t, bool covariance, flat_error *err);

/* Turns those of a limit's own model into the limit. */
flat_status flat_limit_predict(flat_prediction *res, flat_posterior *p, flat_targets *t,
                               flat_error *err);

#endif
