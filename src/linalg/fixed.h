/* Integer matrices read as fixed-point numbers. An error here is a count of units in the last
 * place ("ulps"), which is known in advance and does not grow as the radii of balls do. */
#ifndef FLAT_FIXED_H
#define FLAT_FIXED_H

#include <flatlimit/arb.h>

/* A matrix, or a view of part of one. */
typedef struct
{
    fmpz *entries;
    slong rows, columns;
    slong row_step, column_step;
} flat_fixed;

flat_fixed flat_fixed_new(slong rows, slong columns);

/* Only for what flat_fixed_new returned, or a zeroed struct. */
void flat_fixed_free(flat_fixed *m);

static inline fmpz *flat_fixed_at(flat_fixed m, slong i, slong j)
{
    return m.entries + i * m.row_step + j * m.column_step;
}

static inline flat_fixed flat_fixed_window(flat_fixed m, slong i, slong j, slong rows,
                                           slong columns)
{
    return (flat_fixed) {flat_fixed_at(m, i, j), rows, columns, m.row_step, m.column_step};
}

static inline flat_fixed flat_fixed_row(flat_fixed m, slong i)
{
    return flat_fixed_window(m, i, 0, 1, m.columns);
}

static inline flat_fixed flat_fixed_transpose(flat_fixed m)
{
    return (flat_fixed) {m.entries, m.columns, m.rows, m.column_step, m.row_step};
}

/* fmpz_bits without its two calls, which showed in profiles. */
static inline slong flat_bits(const fmpz_t x)
{
    if (!COEFF_IS_MPZ(*x))
        return (slong) FLINT_BIT_COUNT((ulong) FLINT_ABS(*x));
    mpz_srcptr big = COEFF_TO_PTR(*x);
    slong top = (slong) mpz_size(big) - 1;
    return top * FLINT_BITS + (slong) FLINT_BIT_COUNT(mpz_getlimbn(big, top));
}

/* res = x 2^shift, truncated: the error is below one ulp. */
void flat_shift(fmpz_t res, const fmpz_t x, slong shift);
void flat_fixed_shift(flat_fixed res, flat_fixed m, slong shift);

/* x 2^exponent as a double, and a finite double times 2^exponent as an integer. */
double flat_approx_double(const fmpz_t x, slong exponent);
void flat_set_double(fmpz_t res, double x, slong exponent);

/* The bits of the largest entry. */
slong flat_fixed_bits(flat_fixed m);

/* An upper bound on 2^exponent times the Frobenius norm. */
void flat_fixed_norm(mag_t res, flat_fixed m, slong exponent);

/* res = x / 2^unit, truncated, and *error = max(*error, a bound on the ulps between them). */
void flat_set_ball(fmpz_t res, mag_t error, const arb_t x, slong unit);

/* The exact sum of a_k signs_k b_k over two rows. NULL signs are all 1. */
void flat_fixed_dot(fmpz_t res, flat_fixed a, flat_fixed b, const int *signs);

typedef struct
{
    slong shift;      /* the product is divided by 2^shift; not negative */
    const int *signs; /* +-1 for each inner index, or NULL */
    bool lower;       /* c is square and only its lower triangle is wanted */
    int accumulate;   /* 0 stores the product in c, 1 adds it, -1 subtracts it */
    bool stoppable;   /* c may be left unfinished if the call is cancelled */
} flat_product;

/* Stores, adds or subtracts value 2^shift, truncated. Overwrites value. */
void flat_product_store(fmpz_t target, fmpz_t value, slong shift, int accumulate);

/* The ulps by which an entry of a product can be off. */
static constexpr int FLAT_PRODUCT_ULPS = 2;

/* Forms a diag(signs) b^T / 2^shift on all threads. c must not overlap a or b. Zero blocks and
 * leading or trailing zero bits of the factors cost next to nothing. */
void flat_fixed_mul(flat_fixed c, flat_fixed a, flat_fixed b, flat_product how);

/* x = an inverse of the lower triangular l, both with prec fraction bits, and
 * residual >= |l x - I| in the 2-norm. x must be zero on entry, and l's diagonal nonzero. */
void flat_fixed_invert(flat_fixed x, mag_t residual, flat_fixed l, slong prec);

#endif
