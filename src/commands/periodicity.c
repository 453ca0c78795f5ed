/* The reports of the periodicity command. */
#include <math.h>

#include "commands/fingerprint.h"
#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "periodicity/split.h"

static constexpr int ESTIMATE_DIGITS = 4;

static void add_estimate(flat_block *block, const char *name, double value, int digits)
{
    flat_field_set_unproved(flat_block_scalar(block, name, FLAT_UNPROVED), 0, value, digits);
}

static void add_parameters(flat_block *block, const flat_split_estimate *e, const fmpq *period)
{
    add_estimate(block, "ratio", e->ratio, ESTIMATE_DIGITS);
    if (period)
        flat_block_exact(block, "period", period);
    else
        add_estimate(block, "period", e->period, ESTIMATE_DIGITS + 1);
    add_estimate(block, "periodic_amplitude", e->amplitude[FLAT_PERIODIC], ESTIMATE_DIGITS);
    add_estimate(block, "periodic_scale", e->scale[FLAT_PERIODIC], ESTIMATE_DIGITS);
    add_estimate(block, "aperiodic_amplitude", e->amplitude[FLAT_APERIODIC], ESTIMATE_DIGITS);
    add_estimate(block, "aperiodic_scale", e->scale[FLAT_APERIODIC], ESTIMATE_DIGITS);
}

static flat_report *start_report(const flat_problem *problem, const flat_split_model *m,
                                 slong harmonics, slong count)
{
    flat_report *report = flat_report_start("periodicity", nullptr, problem, &(flat_list){});
    flat_report_resize(report, count);
    flat_block_count(&report->settings, "harmonics", harmonics);
    flat_block_exact(&report->settings, "domain_from", m->domain);
    flat_block_exact(&report->settings, "domain_to", m->domain + 1);
    if (m->options->period && fmpq_get_d(m->options->period) > m->span / 1.5)
        flat_report_note(report,
                         "The times cover less than one and a half periods. A drift then looks "
                         "much like a cycle, and the ratio says little.");
    if (m->options->period && fmpq_get_d(m->options->period) < 2 * m->gap)
        flat_report_note(report, "The period is shorter than two steps between the times. Slower "
                                 "changes can then pass for a cycle of it.");
    return report;
}

static void warn_of_aliases(flat_report *report)
{
    flat_report_note(report, "The times do not resolve the highest harmonic, so values between "
                             "the times, and the ratio, may be far off.");
}

typedef struct
{
    const flat_problem *problem;
    const fmpq *y;
    const flat_points *at;
    flat_split split;
} split_job;

static void add_part(flat_block *block, const char *name, const flat_array *parts, slong part)
{
    flat_field *field = flat_block_vector(block, name, FLAT_SIGNIFICANT, "point", parts->rows);
    for (slong i = 0; i < parts->rows; i++)
        arb_swap(field->balls + i, flat_array_at(parts, i, part));
}

static flat_status fill_parts(void *context, flat_block *block, slong bits, flat_rounding *rounding,
                              slong *missing, flat_error *err)
{
    split_job *job = context;
    flat_split *s = &job->split;
    flat_status status = flat_split_enclose(s, job->problem, job->y, job->at, bits, err);
    *missing = 0;
    *rounding = (flat_rounding){rounding->digits, s->zero_digits, true};
    flat_block_array(block, "log_likelihood", FLAT_SIGNIFICANT, nullptr, nullptr,
                     &s->likelihood.value);
    flat_block_array(block, "mean", FLAT_SIGNIFICANT, "point", nullptr, &s->prediction.mean.values);
    flat_block_array(block, "variance", FLAT_SIGNIFICANT, "point", nullptr,
                     &s->prediction.variance.values);
    add_part(block, "periodic_mean", &s->means, FLAT_PERIODIC);
    add_part(block, "periodic_variance", &s->variances, FLAT_PERIODIC);
    add_part(block, "aperiodic_mean", &s->means, FLAT_APERIODIC);
    add_part(block, "aperiodic_variance", &s->variances, FLAT_APERIODIC);
    return status;
}

flat_status flat_periodicity(flat_report **res, const flat_problem *problem, const fmpq *y,
                             const flat_points *at, const flat_periodicity_options *options,
                             flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, y, options);
    FLAT_PERIODICITY_DEFAULTS(problem);
    flat_split_model m;
    split_job job = {problem, y, at ? at : problem->points};
    const flat_split_estimate *e = &job.split.estimate;
    flat_report *report = nullptr;
    flat_status status = flat_split_settle(&job.split, &m, problem, y, at, options, err);
    if (status == FLAT_OK)
    {
        report = start_report(problem, &m, e->harmonics, 1);
        report->shard = (flat_shard){};
        flat_block_values(&report->settings, "y", "row", y, problem->points->count);
        flat_block_points(&report->settings, "at", "point", job.at);
        if (e->aliased)
            warn_of_aliases(report);
        if (e->harmonics < m.harmonics)
            flat_report_note(report,
                             "The times resolve only %ld harmonic%s of a fitted period this short. "
                             "If you know the period, give it with --period.",
                             e->harmonics, e->harmonics > 1 ? "s" : "");
        flat_report_note(
            report, "Not proved: the optimum, and the ratio, which is integrated in doubles. "
                    "The likelihood, means and variances are proved for the kernel and noise as "
                    "printed, with --trend 0. The constant counts with the aperiodic part.");
        add_parameters(report->results, e, options->period);
        flat_block_exact(report->results, "noise_var", job.split.noise);
        flat_block_words(report->results, "kernel", "%s", job.split.kernel);
        status =
            flat_block_climb(report->results, fill_parts, &job, (flat_rounding){problem->digits},
                             flat_digits_to_bits(problem->digits), 1, err);
    }
    flat_split_clear(&job.split);
    flat_split_model_clear(&m);
    return flat_report_finish(res, report, status);
}

typedef struct
{
    const flat_problem *problem;
    const flat_periodicity_options *options;
    char *const *names;
    flat_report *report;
    _Atomic slong done;
} screen_job;

static void add_series(void *context, slong i, const flat_split_estimate *e, const char *fault)
{
    screen_job *job = context;
    flat_block *block = job->report->results + i;
    flat_block_words(block, "series", "%s", job->names[i]);
    add_parameters(block, e, job->options->period);
    add_estimate(block, "noise_var", e->noise, ESTIMATE_DIGITS);
    add_estimate(block, "log_likelihood", e->log_likelihood, ESTIMATE_DIGITS);
    flat_block_words(block, "note", "%s",
                     fault             ? fault
                     : isnan(e->ratio) ? "the ratio needs some noise"
                     : e->aliased && !job->options->period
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
    flat_status status = problem->observed ? flat_problem_check(problem, true, err)
                                           : flat_shard_check(&problem->shard, err);
    *res = nullptr;
    if (status != FLAT_OK)
        return status;
    slong first = flat_shard_start(&problem->shard, all->values.count, false);
    slong count = flat_shard_start(&problem->shard, all->values.count, true) - first;
    const flat_points values = {count, all->values.dim, flat_points_at(&all->values, first)};
    flat_problem timed = *problem;
    flat_split_model m;
    screen_job job = {problem, options, all->names + first};
    timed.points = &all->times;
    status = flat_split_model_init(&m, problem->kernel, &all->times, nullptr, options, err);
    if (status == FLAT_OK && values.dim != all->times.count)
        status = FLAT_FAIL(err, FLAT_INPUT, "each series needs a value for each time");
    if (status == FLAT_OK)
    {
        job.report = start_report(&timed, &m, m.harmonics, count);
        flat_shard_add_series(&job.report->shard, all);
        flat_split_approx_screen(add_series, &job, &m, &values, all->faults + first);
        if (options->period && !flat_split_is_resolved(&m, fmpq_get_d(options->period)))
            warn_of_aliases(job.report);
        flat_report_note(job.report,
                         "Not proved: a screen is fitted and integrated in doubles. --series "
                         "NAME gives one row's parts and likelihood with proved digits.");
    }
    flat_split_model_clear(&m);
    return flat_report_finish(res, job.report, status);
}
