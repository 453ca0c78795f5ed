#include "linalg/substitute.h"

#include "core/support.h"
#include "linalg/factor.h"

/* A pivoted factor is well conditioned, and products of such numbers fit in a word. */
static constexpr int ROUGH_BITS = 26;

void flat_substitution_init(flat_substitution *s, slong n, slong prec)
{
    arb_mat_init(s->m, n, n);
    flat_cholesky_init(&s->c, n);
    s->prec = prec;
    mag_init(s->inverse_norm);
}

void flat_substitution_clear(flat_substitution *s)
{
    arb_mat_clear(s->m);
    flat_cholesky_clear(&s->c);
    mag_clear(s->inverse_norm);
}

flat_status flat_substitution_factor(flat_substitution *s, slong *missing, flat_error *err)
{
    slong n = arb_mat_nrows(s->m);
    if (!flat_cholesky_set(&s->c, s->m, s->prec))
        return FLAT_FAIL(err, FLAT_LIMIT, "the matrix is beyond 10^(+-10^13); rescale it");
    flat_cholesky_run(&s->c, n, true);
    if (s->c.rank < n)
        return FLAT_UNDECIDED;
    mag_ptr bound = s->inverse_norm;
    flat_cholesky_relative_error(bound, &s->c, ROUGH_BITS);
    if (mag_cmp_2exp_si(bound, -1) > 0)
        flat_cholesky_relative_error(bound, &s->c, FLINT_MAX(s->prec, ROUGH_BITS));
    if (mag_cmp_2exp_si(bound, -1) > 0)
    {
        *missing = mag_is_finite(bound) ? flat_mag_exponent(bound) + 64 : 0;
        return FLAT_UNDECIDED;
    }
    /* |M^-1| <= 2 |T|^2 |G^-1|^2, and T has at most 2n entries +-1. */
    mag_div(bound, bound, s->c.error);
    mag_mul_ui(bound, bound, s->c.mixed ? 4 * (ulong) n : 2);
    return FLAT_OK;
}

/* Overwrites entry k of x with the unknown of row k, given those from `first` on. */
static void approx_eliminate(flat_fixed x, flat_fixed a, slong k, slong first, slong count,
                             fmpz_t known)
{
    fmpz *entry = flat_fixed_at(x, 0, k);
    flat_fixed_dot(known, flat_fixed_window(a, k, first, 1, count),
                   flat_fixed_window(x, 0, first, 1, count), nullptr);
    fmpz_sub(known, entry, known);
    fmpz_tdiv_q(entry, known, flat_fixed_at(a, k, k));
}

/* Overwrites the row x with about (G J G^T)^-1 x / 2^(the result), to prec bits of its largest. */
static slong approx_substitute(flat_fixed x, const flat_cholesky *c, slong prec)
{
    slong n = x.columns, top = -FLAT_HUGE_EXPONENT;
    fmpz_t known;
    fmpz_init(known);
    for (slong k = 0; k < n; k++)
    {
        approx_eliminate(x, c->a, k, 0, k, known);
        top = FLINT_MAX(top, flat_bits(flat_fixed_at(x, 0, k)) - c->exponent[k] -
                                 flat_cholesky_scale(c, k));
    }
    for (slong k = n - 1; k >= 0; k--)
    {
        fmpz *entry = flat_fixed_at(x, 0, k);
        flat_shift(entry, entry, prec - top - 2 * c->exponent[k]);
        fmpz_mul_si(entry, entry, c->sign[k]);
        approx_eliminate(x, flat_fixed_transpose(c->a), k, k + 1, n - 1 - k, known);
    }
    fmpz_clear(known);
    return top - prec;
}

/* Exact numbers near M^-1 v. */
static void approx_solve(arb_ptr res, const flat_substitution *s, arb_srcptr v)
{
    const flat_cholesky *c = &s->c;
    slong n = c->rank, bits = s->prec + flat_fixed_bits(c->a) + 8;
    flat_fixed given = flat_fixed_new(1, n), x = flat_fixed_new(1, n);
    mag_t size;
    fmpz_t unit;
    mag_init(size);
    fmpz_init(unit);
    _arb_vec_get_mag(size, v, n);
    fmpz_sub_si(unit, MAG_EXPREF(size), bits);
    for (slong i = 0; i < n; i++)
        arf_get_fmpz_fixed_fmpz(given.entries + i, arb_midref(v + i), unit);
    for (slong k = 0; k < n; k++)
    {
        fmpz_mul_si(x.entries + k, given.entries + c->pivot[k].partner, c->pivot[k].partner_sign);
        fmpz_add(x.entries + k, x.entries + k, given.entries + c->pivot[k].row);
    }
    fmpz_add_si(unit, unit, approx_substitute(x, c, s->prec + 8));
    _fmpz_vec_zero(given.entries, n);
    for (slong k = 0; k < n; k++)
    {
        fmpz_add(given.entries + c->pivot[k].row, given.entries + c->pivot[k].row, x.entries + k);
        fmpz_addmul_si(given.entries + c->pivot[k].partner, x.entries + k,
                       c->pivot[k].partner_sign);
    }
    for (slong i = 0; i < n; i++)
        arb_set_fmpz_2exp(res + i, given.entries + i, unit);
    flat_fixed_free(&given);
    flat_fixed_free(&x);
    mag_clear(size);
    fmpz_clear(unit);
}

/* With r = v - M w: M^-1 v = w + M^-1 r, and v^T M^-1 v = w^T (v + r) + r^T M^-1 r. */
void flat_substitution_solve(arb_ptr res, arb_t form, const flat_substitution *s, arb_srcptr v)
{
    slong n = s->c.rank, prec = s->prec + 8;
    arb_ptr r = flat_balls_new(n);
    mag_t square, error;
    mag_init(square);
    mag_init(error);
    approx_solve(res, s, v);
    for (slong i = 0; i < n; i++)
    {
        arb_dot(r + i, v + i, 1, arb_mat_entry(s->m, i, 0), 1, res, 1, i, prec);
        arb_dot(r + i, r + i, 1, arb_mat_entry(s->m, i, i), n, res + i, 1, n - i, prec);
        arb_get_mag(error, r + i);
        mag_addmul(square, error, error);
    }
    _arb_vec_add(r, r, v, n, prec);
    arb_dot(form, nullptr, 0, res, 1, r, 1, n, prec);
    mag_mul(error, square, s->inverse_norm);
    arb_add_error_mag(form, error);
    mag_sqrt(error, square);
    mag_mul(error, error, s->inverse_norm);
    for (slong i = 0; i < n; i++)
        arb_add_error_mag(res + i, error);
    flat_balls_free(r, n);
    mag_clear(square);
    mag_clear(error);
}
