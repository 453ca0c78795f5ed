/* What all commands do alike: check the problem, start the report, and run each eps. */
#ifndef FLAT_SWEEP_H
#define FLAT_SWEEP_H

#include <flatlimit/problem.h>

#include "kernel/problem.h"
#include "report/fill.h"

void flat_block_points(flat_block *block, const char *name, const char *axis,
                       const flat_points *points);

/* Notes all that is not proved. The second also appends a field for each such thing. */
void flat_block_explain_assumptions(flat_block *block, flat_assumptions assumptions);
void flat_block_assumptions(flat_block *block, flat_assumptions assumptions);

/* A report with the settings, and a result that holds its eps for each entry of the list.
 * p is NULL where it is no single setting. */
flat_report *flat_report_start(const char *command, const fmpq *p, const flat_problem *problem,
                               const flat_list *eps);

/* FLAT_LIMIT unless that many proved numbers, with their text, would fit in memory. */
flat_status flat_check_cells(const flat_problem *problem, double cells, flat_error *err);

typedef flat_status (*flat_step)(void *context, slong index, flat_error *err);

/* Runs step for 0 <= index < count on all threads, and returns the failure of the lowest index. */
flat_status flat_sweep(flat_step step, void *context, slong count, const flat_problem *problem,
                       flat_error *err);

/* Fills a block at prec bits. It may change the rounding, which starts from flat_block_climb's. */
typedef flat_status (*flat_filler)(void *context, flat_block *block, slong prec,
                                   flat_rounding *rounding, slong *missing, flat_error *err);

/* Raises the precision until all that fill appends to the block can be rounded. A ball around zero
 * is accepted once the precision has reached zero_digits. */
flat_status flat_block_climb(flat_block *block, flat_filler fill, void *context,
                             flat_rounding rounding, slong prec, double numbers, flat_error *err);

/* Runs fill_result for each eps of the problem, or for eps = 1 if it lists none. Each result
 * keeps about `cells` numbers. */
typedef flat_status (*flat_result_filler)(flat_block *block, const void *context, const fmpq_t eps,
                                          flat_error *err);
flat_status flat_sweep_report(flat_report **res, const char *command, const flat_problem *problem,
                              double cells, flat_result_filler fill_result, const void *context,
                              flat_error *err);

#endif
