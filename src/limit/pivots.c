/* The limit of any kernel that has series in eps. Elimination gives K = L D L^T, where L tends to a
 * unit triangular matrix and the pivots fall in groups of one order. With Q what Gram-Schmidt makes
 * of L's limit and R = Q^T L, a group's eigenvalues are those of its block of R, times its pivots,
 * times that block's transpose. */
#include <math.h>

#include "kernel/matrix.h"
#include "kernel/pair_series.h"
#include "limit/elimination.h"
#include "limit/terms.h"
#include "linalg/balls.h"
#include "linalg/eigensolver.h"
#include "number/driver.h"
#include "number/support.h"

#define FIRST_ORDER 3

/* A few seconds. */
#define MOST_WORK 2e8

typedef struct
{
    flat_limit *res;
    const flat_kernel *kernel;
    const flat_points *sites;
    const fmpq *weights;
    const flat_eigen_goal *goal;
    slong rank, most_rank, order, most_prec;
    bool *vanishes; /* by site: its row is zero at every eps */
    flat_pair_expander expander;
    flat_elimination e;
} pivots_job;

static void fill_row(void *context, slong i)
{
    pivots_job *job = context;
    const fmpq *x = flat_points_at(job->sites, i);
    job->vanishes[i] = true;
    for (slong j = 0; j < job->sites->count && (j <= i || job->vanishes[i]); j++)
    {
        flat_series *beyond = flat_series_new(1, job->e.contexts + i);
        flat_series *entry = j <= i ? flat_elimination_at(&job->e, i, j) : beyond;
        job->vanishes[i] &= flat_pair_expand(entry, &job->expander, x,
                                             flat_points_at(job->sites, j), job->e.contexts + i);
        flat_series_find_leading(entry, job->e.contexts + i);
        flat_series_free(beyond, 1);
    }
}

static slong bound_rank(const pivots_job *job)
{
    slong rank = job->sites->count;
    for (slong i = 0; i < job->sites->count; i++)
        rank -= job->vanishes[i];
    return FLINT_MIN(rank, job->most_rank);
}

/* The limit of L, a row for each pivot. Lowers *rate to the order of the error in it and in the
 * pivots. False if L is not known to converge. */
static bool take_limit(arb_mat_t l, double *rate, pivots_job *job)
{
    const flat_elimination *e = &job->e;
    for (slong step = 0; step < job->rank; step++)
        for (slong i = 0, k = e->pivots[step]; i < e->size; i++)
        {
            if (e->step_of[i] < step)
                continue;
            const flat_series *s = flat_elimination_at(e, i, k);
            const flat_term *next = s->terms, *end = s->terms + s->count;
            double base = i == k ? fmpq_get_d(s->terms->degree) : 0;
            if (i == k)
                arb_one(arb_mat_entry(l, step, i));
            else if (next < end && fmpq_is_zero(next->degree) && !next->logs)
                flat_value_get_ball(arb_mat_entry(l, step, i), &next->coefficient, e->context.prec);
            next += i == k || !arb_is_zero(arb_mat_entry(l, step, i));
            double gap = fmpq_get_d(next < end ? next->degree : s->order) - base;
            job->e.context.too_short |= gap <= 0 && next == end;
            job->e.context.failed |= gap <= 0 && next < end;
            *rate = fmin(*rate, gap);
        }
    return *rate > 0;
}

static const flat_term *pivot_term(const pivots_job *job, slong step)
{
    return flat_elimination_at(&job->e, job->e.pivots[step], job->e.pivots[step])->terms;
}

static flat_status solve_group(const pivots_job *job, const arb_mat_t q, const arb_mat_t l,
                               slong first, slong end, slong *missing, flat_error *err)
{
    slong size = end - first, n = job->sites->count, prec = job->e.context.prec;
    arb_mat_t own[2], r, weighted, block;
    flat_eigen group;
    arb_mat_window_init(own[0], q, first, 0, end, n);
    arb_mat_window_init(own[1], l, first, 0, end, n);
    arb_mat_init(r, size, size);
    arb_mat_init(weighted, size, size);
    arb_mat_init(block, size, size);
    flat_eigen_init(&group);
    flat_balls_mul(r, own[0], own[1], prec);
    for (slong cell = 0; cell < size * size; cell++)
    {
        arb_ptr entry = arb_mat_entry(weighted, cell / size, cell % size);
        flat_value_get_ball(entry, &pivot_term(job, first + cell % size)->coefficient, prec);
        arb_mul(entry, entry, arb_mat_entry(r, cell / size, cell % size), prec);
    }
    flat_balls_mul(block, weighted, r, prec);
    flat_status status = flat_eigen_solve_balls(&group, block, size, job->goal, missing, err);
    for (slong i = 0; status == FLAT_OK && i < size; i++)
    {
        arb_set(job->res->terms.values + first + i, group.values + i);
        fmpq_set(job->res->exponents + first + i, pivot_term(job, first)->degree);
        for (slong j = 0; job->goal->vectors && j < size; j++)
            _arb_vec_scalar_addmul(arb_mat_entry(job->res->terms.vectors, first + i, 0),
                                   arb_mat_entry(own[0], j, 0), n,
                                   arb_mat_entry(group.vectors, i, j), job->goal->bits + 64);
    }
    flat_eigen_clear(&group);
    arb_mat_window_clear(own[0]);
    arb_mat_window_clear(own[1]);
    arb_mat_clear(r);
    arb_mat_clear(weighted);
    arb_mat_clear(block);
    return status;
}

static flat_status solve_groups(const pivots_job *job, arb_mat_t l, slong *missing, flat_error *err)
{
    slong n = job->sites->count, prec = job->e.context.prec;
    arb_mat_t q;
    arb_t root;
    arb_mat_init(q, job->rank, n);
    arb_init(root);
    for (slong i = 0; i < n; i++)
    {
        arb_set_fmpq(root, job->weights + i, prec);
        arb_sqrt(root, root, prec);
        for (slong step = 0; step < job->rank; step++)
            arb_mul(arb_mat_entry(l, step, i), arb_mat_entry(l, step, i), root, prec);
    }
    arb_mat_set(q, l);
    flat_status status = flat_balls_orthonormalise(q, prec) ? FLAT_OK : FLAT_UNDECIDED;
    flat_limit_reset(job->res, n, job->goal->vectors);
    for (slong first = 0, end = 1; first < job->rank && status == FLAT_OK; first = end++)
    {
        while (end < job->rank &&
               fmpq_equal(pivot_term(job, end)->degree, pivot_term(job, first)->degree))
            end++;
        double gap = end < job->rank ? fmpq_get_d(pivot_term(job, end)->degree) -
                                           fmpq_get_d(pivot_term(job, first)->degree)
                                     : INFINITY;
        job->res->rate = fmin(job->res->rate, gap);
        status = gap > 0 ? solve_group(job, q, l, first, end, missing, err) : FLAT_NO_ANSWER;
    }
    arb_mat_clear(q);
    arb_clear(root);
    return status;
}

/* FLAT_NO_ANSWER, with too_short set in the context, asks for a higher order. */
static flat_status try_pivots(void *context, slong prec, slong *missing, flat_error *err)
{
    pivots_job *job = context;
    slong n = job->sites->count;
    flat_status status = FLAT_NO_ANSWER;
    arb_mat_t l;
    flat_elimination_init(&job->e, n, n, n, job->order, prec);
    flat_pair_expander_init(&job->expander, job->kernel, job->sites->dim, &job->e.context);
    job->e.context.failed |= prec > job->most_prec;
    bool eliminated = flat_elimination_for(&job->e, fill_row, job, n) &&
                      flat_elimination_run(&job->e, job->rank = bound_rank(job));
    arb_mat_init(l, job->rank, n);
    job->res->rate = 2;
    if (eliminated && take_limit(l, &job->res->rate, job))
        status = solve_groups(job, l, missing, err);
    job->res->assumed = job->e.context.assumed;
    arb_mat_clear(l);
    flat_pair_expander_clear(&job->expander);
    flat_elimination_clear(&job->e);
    return status;
}

/* Elimination takes n^3 products of series, and an entry may take a product for each order. */
static bool affordable(double n, double order)
{
    return n * n * order * order * (n + 2 * order) <= MOST_WORK;
}

flat_status flat_limit_by_pivots(flat_limit *res, const flat_kernel *kernel,
                                 const flat_points *sites, const fmpq *weights,
                                 const flat_eigen_goal *goal, flat_error *err)
{
    double n = (double) sites->count;
    slong prec = 2 * goal->bits + flat_tie_bits(goal->digits) + 32 * sites->count + 1024;
    flat_traits traits = flat_kernel_traits(kernel, sites->dim);
    pivots_job job = {
        res, kernel, sites, weights, goal, .most_rank = sites->count, .most_prec = 8 * prec};
    flat_status status = FLAT_NO_ANSWER;
    job.vanishes = flat_alloc(sites->count, sizeof(bool));
    job.e.context.too_short = true;
    for (job.order = FIRST_ORDER; status == FLAT_NO_ANSWER && job.e.context.too_short &&
                                  !job.e.context.failed && affordable(n, (double) job.order);
         job.order += job.order / 2 + 2)
    {
        if (job.order == FIRST_ORDER && !traits.nonsingular)
            job.most_rank = FLINT_MIN(traits.max_rank, flat_kernel_class_rank(kernel, sites, NULL));
        status = flat_climb(try_pivots, &job, prec, n * n * (double) job.order, err);
    }
    flint_free(job.vanishes);
    res->regularity = -1;
    res->unisolvent = false;
    res->checked = 0;
    if (status != FLAT_NO_ANSWER)
        return status;
    return FLAT_FAIL(
        err, status,
        job.e.context.too_short && !job.e.context.failed
            ? "its series in eps show no pivot within the order that this many points allow"
            : "the kernel has no series in powers of eps that can be eliminated");
}
