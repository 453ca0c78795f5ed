/* Regression at eps = 0: which cut of the expansion is the limit. With the kernel eps^-p k, the
 * groups that grow become free, one that stays is the process, and the others vanish against the
 * noise. If nothing is left to the noise, the limit interpolates, and its process is the last
 * group. */
#ifndef FLAT_REGIME_H
#define FLAT_REGIME_H

#include "gp/laurent.h"
#include "gp/model.h"

typedef struct
{
    const flat_problem *problem;
    const flat_observations *o;
    const fmpq *amplitude;
    flat_expansion expansion;
    bool interpolates;

    /* If it does: the last group on the sites, or the first of all if the trend alone fits them. */
    slong last;
    flat_growth growth; /* of that group */
} flat_regime;

/* Initialises the model too. *res is to be freed in any case. route is NULL for whichever serves.
 * FLAT_NO_ANSWER: no formula gives the limit. */
flat_status flat_regime_new(flat_regime **res, flat_model *model, const flat_problem *problem,
                            const flat_observations *o, const fmpq_t amplitude,
                            const flat_route *route, flat_error *err);
void flat_regime_free(flat_regime *regime);

flat_growth flat_regime_growth(const flat_regime *regime, slong group);

/* Initialise the model that keeps the noise, or the one that interpolates with that group. */
void flat_regime_noisy_model(flat_model *m, const flat_regime *regime);
void flat_regime_group_model(flat_model *m, const flat_regime *regime, slong group);

/* The same system in series of eps, for those targets. */
flat_laurent *flat_regime_laurent(const flat_regime *regime, flat_functionals targets);

/* The order in eps of the distance to the limit on the sites, as flat_limit's rate. */
double flat_regime_rate(const flat_regime *regime);

#endif
