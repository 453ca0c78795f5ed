#include <string.h>

#include "cli.h"

static flat_status read_options(flat_fit_options *options, const cli_arguments *arguments,
                                flat_error *err)
{
    const char *const *value = arguments->value, *criterion = value[OPTION_CRITERION];
    *options =
        (flat_fit_options){.kernels = arguments->kernels,
                           .kernel_count = arguments->kernel_count,
                           .as_double = value[OPTION_AS_DOUBLE],
                           .loo = criterion && strcmp(criterion, "loo") == 0,
                           .free_noise = value[OPTION_NOISE_VAR] ? *value[OPTION_NOISE_VAR] == '~'
                                                                 : !value[OPTION_NOISE_COLUMN],
                           .restarts = -1};
    if (criterion && !options->loo && strcmp(criterion, "likelihood") != 0)
        return FLAT_FAIL(err, FLAT_INPUT, "--criterion: \"%.60s\" is not likelihood or loo",
                         criterion);
    flat_status status =
        cli_integer(&options->restarts, arguments, OPTION_RESTARTS, 0, FLAT_MAX_RESTARTS, err);
    return status == FLAT_OK ? cli_seed(&options->seed, arguments, err) : status;
}

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    const cli_arguments *arguments = input->arguments;
    cli_arguments plain = *arguments;
    cli_input unmarked = *input;
    flat_points all = {0}, test[3] = {0};
    flat_fit_options options;
    cli_data d;
    unmarked.arguments = &plain;
    if (plain.value[OPTION_NOISE_VAR])
        plain.value[OPTION_NOISE_VAR] += *plain.value[OPTION_NOISE_VAR] == '~';
    flat_status status = cli_data_read(&d, &unmarked, err);
    if (status == FLAT_OK)
        status = read_options(&options, arguments, err);
    if (status == FLAT_OK && cli_plots(arguments, "fit", true))
        status = cli_data_cover(&d, input, err);
    if (status == FLAT_OK && arguments->value[OPTION_TEST])
    {
        slong dim = input->points.dim, width = dim + input->y.dim + input->noise.dim;
        status = cli_read_like_data(&all, input, OPTION_TEST, width, err);
        if (status == FLAT_OK && all.dim != width)
            status =
                FLAT_FAIL(err, FLAT_INPUT, "--test: it has %ld columns of numbers and the data %ld",
                          all.dim, width);
        for (int k = 0; status == FLAT_OK && k < 3; k++)
            cli_take_columns(test + k, &all, k ? dim + k - 1 : 0,
                             k == 0   ? dim
                             : k == 1 ? 1
                                      : input->noise.dim);
        options.test_points = test;
        options.test_y = test[1].x;
        options.test_noise = input->noise.dim ? test[2].x : NULL;
    }
    if (status == FLAT_OK)
        status = flat_fit_kernels(res, &input->problem, &d.data, &options, err);
    if (status == FLAT_OK)
        (*res)->grid_is_drawn = !arguments->value[OPTION_AT];
    for (int k = 0; k < 3; k++)
        flat_points_clear(test + k);
    flat_points_clear(&all);
    cli_data_clear(&d);
    return status;
}

const cli_command cli_fit = {
    .name = "fit",
    .summary = "fit the ~ parameters and the noise, validate, and rank kernels",
    .description =
        "Chooses the parameters marked ~START or ~START[LOW,HIGH] by likelihood or by\n"
        "leave-one-out error, and proves the scores and residuals at the result. The noise is\n"
        "fitted too, from --noise-var '~V' if given; a plain --noise-var V fixes it. Give\n"
        "--kernel several times to rank the kernels. Views for --plot: fit, residuals.",
    .examples = "  flatlimit fit experiments/data/mcycle.csv --kernel '~1000*se(l=~5)' \\\n"
                "      --kernel '~1000*matern(nu=3/2, l=~5)' --digits 6\n"
                "  flatlimit fit experiments/data/mcycle.csv --kernel '~1000*se(l=~5[1,20])' \\\n"
                "      --criterion loo --trend 0 --plot fit.png --output fit.txt\n",
    .options = CLI_DATA_OPTIONS | CLI_BIT(OPTION_CRITERION) | CLI_BIT(OPTION_RESTARTS) |
               CLI_BIT(OPTION_SEED) | CLI_BIT(OPTION_TEST),
    .many_kernels = true,
    .run = run,
};
