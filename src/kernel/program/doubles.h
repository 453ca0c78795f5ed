/* Runs a kernel's program in doubles, a strip of a row at a time. It guides searches, and nothing
 * that is proved rests on it. */
#ifndef FLAT_DOUBLES_H
#define FLAT_DOUBLES_H

#include "kernel/program/program.h"

static constexpr int FLAT_STRIP = 64;

/* A program on one set of points, with what does not depend on the parameters. */
typedef struct
{
    const flat_program *program;
    slong n;
    double eps;
    double *x, *centred; /* by axis and point; differences are taken in the second */
    double *numbers;     /* by operation */
    void **shared;       /* from flat_program_prepare */
} flat_approx_plan;

void flat_approx_plan_init(flat_approx_plan *plan, const flat_program *program,
                           const flat_points *points, double eps);
void flat_approx_plan_clear(flat_approx_plan *plan);

/* The values that depend on at most one point, for given parameters. */
typedef struct
{
    const flat_approx_plan *plan;
    double *values[FLAT_STAGES]; /* by slot and point; the last is a row's own */
    slong row, first;            /* of the strip in hand */
} flat_approx_state;

void flat_approx_state_init(flat_approx_state *s, const flat_approx_plan *plan,
                            const double *parameters);
void flat_approx_state_clear(flat_approx_state *s);

/* The lower triangle of the n by n kernel matrix, row by row, on all threads. */
void flat_approx_matrix(double *res, const flat_approx_state *s);

/* A whole row of that matrix, or its diagonal. */
#define FLAT_DIAGONAL (-1)
void flat_approx_row(double *res, const flat_approx_state *s, slong row);

/* res[k] = the sum over j <= i of weights[i n + j] times the derivative of entry (i, j) in
 * parameter k. The program must be derived. */
void flat_approx_gradient(double *res, const flat_approx_state *s, const double *weights,
                          slong parameters);

#endif
