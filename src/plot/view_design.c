/* Pictures for designing kernels: profiles, sample paths, parts of a fit and residuals. */
#include <math.h>

#include "core/support.h"
#include "plot/views.h"

static constexpr int MOST_PATHS = 12;
static constexpr int MOST_MAPS = 6;
static constexpr int BINS = 24;

static void add_line(flat_curve *curve, const flat_field *x, const flat_field *y, slong column)
{
    for (slong i = 0; i < x->rows; i++)
        flat_curve_add(curve, flat_cell_value(x, i, 0), flat_cell_value(y, i, column), 0);
    flat_curve_sort(curve);
}

static flat_panel *data_panel(flat_figure *figure, const flat_plot_options *options)
{
    flat_panel *panel = flat_figure_panel(figure, options->x_label ? options->x_label : "x",
                                          options->y_label ? options->y_label : "y");
    panel->key = "top left";
    return panel;
}

flat_status flat_view_profile(flat_figure *figure, const flat_report *report,
                              const flat_plot_options *, flat_error *err)
{
    static const char *const names[][4] = {
        {"distances", "profile", "distance", "kernel"},
        {"frequencies", "density", "frequency", "spectral density"}};
    if (!flat_block_find(report->results, "profile"))
        return FLAT_FAIL(err, FLAT_INPUT, "this view needs the profile; add --profile");
    slong count = FLINT_MIN(report->count, 6);
    for (int k = 0; k < 2 && flat_block_find(report->results, names[k][0]); k++)
    {
        flat_panel *panel = flat_figure_panel(figure, names[k][2], names[k][3]);
        for (slong i = 0; i < count; i++)
        {
            const flat_block *result = report->results + flat_spread(i, count, report->count);
            add_line(flat_panel_curve(panel, FLAT_THICK_LINE, flat_colour(i, count),
                                      count > 1 ? flat_result_title(result) : nullptr),
                     flat_block_find(result, names[k][0]), flat_block_find(result, names[k][1]), 0);
        }
    }
    return FLAT_OK;
}

flat_status flat_view_paths(flat_figure *figure, const flat_report *report,
                            const flat_plot_options *options, flat_error *err)
{
    const flat_field *at = flat_block_find(&report->settings, "at");
    if (at->columns > 2)
        return FLAT_FAIL(err, FLAT_INPUT, "paths can be drawn over one or two coordinates only");
    slong results = FLINT_MIN(report->count, at->columns == 1 ? 6 : 3);
    for (slong k = 0; k < results; k++)
    {
        const flat_block *result = report->results + flat_spread(k, results, report->count);
        const flat_field *paths = flat_block_find(result, "paths"),
                         *mean = flat_block_find(result, "mean");
        slong count =
            FLINT_MIN(paths->columns, at->columns == 1 ? MOST_PATHS : MOST_MAPS / results);
        flat_panel *panel = at->columns == 1 ? data_panel(figure, options) : nullptr;
        if (panel && mean)
            flat_draw_band(panel, at, mean, flat_block_find(result, "variance"), 0, 0);
        for (slong path = 0; path < count; path++)
        {
            if (at->columns == 1)
                add_line(flat_panel_curve(panel, FLAT_LINE, flat_colour(path, count), nullptr), at,
                         paths, path);
            else
                panel = flat_draw_map(figure, report, options, at, paths, path);
            if (results > 1 && !panel->title)
                panel->title = flat_result_title(result);
        }
        if (at->columns == 1 && mean)
            flat_draw_data(panel, report, 0, FLAT_RED);
    }
    return FLAT_OK;
}

/* A mean with its band, or a map of it. */
static flat_panel *draw_part(flat_figure *figure, const flat_report *report,
                             const flat_plot_options *options, const flat_field *mean,
                             const flat_field *variance, slong part, bool with_data)
{
    const flat_field *at = flat_block_find(&report->settings, "at");
    slong column = part * (mean->columns / variance->columns);
    if (at->columns > 1)
        return flat_draw_map(figure, report, options, at, mean, column);
    flat_panel *panel = data_panel(figure, options);
    flat_curve *band = flat_draw_band(panel, at, mean, variance, column, part);
    if (with_data)
        flat_draw_data(panel, report, 0, FLAT_GREY);
    else
    {
        flint_free(band->title);
        band->title = nullptr;
    }
    add_line(flat_panel_curve(panel, FLAT_LINE, FLAT_BLUE, nullptr), at, mean, column);
    return panel;
}

static flat_panel *draw_whole(flat_figure *figure, const flat_report *report,
                              const flat_plot_options *options, const flat_block *result)
{
    return draw_part(figure, report, options, flat_block_find(result, "mean"),
                     flat_block_find(result, "variance"), 0, true);
}

static flat_status check_predictions(const flat_report *report, flat_error *err)
{
    const flat_field *at = flat_block_find(&report->settings, "at");
    return at && at->columns <= 2
               ? FLAT_OK
               : FLAT_FAIL(err, FLAT_INPUT,
                           "this view needs predictions over one or two coordinates");
}

flat_status flat_view_terms(flat_figure *figure, const flat_report *report,
                            const flat_plot_options *options, flat_error *err)
{
    const flat_block *result = report->results + report->count - 1;
    const flat_field *names = flat_block_find(result, "terms");
    if (!names)
        return FLAT_FAIL(err, FLAT_INPUT, "this view needs the terms; add --terms");
    flat_status status = check_predictions(report, err);
    if (status == FLAT_OK)
        draw_whole(figure, report, options, result)->title = flat_format("the sum");
    for (slong k = 0; status == FLAT_OK && k < FLINT_MIN(names->rows, FLAT_MOST_PANELS - 1); k++)
        draw_part(figure, report, options, flat_block_find(result, "term_mean"),
                  flat_block_find(result, "term_variance"), k, false)
            ->title = flat_short_title(names->text[k]);
    return status;
}

flat_status flat_view_fitted(flat_figure *figure, const flat_report *report,
                             const flat_plot_options *options, flat_error *err)
{
    const flat_field *test = flat_block_find(&report->settings, "test_points");
    flat_status status = check_predictions(report, err);
    for (slong k = 0; status == FLAT_OK && k < FLINT_MIN(report->count, FLAT_MOST_PANELS); k++)
    {
        flat_panel *panel = draw_whole(figure, report, options, report->results + k);
        if (report->count > 1)
            panel->title =
                flat_short_title(flat_block_find(report->results + k, "kernel")->text[0]);
        if (test && test->columns == 1)
            add_line(flat_panel_curve(panel, FLAT_DOTS, FLAT_RED, flat_format("test")), test,
                     flat_block_find(&report->settings, "test_y"), 0);
    }
    return status;
}

/* Counts the values between two ends, and those beyond them in the outer bins. */
static void add_histogram(flat_curve *curve, const double *values, slong count, double low,
                          double high, double weight)
{
    double heights[BINS] = {}, width = (high - low) / BINS;
    for (slong i = 0; i < count; i++)
        if (isfinite(values[i]))
            heights[(int) fmin(fmax((values[i] - low) / width, 0), BINS - 1)] += weight;
    for (int corner = 0; corner < 4 * BINS; corner++)
    {
        int bin = corner / 4, edge = bin + corner % 4 / 2;
        flat_curve_add(curve, low + width * edge, (corner + 1) % 4 < 2 ? 0 : heights[bin], 0);
    }
}

flat_status flat_view_residuals(flat_figure *figure, const flat_report *report,
                                const flat_plot_options *options, flat_error *)
{
    bool test = flat_block_find(report->results, "test_mean");
    const flat_field *z =
        flat_block_find(report->results, test ? "test_standardised" : "loo_standardised");
    const flat_field *white =
        flat_block_find(report->results, test ? "test_decorrelated" : "decorrelated");
    const flat_field *points = flat_block_find(&report->settings, test ? "test_points" : "points");
    flat_panel *panel = flat_figure_panel(figure, options->x_label ? options->x_label : "x",
                                          "standardised residual");
    panel->title = flat_format(test ? "on the test rows" : "by leave-one-out");
    add_line(flat_panel_curve(panel, FLAT_DOTS, FLAT_BLUE, nullptr), points, z, 0);
    double range[2], *values = flat_alloc(white->rows, sizeof(double));
    flat_panel_range(range, panel, 0);
    for (int side = -1; side <= 1; side += 2)
    {
        flat_curve *edge = flat_panel_curve(panel, FLAT_DASHES, FLAT_GREY, nullptr);
        for (int end = 0; end < 2; end++)
            flat_curve_add(edge, range[end], 1.96 * side, 0);
    }
    for (slong i = 0; i < white->rows; i++)
        values[i] = flat_field_approx_value(white, i);
    panel = flat_figure_panel(figure, "decorrelated residual", "density");
    add_histogram(flat_panel_curve(panel, FLAT_LINE, FLAT_BLUE, nullptr), values, white->rows, -4,
                  4, BINS / 8.0 / (double) white->rows);
    flat_curve *normal = flat_panel_curve(panel, FLAT_DASHES, FLAT_INK, flat_format("normal"));
    for (int step = -40; step <= 40; step++)
        flat_curve_add(normal, step / 10.0, exp(-step * step / 200.0) / sqrt(2 * M_PI), 0);
    flint_free(values);
    return FLAT_OK;
}

flat_status flat_view_periodicity(flat_figure *figure, const flat_report *report,
                                  const flat_plot_options *options, flat_error *)
{
    const flat_block *result = report->results;
    if (flat_block_find(result, "series"))
    {
        double *ratios = flat_alloc(report->count, sizeof(double));
        for (slong i = 0; i < report->count; i++)
            ratios[i] = flat_field_approx_value(flat_block_find(result + i, "ratio"), 0);
        flat_panel *panel = flat_figure_panel(figure, "periodicity ratio", "series");
        add_histogram(flat_panel_curve(panel, FLAT_LINE, FLAT_BLUE, nullptr), ratios, report->count,
                      0, 1.2, 1);
        flint_free(ratios);
        return FLAT_OK;
    }
    figure->stacked = true;
    draw_whole(figure, report, options, result)->title =
        flat_format("ratio %s", flat_block_find(result, "ratio")->text[0]);
    draw_part(figure, report, options, flat_block_find(result, "periodic_mean"),
              flat_block_find(result, "periodic_variance"), 0, false)
        ->title = flat_format("periodic, period %.12s", flat_block_find(result, "period")->text[0]);
    draw_part(figure, report, options, flat_block_find(result, "aperiodic_mean"),
              flat_block_find(result, "aperiodic_variance"), 0, false)
        ->title = flat_format("aperiodic");
    return FLAT_OK;
}
