#include "gp/regime.h"

#include <math.h>

#include "core/support.h"
#include "limit/terms.h"

/* Off grids and curves, the size of a problem does not tell how long its rationals grow. */
#define SECONDS_ON_SCATTERED_SITES 20

void flat_level_init(flat_level *level, const flat_profile *profile, slong degree)
{
    *level = (flat_level){.degree = degree,
                          .rough = degree >= profile->regularity,
                          .logarithmic = flat_wronskian_is_logarithmic(profile, degree)};
    fmpq_init(level->exponent);
    if (level->rough)
        fmpq_set(level->exponent, profile->order);
    else
        fmpq_set_si(level->exponent, 2 * degree, 1);
}

void flat_level_clear(flat_level *level)
{
    fmpq_clear(level->exponent);
}

int flat_level_growth(const flat_level *level, const fmpq_t p)
{
    int order = fmpq_cmp(p, level->exponent);
    return order ? (order > 0) - (order < 0) : level->logarithmic;
}

void flat_regime_level_model(flat_model *m, const flat_regime *regime, const flat_level *level,
                             const fmpq_t amplitude)
{
    flat_model_init_limit(m, regime->o, &regime->grading, level->degree,
                          level->rough ? FLAT_ROUGH_PROCESS : FLAT_POLYNOMIAL_PROCESS, amplitude);
}

void flat_regime_noisy_model(flat_model *m, const flat_regime *regime, const fmpq_t amplitude)
{
    const flat_grading *g = &regime->grading;
    for (slong degree = g->trend;; degree++)
    {
        flat_level level;
        flat_level_init(&level, &regime->profile, degree);
        int growth = flat_level_growth(&level, regime->problem->p);
        bool exists = level.rough ? g->rough_level || regime->interpolates
                                  : degree < (regime->interpolates || g->rough_level || g->cut_short
                                                  ? g->listed
                                                  : g->levels);
        if (exists && growth == 0)
            flat_regime_level_model(m, regime, &level, amplitude);
        else if (!exists || growth < 0)
            flat_model_init_limit(m, regime->o, g, degree, FLAT_NO_PROCESS, amplitude);
        flat_level_clear(&level);
        if (!exists || growth <= 0)
            return;
    }
}

static void find_unseen(flat_regime *regime, slong degrees)
{
    const flat_observations *o = regime->o;
    bool *covered = flat_alloc(o->at->count, sizeof(bool)), any = true;
    regime->unseen = flat_alloc(o->at->count, sizeof(slong));
    for (slong i = 0; i < o->at->count; i++)
        regime->unseen[i] = WORD_MAX;
    for (slong degree = degrees; degree > 0 && any; degree--)
    {
        flat_grading_cover(covered, &regime->grading, degree);
        any = false;
        for (slong i = 0; i < o->at->count; i++)
            if (!covered[i] && o->site_at[i] < 0)
            {
                regime->unseen[i] = degree - 1;
                any = true;
            }
    }
    flint_free(covered);
}

static void choose_model(flat_regression *r)
{
    flat_regime *regime = r->regime;
    const flat_grading *g = &regime->grading;
    const flat_observations *o = r->o;
    bool spans = g->rough_level || flat_grading_rank(g) == o->n, exact = o->exact_sites == o->n;
    bool trend_fits = o->trend.count == o->n;
    flat_level_clear(&regime->top);
    flat_level_init(&regime->top, &regime->profile,
                    g->rough_level ? g->listed : FLINT_MAX(g->levels - 1, g->trend));
    regime->growth = flat_level_growth(&regime->top, r->problem->p);
    regime->interpolates = spans && (exact || trend_fits || regime->growth > 0);
    r->noisy = !regime->interpolates;
    if (regime->interpolates)
        flat_regime_level_model(&r->model, regime, &regime->top, r->amplitude);
    else
        flat_regime_noisy_model(&r->model, regime, r->amplitude);
    slong degrees =
        spans || g->cut_short || r->model.degree < g->levels ? r->model.degree : g->listed;
    /* A kernel whose rank is reached has nothing beyond the last level. */
    flat_traits traits = flat_kernel_traits(r->problem->kernel, g->dim);
    slong used = flat_grading_rank(g) >= traits.max_rank + o->trend.count
                     ? FLINT_MIN(degrees, g->levels)
                     : degrees;
    regime->blind = g->first_form[used] > g->first_chosen[used];
    find_unseen(regime, regime->interpolates ? FLINT_MIN(r->model.degree + 1, g->listed) : degrees);
}

static bool passes_rough_level(const flat_regression *r)
{
    const flat_profile *profile = &r->regime->profile;
    return profile->rough && (r->o->exact_sites == r->o->n ||
                              fmpq_cmp(r->problem->p, profile->order) >= !profile->logarithmic);
}

/* Whether the Taylor coefficients that the model rests on seem to be singular. */
static bool is_degenerate(flat_regression *r)
{
    flat_model *m = &r->model;
    flat_traits traits = flat_kernel_traits(r->problem->kernel, r->o->at->dim);
    if (r->o->trend.count > 0 || (traits.nonsingular && !traits.spherical))
        return false;
    bool degenerate = true;
    arb_t measure;
    arb_init(measure);
    for (slong prec = m->condition_bits + 128; degenerate && prec < 2 * m->most_prec; prec *= 2)
    {
        if (flat_model_prepare(m, prec, NULL) != FLAT_OK)
            continue;
        /* Against noise, a singular top block is only a narrower prior. */
        if (r->noisy)
            arb_mat_trace(measure, m->pivot, prec);
        else
            arb_mat_det(measure, m->pivot, prec);
        degenerate = arb_mat_nrows(m->pivot) > 0 && arb_contains_zero(measure);
    }
    m->prec = 0;
    arb_clear(measure);
    /* A singular top block may still span what the sites leave. */
    return degenerate && !(traits.nonsingular && flat_regression_has_levels(r));
}

/* Keeps the model that it has if the series give none. */
static void prefer_spectral(flat_regression *r)
{
    flat_model polynomial = r->model;
    if (flat_regime_choose_spectral(r, NULL) != FLAT_OK)
    {
        flat_limit_clear(&r->regime->terms);
        flat_limit_init(&r->regime->terms);
        return;
    }
    flat_model_clear(&polynomial);
    flint_free(r->regime->unseen);
    r->regime->unseen = NULL;
}

flat_status flat_regime_choose(flat_regression *r, flat_error *err)
{
    const flat_observations *o = r->o;
    flat_regime *regime = r->regime = flat_alloc(1, sizeof *regime);
    regime->problem = r->problem;
    regime->o = o;
    fmpq_init(regime->top.exponent);
    flat_limit_init(&regime->terms);
    flat_status status =
        flat_profile_init(&regime->profile, r->problem->kernel, o->at->dim, o->n, err);
    /* With noise, levels that vanish against it need not be listed. */
    slong most =
        o->exact_sites == o->n ? WORD_MAX : (slong) fmax(fmpq_get_d(r->problem->p) / 2, 0) + 2;
    bool spectral = status == FLAT_OK && passes_rough_level(r) && flat_regression_is_tensor(r);
    regime->tensor = spectral;
    if (status == FLAT_OK && !spectral)
        status = flat_grading_init(&regime->grading, &regime->profile, &o->sites.points, o->at,
                                   o->data->trend, most, err);
    if (status == FLAT_OK && !spectral)
        choose_model(r);
    if (r->model.process == FLAT_ROUGH_PROCESS && regime->profile.opaque)
    {
        flat_model_clear(&r->model);
        r->model = (flat_model){0};
        flint_free(regime->unseen);
        regime->unseen = NULL;
        spectral = true;
    }
    spectral |= status == FLAT_NO_ANSWER;
    if (spectral)
        status = flat_regime_choose_spectral(r, err);
    if (status == FLAT_NO_ANSWER)
        return FLAT_FAIL(err, status, "no formula for the limit applies: %s; try a small eps",
                         err ? err->message : "");
    if (status == FLAT_OK && !spectral && is_degenerate(r))
        prefer_spectral(r);
    regime->laurent = flat_laurent_new(
        r->problem, o, fmpq_get_d(regime->interpolates ? regime->top.exponent : r->problem->p),
        regime->terms.regularity < 0 ? SECONDS_ON_SCATTERED_SITES : INFINITY);
    if (status == FLAT_OK && r->noisy && o->exact_sites > r->model.basis_count + r->model.max_rank)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "the limit for this p has %ld parameters, too few to pass through the %ld "
                         "noise-free points; give them some noise, or raise p",
                         r->model.basis_count + r->model.max_rank, o->exact_sites);
    return status;
}

void flat_regime_want_polynomial(flat_regime *regime, const flat_model *m)
{
    if (!regime->blind || !m->grading || m->process == FLAT_ROUGH_PROCESS)
        return;
    /* What an indefinite kernel has beyond the last level can grow, and has no bound on its degree.
     */
    const flat_grading *g = m->grading;
    if (flat_grading_rank(g) == g->n || g->rough_level || g->cut_short ||
        flat_kernel_traits(regime->problem->kernel, g->dim).semidefinite)
        regime->polynomial = flat_polynomial_new(regime->laurent, flat_model_top_degree(m));
}

void flat_regime_free(flat_regime *regime)
{
    if (!regime)
        return;
    flat_grading_clear(&regime->grading);
    flat_profile_clear(&regime->profile);
    flat_level_clear(&regime->top);
    flat_limit_clear(&regime->terms);
    flat_laurent_free(regime->laurent);
    flat_polynomial_free(regime->polynomial);
    flint_free(regime->unseen);
    flint_free(regime);
}

const char *flat_regime_name(const flat_regime *regime, const flat_model *m)
{
    if (regime->interpolates)
        return "interpolation";
    if (m->process == FLAT_NO_PROCESS)
        return m->basis_count ? "polynomial" : "zero";
    if (!regime->unseen && !regime->tensor)
    {
        /* Series do not say what is rough, but only a rough group has an order that is not even. */
        const fmpq *order = regime->terms.exponents + m->basis_count + m->max_rank - 1;
        bool rough = !fmpz_is_one(fmpq_denref(order)) || fmpz_is_odd(fmpq_numref(order));
        return rough ? "spline" : m->max_rank ? "penalised-polynomial" : "polynomial";
    }
    return m->process == FLAT_POLYNOMIAL_PROCESS ? "penalised-polynomial" : "spline";
}

slong flat_regime_level(flat_level *level, const flat_regime *regime, slong index)
{
    const flat_grading *g = &regime->grading;
    if (regime->unseen)
    {
        slong degree = g->trend + index;
        flat_level_init(level, &regime->profile, degree);
        if (level->rough)
            return g->n - flat_grading_rank(g);
        return degree < g->listed ? g->first_chosen[degree + 1] - g->first_chosen[degree] : 0;
    }
    flat_level_init(level, &regime->profile, 0);
    fmpq_set(level->exponent, regime->terms.exponents + index);
    level->logarithmic = regime->terms.logs[index] > 0;
    return 1;
}

/* The levels that can be near p: all on the sites, and the next if the variance may need it. */
static slong count_levels(const flat_regime *regime)
{
    const flat_grading *g = &regime->grading;
    if (!regime->unseen)
        return regime->o->n;
    if (g->rough_level || regime->interpolates)
        return regime->top.degree + 1 + !regime->top.rough - g->trend;
    return (g->cut_short ? g->listed : g->levels) - g->trend;
}

double flat_regime_rate(const flat_regime *regime)
{
    const fmpq *p = regime->problem->p;
    bool exact = regime->o->exact_sites == regime->o->n;
    fmpq_t next;
    fmpq_init(next);
    fmpq_add_si(next, regime->top.exponent, 2);
    const fmpq *reached = !regime->interpolates            ? p
                          : regime->top.rough              ? NULL
                          : exact || fmpq_cmp(next, p) < 0 ? next
                                                           : p;
    double rate =
        regime->unseen ? flat_profile_rate(&regime->profile, reached) : regime->terms.rate;
    fmpq_clear(next);
    /* Away from the sites a rough factor shows, even if its axis has too few of them. */
    if (regime->tensor)
        rate = fmin(rate, flat_profile_rate(&regime->profile, NULL));
    for (slong index = 0; index < count_levels(regime) && !exact; index++)
    {
        flat_level level;
        flat_regime_level(&level, regime, index);
        double distance = fabs(flat_rational_gap(p, level.exponent));
        rate = distance > 0 ? fmin(rate, distance) : rate;
        flat_level_clear(&level);
    }
    return fmin(rate, regime->laurent->rate);
}
