#include <getopt.h>
#include <string.h>

#include "cli.h"

/* Keeps getopt_long's values for our options clear of those that it uses itself. */
static constexpr int FIRST_VALUE = 256;
static constexpr int OPERAND = 1;

flat_status cli_parse(flat_request *request, bool *help, const flat_command *command, int argc,
                      char **argv, flat_error *err)
{
    /* Only its own, so that other commands' options do not spoil an abbreviation. */
    int count = 0;
    while (flat_option_at(command, count))
        count++;
    struct option *table = flint_calloc((size_t) count + 1, sizeof *table);
    for (int i = 0; i < count; i++)
    {
        const flat_option *option = flat_option_at(command, i);
        table[i] = (struct option){option->name, option->argument ? required_argument : no_argument,
                                   nullptr, strcmp(option->name, "help") ? FIRST_VALUE + i : 'h'};
    }
    flat_status status = FLAT_OK;
    for (int found, word = optind;
         status == FLAT_OK && (found = getopt_long(argc, argv, "-:h", table, nullptr)) != -1;
         word = optind)
        if (found == 'h')
            *help = true;
        else if (found == OPERAND)
            status = flat_request_add_operand(request, optarg, err);
        else if (found == ':')
            status = FLAT_FAIL(err, FLAT_INPUT, "%.60s needs a value", argv[word]);
        else if (found < FIRST_VALUE)
            status = FLAT_FAIL(err, FLAT_INPUT, "%s has no option %.60s; see flatlimit %s --help",
                               command->name, argv[word], command->name);
        else
            status = flat_request_set(request, table[found - FIRST_VALUE].name, optarg, err);
    for (; status == FLAT_OK && optind < argc; optind++)
        status = flat_request_add_operand(request, argv[optind], err);
    flint_free(table);
    return status;
}
