/* Posterior moments from a fit. At site g the vector of covariances is M e_g - T_g e_g, so each
 * moment there is a form in e_g, which the fit has already. */
#include "core/parallel.h"
#include "core/support.h"
#include "gp/fit.h"

void flat_prediction_init(flat_prediction *p, const flat_observations *o, bool covariance)
{
    slong count = o->at->count;
    arb_mat_init(p->mean, count, o->columns);
    arb_mat_init(p->variance, count, 1);
    arb_mat_init(p->covariance, covariance ? count : 0, covariance ? count : 0);
}

void flat_prediction_clear(flat_prediction *p)
{
    arb_mat_clear(p->mean);
    arb_mat_clear(p->variance);
    arb_mat_clear(p->covariance);
}

typedef struct
{
    flat_prediction *res;
    const flat_fit *fit;
    const flat_observations *o;
    flat_points away;   /* the prediction points that are no sites */
    slong *place;       /* of each prediction point among those */
    flat_images images; /* of their vectors */
    arb_mat_t prior;    /* their variances */
    arb_mat_t between, away_forms, mixed_forms, site_forms; /* for the covariance */
} prediction_job;

/* T_g (1 if g = h, else 0) - T_g T_h P_gh. */
static void site_covariance(arb_t res, const flat_fit *fit, slong g, slong h, const arb_t precision)
{
    const flat_model *m = fit->model;
    arb_t noise;
    arb_init(noise);
    flat_fit_noise(noise, fit, h);
    arb_mul(res, noise, precision, fit->prec);
    arb_sub_si(res, res, g == h, fit->prec);
    arb_set_fmpq(noise, m->o->pooled + g, fit->prec);
    arb_mul(res, res, noise, fit->prec);
    arb_neg(res, res);
    if (flat_model_is_zero(m))
        arb_zero(res);
    arb_clear(noise);
}

static void predict_point(void *context, slong i)
{
    const prediction_job *job = context;
    const flat_fit *fit = job->fit;
    slong site = job->o->site_at[i], k = job->place[i];
    arb_ptr mean = arb_mat_entry(job->res->mean, i, 0);
    arb_ptr variance = arb_mat_entry(job->res->variance, i, 0);
    bool empty = flat_model_is_zero(fit->model);
    for (slong c = 0; c < job->o->columns && !empty; c++)
        if (site < 0)
            flat_solver_form(mean + c, &fit->solver, &job->images, k, &fit->data, c);
        else
        {
            flat_fit_noise(variance, fit, site);
            arb_set_fmpq(mean + c, flat_points_at(&job->o->mean, site) + c, fit->prec);
            arb_submul(mean + c, variance, arb_mat_entry(fit->solution, site, c), fit->prec);
        }
    if (site >= 0)
        site_covariance(variance, fit, site, site, fit->precision + site);
    else
    {
        flat_solver_form(variance, &fit->solver, &job->images, k, &job->images, k);
        arb_sub(variance, arb_mat_entry(job->prior, k, 0), variance, fit->prec);
    }
}

static void covariance_row(void *context, slong i)
{
    const prediction_job *job = context;
    const slong *site_at = job->o->site_at;
    slong prec = job->fit->prec;
    for (slong j = 0; j < job->o->at->count; j++)
    {
        arb_ptr entry = arb_mat_entry(job->res->covariance, i, j);
        slong on = site_at[i] >= 0 ? i : j, other = i + j - on;
        if (site_at[other] >= 0)
            site_covariance(entry, job->fit, site_at[i], site_at[j],
                            arb_mat_entry(job->site_forms, site_at[i], site_at[j]));
        else if (site_at[on] >= 0)
        {
            arb_set_fmpq(entry, job->o->pooled + site_at[on], prec);
            arb_mul(entry, entry, arb_mat_entry(job->mixed_forms, site_at[on], job->place[other]),
                    prec);
        }
        else
            arb_sub(entry, arb_mat_entry(job->between, job->place[i], job->place[j]),
                    arb_mat_entry(job->away_forms, job->place[i], job->place[j]), prec);
    }
}

static flat_status predict_covariance(prediction_job *job, flat_error *err)
{
    const flat_fit *fit = job->fit;
    slong count = job->away.count;
    bool sites = count < job->o->at->count;
    arb_mat_init(job->between, count, count);
    arb_mat_init(job->away_forms, count, count);
    arb_mat_init(job->mixed_forms, sites ? fit->solver.n : 0, count);
    flat_status status =
        flat_model_covariance(job->between, fit->model, &job->away, &job->away, fit->prec, err);
    flat_solver_forms(job->away_forms, &fit->solver, &job->images, &job->images);
    if (sites)
    {
        flat_solver_forms(job->mixed_forms, &fit->solver, &fit->units, &job->images);
        flat_fit_precision_matrix(job->site_forms, fit);
    }
    flat_parallel_for(covariance_row, job, job->o->at->count, 100 * (double) job->o->at->count);
    arb_mat_clear(job->between);
    arb_mat_clear(job->away_forms);
    arb_mat_clear(job->mixed_forms);
    if (sites)
        arb_mat_clear(job->site_forms);
    return status;
}

flat_status flat_fit_predict(flat_prediction *res, const flat_fit *fit, flat_error *err)
{
    const flat_observations *o = fit->model->o;
    slong count = 0, *rows = flat_alloc(o->at->count, sizeof(slong));
    prediction_job job = {
        .res = res, .fit = fit, .o = o, .place = flat_alloc(o->at->count, sizeof(slong))};
    for (slong i = 0; i < o->at->count; i++)
        if (o->site_at[i] < 0)
            rows[job.place[i] = count++] = i;
    flat_points_select(&job.away, o->at, rows, count);
    arb_mat_init(job.prior, count, 1);
    flat_status status = flat_fit_images(&job.images, fit, &job.away, err);
    if (status == FLAT_OK)
        status = flat_model_covariance(job.prior, fit->model, &job.away, NULL, fit->prec, err);
    if (status == FLAT_OK)
        flat_parallel_for(predict_point, &job, o->at->count,
                          (double) (count ? o->n * (o->columns + 1) : 8) *
                              flat_product_cost(fit->prec));
    if (status == FLAT_OK && !arb_mat_is_empty(res->covariance))
        status = predict_covariance(&job, err);
    flat_images_free(&job.images);
    arb_mat_clear(job.prior);
    flat_points_clear(&job.away);
    flint_free(job.place);
    flint_free(rows);
    return status;
}
