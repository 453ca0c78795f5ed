/* A regression that is factored once and then asked many questions, at one eps or in the limit.
 *
 * Each question replaces a result, which starts as all zero bytes, by enclosures that are good to
 * the problem's digits. It factors again only if it needs more precision than the last one did. An
 * array has a row for each target or row of the data, and a column for each response where that
 * matters. Any question may fail with FLAT_LIMIT, or with FLAT_EXHAUSTED if the system seems to be
 * singular. */
#ifndef FLATLIMIT_POSTERIOR_H
#define FLATLIMIT_POSTERIOR_H

#include <flatlimit/array.h>
#include <flatlimit/regress.h>

FLAT_BEGIN_DECLARATIONS

/* For one thread at a time. */
typedef struct flat_posterior flat_posterior;

/* eps = 0 is the limit. The problem's own eps and the data's `at` and `of` are not read. The
 * kernel, the points and what the data point to must outlive *res, which is NULL on failure.
 * FLAT_NO_ANSWER: noise-free rows differ at one point, the system is singular, or no formula gives
 * the limit. */
flat_status flat_posterior_new(flat_posterior **res, const flat_problem *problem,
                               const flat_data *data, const fmpq_t eps, flat_error *err);
void flat_posterior_free(flat_posterior *posterior);

/* What the answers so far take for granted. */
flat_assumptions flat_posterior_assumptions(const flat_posterior *posterior);

/* eps^power log(1/eps)^logs. */
typedef struct
{
    bool known;
    fmpq_t power;
    slong logs;
} flat_order;

/* A quantity, or its limit. A cell whose order is known diverges or vanishes like its coefficient
 * times that order. The last two are empty if there is no such cell. */
typedef struct
{
    flat_array values;
    flat_array coefficients;
    flat_order *orders;
    FLAT_RESERVED(4);
} flat_moment;

typedef struct
{
    flat_moment mean, variance; /* of f, without noise */
    flat_array covariance;      /* empty unless asked for */
    FLAT_RESERVED(4);
} flat_prediction;

/* Costs O(n^2) operations for each point. */
flat_status flat_posterior_predict(flat_prediction *res, flat_posterior *posterior,
                                   const flat_points *at, bool covariance, flat_error *err);

/* The same for `of` applied to f, or for f if that is NULL. An integral is one target, and `at` is
 * then not read. Where the paths lack a derivative its variance is divergent, or absent if that is
 * not proved. FLAT_INPUT: the mean lacks it too, or the covariance is asked for. */
flat_status flat_posterior_predict_of(flat_prediction *res, flat_posterior *posterior,
                                      const flat_operator *of, const flat_points *at,
                                      bool covariance, flat_error *err);
void flat_prediction_clear(flat_prediction *prediction);

typedef struct
{
    flat_array mean, variance; /* of each row's y, given the other rows */
    flat_array mse, q2;        /* one row */

    /* For a limit that interpolates, else NULL: by row, the order of the variance if the row is
     * alone at its point; and after those, the order that all such rows share. */
    flat_order *orders;
    FLAT_RESERVED(4);
} flat_left_out;

flat_status flat_posterior_leave_one_out(flat_left_out *res, flat_posterior *posterior,
                                         flat_error *err);
void flat_left_out_clear(flat_left_out *left_out);

/* Each array has one row. The value is absent if the model is not positive definite. */
typedef struct
{
    flat_array value;
    flat_array finite_part; /* of a limit that diverges like a logarithm; else empty */
    char **growth; /* if a limit diverges: by response, how, such as "-2 log(1/eps)", or NULL */
    FLAT_RESERVED(4);
} flat_likelihood;

flat_status flat_posterior_likelihood(flat_likelihood *res, flat_posterior *posterior,
                                      flat_error *err);
void flat_likelihood_clear(flat_likelihood *likelihood);

/* The Gaussian log density of the data about the trend with its generalised least-squares
 * coefficients, as one row. It is the likelihood if there is no trend, and absent unless K + noise
 * is proved positive definite. At eps = 0 it is the limit, which may be infinite. */
flat_status flat_posterior_profile_likelihood(flat_array *res, flat_posterior *posterior,
                                              flat_error *err);

/* The norm sqrt(w^T K w) of the mean, less its trend, in the native space of the scaled kernel, as
 * one row. It is absent unless the kernel is known to be semidefinite. */
flat_status flat_posterior_native_norm(flat_array *res, flat_posterior *posterior, flat_error *err);

typedef enum
{
    FLAT_LOG_LIKELIHOOD,
    FLAT_PROFILE_LOG_LIKELIHOOD,
    FLAT_LOO_MSE
} flat_objective;

/* The derivatives of an objective, absent where that is. There is a row for each parameter of a
 * kernel from flat_kernel_parse_free, and with `noise` a last one for the noise variance. Costs
 * O(n^3) operations, for each response if it is FLAT_LOO_MSE, and O(n^2) for each entry.
 * At eps = 0 they are the limits of the derivatives, and absent also where that is not found.
 * FLAT_INPUT: `noise` with a variance for each row, or the profile with a trend at eps = 0.
 * FLAT_LIMIT: the series for eps = 0 would take too long.
 * FLAT_NO_ANSWER: the derivative is not known to exist, as at a corner of the kernel. */
flat_status flat_posterior_gradient(flat_array *res, flat_posterior *posterior,
                                    flat_objective objective, bool noise, flat_error *err);

FLAT_END_DECLARATIONS

#endif
