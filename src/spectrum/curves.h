/* A stationary kernel along its first coordinate, as two curves: the profile k(t), and the S with
 * k(t) = the integral of S(f) exp(2 pi i f t). */
#ifndef FLAT_CURVES_H
#define FLAT_CURVES_H

#include <flatlimit/problem.h>

#include "number/array.h"

static constexpr int FLAT_CURVE_STEPS = 200;

typedef struct
{
    const flat_problem *problem;
    const fmpq *eps;
    flat_points lags;        /* on the first axis, from 0 to the extent of the points */
    flat_points frequencies; /* the middles of equal steps, since S(0) may be infinite */
    flat_array profile;
    flat_array density; /* empty if it has no closed form */
} flat_curves;

/* Chooses the lags and the frequencies. FLAT_INPUT: the kernel is not stationary. */
flat_status flat_curves_init(flat_curves *c, const flat_problem *problem, const fmpq_t eps,
                             flat_error *err);
void flat_curves_clear(flat_curves *c);

/* One attempt at both. A density that is not finite may lie on a jump; with accept_jump it is taken
 * to, and is absent. */
flat_status flat_curves_enclose(flat_curves *c, slong prec, bool accept_jump, flat_error *err);

#endif
