/* What a fit minimises, as a function of a kernel's free parameters: minus the log likelihood, or
 * the logarithm of the leave-one-out error. Nothing here is proved; it only guides the search.
 *
 * With P the inverse of K + noise once the trend is conditioned out, both have a differential of
 * the form sum W_ij dK_ij, so one matrix W and the derived program give the whole gradient. */
#ifndef FLAT_SURFACE_H
#define FLAT_SURFACE_H

#include <flatlimit/problem.h>

#include "kernel/program/doubles.h"
#include "points/monomials.h"

/* Read-only once it is initialised, so that threads and series share it. */
typedef struct
{
    const flat_kernel *kernel;
    const flat_points *points; /* distinct where there is no noise */
    const fmpq *eps, *p;
    const fmpq *noise; /* by row; NULL if it is one more parameter, the last */
    slong trend;       /* monomials of degree below this have a flat prior */
    bool loo;

    slong n, count;           /* of rows and of parameters */
    flat_program programs[2]; /* of the values, and with their derivatives */
    flat_approx_plan plans[2];
    flat_monomials monomials;
    flat_points centred;
    double *basis; /* the monomials at the centred points, a row for each */
    double amplitude;
} flat_surface;

/* The caller has filled in the fields down to `loo`. */
void flat_surface_init(flat_surface *s);
void flat_surface_clear(flat_surface *s);

typedef struct
{
    double value;
    double scale; /* the factor on kernel and noise that gives the residuals unit variance */
    slong bits;   /* the precision that it took */
} flat_score;

/* Scores y at theta, and sets the gradient unless that is NULL. It works in doubles if their
 * estimated error is small and score->bits, on entry, is not negative; else in balls, from
 * |score->bits| bits upward. False if the matrix is not positive definite. */
bool flat_surface_approx_score(flat_score *score, double *gradient, const flat_surface *s,
                               const fmpq *y, const double *theta);

/* Its two ways. The first is false also if it cannot be trusted. */
bool flat_score_in_doubles(flat_score *score, double *gradient, const flat_surface *s,
                           const fmpq *y, const double *theta);
bool flat_score_in_balls(flat_score *score, double *gradient, const flat_surface *s, const fmpq *y,
                         const double *theta);

/* Turns the lower triangle of K + noise into that of P. False if that fails in doubles. */
bool flat_surface_approx_invert(double *k, double *logdet, const flat_surface *s);

/* Sets res to y, less its first value if there is a trend. */
void flat_surface_approx_data(double *res, const flat_surface *s, const fmpq *y);

#endif
