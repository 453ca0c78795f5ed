/* What spectra at finite eps show of a limit. */
#ifndef FLAT_MEASURE_H
#define FLAT_MEASURE_H

#include <flatlimit/rates.h>

/* Appends "slopes": log |lambda| against log eps, between two spectra. */
void flat_measure_slopes(flat_block *block, const flat_eigen *here, const fmpq_t eps,
                         const flat_eigen *other, const fmpq_t other_eps, slong prec);

/* Appends "scaled" (lambda over its order), "error" (the largest relative distance of those from
 * their coefficients, absent unless all have one) and, with vectors, "angles" and "angle" (their
 * sines, and the largest). */
void flat_measure_limit(flat_block *block, const flat_limit *limit, const flat_eigen *e,
                        const fmpq_t eps, slong prec);

#endif
