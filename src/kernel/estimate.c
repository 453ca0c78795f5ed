/* The least eigenvalue is about the least variance of one point given its neighbours, and that is
 * about a Taylor coefficient times a product of squared distances. */
#include "kernel/estimate.h"

#include <math.h>
#include <stdlib.h>

#include "core/support.h"
#include "kernel/pair_series.h"
#include "kernel/program/evaluate.h"
#include "linalg/fixed.h"
#include "points/order.h"
#include "points/points.h"

/* Higher Taylor coefficients are extrapolated. */
static constexpr int SAMPLED_DEGREE = 16;
/* Only this many of the most crowded points are tried. */
static constexpr int SAMPLED_POINTS = 12;
static constexpr int SMOOTH_ORDER_FOR_AN_AXIS = 12;
/* Neighbours are sought this many places away at most, in the order of the first coordinate. */
static constexpr int FARTHEST_PLACE = 8192;

/* Empirical corrections, in bits: what each further degree loses beyond the squared distance, and
 * the margin on the result. Too low a guess costs a second attempt. */
static constexpr double LOSS_ON_A_LINE = 0.2;
static constexpr double LOSS_IN_SPACE = 1.5;
static constexpr double MARGIN_FACTOR = 1.01;
static constexpr int MARGIN_BITS = 12;

/* Sizes are binary logarithms throughout. */
typedef struct
{
    double even[SAMPLED_DEGREE + 1]; /* of the coefficient of t^(2j) */
    double order;                    /* of the first term that is not an even power */
    double rough;                    /* of its coefficient */
} outline;

static const flat_series_context outline_context = {
    .order = 2 * SAMPLED_DEGREE + 1, .prec = 256, .may_assume = true};

/* Clears the series. */
static outline outline_from(flat_series *series, bool expanded)
{
    outline shape = {.order = INFINITY};
    for (int j = 0; j <= SAMPLED_DEGREE; j++)
        shape.even[j] = -INFINITY;
    for (slong i = 0; expanded && i < series->count; i++)
    {
        flat_term *term = series->terms + i;
        double degree = fmpq_get_d(term->degree);
        if (!flat_value_sign(&term->coefficient) || degree < 0 || degree > 2 * SAMPLED_DEGREE)
            continue;
        double size = flat_ball_approx_log2(flat_value_blur(&term->coefficient, 64));
        if (flat_term_is_smooth(term))
            shape.even[(int) degree / 2] = fmax(shape.even[(int) degree / 2], size);
        else if (degree < shape.order)
        {
            shape.order = degree;
            shape.rough = size;
        }
    }
    flat_series_clear(series);
    return shape;
}

static outline outline_of(const flat_kernel *kernel)
{
    flat_series_context context = outline_context;
    flat_series series;
    flat_series_init(&series, &context);
    return outline_from(&series, flat_node_expand(&series, kernel->root, false, &context));
}

/* log |f_2j| / j is close to linear in log j. */
static double even_size(const outline *shape, slong j)
{
    if (j <= SAMPLED_DEGREE)
        return shape->even[j];
    double last = shape->even[SAMPLED_DEGREE] - shape->even[SAMPLED_DEGREE - 1];
    double half = shape->even[SAMPLED_DEGREE / 2] - shape->even[SAMPLED_DEGREE / 2 - 1];
    double beyond = (double) j - SAMPLED_DEGREE;
    return shape->even[SAMPLED_DEGREE] + beyond * last +
           (last - half) * ((double) j * log2((double) j / SAMPLED_DEGREE) - beyond / log(2.0));
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *) left, b = *(const double *) right;
    return (a > b) - (a < b);
}

/* Sets needed[j] to the neighbours that fix a polynomial of degree j, for j < n. On a grid there
 * are fewer, since an axis with m values has no powers from m on. */
static void count_neighbours(double *needed, const double *x, slong n, slong dim)
{
    double *axis = flat_alloc(n, sizeof(double));
    for (slong j = 0; j < n; j++)
        needed[j] = 1;
    for (slong k = 0; k < dim; k++)
    {
        slong values = 1;
        for (slong i = 0; i < n; i++)
            axis[i] = x[i * dim + k];
        slong *order = dim > 1 ? flat_order_of_doubles(axis, n) : nullptr;
        for (slong i = 1; i < n; i++)
            values += !order || axis[order[i]] != axis[order[i - 1]];
        flint_free(order);
        /* Multiplies the generating function by (1 - z^values) / (1 - z). */
        for (slong j = n - 1; j >= values; j--)
            needed[j] -= needed[j - values];
        for (slong j = 1; j < n; j++)
            needed[j] += needed[j - 1];
    }
    flint_free(axis);
}

/* `squares` holds the squared distances to the other points, ascending. */
static double least_variance(const outline *shape, const double *squares, const double *needed,
                             slong count, slong dim, slong max_rank)
{
    double product = 0, least = INFINITY;
    for (slong j = 1; j <= count && needed[j - 1] <= (double) FLINT_MIN(count, max_rank - 1); j++)
    {
        double square = squares[(slong) needed[j - 1] - 1], degree = 2 * (double) j;
        if (degree >= shape->order)
            return fmin(least, shape->rough + product + (shape->order - degree + 2) / 2 * square);
        product += square - (dim > 1 ? LOSS_IN_SPACE : LOSS_ON_A_LINE);
        double variance = even_size(shape, j) + (double) j + product;
        if (isfinite(variance))
            least = fmin(least, variance);
    }
    return least;
}

/* The sites in the order of their first coordinate. */
typedef struct
{
    slong n, dim;
    fmpz *integers;
    double *x;
    slong *order;
} sweep;

/* From the site at that place to those within `reach` places, ascending. Returns how many. */
static slong distances_from(double *squares, const sweep *s, slong place, slong reach, double unit)
{
    slong count = 0;
    fmpz_t square;
    fmpz_init(square);
    for (slong j = FLINT_MAX(place - reach, 0); j <= FLINT_MIN(place + reach, s->n - 1); j++)
        if (j != place)
        {
            slong exponent;
            flat_square_distance(square, s->integers + s->order[place] * s->dim,
                                 s->integers + s->order[j] * s->dim, s->dim);
            squares[count++] = log2(fmpz_get_d_2exp(&exponent, square)) + (double) exponent + unit;
        }
    fmpz_clear(square);
    qsort(squares, (size_t) count, sizeof(double), ascending);
    return count;
}

/* The squared distance to the nearest other site, if that is at most `bound`. */
static double nearest_square(const sweep *s, slong place, double bound)
{
    const double *x = s->x + s->order[place] * s->dim;
    slong reach = FLINT_MIN(FARTHEST_PLACE, FLINT_MAX(FARTHEST_PLACE * FARTHEST_PLACE / s->n, 1));
    double least = INFINITY;
    for (slong step = -1; step <= 1; step += 2)
        for (slong j = place + step; j >= 0 && j < s->n && (j - place) * step <= reach; j += step)
        {
            const double *other = s->x + s->order[j] * s->dim;
            double square = 0;
            if ((*x - *other) * (*x - *other) > bound)
                break;
            for (slong k = 0; k < s->dim; k++)
                square += (x[k] - other[k]) * (x[k] - other[k]);
            least = square < least ? square : least;
            bound = square < bound ? square : bound;
        }
    return least;
}

/* Lists the places of the most crowded sites, the earlier site first in a tie, and counts them. */
static slong find_crowded(slong places[SAMPLED_POINTS + 1], const sweep *s)
{
    double squares[SAMPLED_POINTS + 1];
    slong count = 0;
    for (slong place = 0; place < s->n; place++)
    {
        double square =
            nearest_square(s, place, count < SAMPLED_POINTS ? INFINITY : squares[count - 1]);
        slong k = count;
        for (; k > 0 && (square < squares[k - 1] ||
                         (square == squares[k - 1] && s->order[place] < s->order[places[k - 1]]));
             k--)
        {
            squares[k] = squares[k - 1];
            places[k] = places[k - 1];
        }
        squares[k] = square;
        places[k] = place;
        count += count < SAMPLED_POINTS;
    }
    return count;
}

static double *approx_coordinates(const fmpz *integers, slong length)
{
    slong top = _fmpz_vec_max_bits(integers, length);
    double *x = flat_alloc(length, sizeof(double));
    for (slong i = 0; i < length; i++)
        x[i] = flat_approx_double(integers + i, -FLINT_ABS(top));
    return x;
}

slong flat_approx_condition_bits(const flat_kernel *kernel, const flat_points *sites,
                                 const fmpq_t eps)
{
    slong n = sites->count, max_rank = flat_kernel_traits(kernel, sites->dim).max_rank;
    outline shape = outline_of(kernel);
    sweep s = {n, sites->dim, flat_alloc(n * sites->dim, sizeof(fmpz))};
    double *needed = flat_alloc(n, sizeof(double)), *squares = flat_alloc(n, sizeof(double));
    double least = INFINITY;
    fmpq_t unit;
    fmpq_init(unit);
    flat_points_to_integers(s.integers, unit, sites, nullptr);
    fmpq_mul(unit, unit, eps);
    s.x = approx_coordinates(s.integers, n * s.dim);
    for (slong i = 0; i < n; i++)
        squares[i] = s.x[i * s.dim];
    s.order = flat_order_of_doubles(squares, n);
    count_neighbours(needed, s.x, n, s.dim);
    /* On a line a rough kernel feels few neighbours, and the doubles may have them a little mixed.
     */
    slong reach = s.dim > 1 ? FARTHEST_PLACE : (slong) fmin(shape.order + 256, FARTHEST_PLACE);
    slong places[SAMPLED_POINTS + 1], crowded = find_crowded(places, &s);
    for (slong k = 0; k < crowded; k++)
    {
        slong count =
            distances_from(squares, &s, places[k], reach, 2 * flat_rational_approx_log2(unit));
        least = fmin(least, least_variance(&shape, squares, needed, count, s.dim, max_rank));
    }
    _fmpz_vec_clear(s.integers, n * s.dim);
    flint_free(s.x);
    flint_free(s.order);
    flint_free(needed);
    flint_free(squares);
    fmpq_clear(unit);
    double bits = (isfinite(shape.even[0]) ? shape.even[0] : 0) - least;
    return bits > 0 ? (slong) fmin(MARGIN_FACTOR * bits + MARGIN_BITS, 1e15) : 0;
}

/* Of the rate at which the kernel changes, per unit of distance: the largest
 * |c_m / c_first|^(1 / (m - first)) over its first few terms c_m t^m. */
static double log_rate(outline shape)
{
    double rate = -INFINITY, first = INFINITY, size = 0;
    for (int j = 0; j <= 4; j++)
        if (isfinite(shape.even[j]) && isinf(first))
        {
            first = 2 * j;
            size = shape.even[j];
        }
        else if (isfinite(shape.even[j]))
            rate = fmax(rate, (shape.even[j] - size) / (2 * j - first));
    if (isfinite(shape.order) && shape.order > first)
        rate = fmax(rate, (shape.rough - size) / (shape.order - first));
    return rate;
}

double flat_approx_log_flat_eps(const flat_kernel *kernel, const flat_points *points)
{
    double rate = log_rate(outline_of(kernel));
    fmpq_t extent;
    fmpq_init(extent);
    flat_points_extent(extent, points);
    double reach = fmpq_is_zero(extent) ? 0 : flat_rational_approx_log2(extent);
    fmpq_clear(extent);
    return -(isfinite(rate) ? rate : 0) - reach;
}

double flat_approx_log_flat_eps_along(const flat_kernel *kernel, const flat_points *points,
                                      slong axis)
{
    flat_series_context context = outline_context;
    flat_pair_expander expander;
    flat_series series;
    fmpq *origin = flat_rationals_new(2 * points->dim), *lag = origin + points->dim;
    flat_points_side(lag + axis, points, axis);
    flat_pair_expander_init(&expander, kernel, points->dim, &context);
    flat_series_init(&series, &context);
    flat_pair_expand(&series, &expander, origin, lag, &context);
    flat_pair_expander_clear(&expander);
    flat_rationals_free(origin, 2 * points->dim);
    double rate = log_rate(outline_from(&series, true));
    return context.failed ? NAN : -rate;
}

/* Those of a kernel that is rough at the order s fall like k^(-s / dim) only. */
bool flat_approx_is_smooth(const flat_kernel *kernel, slong dim)
{
    return outline_of(kernel).order > (double) (SMOOTH_ORDER_FOR_AN_AXIS * dim);
}

double flat_approx_log_variance(const flat_kernel *kernel)
{
    double size = outline_of(kernel).even[0];
    return isfinite(size) ? size : 0;
}
