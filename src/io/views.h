/* The pictures of reports. Each adds its panels, or returns FLAT_INPUT if a field is missing. */
#ifndef FLAT_VIEWS_H
#define FLAT_VIEWS_H

#include "io/figure.h"

#define FLAT_EPS_SIGN "\xCE\xB5"

typedef flat_status flat_view(flat_figure *figure, const flat_report *report,
                              const flat_plot_options *options, flat_error *err);

flat_view flat_view_matrix, flat_view_values, flat_view_vectors;
flat_view flat_view_fit, flat_view_filter, flat_view_dof, flat_view_errors, flat_view_inclusion;

/* log10 of a result's eps; not finite for the limit. */
double flat_result_log_eps(const flat_block *result);

/* Such as "eps = 1e-3", or "limit". Release with flint_free. */
char *flat_result_title(const flat_block *result);

/* The index of the k-th of at most `most` results, spread evenly from first to last. */
slong flat_spread(slong k, slong most, slong count);

#endif
