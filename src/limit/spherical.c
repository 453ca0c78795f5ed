/* The limit of a kernel that has features, on sites that tell them apart. */
#include "core/driver.h"
#include "core/support.h"
#include "limit/features.h"
#include "limit/terms.h"

typedef struct
{
    flat_limit *res;
    const flat_points *sites;
    const fmpq *weights;
    const flat_eigen_goal *goal;
    slong most_prec; /* features that still look dependent here are taken to be so */
    flat_features features;
} features_job;

static flat_status try_features(void *context, slong prec, slong *missing, flat_error *err)
{
    const features_job *job = context;
    const flat_features *f = &job->features;
    flat_columns c;
    arb_mat_t values;
    flat_columns_init(&c, f->count, job->sites->count);
    flat_features_evaluate(values, f, 0, f->count, job->sites, prec);
    arb_mat_transpose(c.l, values);
    arb_mat_clear(values);
    for (slong j = 0; j < f->count; j++)
    {
        arb_set_fmpq(c.pivots + j, f->list[j].pivot, prec);
        fmpq_set_si(c.exponents + j, 2 * f->list[j].degree, 1);
    }
    job->res->rate = 2;
    job->res->assumed = f->assumed;
    job->res->checked = f->checked;
    flat_status status =
        flat_limit_of_columns(job->res, &c, job->weights, job->goal, prec, missing, err);
    flat_columns_clear(&c);
    return status == FLAT_UNDECIDED && prec >= job->most_prec ? FLAT_NO_ANSWER : status;
}

flat_status flat_limit_by_features(flat_limit *res, const flat_kernel *kernel,
                                   const flat_points *sites, const fmpq *weights,
                                   const flat_eigen_goal *goal, flat_error *err)
{
    features_job job = {res, sites, weights, goal};
    flat_status status = FLAT_NO_ANSWER;
    if (flat_features_init(&job.features, kernel, sites->dim, sites->count))
    {
        double n = (double) sites->count;
        slong prec = goal->bits + 160 + 8 * job.features.monomials.degree;
        job.most_prec = 3 * prec + flat_tie_bits(goal->digits);
        status = flat_climb(try_features, &job, prec, 8 * n * n, err);
    }
    flat_features_clear(&job.features);
    return status;
}
