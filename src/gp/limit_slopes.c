/* How a limit's model moves with the kernel's parameters. The trend is projected out of K, and its
 * free groups are eliminated in series: K = L diag(D, R) L^T, where R / eps^e tends to the model's
 * process. The same steps turn a derivative of K into X = L^-1 dK L^-T. docs/theory.md shows that
 * only X_kk / D_k and the last block of X / eps^e then count, given the orders that are checked
 * here. */
#include <flint/fmpq_mat.h>
#include <math.h>

#include "core/room.h"
#include "core/support.h"
#include "gp/gradient.h"
#include "kernel/slopes.h"

static constexpr int MOST_TRIES = 3;
static constexpr int MOST_SECONDS =
    10; /* for the elimination; each parameter takes about twice that */
static constexpr int BITS_PER_STEP = 32;

typedef struct
{
    const flat_posterior *p;
    const fmpq *exponent; /* e */
    slong n, steps;
    fmpq_mat_t trend; /* a basis of it on the sites, in reduced echelon form */
    flat_pair_expander expander;
    flat_elimination k, x;
} slopes_job;

typedef struct
{
    flat_elimination *a;
    flat_series *m, *u;
} congruence;

static void change_row(void *context, slong i)
{
    const congruence *c = context;
    for (slong j = 0; j <= i; j++)
    {
        flat_series *entry = flat_elimination_at(c->a, i, j);
        flat_series_submul(entry, c->m + i, c->u + j, c->a->contexts + i);
        flat_series_submul(entry, c->u + i, c->m + j, c->a->contexts + i);
    }
}

/* Subtracts m_i times row and column k from each row and column i. */
static bool subtract_multiples(flat_elimination *a, slong k, flat_series *m)
{
    congruence c = {a, m, flat_series_new(a->size + 1, &a->context)};
    flat_series *half = c.u + a->size;
    flat_value factor;
    flat_value_init(&factor);
    flat_value_set_fraction(&factor, 1, 2);
    flat_series_scale(half, flat_elimination_at(a, k, k), &factor, &a->context);
    for (slong i = 0; i < a->size; i++)
    {
        flat_series_set(c.u + i, flat_elimination_at(a, i, k), &a->context);
        flat_series_submul(c.u + i, m + i, half, &a->context);
    }
    bool done = flat_elimination_for(a, change_row, &c, a->size);
    flat_series_free(c.u, a->size + 1);
    flat_value_clear(&factor);
    return done;
}

/* Leaves zeros at as many sites as the trend has monomials. */
static bool project_trend(flat_elimination *a, const slopes_job *job)
{
    bool done = true;
    flat_value value;
    flat_value_init(&value);
    for (slong row = 0, k = 0; row < fmpq_mat_nrows(job->trend) && done; row++)
    {
        flat_series *m = flat_series_new(job->n, &a->context);
        while (fmpq_is_zero(fmpq_mat_entry(job->trend, row, k)))
            k++;
        for (slong i = k + 1; i < job->n; i++)
        {
            flat_value_set_rational(&value, fmpq_mat_entry(job->trend, row, i));
            flat_series_monomial(m + i, &value, 0, &a->context);
        }
        done = subtract_multiples(a, k, m);
        for (slong i = 0; i < job->n; i++)
            flat_series_set(flat_elimination_at(a, i, k), m + k, &a->context);
        flat_series_free(m, job->n);
    }
    flat_value_clear(&value);
    return done;
}

/* Sets res, unless it is NULL, to the limit of s / eps^degree. The context fails if there is none,
 * or if it is not zero though it `must_vanish`. Only the terms that would spoil it need to be told
 * from zero, so irrational ones that cancel further on cost no assumption. */
static void take_limit(arb_t res, const flat_series *s, const fmpq_t degree, bool must_vanish,
                       flat_series_context *context)
{
    context->too_short |= fmpq_cmp(s->order, degree) <= 0;
    if (res)
        arb_zero(res);
    for (const flat_term *term = s->terms; term < s->terms + s->count; term++)
    {
        int excess = fmpq_cmp(term->degree, degree);
        if (excess < 0 || (excess == 0 && (must_vanish || term->logs)))
        {
            context->failed |= flat_value_sign(&term->coefficient) ||
                               !flat_value_is_negligible(&term->coefficient, context->prec);
            context->assumed |= !term->coefficient.exact;
        }
        else if (excess == 0 && res)
            flat_value_get_ball(res, &term->coefficient, context->prec);
    }
}

static bool is_left(const slopes_job *job, slong site)
{
    return job->k.step_of[site] == job->n;
}

static bool is_sound(const flat_series_context *context)
{
    return !context->failed && !context->too_short;
}

static void fill_row(void *context, slong i)
{
    const slopes_job *job = context;
    const flat_functionals *a = &job->p->o->observed;
    for (slong j = 0; j <= i; j++)
        a->kind->series(flat_elimination_at(&job->k, i, j), &job->expander, a, i, a, j,
                        job->k.contexts + i);
}

static void ready_pivot(void *context, slong i)
{
    const flat_elimination *k = context;
    flat_series_find_leading(flat_elimination_at(k, i, i), k->contexts + i);
}

/* D must outgrow eps^e, and L and R / eps^e must be bounded. */
static bool eliminate(slopes_job *job)
{
    flat_elimination *k = &job->k;
    const flat_functionals *a = &job->p->o->observed;
    flat_pair_expander_init(&job->expander, job->p->problem.kernel, a->points->dim, &k->context);
    flat_pair_expander_prepare(&job->expander, a, a);
    bool done = flat_elimination_for(k, fill_row, job, job->n) && project_trend(k, job) &&
                flat_elimination_for(k, ready_pivot, k, job->n) &&
                flat_elimination_run(k, job->steps);
    flat_pair_expander_clear(&job->expander);
    for (slong i = 0; done && i < job->n; i++)
        for (slong j = 0; j <= i; j++)
        {
            flat_series *entry = flat_elimination_at(k, i, j);
            if (i == j && !is_left(job, i))
                k->context.failed |= fmpq_cmp(entry->terms->degree, job->exponent) >= 0;
            else
                take_limit(nullptr, entry,
                           is_left(job, i) && is_left(job, j) ? job->exponent : &(fmpq){0, 1},
                           false, &k->context);
        }
    return is_sound(&k->context);
}

static bool repeat_steps(slopes_job *job)
{
    bool done = project_trend(&job->x, job);
    for (slong step = 0; step < job->steps && done; step++)
    {
        slong k = job->k.pivots[step];
        flat_series *m = flat_series_new(job->n, &job->x.context);
        for (slong i = 0; i < job->n; i++)
            if (job->k.step_of[i] > step)
                flat_series_set(m + i, flat_elimination_at(&job->k, i, k), &job->x.context);
        done = subtract_multiples(&job->x, k, m);
        flat_series_free(m, job->n);
    }
    return done;
}

static void read_slopes(arb_ptr sums, arb_t drift, slopes_job *job, const arb_mat_struct *w,
                        slong weights)
{
    flat_series_context *context = &job->x.context;
    arb_ptr limit = flat_balls_new(2), pivot = limit + 1;
    for (slong i = 0; i < job->n; i++)
        for (slong j = 0; j <= i; j++)
        {
            slong first = job->k.step_of[i] < job->k.step_of[j] ? i : j;
            const flat_term *d =
                is_left(job, first) ? nullptr : flat_elimination_at(&job->k, first, first)->terms;
            take_limit(limit, flat_elimination_at(&job->x, i, j), d ? d->degree : job->exponent,
                       is_left(job, i) != is_left(job, j), context);
            for (slong c = 0; !d && c < weights; c++)
                arb_addmul(sums + c, limit, arb_mat_entry(w + c, i, j), context->prec);
            if (!d || i != j)
                continue;
            flat_value_get_ball(pivot, &d->coefficient, context->prec);
            arb_div(limit, limit, pivot, context->prec);
            arb_add(drift, drift, limit, context->prec);
        }
    flat_balls_free(limit, 2);
}

/* The context of job->k tells how it went. */
static void try_order(arb_mat_t sums, arb_ptr drifts, slopes_job *job, const arb_mat_struct *w,
                      slong order, slong prec)
{
    flat_elimination_init(&job->k, job->n, 0, job->n, order, prec, MOST_SECONDS);
    arb_mat_zero(sums);
    _arb_vec_zero(drifts, arb_mat_nrows(sums));
    bool done = eliminate(job);
    for (slong k = 0; k < arb_mat_nrows(sums) && done; k++)
    {
        flat_elimination_init(&job->x, job->n, 0, job->n, order, prec, 0);
        job->x.context.assumed = job->k.context.assumed;
        if (flat_kernel_expand_slopes(&job->x, job->p->problem.kernel, &job->p->o->observed, k) &&
            repeat_steps(job))
            read_slopes(arb_mat_entry(sums, k, 0), drifts + k, job, w, arb_mat_ncols(sums));
        job->k.context = job->x.context;
        done = is_sound(&job->x.context);
        flat_elimination_clear(&job->x);
    }
    flat_elimination_clear(&job->k);
}

static bool reduce_trend(fmpq_mat_t res, const flat_observations *o)
{
    flat_value value;
    flat_value_init(&value);
    for (slong cell = 0; cell < o->trend.count * o->n && value.exact; cell++)
    {
        o->observed.kind->monomial(&value, flat_monomial_at(&o->trend, cell / o->n), &o->observed,
                                   cell % o->n, FLINT_BITS);
        fmpq_set(fmpq_mat_entry(res, cell / o->n, cell % o->n), value.rational);
    }
    bool exact = value.exact;
    flat_value_clear(&value);
    return exact && (o->trend.count == 0 || fmpq_mat_rref(res, res) == o->trend.count);
}

flat_status flat_limit_weigh_slopes(arb_mat_t sums, arb_ptr drifts, flat_posterior *p,
                                    const arb_mat_struct *w, flat_error *err)
{
    const flat_observations *o = p->o;
    if (arb_mat_nrows(sums) == 0 || o->trend.count == o->n)
        return FLAT_OK;
    const flat_group *last =
        p->model.noisy ? nullptr : p->regime->expansion.groups + p->regime->last;
    slopes_job job = {p, last ? last->exponent : p->problem.p, o->n,
                      p->model.free - o->trend.count};
    slong order = (slong) fmax(fmpq_get_d(job.exponent), 0) + 1;
    slong prec = FLINT_MAX(flat_posterior_prec(p), 1024) + BITS_PER_STEP * job.steps;
    double terms = (double) o->n * (double) o->n * (double) order;
    flat_status status = flat_check_room(prec, 2 * terms, err);
    if (status != FLAT_OK)
        return status;
    fmpq_mat_init(job.trend, o->trend.count, o->n);
    flat_series_context *context = &job.k.context;
    job.k.seconds =
        terms * (double) (order * (p->model.free + order)) > FLAT_MAX_LAURENT_WORK / 100 ? -1 : 0;
    context->failed = job.k.seconds < 0 || (last && last->logs) || !reduce_trend(job.trend, o);
    context->too_short = true;
    for (int tries = 0; tries < MOST_TRIES && context->too_short && !context->failed;
         tries++, order += order / 2 + 2)
        try_order(sums, drifts, &job, w, order, prec);
    fmpq_mat_clear(job.trend);
    p->assumptions.coefficient |= context->assumed;
    if (is_sound(context))
        return FLAT_OK;
    return job.k.seconds < 0
               ? FLAT_FAIL(err, FLAT_LIMIT,
                           "at eps = 0 this gradient needs series on %ld sites that are past the "
                           "limit; use a small eps",
                           o->n)
               : FLAT_FAIL(err, FLAT_NO_ANSWER,
                           "no formula for the limit of this gradient applies; use a small eps");
}
