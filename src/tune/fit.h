/* The steps of flat_fit_kernel. Those that take `bits` can be repeated for narrower balls. */
#ifndef FLAT_FIT_H
#define FLAT_FIT_H

#include <flatlimit/fit.h>

#include "gp/question.h"

/* The rows for which a matrix is made only to decorrelate their residuals. */
static constexpr int FLAT_MOST_DENSE_RESIDUALS = 4000;

/* Checks the arguments of a fit, and parses one of its expressions. *res is NULL if it is none. */
flat_status flat_fit_parse(flat_kernel **res, const char *text, const flat_problem *problem,
                           const flat_data *data, const flat_fit_options *options, flat_error *err);

/* The regression that a fit ended at. Nothing is owned. */
typedef struct
{
    flat_problem problem; /* with the settled kernel, and one eps */
    flat_data data;       /* with the settled noise */
    const flat_fit_options *options;
} flat_settled;

flat_settled flat_fit_settled(const flat_fit *fit, const flat_problem *problem,
                              const flat_data *data, const flat_fit_options *options);

/* The rows that count: all but the repeats of a noise-free one. */
typedef struct
{
    slong *rows;
    flat_points points, noise;
    flat_points y; /* for the search alone, since it may be rounded */
} flat_distinct;

void flat_distinct_init(flat_distinct *d, const flat_observations *o, const flat_points *points);
void flat_distinct_clear(flat_distinct *d);

/* Encloses the fit's scores, residuals and predictions. */
flat_status flat_fit_validate(flat_fit *fit, const flat_settled *s, slong bits, flat_error *err);
void flat_validation_clear(flat_validation *v);

/* The likelihood that a validated fit was chosen by, unless that was by its errors. */
const flat_array *flat_fit_likelihood(const flat_fit *fit, bool profile);

/* If the kernel of a validated fit is flat across the points, looks for the limit that the data
 * prefer. */
void flat_fit_find_limit(flat_fit *fit, const flat_settled *s);

/* Fills in the limit that has res->p and res->dof. */
flat_status flat_preferred_limit_enclose(flat_preferred_limit *res, const flat_settled *s,
                                         slong bits, flat_error *err);
void flat_preferred_limit_clear(flat_preferred_limit *limit);

#define FLAT_EVERY_AXIS (-1)

/* The number of extents of the points that it takes a kernel to change along an axis, if that is
 * so many that it counts as flat there. Else 0. */
double flat_approx_long_scale(const flat_kernel *kernel, const flat_problem *problem, slong axis);

/* Zero is also a seed and a number of restarts, so only settings that are all zero are replaced. */
flat_fit_options flat_fit_defaults(const flat_fit_options *options, bool noise_is_given);

#endif
