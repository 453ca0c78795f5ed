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

/* Adds the notes on what the series of a kernel's formula left unproved. */
void flat_report_explain_series(flat_report *report, bool assumed, slong checked);

/* The same by way of a result's fields, "assumed" and "smooth_below". */
void flat_block_doubts(flat_block *block, bool assumed, slong checked);
void flat_report_explain_doubts(flat_report *report, const flat_block *block);

#endif
