/* Correctly rounded decimals from balls. Rounding is monotone, so it is enough that both ends of
 * the ball round alike. */
#include <math.h>
#include <string.h>

#include <flatlimit/number.h>

#include "core/call.h"
#include "core/support.h"
#include "number/exact.h"

/* Rounds the fixed-point number x in place. Within 2^-tie of a half, the even neighbour wins. */
static void round_fixed(fmpz_t x, slong fraction_bits, slong tie)
{
    fmpz_t whole, tolerance;
    fmpz_init(whole);
    fmpz_init(tolerance);
    fmpz_fdiv_q_2exp(whole, x, (ulong) fraction_bits);
    if (fraction_bits >= tie)
        fmpz_one_2exp(tolerance, (ulong) (fraction_bits - tie));
    (fmpz_is_odd(whole) ? fmpz_add : fmpz_sub)(x, x, tolerance);
    fmpz_fdiv_q_2exp(x, x, (ulong) fraction_bits - 1);
    fmpz_add_ui(x, x, 1);
    fmpz_fdiv_q_2exp(x, x, 1);
    fmpz_clear(whole);
    fmpz_clear(tolerance);
}

/* Sets res to the integer that all of z rounds to, if there is one. The ends are first pushed
 * outward to a coarse grid by more than the tie tolerance, which settles nearly every number. */
static bool round_ball(fmpz_t res, const arb_t z, slong digits)
{
    if (mag_cmp_2exp_si(arb_radref(z), -1) >= 0)
        return false;
    slong tie = flat_tie_bits(digits) - flat_digits_to_bits(digits) - 1;
    slong grids[] = {56, 2 * tie + FLINT_MIN(arb_rel_accuracy_bits(z), arb_bits(z) + tie)};
    bool decided = false;
    fmpz_t upper, reach;
    mag_t radius;
    fmpz_init(upper);
    fmpz_init(reach);
    mag_init(radius);
    for (int pass = 0; pass < 2 && !decided; pass++)
    {
        slong grid = pass == 0 ? grids[0] : FLINT_MAX(grids[1], 2 * tie);
        mag_mul_2exp_si(radius, arb_radref(z), grid);
        mag_get_fmpz(reach, radius);
        fmpz_add_ui(reach, reach, 3);
        arf_get_fmpz_fixed_si(res, arb_midref(z), -grid);
        fmpz_add(upper, res, reach);
        fmpz_sub(res, res, reach);
        round_fixed(res, grid, tie);
        round_fixed(upper, grid, tie);
        decided = fmpz_equal(res, upper);
    }
    fmpz_clear(upper);
    fmpz_clear(reach);
    mag_clear(radius);
    return decided;
}

/* Sets res to at most floor(log10 |y|) for every y in x, and to at least that less 2. */
static void decade_below(fmpz_t res, const arb_t x)
{
    double size = flat_ball_approx_log2(x);
    if (fabs(size) < 1e9)
    {
        double slack = arb_rel_accuracy_bits(x) > 20 ? 1e-4 : 0.5;
        fmpz_set_d(res, floor(size * log10(2.0) - slack));
        return;
    }
    arb_t logarithm;
    arb_init(logarithm);
    arb_abs(logarithm, x);
    arb_log_base_ui(logarithm, logarithm, 10, (slong) fmpz_bits(ARF_EXPREF(arb_midref(x))) + 64);
    arf_get_fmpz(res, arb_midref(logarithm), ARF_RND_FLOOR);
    fmpz_sub_ui(res, res, 1);
    arb_clear(logarithm);
}

/* z = x 10^power, with no more precision than x's accuracy can use. */
static void shift_decimal(arb_t z, const arb_t x, const fmpz_t power, slong digits)
{
    slong useful = FLINT_MIN(arb_rel_accuracy_bits(x), arb_bits(x) + 2 * flat_tie_bits(digits));
    slong prec = FLINT_MAX(useful, flat_digits_to_bits(digits)) + (slong) fmpz_bits(power) + 32;
    if (fmpz_bits(power) < FLINT_BITS)
    {
        arb_set_ui(z, 10);
        arb_pow_fmpz(z, z, power, prec);
    }
    else
    {
        /* Repeated squaring would take a step for each bit of the power. */
        arb_const_log10(z, prec);
        arb_mul_fmpz(z, z, power, prec);
        arb_exp(z, z, prec);
    }
    arb_mul(z, z, x, prec);
}

char *flat_decimal_significant(const arb_t x, slong digits)
{
    FLAT_BEGIN_CALL;
    if (arb_is_zero(x))
        return flat_format("0");
    if (arf_is_inf(arb_midref(x)) && mag_is_zero(arb_radref(x)))
        return flat_format(arf_sgn(arb_midref(x)) > 0 ? "inf" : "-inf");
    if (!arb_is_finite(x) || arb_rel_accuracy_bits(x) < 3)
        return nullptr;

    char *text = nullptr;
    fmpz_t exponent, power, top, mantissa;
    arb_t z, excess;
    fmpz_init(exponent);
    fmpz_init(power);
    fmpz_init(top);
    fmpz_init(mantissa);
    arb_init(z);
    arb_init(excess);
    fmpz_ui_pow_ui(top, 10, (ulong) digits);
    for (decade_below(exponent, x);; fmpz_add_ui(exponent, exponent, 1))
    {
        fmpz_sub_si(power, exponent, digits - 1);
        fmpz_neg(power, power);
        shift_decimal(z, x, power, digits);
        arb_abs(z, z);
        arb_sub_fmpz(excess, z, top, 64);
        if (!arb_is_nonnegative(excess))
            break;
    }
    /* The lower end is in this decade. If all rounds to 10^digits, the next decade agrees. */
    if (round_ball(mantissa, z, digits))
    {
        if (fmpz_equal(mantissa, top))
        {
            fmpz_divexact_ui(mantissa, mantissa, 10);
            fmpz_add_ui(exponent, exponent, 1);
        }
        fmpz_mul_si(mantissa, mantissa, arf_sgn(arb_midref(x)));
        text = flat_number_layout(mantissa, exponent, digits);
    }
    fmpz_clear(exponent);
    fmpz_clear(power);
    fmpz_clear(top);
    fmpz_clear(mantissa);
    arb_clear(z);
    arb_clear(excess);
    return text;
}

static char *layout_places(const fmpz_t scaled, slong places)
{
    char *signed_digits = fmpz_get_str(nullptr, 10, scaled);
    slong sign = fmpz_sgn(scaled) < 0, length = (slong) strlen(signed_digits) - sign;
    slong size = sign + FLINT_MAX(length, places + 1) + 1, point = size - places - 1;
    char *text = flat_alloc(size + 1, 1);
    for (slong i = 0; i < size - 1 - sign; i++)
        text[size - 1 - i - (i >= places)] =
            (char) (i < length ? signed_digits[sign + length - 1 - i] : '0');
    text[point] = '.';
    if (sign)
        text[0] = '-';
    flint_free(signed_digits);
    return text;
}

char *flat_decimal_places(const arb_t x, slong digits)
{
    FLAT_BEGIN_CALL;
    if (!arb_is_finite(x))
        return nullptr;
    fmpz_t scaled;
    arb_t z;
    fmpz_init(scaled);
    arb_init(z);
    fmpz_ui_pow_ui(scaled, 10, (ulong) digits);
    arb_mul_fmpz(z, x, scaled, ARF_PREC_EXACT);
    char *text = round_ball(scaled, z, digits) ? layout_places(scaled, digits) : nullptr;
    fmpz_clear(scaled);
    arb_clear(z);
    return text;
}
