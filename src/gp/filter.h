/* The eigenvalues of a model's process in units of the noise, with the free monomials projected
 * out. They give the filter factors, and the degrees of freedom at any amplitude. */
#ifndef FLAT_FILTER_H
#define FLAT_FILTER_H

#include "gp/model.h"

/* The eigenvalues of the smoother, one for each row, descending. The goal is that of the process's
 * eigenvalues. Those that may be zero are followed to *zero_digits, and it becomes the bound on
 * such a factor. FLAT_NO_ANSWER: only some sites have noise. */
flat_status flat_filter_factors(flat_array *res, slong *zero_digits, flat_model *m,
                                const flat_eigen_goal *goal, flat_error *err);

/* x / (1 + x). */
void flat_filter_factor(arb_t res, const arb_t x, slong prec);

/* An amplitude is rounded to this many more significant digits than the results have. */
static constexpr int FLAT_AMPLITUDE_EXTRA_DIGITS = 10;

/* FLAT_UNDECIDED: the ball is too wide for that. */
flat_status flat_amplitude_from_log(fmpq_t res, const arb_t logarithm, slong digits, slong prec,
                                    flat_error *err);

/* The factor on the process of m that gives dof degrees of freedom. res may be the
 * model's own amplitude. FLAT_NO_ANSWER: no factor does. FLAT_EXHAUSTED: that is not known. */
flat_status flat_amplitude_for_dof(fmpq_t res, flat_model *m, const fmpq_t dof, slong digits,
                                   flat_error *err);

#endif
