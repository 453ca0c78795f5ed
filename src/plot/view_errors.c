/* Pictures of one number against eps. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/support.h"
#include "plot/views.h"

/* Errors are drawn up to this power of ten; doubles go far beyond it. */
static constexpr int TOP_DECADE = 2;

static const char *text_of(const flat_block *block, const char *name, slong cell)
{
    return flat_block_find(block, name)->text[cell];
}

flat_status flat_view_dof(flat_figure *figure, const flat_report *report, const flat_plot_options *,
                          flat_error *)
{
    flat_panel *panel = flat_figure_panel(figure, FLAT_EPS_SIGN, "degrees of freedom");
    flat_curve *curve = flat_panel_curve(panel, FLAT_MARKED_LINE, FLAT_BLUE, nullptr);
    double level = NAN;
    panel->x_log = true;
    for (const flat_block *result = report->results; result < report->results + report->count;
         result++)
    {
        double dof = flat_field_approx_value(flat_block_find(result, "dof"), 0);
        if (isfinite(flat_result_log_eps(result)))
            flat_curve_add(curve, flat_result_log_eps(result), dof, 0);
        else
            level = dof;
    }
    flat_curve_sort(curve);
    flat_curve *limit = flat_panel_curve(panel, FLAT_DASHES, FLAT_INK, flat_format("limit"));
    for (slong i = 0; i < curve->count; i++)
        flat_curve_add(limit, curve->points[i][0], level, 0);
    return FLAT_OK;
}

static flat_curve *add_errors(flat_panel *panel, const flat_block *results, slong count,
                              const char *name, flat_style style, int colour, const char *title)
{
    flat_curve *curve =
        flat_panel_curve(panel, style, colour, title ? flat_format("%s", title) : nullptr);
    for (slong i = 0; i < count; i++)
        flat_curve_add(curve, flat_result_log_eps(results + i),
                       flat_field_approx_log10(flat_block_find(results + i, name), 0), 0);
    return curve;
}

/* The predicted order, drawn a little above the last error that shows. */
static void add_prediction(flat_panel *panel, const flat_block *results, slong count, double power,
                           bool titled)
{
    double offset = NAN;
    flat_curve *curve = flat_panel_curve(panel, FLAT_DASHES, FLAT_INK,
                                         titled ? flat_format("predicted order") : nullptr);
    for (slong i = count - 1; i >= 0; i--)
    {
        double x = flat_result_log_eps(results + i), shape = power > 0 ? power * x : -log10(-x);
        if (isnan(offset))
            offset = flat_field_approx_log10(flat_block_find(results + i, "error"), 0) - shape +
                     (power > 0 ? 0.8 : 0.2);
        flat_curve_add(curve, x, shape + offset, 0);
    }
}

static void draw_errors(flat_panel *panel, const flat_block *results, slong count, double power,
                        bool titled)
{
    static const char *const names[][2] = {
        {"mean_error", "mean"}, {"variance_error", "variance"}, {"smoother_error", "smoother"}};
    panel->x_log = panel->y_log = true;
    panel->key = nullptr;
    panel->y_range[1] = TOP_DECADE;
    for (int k = 0; k < 3; k++)
    {
        flat_curve *curve = add_errors(panel, results, count, names[k][0], FLAT_MARKED_LINE,
                                       flat_colour(k, 3), titled ? names[k][1] : nullptr);
        for (slong i = 0; i < count; i++)
        {
            panel->y_range[0] = fmin(panel->y_range[0], curve->points[i][1]);
            panel->y_range[1] = fmax(panel->y_range[1], curve->points[i][1]);
        }
    }
    add_prediction(panel, results, count, power, titled);
    add_errors(panel, results, count, "double_distance", FLAT_CROSSED_LINE, FLAT_RED,
               titled ? "mean in doubles" : nullptr);
    flat_curve *stopped = flat_panel_curve(panel, FLAT_CROSSES, FLAT_GREY,
                                           titled ? flat_format("no result in doubles") : nullptr);
    for (slong i = 0; i < count; i++)
        if (flat_block_find(results + i, "double_distance")->states[0] == FLAT_ABSENT)
            flat_curve_add(stopped, flat_result_log_eps(results + i), panel->y_range[1], 0);
}

flat_status flat_view_errors(flat_figure *figure, const flat_report *report,
                             const flat_plot_options *, flat_error *)
{
    const flat_block *summary = &report->summary, *first = report->results;
    slong count = FLINT_MIN(flat_block_find(summary, "p_values")->rows, FLAT_MOST_PANELS);
    for (slong k = 0; k < count; k++)
    {
        const flat_block *end = first + 1;
        while (end < report->results + report->count &&
               strcmp(text_of(end, "p", 0), text_of(first, "p", 0)) == 0 &&
               flat_result_log_eps(end) <= flat_result_log_eps(end - 1))
            end++;
        double power = flat_field_approx_value(flat_block_find(summary, "predicted_errors"), k);
        flat_panel *panel = flat_figure_panel(figure, FLAT_EPS_SIGN, "distance to the limit");
        const char *p = text_of(summary, "p_values", k), *regime = text_of(summary, "regimes", k);
        panel->title = power > 0 ? flat_format("p = %s: %s, order %.6g", p, regime, power)
                                 : flat_format("p = %s: %s, %s", p, regime,
                                               text_of(summary, "predicted_errors", k));
        draw_errors(panel, first, end - first, power, k == count - 1);
        if (end == report->results + report->count)
            break;
        first = end;
    }
    return FLAT_OK;
}

static bool same_text(const flat_block *a, const flat_block *b, const char *name)
{
    return strcmp(text_of(a, name, 0), text_of(b, name, 0)) == 0;
}

/* A check's results run by file, then by quantity, then by eps. Returns where this quantity's end.
 */
static const flat_block *draw_digits(flat_panel *panel, const flat_block *first,
                                     const flat_block *end, bool titled)
{
    int colour = flat_colour(panel->count / 2 % 4, 4);
    flat_curve *found = flat_panel_curve(panel, FLAT_MARKED_LINE, colour,
                                         flat_format("%s", text_of(first, "quantity", 0)));
    flat_curve *stable =
        flat_panel_curve(panel, FLAT_DASHES, colour,
                         titled && panel->count == 1 ? flat_format("a stable code") : nullptr);
    const flat_block *row = first;
    for (; row < end && same_text(row, first, "file") && same_text(row, first, "quantity"); row++)
        for (int k = 0; k < 2 && isfinite(flat_result_log_eps(row)); k++)
            flat_curve_add(
                k ? stable : found, flat_result_log_eps(row),
                flat_field_approx_value(flat_block_find(row, k ? "reachable" : "digits"), 0), 0);
    flat_curve_sort(found);
    flat_curve_sort(stable);
    return row;
}

flat_status flat_view_digits(flat_figure *figure, const flat_report *report,
                             const flat_plot_options *, flat_error *)
{
    const flat_block *end = report->results + report->count;
    slong files = 1, file = 0;
    for (const flat_block *row = report->results + 1; row < end; row++)
        files += !same_text(row, row - 1, "file");
    for (const flat_block *row = report->results; row < end; file++)
    {
        const flat_block *first = row;
        flat_panel *panel = nullptr;
        if (figure->count < FLAT_MOST_PANELS &&
            file == flat_spread(figure->count, FLAT_MOST_PANELS, files))
        {
            panel = flat_figure_panel(figure, FLAT_EPS_SIGN, "right digits");
            panel->title = flat_short_title(text_of(first, "file", 0));
            panel->x_log = true;
            panel->y_range[1] = 17;
            panel->key = files > 1 ? "top left font ',10'" : "top left";
        }
        while (row < end && same_text(row, first, "file"))
            row = panel ? draw_digits(panel, row, end, file == 0) : row + 1;
    }
    return FLAT_OK;
}
