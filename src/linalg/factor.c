#include "linalg/factor.h"

#include "core/support.h"

void flat_factor_init(flat_factor *f, slong n, slong rank, slong prec)
{
    *f = (flat_factor){.l = flat_fixed_new(n, rank),
                       .prec = prec,
                       .scale = flat_alloc(rank, sizeof(slong)),
                       .sign = flat_alloc(rank, sizeof(int))};
    mag_init(f->rounding);
    mag_init(f->relative);
    mag_init(f->absolute);
}

void flat_factor_clear(flat_factor *f)
{
    flat_fixed_free(&f->l);
    flint_free(f->scale);
    flint_free(f->sign);
    mag_clear(f->rounding);
    mag_clear(f->relative);
    mag_clear(f->absolute);
    *f = (flat_factor){};
}

void flat_factor_init_cholesky(flat_factor *f, const flat_cholesky *c, slong prec)
{
    slong n = c->a.rows;
    flat_factor_init(f, n, c->rank, prec);
    flat_fixed transformed = flat_fixed_new(n, c->rank);
    flat_cholesky_columns(transformed, c, prec);
    for (slong i = n - 1; i >= 0; i--)
    {
        const flat_pivot *pivot = c->pivot + i;
        for (slong k = 0; k < c->rank; k++)
        {
            fmpz *entry = flat_fixed_at(f->l, pivot->row, k);
            fmpz_swap(entry, flat_fixed_at(transformed, i, k));
            if (pivot->partner_sign)
                (pivot->partner_sign > 0 ? fmpz_sub : fmpz_add)(
                    entry, entry, flat_fixed_at(f->l, pivot->partner, k));
        }
    }
    flat_fixed_free(&transformed);
    for (slong k = 0; k < c->rank; k++)
    {
        f->scale[k] = flat_cholesky_scale(c, k);
        f->sign[k] = c->sign[k];
    }

    /* A row of T^-1 follows one chain of partners, so its entries are 0 or +-1 and |T^-1| <= n. */
    ulong inverse_norm = c->mixed ? (ulong) n : 1;
    mag_set_ui_2exp_si(f->rounding, (ulong) n * inverse_norm, -prec);
    mag_mul_ui(f->absolute, c->error, inverse_norm * inverse_norm);
}

void flat_factor_init_product(flat_factor *f, flat_fixed basis, const mag_t ulps, slong basis_prec,
                              const slong *scale, const flat_cholesky *c, slong prec)
{
    slong n = c->rank;
    flat_fixed mixing = flat_fixed_new(n, n);
    mag_t size, error;
    mag_init(size);
    mag_init(error);
    flat_factor_init(f, n, n, prec);
    for (slong k = 0; k < n; k++)
    {
        f->sign[k] = c->sign[k];
        f->scale[k] = scale[k] + flat_cholesky_scale(c, k);
        for (slong j = k; j < n; j++)
            flat_shift(flat_fixed_at(mixing, k, j), flat_fixed_at(c->a, j, k),
                       basis_prec + c->exponent[k] + scale[j] - f->scale[k]);
    }
    flat_fixed_mul(f->l, basis, mixing, (flat_product){.shift = 2 * basis_prec - prec});

    /* |dL| <= |dN| (|C| + |dC|) + |N| |dC| + the product's own error. */
    mag_set_ui_2exp_si(error, (ulong) n, -basis_prec);
    flat_fixed_norm(size, mixing, -basis_prec);
    mag_add(size, size, error);
    mag_mul(size, size, ulps);
    flat_fixed_norm(f->rounding, basis, -basis_prec);
    mag_add(size, size, f->rounding);
    mag_set_ui_2exp_si(f->rounding, FLAT_PRODUCT_ULPS * (ulong) n, -prec);
    mag_addmul(f->rounding, size, error);
    flat_fixed_free(&mixing);
    mag_clear(size);
    mag_clear(error);
}

/* |F| <= |G^-1|^2 |E|, and with G = L S a rough inverse X of L bounds |G^-1|
 * by |S^-1 X| / (1 - |L X - I|). */
void flat_cholesky_relative_error(mag_t res, const flat_cholesky *c, slong prec)
{
    slong n = c->rank;
    flat_fixed l = flat_fixed_new(n, n), x = flat_fixed_new(n, n);
    mag_t residual, size, room;
    mag_init(residual);
    mag_init(size);
    mag_init(room);
    flat_cholesky_columns(l, c, prec);
    flat_fixed_invert(x, residual, l, prec);
    flat_fixed_norm(size, x, -2 * prec);
    mag_mul_ui(size, size, (ulong) n);
    mag_add(residual, residual, size);
    mag_one(room);
    mag_sub_lower(room, room, residual);
    mag_mul_lower(room, room, room);
    mag_zero(res);
    for (slong k = 0; k < n; k++)
    {
        flat_fixed_norm(size, flat_fixed_row(x, k), -prec - flat_cholesky_scale(c, k));
        mag_addmul(res, size, size);
    }
    mag_mul(res, res, c->error);
    mag_div(res, res, room);
    flat_fixed_free(&l);
    flat_fixed_free(&x);
    mag_clear(residual);
    mag_clear(size);
    mag_clear(room);
}
