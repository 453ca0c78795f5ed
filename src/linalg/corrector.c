/* The part of linalg/least_norm.h that is done once: a solver in doubles, and two proved norms. */
#include <math.h>
#include <string.h>

#include "core/blas.h"
#include "core/support.h"
#include "linalg/least_norm.h"

static constexpr int WORD_BITS = 60;
static constexpr int ROUGH_BITS = 34;
/* What is smaller beside 1 is dropped, so that no product underflows. */
#define NEGLIGIBLE 0x1p-200

static double *approx_doubles(flat_fixed m, slong exponent)
{
    double *res = flat_alloc(m.rows * m.columns, sizeof(double));
    for (slong i = 0; i < m.rows; i++)
        for (slong j = 0; j < m.columns; j++)
            res[i * m.columns + j] = flat_approx_double(flat_fixed_at(m, i, j), exponent);
    return res;
}

/* NULL if that fails. LAPACK reads both matrices as their transposes, which comes to the same. */
static double *approx_inverse(flat_fixed m, slong exponent)
{
    int n = (int) m.rows;
    double *a = approx_doubles(m, exponent), *res = flat_alloc(m.rows * m.rows, sizeof(double));
    lapack_int *pivots = flat_alloc(n, sizeof(lapack_int));
    for (slong i = 0; i < n; i++)
        res[i * n + i] = 1;
    bool found = flat_dgesv(LAPACK_COL_MAJOR, n, n, a, n, pivots, res, n) == 0;
    for (slong k = 0; k < m.rows * m.rows; k++)
        found &= fabs(res[k]) < 1 / NEGLIGIBLE;
    flint_free(a);
    flint_free(pivots);
    if (!found)
        flint_free(res);
    return found ? res : nullptr;
}

/* Initialises res, with at most that many bits in its largest entry and at most `fraction` below 1,
 * and returns its unit. */
static slong from_doubles(flat_fixed *res, const double *a, slong n, slong bits, slong fraction)
{
    double largest = NEGLIGIBLE;
    *res = flat_fixed_new(n, n);
    for (slong k = 0; k < n * n; k++)
        largest = fmax(largest, fabs(a[k]));
    slong unit = FLINT_MAX(ilogb(largest) + 1 - bits, -fraction);
    double factor = ldexp(1, (int) -unit);
    for (slong k = 0; k < n * n; k++)
        fmpz_set_si(res->entries + k, (slong) (a[k] * factor));
    return unit;
}

/* |A1^-1| <= 1 / (1 - |A1 - I|). False if that is no good bound. */
static bool bound_near_identity(mag_t res, flat_fixed a, const mag_t ulps)
{
    slong n = a.rows;
    mag_t gap;
    mag_init(gap);
    for (slong i = 0; i < n; i++)
        fmpz_sub_ui(flat_fixed_at(a, i, i), flat_fixed_at(a, i, i), UWORD(1) << WORD_BITS);
    flat_fixed_norm(gap, flat_fixed_window(a, 0, 0, n, n), 0);
    for (slong i = 0; i < n; i++)
        fmpz_add_ui(flat_fixed_at(a, i, i), flat_fixed_at(a, i, i), UWORD(1) << WORD_BITS);
    mag_mul_ui(res, ulps, (ulong) n);
    mag_add(gap, gap, res);
    mag_mul_2exp_si(gap, gap, -WORD_BITS);
    bool near = mag_cmp_2exp_si(gap, -1) <= 0;
    mag_one(res);
    mag_sub_lower(gap, res, gap);
    mag_div(res, res, gap);
    mag_clear(gap);
    return near;
}

/* With Z near the inverse of A1, |A1^-1| <= |Z| / (1 - |Z A1 - I|). */
static void bound_inverse(mag_t res, const flat_corrector *c, flat_fixed a, const mag_t ulps)
{
    slong n = c->n;
    flat_fixed z, product = flat_fixed_new(n, n);
    slong unit = from_doubles(&z, c->inverse, n, ROUGH_BITS, WORD_BITS);
    mag_t residual, error;
    mag_init(residual);
    mag_init(error);
    flat_fixed_mul(product, z, flat_fixed_transpose(flat_fixed_window(a, 0, 0, n, n)),
                   (flat_product){.shift = FLINT_MAX(WORD_BITS - unit - ROUGH_BITS, 0)});
    for (slong i = 0; i < n; i++)
        fmpz_sub_ui(flat_fixed_at(product, i, i), flat_fixed_at(product, i, i),
                    UWORD(1) << ROUGH_BITS);
    flat_fixed_norm(res, z, unit);
    flat_fixed_norm(residual, product, -ROUGH_BITS);
    mag_mul(error, res, ulps);
    mag_mul_2exp_si(error, error, ROUGH_BITS - WORD_BITS);
    mag_add_ui(error, error, FLAT_PRODUCT_ULPS);
    mag_mul_ui(error, error, (ulong) n);
    mag_mul_2exp_si(error, error, -ROUGH_BITS);
    mag_add(residual, residual, error);
    /* Where A1 is near I, this is far below the Frobenius norm. */
    for (slong i = 0; unit <= 0 && unit > -WORD_BITS && i < n; i++)
        fmpz_sub_ui(flat_fixed_at(z, i, i), flat_fixed_at(z, i, i), UWORD(1) << -unit);
    flat_fixed_norm(error, z, unit);
    mag_add_ui(error, error, 1);
    mag_min(res, res, error);
    mag_set_ui(error, WORD_BITS - unit >= ROUGH_BITS);
    mag_sub_lower(error, error, residual);
    mag_div(res, res, error);
    flat_fixed_free(&z);
    flat_fixed_free(&product);
    mag_clear(residual);
    mag_clear(error);
}

/* The weighted Frobenius norm of A2, where a column that is not at hand is bounded through X. */
static void bound_coupling(mag_t res, const flat_weighted_system *s, flat_fixed a, const mag_t ulps,
                           const mag_t x_norm)
{
    slong n = a.rows;
    mag_t column, root, error;
    mag_init(column);
    mag_init(root);
    mag_init(error);
    mag_set_ui(error, (ulong) n);
    mag_mul(res, x_norm, x_norm);
    mag_mul(res, res, s->far);
    mag_mul(res, res, error);
    mag_sqrt(error, error);
    mag_mul(error, error, ulps);
    mag_mul_2exp_si(error, error, -WORD_BITS);
    for (slong b = n; b < a.columns; b++)
    {
        flat_fixed_norm(column, flat_fixed_window(a, 0, b, n, 1), -WORD_BITS);
        mag_add(column, column, error);
        arb_get_mag(root, s->root + b);
        mag_mul(column, column, root);
        mag_addmul(res, column, column);
    }
    mag_sqrt(res, res);
    mag_clear(column);
    mag_clear(root);
    mag_clear(error);
}

static void approx_weigh_column(double *res, slong step, flat_fixed a, slong b, const arb_t root)
{
    slong exponent = flat_ball_exponent(root);
    fmpz_t mantissa;
    fmpz_init(mantissa);
    arf_get_fmpz_fixed_si(mantissa, arb_midref(root), exponent - WORD_BITS);
    double factor = flat_approx_double(mantissa, -WORD_BITS);
    for (slong i = 0; i < a.rows; i++)
    {
        double value = factor * flat_approx_double(flat_fixed_at(a, i, b), exponent - WORD_BITS);
        res[i * step] = fabs(value) < NEGLIGIBLE ? 0 : value;
    }
    fmpz_clear(mantissa);
}

static bool approx_factor(flat_corrector *c, const flat_weighted_system *s, flat_fixed a)
{
    int n = (int) c->n, rest = (int) c->rest, step = FLINT_MAX(rest, 1);
    double *work = flat_alloc(c->n * step, sizeof(double));
    c->coupling = flat_alloc(c->n * step, sizeof(double));
    c->scale = flat_alloc(n, sizeof(double));
    c->factor = flat_alloc(c->n * n, sizeof(double));
    for (slong b = 0; b < rest; b++)
        approx_weigh_column(work + b, step, a, n + b, s->root + n + b);
    flat_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, rest, n, 1, c->inverse, n, work, step,
               0, c->coupling, step);
    for (slong i = 0; i < n; i++)
    {
        bool huge = flat_ball_exponent(s->root + i) > 500;
        c->scale[i] = huge ? 0 : 1 / arf_get_d(arb_midref(s->root + i), ARF_RND_NEAR);
        c->factor[i * n + i] = 1;
        for (slong k = i * step; k < i * step + rest; k++)
        {
            work[k] = c->scale[i] * c->coupling[k];
            work[k] = fabs(work[k]) < NEGLIGIBLE ? 0 : work[k];
        }
    }
    flat_dsyrk(CblasRowMajor, CblasUpper, CblasNoTrans, n, rest, 1, work, step, 1, c->factor, n);
    flint_free(work);
    return flat_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, c->factor, n) == 0;
}

/* Sets a = X V, with WORD_BITS fraction bits. */
static bool condition(flat_fixed a, mag_t ulps, mag_t x_norm, flat_corrector *c,
                      const flat_weighted_system *s)
{
    mag_one(x_norm);
    if (s->reduced)
        flat_fixed_shift(a, s->v.right, WORD_BITS - s->v.prec);
    else
    {
        double *x = approx_inverse(flat_fixed_window(s->v.right, 0, 0, c->n, c->n), -s->v.prec);
        if (!x)
            return false;
        /* That many fraction bits keep X V1 near I. */
        slong fraction = 2 * (slong) FLINT_BIT_COUNT((ulong) c->n);
        c->x_unit = from_doubles(&c->x, x, c->n, WORD_BITS, fraction);
        flint_free(x);
        if (s->v.prec - c->x_unit < WORD_BITS)
            return false;
        flat_fixed_mul(a, c->x, flat_fixed_transpose(s->v.right),
                       (flat_product){.shift = s->v.prec - c->x_unit - WORD_BITS});
        flat_fixed_norm(x_norm, c->x, c->x_unit);
    }
    mag_set_ui(ulps, (ulong) c->n);
    mag_sqrt(ulps, ulps);
    mag_mul(ulps, ulps, x_norm);
    mag_mul(ulps, ulps, s->v.ulps);
    mag_mul_2exp_si(ulps, ulps, WORD_BITS - s->v.prec);
    mag_add_ui(ulps, ulps, FLAT_PRODUCT_ULPS);
    return true;
}

bool flat_corrector_init(flat_corrector *c, const flat_weighted_system *s)
{
    slong n = s->v.right.rows;
    flat_fixed a = flat_fixed_new(n, s->v.columns);
    mag_t ulps, x_norm;
    *c = (flat_corrector){n, s->v.columns - n};
    mag_init(ulps);
    mag_init(x_norm);
    mag_init(c->inverse_norm);
    mag_init(c->coupling_norm);
    if (condition(a, ulps, x_norm, c, s))
        c->inverse = approx_inverse(flat_fixed_window(a, 0, 0, n, n), -WORD_BITS);
    bool found = c->inverse;
    if (found)
    {
        if (!bound_near_identity(c->inverse_norm, a, ulps))
            bound_inverse(c->inverse_norm, c, a, ulps);
        bound_coupling(c->coupling_norm, s, a, ulps, x_norm);
        mag_mul(c->coupling_norm, c->coupling_norm, c->inverse_norm);
        mag_mul(c->inverse_norm, c->inverse_norm, x_norm);
        found = mag_is_finite(c->inverse_norm) && mag_cmp_2exp_si(c->coupling_norm, 400) < 0 &&
                approx_factor(c, s, a);
    }
    flat_fixed_free(&a);
    mag_clear(ulps);
    mag_clear(x_norm);
    return found;
}

void flat_corrector_clear(flat_corrector *c)
{
    flat_fixed_free(&c->x);
    flint_free(c->inverse);
    flint_free(c->coupling);
    flint_free(c->scale);
    flint_free(c->factor);
    mag_clear(c->inverse_norm);
    mag_clear(c->coupling_norm);
}

/* res += sign m x, or the same with the transpose. */
static void add_product(double *res, double sign, const double *m, slong rows, slong columns,
                        bool transposed, const double *x)
{
    if (columns > 0)
        flat_dgemv(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, (int) rows, (int) columns,
                   sign, m, (int) columns, x, 1, 1, res, 1);
}

/* The rows of `factor` are those of an upper triangle U, and the matrix is U^T U. */
static void substitute(double *x, const flat_corrector *c)
{
    int n = (int) c->n;
    for (int i = 0; i < n; i++)
    {
        const double *row = c->factor + (slong) i * n;
        x[i] /= row[i];
        flat_daxpy(n - i - 1, -x[i], row + i + 1, 1, x + i + 1, 1);
    }
    for (int i = n - 1; i >= 0; i--)
    {
        const double *row = c->factor + (slong) i * n;
        x[i] = (x[i] - flat_ddot(n - i - 1, row + i + 1, 1, x + i + 1, 1)) / row[i];
    }
}

/* With B the coupling and S the scale: q = V1^-1 primal, (I + S B B^T S) z = S (q - B B^T dual),
 * u = dual + S z. The corrections are q - B B^T u and V1^-T u. Here both lack their factor X. */
static void approx_correct(double *primal, double *dual, const flat_corrector *c)
{
    slong n = c->n;
    double *q = flat_alloc(2 * n + c->rest, sizeof(double)), *z = q + n, *through = z + n;
    add_product(q, 1, c->inverse, n, n, false, primal);
    add_product(through, 1, c->coupling, n, c->rest, true, dual);
    add_product(q, -1, c->coupling, n, c->rest, false, through);
    for (slong i = 0; i < n; i++)
        z[i] = c->scale[i] * q[i];
    substitute(z, c);
    for (slong i = 0; i < n; i++)
    {
        z[i] *= c->scale[i];
        dual[i] += z[i];
    }
    memset(through, 0, (size_t) c->rest * sizeof(double));
    add_product(through, 1, c->coupling, n, c->rest, true, z);
    add_product(q, -1, c->coupling, n, c->rest, false, through);
    memcpy(primal, q, (size_t) n * sizeof(double));
    memcpy(z, dual, (size_t) n * sizeof(double));
    memset(dual, 0, (size_t) n * sizeof(double));
    add_product(dual, 1, c->inverse, n, n, true, z);
    flint_free(q);
}

/* Replaces x, cut to prec bits of its largest entry, by m x 2^unit. */
static void approx_apply(arb_ptr x, flat_fixed m, slong unit, slong prec)
{
    flat_fixed cut = flat_fixed_new(1, m.columns), product = flat_fixed_new(m.rows, 1);
    mag_t size;
    mag_init(size);
    _arb_vec_get_mag(size, x, m.columns);
    slong x_unit = flat_mag_exponent(size) - prec;
    for (slong k = 0; k < m.columns; k++)
        arf_get_fmpz_fixed_si(cut.entries + k, arb_midref(x + k), x_unit);
    flat_fixed_mul(product, m, cut, (flat_product){});
    for (slong i = 0; i < m.rows; i++)
    {
        arb_set_fmpz(x + i, product.entries + i);
        arb_mul_2exp_si(x + i, x + i, unit + x_unit);
    }
    flat_fixed_free(&cut);
    flat_fixed_free(&product);
    mag_clear(size);
}

void flat_corrector_approx_apply(arb_ptr first, arb_ptr multipliers, const flat_corrector *c,
                                 arb_srcptr primal, arb_srcptr dual)
{
    slong n = c->n;
    arb_ptr both = flat_balls_new(2 * n), second = both + n;
    double *values = flat_alloc(2 * n, sizeof(double));
    mag_t size;
    mag_init(size);
    for (slong i = 0; i < n; i++)
    {
        arb_get_mid_arb(both + i, primal + i);
        arb_get_mid_arb(second + i, dual + i);
    }
    if (c->x.entries)
        approx_apply(both, c->x, c->x_unit, 2 * WORD_BITS);
    _arb_vec_get_mag(size, both, 2 * n);
    slong unit = mag_is_zero(size) ? 0 : flat_mag_exponent(size);
    _arb_vec_scalar_mul_2exp_si(both, both, 2 * n, -unit);
    for (slong i = 0; i < 2 * n; i++)
        values[i] = arf_get_d(arb_midref(both + i), ARF_RND_NEAR);
    approx_correct(values, values + n, c);
    for (slong i = 0; i < 2 * n; i++)
        arb_set_d(both + i, fabs(values[i]) < 0x1p900 ? values[i] : 0);
    _arb_vec_scalar_mul_2exp_si(both, both, 2 * n, unit);
    if (c->x.entries)
        approx_apply(second, flat_fixed_transpose(c->x), c->x_unit, WORD_BITS);
    for (slong i = 0; i < 2 * n; i++)
    {
        arf_ptr sum = arb_midref(i < n ? first + i : multipliers + i - n);
        arf_add(sum, sum, arb_midref(both + i), ARF_PREC_EXACT, ARF_RND_DOWN);
    }
    flat_balls_free(both, 2 * n);
    flint_free(values);
    mag_clear(size);
}
