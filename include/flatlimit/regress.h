/* Gaussian-process regression at any eps, and in the flat limit. docs/commands.md lists the fields
 * of each report, and docs/theory.md the limits. */
#ifndef FLATLIMIT_REGRESS_H
#define FLATLIMIT_REGRESS_H

#include <flatlimit/formula.h>
#include <flatlimit/operator.h>
#include <flatlimit/problem.h>
#include <flatlimit/report.h>

FLAT_BEGIN_DECLARATIONS

/* The most work, as sites^3 order^2, for a limit in Laurent series: about a 15 x 15 grid. */
#define FLAT_MAX_LAURENT_WORK 2e11

/* The observations y = trend + f + noise. Nothing is owned. All may be zero, but for one of y,
 * y_formula and truth, the first of which gives y. */
typedef struct
{
    const flat_points *y; /* a row for each point, and a column for each response */
    const fmpq *noise;    /* variances: one for all rows, or one for each */
    slong noise_count;
    slong trend;              /* monomials of degree below this have a flat prior */
    const flat_points *at;    /* where to predict; NULL for the command's choice */
    const slong *row_numbers; /* for messages; NULL to count from 1 */
    const flat_operator *of;  /* what to predict; NULL for values. An integral takes no `at` */

    const flat_formula *y_formula;  /* its values are not rounded */
    const flat_points *y_arguments; /* where it is taken, by row; NULL for the points */
    const flat_formula *truth;      /* f itself: flat_regress adds the errors of its means */
    FLAT_RESERVED(4);
} flat_data;

/* Whether to give the posterior of each term of the kernel's outermost sum, and where the trend
 * then counts. */
typedef enum
{
    FLAT_NO_TERMS,
    FLAT_EACH_TERM,
    FLAT_TREND_IN_LAST_TERM
} flat_terms_kind;

/* In the kernel's marked parameters, or in those and the noise. */
#define FLAT_GRADIENT 1
#define FLAT_GRADIENT_WITH_NOISE 2

typedef struct
{
    bool loo, weights, covariance, smoother, filter;
    const fmpq *dof;       /* if not NULL, the kernel is scaled to this many degrees of freedom */
    flat_terms_kind terms; /* for eps > 0 only */
    slong gradient;        /* 0 or one of the two above; see flat_posterior_gradient */
    slong
        compare_double; /* if not 0: add the unproved errors from the truth of a solve in doubles */
    slong mean_only; /* if not 0: no variance, degrees of freedom or likelihood, which is faster */
    FLAT_RESERVED(5);
} flat_regress_options;

/* Posterior mean and variance, degrees of freedom and log marginal likelihood at each eps of the
 * problem, where 0 is the limit. One factorisation serves all responses and points.
 * Noise-free rows at one point are merged. On failure *res is NULL.
 * FLAT_NO_ANSWER: such rows differ, the system is singular, or the limit has no formula here.
 * FLAT_EXHAUSTED: the system seems to be singular. */
flat_status flat_regress(flat_report **res, const flat_problem *problem, const flat_data *data,
                         const flat_regress_options *options, flat_error *err);

/* For each p of the list, in place of the problem's own: the regime, the predicted order of
 * convergence, the distance to the limit over the problem's eps or a sweep that it chooses, and a
 * verdict. tolerance, 1e-6 if NULL, is the distance that counts as near. Fails as flat_regress. */
flat_status flat_theorem(flat_report **res, const flat_problem *problem, const flat_data *data,
                         const flat_list *p, const fmpq *tolerance, flat_error *err);

/* Replaces the initialised res by a grid for drawing, over the box around points of one or two
 * coordinates. FLAT_INPUT: they have more. */
flat_status flat_points_cover(flat_points *res, const flat_points *points, flat_error *err);

/* The same with `side` points along each axis. */
flat_status flat_points_cover_by(flat_points *res, const flat_points *points, slong side,
                                 flat_error *err);

FLAT_END_DECLARATIONS

#endif
