/* The two steps of flat_split_series, and the first of them for many series. */
#ifndef FLAT_SPLIT_H
#define FLAT_SPLIT_H

#include "periodicity/model.h"

/* Initialises m, in any case, and replaces res by the estimate with its rounded kernel and noise.
 */
flat_status flat_split_settle(flat_split *res, flat_split_model *m, const flat_problem *problem,
                              const fmpq *y, const flat_points *at,
                              const flat_periodicity_options *options, flat_error *err);

/* Encloses the arrays of a settled split to `bits`. */
flat_status flat_split_enclose(flat_split *split, const flat_problem *problem, const fmpq *y,
                               const flat_points *at, slong bits, flat_error *err);

/* Receives one series' estimate, on any thread. With a fault, all that was to be found is NaN. */
typedef void (*flat_split_receiver)(void *context, slong index, const flat_split_estimate *estimate,
                                    const char *fault);

/* Estimates each row of `values`, unless it has a fault already. */
void flat_split_approx_screen(flat_split_receiver receive, void *context, const flat_split_model *m,
                              const flat_points *values, char *const *faults);

#define FLAT_USUAL_PERIODICITY_KERNEL "matern(nu=3/2)"

/* Until the enclosing block ends, `problem` has the usual kernel if it had none. */
#define FLAT_PERIODICITY_DEFAULTS(problem)                                                         \
    __attribute__((cleanup(flat_usual_problem_clear))) flat_usual_problem usual = {*(problem)};    \
    (problem) = flat_periodicity_defaults(&usual)

typedef struct
{
    flat_problem problem;
    flat_kernel *kernel;
} flat_usual_problem;

const flat_problem *flat_periodicity_defaults(flat_usual_problem *usual);
void flat_usual_problem_clear(flat_usual_problem *usual);

#endif
