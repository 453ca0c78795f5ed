/* The eigenvalues of a model's process in units of the noise, with the free monomials projected
 * out. They give the filter factors, and the degrees of freedom at any amplitude. */
#ifndef FLAT_FILTER_H
#define FLAT_FILTER_H

#include "gp/model.h"
#include "report/fill.h"

/* Appends "filter": the eigenvalues of the smoother, one for each row, descending. */
flat_status flat_block_filter(flat_block *block, flat_model *m, bool noisy,
                              const flat_rounding *rounding, flat_error *err);

/* The factor on the process of m that gives dof degrees of freedom, rounded to digits + 10
 * significant digits. FLAT_NO_ANSWER: no factor does. */
flat_status flat_amplitude_for_dof(fmpq_t res, flat_model *m, const fmpq_t dof, slong digits,
                                   flat_error *err);

#endif
