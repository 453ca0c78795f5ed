/* The spectrum in the flat limit. docs/theory.md states the formulas. */
#ifndef FLATLIMIT_RATES_H
#define FLATLIMIT_RATES_H

#include <flatlimit/spectrum.h>

FLAT_BEGIN_DECLARATIONS

/* As eps -> 0, the i-th largest eigenvalue of K(eps) is
 *     terms.values[i] eps^exponents[i] log(1/eps)^logs[i] (1 + o(1)),
 * and its eigenvector tends to row i of terms.vectors, or into the span of i's group.
 * A value that is exactly zero marks an eigenvalue that is zero at every eps. */
typedef struct
{
    flat_eigen terms;
    fmpq *exponents;
    slong *logs;

    slong regularity; /* r; 0 for a smooth kernel; -1 if the limit came from series, which do not
                         say */
    bool unisolvent;  /* false also if they do not */
    double rate;      /* the o(1) is O(eps^rate), or O(1/log(1/eps)) if this is 0 */
    bool assumed;     /* a series coefficient was taken to be zero without proof */
    slong checked;    /* if not 0, the kernel is known to be smooth below this order only */
    FLAT_RESERVED(8);
} flat_limit;

void flat_limit_init(flat_limit *limit);
void flat_limit_clear(flat_limit *limit);

/* Replaces the initialised res by the limit, computed at eps = 0 with exact ranks and enclosed
 * coefficients. The problem's eps and digits are not read. Costs O(n^3) operations.
 * FLAT_NO_ANSWER: no formula applies to this kernel on these points; the message says why. */
flat_status flat_limit_enclose(flat_limit *res, const flat_problem *problem,
                               const flat_eigen_goal *goal, flat_error *err);

/* The limit beside what each eps of the problem measures, or of a sweep that it chooses, and a
 * verdict; the limit alone if the only eps is 0. Where no formula applies the report has measured
 * exponents, and says so. Fails as flat_spectrum does. */
flat_status flat_rates(flat_report **res, const flat_problem *problem,
                       const flat_spectrum_options *options, flat_error *err);

FLAT_END_DECLARATIONS

#endif
