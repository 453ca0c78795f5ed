/* The gradient of a score, from its values. */
#include <math.h>
#include <string.h>

#include "core/parallel.h"
#include "tune/criterion.h"

typedef struct
{
    const flat_differences *d;
    const double *theta;
    slong count;
    double values[2 * (FLAT_MAX_PARAMETERS + 1)]; /* after each step up, and then each step down */
} steps_job;

static double step_of(const flat_differences *d, double theta)
{
    return d->step * (theta != 0 ? fabs(theta) : 1);
}

static void take_step(void *context, slong index)
{
    steps_job *job = context;
    double theta[FLAT_MAX_PARAMETERS + 1], *moved = theta + index % job->count;
    memcpy(theta, job->theta, (size_t) job->count * sizeof(double));
    *moved += (index < job->count ? 1 : -1) * step_of(job->d, *moved);
    job->values[index] = job->d->value(job->d->context, theta);
}

bool flat_approx_slopes(double *res, const flat_differences *d, const double *theta, slong count)
{
    bool central = isnan(d->centre), good = true;
    slong sides = central ? 2 : 1;
    steps_job job = {d, theta, count};
    flat_parallel_for(take_step, &job, sides * count, 1e6);
    for (slong k = 0; k < count; k++)
    {
        res[k] = (job.values[k] - (central ? job.values[count + k] : d->centre)) /
                 ((double) sides * step_of(d, theta[k]));
        good &= isfinite(res[k]) != 0;
    }
    return good;
}
