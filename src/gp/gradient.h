/* What a choice of kernel looks at beyond the likelihood, for a posterior that has been factored.
 * Each result has a column for each response. */
#ifndef FLAT_GRADIENT_H
#define FLAT_GRADIENT_H

#include "gp/posterior.h"

/* Whether flat_posterior_gradient applies; it fails as this does. */
flat_status flat_gradient_check(const flat_observations *o, bool noise, flat_error *err);

/* The numbers of working precision that it holds at once. */
double flat_gradient_numbers(const flat_observations *o);

/* In place of the plan's lost_bits. */
slong flat_gradient_approx_lost_bits(const flat_posterior *p);

/* One attempt at each of the public questions. At eps = 0 they may add to the assumptions, and the
 * gradient is not of the profile. */
flat_status flat_posterior_try_gradient(flat_array *res, flat_posterior *p,
                                        flat_objective objective, bool noise, flat_error *err);
void flat_posterior_try_native_norm(flat_array *res, flat_posterior *p);

/* At eps = 0, as flat_kernel_weigh_slopes for the model's process without its factor, and `drifts`
 * gets the derivatives of the log determinant of its free groups. Both start as zeros. Each w[c]
 * must annihilate the free functions. FLAT_NO_ANSWER: no formula applies. FLAT_LIMIT: too much
 * work. */
flat_status flat_limit_weigh_slopes(arb_mat_t sums, arb_ptr drifts, flat_posterior *p,
                                    const arb_mat_struct *w, flat_error *err);

/* The profile at eps = 0, in the likelihood's terms. It fails only as FLAT_UNDECIDED or
 * FLAT_CANCELLED. */
flat_status flat_limit_try_profile(flat_likelihood *res, flat_posterior *p, flat_error *err);

/* The likelihood of p, with the determinant of `whole`: p itself, or the same without a trend. */
void flat_likelihood_about(flat_likelihood *res, const flat_posterior *p,
                           const flat_posterior *whole);

/* How the process of an interpolating limit compares with that of its model. */
flat_growth flat_process_growth(const flat_posterior *p);

/* For eps > 0. If `inverse` is not NULL and the profile exists, its lower triangle turns from P
 * into the inverse of K + noise on the sites. */
void flat_posterior_try_profile(flat_array *res, arb_mat_t inverse, const flat_posterior *p);

#endif
