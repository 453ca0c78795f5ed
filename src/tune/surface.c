#include "tune/surface.h"

#include <float.h>
#include <math.h>

#include "core/blas.h"
#include "core/support.h"

/* The error in a log likelihood up to which doubles are used. */
#define DOUBLES_TOLERANCE 1e-5

void flat_surface_init(flat_surface *s)
{
    slong n = s->n = s->points->count, dim = s->points->dim;
    s->count = s->kernel->parameter_count + !s->noise;
    s->amplitude = exp2(-fmpq_get_d(s->p) * flat_rational_approx_log2(s->eps));
    for (int derived = 0; derived < 2; derived++)
    {
        flat_program_init(s->programs + derived, s->kernel, dim);
        if (derived)
            flat_program_derive(s->programs + derived, s->kernel->parameter_count);
        flat_approx_plan_init(s->plans + derived, s->programs + derived, s->points,
                              fmpq_get_d(s->eps));
    }
    s->monomials = (flat_monomials){0};
    if (s->trend > 0)
        flat_monomials_init(&s->monomials, dim, s->trend - 1);
    flat_points_init(&s->centred, n, dim);
    for (slong i = 0; i < n * dim; i++)
        fmpq_sub(s->centred.x + i, s->points->x + i, flat_points_at(s->points, n / 2) + i % dim);
    s->basis = flat_alloc(s->monomials.count * n, sizeof(double));
    fmpq_t value;
    fmpq_init(value);
    for (slong cell = 0; cell < s->monomials.count * n; cell++)
    {
        flat_monomial_value(value, flat_monomial_at(&s->monomials, cell / n),
                            flat_points_at(&s->centred, cell % n), dim);
        s->basis[cell] = fmpq_get_d(value);
    }
    fmpq_clear(value);
}

void flat_surface_clear(flat_surface *s)
{
    for (int derived = 0; derived < 2; derived++)
    {
        flat_approx_plan_clear(s->plans + derived);
        flat_program_clear(s->programs + derived);
    }
    flat_monomials_clear(&s->monomials);
    flat_points_clear(&s->centred);
    flint_free(s->basis);
}

void flat_surface_approx_data(double *res, const flat_surface *s, const fmpq *y)
{
    fmpq_t value;
    fmpq_init(value);
    for (slong i = 0; i < s->n; i++)
    {
        fmpq_sub(value, y + i, s->trend > 0 ? y : &(fmpq){0, 1});
        res[i] = fmpq_get_d(value);
    }
    fmpq_clear(value);
}

/* A lower triangle by rows is an upper one to LAPACK. */
bool flat_surface_approx_invert(double *k, double *logdet, const flat_surface *s)
{
    int n = (int) s->n;
    bool definite = flat_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, k, n) == 0;
    *logdet = 0;
    for (slong i = 0; definite && i < n; i++)
        *logdet += 2 * log(k[i * n + i]);
    definite = definite && flat_dpotri_work(LAPACK_COL_MAJOR, 'U', n, k, n) == 0;
    double *image = flat_alloc(n, sizeof(double));
    for (const double *v = s->basis; definite && v < s->basis + s->monomials.count * n; v += n)
    {
        flat_dsymv(CblasRowMajor, CblasLower, n, 1, k, n, v, 1, 0, image, 1);
        double pivot = flat_ddot(n, v, 1, image, 1);
        flat_dsyr(CblasRowMajor, CblasLower, n, -1 / pivot, image, 1, k, n);
        *logdet += log(pivot);
    }
    flint_free(image);
    return definite && isfinite(*logdet);
}

/* With a = P y, W = (P - a a^T) / 2. */
static void weigh_likelihood(double *p, const double *a, slong n)
{
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j <= i; j++)
            p[i * n + j] = (p[i * n + j] - a[i] * a[j]) / (i == j ? 2 : 1);
}

/* With the errors e_i = a_i / P_ii, half the differential of their sum of squares has
 * W = P diag(e_i^2 / P_ii) P - P (e_i / P_ii) a^T. */
static void weigh_errors(double *p, const double *a, slong n, double factor)
{
    double *scaled = flat_alloc(n * n, sizeof(double)), *v = flat_alloc(2 * n, sizeof(double)),
           *u = v + n;
    for (slong j = 0; j < n; j++)
    {
        double precision = p[j * n + j], root = a[j] / precision / sqrt(precision);
        v[j] = a[j] / precision / precision;
        for (slong i = 0; i < n; i++)
            scaled[j * n + i] = root * p[FLINT_MAX(i, j) * n + FLINT_MIN(i, j)];
    }
    int size = (int) n;
    flat_dsymv(CblasRowMajor, CblasLower, size, 1, p, size, v, 1, 0, u, 1);
    flat_dsyrk(CblasRowMajor, CblasLower, CblasTrans, size, size, 2 * factor, scaled, size, 0, p,
               size);
    flat_dsyr2(CblasRowMajor, CblasLower, size, -factor, u, 1, a, 1, p, size);
    for (slong i = 0; i < n; i++)
        p[i * n + i] /= 2;
    flint_free(scaled);
    flint_free(v);
}

static void find_gradient(double *gradient, const flat_surface *s, const double *weights,
                          const double *theta)
{
    flat_approx_state state;
    slong count = s->kernel->parameter_count;
    flat_approx_state_init(&state, s->plans + 1, theta);
    flat_approx_gradient(gradient, &state, weights, count);
    flat_approx_state_clear(&state);
    flat_dscal((int) count, s->amplitude, gradient, 1);
    if (s->noise)
        return;
    gradient[count] = 0;
    for (slong i = 0; i < s->n; i++)
        gradient[count] += weights[i * s->n + i];
}

/* Returns the largest diagonal entry. */
static double assemble(double *k, const flat_surface *s, const double *theta)
{
    flat_approx_state state;
    double largest = 0;
    flat_approx_state_init(&state, s->plans, theta);
    flat_approx_matrix(k, &state);
    flat_approx_state_clear(&state);
    for (slong i = 0, n = s->n; i < n; i++)
    {
        for (slong j = 0; j <= i; j++)
            k[i * n + j] *= s->amplitude;
        k[i * n + i] += s->noise ? fmpq_get_d(s->noise + i) : theta[s->count - 1];
        largest = fmax(largest, k[i * n + i]);
    }
    return largest;
}

bool flat_score_in_doubles(flat_score *score, double *gradient, const flat_surface *s,
                           const fmpq *y, const double *theta)
{
    slong n = s->n, freedom = n - s->monomials.count;
    double *p = flat_alloc(n * n, sizeof(double)), *data = flat_alloc(2 * n, sizeof(double)),
           *a = data + n;
    double largest = assemble(p, s, theta), logdet, trace = 0, squares = 0, standardised = 0;
    bool good = flat_surface_approx_invert(p, &logdet, s);
    flat_surface_approx_data(data, s, y);
    flat_dsymv(CblasRowMajor, CblasLower, (int) n, 1, p, (int) n, data, 1, 0, a, 1);
    for (slong i = 0; i < n; i++)
    {
        double error = a[i] / p[i * n + i];
        trace += p[i * n + i];
        squares += error * error;
        standardised += error * a[i];
    }
    double quadratic = flat_ddot((int) n, data, 1, a, 1);
    score->value = s->loo ? (double) n / 2 * log(squares / (double) n)
                          : (quadratic + logdet + (double) freedom * log(2 * M_PI)) / 2;
    score->scale = s->loo ? standardised / (double) n : quadratic / (double) freedom;
    /* Far from the optimum the value is large, and its error may be too. */
    double error = DBL_EPSILON * largest *
                   (trace + flat_ddot((int) n, a, 1, a, 1) / fmax(score->scale, 1e-300));
    good = good && isfinite(score->value) && error < DOUBLES_TOLERANCE;
    if (good && gradient)
    {
        if (s->loo)
            weigh_errors(p, a, n, (double) n / squares);
        else
            weigh_likelihood(p, a, n);
        find_gradient(gradient, s, p, theta);
        good = isfinite(flat_dasum((int) s->count, gradient, 1));
    }
    flint_free(p);
    flint_free(data);
    return good;
}

bool flat_surface_approx_score(flat_score *score, double *gradient, const flat_surface *s,
                               const fmpq *y, const double *theta)
{
    if (score->bits < 0 || !flat_score_in_doubles(score, gradient, s, y, theta))
        return flat_score_in_balls(score, gradient, s, y, theta);
    score->bits = DBL_MANT_DIG;
    return true;
}
