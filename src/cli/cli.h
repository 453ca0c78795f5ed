/* What the command line's files share. They see the library through its public headers only. */
#ifndef FLAT_CLI_H
#define FLAT_CLI_H

#include <flatlimit/flatlimit.h>

enum
{
    EXIT_VERDICT = 1,
    EXIT_USAGE = 2,
    EXIT_NO_ANSWER = 3
};

/* Hands argv to the request. *help says whether it asks for the help. */
flat_status cli_parse(flat_request *request, bool *help, const flat_command *command, int argc,
                      char **argv, flat_error *err);

void cli_print_overview(FILE *stream);
void cli_print_help(const flat_command *command);
void cli_print_man_page(void);
void cli_print_completion(void);

/* Makes an interrupt remove unfinished files, and lack of memory or time end with a message. */
void cli_guard_process(char **argv);

/* A request's progress callback, whose context is the command's name. From its first call on it
 * shows the time and the finished eps on a terminal, once a run has lasted a second. */
void cli_progress(void *command, slong done, slong total);
void cli_progress_stop(void);

#endif
