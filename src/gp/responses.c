#include "gp/responses.h"

#include "core/support.h"

/* Averages are taken of the differences from one row of the site, which is noise-free if any is.
 * Rows that are alike then deviate by exactly zero, whatever their y. */
static void average(flat_responses *r, slong prec)
{
    const flat_observations *o = r->o;
    const fmpq one = {1, 1}, minus_one = {-1, 1};
    slong rows = o->sites.rows, columns = o->columns, *base = flat_alloc(o->n, sizeof(slong));
    fmpq_t share;
    fmpq_init(share);
    r->mean = flat_values_new(o->n * columns);
    r->deviation = flat_values_new(rows * columns);
    for (slong row = 0; row < rows; row++)
        if (fmpq_is_zero(o->noise + row) || !fmpq_is_zero(o->pooled + o->sites.of_row[row]))
            base[o->sites.of_row[row]] = row;
    for (slong row = 0; row < rows; row++)
    {
        slong site = o->sites.of_row[row];
        if (row == base[site] || fmpq_is_zero(o->noise + row) ||
            flat_source_repeats(&o->y, row, base[site]))
            continue;
        flat_observations_share(share, o, row);
        for (slong c = 0; c < columns; c++)
        {
            flat_value *difference = r->deviation + row * columns + c;
            flat_value_set(difference, r->y + row * columns + c);
            flat_value_add_multiple(difference, r->y + base[site] * columns + c, &minus_one, prec);
            flat_value_add_multiple(r->mean + site * columns + c, difference, share, prec);
        }
    }
    for (slong cell = 0; cell < rows * columns; cell++)
        flat_value_add_multiple(
            r->deviation + cell,
            r->mean + o->sites.of_row[cell / columns] * columns + cell % columns, &minus_one, prec);
    for (slong cell = 0; cell < o->n * columns; cell++)
        flat_value_add_multiple(r->mean + cell,
                                r->y + base[cell / columns] * columns + cell % columns, &one, prec);
    flint_free(base);
    fmpq_clear(share);
}

void flat_responses_init(flat_responses *r, const flat_observations *o, slong prec)
{
    flat_value *y = flat_source_enclose(&o->y, prec);
    *r = (flat_responses){o, y, y};
    if (o->sites.rows > o->n)
        average(r, prec);
}

const flat_value *flat_responses_deviation(const flat_responses *r, slong row, slong column)
{
    static const flat_value zero = {true, {{0, 1}}};
    return r->deviation ? r->deviation + row * r->o->columns + column : &zero;
}

void flat_responses_clear(flat_responses *r)
{
    if (!r->o)
        return;
    flat_values_free(r->y, r->o->sites.rows * r->o->columns);
    if (r->deviation)
    {
        flat_values_free(r->mean, r->o->n * r->o->columns);
        flat_values_free(r->deviation, r->o->sites.rows * r->o->columns);
    }
    *r = (flat_responses){};
}

fmpq *flat_responses_exact_means(const flat_responses *r, slong column)
{
    const flat_observations *o = r->o;
    for (slong site = 0; site < o->n; site++)
        if (!r->mean[site * o->columns + column].exact)
            return nullptr;
    fmpq *means = flat_rationals_new(o->n);
    for (slong site = 0; site < o->n; site++)
        fmpq_set(means + site, r->mean[site * o->columns + column].rational);
    return means;
}

void flat_responses_scatter(arb_t res, const flat_responses *r, slong column, slong prec)
{
    const flat_observations *o = r->o;
    arb_t product, ball, term;
    arb_init(product);
    arb_init(ball);
    arb_init(term);
    arb_const_pi(product, prec);
    arb_mul_2exp_si(product, product, 1);
    arb_pow_ui(product, product, (ulong) (o->distinct_rows - o->trend.count), prec);
    arb_zero(res);
    for (slong row = 0; row < o->sites.rows; row++)
    {
        /* A row that is alone has no scatter, and the noise of its site. */
        if (fmpq_is_zero(o->noise + row) || o->rows_at[o->sites.of_row[row]] == 1)
            continue;
        arb_set_fmpq(ball, o->noise + row, prec);
        arb_mul(product, product, ball, prec);
        flat_value_get_ball(term, r->deviation + row * o->columns + column, prec);
        arb_sqr(term, term, prec);
        arb_div(term, term, ball, prec);
        arb_add(res, res, term, prec);
    }
    for (slong site = 0; site < o->n; site++)
        if (!fmpq_is_zero(o->pooled + site) && o->rows_at[site] > 1)
        {
            arb_set_fmpq(ball, o->pooled + site, prec);
            arb_div(product, product, ball, prec);
        }
    arb_log(product, product, prec);
    arb_add(res, res, product, prec);
    arb_clear(product);
    arb_clear(ball);
    arb_clear(term);
}
