/* To and from doubles and MPFR numbers. */
#include <math.h>

#include <flatlimit/number.h>

#include "core/call.h"
#include "core/support.h"
#include "number/exact.h"

flat_status flat_number_from_double(fmpq_t res, double x, flat_error *err)
{
    FLAT_ENTER(err, res);
    if (!isfinite(x))
        return FLAT_FAIL(err, FLAT_INPUT, "a number is NaN or infinite");
    arf_t value;
    arf_init(value);
    arf_set_d(value, x);
    arf_get_fmpq(res, value);
    arf_clear(value);
    return FLAT_OK;
}

flat_status flat_number_round_to_double(fmpq_t res, const fmpq_t x, flat_error *err)
{
    FLAT_ENTER(err, res, x);
    /* Rounding to odd first keeps the second rounding right, for subnormals too. */
    mpfr_t wide;
    mpfr_init2(wide, 128);
    if (fmpq_get_mpfr(wide, x, MPFR_RNDZ) != 0 && mpfr_min_prec(wide) < 128)
        (fmpq_sgn(x) > 0 ? mpfr_nextabove : mpfr_nextbelow)(wide);
    double nearest = mpfr_get_d(wide, MPFR_RNDN);
    mpfr_clear(wide);
    if (isinf(nearest))
        return FLAT_FAIL(err, FLAT_INPUT, "a value is too large for a double; drop --as-double");
    return flat_number_from_double(res, nearest, err);
}

void flat_number_shorten(fmpq_t res, double x, slong digits)
{
    arb_t ball;
    arb_init(ball);
    arb_set_d(ball, x);
    char *text = flat_decimal_significant(ball, digits);
    if (!text || flat_number_parse(res, text, nullptr) != FLAT_OK)
        fmpq_zero(res);
    flint_free(text);
    arb_clear(ball);
}

char *flat_double_text(double x)
{
    if (!isfinite(x))
        return flat_format(isnan(x) ? "nan" : x > 0 ? "inf" : "-inf");
    fmpq *v = flat_rationals_new(3), *back = v + 1, *exact = v + 2;
    flat_number_from_double(exact, x, nullptr);
    for (slong digits = 15; digits <= 17; digits++)
    {
        flat_number_shorten(v, x, digits);
        if (flat_number_round_to_double(back, v, nullptr) == FLAT_OK && fmpq_equal(back, exact))
            break;
    }
    char *text = flat_number_text(v);
    flat_rationals_free(v, 3);
    return text;
}

/* Rounds in place, to that many bits, or to a double if bits is 0. */
static void round_binary(arf_t x, slong bits)
{
    if (bits > 0)
        arf_set_round(x, x, bits, ARF_RND_NEAR);
    else if (arf_cmpabs_2exp_si(x, -1022) >= 0)
        arf_set_round(x, x, 53, ARF_RND_NEAR);
    else if (arf_cmpabs_2exp_si(x, -1076) < 0)
        arf_zero(x);
    else
    {
        fmpz_t units;
        fmpz_init(units);
        arf_mul_2exp_si(x, x, 1074);
        arf_get_fmpz(units, x, ARF_RND_NEAR);
        arf_set_fmpz(x, units);
        arf_mul_2exp_si(x, x, -1074);
        fmpz_clear(units);
    }
}

/* The ball is near a tie between `below` and `above`. False if it straddles an edge of the window
 * in which that rounds to even. */
static bool break_tie(arf_t below, const arf_t above, const arb_t x, slong bits, slong window_bits)
{
    arb_t offset, size, window;
    arb_init(offset);
    arb_init(size);
    arb_init(window);
    arf_add(arb_midref(window), below, above, ARF_PREC_EXACT, ARF_RND_DOWN);
    arb_mul_2exp_si(window, window, -1);
    arb_sub(offset, x, window, 2 * window_bits);
    arb_abs(size, offset);
    arb_mul_2exp_si(size, size, window_bits);
    bool negative = arb_is_negative(window);
    arb_abs(window, window);
    bool inside = arb_le(size, window), outside = arb_gt(size, window);
    if (inside)
    {
        (negative ? arf_neg : arf_set)(below, arb_midref(window));
        round_binary(below, bits);
    }
    else if (arb_is_positive(offset))
        arf_set(below, above);
    arb_clear(offset);
    arb_clear(size);
    arb_clear(window);
    return inside || outside;
}

static bool round_ball(arf_t res, const arb_t x, slong bits)
{
    slong length = bits ? bits : 53, window_bits = 2 * length + 64;
    arf_t upper;
    arb_t wider;
    arf_init(upper);
    arb_init(wider);
    arb_get_mag(arb_radref(wider), x);
    mag_mul_2exp_si(arb_radref(wider), arb_radref(wider), 1 - window_bits);
    mag_add(arb_radref(wider), arb_radref(wider), arb_radref(x));
    arf_set(arb_midref(wider), arb_midref(x));
    arb_get_interval_arf(res, upper, wider, window_bits);
    round_binary(res, bits);
    round_binary(upper, bits);
    bool decided = arf_equal(res, upper) && !arf_is_nan(res);
    if (!decided && arb_is_finite(x) && arb_rel_accuracy_bits(x) >= length + 4)
        decided = break_tie(res, upper, x, bits, window_bits);
    arf_clear(upper);
    arb_clear(wider);
    return decided;
}

bool flat_ball_round_to_double(double *res, const arb_t x)
{
    FLAT_BEGIN_CALL;
    arf_t rounded;
    arf_init(rounded);
    bool decided = round_ball(rounded, x, 0);
    *res = arf_cmpabs_2exp_si(rounded, 1024) >= 0 ? copysign(INFINITY, arf_sgn(rounded))
                                                  : arf_get_d(rounded, ARF_RND_NEAR);
    arf_clear(rounded);
    return decided;
}

bool flat_ball_round_to_mpfr(mpfr_t res, const arb_t x)
{
    FLAT_BEGIN_CALL;
    arf_t rounded;
    arf_init(rounded);
    bool decided = round_ball(rounded, x, mpfr_get_prec(res));
    if (arf_cmpabs_2exp_si(rounded, mpfr_get_emin() - 1) < 0)
    {
        bool up = arf_cmpabs_2exp_si(arb_midref(x), mpfr_get_emin() - 2) > 0;
        mpfr_set_si_2exp(res, up, mpfr_get_emin() - 1, MPFR_RNDN);
        mpfr_setsign(res, res, arf_sgn(rounded) < 0, MPFR_RNDN);
    }
    else if (arf_cmpabs_2exp_si(rounded, mpfr_get_emax()) >= 0)
        mpfr_set_inf(res, arf_sgn(rounded));
    else
        arf_get_mpfr(res, rounded, MPFR_RNDN);
    arf_clear(rounded);
    return decided;
}
