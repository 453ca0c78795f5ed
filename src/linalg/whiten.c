/* The inverse of a Cholesky factor times a vector. docs/certificate.md proves its bound. */
#include "core/support.h"
#include "linalg/balls.h"
#include "linalg/factor.h"

/* Replaces v by an exact z, and sets residual >= |v - G z|. */
static void substitute(arb_ptr v, mag_t residual, const flat_cholesky *c, slong prec)
{
    arb_t rest;
    mag_t size;
    arb_init(rest);
    mag_init(size);
    for (slong i = 0; i < c->rank; i++)
    {
        arb_dot_fmpz(rest, v + i, 1, v, 1, flat_fixed_at(c->a, i, 0), 1, i, prec);
        arb_div_fmpz(v + i, rest, flat_fixed_at(c->a, i, i), prec);
        arb_get_mid_arb(v + i, v + i);
        arb_submul_fmpz(rest, v + i, flat_fixed_at(c->a, i, i), prec);
        arb_get_mag(size, rest);
        mag_hypot(residual, residual, size);
    }
    for (slong i = 0; i < c->rank; i++)
        arb_mul_2exp_si(v + i, v + i, -c->exponent[i]);
    arb_clear(rest);
    mag_clear(size);
}

/* Let K = G (I + F) G^T with |F| <= d <= 1/4 in the Frobenius norm. Then L = G C, and C^-1 is
 * within 2 d of I. The bound d is |E| times one on |G^-1|^2. */
bool flat_balls_whiten(arb_ptr v, arb_mat_t k, slong prec)
{
    slong n = arb_mat_nrows(k), *scale = flat_alloc(n, sizeof(slong));
    flat_cholesky c;
    mag_t distance, error, length, size;
    flat_cholesky_init(&c, n);
    mag_init(distance);
    mag_init(error);
    mag_init(length);
    mag_init(size);
    bool proved = flat_balls_factor_in_order(&c, scale, k, prec);
    for (slong i = 0; proved && i < n; i++)
    {
        proved = c.sign[i] > 0;
        arb_mul_2exp_si(v + i, v + i, -scale[i]);
    }
    if (proved && n > 0)
    {
        flat_cholesky_relative_error(distance, &c, prec / 2 + 32);
        proved = mag_cmp_2exp_si(distance, -2) <= 0;
        substitute(v, error, &c, prec);
        mag_div(size, distance, c.error);
        mag_sqrt(size, size);
        mag_mul(error, error, size);
    }
    for (slong i = 0; proved && i < n; i++)
    {
        arb_get_mag(size, v + i);
        mag_hypot(length, length, size);
    }
    mag_add(length, length, error);
    mag_mul_2exp_si(distance, distance, 1);
    mag_addmul(error, distance, length);
    for (slong i = 0; i < n; i++)
        arb_add_error_mag(v + i, error);
    flint_free(scale);
    flat_cholesky_clear(&c);
    mag_clear(distance);
    mag_clear(error);
    mag_clear(length);
    mag_clear(size);
    return proved;
}
