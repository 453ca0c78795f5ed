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
    const flat_points *given = data->y ? data->y : data->y_arguments;
    if (!(data->y || data->y_formula || data->truth) ||
        (given && (given->count != rows || given->dim < 1)) || data->trend < 0 ||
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

flat_status flat_check_targets(const flat_problem *problem, flat_functionals targets,
                               flat_error *err)
{
    const flat_points *at = targets.points;
    if (targets.of && targets.of->dim != problem->points->dim)
        return FLAT_FAIL(err, FLAT_INPUT, "the operator is for points of another dimension");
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
        flat_status status = flat_source_compare(&o->y, row, *first);
        if (status != FLAT_OK)
            return FLAT_FAIL(err, status,
                             "rows %ld and %ld have the same point but %s, which no function can "
                             "fit without noise; give --noise-var, or remove one",
                             row_number(o->data, *first), row_number(o->data, row),
                             status == FLAT_NO_ANSWER ? "different values"
                                                      : "values that may differ");
    }
    return FLAT_OK;
}

static void pool(flat_observations *o, const slong *exact)
{
    fmpq_t share;
    fmpq_init(share);
    for (slong row = 0; row < o->sites.rows; row++)
        if (o->rows_at[o->sites.of_row[row]] == 1)
            fmpq_set(o->pooled + o->sites.of_row[row], o->noise + row);
        else if (exact[o->sites.of_row[row]] < 0)
        {
            fmpq_inv(share, o->noise + row);
            fmpq_add(o->pooled + o->sites.of_row[row], o->pooled + o->sites.of_row[row], share);
        }
    for (slong site = 0; site < o->n; site++)
        if (exact[site] < 0 && o->rows_at[site] > 1)
            fmpq_inv(o->pooled + site, o->pooled + site);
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
        ((dim > 1 || o->observed.by_point) && !flat_observed_determine(&o->observed, &o->trend)))
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "the %ld distinct %s do not determine a polynomial of degree %ld; lower "
                         "the trend's degree, or add points",
                         o->n, o->observed.by_point ? "observations" : "points", degree);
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
    flat_sites_of_problem(&o->sites, problem);
    o->n = o->sites.points.count;
    o->noise = flat_rationals_new(o->sites.rows);
    o->pooled = flat_rationals_new(o->n);
    o->observed = flat_observed_at(&o->sites.points, o->sites.operators);
    o->rows_at = flat_alloc(o->n, sizeof(slong));
    for (slong row = 0; data->noise_count && row < o->sites.rows; row++)
        fmpq_set(o->noise + row, data->noise + (data->noise_count > 1 ? row : 0));
    for (slong row = 0; row < o->sites.rows; row++)
        o->rows_at[o->sites.of_row[row]]++;

    slong *exact = flat_alloc(o->n, sizeof(slong));
    for (slong site = 0; site < o->n; site++)
        exact[site] = -1;
    status = flat_source_init(&o->y, data, problem->points, &o->sites, o->observed, err);
    o->columns = o->y.columns;
    if (status == FLAT_OK)
        status = find_exact_rows(exact, o, err);
    /* From here on a site's copies are its noise-free rows, if it has any. */
    for (slong row = 0; row < o->sites.rows; row++)
        if (exact[o->sites.of_row[row]] >= 0 && !fmpq_is_zero(o->noise + row))
            fmpq_sub_si(o->sites.copies + o->sites.of_row[row],
                        o->sites.copies + o->sites.of_row[row], 1);
    if (status == FLAT_OK)
        pool(o, exact);
    flint_free(exact);
    if (status == FLAT_OK && o->observed.by_point &&
        flat_observed_span(nullptr, &o->observed, o->pooled) < o->exact_sites)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "the system is singular: the operators of the noise-free rows at some "
                         "point are linearly dependent; give --noise-var, or remove a row");
    return status == FLAT_OK ? list_trend(o, err) : status;
}

void flat_observations_clear(flat_observations *o)
{
    flat_rationals_free(o->noise, o->sites.rows);
    flat_rationals_free(o->pooled, o->n);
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
