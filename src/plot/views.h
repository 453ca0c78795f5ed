/* The pictures of reports. Each adds its panels, or returns FLAT_INPUT if a field is missing. */
#ifndef FLAT_VIEWS_H
#define FLAT_VIEWS_H

#include "plot/figure.h"

#define FLAT_EPS_SIGN "\xCE\xB5"

typedef flat_status flat_view(flat_figure *figure, const flat_report *report,
                              const flat_plot_options *options, flat_error *err);

flat_view flat_view_matrix, flat_view_values, flat_view_vectors;
flat_view flat_view_fit, flat_view_filter, flat_view_dof, flat_view_errors, flat_view_inclusion;

flat_view flat_view_variance, flat_view_profile, flat_view_paths, flat_view_terms, flat_view_fitted;
flat_view flat_view_residuals, flat_view_periodicity, flat_view_digits, flat_view_truth;

flat_view flat_view_cardinal, flat_view_lebesgue, flat_view_power, flat_view_weights;

double flat_cell_value(const flat_field *field, slong row, slong column);
void flat_draw_data(flat_panel *panel, const flat_report *report, slong column, int colour);

/* The 95% band, which is left empty if it is too thin to see or diverges. */
flat_curve *flat_draw_band(flat_panel *panel, const flat_field *at, const flat_field *mean,
                           const flat_field *variance, slong mean_column, slong variance_column);

/* A panel that colours one column of the field over the plane, with any observations as dots. */
flat_panel *flat_draw_map(flat_figure *figure, const flat_report *report,
                          const flat_plot_options *options, const flat_field *at,
                          const flat_field *field, slong column);

/* Colours the first column of a field over the plane, a panel for each of a few results. */
void flat_draw_maps(flat_figure *figure, const flat_report *report,
                    const flat_plot_options *options, const char *where, const char *name);

/* A curve for each of a few results, over the first coordinate of `where`, or over the index. */
void flat_draw_curves(flat_panel *panel, const flat_report *report, const flat_field *where,
                      const char *name, slong most);

/* As much of a kernel's text as fits over a panel. Release with flint_free. */
char *flat_short_title(const char *text);

/* log10 of a result's eps; not finite for the limit. */
double flat_result_log_eps(const flat_block *result);

/* Such as "eps = 1e-3", or "limit". Release with flint_free. */
char *flat_result_title(const flat_block *result);

/* The index of the k-th of at most `most` results, spread evenly from first to last. */
slong flat_spread(slong k, slong most, slong count);

#endif
