#include "cli.h"

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    const cli_arguments *arguments = input->arguments;
    const char *const *value = arguments->value;
    cli_data d;
    fmpq_t dof;
    fmpq_init(dof);
    flat_regress_options options = {
        .loo = value[OPTION_LOO],
        .weights = value[OPTION_WEIGHTS],
        .covariance = value[OPTION_COVARIANCE],
        .smoother = value[OPTION_SMOOTHER],
        .filter = value[OPTION_FILTER] || cli_plots(arguments, "filter", false),
        .dof = value[OPTION_DOF] ? dof : NULL,
        .terms = value[OPTION_TERMS] || cli_plots(arguments, "terms", false) ? FLAT_EACH_TERM
                                                                             : FLAT_NO_TERMS};
    flat_status status = cli_data_read(&d, input, err);
    if (status == FLAT_OK)
        status = cli_number(dof, arguments, OPTION_DOF, err);
    if (status == FLAT_OK &&
        (cli_plots(arguments, "fit", true) || cli_plots(arguments, "terms", false) ||
         cli_plots(arguments, "variance", false)))
        status = cli_data_cover(&d, input, err);
    if (status == FLAT_OK)
        status = flat_regress(res, &input->problem, &d.data, &options, err);
    cli_data_clear(&d);
    fmpq_clear(dof);
    return status;
}

const cli_command cli_regress = {
    .name = "regress",
    .summary = "posterior mean and variance, degrees of freedom and likelihood",
    .description =
        "Gaussian-process regression at each eps (default 1). --eps 0 solves the flat limit\n"
        "and names it. Without --at it predicts at the data, or on a grid for a picture.\n"
        "Views for --plot: fit, variance, terms, filter, dof.",
    .examples =
        "  flatlimit regress --points '0,1;1,3;2,2;3,5' --kernel gaussian --eps 1e-6,0 --at 0.5\n"
        "  flatlimit regress experiments/data/mcycle.csv --kernel 'matern(nu=3/2)' --p 3 \\\n"
        "      --noise-var 500 --eps 0 --plot spline.png --output spline.txt\n"
        "  flatlimit regress experiments/data/mcycle.csv --kernel se --eps 0.2 --noise-var 500 \\\n"
        "      --dof 10 --loo --at 10,20,40 --digits 6\n",
    .options = CLI_BIT(OPTION_SHARD) | CLI_DATA_OPTIONS | CLI_BIT(OPTION_DOF) |
               CLI_BIT(OPTION_LOO) | CLI_BIT(OPTION_WEIGHTS) | CLI_BIT(OPTION_COVARIANCE) |
               CLI_BIT(OPTION_SMOOTHER) | CLI_BIT(OPTION_FILTER) | CLI_BIT(OPTION_TERMS),
    .run = run,
};
