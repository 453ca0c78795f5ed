/* The reports of the periodicity command. */
#include <math.h>
#include <stdatomic.h>

#include "commands/defaults.h"
#include "commands/fingerprint.h"
#include "core/call.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/regress.h"
#include "periodicity/rhythm.h"

#define RATIO_DIGITS 4
#define ESTIMATE_DIGITS 4

/* Why the series cannot be fitted, or NULL. */
static const char *find_obstacle(const flat_rhythm *r, const fmpq *y)
{
    slong same = 1;
    while (same < r->surface.n && fmpq_equal(y + same, y))
        same++;
    double spread = flat_approx_spread(&r->surface, y, true);
    return same == r->surface.n                   ? "the series is constant"
           : !(spread > 1e-100 && spread < 1e100) ? "the values vary beyond 10^(+-50); rescale them"
                                                  : NULL;
}

static double period_of(const flat_rhythm *r, const double *theta)
{
    return r->options->period ? fmpq_get_d(r->options->period) : theta[r->at.period[0]];
}

static void add_estimate(flat_block *block, const char *name, double value, int digits)
{
    flat_field_set_unproved(flat_block_scalar(block, name, FLAT_UNPROVED), 0, value, digits);
}

/* A theta of NaNs leaves the cells empty. */
static void add_parameters(flat_block *block, const flat_rhythm *r, const double *theta,
                           double ratio)
{
    add_estimate(block, "ratio", ratio, RATIO_DIGITS);
    if (r->options->period)
        flat_block_exact(block, "period", r->options->period);
    else
        add_estimate(block, "period", theta[r->at.period[0]], ESTIMATE_DIGITS + 1);
    add_estimate(block, "periodic_amplitude", theta[r->at.variance[0]], ESTIMATE_DIGITS);
    add_estimate(block, "periodic_scale", theta[r->at.scale[0]], ESTIMATE_DIGITS);
    add_estimate(block, "aperiodic_amplitude", theta[r->at.variance[1]], ESTIMATE_DIGITS);
    add_estimate(block, "aperiodic_scale", theta[r->at.scale[1]], ESTIMATE_DIGITS);
}

static flat_report *start_report(const flat_problem *problem, const flat_rhythm *r, slong count)
{
    flat_report *report = flat_report_start("periodicity", NULL, problem, &(flat_list){0});
    flat_report_resize(report, count);
    flat_block_count(&report->settings, "harmonics", r->harmonics);
    flat_block_exact(&report->settings, "domain_from", r->domain);
    flat_block_exact(&report->settings, "domain_to", r->domain + 1);
    if (r->options->period && fmpq_get_d(r->options->period) > r->span / 1.5)
        flat_report_note(report,
                         "The times cover less than one and a half periods. A drift then looks "
                         "much like a cycle, and the ratio says little.");
    if (r->options->period && fmpq_get_d(r->options->period) < 2 * r->gap)
        flat_report_note(report, "The period is shorter than two steps between the times. Slower "
                                 "changes can then pass for a cycle of it.");
    return report;
}

static void warn_of_aliases(flat_report *report, const flat_rhythm *r, double period)
{
    if (!flat_rhythm_is_resolved(r, period))
        flat_report_note(report, "The times do not resolve the highest harmonic, so values between "
                                 "the times, and the ratio, may be far off.");
}

static void split_column(flat_block *block, const char *name, const flat_field *terms, slong column)
{
    flat_field *field = flat_block_vector(block, name, FLAT_SIGNIFICANT, "point", terms->rows);
    for (slong i = 0; i < terms->rows; i++)
        flat_field_copy_cell(field, i, terms, i * terms->columns + column);
}

/* Appends what is proved at the rounded parameters. */
static flat_status add_parts(flat_report *report, const flat_problem *given, const flat_rhythm *r,
                             const flat_points *y, const flat_points *at, const double *theta,
                             flat_error *err)
{
    static const char *const names[][2] = {{"periodic_mean", "periodic_variance"},
                                           {"aperiodic_mean", "aperiodic_variance"}};
    char *text = flat_kernel_settled_text(r->kernel, r->text, theta);
    char *noise =
        r->noise ? flat_number_text(r->noise) : flat_parameter_text(theta[r->surface.count - 1]);
    flat_block *block = report->results;
    flat_kernel *kernel;
    flat_problem problem;
    flat_report *fit = NULL;
    fmpq_t variance;
    fmpq_init(variance);
    flat_number_parse(variance, noise, NULL);
    flat_status status = flat_kernel_parse(&kernel, text, false, err);
    flat_problem_init(&problem, kernel, r->times);
    problem.digits = given->digits;
    if (status == FLAT_OK)
        status = flat_regress(&fit, &problem, &(flat_data){y, variance, 1, 1, at},
                              &(flat_regress_options){.terms = FLAT_TREND_IN_LAST_TERM}, err);
    if (status == FLAT_OK)
    {
        flat_block_exact(block, "noise_var", variance);
        flat_block_words(block, "kernel", "%s", text);
        flat_block_copy(block, "log_likelihood", flat_block_find(fit->results, "log_likelihood"));
        for (int k = 0; k < 2; k++)
        {
            flat_block_copy(&report->settings, k ? "at" : "y",
                            flat_block_find(&fit->settings, k ? "at" : "y"));
            flat_block_copy(block, k ? "variance" : "mean",
                            flat_block_find(fit->results, k ? "variance" : "mean"));
        }
        for (int k = 0; k < 4; k++)
            split_column(block, names[k / 2][k % 2],
                         flat_block_find(fit->results, k % 2 ? "term_variance" : "term_mean"),
                         k / 2);
    }
    flat_report_free(fit);
    flat_problem_clear(&problem);
    flat_kernel_free(kernel);
    fmpq_clear(variance);
    flint_free(text);
    flint_free(noise);
    return status;
}

flat_status flat_periodicity(flat_report **res, const flat_problem *problem, const fmpq *y,
                             const flat_points *at, const flat_periodicity_options *options,
                             flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, y, options);
    FLAT_PERIODICITY_DEFAULTS(problem);
    flat_rhythm r;
    flat_rhythm_start start = {.y = y};
    flat_optimum optimum;
    flat_report *report = NULL;
    flat_status status = flat_rhythm_init(&r, problem->kernel, problem->points, at, options, err);
    if (status == FLAT_OK)
        status = flat_problem_check(problem, true, err);
    if (status == FLAT_OK && find_obstacle(&r, y))
        status = FLAT_FAIL(err, FLAT_NO_ANSWER, "%s", find_obstacle(&r, y));
    if (status == FLAT_OK)
        flat_rhythm_approx_starts(&start, 1, &r);
    const flat_rhythm *best =
        status == FLAT_OK ? flat_rhythm_approx_fit(&optimum, &r, &start) : NULL;
    if (status == FLAT_OK && !best)
        status = FLAT_FAIL(err, FLAT_NO_ANSWER,
                           "no model could be scored; allow noise, or use fewer harmonics");
    if (status == FLAT_OK)
    {
        flat_ratio_grid grid;
        flat_points values;
        flat_points_init(&values, problem->points->count, 1);
        for (slong i = 0; i < values.count; i++)
            fmpq_set(values.x + i, y + i);
        flat_ratio_grid_init(&grid, best, period_of(best, optimum.theta));
        report = start_report(problem, best, 1);
        warn_of_aliases(report, best, period_of(best, optimum.theta));
        if (best != &r)
            flat_report_note(report,
                             "The times resolve only %ld harmonic%s of a fitted period this short. "
                             "If you know the period, give it with --period.",
                             best->harmonics, best->harmonics > 1 ? "s" : "");
        report->shard = (flat_shard){0};
        add_parameters(report->results, &r, optimum.theta,
                       flat_approx_ratio(&grid, y, optimum.theta));
        status = add_parts(report, problem, best, &values, at, optimum.theta, err);
        flat_report_note(
            report, "Not proved: the optimum, and the ratio, which is integrated in doubles. "
                    "The likelihood, means and variances are proved for the kernel and noise as "
                    "printed, with --trend 0. The constant counts with the aperiodic part.");
        flat_ratio_grid_clear(&grid);
        flat_points_clear(&values);
    }
    flat_rhythm_clear(&r);
    return flat_report_finish(res, report, status);
}

typedef struct
{
    const flat_problem *problem;
    const flat_time_series *series;
    flat_rhythm r;
    flat_ratio_grid grids[FLAT_FREE_HARMONICS]; /* of r, and of those with fewer harmonics */
    flat_rhythm_start *starts;
    flat_report *report;
    _Atomic slong done;
} screen_job;

static void screen_series(void *context, slong i)
{
    screen_job *job = context;
    const flat_rhythm *r = &job->r;
    const fmpq *y = flat_points_at(&job->series->values, i);
    const char *fault = job->series->faults[i] ? job->series->faults[i] : find_obstacle(r, y);
    flat_block *block = job->report->results + i;
    flat_optimum optimum;
    const flat_rhythm *best = fault ? NULL : flat_rhythm_approx_fit(&optimum, r, job->starts + i);
    if (!fault && !best)
        fault = "no model could be scored";
    for (slong k = 0; fault && k < FLAT_RHYTHM_PARAMETERS; k++)
        optimum.theta[k] = optimum.score.value = NAN;
    double ratio =
        best ? flat_approx_ratio(job->grids + r->harmonics - best->harmonics, y, optimum.theta)
             : NAN;
    flat_block_words(block, "series", "%s", job->series->names[i]);
    add_parameters(block, r, optimum.theta, ratio);
    add_estimate(block, "noise_var",
                 r->noise ? fmpq_get_d(r->noise) : optimum.theta[r->surface.count - 1],
                 ESTIMATE_DIGITS);
    add_estimate(block, "log_likelihood", -optimum.score.value, ESTIMATE_DIGITS);
    flat_block_words(block, "note", "%s",
                     !best          ? fault
                     : isnan(ratio) ? "the ratio needs some noise"
                     : !r->options->period &&
                             !flat_rhythm_is_resolved(best, period_of(best, optimum.theta))
                         ? "the times do not resolve the highest harmonic"
                         : "");
    if (job->problem->progress)
        job->problem->progress(job->problem->progress_context, ++job->done, job->report->count);
}

flat_status flat_periodicity_screen(flat_report **res, const flat_problem *problem,
                                    const flat_time_series *all,
                                    const flat_periodicity_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, all, options);
    FLAT_PERIODICITY_DEFAULTS(problem);
    flat_status status = flat_shard_check(&problem->shard, err);
    *res = NULL;
    if (status != FLAT_OK)
        return status;
    slong first = flat_shard_start(&problem->shard, all->values.count, false);
    slong count = flat_shard_start(&problem->shard, all->values.count, true) - first;
    const flat_time_series share = {all->times,
                                    {count, all->values.dim, flat_points_at(&all->values, first)},
                                    all->names + first,
                                    all->faults + first},
                           *series = &share;
    flat_problem timed = *problem;
    screen_job job = {.problem = problem, .series = series};
    timed.points = &series->times;
    status = flat_rhythm_init(&job.r, problem->kernel, &series->times, NULL, options, err);
    if (status == FLAT_OK && series->values.dim != series->times.count)
        status = FLAT_FAIL(err, FLAT_INPUT, "each series needs a value for each time");
    if (status == FLAT_OK)
    {
        job.report = start_report(&timed, &job.r, count);
        flat_shard_add_series(&job.report->shard, all);
        job.starts = flat_alloc(count, sizeof(flat_rhythm_start));
        for (slong i = 0; i < count; i++)
            if (!series->faults[i] && !find_obstacle(&job.r, flat_points_at(&series->values, i)))
                job.starts[i].y = flat_points_at(&series->values, i);
        flat_rhythm_approx_starts(job.starts, count, &job.r);
        slong grids = 0;
        for (const flat_rhythm *r = &job.r; r; r = r->fewer)
            flat_ratio_grid_init(job.grids + grids++, r,
                                 options->period ? fmpq_get_d(options->period)
                                                 : flat_rhythm_least_period(
                                                       r, options->harmonics ? 1 : r->harmonics));
        flat_parallel_for(screen_series, &job, count, 1e6);
        while (grids > 0)
            flat_ratio_grid_clear(job.grids + --grids);
        if (options->period)
            warn_of_aliases(job.report, &job.r, fmpq_get_d(options->period));
        flint_free(job.starts);
        flat_report_note(job.report,
                         "Not proved: a screen is fitted and integrated in doubles. --series "
                         "NAME gives one row's parts and likelihood with proved digits.");
    }
    flat_rhythm_clear(&job.r);
    return flat_report_finish(res, job.report, status);
}
