/* The periodic-plus-aperiodic model of series that share their times. Nothing here is proved. */
#ifndef FLAT_SPLIT_MODEL_H
#define FLAT_SPLIT_MODEL_H

#include <flatlimit/periodicity.h>

#include "tune/search.h"

/* Where each part's parameters are in theta. A given period has the place -1; a free one is shared,
 * so the aperiodic part's is a copy. Free noise comes last. */
typedef struct
{
    slong variance[2], scale[2], period[2];
} flat_split_layout;

typedef struct flat_split_model
{
    const flat_periodicity_options *options;
    const flat_points *times;
    fmpq domain[2]; /* its two ends */
    fmpq window[2]; /* over which the ratio is taken: the domain, before predictions widen it */
    slong harmonics;
    double span, gap; /* of the times, and their mean spacing */
    char *text;
    flat_kernel *kernel;
    fmpq *noise;
    flat_split_layout at;
    flat_criterion criterion;
    /* If the period and the harmonics are free: the model with one harmonic less. */
    struct flat_split_model *fewer;
} flat_split_model;

/* Initialises m in any case. `more` are further points for the domain to hold, or NULL. */
flat_status flat_split_model_init(flat_split_model *m, const flat_kernel *matern,
                                  const flat_points *times, const flat_points *more,
                                  const flat_periodicity_options *options, flat_error *err);
void flat_split_model_clear(flat_split_model *m);

/* The shortest period of which the times resolve that many harmonics. */
double flat_split_least_period(const flat_split_model *m, slong harmonics);

/* Whether they resolve all of the model's, at that period. */
bool flat_split_is_resolved(const flat_split_model *m, double period);

static constexpr int FLAT_FREE_HARMONICS = 3;   /* the most that a free period has unasked */
static constexpr int FLAT_SPLIT_PARAMETERS = 7; /* three for each part, and the noise */

/* The likelihood often has one optimum that explains a series by each part. So a series has two
 * starts, indexed by the part that holds most of the variance. */
typedef struct
{
    const fmpq *y; /* NULL to leave the series out */
    double theta[2][FLAT_SPLIT_PARAMETERS];
    double score[2];
    const flat_split_model *model[2];
} flat_split_start;

/* Finds each series' starts on a grid of models, which are each factored once for all series. */
void flat_split_approx_starts(flat_split_start *starts, slong count, const flat_split_model *m);

/* Searches from those starts. Returns the model of the best, or NULL if none could be scored. */
const flat_split_model *flat_split_approx_search(flat_optimum *res, const flat_split_model *m,
                                                 const flat_split_start *start);

/* The times, followed by the grid on which the ratio is taken. */
typedef struct
{
    const flat_split_model *model;
    flat_points points;
    flat_approx_plan plan;
} flat_ratio_grid;

/* Fine enough for that period. */
void flat_ratio_grid_init(flat_ratio_grid *g, const flat_split_model *m, double period);
void flat_ratio_grid_clear(flat_ratio_grid *g);

/* The posterior mean of the periodic part's variance over time, divided by that of the sum.
 * NaN if doubles cannot find it. */
double flat_approx_ratio(const flat_ratio_grid *g, const fmpq *y, const double *theta);

/* E[|g|^2 / |f|^2] for jointly normal vectors of length m. moments holds the mean of (g, f) and
 * then the rows of their covariance, and is overwritten. */
double flat_approx_mean_quotient(double *moments, slong m);

#endif
