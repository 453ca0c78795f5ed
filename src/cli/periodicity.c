#include <string.h>

#include "cli.h"

#define DRAWN_POINTS 1000

static flat_status read_options(flat_periodicity_options *options, fmpq_t period, flat_list *domain,
                                const cli_data *d, const cli_arguments *arguments, flat_error *err)
{
    const char *const *value = arguments->value;
    flat_status status = cli_number(period, arguments, OPTION_PERIOD, err);
    if (status == FLAT_OK)
        status = cli_integer(&options->harmonics, arguments, OPTION_HARMONICS, 1,
                             FLAT_MAX_HARMONICS, err);
    if (status == FLAT_OK && value[OPTION_DOMAIN])
        status = cli_blame(OPTION_DOMAIN, flat_list_parse(domain, value[OPTION_DOMAIN], err), err);
    if (status == FLAT_OK && value[OPTION_DOMAIN] && domain->count != 2)
        return FLAT_FAIL(err, FLAT_INPUT, "--domain: give its two ends, as in 0,48");
    options->period = value[OPTION_PERIOD] ? period : NULL;
    options->domain = domain->values;
    options->noise = value[OPTION_NOISE_VAR] ? d->noise : NULL;
    return status;
}

static flat_status run_one(flat_report **res, const cli_input *input, const flat_points *times,
                           const fmpq *y, cli_data *d, const flat_periodicity_options *options,
                           flat_error *err)
{
    flat_problem problem = input->problem;
    problem.points = times;
    if (!d->data.at && input->arguments->value[OPTION_PLOT] && times->dim == 1)
    {
        flat_points_cover_by(&d->at, times, FLINT_MIN(16 * times->count + 1, DRAWN_POINTS), NULL);
        d->data.at = &d->at;
    }
    flat_status status = flat_periodicity(res, &problem, y, d->data.at, options, err);
    if (status == FLAT_OK)
        (*res)->grid_is_drawn = d->data.at && !input->arguments->value[OPTION_AT];
    return status;
}

static flat_status run_rows(flat_report **res, const cli_input *input, cli_data *d,
                            const flat_periodicity_options *options, flat_error *err)
{
    const char *const *value = input->arguments->value, *name = value[OPTION_SERIES];
    flat_time_series series;
    flat_status status = flat_table_series(&series, input->table, value[OPTION_MISSING], err);
    if (status == FLAT_OK && value[OPTION_AS_DOUBLE])
        status = flat_points_round_to_double(&series.values, err);
    slong row = series.values.count, matches = 0;
    for (slong i = 0; name && i < series.values.count; i++)
        if (strcmp(series.names[i], name) == 0)
        {
            row = i;
            matches++;
        }
    if (status == FLAT_OK && !name)
        status = flat_periodicity_screen(res, &input->problem, &series, options, err);
    else if (status == FLAT_OK && matches > 1)
        status = FLAT_FAIL(err, FLAT_INPUT,
                           "--series: %ld rows have the name \"%.60s\"; rename all but one",
                           matches, name);
    else if (status == FLAT_OK && (row == series.values.count || series.faults[row]))
        status = FLAT_FAIL(err, FLAT_INPUT, "--series: \"%.60s\": %s", name,
                           row < series.values.count ? series.faults[row] : "no row has this name");
    else if (status == FLAT_OK)
        status = run_one(res, input, &series.times, flat_points_at(&series.values, row), d, options,
                         err);
    flat_time_series_clear(&series);
    return status;
}

static flat_status run(flat_report **res, const cli_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value;
    flat_periodicity_options options = {0};
    flat_list domain = {0};
    fmpq_t period;
    cli_data d;
    fmpq_init(period);
    flat_status status = cli_data_read(&d, input, err);
    if (status == FLAT_OK)
        status = read_options(&options, period, &domain, &d, input->arguments, err);
    if (status == FLAT_OK && value[OPTION_SHARD] && (!value[OPTION_ROWS] || value[OPTION_SERIES]))
        status = FLAT_FAIL(err, FLAT_INPUT,
                           "--shard divides the series of --rows, and this is only one");
    if (status == FLAT_OK && value[OPTION_ROWS])
        status = value[OPTION_X] || value[OPTION_Y] || (value[OPTION_AT] && !value[OPTION_SERIES])
                     ? FLAT_FAIL(err, FLAT_INPUT,
                                 "--rows takes no --x or --y, and --at only with --series")
                     : run_rows(res, input, &d, &options, err);
    else if (status == FLAT_OK)
        status = value[OPTION_SERIES] || input->y.dim != 1
                     ? FLAT_FAIL(err, FLAT_INPUT, "give one column of y, or --rows for many series")
                     : run_one(res, input, &input->points, input->y.x, &d, &options, err);
    cli_data_clear(&d);
    flat_list_clear(&domain);
    fmpq_clear(period);
    return status;
}

const cli_command cli_periodicity = {
    .name = "periodicity",
    .summary = "split series into periodic and aperiodic parts, and say how periodic they are",
    .description =
        "Fits the periodic and the aperiodic part of a Matern kernel (default nu = 3/2), each\n"
        "with its variance and length scale, and the noise and period unless they are given.\n"
        "The ratio is the periodic part's share of the variance: near 1 for a pure rhythm.\n"
        "With --rows each row is a named series, and the header holds the times.",
    .examples =
        "  flatlimit periodicity experiments/data/co2.csv --period 1 --at 1990,1990.5 --digits 6\n"
        "  flatlimit periodicity experiments/data/rhythms.csv --rows --period 24 --format csv\n",
    .options = CLI_BIT(OPTION_SHARD) | CLI_BIT(OPTION_Y) | CLI_BIT(OPTION_NOISE_VAR) |
               CLI_BIT(OPTION_AT) | CLI_BIT(OPTION_PERIOD) | CLI_BIT(OPTION_HARMONICS) |
               CLI_BIT(OPTION_DOMAIN) | CLI_BIT(OPTION_ROWS) | CLI_BIT(OPTION_SERIES),
    .without = CLI_BIT(OPTION_EPS) | CLI_BIT(OPTION_P),
    .usual_kernel = "matern(nu=3/2)",
    .run = run,
};
