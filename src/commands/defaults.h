/* What zeroed options mean. A request starts from the same values, so each is stated only here. */
#ifndef FLAT_DEFAULTS_H
#define FLAT_DEFAULTS_H

#include <flatlimit/fit.h>
#include <flatlimit/periodicity.h>
#include <flatlimit/sample.h>

#define FLAT_USUAL_SEED 1
#define FLAT_USUAL_PERIODICITY_KERNEL "matern(nu=3/2)"

/* Zero is also a seed and a number of restarts, so only settings that are all zero are replaced. */
flat_fit_options flat_fit_defaults(const flat_fit_options *options, bool noise_is_given);
const flat_sample_options *flat_sample_defaults(const flat_sample_options *options);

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
