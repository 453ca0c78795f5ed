/* The data's y at one precision. A formula may make it irrational, so the mathematics reads it here
 * and nowhere else. What is rational stays exact. */
#ifndef FLAT_RESPONSES_H
#define FLAT_RESPONSES_H

#include "gp/observations.h"

/* Each row has an entry for each response. */
typedef struct
{
    const flat_observations *o;
    flat_value *y;         /* by row */
    flat_value *mean;      /* by site: the average of its rows, by their shares */
    flat_value *deviation; /* by row; NULL if each site has one row, and `mean` is then `y` */
} flat_responses;

void flat_responses_init(flat_responses *r, const flat_observations *o, slong prec);

/* y less the average at its site. */
const flat_value *flat_responses_deviation(const flat_responses *r, slong row, slong column);

/* r may also be all zero bytes, as it is afterwards. */
void flat_responses_clear(flat_responses *r);

/* The averages of one response, or NULL unless all are exact. Release with flat_rationals_free. */
fmpq *flat_responses_exact_means(const flat_responses *r, slong column);

/* What the scatter within sites, and the constants, add to -2 log likelihood. */
void flat_responses_scatter(arb_t res, const flat_responses *r, slong column, slong prec);

#endif
