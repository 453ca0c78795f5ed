#include "gp/factorisation.h"

#include <math.h>

#include "core/support.h"

static const flat_method *const methods[] = {&flat_dense_method, &flat_markov_method,
                                             &flat_low_rank_method, &flat_graded_method,
                                             &flat_interpolant_method};
#define METHODS (sizeof methods / sizeof(flat_method *))

static flat_status check_room(const flat_demand *demand, flat_estimate e, flat_error *err)
{
    return flat_check_room(flat_digits_to_bits(demand->digits) + e.lost_bits, e.numbers, err);
}

static void release(flat_factorisation *f)
{
    if (f->state)
        f->method->release(f->state);
    flat_responses_clear(&f->responses);
    f->state = nullptr;
    f->sums = nullptr;
    f->prec = 0;
}

flat_status flat_factorisation_choose(flat_factorisation *f, flat_error *err)
{
    const flat_demand *demand = &f->demand;
    release(f);
    if (f->forced)
    {
        f->estimate = (f->method->estimate ? f->method : methods[0])->estimate(f->model, demand);
        return FLAT_OK;
    }
    bool fits = false;
    f->method = nullptr;
    for (size_t k = 0; k < METHODS; k++)
    {
        if (f->declined >> k & 1)
            continue;
        flat_estimate e = methods[k]->estimate(f->model, demand);
        bool room = isfinite(e.nanoseconds) && check_room(demand, e, nullptr) == FLAT_OK;
        if (f->method && !(room == fits ? e.nanoseconds < f->estimate.nanoseconds : room))
            continue;
        f->method = methods[k];
        f->estimate = e;
        fits = room;
    }
    flat_status status = fits ? FLAT_OK : check_room(demand, f->estimate, err);
    if (status == FLAT_OK || f->method != methods[0] || f->model->o->n < 1000)
        return status;
    return FLAT_FAIL(err, status,
                     "%s. Far more points fit with a half-integer Matern kernel on a line, or a "
                     "smooth kernel with noise, unless a matrix of all pairs is asked for",
                     err ? err->message : "");
}

void flat_factorisation_init(flat_factorisation *f, flat_model *model, const flat_method *method)
{
    const flat_observations *o = model->o;
    *f = (flat_factorisation){.model = model,
                              .method = method,
                              .forced = method,
                              .fallback = flat_alloc(1, sizeof *f),
                              .precision = flat_balls_new(o->n),
                              .quadratic = flat_balls_new(o->columns)};
    arb_mat_init(f->solution, o->n + model->free, o->columns);
    arb_init(f->logdet);
}

static void clear_own(flat_factorisation *f)
{
    release(f);
    flint_free(f->fallback);
    flat_balls_free(f->precision, f->model->o->n);
    flat_balls_free(f->quadratic, f->model->o->columns);
    arb_mat_clear(f->solution);
    arb_clear(f->logdet);
}

void flat_factorisation_forget(flat_factorisation *f)
{
    if (f->fallback->model)
        clear_own(f->fallback);
    f->fallback->model = nullptr;
    f->declined = 0;
    release(f);
}

void flat_factorisation_clear(flat_factorisation *f)
{
    flat_factorisation_forget(f);
    clear_own(f);
}

/* With as many free functions as sites, they alone fit the data, and P is exactly zero. */
static bool is_saturated(const flat_factorisation *f)
{
    return f->model->free == f->model->o->n;
}

static flat_status attempt(flat_factorisation *f, slong prec, slong *missing, flat_error *err)
{
    release(f);
    f->prec = prec;
    flat_responses_init(&f->responses, f->model->o, prec);
    /* What a method is not asked for must not pass for a zero. */
    arb_zero_pm_inf(f->logdet);
    for (slong c = 0; c < f->model->o->columns; c++)
        arb_zero_pm_inf(f->quadratic + c);
    for (slong site = 0; site < f->model->o->n; site++)
        arb_zero_pm_inf(f->precision + site);
    flat_status status = f->method->factor(f, missing, err);
    if (status != FLAT_OK)
        release(f);
    for (slong site = 0; is_saturated(f) && site < f->model->o->n; site++)
    {
        arb_zero(f->precision + site);
        _arb_vec_zero(arb_mat_entry(f->solution, site, 0), f->model->o->columns);
    }
    return status;
}

/* The next method may lose more, and then asks for those bits. */
static flat_status pass_on(flat_factorisation *f, slong *missing, flat_error *err)
{
    slong lost = f->estimate.lost_bits;
    for (size_t k = 0; k < METHODS; k++)
        f->declined |= (unsigned) (methods[k] == f->method) << k;
    f->forced = false;
    flat_status status = flat_factorisation_choose(f, err);
    if (status != FLAT_OK || f->estimate.lost_bits <= lost)
        return status;
    *missing = f->estimate.lost_bits - lost;
    return FLAT_UNDECIDED;
}

flat_status flat_factorise(flat_factorisation *f, slong prec, slong *missing, flat_error *err)
{
    if (f->prec >= prec)
        return FLAT_OK;
    flat_status status = FLAT_OK;
    if (!f->method)
    {
        f->demand.lost_bits = FLINT_MAX(prec - flat_digits_to_bits(f->demand.digits), 0);
        status = flat_factorisation_choose(f, err);
    }
    while (status == FLAT_OK && (status = attempt(f, prec, missing, err)) == FLAT_DECLINED)
        status = pass_on(f, missing, err);
    return status;
}

/* Factors f->fallback, with the bits that the dense method loses beyond f's. */
static flat_status fall_back(const flat_factorisation *f, flat_error *err)
{
    flat_factorisation *dense = f->fallback;
    slong missing = 0, prec = f->prec + FLINT_MAX(f->demand.lost_bits - f->estimate.lost_bits, 0);
    if (!dense->model)
        flat_factorisation_init(dense, f->model, &flat_dense_method);
    dense->demand = f->demand;
    flat_status status =
        flat_check_room(prec, flat_dense_method.estimate(f->model, &f->demand).numbers, err);
    return status == FLAT_OK ? flat_factorise(dense, prec, &missing, err) : status;
}

void flat_leave_open(arb_mat_t m)
{
    for (slong i = 0; i < arb_mat_nrows(m); i++)
        for (slong j = 0; j < arb_mat_ncols(m); j++)
            arb_zero_pm_inf(arb_mat_entry(m, i, j));
}

typedef flat_status (*block_of_inverse)(arb_mat_t res, const flat_factorisation *f);

static void find_block(arb_mat_t res, const flat_factorisation *f, block_of_inverse own,
                       block_of_inverse dense)
{
    flat_status status = own ? own(res, f) : FLAT_DECLINED;
    if (status == FLAT_DECLINED && (status = fall_back(f, nullptr)) == FLAT_OK)
        status = dense(res, f->fallback);
    if (status != FLAT_OK)
        flat_leave_open(res);
}

void flat_factorisation_inverse(arb_mat_t res, const flat_factorisation *f)
{
    arb_mat_init(res, f->model->o->n, f->model->o->n);
    if (!is_saturated(f))
        find_block(res, f, f->method->inverse, flat_dense_method.inverse);
}

void flat_factorisation_corner(arb_mat_t res, const flat_factorisation *f)
{
    if (f->model->free > 0)
        find_block(res, f, f->method->corner, flat_dense_method.corner);
}

flat_status flat_factorisation_moments(flat_target_moments *res, const flat_factorisation *f,
                                       flat_model *part, const flat_functionals *targets,
                                       bool covariance, bool weights, flat_error *err)
{
    slong count = targets->points->count;
    arb_mat_init(res->means, count, f->model->o->columns);
    arb_mat_init(res->variances, f->demand.means_only ? 0 : count, 1);
    arb_mat_init(res->covariance, covariance ? count : 0, covariance ? count : 0);
    arb_mat_init(res->weights, weights ? count : 0, f->model->o->n);
    flat_status status = count > 0 ? f->method->moments(res, f, part, targets, err) : FLAT_OK;
    if (status == FLAT_DECLINED && (status = fall_back(f, err)) == FLAT_OK)
        status = flat_dense_method.moments(res, f->fallback, part, targets, err);
    return status;
}

void flat_target_moments_clear(flat_target_moments *moments)
{
    arb_mat_clear(moments->means);
    arb_mat_clear(moments->variances);
    arb_mat_clear(moments->covariance);
    arb_mat_clear(moments->weights);
}

flat_status flat_moments_from_explained(flat_target_moments *res, flat_model *part,
                                        const flat_functionals *targets, slong prec,
                                        flat_error *err)
{
    flat_status status = FLAT_OK;
    for (int pairs = 0; pairs < 2 && status == FLAT_OK; pairs++)
    {
        arb_mat_struct *left = pairs ? res->covariance : res->variances;
        if (arb_mat_is_empty(left))
            continue;
        arb_mat_t prior;
        arb_mat_init(prior, arb_mat_nrows(left), arb_mat_ncols(left));
        status = flat_model_covariance(prior, part, targets, pairs ? targets : nullptr, prec, err);
        for (slong i = 0; i < arb_mat_nrows(left); i++)
            for (slong j = 0; j < arb_mat_ncols(left); j++)
                flat_variance_left(arb_mat_entry(left, i, j), arb_mat_entry(prior, i, j),
                                   arb_mat_entry(left, i, j), prec);
        arb_mat_clear(prior);
    }
    return status;
}
