/* The inverse of a triangular matrix by recursive substitution, whose residual is known a priori.
 */
#include "core/cancel.h"
#include "core/parallel.h"
#include "linalg/fixed.h"

static constexpr int SUBSTITUTION_ROWS = 8;

typedef struct
{
    flat_fixed l, b;
    slong prec;
} system_job;

static void substitute_column(void *context, slong j)
{
    const system_job *job = context;
    flat_fixed x = flat_fixed_row(flat_fixed_transpose(job->b), j);
    fmpz_t known, rest;
    fmpz_init(known);
    fmpz_init(rest);
    for (slong i = 0; i < job->l.rows; i++)
    {
        flat_fixed_dot(known, flat_fixed_window(job->l, i, 0, 1, i), x, nullptr);
        flat_shift(rest, flat_fixed_at(x, 0, i), job->prec);
        fmpz_sub(rest, rest, known);
        fmpz_tdiv_q(flat_fixed_at(x, 0, i), rest, flat_fixed_at(job->l, i, i));
    }
    fmpz_clear(known);
    fmpz_clear(rest);
}

/* Overwrites rows first..first+count-1 of x, which hold what is left of the right-hand side. */
static void solve_rows(flat_fixed x, flat_fixed l, slong first, slong count, slong prec)
{
    if (flat_cancelled())
        return;
    if (count <= SUBSTITUTION_ROWS)
    {
        system_job job = {flat_fixed_window(l, first, first, count, count),
                          flat_fixed_window(x, first, 0, count, first + count), prec};
        flat_parallel_for(substitute_column, &job, first + count,
                          (double) (count * (count + 6)) / 2 * flat_product_cost(prec));
        return;
    }
    slong half = count / 2, middle = first + half;
    solve_rows(x, l, first, half, prec);
    flat_fixed_mul(flat_fixed_window(x, middle, 0, count - half, middle),
                   flat_fixed_window(l, middle, first, count - half, half),
                   flat_fixed_transpose(flat_fixed_window(x, first, 0, half, middle)),
                   (flat_product){.shift = prec, .accumulate = -1, .stoppable = true});
    solve_rows(x, l, middle, count - half, prec);
}

void flat_fixed_invert(flat_fixed x, mag_t residual, flat_fixed l, slong prec)
{
    mag_t pivot;
    mag_init(pivot);
    mag_zero(residual);
    for (slong i = 0; i < l.rows; i++)
    {
        fmpz_one_2exp(flat_fixed_at(x, i, i), (ulong) prec);
        mag_set_fmpz(pivot, flat_fixed_at(l, i, i));
        mag_max(residual, residual, pivot);
    }
    solve_rows(x, l, 0, l.rows, prec);

    /* An entry of l x - I meets one product for each level and one division by a pivot. */
    mag_mul_2exp_si(residual, residual, -prec);
    mag_add_ui(residual, residual, FLAT_PRODUCT_ULPS * (ulong) FLINT_BIT_COUNT((ulong) l.rows));
    mag_mul_ui(residual, residual, (ulong) l.rows);
    mag_mul_2exp_si(residual, residual, -prec);
    if (flat_cancelled())
        mag_inf(residual);
    mag_clear(pivot);
}
