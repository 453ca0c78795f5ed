/* The input of a run, read and checked. input.c reads the problem, data.c what goes with y, and
 * formulas.c what is computed. */
#ifndef FLAT_REQUEST_INPUT_H
#define FLAT_REQUEST_INPUT_H

#include <flatlimit/regress.h>

#include "kernel/syntax/operator.h"
#include "request/command.h"

typedef struct
{
    flat_formula *formula; /* NULL unless the option holds one */
    slong first;           /* the place of its columns among those in use */
} flat_input_formula;

struct flat_input
{
    const flat_arguments *arguments;
    flat_table *table; /* NULL if the data are in memory */
    flat_kernel *kernel;
    flat_points points;
    flat_points y;     /* a row for each point; empty unless there is a y, and it is rational */
    flat_points noise; /* likewise, with --noise-column */
    flat_points at;
    flat_operator *of; /* NULL unless --of is given */
    slong *rows;       /* the number of each point's row in the table */
    slong *columns;    /* those of x, then y, then the noise, then those that formulas name */
    slong width;       /* how many those are */
    flat_input_formula formulas[2]; /* of y and of the noise */
    flat_points y_arguments;
    flat_formula *truth;

    /* For --observed. */
    slong observed_column;          /* or -1 */
    const flat_operator **observed; /* by point */
    flat_operator **operators;      /* one for each distinct text */
    slong operator_count;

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

/* Whether the noise variance has a ~. */
bool flat_input_marks_noise(const flat_input *input);

/* --observed: finds its column in the table, and once the points are read, their operators. */
flat_status flat_input_find_observed(flat_input *input, flat_error *err);
flat_status flat_input_read_observed(flat_input *input, flat_error *err);
void flat_input_clear_observed(flat_input *input);

/* Whether an option's text is more than the numbers of columns. */
bool flat_input_may_be_formula(const char *text);

/* Finds the option's columns. For y and the noise it may find a formula instead, and no columns. */
flat_status flat_input_find(slong *columns, slong *count, flat_input *input, flat_option_key option,
                            flat_error *err);

/* Whether a column has a name such as x or x2; and whether a formula keeps it from being x or y by
 * default. */
bool flat_input_is_coordinate(const flat_input *input, slong column);
bool flat_input_is_argument(const flat_input *input, slong column);

/* Appends the columns that formulas name to those in use. */
void flat_input_list_arguments(flat_input *input);

/* Replaces res by the option's formula at rows that hold all columns in use. Irrational values are
 * refused, unless there are `arguments` to initialise: then res is left empty. */
flat_status flat_input_evaluate(flat_points *res, flat_points *arguments, flat_input *input,
                                flat_option_key option, const flat_points *all, const slong *rows,
                                flat_error *err);
flat_status flat_input_refuse_irrational(const flat_formula *formula, const char *use,
                                         flat_error *err);

/* Completes input->data with the truth, and with a y that is no table. */
flat_status flat_input_read_truth(flat_input *input, flat_error *err);

/* Makes sure of prediction points for a picture. */
flat_status flat_input_cover(flat_input *input, flat_error *err);

#endif
