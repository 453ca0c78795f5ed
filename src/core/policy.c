#include "core/policy.h"

#include <math.h>

#include "core/support.h"

/* N is printed, so it is a round number that small changes in the estimates leave alone. */
slong flat_zero_digits(slong digits, slong lost_bits, const fmpq_t eps, const fmpq_t p)
{
    double reach = 0.45 * (double) lost_bits;
    if (eps && !fmpq_is_zero(eps))
        reach +=
            (4 + 2 * fabs(fmpq_get_d(p))) * (fabs(flat_rational_approx_log2(eps)) * log10(2.0));
    return 100 * (slong) fmin(ceil((300 + 2 * (double) digits + reach) / 100), 1e12);
}

slong flat_zero_digits_of_bits(slong bits, slong digits, slong lost_bits)
{
    return flat_zero_digits(FLINT_MAX(digits, bits * 3 / 10), lost_bits, nullptr, nullptr);
}

bool flat_accepts_zero(slong prec, slong zero_digits)
{
    return prec >= flat_digits_to_bits(zero_digits);
}

bool flat_gives_up(slong prec, slong zero_digits)
{
    return prec > 2 * flat_digits_to_bits(zero_digits);
}

slong flat_rounding_bits(slong digits, double cells)
{
    return flat_digits_to_bits(digits) + (slong) log2(cells + 1) + 12;
}
