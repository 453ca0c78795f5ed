/* The options of all commands, and the values that a request has for them. */
#ifndef FLAT_REQUEST_OPTIONS_H
#define FLAT_REQUEST_OPTIONS_H

#include <flatlimit/request.h>
#include <flatlimit/runtime.h>
#include <flatlimit/spectrum.h>

/* The help lists them in this order. A shard's identity depends on it too, so keep it. */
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
    OPTION_OF,
    OPTION_OBSERVED,
    OPTION_TRUTH,
    OPTION_NEIGHBOURS,
    OPTION_TREND,
    OPTION_DOF,
    OPTION_LOO,
    OPTION_WEIGHTS,
    OPTION_MEAN_ONLY,
    OPTION_COVARIANCE,
    OPTION_SMOOTHER,
    OPTION_FILTER,
    OPTION_TERMS,
    OPTION_GRADIENT,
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
    OPTION_LEADING,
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
} flat_option_key;

#define OPTION_BIT(option) (1ULL << (option))

#define PLOT_OPTIONS (OPTION_BIT(OPTION_PLOT) | OPTION_BIT(OPTION_VIEW) | OPTION_BIT(OPTION_TITLE))
#define PROBLEM_OPTIONS                                                                            \
    ~(PLOT_OPTIONS | OPTION_BIT(OPTION_FORMAT) | OPTION_BIT(OPTION_OUTPUT) |                       \
      OPTION_BIT(OPTION_THREADS) | OPTION_BIT(OPTION_HELP))
#define DATA_OPTIONS                                                                               \
    (OPTION_BIT(OPTION_Y) | OPTION_BIT(OPTION_NOISE_VAR) | OPTION_BIT(OPTION_NOISE_COLUMN) |       \
     OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_TREND))

extern const flat_option flat_options[OPTION_COUNT];

static constexpr int FLAT_MOST_KERNELS = 64;

typedef struct
{
    const char **files; /* the operands */
    slong file_count;
    /* NULL if it was not given; empty for a flag, and for what is in memory. Each "missing" is on a
     * line of its own, as tables take them. */
    const char *value[OPTION_COUNT];
    const char *kernels[FLAT_MOST_KERNELS]; /* each that a fit was given */
    slong kernel_count;

    const flat_points *points[OPTION_COUNT];
    const flat_time_series *series;
    const flat_kernel *kernel;

    void (*progress)(void *context, slong done, slong total);
    void (*message)(void *context, const char *text);
    void *context;
} flat_arguments;

/* Hands a remark to the caller. */
void flat_remark(const flat_arguments *arguments, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts the option's name in front of the message of a failure. Returns status. */
flat_status flat_blame(flat_option_key option, flat_status status, flat_error *err);

/* Each leaves res alone if the option was not given. */
flat_status flat_option_integer(slong *res, const flat_arguments *arguments, flat_option_key option,
                                slong least, slong most, flat_error *err);
flat_status flat_option_seed(ulong *res, const flat_arguments *arguments, flat_error *err);

/* Whether the picture is of that view, which is also its default if is_default. */
bool flat_option_plots(const flat_arguments *arguments, const char *view, bool is_default);

/* The file that "output" names, or NULL for the caller's stream. */
const char *flat_option_output(const flat_arguments *arguments);

flat_status flat_spectrum_options_of(flat_spectrum_options *res, const flat_arguments *arguments,
                                     flat_error *err);

#endif
