/* The posterior for callers who do not run a precision loop of their own. */
#include "core/call.h"
#include "core/support.h"
#include "gp/gradient.h"
#include "gp/question.h"
#include "kernel/problem.h"

flat_status flat_posterior_new(flat_posterior **res, const flat_problem *problem,
                               const flat_data *data, const fmpq_t eps, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, data, eps);
    flat_problem single = *problem;
    fmpq value = *eps;
    single.eps = (flat_list){&value, 1};
    flat_status status = flat_problem_check_form(&single, true, err);
    if (status != FLAT_OK)
        return status;
    flat_observations *o = flat_alloc(1, sizeof *o);
    flat_posterior *p = nullptr;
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
    status = flat_posterior_plan(p, nullptr, err);
    if (status == FLAT_OK)
        *res = p;
    else
        flat_posterior_free(p);
    return status;
}

static flat_status ask(flat_posterior *p, flat_question q, const flat_points *at, flat_error *err)
{
    /* The margin lets one factorisation serve questions that lose a little more than the guess. */
    q.margin += 32;
    return flat_posterior_answer(p, &q, at, flat_rounding_bits(p->problem.digits, 1), err);
}

flat_status flat_posterior_predict(flat_prediction *res, flat_posterior *posterior,
                                   const flat_points *at, bool covariance, flat_error *err)
{
    return flat_posterior_predict_of(res, posterior, nullptr, at, covariance, err);
}

flat_status flat_posterior_predict_of(flat_prediction *res, flat_posterior *posterior,
                                      const flat_operator *of, const flat_points *at,
                                      bool covariance, flat_error *err)
{
    FLAT_ENTER(err, res, posterior, flat_functionals_of(of, at).points);
    const flat_array *const arrays[] = {&res->mean.values,     &res->mean.coefficients,
                                        &res->variance.values, &res->variance.coefficients,
                                        &res->covariance,      nullptr};
    return ask(
        posterior,
        (flat_question){.prediction = res, .of = of, .covariance = covariance, .arrays = arrays},
        at, err);
}

static flat_status leave_out(void *res, flat_posterior *p, flat_error *)
{
    flat_posterior_try_leave_one_out(res, p);
    return FLAT_OK;
}

flat_status flat_posterior_leave_one_out(flat_left_out *res, flat_posterior *posterior,
                                         flat_error *err)
{
    FLAT_ENTER(err, res, posterior);
    const flat_array *const arrays[] = {&res->mean, &res->variance, &res->mse, &res->q2, nullptr};
    return ask(posterior, (flat_question){.ask = leave_out, .context = res, .arrays = arrays},
               nullptr, err);
}

flat_status flat_posterior_likelihood(flat_likelihood *res, flat_posterior *posterior,
                                      flat_error *err)
{
    FLAT_ENTER(err, res, posterior);
    const flat_array *const arrays[] = {&res->value, &res->finite_part, nullptr};
    return ask(posterior, (flat_question){.likelihood = res, .arrays = arrays}, nullptr, err);
}

static flat_status ask_array(const flat_array *res, flat_posterior *p, flat_question q,
                             flat_error *err)
{
    const flat_array *const arrays[] = {res, nullptr};
    q.arrays = arrays;
    return ask(p, q, nullptr, err);
}

static flat_status find_profile(void *res, flat_posterior *p, flat_error *err)
{
    if (!p->regime)
    {
        flat_posterior_try_profile(res, nullptr, p);
        return FLAT_OK;
    }
    flat_likelihood l = {};
    flat_status status = flat_limit_try_profile(&l, p, err);
    flat_array_set(res, &l.value);
    flat_likelihood_clear(&l);
    return status;
}

flat_status flat_posterior_profile_likelihood(flat_array *res, flat_posterior *posterior,
                                              flat_error *err)
{
    FLAT_ENTER(err, res, posterior);

    return ask_array(res, posterior, (flat_question){.ask = find_profile, .context = res}, err);
}

static flat_status find_norm(void *res, flat_posterior *p, flat_error *)
{
    flat_posterior_try_native_norm(res, p);
    return FLAT_OK;
}

flat_status flat_posterior_native_norm(flat_array *res, flat_posterior *posterior, flat_error *err)
{
    FLAT_ENTER(err, res, posterior);
    return ask_array(res, posterior, (flat_question){.ask = find_norm, .context = res}, err);
}

typedef struct
{
    flat_array *res;
    flat_objective objective;
    bool noise;
} gradient_question;

static flat_status find_gradient(void *context, flat_posterior *p, flat_error *err)
{
    const gradient_question *q = context;
    return flat_posterior_try_gradient(q->res, p, q->objective, q->noise, err);
}

flat_status flat_posterior_gradient(flat_array *res, flat_posterior *posterior,
                                    flat_objective objective, bool noise, flat_error *err)
{
    FLAT_ENTER(err, res, posterior);
    if ((unsigned) objective > FLAT_LOO_MSE)
        return FLAT_FAIL(err, FLAT_INPUT, "there is no such objective");
    if (posterior->regime && objective == FLAT_PROFILE_LOG_LIKELIHOOD &&
        posterior->o->trend.count > 0)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the gradient of the profile is not given at eps = 0; use a small eps");
    flat_status status = flat_gradient_check(posterior->o, noise, err);
    flat_question q = {.ask = find_gradient,
                       .context = &(gradient_question){res, objective, noise},
                       .cells = flat_gradient_numbers(posterior->o) / 4,
                       .margin = flat_gradient_approx_lost_bits(posterior) - posterior->lost_bits};
    return status == FLAT_OK ? ask_array(res, posterior, q, err) : status;
}
