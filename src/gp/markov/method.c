/* The method for Markov processes on a line, in time and memory proportional to the sites. */
#include <math.h>
#include <stdlib.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/factorisation.h"
#include "gp/markov/passes.h"

/* Sites or targets in one task. */
#define BATCH ((slong) 8 * FLAT_STRETCH)

static double step_nanoseconds(const flat_chain *c, slong bits)
{
    double d = (double) c->size, width = d + (double) c->columns;
    return (20 + 3 * d * d * width) * (30 + flat_product_cost(bits));
}

/* The booked errors grow with n and with the precision of the data in units of the reach. */
static slong approx_lost_bits(const flat_chain *c, const flat_demand *demand)
{
    const flat_observations *o = c->model->o;
    slong count = (slong) FLINT_BIT_COUNT((ulong) c->n);
    if (c->process || !c->model->noisy || o->exact_sites > 0)
        return 2 * demand->lost_bits - 3 * count;
    double least = INFINITY;
    for (slong site = 0; site < c->n; site++)
        least = fmin(least, flat_rational_approx_log2(o->pooled + site));
    double span = log2(flat_rational_gap(flat_chain_point(c, c->n - 1), flat_chain_point(c, 0)));
    double signal =
        flat_ball_approx_log2(c->diffusion) + (double) (2 * c->spline - 1) * span - least;
    return (slong) fmin(fabs(signal), 1e15) + 2 * count + 6 * (c->size - 2);
}

static flat_estimate estimate(const flat_model *model, const flat_demand *demand)
{
    flat_chain c;
    flat_estimate e = {INFINITY};
    if (flat_chain_init(&c, model, 128) == FLAT_OK && !demand->pairs && !demand->inverse)
    {
        double n = (double) c.n, width = (double) (c.size + c.columns);
        e.lost_bits = FLINT_MAX(approx_lost_bits(&c, demand), 0);
        e.nanoseconds = (5 * n + 3 * (double) demand->targets) *
                        step_nanoseconds(&c, flat_digits_to_bits(demand->digits) + e.lost_bits);
        e.numbers = n * (2 * width * width / FLAT_STRETCH + 4 * (double) (c.columns + 1));
    }
    flat_chain_clear(&c);
    return e;
}

typedef struct
{
    flat_factorisation *f;
    bool *wanted; /* by site; NULL for all */
} sites_job;

static void solve_sites(void *context, slong batch)
{
    const sites_job *job = context;
    flat_factorisation *f = job->f;
    const flat_passes *s = f->state;
    flat_visitor v;
    flat_visitor_init(&v, s);
    for (slong place = batch * BATCH; place < FLINT_MIN((batch + 1) * BATCH, s->chain.n); place++)
    {
        slong site = flat_chain_site(&s->chain, place);
        if (job->wanted && !job->wanted[site])
            continue;
        flat_visit_site(&v, place);
        flat_kalman_leave_out(arb_mat_entry(f->solution, site, 0), f->precision + site, &v.filter,
                              place, s->energy);
    }
    flat_visitor_clear(&v);
}

static bool solve_wanted_sites(flat_factorisation *f)
{
    const flat_chain *c = &((const flat_passes *) f->state)->chain;
    sites_job job = {f, f->demand.sites ? flat_alloc(c->n, sizeof(bool)) : NULL};
    for (slong i = 0; job.wanted && i < f->demand.targets; i++)
        if (f->demand.sites[i] >= 0)
            job.wanted[f->demand.sites[i]] = true;
    bool done = flat_parallel_try(solve_sites, &job, (c->n - 1) / BATCH + 1,
                                  3 * BATCH * step_nanoseconds(c, c->prec));
    flint_free(job.wanted);
    return done;
}

static void visit_end(flat_visitor *v, slong place)
{
    flat_visit_point(v, flat_chain_point(&v->s->chain, place), place);
}

/* Beyond each end a spline is a polynomial: the free one plus or minus the same sum of powers. */
static void solve_free(flat_factorisation *f, flat_visitor *v)
{
    const flat_chain *c = &v->s->chain;
    arb_ptr row = flat_balls_new(c->size + c->columns + 1), means = row + c->size,
            variance = means + c->columns;
    for (slong place = 0; place < c->n; place += c->n - 1)
    {
        visit_end(v, place);
        for (slong k = 0; k < f->model->free; k++)
        {
            arb_ptr res = arb_mat_entry(f->solution, c->n + k, 0);
            flat_chain_coefficient(row, c, flat_chain_point(c, place), k);
            flat_kalman_read(means, variance, &v->filter, row, v->s->energy, NULL);
            _arb_vec_scalar_mul_2exp_si(place ? means : res, means, c->columns, -1);
            if (place)
                _arb_vec_add(res, res, means, c->columns, c->prec);
        }
    }
    flat_balls_free(row, c->size + c->columns + 1);
}

static flat_status factor(flat_factorisation *f, slong *missing, flat_error *err)
{
    flat_passes *s = f->state = flat_alloc(1, sizeof *s);
    flat_status status = flat_chain_init(&s->chain, f->model, f->prec);
    if (status == FLAT_OK && f->model->cut)
        status = flat_cut_prepare(f->model->cut, f->prec, err);
    if (status != FLAT_OK)
        return status;
    flat_chain_observe(&s->chain, &f->responses);
    if (!flat_passes_run(s))
        return FLAT_CANCELLED;

    flat_visitor v;
    flat_visitor_init(&v, s);
    visit_end(&v, 0);
    bool proved = flat_kalman_total(s->energy, f->quadratic, f->logdet, &v.filter);
    if (!proved && mag_is_finite(v.filter.joined->booked))
        *missing = FLINT_MIN(flat_mag_exponent(v.filter.joined->booked), f->prec) +
                   flat_digits_to_bits(f->demand.digits);
    flat_leave_open(f->solution);
    if (proved)
        solve_free(f, &v);
    flat_visitor_clear(&v);
    f->negatives = f->model->free;
    if (!proved)
        return FLAT_UNDECIDED;
    return solve_wanted_sites(f) ? FLAT_OK : FLAT_CANCELLED;
}

/* The covariance of the trend's coefficients, from the variances of their sums and differences. */
static flat_status corner(arb_mat_t res, const flat_factorisation *f)
{
    const flat_passes *s = f->state;
    const flat_chain *c = &s->chain;
    slong free = f->model->free, d = c->size;
    if (c->spline || arb_mat_ncols(res) > free)
        return FLAT_DECLINED;
    arb_ptr rows = flat_balls_new((free + 1) * d + c->columns + 1), row = rows + free * d,
            means = row + d, variance = means + c->columns;
    flat_visitor v;
    flat_visitor_init(&v, s);
    visit_end(&v, 0);
    for (slong k = 0; k < free; k++)
        flat_chain_coefficient(rows + k * d, c, flat_chain_point(c, 0), k);
    for (slong cell = 0; cell < free * free; cell++)
    {
        arb_ptr entry = arb_mat_entry(res, cell / free, cell % free);
        _arb_vec_sub(row, rows + cell / free * d, rows + cell % free * d, d, c->prec);
        flat_kalman_read(means, entry, &v.filter, row, s->energy, NULL);
        _arb_vec_add(row, rows + cell / free * d, rows + cell % free * d, d, c->prec);
        flat_kalman_read(means, variance, &v.filter, row, s->energy, NULL);
        arb_sub(entry, entry, variance, c->prec);
        arb_mul_2exp_si(entry, entry, -2);
    }
    flat_visitor_clear(&v);
    flat_balls_free(rows, (free + 1) * d + c->columns + 1);
    return FLAT_OK;
}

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
    for (slong k = batch * BATCH; k < FLINT_MIN((batch + 1) * BATCH, job->targets->points->count);
         k++)
    {
        slong i = job->order[k].index;
        const fmpq *x = job->targets->points->x + i;
        bool between = flat_visit_point(&v, x, job->order[k].before);
        target_row(row, c, flat_operator_at(job->targets, i), x);
        bound_explained(explained, &v, row);
        flat_kalman_read(arb_mat_entry(job->res->means, i, 0), variance, &v.filter, row,
                         job->s->energy, between && c->size == c->proper ? explained : NULL);
        if (!arb_mat_is_empty(job->res->variances))
            arb_swap(arb_mat_entry(job->res->variances, i, 0), variance);
    }
    mag_clear(explained);
    flat_visitor_clear(&v);
    flat_balls_free(row, c->size + 1);
}

static flat_status moments(flat_target_moments *res, const flat_factorisation *f, flat_model *part,
                           const flat_functionals *targets, flat_error *err)
{
    const flat_passes *s = f->state;
    slong count = targets->points->count;
    bool serves =
        part == f->model && arb_mat_is_empty(res->covariance) && arb_mat_is_empty(res->weights);
    for (slong i = 0; i < count && serves; i++)
        serves = reads_state(&s->chain, targets, i);
    flat_status status = serves ? flat_functionals_check(targets, f->prec, err) : FLAT_DECLINED;
    if (status != FLAT_OK)
        return status;
    targets_job job = {res, s, targets, flat_alloc(count, sizeof(placed_target))};
    for (slong i = 0; i < count; i++)
        job.order[i] = (placed_target){flat_sites_before(&s->chain, targets->points->x + i), i};
    qsort(job.order, (size_t) count, sizeof *job.order, compare_places);
    bool done = flat_parallel_try(find_moments, &job, (count - 1) / BATCH + 1,
                                  3 * BATCH * step_nanoseconds(&s->chain, f->prec));
    flint_free(job.order);
    return done ? FLAT_OK : FLAT_CANCELLED;
}

static void release(void *state)
{
    flat_passes_clear(state);
    flint_free(state);
}

const flat_method flat_markov_method = {"Markov", estimate, factor, moments, NULL, corner, release};
