/* The fields of a spectrum that several commands show. Each brings the note that it calls for. */
#ifndef FLAT_SPECTRUM_H
#define FLAT_SPECTRUM_H

#include <flatlimit/spectrum.h>

#include "spectrum/eigenvalues.h"

/* The part of e that is printed. It shares e's memory, and may end inside a group. */
flat_eigen flat_spectrum_shown(const flat_eigen *e, const flat_spectrum_options *options);

/* Appends the first `count` "eigenvectors", and "groups" if one of them shares its group. */
void flat_block_eigenvectors(flat_block *block, const flat_eigen *e, slong count);

/* Appends what LAPACK finds in doubles, and how many of its digits agree with e. */
flat_status flat_block_compare_double(flat_block *block, const flat_problem *problem,
                                      const fmpq_t eps, const flat_eigen *e, flat_error *err);

/* The checks that spectrum and rates start with, and the numbers that they report for one eps. */
flat_status flat_spectrum_check(const flat_problem *problem, const flat_spectrum_options *options,
                                bool allow_zero_eps, flat_error *err);
double flat_spectrum_cells(const flat_problem *problem, const flat_spectrum_options *options);

#endif
