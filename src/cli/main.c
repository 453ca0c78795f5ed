#include <stdlib.h>
#include <string.h>

#include "cli.h"

static void remark(void *, const char *text)
{
    fprintf(stderr, "flatlimit: %s\n", text);
}

static flat_status run(bool *failed, flat_request *request, const flat_command *command,
                       flat_error *err)
{
    flat_report *report;
    flat_request_listen(request, cli_progress, remark, (void *) command->name);
    flat_status status = flat_request_run(&report, request, err);
    cli_progress_stop();
    if (status == FLAT_OK)
    {
        *failed = report->failed;
        status = flat_request_deliver(request, report, stdout, err);
    }
    flat_report_free(report);
#ifdef FLAT_SANITIZED
    /* Only a leak checker cares, and emptying FLINT's caches takes a tenth of a short run. */
    flat_cleanup();
#endif
    return status;
}

static int run_command(const flat_command *command, int argc, char **argv)
{
    flat_request *request;
    flat_error err;
    bool failed = false, help = false;
    flat_status status = flat_request_new(&request, command->name, &err);
    if (status == FLAT_OK)
        status = cli_parse(request, &help, command, argc, argv, &err);
    if (status == FLAT_OK && help)
        cli_print_help(command);
    else if (status == FLAT_OK)
        status = run(&failed, request, command, &err);
    flat_request_free(request);
    if (status == FLAT_OK && failed)
        fprintf(stderr, "flatlimit: %s; see the verdict\n", command->failure);
    if (status == FLAT_OK)
        return failed ? EXIT_VERDICT : EXIT_SUCCESS;
    remark(nullptr, err.message);
    return status == FLAT_NO_ANSWER || status == FLAT_EXHAUSTED ? EXIT_NO_ANSWER : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    cli_guard_process(argv);
    for (slong i = 0; flat_command_at(i); i++)
        if (strcmp(word, flat_command_at(i)->name) == 0)
            return run_command(flat_command_at(i), argc - 1, argv + 1);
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
