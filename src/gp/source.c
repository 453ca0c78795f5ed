#include "gp/source.h"

#include "core/support.h"

static constexpr int APPROX_BITS = 256;
static constexpr int COMPARING_BITS = 4096;

flat_status flat_source_init(flat_source *s, const flat_data *data, const flat_points *points,
                             const flat_sites *sites, flat_functionals observed, flat_error *err)
{
    *s = (flat_source){sites, data->y, .columns = data->y ? data->y->dim : 1};
    if (data->y)
        return FLAT_OK;
    if (data->y_formula)
    {
        s->given = data->y_arguments ? data->y_arguments : points;
        return flat_tabulated_init(&s->values, data->y_formula, flat_values_at(s->given), "row",
                                   data->row_numbers, err);
    }
    slong *numbers = flat_alloc(sites->points.count, sizeof(slong));
    for (slong row = sites->rows - 1; row >= 0; row--)
        numbers[sites->of_row[row]] = data->row_numbers ? data->row_numbers[row] : row + 1;
    flat_status status =
        flat_tabulated_init(&s->values, data->truth, observed, "row", numbers, err);
    flint_free(numbers);
    return status;
}

flat_value *flat_source_enclose(const flat_source *s, slong prec)
{
    slong cells = s->sites->rows * s->columns;
    flat_value *y = flat_values_new(cells);
    if (!s->values.formula)
        for (slong cell = 0; cell < cells; cell++)
            flat_value_set_rational(y + cell, s->given->x + cell);
    else if (s->given)
        flat_tabulated_values(y, &s->values, prec);
    else
    {
        flat_value *by_site = flat_values_new(s->sites->points.count);
        flat_tabulated_values(by_site, &s->values, prec);
        for (slong row = 0; row < cells; row++)
            flat_value_set(y + row, by_site + s->sites->of_row[row]);
        flat_values_free(by_site, s->sites->points.count);
    }
    return y;
}

void flat_source_approx(flat_points *res, const flat_source *s)
{
    slong cells = s->sites->rows * s->columns;
    flat_value *y = flat_source_enclose(s, APPROX_BITS);
    flat_points_init(res, s->sites->rows, s->columns);
    for (slong cell = 0; cell < cells; cell++)
        if (y[cell].exact)
            fmpq_swap(res->x + cell, y[cell].rational);
        else if (!arb_contains_zero(y[cell].ball))
            arf_get_fmpq(res->x + cell, arb_midref(y[cell].ball));
    flat_values_free(y, cells);
}

bool flat_source_repeats(const flat_source *s, slong row, slong other)
{
    for (slong k = 0; s->given && k < s->given->dim; k++)
        if (!fmpq_equal(flat_points_at(s->given, row) + k, flat_points_at(s->given, other) + k))
            return false;
    return true;
}

flat_status flat_source_compare(const flat_source *s, slong row, slong other)
{
    if (flat_source_repeats(s, row, other))
        return FLAT_OK;
    if (!s->values.formula)
        return FLAT_NO_ANSWER;
    flat_value *y = flat_values_new(2);
    for (int k = 0; k < 2; k++)
        flat_formula_value(y + k, s->values.formula->owner->root,
                           flat_points_at(s->given, k ? other : row),
                           COMPARING_BITS + s->values.spare);
    flat_value_add_multiple(y, y + 1, &(fmpq){-1, 1}, COMPARING_BITS);
    flat_status status = flat_value_is_zero(y) ? FLAT_OK
                         : flat_value_sign(y)  ? FLAT_NO_ANSWER
                                               : FLAT_EXHAUSTED;
    flat_values_free(y, 2);
    return status;
}
