#include "commands/gradient.h"

#include "commands/responses.h"
#include "gp/gradient.h"

static bool in_noise(const flat_regress_options *options)
{
    return options->gradient == FLAT_GRADIENT_WITH_NOISE;
}

flat_status flat_regress_check_gradient(const flat_problem *problem, const flat_observations *o,
                                        const flat_regress_options *options, flat_error *err)
{
    if (!options->gradient)
        return FLAT_OK;
    if (problem->kernel->parameter_count == 0 && !in_noise(options))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the gradient needs a parameter marked with ~, as in --kernel "
                         "'~1*se(l=~2)' or --noise-var '~0.1'");
    const fmpq *least = &(fmpq){1, 1};
    for (slong i = 0; i < problem->eps.count; i++)
        least = fmpq_is_zero(problem->eps.values + i) ? problem->eps.values + i : least;
    return flat_gradient_check(o, least, in_noise(options), err);
}

flat_status flat_block_criteria(flat_block *block, const flat_posterior *p,
                                const flat_regress_options *options, flat_error *err)
{
    flat_array a = {0};
    flat_status status = FLAT_OK;
    if (p->o->trend.count > 0 && !p->regime)
    {
        flat_posterior_try_profile(&a, NULL, p);
        add_values(block, "profile_log_likelihood", NULL, &a);
    }
    flat_posterior_try_native_norm(&a, p);
    add_values(block, "native_norm", NULL, &a);
    for (int loo = 0; options->gradient && loo <= options->loo && status == FLAT_OK; loo++)
    {
        status = flat_posterior_try_gradient(&a, p, loo ? FLAT_LOO_MSE : FLAT_LOG_LIKELIHOOD,
                                             in_noise(options), err);
        add_values(block, loo ? "loo_mse_gradient" : "gradient", "parameter", &a);
    }
    flat_array_clear(&a);
    return status;
}

void flat_report_parameters(flat_report *report, const flat_kernel *kernel,
                            const flat_regress_options *options)
{
    if (!options->gradient)
        return;
    slong count = kernel->parameter_count;
    flat_field *names = flat_block_vector(&report->settings, "parameters", FLAT_WORDS, "parameter",
                                          count + in_noise(options));
    for (slong k = 0; k < names->rows; k++)
        flat_field_set_words(names, k, k < count ? kernel->parameters[k].label : "noise_var");
}
