#include "gp/observations.h"

#include "core/call.h"
#include "core/support.h"

#include "kernel/syntax/tree.h"

static slong row_number(const flat_data *data, slong row)
{
    return data->row_numbers ? data->row_numbers[row] : row + 1;
}

static flat_status check_data(const flat_problem *problem, const flat_data *data, flat_error *err)
{
    FLAT_REQUIRE_ITEMS(err, data->noise, data->noise_count);
    slong rows = problem->points->count;
    if (!data->y || data->y->count != rows || data->y->dim < 1 || data->trend < 0 ||
        (data->noise_count != rows && data->noise_count != 1 && data->noise_count != 0))
        return FLAT_FAIL(err, FLAT_INPUT, "y and the noise need one row for each point");

    for (slong i = 0; i < data->noise_count; i++)
        if (fmpq_sgn(data->noise + i) < 0)
            return data->noise_count == 1
                       ? FLAT_FAIL(err, FLAT_INPUT, "the noise variance must not be negative")
                       : FLAT_FAIL(err, FLAT_INPUT, "the noise variance of row %ld is negative",
                                   row_number(data, i));
    return FLAT_OK;
}

flat_status flat_check_targets(const flat_problem *problem, const flat_points *at, flat_error *err)
{
    if (at->dim != problem->points->dim)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the prediction points have %ld coordinate%s and the data %ld; separate "
                         "points by semicolons, as in '0.3,0.1;0.5,0.5'",
                         at->dim, at->dim == 1 ? "" : "s", problem->points->dim);
    return flat_kernel_check(problem->kernel, at, err);
}

/* Finds each site's first noise-free row, which the others must repeat. */
static flat_status find_exact_rows(slong *exact, flat_observations *o, flat_error *err)
{
    for (slong row = 0; row < o->sites.rows; row++)
    {
        slong *first = exact + o->sites.of_row[row];
        o->distinct_rows += !fmpq_is_zero(o->noise + row) || *first < 0;
        if (!fmpq_is_zero(o->noise + row))
            continue;
        o->exact_sites += *first < 0;
        *first = *first < 0 ? row : *first;
        for (slong c = 0; c < o->columns; c++)
            if (!fmpq_equal(flat_points_at(o->data->y, row) + c,
                            flat_points_at(o->data->y, *first) + c))
                return FLAT_FAIL(
                    err, FLAT_NO_ANSWER,
                    "rows %ld and %ld have the same point but different values, which "
                    "no function can fit without noise; give --noise-var, or remove one",
                    row_number(o->data, *first), row_number(o->data, row));
    }
    return FLAT_OK;
}

static void pool(flat_observations *o, const slong *exact)
{
    fmpq_t share;
    fmpq_init(share);
    for (slong row = 0; row < o->sites.rows; row++)
        if (exact[o->sites.of_row[row]] < 0)
        {
            fmpq_inv(share, o->noise + row);
            fmpq_add(o->pooled + o->sites.of_row[row], o->pooled + o->sites.of_row[row], share);
        }
    for (slong site = 0; site < o->n; site++)
        if (exact[site] < 0)
            fmpq_inv(o->pooled + site, o->pooled + site);
    for (slong row = 0; row < o->sites.rows; row++)
    {
        flat_observations_share(share, o, row);
        for (slong c = 0; c < o->columns; c++)
            fmpq_addmul(flat_points_at(&o->mean, o->sites.of_row[row]) + c, share,
                        flat_points_at(o->data->y, row) + c);
    }
    fmpq_clear(share);
}

static flat_status check_trend(const flat_problem *problem, const flat_data *data, flat_error *err)
{
    slong order = flat_kernel_traits(problem->kernel, problem->points->dim).conditional;
    if (data->trend >= order)
        return FLAT_OK;
    return FLAT_FAIL(err, FLAT_INPUT,
                     "\"%.100s\" is only conditionally positive definite; give --trend %ld or "
                     "higher, or write it as radial(FORMULA) to solve the system all the same",
                     flat_kernel_text(problem->kernel), order - 1);
}

static flat_status list_trend(flat_observations *o, flat_error *err)
{
    slong dim = o->sites.points.dim, degree = o->data->trend - 1;
    if (degree < 0)
        return FLAT_OK;
    if (flat_monomial_count(dim, degree) > (double) o->n ||
        !flat_monomials_init(&o->trend, dim, degree) ||
        (dim > 1 && flat_functionals_rank(&o->observed, &o->trend, NULL, o->trend.count, NULL, 0) <
                        o->trend.count))
        return FLAT_FAIL(
            err, FLAT_NO_ANSWER,
            "the %ld distinct points do not determine a polynomial of degree %ld; lower "
            "the trend's degree, or add points",
            o->n, degree);
    return FLAT_OK;
}

flat_status flat_observations_init(flat_observations *o, const flat_problem *problem,
                                   const flat_data *data, flat_error *err)
{
    *o = (flat_observations){.data = data};
    flat_status status = check_data(problem, data, err);
    if (status == FLAT_OK)
        status = check_trend(problem, data, err);
    if (status != FLAT_OK)
        return status;
    flat_sites_init(&o->sites, problem->points);
    o->n = o->sites.points.count;
    o->columns = data->y->dim;
    o->noise = flat_rationals_new(o->sites.rows);
    o->pooled = flat_rationals_new(o->n);
    o->observed = flat_values_at(&o->sites.points);
    o->rows_at = flat_alloc(o->n, sizeof(slong));
    flat_points_init(&o->mean, o->n, o->columns);
    for (slong row = 0; data->noise_count && row < o->sites.rows; row++)
        fmpq_set(o->noise + row, data->noise + row % data->noise_count);
    for (slong row = 0; row < o->sites.rows; row++)
        o->rows_at[o->sites.of_row[row]]++;

    slong *exact = flat_alloc(o->n, sizeof(slong));
    for (slong site = 0; site < o->n; site++)
        exact[site] = -1;
    status = find_exact_rows(exact, o, err);
    /* From here on a site's copies are its noise-free rows, if it has any. */
    for (slong row = 0; row < o->sites.rows; row++)
        if (exact[o->sites.of_row[row]] >= 0 && !fmpq_is_zero(o->noise + row))
            fmpq_sub_si(o->sites.copies + o->sites.of_row[row],
                        o->sites.copies + o->sites.of_row[row], 1);
    pool(o, exact);
    flint_free(exact);
    return status == FLAT_OK ? list_trend(o, err) : status;
}

void flat_observations_clear(flat_observations *o)
{
    flat_rationals_free(o->noise, o->sites.rows);
    flat_rationals_free(o->pooled, o->n);
    flat_points_clear(&o->mean);
    flat_monomials_clear(&o->trend);
    flat_sites_clear(&o->sites);
    flint_free(o->rows_at);
}

bool flat_observations_is_alone(const flat_observations *o, slong row)
{
    slong site = o->sites.of_row[row];
    return o->rows_at[site] == 1 || (fmpq_is_zero(o->noise + row) &&
                                     fmpq_cmp_si(o->sites.copies + site, o->rows_at[site]) == 0);
}

void flat_observations_share(fmpq_t res, const flat_observations *o, slong row)
{
    slong site = o->sites.of_row[row];
    if (fmpq_is_zero(o->noise + row))
        fmpq_inv(res, o->sites.copies + site);
    else
        fmpq_div(res, o->pooled + site, o->noise + row);
}

void flat_observations_scatter(arb_t res, const flat_observations *o, slong column, slong prec)
{
    fmpq_t term;
    arb_t product, ball;
    fmpq_init(term);
    arb_init(product);
    arb_init(ball);
    arb_const_pi(product, prec);
    arb_mul_2exp_si(product, product, 1);
    arb_pow_ui(product, product, (ulong) (o->distinct_rows - o->trend.count), prec);
    arb_zero(res);
    for (slong row = 0; row < o->sites.rows; row++)
    {
        slong site = o->sites.of_row[row];
        if (fmpq_is_zero(o->noise + row))
            continue;
        fmpq_sub(term, flat_points_at(o->data->y, row) + column,
                 flat_points_at(&o->mean, site) + column);
        fmpq_mul(term, term, term);
        fmpq_div(term, term, o->noise + row);
        arb_set_fmpq(ball, term, prec);
        arb_add(res, res, ball, prec);
        arb_set_fmpq(ball, o->noise + row, prec);
        arb_mul(product, product, ball, prec);
    }
    for (slong site = 0; site < o->n; site++)
        if (!fmpq_is_zero(o->pooled + site))
        {
            arb_set_fmpq(ball, o->pooled + site, prec);
            arb_div(product, product, ball, prec);
        }
    arb_log(product, product, prec);
    arb_add(res, res, product, prec);
    fmpq_clear(term);
    arb_clear(product);
    arb_clear(ball);
}
