#include "request/input.h"

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    const flat_arguments *arguments = input->arguments;
    const char *const *value = arguments->value;
    bool errors = flat_option_plots(arguments, "error", false);
    flat_regress_options options = {
        .loo = value[OPTION_LOO] ||
               (errors && !input->of && !input->observed && !value[OPTION_MEAN_ONLY]),
        .mean_only = value[OPTION_MEAN_ONLY] != nullptr,
        .compare_double = value[OPTION_COMPARE_DOUBLE] || errors,
        .weights = value[OPTION_WEIGHTS],
        .covariance = value[OPTION_COVARIANCE],
        .smoother = value[OPTION_SMOOTHER],
        .filter = value[OPTION_FILTER] || flat_option_plots(arguments, "filter", false),
        .terms = value[OPTION_TERMS] || flat_option_plots(arguments, "terms", false)
                     ? FLAT_EACH_TERM
                     : FLAT_NO_TERMS};
    if (value[OPTION_GRADIENT])
        options.gradient = flat_input_marks_noise(input) ? FLAT_GRADIENT_WITH_NOISE : FLAT_GRADIENT;
    flat_status status = flat_input_number(&options.dof, input, OPTION_DOF, err);
    if (status == FLAT_OK && errors && input->problem.eps.count < 2)
        return FLAT_FAIL(err, FLAT_INPUT, "--view error needs a sweep, such as --eps 10:0.1:21");
    if (status == FLAT_OK &&
        ((errors && !input->data.at) || flat_option_plots(arguments, "fit", true) ||
         flat_option_plots(arguments, "terms", false) ||
         flat_option_plots(arguments, "variance", false)))
        status = flat_input_cover(input, err);
    return status == FLAT_OK ? flat_regress(res, &input->problem, &input->data, &options, err)
                             : status;
}

const flat_command_entry flat_regress_entry = {
    .about.name = "regress",
    .about.summary = "posterior mean and variance, degrees of freedom and likelihood",
    .about.description =
        "Gaussian-process regression at each eps (default 1). --eps 0 solves the flat limit\n"
        "and names it. Without --at it predicts at the data, or on a grid for a picture.\n"
        "Views for --plot: fit, variance, terms, filter, dof, and error with --truth.",
    .about.examples =
        "  flatlimit regress --points '0,1;1,3;2,2;3,5' --kernel gaussian --eps 1e-6,0 --at 0.5\n"
        "  flatlimit regress experiments/data/mcycle.csv --kernel 'matern(nu=3/2)' --p 3 \\\n"
        "      --noise-var 500 --eps 0 --plot spline.png --output spline.txt\n"
        "  flatlimit regress experiments/data/mcycle.csv --kernel se --eps 0.2 --noise-var 500 \\\n"
        "      --dof 10 --loo --at 10,20,40 --digits 6\n",
    .options = OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_OBSERVED) | DATA_OPTIONS |
               OPTION_BIT(OPTION_OF) | OPTION_BIT(OPTION_DOF) | OPTION_BIT(OPTION_LOO) |
               OPTION_BIT(OPTION_WEIGHTS) | OPTION_BIT(OPTION_COVARIANCE) |
               OPTION_BIT(OPTION_SMOOTHER) | OPTION_BIT(OPTION_FILTER) | OPTION_BIT(OPTION_TERMS) |
               OPTION_BIT(OPTION_TRUTH) | OPTION_BIT(OPTION_COMPARE_DOUBLE) |
               OPTION_BIT(OPTION_GRADIENT) | OPTION_BIT(OPTION_MEAN_ONLY),
    .run = run,
};
