/* Choosing a kernel's parameters, and choosing among kernels. */
#ifndef FLATLIMIT_FIT_H
#define FLATLIMIT_FIT_H

#include <flatlimit/posterior.h>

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

    slong profile; /* if not 0, and not loo: greatest profile likelihood, where there is a trend */
    FLAT_RESERVED(6);
} flat_fit_options;

/* Fits each kernel to the data's one response, and ranks them; the problem's own kernel is not
 * read, and it has at most one eps. The optimum is local and not proved. Its parameters are rounded
 * and then exact, and every score and residual at them is proved. Each step of a search costs
 * O(n^3) operations, in doubles where those suffice. On failure *res is NULL.
 * FLAT_NO_ANSWER: a kernel is not positive definite at any start, or y leaves nothing to fit. */
flat_status flat_fit_kernels(flat_report **res, const flat_problem *problem, const flat_data *data,
                             const flat_fit_options *options, flat_error *err);

/* How well a kernel predicts some rows. The first four arrays have a row for each of them. */
typedef struct
{
    flat_array mean, variance; /* of y */
    flat_array standardised;   /* residuals over their deviations */
    flat_array decorrelated;   /* independent standard normals, if the model holds */
    flat_array mse, q2;
    flat_array coverage; /* the share of standardised residuals within +-1.96 */
    FLAT_RESERVED(4);
} flat_validation;

/* The flat limit that the data prefer, where a fitted kernel has run towards one. */
typedef struct
{
    char *model; /* in words; NULL if no limit is named, and then the rest means nothing */
    const char *regime;
    fmpq_t p, dof;  /* which give it at eps = 0; dof is 0 if p says it all */
    double extents; /* the fitted kernel changes over this many extents of the points */
    flat_array loo_mse;
    double priced_error; /* that, with Schwarz's price on the degrees of freedom */
    slong zero_digits;
    flat_assumptions assumptions;
    FLAT_RESERVED(4);
} flat_preferred_limit;

/* A bound at which a search ended. */
typedef struct
{
    slong parameter; /* from 1, in the order of the expression; 0 for the noise */
    bool upper;
    double value;
} flat_bound;

/* One kernel, fitted. It starts as all zero bytes. The arrays are good to the problem's digits. */
typedef struct
{
    flat_kernel *kernel; /* with its parameters settled; flat_kernel_text gives the expression */
    fmpq_t noise;        /* as fitted, or else that of the first row */
    flat_likelihood likelihood;
    flat_array dof;
    flat_prediction prediction; /* empty unless the data say where */
    flat_validation loo, test;  /* the second is empty without test rows */
    slong zero_digits;          /* a bounded value lies within 10^-zero_digits of zero */
    flat_preferred_limit limit;

    slong evaluations, search_bits;
    bool unfinished; /* the search was stopped before it converged */
    flat_bound *bounds;
    slong bound_count;
    flat_array *profile_likelihood; /* NULL without a trend */
    FLAT_RESERVED(3);
} flat_fit;

/* Replaces res by what flat_fit_kernels reports of one expression. The options' own list of kernels
 * is not read. Fails as that does, and res must still be cleared. */
flat_status flat_fit_kernel(flat_fit *res, const char *kernel, const flat_problem *problem,
                            const flat_data *data, const flat_fit_options *options,
                            flat_error *err);
void flat_fit_clear(flat_fit *fit);

FLAT_END_DECLARATIONS

#endif
