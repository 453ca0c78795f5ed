/* From the arguments to the data of a regression. */
#include <string.h>

#include "request/input.h"

/* By name if the table has names of the data. Else a test is laid out like the data if it is as
 * wide. */
static flat_status choose_columns(slong *columns, slong *count, const flat_table *table,
                                  flat_input *input, flat_option_key option, flat_error *err)
{
    bool named = false;
    slong width = flat_table_columns(table);
    flat_status status = input->table ? flat_table_match(columns, &named, table, input->table,
                                                         input->columns, *count, err)
                                      : FLAT_OK;
    if (status != FLAT_OK || named)
        return status;
    if (option == OPTION_TEST && input->table && width == flat_table_columns(input->table))
        memcpy(columns, input->columns, (size_t) *count * sizeof(slong));
    else
        for (slong k = *count = 0; k < width; k++)
            if (flat_table_column_is_numeric(table, k) || width == 1)
                columns[(*count)++] = k;
    return FLAT_OK;
}

/* Rows that are to be predicted are never skipped, but those of a test may be. */
flat_status flat_input_like_data(flat_points *res, flat_input *input, flat_option_key option,
                                 slong count, flat_error *err)
{
    const char *const *value = input->arguments->value;
    const flat_points *given = input->arguments->points[option];
    if (given)
    {
        flat_take_columns(res, given, 0, given->dim);
        return flat_blame(option, flat_input_round(res, input, err), err);
    }
    flat_table *table;
    flat_status status = flat_table_open(&table, value[option], value[OPTION_ENCODING], err);
    if (status != FLAT_OK)
        return flat_blame(option, status, err);
    slong *columns = flint_calloc((size_t) (flat_table_columns(table) + count), sizeof(slong));
    slong found = count;
    status = choose_columns(columns, &found, table, input, option, err);
    if (status == FLAT_OK)
        status = flat_table_extract(res, nullptr, table, columns, found,
                                    option == OPTION_TEST ? value[OPTION_MISSING] : nullptr, err);
    if (status == FLAT_OK && res->count < flat_table_rows(table))
        flat_remark(input->arguments, "skipped %ld of %ld test rows for a missing value",
                    flat_table_rows(table) - res->count, flat_table_rows(table));
    /* A list such as 1,2 is one point if the data have two coordinates. */
    if (status == FLAT_OK && flat_table_is_plain_list(table) && res->count == count)
        *res = (flat_points){1, res->count, res->x};
    if (status == FLAT_OK)
        status = flat_input_round(res, input, err);
    flint_free(columns);
    flat_table_free(table);
    return flat_blame(option, status, err);
}

flat_status flat_input_cover(flat_input *input, flat_error *err)
{
    if (input->data.at && input->at.dim <= 2)
        return FLAT_OK;
    input->data.at = &input->at;
    return flat_blame(OPTION_PLOT, flat_points_cover(&input->at, &input->points, err), err);
}

bool flat_input_marks_noise(const flat_input *input)
{
    const char *text = input->arguments->value[OPTION_NOISE_VAR];
    return text && *text == '~';
}

flat_status flat_input_observe(flat_input *input, bool may_mark_noise, flat_error *err)
{
    const flat_arguments *arguments = input->arguments;
    const char *text = arguments->value[OPTION_NOISE_VAR];
    fmpq *noise = input->numbers + OPTION_NOISE_VAR;
    slong degree = -1;
    bool by_row = input->noise.dim > 0;
    input->data = (flat_data){.y = &input->y,
                              .noise = by_row ? input->noise.x : noise,
                              .noise_count = by_row ? input->noise.count : 1,
                              .row_numbers = input->rows,
                              .of = input->of};
    if (by_row && text)
        return FLAT_FAIL(err, FLAT_INPUT, "give just one of --noise-var and --noise-column");
    bool marked = flat_input_marks_noise(input);
    if (marked && !may_mark_noise)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "--noise-var: ~ marks a free parameter, which only fit and regress --gradient take");
    flat_status status = text ? flat_number_parse(noise, text + marked, err) : FLAT_OK;
    if (flat_blame(OPTION_NOISE_VAR, status, err) == FLAT_OK && arguments->value[OPTION_AS_DOUBLE])
        status = flat_number_round_to_double(noise, noise, err);
    if (status == FLAT_OK)
        status = flat_option_integer(&degree, arguments, OPTION_TREND, -1, FLAT_MAX_POINTS, err);
    input->data.trend = degree + 1;
    if (status == FLAT_OK && arguments->value[OPTION_AT])
    {
        input->data.at = &input->at;
        status = flat_input_like_data(&input->at, input, OPTION_AT, input->points.dim, err);
    }
    return status == FLAT_OK ? flat_input_read_truth(input, err) : status;
}
