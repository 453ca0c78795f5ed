/* Determinantal point processes on the points, with L = eps^-p K(eps). */
#ifndef FLATLIMIT_DPP_H
#define FLATLIMIT_DPP_H

#include <flatlimit/problem.h>
#include <flatlimit/report.h>

FLAT_BEGIN_DECLARATIONS

#define FLAT_MAX_SAMPLES 1000000

typedef struct
{
    const slong *rows; /* distinct, from 0 */
    slong count;
} flat_subset;

typedef struct
{
    slong size; /* of every draw; 0 for the L-ensemble, where it is random */
    const flat_subset *subsets;
    slong subset_count;
    slong samples;
    ulong seed;
    FLAT_RESERVED(8);
} flat_dpp_options;

/* At each eps of the problem, where 0 is the limit: the probability that each point is drawn, the
 * probability that the draw is exactly each subset, and seeded draws, which are the same on every
 * machine. Costs one spectrum with vectors. On failure *res is NULL.
 * FLAT_NO_ANSWER: L is indefinite, its rank is below the size, or its limit has no formula.
 * FLAT_EXHAUSTED: an eigenvalue that the size needs could not be told from zero. */
flat_status flat_dpp(flat_report **res, const flat_problem *problem,
                     const flat_dpp_options *options, flat_error *err);

/* It starts as all zero bytes. */
typedef struct
{
    flat_array inclusion, expected_size, probabilities;
    flat_subset *samples; /* with ascending rows */
    slong sample_count;
    flat_assumptions assumptions;
    FLAT_RESERVED(4);
} flat_point_process;

/* The same at one eps, as enclosures that are good to the problem's digits. */
flat_status flat_dpp_enclose(flat_point_process *res, const flat_problem *problem, const fmpq_t eps,
                             const flat_dpp_options *options, flat_error *err);
void flat_point_process_clear(flat_point_process *process);

FLAT_END_DECLARATIONS

#endif
