/* The score in doubles. */
#include "tune/criterion.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/blas.h"
#include "core/room.h"
#include "core/support.h"

/* The error in a log likelihood up to which doubles are used. */
static constexpr double DOUBLES_TOLERANCE = 1e-5;

flat_status flat_criterion_check_room(slong n, flat_error *err)
{
    return flat_check_room(128, 7 * (double) n * (double) n, err);
}

void flat_criterion_init(flat_criterion *c)
{
    slong n = c->n = c->points->count, dim = c->points->dim;
    c->count = c->kernel->parameter_count + !c->noise;
    c->by_features = flat_features_may_score(c->kernel, c->points);
    c->by_chain = flat_chain_may_score(c->kernel, c->points);
    c->dense = !c->by_features || flat_criterion_check_room(n, nullptr) == FLAT_OK;
    c->amplitude = exp2(-fmpq_get_d(c->p) * flat_rational_approx_log2(c->eps));
    for (int derived = FLAT_PLAIN; derived <= FLAT_DERIVED; derived++)
    {
        flat_program_init(c->programs + derived, c->kernel, dim);
        if (derived)
            flat_program_derive(c->programs + derived, c->kernel->parameter_count);
        flat_approx_plan_init(c->plans + derived, c->programs + derived, c->points,
                              fmpq_get_d(c->eps));
    }
    c->monomials = (flat_monomials){};
    if (c->trend > 0)
        flat_monomials_init(&c->monomials, dim, c->trend - 1);
    /* A shift changes no score, and spares doubles the cancellation in times such as years. */
    flat_points centred;
    flat_points_init(&centred, n, dim);
    for (slong i = 0; i < n * dim; i++)
        fmpq_sub(centred.x + i, c->points->x + i, flat_points_at(c->points, n / 2) + i % dim);
    c->basis = flat_alloc(c->monomials.count * n, sizeof(double));
    fmpq_t value;
    fmpq_init(value);
    for (slong cell = 0; cell < c->monomials.count * n; cell++)
    {
        flat_monomial_value(value, flat_monomial_at(&c->monomials, cell / n),
                            flat_points_at(&centred, cell % n), dim);
        c->basis[cell] = fmpq_get_d(value);
    }
    fmpq_clear(value);
    flat_points_clear(&centred);
}

void flat_criterion_clear(flat_criterion *c)
{
    for (int derived = FLAT_PLAIN; derived <= FLAT_DERIVED; derived++)
    {
        flat_approx_plan_clear(c->plans + derived);
        flat_program_clear(c->programs + derived);
    }
    flat_monomials_clear(&c->monomials);
    flint_free(c->basis);
}

void flat_criterion_approx_data(double *res, const flat_criterion *c, const fmpq *y)
{
    fmpq_t value;
    fmpq_init(value);
    for (slong i = 0; i < c->n; i++)
    {
        fmpq_sub(value, y + i, c->trend > 0 ? y : &(fmpq){0, 1});
        res[i] = fmpq_get_d(value);
    }
    fmpq_clear(value);
}

/* A lower triangle by rows is an upper one to LAPACK. */
static bool invert(double *k, double *logdet, int n)
{
    bool definite = flat_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, k, n) == 0;
    *logdet = 0;
    for (slong i = 0; definite && i < n; i++)
        *logdet += 2 * log(k[i * n + i]);
    return definite && flat_dpotri_work(LAPACK_COL_MAJOR, 'U', n, k, n) == 0;
}

/* A flat prior on a monomial v takes P v v^T P / (v^T P v) from P, and multiplies the determinant
 * by that pivot. */
static bool condition_on_trend(double *k, double *logdet, const flat_criterion *c)
{
    int n = (int) c->n;
    double *image = flat_alloc(n, sizeof(double));
    for (const double *v = c->basis; v < c->basis + c->monomials.count * n; v += n)
    {
        flat_dsymv(CblasRowMajor, CblasLower, n, 1, k, n, v, 1, 0, image, 1);
        double pivot = flat_ddot(n, v, 1, image, 1);
        flat_dsyr(CblasRowMajor, CblasLower, n, -1 / pivot, image, 1, k, n);
        *logdet += log(pivot);
    }
    flint_free(image);
    return isfinite(*logdet);
}

bool flat_criterion_approx_invert(double *k, double *logdet, const flat_criterion *c)
{
    return invert(k, logdet, (int) c->n) && condition_on_trend(k, logdet, c);
}

/* With a = P y, W = (P - a a^T) / 2. Only the lower triangle is summed, so here and below the
 * entries off the diagonal count twice. */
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

static void find_gradient(double *gradient, const flat_criterion *c, const double *weights,
                          const double *theta)
{
    flat_approx_state state;
    slong count = c->kernel->parameter_count;
    flat_approx_state_init(&state, c->plans + FLAT_DERIVED, theta);
    flat_approx_gradient(gradient, &state, weights, count);
    flat_approx_state_clear(&state);
    flat_dscal((int) count, c->amplitude, gradient, 1);
    if (c->noise)
        return;
    gradient[count] = 0;
    for (slong i = 0; i < c->n; i++)
        gradient[count] += weights[i * c->n + i];
}

/* Returns the largest diagonal entry. */
static double assemble(double *k, const flat_criterion *c, const double *theta)
{
    flat_approx_state state;
    double largest = 0;
    flat_approx_state_init(&state, c->plans + FLAT_PLAIN, theta);
    flat_approx_matrix(k, &state);
    flat_approx_state_clear(&state);
    for (slong i = 0, n = c->n; i < n; i++)
    {
        for (slong j = 0; j <= i; j++)
            k[i * n + j] *= c->amplitude;
        k[i * n + i] += c->noise ? fmpq_get_d(c->noise + i) : theta[c->count - 1];
        largest = fmax(largest, k[i * n + i]);
    }
    return largest;
}

static double squared_errors(const double *a, const double *diagonal, slong step, slong n)
{
    double squares = 0;
    for (slong i = 0; i < n; i++)
        squares += a[i] / diagonal[i * step] * (a[i] / diagonal[i * step]);
    return squares;
}

/* The score moves by trace P + |a|^2. The scale discounts the last: far from the optimum the value
 * is large, and its error may be. */
double flat_criterion_approx_finish(flat_score *score, const flat_criterion *c, const double *data,
                                    const double *a, const double *diagonal, slong step,
                                    double logdet)
{
    slong n = c->n, freedom = flat_criterion_freedom(c);
    double trace = 0, standardised = 0, quadratic = flat_ddot((int) n, data, 1, a, 1);
    for (slong i = 0; i < n; i++)
    {
        trace += diagonal[i * step];
        standardised += a[i] / diagonal[i * step] * a[i];
    }
    score->value = c->loo ? (double) n / 2 * log(squared_errors(a, diagonal, step, n) / (double) n)
                          : (quadratic + logdet + (double) freedom * log(2 * M_PI)) / 2;
    score->scale = c->loo ? standardised / (double) n : quadratic / (double) freedom;
    return trace + flat_ddot((int) n, a, 1, a, 1) / fmax(score->scale, 1e-300);
}

bool flat_score_in_doubles(flat_score *score, double *gradient, const flat_criterion *c,
                           const fmpq *y, const double *theta)
{
    slong n = c->n;
    double *p = flat_alloc(n * n, sizeof(double)), *data = flat_alloc(2 * n, sizeof(double)),
           *a = data + n;
    double largest = assemble(p, c, theta), logdet;
    bool good = invert(p, &logdet, (int) n);
    /* The profile takes only its weights from P. */
    double *conditioned =
        c->profile ? memcpy(flat_alloc(n * n, sizeof *p), p, (size_t) (n * n) * sizeof *p) : p;
    good = good && condition_on_trend(conditioned, c->profile ? &(double){0} : &logdet, c);
    flat_criterion_approx_data(data, c, y);
    flat_dsymv(CblasRowMajor, CblasLower, (int) n, 1, conditioned, (int) n, data, 1, 0, a, 1);
    if (c->profile)
        flint_free(conditioned);
    double error =
        DBL_EPSILON * largest * flat_criterion_approx_finish(score, c, data, a, p, n + 1, logdet);
    good = good && isfinite(score->value) && error < DOUBLES_TOLERANCE;
    if (good && gradient)
    {
        if (c->loo)
            weigh_errors(p, a, n, (double) n / squared_errors(a, p, n + 1, n));
        else
            weigh_likelihood(p, a, n);
        find_gradient(gradient, c, p, theta);
        good = isfinite(flat_dasum((int) c->count, gradient, 1));
    }
    flint_free(p);
    flint_free(data);
    return good;
}

bool flat_criterion_approx_score(flat_score *score, double *gradient, const flat_criterion *c,
                                 const fmpq *y, const double *theta)
{
    if (c->by_chain)
        return flat_score_in_balls(score, gradient, c, y, theta);
    if (!(c->by_features && flat_score_by_features(score, gradient, c, y, theta)) &&
        !(c->dense && flat_score_in_doubles(score, gradient, c, y, theta)))
        return c->dense && (flat_score_by_series(score, gradient, c, y, theta) ||
                            flat_score_in_balls(score, gradient, c, y, theta));
    score->bits = DBL_MANT_DIG;
    return true;
}
