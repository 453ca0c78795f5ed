/* From the arguments to the data of a regression. */
#include <string.h>

#include "cli.h"

/* By name if the table has names of the data. Else a test is laid out like the data if it is as
 * wide. */
static flat_status choose_columns(slong *columns, slong *count, const flat_table *table,
                                  const cli_input *input, cli_option option, flat_error *err)
{
    bool named;
    slong width = flat_table_columns(table);
    flat_status status =
        flat_table_match(columns, &named, table, input->table, input->columns, *count, err);
    if (status != FLAT_OK || named)
        return status;
    if (option == OPTION_TEST && width == flat_table_columns(input->table))
        memcpy(columns, input->columns, (size_t) *count * sizeof(slong));
    else
        for (slong k = *count = 0; k < width; k++)
            if (flat_table_column_is_numeric(table, k) || width == 1)
                columns[(*count)++] = k;
    return FLAT_OK;
}

/* Rows that are to be predicted are never skipped, but those of a test may be. */
flat_status cli_read_like_data(flat_points *res, const cli_input *input, cli_option option,
                               slong count, flat_error *err)
{
    const char *const *value = input->arguments->value;
    flat_table *table;
    flat_status status = flat_table_open(&table, value[option], value[OPTION_ENCODING], err);
    if (status != FLAT_OK)
        return cli_blame(option, status, err);
    slong *columns = flint_calloc((size_t) (flat_table_columns(table) + count), sizeof(slong));
    slong found = count;
    status = choose_columns(columns, &found, table, input, option, err);
    if (status == FLAT_OK)
        status = flat_table_extract(res, NULL, table, columns, found,
                                    option == OPTION_TEST ? value[OPTION_MISSING] : NULL, err);
    if (status == FLAT_OK && res->count < flat_table_rows(table))
        fprintf(stderr, "flatlimit: skipped %ld of %ld test rows for a missing value\n",
                flat_table_rows(table) - res->count, flat_table_rows(table));
    if (status == FLAT_OK && flat_table_is_plain_list(table) && res->count == count)
        *res = (flat_points){1, res->count, res->x};
    if (status == FLAT_OK && value[OPTION_AS_DOUBLE])
        status = flat_points_round_to_double(res, err);
    flint_free(columns);
    flat_table_free(table);
    return cli_blame(option, status, err);
}

flat_status cli_data_cover(cli_data *d, const cli_input *input, flat_error *err)
{
    if (d->data.at && d->at.dim <= 2)
        return FLAT_OK;
    d->data.at = &d->at;
    return cli_blame(OPTION_PLOT, flat_points_cover(&d->at, &input->points, err), err);
}

flat_status cli_data_read(cli_data *d, const cli_input *input, flat_error *err)
{
    const cli_arguments *arguments = input->arguments;
    slong degree = -1;
    bool by_row = input->noise.dim > 0;
    *d = (cli_data){.data = {.y = &input->y,
                             .noise = by_row ? input->noise.x : d->noise,
                             .noise_count = by_row ? input->noise.count : 1,
                             .row_numbers = input->rows}};
    fmpq_init(d->noise);
    if (by_row && arguments->value[OPTION_NOISE_VAR])
        return FLAT_FAIL(err, FLAT_INPUT, "give just one of --noise-var and --noise-column");
    flat_status status = cli_number(d->noise, arguments, OPTION_NOISE_VAR, err);
    if (status == FLAT_OK && arguments->value[OPTION_AS_DOUBLE])
        status = flat_number_round_to_double(d->noise, d->noise, err);
    if (status == FLAT_OK)
        status = cli_integer(&degree, arguments, OPTION_TREND, -1, FLAT_MAX_POINTS, err);
    d->data.trend = degree + 1;
    if (status == FLAT_OK && arguments->value[OPTION_AT])
    {
        d->data.at = &d->at;
        status = cli_read_like_data(&d->at, input, OPTION_AT, input->points.dim, err);
    }
    return status;
}

void cli_data_clear(cli_data *d)
{
    flat_points_clear(&d->at);
    fmpq_clear(d->noise);
}
