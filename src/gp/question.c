#include "gp/question.h"

typedef struct
{
    const flat_question *q;
    flat_posterior *posterior;
    flat_targets *targets;
} answer_job;

static flat_status try_answer(void *context, slong prec, slong *missing, flat_error *err)
{
    const answer_job *job = context;
    const flat_question *q = job->q;
    flat_status status = flat_posterior_factor(job->posterior, prec, missing, err);
    if (status == FLAT_OK && job->targets)
        status =
            flat_posterior_try_predict(q->prediction, job->posterior, job->targets, false, err);
    if (status == FLAT_OK && q->likelihood)
        flat_posterior_try_likelihood(q->likelihood, job->posterior);
    return status == FLAT_OK && q->ask ? q->ask(q->context, job->posterior, err) : status;
}

flat_status flat_question_answer(flat_question *q, slong bits, flat_error *err)
{
    const flat_points *at = q->prediction ? q->data->at : NULL;
    slong targets = at ? at->count : 0;
    answer_job job = {q};
    flat_observations o;
    flat_status status = flat_observations_init(&o, q->problem, q->data, err);
    if (status == FLAT_OK)
        status = flat_posterior_open(&job.posterior, q->problem, &o, q->problem->eps.values, err);
    if (status == FLAT_OK)
        status = flat_posterior_plan(job.posterior, q->dof, err);
    if (status == FLAT_OK && at)
        status = flat_targets_new(&job.targets, job.posterior, flat_values_at(at), err);
    if (status == FLAT_OK)
    {
        /* The spare bits let the answer be rounded, as a rule, without another attempt. */
        slong spare = flat_rounding_bits(0, q->cells + 2 * (double) (targets + o.sites.rows));
        q->zero_digits = job.posterior->zero_digits;
        status = flat_arrays_climb(
            q->arrays, (flat_accuracy){bits, q->zero_digits}, try_answer, &job,
            bits + spare + job.posterior->lost_bits,
            flat_posterior_numbers(job.posterior, targets, false) + 4 * q->cells, err);
        q->assumptions = flat_posterior_assumptions(job.posterior);
    }
    flat_targets_free(job.targets);
    flat_posterior_free(job.posterior);
    flat_observations_clear(&o);
    return status;
}
