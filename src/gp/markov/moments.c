/* The posterior at targets. A derivative that the state holds costs a few steps. Any other target,
 * and any pair, takes a solve with all the sites. */
#include "gp/markov/moments.h"

#include <stdlib.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/markov/solve.h"
#include "linalg/balls.h"

/* The entries of the vectors that are held at once, unless pairs are wanted. */
#define BLOCK_ENTRIES (WORD(1) << 20)

typedef struct
{
    slong before, index;
} placed_target;

typedef struct
{
    flat_target_moments *res;
    const flat_passes *s;
    const flat_functionals *targets;
    placed_target *order;
} targets_job;

static int compare_places(const void *a, const void *b)
{
    slong x = ((const placed_target *) a)->before, y = ((const placed_target *) b)->before;
    return (x > y) - (x < y);
}

/* Whether the target is a function of the state at its point. */
static bool reads_state(const flat_chain *c, const flat_functionals *targets, slong i)
{
    const flat_operator *op = flat_operator_at(targets, i);
    return (!op || (op->count > 0 && op->order < c->smoothness)) &&
           !(c->process && c->process->half_line && fmpq_sgn(targets->points->x + i) < 0);
}

static void target_row(arb_ptr res, const flat_chain *c, const flat_operator *op, const fmpq_t x)
{
    if (!op)
    {
        flat_chain_read(res, c, x, 0);
        return;
    }
    arb_ptr row = flat_balls_new(c->size);
    flat_value coefficient;
    flat_value_init(&coefficient);
    _arb_vec_zero(res, c->size);
    for (const flat_operator_term *term = op->terms; term < op->terms + op->count; term++)
    {
        flat_formula_value(&coefficient, term->coefficient, x, c->prec);
        flat_chain_read(row, c, x, term->exponents[0]);
        _arb_vec_scalar_addmul(res, row, c->size, flat_value_blur(&coefficient, c->prec), c->prec);
    }
    flat_value_clear(&coefficient);
    flat_balls_free(row, c->size);
}

/* Without free functions, the states at a point's two neighbours explain at most 2 |row| (|B| +
 * |B'|) of it. So a mean far from the sites keeps its relative accuracy. */
static void bound_explained(mag_t res, const flat_visitor *v, arb_srcptr row)
{
    slong size = v->s->chain.size;
    _arb_vec_get_mag(res, row, size);
    mag_mul_ui(res, res, 2 * (ulong) size);
    mag_mul(res, res, v->linked);
}

static void find_moments(void *context, slong batch)
{
    const targets_job *job = context;
    const flat_chain *c = &job->s->chain;
    arb_ptr row = flat_balls_new(c->size + 1), variance = row + c->size;
    flat_visitor v;
    mag_t explained;
    flat_visitor_init(&v, job->s);
    mag_init(explained);
    for (slong k = batch * FLAT_BATCH;
         k < FLINT_MIN((batch + 1) * FLAT_BATCH, job->targets->points->count); k++)
    {
        slong i = job->order[k].index;
        const fmpq *x = job->targets->points->x + i;
        bool between = flat_visit_point(&v, x, job->order[k].before);
        target_row(row, c, flat_operator_at(job->targets, i), x);
        bound_explained(explained, &v, row);
        flat_kalman_read(arb_mat_entry(job->res->means, i, 0), variance, &v.filter, row,
                         job->s->energy, between && c->size == c->proper ? explained : nullptr);
        if (!arb_mat_is_empty(job->res->variances))
            arb_swap(arb_mat_entry(job->res->variances, i, 0), variance);
    }
    mag_clear(explained);
    flat_visitor_clear(&v);
    flat_balls_free(row, c->size + 1);
}

static flat_status from_states(flat_target_moments *res, const flat_factorisation *f,
                               const flat_functionals *targets, flat_error *err)
{
    const flat_passes *s = f->state;
    slong count = targets->points->count;
    flat_status status = flat_functionals_check(targets, f->prec, err);
    if (status != FLAT_OK)
        return status;
    targets_job job = {res, s, targets, flat_alloc(count, sizeof(placed_target))};
    for (slong i = 0; i < count; i++)
        job.order[i] = (placed_target){flat_sites_before(&s->chain, targets->points->x + i), i};
    qsort(job.order, (size_t) count, sizeof *job.order, compare_places);
    bool done = flat_parallel_try(find_moments, &job, (count - 1) / FLAT_BATCH + 1,
                                  3 * FLAT_BATCH *
                                      flat_step_nanoseconds(&s->chain, s->chain.columns, f->prec));
    flint_free(job.order);
    return done ? FLAT_OK : FLAT_CANCELLED;
}

/* Initialises res with a row for each response: f's solution, which may have been left open. */
static flat_status whole_solution(arb_mat_t res, const flat_factorisation *f, flat_error *err)
{
    const flat_observations *o = f->model->o;
    arb_mat_t y;
    arb_mat_init(res, o->columns, arb_mat_nrows(f->solution));
    arb_mat_transpose(res, f->solution);
    if (!f->demand.sites || !f->demand.means_only)
        return FLAT_OK;
    arb_mat_init(y, o->columns, arb_mat_nrows(f->solution));
    for (slong cell = 0; cell < o->n * o->columns; cell++)
        flat_value_get_ball(arb_mat_entry(y, cell % o->columns, cell / o->columns),
                            f->responses.mean + cell, f->prec);
    flat_status status = flat_markov_apply(res, f, y, err);
    arb_mat_clear(y);
    return status;
}

static bool wants_pairs(const flat_target_moments *res)
{
    return !arb_mat_is_empty(res->covariance) || !arb_mat_is_empty(res->weights);
}

/* For the targets from `first` on, which are all of them if pairs are wanted. */
static flat_status explain(flat_target_moments *res, slong first, const flat_factorisation *f,
                           const arb_mat_t vectors, flat_error *err)
{
    slong count = arb_mat_nrows(vectors), size = arb_mat_ncols(vectors);
    arb_mat_t solved;
    arb_mat_init(solved, count, size);
    flat_status status = flat_markov_apply(solved, f, vectors, err);
    if (!arb_mat_is_empty(res->covariance))
        flat_balls_mul(res->covariance, vectors, solved, f->prec);
    for (slong i = 0; i < count; i++)
    {
        if (!arb_mat_is_empty(res->variances))
            arb_dot(arb_mat_entry(res->variances, first + i, 0), nullptr, 0,
                    arb_mat_entry(vectors, i, 0), 1, arb_mat_entry(solved, i, 0), 1, size, f->prec);
        if (!arb_mat_is_empty(res->weights))
            _arb_vec_swap(arb_mat_entry(res->weights, i, 0), arb_mat_entry(solved, i, 0),
                          f->model->o->n);
    }
    arb_mat_clear(solved);
    return status;
}

/* A derivative that the paths lack has no variance to explain. */
static bool needs_solves(const flat_target_moments *res, flat_model *part,
                         const flat_functionals *targets, slong prec)
{
    bool needed = !arb_mat_is_empty(res->variances);
    if (wants_pairs(res) || !needed || targets->kind != &flat_derivatives)
        return needed || wants_pairs(res);
    arb_mat_t prior;
    arb_mat_init(prior, targets->points->count, 1);
    needed = flat_model_covariance(prior, part, targets, nullptr, prec, nullptr) != FLAT_OK;
    for (slong i = 0; i < targets->points->count; i++)
        needed |= arb_is_finite(arb_mat_entry(prior, i, 0)) != 0;
    arb_mat_clear(prior);
    return needed;
}

static flat_status from_vectors(flat_target_moments *res, const flat_factorisation *f,
                                flat_model *part, const flat_functionals *targets, flat_error *err)
{
    slong count = targets->points->count, size = arb_mat_nrows(f->solution);
    slong rows = wants_pairs(res) ? count : FLINT_MAX(BLOCK_ENTRIES / size, 2);
    bool solves = needs_solves(res, part, targets, f->prec);
    arb_mat_t solution;
    flat_leave_open(res->variances);
    flat_status status = whole_solution(solution, f, err);
    for (slong first = 0; first < count && status == FLAT_OK; first += rows)
    {
        flat_points points;
        flat_functionals block =
            flat_functionals_window(&points, targets, first, FLINT_MIN(rows, count - first));
        arb_mat_t vectors;
        arb_mat_init(vectors, points.count, size);
        status = flat_cancelled() ? FLAT_CANCELLED
                                  : flat_model_rows(vectors, part, &block, f->prec, err);
        for (slong i = 0; i < points.count; i++)
            for (slong k = 0; k < arb_mat_ncols(res->means); k++)
                arb_dot(arb_mat_entry(res->means, first + i, k), nullptr, 0,
                        arb_mat_entry(vectors, i, 0), 1, arb_mat_entry(solution, k, 0), 1, size,
                        f->prec);
        if (status == FLAT_OK && solves)
            status = explain(res, first, f, vectors, err);
        arb_mat_clear(vectors);
    }
    arb_mat_clear(solution);
    return status == FLAT_OK ? flat_moments_from_explained(res, part, targets, f->prec, err)
                             : status;
}

flat_status flat_markov_moments(flat_target_moments *res, const flat_factorisation *f,
                                flat_model *part, const flat_functionals *targets, flat_error *err)
{
    bool in_state = part == f->model && !wants_pairs(res);
    for (slong i = 0; i < targets->points->count && in_state; i++)
        in_state = reads_state(&((const flat_passes *) f->state)->chain, targets, i);
    if (in_state)
        return from_states(res, f, targets, err);
    flat_demand solves = f->demand;
    solves.targets = targets->points->count;
    solves.pairs = true;
    if (!f->forced && flat_dense_method.estimate(f->model, &solves).nanoseconds <
                          f->method->estimate(f->model, &solves).nanoseconds)
        return FLAT_DECLINED;
    return from_vectors(res, f, part, targets, err);
}
