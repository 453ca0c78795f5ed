#include "linalg/fixed.h"

#include <math.h>

#include "core/parallel.h"
#include "core/support.h"

static constexpr int SHORT_LIMBS = 24;

flat_fixed flat_fixed_new(slong rows, slong columns)
{
    return (flat_fixed){flat_alloc(rows * columns, sizeof(fmpz)), rows, columns, columns, 1};
}

void flat_fixed_free(flat_fixed *m)
{
    if (m->entries)
        _fmpz_vec_clear(m->entries, m->rows * m->columns);
    *m = (flat_fixed){};
}

void flat_shift(fmpz_t res, const fmpz_t x, slong shift)
{
    if (shift >= 0)
        fmpz_mul_2exp(res, x, (ulong) shift);
    else
        fmpz_tdiv_q_2exp(res, x, (ulong) -shift);
}

void flat_product_store(fmpz_t target, fmpz_t value, slong shift, int accumulate)
{
    if (shift || !accumulate)
        flat_shift(accumulate ? value : target, value, shift);
    if (accumulate)
        (accumulate > 0 ? fmpz_add : fmpz_sub)(target, target, value);
}

typedef struct
{
    flat_fixed res, m;
    slong shift;
} shift_job;

static void shift_row(void *context, slong i)
{
    const shift_job *job = context;
    for (slong j = 0; j < job->m.columns; j++)
        flat_shift(flat_fixed_at(job->res, i, j), flat_fixed_at(job->m, i, j), job->shift);
}

void flat_fixed_shift(flat_fixed res, flat_fixed m, slong shift)
{
    shift_job job = {res, m, shift};
    flat_parallel_for(shift_row, &job, m.rows, 25 * (double) m.columns);
}

double flat_approx_double(const fmpz_t x, slong exponent)
{
    slong bits;
    double mantissa = fmpz_get_d_2exp(&bits, x);
    return ldexp(mantissa, (int) FLINT_MAX(FLINT_MIN(bits + exponent, 4000), -4000));
}

void flat_set_double(fmpz_t res, double x, slong exponent)
{
    int bits;
    fmpz_set_si(res, (slong) ldexp(frexp(x, &bits), 53));
    flat_shift(res, res, exponent + bits - 53);
}

slong flat_fixed_bits(flat_fixed m)
{
    slong bits = 0;
    for (slong i = 0; i < m.rows; i++)
        for (slong j = 0; j < m.columns; j++)
        {
            slong here = flat_bits(flat_fixed_at(m, i, j));
            bits = FLINT_MAX(bits, here);
        }
    return bits;
}

void flat_fixed_norm(mag_t res, flat_fixed m, slong exponent)
{
    mag_t entry;
    mag_init(entry);
    mag_zero(res);
    for (slong i = 0; i < m.rows; i++)
        for (slong j = 0; j < m.columns; j++)
            if (!fmpz_is_zero(flat_fixed_at(m, i, j)))
            {
                mag_set_fmpz(entry, flat_fixed_at(m, i, j));
                mag_fast_addmul(res, entry, entry);
            }
    mag_sqrt(res, res);
    mag_mul_2exp_si(res, res, exponent);
    mag_clear(entry);
}

void flat_set_ball(fmpz_t res, mag_t error, const arb_t x, slong unit)
{
    mag_t ulps;
    mag_init(ulps);
    mag_mul_2exp_si(ulps, arb_radref(x), -unit);
    if (arf_get_fmpz_fixed_si(res, arb_midref(x), unit))
        mag_add_ui(ulps, ulps, 1);
    mag_max(error, error, ulps);
    mag_clear(ulps);
}

/* The magnitude of x as limbs, and their count with the sign of x. */
static inline slong limbs_of(const ulong **limbs, ulong *small, const fmpz *x)
{
    if (COEFF_IS_MPZ(*x))
    {
        *limbs = COEFF_TO_PTR(*x)->_mp_d;
        return COEFF_TO_PTR(*x)->_mp_size;
    }
    *small = (ulong) FLINT_ABS(*x);
    *limbs = small;
    return (*x > 0) - (*x < 0);
}

/* Short products are added up in two fixed buffers, one for each sign, which takes half the time
 * of fmpz_addmul. */
void flat_fixed_dot(fmpz_t res, flat_fixed a, flat_fixed b, const int *signs)
{
    ulong sums[2][SHORT_LIMBS + 1] = {{0}}, product[SHORT_LIMBS], small[2];
    slong used = 0;
    fmpz_zero(res);
    for (slong k = 0; k < a.columns; k++)
    {
        const fmpz *x = flat_fixed_at(a, 0, k), *y = flat_fixed_at(b, 0, k);
        const ulong *u, *v;
        slong i = limbs_of(&u, small, x), j = limbs_of(&v, small + 1, y);
        bool flipped = signs && signs[k] < 0, negative = ((i < 0) != (j < 0)) != flipped;
        i = FLINT_ABS(i);
        j = FLINT_ABS(j);
        if (i == 0 || j == 0)
            continue;
        if (i + j > SHORT_LIMBS)
        {
            (flipped ? fmpz_submul : fmpz_addmul)(res, x, y);
            continue;
        }
        mpn_mul(product, i >= j ? u : v, FLINT_MAX(i, j), i >= j ? v : u, FLINT_MIN(i, j));
        used = FLINT_MAX(used, i + j + 1);
        mpn_add(sums[negative], sums[negative], used, product, i + j);
    }
    if (used == 0)
        return;
    fmpz_t sum;
    fmpz_init(sum);
    bool negative = mpn_cmp(sums[0], sums[1], used) < 0, alone = fmpz_is_zero(res);
    mpn_sub_n(sums[0], sums[negative], sums[!negative], used);
    fmpz_set_ui_array(alone ? res : sum, sums[0], used);
    if (!alone)
        (negative ? fmpz_sub : fmpz_add)(res, res, sum);
    else if (negative)
        fmpz_neg(res, res);
    fmpz_clear(sum);
}
