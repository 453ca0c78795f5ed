/* Derivatives at different points are independent, so every question about a list of them is one
 * about the coefficients of the operators that share a point. */
#include "kernel/observed.h"

#include <math.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "core/support.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"
#include "linalg/balls.h"
#include "points/points.h"

/* Irrational coefficients must show their independence at this precision. */
static constexpr int DECIDING_BITS = 2048;

flat_functionals flat_observed_at(const flat_points *points, const flat_operator *const *operators)
{
    for (slong i = 0; operators && i < points->count; i++)
        if (!flat_operator_is_identity(operators[i]))
            return (flat_functionals){&flat_derivatives, points, nullptr, operators};
    return flat_values_at(points);
}

/* Finds out why the variance of one row is not finite. */
static flat_status check_variance(const flat_problem *problem, slong row, const fmpq_t eps,
                                  flat_error *err)
{
    flat_points point = {1, problem->points->dim, flat_points_at(problem->points, row)};
    flat_functionals a = flat_observed_at(&point, problem->observed + row);
    flat_status status = FLAT_UNDECIDED;
    arb_mat_t variance;
    arb_mat_init(variance, 1, 1);
    for (slong prec = 128; status == FLAT_UNDECIDED && prec <= 4 * DECIDING_BITS; prec *= 8)
        status = a.kind->kernel(variance, problem->kernel, &a, &a, eps, nullptr, prec, err);
    arb_mat_clear(variance);
    return status == FLAT_UNDECIDED ? FLAT_OK : status;
}

flat_status flat_observed_check(const flat_problem *problem, const slong *row_numbers,
                                flat_error *err)
{
    flat_functionals rows = flat_observed_at(problem->points, problem->observed);
    slong n = rows.points->count;
    if (!rows.by_point)
        return FLAT_OK;
    for (slong i = 0; i < n; i++)
    {
        const flat_operator *op = rows.by_point[i];
        if (op && (!flat_kind_of(op)->local || op->dim != rows.points->dim))
            return FLAT_FAIL(err, FLAT_INPUT, "row %ld observes \"%.60s\", which is %s",
                             row_numbers ? row_numbers[i] : i + 1, op->owner->text,
                             !flat_kind_of(op)->local
                                 ? "an integral; only derivatives can be observed"
                                 : "for another number of coordinates");
    }
    /* The limit needs the derivatives at every small eps. */
    const fmpq small = {1, WORD(1) << 30}, *eps = &small;
    if (problem->eps.count && !fmpq_is_zero(problem->eps.values))
        eps = problem->eps.values;
    arb_mat_t variances;
    arb_mat_init(variances, n, 1);
    flat_error cause;
    bool found = rows.kind->kernel(variances, problem->kernel, &rows, nullptr, eps, nullptr, 128,
                                   &cause) == FLAT_OK;
    flat_status status = FLAT_OK;
    for (slong i = 0; i < n && status == FLAT_OK; i++)
        if ((!found || !arb_is_finite(arb_mat_entry(variances, i, 0))) &&
            (status = check_variance(problem, i, eps, &cause)) != FLAT_OK)
            flat_error_set(err, "row %ld observes \"%.60s\": %s",
                           row_numbers ? row_numbers[i] : i + 1,
                           rows.by_point[i] ? rows.by_point[i]->owner->text : "1", cause.message);
    arb_mat_clear(variances);
    return status;
}

/* Some operators at one point: a row for each, and a column for each derivative among them. */
typedef struct
{
    slong rows, columns;
    flat_value *values;
    bool exact;
} coefficients;

static coefficients coefficients_at(const flat_operator *const *operators, slong count,
                                    const fmpq *x, slong dim, slong prec)
{
    static const int none[FLAT_MAX_DIMENSION];
    coefficients c = {count, .exact = true};
    slong terms = 0;
    for (slong i = 0; i < count; i++)
        terms += operators[i] ? operators[i]->count : 1;
    const int **seen = flat_alloc(terms, sizeof(int *));
    slong *column = flat_alloc(terms, sizeof(slong)), *next = column;
    for (slong i = 0; i < count; i++)
        for (slong t = 0; t < (operators[i] ? operators[i]->count : 1); t++, next++)
        {
            const int *exponents = operators[i] ? operators[i]->terms[t].exponents : none;
            while (*next < c.columns &&
                   memcmp(seen[*next], exponents, (size_t) dim * sizeof(int)) != 0)
                ++*next;
            seen[*next] = exponents;
            c.columns += *next == c.columns;
        }
    c.values = flat_values_new(count * c.columns);
    next = column;
    for (slong i = 0; i < count; i++)
        for (slong t = 0; t < (operators[i] ? operators[i]->count : 1); t++)
        {
            flat_value *value = c.values + i * c.columns + *next++;
            if (operators[i])
                flat_formula_value(value, operators[i]->terms[t].coefficient, x, prec);
            else
                flat_value_set_fraction(value, 1, 1);
            c.exact &= value->exact;
        }
    flint_free(seen);
    flint_free(column);
    return c;
}

static bool are_same(const flat_operator *a, const flat_operator *b, const fmpq *x, slong dim)
{
    if (a == b || (a && b && strcmp(a->owner->text, b->owner->text) == 0))
        return true;
    coefficients c = coefficients_at((const flat_operator *[]){a, b}, 2, x, dim, 64);
    bool same = c.exact;
    for (slong k = 0; same && k < c.columns; k++)
        same = fmpq_equal(c.values[k].rational, c.values[c.columns + k].rational);
    flat_values_free(c.values, 2 * c.columns);
    return same;
}

void flat_sites_of_problem(flat_sites *sites, const flat_problem *problem)
{
    const flat_points *points = problem->points;
    const flat_operator *const *operators = flat_observed_at(points, problem->observed).by_point;
    flat_sites_init(sites, points);
    if (!operators)
        return;

    /* A row's label is the first one like it. The labels at a point are chained, each as 1 + it. */
    slong n = points->count, *labels = flat_alloc(3 * n, sizeof(slong));
    slong *last = labels + n, *before = last + n;
    for (slong row = 0; row < n; row++)
    {
        slong *head = last + sites->of_row[row], like = *head;
        while (like && !are_same(operators[like - 1], operators[row], flat_points_at(points, row),
                                 points->dim))
            like = before[like - 1];
        before[row] = *head;
        *head = like ? *head : row + 1;
        labels[row] = like ? like - 1 : row;
    }
    flat_sites_clear(sites);
    flat_sites_init_labelled(sites, points, labels);
    sites->operators = flat_alloc(sites->points.count, sizeof(flat_operator *));
    for (slong row = 0; row < n; row++)
        sites->operators[sites->of_row[row]] = operators[labels[row]];
    flint_free(labels);
}

slong flat_sites_observing(const flat_sites *sites, const flat_functionals *a, slong i)
{
    const flat_operator *op = flat_operator_at(a, i);
    const fmpq *x = flat_points_at(a->points, i);
    const slong *site;
    for (slong count = a->kind->local ? flat_sites_at(&site, sites, x) : 0; count > 0;
         count--, site++)
        if (are_same(sites->operators ? sites->operators[*site] : nullptr, op, x, a->points->dim))
            return *site;
    return -1;
}

bool flat_functionals_are_rational(const flat_functionals *a)
{
    bool exact = a->kind->local;
    for (slong i = 0; exact && a->kind->differentiates && i < a->points->count; i++)
    {
        coefficients c = coefficients_at((const flat_operator *[]){flat_operator_at(a, i)}, 1,
                                         flat_points_at(a->points, i), a->points->dim, 64);
        exact = c.exact;
        flat_values_free(c.values, c.columns);
    }
    return exact;
}

/* A bound on the rank. Clears *independent unless the rows are proved to be so. */
static slong bound_rank(bool *independent, const coefficients *c)
{
    fmpq_mat_t exact;
    arb_mat_t balls;
    fmpq_mat_init(exact, c->rows, c->columns);
    arb_mat_init(balls, c->rows, c->columns);
    bool finite = true;
    for (slong cell = 0; cell < c->rows * c->columns; cell++)
    {
        slong i = cell / c->columns, k = cell % c->columns;
        finite &= flat_value_is_finite(c->values + cell);
        if (c->exact)
            fmpq_set(fmpq_mat_entry(exact, i, k), c->values[cell].rational);
        else
            flat_value_get_ball(arb_mat_entry(balls, i, k), c->values + cell, DECIDING_BITS);
    }
    slong rank = c->exact ? flat_rational_rank(exact) : FLINT_MIN(c->rows, c->columns);
    *independent &= rank == c->rows &&
                    (c->exact || (finite && flat_balls_orthonormalise(balls, DECIDING_BITS)));
    fmpq_mat_clear(exact);
    arb_mat_clear(balls);
    return rank;
}

slong flat_observed_span(bool *independent, const flat_functionals *sites, const fmpq *noise)
{
    slong n = sites->points->count, span = 0;
    const flat_operator **here = flat_alloc(n, sizeof(flat_operator *));
    flat_sites places;
    bool proved = true;
    flat_sites_init(&places, sites->points);
    for (slong place = 0; place < places.points.count; place++)
    {
        slong count = 0;
        for (slong i = place; i < n; i++)
            if (places.of_row[i] == place && (!noise || fmpq_is_zero(noise + i)))
                here[count++] = flat_operator_at(sites, i);
        coefficients c = coefficients_at(here, count, flat_points_at(&places.points, place),
                                         places.points.dim, DECIDING_BITS);
        span += count ? bound_rank(&proved, &c) : 0;
        flat_values_free(c.values, count * c.columns);
    }
    if (independent)
        *independent = proved;
    flat_sites_clear(&places);
    flint_free(here);
    return span;
}

/* Independent functionals give the spectral measure an exponential polynomial that is not zero. It
 * can vanish on a sphere, as Helmholtz's operator does, but on no spectrum that is not thin. */
flat_traits flat_observed_traits(const flat_kernel *kernel, const flat_functionals *sites)
{
    flat_traits traits = flat_kernel_traits(kernel, sites->points->dim);
    if (!sites->by_point)
        return traits;
    bool independent;
    slong span = flat_observed_span(&independent, sites, nullptr);
    if (span < sites->points->count)
        traits.max_rank = FLINT_MIN(traits.max_rank, span);
    traits.nonsingular = traits.definite &= independent && !traits.thin && !traits.composed;
    return traits;
}

bool flat_observed_determine(const flat_functionals *sites, const flat_monomials *m)
{
    slong rank = flat_functionals_rank(sites, m, nullptr, m->count, nullptr, 0);
    if (rank >= 0)
        return rank == m->count;
    arb_mat_t columns, rows;
    arb_mat_init(columns, sites->points->count, m->count);
    arb_mat_init(rows, m->count, sites->points->count);
    flat_functionals_monomials(columns, 0, m, nullptr, m->count, sites, DECIDING_BITS);
    arb_mat_transpose(rows, columns);
    bool independent = flat_balls_orthonormalise(rows, DECIDING_BITS);
    arb_mat_clear(columns);
    arb_mat_clear(rows);
    return independent;
}

/* A derivative tells about as much as a value one spacing away, and is smaller by a power of eps.
 */
slong flat_approx_observed_bits(const flat_kernel *kernel, const flat_functionals *sites,
                                const fmpq_t eps)
{
    if (!sites->by_point)
        return flat_approx_condition_bits(kernel, sites->points, eps);
    flat_points moved;
    fmpq_t step, shift;
    uint64_t state = FLAT_USUAL_SEED;
    slong order = 0;
    fmpq_init(step);
    fmpq_init(shift);
    flat_points_join(&moved, sites->points, &(flat_points){});
    flat_points_extent(step, &moved);
    if (fmpq_is_zero(step))
        fmpq_one(step);
    fmpq_set_si(shift, 1, (ulong) pow((double) moved.count, 1 / (double) moved.dim) << 20);
    fmpq_mul(step, step, shift);
    for (slong cell = 0; cell < moved.count * moved.dim; cell++)
        if (!flat_operator_is_identity(sites->by_point[cell / moved.dim]))
        {
            order = FLINT_MAX(order, sites->by_point[cell / moved.dim]->order);
            fmpq_mul_si(shift, step, (slong) (flat_random_next(&state) >> 43) - (WORD(1) << 20));
            fmpq_add(moved.x + cell, moved.x + cell, shift);
        }
    flat_sites distinct;
    flat_sites_init(&distinct, &moved);
    slong bits = flat_approx_condition_bits(kernel, &distinct.points, eps) +
                 2 * order * (slong) fabs(flat_rational_approx_log2(eps));
    flat_sites_clear(&distinct);
    flat_points_clear(&moved);
    fmpq_clear(step);
    fmpq_clear(shift);
    return bits;
}
