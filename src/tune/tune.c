#include "tune/tune.h"

#include <math.h>
#include <string.h>

#include "core/parallel.h"
#include "core/support.h"
#include "points/points.h"

#define TOLERANCE 1e-6
#define SCALE_REACH 1e6
#define VARIANCE_REACH 1e40
#define NOISE_REACH 1e20

void flat_distinct_init(flat_distinct *d, const flat_observations *o, const flat_points *points)
{
    slong count = 0;
    bool *seen = flat_alloc(o->n, sizeof(bool));
    d->rows = flat_alloc(points->count, sizeof(slong));
    for (slong row = 0; row < points->count; row++)
    {
        bool exact = fmpq_is_zero(o->noise + row), *met = seen + o->sites.of_row[row];
        if (!exact || !*met)
            d->rows[count++] = row;
        *met |= exact;
    }
    flat_points_select(&d->points, points, d->rows, count);
    flat_points_select(&d->y, o->data->y, d->rows, count);
    flat_points_select(&d->noise, &(flat_points){points->count, 1, o->noise}, d->rows, count);
    flint_free(seen);
}

void flat_distinct_clear(flat_distinct *d)
{
    flint_free(d->rows);
    flat_points_clear(&d->points);
    flat_points_clear(&d->y);
    flat_points_clear(&d->noise);
}

/* The first parameter that multiplies the whole of a term, or -1. */
static slong find_amplitude(const flat_node *node)
{
    if (node->type != FLAT_MUL)
        return node->type == FLAT_PARAMETER ? node->position : -1;
    slong found = find_amplitude(node->left);
    return found < 0 ? find_amplitude(node->right) : found;
}

/* Whether parameter k is the noise or the amplitude of a term. */
static bool is_variance(const flat_surface *s, slong k)
{
    bool found = k == s->kernel->parameter_count;
    for (slong t = 0; t < s->kernel->term_count; t++)
        found |= find_amplitude(s->kernel->terms[t].root) == k;
    return found;
}

static bool is_length(const flat_surface *s, slong k)
{
    const char *name = k < s->kernel->parameter_count ? s->kernel->parameters[k].name : NULL;
    return name && strcmp(name, "l") == 0;
}

/* Whether the free variances can scale kernel and noise together. */
static bool is_scalable(const flat_surface *s)
{
    bool scalable = true;
    for (slong i = 0; s->noise && i < s->n; i++)
        scalable &= fmpq_is_zero(s->noise + i) != 0;
    for (slong t = 0; t < s->kernel->term_count; t++)
        scalable &= find_amplitude(s->kernel->terms[t].root) >= 0;
    return scalable;
}

static double approx_extent(const flat_surface *s)
{
    fmpq_t extent;
    fmpq_init(extent);
    flat_points_extent(extent, s->points);
    fmpq_mul(extent, extent, s->eps);
    double size = fmpq_is_zero(extent) ? 1 : fmpq_get_d(extent);
    fmpq_clear(extent);
    return size;
}

void flat_choose_ranges(flat_range *ranges, const flat_surface *s, const fmpq *y,
                        const double *start)
{
    double spread = flat_approx_spread(s, y, s->trend > 0), extent = approx_extent(s);
    for (slong k = 0; k < s->count; k++)
    {
        bool noise = k == s->kernel->parameter_count, variance = is_variance(s, k);
        double usual = variance ? spread : is_length(s, k) ? extent : start[k];
        double reach = noise ? NOISE_REACH : variance ? VARIANCE_REACH : SCALE_REACH;
        if (!noise && !isnan(s->kernel->parameters[k].low))
            ranges[k] = (flat_range){s->kernel->parameters[k].low, s->kernel->parameters[k].high};
        else if (start[k] > 0)
            ranges[k] = (flat_range){fmin(start[k], usual) / reach, fmax(start[k], usual) * reach};
        else
            ranges[k] = (flat_range){(start[k] - 1) * SCALE_REACH, (1 - start[k]) * SCALE_REACH};
    }
}

static double uniform(uint64_t *state, double low, double high)
{
    return low + (high - low) * ldexp((double) (flat_random_next(state) >> 11), -53);
}

/* Variances and lengths are drawn on the data's scale, and the rest around their start. */
static void draw_start(double *theta, const flat_surface *s, const fmpq *y,
                       const flat_range *ranges, uint64_t *state)
{
    double spread = flat_approx_spread(s, y, true), extent = approx_extent(s);
    for (slong k = 0; k < s->count; k++)
    {
        bool bounded = k < s->kernel->parameter_count && !isnan(s->kernel->parameters[k].low);
        if (bounded && ranges[k].low > 0)
            theta[k] = exp(uniform(state, log(ranges[k].low), log(ranges[k].high)));
        else if (bounded)
            theta[k] = uniform(state, ranges[k].low, ranges[k].high);
        else if (ranges[k].low <= 0)
            theta[k] += uniform(state, -1, 1) * (1 - theta[k]);
        else if (k == s->kernel->parameter_count)
            theta[k] = spread * pow(10, uniform(state, -3, 0));
        else if (is_variance(s, k))
            theta[k] = spread / s->amplitude * pow(10, uniform(state, -1, 1));
        else if (is_length(s, k))
            theta[k] = extent * pow(10, uniform(state, -1.7, 0.3));
        else
            theta[k] *= pow(10, uniform(state, -0.5, 0.5));
    }
}

static void rescale(flat_optimum *o, const flat_surface *s, const flat_range *ranges)
{
    double factor = o->score.scale;
    for (slong k = 0; k < s->count; k++)
        if (is_variance(s, k) && ranges[k].low > 0)
            factor = fmin(fmax(factor, ranges[k].low / o->theta[k]), ranges[k].high / o->theta[k]);
    for (slong k = 0; k < s->count; k++)
        o->theta[k] *= is_variance(s, k) ? factor : 1;
}

typedef struct
{
    flat_optimum *found;
    const flat_surface *s;
    const fmpq *y;
    const flat_range *ranges;
    bool in_balls;
} tune_job;

/* The best common scale is known in closed form. It puts a start on the data's scale, and since
 * leave-one-out errors do not depend on it, it also calibrates their variances. */
static void run_start(void *context, slong index)
{
    const tune_job *job = context;
    flat_optimum *o = job->found + index;
    bool scalable = is_scalable(job->s);
    if (scalable && flat_surface_approx_score(&o->score, NULL, job->s, job->y, o->theta) &&
        (o->score.scale > 100 || o->score.scale < 0.01))
        rescale(o, job->s, job->ranges);
    flat_approx_search(o, job->s, job->y, job->ranges, TOLERANCE, job->in_balls);
    if (scalable && job->s->loo && isfinite(o->score.value))
        rescale(o, job->s, job->ranges);
}

void flat_approx_tune(flat_optimum *res, const flat_surface *s, const fmpq *y,
                      const flat_range *ranges, slong restarts, ulong seed, bool in_balls)
{
    tune_job job = {flat_alloc(restarts + 1, sizeof *res), s, y, ranges, in_balls};
    uint64_t state = seed;
    for (slong i = 0; i <= restarts; i++)
    {
        memcpy(job.found[i].theta, res->theta, sizeof res->theta);
        if (i > 0)
            draw_start(job.found[i].theta, s, y, ranges, &state);
    }
    flat_parallel_for(run_start, &job, restarts + 1, 1e6);
    slong best = 0, evaluations = res->evaluations, bits = res->most_bits;
    for (slong i = 0; i <= restarts; i++)
    {
        best = job.found[i].score.value < job.found[best].score.value - 1e3 * TOLERANCE ? i : best;
        evaluations += job.found[i].evaluations;
        bits = FLINT_MAX(bits, job.found[i].most_bits);
    }
    *res = job.found[best];
    res->evaluations = evaluations;
    res->most_bits = bits;
    flint_free(job.found);
}
