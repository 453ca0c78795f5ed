/* The report of the fit command. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands/defaults.h"
#include "core/call.h"
#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "tune/tune.h"

#define USUAL_RESTARTS 4
#define MOST_ROWS_WITH_RESTARTS 200

/* How far the proved score may be from the search's before the search goes on in balls. */
#define AGREEMENT 1e-2

typedef struct
{
    flat_problem problem; /* with one eps */
    const flat_data *data;
    const flat_fit_options *options;
    flat_distinct distinct;
    flat_report *report;
    flat_status status;
    flat_error *err;
} fit_job;

static double proved_score(const flat_block *block, const flat_surface *s)
{
    if (s->loo)
        return (double) s->n / 2 * log(10.0) *
               flat_field_approx_log10(flat_block_find(block, "loo_mse"), 0);
    return -flat_field_approx_value(flat_block_find(block, "log_likelihood"), 0);
}

/* Replaces the block by the optimum, rounded, and all that is proved of it. Unless it is the last
 * try, FLAT_UNDECIDED says that the search was misled by its doubles. */
static flat_status settle(flat_block *block, const fit_job *job, const flat_surface *s,
                          const char *start, const flat_optimum *optimum, bool last,
                          flat_error *err)
{
    char *text = flat_kernel_settled_text(s->kernel, start, optimum->theta);
    flat_problem problem = job->problem;
    flat_data data = *job->data;
    flat_kernel *kernel;
    fmpq_t noise;
    fmpq_init(noise);
    flat_status status = flat_kernel_parse(&kernel, text, job->options->as_double, err);
    flint_free(text);
    problem.kernel = kernel;
    flat_block_truncate(block, 0);
    flat_block_words(block, "kernel", "%s", kernel ? flat_kernel_text(kernel) : "");
    if (!s->noise)
    {
        text = flat_parameter_text(optimum->theta[s->count - 1]);
        flat_number_parse(noise, text, NULL);
        flint_free(text);
        if (job->options->as_double)
            flat_number_round_to_double(noise, noise, NULL);
        data.noise = noise;
        data.noise_count = 1;
    }
    if (data.noise_count <= 1)
        flat_block_exact(block, "noise_var", data.noise_count ? data.noise : noise);
    flat_block_words(block, "start", "%s", flat_kernel_text(s->kernel));
    flat_block_exact(block, "eps", problem.eps.values);
    if (status == FLAT_OK)
        status = flat_block_validate(block, &problem, &data, job->options, err);
    bool agrees =
        status == FLAT_OK && fabs(proved_score(block, s) - optimum->score.value) < AGREEMENT;
    if (status == FLAT_OK && !agrees && !last)
        status = FLAT_UNDECIDED;
    if (status == FLAT_OK && s->kernel->parameter_count > 0)
        flat_block_flat_choice(block, job->report, &problem, &data);
    flat_kernel_free(kernel);
    fmpq_clear(noise);
    return status;
}

static void describe_search(flat_block *block, flat_report *report, const flat_surface *s,
                            const flat_optimum *optimum, const flat_range *ranges)
{
    flat_block_count(block, "evaluations", optimum->evaluations);
    flat_block_count(block, "search_bits", optimum->most_bits);
    if (optimum->unfinished)
        flat_report_note(report, "The search for %s was stopped before it converged.",
                         s->kernel->text);
    for (slong k = 0; k < s->count; k++)
    {
        const flat_range *r = ranges + k;
        double margin = r->low > 0 ? 1e-6 * optimum->theta[k] : 1e-9 * (r->high - r->low);
        bool low = optimum->theta[k] - r->low < margin;
        if (!low && r->high - optimum->theta[k] >= margin)
            continue;
        if (k == s->kernel->parameter_count)
            flat_report_note(report, "With %s the noise ended at its %s bound.", s->kernel->text,
                             low ? "lower" : "upper");
        else
            flat_report_note(report, "In %s, free parameter %ld ended at its %s bound, %g.",
                             s->kernel->text, k + 1, low ? "lower" : "upper",
                             low ? r->low : r->high);
    }
}

static flat_status search_and_settle(flat_block *block, const fit_job *job, const flat_surface *s,
                                     const char *text, flat_error *err)
{
    const flat_fit_options *options = job->options;
    const fmpq *y = job->distinct.y.x;
    flat_range ranges[FLAT_MAX_PARAMETERS + 1];
    flat_optimum optimum = {0};
    double spread = flat_approx_spread(s, y, s->trend > 0),
           scatter = flat_approx_spread(s, y, true);
    if (s->count > 0 && !(spread > 1e-200 && spread < 1e200))
        return FLAT_FAIL(err, spread == 0 ? FLAT_NO_ANSWER : FLAT_LIMIT,
                         spread == 0 ? "y is constant, which leaves nothing to fit"
                                     : "y is beyond 10^(+-100) in size; rescale it");
    for (slong k = 0; k < s->kernel->parameter_count; k++)
        optimum.theta[k] = s->kernel->parameters[k].start;
    if (!s->noise)
        optimum.theta[s->count - 1] = job->data->noise_count && fmpq_sgn(job->data->noise) > 0
                                          ? fmpq_get_d(job->data->noise)
                                          : (scatter > 0 ? scatter : spread) / 10;
    flat_choose_ranges(ranges, s, y, optimum.theta);
    slong restarts = options->restarts >= 0           ? options->restarts
                     : s->n > MOST_ROWS_WITH_RESTARTS ? 0
                                                      : USUAL_RESTARTS;
    flat_approx_tune(&optimum, s, y, ranges, s->count ? restarts : 0, options->seed, false);
    if (!isfinite(optimum.score.value))
        return FLAT_FAIL(
            err, FLAT_NO_ANSWER,
            "\"%.200s\" has no finite score at any start: it is not positive definite on "
            "these points, or not defined; change its start, or allow noise",
            s->kernel->text);
    flat_status status = settle(block, job, s, text, &optimum, false, err);
    if (status == FLAT_UNDECIDED)
    {
        flat_approx_tune(&optimum, s, y, ranges, 0, 0, true);
        status = settle(block, job, s, text, &optimum, true, err);
    }
    describe_search(block, job->report, s, &optimum, ranges);
    return status;
}

static flat_status fit_kernel(flat_block *block, fit_job *job, const flat_kernel *kernel,
                              const char *text, flat_error *err)
{
    const fmpq some_noise = {1, 1};
    flat_observations o;
    flat_data data = *job->data;
    job->problem.kernel = kernel;
    if (job->options->free_noise)
    {
        data.noise = &some_noise;
        data.noise_count = 1;
    }
    flat_status status = flat_observations_init(&o, &job->problem, &data,
                                                data.at ? data.at : job->problem.points, err);
    if (status == FLAT_OK && job->options->test_points)
        status = flat_kernel_check(kernel, job->options->test_points, err);
    if (status == FLAT_OK && o.distinct_rows < o.trend.count + 2)
        status = FLAT_FAIL(err, FLAT_NO_ANSWER, "a fit needs at least %ld rows", o.trend.count + 2);
    if (status == FLAT_OK)
    {
        flat_distinct_init(&job->distinct, &o, job->problem.points);
        flat_surface s = {kernel,
                          &job->distinct.points,
                          job->problem.eps.values,
                          job->problem.p,
                          job->options->free_noise ? NULL : job->distinct.noise.x,
                          data.trend,
                          job->options->loo};
        flat_surface_init(&s);
        status = search_and_settle(block, job, &s, text, err);
        flat_surface_clear(&s);
        flat_distinct_clear(&job->distinct);
    }
    flat_observations_clear(&o);
    return status;
}

/* The best comes first, and the summary has a row for each. */
static void rank(flat_report *report, bool loo)
{
    static const char *const columns[][2] = {{"kernel", "kernels"},
                                             {"noise_var", "noise_vars"},
                                             {"log_likelihood", "log_likelihoods"},
                                             {"loo_q2", "loo_q2s"},
                                             {"test_q2", "test_q2s"}};
    const char *name = loo ? "loo_mse" : "log_likelihood";
    for (slong i = 1; i < report->count; i++)
        for (flat_block *b = report->results + i; b > report->results; b--)
        {
            int order = arf_cmp(arb_midref(flat_block_find(b, name)->balls),
                                arb_midref(flat_block_find(b - 1, name)->balls));
            if ((loo ? -order : order) <= 0)
                break;
            flat_block better = *b;
            *b = b[-1];
            b[-1] = better;
        }
    for (size_t k = 0; k < sizeof columns / sizeof *columns; k++)
    {
        const flat_field *first = flat_block_find(report->results, columns[k][0]);
        flat_field *column = first ? flat_block_vector(&report->summary, columns[k][1], first->kind,
                                                       "rank", report->count)
                                   : NULL;
        for (slong i = 0; column && i < report->count; i++)
            flat_field_copy_cell(column, i, flat_block_find(report->results + i, columns[k][0]), 0);
    }
}

/* By more than its own range. */
static bool is_far_from_zero(const flat_points *y)
{
    fmpq_t range;
    fmpq_init(range);
    flat_points_extent(range, y);
    bool far = true;
    for (slong i = 0; i < y->count; i++)
        far &= fabs(fmpq_get_d(y->x + i)) > fmpq_get_d(range);
    fmpq_clear(range);
    return far;
}

static void add_settings(const fit_job *job)
{
    flat_block *settings = &job->report->settings;
    const flat_fit_options *options = job->options;
    const flat_points *test = options->test_points;
    flat_block_words(settings, "criterion", options->loo ? "loo" : "likelihood");
    flat_block_count(settings, "seed", (slong) options->seed);
    if (job->data->trend > 0)
        flat_block_count(settings, "trend", job->data->trend - 1);
    flat_block_values(settings, "y", "row", job->data->y->x, job->data->y->count);
    if (job->data->noise_count > 1 && !options->free_noise)
        flat_block_values(settings, "noise_var", "row", job->data->noise, job->data->noise_count);
    if (job->data->at)
        flat_block_points(settings, "at", "point", job->data->at);
    if (test)
    {
        flat_block_points(settings, "test_points", "test", test);
        flat_block_values(settings, "test_y", "test", options->test_y, test->count);
    }
    if (job->data->trend == 0 && is_far_from_zero(job->data->y))
        flat_report_note(job->report,
                         "The prior mean is zero, and y lies far from it. Add --trend 0 "
                         "for an unknown constant, unless the kernel has one.");
    flat_report_note(job->report,
                     "Not proved: that the parameters are the best, since the search is local "
                     "and approximate. The scores are proved for the parameters as printed.");
}

static void fit_all(void *context)
{
    fit_job *job = context;
    const flat_fit_options *options = job->options;
    slong count = options->kernel_count;
    flat_kernel **kernels = flat_alloc(count, sizeof(flat_kernel *));
    flat_status status = FLAT_OK;
    for (slong i = 0; i < count && status == FLAT_OK; i++)
    {
        status =
            flat_kernel_parse_free(kernels + i, options->kernels[i], options->as_double, job->err);
        job->problem.kernel = kernels[i];
        if (status == FLAT_OK)
            status = flat_problem_check(&job->problem, false, job->err);
    }
    if (status == FLAT_OK)
    {
        job->problem.kernel = kernels[0];
        job->report = flat_report_start("fit", job->problem.p, &job->problem, &(flat_list){0});
        flat_report_resize(job->report, count);
        job->report->shard = (flat_shard){0};
    }
    for (slong i = 0; i < count && status == FLAT_OK; i++)
        status =
            fit_kernel(job->report->results + i, job, kernels[i], options->kernels[i], job->err);
    if (status == FLAT_OK)
    {
        add_settings(job);
        rank(job->report, options->loo);
        flat_field_copy_cell(job->report->settings.fields[0], 0,
                             flat_block_find(job->report->results, "kernel"), 0);
    }
    for (slong i = 0; i < count; i++)
        flat_kernel_free(kernels[i]);
    flint_free(kernels);
    job->status = status;
}

flat_status flat_fit_kernels(flat_report **res, const flat_problem *problem, const flat_data *data,
                             const flat_fit_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, data, options);
    const flat_fit_options settled = flat_fit_defaults(options, data->noise_count > 0);
    options = &settled;
    FLAT_REQUIRE(err, options->kernels);
    FLAT_REQUIRE_ITEMS(err, data->noise, data->noise_count);
    fmpq one = {1, 1};
    fit_job job = {*problem, data, options, .err = err};
    *res = NULL;
    if (options->kernel_count < 1 || problem->eps.count > 1 || !data->y || data->y->dim != 1)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "fit takes at least one kernel, one eps and one column of y");
    if (options->restarts > FLAT_MAX_RESTARTS)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit is %d restarts", FLAT_MAX_RESTARTS);
    if (options->test_points &&
        (!problem->points || options->test_points->dim != problem->points->dim ||
         !options->test_y || (data->noise_count > 1 && !options->test_noise)))
        return FLAT_FAIL(err, FLAT_INPUT, "the test rows need the same columns as the data");
    if (problem->eps.count == 0)
        job.problem.eps = (flat_list){&one, 1};
    double rows = (double) data->y->count;
    flat_status status = flat_check_room(128, 7 * rows * rows, err);
    if (status != FLAT_OK)
        return status;
    flat_parallel_team(fit_all, &job);
    return flat_report_finish(res, job.report, job.status);
}
