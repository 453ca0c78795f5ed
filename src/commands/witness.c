/* A short decimal vector v with v^T K v < 0, which anyone can check. */
#include <math.h>

#include <flatlimit/runtime.h>

#include "commands/spectrum.h"
#include "commands/sweep.h"
#include "core/support.h"
#include "kernel/matrix.h"

#define FIRST_ROWS 8

typedef struct
{
    flat_problem leading; /* the first rows, on which the kernel is already indefinite */
    const fmpq *eps;
    slong rows, places;
} witness_job;

static flat_status enclose_form(arb_t res, const witness_job *job, const flat_points *v, slong prec,
                                flat_error *err)
{
    const flat_points *points = job->leading.points;
    slong m = points->count;
    arb_ptr entries = flat_balls_new(2 * m), image = entries + m;
    arb_mat_t k;
    arb_mat_init(k, m, m);
    flat_amplitude(res, job->eps, job->leading.p, prec);
    flat_status status =
        flat_kernel_matrix(k, job->leading.kernel, points, points, job->eps, res, prec, err);
    for (slong i = 0; i < m; i++)
        arb_set_fmpq(entries + i, v->x + i, prec);
    for (slong i = 0; i < m; i++)
        arb_dot(image + i, NULL, 0, arb_mat_entry(k, i, 0), 1, entries, 1, m, prec);
    arb_dot(res, NULL, 0, image, 1, entries, 1, m, prec);
    arb_mat_clear(k);
    flat_balls_free(entries, 2 * m);
    return status;
}

static flat_status fill_witness(void *context, flat_block *block, slong bits,
                                flat_rounding *rounding, slong *missing, flat_error *err)
{
    const witness_job *job = context;
    slong m = job->leading.points->count;
    flat_eigen e;
    flat_points v;
    flat_eigen_init(&e);
    flat_points_init(&v, job->rows, 1);
    *missing = 0;
    flat_status status = flat_spectrum_enclose(
        &e, &job->leading, job->eps, &(flat_eigen_goal){bits, rounding->digits, true}, err);
    for (slong i = 0; i < m && status == FLAT_OK; i++)
    {
        char *text = flat_decimal_places(arb_mat_entry(e.vectors, m - 1, i), job->places);
        status = text ? flat_number_parse(v.x + i, text, err) : FLAT_UNDECIDED;
        flint_free(text);
    }
    flat_field *witness = flat_block_vector(block, "witness", FLAT_EXACT, "row", job->rows);
    flat_field *value = flat_block_scalar(block, "witness_value", FLAT_SIGNIFICANT);
    for (slong i = 0; i < job->rows; i++)
        flat_field_set_exact(witness, i, v.x + i);
    if (status == FLAT_OK)
        status = enclose_form(
            value->balls, job, &v,
            bits + flat_rounding_bits(rounding->digits, 1) + flat_digits_to_bits(job->places), err);
    flat_points_clear(&v);
    flat_eigen_clear(&e);
    return status == FLAT_OK && !arb_is_negative(value->balls) ? FLAT_UNDECIDED : status;
}

flat_status flat_block_witness(flat_block *block, const flat_problem *problem, const fmpq_t eps,
                               flat_error *err)
{
    flat_points leading = *problem->points;
    witness_job job = {*problem, eps, leading.count, 0};
    flat_status status = FLAT_OK;
    flat_eigen e;
    flat_eigen_init(&e);
    job.leading.points = &leading;
    for (slong m = FIRST_ROWS; status == FLAT_OK && !job.places; m *= 2)
    {
        leading.count = FLINT_MIN(m, job.rows);
        status = flat_spectrum_enclose(&e, &job.leading, eps,
                                       &(flat_eigen_goal){40, problem->digits, false}, err);
        if (status != FLAT_OK || (!arb_is_negative(e.values + e.n - 1) && m < job.rows))
            continue;
        /* Rounding the eigenvector by d adds at most d^2 |K| to the form. */
        double ratio = flat_ball_approx_log2(e.values) - flat_ball_approx_log2(e.values + e.n - 1);
        double places = log10(2.0) * (fmax(ratio, 0) + log2((double) e.n)) / 2 + 1.5;
        job.places = 6 * (slong) ceil(fmin(places, FLAT_MAX_PRECISION) / 6);
    }
    flat_eigen_clear(&e);
    if (status != FLAT_OK)
        return status;
    return flat_block_climb(block, fill_witness, &job, (flat_rounding){.digits = problem->digits},
                            flat_rounding_bits(job.places, (double) leading.count),
                            (double) leading.count * (double) leading.count, err);
}
