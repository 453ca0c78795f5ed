/* The score in doubles for many rows and a smooth kernel, from a pivoted Cholesky factor. With Psi
 * that factor and the monomials, over the roots of the noise T, and A = Psi^T Psi + diag(I, 0),
 *
 *     P = T^(-1/2) (I - Psi A^-1 Psi^T) T^(-1/2).
 */
#include <math.h>
#include <string.h>

#include "core/blas.h"
#include "core/cancel.h"
#include "core/support.h"
#include "kernel/estimate.h"
#include "tune/criterion.h"

static constexpr int LEAST_ROWS = 1000;
static constexpr int ROWS_FOR_A_FEATURE = 8;
static constexpr int MOST_FEATURES = 600;
/* Of the largest variance. Below it a residual is mostly rounding error. */
#define RESIDUAL 0x1p-46
static constexpr double MOST_ERROR = 1e-4;
/* The relative step of the central differences that give the gradient. */
static constexpr double STEP = 1e-4;

bool flat_features_may_score(const flat_kernel *kernel, const flat_points *points)
{
    return points->count > LEAST_ROWS && flat_kernel_traits(kernel, points->dim).semidefinite &&
           flat_approx_is_smooth(kernel, points->dim);
}

typedef struct
{
    const flat_criterion *c;
    int n, rank, width;
    double *psi;   /* column after column */
    double *roots; /* 1 / sqrt(noise) */
    double largest;
} features;

static double *new_column(features *f)
{
    f->psi = flat_grow(f->psi, f->width, (size_t) f->n * sizeof(double));
    return f->psi + (slong) f->width++ * f->n;
}

static slong largest_of(const double *x, slong n)
{
    slong best = 0;
    for (slong i = 1; i < n; i++)
        best = x[i] > x[best] ? i : best;
    return best;
}

/* False if the rank is too high. */
static bool find_features(features *f, const double *theta)
{
    int n = f->n;
    double *left = flat_alloc(n, sizeof(double));
    flat_approx_state state;
    flat_approx_state_init(&state, f->c->plans + FLAT_PLAIN, theta);
    flat_approx_row(left, &state, FLAT_DIAGONAL);
    slong pivot = largest_of(left, n);
    f->largest = left[pivot];
    for (; left[pivot] > RESIDUAL * f->largest && !flat_cancelled() &&
           f->width < FLINT_MIN(n / ROWS_FOR_A_FEATURE, MOST_FEATURES);
         pivot = largest_of(left, n))
    {
        double *column = new_column(f), root = 1 / sqrt(left[pivot]);
        flat_approx_row(column, &state, pivot);
        if (f->width > 1)
            flat_dgemv(CblasColMajor, CblasNoTrans, n, f->width - 1, -1, f->psi, n, f->psi + pivot,
                       n, 1, column, 1);
        for (slong i = 0; i < n; i++)
        {
            column[i] *= root;
            left[i] -= column[i] * column[i];
        }
        left[pivot] = 0;
    }
    bool found = left[pivot] <= RESIDUAL * f->largest && f->width > 0;
    f->rank = f->width;
    flat_approx_state_clear(&state);
    flint_free(left);
    return found;
}

/* Adds the monomials, scales Psi, and returns log det T. */
static double add_trend_and_noise(features *f, const double *theta)
{
    const flat_criterion *c = f->c;
    double logdet = 0;
    for (slong k = 0; k < c->monomials.count; k++)
        memcpy(new_column(f), c->basis + k * f->n, (size_t) f->n * sizeof(double));
    for (slong i = 0; i < f->n; i++)
    {
        double noise = c->noise ? fmpq_get_d(c->noise + i) : theta[c->count - 1];
        f->roots[i] = 1 / sqrt(noise);
        logdet += log(noise);
    }
    for (slong k = 0; k < f->width; k++)
    {
        double *column = f->psi + k * f->n, size = k < f->rank ? sqrt(c->amplitude) : 1;
        for (slong i = 0; i < f->n; i++)
            column[i] *= size * f->roots[i];
    }
    return logdet;
}

/* With A = U^T U, replaces Psi by Psi U^-1, and adds log det A. The profile leaves the monomials
 * out of that. */
static bool whiten(features *f, double *logdet)
{
    int width = f->width;
    double *a = flat_alloc((slong) width * width, sizeof(double));
    flat_dsyrk(CblasColMajor, CblasUpper, CblasTrans, width, f->n, 1, f->psi, f->n, 0, a, width);
    for (slong k = 0; k < f->rank; k++)
        a[k * width + k] += 1;
    bool definite = isfinite(flat_dasum(width, a, width + 1)) &&
                    flat_dpotrf_work(LAPACK_COL_MAJOR, 'U', width, a, width) == 0;
    for (slong k = 0; definite && k < (f->c->profile ? f->rank : width); k++)
        *logdet += 2 * log(a[k * width + k]);
    if (definite)
        flat_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, f->n, width,
                   1, a, width, f->psi, f->n);
    flint_free(a);
    return definite;
}

/* Sets the weights P y and the diagonal of P. */
static void solve(double *weights, double *diagonal, const features *f, const double *data)
{
    int n = f->n;
    double *along = flat_alloc(f->width, sizeof(double));
    for (slong i = 0; i < n; i++)
        weights[i] = data[i] * f->roots[i];
    flat_dgemv(CblasColMajor, CblasTrans, n, f->width, 1, f->psi, n, weights, 1, 0, along, 1);
    flat_dgemv(CblasColMajor, CblasNoTrans, n, f->width, -1, f->psi, n, along, 1, 1, weights, 1);
    for (slong k = 0; k < f->width; k++)
        for (slong i = 0; i < n; i++)
            diagonal[i] += f->psi[k * n + i] * f->psi[k * n + i];
    for (slong i = 0; i < n; i++)
    {
        weights[i] *= f->roots[i];
        diagonal[i] = (1 - diagonal[i]) * f->roots[i] * f->roots[i];
    }
    flint_free(along);
}

static bool score_at(flat_score *score, const flat_criterion *c, const double *data,
                     const double *theta)
{
    double *roots = flat_alloc(3 * c->n, sizeof(double)), *weights = roots + c->n,
           *diagonal = weights + c->n;
    features f = {c, (int) c->n, .roots = roots};
    bool good = find_features(&f, theta);
    double logdet = good ? add_trend_and_noise(&f, theta) : 0;
    good = good && isfinite(logdet) && whiten(&f, &logdet);
    if (good)
    {
        solve(weights, diagonal, &f, data);
        double sensitivity =
            flat_criterion_approx_finish(score, c, data, weights, diagonal, 1, logdet);
        good = isfinite(score->value) &&
               RESIDUAL * f.largest * c->amplitude * sensitivity < MOST_ERROR;
    }
    flint_free(f.psi);
    flint_free(roots);
    return good;
}

typedef struct
{
    const flat_criterion *c;
    const double *data;
} step_job;

static double value_at(const void *context, const double *theta)
{
    const step_job *job = context;
    flat_score score;
    return score_at(&score, job->c, job->data, theta) ? score.value : NAN;
}

bool flat_score_by_features(flat_score *score, double *gradient, const flat_criterion *c,
                            const fmpq *y, const double *theta)
{
    double *data = flat_alloc(c->n, sizeof(double));
    flat_criterion_approx_data(data, c, y);
    flat_differences steps = {value_at, &(step_job){c, data}, STEP, NAN};
    bool good = score_at(score, c, data, theta) &&
                (!gradient || flat_approx_slopes(gradient, &steps, theta, c->count));
    flint_free(data);
    return good;
}
