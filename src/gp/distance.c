#include "gp/distance.h"

#include <math.h>
#include <string.h>

#include "core/blas.h"
#include "core/support.h"
#include "gp/targets.h"
#include "kernel/matrix.h"

void flat_snapshot_clear(flat_snapshot *s)
{
    flat_prediction_clear(&s->prediction);
    flat_moment_clear(&s->smoother);
}

typedef struct
{
    flat_snapshot *res;
    flat_posterior *p;
    flat_targets *targets;
} snapshot_job;

static flat_status try_snapshot(void *context, slong prec, slong *missing, flat_error *err)
{
    const snapshot_job *job = context;
    flat_status status = flat_posterior_factor(job->p, prec, missing, err);
    if (status != FLAT_OK)
        return status;
    flat_posterior_heaviest_smoother(&job->res->smoother.values, job->p);
    return flat_posterior_try_predict(&job->res->prediction, job->p, job->targets, false, err);
}

flat_status flat_snapshot_enclose(flat_snapshot *res, flat_posterior *p, flat_targets *targets,
                                  slong bits, flat_error *err)
{
    const flat_prediction *at = &res->prediction;
    const flat_array *const arrays[] = {&at->mean.values,      &at->mean.coefficients,
                                        &at->variance.values,  &at->variance.coefficients,
                                        &res->smoother.values, nullptr};
    double n = (double) p->o->n;
    return flat_arrays_climb(arrays, (flat_accuracy){bits, p->zero_digits, .of_largest = true},
                             try_snapshot, &(snapshot_job){res, p, targets},
                             bits + p->lost_bits + 16,
                             flat_posterior_numbers(p, targets->count, false) + 2 * n * n, err);
}

/* Returns what the cell tends to once it is multiplied by factor, or NULL if that is unknown. */
static arb_srcptr find_target(arb_t factor, const flat_moment *limit, slong cell, const fmpq_t eps,
                              slong prec)
{
    const flat_order *order =
        limit->orders && limit->orders[cell].known ? limit->orders + cell : nullptr;
    const flat_array *source = order ? &limit->coefficients : &limit->values;
    arb_one(factor);
    if (order)
    {
        arb_t logarithm;
        arb_init(logarithm);
        flat_amplitude(factor, eps, order->power, prec);
        arb_set_fmpq(logarithm, eps, prec);
        arb_log(logarithm, logarithm, prec);
        arb_neg(logarithm, logarithm);
        for (slong i = 0; i < order->logs; i++)
            arb_div(factor, factor, logarithm, prec);
        arb_clear(logarithm);
    }
    return !source->absent[cell] && arb_is_finite(factor) ? source->balls + cell : nullptr;
}

/* res = max(res, |x|), where most x are plainly smaller. Overwrites x. */
static void raise_to(arb_t res, arb_t x, slong prec)
{
    arb_abs(x, x);
    if (arb_is_zero(res) || !arb_le(x, res))
        arb_max(res, res, x, prec);
}

void flat_distance(arb_t res, arb_srcptr values, const flat_moment *limit, const fmpq_t eps,
                   slong prec)
{
    arb_t factor, size;
    arb_init(factor);
    arb_init(size);
    arb_zero(res);
    for (slong cell = 0; cell < flat_array_cells(&limit->values); cell++)
    {
        arb_srcptr target = find_target(factor, limit, cell, eps, prec);
        if (!target)
            continue;
        arb_mul(factor, factor, values + cell, prec);
        arb_sub(factor, factor, target, prec);
        raise_to(res, factor, prec);
        arb_set(factor, target);
        raise_to(size, factor, prec);
    }
    if (arb_is_positive(size))
        arb_div(res, res, size, prec);
    arb_clear(factor);
    arb_clear(size);
}

static double approx_value(const flat_value *v)
{
    return v->exact ? fmpq_get_d(v->rational) : arf_get_d(arb_midref(v->ball), ARF_RND_NEAR);
}

/* The covariances of the functionals with the sites, without the amplitude. */
static flat_status double_covariances(double *res, const flat_posterior *p,
                                      const flat_functionals *a, flat_error *err)
{
    const flat_functionals *sites = &p->o->observed;
    if (flat_are_values(a) && flat_are_values(sites))
        return flat_kernel_doubles(res, p->problem.kernel, a->points, sites->points, p->eps,
                                   p->problem.p, err);
    slong prec = flat_posterior_prec(p), n = p->o->n;
    arb_mat_t k;
    arb_t factor;
    arb_mat_init(k, a->points->count, n);
    arb_init(factor);
    flat_amplitude(factor, p->eps, p->problem.p, prec);
    flat_status status = a->kind->kernel(k, p->problem.kernel, a, sites, p->eps, factor, prec, err);
    for (slong cell = 0; cell < a->points->count * n; cell++)
        res[cell] = arf_get_d(arb_midref(arb_mat_entry(k, cell / n, cell % n)), ARF_RND_NEAR);
    arb_mat_clear(k);
    arb_clear(factor);
    return status;
}

/* Those covariances and the trend's monomials, a row for each functional. */
static flat_status double_rows(double *res, const flat_posterior *p, const flat_functionals *a,
                               flat_error *err)
{
    const flat_observations *o = p->o;
    slong size = o->n + o->trend.count;
    double *k = flat_alloc(a->points->count * o->n, sizeof(double));
    flat_value value;
    flat_value_init(&value);
    flat_status status = double_covariances(k, p, a, err);
    for (slong i = 0; i < a->points->count; i++)
    {
        memcpy(res + i * size, k + i * o->n, (size_t) o->n * sizeof(double));
        for (slong j = o->n; j < size; j++)
        {
            a->kind->monomial(&value, flat_monomial_at(&o->trend, j - o->n), a, i,
                              flat_posterior_prec(p));
            res[i * size + j] = approx_value(&value);
        }
    }
    flint_free(k);
    flat_value_clear(&value);
    return status;
}

static bool solve_in_doubles(double *m, double *y, const flat_posterior *p, bool by_lu)
{
    const flat_observations *o = p->o;
    int size = (int) (o->n + o->trend.count), columns = (int) o->columns;
    for (slong i = 0; i < o->n; i++)
    {
        m[i * size + i] += fmpq_get_d(o->pooled + i) / fmpq_get_d(p->amplitude);
        for (slong j = o->n; j < size; j++)
            m[j * size + i] = m[i * size + j];
        for (slong c = 0; c < columns; c++)
            y[c * size + i] = approx_value(p->factorisation.responses.mean + i * columns + c);
    }
    if (!by_lu && size == o->n &&
        flat_kernel_traits(p->problem.kernel, o->sites.points.dim).semidefinite)
        return flat_dposv(LAPACK_COL_MAJOR, 'L', size, columns, m, size, y, size) == 0;
    lapack_int *pivots = flat_alloc(size, sizeof(lapack_int));
    bool solved = flat_dgesv(LAPACK_COL_MAJOR, size, columns, m, size, pivots, y, size) == 0;
    flint_free(pivots);
    return solved;
}

flat_status flat_approx_means(flat_array *res, const flat_posterior *p, const flat_functionals *at,
                              bool by_lu, flat_error *err)
{
    const flat_observations *o = p->o;
    slong size = o->n + o->trend.count, count = at->points->count;
    double *m = flat_alloc(size * size, sizeof(double)),
           *y = flat_alloc(size * o->columns, sizeof(double));
    double *vectors = flat_alloc(count * size, sizeof(double));
    flat_status status = double_rows(m, p, &o->observed, err);
    if (status == FLAT_OK)
        status = double_rows(vectors, p, at, err);
    bool solved = status == FLAT_OK && solve_in_doubles(m, y, p, by_lu);
    flat_array_reset(res, count, o->columns);
    for (slong cell = 0; solved && cell < flat_array_cells(res); cell++)
    {
        double mean = 0;
        for (slong j = 0; j < size; j++)
            mean += vectors[cell / o->columns * size + j] * y[cell % o->columns * size + j];
        arb_set_d(res->balls + cell, mean);
        solved = isfinite(mean);
    }
    if (!solved)
        flat_array_clear(res);
    flint_free(m);
    flint_free(y);
    flint_free(vectors);
    return status;
}
