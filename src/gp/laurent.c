/* Symmetric elimination of [K + eps^p T, V; V^T, 0], always on the pivot of lowest order. Each
 * series carries the order to which it is known, so truncation cannot go unnoticed. */
#include "gp/laurent.h"

#include <math.h>

#include "kernel/pair_series.h"
#include "number/parallel.h"
#include "number/support.h"

/* So that a coefficient is taken to be zero only if it is below 2^-512. */
#define LEAST_PRECISION 1024
#define MOST_TRIES 4

typedef struct
{
    const flat_problem *problem;
    const flat_observations *o;
    const fmpq *amplitude;
    const int *wanted;
    flat_leading *means, *variances;

    slong size; /* sites and trend; the responses follow as further rows */
    flat_series_context context;
    flat_series_context *contexts; /* one for each task */
    flat_pair_expander expander;
    flat_series *a;          /* [i size + j]; eliminated columns hold multipliers */
    flat_series *column;     /* the pivot's, before division */
    flat_series *reciprocal; /* of each pivot */
    slong *pivots, *step_of; /* step_of is `size` until a row is eliminated */
    slong step;
} solver;

static flat_series *series_new(slong count, const flat_series_context *context)
{
    flat_series *series = flat_alloc(count, sizeof(flat_series));
    for (slong i = 0; i < count; i++)
        flat_series_init(series + i, context);
    return series;
}

static void series_free(flat_series *series, slong count)
{
    for (slong i = 0; i < count; i++)
        flat_series_clear(series + i);
    flint_free(series);
}

static flat_series *at(const solver *s, slong i, slong j)
{
    return s->a + FLINT_MAX(i, j) * s->size + FLINT_MIN(i, j);
}

static void set_constant(flat_series *res, const fmpq_t x, const flat_series_context *context)
{
    flat_value value;
    flat_value_init(&value);
    flat_value_set_rational(&value, x);
    flat_series_monomial(res, &value, 0, context);
    flat_value_clear(&value);
}

/* Entry j of a point's vector: its covariance with a site, or a monomial of the trend. */
static void point_entry(flat_series *res, const solver *s, const fmpq *x, slong j,
                        flat_series_context *context)
{
    const flat_observations *o = s->o;
    if (j < o->n)
    {
        flat_pair_expand(res, &s->expander, x, flat_points_at(&o->sites.points, j), context);
        return;
    }
    fmpq_t value;
    fmpq_init(value);
    flat_monomial_value(value, flat_monomial_at(&o->trend, j - o->n), x, o->trend.dim);
    set_constant(res, value, context);
    fmpq_clear(value);
}

static void fill_site(void *context, slong i)
{
    const solver *s = context;
    const flat_observations *o = s->o;
    flat_series noise;
    fmpq_t variance;
    flat_series_init(&noise, s->contexts + i);
    fmpq_init(variance);
    for (slong j = 0; j < s->size; j++)
        if (j <= i || j >= o->n)
            point_entry(at(s, i, j), s, flat_points_at(&o->sites.points, i), j, s->contexts + i);
    fmpq_div(variance, o->pooled + i, s->amplitude);
    set_constant(&noise, variance, s->contexts + i);
    if (noise.count)
        flat_series_shift(&noise, s->problem->p);
    flat_series_add(at(s, i, i), at(s, i, i), &noise, s->contexts + i);
    for (slong c = 0; c < o->columns; c++)
        set_constant(at(s, s->size + c, i), flat_points_at(&o->mean, i) + c, s->contexts + i);
    flat_series_clear(&noise);
    fmpq_clear(variance);
}

/* Runs a task for each index with a context of its own, and gathers what they report. */
static bool run(solver *s, flat_task task, slong count)
{
    s->contexts = flat_alloc(count, sizeof(flat_series_context));
    for (slong i = 0; i < count; i++)
        s->contexts[i] = s->context;
    flat_parallel_for(task, s, count, 2e4 * (double) s->size);
    for (slong i = 0; i < count; i++)
    {
        s->context.assumed |= s->contexts[i].assumed;
        s->context.too_short |= s->contexts[i].too_short;
        s->context.failed |= s->contexts[i].failed;
    }
    flint_free(s->contexts);
    return !s->context.too_short && !s->context.failed;
}

static void eliminate_row(void *context, slong index)
{
    const solver *s = context;
    slong i = s->size + s->o->columns - 1 - index, k = s->pivots[s->step];
    if (i < s->size && s->step_of[i] <= s->step)
        return;
    flat_series_mul(at(s, i, k), s->column + i, s->reciprocal + k, s->contexts + index);
    for (slong j = 0; j <= FLINT_MIN(i, s->size - 1); j++)
        if (s->step_of[j] > s->step)
        {
            flat_series_submul(at(s, i, j), at(s, i, k), s->column + j, s->contexts + index);
            flat_series_find_leading(at(s, i, j), s->contexts + index);
        }
}

/* The sites come first, since the trend's rows have no diagonal until they are gone. */
static slong choose_pivot(const solver *s)
{
    slong best = -1;
    for (slong i = 0; i < (s->step < s->o->n ? s->o->n : s->size); i++)
        if (s->step_of[i] == s->size && at(s, i, i)->count > 0 &&
            (best < 0 ||
             fmpq_cmp(at(s, i, i)->terms->degree, at(s, best, best)->terms->degree) < 0))
            best = i;
    return best;
}

static bool eliminate(solver *s)
{
    const fmpq minus_one = {-1, 1};
    for (s->step = 0; s->step < s->size; s->step++)
    {
        slong k = s->pivots[s->step] = choose_pivot(s);
        s->context.too_short |= k < 0;
        if (k < 0)
            return false;
        s->step_of[k] = s->step;
        flat_series_pow(s->reciprocal + k, at(s, k, k), &minus_one, &s->context);
        for (slong i = 0; i < s->size + s->o->columns; i++)
            flat_series_set(s->column + i, at(s, i, k), &s->context);
        if (!run(s, eliminate_row, s->size + s->o->columns))
            return false;
    }
    return true;
}

/* Turns a response's row of multipliers into its solution. */
static void substitute_back(void *context, slong c)
{
    const solver *s = context;
    for (slong step = s->size - 1; step >= 0; step--)
    {
        flat_series *unknown = at(s, s->size + c, s->pivots[step]);
        for (slong later = step + 1; later < s->size; later++)
            flat_series_submul(unknown, at(s, s->pivots[later], s->pivots[step]),
                               at(s, s->size + c, s->pivots[later]), s->contexts + c);
        flat_series_find_leading(unknown, s->contexts + c);
    }
}

static void take_leading(flat_leading *res, flat_series *series, slong sign,
                         flat_series_context *context)
{
    bool found = flat_series_find_leading(series, context) && fmpq_sgn(series->terms->degree) <= 0;
    context->too_short |= !found && fmpq_sgn(series->order) <= 0;
    arb_zero(res->coefficient);
    fmpq_zero(res->order);
    res->logs = found ? series->terms->logs : 0;
    if (!found)
        return;
    flat_value_get_ball(res->coefficient, &series->terms->coefficient, 8 * context->prec);
    if ((sign < 0) != (res->logs % 2))
        arb_neg(res->coefficient, res->coefficient);
    fmpq_set(res->order, series->terms->degree);
}

/* Overwrites the point's vector. */
static void find_variance(flat_leading *res, const solver *s, flat_series *vector, const fmpq *x,
                          flat_series_context *context)
{
    flat_series variance, scaled;
    flat_value amplitude;
    flat_series_init(&variance, context);
    flat_series_init(&scaled, context);
    flat_value_init(&amplitude);
    flat_pair_expand(&variance, &s->expander, x, x, context);
    for (slong step = 0; step < s->size; step++)
    {
        slong k = s->pivots[step];
        flat_series_find_leading(vector + k, context);
        flat_series_mul(&scaled, vector + k, s->reciprocal + k, context);
        flat_series_submul(&variance, &scaled, vector + k, context);
        for (slong later = step + 1; later < s->size; later++)
            flat_series_submul(vector + s->pivots[later], at(s, s->pivots[later], k), vector + k,
                               context);
    }
    flat_value_set_rational(&amplitude, s->amplitude);
    flat_series_scale(&variance, &variance, &amplitude, context);
    fmpq_neg(amplitude.rational, s->problem->p);
    flat_series_shift(&variance, amplitude.rational);
    take_leading(res, &variance, 1, context);
    flat_series_clear(&variance);
    flat_series_clear(&scaled);
    flat_value_clear(&amplitude);
}

static void predict_point(void *context, slong i)
{
    const solver *s = context;
    if (!s->wanted[i])
        return;
    const fmpq *x = flat_points_at(s->o->at, i);
    flat_series *vector = series_new(s->size, s->contexts + i);
    for (slong j = 0; j < s->size; j++)
        point_entry(vector + j, s, x, j, s->contexts + i);
    for (slong c = 0; c < s->o->columns; c++)
    {
        flat_series negated;
        flat_series_init(&negated, s->contexts + i);
        for (slong j = 0; j < s->size; j++)
            flat_series_submul(&negated, vector + j, at(s, s->size + c, j), s->contexts + i);
        take_leading(s->means + i * s->o->columns + c, &negated, -1, s->contexts + i);
        flat_series_clear(&negated);
    }
    if (s->wanted[i] > 1)
        find_variance(s->variances + i, s, vector, x, s->contexts + i);
    series_free(vector, s->size);
}

static bool solve(solver *s)
{
    slong rows = s->size + s->o->columns;
    s->a = series_new(rows * s->size, &s->context);
    s->column = series_new(rows, &s->context);
    s->reciprocal = series_new(s->size, &s->context);
    s->pivots = flat_alloc(2 * s->size, sizeof(slong));
    s->step_of = s->pivots + s->size;
    for (slong i = 0; i < s->size; i++)
        s->step_of[i] = s->size;
    flat_pair_expander_init(&s->expander, s->problem->kernel, s->o->sites.points.dim, &s->context);
    bool solved = run(s, fill_site, s->o->n) && eliminate(s) &&
                  run(s, substitute_back, s->o->columns) && run(s, predict_point, s->o->at->count);
    flat_pair_expander_clear(&s->expander);
    series_free(s->a, rows * s->size);
    series_free(s->column, rows);
    series_free(s->reciprocal, s->size);
    flint_free(s->pivots);
    return solved;
}

flat_laurent *flat_laurent_new(const flat_problem *problem, const flat_observations *o,
                               double last_exponent)
{
    flat_laurent *laurent = flat_alloc(1, sizeof *laurent);
    *laurent =
        (flat_laurent){problem, o, last_exponent, flat_leadings_new(o->at->count * o->columns),
                       flat_leadings_new(o->at->count)};
    return laurent;
}

void flat_laurent_free(flat_laurent *laurent)
{
    if (!laurent)
        return;
    flat_leadings_free(laurent->means, laurent->o->at->count * laurent->o->columns);
    flat_leadings_free(laurent->variances, laurent->o->at->count);
    flint_free(laurent);
}

static slong least_accuracy(const flat_leading *terms, slong count, slong least)
{
    for (slong i = 0; i < count; i++)
        least = FLINT_MIN(least, arb_rel_accuracy_bits(terms[i].coefficient));
    return least;
}

flat_status flat_laurent_predict(flat_laurent *laurent, const int *wanted, const fmpq_t amplitude,
                                 slong prec, flat_error *err)
{
    const flat_observations *o = laurent->o;
    if (laurent->accuracy >= prec)
        return FLAT_OK;
    solver s = {laurent->problem,     o, amplitude, wanted, laurent->means, laurent->variances,
                o->n + o->trend.count};
    /* The weights are as large as the last pivot is small, and lose that order once more. */
    slong order = (slong) ceil(2 * fmax(laurent->last_exponent, 0)) + 1;
    if (pow((double) o->n, 3) * pow((double) order, 2) > FLAT_MAX_LAURENT_WORK)
        return FLAT_FAIL(
            err, FLAT_LIMIT,
            "the sites lie on a curve or grid, and off it the limit needs series of order "
            "%ld on %ld sites, which is past the limit; use a smaller p, or a small eps",
            order, o->n);
    for (int tries = 0; tries < MOST_TRIES && !s.context.failed; tries++, order += order / 2 + 2)
    {
        s.context =
            (flat_series_context){order, FLINT_MAX(prec, LEAST_PRECISION + 32 * o->n), true};
        if (solve(&s))
        {
            laurent->assumed = s.context.assumed;
            laurent->accuracy = least_accuracy(s.means, o->at->count * o->columns,
                                               least_accuracy(s.variances, o->at->count, WORD_MAX));
            return FLAT_OK;
        }
    }
    return FLAT_FAIL(
        err, FLAT_NO_ANSWER,
        "the sites lie on a curve or grid, and off it this limit could not be expanded "
        "in powers of eps; try a small eps");
}
