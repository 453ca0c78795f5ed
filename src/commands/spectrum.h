/* The fields of a spectrum that several commands show. */
#ifndef FLAT_SPECTRUM_H
#define FLAT_SPECTRUM_H

#include <flatlimit/spectrum.h>

#include "spectrum/eigenvalues.h"

/* Appends "eigenvectors", and "groups" if some eigenvalues share one. */
void flat_block_eigenvectors(flat_block *block, const flat_eigen *e);

/* Appends what LAPACK finds in doubles, and how many of its digits agree with e. */
flat_status flat_block_compare_double(flat_block *block, const flat_problem *problem,
                                      const fmpq_t eps, const flat_eigen *e, flat_error *err);

/* Appends "witness" and "witness_value" for a matrix that is proved indefinite. */
flat_status flat_block_witness(flat_block *block, const flat_problem *problem, const fmpq_t eps,
                               flat_error *err);

/* Appends "distances" and "profile", and "frequencies" and "density" if there is a closed form.
 * FLAT_INPUT: the kernel is not stationary. */
flat_status flat_block_profile(flat_block *block, const flat_problem *problem, const fmpq_t eps,
                               flat_error *err);

/* Adds the notes that the fields above call for. */
void flat_report_explain_spectra(flat_report *report);

#endif
