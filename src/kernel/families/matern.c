/* The rows of the Matern kernels, with their derivatives, moments and density. g is the function of
 * s = r^2 that matern_value.c computes, and z = sqrt(2 nu s). */
#include <flatlimit/runtime.h>

#include "core/support.h"
#include "kernel/families/family.h"
#include "kernel/families/matern_value.h"

/* g of the order nu + step at the same z, which is at s nu / (nu + step). Sets *ratio to that
 * factor. */
static slong emit_neighbour(slong *ratio, flat_program *p, slong value, slong square, slong step)
{
    flat_op op = p->ops[value];
    fmpq *numbers = flat_rationals_new(2);
    fmpq_add_si(numbers, &op.number, step);
    fmpq_div(numbers + 1, &op.number, numbers);
    *ratio = flat_emit_number(p, numbers + 1);
    slong neighbour =
        flat_emit_primitive(p, op.primitive, flat_emit_product(p, square, *ratio), numbers);
    flat_rationals_free(numbers, 2);
    return neighbour;
}

/* s g_nu'(s) = nu (g_nu - g_(nu+1)). */
static slong emit_slope(flat_program *p, slong value, slong square)
{
    flat_op op = p->ops[value];
    slong ratio, gap = flat_emit_difference(p, value, emit_neighbour(&ratio, p, value, square, 1));
    return flat_emit_product(p, flat_emit_number(p, &op.number), gap);
}

/* g_nu'(s) = -nu g_(nu-1) / (2 (nu - 1)). */
static slong emit_derivative(flat_program *p, slong value, slong square)
{
    if (fmpq_cmp_si(&p->ops[value].number, 1) <= 0)
        return -1;
    slong ratio, lower = emit_neighbour(&ratio, p, value, square, -1);
    return flat_emit_product(p, flat_emit_scaled(p, ratio, -1, 2), lower);
}

/* The rough terms have the degrees 2 nu, 2 nu + 2, .. */
static slong rough_reach(const fmpq_t nu)
{
    return (slong) (2 * fmpq_get_d(nu)) + 4;
}

/* Where |Im r| <= Re r, a mean of Gaussians is at most its value at u = sqrt(Re r^2). That is below
 * exp(-min(u^2, u sqrt(2 nu)) / 4), by docs/certificate.md. */
static void bound_in_sector(mag_t res, const fmpq_t nu, const arb_t real, const mag_t imaginary)
{
    arb_t twice;
    mag_t other;
    arb_init(twice);
    mag_init(other);
    arb_get_mag_lower_nonnegative(res, real);
    mag_mul_lower(res, res, res);
    mag_mul(other, imaginary, imaginary);
    mag_sub_lower(res, res, other);
    arb_set_fmpq(twice, nu, MAG_BITS);
    arb_mul_2exp_si(twice, twice, 1);
    arb_get_mag_lower(other, twice);
    mag_mul_lower(other, other, res);
    mag_sqrt_lower(other, other);
    mag_min(res, res, other);
    mag_mul_2exp_si(res, res, -2);
    mag_expinv(res, res);
    arb_clear(twice);
    mag_clear(other);
}

/* For Re z > 0, |K_nu(z)| <= K_nu(Re z), so |g| <= (|r| / Re r)^nu. If nu is half odd, g is exp(-z)
 * times a polynomial whose coefficients are below those of exp(z). */
static void bound(mag_t res, const fmpq_t nu, const arb_t real, const arb_t imaginary)
{
    mag_t size, other;
    mag_init(size);
    mag_init(other);
    arb_get_mag(size, real);
    arb_get_mag(other, imaginary);
    arb_get_mag_lower_nonnegative(res, real);
    mag_div(res, other, res);
    if (mag_cmp_2exp_si(res, 0) <= 0)
        bound_in_sector(res, nu, real, other);
    else
    {
        mag_add_ui(res, res, 1);
        mag_pow_ui(res, res, (ulong) fmpq_get_d(nu) + 1);
    }
    if (!arb_is_positive(real))
        mag_inf(res);
    if (flat_is_half_odd(nu))
    {
        mag_hypot(size, size, other);
        mag_set_fmpz(other, fmpq_numref(nu));
        mag_sqrt(other, other);
        mag_mul(size, size, other);
        mag_mul_2exp_si(size, size, 1);
        mag_exp(size, size);
        mag_min(res, res, size);
    }
    mag_clear(size);
    mag_clear(other);
}

static void value_of_order(arb_t res, const fmpq_t nu, const arb_t square, slong prec)
{
    void *shared = flat_matern_prepare(nu, prec);
    flat_matern_positive_value(res, shared, square);
    flat_matern_release(shared);
}

/* By z g'' = (2 nu - 1) g' + z g it is the sum over k = m + 1, m + 3, .. of
 * c_k (k g_nu + 2 nu g_(nu+1)), both at z, where c_k = z^2 c_(k-2) / (k (k + 2 nu)) and the first
 * has 1 for z^2 c_(k-2). Both g are at most 1. */
static void moment(arb_t res, const fmpq_t nu, const arb_t square, slong m, slong prec)
{
    arb_ptr z2 = flat_balls_new(6), twice = z2 + 1, g = z2 + 2, next = z2 + 3, c = z2 + 4,
            t = z2 + 5;
    fmpq_t above;
    fmpq_init(above);
    fmpq_add_si(above, nu, 1);
    arb_set_fmpq(twice, nu, prec);
    arb_mul_2exp_si(twice, twice, 1);
    arb_mul(z2, twice, square, prec);
    arb_add_ui(t, twice, 2, prec);
    arb_div(t, z2, t, prec);
    value_of_order(g, nu, square, prec);
    value_of_order(next, above, t, prec);
    arb_mul(next, next, twice, prec);
    arb_zero(res);
    arb_one(c);
    double size = arf_get_d(arb_midref(z2), ARF_RND_UP);
    for (slong k = m + 1; (double) k * (double) k < 3 * size || flat_ball_exponent(c) > -prec;
         k += 2)
    {
        arb_add_si(t, twice, k, prec);
        arb_mul_si(t, t, k, prec);
        arb_div(c, c, t, prec);
        arb_set(t, next);
        arb_addmul_si(t, g, k, prec);
        arb_addmul(res, t, c, prec);
        arb_mul(c, c, z2, prec);
    }
    /* The next term is at most c, and the bounds of later ones halve. */
    arb_mul_2exp_si(c, c, 1);
    arb_add_error(res, c);
    fmpq_clear(above);
    flat_balls_free(z2, 6);
}

static const flat_primitive primitive = {flat_matern_prepare,
                                         flat_matern_release,
                                         flat_matern_enclose,
                                         flat_matern_approx,
                                         flat_matern_expand,
                                         emit_slope,
                                         rough_reach,
                                         emit_derivative,
                                         bound,
                                         moment,
                                         256};

/* nu is never rounded to a double, since whether it is whole or half odd decides the limit. */
static const flat_node *parse_nu(flat_parser *p, const char *name)
{
    flat_parser_peek(p);
    const char *place = p->cursor;
    const flat_node *nu = flat_parse_unsettled(p, name);
    if (nu && nu->free)
        return flat_parser_fail(
            p, place, FLAT_INPUT,
            "nu cannot be free; give --kernel once for each value, to rank them");
    nu = flat_parser_need_positive(p, place, nu, name);
    if (nu && (nu->type != FLAT_NUMBER || fmpq_cmp_ui(nu->number, FLAT_MAX_NU) > 0))
        return flat_parser_fail(p, place, nu->type == FLAT_NUMBER ? FLAT_LIMIT : FLAT_INPUT,
                                "nu must be rational and at most %d; se is the limit of large nu",
                                FLAT_MAX_NU);
    return nu;
}

/* 2 sqrt(pi) Gamma(nu + 1/2) (2 nu)^nu / (Gamma(nu) (2 nu + w^2)^(nu + 1/2)). */
static void density(arb_t res, const arb_t w, const arb_t nu, slong prec)
{
    arb_ptr t = flat_balls_new(3), shifted = t + 1, base = t + 2;
    arb_set_d(shifted, 0.5);
    arb_add(shifted, shifted, nu, prec);
    arb_mul_2exp_si(base, nu, 1);
    arb_pow(res, base, nu, prec);
    arb_addmul(base, w, w, prec);
    arb_pow(base, base, shifted, prec);
    arb_gamma(t, shifted, prec);
    arb_div(t, t, base, prec);
    arb_mul(res, res, t, prec);
    arb_const_sqrt_pi(t, prec);
    arb_mul(res, res, t, prec);
    arb_gamma(t, nu, prec);
    arb_div(res, res, t, prec);
    arb_mul_2exp_si(res, res, 1);
    flat_balls_free(t, 3);
}

/* nu + 1/2, if that is whole. */
static slong markov_order(const flat_node *leaf)
{
    const fmpq *nu = leaf->parameter ? leaf->parameter->number : &(fmpq){1, 2};
    return flat_is_half_odd(nu) ? fmpz_get_si(fmpq_numref(nu)) / 2 + 1 : 0;
}

const flat_family flat_matern_family = {
    "matern",
    "2^(1-nu) z^nu BesselK(nu, z) / Gamma(nu), z = sqrt(2 nu) r,",
    FLAT_EVERY_DIMENSION,
    density,
    {{"nu", .parse = parse_nu}},
    .primitive = &primitive,
    .mixture = {-1, 1},
    .markov_order = markov_order};

/* The case nu = 1/2 as a formula, whose series is rational. */
const flat_family flat_exponential_family = {
    "exponential", "exp(-r)",          FLAT_EVERY_DIMENSION,        density,
    .shape = 0.5,  .mixture = {-1, 1}, .markov_order = markov_order};
