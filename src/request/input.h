/* The input of a run, read and checked. input.c reads the problem, and data.c what goes with y. */
#ifndef FLAT_REQUEST_INPUT_H
#define FLAT_REQUEST_INPUT_H

#include <flatlimit/regress.h>

#include "kernel/syntax/operator.h"
#include "request/command.h"

struct flat_input
{
    const flat_arguments *arguments;
    flat_table *table; /* NULL if the data are in memory */
    flat_kernel *kernel;
    flat_points points;
    flat_points y;     /* a row for each point; empty unless the command takes y */
    flat_points noise; /* likewise, with --noise-column */
    flat_points at;
    flat_operator *of; /* NULL unless --of is given */
    slong *rows;       /* the number of each point's row in the table */
    slong *columns;    /* those of x, then y, then the noise */
    flat_problem problem;
    flat_data data; /* if the command takes a noise */
    flat_list p;
    fmpq *numbers; /* room for each option's */
};

/* Input can be cleared after any failure. */
flat_status flat_input_read(flat_input *input, const flat_command_entry *command,
                            const flat_arguments *arguments, flat_error *err);
void flat_input_clear(flat_input *input);

/* Points *res at the option's number, which the input owns, or at NULL if it was not given. */
flat_status flat_input_number(const fmpq **res, flat_input *input, flat_option_key option,
                              flat_error *err);

/* Rounds the points if the request says "as-double". */
flat_status flat_input_round(flat_points *points, const flat_input *input, flat_error *err);

/* Initialises res with `count` columns of all, from `first` on. */
void flat_take_columns(flat_points *res, const flat_points *all, slong first, slong count);

/* Reads the option's table: by the names of the first `count` columns in use of the data if it has
 * any of the data's names, and else by position. */
flat_status flat_input_like_data(flat_points *res, flat_input *input, flat_option_key option,
                                 slong count, flat_error *err);

/* The last step of flat_input_read: fills in input->data. */
flat_status flat_input_observe(flat_input *input, bool may_mark_noise, flat_error *err);

/* Makes sure of prediction points for a picture. */
flat_status flat_input_cover(flat_input *input, flat_error *err);

#endif
