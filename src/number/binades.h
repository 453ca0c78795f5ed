/* A quick stand-in in doubles for a positive function of s > 0 that is dear in balls. */
#ifndef FLAT_BINADES_H
#define FLAT_BINADES_H

#include <flatlimit/arb.h>

/* Good to 64 bits or so. Its logarithm must be analytic off the negative axis. */
typedef void flat_positive_function(arb_t res, const void *context, const arb_t s);

typedef struct flat_binades flat_binades;

flat_binades *flat_binades_new(flat_positive_function *function, const void *context);
void flat_binades_free(flat_binades *table);

/* NaN unless s is positive and finite. Threads may share a table, and their order changes nothing.
 */
double flat_binades_approx(flat_binades *table, double s);

#endif
