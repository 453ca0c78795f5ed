/* The true error against eps. */
#include <math.h>

#include "core/support.h"
#include "plot/views.h"

/* Doubles are followed this many decades above all that is proved. */
static constexpr int HEADROOM = 2;

/* Of a field's power, over the positive eps in their order. */
static flat_curve *add_curve(flat_panel *panel, const flat_report *report, const char *name,
                             slong column, double power, flat_style style, int colour,
                             const char *title)
{
    flat_curve *curve = flat_panel_curve(panel, style, colour, flat_format("%s", title));
    for (const flat_block *r = report->results; r < report->results + report->count; r++)
        if (isfinite(flat_result_log_eps(r)))
            flat_curve_add(curve, flat_result_log_eps(r),
                           power * flat_field_approx_log10(flat_block_find(r, name), column), 0);
    flat_curve_sort(curve);
    return curve;
}

static void mark_least(flat_panel *panel, const flat_curve *errors)
{
    const double *least = nullptr;
    for (slong i = 0; i < errors->count; i++)
        if (errors->points[i][1] < (least ? least[1] : INFINITY))
            least = errors->points[i];
    if (least)
        flat_curve_add(
            flat_panel_curve(panel, FLAT_DOTS, FLAT_INK,
                             flat_format("least at " FLAT_EPS_SIGN " = %.3g", pow(10, least[0]))),
            least[0], least[1], 0);
}

static void add_limit(flat_panel *panel, const flat_report *report, slong column,
                      const flat_curve *errors)
{
    double level = NAN;
    for (const flat_block *r = report->results; r < report->results + report->count; r++)
        if (!isfinite(flat_result_log_eps(r)))
            level = flat_field_approx_log10(flat_block_find(r, "max_error"), column);
    flat_curve *limit = isfinite(level)
                            ? flat_panel_curve(panel, FLAT_DASHES, FLAT_INK, flat_format("limit"))
                            : nullptr;
    for (slong i = 0; limit && i < errors->count; i++)
        flat_curve_add(limit, errors->points[i][0], level, 0);
}

static void add_doubles(flat_panel *panel, const flat_report *report, slong column)
{
    double range[2], all[2];
    flat_panel_range(range, panel, 1);
    add_curve(panel, report, "double_max_error", column, 1, FLAT_CROSSED_LINE, FLAT_RED,
              "largest in doubles (not proved)");
    flat_panel_range(all, panel, 1);
    panel->y_range[0] = all[0];
    panel->y_range[1] = fmin(all[1] + 0.5, range[1] + HEADROOM);
    flat_curve *stopped = nullptr;
    for (const flat_block *r = report->results; r < report->results + report->count; r++)
        if (isfinite(flat_result_log_eps(r)) &&
            flat_block_find(r, "double_max_error")->states[column] == FLAT_ABSENT)
        {
            stopped = stopped ? stopped
                              : flat_panel_curve(panel, FLAT_CROSSES, FLAT_GREY,
                                                 flat_format("no result in doubles"));
            flat_curve_add(stopped, flat_result_log_eps(r), panel->y_range[1], 0);
        }
}

flat_status flat_view_truth(flat_figure *figure, const flat_report *report,
                            const flat_plot_options *, flat_error *err)
{
    const flat_field *first = flat_block_find(report->results, "max_error");
    if (!first)
        return FLAT_FAIL(err, FLAT_INPUT, "this picture needs --truth");
    for (slong c = 0; c < FLINT_MIN(first->rows, FLAT_MOST_PANELS); c++)
    {
        flat_panel *panel = flat_figure_panel(figure, FLAT_EPS_SIGN, "error");
        panel->x_log = panel->y_log = true;
        panel->key = nullptr;
        flat_curve *errors =
            add_curve(panel, report, "max_error", c, 1, FLAT_THICK_LINE, FLAT_BLUE, "largest");
        double range[2];
        flat_panel_range(range, panel, 0);
        if (range[0] == range[1])
            return FLAT_FAIL(err, FLAT_INPUT,
                             "this picture needs errors that are finite and not zero at two "
                             "positive eps or more, as with --eps 10:0.1:21");
        add_curve(panel, report, "rms_error", c, 1, FLAT_LINE, flat_colour(1, 3), "RMS");
        /* Leaving out estimates the error of what the rows observe, so all must be values. */
        if (flat_block_find(report->results, "loo_mse") &&
            !flat_block_find(&report->settings, "of") &&
            !flat_block_find(&report->settings, "observed"))
            add_curve(panel, report, "loo_mse", c, 0.5, FLAT_DASHES, flat_colour(1, 3),
                      "leave-one-out RMS");
        add_limit(panel, report, c, errors);
        if (flat_block_find(report->results, "double_max_error"))
            add_doubles(panel, report, c);
        mark_least(panel, errors);
    }
    return FLAT_OK;
}
