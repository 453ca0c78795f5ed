#include <stdlib.h>
#include <string.h>

#include "cli.h"

const cli_command *const cli_commands[] = {
    &cli_gram, &cli_spectrum,    &cli_rates,     &cli_regress, &cli_theorem, &cli_dpp, &cli_sample,
    &cli_fit,  &cli_periodicity, &cli_reference, &cli_check,   &cli_merge,   NULL};

static flat_status choose_format(flat_format_kind *res, const char *name, flat_error *err)
{
    static const char *const names[] = {
        [FLAT_TABLE] = "table", [FLAT_CSV] = "csv", [FLAT_JSON] = "json"};
    for (*res = FLAT_TABLE; *res <= FLAT_JSON; ++*res)
        if (!name || strcmp(name, names[*res]) == 0)
            return FLAT_OK;
    return FLAT_FAIL(err, FLAT_INPUT, "--format: \"%.60s\" is not table, csv or json", name);
}

static flat_status check_output(flat_format_kind *format, const cli_command *command,
                                const cli_arguments *arguments, flat_error *err)
{
    const char *const *value = arguments->value;
    flat_status status = choose_format(format, value[OPTION_FORMAT], err);
    if (value[OPTION_SHARD] && !value[OPTION_FORMAT] && !command->writes_doubles)
        *format = FLAT_JSON;
    if (status == FLAT_OK)
        status = cli_check_targets(command, arguments, err);
    if (status == FLAT_OK && value[OPTION_PLOT] && command == &cli_merge)
        return FLAT_OK;
    if (status == FLAT_OK && value[OPTION_PLOT])
        return cli_blame(
            OPTION_PLOT,
            flat_plot_check(value[OPTION_PLOT], command->name, value[OPTION_VIEW], err), err);
    if (status == FLAT_OK && (value[OPTION_VIEW] || value[OPTION_TITLE]))
        return FLAT_FAIL(err, FLAT_INPUT, "--view and --title are for a picture; add --plot FILE");
    return status;
}

static const char *column_label(const cli_input *input, slong position)
{
    if (!input->columns || input->arguments->value[OPTION_MATRIX])
        return NULL;
    const char *name = flat_table_column_name(input->table, input->columns[position]);
    return strncmp(name, "column ", strlen("column ")) == 0 ? NULL : name;
}

static flat_status deliver(const flat_report *report, const cli_input *input, const char *output,
                           flat_format_kind format, flat_error *err)
{
    const char *const *value = input->arguments->value;
    flat_status status = output && strcmp(output, "-") != 0
                             ? flat_report_save(output, report, format, err)
                             : flat_report_write(stdout, report, format, err);
    for (slong i = 0; format == FLAT_CSV && i < report->note_count; i++)
        fprintf(stderr, "flatlimit: %s\n", report->notes[i]);
    if (status != FLAT_OK || !value[OPTION_PLOT])
        return status;
    flat_plot_options plot = {value[OPTION_VIEW], value[OPTION_TITLE], column_label(input, 0),
                              NULL};
    if (input->points.dim > 1 || input->y.dim == 1)
        plot.y_label = column_label(input, 1);
    return flat_report_plot(value[OPTION_PLOT], report, &plot, err);
}

static flat_status run(bool *failed, const cli_command *command, const cli_arguments *arguments,
                       flat_error *err)
{
    flat_format_kind format;
    slong threads = 0;
    flat_status status = check_output(&format, command, arguments, err);
    if (status == FLAT_OK)
        status = cli_integer(&threads, arguments, OPTION_THREADS, 1, FLAT_MAX_THREADS, err);
    if (status != FLAT_OK)
        return status;

    cli_input input;
    flat_report *report = NULL;
    flat_threads_set(threads);
    status = cli_input_read(&input, command, arguments, err);
    if (status == FLAT_OK)
    {
        cli_progress_start(&input.problem, command->name);
        status = command->run(&report, &input, err);
        cli_progress_stop();
    }
    if (status == FLAT_OK && report)
    {
        *failed = report->failed;
        status =
            deliver(report, &input,
                    command->writes_doubles ? NULL : arguments->value[OPTION_OUTPUT], format, err);
    }
    flat_report_free(report);
    cli_input_clear(&input);
#ifdef FLAT_SANITIZED
    /* Only a leak checker cares, and emptying FLINT's caches takes a tenth of a short run. */
    flat_cleanup();
#endif
    return status;
}

static int run_command(const cli_command *command, int argc, char **argv)
{
    cli_arguments arguments;
    flat_error err;
    bool failed = false;
    flat_status status = cli_parse(&arguments, command, argc, argv, &err);
    if (status == FLAT_OK && arguments.value[OPTION_HELP])
        cli_print_help(command);
    else if (status == FLAT_OK)
        status = run(&failed, command, &arguments, &err);
    cli_arguments_clear(&arguments);
    if (status == FLAT_OK && failed)
        fprintf(stderr, "flatlimit: %s; see the verdict\n",
                command->failure ? command->failure : "the limit is not confirmed");
    if (status == FLAT_OK)
        return failed ? EXIT_VERDICT : EXIT_SUCCESS;
    fprintf(stderr, "flatlimit: %s\n", err.message);
    return status == FLAT_NO_ANSWER || status == FLAT_EXHAUSTED ? EXIT_NO_ANSWER : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    cli_guard_process(argv);
    for (const cli_command *const *command = cli_commands; *command; command++)
        if (strcmp(word, (*command)->name) == 0)
            return run_command(*command, argc - 1, argv + 1);
    if (strcmp(word, "--version") == 0)
        printf("flatlimit %s (FLINT %s)\n", FLAT_VERSION, FLINT_VERSION);
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        cli_print_overview(stdout);
    else if (strcmp(word, "--man-page") == 0)
        cli_print_man_page();
    else if (strcmp(word, "--completion") == 0)
        cli_print_completion();
    else
    {
        if (*word)
            fprintf(stderr, "flatlimit: \"%.60s\" is not a command\n\n", word);
        cli_print_overview(stderr);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}
