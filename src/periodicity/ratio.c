/* The periodicity ratio, without sampling. 1 / |f|^2 is the integral of exp(-t |f|^2) over t, and
 * that weight acts on the normal law as observing f = 0 with noise 1 / (2 t) does. */
#include <math.h>
#include <string.h>

#include "core/blas.h"
#include "core/support.h"
#include "periodicity/model.h"
#include "points/points.h"

/* The grid has a few points for each cycle of the highest harmonic, within these bounds. */
static constexpr int LEAST_GRID = 24;
static constexpr int MOST_GRID = 1009;
static constexpr int POINTS_PER_CYCLE = 3;

/* The trapezoidal rule in log t. The integrand is analytic within pi / 2 of the axis, so the error
 * is about exp(-pi^2 / STEP). */
static constexpr double STEP = 0.5;
#define FIRST_LOG (-18.0)
static constexpr double LAST_LOG = 36.0;
/* The weight falls from its peak at t = 1 / E|f|^2, and the sum stops where it is this small. */
static constexpr double NEGLIGIBLE = 1e-10;

void flat_ratio_grid_init(flat_ratio_grid *g, const flat_split_model *model, double period)
{
    flat_points grid;
    fmpq_t length;
    fmpq_init(length);
    fmpq_sub(length, model->window + 1, model->window);
    double wanted =
        POINTS_PER_CYCLE * (double) model->harmonics * fmpq_get_d(length) / period + 0.999;
    slong m = (slong) fmin(fmax(wanted, LEAST_GRID), MOST_GRID);
    flat_points_init(&grid, m, 1);
    for (slong i = 0; i < m; i++)
    {
        fmpq_set_si(grid.x + i, 2 * i + 1, 2 * (ulong) m);
        fmpq_mul(grid.x + i, grid.x + i, length);
        fmpq_add(grid.x + i, grid.x + i, model->window);
    }
    g->model = model;
    flat_points_join(&g->points, model->times, &grid);
    flat_approx_plan_init(&g->plan, model->criterion.programs, &g->points, 1);
    flat_points_clear(&grid);
    fmpq_clear(length);
}

void flat_ratio_grid_clear(flat_ratio_grid *g)
{
    flat_approx_plan_clear(&g->plan);
    flat_points_clear(&g->points);
}

double flat_approx_mean_quotient(double *moments, slong m)
{
    int size = (int) m, stride = 2 * size;
    double *mean = moments, *joint = moments + stride, *vectors = joint + m * stride + m;
    double *values = flat_alloc(m * (m + 5), sizeof(double)), *along = values + m,
           *lengths = along + m;
    double *pull = lengths + m, *rest = pull + m, *turned = rest + m, trace = 0, total = 0, sum = 0;
    bool solved = flat_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', size, vectors, stride, values) == 0;
    /* Row i is the covariance of g with f's i-th principal component. */
    flat_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, size, size, size, 1, vectors, stride,
               joint + m * stride, stride, 0, turned, size);
    flat_dgemv(CblasRowMajor, CblasNoTrans, size, size, 1, vectors, stride, mean + m, 1, 0, along,
               1);
    for (slong i = 0; i < m; i++)
    {
        values[i] = fmax(values[i], 0);
        lengths[i] = flat_ddot(size, turned + i * m, 1, turned + i * m, 1);
        trace += joint[i * stride + i];
        total += values[i] + along[i] * along[i];
    }
    for (int node = 0; solved && node < (LAST_LOG - FIRST_LOG) / STEP; node++)
    {
        double t = exp(FIRST_LOG + STEP * node) / total, exponent = 0, product = 1, square = trace;
        for (slong i = 0; i < m; i++)
        {
            double shrink = 1 / (1 + 2 * t * values[i]);
            product *= shrink;
            exponent += t * shrink * along[i] * along[i];
            square -= 2 * t * shrink * lengths[i];
            pull[i] = 2 * t * shrink * along[i];
        }
        double weight = t * sqrt(product) * exp(-exponent);
        if (weight * total < NEGLIGIBLE && t * total > 1)
            break;
        memcpy(rest, mean, (size_t) m * sizeof(double));
        flat_dgemv(CblasRowMajor, CblasTrans, size, size, -1, turned, size, pull, 1, 1, rest, 1);
        sum += STEP * weight * (fmax(square, 0) + flat_ddot(size, rest, 1, rest, 1));
    }
    flint_free(values);
    return solved ? sum : NAN;
}

/* The full matrix of the periodic part, or of the sum. */
static double *kernel_matrix(const flat_ratio_grid *g, const double *theta, bool whole)
{
    slong size = g->points.count;
    double *k = flat_alloc(size * size, sizeof(double)), own[FLAT_SPLIT_PARAMETERS];
    flat_approx_state state;
    memcpy(own, theta, sizeof own);
    own[g->model->at.variance[FLAT_APERIODIC]] *= whole;
    flat_approx_state_init(&state, &g->plan, own);
    flat_approx_matrix(k, &state);
    flat_approx_state_clear(&state);
    for (slong i = 0; i < size; i++)
        for (slong j = 0; j < i; j++)
            k[j * size + i] = k[i * size + j];
    return k;
}

/* Subtracts from each of `count` vectors of m entries their mean. */
static void centre(double *x, slong count, slong stride, slong m, slong step)
{
    for (double *v = x; v < x + count * stride; v += stride)
    {
        double mean = 0;
        for (slong i = 0; i < m; i++)
            mean += v[i * step] / (double) m;
        for (slong i = 0; i < m; i++)
            v[i * step] -= mean;
    }
}

/* k[0] is the matrix of the periodic part g, and k[1] that of the sum f, on the times and then the
 * grid. The parts are independent, so g has the same covariance with f as with itself.
 *
 * Sets the rows of `cross` to the covariances with the data of g and then f, and `joint` to the
 * prior covariance of the two. Both are taken about their means over the grid, where the trend's
 * constant drops out. */
static void fill_prior(double *cross, double *joint, double *const *k, slong n, slong m)
{
    for (slong i = 0; i < 2 * m; i++)
    {
        const double *rows[] = {k[0] + (n + i % m) * (n + m), k[i >= m] + (n + i % m) * (n + m)};
        memcpy(cross + i * n, rows[1], (size_t) n * sizeof(double));
        for (int half = 0; half < 2; half++)
            memcpy(joint + (2 * i + half) * m, rows[half] + n, (size_t) m * sizeof(double));
    }
    centre(joint, 4 * m, m, m, 1);
    for (slong half = 0; half < 2; half++)
    {
        centre(cross + half * m * n, n, 1, m, n);
        centre(joint + half * 2 * m * m, 2 * m, 1, m, 2 * m);
    }
}

double flat_approx_ratio(const flat_ratio_grid *g, const fmpq *y, const double *theta)
{
    const flat_criterion *c = &g->model->criterion;
    slong n = c->n, m = g->points.count - n;
    double *k[] = {kernel_matrix(g, theta, false), kernel_matrix(g, theta, true)}, logdet,
           ratio = NAN;
    double *p = flat_alloc(n * (n + 4 * m + 1), sizeof(double)), *cross = p + n * n;
    double *weights = cross + 2 * m * n, *data = weights + 2 * m * n;
    double *moments = flat_alloc(2 * m * (2 * m + 1), sizeof(double)), *joint = moments + 2 * m;
    for (slong i = 0; i < n; i++)
    {
        memcpy(p + i * n, k[1] + i * (n + m), (size_t) n * sizeof(double));
        p[i * n + i] += c->noise ? fmpq_get_d(c->noise + i) : theta[c->count - 1];
    }
    if (flat_criterion_approx_invert(p, &logdet, c))
    {
        int rows = 2 * (int) m, columns = (int) n;
        fill_prior(cross, joint, k, n, m);
        flat_criterion_approx_data(data, c, y);
        flat_dsymm(CblasRowMajor, CblasRight, CblasLower, rows, columns, 1, p, columns, cross,
                   columns, 0, weights, columns);
        flat_dgemv(CblasRowMajor, CblasNoTrans, rows, columns, 1, weights, columns, data, 1, 0,
                   moments, 1);
        flat_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, rows, columns, -1, weights,
                   columns, cross, columns, 1, joint, rows);
        ratio = flat_approx_mean_quotient(moments, m);
    }
    flint_free(k[0]);
    flint_free(k[1]);
    flint_free(p);
    flint_free(moments);
    return ratio;
}
