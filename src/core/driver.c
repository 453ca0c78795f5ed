#include "core/driver.h"

#include "core/cancel.h"
#include "core/parallel.h"

static flat_status climb(flat_attempt attempt, void *context, slong prec, double numbers,
                         flat_error *err)
{
    flat_status status = flat_check_room(prec, numbers, err);
    for (slong tries = 0; status == FLAT_OK; tries++)
    {
        if (flat_cancelled())
            return FLAT_CANCELLED;
        slong missing = 0;
        status = attempt(context, prec, &missing, err);
        if (status != FLAT_UNDECIDED)
            break;
        /* Hints that keep falling short must not make the climb linear. */
        slong least = prec / 4 * FLINT_MIN(tries, 4);
        prec += missing > 0 ? FLINT_MAX(FLINT_MIN(missing + 16, 8 * prec + 65536), least) : prec;
        status = flat_check_room(prec, numbers, err);
        if (status != FLAT_OK)
            return FLAT_FAIL(err, FLAT_EXHAUSTED, "no answer could be proved: %s",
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
    /* A success stands: it is proved, and its caller has to release what it made. */
    return job.status != FLAT_OK && flat_cancelled() ? FLAT_CANCELLED : job.status;
}
