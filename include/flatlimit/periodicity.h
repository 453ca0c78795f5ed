/* Splitting series into a periodic and an aperiodic part. docs/theory.md has the model. */
#ifndef FLATLIMIT_PERIODICITY_H
#define FLATLIMIT_PERIODICITY_H

#include <flatlimit/posterior.h>
#include <flatlimit/table.h>

FLAT_BEGIN_DECLARATIONS

/* Each may be zero or NULL for the default. */
typedef struct
{
    const fmpq *period; /* else it is fitted */
    slong harmonics;
    const fmpq *domain; /* its two ends; else those of the times and the prediction points */
    const fmpq *noise;  /* the variance; else it is fitted */
    FLAT_RESERVED(8);
} flat_periodicity_options;

/* Fits a periodic and an aperiodic part, each with its own variance and length scale, and a
 * constant, to y at the problem's times. The problem's kernel is a Matern kernel with nu = 1/2, 3/2
 * or 5/2, or NULL for nu = 3/2; its eps and p are not read. The optimum and the ratio are not
 * proved. The likelihood and both parts at `at`, or at the times if that is NULL, are proved for
 * the rounded parameters. FLAT_NO_ANSWER: y is constant, or there are too few times. On failure
 * *res is NULL. */
flat_status flat_periodicity(flat_report **res, const flat_problem *problem, const fmpq *y,
                             const flat_points *at, const flat_periodicity_options *options,
                             flat_error *err);

/* The same fit and ratio for each series, in doubles and not proved, with a result for each. The
 * problem's points are not read. A series that cannot be fitted says why and affects no other. */
flat_status flat_periodicity_screen(flat_report **res, const flat_problem *problem,
                                    const flat_time_series *series,
                                    const flat_periodicity_options *options, flat_error *err);

/* The parts of a split, as indices. The constant counts with the aperiodic one. */
enum
{
    FLAT_PERIODIC,
    FLAT_APERIODIC
};

/* The optimum and its ratio, none of which is proved. */
typedef struct
{
    double ratio; /* NaN if doubles cannot find it */
    double period, noise, log_likelihood;
    double amplitude[2], scale[2]; /* by part */
    slong harmonics;
    bool aliased; /* the times do not resolve the highest of them */
    FLAT_RESERVED(4);
} flat_split_estimate;

/* One series, split. It starts as all zero bytes. The arrays are good to the problem's digits. */
typedef struct
{
    flat_split_estimate estimate;
    char *kernel; /* the expression and the noise at the rounded optimum, which the rest is for */
    fmpq_t noise;
    flat_likelihood likelihood;
    flat_prediction prediction;  /* of the sum */
    flat_array means, variances; /* a row for each point, and a column for each part */
    slong zero_digits;           /* a bounded value lies within 10^-zero_digits of zero */
    FLAT_RESERVED(4);
} flat_split;

/* Replaces res by what flat_periodicity reports. Fails as that does, and res must still be cleared.
 */
flat_status flat_split_series(flat_split *res, const flat_problem *problem, const fmpq *y,
                              const flat_points *at, const flat_periodicity_options *options,
                              flat_error *err);
void flat_split_clear(flat_split *split);

FLAT_END_DECLARATIONS

#endif
