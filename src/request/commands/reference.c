#include <string.h>

#include <flatlimit/output.h>
#include <flatlimit/reference.h>

#include "core/support.h"
#include "request/deliver.h"
#include "request/input.h"
#include "request/outputs.h"

static constexpr int SUITE_DIGITS = 30;

static const char *problem_name(const flat_arguments *arguments)
{
    return arguments->value[OPTION_NAME] ? arguments->value[OPTION_NAME] : "problem";
}

static bool names_a_file(const char *output)
{
    const char *extension = output ? strrchr(output, '.') : nullptr;
    return !output || strcmp(output, "-") == 0 || (extension && strcmp(extension, ".json") == 0);
}

static flat_status run_suite(flat_report **res, flat_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value;
    for (flat_option_key option = 0; option < OPTION_COUNT; option++)
        if (value[option] && option != OPTION_OUTPUT && option != OPTION_DIGITS &&
            option != OPTION_SHARD && option != OPTION_THREADS && option != OPTION_AS_DOUBLE &&
            option != OPTION_FORMAT)
            return flat_blame(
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

static flat_status run_own(flat_report **res, flat_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value;
    unsigned quantities = input->y.dim ? FLAT_POSTERIOR : FLAT_MATRIX | FLAT_SPECTRUM;
    flat_status status = FLAT_OK;
    if (value[OPTION_SHARD])
        return FLAT_FAIL(err, FLAT_INPUT,
                         "--shard divides the suite; a problem of your own is one file");
    if (value[OPTION_FORMAT] && strcmp(value[OPTION_FORMAT], "json") != 0)
        return FLAT_FAIL(err, FLAT_INPUT, "--format: a reference file is always json");
    if (value[OPTION_QUANTITIES])
        status = flat_blame(OPTION_QUANTITIES,
                            flat_quantities_parse(&quantities, value[OPTION_QUANTITIES], err), err);
    return status == FLAT_OK ? flat_reference(res, &input->problem, &input->data, quantities,
                                              problem_name(input->arguments), err)
                             : status;
}

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    return (input->points.count ? run_own : run_suite)(res, input, err);
}

/* The path may be a folder, in which the problem gets a file. */
static flat_status check_output(const char *path, const flat_arguments *arguments, flat_error *err)
{
    char *inside = flat_format("%s/%s.json", path, problem_name(arguments));
    flat_status status = flat_spare_inputs(inside, arguments, false, err);
    flint_free(inside);
    return status;
}

/* The suite has filled the output folder by now, and its report is a list of the files. Only a
 * problem of one's own has a kernel. */
static flat_status write_report(FILE *stream, const flat_report *report,
                                const flat_arguments *arguments, flat_error *err)
{
    const char *output = flat_option_output(arguments);
    if (!arguments->value[OPTION_KERNEL])
        return flat_write_text(nullptr, stream, report, FLAT_TABLE, arguments, err);
    return names_a_file(output) ? flat_write_text(output, stream, report, FLAT_JSON, arguments, err)
                                : flat_reference_save(output, report, err);
}

const flat_command_entry flat_reference_entry = {
    .about.name = "reference",
    .about.summary = "reference values for testing another implementation",
    .about.description =
        "With --output FOLDER alone, writes the standard suite there, and resumes if it was\n"
        "interrupted. With data and a kernel, writes the file for that problem, rounded to\n"
        "doubles: into a folder, a .json file or standard output. With any of --y, --at, --trend\n"
        "or a noise it holds a posterior, and else the matrix and its spectrum.",
    .about.examples =
        "  flatlimit reference --output suite\n"
        "  flatlimit reference 'equispaced(5)' --kernel se --eps 1,0x1p-10 --output small.json\n",
    .options = DATA_OPTIONS | OPTION_BIT(OPTION_OF) | OPTION_BIT(OPTION_QUANTITIES) |
               OPTION_BIT(OPTION_NAME) | OPTION_BIT(OPTION_SHARD),
    .without = PLOT_OPTIONS,
    .optional_y = true,
    .optional_data = true,
    .writes_doubles = true,
    .run = run,
    .check_output = check_output,
    .write = write_report,
};
