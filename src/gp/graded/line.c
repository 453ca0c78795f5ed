/* Polynomial interpolation on a line, in O(n^2) products of a ball and a short integer. */
#include <stdlib.h>

#include "core/cancel.h"
#include "core/support.h"
#include "gp/graded/graded.h"
#include "points/points.h"

typedef struct
{
    fmpz value;
    slong site;
} node;

/* The sites' u, ascending, as integers over `denominator`. */
typedef struct
{
    slong n;
    node *at;
    fmpz_t denominator;
} nodes;

static int ascending(const void *left, const void *right)
{
    return fmpz_cmp(&((const node *) left)->value, &((const node *) right)->value);
}

static void nodes_init(nodes *u, const flat_points *sites)
{
    slong n = u->n = sites->count;
    fmpz *integers = _fmpz_vec_init(n + 1), *sum = integers + n;
    fmpq_t unit;
    fmpq_init(unit);
    fmpz_init(u->denominator);
    flat_points_to_integers(integers, unit, sites, nullptr);
    u->at = flat_alloc(n, sizeof(node));
    for (slong i = 0; i < n; i++)
    {
        fmpz_mul_si(&u->at[i].value, integers + i, fmpq_sgn(unit));
        u->at[i].site = i;
    }
    qsort(u->at, (size_t) n, sizeof(node), ascending);
    fmpz_add(sum, &u->at[0].value, &u->at[n - 1].value);
    fmpz_sub(u->denominator, &u->at[n - 1].value, &u->at[0].value);
    for (slong i = 0; i < n; i++)
    {
        fmpz_mul_2exp(&u->at[i].value, &u->at[i].value, 1);
        fmpz_sub(&u->at[i].value, &u->at[i].value, sum);
    }
    _fmpz_vec_clear(integers, n + 1);
    fmpq_clear(unit);
}

static void nodes_clear(nodes *u)
{
    for (slong i = 0; i < u->n; i++)
        fmpz_clear(&u->at[i].value);
    flint_free(u->at);
    fmpz_clear(u->denominator);
}

/* From Newton's form in the integers, with n or n + 1 coefficients, to powers of u. */
static void expand(arb_ptr c, slong count, const nodes *u, slong prec)
{
    for (slong k = count - 2; k >= 0 && !flat_cancelled(); k--)
        for (slong i = k; i < count - 1; i++)
            arb_submul_fmpz(c + i, c + i + 1, &u->at[k].value, prec);
    arb_t power;
    arb_init(power);
    arb_set_si(power, 1);
    if (flat_cancelled())
        arb_zero_pm_inf(power);
    for (slong i = 0; i < count; i++)
    {
        arb_mul(c + i, c + i, power, prec);
        arb_mul_fmpz(power, power, u->denominator, prec);
    }
    arb_clear(power);
}

void flat_line_interpolate(arb_ptr y, const flat_taylor *t, slong prec)
{
    nodes u;
    nodes_init(&u, t->sites);
    arb_ptr c = flat_balls_new(u.n);
    fmpz_t gap;
    fmpz_init(gap);
    for (slong i = 0; i < u.n; i++)
        arb_swap(c + i, y + u.at[i].site);
    for (slong k = 1; k < u.n && !flat_cancelled(); k++)
        for (slong i = u.n - 1; i >= k; i--)
        {
            fmpz_sub(gap, &u.at[i].value, &u.at[i - k].value);
            arb_sub(c + i, c + i, c + i - 1, prec);
            arb_div_fmpz(c + i, c + i, gap, prec);
        }
    expand(c, u.n, &u, prec);
    _arb_vec_swap(y, c, u.n);
    flat_balls_free(c, u.n);
    fmpz_clear(gap);
    nodes_clear(&u);
}

/* Returns the bits by which the radii exceed an ulp. */
static slong try_reduction(flat_wide *v, const nodes *u, slong prec)
{
    slong n = u->n;
    arb_ptr first = flat_balls_new(2 * n + 2), column = first + n + 1, top = column + n;
    arb_set_fmpz(top, u->denominator);
    arb_pow_ui(top, top, (ulong) n, prec);
    arb_inv(first + n, top, prec);
    arb_neg(first + n, first + n);
    expand(first, n + 1, u, prec);
    _arb_vec_set(column, first, n);
    mag_zero(v->ulps);
    for (slong b = n; b < v->columns; b++)
    {
        for (slong a = 0; a < n; a++)
            flat_set_ball(flat_fixed_at(v->right, a, b), v->ulps, column + a, -v->prec);
        for (slong a = n; a > 0; a--)
            arb_swap(column + a, column + a - 1);
        arb_zero(column);
        _arb_vec_scalar_addmul(column, first, n, top, prec);
    }
    flat_balls_free(first, 2 * n + 2);
    return flat_mag_exponent(v->ulps);
}

void flat_line_reduce(flat_wide *v, const flat_taylor *t)
{
    nodes u;
    nodes_init(&u, t->sites);
    for (slong a = 0; a < u.n; a++)
        fmpz_one_2exp(flat_fixed_at(v->right, a, a), (ulong) v->prec);
    slong prec = v->prec + u.n + 4 * (v->columns - u.n) + 32;
    slong missing = try_reduction(v, &u, prec);
    if (missing > 4 && missing < FLAT_HUGE_EXPONENT)
        try_reduction(v, &u, prec + missing + 8);
    nodes_clear(&u);
}
