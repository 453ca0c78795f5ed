#include <string.h>

#include "periodicity/split.h"
#include "request/input.h"

static constexpr int DRAWN_POINTS = 1000;

static flat_status read_options(flat_periodicity_options *options, flat_list *domain,
                                flat_input *input, flat_error *err)
{
    const flat_arguments *arguments = input->arguments;
    const char *const *value = arguments->value;
    flat_status status = flat_input_number(&options->period, input, OPTION_PERIOD, err);
    if (status == FLAT_OK)
        status = flat_option_integer(&options->harmonics, arguments, OPTION_HARMONICS, 1,
                                     FLAT_MAX_HARMONICS, err);
    if (status == FLAT_OK && value[OPTION_DOMAIN])
        status = flat_blame(OPTION_DOMAIN, flat_list_parse(domain, value[OPTION_DOMAIN], err), err);
    if (status == FLAT_OK && value[OPTION_DOMAIN] && domain->count != 2)
        return FLAT_FAIL(err, FLAT_INPUT, "--domain: give its two ends, as in 0,48");
    options->domain = domain->values;
    options->noise = value[OPTION_NOISE_VAR] ? input->data.noise : nullptr;
    return status;
}

static flat_status run_one(flat_report **res, flat_input *input, const flat_points *times,
                           const fmpq *y, const flat_periodicity_options *options, flat_error *err)
{
    flat_problem problem = input->problem;
    problem.points = times;
    if (!input->data.at && input->arguments->value[OPTION_PLOT] && times->dim == 1)
    {
        flat_points_cover_by(&input->at, times, FLINT_MIN(16 * times->count + 1, DRAWN_POINTS),
                             nullptr);
        input->data.at = &input->at;
    }
    flat_status status = flat_periodicity(res, &problem, y, input->data.at, options, err);
    if (status == FLAT_OK)
        (*res)->grid_is_drawn = input->data.at && !input->arguments->value[OPTION_AT];
    return status;
}

static flat_status run_rows(flat_report **res, flat_input *input,
                            const flat_periodicity_options *options, flat_error *err)
{
    const char *const *value = input->arguments->value, *name = value[OPTION_SERIES];
    const flat_time_series *given = input->arguments->series;
    flat_time_series series = given ? *given : (flat_time_series){};
    flat_status status =
        given ? FLAT_OK : flat_table_series(&series, input->table, value[OPTION_MISSING], err);
    /* The caller's values must not be rounded, so input->y holds a copy. */
    if (given)
    {
        flat_take_columns(&input->y, &given->values, 0, given->values.dim);
        series.values = input->y;
    }
    if (status == FLAT_OK)
        status = flat_input_round(&series.values, input, err);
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
        status =
            run_one(res, input, &series.times, flat_points_at(&series.values, row), options, err);
    if (!given)
        flat_time_series_clear(&series);
    return status;
}

static flat_status run(flat_report **res, flat_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value;
    flat_periodicity_options options = {};
    flat_list domain = {};
    flat_status status = read_options(&options, &domain, input, err);
    if (status == FLAT_OK && value[OPTION_SHARD] && (!value[OPTION_ROWS] || value[OPTION_SERIES]))
        status = FLAT_FAIL(err, FLAT_INPUT,
                           "--shard divides the series of --rows, and this is only one");
    if (status == FLAT_OK && input->data.y_formula)
        status = flat_blame(
            OPTION_Y, flat_input_refuse_irrational(input->data.y_formula, "periodic split", err),
            err);
    if (status == FLAT_OK && value[OPTION_ROWS])
        status = value[OPTION_X] || value[OPTION_Y] || (value[OPTION_AT] && !value[OPTION_SERIES])
                     ? FLAT_FAIL(err, FLAT_INPUT,
                                 "--rows takes no --x or --y, and --at only with --series")
                     : run_rows(res, input, &options, err);
    else if (status == FLAT_OK)
        status = value[OPTION_SERIES] || input->y.dim != 1
                     ? FLAT_FAIL(err, FLAT_INPUT, "give one column of y, or --rows for many series")
                     : run_one(res, input, &input->points, input->y.x, &options, err);
    flat_list_clear(&domain);
    return status;
}

const flat_command_entry flat_periodicity_entry = {
    .about.name = "periodicity",
    .about.summary =
        "split series into periodic and aperiodic parts, and say how periodic they are",
    .about.description =
        "Fits the periodic and the aperiodic part of a Matern kernel (default nu = 3/2), each\n"
        "with its variance and length scale, and the noise and period unless they are given.\n"
        "The ratio is the periodic part's share of the variance: near 1 for a pure rhythm.\n"
        "With --rows each row is a named series, and the header holds the times.",
    .about.examples =
        "  flatlimit periodicity experiments/data/co2.csv --period 1 --at 1990,1990.5 --digits 6\n"
        "  flatlimit periodicity experiments/data/rhythms.csv --rows --period 24 --format csv\n",
    .options = OPTION_BIT(OPTION_SHARD) | OPTION_BIT(OPTION_Y) | OPTION_BIT(OPTION_NOISE_VAR) |
               OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_PERIOD) | OPTION_BIT(OPTION_HARMONICS) |
               OPTION_BIT(OPTION_DOMAIN) | OPTION_BIT(OPTION_ROWS) | OPTION_BIT(OPTION_SERIES),
    .without = OPTION_BIT(OPTION_EPS) | OPTION_BIT(OPTION_P),
    .about.usual_kernel = FLAT_USUAL_PERIODICITY_KERNEL,
    .run = run,
};
