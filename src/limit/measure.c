#include "limit/measure.h"

#include "core/parallel.h"
#include "core/support.h"
#include "kernel/matrix.h"
#include "linalg/eigensolver.h"

typedef struct
{
    flat_array *slopes;
    const flat_eigen *here, *other;
    arb_t run;
    slong prec;
} slopes_job;

static void measure_slope(void *context, slong i)
{
    const slopes_job *job = context;
    arb_ptr slope = job->slopes->balls + i;
    arb_div(slope, job->here->values + i, job->other->values + i, job->prec);
    arb_abs(slope, slope);
    arb_log(slope, slope, job->prec);
    arb_div(slope, slope, job->run, job->prec);
    if (arb_contains_zero(job->here->values + i) || arb_contains_zero(job->other->values + i))
        flat_array_set_absent(job->slopes, i);
}

void flat_measure_slopes(flat_array *res, const flat_eigen *here, const fmpq_t eps,
                         const flat_eigen *other, const fmpq_t other_eps, slong prec)
{
    flat_array_reset(res, here->n, 1);
    slopes_job job = {res, here, other, .prec = prec};
    fmpq_t ratio;
    fmpq_init(ratio);
    arb_init(job.run);
    fmpq_div(ratio, eps, other_eps);
    arb_set_fmpq(job.run, ratio, prec);
    arb_log(job.run, job.run, prec);
    flat_parallel_for(measure_slope, &job, here->n, 40 * flat_product_cost(prec));
    fmpq_clear(ratio);
    arb_clear(job.run);
}

void flat_measure_values(flat_array *scaled, flat_array *error, const flat_limit *limit,
                         const flat_eigen *e, const fmpq_t eps, slong prec)
{
    flat_array_reset(scaled, e->n, 1);
    arb_ptr worst = flat_array_reset(error, 1, 1);
    bool measured = true;
    arb_t logarithm, factor;
    arb_init(logarithm);
    arb_init(factor);
    arb_set_fmpq(logarithm, eps, prec);
    arb_log(logarithm, logarithm, prec);
    arb_neg(logarithm, logarithm);
    for (slong i = 0; i < e->n; i++)
    {
        arb_ptr value = scaled->balls + i;
        bool vanishes = arb_is_zero(limit->terms.values + i);
        if (vanishes || arb_contains_zero(e->values + i) || (limit->logs[i] && fmpq_is_one(eps)))
        {
            flat_array_set_absent(scaled, i);
            arb_zero(factor);
            measured &= vanishes && arb_contains_zero(e->values + i);
        }
        else
        {
            flat_amplitude(factor, eps, limit->exponents + i, prec);
            arb_mul(value, e->values + i, factor, prec);
            arb_pow_ui(factor, logarithm, (ulong) limit->logs[i], prec);
            arb_div(value, value, factor, prec);
            arb_div(factor, value, limit->terms.values + i, prec);
            arb_sub_ui(factor, factor, 1, prec);
            arb_abs(factor, factor);
        }
        arb_max(worst, worst, factor, prec);
    }
    if (!measured)
        flat_array_set_absent(error, 0);
    arb_clear(logarithm);
    arb_clear(factor);
}

/* The distance of a measured vector from the span of the limit vectors that it may mix with: those
 * of its own group in the limit, and of any group that its measured group reaches into. */
static void measure_angle(arb_t res, const flat_eigen *limit, const flat_eigen *e, slong i,
                          slong prec)
{
    slong n = arb_mat_ncols(e->vectors), first = limit->group[e->group[i]];
    slong end = flat_eigen_group_end(limit, limit->group[flat_eigen_group_end(e, e->group[i]) - 1]);
    arb_ptr rest = flat_balls_new(n);
    _arb_vec_set(rest, arb_mat_entry(e->vectors, i, 0), n);
    for (slong k = first; k < end; k++)
    {
        arb_srcptr direction = arb_mat_entry(limit->vectors, k, 0);
        arb_dot(res, nullptr, 1, arb_mat_entry(e->vectors, i, 0), 1, direction, 1, n, prec);
        _arb_vec_scalar_addmul(rest, direction, n, res, prec);
    }
    arb_dot(res, nullptr, 0, rest, 1, rest, 1, n, prec);
    arb_sqrtpos(res, res, prec);
    flat_balls_free(rest, n);
}

void flat_measure_angles(flat_array *angles, flat_array *largest, const flat_limit *limit,
                         const flat_eigen *e, slong count, slong prec)
{
    flat_array_reset(angles, count, 1);
    arb_ptr worst = flat_array_reset(largest, 1, 1);
    for (slong i = 0; i < count; i++)
    {
        if (arb_is_zero(limit->terms.values + i))
        {
            flat_array_set_absent(angles, i);
            continue;
        }
        measure_angle(angles->balls + i, &limit->terms, e, i, prec);
        arb_max(worst, worst, angles->balls + i, prec);
    }
}
