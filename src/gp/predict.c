/* At site g the vector of covariances is M e_g - T_g e_g, so each moment there follows from P with
 * no cancellation, and is exact where there is no noise. Other targets are left to the
 * factorisation. */
#include <math.h>

#include "core/parallel.h"
#include "core/support.h"
#include "gp/targets.h"

flat_status flat_targets_new(flat_targets **res, const flat_posterior *p, flat_functionals at,
                             flat_error *err)
{
    flat_status status = flat_check_targets(&p->problem, at, err);
    *res = nullptr;
    if (status != FLAT_OK)
        return status;
    slong count = at.points->count, away = 0, *rows = flat_alloc(count, sizeof(slong));
    flat_targets *t = *res = flat_alloc(1, sizeof *t);
    *t = (flat_targets){at, count, flat_alloc(count, sizeof(slong)),
                        flat_alloc(count, sizeof(slong)), .away = {at.kind, &t->elsewhere, at.of}};
    bool are_rows = at.points == p->problem.points && at.kind == &flat_point_values &&
                    !p->o->sites.operators && count == p->o->sites.rows;
    for (slong i = 0; i < count; i++)
    {
        t->site[i] = are_rows ? p->o->sites.of_row[i] : flat_sites_observing(&p->o->sites, &at, i);
        if (t->site[i] == FLAT_NO_SITE)
            rows[t->place[i] = away++] = i;
    }
    flat_points_select(&t->elsewhere, at.points, rows, away);
    flint_free(rows);
    return FLAT_OK;
}

void flat_targets_free(flat_targets *t)
{
    if (!t)
        return;
    flat_laurent_free(t->laurent);
    flat_points_clear(&t->elsewhere);
    flint_free(t->site);
    flint_free(t->place);
    flint_free(t->hidden);
    flint_free(t);
}

void flat_posterior_expect_only(flat_posterior *p, const flat_targets *t)
{
    p->factorisation.demand.targets = t->count;
    p->factorisation.demand.sites = t->site;
}

void flat_prediction_clear(flat_prediction *prediction)
{
    flat_moment_clear(&prediction->mean);
    flat_moment_clear(&prediction->variance);
    flat_array_clear(&prediction->covariance);
}

typedef struct
{
    flat_prediction *res;
    const flat_factorisation *f;
    const flat_targets *t;
    flat_target_moments away; /* of the targets that are no sites */
    arb_mat_t inverse;        /* P */
} prediction_job;

/* T_g (1 if g = h, else 0) - T_g T_h P_gh. */
static void site_covariance(arb_t res, const flat_factorisation *f, slong g, slong h,
                            const arb_t precision)
{
    arb_t noise;
    arb_init(noise);
    flat_model_noise(noise, f->model, h, f->prec);
    arb_mul(res, noise, precision, f->prec);
    arb_sub_si(res, res, g == h, f->prec);
    arb_set_fmpq(noise, f->model->o->pooled + g, f->prec);
    arb_mul(res, res, noise, f->prec);
    arb_neg(res, res);
    arb_clear(noise);
}

static void predict_target(void *context, slong i)
{
    prediction_job *job = context;
    const flat_factorisation *f = job->f;
    const flat_observations *o = f->model->o;
    slong site = job->t->site[i], k = job->t->place[i];
    arb_ptr mean = flat_array_at(&job->res->mean.values, i, 0);
    flat_array *variances = &job->res->variance.values;
    if (site == FLAT_NO_SITE)
    {
        _arb_vec_swap(mean, arb_mat_entry(job->away.means, k, 0), o->columns);
        if (variances->rows)
            flat_array_set_variance(variances, i, arb_mat_entry(job->away.variances, k, 0));
        return;
    }
    arb_t noise;
    arb_init(noise);
    flat_model_noise(noise, f->model, site, f->prec);
    for (slong c = 0; c < o->columns; c++)
    {
        flat_value_get_ball(mean + c, f->responses.mean + site * o->columns + c, f->prec);
        if (!arb_is_zero(noise))
            arb_submul(mean + c, noise, arb_mat_entry(f->solution, site, c), f->prec);
    }
    if (variances->rows)
        site_covariance(variances->balls + i, f, site, site, f->precision + site);
    arb_clear(noise);
}

static void covariance_row(void *context, slong i)
{
    const prediction_job *job = context;
    const slong *site = job->t->site, *place = job->t->place;
    slong prec = job->f->prec;
    for (slong j = 0; j < job->t->count; j++)
    {
        arb_ptr entry = flat_array_at(&job->res->covariance, i, j);
        slong on = site[i] != FLAT_NO_SITE ? i : j, other = i + j - on;
        if (site[other] != FLAT_NO_SITE)
            site_covariance(entry, job->f, site[i], site[j],
                            arb_mat_entry(job->inverse, site[i], site[j]));
        else if (site[on] != FLAT_NO_SITE)
        {
            arb_set_fmpq(entry, job->f->model->o->pooled + site[on], prec);
            arb_mul(entry, entry, arb_mat_entry(job->away.weights, place[other], site[on]), prec);
        }
        else
            arb_set(entry, arb_mat_entry(job->away.covariance, place[i], place[j]));
    }
}

static void predict_covariance(prediction_job *job, bool any_site)
{
    const flat_targets *t = job->t;
    if (any_site)
        flat_factorisation_inverse(job->inverse, job->f);
    flat_parallel_for(covariance_row, job, t->count, 100 * (double) t->count);
    if (any_site)
        arb_mat_clear(job->inverse);
}

flat_status flat_model_predict(flat_prediction *res, const flat_factorisation *f,
                               const flat_targets *t, bool covariance, flat_error *err)
{
    flat_prediction_clear(res);
    flat_array_reset(&res->mean.values, t->count, f->model->o->columns);
    flat_array_reset(&res->variance.values, f->demand.means_only ? 0 : t->count, 1);
    if (covariance)
        flat_array_reset(&res->covariance, t->count, t->count);
    if (flat_model_is_zero(f->model))
        return FLAT_OK;

    bool any_site = t->elsewhere.count < t->count;
    prediction_job job = {res, f, t};
    flat_status status = flat_factorisation_moments(&job.away, f, f->model, &t->away, covariance,
                                                    (covariance && any_site) || t->weights, err);
    if (status == FLAT_OK)
        flat_parallel_for(predict_target, &job, t->count, 8 * flat_product_cost(f->prec));
    if (status == FLAT_OK && covariance)
        predict_covariance(&job, any_site);
    if (t->weights)
        flat_array_take(t->weights, job.away.weights);
    flat_target_moments_clear(&job.away);
    return status;
}

flat_status flat_posterior_try_predict(flat_prediction *res, flat_posterior *p,
                                       flat_targets *targets, bool covariance, flat_error *err)
{
    flat_status status = flat_model_predict(res, &p->factorisation, targets, covariance, err);
    /* A target may be a combination of the operators that are observed at its point. */
    res->variance.values.nonzero =
        !p->regime && !p->o->observed.by_point && !targets->at.kind->differentiates &&
        flat_kernel_traits(p->problem.kernel, p->problem.points->dim).definite;
    if (status != FLAT_OK || !p->regime)
        return status;
    /* A limit may factor a second model. */
    return flat_posterior_or_give_up(flat_limit_predict(res, p, targets, err), p,
                                     flat_posterior_prec(p), err);
}

double flat_posterior_rate(const flat_posterior *p, const flat_targets *targets)
{
    return fmin(flat_regime_rate(p->regime), targets->laurent ? targets->laurent->rate : INFINITY);
}
