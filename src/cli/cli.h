/* What the command line's files share. They see the library through its public headers only. */
#ifndef FLAT_CLI_H
#define FLAT_CLI_H

#include <flatlimit/flatlimit.h>

typedef enum
{
    OPTION_POINTS,
    OPTION_X,
    OPTION_Y,
    OPTION_MISSING,
    OPTION_ENCODING,
    OPTION_KERNEL,
    OPTION_EPS,
    OPTION_P,
    OPTION_NOISE_VAR,
    OPTION_NOISE_COLUMN,
    OPTION_AT,
    OPTION_TREND,
    OPTION_DOF,
    OPTION_LOO,
    OPTION_WEIGHTS,
    OPTION_COVARIANCE,
    OPTION_SMOOTHER,
    OPTION_FILTER,
    OPTION_TERMS,
    OPTION_CRITERION,
    OPTION_RESTARTS,
    OPTION_TEST,
    OPTION_PERIOD,
    OPTION_HARMONICS,
    OPTION_DOMAIN,
    OPTION_ROWS,
    OPTION_SERIES,
    OPTION_TOLERANCE,
    OPTION_SIZE,
    OPTION_SUBSET,
    OPTION_SAMPLES,
    OPTION_SEED,
    OPTION_VECTORS,
    OPTION_COMPARE_DOUBLE,
    OPTION_PROFILE,
    OPTION_DIGITS,
    OPTION_AS_DOUBLE,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_PLOT,
    OPTION_VIEW,
    OPTION_TITLE,
    OPTION_THREADS,
    OPTION_HELP,
    OPTION_COUNT
} cli_option;

#define CLI_BIT(option) (1ULL << (option))

#define CLI_MOST_KERNELS 64

/* The text of each option: NULL if it was not given, and empty for a flag that was. */
typedef struct
{
    const char *data;
    const char *value[OPTION_COUNT];
    const char *kernels[CLI_MOST_KERNELS]; /* each that was given */
    slong kernel_count;
} cli_arguments;

/* The input, read and checked. */
typedef struct
{
    const cli_arguments *arguments;
    flat_table *table;
    flat_kernel *kernel;
    flat_points points;
    flat_points y;     /* a row for each point; empty unless the command takes y */
    flat_points noise; /* likewise, with --noise-column */
    slong *rows;       /* the number of each point's row in the table */
    slong *columns;    /* those of x, then y, then the noise */
    flat_problem problem;
    flat_list p;
} cli_input;

typedef struct
{
    const char *name, *summary;
    const char *description, *examples;
    unsigned long long options; /* beyond those that every command takes */
    unsigned long long without; /* of those */
    const char *usual_kernel;
    bool many_p;
    bool many_kernels; /* which it parses itself */
    bool optional_y;   /* the data have a y only if an option speaks of observations */
    flat_status (*run)(flat_report **res, const cli_input *input, flat_error *err);
} cli_command;

extern const cli_command cli_gram, cli_spectrum, cli_rates, cli_regress, cli_theorem, cli_dpp;
extern const cli_command cli_fit, cli_sample, cli_periodicity;

flat_status cli_parse(cli_arguments *res, const cli_command *command, int argc, char **argv,
                      flat_error *err);
void cli_print_help(const cli_command *command);

/* Puts the option's name in front of the message of a failure. Returns status. */
flat_status cli_blame(cli_option option, flat_status status, flat_error *err);

/* Each leaves res alone if the option was not given. */
flat_status cli_integer(slong *res, const cli_arguments *arguments, cli_option option, slong least,
                        slong most, flat_error *err);
flat_status cli_number(fmpq_t res, const cli_arguments *arguments, cli_option option,
                       flat_error *err);

flat_status cli_seed(ulong *res, const cli_arguments *arguments, flat_error *err);

/* Input can be cleared after any failure. */
flat_status cli_input_read(cli_input *input, const cli_command *command,
                           const cli_arguments *arguments, flat_error *err);
void cli_input_clear(cli_input *input);

/* Initialises res with `count` columns of all, from `first` on. */
void cli_take_columns(flat_points *res, const flat_points *all, slong first, slong count);

/* Reads the option's table: by the names of the first `count` columns in use of the data if it has
 * them, and else all its columns of numbers. */
flat_status cli_read_like_data(flat_points *res, const cli_input *input, cli_option option,
                               slong count, flat_error *err);

/* The observations and prediction points of a regression, with what they point to. */
typedef struct
{
    flat_data data;
    flat_points at;
    fmpq_t noise;
} cli_data;

#define CLI_DATA_OPTIONS                                                                           \
    (CLI_BIT(OPTION_Y) | CLI_BIT(OPTION_NOISE_VAR) | CLI_BIT(OPTION_NOISE_COLUMN) |                \
     CLI_BIT(OPTION_AT) | CLI_BIT(OPTION_TREND))

/* It can be cleared after any failure. */
flat_status cli_data_read(cli_data *d, const cli_input *input, flat_error *err);
void cli_data_clear(cli_data *d);

/* Makes sure of prediction points for a picture. */
flat_status cli_data_cover(cli_data *d, const cli_input *input, flat_error *err);

/* Whether the picture is of that view, which is also its default if is_default. */
bool cli_plots(const cli_arguments *arguments, const char *view, bool is_default);

flat_spectrum_options cli_spectrum_options(const cli_arguments *arguments);

/* Shows the time and the finished eps on a terminal, once a run has lasted a second. */
void cli_progress_start(flat_problem *problem, const char *command);
void cli_progress_stop(void);

#endif
