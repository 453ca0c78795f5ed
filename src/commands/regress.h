/* What the reports on a regression share. */
#ifndef FLAT_COMMANDS_REGRESS_H
#define FLAT_COMMANDS_REGRESS_H

#include "commands/sweep.h"
#include "gp/posterior.h"

/* Adds the settings of the data to a report. */
flat_status flat_report_data(flat_report *report, const flat_observations *o, const flat_points *at,
                             slong digits, flat_error *err);

/* Adds y alone. Unless all of it is rational it is rounded, and y_formula says what it is. */
flat_status flat_report_y(flat_report *report, const flat_observations *o, slong digits,
                          flat_error *err);

/* Append the errors of a posterior's means at the targets, and those of a solve in doubles. */
void flat_block_errors(flat_block *block, const flat_array *means, const flat_tabulated *truth,
                       const flat_posterior *p, const flat_targets *targets);
flat_status flat_block_double_errors(flat_block *block, const flat_tabulated *truth,
                                     const flat_posterior *p, flat_error *err);

/* Notes what the orders of a prediction mean, if it has any. */
void flat_block_explain_orders(flat_block *block, const flat_prediction *prediction);

/* What is predicted, and where. `of` is NULL for values. */
void flat_report_targets(flat_report *report, const flat_operator *of, const flat_points *at);

#endif
