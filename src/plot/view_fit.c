/* Pictures of a regression or a point process over the data's coordinates. */
#include <math.h>
#include <string.h>

#include "core/support.h"
#include "plot/views.h"

static constexpr int MOST_CURVES = 6;
static constexpr int MOST_MAPS = 3;
static constexpr double BAND_DEVIATIONS = 1.959964;

double flat_cell_value(const flat_field *field, slong row, slong column)
{
    return flat_field_approx_value(field, row * field->columns + column);
}

static bool is_limit(const flat_block *result)
{
    return !isfinite(flat_result_log_eps(result));
}

static flat_curve *result_curve(flat_panel *panel, const flat_report *report, slong k, slong count,
                                flat_style style, bool titled)
{
    const flat_block *result = report->results + flat_spread(k, count, report->count);
    bool stands_out = is_limit(result) && count > 1;
    return flat_panel_curve(panel, stands_out && style == FLAT_LINE ? FLAT_THICK_DASHES : style,
                            stands_out ? FLAT_INK : flat_colour(count - 1 - k, count),
                            titled ? flat_result_title(result) : nullptr);
}

/* A band far wider than the data would hide them, so the range follows data and means. */
static void bound_range(flat_panel *panel)
{
    double low = INFINITY, high = -INFINITY, band_low = INFINITY, band_high = -INFINITY;
    for (slong c = 0; c < panel->count; c++)
        for (slong i = 0; i < panel->curves[c]->count; i++)
        {
            const double *point = panel->curves[c]->points[i];
            bool band = panel->curves[c]->style == FLAT_BAND;
            *(band ? &band_low : &low) = fmin(band ? band_low : low, point[1]);
            *(band ? &band_high : &high) = fmax(band ? band_high : high, point[band ? 2 : 1]);
        }
    double span = high - low;
    panel->y_range[0] = fmin(low, fmax(band_low, low - span / 2));
    panel->y_range[1] = fmax(high, fmin(band_high, high + span / 2));
}

static bool observes_value(const flat_report *report, slong row)
{
    const flat_field *observed = flat_block_find(&report->settings, "observed");
    return !observed || strcmp(observed->text[row], "1") == 0;
}

void flat_draw_data(flat_panel *panel, const flat_report *report, slong column, int colour)
{
    const flat_field *points = flat_block_find(&report->settings, "points");
    const flat_field *y = flat_block_find(&report->settings, "y");
    /* Values are not on the scale of a derivative. */
    if (flat_block_find(&report->settings, "of"))
        return;
    flat_curve *data = flat_panel_curve(panel, FLAT_DOTS, colour, flat_format("data"));
    for (slong i = 0; i < points->rows; i++)
        if (observes_value(report, i))
            flat_curve_add(data, flat_cell_value(points, i, 0), flat_cell_value(y, i, column), 0);
}

flat_curve *flat_draw_band(flat_panel *panel, const flat_field *at, const flat_field *mean,
                           const flat_field *variance, slong mean_column, slong variance_column)
{
    bool visible = false;
    flat_curve *band = flat_panel_curve(panel, FLAT_BAND, FLAT_BLUE, flat_format("95%% band"));
    for (slong i = 0; i < at->rows; i++)
    {
        double centre = flat_cell_value(mean, i, mean_column);
        double reach = BAND_DEVIATIONS * sqrt(flat_cell_value(variance, i, variance_column));
        flat_curve_add(band, flat_cell_value(at, i, 0), centre - reach, centre + reach);
        visible |= isfinite(reach) && reach > 1e-4 * fabs(centre);
        if (isinf(reach))
            panel->title = panel->title ? panel->title : flat_format("the variance diverges");
    }
    band->count = visible && !panel->title ? band->count : 0;
    flat_curve_sort(band);
    return band;
}

static void draw_response(flat_panel *panel, const flat_report *report, slong column)
{
    const flat_field *at = flat_block_find(&report->settings, "at");
    const flat_block *last = report->results + report->count - 1;
    slong count = FLINT_MIN(report->count, MOST_CURVES);
    const flat_field *variance = flat_block_find(last, "variance");
    if (variance)
        flat_draw_band(panel, at, flat_block_find(last, "mean"), variance, column, 0);
    /* A cloud of points goes under the curves, and a few points go over them. */
    bool cloud = flat_block_find(&report->settings, "points")->rows > 30;
    if (cloud)
        flat_draw_data(panel, report, column, FLAT_GREY);
    for (slong k = 0; k < count; k++)
    {
        const flat_block *result = report->results + flat_spread(k, count, report->count);
        flat_curve *curve = result_curve(panel, report, k, count,
                                         at->rows < 12 ? FLAT_MARKED_LINE : FLAT_LINE, true);
        for (slong i = 0; i < at->rows; i++)
            flat_curve_add(curve, flat_cell_value(at, i, 0),
                           flat_cell_value(flat_block_find(result, "mean"), i, column), 0);
        flat_curve_sort(curve);
    }
    if (!cloud)
        flat_draw_data(panel, report, column, FLAT_RED);
    panel->key = nullptr;
    bound_range(panel);
}

static bool is_regular_grid(const flat_field *at)
{
    slong side = 1;
    while (side < at->rows && flat_cell_value(at, side, 0) == flat_cell_value(at, 0, 0))
        side++;
    if (side < 2 || side == at->rows || at->rows % side)
        return false;
    double step[2] = {flat_cell_value(at, side, 0) - flat_cell_value(at, 0, 0),
                      flat_cell_value(at, 1, 1) - flat_cell_value(at, 0, 1)};
    for (slong i = 0; i < at->rows; i++)
        for (int axis = 0; axis < 2; axis++)
        {
            slong steps = axis ? i % side : i / side;
            if (fabs(flat_cell_value(at, i, axis) - flat_cell_value(at, 0, axis) -
                     (double) steps * step[axis]) > 1e-6 * fabs(step[axis]))
                return false;
        }
    return true;
}

flat_panel *flat_draw_map(flat_figure *figure, const flat_report *report,
                          const flat_plot_options *options, const flat_field *at,
                          const flat_field *field, slong column)
{
    const flat_field *points = flat_block_find(&report->settings, "points");
    flat_panel *panel = flat_figure_panel(figure, options->x_label ? options->x_label : "x1",
                                          options->y_label ? options->y_label : "x2");
    bool finite = true;
    panel->z_range[0] = INFINITY;
    panel->z_range[1] = -INFINITY;
    for (slong i = 0; i < at->rows; i++)
    {
        double value = flat_cell_value(field, i, column);
        finite &= isfinite(value) != 0;
        panel->z_range[0] = isfinite(value) ? fmin(panel->z_range[0], value) : panel->z_range[0];
        panel->z_range[1] = isfinite(value) ? fmax(panel->z_range[1], value) : panel->z_range[1];
    }
    flat_curve *map = flat_panel_curve(
        panel, at != points && finite && is_regular_grid(at) ? FLAT_IMAGE : FLAT_SHADED, 0,
        nullptr);
    for (slong i = 0; i < at->rows; i++)
        flat_curve_add(map, flat_cell_value(at, i, 0), flat_cell_value(at, i, 1),
                       flat_cell_value(field, i, column));
    flat_curve *sites = flat_panel_curve(panel, FLAT_DOTS, FLAT_RED, nullptr);
    flat_curve *others = flat_panel_curve(panel, FLAT_CROSSES, FLAT_RED, nullptr);
    for (slong i = 0; flat_block_find(&report->settings, "y") && i < points->rows; i++)
        flat_curve_add(observes_value(report, i) ? sites : others, flat_cell_value(points, i, 0),
                       flat_cell_value(points, i, 1), 0);
    double x[2], y[2];
    flat_panel_range(x, panel, 0);
    flat_panel_range(y, panel, 1);
    /* Axes that differ by more are likely in different units. */
    panel->to_scale = fabs(log2((x[1] - x[0]) / (y[1] - y[0]))) <= 1;
    return panel;
}

void flat_draw_maps(flat_figure *figure, const flat_report *report,
                    const flat_plot_options *options, const char *where, const char *name)
{
    const flat_field *at = flat_block_find(&report->settings, where);
    slong count = FLINT_MIN(report->count, MOST_MAPS);
    double low = INFINITY, high = -INFINITY;
    for (slong k = 0; k < count; k++)
    {
        const flat_block *result = report->results + flat_spread(k, count, report->count);
        flat_panel *panel =
            flat_draw_map(figure, report, options, at, flat_block_find(result, name), 0);
        bool finite = true;
        for (slong i = 0; i < at->rows; i++)
            finite &= !isnan(panel->curves[0]->points[i][1]);
        low = fmin(low, panel->z_range[0]);
        high = fmax(high, panel->z_range[1]);
        char *title = flat_result_title(result);
        panel->title = flat_format("%s, %s%s", name, title, finite ? "" : " (blank: diverges)");
        flint_free(title);
    }
    for (slong k = 0; k < count; k++)
    {
        figure->panels[k].z_range[0] = low;
        figure->panels[k].z_range[1] = high;
    }
}

flat_status flat_view_fit(flat_figure *figure, const flat_report *report,
                          const flat_plot_options *options, flat_error *err)
{
    slong dim = flat_block_find(&report->settings, "at")->columns;
    slong responses = flat_block_find(&report->settings, "y")->columns;
    if (dim > 2)
        return FLAT_FAIL(err, FLAT_INPUT, "a fit can be drawn over one or two coordinates only");
    if (dim == 2)
        flat_draw_maps(figure, report, options, "at", "mean");
    for (slong c = 0; dim == 1 && c < FLINT_MIN(responses, FLAT_MOST_PANELS); c++)
    {
        flat_panel *panel = flat_figure_panel(figure, options->x_label ? options->x_label : "x",
                                              options->y_label ? options->y_label : "y");
        draw_response(panel, report, c);
        if (responses > 1 && !panel->title)
            panel->title = flat_format("response %ld", c + 1);
    }
    return FLAT_OK;
}

void flat_draw_curves(flat_panel *panel, const flat_report *report, const flat_field *where,
                      const char *name, slong most)
{
    slong count = FLINT_MIN(report->count, MOST_CURVES);
    for (slong k = 0; k < count; k++)
    {
        const flat_field *field =
            flat_block_find(report->results + flat_spread(k, count, report->count), name);
        flat_curve *curve =
            result_curve(panel, report, k, count, most > 100 ? FLAT_LINE : FLAT_MARKED_LINE, true);
        for (slong i = 0; i < FLINT_MIN(field->rows, most); i++)
            flat_curve_add(curve, where ? flat_cell_value(where, i, 0) : (double) i + 1,
                           flat_cell_value(field, i, 0), 0);
        flat_curve_sort(curve);
    }
}

flat_status flat_view_variance(flat_figure *figure, const flat_report *report,
                               const flat_plot_options *options, flat_error *err)
{
    const flat_field *at = flat_block_find(&report->settings, "at");
    if (at->columns > 2)
        return FLAT_FAIL(err, FLAT_INPUT, "a fit can be drawn over one or two coordinates only");
    if (at->columns == 2)
        flat_draw_maps(figure, report, options, "at", "variance");
    else
        flat_draw_curves(
            flat_figure_panel(figure, options->x_label ? options->x_label : "x", "variance"),
            report, at, "variance", at->rows);
    return FLAT_OK;
}

flat_status flat_view_filter(flat_figure *figure, const flat_report *report,
                             const flat_plot_options *, flat_error *err)
{
    if (!flat_block_find(report->results, "filter"))
        return FLAT_FAIL(err, FLAT_INPUT, "this view needs the filter factors; add --filter");
    slong most = 0;
    for (const flat_block *result = report->results; result < report->results + report->count;
         result++)
    {
        const flat_field *filter = flat_block_find(result, "filter");
        while (most < filter->rows && flat_cell_value(filter, most, 0) > 0.002)
            most++;
    }
    flat_draw_curves(flat_figure_panel(figure, "index of the eigenvalue", "filter factor"), report,
                     nullptr, "filter", most + 3);
    return FLAT_OK;
}

flat_status flat_view_inclusion(flat_figure *figure, const flat_report *report,
                                const flat_plot_options *options, flat_error *)
{
    const flat_field *points = flat_block_find(&report->settings, "points");
    if (points->columns == 2)
    {
        flat_draw_maps(figure, report, options, "points", "inclusion");
        return FLAT_OK;
    }
    const char *x_label = points->columns > 1 ? "row" : options->x_label ? options->x_label : "x";
    flat_panel *panel = flat_figure_panel(figure, x_label, "inclusion probability");
    panel->key = "top center";
    flat_draw_curves(panel, report, points->columns > 1 ? nullptr : points, "inclusion",
                     points->rows);
    return FLAT_OK;
}
