/* Chooses a report's picture. */
#include <string.h>

#include "core/call.h"
#include "core/support.h"
#include "plot/views.h"

/* A command's first view is its default. */
typedef struct
{
    const char *command, *name;
    flat_view *draw;
    const char *needs; /* a field that --mean-only leaves out, or NULL */
} view_row;

static const view_row views[] = {
    {"gram", "matrix", flat_view_matrix},
    {"spectrum", "values", flat_view_values},
    {"spectrum", "vectors", flat_view_vectors},
    {"rates", "values", flat_view_values},
    {"rates", "vectors", flat_view_vectors},
    {"regress", "fit", flat_view_fit},
    {"regress", "filter", flat_view_filter},
    {"regress", "dof", flat_view_dof, "dof"},
    {"theorem", "errors", flat_view_errors},
    {"dpp", "inclusion", flat_view_inclusion},
    {"spectrum", "profile", flat_view_profile},
    {"regress", "variance", flat_view_variance, "variance"},
    {"regress", "terms", flat_view_terms},
    {"regress", "error", flat_view_truth},
    {"sample", "paths", flat_view_paths},
    {"fit", "fit", flat_view_fitted},
    {"fit", "residuals", flat_view_residuals},
    {"periodicity", "parts", flat_view_periodicity},
    {"check", "digits", flat_view_digits},
    {"stencil", "cardinal", flat_view_cardinal},
    {"stencil", "lebesgue", flat_view_lebesgue},
    {"stencil", "power", flat_view_power},
    {"stencil", "weights", flat_view_weights},
};

#define VIEW_COUNT (sizeof views / sizeof *views)

double flat_result_log_eps(const flat_block *result)
{
    return flat_field_approx_log10(flat_block_find(result, "eps"), 0);
}

char *flat_result_title(const flat_block *result)
{
    const flat_field *eps = flat_block_find(result, "eps");
    if (eps->states[0] == FLAT_ZERO)
        return flat_format("limit");
    if (strlen(eps->text[0]) > 12)
        return flat_format(FLAT_EPS_SIGN " = %.3g", flat_field_approx_value(eps, 0));
    return flat_format(FLAT_EPS_SIGN " = %s", eps->text[0]);
}

char *flat_short_title(const char *text)
{
    return strlen(text) > 38 ? flat_format("%.36s..", text) : flat_format("%s", text);
}

slong flat_spread(slong k, slong most, slong count)
{
    return count <= most ? k : k * (count - 1) / (most - 1);
}

static const view_row *find_view(const char *command, const char *name)
{
    for (size_t i = 0; i < VIEW_COUNT; i++)
        if (strcmp(views[i].command, command) == 0 && (!name || strcmp(views[i].name, name) == 0))
            return views + i;
    return nullptr;
}

flat_status flat_plot_check(const char *path, const char *command, const char *view,
                            flat_error *err)
{
    FLAT_ENTER(err, path, command);
    for (const char *c = path; *c; c++)
        if ((unsigned char) *c < ' ')
            return FLAT_FAIL(err, FLAT_INPUT, "a plot's file name cannot hold control characters");
    if (!flat_figure_terminal(path))
        return FLAT_FAIL(err, FLAT_INPUT, "cannot draw \"%.200s\"; end it in .svg, .png or .pdf",
                         path);
    if (find_view(command, view))
        return FLAT_OK;
    if (!view)
        return FLAT_FAIL(err, FLAT_INPUT, "%s has no picture", command);
    char known[128] = "";
    for (size_t i = 0; i < VIEW_COUNT; i++)
        if (strcmp(views[i].command, command) == 0)
            snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s",
                     *known ? " or " : "", views[i].name);
    return FLAT_FAIL(err, FLAT_INPUT, "%s has no view \"%.60s\"; use %s", command, view, known);
}

flat_status flat_report_plot(const char *path, const flat_report *report,
                             const flat_plot_options *options, flat_error *err)
{
    FLAT_ENTER(err, path, report, options);
    flat_status status = flat_plot_check(path, report->command, options->view, err);
    const view_row *row = find_view(report->command, options->view);
    if (status != FLAT_OK || !row)
        return status;
    if (report->count == 0)
        status = FLAT_FAIL(err, FLAT_INPUT, "this picture needs some positive eps");
    const flat_field *of = flat_block_find(&report->settings, "of");
    flat_view *view = row->draw;
    if (status == FLAT_OK && row->needs && !flat_block_find(report->results, row->needs))
        status =
            FLAT_FAIL(err, FLAT_INPUT, "this view needs the %s, so drop --mean-only", row->needs);
    if (status == FLAT_OK && of && !flat_block_find(&report->settings, "at") &&
        (view == flat_view_fit || view == flat_view_variance || view == flat_view_paths))
        status = FLAT_FAIL(err, FLAT_INPUT,
                           "this view needs predictions at points, and an integral is one number");
    if (status != FLAT_OK)
        return status;
    flat_plot_options labelled = *options;
    /* In the plane that label is the second coordinate's. */
    if (of && flat_block_find(&report->settings, "points")->columns == 1)
        labelled.y_label = of->text[0];
    const flat_field *kernel = flat_block_find(&report->settings, "kernel");
    const flat_field *points = flat_block_find(&report->settings, "n");
    flat_figure figure = {
        .title = options->title || !kernel
                     ? flat_format("%s", options->title ? options->title : "")
                     : flat_format("%.80s on %s points", kernel->text[0], points->text[0])};
    status = view(&figure, report, &labelled, err);
    if (status == FLAT_OK)
        status = flat_figure_draw(&figure, path, err);
    flat_figure_clear(&figure);
    return status;
}
