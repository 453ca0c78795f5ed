#include "gp/distance.h"

#include <math.h>
#include <string.h>

#include "core/blas.h"
#include "core/driver.h"
#include "core/support.h"
#include "kernel/matrix.h"

static const struct
{
    const char *name, *order, *coefficient, *log_power, *error;
} quantities[] = {
    {"mean", "mean_order", "mean_coefficient", "mean_log_power", "mean_error"},
    {"variance", "variance_order", "variance_coefficient", "variance_log_power", "variance_error"},
    {"smoother", "", "", "", "smoother_error"},
};

#define QUANTITY_COUNT 3

typedef struct
{
    flat_block *block;
    flat_regression *r;
    slong bits;
} enclosure_job;

/* The bits by which the widest ball misses the goal; -1 if one says nothing yet. */
static slong shortfall(const flat_field *field, slong bits, bool accept_zero)
{
    slong top = -FLAT_HUGE_EXPONENT, widest = top;
    bool nonzero = false;
    for (slong i = 0; field && i < field->rows * field->columns; i++)
    {
        arb_srcptr x = field->balls + i;
        if (field->text[i] || (arf_is_inf(arb_midref(x)) && mag_is_zero(arb_radref(x))))
            continue;
        if (!arb_is_finite(x))
            return -1;
        slong size = flat_ball_exponent(x), radius = flat_mag_exponent(arb_radref(x));
        top = FLINT_MAX(top, size);
        widest = FLINT_MAX(widest, radius);
        nonzero |= arb_is_nonzero(x) != 0;
    }
    if (widest == -FLAT_HUGE_EXPONENT)
        return 0;
    return nonzero ? FLINT_MAX(widest - top + bits, 0) : accept_zero ? 0 : -1;
}

static flat_status try_enclosure(void *context, slong prec, slong *missing, flat_error *err)
{
    const enclosure_job *job = context;
    slong zero_digits = job->r->zero_digits;
    flat_rounding rounding = {job->r->problem->digits, zero_digits,
                              prec >= flat_digits_to_bits(zero_digits)};
    flat_block_truncate(job->block, 0);
    flat_status status = flat_regression_fill(job->r, job->block, prec, &rounding, missing, err);
    slong most = 0;
    for (int k = 0; k < 2 * QUANTITY_COUNT && status == FLAT_OK && most >= 0; k++)
    {
        const char *name = k % 2 ? quantities[k / 2].coefficient : quantities[k / 2].name;
        slong lacking =
            shortfall(flat_block_find(job->block, name), job->bits, rounding.accept_zero);
        most = lacking < 0 ? lacking : FLINT_MAX(most, lacking);
    }
    if (status != FLAT_OK || most == 0)
        return status;
    *missing = FLINT_MAX(most, 0);
    return FLAT_UNDECIDED;
}

flat_status flat_regression_enclose(flat_block *block, flat_regression *r, slong bits,
                                    flat_error *err)
{
    return flat_climb(try_enclosure, &(enclosure_job){block, r, bits}, bits + r->lost_bits + 16,
                      flat_regression_numbers(r), err);
}

static bool has_value(const flat_field *field, slong cell)
{
    return field && !(field->text[cell] && !*field->text[cell]);
}

/* A quantity's fields in the limit. All but the first may be NULL. */
typedef struct
{
    const flat_field *value, *order, *coefficient, *logs;
} limit_fields;

/* Returns what the cell tends to once it is multiplied by factor, or NULL if that is unknown. */
static arb_srcptr find_target(arb_t factor, const limit_fields *limit, slong cell, const fmpq_t eps,
                              slong prec)
{
    bool scaled = has_value(limit->order, cell);
    const flat_field *source = scaled ? limit->coefficient : limit->value;
    arb_one(factor);
    if (scaled)
    {
        fmpq_t exponent;
        arb_t logarithm;
        fmpq_init(exponent);
        arb_init(logarithm);
        flat_number_parse(exponent, limit->order->text[cell], NULL);
        flat_amplitude(factor, eps, exponent, prec);
        arb_set_fmpq(logarithm, eps, prec);
        arb_log(logarithm, logarithm, prec);
        arb_neg(logarithm, logarithm);
        for (slong i = 0; limit->logs && i < (slong) flat_field_approx_value(limit->logs, cell);
             i++)
            arb_div(factor, factor, logarithm, prec);
        fmpq_clear(exponent);
        arb_clear(logarithm);
    }
    return has_value(source, cell) && arb_is_finite(factor) ? source->balls + cell : NULL;
}

/* res = max(res, |x|), where most x are plainly smaller. Overwrites x. */
static void raise_to(arb_t res, arb_t x, slong prec)
{
    arb_abs(x, x);
    if (arb_is_zero(res) || !arb_le(x, res))
        arb_max(res, res, x, prec);
}

static void distance(arb_t res, arb_srcptr values, const flat_block *limit, int k, const fmpq_t eps,
                     slong prec)
{
    limit_fields fields = {flat_block_find(limit, quantities[k].name),
                           flat_block_find(limit, quantities[k].order),
                           flat_block_find(limit, quantities[k].coefficient),
                           flat_block_find(limit, quantities[k].log_power)};
    arb_t factor, size;
    arb_init(factor);
    arb_init(size);
    arb_zero(res);
    for (slong cell = 0; cell < fields.value->rows * fields.value->columns; cell++)
    {
        arb_srcptr target = find_target(factor, &fields, cell, eps, prec);
        if (!target)
            continue;
        arb_mul(factor, factor, values + cell, prec);
        arb_sub(factor, factor, target, prec);
        raise_to(res, factor, prec);
        arb_set(factor, target);
        raise_to(size, factor, prec);
    }
    if (arb_is_positive(size))
        arb_div(res, res, size, prec);
    arb_clear(factor);
    arb_clear(size);
}

void flat_block_distances(flat_block *block, const flat_block *here, const flat_block *limit,
                          const fmpq_t eps, slong prec)
{
    arb_t worst;
    arb_init(worst);
    for (int k = 0; k < QUANTITY_COUNT; k++)
    {
        arb_ptr error = flat_block_scalar(block, quantities[k].error, FLAT_DEVIATION)->balls;
        distance(error, flat_block_find(here, quantities[k].name)->balls, limit, k, eps, prec);
        arb_max(worst, worst, error, prec);
    }
    arb_swap(flat_block_scalar(block, "error", FLAT_DEVIATION)->balls, worst);
    arb_clear(worst);
}

/* A point's covariances with the sites and its trend monomials, a row for each point. */
static flat_status double_rows(double *res, const flat_regression *r, const flat_points *points,
                               flat_error *err)
{
    const flat_observations *o = r->o;
    slong size = o->n + o->trend.count;
    double *k = flat_alloc(points->count * o->n, sizeof(double));
    fmpq_t value;
    fmpq_init(value);
    flat_status status = flat_kernel_doubles(k, r->problem->kernel, points, &o->sites.points,
                                             r->eps, r->problem->p, err);
    for (slong i = 0; i < points->count; i++)
    {
        memcpy(res + i * size, k + i * o->n, (size_t) o->n * sizeof(double));
        for (slong j = o->n; j < size; j++)
        {
            flat_monomial_value(value, flat_monomial_at(&o->trend, j - o->n),
                                flat_points_at(points, i), points->dim);
            res[i * size + j] = fmpq_get_d(value);
        }
    }
    flint_free(k);
    fmpq_clear(value);
    return status;
}

/* As a Gaussian-process library does it: by Cholesky, or by LU if the system cannot be definite. */
static bool solve_in_doubles(double *m, double *y, const flat_regression *r)
{
    const flat_observations *o = r->o;
    int size = (int) (o->n + o->trend.count), columns = (int) o->columns;
    for (slong i = 0; i < o->n; i++)
    {
        m[i * size + i] += fmpq_get_d(o->pooled + i);
        for (slong j = o->n; j < size; j++)
            m[j * size + i] = m[i * size + j];
        for (slong c = 0; c < columns; c++)
            y[c * size + i] = fmpq_get_d(flat_points_at(&o->mean, i) + c);
    }
    if (size == o->n && flat_kernel_traits(r->problem->kernel, o->sites.points.dim).semidefinite)
        return flat_dposv(LAPACK_COL_MAJOR, 'L', size, columns, m, size, y, size) == 0;
    lapack_int *pivots = flat_alloc(size, sizeof(lapack_int));
    bool solved = flat_dgesv(LAPACK_COL_MAJOR, size, columns, m, size, pivots, y, size) == 0;
    flint_free(pivots);
    return solved;
}

flat_status flat_block_double_distances(flat_block *block, const flat_regression *r,
                                        const flat_block *here, const flat_block *limit,
                                        flat_error *err)
{
    const flat_observations *o = r->o;
    slong size = o->n + o->trend.count, cells = o->at->count * o->columns;
    double *m = flat_alloc(size * size, sizeof(double));
    double *y = flat_alloc(size * o->columns, sizeof(double));
    double *vectors = flat_alloc(o->at->count * size, sizeof(double));
    arb_ptr means = flat_balls_new(cells + 1), result = means + cells;
    flat_status status = double_rows(m, r, &o->sites.points, err);
    if (status == FLAT_OK)
        status = double_rows(vectors, r, o->at, err);
    bool solved = status == FLAT_OK && solve_in_doubles(m, y, r);
    for (slong cell = 0; solved && cell < cells; cell++)
    {
        double mean = 0;
        for (slong j = 0; j < size; j++)
            mean += vectors[cell / o->columns * size + j] * y[cell % o->columns * size + j];
        arb_set_d(means + cell, mean);
        solved = isfinite(mean);
    }
    for (int k = 0; k < 2; k++)
    {
        distance(result, means, k ? here : limit, 0, r->eps, 128);
        flat_field_set_unproved(
            flat_block_scalar(block, k ? "double_error" : "double_distance", FLAT_UNPROVED), 0,
            solved ? arf_get_d(arb_midref(result), ARF_RND_NEAR) : NAN, 2);
    }
    flint_free(m);
    flint_free(y);
    flint_free(vectors);
    flat_balls_free(means, cells + 1);
    return status;
}
