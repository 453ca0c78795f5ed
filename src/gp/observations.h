/* The data, with the rows at each site pooled into one observation. */
#ifndef FLAT_OBSERVATIONS_H
#define FLAT_OBSERVATIONS_H

#include <flatlimit/regress.h>

#include "gp/source.h"
#include "kernel/observed.h"

typedef struct
{
    const flat_data *data;
    flat_sites sites;
    flat_source y;             /* the mathematics reads it through gp/responses.h */
    flat_functionals observed; /* what each site observes */
    slong n, columns;          /* sites, and responses */
    fmpq *noise;               /* by row */
    fmpq *pooled;              /* by site: the noise variance of its average; 0 if a row has none */
    slong *rows_at;            /* by site: how many there are */
    slong exact_sites;         /* those with a noise-free row */
    slong distinct_rows;       /* all but the merged noise-free ones */

    flat_monomials trend; /* empty without one */
} flat_observations;

/* Initialises o in any case, and o must then stay where it is.
 * FLAT_INPUT: shapes differ or a variance is negative.
 * FLAT_NO_ANSWER: noise-free rows contradict each other, or the sites cannot fix the trend. */
flat_status flat_observations_init(flat_observations *o, const flat_problem *problem,
                                   const flat_data *data, flat_error *err);
void flat_observations_clear(flat_observations *o);

/* FLAT_INPUT unless they can be targets beside the problem's own points. */
flat_status flat_check_targets(const flat_problem *problem, flat_functionals targets,
                               flat_error *err);

/* Whether no other row that counts is at the same site. */
bool flat_observations_is_alone(const flat_observations *o, slong row);

/* The weight of a row in its site's average. Merged rows share theirs equally. */
void flat_observations_share(fmpq_t res, const flat_observations *o, slong row);

#endif
