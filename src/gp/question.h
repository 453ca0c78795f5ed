/* Several things from one posterior. They share a precision loop, so each attempt factors once for
 * all of them. */
#ifndef FLAT_QUESTION_H
#define FLAT_QUESTION_H

#include "gp/posterior.h"

typedef struct
{
    const flat_problem *problem; /* with one eps */
    const flat_data *data;
    const fmpq *dof; /* as flat_posterior_plan has it */

    /* Each is optional. The prediction is made if the data say where; `ask` gets the posterior
     * factored, and finds the rest. */
    flat_prediction *prediction;
    flat_likelihood *likelihood;
    flat_status (*ask)(void *context, flat_posterior *p, flat_error *err);
    void *context;

    const flat_array *const *arrays; /* those that must be accurate, up to a NULL */
    double cells;                    /* about how many numbers `ask` works on */

    const flat_operator
        *of;         /* what to predict, if not values; flat_question_answer takes the data's */
    bool covariance; /* of the prediction */
    slong margin;    /* bits to start with beyond the guess, or 0 for those that rounding needs */

    /* Set with the answer. */
    slong zero_digits;
    flat_assumptions assumptions;
} flat_question;

/* Raises the precision until the arrays are good to `bits`. Fails as flat_posterior_new and its
 * questions do. */
flat_status flat_question_answer(flat_question *q, slong bits, flat_error *err);

/* The same of a posterior that is there already; the question's first three members are not read.
 */
flat_status flat_posterior_answer(flat_posterior *p, flat_question *q, const flat_points *at,
                                  slong bits, flat_error *err);

#endif
