#include "linalg/fixed.h"

#include <math.h>

#include "number/parallel.h"
#include "number/support.h"

flat_fixed flat_fixed_new(slong rows, slong columns)
{
    return (flat_fixed){flat_alloc(rows * columns, sizeof(fmpz)), rows, columns, columns, 1};
}

void flat_fixed_free(flat_fixed *m)
{
    if (m->entries)
        _fmpz_vec_clear(m->entries, m->rows * m->columns);
    *m = (flat_fixed){0};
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

void flat_fixed_dot(fmpz_t res, flat_fixed a, flat_fixed b, const int *signs)
{
    fmpz_zero(res);
    for (slong k = 0; k < a.columns; k++)
    {
        const fmpz *x = flat_fixed_at(a, 0, k), *y = flat_fixed_at(b, 0, k);
        if (signs && signs[k] < 0)
            fmpz_submul(res, x, y);
        else
            fmpz_addmul(res, x, y);
    }
}
