/* The limit of any kernel that has series in eps. Elimination gives K = L D L^T, where L tends to a
 * unit triangular matrix and the pivots fall in groups of one order. */
#include <math.h>

#include "core/driver.h"
#include "core/support.h"
#include "kernel/matrix.h"
#include "kernel/pair_series.h"
#include "limit/routes.h"
#include "series/elimination.h"

static constexpr int FIRST_ORDER = 3;

/* Each a few seconds, for short numbers and for long ones. */
static constexpr int MOST_SECONDS = 4;
static constexpr double MOST_WORK = 2e8;

typedef struct
{
    flat_limit *res;
    const flat_kernel *kernel;
    const flat_points *sites;
    const flat_functionals *observed;
    const fmpq *weights;
    const flat_eigen_goal *goal;
    slong rank, most_rank, order, zero_digits;
    bool *vanishes; /* by site: its row is zero at every eps */
    flat_pair_expander expander;
    flat_elimination e;
} pivots_job;

static void fill_row(void *context, slong i)
{
    pivots_job *job = context;
    const fmpq *x = flat_points_at(job->sites, i);
    const flat_functionals *a = job->observed;
    job->vanishes[i] = !a->by_point;
    for (slong j = 0; j < job->sites->count && (j <= i || job->vanishes[i]); j++)
    {
        flat_series *beyond = flat_series_new(1, job->e.contexts + i);
        flat_series *entry = j <= i ? flat_elimination_at(&job->e, i, j) : beyond;
        if (a->by_point)
            a->kind->series(entry, &job->expander, a, i, a, j, job->e.contexts + i);
        else
            job->vanishes[i] &= flat_pair_expand(
                entry, &job->expander, x, flat_points_at(job->sites, j), job->e.contexts + i);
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
    const fmpq zero = {0, 1};
    for (slong step = 0; step < job->rank; step++)
        for (slong i = 0, k = e->pivots[step]; i < e->size; i++)
        {
            if (e->step_of[i] < step)
                continue;
            const flat_series *s = flat_elimination_at(e, i, k);
            const flat_term *next = s->terms, *end = s->terms + s->count;
            const fmpq *base = i == k ? s->terms->degree : &zero;
            if (i == k)
                arb_one(arb_mat_entry(l, step, i));
            else if (next < end && fmpq_is_zero(next->degree) && !next->logs)
                flat_value_get_ball(arb_mat_entry(l, step, i), &next->coefficient, e->context.prec);
            next += i == k || !arb_is_zero(arb_mat_entry(l, step, i));
            double gap = flat_rational_gap(next < end ? next->degree : s->order, base);
            job->e.context.too_short |= gap <= 0 && next == end;
            job->e.context.failed |= gap <= 0 && next < end;
            *rate = fmin(*rate, gap);
        }
    return *rate > 0;
}

static void take_pivots(flat_columns *c, const pivots_job *job)
{
    const flat_elimination *e = &job->e;
    for (slong step = 0; step < job->rank; step++)
    {
        const flat_term *term = flat_elimination_at(e, e->pivots[step], e->pivots[step])->terms;
        flat_value_get_ball(c->pivots + step, &term->coefficient, e->context.prec);
        fmpq_set(c->exponents + step, term->degree);
    }
}

/* Where it declines, the series context tells whether a higher order may help. */
static flat_status try_pivots(void *context, slong prec, slong *missing, flat_error *err)
{
    pivots_job *job = context;
    slong n = job->sites->count;
    flat_status status = FLAT_DECLINED;
    flat_columns c;
    flat_elimination_init(&job->e, n, n, n, job->order, prec, MOST_SECONDS);
    flat_pair_expander_init(&job->expander, job->kernel, job->sites->dim, &job->e.context);
    flat_pair_expander_prepare(&job->expander, job->observed, job->observed);

    bool eliminated = flat_elimination_for(&job->e, fill_row, job, n) &&
                      flat_elimination_run(&job->e, job->rank = bound_rank(job));
    flat_columns_init(&c, job->rank, n);
    job->res->rate = 2;
    if (eliminated && take_limit(c.l, &job->res->rate, job))
    {
        take_pivots(&c, job);
        status = flat_limit_of_columns(job->res, &c, job->weights, job->goal, job->e.context.prec,
                                       missing, err);
    }
    job->res->assumed = job->e.context.assumed;
    flat_columns_clear(&c);
    flat_pair_expander_clear(&job->expander);
    flat_elimination_clear(&job->e);
    return status == FLAT_UNDECIDED && flat_gives_up(prec, job->zero_digits) ? FLAT_DECLINED
                                                                             : status;
}

/* Elimination takes n^3 products of series, and an entry may take a product for each order. */
static bool affordable(double n, double order)
{
    return n * n * order * order * (n + 2 * order) <= MOST_WORK;
}

static flat_status plan(flat_expansion *, flat_error *)
{
    return FLAT_OK;
}

static flat_status eigenvalues(flat_limit *res, const flat_expansion *e, const fmpq *weights,
                               const flat_eigen_goal *goal, flat_error *err)
{
    const flat_points *sites = e->sites;
    double n = (double) sites->count;
    /* Irrational coefficients are balls throughout, and each step of the elimination widens them.
     */
    slong lost = goal->bits + flat_tie_bits(goal->digits) + 32 * sites->count + 1024;
    flat_traits traits = flat_observed_traits(e->kernel, &e->observed);
    pivots_job job = {res,
                      e->kernel,
                      sites,
                      &e->observed,
                      weights,
                      goal,
                      .most_rank = sites->count,
                      .zero_digits = flat_zero_digits_of_bits(goal->bits, goal->digits, lost)};
    flat_status status = FLAT_DECLINED;
    bool too_short = true;
    job.vanishes = flat_alloc(sites->count, sizeof(bool));
    for (job.order = FIRST_ORDER; too_short && affordable(n, (double) job.order);
         job.order += job.order / 2 + 2)
    {
        if (job.order == FIRST_ORDER && !traits.nonsingular)
            job.most_rank =
                FLINT_MIN(traits.max_rank, e->observed.by_point
                                               ? sites->count
                                               : flat_kernel_class_rank(e->kernel, sites, nullptr));
        status = flat_climb(try_pivots, &job, goal->bits + lost, n * n * (double) job.order, err);
        too_short = status == FLAT_DECLINED && job.e.context.too_short && !job.e.context.failed;
    }
    flint_free(job.vanishes);
    res->checked = 0;
    if (status != FLAT_DECLINED)
        return status;
    return FLAT_FAIL(
        err, status,
        too_short || job.e.seconds < 0
            ? "its series in eps show no pivot within the order that this many points allow"
            : "the kernel has no series in powers of eps that can be eliminated");
}

const flat_route flat_by_series = {"series",
                                   plan,
                                   eigenvalues,
                                   flat_list_by_eigenvalues,
                                   &flat_eigenvector_functions,
                                   &flat_eigenvector_functions,
                                   "fit on the limiting eigenvectors",
                                   .scattered = true,
                                   .takes_operators = true};
