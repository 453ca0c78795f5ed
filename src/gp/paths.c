/* A path is mean + C^(1/2) z. The symmetric root needs no gap between eigenvalues, so C may be
 * singular, but it halves the bits of C. */
#include "gp/paths.h"

#include <flatlimit/dpp.h>

#include "core/call.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/matrix.h"
#include "kernel/problem.h"
#include "linalg/balls.h"
#include "points/points.h"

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

/* Adds the root of k times normal numbers to the paths at those points. */
static bool add_deviations(flat_array *paths, const arb_mat_t k, const slong *points,
                           const flat_sample_options *options, slong prec)
{
    slong n = arb_mat_nrows(k), count = options->samples;
    arb_mat_t z;
    arb_mat_init(z, count, n);
    flat_parallel_for(draw_normals, &(normals_job){z, points, options->seed, prec + 16}, count,
                      60 * (double) n * flat_product_cost(prec));
    bool found = flat_balls_root_times(z, k, prec);
    for (slong path = 0; path < count; path++)
        for (slong i = 0; i < n; i++)
        {
            arb_ptr value = paths->balls + points[i] * count + path;
            arb_add(value, value, arb_mat_entry(z, path, i), prec + 16);
        }
    arb_mat_clear(z);
    return found;
}

/* A point with no variance at all stays out of the root, so that its value is exact. */
static flat_status draw_paths(flat_array *paths, const flat_array *covariance,
                              const flat_sample_options *options, slong prec, flat_error *err)
{
    slong n = covariance->rows, count = 0, *points = flat_alloc(n, sizeof(slong));
    for (slong i = 0; i < n; i++)
        if (!arb_is_zero(covariance->balls + i * n + i))
            points[count++] = i;
    flat_status status = FLAT_OK;
    arb_mat_t k;
    arb_mat_init(k, count, count);
    for (slong cell = 0; cell < count * count; cell++)
    {
        slong from = points[cell / count] * n + points[cell % count];
        arb_swap(arb_mat_entry(k, cell / count, cell % count), covariance->balls + from);
        arb_srcptr entry = arb_mat_entry(k, cell / count, cell % count);
        if (covariance->absent[from] || arf_is_inf(arb_midref(entry)))
            status = FLAT_FAIL(err, FLAT_NO_ANSWER,
                               "the limit's covariance diverges or is not determined, so it has no "
                               "paths; lower p, or use a "
                               "small eps");
        else if (status == FLAT_OK && !arb_is_finite(entry))
            status = FLAT_UNDECIDED;
    }
    if (status == FLAT_OK && count > 0 && !add_deviations(paths, k, points, options, prec))
        status = FLAT_FAIL(err, FLAT_EXHAUSTED, "no root of the covariance could be found");
    arb_mat_clear(k);
    flint_free(points);
    return status;
}

void flat_paths_clear(flat_paths *paths)
{
    flat_array_clear(&paths->mean);
    flat_array_clear(&paths->variance);
    flat_array_clear(&paths->paths);
}

static flat_status enclose_prior(flat_array *res, const flat_sampler *s, slong prec,
                                 flat_error *err)
{
    arb_mat_t k;
    arb_t amplitude;
    arb_mat_init(k, s->at->count, s->at->count);
    arb_init(amplitude);
    flat_amplitude(amplitude, s->eps, s->problem->p, prec);
    flat_status status = s->wanted.kind->kernel(k, s->problem->kernel, &s->wanted, &s->wanted,
                                                s->eps, amplitude, prec, err);
    flat_array_take(res, k);
    arb_mat_clear(k);
    arb_clear(amplitude);
    return status;
}

flat_status flat_sampler_try(flat_paths *res, flat_sampler *s, slong prec, slong *missing,
                             flat_error *err)
{
    flat_posterior *p = s->posterior;
    flat_prediction moments = {};
    flat_status status = p ? flat_posterior_factor(p, 2 * (prec + p->lost_bits), missing, err)
                           : enclose_prior(&moments.covariance, s, 2 * prec, err);
    arb_ptr paths = flat_array_reset(&res->paths, s->at->count, s->options->samples);
    res->assumptions = s->assumptions;
    if (p && status == FLAT_OK &&
        (status = flat_posterior_try_predict(&moments, p, s->targets, true, err)) == FLAT_OK)
    {
        flat_array_set(&res->mean, &moments.mean.values);
        flat_array_set(&res->variance, &moments.variance.values);
        for (slong cell = 0; cell < flat_array_cells(&res->paths); cell++)
            arb_set(paths + cell, res->mean.balls + cell / res->paths.columns);
        flat_assumptions_add(&res->assumptions, p->assumptions);
    }
    if (status == FLAT_OK)
        status = draw_paths(&res->paths, &moments.covariance, s->options, prec, err);
    flat_prediction_clear(&moments);
    return status;
}

/* A negative eigenvalue may be far too small for the root to show it. */
static flat_status check_semidefinite(flat_sampler *s, flat_error *err)
{
    flat_problem joint = *s->problem;
    flat_traits traits = flat_kernel_traits(joint.kernel, joint.points->dim);
    /* A posterior has the trend that a conditionally definite kernel needs. */
    if (traits.semidefinite || (traits.conditional && s->posterior))
        return FLAT_OK;
    /* A spectrum at the points says nothing of what lies between them. */
    if (s->wanted.of || flat_observed_at(joint.points, joint.observed).by_point)
        return flat_kernel_is_semidefinite_on(joint.kernel, s->at) &&
                       flat_kernel_is_semidefinite_on(joint.kernel, joint.points)
                   ? FLAT_OK
                   : FLAT_FAIL(err, FLAT_NO_ANSWER,
                               "with derivatives or integrals, paths are drawn only for kernels "
                               "that are known to be semidefinite");
    flat_points all;
    flat_limit spectrum;
    flat_points_join(&all, s->at, s->posterior ? joint.points : &(flat_points){});
    flat_limit_init(&spectrum);
    joint.points = &all;
    joint.observed = nullptr;
    flat_status status = flat_semidefinite_spectrum(
        &spectrum, &s->assumptions, &joint, s->eps, &(flat_eigen_goal){16, joint.digits},
        "it has no sample paths; spectrum gives a witness", err);
    flat_limit_clear(&spectrum);
    flat_points_clear(&all);
    return status;
}

flat_sample_options flat_sample_defaults(const flat_sample_options *options)
{
    const flat_sample_options usual = {.samples = 3, .seed = FLAT_USUAL_SEED, .of = options->of};
    return options->samples == 0 && options->seed == 0 ? usual : *options;
}

flat_functionals flat_sample_targets(const flat_problem *problem, const flat_data *data,
                                     const flat_sample_options *options)
{
    return flat_functionals_of(data ? data->of : options->of,
                               data && data->at ? data->at : problem->points);
}

flat_status flat_sample_check(const flat_data *data, const flat_sample_options *options,
                              flat_error *err)
{
    if (options->samples < 1 || options->samples > FLAT_MAX_SAMPLES)
        return FLAT_FAIL(err, FLAT_LIMIT, "the samples must number 1 to %d", FLAT_MAX_SAMPLES);
    return data && data->y && data->y->dim != 1
               ? FLAT_FAIL(err, FLAT_INPUT, "sample takes one column of y")
               : FLAT_OK;
}

flat_status flat_sampler_init(flat_sampler *s, const flat_problem *problem, const flat_data *data,
                              const fmpq_t eps, const flat_sample_options *options, flat_error *err)
{
    *s = (flat_sampler){problem, eps, options, flat_sample_targets(problem, data, options)};
    s->at = s->wanted.points;
    flat_status status = flat_check_targets(problem, s->wanted, err);
    if (status != FLAT_OK)
        return status;
    double n = (double) s->at->count, cells = n * (double) options->samples;
    s->accuracy = (flat_accuracy){flat_rounding_bits(problem->digits, cells * n) + 16,
                                  flat_zero_digits(problem->digits, 0, eps, problem->p)};
    s->numbers = 2 * (14 * n * n + 5 * cells);
    status = data ? flat_posterior_new(&s->posterior, problem, data, eps, err) : FLAT_OK;
    if (status == FLAT_OK)
        status = flat_check_room(s->accuracy.bits, s->numbers, err);
    if (status == FLAT_OK && data)
    {
        s->accuracy.zero_digits = s->posterior->zero_digits;
        s->numbers += 2 * flat_posterior_numbers(s->posterior, s->at->count, true);
        status = flat_targets_new(&s->targets, s->posterior, s->wanted, err);
    }
    return status == FLAT_OK ? check_semidefinite(s, err) : status;
}

void flat_sampler_clear(flat_sampler *s)
{
    flat_targets_free(s->targets);
    flat_posterior_free(s->posterior);
}

typedef struct
{
    flat_paths *res;
    flat_sampler sampler;
} paths_job;

static flat_status try_paths(void *context, slong prec, slong *missing, flat_error *err)
{
    paths_job *job = context;
    return flat_sampler_try(job->res, &job->sampler, prec, missing, err);
}

flat_status flat_sample_enclose(flat_paths *res, const flat_problem *problem, const flat_data *data,
                                const fmpq_t eps, const flat_sample_options *options,
                                flat_error *err)
{
    FLAT_ENTER(err, res, problem, eps, options);
    const flat_array *const arrays[] = {&res->mean, &res->variance, &res->paths, nullptr};
    paths_job job = {res};
    const flat_sampler *s = &job.sampler;
    const flat_sample_options usual = flat_sample_defaults(options);
    options = &usual;
    flat_paths_clear(res);
    flat_status status = flat_problem_check_at(problem, eps, data, err);
    if (status == FLAT_OK && problem->observed && !data)
        status = FLAT_FAIL(err, FLAT_INPUT, "observed operators need data");
    if (status == FLAT_OK)
        status = flat_sample_check(data, options, err);
    if (status == FLAT_OK)
        status = flat_sampler_init(&job.sampler, problem, data, eps, options, err);
    if (status == FLAT_OK)
        status = flat_arrays_climb(arrays, s->accuracy, try_paths, &job, s->accuracy.bits + 32,
                                   s->numbers, err);
    flat_sampler_clear(&job.sampler);
    return status;
}
