/* What spectra at finite eps show of a limit. */
#ifndef FLAT_MEASURE_H
#define FLAT_MEASURE_H

#include <flatlimit/rates.h>

#include "number/array.h"

/* Of log |lambda| against log eps, between two spectra. Absent where an eigenvalue may be zero. */
void flat_measure_slopes(flat_array *res, const flat_eigen *here, const fmpq_t eps,
                         const flat_eigen *other, const fmpq_t other_eps, slong prec);

/* Each eigenvalue over its order, and the largest relative distance of those from their
 * coefficients. That is absent unless all have one. */
void flat_measure_values(flat_array *scaled, flat_array *error, const flat_limit *limit,
                         const flat_eigen *e, const fmpq_t eps, slong prec);

/* The sine of the angle of each of the first `count` vectors to its limit, and the largest. Both e
 * and the limit must end with a whole group, and the limit must be at least as long. */
void flat_measure_angles(flat_array *angles, flat_array *largest, const flat_limit *limit,
                         const flat_eigen *e, slong count, slong prec);

#endif
