/* Splitting series into a periodic and an aperiodic part. docs/theory.md has the model. */
#ifndef FLATLIMIT_PERIODICITY_H
#define FLATLIMIT_PERIODICITY_H

#include <flatlimit/regress.h>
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

FLAT_END_DECLARATIONS

#endif
