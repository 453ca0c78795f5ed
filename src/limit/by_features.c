/* The limit of a kernel that has features, on sites that tell them apart. */
#include "core/driver.h"
#include "core/support.h"

#include "limit/routes.h"

typedef struct
{
    flat_limit *res;
    const fmpq *weights;
    const flat_eigen_goal *goal;
    slong zero_digits;
    const flat_expansion *e;
} features_job;

static flat_status try_features(void *context, slong prec, slong *missing, flat_error *err)
{
    const features_job *job = context;
    const flat_features *f = &job->e->features;
    flat_functionals sites = flat_values_at(job->e->sites);
    flat_columns c;
    arb_mat_t values;
    flat_columns_init(&c, f->count, sites.points->count);
    flat_features_evaluate(values, f, 0, f->count, &sites, prec);
    arb_mat_transpose(c.l, values);
    arb_mat_clear(values);
    for (slong j = 0; j < f->count; j++)
    {
        arb_set_fmpq(c.pivots + j, f->list[j].pivot, prec);
        fmpq_set_si(c.exponents + j, 2 * f->list[j].degree, 1);
    }
    job->res->rate = 2;
    job->res->assumed = job->e->assumptions.coefficient;
    job->res->checked = job->e->assumptions.smooth_below;
    flat_status status =
        flat_limit_of_columns(job->res, &c, job->weights, job->goal, prec, missing, err);
    flat_columns_clear(&c);
    if (status == FLAT_UNDECIDED && flat_gives_up(prec, job->zero_digits))
        return FLAT_FAIL(err, FLAT_DECLINED,
                         "the kernel's features seem to be dependent on these points");
    return status;
}

static flat_status plan(flat_expansion *e, flat_error *err)
{
    if (e->has_roughness &&
        flat_features_init(&e->features, &e->roughness, e->sites->dim, e->sites->count))
        return FLAT_OK;
    return FLAT_FAIL(err, FLAT_DECLINED, "the kernel has no features in place of monomials");
}

static flat_status eigenvalues(flat_limit *res, const flat_expansion *e, const fmpq *weights,
                               const flat_eigen_goal *goal, flat_error *err)
{
    double n = (double) e->sites->count;
    slong lost = 160 + 8 * e->features.monomials.degree;
    features_job job = {res, weights, goal,
                        flat_zero_digits_of_bits(goal->bits, goal->digits, lost), e};
    return flat_climb(try_features, &job, goal->bits + lost, 8 * n * n, err);
}

/* The features' coefficients are independent, with the pivots for variances. The process has all
 * the features of its degree, even if the sites leave room for fewer. */
static flat_status prepare(flat_cut *cut, slong prec, flat_error *)
{
    const flat_features *f = &cut->e->features;
    slong size = cut->has_process ? flat_features_degree_end(f, cut->free) - cut->free : 0;
    arb_t pivot;
    arb_init(pivot);
    arb_one(cut->logdet);
    for (slong k = 0; k < cut->free; k++)
    {
        arb_set_fmpq(pivot, f->list[k].pivot, prec);
        arb_mul(cut->logdet, cut->logdet, pivot, prec);
    }
    arb_log(cut->logdet, cut->logdet, prec);
    arb_mat_clear(cut->pivot);
    arb_mat_init(cut->pivot, size, size);
    for (slong k = 0; k < size; k++)
        arb_set_fmpq(arb_mat_entry(cut->pivot, k, k), f->list[cut->free + k].pivot, prec);
    arb_clear(pivot);
    return FLAT_OK;
}

static void basis(arb_mat_t res, slong first, const flat_cut *cut, const flat_functionals *a,
                  slong prec)
{
    arb_mat_t values;
    flat_features_evaluate(values, &cut->e->features, 0, cut->free, a, prec);
    for (slong i = 0; i < a->points->count && cut->free > 0; i++)
        _arb_vec_swap(arb_mat_entry(res, i, first), arb_mat_entry(values, i, 0), cut->free);
    arb_mat_clear(values);
}

static flat_status covariance(arb_mat_t res, const flat_cut *cut, const flat_functionals *a,
                              const flat_functionals *b, slong prec, flat_error *)
{
    arb_mat_t sides[2];
    for (int k = 0; k < 2; k++)
        flat_features_evaluate(sides[k], &cut->e->features, cut->free,
                               cut->free + arb_mat_nrows(cut->pivot), k && b ? b : a, prec);
    flat_pivot_covariance(res, sides[0], cut->pivot, b ? sides[1] : nullptr, prec);
    arb_mat_clear(sides[0]);
    arb_mat_clear(sides[1]);
    return FLAT_OK;
}

/* The free features are independent on the sites, so a fit with noise holds everywhere. */
static void hidden(slong *res, const flat_cut *, const flat_functionals *targets)
{
    for (slong i = 0; i < targets->points->count; i++)
        res[i] = FLAT_NONE_HIDDEN;
}

static const flat_cut_functions feature_functions = {nullptr,    prepare, basis,
                                                     covariance, hidden,  nullptr};

const flat_route flat_by_features = {"features",
                                     plan,
                                     eigenvalues,
                                     flat_list_by_eigenvalues,
                                     &feature_functions,
                                     &flat_eigenvector_functions,
                                     "fit on the limiting eigenvectors",
                                     .scattered = true};
