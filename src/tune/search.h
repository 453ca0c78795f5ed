/* A local search for the least score, and the kernel that it ends at. */
#ifndef FLAT_SEARCH_H
#define FLAT_SEARCH_H

#include "tune/criterion.h"

/* Where a parameter may go. One with a positive lower bound is searched by its logarithm. */
typedef struct
{
    double low, high;
    slong copy_of; /* 1 + an earlier parameter that it always equals, or 0 */
} flat_range;

typedef struct
{
    double theta[FLAT_MAX_PARAMETERS + 1];
    flat_score score; /* its value is infinite until a point has been scored */
    slong evaluations, most_bits;
    bool unfinished; /* it ran out of evaluations */
} flat_optimum;

/* Moves res->theta, which starts anywhere, to a local minimum in the ranges, as far as changes of
 * `tolerance` in the score show. With in_balls, doubles are not tried. */
void flat_approx_search(flat_optimum *res, const flat_criterion *c, const fmpq *y,
                        const flat_range *ranges, double tolerance, bool in_balls);

/* A parameter with as many digits as a search can vouch for, which is then exact input. */
void flat_parameter_settle(fmpq_t res, double value);

/* The kernel's expression with theta, settled, in place of its free parameters. `text` is what it
 * was parsed from. Release with flint_free. */
char *flat_kernel_settled_text(const flat_kernel *kernel, const char *text, const double *theta);

/* The mean square of y, about its mean if `centred`. */
double flat_approx_spread(const flat_criterion *c, const fmpq *y, bool centred);

/* The bounds of each parameter: its own, or wide ones around its start and the data's scale. */
void flat_choose_ranges(flat_range *ranges, const flat_criterion *c, const fmpq *y,
                        const double *start);

/* Searches from res->theta and from seeded starts, and leaves the best in res. */
void flat_approx_restarts(flat_optimum *res, const flat_criterion *c, const fmpq *y,
                          const flat_range *ranges, slong restarts, ulong seed, bool in_balls);

#endif
