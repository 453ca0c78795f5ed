/* The list of named kernels, and the spectral densities of those that are a formula. */
#include "core/support.h"
#include "kernel/families/family.h"

/* sqrt(2 pi v) exp(-v w^2 / 2), for exp(-t^2 / (2 v)). */
static void of_gaussian(arb_t res, const arb_t w, const arb_t v, slong prec)
{
    arb_t factor;
    arb_init(factor);
    arb_sqr(res, w, prec);
    arb_mul(res, res, v, prec);
    arb_div_si(res, res, -2, prec);
    arb_exp(res, res, prec);
    arb_const_pi(factor, prec);
    arb_mul(factor, factor, v, prec);
    arb_mul_2exp_si(factor, factor, 1);
    arb_sqrt(factor, factor, prec);
    arb_mul(res, res, factor, prec);
    arb_clear(factor);
}

/* 2 sqrt(pi c) (v/2)^(a - 1/2) K_(a - 1/2)(v) / Gamma(a) with v = w sqrt(c) and c = 2a, for
 * (1 + t^2 / c)^-a. */
static void of_rq(arb_t res, const arb_t w, const arb_t a, slong prec)
{
    arb_ptr t = flat_balls_new(3), order = t + 1, root = t + 2;
    arb_set_d(order, -0.5);
    arb_add(order, order, a, prec);
    arb_mul_2exp_si(root, a, 1);
    arb_sqrt(root, root, prec);
    arb_mul(t, w, root, prec);
    arb_hypgeom_bessel_k(res, order, t, prec);
    arb_mul_2exp_si(t, t, -1);
    arb_pow(t, t, order, prec);
    arb_mul(res, res, t, prec);
    arb_const_sqrt_pi(t, prec);
    arb_mul(t, t, root, prec);
    arb_mul(res, res, t, prec);
    arb_gamma(t, a, prec);
    arb_div(res, res, t, prec);
    arb_mul_2exp_si(res, res, 1);
    flat_balls_free(t, 3);
}

/* pi exp(-w). */
static void of_iq(arb_t res, const arb_t w, const arb_t, slong prec)
{
    arb_t pi;
    arb_init(pi);
    arb_const_pi(pi, prec);
    arb_exp(res, w, prec);
    arb_div(res, pi, res, prec);
    arb_clear(pi);
}

/* pi below w = 1, and 0 above. It has no value at the jump. */
static void of_sinc(arb_t res, const arb_t w, const arb_t, slong prec)
{
    arb_const_pi(res, prec);
    arb_mul_si(res, res, arf_cmp_si(arb_midref(w), 1) < 0, prec);
    if (arb_contains_si(w, 1))
        arb_indeterminate(res);
}

#define ROW(...) (&(const flat_family){__VA_ARGS__})

const flat_family *const flat_families[] = {
    ROW("gaussian", "exp(-r^2)", FLAT_EVERY_DIMENSION, of_gaussian, .shape = 0.5, .gaussian = true),
    ROW("se", "exp(-r^2/2)", FLAT_EVERY_DIMENSION, of_gaussian, .shape = 1, .gaussian = true),
    &flat_exponential_family,
    &flat_matern_family,
    ROW("rq", "(1+r^2/(2*alpha))^-alpha", FLAT_EVERY_DIMENSION, of_rq, {{"alpha"}},
        .mixture = {1, 1}),
    ROW("iq", "1/(1+r^2)", FLAT_EVERY_DIMENSION, of_iq, .shape = 1, .mixture = {1, 2}),
    ROW("imq", "(1+r^2)^(-1/2)", FLAT_EVERY_DIMENSION, of_rq, .shape = 0.5, .mixture = {1, 1}),
    ROW("mq", "sqrt(1+r^2)", .nonsingular = true),
    &flat_polyharmonic_family,
    &flat_wendland_family,
    ROW("spherical", "max(1-r,0)^2*(1+r/2)", "3", .compact_degree = 3),
    &flat_bessel_family,
    ROW("sinc", "sinc(r)", "3", of_sinc, .spherical = true),
    ROW("cosine", "cos(r)", .carrier = "1/l", .rank_on_a_line = 2),
    ROW("periodic", "exp(-2*sin(pi*r/period)^2/l^2)", .parameters = {{"period"}},
        .semidefinite = true, .by_axis = true),
    ROW("spectral", "exp(-(r/l)^2/2)*cos(2*pi*frequency*r)", FLAT_EVERY_DIMENSION, of_gaussian,
        {{"frequency"}}, .shape = 1, .carrier = "2*pi*frequency", .by_axis = true),
    ROW("radial"),
    nullptr,
};
