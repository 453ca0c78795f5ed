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
    OPTION_MATRIX,
    OPTION_QUANTITIES,
    OPTION_QUANTITY,
    OPTION_NAME,
    OPTION_SHARD,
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

enum
{
    EXIT_VERDICT = 1,
    EXIT_USAGE = 2,
    EXIT_NO_ANSWER = 3
};

#define CLI_BIT(option) (1ULL << (option))

#define CLI_PLOT_OPTIONS (CLI_BIT(OPTION_PLOT) | CLI_BIT(OPTION_VIEW) | CLI_BIT(OPTION_TITLE))
#define CLI_PROBLEM_OPTIONS                                                                        \
    ~(CLI_PLOT_OPTIONS | CLI_BIT(OPTION_FORMAT) | CLI_BIT(OPTION_OUTPUT) |                         \
      CLI_BIT(OPTION_THREADS) | CLI_BIT(OPTION_HELP))

typedef struct
{
    const char *name, *argument, *help;
    bool common;
} cli_option_entry;

extern const cli_option_entry cli_options[OPTION_COUNT];

#define CLI_MOST_KERNELS 64

/* The text of each option: NULL if it was not given, and empty for a flag that was. */
typedef struct
{
    const char **files; /* the arguments that are no options */
    slong file_count;
    const char *value[OPTION_COUNT];
    const char *kernels[CLI_MOST_KERNELS]; /* each that was given */
    slong kernel_count;
    char *missing; /* each --missing on a line, as the library takes them */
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
    const char *files;   /* its operands, if it takes those and no problem */
    const char *failure; /* what exit status 1 means, if not a limit's verdict */
    bool many_p;
    bool many_kernels; /* which it parses itself */
    bool optional_y;   /* the data have a y only if an option speaks of observations */
    bool optional_data;
    bool writes_doubles; /* it rounds its input, and writes to --output itself */

    /* *res may stay NULL if there is nothing to print. */
    flat_status (*run)(flat_report **res, const cli_input *input, flat_error *err);
} cli_command;

extern const cli_command cli_gram, cli_spectrum, cli_rates, cli_regress, cli_theorem, cli_dpp;
extern const cli_command cli_fit, cli_sample, cli_periodicity, cli_reference, cli_check, cli_merge;

/* Up to a NULL. */
extern const cli_command *const cli_commands[];

/* res is to be cleared in any case. */
flat_status cli_parse(cli_arguments *res, const cli_command *command, int argc, char **argv,
                      flat_error *err);
void cli_arguments_clear(cli_arguments *arguments);
bool cli_takes(const cli_command *command, cli_option option);

void cli_print_overview(FILE *stream);
void cli_print_help(const cli_command *command);
void cli_print_man_page(void);
void cli_print_completion(void);

/* Puts the option's name in front of the message of a failure. Returns status. */
flat_status cli_blame(cli_option option, flat_status status, flat_error *err);

/* Each leaves res alone if the option was not given. */
flat_status cli_integer(slong *res, const cli_arguments *arguments, cli_option option, slong least,
                        slong most, flat_error *err);
flat_status cli_number(fmpq_t res, const cli_arguments *arguments, cli_option option,
                       flat_error *err);

flat_status cli_seed(ulong *res, const cli_arguments *arguments, flat_error *err);

/* FLAT_INPUT if a file that the run would write is an input, is written twice or is not writable.
 */
flat_status cli_check_targets(const cli_command *command, const cli_arguments *arguments,
                              flat_error *err);

/* Input can be cleared after any failure. */
flat_status cli_input_read(cli_input *input, const cli_command *command,
                           const cli_arguments *arguments, flat_error *err);
void cli_input_clear(cli_input *input);

/* Initialises res with `count` columns of all, from `first` on. */
void cli_take_columns(flat_points *res, const flat_points *all, slong first, slong count);

/* Reads the option's table: by the names of the first `count` columns in use of the data if it has
 * any of the data's names, and else by position. */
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

const char *cli_reference_name(const cli_arguments *arguments);

flat_spectrum_options cli_spectrum_options(const cli_arguments *arguments);

/* Makes an interrupt remove unfinished files, and lack of memory or time end with a message. */
void cli_guard_process(char **argv);

/* Shows the time and the finished eps on a terminal, once a run has lasted a second. */
void cli_progress_start(flat_problem *problem, const char *command);
void cli_progress_stop(void);

#endif
