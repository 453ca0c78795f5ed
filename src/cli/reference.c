#include <string.h>

#include "cli.h"

#define SUITE_DIGITS 30

const char *cli_reference_name(const cli_arguments *arguments)
{
    return arguments->value[OPTION_NAME] ? arguments->value[OPTION_NAME] : "problem";
}

static bool names_a_file(const char *output)
{
    const char *extension = output ? strrchr(output, '.') : NULL;
    return !output || strcmp(output, "-") == 0 || (extension && strcmp(extension, ".json") == 0);
}

static flat_status run_suite(flat_report **res, const cli_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value;
    for (cli_option option = 0; option < OPTION_COUNT; option++)
        if (value[option] && option != OPTION_OUTPUT && option != OPTION_DIGITS &&
            option != OPTION_SHARD && option != OPTION_THREADS && option != OPTION_AS_DOUBLE &&
            option != OPTION_FORMAT)
            return cli_blame(
                option,
                FLAT_FAIL(err, FLAT_INPUT, "it is for a problem of your own; give its data too"),
                err);
    if (names_a_file(value[OPTION_OUTPUT]))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "give --output FOLDER for the standard suite, or data and a kernel for "
                         "a problem of your own");
    return flat_reference_suite(res, value[OPTION_OUTPUT],
                                value[OPTION_DIGITS] ? input->problem.digits : SUITE_DIGITS,
                                &input->problem.shard, err);
}

static flat_status run_own(flat_report **res, const cli_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value, *output = value[OPTION_OUTPUT];
    unsigned quantities = input->y.dim ? FLAT_POSTERIOR : FLAT_MATRIX | FLAT_SPECTRUM;
    flat_report *report = NULL;
    cli_data d;
    flat_status status = cli_data_read(&d, input, err);
    if (status == FLAT_OK && value[OPTION_SHARD])
        status = FLAT_FAIL(err, FLAT_INPUT,
                           "--shard divides the suite; a problem of your own is one file");
    if (status == FLAT_OK && value[OPTION_FORMAT] && strcmp(value[OPTION_FORMAT], "json") != 0)
        status = FLAT_FAIL(err, FLAT_INPUT, "--format: a reference file is always json");
    if (status == FLAT_OK && value[OPTION_QUANTITIES])
        status = cli_blame(OPTION_QUANTITIES,
                           flat_quantities_parse(&quantities, value[OPTION_QUANTITIES], err), err);
    if (status == FLAT_OK)
        status = flat_reference(&report, &input->problem, &d.data, quantities,
                                cli_reference_name(input->arguments), err);
    if (status == FLAT_OK)
        status = !names_a_file(output) ? flat_reference_save(output, report, err)
                 : output && strcmp(output, "-") != 0
                     ? flat_report_save(output, report, FLAT_JSON, err)
                     : flat_report_write(stdout, report, FLAT_JSON, err);
    *res = NULL;
    flat_report_free(report);
    cli_data_clear(&d);
    return status;
}

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    return (input->table ? run_own : run_suite)(res, input, err);
}

const cli_command cli_reference = {
    .name = "reference",
    .summary = "reference values for testing another implementation",
    .description =
        "With --output FOLDER alone, writes the standard suite there, and resumes if it was\n"
        "interrupted. With data and a kernel, writes the file for that problem, rounded to\n"
        "doubles: into a folder, a .json file or standard output. With any of --y, --at, --trend\n"
        "or a noise it holds a posterior, and else the matrix and its spectrum.",
    .examples =
        "  flatlimit reference --output suite\n"
        "  flatlimit reference 'equispaced(5)' --kernel se --eps 1,0x1p-10 --output small.json\n",
    .options = CLI_DATA_OPTIONS | CLI_BIT(OPTION_QUANTITIES) | CLI_BIT(OPTION_NAME) |
               CLI_BIT(OPTION_SHARD),
    .without = CLI_PLOT_OPTIONS,
    .optional_y = true,
    .optional_data = true,
    .writes_doubles = true,
    .run = run,
};
