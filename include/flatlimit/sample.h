/* Sample paths of a Gaussian process. */
#ifndef FLATLIMIT_SAMPLE_H
#define FLATLIMIT_SAMPLE_H

#include <flatlimit/regress.h>

FLAT_BEGIN_DECLARATIONS

/* If both are zero they mean the command's defaults: 3 samples, and seed 1. */
typedef struct
{
    slong samples;
    ulong seed;
    const flat_operator
        *of; /* what to draw of the prior, if not values; a posterior takes its data's */
    FLAT_RESERVED(7);
} flat_sample_options;

/* At each eps, paths of the prior at the problem's points if data is NULL, and else of the
 * posterior at data->at, where eps = 0 is the limit. A path is mean + C^(1/2) z, with the symmetric
 * root of the covariance and normal z from the seed. So nothing is added to a singular C, and each
 * digit is proved and the same on every machine. Costs O(n^2 rank) operations and two products.
 * FLAT_NO_ANSWER: the kernel is indefinite on the points, or the posterior does not exist.
 * FLAT_EXHAUSTED: the system seems to be singular.
 * On failure *res is NULL. */
flat_status flat_sample(flat_report **res, const flat_problem *problem, const flat_data *data,
                        const flat_sample_options *options, flat_error *err);

/* It starts as all zero bytes. */
typedef struct
{
    flat_array mean, variance; /* empty for the prior */
    flat_array paths;          /* a row for each point, and a column for each path */
    flat_assumptions assumptions;
    FLAT_RESERVED(4);
} flat_paths;

/* The same at one eps, as enclosures that are good to the problem's digits. */
flat_status flat_sample_enclose(flat_paths *res, const flat_problem *problem, const flat_data *data,
                                const fmpq_t eps, const flat_sample_options *options,
                                flat_error *err);
void flat_paths_clear(flat_paths *paths);

FLAT_END_DECLARATIONS

#endif
