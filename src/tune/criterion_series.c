/* The likelihood of a flat Gaussian kernel with little noise, from the monomials of
 * kernel/taylor.h. With Psi their weighted values over the roots of the noise, it is a problem of
 * least squares in [Psi; I]. That has only the root of K's condition number, so long doubles reach
 * where K needs three times their bits. */
#include <float.h>
#include <math.h>

#include "core/cancel.h"
#include "core/support.h"
#include "kernel/taylor.h"
#include "tune/criterion.h"

static constexpr int PREC = 96;
/* Monomials are left out if they are this many bits below the noise. */
static constexpr int DEPTH = 44;
static constexpr int MOST_MONOMIALS = 400;
static constexpr double MOST_ERROR = 1e-5;
/* The relative step of the central differences that give the gradient. */
static constexpr double STEP = 1e-4;

typedef struct
{
    const flat_criterion *c;
    flat_kernel kernel; /* its values are theta */
    flat_taylor taylor;
    slong width;          /* the monomials, the trend and y */
    long double *columns; /* their values at the points */
} series;

/* Overwrites x. */
static long double approx_long(arb_t x)
{
    arf_t high;
    arf_init(high);
    double value = arf_get_d(arb_midref(x), ARF_RND_NEAR);
    arf_set_d(high, value);
    arb_sub_arf(x, x, high, PREC);
    arf_clear(high);
    return (long double) value + arf_get_d(arb_midref(x), ARF_RND_NEAR);
}

static double noise_at(const series *s, slong i)
{
    return s->c->noise ? fmpq_get_d(s->c->noise + i) : s->kernel.values[s->c->count - 1];
}

static bool choose_monomials(series *s)
{
    const flat_criterion *c = s->c;
    flat_taylor *t = &s->taylor;
    if (!flat_taylor_init(t, &s->kernel, c->points, c->eps, 1, false) || !t->gaussian)
        return false;
    double least = INFINITY;
    arb_t top;
    arb_init(top);
    for (slong i = 0; i < c->n; i++)
        least = fmin(least, noise_at(s, i));
    flat_taylor_envelope(top, t, &(flat_points){1, c->points->dim, t->centre}, PREC);
    double depth = 2 * flat_ball_approx_log2(top) + log2(c->amplitude / least) + DEPTH;
    arb_clear(top);
    return fabs(depth) < 1000 &&
           flat_taylor_extend(t, (slong) depth, 1, FLINT_MIN(c->n, MOST_MONOMIALS));
}

static void fill_columns(series *s, const fmpq *y)
{
    const flat_criterion *c = s->c;
    slong n = c->n, count = s->taylor.count;
    flat_fixed v = flat_fixed_new(n, count);
    arb_t value;
    arb_init(value);
    s->width = count + c->monomials.count + 1;
    s->columns = flat_alloc(s->width * n, sizeof(long double));
    flat_taylor_monomials(v, &s->taylor, c->points, PREC);
    for (slong cell = 0; cell < s->width * n; cell++)
    {
        slong k = cell / n, i = cell % n;
        if (k == s->width - 1)
            arb_set_fmpq(value, y + i, PREC);
        else if (k >= count)
            arb_set_d(value, c->basis[cell - count * n]);
        else
        {
            arb_set_fmpz(value, flat_fixed_at(v, i, k));
            arb_mul_2exp_si(value, value, -PREC);
        }
        s->columns[cell] = approx_long(value);
    }
    flat_fixed_free(&v);
    arb_clear(value);
}

/* Fills the columns of a, which have a further row for each monomial. Returns log det of the noise.
 */
static long double assemble(long double *a, const series *s)
{
    slong n = s->c->n, count = s->taylor.count, height = n + count;
    long double logdet = 0, *roots = flat_alloc(count, sizeof(long double));
    arb_ptr envelope = flat_balls_new(n);
    flat_weights weights;
    flat_weights_init(&weights, &s->taylor, PREC);
    flat_taylor_envelope(envelope, &s->taylor, s->c->points, PREC);
    for (slong k = 0; k < count; k++)
    {
        roots[k] = approx_long(weights.root + k) * sqrtl(s->c->amplitude);
        a[k * height + n + k] = 1;
    }
    for (slong i = 0; i < n; i++)
    {
        long double noise = noise_at(s, i), scale = 1 / sqrtl(noise), g = approx_long(envelope + i);
        logdet += logl(noise);
        for (slong k = 0; k < s->width; k++)
            a[k * height + i] = s->columns[k * n + i] * scale * (k < count ? g * roots[k] : 1);
    }
    flat_weights_clear(&weights);
    flat_balls_free(envelope, n);
    flint_free(roots);
    return logdet;
}

static long double dot(const long double *x, const long double *y, slong length)
{
    long double sum = 0;
    for (slong i = 0; i < length; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Modified Gram-Schmidt, which is stable for least squares. Sets `squares` to those of the diagonal
 * of R, and returns about how far rounding moves the sum of their logarithms. */
static long double orthogonalise(long double *squares, long double *a, const series *s)
{
    slong n = s->c->n, height = n + s->taylor.count;
    long double error = 0;
    for (slong k = 0; k < s->width; k++)
        squares[k] = dot(a + k * height, a + k * height, height);
    for (slong k = 0; k < s->width && !flat_cancelled(); k++)
    {
        const long double *q = a + k * height;
        slong length = FLINT_MIN(n + k + 1, height);
        long double before = squares[k];
        squares[k] = dot(q, q, length);
        error += LDBL_EPSILON * sqrtl(before / squares[k]);
        for (long double *x = a + (k + 1) * height; x < a + s->width * height; x += height)
        {
            long double along = dot(q, x, length) / squares[k];
            for (slong i = 0; i < length; i++)
                x[i] -= along * q[i];
        }
    }
    return error;
}

/* NaN if it cannot be trusted. A large score is far from the optimum, and its error may be large.
 */
static double value_at(double *scale, const series *s)
{
    const flat_criterion *c = s->c;
    slong count = s->taylor.count, freedom = flat_criterion_freedom(c);
    long double *a = flat_alloc(s->width * (c->n + count + 1), sizeof(long double)),
                *squares = a + s->width * (c->n + count);
    long double logdet = assemble(a, s), error = orthogonalise(squares, a, s);
    long double quadratic = squares[s->width - 1];
    for (slong k = 0; k < (c->profile ? count : s->width - 1); k++)
        logdet += logl(squares[k]);
    flint_free(a);
    *scale = (double) quadratic / (double) freedom;
    return error < MOST_ERROR
               ? ((double) (quadratic + logdet) + (double) freedom * log(2 * M_PI)) / 2
               : NAN;
}

/* The monomials stay the same, so the score is smooth in theta. */
static double value_nearby(const void *context, const double *theta)
{
    series moved = *(const series *) context;
    double scale;
    moved.kernel.values = theta;
    moved.taylor.kernel = &moved.kernel;
    return value_at(&scale, &moved);
}

bool flat_score_by_series(flat_score *score, double *gradient, const flat_criterion *c,
                          const fmpq *y, const double *theta)
{
    series s = {c, .kernel = *c->kernel};
    s.kernel.values = theta;
    bool good = choose_monomials(&s) && !c->loo;
    if (good)
    {
        fill_columns(&s, y);
        flat_differences steps = {value_nearby, &s, STEP, NAN};
        score->value = value_at(&score->scale, &s);
        good = isfinite(score->value) &&
               (!gradient || flat_approx_slopes(gradient, &steps, theta, c->count)) &&
               !flat_cancelled();
    }
    score->bits = good ? LDBL_MANT_DIG : score->bits;
    flat_taylor_clear(&s.taylor);
    flint_free(s.columns);
    return good;
}
