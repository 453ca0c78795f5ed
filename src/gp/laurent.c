/* Solves [K + eps^p T, V; V^T, 0] in series. The sites are eliminated first, since the trend's rows
 * have no diagonal until they are gone. */
#include "gp/laurent.h"

#include <math.h>

#include "kernel/pair_series.h"
#include "limit/elimination.h"
#include "number/support.h"

#define MOST_TRIES 4

typedef struct
{
    const flat_problem *problem;
    const flat_observations *o;
    const fmpq *amplitude;
    const int *wanted;
    flat_leading *means, *variances;
    double seconds;

    slong size; /* sites and trend; the responses follow as further rows */
    flat_pair_expander expander;
    flat_elimination e;
} solver;

static flat_series *at(const solver *s, slong i, slong j)
{
    return flat_elimination_at(&s->e, i, j);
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
    flat_series_init(&noise, s->e.contexts + i);
    fmpq_init(variance);
    for (slong j = 0; j < s->size; j++)
        if (j <= i || j >= o->n)
            point_entry(at(s, i, j), s, flat_points_at(&o->sites.points, i), j, s->e.contexts + i);
    fmpq_div(variance, o->pooled + i, s->amplitude);
    set_constant(&noise, variance, s->e.contexts + i);
    if (noise.count)
        flat_series_shift(&noise, s->problem->p);
    flat_series_add(at(s, i, i), at(s, i, i), &noise, s->e.contexts + i);
    for (slong c = 0; c < o->columns; c++)
        set_constant(at(s, s->size + c, i), flat_points_at(&o->mean, i) + c, s->e.contexts + i);
    flat_series_clear(&noise);
    fmpq_clear(variance);
}

/* Turns a response's row of multipliers into its solution. */
static void substitute_back(void *context, slong c)
{
    const solver *s = context;
    for (slong step = s->size - 1; step >= 0; step--)
    {
        flat_series *unknown = at(s, s->size + c, s->e.pivots[step]);
        for (slong later = step + 1; later < s->size; later++)
            flat_series_submul(unknown, at(s, s->e.pivots[later], s->e.pivots[step]),
                               at(s, s->size + c, s->e.pivots[later]), s->e.contexts + c);
        flat_series_find_leading(unknown, s->e.contexts + c);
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
        slong k = s->e.pivots[step];
        flat_series_find_leading(vector + k, context);
        flat_series_mul(&scaled, vector + k, s->e.reciprocal + k, context);
        flat_series_submul(&variance, &scaled, vector + k, context);
        for (slong later = step + 1; later < s->size; later++)
            flat_series_submul(vector + s->e.pivots[later], at(s, s->e.pivots[later], k),
                               vector + k, context);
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
    flat_series *vector = flat_series_new(s->size, s->e.contexts + i);
    for (slong j = 0; j < s->size; j++)
        point_entry(vector + j, s, x, j, s->e.contexts + i);
    for (slong c = 0; c < s->o->columns; c++)
    {
        flat_series negated;
        flat_series_init(&negated, s->e.contexts + i);
        for (slong j = 0; j < s->size; j++)
            flat_series_submul(&negated, vector + j, at(s, s->size + c, j), s->e.contexts + i);
        take_leading(s->means + i * s->o->columns + c, &negated, -1, s->e.contexts + i);
        flat_series_clear(&negated);
    }
    if (s->wanted[i] > 1)
        find_variance(s->variances + i, s, vector, x, s->e.contexts + i);
    flat_series_free(vector, s->size);
}

static bool solve(solver *s, slong order, slong prec)
{
    flat_elimination *e = &s->e;
    flat_elimination_init(e, s->size, s->o->n, s->size + s->o->columns, order, prec, s->seconds);
    flat_pair_expander_init(&s->expander, s->problem->kernel, s->o->sites.points.dim, &e->context);
    bool solved = flat_elimination_for(e, fill_site, s, s->o->n) &&
                  flat_elimination_run(e, s->size) &&
                  flat_elimination_for(e, substitute_back, s, s->o->columns) &&
                  flat_elimination_for(e, predict_point, s, s->o->at->count);
    flat_pair_expander_clear(&s->expander);
    flat_elimination_clear(e);
    return solved;
}

flat_laurent *flat_laurent_new(const flat_problem *problem, const flat_observations *o,
                               double last_exponent, double seconds)
{
    flat_laurent *laurent = flat_alloc(1, sizeof *laurent);
    *laurent = (flat_laurent){problem,
                              o,
                              last_exponent,
                              seconds,
                              flat_leadings_new(o->at->count * o->columns),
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
    solver s = {laurent->problem, o,
                amplitude,        wanted,
                laurent->means,   laurent->variances,
                laurent->seconds, o->n + o->trend.count};
    /* The weights are as large as the last pivot is small, and lose that order once more. */
    slong order = (slong) ceil(2 * fmax(laurent->last_exponent, 0)) + 1;
    bool affordable = pow((double) o->n, 3) * pow((double) order, 2) <= FLAT_MAX_LAURENT_WORK;
    for (int tries = 0; affordable && tries < MOST_TRIES && !s.e.context.failed;
         tries++, order += order / 2 + 2)
    {
        if (solve(&s, order, prec))
        {
            laurent->assumed = s.e.context.assumed;
            laurent->accuracy = least_accuracy(s.means, o->at->count * o->columns,
                                               least_accuracy(s.variances, o->at->count, WORD_MAX));
            return FLAT_OK;
        }
    }
    if (!affordable || s.e.seconds < 0)
        return FLAT_FAIL(err, FLAT_LIMIT,
                         "away from the sites this limit needs series of order %ld on %ld sites, "
                         "which is past the limit; use a smaller p, or a small eps",
                         affordable ? s.e.context.order : order, o->n);
    return FLAT_FAIL(err, FLAT_NO_ANSWER,
                     "away from the sites this limit could not be expanded "
                     "in powers of eps; try a small eps");
}
