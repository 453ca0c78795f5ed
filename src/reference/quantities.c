/* The quantities of a reference file, and their true values. */
#include <math.h>
#include <string.h>

#include "core/call.h"
#include "core/support.h"
#include "gp/question.h"
#include "kernel/matrix.h"
#include "kernel/problem.h"
#include "limit/expansion.h"
#include "reference/reference.h"
#include "spectrum/summary.h"

/* So many more are enough to round any ball to a double, a tie included. */
static constexpr int TIE_BITS = 200;

#define KEYS(name) name, name "_double", name "_underflow", name "_condition"

const flat_quantity flat_quantities[] = {
    {KEYS("values"), FLAT_VALUES, 1, "row", "the kernel between the first point and each point"},
    {KEYS("matrix"), FLAT_MATRIX, 2, "i", "the kernel matrix K"},
    {KEYS("eigenvalues"), FLAT_SPECTRUM, 1, "eigenvalue", "of K, descending"},
    {KEYS("logdet"), FLAT_SPECTRUM, 0, nullptr,
     "the natural logarithm of det K; null unless K is positive definite"},
    {KEYS("coefficients"), FLAT_SPECTRUM, 1, "eigenvalue",
     "at eps = 0: eigenvalue i behaves like coefficients[i] eps^exponents[i]"},
    {KEYS("mean"), FLAT_POSTERIOR, 1, "point",
     "the posterior mean at the points `at`; at eps = 0 its limit"},
    {KEYS("variance"), FLAT_POSTERIOR, 1, "point",
     "the posterior variance of f there, without the noise"},
    {KEYS("log_likelihood"), FLAT_POSTERIOR, 0, nullptr,
     "the log density of y under N(0, K + noise). With a trend it is that under N(V b, K + noise), "
     "integrated over the coefficients b of the monomials V; noise-free repeats of a row count "
     "once"},
    {nullptr}};

flat_status flat_quantities_parse(unsigned *res, const char *text, flat_error *err)
{
    FLAT_ENTER(err, res, text);
    static const char *const names[] = {"values", "matrix", "spectrum", "posterior"};
    for (*res = 0;; text++)
    {
        size_t length = strcspn(text, ","), k = 0;
        while (k < 4 && (strlen(names[k]) != length || strncmp(text, names[k], length) != 0))
            k++;
        if (k == 4)
            return FLAT_FAIL(err, FLAT_INPUT,
                             "\"%.*s\" is not values, matrix, spectrum or posterior",
                             (int) FLINT_MIN(length, 60), text);
        *res |= 1U << k;
        if (!*(text += length))
            return FLAT_OK;
    }
}

double flat_array_double(const flat_array *a, slong cell)
{
    flat_state state = flat_array_state(a, cell);
    double value = state == FLAT_ABSENT ? NAN : 0;
    if (state == FLAT_ENCLOSED || state == FLAT_DIVERGENT)
        flat_ball_round_to_double(&value, a->balls + cell);
    return value;
}

void flat_truth_clear(flat_truth *truth)
{
    for (int q = 0; q < FLAT_QUANTITIES; q++)
        flat_array_clear(truth->of + q);
    if (truth->limit)
        flat_limit_clear(truth->limit);
    flint_free(truth->limit);
    *truth = (flat_truth){};
}

typedef struct
{
    flat_truth *truth;
    flat_problem problem; /* with one eps */
    const flat_data *data;
    unsigned group;
} truth_job;

static flat_status try_kernel(void *context, slong prec, slong *missing, flat_error *err)
{
    const truth_job *job = context;
    const flat_problem *problem = &job->problem;
    const flat_points *points = problem->points, first = {1, points->dim, points->x};
    bool whole = job->group == FLAT_MATRIX;
    *missing = 0;
    arb_mat_t k;
    flat_status status = flat_scaled_matrix(k, problem, points, whole ? points : &first,
                                            problem->eps.values, prec, err);
    flat_array_take(job->truth->of + (whole ? FLAT_OF_MATRIX : FLAT_OF_VALUES), k);
    arb_mat_clear(k);
    return status;
}

/* The eigenvalues come as good as was asked. A log-determinant near zero may need better ones. */
static flat_status try_spectrum(void *context, slong bits, slong *missing, flat_error *err)
{
    const truth_job *job = context;
    const flat_problem *problem = &job->problem;
    flat_array *of = job->truth->of;
    flat_eigen e;
    flat_eigen_init(&e);
    *missing = 0;
    flat_status status = flat_spectrum_enclose(&e, problem, problem->eps.values,
                                               &(flat_eigen_goal){bits, problem->digits}, err);
    if (status == FLAT_OK)
    {
        if (!arb_is_positive(e.values + e.n - 1))
            job->truth->zero_digits = e.zero_digits;
        _arb_vec_set(flat_array_reset(of + FLAT_OF_EIGENVALUES, e.n, 1), e.values, e.n);
        flat_summary summary;
        status = flat_summary_init(&summary, problem, problem->eps.values, &e, bits, err);
        flat_array_set(of + FLAT_OF_LOGDET, &summary.logdet);
        flat_summary_clear(&summary);
    }
    flat_eigen_clear(&e);
    return status;
}

static flat_status enclose_limit(flat_truth *res, const flat_problem *problem, slong bits,
                                 flat_error *err)
{
    flat_limit *limit = res->limit = flat_alloc(1, sizeof *limit);
    flat_limit_init(limit);
    flat_status status =
        flat_limit_enclose(limit, problem, &(flat_eigen_goal){bits, problem->digits}, err);
    if (status == FLAT_NO_ANSWER)
        return FLAT_FAIL(err, status, "no formula gives this spectrum's limit; leave eps = 0 out");
    _arb_vec_set(flat_array_reset(res->of + FLAT_OF_COEFFICIENTS, limit->terms.n, 1),
                 limit->terms.values, limit->terms.n);
    res->assumptions = flat_limit_assumptions(limit);
    return status;
}

static flat_status ask_regime(void *context, flat_posterior *p, flat_error *)
{
    flat_truth *truth = context;
    flat_description description = {};
    flat_status status = flat_posterior_describe(&description, p);
    truth->regime = description.regime;
    flat_description_clear(&description);
    return status;
}

static flat_status enclose_posterior(const truth_job *job, slong bits, flat_error *err)
{
    flat_truth *res = job->truth;
    bool limit = fmpq_is_zero(job->problem.eps.values);
    flat_prediction prediction = {};
    flat_likelihood likelihood = {};
    const flat_array *arrays[] = {&prediction.mean.values, &prediction.variance.values,
                                  &likelihood.value, nullptr};
    flat_question q = {&job->problem,
                       job->data,
                       nullptr,
                       &prediction,
                       limit ? nullptr : &likelihood,
                       limit ? ask_regime : nullptr,
                       res,
                       arrays};
    flat_status status = flat_question_answer(&q, bits, err);
    for (int k = 0; arrays[k]; k++)
        flat_array_set(res->of + FLAT_OF_MEAN + k, arrays[k]);
    res->zero_digits = q.zero_digits;
    /* The schema has no place for an undecided sign. */
    res->assumptions = (flat_assumptions){q.assumptions.coefficient, q.assumptions.smooth_below};
    flat_prediction_clear(&prediction);
    flat_likelihood_clear(&likelihood);
    return status;
}

static flat_status enclose_group(truth_job *job, slong bits, flat_error *err)
{
    flat_truth *res = job->truth;
    const flat_problem *problem = &job->problem;
    double n = (double) problem->points->count, cells = job->group == FLAT_MATRIX ? n * n : n;
    slong start = bits + flat_rounding_bits(0, cells);
    flat_truth_clear(res);
    if (job->group == FLAT_POSTERIOR)
        return enclose_posterior(job, bits, err);
    if (fmpq_is_zero(problem->eps.values))
        return job->group == FLAT_SPECTRUM ? enclose_limit(res, problem, start, err) : FLAT_OK;
    const flat_array *arrays[] = {res->of + FLAT_OF_VALUES, res->of + FLAT_OF_MATRIX,
                                  res->of + FLAT_OF_LOGDET, nullptr};
    res->zero_digits = flat_zero_digits(problem->digits, 0, problem->eps.values, problem->p);
    return flat_arrays_climb(arrays, (flat_accuracy){bits, res->zero_digits},
                             job->group == FLAT_SPECTRUM ? try_spectrum : try_kernel, job, start,
                             2 * cells, err);
}

flat_status flat_truth_enclose(flat_truth *res, const flat_problem *problem, const flat_data *data,
                               const fmpq_t eps, unsigned group, slong bits, flat_error *err)
{
    truth_job job = {
        res,
        {problem->kernel, problem->points, {(fmpq *) eps, 1}, {*problem->p}, problem->digits},
        data,
        group};
    flat_status status = (group == FLAT_POSTERIOR ? flat_problem_check_form
                                                  : flat_problem_check)(&job.problem, true, err);
    if (status == FLAT_OK)
        status = enclose_group(&job, bits, err);
    double nearest;
    for (const flat_array *a = res->of; status == FLAT_OK && a < res->of + FLAT_QUANTITIES; a++)
        for (slong cell = 0; cell < flat_array_cells(a); cell++)
            if (flat_array_state(a, cell) == FLAT_ENCLOSED &&
                !flat_ball_round_to_double(&nearest, a->balls + cell))
                return enclose_group(&job, bits + TIE_BITS, err);
    return status;
}
