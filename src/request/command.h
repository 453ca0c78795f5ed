/* A command as a request sees it. Each has a file in commands/, and a row in command.c. */
#ifndef FLAT_REQUEST_COMMAND_H
#define FLAT_REQUEST_COMMAND_H

#include "request/options.h"

typedef struct flat_input flat_input;

typedef struct
{
    flat_command about;         /* first, so that a pointer to it is one to the entry */
    unsigned long long options; /* beyond those that every command takes */
    unsigned long long without; /* of those */
    bool many_p;
    bool fits;       /* it parses its kernels itself, and ~ may mark its noise */
    bool optional_y; /* the data have a y only if an option speaks of observations */
    bool optional_data;
    bool writes_doubles; /* it always rounds its input */
    bool any_view; /* its report is another command's, so its views are not known beforehand */

    flat_status (*run)(flat_report **res, flat_input *input, flat_error *err);

    /* Optional. Refuses a path to write to, for reasons beyond those of every command. */
    flat_status (*check_output)(const char *path, const flat_arguments *arguments, flat_error *err);
    /* Optional. Writes the report's text in a way of its own. */
    flat_status (*write)(FILE *stream, const flat_report *report, const flat_arguments *arguments,
                         flat_error *err);
} flat_command_entry;

/* In the order of the help. */
/* clang-format off */
#define FLAT_COMMANDS(ROW) \
    ROW(gram) ROW(spectrum) ROW(rates) ROW(regress) ROW(theorem) ROW(dpp) ROW(sample) ROW(fit) \
    ROW(periodicity) ROW(stencil) ROW(reference) ROW(check) ROW(merge)
/* clang-format on */

#define FLAT_DECLARE_COMMAND(name) extern const flat_command_entry flat_##name##_entry;
FLAT_COMMANDS(FLAT_DECLARE_COMMAND)

bool flat_command_takes(const flat_command_entry *command, flat_option_key option);

#endif
