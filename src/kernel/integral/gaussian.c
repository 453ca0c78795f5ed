/* A Gaussian on a line, by the error function. */
#include "core/support.h"
#include "kernel/families/family.h"
#include "kernel/integral/factor.h"

/* Adds c, if the node is exp(-c t^2). */
static bool add_gaussian_rate(arb_t res, const flat_node *node, slong prec)
{
    if (node->type == FLAT_MUL)
        return add_gaussian_rate(res, node->left, prec) &&
               add_gaussian_rate(res, node->right, prec);
    arb_t weight;
    arb_init(weight);
    flat_node_ball(weight, node->weights[0], prec);
    if (node->family->gaussian)
        arb_div_si(weight, weight, (slong) (2 * node->family->shape), prec);
    arb_add(res, res, weight, prec);
    arb_clear(weight);
    return node->family->gaussian;
}

/* With u = rate times the offsets, they are sqrt(pi) (erf u1 - erf u0) / (2 rate) and
 * (sqrt(pi) u1 erf u1 + exp(-u1^2) - 1) / rate^2. */
void flat_gaussian_axis(arb_t res, const flat_region *r, slong k, const arb_t rate, slong prec)
{
    arb_ptr u = flat_balls_new(3), t = u + 2;
    fmpq_t gap;
    fmpq_init(gap);
    for (int upper = 0; upper < 2; upper++)
    {
        flat_region_offset(gap, r, k, upper);
        arb_set_fmpq(u + upper, gap, prec);
        arb_mul(u + upper, u + upper, rate, prec);
    }
    if (arb_is_negative(u + 1))
    {
        _arb_vec_neg(u, u, 2);
        arb_swap(u, u + 1);
    }
    /* In the tail only erfc keeps its digits. */
    bool far = arf_cmp_si(arb_midref(u), 1) > 0;
    (far ? arb_hypgeom_erfc : arb_hypgeom_erf)(res, u + !far, prec);
    (far ? arb_hypgeom_erfc : arb_hypgeom_erf)(t, u + far, prec);
    arb_sub(res, res, t, prec);
    arb_const_sqrt_pi(t, prec);
    arb_mul(res, res, t, prec);
    if (r->y)
        arb_mul_2exp_si(res, res, -1);
    else
    {
        arb_sqr(t, u + 1, prec);
        arb_neg(t, t);
        arb_expm1(t, t, prec);
        arb_addmul(t, res, u + 1, prec);
        arb_div(res, t, rate, prec);
    }
    arb_div(res, res, rate, prec);
    fmpq_clear(gap);
    flat_balls_free(u, 3);
}

bool flat_gaussian_integrate(arb_t res, const flat_region *r, const fmpq_t eps, slong prec)
{
    arb_ptr rate = flat_balls_new(2), scale = rate + 1;
    bool gaussian = r->factor->dim == 1 && r->factor->profile.root &&
                    add_gaussian_rate(rate, r->factor->profile.root, prec);
    arb_sqrt(rate, rate, prec);
    arb_set_fmpq(scale, eps, prec);
    arb_mul(rate, rate, scale, prec);
    if (gaussian)
        flat_gaussian_axis(res, r, 0, rate, prec);
    flat_balls_free(rate, 2);
    return gaussian;
}
