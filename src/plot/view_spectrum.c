/* Pictures of matrices, eigenvalues and eigenvectors. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/support.h"
#include "plot/views.h"

static constexpr int MOST_LABELS = 14;
static constexpr int MOST_VECTORS = 6;
static constexpr int MOST_VECTOR_CURVES = 4;

static double log_of(const flat_block *block, const char *name, slong cell)
{
    return flat_field_approx_log10(flat_block_find(block, name), cell);
}

static double value_of(const flat_block *block, const char *name, slong cell)
{
    return flat_field_approx_value(flat_block_find(block, name), cell);
}

flat_status flat_view_matrix(flat_figure *figure, const flat_report *report,
                             const flat_plot_options *, flat_error *)
{
    for (slong k = 0; k < FLINT_MIN(report->count, 3); k++)
    {
        const flat_block *result = report->results + flat_spread(k, 3, report->count);
        const flat_field *matrix = flat_block_find(result, "matrix");
        flat_panel *panel = flat_figure_panel(figure, "column", "row");
        flat_curve *image =
            flat_panel_curve(panel, matrix->rows > 1 ? FLAT_IMAGE : FLAT_SHADED, 0, nullptr);
        panel->title = flat_result_title(result);
        panel->y_reversed = true;
        for (slong i = 0; i < matrix->rows; i++)
            for (slong j = 0; j < matrix->columns; j++)
                flat_curve_add(image, (double) j + 1, (double) i + 1,
                               flat_field_approx_value(matrix, i * matrix->columns + j));
    }
    return FLAT_OK;
}

/* A sweep runs along the horizontal axis with a curve for each eigenvalue; one eps has one curve.
 */
typedef struct
{
    const flat_report *report;
    bool sweep;
    slong n, curves, length;
    slong *order; /* the group of each eigenvalue, for its colour */
    slong orders;
} chart;

static const flat_block *chart_result(const chart *c, slong point)
{
    return c->report->results + (c->sweep ? point : 0);
}

static double chart_x(const chart *c, slong point)
{
    return c->sweep ? flat_result_log_eps(c->report->results + point) : (double) point + 1;
}

/* An infinite exponent marks an eigenvalue that is zero at every eps, which starts no order. */
static void group_by_exponent(chart *c)
{
    const flat_field *exponents = flat_block_find(&c->report->limit, "exponents");
    c->order = flat_alloc(c->n, sizeof(slong));
    for (slong i = 0; i < c->n; i++)
    {
        if (!exponents || i == 0 ||
            (!arb_overlaps(exponents->balls + i, exponents->balls + i - 1) &&
             exponents->states[i] != FLAT_DIVERGENT))
            c->orders++;
        c->order[i] = c->orders - 1;
    }
}

static void add_curves(flat_panel *panel, const chart *c, const char *name, flat_style style,
                       const char *title)
{
    for (slong k = 0; k < c->curves; k++)
    {
        int colour = style == FLAT_CROSSES ? FLAT_RED
                     : c->sweep            ? flat_colour(c->order[k], c->orders)
                                           : FLAT_BLUE;
        flat_curve *curve = flat_panel_curve(panel, style, colour,
                                             k == 0 && title ? flat_format("%s", title) : nullptr);
        for (slong point = 0; point < c->length; point++)
        {
            const flat_block *result = chart_result(c, point);
            slong i = c->sweep ? k : point;
            bool exists = !isnan(log_of(result, "eigenvalues", i));
            double y = panel->y_log ? log_of(result, name, i) : value_of(result, name, i);
            flat_curve_add(curve, chart_x(c, point), exists ? y : NAN, 0);
        }
        flat_curve_sort(curve);
    }
}

static double predicted(const flat_block *limit, slong i, double log_eps)
{
    double logs = flat_block_find(limit, "log_powers") ? value_of(limit, "log_powers", i) : 0;
    return log_of(limit, "coefficients", i) + value_of(limit, "exponents", i) * log_eps +
           (logs > 0 ? logs * log10(-log_eps * log(10.0)) : 0);
}

static void add_predictions(flat_panel *panel, const chart *c)
{
    const flat_block *limit = &c->report->limit;
    for (slong k = 0; k < c->curves; k++)
    {
        flat_curve *curve = flat_panel_curve(
            panel, FLAT_DASHES, c->sweep ? flat_colour(c->order[k], c->orders) : FLAT_INK,
            k == 0 ? flat_format("predicted") : nullptr);
        for (slong point = 0; point < c->length; point++)
            flat_curve_add(
                curve, chart_x(c, point),
                predicted(limit, c->sweep ? k : point, flat_result_log_eps(chart_result(c, point))),
                0);
        flat_curve_sort(curve);
        if (!c->sweep || c->orders > MOST_LABELS || (k > 0 && c->order[k] == c->order[k - 1]))
            continue;
        slong last = k;
        while (last + 1 < c->n && c->order[last + 1] == c->order[k] &&
               !isnan(log_of(limit, "coefficients", last + 1)))
            last++;
        double left = curve->points[0][0];
        char *slope = flat_format("%s", flat_block_find(limit, "exponents")->text[k]);
        flat_curve_add(flat_panel_curve(panel, FLAT_LABEL, FLAT_INK, slope), left,
                       (predicted(limit, k, left) + predicted(limit, last, left)) / 2, 0);
    }
}

/* Doubles cannot tell an eigenvalue from zero below the unit roundoff times the largest. */
static void add_double_floor(flat_panel *panel, const chart *c)
{
    double least = INFINITY;
    for (slong r = 0; r < c->report->count; r++)
        for (slong i = 0; i < c->n; i++)
            least = fmin(least, log_of(c->report->results + r, "eigenvalues", i));
    flat_curve *band = flat_panel_curve(panel, FLAT_BAND, FLAT_GREY, nullptr);
    for (slong point = 0; point < c->length; point++)
    {
        const flat_block *result = chart_result(c, point);
        double top =
            fmax(log_of(result, "eigenvalues", 0), log_of(result, "eigenvalues", c->n - 1));
        double floor = top + log10(DBL_EPSILON);
        flat_curve_add(band, chart_x(c, point), floor > least ? floor : NAN, least);
    }
    band->title = flat_format("lost in doubles");
    flat_curve_sort(band);
}

static void mark_negatives(flat_panel *panel, const chart *c)
{
    flat_curve *curve = flat_panel_curve(panel, FLAT_DOTS, FLAT_RED, flat_format("negative"));
    for (slong cell = 0; cell < c->report->count * c->n; cell++)
    {
        const flat_block *result = c->report->results + cell / c->n;
        slong i = cell % c->n;
        if (arb_is_negative(flat_block_find(result, "eigenvalues")->balls + i))
            flat_curve_add(curve, chart_x(c, c->sweep ? cell / c->n : i),
                           log_of(result, "eigenvalues", i), 0);
    }
}

flat_status flat_view_values(flat_figure *figure, const flat_report *report,
                             const flat_plot_options *, flat_error *)
{
    slong n = flat_block_find(report->results, "eigenvalues")->rows;
    bool sweep = report->count > 1, has_limit = flat_block_find(&report->limit, "coefficients");
    chart c = {report, sweep, n, sweep ? n : 1, sweep ? report->count : n, nullptr, 0};
    bool negative = arb_is_negative(flat_block_find(report->results, "eigenvalues")->balls + n - 1);
    group_by_exponent(&c);
    flat_panel *panel = flat_figure_panel(figure, sweep ? FLAT_EPS_SIGN : "index",
                                          negative ? "|eigenvalue|" : "eigenvalue");
    panel->x_log = sweep;
    panel->y_log = true;
    panel->key = sweep ? "bottom right" : "bottom left";
    if (!sweep)
        panel->title = flat_result_title(report->results);
    else if (has_limit && c.orders <= MOST_LABELS)
        panel->title = flat_format("eigenvalues, with their predicted slopes at the left");
    add_double_floor(panel, &c);
    if (has_limit)
        add_predictions(panel, &c);
    add_curves(panel, &c, "eigenvalues", has_limit ? FLAT_DOTS : FLAT_MARKED_LINE, "proved");
    mark_negatives(panel, &c);
    if (flat_block_find(report->results, "double_digits"))
    {
        /* LAPACK's noise can be far below every eigenvalue, and must not set the range. */
        flat_panel_range(panel->y_range, panel, 1);
        add_curves(panel, &c, "double_eigenvalues", FLAT_CROSSES, "LAPACK");
        flat_panel *digits = flat_figure_panel(figure, panel->x_label, "right digits");
        digits->title = flat_format("what LAPACK gets right of each");
        digits->x_log = sweep;
        digits->y_range[1] = 16;
        add_curves(digits, &c, "double_digits", FLAT_MARKED_LINE, nullptr);
    }
    flint_free(c.order);
    return FLAT_OK;
}

/* The sign of an eigenvector is a convention, so each is turned to face the reference. */
static void add_vector(flat_curve *curve, const flat_report *report, const flat_block *block,
                       const flat_block *reference, slong i)
{
    const flat_field *points = flat_block_find(&report->settings, "points");
    slong n = points->rows;
    double overlap = 0;
    for (slong j = 0; j < n; j++)
        overlap += value_of(block, "eigenvectors", i * n + j) *
                   value_of(reference, "eigenvectors", i * n + j);
    for (slong j = 0; j < n; j++)
        flat_curve_add(curve,
                       points->columns == 1 ? flat_field_approx_value(points, j) : (double) j + 1,
                       copysign(1, overlap) * value_of(block, "eigenvectors", i * n + j), 0);
    flat_curve_sort(curve);
}

flat_status flat_view_vectors(flat_figure *figure, const flat_report *report,
                              const flat_plot_options *options, flat_error *err)
{
    if (!flat_block_find(report->results, "eigenvectors"))
        return FLAT_FAIL(err, FLAT_INPUT, "this view needs the eigenvectors; add --vectors");
    const flat_field *points = flat_block_find(&report->settings, "points");
    bool has_limit = flat_block_find(&report->limit, "eigenvectors");
    const flat_block *reference = has_limit ? &report->limit : report->results + report->count - 1;
    slong curves = FLINT_MIN(report->count, MOST_VECTOR_CURVES);
    const char *x_label = points->columns > 1 ? "row" : options->x_label ? options->x_label : "x";
    slong count = flat_block_find(report->results, "eigenvectors")->rows;
    for (slong i = 0; i < FLINT_MIN(count, MOST_VECTORS); i++)
    {
        flat_panel *panel = flat_figure_panel(figure, x_label, nullptr);
        panel->title = flat_format("eigenvector %ld", i + 1);
        panel->key = "bottom center";
        if (i == 0)
            panel->y_range[1] = 1.8 / sqrt((double) points->rows);
        if (has_limit)
            add_vector(flat_panel_curve(panel, FLAT_THICK_LINE, FLAT_INK,
                                        i ? nullptr : flat_format("limit")),
                       report, reference, reference, i);
        for (slong k = 0; k < curves; k++)
        {
            const flat_block *result = report->results + flat_spread(k, curves, report->count);
            add_vector(flat_panel_curve(panel, FLAT_LINE, flat_colour(curves - k, curves + 1),
                                        i ? nullptr : flat_result_title(result)),
                       report, result, reference, i);
        }
    }
    return FLAT_OK;
}
