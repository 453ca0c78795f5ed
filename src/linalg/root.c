/* Two square roots of a covariance matrix. docs/certificate.md proves their bounds. */
#include "linalg/balls.h"
#include "linalg/rotation.h"
#include "number/support.h"

/* Sets the exact h so that h h^T is about the root of the factored matrix: an eigenvector with the
 * eigenvalue s^2 makes a column of length sqrt(s). Negative pivots are rounding errors. */
static bool approx_half_root(arb_mat_t h, const flat_cholesky *c, slong prec)
{
    flat_factor factor;
    flat_rotation r;
    arb_t scale;
    arb_init(scale);
    flat_factor_init_cholesky(&factor, c, prec);
    flat_rotation_init(&r, &factor);
    bool found = flat_rotation_approx_find(&r, &factor, true);
    flat_rotation_advance_vectors(&r);
    for (slong j = 0; found && j < c->rank; j++)
    {
        flat_fixed column = flat_fixed_row(flat_fixed_transpose(r.q), j);
        fmpz_t square;
        fmpz_init(square);
        flat_fixed_dot(square, column, column, NULL);
        arb_set_fmpz(scale, square);
        fmpz_clear(square);
        arb_rsqrt(scale, scale, prec);
        arb_mul_2exp_si(scale, scale, r.scale[j] - r.prec);
        arb_sqrt(scale, scale, prec);
        for (slong i = 0; factor.sign[j] > 0 && i < r.q.rows; i++)
            arf_mul_fmpz(arb_midref(arb_mat_entry(h, i, j)), arb_midref(scale),
                         flat_fixed_at(r.q, i, j), prec, ARF_RND_DOWN);
    }
    arb_clear(scale);
    flat_rotation_clear(&r);
    flat_factor_clear(&factor);
    return found;
}

/* For semidefinite A and B, |sqrt A - sqrt B| <= sqrt |A - B|. */
bool flat_balls_root(arb_mat_t h, mag_t error, const arb_mat_t k, slong prec)
{
    slong n = arb_mat_nrows(k);
    flat_cholesky c;
    arb_mat_t root, square;
    flat_cholesky_init(&c, n);
    bool found = flat_cholesky_set(&c, k, prec);
    if (found)
        flat_cholesky_run(&c, n, true);
    arb_mat_init(h, n, c.rank);
    found = found && approx_half_root(h, &c, prec);
    flat_cholesky_clear(&c);
    arb_mat_init(root, n, n);
    arb_mat_init(square, n, n);
    flat_balls_mul(root, h, h, prec);
    flat_balls_mul(square, root, root, prec);
    arb_mat_sub(square, square, k, prec);
    arb_mat_bound_frobenius_norm(error, square);
    mag_sqrt(error, error);
    arb_mat_clear(root);
    arb_mat_clear(square);
    return found;
}

/* If X K X^T is within d <= 1/4 of I in the Frobenius norm, so is its Cholesky factor, which is
 * X L. The inverse of that is within 2 d of I. */
bool flat_balls_whiten(arb_ptr v, arb_mat_t k, slong prec)
{
    slong n = arb_mat_nrows(k), *scale = flat_alloc(n, sizeof(slong));
    arb_mat_t x, half, row, image;
    mag_t distance, length;
    arb_mat_init(x, n, n);
    arb_mat_init(half, n, n);
    arb_mat_init(row, 1, n);
    arb_mat_init(image, 1, n);
    mag_init(distance);
    mag_init(length);
    bool proved = flat_balls_approx_whitening(x, scale, k, prec);
    for (slong i = 0; proved && i < n; i++)
    {
        arb_mul_2exp_si(arb_mat_entry(row, 0, i), v + i, -scale[i]);
        for (slong j = 0; j < i; j++)
            arb_set(arb_mat_entry(k, j, i), arb_mat_entry(k, i, j));
    }
    if (proved)
    {
        flat_balls_mul(half, x, k, prec);
        flat_balls_mul(k, half, x, prec);
        flat_balls_mul(image, row, x, prec);
        proved = flat_balls_near_identity(distance, k, prec);
        arb_mat_bound_frobenius_norm(length, image);
        mag_mul(distance, distance, length);
        mag_mul_2exp_si(distance, distance, 1);
        arb_mat_add_error_mag(image, distance);
        _arb_vec_set(v, arb_mat_entry(image, 0, 0), n);
    }
    flint_free(scale);
    arb_mat_clear(x);
    arb_mat_clear(half);
    arb_mat_clear(row);
    arb_mat_clear(image);
    mag_clear(distance);
    mag_clear(length);
    return proved;
}
