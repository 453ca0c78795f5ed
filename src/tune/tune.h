/* One kernel's way from its starts to a settled expression, and what is then said of it. */
#ifndef FLAT_TUNE_H
#define FLAT_TUNE_H

#include <flatlimit/fit.h>

#include "gp/regress.h"
#include "tune/search.h"

/* The rows that count: all but the repeats of a noise-free one. */
typedef struct
{
    slong *rows;
    flat_points points, y, noise;
} flat_distinct;

void flat_distinct_init(flat_distinct *d, const flat_observations *o, const flat_points *points);
void flat_distinct_clear(flat_distinct *d);

/* The bounds of each parameter: its own, or wide ones around its start and the data's scale. */
void flat_choose_ranges(flat_range *ranges, const flat_surface *s, const fmpq *y,
                        const double *start);

/* Searches from res->theta and from seeded starts, and leaves the best in res. */
void flat_approx_tune(flat_optimum *res, const flat_surface *s, const fmpq *y,
                      const flat_range *ranges, slong restarts, ulong seed, bool in_balls);

/* Appends the proved scores and residuals of the problem's kernel, by leave-one-out and on the test
 * rows, and its predictions if the data say where. */
flat_status flat_block_validate(flat_block *block, const flat_problem *problem,
                                const flat_data *data, const flat_fit_options *options,
                                flat_error *err);

/* If the kernel of a validated block is flat across the points, appends the limit that it is
 * nearest to. Notes that, and any one length scale that is long. */
void flat_block_flat_choice(flat_block *block, flat_report *report, const flat_problem *problem,
                            const flat_data *data);

#endif
