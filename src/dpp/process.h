/* A determinantal point process, one attempt at a time. */
#ifndef FLAT_PROCESS_H
#define FLAT_PROCESS_H

#include <flatlimit/dpp.h>

#include "number/array.h"

/* FLAT_INPUT or FLAT_LIMIT unless the options fit n points. */
flat_status flat_dpp_check(const flat_dpp_options *options, slong n, flat_error *err);

/* The bits to start from, and the N of a probability that may be zero. */
flat_accuracy flat_dpp_accuracy(const flat_problem *problem);

/* From a spectrum that is good to `bits`. FLAT_UNDECIDED: a draw needs more. */
flat_status flat_dpp_try(flat_point_process *res, const flat_problem *problem, const fmpq_t eps,
                         const flat_dpp_options *options, slong bits, flat_error *err);

#endif
