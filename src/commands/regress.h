/* What the reports on a regression share. */
#ifndef FLAT_COMMANDS_REGRESS_H
#define FLAT_COMMANDS_REGRESS_H

#include "commands/sweep.h"
#include "gp/posterior.h"

/* Adds the settings of the data to a report. */
void flat_report_data(flat_report *report, const flat_observations *o, const flat_points *at);

/* Notes what the orders of a prediction mean, if it has any. */
void flat_block_explain_orders(flat_block *block, const flat_prediction *prediction);

/* What is predicted, and where. `of` is NULL for values. */
void flat_report_targets(flat_report *report, const flat_operator *of, const flat_points *at);

#endif
