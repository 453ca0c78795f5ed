/* The symmetric root of a semidefinite matrix times a few vectors. docs/certificate.md proves the
 * bound. A rough rotation writes the matrix as Q D N^-1 D Q^T, with A = Q^T Q and N near I. Its
 * root is Q D T Q^T, where T D^-1 is symmetric and T A T^T = N^-1. T is near I too, so finding it
 * takes only products of small numbers, and no gap between eigenvalues. */
#include <math.h>

#include "core/blas.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/balls.h"
#include "linalg/rotation.h"

/* Up to here a rotation in doubles is close enough. */
static constexpr int BITS_FROM_DOUBLES = 128;
/* The proof needs A and N within 2^this of I. */
#define NEARNESS (-6)

/* Q is the rotation's q with column j times stretch_j, and D_j = 2^scale_j / stretch_j. */
typedef struct
{
    flat_factor factor;
    flat_rotation rotation;
    const slong *order;
    slong m, prec;
    slong stretch_bits;  /* half of prec or more, since the diagonal of A - I is no smaller */
    fmpz *fixed_stretch; /* with that many fraction bits */
    double *stretch;
    mag_t spread; /* >= each stretch and its inverse */
    slong top;    /* >= each scale, of the rotation and of the factor */

    slong unit;            /* |A - I| + |N - I| < 2^unit, in the Frobenius norm */
    double *a, *b, *first; /* A, N and T to first order, each less I and in that unit */
    double *second;        /* the lower triangle of the second order, in the square of that unit */
    flat_fixed t;          /* T - I */
} root;

/* Negative pivots are rounding errors. They go into the factor's error, with all that follow. Row i
 * of the factor is row order[i] of the matrix, so that its zeros stay together. */
static void factor_positive_part(flat_factor *f, slong *order, flat_cholesky *c, slong prec)
{
    slong n = c->a.rows, rank = 0;
    mag_t size;
    mag_init(size);
    while (rank < c->rank && c->sign[rank] > 0)
        rank++;
    for (; c->rank > rank; c->rank--)
    {
        slong k = c->rank - 1;
        flat_fixed_norm(size, flat_fixed_window(c->a, k, k, n - k, 1), c->exponent[k]);
        mag_addmul(c->error, size, size);
    }
    for (slong i = 0; i < n; i++)
    {
        order[i] = c->mixed ? i : c->pivot[i].row;
        c->pivot[i].row = c->mixed ? c->pivot[i].row : i;
    }
    flat_factor_init_cholesky(f, c, prec);
    mag_clear(size);
}

/* Leaves a rotation that is good to half the bits, or to those of a double, and measured to all of
 * them. */
static bool approx_rotate(root *s)
{
    const flat_factor *f = &s->factor;
    bool found;
    if (s->prec <= BITS_FROM_DOUBLES)
        found = flat_rotation_approx_start(&s->rotation, f);
    else
    {
        flat_factor rough = *f;
        rough.prec = FLINT_MIN(flat_rotation_precision(f->l.rows, s->prec / 2), s->prec);
        rough.l = flat_fixed_new(f->l.rows, s->m);
        flat_fixed_shift(rough.l, f->l, rough.prec - f->prec);
        found = flat_rotation_approx_find(&s->rotation, &rough, false);
        flat_fixed_free(&rough.l);
    }
    if (found)
        flat_rotation_measure(&s->rotation, f, s->prec);
    return found && !flat_cancelled();
}

static bool choose_stretches(root *s)
{
    double spread = 1;
    s->top = -FLAT_HUGE_EXPONENT;
    for (slong j = 0; j < s->m; j++)
    {
        double square = flat_approx_double(flat_fixed_at(s->rotation.gram, j, j), -s->prec);
        if (!(square > 1e-3 && square < 1e3))
            return false;
        fmpz *stretch = s->fixed_stretch + j;
        fmpz_one_2exp(stretch, (ulong) (2 * s->stretch_bits + s->prec));
        fmpz_tdiv_q(stretch, stretch, flat_fixed_at(s->rotation.gram, j, j));
        fmpz_sqrt(stretch, stretch);
        s->stretch[j] = flat_approx_double(stretch, -s->stretch_bits);
        spread = fmax(spread, fmax(s->stretch[j], 1 / s->stretch[j]));
        s->top = FLINT_MAX(s->top, FLINT_MAX(s->rotation.scale[j], s->factor.scale[j]));
    }
    mag_set_d(s->spread, 1.001 * spread);
    return true;
}

/* Replaces a row of the rotation's gram and metric by those of A - I and N - I. */
static void normalise_row(void *context, slong i)
{
    const root *s = context;
    fmpz_t wide;
    fmpz_init(wide);
    for (slong j = 0; j <= i; j++)
    {
        fmpz *a = flat_fixed_at(s->rotation.gram, i, j);
        fmpz_mul(wide, a, s->fixed_stretch + i);
        fmpz_mul(wide, wide, s->fixed_stretch + j);
        flat_shift(a, wide, -2 * s->stretch_bits);
    }
    fmpz_one_2exp(wide, (ulong) s->prec);
    fmpz_sub(flat_fixed_at(s->rotation.gram, i, i), flat_fixed_at(s->rotation.gram, i, i), wide);
    fmpz_sub(flat_fixed_at(s->rotation.metric, i, i), flat_fixed_at(s->rotation.metric, i, i),
             wide);
    fmpz_clear(wide);
}

/* D_j / (D_i + D_j). */
static double approx_share(const root *s, slong i, slong j)
{
    slong gap = s->rotation.scale[i] - s->rotation.scale[j];
    return 1 /
           (1 + ldexp(s->stretch[j] / s->stretch[i], (int) FLINT_MAX(FLINT_MIN(gap, 500), -500)));
}

static void round_row(void *context, slong i)
{
    const root *s = context;
    for (slong j = 0, m = s->m; j <= i; j++)
    {
        double a = flat_approx_double(flat_fixed_at(s->rotation.gram, i, j), -s->prec - s->unit);
        double b = flat_approx_double(flat_fixed_at(s->rotation.metric, i, j), -s->prec - s->unit);
        s->a[i * m + j] = s->a[j * m + i] = a;
        s->b[i * m + j] = s->b[j * m + i] = b;
        s->first[i * m + j] = -(a + b) * approx_share(s, i, j);
        s->first[j * m + i] = -(a + b) * approx_share(s, j, i);
    }
}

/* With t the first order, the second is b^2 - t a - a t^T - t t^T. Overwrites a. */
static void find_second_order(const root *s)
{
    int m = (int) s->m;
    for (slong cell = 0; cell < s->m * s->m; cell++)
        s->a[cell] += s->first[cell] / 2;
    flat_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, m, m, 1, s->b, m, 0, s->second, m);
    flat_dsyr2k(CblasRowMajor, CblasLower, CblasNoTrans, m, m, -1, s->first, m, s->a, m, 1,
                s->second, m);
}

/* T_ij and T_ji share the sum of both orders as D_j and D_i do. Each is right to two ulps. */
static void correct_row(void *context, slong i)
{
    const root *s = context;
    const slong *scale = s->rotation.scale;
    fmpz *sum = _fmpz_vec_init(3), *part = sum + 1, *whole = sum + 2;
    for (slong j = 0; j <= i; j++)
    {
        slong large = scale[i] >= scale[j] ? i : j, small = i + j - large;
        flat_set_double(sum, s->second[i * s->m + j], s->prec + 2 * s->unit);
        fmpz_sub(sum, sum, flat_fixed_at(s->rotation.gram, i, j));
        fmpz_sub(sum, sum, flat_fixed_at(s->rotation.metric, i, j));
        flat_shift(whole, s->fixed_stretch + small,
                   FLINT_MIN(scale[large] - scale[small], s->prec + 64));
        fmpz_add(whole, whole, s->fixed_stretch + large);
        fmpz_mul(part, sum, s->fixed_stretch + large);
        fmpz_tdiv_q(flat_fixed_at(s->t, large, small), part, whole);
        fmpz_sub(flat_fixed_at(s->t, small, large), sum, flat_fixed_at(s->t, large, small));
    }
    _fmpz_vec_clear(sum, 3);
}

/* Adds the Frobenius norm of a symmetric matrix, or more, from its lower triangle. */
static void add_norm(mag_t res, flat_fixed m, slong prec)
{
    mag_t row, all;
    mag_init(row);
    mag_init(all);
    for (slong i = 0; i < m.rows; i++)
    {
        flat_fixed_norm(row, flat_fixed_window(m, i, 0, 1, i + 1), -prec);
        mag_addmul(all, row, row);
    }
    mag_mul_2exp_si(all, all, 1);
    mag_sqrt(all, all);
    mag_add(res, res, all);
    mag_clear(row);
    mag_clear(all);
}

/* Finds T, and a bound on |N^-1 - T A T^T|. False unless A and N are near I. */
static bool find_correction(mag_t bound, root *s)
{
    slong cells = s->m * s->m;
    mag_t size;
    mag_init(size);
    /* The ulps of a and b, with room for those of t. */
    mag_mul(bound, s->spread, s->spread);
    mag_add_ui(bound, bound, 4);
    mag_mul_ui(bound, bound, 4 * (ulong) s->m);
    mag_mul_2exp_si(bound, bound, -s->prec);
    flat_parallel_for(normalise_row, s, s->m, 50 * (double) s->m);
    mag_set(size, bound);
    add_norm(size, s->rotation.gram, s->prec);
    add_norm(size, s->rotation.metric, s->prec);
    s->unit = flat_mag_exponent(size);

    /* The third order, and the rounding of the second. */
    mag_set_ui_2exp_si(size, 32, 3 * s->unit);
    mag_add(bound, bound, size);
    mag_set_ui_2exp_si(size, (ulong) s->m + 16, 2 * s->unit - 48);
    mag_add(bound, bound, size);
    mag_clear(size);
    if (s->unit > NEARNESS)
        return false;
    s->a = flat_alloc(4 * cells, sizeof(double));
    s->b = s->a + cells;
    s->first = s->b + cells;
    s->second = s->first + cells;
    s->t = s->rotation.w;
    flat_parallel_for(round_row, s, s->m, 50 * (double) s->m);
    find_second_order(s);
    flat_parallel_for(correct_row, s, s->m, 100 * (double) s->m);
    flint_free(s->a);
    return true;
}

/* How far the factor that the rotation stands for is from the true one, in the Frobenius norm and
 * in units of 2^top. */
static void bound_factor_error(mag_t res, const root *s)
{
    mag_t size;
    mag_init(size);
    flat_fixed_norm(res, s->factor.l, -s->prec);
    mag_mul_ui(res, res, (ulong) s->m);
    mag_add_ui(res, res, FLAT_PRODUCT_ULPS * (ulong) s->factor.l.rows);
    mag_mul_2exp_si(res, res, -s->prec);
    mag_set_ui(size, (ulong) s->m);
    mag_sqrt(size, size);
    mag_addmul(res, size, s->factor.rounding);
    mag_clear(size);
}

/* Multiplies the rows of v by Q D T Q^T / 2^top. */
static void apply(flat_fixed v, const root *s)
{
    flat_fixed first = flat_fixed_new(v.rows, s->m), second = flat_fixed_new(v.rows, s->m);
    flat_fixed_mul(first, v, flat_fixed_transpose(s->rotation.q), (flat_product){.shift = s->prec});
    for (slong cell = 0; cell < v.rows * s->m; cell++)
    {
        fmpz *entry = flat_fixed_at(first, cell / s->m, cell % s->m);
        fmpz_mul(entry, entry, s->fixed_stretch + cell % s->m);
        flat_shift(entry, entry, -s->stretch_bits);
    }
    flat_fixed_shift(second, first, 0);
    flat_fixed_mul(second, first, s->t, (flat_product){.shift = s->prec, .accumulate = 1});
    for (slong cell = 0; cell < v.rows * s->m; cell++)
    {
        fmpz *entry = flat_fixed_at(second, cell / s->m, cell % s->m);
        flat_shift(entry, entry, s->rotation.scale[cell % s->m] - s->top);
    }
    flat_fixed_mul(v, second, s->rotation.q, (flat_product){.shift = s->prec});
    flat_fixed_free(&first);
    flat_fixed_free(&second);
}

/* Replaces the rows of z by their images under the root that was found. */
static void enclose_images(arb_mat_t z, const root *s)
{
    slong n = arb_mat_ncols(z);
    flat_fixed v = flat_fixed_new(arb_mat_nrows(z), n);
    mag_t ulps, error;
    mag_init(ulps);
    mag_init(error);
    for (slong i = 0; i < v.rows; i++)
        for (slong j = 0; j < n; j++)
            flat_set_ball(flat_fixed_at(v, i, j), ulps, arb_mat_entry(z, i, s->order[j]), -s->prec);
    apply(v, s);
    mag_add_ui(ulps, ulps, 5);
    mag_set_ui(error, 4 * (ulong) n);
    mag_sqrt(error, error);
    mag_mul(error, error, ulps);
    mag_mul(error, error, s->spread);
    mag_mul(error, error, s->spread);
    for (slong i = 0; i < v.rows; i++)
        for (slong j = 0; j < n; j++)
        {
            arb_ptr entry = arb_mat_entry(z, i, s->order[j]);
            arb_set_fmpz(entry, flat_fixed_at(v, i, j));
            arb_add_error_mag(entry, error);
            arb_mul_2exp_si(entry, entry, s->top - s->prec);
        }
    flat_fixed_free(&v);
    mag_clear(ulps);
    mag_clear(error);
}

/* Replaces the rows of z by their images, and sets `error` >= the distance of that map from the
 * root of the factored matrix. */
static bool apply_root(arb_mat_t z, mag_t error, root *s)
{
    mag_t size;
    mag_init(size);
    mag_init(s->spread);
    flat_rotation_init(&s->rotation, &s->factor);
    s->stretch_bits = s->prec / 2 + 8;
    s->stretch = flat_alloc(s->m, sizeof(double));
    s->fixed_stretch = _fmpz_vec_init(s->m);

    bool found = approx_rotate(s) && choose_stretches(s) && find_correction(error, s);
    if (found)
    {
        bound_factor_error(size, s);
        mag_addmul(size, error, s->spread);
        mag_mul_2exp_si(error, size, s->top + 1);
        enclose_images(z, s);
    }

    _fmpz_vec_clear(s->fixed_stretch, s->m);
    flint_free(s->stretch);
    flat_rotation_clear(&s->rotation);
    mag_clear(s->spread);
    mag_clear(size);
    return found;
}

bool flat_balls_root_times(arb_mat_t z, const arb_mat_t k, slong prec)
{
    slong n = arb_mat_nrows(k), count = arb_mat_nrows(z), *order = flat_alloc(n, sizeof(slong));
    root s = {.order = order, .prec = FLINT_MAX(prec, FLINT_BITS)};
    flat_cholesky c;
    flat_cholesky_init(&c, n);
    /* The rotation's errors grow like n^2, so the factor's may too. */
    bool found = flat_cholesky_set(&c, k, 2 * (s.prec - (slong) FLINT_BIT_COUNT((ulong) n)));
    if (found)
        flat_cholesky_run(&c, n, true);
    factor_positive_part(&s.factor, order, &c, s.prec);
    flat_cholesky_clear(&c);
    s.m = s.factor.l.columns;

    mag_ptr lengths = _mag_vec_init(count + 2), error = lengths + count, size = error + 1;
    for (slong cell = 0; cell < count * n; cell++)
    {
        arb_get_mag(size, arb_mat_entry(z, cell / n, cell % n));
        mag_hypot(lengths + cell / n, lengths + cell / n, size);
    }
    if (s.m == 0)
        arb_mat_zero(z);
    else
        found = apply_root(z, error, &s);
    /* For semidefinite A and B, |sqrt A - sqrt B| <= sqrt |A - B|. */
    mag_sqrt(size, s.factor.absolute);
    mag_add(error, error, size);
    for (slong cell = 0; cell < count * n; cell++)
        mag_addmul(arb_radref(arb_mat_entry(z, cell / n, cell % n)), error, lengths + cell / n);
    _mag_vec_clear(lengths, count + 2);
    flat_factor_clear(&s.factor);
    flint_free(order);
    return found;
}
