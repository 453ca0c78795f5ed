/* Weights w with (op f)(target) ~ sum of w_j f(node j), from the nodes alone: cardinal functions,
 * difference formulas and quadrature rules. They are the posterior means for unit data. */
#ifndef FLATLIMIT_STENCIL_H
#define FLATLIMIT_STENCIL_H

#include <flatlimit/posterior.h>

FLAT_BEGIN_DECLARATIONS

/* What the weights are for. Nothing is owned, and all may be zero. */
typedef struct
{
    const flat_operator *of; /* NULL for values */
    const flat_points *at;   /* NULL for the nodes. An integral is one target, and takes none */
    slong trend;             /* the weights are exact for polynomials of degree below this */
    FLAT_RESERVED(6);
} flat_stencil_goal;

/* Each array has a row for each target. */
typedef struct
{
    flat_moment weights;  /* a column for each node. Repeated nodes share their weight equally */
    flat_moment lebesgue; /* the sum of their magnitudes */
    /* The posterior deviation. It is infinite where the paths lack the derivative, and absent where
     * the variance is formal and negative. */
    flat_moment power;
    flat_array lebesgue_constant; /* one value: the largest of lebesgue */
    flat_assumptions assumptions;
    FLAT_RESERVED(16);
} flat_stencils;

/* Replaces res, which starts as all zero bytes, by enclosures that are good to the problem's
 * digits. The nodes are the problem's points, and its own eps are not read; eps = 0 is the limit.
 * Costs O(n^3) operations, and O(n^2) for each target. Fails as flat_posterior_new and its
 * questions do.
 */
flat_status flat_stencils_find(flat_stencils *res, const flat_problem *problem,
                               const flat_stencil_goal *goal, const fmpq_t eps, flat_error *err);
void flat_stencils_clear(flat_stencils *stencils);

/* Sets res[i count + k] to the row, from 0, of the k-th nearest node to target i. Distances are
 * exact, and of two at the same distance the earlier row is nearer. In few dimensions a target
 * costs about count + log(nodes) distances. FLAT_INPUT: the dimensions differ, or count is not
 * between 1 and the number of nodes. */
flat_status flat_points_nearest(slong *res, const flat_points *nodes, const flat_points *targets,
                                slong count, flat_error *err);

typedef struct
{
    /* If not 0, each target uses only so many nearest nodes. A shard then has every eps, and a
     * share of the targets. */
    slong neighbours;
    bool compare_double; /* adds the weights of a direct solve in doubles, at each eps > 0 */
    FLAT_RESERVED(8);
} flat_stencil_options;

/* The same at each eps of the problem, as a report. On failure *res is NULL. */
flat_status flat_stencil(flat_report **res, const flat_problem *problem,
                         const flat_stencil_goal *goal, const flat_stencil_options *options,
                         flat_error *err);

FLAT_END_DECLARATIONS

#endif
