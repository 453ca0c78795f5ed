/* A mean of Gaussians, as one integral of products of error functions. It is taken over u = log v
 * by the trapezoidal rule, with the bounds of docs/certificate.md. */
#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/families/family.h"
#include "kernel/integral/factor.h"

/* Nodes times axes times the nanoseconds of one product. */
static constexpr double MOST_WORK = 1e8;
static constexpr int SLACK_BITS = 16;

typedef struct
{
    const flat_region *r;
    slong power, prec;
    arb_ptr rates; /* by axis, at v = 1 */
    arb_t shape, step;
    arb_t scale;  /* step shape^shape / Gamma(shape) */
    arb_t volume; /* the integral of 1 */
    arb_t start;  /* that of the Gaussian as v -> 0: the volume, or 0 */
} mixture;

/* The weight of node j, and the integral of its Gaussian less `start`. */
static void at_node(arb_t weight, arb_t value, const mixture *m, slong j)
{
    arb_ptr u = flat_balls_new(3), rate = u + 1, part = u + 2;
    arb_mul_si(u, m->step, j, m->prec);
    arb_exp(weight, u, m->prec);
    arb_sub(weight, u, weight, m->prec);
    arb_mul(weight, weight, m->shape, m->prec);
    arb_exp(weight, weight, m->prec);
    arb_mul(weight, weight, m->scale, m->prec);
    arb_div_si(u, u, 2 * m->power, m->prec);
    arb_exp(u, u, m->prec);
    arb_one(value);
    for (slong k = 0; k < m->r->factor->dim; k++)
    {
        arb_mul(rate, m->rates + k, u, m->prec);
        flat_gaussian_axis(part, m->r, k, rate, m->prec);
        arb_mul(value, value, part, m->prec);
    }
    arb_sub(value, value, m->start, m->prec);
    flat_balls_free(u, 3);
}

/* Adds the nodes on one side of 0. The weights are log-concave, so the rest of them is below a
 * geometric series. The values are at most the volume, and shrink towards the left. */
static void add_side(arb_t res, const mixture *m, slong direction)
{
    arb_ptr weight = flat_balls_new(4), last = weight + 1, value = weight + 2, tail = weight + 3;
    for (slong j = direction < 0 ? -1 : 0; arb_is_finite(res); j += direction)
    {
        arb_swap(last, weight);
        at_node(weight, value, m, j);
        arb_addmul(res, weight, value, m->prec);
        arb_sub(last, last, weight, m->prec);
        if (flat_cancelled())
            arb_indeterminate(res);
        if (!arb_is_positive(last))
            continue;
        arb_sqr(tail, weight, MAG_BITS);
        arb_div(tail, tail, last, MAG_BITS);
        arb_mul(tail, tail, direction < 0 ? value : m->volume, MAG_BITS);
        if (flat_ball_exponent(tail) < flat_ball_exponent(m->volume) - m->prec + SLACK_BITS ||
            (direction < 0 && arb_contains_zero(value)))
        {
            arb_add_error(res, tail);
            break;
        }
    }
    flat_balls_free(weight, 4);
}

/* In the strip |Im u| <= width the error is at most 4 volume cos(width)^-shape divided by
 * exp(2 pi width / step) - 1. */
static void add_rule_error(arb_t res, const mixture *m, double width)
{
    arb_ptr error = flat_balls_new(3), d = error + 1, t = error + 2;
    arb_set_d(d, width);
    arb_const_pi(t, m->prec);
    arb_mul(t, t, d, m->prec);
    arb_mul_2exp_si(t, t, 1);
    arb_div(t, t, m->step, m->prec);
    arb_expm1(t, t, m->prec);
    arb_cos(d, d, m->prec);
    arb_pow(d, d, m->shape, m->prec);
    arb_mul(t, t, d, m->prec);
    arb_div(error, m->volume, t, m->prec);
    arb_mul_2exp_si(error, error, 2);
    arb_add_error(res, error);
    flat_balls_free(error, 3);
}

static void find_constants(mixture *m, const flat_node *leaf, const fmpq_t eps)
{
    const flat_region *r = m->r;
    flat_value value;
    flat_value_init(&value);
    arb_t t;
    arb_init(t);
    arb_one(m->volume);
    for (slong k = 0; k < r->factor->dim; k++)
    {
        flat_region_volume(&value, r, k);
        arb_mul(m->volume, m->volume, flat_value_blur(&value, m->prec), m->prec);
        flat_factor_stretch(&value, r->factor, k, m->prec);
        flat_value_scale(&value, &value, leaf->family->mixture.rate, 2, m->prec);
        flat_node_ball(t, leaf->weights[0], m->prec);
        arb_mul(t, t, flat_value_blur(&value, m->prec), m->prec);
        arb_sqrt(t, t, m->prec);
        arb_set_fmpq(m->rates + k, eps, m->prec);
        arb_mul(m->rates + k, m->rates + k, t, m->prec);
    }
    arb_mul_si(m->start, m->volume, m->power > 0, m->prec);
    arb_pow(m->scale, m->shape, m->shape, m->prec);
    arb_gamma(t, m->shape, m->prec);
    arb_div(m->scale, m->scale, t, m->prec);
    arb_mul(m->scale, m->scale, m->step, m->prec);
    arb_clear(t);
    flat_value_clear(&value);
}

bool flat_mixture_integrate(arb_t res, const flat_region *r, const fmpq_t eps, slong prec)
{
    const flat_node *leaf = r->factor->profile.root;
    if (!leaf || leaf->type != FLAT_RADIAL || !leaf->family->mixture.power)
        return false;
    slong dim = r->factor->dim;
    mixture m = {r, leaf->family->mixture.power, prec, flat_balls_new(dim)};
    arb_ptr own[] = {m.shape, m.step, m.scale, m.volume, m.start};
    for (size_t k = 0; k < sizeof own / sizeof(arb_ptr); k++)
        arb_init(own[k]);
    arb_set_d(m.shape, leaf->family->shape);
    if (!leaf->family->shape)
        flat_node_ball(m.shape, leaf->parameter, prec);
    double shape = arf_get_d(arb_midref(m.shape), ARF_RND_NEAR), digits = 0.7 * (double) prec;
    double width = fmin(1.45, sqrt(digits / shape));
    double step = 6.28 * width / (digits - shape * log(cos(width)));
    double nodes = (digits / (shape + 0.5) + 8 * width) / step;
    bool done =
        shape > 1e-9 && shape < 1e9 && nodes * (double) dim * flat_product_cost(prec) < MOST_WORK;
    if (done)
    {
        arb_set_d(m.step, step);
        find_constants(&m, leaf, eps);
        arb_set(res, m.start);
        add_side(res, &m, 1);
        add_side(res, &m, -1);
        add_rule_error(res, &m, width);
    }
    for (size_t k = 0; k < sizeof own / sizeof(arb_ptr); k++)
        arb_clear(own[k]);
    flat_balls_free(m.rates, dim);
    return done && arb_is_finite(res);
}
