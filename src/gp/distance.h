/* How far a regression at one eps is from its limit. */
#ifndef FLAT_DISTANCE_H
#define FLAT_DISTANCE_H

#include "gp/posterior.h"

/* What is compared. It starts as all zero bytes. */
typedef struct
{
    flat_prediction prediction;
    flat_moment smoother;
} flat_snapshot;

/* Each part is good to `bits` of its largest entry. */
flat_status flat_snapshot_enclose(flat_snapshot *res, flat_posterior *p, flat_targets *targets,
                                  slong bits, flat_error *err);
void flat_snapshot_clear(flat_snapshot *s);

/* The largest distance of the values from the limit, over the limit's largest entry. Where that
 * diverges or vanishes like a power of eps, the power is divided out first. If the whole limit
 * cannot be told from zero, the distance is absolute. */
void flat_distance(arb_t res, arb_srcptr values, const flat_moment *limit, const fmpq_t eps,
                   slong prec);

/* The means that LAPACK finds in doubles, for a posterior that is factored at eps > 0. Libraries
 * for Gaussian processes use Cholesky unless the system cannot be definite, and those for radial
 * basis functions always go `by_lu`. res is left empty if LAPACK gives up. */
flat_status flat_approx_means(flat_array *res, const flat_posterior *p, const flat_functionals *at,
                              bool by_lu, flat_error *err);

#endif
