/* The start of the rotation: one-sided Jacobi in doubles, hyperbolic between columns of opposite
 * sign. Each column carries its own exponent, since the grading is far past the range of doubles
 * and LAPACK's eigensolvers would lose the small eigenvalues. */
#include <math.h>

#include "core/blas.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/rotation.h"

static constexpr int MOST_SWEEPS = 60;
static constexpr int BLOCK = 16;
static constexpr int START_BITS = 60;
/* A sweep whose cosines were all below this leaves them near the rounding error. */
static constexpr double LAST_SWEEP_COSINE = 1e-9;
static constexpr double LEAST_COSINE = 1e-15;

/* Stands for the vector x stretch 2^exponent. */
typedef struct
{
    double *x;
    double stretch;
    slong exponent;
    double square; /* |x|^2 */
    int sign;
} column;

static double power_of_two(slong exponent)
{
    return ldexp(1, (int) FLINT_MAX(exponent, -1100));
}

static void normalise(column *c, int n)
{
    int shift;
    flat_dscal(n, c->stretch, c->x, 1);
    c->square = pow(frexp(flat_dnrm2(n, c->x, 1), &shift), 2);
    flat_dscal(n, ldexp(1, -shift), c->x, 1);
    c->stretch = 1;
    c->exponent += shift;
}

/* Makes two columns orthogonal by two shears, and returns the cosine that they had. */
static double rotate(column *big, column *small, int n)
{
    double dot = flat_ddot(n, big->x, 1, small->x, 1);
    double cosine = fabs(dot) / sqrt(big->square * small->square);
    if (!(cosine > LEAST_COSINE))
        return cosine;
    double ratio = small->stretch / big->stretch * power_of_two(small->exponent - big->exponent);
    double ratio2 = ratio * ratio, same = big->sign * small->sign;
    double h = big->square - same * ratio2 * small->square;
    double root = sqrt(h * h + 4 * same * dot * dot * ratio2);
    double shear = -2 * dot / (h + copysign(root, h)); /* the tangent over the ratio */
    double cos2 = 1 / (1 + same * shear * shear * ratio2);
    double back = -same * shear * ratio2 * cos2;

    flat_daxpy(n, shear, big->x, 1, small->x, 1);
    double before = small->square;
    small->square = (small->square + shear * dot) / cos2;
    if (small->square < 0.25 * before)
        small->square = flat_ddot(n, small->x, 1, small->x, 1);
    small->stretch *= sqrt(cos2);
    if (fabs(back) > 1e-30)
    {
        flat_daxpy(n, back, small->x, 1, big->x, 1);
        before = big->square;
        big->square = (big->square - same * shear * ratio2 * dot) * cos2;
        if (big->square < 0.25 * before)
            big->square = flat_ddot(n, big->x, 1, big->x, 1);
        big->stretch /= sqrt(cos2);
    }
    return cosine;
}

/* A sweep takes the pairs of blocks by the sum of their indices. Those with one sum share no
 * column, and each column meets the others in their order, so the result is that of the plain
 * double loop. */
typedef struct
{
    column *columns;
    slong count, sum, first;
    int n;
    double *worst; /* cosine, by the lower block; infinite if one was not finite */
} sweep_job;

static void rotate_blocks(void *context, slong offset)
{
    const sweep_job *job = context;
    column *columns = job->columns;
    slong low = job->first + offset, high = job->sum - low;
    double worst = job->worst[low];
    for (slong i = low * BLOCK; i < FLINT_MIN((low + 1) * BLOCK, job->count); i++)
        for (slong j = FLINT_MAX(high * BLOCK, i + 1);
             j < FLINT_MIN((high + 1) * BLOCK, job->count); j++)
        {
            bool ordered = columns[i].exponent >= columns[j].exponent;
            double cosine =
                rotate(columns + (ordered ? i : j), columns + (ordered ? j : i), job->n);
            worst = isfinite(cosine) ? fmax(worst, cosine) : INFINITY;
        }
    job->worst[low] = worst;
}

/* Returns the largest cosine, which is infinite after a failure. */
static double sweep_once(column *columns, slong count, int n)
{
    slong blocks = (count + BLOCK - 1) / BLOCK;
    sweep_job job = {columns, count, .n = n, .worst = flat_alloc(blocks, sizeof(double))};
    double worst = 0;
    for (; job.sum < 2 * blocks - 1 && isfinite(worst); job.sum++)
    {
        job.first = FLINT_MAX(job.sum - blocks + 1, 0);
        if (!flat_parallel_try(rotate_blocks, &job, job.sum / 2 + 1 - job.first,
                               BLOCK * BLOCK * (30 + 0.3 * n)))
            worst = INFINITY;
    }
    for (slong k = 0; k < blocks; k++)
        worst = fmax(worst, job.worst[k]);
    flint_free(job.worst);
    return worst;
}

static bool orthogonalise(column *columns, slong count, int n)
{
    double worst = 1;
    for (int sweep = 0; isfinite(worst); sweep++)
    {
        for (slong j = 0; j < count; j++)
            normalise(columns + j, n);
        if (worst < LAST_SWEEP_COSINE || sweep == MOST_SWEEPS)
            return true;
        worst = sweep_once(columns, count, n);
    }
    return false;
}

typedef struct
{
    flat_rotation *r;
    const flat_factor *f;
    const column *columns;
    const double *y, *projections;
} start_job;

/* Y = L^+ Q is accurate where it is the larger, and W = J G^T (G W) J / |G W|^2 elsewhere. */
static void store_column(void *context, slong j)
{
    const start_job *job = context;
    const flat_factor *f = job->f;
    for (slong i = 0; i < f->l.columns; i++)
    {
        slong gap = f->scale[i] - job->columns[j].exponent;
        double w = f->sign[i] * f->sign[j] * job->projections[j * f->l.columns + i] /
                   job->columns[j].square;
        if (gap >= 0)
            flat_set_double(flat_fixed_at(job->r->y, i, j), job->y[j * f->l.rows + i], START_BITS);
        else
            flat_set_double(flat_fixed_at(job->r->w, i, j), w, START_BITS + gap);
    }
}

bool flat_rotation_approx_start(flat_rotation *r, const flat_factor *f)
{
    int n = (int) f->l.rows, m = (int) f->l.columns;
    double *l = flat_alloc((slong) n * m, sizeof(double));
    double *q = flat_alloc((slong) n * m, sizeof(double));
    double *projections = flat_alloc((slong) m * m, sizeof(double));
    column *columns = flat_alloc(m, sizeof(column));
    for (slong j = 0; j < m; j++)
    {
        for (slong i = 0; i < n; i++)
            q[j * n + i] = l[j * n + i] = flat_approx_double(flat_fixed_at(f->l, i, j), -f->prec);
        columns[j] = (column){q + j * n, 1, f->scale[j], 0, f->sign[j]};
    }
    bool found = orthogonalise(columns, m, n);
    if (found)
    {
        flat_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, m, n, 1, l, n, q, n, 0, projections,
                   m);
        found = flat_dgels(LAPACK_COL_MAJOR, 'N', n, m, m, l, n, q, n) == 0 &&
                flat_dasum(n * m, q, 1) < 1e12;
    }
    if (found)
    {
        start_job job = {r, f, columns, q, projections};
        flat_parallel_for(store_column, &job, m, 30.0 * m);
        for (slong j = 0; j < m; j++)
            r->scale[j] = columns[j].exponent;
        r->prec = START_BITS;
    }
    flint_free(l);
    flint_free(q);
    flint_free(projections);
    flint_free(columns);
    return found;
}
