#include "linalg/solver.h"

#include "core/parallel.h"
#include "core/support.h"

void flat_solver_init(flat_solver *s)
{
    *s = (flat_solver){};
    mag_init(s->unmix);
    mag_init(s->error);
    mag_init(s->inverse_norm);
    arb_init(s->logdet);
}

void flat_solver_clear(flat_solver *s)
{
    flat_fixed_free(&s->x);
    flint_free(s->scale);
    flint_free(s->sign);
    flint_free(s->pivot);
    if (s->row_norms)
        _mag_vec_clear(s->row_norms, s->n);
    mag_clear(s->unmix);
    mag_clear(s->error);
    mag_clear(s->inverse_norm);
    arb_clear(s->logdet);
}

/* With L X = I + R and L exact but for truncation, X^-1 = L + D for a small D, which moves the
 * product of the factors by at most (2 |L| + |D|) |D| max S^2. */
static void invert_factor(flat_solver *s, const flat_cholesky *c)
{
    slong top = -FLAT_HUGE_EXPONENT;
    flat_fixed l = flat_fixed_new(s->n, s->n);
    mag_t residual, drift, room;
    mag_init(residual);
    mag_init(drift);
    mag_init(room);
    flat_cholesky_columns(l, c, s->prec);
    flat_fixed_invert(s->x, residual, l, s->prec);
    flat_fixed_norm(s->unmix, l, -s->prec);
    flat_fixed_free(&l);

    mag_one(room);
    mag_sub_lower(room, room, residual);
    mag_div(residual, residual, room);
    mag_set_ui_2exp_si(drift, (ulong) s->n, -s->prec);
    mag_addmul(drift, residual, s->unmix);
    mag_add(s->unmix, s->unmix, drift);
    for (slong k = 0; k < s->n; k++)
        top = FLINT_MAX(top, s->scale[k]);
    mag_mul(s->error, drift, s->unmix);
    mag_mul_2exp_si(s->error, s->error, 2 * top + 2);
    mag_add(s->error, s->error, c->error);
    mag_clear(residual);
    mag_clear(drift);
    mag_clear(room);
}

static void bound_row(void *context, slong k)
{
    const flat_solver *s = context;
    flat_fixed_norm(s->row_norms + k, flat_fixed_row(s->x, k), -s->prec - s->scale[k]);
}

/* Each eigenvalue of I + (approximate inverse) E is within `nearness` of 1. */
static void enclose_logdet(flat_solver *s, const mag_t nearness)
{
    arb_t product;
    mag_t error;
    slong exponent = 0;
    arb_init(product);
    mag_init(error);
    arb_one(product);
    for (slong k = 0; k < s->n; k++)
    {
        arb_mul_fmpz(product, product, flat_fixed_at(s->x, k, k), s->prec);
        exponent -= s->prec + s->scale[k];
    }
    arb_mul_2exp_si(product, product, exponent);
    arb_log(s->logdet, product, s->prec);
    arb_mul_si(s->logdet, s->logdet, -2, s->prec);
    mag_mul_ui(error, nearness, 2 * (ulong) s->n);
    arb_add_error_mag(s->logdet, error);
    arb_clear(product);
    mag_clear(error);
}

static flat_status prove_inverse(flat_solver *s, slong *missing)
{
    mag_t nearness;
    mag_init(nearness);
    flat_parallel_for(bound_row, s, s->n, 10 * (double) s->n);
    for (slong k = 0; k < s->n; k++)
        mag_addmul(s->inverse_norm, s->row_norms + k, s->row_norms + k);
    mag_mul(nearness, s->inverse_norm, s->error);
    bool proved = mag_cmp_2exp_si(nearness, -1) <= 0;
    if (proved)
        enclose_logdet(s, nearness);
    else if (mag_is_finite(nearness))
        *missing = flat_mag_exponent(nearness) + 64;
    mag_mul_2exp_si(s->error, s->error, 1);
    mag_mul_2exp_si(s->inverse_norm, s->inverse_norm, 1);
    mag_clear(nearness);
    return proved ? FLAT_OK : FLAT_UNDECIDED;
}

flat_status flat_solver_factor(flat_solver *s, arb_mat_t m, slong prec, slong *missing,
                               flat_error *err)
{
    slong n = arb_mat_nrows(m);
    flat_status status = FLAT_UNDECIDED;
    flat_cholesky c;
    flat_cholesky_init(&c, n);
    bool usable = flat_cholesky_set(&c, m, prec);
    arb_mat_clear(m);
    arb_mat_init(m, 0, 0);
    if (usable)
        flat_cholesky_run(&c, n, true);
    else
        status = FLAT_FAIL(err, FLAT_LIMIT, "the matrix is beyond 10^(+-10^13); rescale it");
    if (usable && c.rank == n)
    {
        s->n = n;
        s->prec = prec;
        s->x = flat_fixed_new(n, n);
        s->row_norms = _mag_vec_init(n);
        s->scale = flat_alloc(n, sizeof(slong));
        s->sign = flat_alloc(n, sizeof(int));
        s->pivot = flat_alloc(n, sizeof(flat_pivot));
        for (slong k = 0; k < n; k++)
        {
            s->scale[k] = flat_cholesky_scale(&c, k);
            s->sign[k] = c.sign[k];
            s->pivot[k] = c.pivot[k];
            s->negatives += c.sign[k] < 0;
        }
        invert_factor(s, &c);
        status = prove_inverse(s, missing);
    }
    flat_cholesky_clear(&c);
    return status;
}
