/* From a fit of the sites to the results for each row. A row with noise s and share a in its site
 * has the weight (y - site average) / s + a alpha, and the precision (1 - a) / s + a^2 P_gg. */
#include "core/support.h"
#include "gp/regress.h"

flat_field *flat_block_responses(flat_block *block, const char *name, flat_kind kind,
                                 const char *axis, slong rows, const flat_observations *o)
{
    if (o->columns == 1)
        return flat_block_vector(block, name, kind, axis, rows);
    return axis ? flat_block_matrix(block, name, kind, axis, rows, "column", o->columns)
                : flat_block_vector(block, name, kind, "column", o->columns);
}

void flat_field_grow(flat_field *field, slong cell, int growth, const flat_fill *fill)
{
    arb_ptr x = field->balls + cell;
    if (growth < 0)
        arb_zero(x);
    else if (growth > 0 && arb_is_nonzero(x))
        (arb_is_positive(x) ? arb_pos_inf : arb_neg_inf)(x);
    else if (growth > 0 && fill->rounding->accept_zero)
        flat_field_set_absent(field, cell);
    else if (growth > 0)
        arb_indeterminate(x);
}

static void fill_dof(arb_t res, const flat_fit *fit)
{
    const flat_model *m = fit->model;
    arb_t noise;
    arb_init(noise);
    arb_set_si(res, m->o->n);
    for (slong site = 0; site < m->o->n; site++)
    {
        flat_fit_noise(noise, fit, site);
        arb_submul(res, noise, fit->precision + site, fit->prec);
    }
    if (m->max_rank == 0)
        arb_set_si(res, m->basis_count);
    arb_clear(noise);
}

static void fill_smoother(flat_field *field, const flat_fit *fit)
{
    const flat_observations *o = fit->model->o;
    slong rows = o->sites.rows;
    arb_mat_t hat;
    arb_t factor;
    fmpq_t share;
    arb_init(factor);
    fmpq_init(share);
    if (fit->noisy && o->exact_sites < o->n)
        flat_fit_precision_matrix(hat, fit);
    else
        arb_mat_init(hat, o->n, o->n);
    for (slong g = 0; g < o->n; g++)
    {
        flat_fit_noise(factor, fit, g);
        arb_neg(factor, factor);
        _arb_vec_scalar_mul(arb_mat_entry(hat, g, 0), arb_mat_entry(hat, g, 0), o->n, factor,
                            fit->prec);
        arb_add_ui(arb_mat_entry(hat, g, g), arb_mat_entry(hat, g, g), 1, fit->prec);
    }
    for (slong j = 0; j < rows && !flat_model_is_zero(fit->model); j++)
    {
        flat_observations_share(share, o, j);
        arb_set_fmpq(factor, share, fit->prec);
        for (slong i = 0; i < rows; i++)
            arb_mul(field->balls + i * rows + j,
                    arb_mat_entry(hat, o->sites.of_row[i], o->sites.of_row[j]), factor, fit->prec);
    }
    arb_mat_clear(hat);
    arb_clear(factor);
    fmpq_clear(share);
}

/* The exact parts of the rows' weights and precisions, which come from the other rows at a site.
 * A noise-free row takes the opposite of the noisy rows' weights, and the sum of their precisions.
 * Merged rows count as one. */
typedef struct
{
    flat_points weight;
    fmpq *precision, *share;
} local_terms;

static void local_terms_init(local_terms *t, const flat_observations *o)
{
    slong rows = o->sites.rows;
    flat_points totals;
    flat_points_init(&t->weight, rows, o->columns);
    flat_points_init(&totals, o->n, o->columns + 1);
    t->precision = flat_rationals_new(rows);
    t->share = flat_rationals_new(rows);
    for (int noisy = 1; noisy >= 0; noisy--)
        for (slong row = 0; row < rows; row++)
        {
            slong site = o->sites.of_row[row];
            fmpq *weight = flat_points_at(&t->weight, row), *total = flat_points_at(&totals, site);
            if (fmpq_is_zero(o->noise + row) == noisy)
                continue;
            if (!noisy)
            {
                fmpq_one(t->share + row);
                fmpq_set(t->precision + row, total + o->columns);
                for (slong c = 0; c < o->columns; c++)
                    fmpq_neg(weight + c, total + c);
                continue;
            }
            flat_observations_share(t->share + row, o, row);
            fmpq_sub_si(t->precision + row, t->share + row, 1);
            fmpq_div(t->precision + row, t->precision + row, o->noise + row);
            fmpq_neg(t->precision + row, t->precision + row);
            fmpq_add(total + o->columns, total + o->columns, t->precision + row);
            for (slong c = 0; c < o->columns; c++)
            {
                fmpq_sub(weight + c, flat_points_at(o->data->y, row) + c,
                         flat_points_at(&o->mean, site) + c);
                fmpq_div(weight + c, weight + c, o->noise + row);
                fmpq_add(total + c, total + c, weight + c);
            }
        }
    flat_points_clear(&totals);
}

static void local_terms_clear(local_terms *t)
{
    flat_rationals_free(t->precision, t->weight.count);
    flat_rationals_free(t->share, t->weight.count);
    flat_points_clear(&t->weight);
}

/* res = local + share^power site_part, or the one of the two that outgrows the other. */
static void add_parts(arb_t res, const fmpq_t local, const fmpq_t share, ulong power,
                      const arb_t site_part, int growth, slong prec)
{
    arb_t factor;
    arb_init(factor);
    arb_set_fmpq(factor, share, prec);
    arb_pow_ui(factor, factor, power, prec);
    arb_set_fmpq(res, local, prec);
    if (growth < 0 && !fmpq_is_zero(share))
        arb_zero(res);
    if (growth <= 0)
        arb_addmul(res, factor, site_part, prec);
    arb_clear(factor);
}

static void fill_weights(flat_field *field, const flat_fit *fit, const local_terms *t, int growth,
                         const flat_fill *fill)
{
    const flat_observations *o = fill->o;
    for (slong cell = 0; cell < field->rows * o->columns; cell++)
    {
        slong row = cell / o->columns;
        add_parts(field->balls + cell, t->weight.x + cell, t->share + row, 1,
                  arb_mat_entry(fit->solution, o->sites.of_row[row], cell % o->columns), growth,
                  fit->prec);
        if (fmpq_is_zero(o->noise + row))
            arb_div_fmpz(field->balls + cell, field->balls + cell,
                         fmpq_numref(o->sites.copies + o->sites.of_row[row]), fit->prec);
        flat_field_grow(field, cell, growth < 0 && !fmpq_is_zero(t->share + row), fill);
    }
}

void flat_field_scores(flat_field *mse, flat_field *q2, const flat_field *mean, const fmpq *values,
                       const flat_observations *o, slong prec)
{
    slong columns = mean->columns;
    fmpq_t weight, sum, squares, y;
    arb_t error, ball;
    fmpq_init(weight);
    fmpq_init(sum);
    fmpq_init(squares);
    fmpq_init(y);
    arb_init(error);
    arb_init(ball);
    for (slong c = 0; c < columns; c++)
    {
        bool complete = true;
        fmpq_zero(sum);
        fmpq_zero(squares);
        for (slong row = 0; row < mean->rows; row++)
        {
            const fmpq *value = values + row * columns + c;
            fmpq_set_si(weight, 1, (ulong) (o ? o->distinct_rows : mean->rows));
            if (o && fmpq_is_zero(o->noise + row))
                fmpq_div(weight, weight, o->sites.copies + o->sites.of_row[row]);
            fmpq_mul(y, value, weight);
            fmpq_add(sum, sum, y);
            fmpq_addmul(squares, y, value);
            arb_set_fmpq(error, value, prec);
            arb_sub(error, error, mean->balls + row * columns + c, prec);
            arb_sqr(error, error, prec);
            arb_set_fmpq(ball, weight, prec);
            arb_addmul(mse->balls + c, error, ball, prec);
            complete &= !mean->text[row * columns + c];
        }
        fmpq_submul(squares, sum, sum);
        arb_set_fmpq(ball, squares, prec);
        arb_sub(q2->balls + c, ball, mse->balls + c, prec);
        arb_div(q2->balls + c, q2->balls + c, ball, prec);
        if (!complete)
            flat_field_set_absent(mse, c);
        if (!complete || fmpq_is_zero(squares))
            flat_field_set_absent(q2, c);
    }
    fmpq_clear(weight);
    fmpq_clear(sum);
    fmpq_clear(squares);
    fmpq_clear(y);
    arb_clear(error);
    arb_clear(ball);
}

static void fill_leave_one_out(flat_block *block, const flat_fit *fit, const local_terms *t,
                               int growth, const flat_fill *fill)
{
    const flat_observations *o = fill->o;
    slong rows = o->sites.rows, prec = fit->prec;
    flat_field *mean = flat_block_responses(block, "loo_mean", FLAT_SIGNIFICANT, "row", rows, o);
    flat_field *variance = flat_block_vector(block, "loo_variance", FLAT_SIGNIFICANT, "row", rows);
    arb_t precision, y;
    arb_init(precision);
    arb_init(y);
    for (slong row = 0; row < rows; row++)
    {
        slong site = o->sites.of_row[row];
        bool site_rules =
            growth < 0 ? !fmpq_is_zero(t->share + row) : fmpq_is_zero(t->precision + row);
        int part = site_rules && growth > 0 ? 0 : growth;
        add_parts(precision, t->precision + row, t->share + row, 2, fit->precision + site, part,
                  prec);
        arb_inv(variance->balls + row, precision, prec);
        /* Without this row the other sites may not determine the free monomials. */
        bool undetermined =
            arb_is_zero(precision) || (fill->rounding->accept_zero && arb_contains_zero(precision));
        for (slong c = 0, cell = row * o->columns; c < o->columns; c++, cell++)
        {
            add_parts(mean->balls + cell, t->weight.x + cell, t->share + row, 1,
                      arb_mat_entry(fit->solution, site, c), part, prec);
            arb_set_fmpq(y, o->data->y->x + cell, prec);
            arb_submul(y, mean->balls + cell, variance->balls + row, prec);
            arb_swap(mean->balls + cell, y);
            if (flat_model_is_zero(fit->model))
                arb_zero(mean->balls + cell);
            if (undetermined)
                flat_field_set_absent(mean, cell);
        }
        if (undetermined)
            flat_field_set_absent(variance, row);
        else if (site_rules)
            flat_field_grow(variance, row, growth, fill);
    }
    flat_field *mse = flat_block_responses(block, "loo_mse", FLAT_SIGNIFICANT, NULL, 1, o);
    flat_field_scores(mse, flat_block_responses(block, "loo_q2", FLAT_SIGNIFICANT, NULL, 1, o),
                      mean, o->data->y->x, o, prec);
    arb_clear(precision);
    arb_clear(y);
}

void flat_block_rows(flat_block *block, const flat_fit *fit, int growth, const flat_fill *fill)
{
    const flat_observations *o = fill->o;
    slong rows = o->sites.rows;
    local_terms t = {0};
    if (fill->options->weights || fill->options->loo)
        local_terms_init(&t, o);
    fill_dof(flat_block_scalar(block, "dof", FLAT_SIGNIFICANT)->balls, fit);
    if (fill->options->weights)
        fill_weights(flat_block_responses(block, "weights", FLAT_SIGNIFICANT, "row", rows, o), fit,
                     &t, growth, fill);
    if (fill->options->loo)
        fill_leave_one_out(block, fit, &t, growth, fill);
    if (fill->options->smoother)
        fill_smoother(
            flat_block_matrix(block, "smoother", FLAT_SIGNIFICANT, "row", rows, "row", rows), fit);
    local_terms_clear(&t);
}
