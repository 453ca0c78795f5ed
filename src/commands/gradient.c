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
    return flat_gradient_check(o, in_noise(options), err);
}

static void add_likelihood(flat_block *block, const char *name, const char *growth_name,
                           const char *finite_name, flat_likelihood *l)
{
    slong columns = l->value.columns;
    add_values(block, name, nullptr, &l->value);
    flat_field *growth =
        l->growth ? add_responses(block, growth_name, FLAT_WORDS, nullptr, 1, columns) : nullptr;
    for (slong c = 0; growth && c < columns; c++)
        flat_field_set_words(growth, c, l->growth[c] ? l->growth[c] : "");
    add_values(block, finite_name, nullptr, &l->finite_part);
    flat_likelihood_clear(l);
}

static flat_status add_likelihoods(flat_block *block, flat_posterior *p, flat_error *err)
{
    flat_likelihood l = {};
    flat_status status = FLAT_OK;
    flat_posterior_try_likelihood(&l, p);
    if (!p->regime && l.value.absent[0])
        flat_block_note(block, "The kernel is not positive definite on these points, so there is "
                               "no likelihood, and the variances are formal.");
    add_likelihood(block, "log_likelihood", "log_likelihood_growth", "log_likelihood_finite_part",
                   &l);
    if (p->o->trend.count == 0)
        return FLAT_OK;
    if (p->regime)
        status = flat_limit_try_profile(&l, p, err);
    else
        flat_posterior_try_profile(&l.value, nullptr, p);
    add_likelihood(block, "profile_log_likelihood", "profile_log_likelihood_growth",
                   "profile_log_likelihood_finite_part", &l);
    return status;
}

flat_status flat_block_criteria(flat_block *block, flat_posterior *p,
                                const flat_regress_options *options, flat_error *err)
{
    flat_array a = {};
    flat_status status = add_likelihoods(block, p, err);
    flat_posterior_try_native_norm(&a, p);
    add_values(block, "native_norm", nullptr, &a);
    bool unknown = false;
    for (int loo = 0; options->gradient && loo <= options->loo && status == FLAT_OK; loo++)
    {
        status = flat_posterior_try_gradient(&a, p, loo ? FLAT_LOO_MSE : FLAT_LOG_LIKELIHOOD,
                                             in_noise(options), err);
        for (slong cell = 0; p->regime && cell < flat_array_cells(&a); cell++)
            unknown |= a.absent[cell];
        add_values(block, loo ? "loo_mse_gradient" : "gradient", "parameter", &a);
    }
    if (unknown)
        flat_block_note(block,
                        "Where no gradient is given, its quantity has no known limit, or its "
                        "leading term in eps is zero and later ones decide; try a small eps.");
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
