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

/* The sine of each vector's angle to its limit, and the largest. */
void flat_measure_angles(flat_array *angles, flat_array *largest, const flat_limit *limit,
                         const flat_eigen *e, slong prec);

#endif
