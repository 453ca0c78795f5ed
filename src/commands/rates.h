/* The rates report for a limit that the caller supplies. */
#ifndef FLAT_RATES_H
#define FLAT_RATES_H

#include <flatlimit/rates.h>

typedef flat_status (*flat_limit_source)(flat_limit *res, const flat_problem *problem,
                                         const flat_eigen_goal *goal, flat_error *err);

/* flat_rates is this with flat_limit_enclose. */
flat_status flat_rates_against(flat_report **res, const flat_problem *problem,
                               const flat_spectrum_options *options, flat_limit_source source,
                               flat_error *err);

/* Appends "exponents", and "log_powers" if an order has a logarithm. Returns whether one has. */
bool flat_block_exponents(flat_block *block, const flat_limit *limit);

#endif
