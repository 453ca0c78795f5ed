#include "gp/regime.h"

#include <math.h>

#include "core/support.h"
#include "gp/factorisation.h"

/* Off grids and curves, the size of a problem does not tell how long its rationals grow. */
static constexpr int SECONDS_ON_SCATTERED_SITES = 20;

flat_growth flat_regime_growth(const flat_regime *regime, slong group)
{
    return flat_group_growth(regime->expansion.groups + group, regime->problem->p);
}

void flat_regime_group_model(flat_model *m, const flat_regime *regime, slong group)
{
    flat_model_init_cut(m, regime->o,
                        flat_cut_new(&regime->expansion, regime->o->trend.count, group, true, true),
                        regime->amplitude);
}

void flat_regime_noisy_model(flat_model *m, const flat_regime *regime)
{
    const flat_expansion *e = &regime->expansion;
    slong group = 0;
    while (group < e->count && flat_regime_growth(regime, group) == FLAT_GROWS)
        group++;
    bool stays = group < e->count && flat_regime_growth(regime, group) == FLAT_STAYS;
    flat_model_init_cut(m, regime->o, flat_cut_new(e, regime->o->trend.count, group, stays, false),
                        regime->amplitude);
}

typedef struct
{
    flat_regime *regime;
    flat_model *model;
    bool
        degenerate; /* polynomials were declined for that; if they are tried again, they are kept */
} choice;

typedef struct
{
    slong dim;
    bool found;
} whole_leaf;

static flat_status find_whole_leaf(void *context, const flat_node *leaf, const arb_t coefficient)
{
    whole_leaf *w = context;
    w->found |= flat_leaf_dim(leaf, w->dim) == w->dim && arb_is_nonzero(coefficient);
    return FLAT_OK;
}

/* A rough part that reads only some axes cannot tell all sites apart, though later terms may. */
static bool rough_part_seems_singular(flat_model *m)
{
    const flat_cut *cut = m->cut;
    whole_leaf w = {cut->e->sites->dim};
    if (!cut->monomials || !cut->has_process || !cut->e->groups[cut->group].rough || w.dim == 1 ||
        (m->noisy && m->o->exact_sites == 0) ||
        flat_roughness_visit(&cut->e->roughness, find_whole_leaf, &w, 128) != FLAT_OK || w.found)
        return false;
    flat_factorisation f;
    flat_factorisation_init(&f, m, &flat_dense_method);
    bool singular =
        flat_factorise(&f, 2 * cut->condition_bits + 256, &(slong){0}, nullptr) == FLAT_UNDECIDED;
    flat_factorisation_clear(&f);
    return singular;
}

static flat_status choose_model(flat_expansion *e, void *context, flat_error *err)
{
    choice *c = context;
    flat_regime *regime = c->regime;
    const flat_observations *o = regime->o;
    for (regime->last = FLINT_MAX(e->count - 1, 0);
         regime->last > 0 && e->groups[regime->last].size == 0;)
        regime->last--;
    regime->growth = e->spans ? flat_regime_growth(regime, regime->last) : FLAT_VANISHES;
    regime->interpolates = e->spans && (o->exact_sites == o->n || o->trend.count == o->n ||
                                        regime->growth == FLAT_GROWS);
    flat_model_clear(c->model);
    if (regime->interpolates)
        flat_regime_group_model(c->model, regime, regime->last);
    else
        flat_regime_noisy_model(c->model, regime);

    flat_cut *cut = c->model->cut;
    if (cut->has_process && e->groups[cut->group].opaque)
        return FLAT_FAIL(err, FLAT_DECLINED, "the kernel's rough part is not known");
    if (!cut->monomials && !e->spans && o->exact_sites > 0)
        return FLAT_FAIL(err, FLAT_DECLINED,
                         "a singular kernel of this kind needs noise at every point");
    if (c->degenerate || !(flat_cut_is_degenerate(cut) || rough_part_seems_singular(c->model)))
        return FLAT_OK;
    c->degenerate = true;
    return FLAT_FAIL(err, FLAT_DECLINED, "the kernel's Taylor coefficients seem to be singular");
}

flat_status flat_regime_new(flat_regime **res, flat_model *model, const flat_problem *problem,
                            const flat_observations *o, const fmpq_t amplitude,
                            const flat_route *route, flat_error *err)
{
    flat_regime *regime = *res = flat_alloc(1, sizeof *regime);
    *regime = (flat_regime){problem, o, amplitude};
    *model = (flat_model){};
    choice c = {regime, model};
    flat_scope scope = {true, o->data->trend, o->exact_sites == o->n ? nullptr : problem->p, route,
                        o->observed.by_point};
    flat_status status = flat_expansion_find(&regime->expansion, problem->kernel, &o->sites.points,
                                             scope, choose_model, &c, err);

    /* A degenerate cut may still be nonsingular with the noise, and its factorisation will tell. */
    if (status != FLAT_OK && c.degenerate)
    {
        scope.route = &flat_by_polynomials;
        flat_expansion_clear(&regime->expansion);
        status = flat_expansion_find(&regime->expansion, problem->kernel, &o->sites.points, scope,
                                     choose_model, &c, err);
    }
    if (status == FLAT_NO_ANSWER)
        return FLAT_FAIL(err, status, "no formula for the limit applies: %s; try a small eps",
                         err ? err->message : "");
    if (status == FLAT_OK && model->noisy && o->exact_sites > model->free + model->rank)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "the limit for this p has %ld parameters, too few to pass through the %ld "
                         "noise-free points; give them some noise, or raise p",
                         model->free + model->rank, o->exact_sites);
    return status;
}

void flat_regime_free(flat_regime *regime)
{
    if (regime)
        flat_expansion_clear(&regime->expansion);
    flint_free(regime);
}

flat_laurent *flat_regime_laurent(const flat_regime *regime, flat_functionals targets)
{
    const flat_expansion *e = &regime->expansion;
    const fmpq *least =
        regime->interpolates ? e->groups[regime->last].exponent : regime->problem->p;
    return flat_laurent_new(regime->problem, regime->o, targets, regime->amplitude,
                            fmpq_get_d(least),
                            e->route->scattered ? SECONDS_ON_SCATTERED_SITES : INFINITY);
}

/* The expansion's own error counts as far as the limit reaches into it: to p, or for an interpolant
 * to the degree after its last. With noise, each group that is not the process adds its distance
 * from p. */
double flat_regime_rate(const flat_regime *regime)
{
    const flat_expansion *e = &regime->expansion;
    const fmpq *p = regime->problem->p, *reached = p;
    bool exact = regime->o->exact_sites == regime->o->n;
    fmpq_t next;
    fmpq_init(next);
    if (regime->interpolates)
    {
        fmpq_add_si(next, e->groups[regime->last].exponent, 2);
        reached = e->groups[regime->last].rough    ? nullptr
                  : exact || fmpq_cmp(next, p) < 0 ? next
                                                   : p;
    }
    double rate = e->route->rate ? e->route->rate(e, reached) : e->rate;
    fmpq_clear(next);
    for (slong k = 0; k < e->count && !exact && (!regime->interpolates || k <= regime->last + 1);
         k++)
    {
        double distance = fabs(flat_rational_gap(p, e->groups[k].exponent));
        rate = distance > 0 ? fmin(rate, distance) : rate;
    }
    return rate;
}
