/* Solves [K + eps^p T, V; V^T, 0] in series. The sites are eliminated first, since the trend's rows
 * have no diagonal until they are gone. An irrational y stays out of the elimination, where what
 * cancels could only be taken for zero: the cardinal functions are found instead, and then summed.
 */
#include "gp/laurent.h"

#include <math.h>
#include <string.h>

#include "core/support.h"
#include "gp/responses.h"
#include "series/elimination.h"

static constexpr int MOST_TRIES = 4;
/* A variance is looked for this far beyond the last pivot. */
static constexpr int VARIANCE_REACH = 4;

typedef struct
{
    flat_laurent *l;
    const flat_observations *o;
    slong size;    /* sites and trend; the responses follow as further rows */
    double *rates; /* by point */
    flat_responses y;
    bool cardinal; /* the further rows are the unit vectors instead */
    slong sides;   /* how many there are */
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

/* Entry j of the vector of a's i-th functional: its covariance with a site, or a monomial of the
 * trend. */
static void vector_entry(flat_series *res, const solver *s, const flat_functionals *a, slong i,
                         slong j, flat_series_context *context)
{
    const flat_observations *o = s->o;
    if (j < o->n)
    {
        a->kind->series(res, &s->expander, a, i, &o->observed, j, context);
        return;
    }
    flat_value value;
    flat_value_init(&value);
    a->kind->monomial(&value, flat_monomial_at(&o->trend, j - o->n), a, i, context->prec);
    flat_series_monomial(res, &value, 0, context);
    flat_value_clear(&value);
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
            vector_entry(at(s, i, j), s, &o->observed, i, j, s->e.contexts + i);
    fmpq_div(variance, o->pooled + i, s->l->amplitude);
    set_constant(&noise, variance, s->e.contexts + i);
    if (noise.count)
        flat_series_shift(&noise, s->l->problem->p);
    flat_series_add(at(s, i, i), at(s, i, i), &noise, s->e.contexts + i);
    for (slong c = 0; c < s->sides; c++)
        set_constant(at(s, s->size + c, i),
                     s->cardinal ? &(fmpq){c == i, 1} : s->y.mean[i * o->columns + c].rational,
                     s->e.contexts + i);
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

/* The first term of sign times the series, if one was `found`. One that vanishes counts only
 * `with_order`. Lowers *rate to the order of the next term that is seen. */
static void take_leading(flat_leading *res, double *rate, const flat_series *series, bool found,
                         slong sign, bool with_order, flat_series_context *context)
{
    found = found && (with_order || fmpq_sgn(series->terms->degree) <= 0);
    context->too_short |= !found && fmpq_sgn(series->order) <= 0;
    arb_zero(res->coefficient);
    fmpq_zero(res->order);
    res->logs = found ? series->terms->logs : 0;
    if (found)
    {
        flat_value_get_ball(res->coefficient, &series->terms->coefficient, 8 * context->prec);
        if ((sign < 0) != (res->logs % 2))
            arb_neg(res->coefficient, res->coefficient);
        fmpq_set(res->order, series->terms->degree);
    }
    slong next = found;
    while (next < series->count && !flat_value_sign(&series->terms[next].coefficient))
        next++;
    if (next < series->count)
        *rate = fmin(*rate, flat_rational_gap(series->terms[next].degree, res->order));
}

/* Overwrites the point's vector. */
static void find_variance(const solver *s, slong i, flat_series *vector)
{
    const flat_functionals *targets = &s->l->targets;
    flat_series_context *context = s->e.contexts + i;
    flat_series variance, scaled;
    flat_value amplitude;
    flat_series_init(&variance, context);
    flat_series_init(&scaled, context);
    flat_value_init(&amplitude);
    targets->kind->series(&variance, &s->expander, targets, i, targets, i, context);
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
    flat_value_set_rational(&amplitude, s->l->amplitude);
    flat_series_scale(&variance, &variance, &amplitude, context);
    fmpq_neg(amplitude.rational, s->l->problem->p);
    flat_series_shift(&variance, amplitude.rational);
    take_leading(s->l->variances + i, s->rates + i, &variance,
                 flat_series_find_leading(&variance, context), 1, true, context);
    flat_series_clear(&variance);
    flat_series_clear(&scaled);
    flat_value_clear(&amplitude);
}

static void negate_side(flat_series *res, const solver *s, const flat_series *vector, slong side,
                        flat_series_context *context)
{
    for (slong j = 0; j < s->size; j++)
        flat_series_submul(res, vector + j, at(s, s->size + side, j), context);
}

/* Sets res, which is zero, to minus the mean, and returns whether it has a first term. From
 * cardinal functions that term's coefficient may be a ball around zero, which leaves a divergence
 * open. */
static bool negate_mean(flat_series *res, const solver *s, const flat_series *vector, slong c,
                        flat_series_context *context)
{
    if (!s->cardinal)
    {
        negate_side(res, s, vector, c, context);
        return flat_series_find_leading(res, context);
    }
    for (slong site = 0; site < s->sides; site++)
    {
        flat_series *term = flat_series_new(1, context);
        negate_side(term, s, vector, site, context);
        flat_series_find_leading(term, context);
        flat_series_scale(term, term, s->y.mean + site * s->o->columns + c, context);
        flat_series_add(res, res, term, context);
        flat_series_free(term, 1);
    }
    return res->count > 0;
}

static void predict_point(void *context, slong i)
{
    const solver *s = context;
    s->rates[i] = INFINITY;
    if (s->l->wanted[i] == FLAT_WANT_NOTHING)
        return;

    flat_series *vector = flat_series_new(s->size, s->e.contexts + i);
    for (slong j = 0; j < s->size; j++)
        vector_entry(vector + j, s, &s->l->targets, i, j, s->e.contexts + i);
    for (slong c = 0; c < s->o->columns; c++)
    {
        flat_series negated;
        flat_series_init(&negated, s->e.contexts + i);
        bool found = negate_mean(&negated, s, vector, c, s->e.contexts + i);
        slong cell = i * s->o->columns + c;
        take_leading(s->l->means + cell, s->rates + i, &negated, found, -1, false,
                     s->e.contexts + i);
        flat_value_set_fraction(s->l->finite_means + cell, 0, 1);
        if (!arb_is_zero(s->l->means[cell].coefficient))
            flat_value_scale(s->l->finite_means + cell, &negated.terms->coefficient, -1, 1,
                             s->e.context.prec);
        flat_series_clear(&negated);
    }
    if (s->l->wanted[i] == FLAT_WANT_MEAN_AND_VARIANCE)
        find_variance(s, i, vector);
    flat_series_free(vector, s->size);
}

static void find_square(void *context, slong c)
{
    const solver *s = context;
    flat_series_context *own = s->e.contexts + c;
    flat_series *negated = flat_series_new(2, own), *y = negated + 1;
    fmpq_t scaled;
    fmpq_init(scaled);
    for (slong site = 0; site < s->o->n; site++)
    {
        fmpq_div(scaled, s->y.mean[site * s->o->columns + c].rational, s->l->amplitude);
        set_constant(y, scaled, own);
        flat_series_submul(negated, y, at(s, s->size + c, site), own);
    }
    flat_series_shift(negated, s->l->problem->p);
    take_leading(s->l->squares + c, &(double){0}, negated, flat_series_find_leading(negated, own),
                 -1, false, own);
    flat_series_free(negated, 2);
    fmpq_clear(scaled);
}

static bool solve(solver *s, slong order, slong prec)
{
    flat_elimination *e = &s->e;
    flat_responses_init(&s->y, s->o, prec);
    s->cardinal = false;
    for (slong cell = 0; cell < s->o->n * s->o->columns; cell++)
        s->cardinal |= !s->y.mean[cell].exact;
    s->sides = s->cardinal ? s->o->n : s->o->columns;
    flat_elimination_init(e, s->size, s->o->n, s->size + s->sides, order, prec, s->l->seconds);
    flat_pair_expander_init(&s->expander, s->l->problem->kernel, s->o->sites.points.dim,
                            &e->context);
    flat_pair_expander_prepare(&s->expander, &s->o->observed, &s->o->observed);
    flat_pair_expander_prepare(&s->expander, &s->l->targets, &s->o->observed);
    flat_pair_expander_prepare(&s->expander, &s->l->targets, &s->l->targets);
    s->rates = flat_alloc(s->l->targets.points->count, sizeof(double));
    bool solved =
        flat_elimination_for(e, fill_site, s, s->o->n) && flat_elimination_run(e, s->size) &&
        flat_elimination_for(e, substitute_back, s, s->sides) &&
        (!s->l->with_squares || s->cardinal || flat_elimination_for(e, find_square, s, s->sides)) &&
        flat_elimination_for(e, predict_point, s, s->l->targets.points->count);
    for (slong i = 0; solved && i < s->l->targets.points->count; i++)
        s->l->rate = fmin(s->l->rate, s->rates[i]);
    flint_free(s->rates);
    flat_responses_clear(&s->y);
    flat_pair_expander_clear(&s->expander);
    flat_elimination_clear(e);
    return solved;
}

flat_laurent *flat_laurent_new(const flat_problem *problem, const flat_observations *o,
                               flat_functionals targets, const fmpq_t amplitude,
                               double last_exponent, double seconds)
{
    flat_laurent *laurent = flat_alloc(1, sizeof *laurent);
    *laurent =
        (flat_laurent){problem, o, targets, amplitude, last_exponent, seconds, .rate = INFINITY};
    slong count = targets.points->count;
    laurent->wanted = flat_alloc(count, sizeof(flat_wanted));
    laurent->means = flat_leadings_new(count * o->columns);
    laurent->variances = flat_leadings_new(count);
    laurent->squares = flat_leadings_new(o->columns);
    laurent->finite_means = flat_values_new(count * o->columns);
    return laurent;
}

void flat_laurent_free(flat_laurent *laurent)
{
    if (!laurent)
        return;
    slong count = laurent->targets.points->count;
    flint_free(laurent->wanted);
    flat_leadings_free(laurent->means, count * laurent->o->columns);
    flat_leadings_free(laurent->variances, count);
    flat_leadings_free(laurent->squares, laurent->o->columns);
    flat_values_free(laurent->finite_means, count * laurent->o->columns);
    flint_free(laurent);
}

static slong least_accuracy(const flat_leading *terms, slong count, slong least)
{
    for (slong i = 0; i < count; i++)
        least = FLINT_MIN(least, arb_rel_accuracy_bits(terms[i].coefficient));
    return least;
}

/* The weights are as large as the last pivot is small, and lose that order once more. */
static slong first_order(const flat_laurent *laurent)
{
    double last = fmax(laurent->last_exponent, 0);
    return (slong) ceil(last + fmax(last, laurent->o->exact_sites ? VARIANCE_REACH : 0)) + 1;
}

double flat_laurent_work(const flat_laurent *laurent)
{
    return pow((double) laurent->o->n, 3) * pow((double) first_order(laurent), 2);
}

flat_status flat_laurent_predict(flat_laurent *laurent, const flat_wanted *wanted, slong prec,
                                 flat_error *err)
{
    const flat_observations *o = laurent->o;
    slong count = laurent->targets.points->count;
    if (laurent->accuracy >= prec &&
        memcmp(laurent->wanted, wanted, (size_t) count * sizeof *wanted) == 0)
        return FLAT_OK;
    memcpy(laurent->wanted, wanted, (size_t) count * sizeof *wanted);
    laurent->accuracy = 0;
    solver s = {laurent, o, o->n + o->trend.count};
    slong order = first_order(laurent);
    bool affordable = flat_laurent_work(laurent) <= FLAT_MAX_LAURENT_WORK;
    for (int tries = 0; affordable && tries < MOST_TRIES && !s.e.context.failed;
         tries++, order += order / 2 + 2)
    {
        if (solve(&s, order, prec))
        {
            laurent->assumed = s.e.context.assumed;
            laurent->accuracy = least_accuracy(laurent->means, count * o->columns,
                                               least_accuracy(laurent->variances, count, WORD_MAX));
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
