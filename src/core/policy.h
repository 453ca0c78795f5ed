/* When to give up. No precision proves that a number is zero or that a matrix is singular, so one
 * rule says how long to try. It starts from N, the digits that the answer and the predicted losses
 * call for, with a wide margin:
 *
 *   - a value within 10^-N of zero is reported as bounded, once the precision has reached N digits;
 *   - a matrix that is not proved nonsingular at 2N digits is given up, with FLAT_EXHAUSTED. */
#ifndef FLAT_POLICY_H
#define FLAT_POLICY_H

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

/* One way to an answer does not apply, and the next should be tried. No public call returns it. */
#define FLAT_DECLINED ((flat_status) 100)

/* N, for that many digits of an answer that is expected to lose lost_bits. eps is 0 or NULL for a
 * limit, and then p is not read. */
slong flat_zero_digits(slong digits, slong lost_bits, const fmpq_t eps, const fmpq_t p);

/* The same for a limit that is wanted to that many bits. */
slong flat_zero_digits_of_bits(slong bits, slong digits, slong lost_bits);

bool flat_accepts_zero(slong prec, slong zero_digits);
bool flat_gives_up(slong prec, slong zero_digits);

/* Bits that make a failure to round even one of `cells` numbers unlikely. */
slong flat_rounding_bits(slong digits, double cells);

#endif
