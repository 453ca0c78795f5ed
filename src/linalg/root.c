/* The symmetric root of a semidefinite matrix times a few vectors. docs/certificate.md proves the
 * bound. A rough rotation writes the matrix as Q D N^-1 D Q^T, with A = Q^T Q and N near I. Its
 * root is Q D T Q^T, where T D^-1 is symmetric and T A T^T = N^-1. T is near I too, so finding it
 * takes only products of small numbers, and no gap between eigenvalues. */
#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/balls.h"
#include "linalg/rotation.h"

/* Up to here a rotation in doubles is close enough. */
#define BITS_FROM_DOUBLES 150
#define STRETCH_BITS 56
/* The proof needs A, N and T within 2^this of I. */
#define NEARNESS (-4)

/* Q is the rotation's q with column j times stretch_j, and D_j = 2^scale_j / stretch_j. */
typedef struct
{
    flat_factor factor;
    flat_rotation rotation;
    slong m, prec;
    double *stretch;
    fmpz *fixed_stretch; /* exactly that, with STRETCH_BITS fraction bits */
    mag_t spread;        /* >= each stretch and its inverse */
    slong top;           /* >= each scale, of the rotation and of the factor */

    flat_fixed a, b, c, t; /* A, N, N^-1 and T, each less I */
    flat_fixed z;          /* symmetric: T_ij = stretch_i z_ij 2^min(scale_j - scale_i, 0) */
    flat_fixed residual;   /* the lower triangle of N^-1 - T A T^T */
    flat_fixed change;     /* of t in the last step */
} root;

/* Negative pivots are rounding errors. They go into the factor's error, with all that follow. */
static void factor_positive_part(flat_factor *f, flat_cholesky *c, slong prec)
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
    flat_factor_init_cholesky(f, c, prec);
    mag_clear(size);
}

/* Leaves a rotation that is good to a third of the bits or more, and measured to all of them. */
static bool approx_rotate(root *s)
{
    const flat_factor *f = &s->factor;
    bool found;
    if (s->prec <= BITS_FROM_DOUBLES)
        found = flat_rotation_approx_start(&s->rotation, f);
    else
    {
        flat_factor rough = *f;
        rough.prec = FLINT_MIN(flat_rotation_precision(f->l.rows, s->prec / 3 + 16), s->prec);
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
        flat_set_double(s->fixed_stretch + j, 1 / sqrt(square), STRETCH_BITS);
        s->stretch[j] = flat_approx_double(s->fixed_stretch + j, -STRETCH_BITS);
        spread = fmax(spread, fmax(s->stretch[j], 1 / s->stretch[j]));
        s->top = FLINT_MAX(s->top, FLINT_MAX(s->rotation.scale[j], s->factor.scale[j]));
    }
    mag_set_d(s->spread, 1.001 * spread);
    return true;
}

static void subtract_one(fmpz_t x, slong prec)
{
    fmpz_t one;
    fmpz_init(one);
    fmpz_one_2exp(one, (ulong) prec);
    fmpz_sub(x, x, one);
    fmpz_clear(one);
}

/* Sets t_ij from z, to an ulp, and notes the change. */
static void derive_entry(const root *s, slong i, slong j)
{
    fmpz *t = flat_fixed_at(s->t, i, j), *change = flat_fixed_at(s->change, i, j);
    slong gap = s->rotation.scale[j] - s->rotation.scale[i];
    fmpz_mul(change, flat_fixed_at(s->z, FLINT_MAX(i, j), FLINT_MIN(i, j)), s->fixed_stretch + i);
    flat_shift(change, change, FLINT_MIN(gap, 0) - STRETCH_BITS);
    if (i == j)
        subtract_one(change, s->prec);
    fmpz_swap(t, change);
    fmpz_sub(change, t, change);
}

/* Starts from T = I and N^-1 = 2 I - N. */
static void start_row(void *context, slong i)
{
    const root *s = context;
    fmpz_t entry;
    fmpz_init(entry);
    for (slong j = 0; j < s->m; j++)
    {
        slong high = FLINT_MAX(i, j), low = FLINT_MIN(i, j);
        fmpz *a = flat_fixed_at(s->a, i, j), *b = flat_fixed_at(s->b, i, j);
        fmpz_mul(entry, flat_fixed_at(s->rotation.gram, high, low), s->fixed_stretch + i);
        fmpz_mul(entry, entry, s->fixed_stretch + j);
        flat_shift(a, entry, -2 * STRETCH_BITS);
        fmpz_set(b, flat_fixed_at(s->rotation.metric, high, low));
        if (i == j)
        {
            subtract_one(a, s->prec);
            subtract_one(b, s->prec);
        }
        fmpz_neg(flat_fixed_at(s->c, i, j), b);
        if (j <= i)
            fmpz_sub(flat_fixed_at(s->residual, i, j), flat_fixed_at(s->c, i, j), a);
    }
    fmpz_one_2exp(entry, (ulong) (s->prec + STRETCH_BITS));
    fmpz_tdiv_q(flat_fixed_at(s->z, i, i), entry, s->fixed_stretch + i);
    fmpz_clear(entry);
}

/* T D^-1 moves by R_ij / (D_i + D_j), which clears the residual R to first order. What is left of
 * that order stays in R. */
static void correct_row(void *context, slong i)
{
    const root *s = context;
    const slong *scale = s->rotation.scale;
    fmpz_t step;
    fmpz_init(step);
    for (slong j = 0; j <= i; j++)
    {
        fmpz *residual = flat_fixed_at(s->residual, i, j), *z = flat_fixed_at(s->z, i, j);
        slong large = scale[i] >= scale[j] ? i : j, small = i + j - large,
              bits = flat_bits(residual);
        double sum = s->stretch[small] +
                     ldexp(s->stretch[large], (int) FLINT_MAX(scale[small] - scale[large], -99));
        flat_set_double(step, flat_approx_double(residual, -bits) / sum, bits);
        fmpz_add(z, z, step);
        derive_entry(s, i, j);
        if (j < i)
            derive_entry(s, j, i);
        fmpz_sub(residual, residual, flat_fixed_at(s->change, i, j));
        fmpz_sub(residual, residual, flat_fixed_at(s->change, j, i));
    }
    fmpz_clear(step);
}

/* res = x + y, entry by entry. */
static void add(flat_fixed res, flat_fixed x, flat_fixed y)
{
    for (slong i = 0; i < res.rows; i++)
        for (slong j = 0; j < res.columns; j++)
            fmpz_add(flat_fixed_at(res, i, j), flat_fixed_at(x, i, j), flat_fixed_at(y, i, j));
}

/* Improves c to -b - b c, and finds the residual from u = T A - I. */
static void measure(const root *s)
{
    flat_fixed u = s->change, r = s->residual;
    flat_fixed_mul(r, s->b, s->c, (flat_product){.shift = s->prec, .lower = true});
    add(u, s->t, s->a);
    flat_fixed_mul(u, s->t, s->a, (flat_product){.shift = s->prec, .accumulate = 1});
    for (slong i = 0; i < s->m; i++)
        for (slong j = 0; j <= i; j++)
        {
            fmpz *entry = flat_fixed_at(r, i, j);
            fmpz_add(entry, entry, flat_fixed_at(s->b, i, j));
            fmpz_neg(entry, entry);
            fmpz_set(flat_fixed_at(s->c, i, j), entry);
            fmpz_set(flat_fixed_at(s->c, j, i), entry);
            fmpz_sub(entry, entry, flat_fixed_at(u, i, j));
            fmpz_sub(entry, entry, flat_fixed_at(s->t, j, i));
        }
    flat_fixed_mul(r, u, s->t, (flat_product){.shift = s->prec, .lower = true, .accumulate = -1});
}

/* Finds T, and a bound on |N^-1 - T A T^T|. False if one of the matrices is not near I. */
static bool find_correction(mag_t bound, root *s)
{
    mag_ptr b = _mag_vec_init(7), ab = b + 1, t = b + 2, lag = b + 3, floor = b + 4, size = b + 5,
            before = b + 6;
    flat_parallel_for(start_row, s, s->m, 150 * (double) s->m);
    flat_fixed_norm(ab, s->a, -s->prec);
    flat_fixed_norm(b, s->b, -s->prec);
    mag_max(ab, ab, b);
    mag_mul(floor, s->spread, s->spread);
    mag_add_ui(floor, floor, 12);
    mag_mul_ui(floor, floor, 4 * (ulong) s->m);
    mag_mul_2exp_si(floor, floor, -s->prec);
    mag_mul(lag, b, b);
    mag_inf(bound);
    for (bool more = true; more;)
    {
        /* With its first norm for t, `size` bounds u / 2. */
        mag_add(size, ab, t);
        mag_mul_2exp_si(lag, lag, 1);
        mag_swap(before, bound);
        flat_parallel_for(correct_row, s, s->m, 100 * (double) s->m);
        flat_fixed_norm(bound, s->change, -s->prec);
        mag_add(size, size, bound);
        mag_mul(size, size, bound);
        flat_fixed_norm(bound, s->residual, 1 - s->prec);
        mag_mul_2exp_si(size, size, 2);
        mag_add(bound, bound, size);
        mag_add(bound, bound, lag);
        mag_max(size, t, ab);
        flat_fixed_norm(t, s->t, -s->prec);
        mag_max(size, size, t);
        mag_add(size, size, floor);
        if (mag_cmp_2exp_si(size, NEARNESS) > 0 || flat_cancelled())
            mag_inf(bound);
        mag_mul_2exp_si(before, before, -2);
        more = mag_cmp(bound, floor) > 0 && mag_cmp(bound, before) < 0;
        if (more)
            measure(s);
        mag_mul(lag, lag, b);
    }
    mag_add(bound, bound, floor);
    _mag_vec_clear(b, 7);
    return mag_cmp_2exp_si(bound, NEARNESS) <= 0;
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
        flat_shift(entry, entry, -STRETCH_BITS);
    }
    flat_fixed_mul(second, first, s->t, (flat_product){.shift = s->prec});
    add(second, second, first);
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
            flat_set_ball(flat_fixed_at(v, i, j), ulps, arb_mat_entry(z, i, j), -s->prec);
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
            arb_ptr entry = arb_mat_entry(z, i, j);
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
    flat_fixed *const squares[] = {&s->a, &s->b, &s->c, &s->t, &s->z, &s->residual, &s->change};
    const size_t count = sizeof squares / sizeof *squares;
    mag_t size;
    mag_init(size);
    mag_init(s->spread);
    flat_rotation_init(&s->rotation, &s->factor);
    s->stretch = flat_alloc(s->m, sizeof(double));
    s->fixed_stretch = _fmpz_vec_init(s->m);
    for (size_t k = 0; k < count; k++)
        *squares[k] = flat_fixed_new(s->m, s->m);
    bool found = approx_rotate(s) && choose_stretches(s) && find_correction(error, s);
    if (found)
    {
        bound_factor_error(size, s);
        mag_addmul(size, error, s->spread);
        mag_mul_2exp_si(error, size, s->top + 1);
        enclose_images(z, s);
    }
    for (size_t k = 0; k < count; k++)
        flat_fixed_free(squares[k]);
    _fmpz_vec_clear(s->fixed_stretch, s->m);
    flint_free(s->stretch);
    flat_rotation_clear(&s->rotation);
    mag_clear(s->spread);
    mag_clear(size);
    return found;
}

bool flat_balls_root_times(arb_mat_t z, const arb_mat_t k, slong prec)
{
    slong n = arb_mat_nrows(k), count = arb_mat_nrows(z);
    root s = {.prec = FLINT_MAX(prec, FLINT_BITS)};
    flat_cholesky c;
    flat_cholesky_init(&c, n);
    bool found = flat_cholesky_set(&c, k, 2 * s.prec);
    if (found)
        flat_cholesky_run(&c, n, true);
    factor_positive_part(&s.factor, &c, s.prec);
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
    return found;
}
