/* How well a settled kernel predicts: scores, residuals and the coverage of its intervals. */
#include "core/support.h"
#include "linalg/balls.h"
#include "tune/tune.h"

/* The names of one kind of validation. */
typedef struct
{
    const char *axis, *standardised, *coverage, *decorrelated;
} names;

static const names by_row = {"row", "loo_standardised", "loo_coverage", "decorrelated"};
static const names by_test = {"test", "test_standardised", "test_coverage", "test_decorrelated"};

typedef struct
{
    flat_regression r;
    const flat_fit_options *options;
    flat_distinct distinct;
    bool predicts;
} validation;

/* The intervals are the mean +- 1.96 standard deviations. */
static void fill_standardised(flat_block *block, const names *n, const fmpq *y,
                              const flat_field *mean, const flat_field *variance,
                              const flat_fill *fill)
{
    flat_field *z =
        flat_block_vector(block, n->standardised, FLAT_SIGNIFICANT, n->axis, mean->rows);
    flat_field *coverage = flat_block_scalar(block, n->coverage, FLAT_SIGNIFICANT);
    slong covered = 0, counted = 0;
    bool decided = true, known = true;
    arb_t t;
    arb_init(t);
    for (slong i = 0; i < mean->rows; i++)
    {
        if (mean->text[i] || arb_is_nonpositive(variance->balls + i) ||
            (fill->rounding->accept_zero && arb_contains_zero(variance->balls + i)))
        {
            known &= mean->text[i] || arb_is_nonpositive(variance->balls + i);
            flat_field_set_absent(z, i);
            continue;
        }
        arb_set_fmpq(z->balls + i, y + i, fill->prec);
        arb_sub(z->balls + i, z->balls + i, mean->balls + i, fill->prec);
        arb_rsqrt(t, variance->balls + i, fill->prec);
        arb_mul(z->balls + i, z->balls + i, t, fill->prec);
        arb_mul_ui(t, z->balls + i, 100, fill->prec);
        arb_abs(t, t);
        arb_sub_ui(t, t, 196, fill->prec);
        decided &= arb_is_nonzero(t) != 0;
        covered += !arb_is_positive(t);
        counted++;
    }
    arb_set_si(coverage->balls, covered);
    arb_div_si(coverage->balls, coverage->balls, decided ? counted : 0, fill->prec);
    if (counted == 0 || !known || (!decided && fill->rounding->accept_zero))
        flat_field_set_absent(coverage, 0);
    arb_clear(t);
}

/* Whitens the residuals, which belong to those rows of the field. Overwrites both arguments. */
static void fill_decorrelated(flat_field *field, const slong *rows, arb_ptr residuals,
                              arb_mat_t covariance, const flat_fill *fill)
{
    slong count = arb_mat_nrows(covariance);
    bool singular = false;
    for (slong k = 0; k < count; k++)
        singular |= arb_is_zero(arb_mat_entry(covariance, k, k)) != 0;
    bool proved = !singular && flat_balls_whiten(residuals, covariance, fill->prec);
    for (slong i = 0, k = 0; i < field->rows; i++)
        if (k == count || (rows && rows[k] != i) ||
            (!proved && (singular || fill->rounding->accept_zero)))
            flat_field_set_absent(field, i);
        else if (proved)
            arb_swap(field->balls + i, residuals + k++);
        else
            arb_indeterminate(field->balls + i);
}

static void add_noise(arb_mat_t k, const fmpq *noise, slong step, slong prec)
{
    arb_t variance;
    arb_init(variance);
    for (slong i = 0; i < arb_mat_nrows(k); i++)
    {
        arb_set_fmpq(variance, noise + i * step, prec);
        arb_add(arb_mat_entry(k, i, i), arb_mat_entry(k, i, i), variance, prec);
    }
    arb_clear(variance);
}

/* y less the fitted trend, against K + noise: each row's surprise, given the rows before it. */
static flat_status decorrelate_data(flat_block *block, validation *v, const flat_block *fit,
                                    const flat_fill *fill, flat_error *err)
{
    const flat_distinct *d = &v->distinct;
    slong n = d->points.count, free = v->r.model.basis_count;
    arb_ptr residuals = flat_balls_new(n);
    arb_mat_t k, basis;
    arb_mat_init(k, n, n);
    arb_mat_init(basis, n, free);
    flat_status status =
        flat_model_covariance(k, &v->r.model, &d->points, &d->points, fill->prec, err);
    add_noise(k, d->noise.x, 1, fill->prec);
    flat_model_basis(basis, 0, &v->r.model, &d->points, fill->prec);
    for (slong i = 0; i < n; i++)
    {
        arb_set_fmpq(residuals + i, d->y.x + i, fill->prec);
        for (slong j = 0; j < free; j++)
            arb_submul(residuals + i, arb_mat_entry(basis, i, j),
                       flat_block_find(fit, "coefficients")->balls + j, fill->prec);
    }
    if (status == FLAT_OK)
        fill_decorrelated(flat_block_vector(block, by_row.decorrelated, FLAT_SIGNIFICANT, "row",
                                            fill->o->sites.rows),
                          d->rows, residuals, k, fill);
    arb_mat_clear(k);
    arb_mat_clear(basis);
    flat_balls_free(residuals, n);
    return status;
}

static flat_status fill_data(void *context, flat_block *block, slong prec, flat_rounding *rounding,
                             slong *missing, flat_error *err)
{
    static const char *const kept[] = {"mean",    "variance", "log_likelihood", "dof",
                                       "loo_mse", "loo_q2",   "loo_mean",       "loo_variance"};
    validation *v = context;
    flat_fill fill = {v->r.o, v->r.options, rounding, prec};
    flat_block fit = {0};
    flat_status status = flat_regression_fill(&v->r, &fit, prec, rounding, missing, err);
    for (size_t k = v->predicts ? 0 : 2; status == FLAT_OK && k < sizeof kept / sizeof *kept; k++)
        flat_block_copy(block, kept[k], flat_block_find(&fit, kept[k]));
    if (status == FLAT_OK)
    {
        fill_standardised(block, &by_row, v->r.o->data->y->x, flat_block_find(&fit, "loo_mean"),
                          flat_block_find(&fit, "loo_variance"), &fill);
        status = decorrelate_data(block, v, &fit, &fill, err);
    }
    flat_block_truncate(&fit, 0);
    return status;
}

static flat_status fill_test(void *context, flat_block *block, slong prec, flat_rounding *rounding,
                             slong *missing, flat_error *err)
{
    validation *v = context;
    const flat_fit_options *options = v->options;
    flat_fill fill = {v->r.o, v->r.options, rounding, prec};
    flat_block fit = {0};
    flat_status status = flat_regression_fill(&v->r, &fit, prec, rounding, missing, err);
    if (status == FLAT_OK)
    {
        slong m = options->test_points->count;
        flat_field *mean = flat_block_copy(block, "test_mean", flat_block_find(&fit, "mean"));
        flat_field *variance =
            flat_block_vector(block, "test_variance", FLAT_SIGNIFICANT, "test", m);
        arb_ptr residuals = flat_balls_new(m);
        arb_mat_t k;
        arb_mat_init(k, m, m);
        mean->row_axis = "test";
        for (slong i = 0; i < m; i++)
            _arb_vec_set(arb_mat_entry(k, i, 0), flat_block_find(&fit, "covariance")->balls + i * m,
                         m);
        add_noise(k, options->test_noise ? options->test_noise : v->r.o->noise,
                  !!options->test_noise, prec);
        for (slong i = 0; i < m; i++)
        {
            arb_set(variance->balls + i, arb_mat_entry(k, i, i));
            arb_set_fmpq(residuals + i, options->test_y + i, prec);
            arb_sub(residuals + i, residuals + i, mean->balls + i, prec);
        }
        flat_field *mse = flat_block_scalar(block, "test_mse", FLAT_SIGNIFICANT);
        flat_field_scores(mse, flat_block_scalar(block, "test_q2", FLAT_SIGNIFICANT), mean,
                          options->test_y, NULL, prec);
        fill_standardised(block, &by_test, options->test_y, mean, variance, &fill);
        fill_decorrelated(
            flat_block_vector(block, by_test.decorrelated, FLAT_SIGNIFICANT, "test", m), NULL,
            residuals, k, &fill);
        arb_mat_clear(k);
        flat_balls_free(residuals, m);
    }
    flat_block_truncate(&fit, 0);
    return status;
}

static flat_status validate(flat_block *block, const flat_problem *problem, const flat_data *data,
                            const flat_fit_options *options, bool test, flat_error *err)
{
    const flat_points first = {1, problem->points->dim, problem->points->x};
    const flat_points *at = test ? options->test_points : data->at ? data->at : &first;
    flat_regress_options wanted = {.loo = !test, .covariance = test};
    flat_observations o;
    validation v = {.options = options, .predicts = data->at};
    flat_status status = flat_observations_init(&o, problem, data, at, err);
    if (status == FLAT_OK)
    {
        flat_distinct_init(&v.distinct, &o, problem->points);
        status = flat_regression_init(&v.r, problem, &o, &wanted, problem->eps.values, err);
        double rows = (double) (o.sites.rows + (test ? at->count : 0));
        if (status == FLAT_OK)
            status =
                flat_block_climb(block, test ? fill_test : fill_data, &v,
                                 (flat_rounding){problem->digits, v.r.zero_digits},
                                 flat_rounding_bits(problem->digits, rows * rows) + v.r.lost_bits,
                                 flat_regression_numbers(&v.r) + 4 * rows * rows, err);
        flat_regression_clear(&v.r);
        flat_distinct_clear(&v.distinct);
    }
    flat_observations_clear(&o);
    return status;
}

flat_status flat_block_validate(flat_block *block, const flat_problem *problem,
                                const flat_data *data, const flat_fit_options *options,
                                flat_error *err)
{
    flat_status status = validate(block, problem, data, options, false, err);
    return status == FLAT_OK && options->test_points
               ? validate(block, problem, data, options, true, err)
               : status;
}
