/* A determinantal point process as a mixture of projections: it first picks eigenvectors of L, and
 * then draws as many points from their span. In the limit some are sure to be picked and others
 * never are, and only one group of the same order in eps is left to chance. */
#ifndef FLAT_MIXTURE_H
#define FLAT_MIXTURE_H

#include <flatlimit/dpp.h>
#include <flatlimit/rates.h>

#define FLAT_ANY_SIZE (-1)

typedef struct
{
    const flat_eigen *e;
    slong sure; /* the first eigenvectors */
    slong open; /* the next ones, picked with odds as their values */
    slong size; /* how many of those are picked, or FLAT_ANY_SIZE if each is picked independently */
    slong prec;
    arb_mat_t later; /* [i][k]: the k-th elementary symmetric polynomial of open values i.. */
} flat_mixture;

void flat_mixture_init(flat_mixture *m, const flat_eigen *e, slong sure, slong open, slong size,
                       slong prec);
void flat_mixture_clear(flat_mixture *m);

static inline slong flat_mixture_points(const flat_mixture *m)
{
    return arb_mat_ncols(m->e->vectors);
}

/* The sum, over all that may be picked, of the product of the values picked. */
void flat_mixture_total(arb_t res, const flat_mixture *m);

/* The probability that each point is drawn. */
void flat_mixture_inclusion(arb_ptr res, const flat_mixture *m);

/* Sets the subsets to draws, whose rows are to be released with flint_free.
 * False if a random number fell too close to a probability to tell which is larger. */
bool flat_mixture_sample(flat_subset *res, slong count, const flat_mixture *m, ulong seed);

#endif
