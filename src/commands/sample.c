/* The report of the sample command. */
#include <flint/ulong_extras.h>

#include <flatlimit/dpp.h>
#include <flatlimit/sample.h>

#include "commands/defaults.h"
#include "commands/rates.h"
#include "core/call.h"
#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/regress.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"
#include "linalg/balls.h"

typedef struct
{
    const flat_problem *problem;
    const flat_observations *o; /* NULL for the prior */
    const flat_points *at;
    const flat_sample_options *options;
    const fmpq *eps;
    flat_regression *regression;
} sample_job;

typedef struct
{
    arb_mat_struct *z;
    const slong *points; /* whose numbers these are */
    ulong seed;
    slong prec;
} normals_job;

/* By Box and Muller, from a stream for each path, in which each point has two numbers. */
static void draw_normals(void *context, slong path)
{
    const normals_job *job = context;
    uint64_t state = job->seed;
    state = flat_random_next(&state) + (uint64_t) path;
    state = flat_random_next(&state);
    arb_t angle;
    arb_init(angle);
    for (slong k = 0, point = 0; k < arb_mat_ncols(job->z); point++)
    {
        arb_ptr z = arb_mat_entry(job->z, path, k);
        arb_set_ui(z, flat_random_next(&state) | 1);
        arb_set_ui(angle, flat_random_next(&state));
        if (point < job->points[k])
            continue;
        arb_mul_2exp_si(z, z, -64);
        arb_log(z, z, job->prec);
        arb_mul_si(z, z, -2, job->prec);
        arb_sqrt(z, z, job->prec);
        arb_mul_2exp_si(angle, angle, -63);
        arb_cos_pi(angle, angle, job->prec);
        arb_mul(z, z, angle, job->prec);
        k++;
    }
    arb_clear(angle);
}

/* Adds h h^T z to the paths at those points, with the error of the root. */
static void add_deviations(flat_field *paths, const arb_mat_t h, const mag_t error,
                           const slong *points, const sample_job *job, slong prec)
{
    slong n = arb_mat_nrows(h), rank = arb_mat_ncols(h), count = job->options->samples;
    arb_mat_t z, columns, weights, deviations;
    mag_t reach, size;
    arb_mat_init(z, count, n);
    arb_mat_init(columns, rank, n);
    arb_mat_init(weights, count, rank);
    arb_mat_init(deviations, count, n);
    mag_init(reach);
    mag_init(size);
    flat_parallel_for(draw_normals, &(normals_job){z, points, job->options->seed, prec}, count,
                      60 * (double) n * flat_product_cost(prec));
    arb_mat_transpose(columns, h);
    flat_balls_mul(weights, z, columns, prec);
    flat_balls_mul(deviations, weights, h, prec);
    for (slong path = 0; path < count; path++)
    {
        _arb_vec_get_mag(size, arb_mat_entry(z, path, 0), n);
        mag_mul_ui(reach, size, n_sqrt((ulong) n) + 1);
        mag_mul(reach, reach, error);
        for (slong k = 0; k < n; k++)
        {
            arb_ptr value = paths->balls + points[k] * count + path;
            arb_add(value, value, arb_mat_entry(deviations, path, k), prec);
            arb_add_error_mag(value, reach);
        }
    }
    arb_mat_clear(z);
    arb_mat_clear(columns);
    arb_mat_clear(weights);
    arb_mat_clear(deviations);
    mag_clear(reach);
    mag_clear(size);
}

/* A point with no variance at all stays out of the root, so that its value is exact. */
static flat_status draw_paths(flat_field *paths, const flat_field *covariance,
                              const sample_job *job, slong prec, flat_error *err)
{
    slong n = covariance->rows, count = 0, *points = flat_alloc(n, sizeof(slong));
    for (slong i = 0; i < n; i++)
        if (!arb_is_zero(covariance->balls + i * n + i))
            points[count++] = i;
    flat_status status = FLAT_OK;
    arb_mat_t k, h;
    mag_t error;
    arb_mat_init(k, count, count);
    mag_init(error);
    for (slong cell = 0; cell < count * count; cell++)
    {
        slong from = points[cell / count] * n + points[cell % count];
        arb_swap(arb_mat_entry(k, cell / count, cell % count), covariance->balls + from);
        arb_srcptr entry = arb_mat_entry(k, cell / count, cell % count);
        if (covariance->text[from] || arf_is_inf(arb_midref(entry)))
            status = FLAT_FAIL(err, FLAT_NO_ANSWER,
                               "the limit's covariance diverges or is not determined, so it has no "
                               "paths; lower p, or use a "
                               "small eps");
        else if (status == FLAT_OK && !arb_is_finite(entry))
            status = FLAT_UNDECIDED;
    }
    if (status == FLAT_OK && count > 0)
    {
        if (flat_balls_root(h, error, k, 2 * prec))
            add_deviations(paths, h, error, points, job, prec + 16);
        else
            status = FLAT_FAIL(err, FLAT_NO_ANSWER, "no root of the covariance could be found");
        arb_mat_clear(h);
    }
    arb_mat_clear(k);
    mag_clear(error);
    flint_free(points);
    return status;
}

static flat_status enclose_prior(flat_block *moments, const sample_job *job, slong prec,
                                 flat_error *err)
{
    slong n = job->at->count;
    arb_mat_t k;
    arb_t amplitude;
    arb_mat_init(k, n, n);
    arb_init(amplitude);
    flat_amplitude(amplitude, job->eps, job->problem->p, prec);
    flat_status status = flat_kernel_matrix(k, job->problem->kernel, job->at, job->at, job->eps,
                                            amplitude, prec, err);
    flat_block_vector(moments, "mean", FLAT_SIGNIFICANT, "point", n);
    flat_field_take(flat_block_matrix(moments, "covariance", FLAT_SIGNIFICANT, "i", n, "j", n), k);
    arb_mat_clear(k);
    arb_clear(amplitude);
    return status;
}

/* The root halves the bits of the covariance. */
static flat_status fill_paths(void *context, flat_block *block, slong prec, flat_rounding *rounding,
                              slong *missing, flat_error *err)
{
    const sample_job *job = context;
    slong n = job->at->count, count = job->options->samples;
    flat_block moments = {0};
    flat_status status = job->o ? flat_regression_fill(job->regression, &moments,
                                                       2 * (prec + job->regression->lost_bits),
                                                       rounding, missing, err)
                                : enclose_prior(&moments, job, 2 * prec, err);
    for (int k = 0; status == FLAT_OK && job->o && k < 2; k++)
    {
        const flat_field *from = flat_block_find(&moments, k ? "variance" : "mean");
        _arb_vec_set(flat_block_vector(block, from->name, FLAT_SIGNIFICANT, "point", n)->balls,
                     from->balls, n);
    }
    if (status == FLAT_OK)
    {
        flat_field *paths =
            flat_block_matrix(block, "paths", FLAT_SIGNIFICANT, "point", n, "column", count);
        for (slong cell = 0; cell < n * count; cell++)
            arb_set(paths->balls + cell, flat_block_find(&moments, "mean")->balls + cell / count);
        status = draw_paths(paths, flat_block_find(&moments, "covariance"), job, prec, err);
    }
    const flat_field *checked = flat_block_find(&moments, "smooth_below");
    flat_block_doubts(block, flat_block_find(&moments, "assumed"),
                      checked ? (slong) flat_field_approx_value(checked, 0) : 0);
    flat_block_truncate(&moments, 0);
    return status;
}

/* A negative eigenvalue may be far too small for the root to show it. */
static flat_status check_semidefinite(flat_block *block, const sample_job *job, flat_error *err)
{
    const flat_points *sites = job->problem->points;
    if (flat_kernel_traits(job->problem->kernel, sites->dim).semidefinite)
        return FLAT_OK;
    flat_points all;
    flat_problem joint = *job->problem;
    flat_limit spectrum;
    flat_eigen_goal goal = {16, job->problem->digits, false};
    flat_points_join(&all, job->at, job->o ? sites : &(flat_points){0});
    flat_limit_init(&spectrum);
    joint.points = &all;
    flat_status status = fmpq_is_zero(job->eps)
                             ? flat_limit_enclose(&spectrum, &joint, &goal, err)
                             : flat_spectrum_enclose(&spectrum.terms, &joint, job->eps, &goal, err);
    if (status == FLAT_OK && arb_is_negative(spectrum.terms.values + all.count - 1))
        status = FLAT_FAIL(err, FLAT_NO_ANSWER,
                           "the kernel is indefinite on these points, so it has no sample paths; "
                           "spectrum gives a witness");
    if (status == FLAT_OK && !arb_is_nonnegative(spectrum.terms.values + all.count - 1))
        flat_block_words(block, "definiteness", "undecided");
    flat_block_doubts(block, spectrum.assumed, spectrum.checked);
    flat_limit_clear(&spectrum);
    flat_points_clear(&all);
    return status;
}

static flat_status sample_result(flat_block *block, const void *context, const fmpq_t eps,
                                 flat_error *err)
{
    static const flat_regress_options joint = {.covariance = true};
    sample_job job = *(const sample_job *) context;
    flat_regression r = {0};
    slong digits = job.problem->digits;
    double n = (double) job.at->count, cells = n * (double) job.options->samples;
    double numbers = 2 * (14 * n * n + 5 * cells);
    slong prec = flat_rounding_bits(digits, cells * n) + 16;
    job.eps = eps;
    job.regression = &r;
    flat_status status =
        job.o ? flat_regression_init(&r, job.problem, job.o, &joint, eps, err) : FLAT_OK;
    if (status == FLAT_OK)
        status = flat_check_room(prec, numbers, err);
    if (status == FLAT_OK)
        status = check_semidefinite(block, &job, err);
    if (status == FLAT_OK)
        status = flat_block_climb(
            block, fill_paths, &job,
            (flat_rounding){digits, job.o ? r.zero_digits
                                          : flat_zero_digits(digits, 0, eps, job.problem->p)},
            prec, numbers + (job.o ? 2 * flat_regression_numbers(&r) : 0), err);
    if (job.o)
        flat_regression_clear(&r);
    return status;
}

flat_status flat_sample(flat_report **res, const flat_problem *problem, const flat_data *data,
                        const flat_sample_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, options);
    options = flat_sample_defaults(options);
    *res = NULL;
    flat_status status = flat_problem_check(problem, data, err);
    if (status == FLAT_OK && (options->samples < 1 || options->samples > FLAT_MAX_SAMPLES))
        status = FLAT_FAIL(err, FLAT_LIMIT, "the samples must number 1 to %d", FLAT_MAX_SAMPLES);
    if (status == FLAT_OK && data && data->y && data->y->dim != 1)
        status = FLAT_FAIL(err, FLAT_INPUT, "sample takes one column of y");
    if (status != FLAT_OK)
        return status;
    flat_observations o;
    sample_job job = {problem, data ? &o : NULL, data && data->at ? data->at : problem->points,
                      options};
    if (data)
        status = flat_observations_init(&o, problem, data, job.at, err);
    if (status == FLAT_OK)
        status = flat_sweep_report(res, "sample", problem,
                                   (double) job.at->count * (double) options->samples,
                                   sample_result, &job, err);
    if (status == FLAT_OK)
    {
        flat_block_count(&(*res)->settings, "seed", (slong) options->seed);
        for (slong i = 0; i < (*res)->count; i++)
            flat_report_explain_doubts(*res, (*res)->results + i);
        if (data)
            flat_report_data(*res, &o);
        else
            flat_block_points(&(*res)->settings, "at", "point", job.at);
    }
    if (data)
        flat_observations_clear(&o);
    return status;
}
