/* The logarithm is interpolated at Chebyshev points between two powers of 2, once a value there is
 * asked for. With the nearest singularity at 0, each degree gains a factor of 3 + sqrt 8. */
#include "number/binades.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

#include "core/support.h"

#if __FLINT_RELEASE >= 30000
#include <flint/arb_poly.h>
#else
#include <arb_poly.h>
#endif

static constexpr int NODES = 22;
static constexpr int BITS = 96;
#define LEAST_EXPONENT (DBL_MIN_EXP - DBL_MANT_DIG)

struct flat_binades
{
    flat_positive_function *function;
    const void *context;
    _Atomic(double *) pieces[DBL_MAX_EXP - LEAST_EXPONENT + 1];
};

flat_binades *flat_binades_new(flat_positive_function *function, const void *context)
{
    flat_binades *table = flat_alloc(1, sizeof *table);
    table->function = function;
    table->context = context;
    return table;
}

void flat_binades_free(flat_binades *table)
{
    for (size_t k = 0; table && k < sizeof table->pieces / sizeof *table->pieces; k++)
        if (table->pieces[k])
            flint_free(table->pieces[k]);
    flint_free(table);
}

/* The coefficients of the powers of x in [-1, 1], for s = 2^exponent (x + 3) / 4. */
static double *new_piece(const flat_binades *table, int exponent)
{
    arb_ptr nodes = flat_balls_new(2 * NODES + 1), values = nodes + NODES, s = values + NODES;
    for (slong j = 0; j < NODES; j++)
    {
        arb_set_d(nodes + j, cos(M_PI * ((double) j + 0.5) / NODES));
        arb_add_ui(s, nodes + j, 3, BITS);
        arb_mul_2exp_si(s, s, exponent - 2);
        table->function(values + j, table->context, s);
        arb_get_mid_arb(values + j, values + j);
        arb_log(values + j, values + j, BITS);
    }
    arb_poly_t polynomial;
    arb_poly_init(polynomial);
    arb_poly_interpolate_newton(polynomial, nodes, values, NODES, 2 * BITS);
    double *piece = flat_alloc(NODES, sizeof(double));
    for (slong k = 0; k < NODES; k++)
    {
        arb_poly_get_coeff_arb(s, polynomial, k);
        piece[k] = arf_get_d(arb_midref(s), ARF_RND_NEAR);
    }
    arb_poly_clear(polynomial);
    flat_balls_free(nodes, 2 * NODES + 1);
    return piece;
}

double flat_binades_approx(flat_binades *table, double s)
{
    if (!(s > 0 && isfinite(s)))
        return NAN;
    int exponent;
    double x = 4 * frexp(s, &exponent) - 3, even = 0, odd = 0;
    _Atomic(double *) *slot = table->pieces + (exponent - LEAST_EXPONENT);
    double *piece = *slot;
    if (!piece)
    {
        double *own = new_piece(table, exponent);
        if (atomic_compare_exchange_strong(slot, &piece, own))
            piece = own;
        else
            flint_free(own);
    }
    for (int k = NODES - 2; k >= 0; k -= 2)
    {
        even = even * (x * x) + piece[k];
        odd = odd * (x * x) + piece[k + 1];
    }
    return exp(even + x * odd);
}
