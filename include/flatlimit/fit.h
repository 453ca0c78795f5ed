/* Choosing a kernel's parameters, and choosing among kernels. */
#ifndef FLATLIMIT_FIT_H
#define FLATLIMIT_FIT_H

#include <flatlimit/regress.h>

FLAT_BEGIN_DECLARATIONS

#define FLAT_MAX_RESTARTS 1000

typedef struct
{
    const char *const *kernels; /* expressions in which ~ marks the free parameters */
    slong kernel_count;
    bool as_double;  /* as flat_kernel_parse has it */
    bool loo;        /* least leave-one-out error, in place of greatest likelihood */
    bool free_noise; /* one variance, which starts from the data's if that is positive */
    slong restarts;  /* further searches from seeded starts; negative for 4, or 0 above 200 rows */
    ulong seed;

    /* Optional: rows that the search does not see. test_noise is by row, or NULL for the data's. */
    const flat_points *test_points;
    const fmpq *test_y, *test_noise;

    /* If free_noise, restarts and seed are all zero, they mean the command's defaults: the usual
     * restarts, seed 1, and a free noise if the data give none. With this they mean what they say.
     */
    bool as_given;
    FLAT_RESERVED(7);
} flat_fit_options;

/* Fits each kernel to the data's one response, and ranks them; the problem's own kernel is not
 * read, and it has at most one eps. The optimum is local and not proved. Its parameters are rounded
 * and then exact, and every score and residual at them is proved. Each step of a search costs
 * O(n^3) operations, in doubles where those suffice. On failure *res is NULL.
 * FLAT_NO_ANSWER: a kernel is not positive definite at any start, or y leaves nothing to fit. */
flat_status flat_fit_kernels(flat_report **res, const flat_problem *problem, const flat_data *data,
                             const flat_fit_options *options, flat_error *err);

FLAT_END_DECLARATIONS

#endif
