/* The fields of a regression that serve the choice of a kernel. */
#ifndef FLAT_COMMANDS_GRADIENT_H
#define FLAT_COMMANDS_GRADIENT_H

#include "gp/posterior.h"
#include "report/fill.h"

/* Adds the likelihoods, the native norm, and the gradients that the options ask for. */
flat_status flat_block_criteria(flat_block *block, flat_posterior *p,
                                const flat_regress_options *options, flat_error *err);

/* Before any work: whether those gradients can be had. */
flat_status flat_regress_check_gradient(const flat_problem *problem, const flat_observations *o,
                                        const flat_regress_options *options, flat_error *err);

/* Names the rows of the gradients in the settings. */
void flat_report_parameters(flat_report *report, const flat_kernel *kernel,
                            const flat_regress_options *options);

#endif
