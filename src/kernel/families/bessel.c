/* The kernel Gamma(nu + 1) (2/u)^nu J_nu(u). In 2 nu + 2 dimensions it is the transform of the
 * uniform measure on a sphere, and in fewer that of a density on a ball. */
#include "series/bessel.h"

#include <math.h>

#include "core/cancel.h"
#include "core/support.h"
#include "kernel/families/family.h"

typedef struct
{
    const fmpq *nu;
    slong prec;
} bessel;

static void *prepare(const fmpq_t nu, slong prec)
{
    bessel *b = flat_alloc(1, sizeof *b);
    *b = (bessel){nu, prec};
    return b;
}

static void enclose(arb_t res, const void *shared, const arb_t square)
{
    const bessel *b = shared;
    flat_bessel_ball(res, b->nu, square, b->prec);
}

static void approx(double *res, const void *shared, const double *squares, slong count)
{
    const bessel *b = shared;
    for (slong t = 0; t < count; t++)
        res[t] = flat_approx_bessel(b->nu, squares[t], false);
}

static void expand(flat_series *square, const fmpq_t nu, flat_series_context *context)
{
    flat_series_bessel(square, nu, false, context);
}

/* s B_nu'(s) = -s B_(nu+1)(s) / (4 (nu + 1)). */
static slong emit_slope(flat_program *p, slong value, slong square)
{
    fmpq_t x;
    fmpq_init(x);
    fmpq_add_si(x, &p->ops[value].number, 1);
    slong next = flat_emit_primitive(p, p->ops[value].primitive, square, x);
    fmpq_mul_si(x, x, -4);
    fmpq_inv(x, x);
    slong slope = flat_emit_product(p, flat_emit_number(p, x), next);
    fmpq_clear(x);
    return flat_emit_product(p, square, slope);
}

slong flat_emit_bessel_slope(flat_program *p, slong value)
{
    slong square = p->operands[p->ops[value].first];
    fmpq_t order;
    fmpq_init(order);
    fmpq_add_si(order, &flat_operand(p, p->ops + value, 1)->number, 1);
    slong next = flat_emit_binary(p, FLAT_BESSEL, square, flat_emit_number(p, order));
    fmpq_clear(order);
    return flat_emit_scaled(p, next, -1, 4);
}

/* It is an average of cos(r t) over |t| <= 1, by Poisson's integral. */
static void bound(mag_t res, const fmpq_t, const arb_t, const arb_t imaginary)
{
    arb_get_mag(res, imaginary);
    mag_exp(res, res);
}

/* The sum of (-s/4)^k / (k! (nu + 1)_k (2k + m + 1)). Its terms reach about exp(sqrt s), so it is
 * taken at the midpoint of s. Its slope in s is at most 1 / (4 (nu + 1)) < 1. */
static void moment(arb_t res, const fmpq_t nu, const arb_t square, slong m, slong prec)
{
    double root = sqrt(arf_get_d(arb_midref(square), ARF_RND_UP));
    slong wide = prec + (slong) (1.5 * root) + 32;
    arb_ptr term = flat_balls_new(2), part = term + 1;
    fmpq_t divisor;
    fmpq_init(divisor);
    arb_zero(res);
    arb_one(term);
    for (slong k = 1; (double) k < root + 1 || flat_ball_exponent(term) > -prec; k++)
    {
        arb_div_si(part, term, 2 * k + m - 1, wide);
        arb_add(res, res, part, wide);
        fmpq_add_si(divisor, nu, k);
        fmpq_mul_si(divisor, divisor, -4 * k);
        arb_mul_arf(term, term, arb_midref(square), wide);
        arb_mul_fmpz(term, term, fmpq_denref(divisor), wide);
        arb_div_fmpz(term, term, fmpq_numref(divisor), wide);
        if (flat_cancelled())
        {
            arb_indeterminate(term);
            break;
        }
    }
    /* The rest alternates and falls. */
    arb_add_error(res, term);
    arb_add_error_mag(res, arb_radref(square));
    arb_set_round(res, res, prec);
    fmpq_clear(divisor);
    flat_balls_free(term, 2);
}

static const flat_primitive primitive = {prepare,        flint_free,       enclose,
                                         approx,         expand,           emit_slope,
                                         .bound = bound, .moment = moment, .most_square = 1e9};

/* At nu = -1/2 it would be `cosine`, which is not strictly definite. */
static const flat_node *parse_nu(flat_parser *p, const char *name)
{
    return flat_parse_within(p, name, (flat_bounds){{-1, 2}, FLAT_MAX_NU});
}

/* 2 sqrt(pi) Gamma(nu + 1) (1 - w^2)^(nu - 1/2) / Gamma(nu + 1/2) below w = 1, and 0 above. */
static void density(arb_t res, const arb_t w, const arb_t nu, slong prec)
{
    arb_ptr t = flat_balls_new(2), half = t + 1;
    arb_one(res);
    arb_submul(res, w, w, prec);
    bool outside = arb_is_negative(res);
    arb_set_d(half, 0.5);
    arb_sub(t, nu, half, prec);
    if (arb_is_positive(res))
        arb_pow(res, res, t, prec);
    else
        (outside ? arb_zero : arb_indeterminate)(res);
    arb_add(t, nu, half, prec);
    arb_rising(t, t, half, prec);
    arb_mul(res, res, t, prec);
    arb_const_sqrt_pi(t, prec);
    arb_mul(res, res, t, prec);
    arb_mul_2exp_si(res, res, 1);
    flat_balls_free(t, 2);
}

const flat_family flat_bessel_family = {
    "bessel",         "Gamma(nu+1) (2/r)^nu BesselJ(nu, r)", "2*nu+2",
    density,          {{"nu", .parse = parse_nu}},           .primitive = &primitive,
    .spherical = true};
