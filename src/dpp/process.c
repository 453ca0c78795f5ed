#include "dpp/process.h"

#include "core/call.h"
#include "core/support.h"
#include "dpp/mixture.h"
#include "kernel/problem.h"
#include "limit/expansion.h"
#include "points/points.h"

#define NO_PROBABILITIES "it defines no probabilities"

/* An eigenvalue that may be zero is multiplied by others, so a probability is bounded less tightly.
 */
static constexpr int DIGITS_FOR_PRODUCTS = 200;

typedef struct
{
    flat_point_process *res;
    const flat_problem *problem;
    const fmpq *eps;
    const flat_dpp_options *options;
    flat_eigen_goal goal;
    flat_limit spectrum; /* at eps > 0 all its terms count as of the order 1 */
    flat_mixture mixture;
} process_job;

void flat_point_process_clear(flat_point_process *process)
{
    flat_array_clear(&process->inclusion);
    flat_array_clear(&process->expected_size);
    flat_array_clear(&process->probabilities);
    for (slong k = 0; k < process->sample_count; k++)
        flint_free((slong *) process->samples[k].rows);
    flint_free(process->samples);
    *process = (flat_point_process){};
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

/* The terms that outgrow the size's last are sure, and those of its order are open. With no size,
 * the order to compare with is 1. */
static flat_status start_mixture(process_job *job, flat_error *err)
{
    const flat_limit *limit = &job->spectrum;
    const flat_eigen *e = &limit->terms;
    slong rank = 0, sure = 0, end = 0, size = job->options->size;
    while (rank < e->n && !arb_is_zero(e->values + rank))
        rank++;
    if (size > rank)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "the kernel's rank on these points is below %ld, so no subset of that "
                         "size can be drawn; lower --size",
                         size);
    if (size > 0 && !arb_is_positive(e->values + size - 1))
        return FLAT_FAIL(err, FLAT_EXHAUSTED,
                         "eigenvalue %ld could not be told from zero, so it is not known whether a "
                         "subset of that size can be drawn; lower --size",
                         size);
    while (sure < rank && outgrows(limit, sure, size - 1) > 0)
        sure++;
    for (end = sure; end < rank && outgrows(limit, end, size - 1) == 0;)
        end++;
    flat_mixture_init(&job->mixture, e, sure, end - sure, size ? size - sure : FLAT_ANY_SIZE,
                      job->goal.bits + 32);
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
static flat_status subset_probability(arb_t res, const process_job *job, const flat_subset *subset,
                                      flat_error *err)
{
    const flat_mixture *m = &job->mixture;
    slong size = job->options->size, logs = 0;
    flat_status status = FLAT_OK;
    if (size && subset->count != size)
        return status;
    flat_problem problem = *job->problem;
    flat_points points;
    flat_limit part;
    fmpq_t exponent;
    flat_points_select(&points, problem.points, subset->rows, subset->count);
    flat_limit_init(&part);
    fmpq_init(exponent);
    problem.points = &points;
    if (subset->count > 0)
        status = flat_semidefinite_spectrum(
            &part, &job->res->assumptions, &problem, job->eps,
            &(flat_eigen_goal){job->goal.bits, job->goal.digits, .rank = size}, NO_PROBABILITIES,
            err);
    flat_mixture_total(res, m);
    arb_inv(res, res, m->prec);
    for (slong i = 0; i < part.terms.n; i++)
        arb_mul(res, res, part.terms.values + i, m->prec);
    add_orders(exponent, &logs, &part, part.terms.n, 1);
    add_orders(exponent, &logs, &job->spectrum, size ? size : m->sure, -1);
    if (!fmpq_is_zero(exponent) || logs || part.terms.n < subset->count)
        arb_zero(res);
    flat_points_clear(&points);
    flat_limit_clear(&part);
    fmpq_clear(exponent);
    return status;
}

static flat_status read_mixture(const process_job *job, flat_error *err)
{
    const flat_dpp_options *options = job->options;
    const flat_mixture *m = &job->mixture;
    flat_point_process *res = job->res;
    flat_status status = FLAT_OK;
    arb_ptr inclusion = flat_array_reset(&res->inclusion, flat_mixture_points(m), 1),
            size = flat_array_reset(&res->expected_size, 1, 1);
    arb_ptr probabilities = flat_array_reset(&res->probabilities, options->subset_count, 1);
    flat_mixture_inclusion(inclusion, m);
    for (slong j = 0; j < res->inclusion.rows; j++)
        arb_add(size, size, inclusion + j, m->prec);
    for (slong k = 0; k < options->subset_count && status == FLAT_OK; k++)
        status = subset_probability(probabilities + k, job, options->subsets + k, err);
    res->samples = flat_alloc(res->sample_count = options->samples, sizeof(flat_subset));
    return status == FLAT_OK &&
                   !flat_mixture_sample(res->samples, res->sample_count, m, options->seed)
               ? FLAT_UNDECIDED
               : status;
}

flat_status flat_dpp_try(flat_point_process *res, const flat_problem *problem, const fmpq_t eps,
                         const flat_dpp_options *options, slong bits, flat_error *err)
{
    process_job job = {res, problem, eps, options, {bits, problem->digits, true, options->size}};
    flat_point_process_clear(res);
    flat_limit_init(&job.spectrum);
    flat_status status = flat_semidefinite_spectrum(&job.spectrum, &res->assumptions, problem, eps,
                                                    &job.goal, NO_PROBABILITIES, err);
    if (status == FLAT_OK && (status = start_mixture(&job, err)) == FLAT_OK)
    {
        status = read_mixture(&job, err);
        flat_mixture_clear(&job.mixture);
    }
    flat_limit_clear(&job.spectrum);
    return status;
}

flat_status flat_dpp_check(const flat_dpp_options *options, slong n, flat_error *err)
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

flat_accuracy flat_dpp_accuracy(const flat_problem *problem)
{
    double n = (double) problem->points->count;
    return (flat_accuracy){flat_rounding_bits(problem->digits, n * n * n),
                           flat_zero_digits(problem->digits, 0, nullptr, nullptr) -
                               DIGITS_FOR_PRODUCTS};
}

static flat_status try_process(void *context, slong bits, slong *missing, flat_error *err)
{
    const process_job *job = context;
    *missing = 0;
    return flat_dpp_try(job->res, job->problem, job->eps, job->options, bits, err);
}

flat_status flat_dpp_enclose(flat_point_process *res, const flat_problem *problem, const fmpq_t eps,
                             const flat_dpp_options *options, flat_error *err)
{
    FLAT_ENTER(err, res, problem, eps, options);
    flat_status status = problem->observed ? flat_problem_check(problem, true, err)
                                           : flat_problem_check_at(problem, eps, true, err);
    if (status == FLAT_OK)
        status = flat_dpp_check(options, problem->points->count, err);
    if (status != FLAT_OK)
        return status;
    const flat_array *const arrays[] = {&res->inclusion, &res->expected_size, &res->probabilities,
                                        nullptr};
    flat_accuracy accuracy = flat_dpp_accuracy(problem);
    return flat_arrays_climb(arrays, accuracy, try_process,
                             &(process_job){res, problem, eps, options}, accuracy.bits + 32, 0,
                             err);
}
