/* Where searches may go, and where they start. */
#include <math.h>
#include <string.h>

#include "core/parallel.h"
#include "core/support.h"
#include "points/points.h"
#include "tune/search.h"

static constexpr double TOLERANCE = 1e-6;
/* A later start must win by this, so that rounding does not choose between equal optima. */
#define LEAST_LEAD (1e3 * TOLERANCE)

/* The factors by which a parameter may leave its start and the data's scale. Towards a flat limit a
 * variance grows like a high power of the length scale. */
static constexpr double SCALE_REACH = 1e6;
static constexpr double VARIANCE_REACH = 1e40;
static constexpr double NOISE_REACH = 1e20;

/* Variances that are off the data's scale by more than this factor are moved before the search. */
static constexpr double MOST_MISMATCH = 100.0;

/* Whether parameter k is the noise or the amplitude of a term. */
static bool is_variance(const flat_criterion *c, slong k)
{
    bool found = k == c->kernel->parameter_count;
    for (slong t = 0; t < c->kernel->term_count; t++)
        found |= flat_kernel_amplitude(c->kernel, t) == k;
    return found;
}

static bool is_length(const flat_criterion *c, slong k)
{
    const char *name = k < c->kernel->parameter_count ? c->kernel->parameters[k].name : nullptr;
    return name && strcmp(name, "l") == 0;
}

/* Whether the free variances can scale kernel and noise together. */
static bool is_scalable(const flat_criterion *c)
{
    bool scalable = true;
    for (slong i = 0; c->noise && i < c->n; i++)
        scalable &= fmpq_is_zero(c->noise + i) != 0;
    for (slong t = 0; t < c->kernel->term_count; t++)
        scalable &= flat_kernel_amplitude(c->kernel, t) >= 0;
    return scalable;
}

static double approx_extent(const flat_criterion *c)
{
    fmpq_t extent;
    fmpq_init(extent);
    flat_points_extent(extent, c->points);
    fmpq_mul(extent, extent, c->eps);
    double size = fmpq_is_zero(extent) ? 1 : fmpq_get_d(extent);
    fmpq_clear(extent);
    return size;
}

void flat_choose_ranges(flat_range *ranges, const flat_criterion *c, const fmpq *y,
                        const double *start)
{
    double spread = flat_approx_spread(c, y, c->trend > 0), extent = approx_extent(c);
    for (slong k = 0; k < c->count; k++)
    {
        bool noise = k == c->kernel->parameter_count, variance = is_variance(c, k);
        double usual = variance ? spread : is_length(c, k) ? extent : start[k];
        double reach = noise ? NOISE_REACH : variance ? VARIANCE_REACH : SCALE_REACH;
        if (!noise && !isnan(c->kernel->parameters[k].low))
            ranges[k] = (flat_range){c->kernel->parameters[k].low, c->kernel->parameters[k].high};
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

/* Variances and lengths are drawn on the data's scale, and the rest around their start. The bounds
 * are decades: a length, for one, lies between a fiftieth of the extent and twice it. */
static void draw_start(double *theta, const flat_criterion *c, const fmpq *y,
                       const flat_range *ranges, uint64_t *state)
{
    double spread = flat_approx_spread(c, y, true), extent = approx_extent(c);
    for (slong k = 0; k < c->count; k++)
    {
        bool bounded = k < c->kernel->parameter_count && !isnan(c->kernel->parameters[k].low);
        if (bounded && ranges[k].low > 0)
            theta[k] = exp(uniform(state, log(ranges[k].low), log(ranges[k].high)));
        else if (bounded)
            theta[k] = uniform(state, ranges[k].low, ranges[k].high);
        else if (ranges[k].low <= 0)
            theta[k] += uniform(state, -1, 1) * (1 - theta[k]);
        else if (k == c->kernel->parameter_count)
            theta[k] = spread * pow(10, uniform(state, -3, 0));
        else if (is_variance(c, k))
            theta[k] = spread / c->amplitude * pow(10, uniform(state, -1, 1));
        else if (is_length(c, k))
            theta[k] = extent * pow(10, uniform(state, -1.7, 0.3));
        else
            theta[k] *= pow(10, uniform(state, -0.5, 0.5));
    }
}

/* Multiplies all variances by the best common factor that their ranges allow. */
static void rescale(flat_optimum *o, const flat_criterion *c, const flat_range *ranges)
{
    double factor = o->score.scale;
    for (slong k = 0; k < c->count; k++)
        if (is_variance(c, k) && ranges[k].low > 0)
            factor = fmin(fmax(factor, ranges[k].low / o->theta[k]), ranges[k].high / o->theta[k]);
    for (slong k = 0; k < c->count; k++)
        o->theta[k] *= is_variance(c, k) ? factor : 1;
}

typedef struct
{
    flat_optimum *found;
    const flat_criterion *c;
    const fmpq *y;
    const flat_range *ranges;
    bool in_balls;
} starts_job;

/* The best common scale is known in closed form. It puts a start on the data's scale, and since
 * leave-one-out errors do not depend on it, it also calibrates their variances. */
static void run_start(void *context, slong index)
{
    const starts_job *job = context;
    flat_optimum *o = job->found + index;
    bool scalable = is_scalable(job->c);
    if (scalable && flat_criterion_approx_score(&o->score, nullptr, job->c, job->y, o->theta) &&
        (o->score.scale > MOST_MISMATCH || o->score.scale < 1 / MOST_MISMATCH))
        rescale(o, job->c, job->ranges);
    flat_approx_search(o, job->c, job->y, job->ranges, TOLERANCE, job->in_balls);
    if (scalable && job->c->loo && isfinite(o->score.value))
        rescale(o, job->c, job->ranges);
}

void flat_approx_restarts(flat_optimum *res, const flat_criterion *c, const fmpq *y,
                          const flat_range *ranges, slong restarts, ulong seed, bool in_balls)
{
    starts_job job = {flat_alloc(restarts + 1, sizeof *res), c, y, ranges, in_balls};
    uint64_t state = seed;
    for (slong i = 0; i <= restarts; i++)
    {
        memcpy(job.found[i].theta, res->theta, sizeof res->theta);
        if (i > 0)
            draw_start(job.found[i].theta, c, y, ranges, &state);
    }
    flat_parallel_for(run_start, &job, restarts + 1, 1e6);
    slong best = 0, evaluations = res->evaluations, bits = res->most_bits;
    for (slong i = 0; i <= restarts; i++)
    {
        best = job.found[i].score.value < job.found[best].score.value - LEAST_LEAD ? i : best;
        evaluations += job.found[i].evaluations;
        bits = FLINT_MAX(bits, job.found[i].most_bits);
    }
    *res = job.found[best];
    res->evaluations = evaluations;
    res->most_bits = bits;
    flint_free(job.found);
}
