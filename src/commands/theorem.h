/* The theorem's report for limits that the caller may alter. */
#ifndef FLAT_THEOREM_H
#define FLAT_THEOREM_H

#include "gp/distance.h"

/* flat_theorem is this with no `alter`, which is applied to each limit. */
flat_status flat_theorem_against(flat_report **res, const flat_problem *problem,
                                 const flat_data *data, const flat_list *p, const fmpq *tolerance,
                                 void (*alter)(flat_snapshot *limit), flat_error *err);

#endif
