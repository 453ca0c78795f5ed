#include "periodicity/split.h"

#include <math.h>

#include "core/call.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/question.h"
#include "kernel/problem.h"

/* Why the series cannot be split, or NULL. */
static const char *find_obstacle(const flat_split_model *m, const fmpq *y)
{
    slong same = 1;
    while (same < m->criterion.n && fmpq_equal(y + same, y))
        same++;
    double spread = flat_approx_spread(&m->criterion, y, true);
    return same == m->criterion.n                 ? "the series is constant"
           : !(spread > 1e-100 && spread < 1e100) ? "the values vary beyond 10^(+-50); rescale them"
                                                  : nullptr;
}

/* All but the ratio. */
static flat_split_estimate estimate(const flat_split_model *m, const flat_optimum *optimum)
{
    const double *theta = optimum->theta;
    const flat_split_layout *at = &m->at;
    double period =
        m->options->period ? fmpq_get_d(m->options->period) : theta[at->period[FLAT_PERIODIC]];
    return (flat_split_estimate){
        .ratio = NAN,
        .period = period,
        .noise = m->noise ? fmpq_get_d(m->noise) : theta[m->criterion.count - 1],
        .log_likelihood = -optimum->score.value,
        .amplitude = {theta[at->variance[FLAT_PERIODIC]], theta[at->variance[FLAT_APERIODIC]]},
        .scale = {theta[at->scale[FLAT_PERIODIC]], theta[at->scale[FLAT_APERIODIC]]},
        .harmonics = m->harmonics,
        .aliased = !flat_split_is_resolved(m, period)};
}

flat_status flat_split_settle(flat_split *res, flat_split_model *m, const flat_problem *problem,
                              const fmpq *y, const flat_points *at,
                              const flat_periodicity_options *options, flat_error *err)
{
    flat_split_start start = {.y = y};
    flat_optimum optimum;
    flat_ratio_grid grid;
    flat_split_clear(res);
    flat_status status =
        flat_split_model_init(m, problem->kernel, problem->points, at, options, err);
    if (status != FLAT_OK || (status = flat_problem_check(problem, true, err)) != FLAT_OK)
        return status;
    if (find_obstacle(m, y))
        return FLAT_FAIL(err, FLAT_NO_ANSWER, "%s", find_obstacle(m, y));
    flat_split_approx_starts(&start, 1, m);
    const flat_split_model *best = flat_split_approx_search(&optimum, m, &start);
    if (flat_cancelled())
        return FLAT_CANCELLED;
    if (!best)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "no model could be scored; allow noise, or use fewer harmonics");
    res->estimate = estimate(best, &optimum);
    flat_ratio_grid_init(&grid, best, res->estimate.period);
    res->estimate.ratio = flat_approx_ratio(&grid, y, optimum.theta);
    flat_ratio_grid_clear(&grid);
    res->kernel = flat_kernel_settled_text(best->kernel, best->text, optimum.theta);
    if (options->noise)
        fmpq_set(res->noise, options->noise);
    else
        flat_parameter_settle(res->noise, res->estimate.noise);
    return FLAT_OK;
}

typedef struct
{
    flat_split *split;
    flat_functionals at;
} parts_job;

static flat_status ask_parts(void *context, flat_posterior *p, flat_error *err)
{
    parts_job *job = context;
    return flat_posterior_terms(&job->split->means, &job->split->variances, p, &job->at,
                                FLAT_TREND_IN_LAST_TERM, err);
}

flat_status flat_split_enclose(flat_split *split, const flat_problem *problem, const fmpq *y,
                               const flat_points *at, slong bits, flat_error *err)
{
    const flat_points *times = problem->points;
    const flat_array *arrays[] = {&split->likelihood.value,
                                  &split->prediction.mean.values,
                                  &split->prediction.variance.values,
                                  &split->means,
                                  &split->variances,
                                  nullptr};
    flat_kernel *kernel;
    flat_status status = flat_kernel_parse(&kernel, split->kernel, false, err);
    flat_problem settled = {kernel, times, {&(fmpq){1, 1}, 1}, {{0, 1}}, problem->digits};
    flat_data data = {&(flat_points){times->count, 1, (fmpq *) y}, split->noise, 1, .trend = 1,
                      .at = at ? at : times};
    flat_question q = {&settled,
                       &data,
                       nullptr,
                       &split->prediction,
                       &split->likelihood,
                       ask_parts,
                       &(parts_job){split, flat_values_at(data.at)},
                       arrays};
    if (status == FLAT_OK)
        status = flat_question_answer(&q, bits, err);
    split->zero_digits = q.zero_digits;
    flat_kernel_free(kernel);
    return status;
}

const flat_problem *flat_periodicity_defaults(flat_usual_problem *usual)
{
    if (!usual->problem.kernel &&
        flat_kernel_parse(&usual->kernel, FLAT_USUAL_PERIODICITY_KERNEL, false, nullptr) == FLAT_OK)
        usual->problem.kernel = usual->kernel;
    return &usual->problem;
}

void flat_usual_problem_clear(flat_usual_problem *usual)
{
    flat_kernel_free(usual->kernel);
}

flat_status flat_split_series(flat_split *res, const flat_problem *problem, const fmpq *y,
                              const flat_points *at, const flat_periodicity_options *options,
                              flat_error *err)
{
    FLAT_ENTER(err, res, problem, y, options);
    FLAT_PERIODICITY_DEFAULTS(problem);
    flat_split_model m;
    flat_status status = flat_split_settle(res, &m, problem, y, at, options, err);
    flat_split_model_clear(&m);
    return status == FLAT_OK
               ? flat_split_enclose(res, problem, y, at, flat_digits_to_bits(problem->digits), err)
               : status;
}

void flat_split_clear(flat_split *split)
{
    flint_free(split->kernel);
    fmpq_clear(split->noise);
    flat_likelihood_clear(&split->likelihood);
    flat_prediction_clear(&split->prediction);
    flat_array_clear(&split->means);
    flat_array_clear(&split->variances);
    *split = (flat_split){};
}

typedef struct
{
    flat_split_receiver receive;
    void *context;
    const flat_split_model *m;
    const char **faults;
    flat_split_start *starts;
    flat_ratio_grid grids[FLAT_FREE_HARMONICS]; /* of m, and of those with fewer harmonics */
} screen_job;

static void screen_series(void *context, slong i)
{
    const screen_job *job = context;
    flat_optimum optimum;
    const flat_split_model *best =
        job->faults[i] ? nullptr : flat_split_approx_search(&optimum, job->m, job->starts + i);
    for (slong k = 0; !best && k < FLAT_SPLIT_PARAMETERS; k++)
        optimum.theta[k] = optimum.score.value = NAN;
    flat_split_estimate e = estimate(best ? best : job->m, &optimum);
    if (best)
        e.ratio = flat_approx_ratio(job->grids + job->m->harmonics - best->harmonics,
                                    job->starts[i].y, optimum.theta);
    job->receive(job->context, i, &e,
                 best || job->faults[i] ? job->faults[i] : "no model could be scored");
}

void flat_split_approx_screen(flat_split_receiver receive, void *context, const flat_split_model *m,
                              const flat_points *values, char *const *faults)
{
    const flat_periodicity_options *options = m->options;
    slong count = values->count, grids = 0;
    screen_job job = {receive, context, m, flat_alloc(count, sizeof(char *)),
                      flat_alloc(count, sizeof(flat_split_start))};
    for (slong i = 0; i < count; i++)
        if (!(job.faults[i] = faults[i] ? faults[i] : find_obstacle(m, flat_points_at(values, i))))
            job.starts[i].y = flat_points_at(values, i);
    flat_split_approx_starts(job.starts, count, m);
    /* The series share each grid, so it is fine enough for the shortest period that they may find.
     */
    for (; m; m = m->fewer)
        flat_ratio_grid_init(
            job.grids + grids++, m,
            options->period ? fmpq_get_d(options->period)
                            : flat_split_least_period(m, options->harmonics ? 1 : m->harmonics));
    flat_parallel_for(screen_series, &job, count, 1e6);
    while (grids > 0)
        flat_ratio_grid_clear(job.grids + --grids);
    flint_free(job.starts);
    flint_free(job.faults);
}
