/* How far a regression at one eps is from its limit. */
#ifndef FLAT_DISTANCE_H
#define FLAT_DISTANCE_H

#include "gp/regress.h"

/* Replaces the block by a regression's fields as balls, with its mean, variance and smoother good
 * to `bits` of their largest entries. Nothing is rounded. */
flat_status flat_regression_enclose(flat_block *block, flat_regression *r, slong bits,
                                    flat_error *err);

/* Appends "mean_error", "variance_error" and "smoother_error": the largest distance from the limit
 * over the largest entry of the limit. Where that diverges or vanishes like a power of eps, the
 * power is divided out first. Then "error", the largest of the three. */
void flat_block_distances(flat_block *block, const flat_block *here, const flat_block *limit,
                          const fmpq_t eps, slong prec);

/* Appends, unproved, "double_distance" and "double_error": how far the mean that LAPACK finds in
 * doubles is from the limit, and from the true mean at this eps. Absent if LAPACK gives up. */
flat_status flat_block_double_distances(flat_block *block, const flat_regression *r,
                                        const flat_block *here, const flat_block *limit,
                                        flat_error *err);

#endif
