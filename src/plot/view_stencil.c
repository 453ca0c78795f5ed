/* Pictures of stencils: functions of the target, and weights against eps. */
#include <math.h>

#include "core/support.h"
#include "plot/views.h"

static constexpr int MOST_CARDINAL_PANELS = 3;
static constexpr int MOST_WEIGHTS = 40;
static constexpr int MOST_NAMED_WEIGHTS = 6;

static const char *x_label(const flat_plot_options *options)
{
    return options->x_label ? options->x_label : "x";
}

/* Finds the targets, if a function of them can be drawn. */
static flat_status find_targets(const flat_field **res, const flat_report *report, flat_error *err)
{
    const flat_field *at = *res = flat_block_find(&report->settings, "at");
    if (!at || at->rows < 2 || at->columns > 2 || (report->shard.count && report->shares_rows))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "this view needs several targets, of one or two coordinates; try --view "
                         "weights");
    return FLAT_OK;
}

/* As dots in the plane, or on a line at that height. */
static void draw_nodes(flat_panel *panel, const flat_report *report, double height)
{
    const flat_field *nodes = flat_block_find(&report->settings, "points");
    flat_curve *dots = flat_panel_curve(panel, FLAT_DOTS, FLAT_RED, nullptr);
    for (slong i = 0; i < nodes->rows; i++)
        flat_curve_add(dots, flat_cell_value(nodes, i, 0),
                       nodes->columns == 2 ? flat_cell_value(nodes, i, 1) : height, 0);
}

static void draw_maps(flat_figure *figure, const flat_report *report,
                      const flat_plot_options *options, const char *name)
{
    flat_draw_maps(figure, report, options, "at", name);
    for (slong k = 0; k < figure->count && !flat_block_find(&report->settings, "neighbours"); k++)
        draw_nodes(figure->panels + k, report, 0);
}

static flat_status draw_function(flat_figure *figure, const flat_report *report,
                                 const flat_plot_options *options, const char *name,
                                 const char *label, flat_error *err)
{
    const flat_field *at;
    flat_status status = find_targets(&at, report, err);
    if (status == FLAT_OK && at->columns == 2)
        draw_maps(figure, report, options, name);
    else if (status == FLAT_OK)
    {
        flat_panel *panel = flat_figure_panel(figure, x_label(options), label);
        flat_draw_curves(panel, report, at, name, at->rows);
        panel->key = nullptr;
    }
    return status;
}

flat_status flat_view_lebesgue(flat_figure *figure, const flat_report *report,
                               const flat_plot_options *options, flat_error *err)
{
    return draw_function(figure, report, options, "lebesgue", "Lebesgue function", err);
}

flat_status flat_view_power(flat_figure *figure, const flat_report *report,
                            const flat_plot_options *options, flat_error *err)
{
    return draw_function(figure, report, options, "power", "power function", err);
}

static void draw_cardinals(flat_panel *panel, const flat_field *at, const flat_field *weights)
{
    slong count = FLINT_MIN(weights->columns, MOST_WEIGHTS);
    for (slong k = 0; k < count; k++)
    {
        flat_curve *curve = flat_panel_curve(panel, FLAT_LINE, flat_colour(k, count), nullptr);
        for (slong i = 0; i < at->rows; i++)
            flat_curve_add(curve, flat_cell_value(at, i, 0),
                           flat_cell_value(weights, i, flat_spread(k, count, weights->columns)), 0);
        flat_curve_sort(curve);
    }
}

flat_status flat_view_cardinal(flat_figure *figure, const flat_report *report,
                               const flat_plot_options *options, flat_error *err)
{
    const flat_field *at;
    bool local = flat_block_find(&report->settings, "neighbours");
    flat_status status = find_targets(&at, report, err);
    if (!options->view && (status != FLAT_OK || local))
        return (status == FLAT_OK ? flat_view_lebesgue : flat_view_weights)(figure, report, options,
                                                                            err);
    if (local)
        return FLAT_FAIL(err, FLAT_INPUT, "cardinal functions use all nodes; drop --neighbours");
    if (status == FLAT_OK && at->columns == 2)
        draw_maps(figure, report, options, "weights");
    if (status != FLAT_OK || at->columns == 2)
        return status;
    slong count = FLINT_MIN(report->count, MOST_CARDINAL_PANELS);
    double low = INFINITY, high = -INFINITY;
    for (slong k = 0; k < count; k++)
    {
        const flat_block *result = report->results + flat_spread(k, count, report->count);
        flat_panel *panel = flat_figure_panel(figure, x_label(options), "cardinal function");
        panel->title = flat_result_title(result);
        draw_cardinals(panel, at, flat_block_find(result, "weights"));
        draw_nodes(panel, report, 0);
        flat_panel_range(panel->y_range, panel, 1);
        low = fmin(low, panel->y_range[0]);
        high = fmax(high, panel->y_range[1]);
    }
    for (slong k = 0; k < count; k++)
    {
        figure->panels[k].y_range[0] = low;
        figure->panels[k].y_range[1] = high;
    }
    return FLAT_OK;
}

/* The first target's weight number k against eps. */
static void trace_weight(flat_curve *curve, const flat_report *report, const char *name, slong k)
{
    for (const flat_block *r = report->results; r < report->results + report->count; r++)
        if (isfinite(flat_result_log_eps(r)) && flat_block_find(r, name))
            flat_curve_add(curve, flat_result_log_eps(r),
                           flat_cell_value(flat_block_find(r, name), 0, k), 0);
    flat_curve_sort(curve);
}

static bool weights_coincide(const flat_report *report, slong a, slong b)
{
    bool same = true;
    for (const flat_block *r = report->results; r < report->results + report->count; r++)
    {
        const flat_field *weights = flat_block_find(r, "weights");
        same &= flat_cell_value(weights, 0, a) == flat_cell_value(weights, 0, b);
    }
    return same;
}

/* Weights that coincide, as by symmetry, share a curve. A few curves are named in the key. */
static void draw_weights(flat_panel *panel, const flat_report *report, slong nodes)
{
    slong count = FLINT_MIN(nodes, MOST_WEIGHTS), firsts[MOST_WEIGHTS], curves = 0;
    char *titles[MOST_WEIGHTS] = {};
    for (slong k = 0; k < count; k++)
    {
        slong node = flat_spread(k, count, nodes), c = 0;
        while (c < curves && !weights_coincide(report, firsts[c], node))
            c++;
        if (c < curves)
            flat_append(titles + c, ", %ld", node + 1);
        else
        {
            titles[c] = flat_format("node %ld", node + 1);
            firsts[curves++] = node;
        }
    }
    for (slong c = 0; c < curves; c++)
    {
        bool named = curves <= MOST_NAMED_WEIGHTS && nodes <= 2 * MOST_NAMED_WEIGHTS;
        char *title = named ? flat_format("%s", titles[c]) : c ? nullptr : flat_format("proved");
        trace_weight(flat_panel_curve(panel,
                                      report->count < 12 ? FLAT_MARKED_LINE : FLAT_THICK_LINE,
                                      named ? flat_colour(c, curves) : FLAT_BLUE, title),
                     report, "weights", firsts[c]);
        flint_free(titles[c]);
    }
}

static void draw_doubles(flat_panel *panel, const flat_report *report, slong nodes)
{
    flat_curve *crosses =
        flat_panel_curve(panel, FLAT_CROSSES, FLAT_RED, flat_format("in doubles (not proved)"));
    for (slong k = 0, count = FLINT_MIN(nodes, MOST_WEIGHTS); k < count; k++)
        trace_weight(crosses, report, "double_weights", flat_spread(k, count, nodes));
}

static void draw_limits(flat_panel *panel, const flat_field *weights)
{
    double range[2];
    flat_panel_range(range, panel, 0);
    for (slong k = 0, count = FLINT_MIN(weights->columns, MOST_WEIGHTS); k < count; k++)
    {
        flat_curve *line =
            flat_panel_curve(panel, FLAT_DASHES, FLAT_INK, k ? nullptr : flat_format("limit"));
        for (int end = 0; end < 2; end++)
            flat_curve_add(line, range[end],
                           flat_cell_value(weights, 0, flat_spread(k, count, weights->columns)), 0);
    }
}

flat_status flat_view_weights(flat_figure *figure, const flat_report *report,
                              const flat_plot_options *, flat_error *err)
{
    const flat_block *positive = report->results, *end = positive + report->count;
    while (positive < end && !isfinite(flat_result_log_eps(positive)))
        positive++;
    const flat_field *weights = positive < end ? flat_block_find(positive, "weights") : nullptr;
    if (!weights)
        return FLAT_FAIL(err, FLAT_INPUT, "this picture needs some positive eps");
    flat_panel *panel = flat_figure_panel(figure, FLAT_EPS_SIGN, "weight");
    draw_weights(panel, report, weights->columns);
    panel->x_log = true;
    panel->key = nullptr;
    for (const flat_block *r = report->results; r < report->results + report->count; r++)
        if (!isfinite(flat_result_log_eps(r)))
            draw_limits(panel, flat_block_find(r, "weights"));
    /* Doubles that have broken away must not set the scale. */
    double *range = panel->y_range;
    flat_panel_range(range, panel, 1);
    double margin = (range[1] - range[0]) / 10;
    range[0] -= margin;
    range[1] += margin;
    if (flat_block_find(positive, "double_weights"))
        draw_doubles(panel, report, weights->columns);
    return FLAT_OK;
}
