#include "kernel/integral/complex.h"

/* Whether z misses the two rays of the first axis from -1 and 1 outwards. */
static bool misses_rays(const arb_t along, const arb_t across)
{
    return !arb_contains_zero(across) ||
           (arf_cmpabs_ui(arb_midref(along), 1) < 0 && !arb_contains_si(along, 1) &&
            !arb_contains_si(along, -1));
}

void flat_continue_function(acb_t res, flat_function f, const acb_t z, slong prec)
{
    static void (*const principal[])(acb_t, const acb_t, slong) = {
        [FLAT_EXP] = acb_exp,   [FLAT_LOG] = acb_log,        [FLAT_SIN] = acb_sin,
        [FLAT_COS] = acb_cos,   [FLAT_SINH] = acb_sinh,      [FLAT_COSH] = acb_cosh,
        [FLAT_SINC] = acb_sinc, [FLAT_ASIN] = acb_asin,      [FLAT_ACOS] = acb_acos,
        [FLAT_ATAN] = acb_atan, [FLAT_ERF] = acb_hypgeom_erf};
    arb_srcptr re = acb_realref(z), im = acb_imagref(z);
    bool clear = f == FLAT_LOG                      ? arb_is_positive(re) || !arb_contains_zero(im)
                 : f == FLAT_ASIN || f == FLAT_ACOS ? misses_rays(re, im)
                 : f == FLAT_ATAN                   ? misses_rays(im, re)
                                                    : true;
    if (clear && acb_is_finite(z) && f < sizeof principal / sizeof *principal)
        principal[f](res, z, prec);
    else
        acb_indeterminate(res);
}

void flat_continue_power(acb_t res, acb_srcptr z, acb_srcptr power, slong prec)
{
    flat_continue_function(res, FLAT_LOG, z, prec);
    acb_mul(res, res, power, prec);
    flat_continue_function(res, FLAT_EXP, res, prec);
}

/* The reduced function is 0F1(nu + 1, -z/4) / Gamma(nu + 1). */
void flat_continue_bessel(acb_t res, acb_srcptr z, acb_srcptr order, slong prec)
{
    acb_t shifted;
    acb_init(shifted);
    acb_add_ui(shifted, order, 1, prec);
    acb_div_si(res, z, -4, prec);
    acb_hypgeom_0f1(res, shifted, res, 1, prec);
    acb_clear(shifted);
}

static bool is_whole(const flat_node *node)
{
    return node->type == FLAT_NUMBER && fmpz_is_one(fmpq_denref(node->number));
}

/* A constant times a whole power of r, whose size is the same all along a circle about 0. */
static bool is_monomial(const flat_node *node)
{
    return !node->varies || node->type == FLAT_RADIUS ||
           (node->type == FLAT_MUL && is_monomial(node->left) && is_monomial(node->right)) ||
           (node->type == FLAT_POW && is_monomial(node->left) && is_whole(node->right));
}

/* The formula on a box of r that holds a disc about 0. If `rim` is a point of its circle, the
 * result holds on that circle only, and the formula may have a pole at 0, but no worse. */
static void enclose(acb_t res, const flat_node *node, acb_srcptr r, acb_srcptr rim, slong prec)
{
    acb_zero(res);
    if (!node->varies)
    {
        flat_node_ball(acb_realref(res), node, prec);
        return;
    }
    acb_t other;
    acb_init(other);
    bool whole = node->type == FLAT_POW && is_whole(node->right);
    if (rim && is_monomial(node))
    {
        enclose(other, node, rim, nullptr, prec);
        acb_get_mag(arb_radref(acb_realref(res)), other);
        arb_set(acb_imagref(res), acb_realref(res));
    }
    else if (node->type == FLAT_RADIUS)
        acb_set(res, r);
    else if (node->type == FLAT_ADD || node->type == FLAT_MUL)
    {
        enclose(res, node->left, r, rim, prec);
        enclose(other, node->right, r, rim, prec);
        (node->type == FLAT_ADD ? acb_add : acb_mul)(res, res, other, prec);
    }
    else if (whole)
    {
        enclose(other, node->left, r, fmpq_sgn(node->right->number) > 0 ? rim : nullptr, prec);
        acb_pow_fmpz(res, other, fmpq_numref(node->right->number), prec);
        if (!acb_is_finite(other))
            acb_indeterminate(res);
    }
    else if (node->type == FLAT_CALL)
    {
        enclose(other, node->left, r, nullptr, prec);
        flat_continue_function(res, node->function, other, prec);
    }
    else if (node->type == FLAT_POW || node->type == FLAT_BESSEL)
    {
        enclose(res, node->left, r, nullptr, prec);
        enclose(other, node->right, r, nullptr, prec);
        (node->type == FLAT_POW ? flat_continue_power : flat_continue_bessel)(res, res, other,
                                                                              prec);
    }
    else
        acb_indeterminate(res);
    if (!acb_is_finite(res))
        acb_indeterminate(res);
    acb_clear(other);
}

/* A pole with a finite limit is none, and then the maximum is on the circle. */
void flat_formula_bound(mag_t res, const flat_node *formula, const mag_t radius, slong prec)
{
    acb_ptr r = _acb_vec_init(3), rim = r + 1, value = r + 2;
    acb_add_error_mag(r, radius);
    arf_set_mag(arb_midref(acb_realref(rim)), radius);
    enclose(value, formula, r, rim, prec);
    acb_get_mag(res, value);
    _acb_vec_clear(r, 3);
}
