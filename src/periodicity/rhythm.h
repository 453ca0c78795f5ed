/* The periodic-plus-aperiodic model of series that share their times. Nothing here is proved. */
#ifndef FLAT_RHYTHM_H
#define FLAT_RHYTHM_H

#include <flatlimit/periodicity.h>

#include "tune/search.h"

/* The parameters. The second period is a copy of the first, and both exist only if it is free. */
typedef struct
{
    slong variance[2], scale[2], period[2]; /* of the periodic part, and of the other */
} flat_rhythm_layout;

typedef struct flat_rhythm
{
    const flat_periodicity_options *options;
    const flat_points *times;
    fmpq domain[2], one, zero;
    fmpq window[2]; /* over which the ratio is taken: the domain, before predictions widen it */
    slong harmonics;
    double span, gap; /* of the times, and their mean spacing */
    char *text;
    flat_kernel *kernel;
    fmpq *noise;
    flat_rhythm_layout at;
    flat_surface surface;
    struct flat_rhythm
        *fewer; /* if the period and the harmonics are free: with one harmonic less */
} flat_rhythm;

/* Initialises r in any case. `more` are further points for the domain to hold, or NULL. */
flat_status flat_rhythm_init(flat_rhythm *r, const flat_kernel *matern, const flat_points *times,
                             const flat_points *more, const flat_periodicity_options *options,
                             flat_error *err);
void flat_rhythm_clear(flat_rhythm *r);

/* The shortest period of which the times resolve that many harmonics. */
double flat_rhythm_least_period(const flat_rhythm *r, slong harmonics);

/* Whether they resolve all of the model's, at that period. */
bool flat_rhythm_is_resolved(const flat_rhythm *r, double period);

#define FLAT_FREE_HARMONICS 3
#define FLAT_RHYTHM_PARAMETERS 7

typedef struct
{
    const fmpq *y;                           /* NULL to leave the series out */
    double theta[2][FLAT_RHYTHM_PARAMETERS]; /* the best start with little rhythm, and with much */
    double score[2];
    const flat_rhythm *model[2];
} flat_rhythm_start;

/* Finds each series' starts on a grid of models, which are each factored once for all series. */
void flat_rhythm_approx_starts(flat_rhythm_start *starts, slong count, const flat_rhythm *r);

/* Searches from those starts. Returns the model of the best, or NULL if none could be scored. */
const flat_rhythm *flat_rhythm_approx_fit(flat_optimum *res, const flat_rhythm *r,
                                          const flat_rhythm_start *start);

/* The times, followed by the grid on which the ratio is taken. */
typedef struct
{
    const flat_rhythm *r;
    flat_points points;
    flat_approx_plan plan;
} flat_ratio_grid;

/* Fine enough for that period. */
void flat_ratio_grid_init(flat_ratio_grid *g, const flat_rhythm *r, double period);
void flat_ratio_grid_clear(flat_ratio_grid *g);

/* The posterior mean of the periodic part's variance over time, divided by that of the sum.
 * NaN if doubles cannot find it. */
double flat_approx_ratio(const flat_ratio_grid *g, const fmpq *y, const double *theta);

/* E[|g|^2 / |f|^2] for jointly normal vectors of length m. moments holds the mean of (g, f) and
 * then the rows of their covariance, and is overwritten. */
double flat_approx_mean_quotient(double *moments, slong m);

#endif
