/* Any command by name, with the options, defaults and guards of the command line. That is a thin
 * layer over this header, and so can a binding be. One thread at a time may use a request. */
#ifndef FLATLIMIT_REQUEST_H
#define FLATLIMIT_REQUEST_H

#include <flatlimit/problem.h>
#include <flatlimit/table.h>

FLAT_BEGIN_DECLARATIONS

typedef struct
{
    const char *name, *summary, *description, *examples;
    const char *files;        /* its operands, if it takes those in place of data; else NULL */
    const char *usual_kernel; /* NULL if it has none */
    const char *failure;      /* what a report's `failed` means; NULL if it has no verdict */
} flat_command;

typedef struct
{
    const char *name;
    const char *argument; /* a word for its value; NULL for a flag */
    const char *help;
    bool common; /* most commands take it */
} flat_option;

/* The commands, and the options of one of them or with NULL of any: from 0, until NULL comes. */
const flat_command *flat_command_at(slong index);
const flat_option *flat_option_at(const flat_command *command, slong index);

typedef struct flat_request flat_request;

/* FLAT_INPUT: there is no such command; *res is then NULL. */
flat_status flat_request_new(flat_request **res, const char *command, flat_error *err);
void flat_request_free(flat_request *request);

/* Sets an option, named without its dashes, to a copy of the text; a flag takes NULL or "". A later
 * setting wins, but those of "missing" and of fit's "kernel" add up. The run judges the text.
 * FLAT_INPUT: the command has no such option, or columns or subsets are selected twice. */
flat_status flat_request_set(flat_request *request, const char *option, const char *text,
                             flat_error *err);

/* Adds what the command line takes without an option: the data, or one of the command's files. */
flat_status flat_request_add_operand(flat_request *request, const char *text, flat_error *err);

/* The next three give input in memory, in place of text. It is neither copied nor changed, and must
 * last until the last run. FLAT_INPUT: the command takes no such input, or it is empty.
 *
 * The option is "x", "y" or "noise-column", with a row for each observation; "at"; "test", with the
 * columns of x, y and any noise; or "matrix". */
flat_status flat_request_set_points(flat_request *request, const char *option,
                                    const flat_points *points, flat_error *err);

/* In place of a table and "rows". */
flat_status flat_request_set_series(flat_request *request, const flat_time_series *series,
                                    flat_error *err);

/* "as-double" leaves this kernel as it is. fit takes its kernels only as text. */
flat_status flat_request_set_kernel(flat_request *request, const flat_kernel *kernel,
                                    flat_error *err);

/* Each may be NULL. progress is called with 0 of 0 once the input is read, and then as
 * flat_problem's is. message gets remarks that are in no output, such as that rows were skipped, on
 * the calling thread. */
void flat_request_listen(flat_request *request,
                         void (*progress)(void *context, slong done, slong total),
                         void (*message)(void *context, const char *text), void *context);

/* Checks that the outputs can be written and replace no input, reads the input, and computes, on
 * all cores unless "threads" is set. It writes no file but those of reference's standard suite.
 * It may be called again. Fails as the command does; *res is then NULL. */
flat_status flat_request_run(flat_report **res, flat_request *request, flat_error *err);

/* Writes the last run's report as "format", "output" and "plot" say. Without "output" the text goes
 * to the stream, or nowhere if that is NULL. Fails as the calls of output.h do. */
flat_status flat_request_deliver(const flat_request *request, const flat_report *report,
                                 FILE *stream, flat_error *err);

FLAT_END_DECLARATIONS

#endif
