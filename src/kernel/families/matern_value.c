/* The Matern function of u, for any rational nu > 0. With w = nu u^2 / 2 it is
 *
 *     sum_j w^j / (j! (1-nu)_j)  +  lead w^nu sum_j w^j / (j! (1+nu)_j) h_j,
 *
 * where h_j = 1 unless nu is whole. Then the first sum ends before j = nu, and
 * h_j = log w - psi(j+1) - psi(j+nu+1). */
#include <math.h>

#include "core/support.h"
#include "kernel/families/matern_value.h"
#include "number/binades.h"

/* Bits beyond the caller's that the constants are kept to. */
static constexpr int SPARE_BITS = 64;

/* What all values at one precision share. */
typedef struct
{
    const fmpq *nu;
    slong prec;
    arb_t lead;
    arb_t psi;          /* psi(1) + psi(nu + 1), if nu is whole */
    arb_ptr polynomial; /* in z = sqrt(2 nu) u, that exp(-z) multiplies if nu is half odd */
    double *rounded;    /* the same */
    slong length;
    flat_binades *table; /* for doubles, if there is no polynomial */
} matern;

static bool is_whole(const fmpq_t nu)
{
    return fmpz_is_one(fmpq_denref(nu));
}

bool flat_is_half_odd(const fmpq_t nu)
{
    return fmpz_equal_ui(fmpq_denref(nu), 2);
}

static void find_constants(arb_t lead, arb_t psi, const fmpq_t nu, slong prec)
{
    fmpq_t negated;
    arb_t gamma;
    fmpq_init(negated);
    arb_init(gamma);
    arb_gamma_fmpq(gamma, nu, prec);
    if (is_whole(nu))
    {
        ulong m = fmpz_get_ui(fmpq_numref(nu));
        arb_fac_ui(lead, m, prec);
        arb_inv(lead, lead, prec);
        arb_mul_si(lead, lead, m % 2 ? 1 : -1, prec);
        fmpq_harmonic_ui(negated, m);
        arb_const_euler(psi, prec);
        arb_mul_si(psi, psi, -2, prec);
        arb_mul_fmpz(psi, psi, fmpq_denref(negated), prec);
        arb_add_fmpz(psi, psi, fmpq_numref(negated), prec);
        arb_div_fmpz(psi, psi, fmpq_denref(negated), prec);
    }
    else
    {
        fmpq_neg(negated, nu);
        arb_gamma_fmpq(lead, negated, prec);
    }
    arb_div(lead, lead, gamma, prec);
    fmpq_clear(negated);
    arb_clear(gamma);
}

void *flat_matern_prepare(const fmpq_t nu, slong prec)
{
    matern *m = flat_alloc(1, sizeof *m);
    m->nu = nu;
    m->prec = prec;
    arb_init(m->lead);
    arb_init(m->psi);
    m->length = flat_is_half_odd(nu) ? fmpz_get_si(fmpq_numref(nu)) / 2 + 1 : 0;
    m->polynomial = flat_balls_new(m->length);
    arb_one(m->polynomial);
    for (slong k = 1; k < m->length; k++)
    {
        arb_mul_si(m->polynomial + k, m->polynomial + k - 1, 2 * (m->length - k), prec);
        arb_div_si(m->polynomial + k, m->polynomial + k, k * (2 * m->length - k - 1), prec);
    }
    m->rounded = flat_alloc(m->length, sizeof(double));
    for (slong k = 0; k < m->length; k++)
        m->rounded[k] = arf_get_d(arb_midref(m->polynomial + k), ARF_RND_NEAR);
    if (flat_is_half_odd(nu))
        return m;
    find_constants(m->lead, m->psi, nu, prec + SPARE_BITS);
    m->table = flat_binades_new(flat_matern_positive_value, m);
    return m;
}

void flat_matern_release(void *shared)
{
    matern *m = shared;
    flat_binades_free(m->table);
    flint_free(m->rounded);
    flat_balls_free(m->polynomial, m->length);
    arb_clear(m->lead);
    arb_clear(m->psi);
    flint_free(m);
}

/* Term j of a sum is term j - 1 times w over this: j (j - nu), or j (j + nu) in the second. */
static void term_divisor(fmpq_t res, const fmpq_t nu, slong j, bool second)
{
    fmpq_mul_si(res, nu, second ? 1 : -1);
    fmpq_add_si(res, res, j);
    fmpq_mul_si(res, res, j);
}

/* h_j = h_(j-1) - 1/j - 1/(j + nu). */
static void step_harmonic(arb_t h, const fmpq_t nu, slong j, slong prec)
{
    slong m = fmpz_get_si(fmpq_numref(nu));
    arb_t step;
    arb_init(step);
    arb_set_si(step, 2 * j + m);
    arb_div_si(step, step, j * (j + m), prec);
    arb_sub(h, h, step, prec);
    arb_clear(step);
}

/* Horner's rule. The coefficients are positive, so nothing cancels. Overwrites z. */
static void half_odd_value(arb_t res, const matern *m, arb_t z)
{
    arb_set(res, m->polynomial + m->length - 1);
    for (slong k = m->length - 2; k >= 0; k--)
    {
        arb_mul(res, res, z, m->prec);
        arb_add(res, res, m->polynomial + k, m->prec);
    }
    arb_neg(z, z);
    arb_exp(z, z, m->prec);
    arb_mul(res, res, z, m->prec);
}

/* Adds one of the two sums, from its first term, to within about 2^-prec. h is NULL if all h_j = 1.
 * True if it stopped at a j < nu, where it has bounded the rest of the whole function: a positive
 * definite function's derivatives of even order are largest at 0. */
static bool add_sum(arb_t res, arb_t term, arb_t h, const fmpq_t nu, const arb_t w, bool second,
                    slong prec)
{
    double size = arf_get_d(arb_midref(w), ARF_RND_UP), order = fmpq_get_d(nu);
    bool stopped_early = false;
    fmpq_t divisor;
    mag_t tail, bound;
    fmpq_init(divisor);
    mag_init(tail);
    mag_init(bound);
    for (slong j = 0;; j++)
    {
        slong exponent = flat_ball_exponent(term);
        stopped_early = !second && fmpq_cmp_si(nu, j) > 0 && exponent < -prec;
        /* From here on each term is below half of the last, and h changes by at most 2. */
        double next = (double) (j + 1) * ((double) (j + 1) + (second ? order : -order - 1e-6));
        if (stopped_early || (exponent < -prec && next > 2.001 * size))
        {
            arb_get_mag(tail, term);
            if (h)
                arb_get_mag(bound, h);
            mag_add_ui(bound, bound, 2);
            mag_mul(tail, tail, bound);
            mag_mul_2exp_si(tail, tail, 1);
            arb_add_error_mag(res, tail);
            break;
        }
        if (h)
            arb_addmul(res, term, h, prec);
        else
            arb_add(res, res, term, prec);
        term_divisor(divisor, nu, j + 1, second);
        if (fmpq_is_zero(divisor))
            break;
        slong enough = FLINT_MIN(prec, FLINT_MAX(prec + exponent + 32, 64));
        arb_mul(term, term, w, next > 2 * size ? enough : prec);
        arb_mul_fmpz(term, term, fmpq_denref(divisor), prec);
        arb_div_fmpz(term, term, fmpq_numref(divisor), next > 2 * size ? enough : prec);
        if (h)
            step_harmonic(h, nu, j + 1, prec);
    }
    fmpq_clear(divisor);
    mag_clear(tail);
    mag_clear(bound);
    return stopped_early;
}

static void power_series(arb_t res, const matern *m, const arb_t z, slong extra)
{
    slong prec = m->prec + extra;
    arb_t w, term, h, lead, psi;
    arb_init(w);
    arb_init(term);
    arb_init(h);
    arb_init(lead);
    arb_init(psi);
    arb_sqr(w, z, prec);
    arb_mul_2exp_si(w, w, -2);
    arb_zero(res);
    arb_one(term);
    if (!add_sum(res, term, nullptr, m->nu, w, false, prec))
    {
        if (extra > SPARE_BITS)
            find_constants(lead, psi, m->nu, prec);
        arb_pow_fmpq(term, w, m->nu, prec);
        arb_mul(term, term, extra > SPARE_BITS ? lead : m->lead, prec);
        if (is_whole(m->nu))
        {
            arb_log(h, w, prec);
            arb_sub(h, h, extra > SPARE_BITS ? psi : m->psi, prec);
        }
        add_sum(res, term, is_whole(m->nu) ? h : nullptr, m->nu, w, true, prec);
    }
    arb_clear(w);
    arb_clear(term);
    arb_clear(h);
    arb_clear(lead);
    arb_clear(psi);
}

/* 2 (z/2)^nu K_nu(z) / Gamma(nu), for z so large that Arb's asymptotic series serves. */
static void far_value(arb_t res, const fmpq_t nu, const arb_t z, slong prec)
{
    arb_t factor;
    arb_init(factor);
    arb_set_fmpq(factor, nu, prec);
    arb_hypgeom_bessel_k(res, factor, z, prec);
    arb_mul_2exp_si(factor, z, -1);
    arb_pow_fmpq(factor, factor, nu, prec);
    arb_mul(res, res, factor, prec);
    arb_gamma_fmpq(factor, nu, prec);
    arb_div(res, res, factor, prec);
    arb_mul_2exp_si(res, res, 1);
    arb_clear(factor);
}

/* The sums cancel, which would blow up z's radius, so they are taken at its midpoint. K_nu is
 * log-convex in nu, hence |d log k / dz| = K_(nu-1) / K_nu <= K_(3/2) / K_(1/2) + 1 <= 2 + 1/z. */
static void bessel_value(arb_t res, const matern *m, arb_t z)
{
    mag_t drift, size;
    mag_init(drift);
    mag_init(size);
    arb_get_mag_lower(size, z);
    mag_inv(drift, size);
    mag_add_ui(drift, drift, 2);
    mag_mul(drift, drift, arb_radref(z));
    mag_expm1(drift, drift);
    mag_zero(arb_radref(z));

    double distance = arf_get_d(arb_midref(z), ARF_RND_UP);
    /* The sums are about e^z and the value e^-z, so they lose 2 z log2(e) < 3 z bits. */
    if (distance < (double) m->prec + 4 * fmpq_get_d(m->nu))
        power_series(res, m, z,
                     (slong) (3 * distance) + (slong) fmpz_bits(fmpq_denref(m->nu)) + 16);
    else
        far_value(res, m->nu, z, m->prec + 32);
    arb_get_mag(size, res);
    mag_addmul(arb_radref(res), size, drift);
    arb_set_round(res, res, m->prec);
    mag_clear(drift);
    mag_clear(size);
}

void flat_matern_positive_value(arb_t res, const void *shared, const arb_t square)
{
    const matern *m = shared;
    arb_t z;
    arb_init(z);
    arb_mul_fmpz(z, square, fmpq_numref(m->nu), m->prec);
    if (!flat_is_half_odd(m->nu))
    {
        arb_mul_2exp_si(z, z, 1);
        arb_div_fmpz(z, z, fmpq_denref(m->nu), m->prec);
    }
    arb_sqrt(z, z, m->prec);
    if (!arb_is_finite(z) || !arb_is_positive(z))
        arb_indeterminate(res);
    else if (flat_is_half_odd(m->nu))
        half_odd_value(res, m, z);
    else
        bessel_value(res, m, z);
    arb_clear(z);
}

/* The function falls from 1, so on a ball around zero it lies above its value at the upper end. */
void flat_matern_enclose(arb_t res, const void *shared, const arb_t square)
{
    const matern *m = shared;
    if (!arb_contains_zero(square) || arb_is_zero(square) || !arb_is_finite(square))
    {
        flat_matern_positive_value(res, m, square);
        return;
    }
    arb_t end;
    arb_init(end);
    arb_get_abs_ubound_arf(arb_midref(end), square, m->prec);
    flat_matern_positive_value(res, m, end);
    arb_one(end);
    arb_union(res, res, end, m->prec);
    arb_clear(end);
}

void flat_matern_approx(double *res, const void *shared, const double *squares, slong count)
{
    const matern *m = shared;
    double twice_nu = (double) (2 * m->length - 1);
    for (slong t = 0; m->length && t < count; t++)
    {
        double z = sqrt(twice_nu * squares[t]), value = 0;
        for (slong k = m->length - 1; k >= 0; k--)
            value = value * z + m->rounded[k];
        res[t] = value * exp(-z);
    }
    for (slong t = 0; m->table && t < count; t++)
        res[t] = flat_binades_approx(m->table, squares[t]);
}

/* One of the two sums as a series in t. psi, if given, is the first of the -h_j without log w. */
static void sum_series(flat_series *res, const fmpq_t nu, const flat_series *w, bool second,
                       arb_srcptr psi, flat_series_context *context)
{
    slong count = flat_series_powers_needed(w, context), prec = context->prec;
    flat_value *taylor = flat_values_new(count), factor;
    flat_value_init(&factor);
    flat_value_set_fraction(taylor, 1, 1);
    for (slong j = 1; j < count; j++)
    {
        term_divisor(factor.rational, nu, j, second);
        if (fmpq_is_zero(factor.rational))
            break;
        fmpq_inv(factor.rational, factor.rational);
        flat_value_mul(taylor + j, taylor + j - 1, &factor, prec);
    }
    if (psi)
        arb_neg(flat_value_blur(&factor, prec), psi);
    for (slong j = 0; psi && j < count; j++)
    {
        flat_value_mul(taylor + j, taylor + j, &factor, prec);
        step_harmonic(factor.ball, nu, j + 1, prec);
    }
    flat_series_compose(res, taylor, count, w, context);
    flat_values_free(taylor, count);
    flat_value_clear(&factor);
}

void flat_matern_expand(flat_series *square, const fmpq_t nu, flat_series_context *context)
{
    if (square->count == 0 || fmpq_sgn(square->terms->degree) <= 0)
    {
        context->failed = true;
        return;
    }
    flat_series w, rough, part;
    flat_value factor;
    arb_t psi;
    flat_series_init(&w, context);
    flat_series_init(&rough, context);
    flat_series_init(&part, context);
    flat_value_init(&factor);
    arb_init(psi);
    fmpq_div_2exp(factor.rational, nu, 1);
    flat_series_scale(&w, square, &factor, context);
    find_constants(flat_value_blur(&factor, context->prec), psi, nu, context->prec);

    sum_series(&rough, nu, &w, true, nullptr, context);
    if (is_whole(nu))
    {
        flat_series_apply(&part, FLAT_LOG, &w, context);
        flat_series_mul(&rough, &rough, &part, context);
        sum_series(&part, nu, &w, true, psi, context);
        flat_series_add(&rough, &rough, &part, context);
    }
    flat_series_pow(&part, &w, nu, context);
    flat_series_mul(&rough, &rough, &part, context);
    flat_series_scale(&rough, &rough, &factor, context);
    sum_series(&part, nu, &w, false, nullptr, context);
    flat_series_add(square, &part, &rough, context);
    square->parity = FLAT_NO_PARITY;
    flat_series_clear(&w);
    flat_series_clear(&rough);
    flat_series_clear(&part);
    flat_value_clear(&factor);
    arb_clear(psi);
}
