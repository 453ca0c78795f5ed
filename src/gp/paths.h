/* Sample paths, one attempt at a time. */
#ifndef FLAT_PATHS_H
#define FLAT_PATHS_H

#include <flatlimit/sample.h>

#include "gp/posterior.h"

typedef struct
{
    const flat_problem *problem;
    const fmpq *eps;
    const flat_sample_options *options;
    flat_functionals wanted;
    const flat_points *at;     /* its points */
    flat_posterior *posterior; /* NULL for the prior */
    flat_targets *targets;
    flat_assumptions assumptions;

    flat_accuracy accuracy; /* its bits are those to start from */
    double numbers;         /* that an attempt holds */
} flat_sampler;

/* The options, or the usual ones if they are all zero. */
flat_sample_options flat_sample_defaults(const flat_sample_options *options);

flat_functionals flat_sample_targets(const flat_problem *problem, const flat_data *data,
                                     const flat_sample_options *options);

/* FLAT_INPUT or FLAT_LIMIT unless data, which may be NULL, and options can be sampled from. */
flat_status flat_sample_check(const flat_data *data, const flat_sample_options *options,
                              flat_error *err);

/* Initialises s in any case, and fails as flat_sample does. */
flat_status flat_sampler_init(flat_sampler *s, const flat_problem *problem, const flat_data *data,
                              const fmpq_t eps, const flat_sample_options *options,
                              flat_error *err);
void flat_sampler_clear(flat_sampler *s);

flat_status flat_sampler_try(flat_paths *res, flat_sampler *s, slong prec, slong *missing,
                             flat_error *err);

#endif
