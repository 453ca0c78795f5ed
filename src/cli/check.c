#include <string.h>

#include "cli.h"

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    const cli_arguments *arguments = input->arguments;
    const char *const *value = arguments->value, *text = value[OPTION_TOLERANCE];
    if (arguments->file_count != 2)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "give the reference and the answers, as in: flatlimit check suite answers");
    fmpq_t tolerance;
    fmpq_init(tolerance);
    bool stable = text && strcmp(text, "stable") == 0;
    flat_check_options options = {text && !stable ? tolerance : NULL, stable,
                                  value[OPTION_QUANTITY], value[OPTION_ENCODING]};
    flat_status status = stable ? FLAT_OK : cli_number(tolerance, arguments, OPTION_TOLERANCE, err);
    if (status == FLAT_OK)
        status = flat_check(res, arguments->files[0], arguments->files[1], &options, err);
    fmpq_clear(tolerance);
    return status;
}

const cli_command cli_check = {
    .name = "check",
    .files = "REFERENCE ANSWERS",
    .summary = "score another program's answers against reference values",
    .description =
        "Reads answers, as JSON or a table, to a reference file or to a folder of them. It gives\n"
        "the right digits and ulps of each quantity, the eps at which it breaks down, and any\n"
        "nearby problem that the answers are right for. The exit status is 1 if a relative error\n"
        "is past --tolerance (default 1e-8; 'stable' allows what the condition number explains).",
    .examples =
        "  flatlimit reference --points '0,1;1,3;2,2' --kernel se --at 0.5,1.5 --output own.json\n"
        "  flatlimit regress --points '0,1;1,3;2,2' --kernel se --at 0.5,1.5 --noise-var 1e-10 \\\n"
        "      --format json --output answers.json\n"
        "  flatlimit check own.json answers.json --tolerance 1e-6 --plot digits.png\n",
    .options = CLI_BIT(OPTION_TOLERANCE) | CLI_BIT(OPTION_QUANTITY) | CLI_BIT(OPTION_ENCODING),
    .without = CLI_PROBLEM_OPTIONS,
    .failure = "some answers are out of tolerance",
    .run = run,
};
