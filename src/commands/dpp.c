/* The report of the dpp command. */
#include "commands/rates.h"
#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "dpp/mixture.h"
#include "kernel/estimate.h"
#include "kernel/syntax/tree.h"
#include "points/points.h"

typedef struct
{
    const flat_problem *problem;
    const flat_dpp_options *options;
    const fmpq *eps;
} dpp_job;

/* At a finite eps all eigenvalues count as of order eps^0. */
static flat_status enclose_terms(flat_limit *res, const dpp_job *job, const flat_points *points,
                                 const flat_eigen_goal *goal, flat_error *err)
{
    flat_problem problem = *job->problem;
    problem.points = points;
    if (!fmpq_is_zero(job->eps))
        return flat_spectrum_enclose(&res->terms, &problem, job->eps, goal, err);
    flat_status status = flat_limit_enclose(res, &problem, goal, err);
    if (status == FLAT_NO_ANSWER)
        flat_error_set(err, "no formula for the limit applies: %s; try a small eps",
                       err ? err->message : "");
    return status;
}

/* Positive if term i outgrows term j, or 1 where j is negative. */
static int outgrows(const flat_limit *limit, slong i, slong j)
{
    if (!limit->exponents)
        return 0;
    int order = j < 0 ? -fmpq_sgn(limit->exponents + i)
                      : fmpq_cmp(limit->exponents + j, limit->exponents + i);
    return order ? order : (int) (limit->logs[i] - (j < 0 ? 0 : limit->logs[j]));
}

static flat_status start_mixture(flat_mixture *m, const flat_limit *limit, slong size, slong prec,
                                 flat_error *err)
{
    const flat_eigen *e = &limit->terms;
    slong rank = 0, sure = 0, end = 0;
    while (rank < e->n && !arb_is_zero(e->values + rank))
        rank++;
    if (arb_is_negative(e->values + e->n - 1))
        return FLAT_FAIL(
            err, FLAT_NO_ANSWER,
            "the kernel is indefinite on these points, so it defines no probabilities");
    if (size > rank)
        return FLAT_FAIL(
            err, FLAT_NO_ANSWER,
            "the kernel's rank on these points is below %ld, so no subset of that size "
            "can be drawn; lower --size",
            size);
    if (size > 0 && !arb_is_positive(e->values + size - 1))
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "eigenvalue %ld could not be told from zero, so it is not known whether a "
                         "subset of that size can be drawn; lower --size",
                         size);
    while (sure < rank && outgrows(limit, sure, size - 1) > 0)
        sure++;
    for (end = sure; end < rank && outgrows(limit, end, size - 1) == 0;)
        end++;
    flat_mixture_init(m, e, sure, end - sure, size ? size - sure : -1, prec);
    return FLAT_OK;
}

/* Adds, with that sign, the order of the product of the first `count` terms. */
static void add_orders(fmpq_t exponent, slong *logs, const flat_limit *limit, slong count, int sign)
{
    for (slong i = 0; limit->exponents && i < count; i++)
    {
        (sign > 0 ? fmpq_add : fmpq_sub)(exponent, exponent, limit->exponents + i);
        *logs += sign * limit->logs[i];
    }
}

/* det L_Z over the total. In the limit it is 0 unless the two are of the same order. */
static flat_status subset_probability(arb_t res, const dpp_job *job, const flat_subset *subset,
                                      flat_limit *whole, const flat_mixture *m,
                                      const flat_eigen_goal *goal, flat_error *err)
{
    flat_status status = FLAT_OK;
    if (job->options->size && subset->count != job->options->size)
        return status;
    flat_points points;
    flat_limit part;
    fmpq_t exponent;
    slong logs = 0;
    flat_points_select(&points, job->problem->points, subset->rows, subset->count);
    flat_limit_init(&part);
    fmpq_init(exponent);
    if (subset->count > 0)
        status =
            enclose_terms(&part, job, &points,
                          &(flat_eigen_goal){goal->bits, goal->digits, false, goal->rank}, err);
    whole->assumed |= part.assumed;
    flat_mixture_total(res, m);
    arb_inv(res, res, m->prec);
    for (slong i = 0; i < part.terms.n; i++)
        arb_mul(res, res, part.terms.values + i, m->prec);
    add_orders(exponent, &logs, &part, part.terms.n, 1);
    add_orders(exponent, &logs, whole, job->options->size ? job->options->size : m->sure, -1);
    if (!fmpq_is_zero(exponent) || logs)
        arb_zero(res);
    flat_points_clear(&points);
    flat_limit_clear(&part);
    fmpq_clear(exponent);
    return status;
}

static flat_status fill_mixture(flat_block *block, const dpp_job *job, flat_limit *limit,
                                const flat_mixture *m, const flat_eigen_goal *goal, flat_error *err)
{
    const flat_dpp_options *options = job->options;
    slong n = m->e->n, count = options->subset_count;
    flat_status status = FLAT_OK;
    arb_ptr inclusion = flat_block_vector(block, "inclusion", FLAT_SIGNIFICANT, "row", n)->balls;
    arb_ptr size = flat_block_scalar(block, "expected_size", FLAT_SIGNIFICANT)->balls;
    flat_mixture_inclusion(inclusion, m);
    for (slong j = 0; j < n; j++)
        arb_add(size, size, inclusion + j, m->prec);
    if (count > 0)
    {
        flat_field *subsets = flat_block_vector(block, "subsets", FLAT_WORDS, "subset", count);
        flat_field *chances =
            flat_block_vector(block, "probabilities", FLAT_SIGNIFICANT, "subset", count);
        for (slong k = 0; k < count && status == FLAT_OK; k++)
        {
            flat_field_set_subset(subsets, k, options->subsets + k);
            status = subset_probability(chances->balls + k, job, options->subsets + k, limit, m,
                                        goal, err);
        }
    }
    if (status == FLAT_OK && options->samples > 0 &&
        !flat_mixture_sample(
            flat_block_vector(block, "samples", FLAT_WORDS, "sample", options->samples), m,
            options->seed))
        status = FLAT_UNDECIDED;
    return status;
}

static flat_status fill_dpp(void *context, flat_block *block, slong bits, flat_rounding *rounding,
                            slong *missing, flat_error *err)
{
    const dpp_job *job = context;
    flat_eigen_goal goal = {bits, rounding->digits, true, job->options->size};
    flat_limit limit;
    flat_mixture m;
    flat_limit_init(&limit);
    *missing = 0;
    flat_status status = enclose_terms(&limit, job, job->problem->points, &goal, err);
    if (status == FLAT_OK)
        status = start_mixture(&m, &limit, job->options->size, bits + 32, err);
    if (status == FLAT_OK)
    {
        status = fill_mixture(block, job, &limit, &m, &goal, err);
        flat_mixture_clear(&m);
    }
    flat_block_doubts(block, limit.assumed, limit.checked);
    if (status == FLAT_OK && !arb_is_nonnegative(limit.terms.values + limit.terms.n - 1) &&
        !flat_kernel_traits(job->problem->kernel, job->problem->points->dim).semidefinite)
        flat_block_words(block, "definiteness", "undecided");
    flat_limit_clear(&limit);
    return status;
}

static flat_status dpp_result(flat_block *block, const void *context, const fmpq_t eps,
                              flat_error *err)
{
    dpp_job job = *(const dpp_job *) context;
    const fmpq one = {1, 1};
    slong digits = job.problem->digits;
    double n = (double) job.problem->points->count;
    /* No smaller than what an eigenvalue that may be zero is bounded by, even when multiplied. */
    flat_rounding rounding = {
        .digits = digits, .zero_digits = flat_zero_digits(digits, 0, &one, job.problem->p) - 200};
    job.eps = eps;
    return flat_block_climb(block, fill_dpp, &job, rounding, flat_rounding_bits(digits, n * n * n),
                            n * n, err);
}

static flat_status check_options(const flat_dpp_options *options, slong n, flat_error *err)
{
    FLAT_REQUIRE_ITEMS(err, options->subsets, options->subset_count);
    if (options->size < 0 || options->size > n)
        return FLAT_FAIL(err, FLAT_INPUT, "the size must be between 1 and the %ld points", n);
    if (options->samples < 0 || options->samples > FLAT_MAX_SAMPLES)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit is %d samples", FLAT_MAX_SAMPLES);
    for (slong k = 0; k < options->subset_count; k++)
    {
        const flat_subset *subset = options->subsets + k;
        FLAT_REQUIRE_ITEMS(err, subset->rows, subset->count);
        for (slong i = 0; i < subset->count; i++)
        {
            bool fits = subset->rows[i] >= 0 && subset->rows[i] < n;
            for (slong j = 0; j < i; j++)
                fits &= subset->rows[j] != subset->rows[i];
            if (!fits)
                return FLAT_FAIL(
                    err, FLAT_INPUT,
                    "subset %ld lists row %ld; use each of the rows 1 to %ld at most once", k + 1,
                    subset->rows[i] + 1, n);
        }
    }
    return FLAT_OK;
}

flat_status flat_dpp(flat_report **res, const flat_problem *problem,
                     const flat_dpp_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, options);
    *res = NULL;
    flat_status status = flat_problem_check(problem, true, err);
    if (status == FLAT_OK)
        status = check_options(options, problem->points->count, err);
    if (status == FLAT_OK)
        status = flat_sweep_report(res, "dpp", problem,
                                   (double) (problem->points->count + options->samples), dpp_result,
                                   &(dpp_job){problem, options}, err);
    if (status == FLAT_OK && options->size)
        flat_block_count(&(*res)->settings, "size", options->size);
    if (status == FLAT_OK && options->samples)
        flat_block_count(&(*res)->settings, "seed", (slong) options->seed);
    for (slong i = 0; status == FLAT_OK && i < (*res)->count; i++)
        flat_report_explain_doubts(*res, (*res)->results + i);
    return status;
}
