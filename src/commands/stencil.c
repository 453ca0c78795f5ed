/* The report of the stencil command. */
#include "gp/stencil.h"
#include <string.h>

#include "commands/moment.h"
#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "spectrum/summary.h"

/* Enough to count the right digits of a double. */
static constexpr int DIGITS_TO_COMPARE = 24;

typedef struct
{
    const flat_problem *problem;
    const flat_stencil_goal *goal;
    const flat_stencil_options *options;
    flat_stencil_system *system; /* of one eps */
} stencil_job;

static flat_status compare_double(flat_block *block, const flat_stencil_system *s, flat_error *err)
{
    const flat_field *w = flat_block_find(block, "weights");
    double *guesses = flat_alloc(w->rows * w->columns, sizeof(double));
    flat_status status = flat_stencils_approx_weights(guesses, s, err);
    flat_field *values = flat_block_matrix(block, "double_weights", FLAT_UNPROVED, "point", w->rows,
                                           w->column_axis, w->columns);
    flat_field *digits = flat_block_matrix(block, "double_digits", FLAT_UNPROVED, "point", w->rows,
                                           w->column_axis, w->columns);
    for (slong cell = 0; cell < w->rows * w->columns; cell++)
    {
        flat_field_set_unproved(values, cell, guesses[cell], 17);
        flat_field_set_count(digits, cell, flat_right_digits(guesses[cell], w->balls + cell));
    }
    flat_block_note(block, "Not proved: double_weights come from LAPACK's dgesv on the system "
                           "rounded to doubles; double_digits of them are right.");
    flint_free(guesses);
    return status;
}

/* `cause` says why there is no power, if that is known. */
static void add_stencils(flat_block *block, flat_stencils *s, const char *cause)
{
    for (slong i = 0; i < s->power.values.rows; i++)
        if (s->power.values.absent[i])
        {
            flat_block_note(block, "%s",
                            cause ? cause
                                  : "Where no power is given, the variance is formal and negative, "
                                    "or is not determined.");
            break;
        }
    if (s->weights.orders || s->power.orders)
        flat_block_note_orders(block);
    flat_block_moment(block, FLAT_MOMENT_NAMES("weights"), "node", &s->weights);
    flat_block_moment(block, FLAT_MOMENT_NAMES("lebesgue"), nullptr, &s->lebesgue);
    flat_block_moment(block, FLAT_MOMENT_NAMES("power"), nullptr, &s->power);
    flat_block_array(block, "lebesgue_constant", FLAT_SIGNIFICANT, nullptr, nullptr,
                     &s->lebesgue_constant);
    flat_block_assumptions(block, s->assumptions);
}

static flat_status fill_stencils(void *context, flat_block *block, slong prec, flat_rounding *,
                                 slong *missing, flat_error *err)
{
    const stencil_job *job = context;
    flat_stencils stencils = {};
    flat_status status = flat_stencils_try(&stencils, job->system, prec, missing, err);
    if (status == FLAT_OK)
        add_stencils(block, &stencils,
                     job->system->lacks_variance ? flat_kind_of(job->goal->of)->no_variance
                                                 : nullptr);
    flat_stencils_clear(&stencils);
    if (status != FLAT_OK || !job->options->compare_double)
        return status;
    if (!job->system->p->regime)
        return compare_double(block, job->system, err);
    flat_block_note(block,
                    "At eps = 0 there is no system to solve in doubles, so nothing is compared.");
    return FLAT_OK;
}

/* A regression's remedy for a singular system is noise, which stencils do not have. */
static flat_status with_own_remedy(flat_status status, flat_error *err)
{
    const char *remedy = status != FLAT_OK && err ? strstr(err->message, "; give ") : nullptr;
    if (remedy && strstr(remedy, "noise"))
        flat_error_set(err, "%.*s; use fewer nodes, or a positive definite kernel",
                       (int) (remedy - err->message), err->message);
    return status;
}

static flat_status stencil_result(flat_block *block, const void *context, const fmpq_t eps,
                                  flat_error *err)
{
    stencil_job job = *(const stencil_job *) context;
    flat_stencil_system s;
    slong digits = job.problem->digits, least = job.options->compare_double * DIGITS_TO_COMPARE;
    flat_status status = flat_stencil_system_init(job.system = &s, job.problem, job.goal, eps, err);
    if (status == FLAT_OK)
        status =
            flat_block_climb(block, fill_stencils, &job, (flat_rounding){digits, s.p->zero_digits},
                             flat_stencil_system_prec(&s, FLINT_MAX(digits, least)),
                             flat_stencil_system_numbers(&s), err);
    flat_stencil_system_clear(&s);
    return with_own_remedy(status, err);
}

/* The targets of a shard, each with its own nodes. */
typedef struct
{
    const stencil_job *whole;
    flat_points at;
    slong first; /* their place among all targets */
    slong *nearest;
    flat_points offsets; /* by target: its nodes less itself, if only those matter */
    flat_sites shapes;   /* the distinct ones */
    slong *examples;     /* by shape: its first target */
    flat_list eps;
    flat_block *parts; /* by eps and target */
} local_job;

/* Doubles would round a trend about another origin differently. */
static bool only_offsets_matter(const stencil_job *job)
{
    const flat_operator *of = job->goal->of;
    bool same = flat_kernel_traits(job->problem->kernel, job->problem->points->dim).stationary &&
                !job->options->compare_double;
    for (slong k = 0; of && k < of->count; k++)
        same &= !of->terms[k].coefficient->varies;
    return same;
}

/* On a grid most stencils are translates of a few. About its target, each also loses the fewest
 * bits. */
static void find_shapes(local_job *job)
{
    slong count = job->whole->options->neighbours, dim = job->at.dim;
    flat_points_init(&job->offsets, job->at.count, count * dim);
    for (slong cell = 0; cell < job->at.count * count * dim; cell++)
        fmpq_sub(job->offsets.x + cell,
                 flat_points_at(job->whole->problem->points, job->nearest[cell / dim]) + cell % dim,
                 flat_points_at(&job->at, cell / dim / count) + cell % dim);
    flat_sites_init(&job->shapes, &job->offsets);
    job->examples = flat_alloc(job->shapes.points.count, sizeof(slong));
    for (slong i = job->at.count - 1; i >= 0; i--)
        job->examples[job->shapes.of_row[i]] = i;
}

/* The step whose results this one has too. */
static slong example_of(const local_job *job, slong index)
{
    slong i = index % job->at.count;
    return job->examples ? index - i + job->examples[job->shapes.of_row[i]] : index;
}

static void start_part(const local_job *job, slong index)
{
    slong count = job->whole->options->neighbours;
    flat_block_truncate(job->parts + index, 0);
    flat_field *field =
        flat_block_matrix(job->parts + index, "nodes", FLAT_COUNT, "point", 1, "node", count);
    for (slong k = 0; k < count; k++)
        flat_field_set_count(field, k, job->nearest[index % job->at.count * count + k] + 1);
}

static flat_status solve_part(const local_job *job, slong index, const flat_points *nodes,
                              fmpq *target, flat_error *err)
{
    flat_problem problem = *job->whole->problem;
    flat_stencil_goal goal = *job->whole->goal;
    problem.points = nodes;
    goal.at = &(flat_points){1, nodes->dim, target};
    start_part(job, index);
    return stencil_result(job->parts + index, &(stencil_job){&problem, &goal, job->whole->options},
                          job->eps.values + index / job->at.count, err);
}

static flat_status local_step(void *context, slong index, flat_error *err)
{
    const local_job *job = context;
    slong i = index % job->at.count, count = job->whole->options->neighbours, dim = job->at.dim;
    flat_status status = example_of(job, index) == index ? FLAT_DECLINED : FLAT_OK;
    if (status != FLAT_OK && job->examples)
    {
        fmpq *origin = flat_rationals_new(dim);
        status = solve_part(
            job, index, &(flat_points){count, dim, flat_points_at(&job->offsets, i)}, origin, err);
        flat_rationals_free(origin, dim);
    }
    /* A message about the input must name the caller's points. */
    if (status == FLAT_DECLINED || status == FLAT_INPUT)
    {
        flat_points nodes;
        flat_points_select(&nodes, job->whole->problem->points, job->nearest + i * count, count);
        status = solve_part(job, index, &nodes, flat_points_at(&job->at, i), err);
        flat_points_clear(&nodes);
    }
    if (status != FLAT_OK && status != FLAT_CANCELLED)
        flat_error_set(err, "target %ld: %s", job->first + i + 1, err->message);
    return status;
}

/* The notes are not needed twice. */
static void copy_examples(const local_job *job, slong steps)
{
    for (slong index = 0; index < steps; index++)
    {
        const flat_block *example = job->parts + example_of(job, index);
        if (example == job->parts + index)
            continue;
        start_part(job, index);
        for (slong f = 1; f < example->count; f++)
            flat_block_copy(job->parts + index, example->fields[f]->name, example->fields[f]);
    }
}

/* `one` is a problem of the size of each. */
static flat_status report_local(flat_report **res, const stencil_job *whole,
                                const flat_problem *one, const flat_points *at, double cells,
                                flat_error *err)
{
    const flat_problem *problem = whole->problem;
    fmpq unit = {1, 1};
    slong first = flat_shard_start(&problem->shard, at->count, false),
          count = flat_shard_start(&problem->shard, at->count, true) - first;
    local_job job = {whole,
                     {count, at->dim, flat_points_at(at, first)},
                     first,
                     .eps = problem->eps.count ? problem->eps : (flat_list){&unit, 1}};
    slong steps = count * job.eps.count;
    flat_status status = flat_check_cells(problem, 2 * cells * (double) steps, err);
    if (status != FLAT_OK)
        return status;
    job.nearest = flat_alloc(count * one->points->count, sizeof(slong));
    job.parts = flat_alloc(steps, sizeof(flat_block));
    status = flat_points_nearest(job.nearest, problem->points, &job.at, one->points->count, err);
    if (status == FLAT_OK && count > 0 && only_offsets_matter(whole))
        find_shapes(&job);
    if (status == FLAT_OK)
        status = flat_sweep(local_step, &job, steps, one, err);
    if (status == FLAT_OK)
        copy_examples(&job, steps);
    flat_report *report = flat_report_start("stencil", problem->p, problem, &job.eps);
    report->shares_rows = true;
    for (slong k = 0; k < job.eps.count && status == FLAT_OK; k++)
        flat_block_stack(report->results + k, job.parts + k * count, count, 1);
    for (slong k = 0; k < steps; k++)
        flat_block_truncate(job.parts + k, 0);
    flint_free(job.parts);
    flint_free(job.nearest);
    flint_free(job.examples);
    flat_sites_clear(&job.shapes);
    flat_points_clear(&job.offsets);
    return flat_report_finish(res, report, status);
}

static flat_status check_neighbours(const flat_problem *problem, const flat_stencil_goal *goal,
                                    slong count, flat_error *err)
{
    if (!flat_kind_of(goal->of)->local)
        return FLAT_FAIL(err, FLAT_INPUT, "an integral has no neighbours; it uses all nodes");
    if (count < 0 || count > problem->points->count)
        return FLAT_FAIL(err, FLAT_INPUT, "cannot take %ld neighbours from %ld nodes", count,
                         problem->points->count);
    return flat_kernel_check(problem->kernel, problem->points, err);
}

static void add_settings(flat_block *settings, const stencil_job *job, const flat_points *at)
{
    const flat_operator *of = job->goal->of;
    flat_block_words(settings, "of", "%s", of ? flat_kernel_text(of->owner) : "1");
    if (job->goal->trend > 0)
        flat_block_count(settings, "trend", job->goal->trend - 1);
    if (job->options->neighbours)
        flat_block_count(settings, "neighbours", job->options->neighbours);
    if (flat_kind_of(of)->local)
        flat_block_points(settings, "at", "point", at);
}

flat_status flat_stencil(flat_report **res, const flat_problem *problem,
                         const flat_stencil_goal *goal, const flat_stencil_options *options,
                         flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, goal, options);
    FLAT_REQUIRE(err, problem->points);
    /* Only the nodes of one stencil have to fit in memory as a matrix. A single system may need
     * none, and checks its own room. */
    flat_problem one = *problem;
    flat_points nodes = *problem->points;
    nodes.count =
        options->neighbours > 0 ? FLINT_MIN(options->neighbours, nodes.count) : nodes.count;
    one.points = &nodes;
    bool has_matrix = options->neighbours || options->compare_double || problem->observed;
    flat_status status =
        (has_matrix ? flat_problem_check : flat_problem_check_form)(&one, true, err);
    if (status == FLAT_OK && options->neighbours)
        status = check_neighbours(problem, goal, options->neighbours, err);
    if (status == FLAT_OK)
        status = flat_stencil_goal_check(problem, goal, err);
    if (status != FLAT_OK)
        return status;

    stencil_job job = {problem, goal, options};
    const flat_points *at = flat_stencil_targets(problem, goal).points;
    double cells = (double) (nodes.count + 2) * (options->compare_double ? 3 : 1);
    status = options->neighbours
                 ? report_local(res, &job, &one, at, cells, err)
                 : flat_sweep_report(res, "stencil", problem, cells * (double) at->count,
                                     stencil_result, &job, err);
    if (status == FLAT_OK)
        add_settings(&(*res)->settings, &job, at);
    return status;
}
