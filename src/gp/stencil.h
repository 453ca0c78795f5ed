/* Stencils on one set of nodes at one eps, an attempt at a time. */
#ifndef FLAT_STENCIL_H
#define FLAT_STENCIL_H

#include <flatlimit/stencil.h>

#include "gp/posterior.h"

typedef struct
{
    flat_points y;
    flat_data data;
    flat_observations o;
    flat_posterior *p;
    flat_targets *targets;
    bool lacks_variance; /* at the first target of the last attempt, even a formal one */
} flat_stencil_system;

flat_functionals flat_stencil_targets(const flat_problem *problem, const flat_stencil_goal *goal);

/* FLAT_INPUT unless the goal fits the problem's nodes. */
flat_status flat_stencil_goal_check(const flat_problem *problem, const flat_stencil_goal *goal,
                                    flat_error *err);

/* Initialises s in any case, and s must then stay where it is. Fails as flat_posterior_new. */
flat_status flat_stencil_system_init(flat_stencil_system *s, const flat_problem *problem,
                                     const flat_stencil_goal *goal, const fmpq_t eps,
                                     flat_error *err);
void flat_stencil_system_clear(flat_stencil_system *s);

/* The precision to start from for that many digits, and the numbers that an attempt holds. */
slong flat_stencil_system_prec(const flat_stencil_system *s, slong digits);
double flat_stencil_system_numbers(const flat_stencil_system *s);

/* One attempt. Fails as flat_posterior_factor. */
flat_status flat_stencils_try(flat_stencils *res, flat_stencil_system *s, slong prec,
                              slong *missing, flat_error *err);

/* After one, at eps > 0: the weights by LU factorisation of the system rounded to doubles, or NaN
 * where that breaks down. */
flat_status flat_stencils_approx_weights(double *res, const flat_stencil_system *s,
                                         flat_error *err);

#endif
