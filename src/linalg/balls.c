#include "linalg/balls.h"

#include "core/parallel.h"
#include "core/support.h"

/* Row i of a ball matrix is (row i of `fixed`) 2^unit[i], to within ulps[i] in each entry. */
typedef struct
{
    const arb_mat_struct *balls;
    slong prec;
    flat_fixed fixed;
    slong *unit;
    mag_ptr ulps, sum; /* sum >= the 1-norm of the true row, in ulps */
} scaled_rows;

static void scale_row(void *context, slong i)
{
    const scaled_rows *s = context;
    arb_srcptr row = arb_mat_entry(s->balls, i, 0);
    mag_t size;
    mag_init(size);
    _arb_vec_get_mag(size, row, s->fixed.columns);
    slong top = mag_is_zero(size) ? 0 : flat_mag_exponent(size);
    s->unit[i] = top - s->prec;
    if (top == FLAT_HUGE_EXPONENT)
        mag_inf(s->ulps + i);
    for (slong k = 0; k < s->fixed.columns && top < FLAT_HUGE_EXPONENT; k++)
    {
        flat_set_ball(flat_fixed_at(s->fixed, i, k), s->ulps + i, row + k, s->unit[i]);
        mag_set_fmpz(size, flat_fixed_at(s->fixed, i, k));
        mag_add(s->sum + i, s->sum + i, size);
    }
    mag_mul_ui(size, s->ulps + i, (ulong) s->fixed.columns);
    mag_add(s->sum + i, s->sum + i, size);
    mag_clear(size);
}

static scaled_rows scaled_rows_new(const arb_mat_t m, slong prec)
{
    slong rows = arb_mat_nrows(m);
    scaled_rows s = {m,
                     prec,
                     flat_fixed_new(rows, arb_mat_ncols(m)),
                     flat_alloc(rows, sizeof(slong)),
                     _mag_vec_init(rows),
                     _mag_vec_init(rows)};
    flat_parallel_for(scale_row, &s, rows, 80 * (double) s.fixed.columns);
    return s;
}

static void scaled_rows_free(scaled_rows *s)
{
    _mag_vec_clear(s->ulps, s->fixed.rows);
    _mag_vec_clear(s->sum, s->fixed.rows);
    flint_free(s->unit);
    flat_fixed_free(&s->fixed);
}

typedef struct
{
    arb_mat_struct *res;
    const scaled_rows *a, *b;
    flat_fixed product;
} product_job;

static void enclose_row(void *context, slong i)
{
    const product_job *job = context;
    const scaled_rows *a = job->a, *b = job->b;
    for (slong j = 0; j < job->product.columns; j++)
    {
        arb_ptr entry = arb_mat_entry(job->res, i, j);
        mag_ptr radius = arb_radref(entry);
        bool mirrored = a == b && j > i;
        arb_set_fmpz(entry, flat_fixed_at(job->product, mirrored ? j : i, mirrored ? i : j));
        mag_mul(radius, a->ulps + i, b->sum + j);
        mag_addmul(radius, b->ulps + j, a->sum + i);
        mag_mul_2exp_si(radius, radius, -a->prec);
        if (!mag_is_zero(a->sum + i) && !mag_is_zero(b->sum + j))
            mag_add_ui(radius, radius, FLAT_PRODUCT_ULPS);
        arb_mul_2exp_si(entry, entry, a->unit[i] + b->unit[j] + a->prec);
    }
}

void flat_balls_mul(arb_mat_t res, const arb_mat_t a, const arb_mat_t b, slong prec)
{
    if (arb_mat_is_empty(a) || arb_mat_is_empty(b))
    {
        arb_mat_zero(res);
        return;
    }
    scaled_rows left = scaled_rows_new(a, prec), right = a == b ? left : scaled_rows_new(b, prec);
    product_job job = {res, &left, a == b ? &left : &right,
                       flat_fixed_new(left.fixed.rows, right.fixed.rows)};
    flat_fixed_mul(job.product, left.fixed, right.fixed,
                   (flat_product){.shift = prec, .lower = a == b});
    flat_parallel_for(enclose_row, &job, left.fixed.rows, 80 * (double) right.fixed.rows);
    flat_fixed_free(&job.product);
    scaled_rows_free(&left);
    if (a != b)
        scaled_rows_free(&right);
}

bool flat_balls_are_finite(const arb_mat_t m)
{
    for (slong i = 0; i < arb_mat_nrows(m); i++)
        for (slong j = 0; j < arb_mat_ncols(m); j++)
            if (!arb_is_finite(arb_mat_entry(m, i, j)))
                return false;
    return true;
}

void flat_balls_weigh_columns(arb_mat_t m, const fmpq *weights, slong prec)
{
    arb_t root;
    arb_init(root);
    for (slong i = 0; i < arb_mat_ncols(m); i++)
    {
        arb_set_fmpq(root, weights + i, prec);
        arb_sqrt(root, root, prec);
        for (slong k = 0; k < arb_mat_nrows(m); k++)
            arb_mul(arb_mat_entry(m, k, i), arb_mat_entry(m, k, i), root, prec);
    }
    arb_clear(root);
}

bool flat_balls_factor_in_order(flat_cholesky *c, slong *scale, arb_mat_t k, slong prec)
{
    slong n = arb_mat_nrows(k);
    for (slong i = 0; i < n; i++)
    {
        if (arb_contains_zero(arb_mat_entry(k, i, i)))
            return false;
        scale[i] = flat_ball_exponent(arb_mat_entry(k, i, i)) / 2;
        for (slong j = 0; j <= i; j++)
            arb_mul_2exp_si(arb_mat_entry(k, i, j), arb_mat_entry(k, i, j), -scale[i] - scale[j]);
    }
    if (!flat_cholesky_set(c, k, prec))
        return false;
    flat_cholesky_run(c, n, false);
    return c->rank == n;
}

/* Scales k as above, and sets the exact lower triangular x, which may be k, so that x k x^T is near
 * I. */
static bool approx_whitening(arb_mat_t x, slong *scale, arb_mat_t k, slong prec)
{
    slong m = arb_mat_nrows(k);
    flat_fixed l = flat_fixed_new(m, m), inverse = flat_fixed_new(m, m);
    flat_cholesky c;
    mag_t residual;
    flat_cholesky_init(&c, m);
    mag_init(residual);
    bool found = flat_balls_factor_in_order(&c, scale, k, prec);
    if (found)
    {
        flat_cholesky_columns(l, &c, prec);
        flat_fixed_invert(inverse, residual, l, prec);
    }
    for (slong i = 0; found && i < m; i++)
        for (slong j = 0; j < m; j++)
        {
            arb_set_fmpz(arb_mat_entry(x, i, j), flat_fixed_at(inverse, i, j));
            arb_mul_2exp_si(arb_mat_entry(x, i, j), arb_mat_entry(x, i, j),
                            -prec - flat_cholesky_scale(&c, i));
        }
    flat_fixed_free(&l);
    flat_fixed_free(&inverse);
    flat_cholesky_clear(&c);
    mag_clear(residual);
    return found;
}

/* Whether distance >= |k - I|, in the Frobenius norm, is at most 1/4. Overwrites k. */
static bool near_identity(mag_t distance, arb_mat_t k, slong prec)
{
    for (slong i = 0; i < arb_mat_nrows(k); i++)
        arb_sub_ui(arb_mat_entry(k, i, i), arb_mat_entry(k, i, i), 1, prec);
    arb_mat_bound_frobenius_norm(distance, k);
    return mag_cmp_2exp_si(distance, -2) <= 0;
}

bool flat_balls_approx_whitening(arb_mat_t x, const arb_mat_t k, slong prec)
{
    slong m = arb_mat_nrows(k), *scale = flat_alloc(m, sizeof(slong));
    arb_mat_set(x, k);
    bool found = approx_whitening(x, scale, x, prec);
    for (slong i = 0; found && i < m; i++)
        for (slong j = 0; j <= i; j++)
            arb_mul_2exp_si(arb_mat_entry(x, i, j), arb_mat_entry(x, i, j), -scale[j]);
    flint_free(scale);
    return found;
}

/* If x k x^T is within d of I, the factor 1 - d will do, since (1 - d)^2 (1 + d) <= 1. */
bool flat_balls_shrink_whitening(arb_mat_t x, const arb_mat_t k, slong prec)
{
    slong m = arb_mat_nrows(k);
    arb_mat_t half, square;
    arb_t factor;
    mag_t distance;
    arb_mat_init(half, m, m);
    arb_mat_init(square, m, m);
    arb_init(factor);
    mag_init(distance);
    flat_balls_mul(half, x, k, prec);
    flat_balls_mul(square, half, x, prec);
    bool proved = near_identity(distance, square, prec);
    arf_set_mag(arb_midref(factor), distance);
    arb_sub_ui(factor, factor, 1, prec);
    arb_neg(factor, factor);
    arb_mat_scalar_mul_arb(x, x, factor, prec);
    arb_mat_clear(half);
    arb_mat_clear(square);
    arb_clear(factor);
    mag_clear(distance);
    return proved;
}

/* x v has the same nested spans as v. If its Gram matrix is within d <= 1/4 of I in the Frobenius
 * norm, then so is the Cholesky factor, and the rows are within d of the orthonormal ones. */
bool flat_balls_orthonormalise(arb_mat_t v, slong prec)
{
    slong m = arb_mat_nrows(v), *scale = flat_alloc(m, sizeof(slong));
    arb_mat_t square, columns;
    mag_t distance;
    arb_mat_init(square, m, m);
    arb_mat_init(columns, arb_mat_ncols(v), m);
    mag_init(distance);
    flat_balls_mul(square, v, v, prec);
    bool proved = m == 0 || approx_whitening(square, scale, square, prec);
    if (proved && m > 0)
    {
        for (slong i = 0; i < m; i++)
            _arb_vec_scalar_mul_2exp_si(arb_mat_entry(v, i, 0), arb_mat_entry(v, i, 0),
                                        arb_mat_ncols(v), -scale[i]);
        arb_mat_transpose(columns, v);
        flat_balls_mul(v, square, columns, prec);
        flat_balls_mul(square, v, v, prec);
        proved = near_identity(distance, square, prec);
        arb_mat_add_error_mag(v, distance);
    }
    flint_free(scale);
    arb_mat_clear(square);
    arb_mat_clear(columns);
    mag_clear(distance);
    return proved;
}

/* Projects the rows, transposes, and projects them again. */
void flat_balls_project_out(arb_mat_t k, const arb_mat_t q, slong prec)
{
    slong n = arb_mat_nrows(k), m = arb_mat_nrows(q);
    arb_mat_t columns, along, removed;
    arb_mat_init(columns, n, m);
    arb_mat_init(along, n, m);
    arb_mat_init(removed, n, n);
    arb_mat_transpose(columns, q);
    for (int side = 0; side < 2 && m > 0; side++)
    {
        flat_balls_mul(along, k, q, prec);
        flat_balls_mul(removed, along, columns, prec);
        arb_mat_sub(k, k, removed, prec);
        arb_mat_transpose(k, k);
    }
    arb_mat_clear(columns);
    arb_mat_clear(along);
    arb_mat_clear(removed);
}
