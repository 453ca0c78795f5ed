#include "commands/sweep.h"

#include <stdatomic.h>

#include <flatlimit/runtime.h>

#include "commands/fingerprint.h"
#include "core/cancel.h"
#include "core/driver.h"
#include "core/parallel.h"
#include "core/pool.h"
#include "core/support.h"
#include "kernel/syntax/operator.h"
#include "points/sites.h"

/* Larger problems keep the cores busy on one eps, and several at once would multiply memory. */
static constexpr int MOST_POINTS_SIDE_BY_SIDE = 500;

flat_status flat_check_cells(const flat_problem *problem, double cells, flat_error *err)
{
    return flat_check_room(2 * flat_digits_to_bits(problem->digits), 2.5 * cells, err);
}

void flat_block_points(flat_block *block, const char *name, const char *axis,
                       const flat_points *points)
{
    flat_field *field =
        flat_block_matrix(block, name, FLAT_EXACT, axis, points->count, "axis", points->dim);
    flat_field_set_all_exact(field, points->x);
}

void flat_block_explain_assumptions(flat_block *block, flat_assumptions assumptions)
{
    if (assumptions.coefficient)
        flat_block_note(block, "Not proved: a coefficient in the series of the kernel's formula "
                               "could not be told from zero, and was taken to be zero.");
    if (assumptions.smooth_below)
        flat_block_note(block,
                        "Not proved: the kernel's formula is taken to be smooth. Its series has "
                        "only even powers below order %ld, which is all that the limit uses.",
                        assumptions.smooth_below);
    if (assumptions.sign)
        flat_block_note(block, "Not proved: an eigenvalue that could not be told from zero is "
                               "taken not to be negative.");
}

void flat_block_assumptions(flat_block *block, flat_assumptions assumptions)
{
    if (assumptions.coefficient)
        flat_block_words(block, "assumed", "a series coefficient is zero");
    if (assumptions.smooth_below)
        flat_block_count(block, "smooth_below", assumptions.smooth_below);
    if (assumptions.sign)
        flat_block_words(block, "definiteness", "undecided");
    flat_block_explain_assumptions(block, assumptions);
}

flat_report *flat_report_start(const char *command, const fmpq *p, const flat_problem *problem,
                               const flat_list *eps)
{
    flat_report *report = flat_report_new(command, eps->count);
    report->shard = problem->shard;
    flat_shard_add_kernel(&report->shard, problem->kernel);
    flat_block_words(&report->settings, "kernel", "%s", flat_kernel_text(problem->kernel));
    flat_block_count(&report->settings, "n", problem->points->count);
    flat_block_count(&report->settings, "dimension", problem->points->dim);
    if (p)
        flat_field_set_exponent(flat_block_scalar(&report->settings, "p", FLAT_EXACT), 0, p);
    flat_block_count(&report->settings, "digits", problem->digits);
    flat_block_points(&report->settings, "points", "row", problem->points);
    flat_field *observed = problem->observed
                               ? flat_block_vector(&report->settings, "observed", FLAT_WORDS, "row",
                                                   problem->points->count)
                               : nullptr;
    for (slong i = 0; observed && i < observed->rows; i++)
        flat_field_set_words(observed, i,
                             flat_operator_is_identity(problem->observed[i])
                                 ? "1"
                                 : problem->observed[i]->owner->text);
    for (slong i = 0; i < eps->count; i++)
        flat_block_exact(report->results + i, "eps", eps->values + i);
    return report;
}

typedef struct
{
    flat_step step;
    void *context;
    slong count;
    slong first; /* of the steps that run side by side */
    const flat_problem *problem;
    flat_status *statuses;
    flat_error *errors;
    _Atomic slong done;
    _Atomic slong failed; /* some index that failed, or count */
} sweep_job;

static void run_step(void *context, slong offset)
{
    sweep_job *job = context;
    slong index = job->first + offset;
    if (index > atomic_load(&job->failed))
        return;
    job->statuses[index] =
        flat_cancelled() ? FLAT_CANCELLED : job->step(job->context, index, job->errors + index);
    if (job->statuses[index] != FLAT_OK)
        atomic_store(&job->failed, index);
    slong done = atomic_fetch_add(&job->done, 1) + 1;
    if (job->problem->progress)
        job->problem->progress(job->problem->progress_context, done, job->count);
}

flat_status flat_sweep(flat_step step, void *context, slong count, const flat_problem *problem,
                       flat_error *err)
{
    sweep_job job = {.step = step,
                     .context = context,
                     .count = count,
                     .problem = problem,
                     .statuses = flat_alloc(count, sizeof(flat_status)),
                     .errors = flat_alloc(count, sizeof(flat_error)),
                     .failed = count};
    if (problem->progress)
        problem->progress(problem->progress_context, 0, count);
    /* Steps that would leave most threads idle are shared from within, where that pays. */
    slong n = problem->points->count, threads = flat_thread_count(), rest = count % threads;
    bool divisible = n >= 100 || n * n * problem->digits > 1e5;
    job.first = n > MOST_POINTS_SIDE_BY_SIDE ? count : divisible && 2 * rest <= threads ? rest : 0;
    for (slong i = 0; i < job.first; i++)
        run_step(&job, i - job.first);
    flat_parallel_for(run_step, &job, count - job.first, 1e6);
    flat_status status = FLAT_OK;
    for (slong i = 0; i < count && status == FLAT_OK; i++)
        if ((status = job.statuses[i]) != FLAT_OK && err)
            *err = job.errors[i];
    flint_free(job.statuses);
    flint_free(job.errors);
    return status;
}

typedef struct
{
    flat_block *block;
    slong keep, keep_notes;
    flat_filler fill;
    void *context;
    flat_rounding rounding;
} block_job;

static flat_status try_block(void *context, slong prec, slong *missing, flat_error *err)
{
    const block_job *job = context;
    flat_rounding rounding = job->rounding;
    rounding.accept_zero = flat_accepts_zero(prec, rounding.zero_digits);
    flat_block_truncate(job->block, job->keep);
    flat_block_forget_notes(job->block, job->keep_notes);
    flat_status status = job->fill(job->context, job->block, prec, &rounding, missing, err);
    return status == FLAT_OK ? flat_block_prove(job->block, &rounding, missing) : status;
}

flat_status flat_block_climb(flat_block *block, flat_filler fill, void *context,
                             flat_rounding rounding, slong prec, double numbers, flat_error *err)
{
    block_job job = {block, block->count, block->note_count, fill, context, rounding};
    return flat_climb(try_block, &job, prec, numbers, err);
}

typedef struct
{
    flat_report *report;
    const flat_list *eps;
    flat_result_filler fill_result;
    const void *context;
} report_job;

static flat_status run_result(void *context, slong index, flat_error *err)
{
    const report_job *job = context;
    return job->fill_result(job->report->results + index, job->context, job->eps->values + index,
                            err);
}

flat_status flat_sweep_report(flat_report **res, const char *command, const flat_problem *problem,
                              double cells, flat_result_filler fill_result, const void *context,
                              flat_error *err)
{
    fmpq one = {1, 1};
    flat_list eps = problem->eps.count ? problem->eps : (flat_list){&one, 1};
    slong first = flat_shard_start(&problem->shard, eps.count, false);
    eps =
        (flat_list){eps.values + first, flat_shard_start(&problem->shard, eps.count, true) - first};
    flat_status status = flat_check_cells(problem, cells * (double) eps.count, err);
    if (status != FLAT_OK)
        return status;
    report_job job = {flat_report_start(command, problem->p, problem, &eps), &eps, fill_result,
                      context};
    return flat_report_finish(res, job.report,
                              flat_sweep(run_result, &job, eps.count, problem, err));
}
