#include "kernel/slopes.h"

#include <flatlimit/number.h>

#include "core/parallel.h"
#include "core/support.h"
#include "kernel/program/apply.h"
#include "kernel/program/corners.h"
#include "kernel/program/derive.h"
#include "kernel/twins.h"

typedef struct
{
    const flat_kernel *kernel;
    const flat_functionals *a;
    const flat_operator *of_x, *of_y; /* only their pairs are summed */
    flat_program program;
    flat_evaluator evaluator;
    arb_mat_struct *w;
    slong n, weights;
    slong *twin;
    arb_mat_t sums; /* by row: its share of each entry of the result */
    slong *failed;  /* by row: 1 + a column at which there is no derivative, or 0 */
} slopes_job;

/* Sets every `step`-th ball. Rationals may decide what balls cannot, as at the edge of a support. A
 * search, which gives the values, can do with either side of a corner. */
static bool find_slopes(arb_ptr res, slong step, flat_row *row, slong j, flat_motion *motions,
                        const slopes_job *job)
{
    const flat_program *p = &job->program;
    bool found = false;
    for (int exact = 0; exact < 2 && !found; exact++)
    {
        flat_row_run(row, j, exact);
        found = job->kernel->values || flat_row_is_smooth(row, motions);
        for (slong k = 0; found && k < job->kernel->parameter_count; k++)
        {
            flat_value_get_ball(res + k * step, flat_row_value(row, p->ops + p->derivatives[k]),
                                row->e->prec);
            found = arb_is_finite(res + k * step);
        }
    }
    return found;
}

static slong first_twin(const slopes_job *job, slong i, slong j)
{
    return job->twin ? job->twin[flat_triangle_cell(i, j)] : i * job->n + j;
}

/* The first pair at each distance takes the weights of the others, whose slopes stay zero. */
static void pool_twins(const slopes_job *job, arb_mat_t w)
{
    for (slong i = 0, n = job->n; i < n; i++)
        for (slong j = 0; j <= i; j++)
        {
            slong first = first_twin(job, i, j);
            arb_ptr sum = arb_mat_entry(w, first / n, first % n);
            if (first != i * n + j)
                arb_add(sum, sum, arb_mat_entry(w, i, j), job->evaluator.prec);
        }
}

/* The longest rows go first, so that the threads end together. */
static void sum_row(void *context, slong index)
{
    const slopes_job *job = context;
    slong length = job->n - index, i = length - 1, count = job->kernel->parameter_count;
    if (flat_operator_at(job->a, i) != job->of_x)
        return;
    arb_ptr slopes = flat_balls_new(count * length);
    flat_motion *motions = flat_alloc(job->program.value + 1, sizeof *motions);
    flat_row row;
    flat_row_init(&row, &job->evaluator, i);
    for (slong j = 0; j < length && !job->failed[i]; j++)
        if (flat_operator_at(job->a, j) == job->of_y && first_twin(job, i, j) == i * job->n + j &&
            !find_slopes(slopes + j, length, &row, j, motions, job))
            job->failed[i] = j + 1;
    for (slong cell = 0; cell < count * job->weights; cell++)
        arb_dot(arb_mat_entry(job->sums, i, cell), nullptr, 0,
                slopes + cell / job->weights * length, 1,
                arb_mat_entry(job->w + cell % job->weights, i, 0), 1, length, job->evaluator.prec);
    flat_row_clear(&row);
    flint_free(motions);
    flat_balls_free(slopes, count * length);
}

static flat_status no_slope_at(const flat_points *points, slong i, slong j, flat_error *err)
{
    char *x = flat_number_text(flat_points_at(points, i)),
         *y = flat_number_text(flat_points_at(points, j));
    const char *more = points->dim > 1 ? ", .." : "";
    flat_error_set(err,
                   "the kernel is not known to have a derivative in its parameters for the points "
                   "(%.40s%s) and (%.40s%s); move the parameters a little, or mark fewer",
                   x, more, y, more);
    flint_free(x);
    flint_free(y);
    return FLAT_UNDECIDED;
}

static flat_status add_pairs(arb_mat_t res, slopes_job job, const fmpq_t eps, slong prec,
                             flat_error *err)
{
    const flat_kernel *kernel = job.kernel;
    const flat_points *points = job.a->points;
    slong n = job.n, weights = job.weights, count = kernel->parameter_count;
    flat_status status =
        flat_program_init_movable(&job.program, kernel, points->dim, job.of_x, job.of_y, err);
    if (status != FLAT_OK)
    {
        flat_program_clear(&job.program);
        return status;
    }
    flat_program_derive(&job.program, count);
    job.failed = flat_alloc(n, sizeof(slong));
    arb_mat_init(job.sums, n, count * weights);
    flat_evaluator_init(&job.evaluator, &job.program, points, points, eps, kernel->values, prec);
    job.twin = job.a->by_point ? nullptr : flat_twins_new(kernel, &job.evaluator);
    for (slong c = 0; job.twin && c < weights; c++)
        pool_twins(&job, job.w + c);
    double cost = (double) (n * job.program.slots[FLAT_OF_BOTH]) * flat_product_cost(prec);
    status = flat_parallel_try(sum_row, &job, n, cost) ? FLAT_OK : FLAT_CANCELLED;
    for (slong i = 0; i < n && status == FLAT_OK; i++)
    {
        for (slong k = 0; k < count; k++)
            _arb_vec_add(arb_mat_entry(res, k, 0), arb_mat_entry(res, k, 0),
                         arb_mat_entry(job.sums, i, k * weights), weights, prec);
        if (job.failed[i])
            status = no_slope_at(points, i, job.failed[i] - 1, err);
    }
    flat_evaluator_clear(&job.evaluator);
    flat_program_clear(&job.program);
    arb_mat_clear(job.sums);
    flint_free(job.failed);
    flint_free(job.twin);
    return status;
}

/* Each operator among them once. Release with flint_free. */
static const flat_operator **list_operators(slong *count, const flat_functionals *a)
{
    const flat_operator **list = flat_alloc(a->points->count, sizeof(flat_operator *));
    *count = 0;
    for (slong i = 0; i < a->points->count; i++)
    {
        slong k = 0;
        while (k < *count && list[k] != flat_operator_at(a, i))
            k++;
        list[k] = flat_operator_at(a, i);
        *count += k == *count;
    }
    return list;
}

flat_status flat_kernel_weigh_slopes(arb_mat_t res, const flat_kernel *kernel,
                                     const flat_functionals *a, const fmpq_t eps, arb_mat_struct *w,
                                     slong prec, flat_error *err)
{
    slong count;
    const flat_operator **list = list_operators(&count, a);
    flat_status status = FLAT_OK;
    arb_mat_zero(res);
    for (slong pair = 0; kernel->parameter_count > 0 && pair < count * count && status == FLAT_OK;
         pair++)
        status = add_pairs(res,
                           (slopes_job){kernel, a, list[pair / count], list[pair % count], .w = w,
                                        .n = a->points->count, .weights = arb_mat_ncols(res)},
                           eps, prec, err);
    flint_free(list);
    return status;
}

typedef struct
{
    flat_elimination *res;
    const flat_functionals *a;
    flat_applied_program applied;
} series_job;

static void expand_row(void *context, slong i)
{
    const series_job *job = context;
    const flat_functionals *a = job->a;
    for (slong j = 0; j <= i && flat_operator_at(a, i) == job->applied.of_x; j++)
        if (flat_operator_at(a, j) == job->applied.of_y)
            flat_program_expand(flat_elimination_at(job->res, i, j), &job->applied.program, nullptr,
                                flat_points_at(a->points, i), flat_points_at(a->points, j),
                                job->res->contexts + i);
}

bool flat_kernel_expand_slopes(flat_elimination *res, const flat_kernel *kernel,
                               const flat_functionals *a, slong parameter)
{
    slong count;
    const flat_operator **list = list_operators(&count, a);
    bool found = true;
    for (slong pair = 0; pair < count * count && found; pair++)
    {
        series_job job = {res, a, {list[pair / count], list[pair % count]}};
        flat_program *p = &job.applied.program;
        res->context.failed |=
            flat_program_init_movable(p, kernel, a->points->dim, job.applied.of_x, job.applied.of_y,
                                      nullptr) != FLAT_OK ||
            !flat_program_derive_strictly(p, parameter);
        found = flat_elimination_for(res, expand_row, &job, a->points->count);
        flat_program_clear(p);
    }
    flint_free(list);
    return found;
}
