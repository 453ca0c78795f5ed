/* What a search minimises, as a function of a kernel's free parameters theta: minus the log
 * likelihood, or n/2 times the logarithm of the mean squared leave-one-out error, which puts both
 * on one scale. Its value at some theta is a score. Nothing here is proved; it only guides the
 * search.
 *
 * With P the inverse of K + noise once the trend is conditioned out, both have a differential of
 * the form sum W_ij dK_ij, so one matrix W and the derived program give the whole gradient. */
#ifndef FLAT_CRITERION_H
#define FLAT_CRITERION_H

#include <flatlimit/problem.h>

#include "kernel/program/doubles.h"
#include "points/monomials.h"

/* The kernel's two programs: for its values, and for their derivatives in theta. */
enum
{
    FLAT_PLAIN,
    FLAT_DERIVED
};

/* Read-only once it is initialised, so that threads and series share it. */
typedef struct
{
    const flat_kernel *kernel;
    const flat_points *points; /* distinct where there is no noise */
    const fmpq *eps, *p;
    const fmpq *noise; /* by row; NULL if it is one more parameter, the last */
    slong trend;       /* monomials of degree below this have a flat prior */
    bool loo;
    bool profile; /* the likelihood has the trend at its best, and not integrated out */

    slong n, count; /* of rows and of parameters */
    flat_program programs[2];
    flat_approx_plan plans[2];
    flat_monomials monomials;
    double *basis;                     /* the monomials about the middle point, a row for each */
    double amplitude;                  /* eps^-p */
    bool by_features, by_chain, dense; /* the ways to a score that may serve */
} flat_criterion;

/* The caller has filled in the fields down to `profile`. */
void flat_criterion_init(flat_criterion *c);
void flat_criterion_clear(flat_criterion *c);

/* The number of observations that the likelihood counts. */
static inline slong flat_criterion_freedom(const flat_criterion *c)
{
    return c->profile ? c->n : c->n - c->monomials.count;
}

typedef struct
{
    double value;
    double scale; /* the factor on kernel and noise that gives the residuals unit variance */
    slong bits;   /* the precision that it took */
} flat_score;

/* Scores y at theta, and sets the gradient unless that is NULL. It works in doubles if their
 * estimated error is small, and else in balls, from score->bits bits upward. False if there is no
 * score: the model is not defined or not positive definite there. */
bool flat_criterion_approx_score(flat_score *score, double *gradient, const flat_criterion *c,
                                 const fmpq *y, const double *theta);

/* Its three ways. Those in doubles are false also if they cannot be trusted, and the first if the
 * rank is too high. */
bool flat_score_by_features(flat_score *score, double *gradient, const flat_criterion *c,
                            const fmpq *y, const double *theta);
bool flat_score_in_doubles(flat_score *score, double *gradient, const flat_criterion *c,
                           const fmpq *y, const double *theta);
bool flat_score_in_balls(flat_score *score, double *gradient, const flat_criterion *c,
                         const fmpq *y, const double *theta);

/* Whether features are worth trying, and whether balls by the Markov method beat doubles.
 * FLAT_LIMIT: a dense matrix does not fit in memory. */
bool flat_features_may_score(const flat_kernel *kernel, const flat_points *points);
bool flat_chain_may_score(const flat_kernel *kernel, const flat_points *points);
flat_status flat_criterion_check_room(slong n, flat_error *err);

/* For a way that has no slopes of its own. `value` is NaN where there is no score. */
typedef struct
{
    double (*value)(const void *context, const double *theta);
    const void *context;
    double step;   /* relative */
    double centre; /* the value at theta, or NaN for central differences */
} flat_differences;

bool flat_approx_slopes(double *res, const flat_differences *d, const double *theta, slong count);

/* Sets the score from the weights a = P y and the diagonal of P, which is `step` apart. Returns
 * about how far it moves when each entry of K moves by 1. */
double flat_criterion_approx_finish(flat_score *score, const flat_criterion *c, const double *data,
                                    const double *a, const double *diagonal, slong step,
                                    double logdet);

/* Turns the lower triangle of K + noise into that of P. False if that fails in doubles. */
bool flat_criterion_approx_invert(double *k, double *logdet, const flat_criterion *c);

/* Sets res to y, less its first value if there is a trend. */
void flat_criterion_approx_data(double *res, const flat_criterion *c, const fmpq *y);

#endif
