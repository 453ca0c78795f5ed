#include "commands/defaults.h"

flat_fit_options flat_fit_defaults(const flat_fit_options *options, bool noise_is_given)
{
    flat_fit_options res = *options;
    if (!res.as_given && !res.free_noise && res.restarts == 0 && res.seed == 0)
    {
        res.free_noise = !noise_is_given;
        res.restarts = -1;
        res.seed = FLAT_USUAL_SEED;
    }
    res.as_given = true;
    return res;
}

const flat_sample_options *flat_sample_defaults(const flat_sample_options *options)
{
    static const flat_sample_options usual = {.samples = 3, .seed = FLAT_USUAL_SEED};
    return options->samples == 0 && options->seed == 0 ? &usual : options;
}

const flat_problem *flat_periodicity_defaults(flat_usual_problem *usual)
{
    if (!usual->problem.kernel &&
        flat_kernel_parse(&usual->kernel, FLAT_USUAL_PERIODICITY_KERNEL, false, NULL) == FLAT_OK)
        usual->problem.kernel = usual->kernel;
    return &usual->problem;
}

void flat_usual_problem_clear(flat_usual_problem *usual)
{
    flat_kernel_free(usual->kernel);
}
