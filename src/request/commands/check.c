#include <string.h>

#include <flatlimit/reference.h>

#include "request/input.h"
#include "request/outputs.h"

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    const flat_arguments *arguments = input->arguments;
    const char *const *value = arguments->value, *text = value[OPTION_TOLERANCE];
    if (arguments->file_count != 2)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "give the reference and the answers, as in: flatlimit check suite answers");
    flat_check_options options = {nullptr, text && strcmp(text, "stable") == 0,
                                  value[OPTION_QUANTITY], value[OPTION_ENCODING]};
    flat_status status = options.stable
                             ? FLAT_OK
                             : flat_input_number(&options.tolerance, input, OPTION_TOLERANCE, err);
    return status == FLAT_OK
               ? flat_check(res, arguments->files[0], arguments->files[1], &options, err)
               : status;
}

/* The operands may be folders, whose files are inputs too. */
static flat_status check_output(const char *path, const flat_arguments *arguments, flat_error *err)
{
    bool held = arguments->file_count == 2 &&
                flat_check_holds(arguments->files[0], arguments->files[1], path);
    return flat_spare_inputs(path, arguments, held, err);
}

const flat_command_entry flat_check_entry = {
    .about.name = "check",
    .about.files = "REFERENCE ANSWERS",
    .about.summary = "score another program's answers against reference values",
    .about.description =
        "Reads answers, as JSON or a table, to a reference file or to a folder of them. It gives\n"
        "the right digits and ulps of each quantity, the eps at which it breaks down, and any\n"
        "nearby problem that the answers are right for. The exit status is 1 if a relative error\n"
        "is past --tolerance (default 1e-8; 'stable' allows what the condition number explains).",
    .about.examples =
        "  flatlimit reference --points '0,1;1,3;2,2' --kernel se --at 0.5,1.5 --output own.json\n"
        "  flatlimit regress --points '0,1;1,3;2,2' --kernel se --at 0.5,1.5 --noise-var 1e-10 \\\n"
        "      --format json --output answers.json\n"
        "  flatlimit check own.json answers.json --tolerance 1e-6 --plot digits.png\n",
    .options =
        OPTION_BIT(OPTION_TOLERANCE) | OPTION_BIT(OPTION_QUANTITY) | OPTION_BIT(OPTION_ENCODING),
    .without = PROBLEM_OPTIONS,
    .about.failure = "some answers are out of tolerance",
    .run = run,
    .check_output = check_output,
};
