/* The posterior for callers who do not run a precision loop of their own. */
#include "core/call.h"
#include "core/support.h"
#include "gp/posterior.h"
#include "kernel/problem.h"

flat_status flat_posterior_new(flat_posterior **res, const flat_problem *problem,
                               const flat_data *data, const fmpq_t eps, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, data, eps);
    flat_status status = flat_problem_check_at(problem, eps, true, err);
    if (status != FLAT_OK)
        return status;
    flat_observations *o = flat_alloc(1, sizeof *o);
    flat_posterior *p = NULL;
    status = flat_observations_init(o, problem, data, err);
    if (status == FLAT_OK)
        status = flat_posterior_open(&p, problem, o, eps, err);
    if (!p)
    {
        flat_observations_clear(o);
        flint_free(o);
        return status;
    }
    p->own = o;
    p->data = *data;
    o->data = &p->data;
    status = flat_posterior_plan(p, NULL, err);
    if (status == FLAT_OK)
        *res = p;
    else
        flat_posterior_free(p);
    return status;
}

/* Whichever result is not NULL is asked for. */
typedef struct
{
    flat_posterior *p;
    flat_prediction *prediction;
    flat_left_out *left_out;
    flat_likelihood *likelihood;
    flat_targets *targets;
    bool covariance;
} query;

static flat_status try_query(void *context, slong prec, slong *missing, flat_error *err)
{
    const query *q = context;
    flat_status status = flat_posterior_factor(q->p, prec, missing, err);
    if (status != FLAT_OK)
        return status;
    if (q->left_out)
        flat_posterior_try_leave_one_out(q->left_out, q->p);
    if (q->likelihood)
        flat_posterior_try_likelihood(q->likelihood, q->p);
    return q->prediction
               ? flat_posterior_try_predict(q->prediction, q->p, q->targets, q->covariance, err)
               : FLAT_OK;
}

static flat_status ask(query q, const flat_array *const *arrays, slong targets, flat_error *err)
{
    flat_accuracy accuracy = {flat_rounding_bits(q.p->problem.digits, 1), q.p->zero_digits};
    /* The margin lets one factorisation serve questions that lose a little more than the guess. */
    slong prec = FLINT_MAX(accuracy.bits + q.p->lost_bits + 32, flat_posterior_prec(q.p));
    return flat_arrays_climb(arrays, accuracy, try_query, &q, prec,
                             flat_posterior_numbers(q.p, targets, q.covariance), err);
}

flat_status flat_posterior_predict(flat_prediction *res, flat_posterior *posterior,
                                   const flat_points *at, bool covariance, flat_error *err)
{
    FLAT_ENTER(err, res, posterior, at);
    const flat_array *const arrays[] = {&res->mean.values,     &res->mean.coefficients,
                                        &res->variance.values, &res->variance.coefficients,
                                        &res->covariance,      NULL};
    query q = {posterior, .prediction = res, .covariance = covariance};
    flat_status status = flat_targets_new(&q.targets, posterior, flat_values_at(at), err);
    if (status == FLAT_OK)
        status = ask(q, arrays, at->count, err);
    flat_targets_free(q.targets);
    return status;
}

flat_status flat_posterior_leave_one_out(flat_left_out *res, flat_posterior *posterior,
                                         flat_error *err)
{
    FLAT_ENTER(err, res, posterior);
    const flat_array *const arrays[] = {&res->mean, &res->variance, &res->mse, &res->q2, NULL};
    return ask((query){posterior, .left_out = res}, arrays, 0, err);
}

flat_status flat_posterior_likelihood(flat_likelihood *res, flat_posterior *posterior,
                                      flat_error *err)
{
    FLAT_ENTER(err, res, posterior);
    const flat_array *const arrays[] = {&res->value, &res->finite_part, NULL};
    return ask((query){posterior, .likelihood = res}, arrays, 0, err);
}
