/* What a choice of kernel looks at beyond the likelihood, for a posterior that has been factored.
 * Each result has a column for each response. */
#ifndef FLAT_GRADIENT_H
#define FLAT_GRADIENT_H

#include "gp/posterior.h"

/* Whether flat_posterior_gradient applies; it fails as this does. */
flat_status flat_gradient_check(const flat_observations *o, const fmpq_t eps, bool noise,
                                flat_error *err);

/* The numbers of working precision that it holds at once. */
double flat_gradient_numbers(const flat_observations *o);

/* In place of the plan's lost_bits. */
slong flat_gradient_approx_lost_bits(const flat_posterior *p);

/* One attempt at each of the public questions. The profile needs eps > 0. */
flat_status flat_posterior_try_gradient(flat_array *res, const flat_posterior *p,
                                        flat_objective objective, bool noise, flat_error *err);
void flat_posterior_try_native_norm(flat_array *res, const flat_posterior *p);

/* If `inverse` is not NULL and the profile exists, its lower triangle turns from P into the inverse
 * of K + noise on the sites. */
void flat_posterior_try_profile(flat_array *res, arb_mat_t inverse, const flat_posterior *p);

#endif
