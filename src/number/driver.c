#include "number/driver.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#include <flatlimit/runtime.h>

#include "number/parallel.h"

#define BYTES_AROUND_A_NUMBER 64

static double available_bytes(void)
{
    double bytes = (double) sysconf(_SC_PHYS_PAGES) * (double) sysconf(_SC_PAGESIZE);
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY)
        bytes = fmin(bytes, (double) cap.rlim_cur);
    return bytes;
}

flat_status flat_check_room(slong prec, double numbers, flat_error *err)
{
    const char *remedy = "use fewer points, fewer digits or a less extreme eps";
    double bytes = numbers * ((double) prec / 8 + BYTES_AROUND_A_NUMBER);
    if (prec > FLAT_MAX_PRECISION)
        return FLAT_FAIL(err, FLAT_LIMIT,
                         "this needs %ld bits of precision and the limit is %d; %s", prec,
                         FLAT_MAX_PRECISION, remedy);
    if (bytes > 1e7 && bytes > available_bytes())
        return FLAT_FAIL(err, FLAT_LIMIT,
                         "this needs about %.1f GB of memory at %ld bits and there are %.1f GB; %s",
                         bytes / 1e9, prec, available_bytes() / 1e9, remedy);
    return FLAT_OK;
}

static flat_status climb(flat_attempt attempt, void *context, slong prec, double numbers,
                         flat_error *err)
{
    flat_status status = flat_check_room(prec, numbers, err);
    for (slong tries = 0; status == FLAT_OK; tries++)
    {
        slong missing = 0;
        status = attempt(context, prec, &missing, err);
        if (status != FLAT_UNDECIDED)
            break;
        /* Hints that keep falling short must not make the climb linear. */
        slong least = prec / 4 * FLINT_MIN(tries, 4);
        prec += missing > 0 ? FLINT_MAX(FLINT_MIN(missing + 16, 8 * prec + 65536), least) : prec;
        status = flat_check_room(prec, numbers, err);
        if (status != FLAT_OK)
            return FLAT_FAIL(err, FLAT_NO_ANSWER, "no answer could be proved: %s",
                             err ? err->message : "");
    }
    return status;
}

typedef struct
{
    flat_attempt attempt;
    void *context;
    slong prec;
    double numbers;
    flat_error *err;
    flat_status status;
} climb_job;

static void lead_climb(void *context)
{
    climb_job *job = context;
    job->status = climb(job->attempt, job->context, job->prec, job->numbers, job->err);
}

flat_status flat_climb(flat_attempt attempt, void *context, slong prec, double numbers,
                       flat_error *err)
{
    climb_job job = {attempt, context, prec, numbers, err, FLAT_OK};
    flat_parallel_team(lead_climb, &job);
    return job.status;
}
