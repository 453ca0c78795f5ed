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
        status = flat_posterior_try_predict(q->prediction, job->posterior, job->targets,
                                            q->covariance, err);
    if (status == FLAT_OK && q->likelihood)
        flat_posterior_try_likelihood(q->likelihood, job->posterior);
    return status == FLAT_OK && q->ask ? q->ask(q->context, job->posterior, err) : status;
}

flat_status flat_posterior_answer(flat_posterior *p, flat_question *q, const flat_points *at,
                                  slong bits, flat_error *err)
{
    flat_functionals wanted = flat_functionals_of(q->of, at);
    slong targets = wanted.points ? wanted.points->count : 0;
    answer_job job = {q, p};
    /* The spare bits let the answer be rounded, as a rule, without another attempt. */
    slong spare = q->margin
                      ? q->margin
                      : flat_rounding_bits(0, q->cells + 2 * (double) (targets + p->o->sites.rows));
    flat_status status = wanted.points ? flat_targets_new(&job.targets, p, wanted, err) : FLAT_OK;
    if (status == FLAT_OK)
        status = flat_arrays_climb(
            q->arrays, (flat_accuracy){bits, p->zero_digits}, try_answer, &job,
            FLINT_MAX(bits + spare + p->lost_bits, flat_posterior_prec(p)),
            flat_posterior_numbers(p, targets, q->covariance) + 4 * q->cells, err);
    q->zero_digits = p->zero_digits;
    q->assumptions = p->assumptions;
    flat_targets_free(job.targets);
    return status;
}

flat_status flat_question_answer(flat_question *q, slong bits, flat_error *err)
{
    flat_posterior *p = nullptr;
    q->of = q->prediction ? q->data->of : nullptr;
    flat_observations o;
    flat_status status = flat_observations_init(&o, q->problem, q->data, err);
    if (status == FLAT_OK)
        status = flat_posterior_open(&p, q->problem, &o, q->problem->eps.values, err);
    if (status == FLAT_OK)
    {
        const flat_points *at = q->prediction ? q->data->at : nullptr;
        flat_posterior_expect(
            p, (flat_demand){.targets = at ? at->count : 0, .pairs = q->covariance, .at = at});
        status = flat_posterior_plan(p, q->dof, err);
    }
    if (status == FLAT_OK)
        status = flat_posterior_answer(p, q, q->prediction ? q->data->at : nullptr, bits, err);
    flat_posterior_free(p);
    flat_observations_clear(&o);
    return status;
}
