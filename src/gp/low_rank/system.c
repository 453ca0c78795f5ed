#include "gp/low_rank/system.h"

#include <math.h>

#include "core/parallel.h"
#include "core/support.h"
#include "linalg/balls.h"

/* Only the search finds the rank, and it declines if that is too high. */
static constexpr int HOPED_RANK = 24;
/* Each bit costs rank, and an attempt has more to spare for rounding than the residual needs. */
static constexpr int SPARED_BITS = 10;

static bool applies(const flat_model *model)
{
    return model->noisy && model->o->exact_sites == 0 && !flat_model_is_zero(model) &&
           flat_nystrom_applies(model, model->o->sites.points.dim);
}

/* Errors are summed over the sites once, where the dense method sums them three times. */
static flat_estimate estimate(const flat_model *model, const flat_demand *demand)
{
    slong n = model->o->n, dim = model->o->sites.points.dim;
    slong lost = FLINT_MAX(demand->lost_bits - 2 * (slong) FLINT_BIT_COUNT((ulong) n), 0);
    slong prec = flat_digits_to_bits(demand->digits) + lost;
    slong width = model->free + FLINT_MIN(model->rank, HOPED_RANK);
    flat_estimate e = {flat_nystrom_approx_cost(n + demand->targets, width, prec),
                       flat_nystrom_approx_numbers(n, width, prec), lost};
    double rows =
        (demand->inverse ? (double) n : 0) + (demand->pairs ? (double) demand->targets : 0);
    e.nanoseconds += rows * (double) n * 20 * flat_product_cost(prec);
    e.numbers += demand->inverse ? 2 * (double) n * (double) n : 0;
    if (!applies(model) || e.nanoseconds > flat_dense_method.estimate(model, demand).nanoseconds ||
        !flat_nystrom_approx_pays(model, dim))
        e.nanoseconds = INFINITY;
    return e;
}

slong flat_low_rank_bits(const flat_factorisation *f)
{
    return FLINT_MAX(f->prec - f->estimate.lost_bits - SPARED_BITS, f->prec / 3 + 1);
}

flat_low_rank *flat_low_rank_open(flat_factorisation *f)
{
    const flat_observations *o = f->model->o;
    flat_low_rank *l = f->state = flat_alloc(1, sizeof *l);
    flat_nystrom *s = &l->nystrom;
    flat_nystrom_init(s, (flat_scaled_process){f->model, o->observed, o->pooled}, o->columns,
                      f->prec);
    slong count, *sites = flat_low_rank_few_sites(&count, f);
    s->visited_once = sites && !f->demand.pairs && !f->demand.inverse;
    flint_free(sites);
    flat_solver_init(&l->solver);
    l->sums = flat_balls_new(o->columns + 1);
    l->misfit = _mag_vec_init(o->columns);
    for (slong cell = 0; cell < o->n * o->columns; cell++)
    {
        arb_ptr y = arb_mat_entry(s->vectors, cell % o->columns, cell / o->columns);
        flat_value_get_ball(y, f->responses.mean + cell, f->prec);
        arb_mul(y, y, s->roots + cell / o->columns, f->prec);
    }
    return l;
}

static void release(void *state)
{
    flat_low_rank *l = state;
    _mag_vec_clear(l->misfit, arb_mat_nrows(l->nystrom.vectors));
    flat_balls_free(l->sums, arb_mat_nrows(l->nystrom.vectors) + 1);
    flat_nystrom_clear(&l->nystrom);
    flat_solver_clear(&l->solver);
    flat_images_free(&l->data);
    flint_free(l->scale);
    flint_free(l);
}

static void scale_columns(arb_mat_t m, const slong *scale, slong sign)
{
    for (slong i = 0; i < arb_mat_nrows(m); i++)
        for (slong k = 0; k < arb_mat_ncols(m); k++)
            arb_mul_2exp_si(arb_mat_entry(m, i, k), arb_mat_entry(m, i, k), sign * scale[k]);
}

flat_images flat_low_rank_images(const flat_low_rank *l, arb_mat_t rows)
{
    scale_columns(rows, l->scale, 1);
    flat_images images = flat_solver_images(&l->solver, rows);
    scale_columns(rows, l->scale, -1);
    return images;
}

static flat_status factor_small_matrix(flat_low_rank *l, slong *missing, flat_error *err)
{
    flat_nystrom *s = &l->nystrom;
    if (!flat_balls_are_finite(s->gram) || !flat_balls_are_finite(s->projections))
        return FLAT_DECLINED;
    l->scale = flat_alloc(s->width, sizeof(slong));
    for (slong k = 0; k < s->width; k++)
    {
        arb_ptr row = arb_mat_entry(s->gram, k, 0);
        arb_add_ui(row + k, row + k, k < s->rank, s->prec + 16);
        l->scale[k] = -flat_ball_exponent(row + k) / 2;
        for (slong j = 0; j <= k; j++)
            arb_mul_2exp_si(row + j, row + j, l->scale[k] + l->scale[j]);
    }
    return flat_solver_factor(&l->solver, s->gram, s->prec, missing, err);
}

/* |det M| is det A times the product of the noise, and the residual adds at most delta to its log.
 */
static void enclose_logdet(flat_factorisation *f, const flat_low_rank *l)
{
    const flat_nystrom *s = &l->nystrom;
    arb_one(f->logdet);
    for (slong site = 0; site < f->model->o->n; site++)
        arb_mul(f->logdet, f->logdet, s->roots + site, f->prec + 32);
    for (slong k = 0; k < s->width; k++)
        arb_mul_2exp_si(f->logdet, f->logdet, l->scale[k]);
    arb_log(f->logdet, f->logdet, f->prec + 32);
    arb_mul_si(f->logdet, f->logdet, -2, f->prec + 32);
    arb_add(f->logdet, f->logdet, l->solver.logdet, f->prec);
    arb_add_error_mag(f->logdet, s->delta);
    f->negatives = f->model->free;
}

void flat_widen_by_share(arb_t x, const mag_t share)
{
    mag_t size;
    mag_init(size);
    arb_get_mag(size, x);
    mag_addmul(arb_radref(x), size, share);
    mag_clear(size);
}

static void enclose_quadratics(flat_factorisation *f, flat_low_rank *l)
{
    const flat_nystrom *s = &l->nystrom;
    arb_t explained;
    arb_init(explained);
    for (slong c = 0; c < f->model->o->columns; c++)
    {
        arb_srcptr y = arb_mat_entry(s->vectors, c, 0);
        flat_solver_form(explained, &l->solver, &l->data, c, &l->data, c);
        arb_neg(explained, explained);
        arb_dot(f->quadratic + c, explained, 0, y, 1, y, 1, f->model->o->n, f->prec);
        arb_get_mag(l->misfit + c, f->quadratic + c);
        mag_sqrt(l->misfit + c, l->misfit + c);
        arb_set(l->sums + c, f->quadratic + c);
        flat_widen_by_share(f->quadratic + c, s->delta);
    }
    arb_clear(explained);
}

/* Without the residual, a^T T a is y^T P y less the squares of the features' coefficients. The
 * trace of T P is n less the width, plus their variances. */
static void enclose_sums(flat_factorisation *f, flat_low_rank *l)
{
    const flat_nystrom *s = &l->nystrom;
    slong columns = f->model->o->columns, prec = f->prec + FLINT_BITS;
    flat_images units = flat_solver_unit_images(&l->solver, s->rank);
    arb_t form;
    mag_t factor;
    arb_init(form);
    mag_init(factor);
    arb_set_si(l->sums + columns, f->model->o->n - s->width);
    mag_set(arb_radref(l->sums + columns), s->delta);
    mag_add_ui(factor, s->delta, 2);
    mag_mul(factor, factor, s->delta);
    for (slong c = 0; c < columns; c++)
        flat_widen_by_share(l->sums + c, factor);
    for (slong k = 0; k < s->rank; k++)
    {
        for (slong c = 0; c < columns; c++)
        {
            flat_solver_form(form, &l->solver, &units, k, &l->data, c);
            arb_mul_2exp_si(form, form, l->scale[k]);
            arb_submul(l->sums + c, form, form, prec);
        }
        flat_solver_form(form, &l->solver, &units, k, &units, k);
        arb_mul_2exp_si(form, form, 2 * l->scale[k]);
        arb_add(l->sums + columns, l->sums + columns, form, prec);
    }
    f->sums = l->sums;
    flat_images_free(&units);
    arb_clear(form);
    mag_clear(factor);
}

flat_status flat_low_rank_solve(flat_factorisation *f, slong *missing, flat_error *err)
{
    flat_low_rank *l = f->state;
    flat_nystrom *s = &l->nystrom;
    flat_status status = s->width > 0 ? factor_small_matrix(l, missing, err) : FLAT_DECLINED;
    if (status != FLAT_OK)
        return status;
    /* A zero that only this method could prove would change what is printed. */
    mag_add_ui_2exp_si(s->delta, s->delta, 1, -2 * f->prec);
    l->data = flat_low_rank_images(l, s->projections);
    enclose_logdet(f, l);
    enclose_quadratics(f, l);
    flat_low_rank_coefficients(f);
    enclose_sums(f, l);
    return flat_low_rank_solve_sites(f, err);
}

static flat_status factor(flat_factorisation *f, slong *missing, flat_error *err)
{
    if (!applies(f->model))
        return FLAT_DECLINED;
    flat_estimate dense = flat_dense_method.estimate(f->model, &f->demand);
    bool alone = f->forced || flat_check_room(f->prec, dense.numbers, nullptr) != FLAT_OK;
    flat_pivot_goal goal =
        flat_nystrom_goal(f->model->o->n + (f->demand.at ? f->demand.targets : 0),
                          flat_low_rank_bits(f), alone ? INFINITY : dense.nanoseconds);
    goal.targets = f->demand.at;
    flat_status status = flat_nystrom_find(&flat_low_rank_open(f)->nystrom, goal, err);
    return status == FLAT_OK ? flat_low_rank_solve(f, missing, err) : status;
}

const flat_method flat_low_rank_method = {.name = "low rank",
                                          .estimate = estimate,
                                          .factor = factor,
                                          .moments = flat_low_rank_moments,
                                          .inverse = flat_low_rank_inverse,
                                          .corner = flat_low_rank_corner,
                                          .release = release,
                                          .decorrelate = flat_low_rank_decorrelate};
