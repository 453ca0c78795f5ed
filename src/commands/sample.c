/* The report of the sample command. */
#include "commands/regress.h"
#include "core/call.h"
#include "gp/paths.h"

typedef struct
{
    const flat_problem *problem;
    const flat_data *data; /* NULL for the prior */
    const flat_sample_options *options;
} sample_job;

static flat_status fill_paths(void *context, flat_block *block, slong prec, flat_rounding *,
                              slong *missing, flat_error *err)
{
    flat_paths drawn = {};
    flat_status status = flat_sampler_try(&drawn, context, prec, missing, err);
    if (drawn.mean.rows > 0)
    {
        flat_block_array(block, "mean", FLAT_SIGNIFICANT, "point", nullptr, &drawn.mean);
        flat_block_array(block, "variance", FLAT_SIGNIFICANT, "point", nullptr, &drawn.variance);
    }
    flat_block_array(block, "paths", FLAT_SIGNIFICANT, "point", "column", &drawn.paths);
    flat_block_assumptions(block, drawn.assumptions);
    flat_paths_clear(&drawn);
    return status;
}

static flat_status sample_result(flat_block *block, const void *context, const fmpq_t eps,
                                 flat_error *err)
{
    const sample_job *job = context;
    flat_sampler s;
    flat_status status = flat_sampler_init(&s, job->problem, job->data, eps, job->options, err);
    if (status == FLAT_OK)
        status = flat_block_climb(block, fill_paths, &s,
                                  (flat_rounding){job->problem->digits, s.accuracy.zero_digits},
                                  s.accuracy.bits, s.numbers, err);
    flat_sampler_clear(&s);
    return status;
}

flat_status flat_sample(flat_report **res, const flat_problem *problem, const flat_data *data,
                        const flat_sample_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, options);
    const flat_sample_options usual = flat_sample_defaults(options);
    options = &usual;
    flat_functionals wanted = flat_sample_targets(problem, data, options);
    const flat_points *at = wanted.points;
    flat_observations o = {};
    flat_status status = data ? flat_problem_check_observed(problem, true, err)
                              : flat_problem_check(problem, false, err);
    if (status == FLAT_OK)
        status = flat_sample_check(data, options, err);
    if (status == FLAT_OK && data)
        status = flat_observations_init(&o, problem, data, err);
    if (status == FLAT_OK)
        status = flat_sweep_report(res, "sample", problem,
                                   (double) at->count * (double) options->samples, sample_result,
                                   &(sample_job){problem, data, options}, err);
    if (status == FLAT_OK)
    {
        flat_block_count(&(*res)->settings, "seed", (slong) options->seed);
        if (data)
            status =
                flat_report_finish(res, *res, flat_report_data(*res, &o, at, problem->digits, err));
        else
            flat_report_targets(*res, options->of, at);
    }
    flat_observations_clear(&o);
    return status;
}
