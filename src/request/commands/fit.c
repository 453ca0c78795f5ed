#include <string.h>

#include "request/input.h"
#include "tune/fit.h"

static flat_status read_options(flat_fit_options *options, const flat_input *input, flat_error *err)
{
    const flat_arguments *arguments = input->arguments;
    const char *const *value = arguments->value, *criterion = value[OPTION_CRITERION];
    *options =
        flat_fit_defaults(&(flat_fit_options){.kernels = arguments->kernels,
                                              .kernel_count = arguments->kernel_count,
                                              .as_double = value[OPTION_AS_DOUBLE],
                                              .loo = criterion && strcmp(criterion, "loo") == 0},
                          value[OPTION_NOISE_VAR] || value[OPTION_NOISE_COLUMN]);
    options->free_noise |= flat_input_marks_noise(input);
    options->profile = criterion && strcmp(criterion, "ml") == 0;
    if (criterion && !options->loo && !options->profile && strcmp(criterion, "likelihood") != 0 &&
        strcmp(criterion, "reml") != 0)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "--criterion: \"%.60s\" is not likelihood, reml, ml or loo", criterion);
    flat_status status = flat_option_integer(&options->restarts, arguments, OPTION_RESTARTS, 0,
                                             FLAT_MAX_RESTARTS, err);
    return status == FLAT_OK ? flat_option_seed(&options->seed, arguments, err) : status;
}

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    const flat_arguments *arguments = input->arguments;
    flat_points all = {}, test[3] = {};
    flat_fit_options options;
    flat_status status = read_options(&options, input, err);
    if (status == FLAT_OK && flat_option_plots(arguments, "fit", true))
        status = flat_input_cover(input, err);
    if (status == FLAT_OK && arguments->value[OPTION_TEST])
    {
        slong dim = input->points.dim, width = input->width;
        slong counts[3] = {dim, !input->formulas[0].formula,
                           input->formulas[1].formula ? 0 : input->noise.dim};
        status = flat_input_like_data(&all, input, OPTION_TEST, width, err);
        if (status == FLAT_OK && all.dim != width)
            status =
                FLAT_FAIL(err, FLAT_INPUT, "--test: it has %ld columns of numbers and the data %ld",
                          all.dim, width);
        for (slong k = 0, first = 0; status == FLAT_OK && k < 3; first += counts[k++])
            if (k > 0 && input->formulas[k - 1].formula)
                status = flat_blame(OPTION_TEST,
                                    flat_input_evaluate(test + k, nullptr, input,
                                                        k == 1 ? OPTION_Y : OPTION_NOISE_COLUMN,
                                                        &all, nullptr, err),
                                    err);
            else
                flat_take_columns(test + k, &all, first, counts[k]);
        options.test_points = test;
        options.test_y = test[1].x;
        options.test_noise = input->noise.dim ? test[2].x : nullptr;
    }
    if (status == FLAT_OK)
        status = flat_fit_kernels(res, &input->problem, &input->data, &options, err);
    if (status == FLAT_OK)
        (*res)->grid_is_drawn = !arguments->value[OPTION_AT];
    for (int k = 0; k < 3; k++)
        flat_points_clear(test + k);
    flat_points_clear(&all);
    return status;
}

const flat_command_entry flat_fit_entry = {
    .about.name = "fit",
    .about.summary = "fit the ~ parameters and the noise, validate, and rank kernels",
    .about.description =
        "Chooses the parameters marked ~START or ~START[LOW,HIGH] by likelihood or by\n"
        "leave-one-out error, and proves the scores and residuals at the result. The noise is\n"
        "fitted too, from --noise-var '~V' if given; a plain --noise-var V fixes it. Give\n"
        "--kernel several times to rank the kernels. Views for --plot: fit, residuals.",
    .about.examples =
        "  flatlimit fit experiments/data/mcycle.csv --kernel '~1000*se(l=~5)' \\\n"
        "      --kernel '~1000*matern(nu=3/2, l=~5)' --digits 6\n"
        "  flatlimit fit experiments/data/mcycle.csv --kernel '~1000*se(l=~5[1,20])' \\\n"
        "      --criterion loo --trend 0 --plot fit.png --output fit.txt\n",
    .options = DATA_OPTIONS | OPTION_BIT(OPTION_CRITERION) | OPTION_BIT(OPTION_RESTARTS) |
               OPTION_BIT(OPTION_SEED) | OPTION_BIT(OPTION_TEST),
    .fits = true,
    .run = run,
};
