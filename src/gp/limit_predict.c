/* The limit at the targets. What decides a target x is the first group with a function that
 * vanishes on all the sites but not at x: the data say nothing of that function, so its prior
 * variance, of the order eps^(exponent - p), stays in the posterior's. Call that group hidden at x.
 * For polynomials its degree is j(x) of docs/theory.md. */
#include "core/support.h"
#include "gp/targets.h"

typedef enum
{
    /* Nothing that matters is hidden, so the limit's model gives the mean and the variance. */
    BY_MODEL,
    /* The same for an interpolant whose own group is hidden. Its variance has that group's order.
     */
    BY_SCALED_MODEL,
    /* An interpolant's variance would be zero. The next group gives it, or else the noise does. */
    BY_NEXT_GROUP,
    /* A free group is hidden, so the model's mean is arbitrary at x. The true one comes from
     * series, and may diverge. The variance has that group's order, with a positive coefficient. */
    MEAN_BY_SERIES,
    /* Both come from series. */
    BY_SERIES
} way;

typedef struct
{
    flat_prediction *res;
    flat_posterior *p;
    const flat_regime *regime;
    flat_targets *t;
    way *ways;
    flat_leading *means, *variances; /* by cell and by target */
    arb_mat_t priors; /* the variances at one eps, which tell where the paths lack a derivative */
    bool semidefinite;
} limit_job;

static bool takes_series(way w)
{
    return w == MEAN_BY_SERIES || w == BY_SERIES;
}

static void set_order(flat_leading *term, const flat_regime *regime, slong group)
{
    fmpq_sub(term->order, regime->expansion.groups[group].exponent, regime->problem->p);
    term->logs = regime->expansion.groups[group].logs;
}

/* Whether the noise is all that an interpolant's variance keeps where its own group is not hidden.
 */
static bool noise_remains(const flat_regime *regime)
{
    slong next = regime->last + 1;
    return regime->o->exact_sites < regime->o->n &&
           (regime->growth != FLAT_GROWS ||
            (next < regime->expansion.count && flat_regime_growth(regime, next) != FLAT_GROWS));
}

static way choose_interpolant_way(const flat_regime *regime, slong hidden)
{
    const flat_expansion *e = &regime->expansion;
    slong next = regime->last + 1;
    /* Where the trend alone fits the sites, the first group shows everywhere else, unless it
     * vanishes. */
    bool beyond = regime->o->trend.count == regime->o->n
                      ? regime->growth != FLAT_GROWS && noise_remains(regime)
                      : hidden > regime->last && next < e->count;
    if (!beyond)
        return BY_SCALED_MODEL;
    return next < e->count && e->groups[next].opaque ? BY_SERIES : BY_NEXT_GROUP;
}

static way choose_way(const limit_job *job, slong hidden, flat_traits traits, const arb_t variance)
{
    const flat_cut *cut = job->p->model.cut;
    if (hidden == FLAT_ANY_HIDDEN)
        return BY_SERIES;
    if (hidden < cut->group)
    {
        /* An indefinite kernel gives the coefficient no sign, and a singular Wronskian may make it
         * zero. */
        return traits.semidefinite && !traits.thin ? MEAN_BY_SERIES : BY_SERIES;
    }
    if (!cut->interpolates)
        return hidden == FLAT_NONE_HIDDEN ? BY_MODEL : BY_SERIES;
    if (traits.thin && hidden != FLAT_NONE_HIDDEN && arb_contains_zero(variance))
        return BY_SERIES;
    return choose_interpolant_way(job->regime, hidden);
}

static bool wants_variances(const limit_job *job)
{
    return !job->p->factorisation.demand.means_only;
}

static bool lacks_variance(const limit_job *job, slong i)
{
    return job->t->site[i] == FLAT_NO_SITE &&
           !arb_is_finite(arb_mat_entry(job->priors, job->t->place[i], 0));
}

/* A cusp is there at every eps, though the limit's model may be smooth. So the kernel itself must
 * say which variances are not finite, and whether the means and covariances exist. */
static flat_status find_cusps(limit_job *job, flat_error *err)
{
    slong prec = flat_posterior_prec(job->p);
    const flat_functionals *away = &job->t->away;
    const flat_kernel *kernel = job->p->problem.kernel;
    const fmpq small = {1, 1000003};

    if (!away->kind->differentiates)
        return FLAT_OK;
    flat_status status =
        away->kind->kernel(job->priors, kernel, away, nullptr, &small, nullptr, prec, err);
    if (status != FLAT_OK || arb_mat_is_finite(job->priors))
        return status;
    const flat_functionals *other = job->res->covariance.rows ? away : &job->p->o->observed;
    arb_mat_t unused;
    arb_mat_init(unused, away->points->count, other->points->count);
    status = away->kind->kernel(unused, kernel, away, other, &small, nullptr, prec, err);
    arb_mat_clear(unused);
    return status;
}

/* Only without maps of the points does one eps speak for all. */
static void mark_cusps(limit_job *job)
{
    flat_array *values = &job->res->variance.values;
    bool composed = flat_kernel_traits(job->p->problem.kernel, job->t->elsewhere.dim).composed;
    for (slong i = 0; i < values->rows; i++)
        if (lacks_variance(job, i) && composed)
            flat_array_set_absent(values, i);
        else if (lacks_variance(job, i))
            flat_array_set_variance(values, i, arb_mat_entry(job->priors, job->t->place[i], 0));
}

/* Starts each target from the model's own moments. */
static void choose_ways(limit_job *job)
{
    const flat_targets *t = job->t;
    flat_traits traits = flat_kernel_traits(job->p->problem.kernel, t->elsewhere.dim);
    for (slong cell = 0; cell < flat_array_cells(&job->res->mean.values); cell++)
        arb_swap(job->means[cell].coefficient, job->res->mean.values.balls + cell);
    for (slong i = 0; i < t->count; i++)
    {
        flat_leading *variance = job->variances + i;
        if (wants_variances(job))
            arb_swap(variance->coefficient, job->res->variance.values.balls + i);
        else
            arb_one(variance->coefficient);
        if (t->site[i] != FLAT_NO_SITE)
            continue;
        slong hidden = t->hidden[t->place[i]];
        job->ways[i] = choose_way(job, hidden, traits, variance->coefficient);
        if (!wants_variances(job) || lacks_variance(job, i))
        {
            job->ways[i] = takes_series(job->ways[i]) ? MEAN_BY_SERIES : BY_MODEL;
            arb_one(variance->coefficient);
        }
        else if (job->ways[i] == MEAN_BY_SERIES)
        {
            set_order(variance, job->regime, hidden);
            variance->only_positive = true;
            if (flat_leading_growth(variance) == FLAT_STAYS)
                job->ways[i] = BY_SERIES;
        }
        else if (job->ways[i] == BY_SCALED_MODEL)
            set_order(variance, job->regime, job->regime->last);
    }
}

static flat_status take_next_group(limit_job *job, flat_error *err)
{
    const flat_regime *regime = job->regime;
    flat_array *covariance = &job->res->covariance;
    bool noisy = noise_remains(regime);
    flat_model model;
    flat_factorisation f;
    flat_prediction other = {};
    slong missing;
    if (noisy)
        flat_regime_noisy_model(&model, regime);
    else
        flat_regime_group_model(&model, regime, regime->last + 1);
    flat_factorisation_init(&f, &model, nullptr);
    f.demand = job->p->factorisation.demand;
    flat_status status = flat_factorise(&f, flat_posterior_prec(job->p), &missing, err);
    if (status == FLAT_OK)
        status = flat_model_predict(&other, &f, job->t, covariance->rows > 0, err);
    for (slong i = 0; i < job->t->count && status == FLAT_OK; i++)
    {
        if (job->ways[i] != BY_NEXT_GROUP)
            continue;
        arb_swap(job->variances[i].coefficient, other.variance.values.balls + i);
        if (!noisy)
            set_order(job->variances + i, regime, regime->last + 1);
        for (slong j = 0; j < covariance->columns; j++)
            if (job->ways[j] == BY_NEXT_GROUP)
                arb_swap(flat_array_at(covariance, i, j), flat_array_at(&other.covariance, i, j));
    }
    flat_prediction_clear(&other);
    flat_factorisation_clear(&f);
    flat_model_clear(&model);
    return status;
}

/* An order is that of the variance only if its coefficient is not zero. Those that may be go to the
 * series, once more precision is no cure. */
static void doubt_orders(limit_job *job)
{
    for (slong i = 0; i < job->t->count; i++)
    {
        arb_srcptr coefficient = job->variances[i].coefficient;
        bool doubtful = arb_is_zero(coefficient) ||
                        (flat_posterior_accepts_zero(job->p) && arb_contains_zero(coefficient));
        if (job->ways[i] != MEAN_BY_SERIES && doubtful &&
            flat_leading_growth(job->variances + i) != FLAT_STAYS)
            job->ways[i] = BY_SERIES;
    }
}

static flat_status take_series(limit_job *job, flat_error *err)
{
    flat_targets *t = job->t;
    slong columns = job->p->o->columns;
    flat_wanted *wanted = flat_alloc(t->count, sizeof *wanted);
    for (slong i = 0; i < t->count; i++)
        wanted[i] = job->ways[i] == BY_SERIES        ? FLAT_WANT_MEAN_AND_VARIANCE
                    : job->ways[i] == MEAN_BY_SERIES ? FLAT_WANT_MEAN
                                                     : FLAT_WANT_NOTHING;
    if (!t->laurent)
        t->laurent = flat_regime_laurent(job->regime, t->at);
    flat_status status = flat_laurent_predict(t->laurent, wanted, flat_posterior_prec(job->p), err);
    for (slong i = 0; i < t->count; i++)
    {
        for (slong cell = i * columns; wanted[i] != FLAT_WANT_NOTHING && cell < (i + 1) * columns;
             cell++)
            flat_leading_set(job->means + cell, t->laurent->means + cell);
        if (job->ways[i] == BY_SERIES)
            flat_leading_set(job->variances + i, t->laurent->variances + i);
    }
    job->p->assumptions.coefficient |= t->laurent->assumed;
    flint_free(wanted);
    return status;
}

/* With a semidefinite kernel a covariance is at most the root of the two variances, so it vanishes
 * with either of them if the other stays finite. With any kernel it vanishes at a noise-free site.
 * Otherwise it is known only between targets that take the same model. */
static bool forces_zero(const limit_job *job, slong i, slong j)
{
    arb_srcptr variances = job->res->variance.values.balls;
    slong site = job->t->site[i];
    return arb_is_zero(variances + i) && arb_is_finite(variances + j) &&
           (i == j || job->semidefinite ||
            (site != FLAT_NO_SITE && fmpq_is_zero(job->p->o->pooled + site)));
}

static void limit_covariance(limit_job *job)
{
    const flat_problem *problem = &job->p->problem;
    job->semidefinite = flat_kernel_is_semidefinite_on(problem->kernel, problem->points) &&
                        flat_kernel_is_semidefinite_on(problem->kernel, job->t->at.points);
    const flat_array *variance = &job->res->variance.values;
    flat_array *covariance = &job->res->covariance;
    for (slong i = 0; i < covariance->rows; i++)
        for (slong j = 0, cell = i * covariance->rows; j < covariance->rows; j++, cell++)
        {

            bool away = job->t->site[i] == FLAT_NO_SITE && job->t->site[j] == FLAT_NO_SITE;
            if (forces_zero(job, i, j) || forces_zero(job, j, i))
                arb_zero(covariance->balls + cell);
            else if (i == j && !variance->absent[i])
                arb_set(covariance->balls + cell, variance->balls + i);
            else if (takes_series(job->ways[i]) || takes_series(job->ways[j]) ||
                     (away && job->ways[i] != job->ways[j]))
                flat_array_set_absent(covariance, cell);
            else if (away)
                flat_array_grow(covariance, cell, flat_leading_growth(job->variances + i),
                                flat_posterior_accepts_zero(job->p));
        }
}

static bool any_takes(const limit_job *job, way w)
{
    for (slong i = 0; i < job->t->count; i++)
        if (job->ways[i] == w)
            return true;
    return false;
}

flat_status flat_limit_predict(flat_prediction *res, flat_posterior *p, flat_targets *t,
                               flat_error *err)
{
    const flat_cut *cut = p->model.cut;
    slong cells = t->count * p->o->columns;
    if (!t->hidden)
        cut->functions->hidden(t->hidden = flat_alloc(t->elsewhere.count, sizeof(slong)), cut,
                               &t->away);
    limit_job job = {res,
                     p,
                     p->regime,
                     t,
                     flat_alloc(t->count, sizeof(way)),
                     flat_leadings_new(cells),
                     flat_leadings_new(t->count)};
    arb_mat_init(job.priors, t->elsewhere.count, 1);
    flat_status status = find_cusps(&job, err);

    choose_ways(&job);
    if (status == FLAT_OK && any_takes(&job, BY_NEXT_GROUP))
        status = take_next_group(&job, err);
    doubt_orders(&job);
    if (status == FLAT_OK && (any_takes(&job, MEAN_BY_SERIES) || any_takes(&job, BY_SERIES)))
        status = take_series(&job, err);
    flat_moment_set_limits(&res->mean, job.means, flat_posterior_accepts_zero(p));
    if (wants_variances(&job))
        flat_moment_set_limits(&res->variance, job.variances, flat_posterior_accepts_zero(p));
    mark_cusps(&job);
    limit_covariance(&job);
    arb_mat_clear(job.priors);
    flat_leadings_free(job.means, cells);
    flat_leadings_free(job.variances, t->count);
    flint_free(job.ways);
    return status;
}
