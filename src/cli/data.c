/* From the arguments to the data of a regression. */
#include "cli.h"

/* The data's own x columns if the table has them by name, else all its columns of numbers. */
static slong choose_columns(slong *columns, const flat_table *table, const cli_input *input)
{
    slong count = 0, found;
    for (; count < input->points.dim && count < flat_table_columns(table); count++)
    {
        const char *name = flat_table_column_name(input->table, input->columns[count]);
        if (flat_table_find(columns + count, &found, table, name, NULL) != FLAT_OK || found != 1)
            break;
    }
    if (count == input->points.dim)
        return count;
    for (slong k = count = 0; k < flat_table_columns(table); k++)
        if (flat_table_column_is_numeric(table, k) || flat_table_columns(table) == 1)
            columns[count++] = k;
    return count;
}

static flat_status read_at(flat_points *at, const cli_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value;
    flat_table *table;
    flat_status status = flat_table_open(&table, value[OPTION_AT], value[OPTION_ENCODING], err);
    if (status != FLAT_OK)
        return status;
    slong *columns = flint_calloc(2 * (size_t) flat_table_columns(table), sizeof(slong));
    slong count = choose_columns(columns, table, input);
    status = flat_table_extract(at, NULL, table, columns, count, NULL, err);
    if (status == FLAT_OK && flat_table_is_plain_list(table) && at->count == input->points.dim)
        *at = (flat_points){1, at->count, at->x};
    if (status == FLAT_OK && value[OPTION_AS_DOUBLE])
        status = flat_points_round_to_double(at, err);
    flint_free(columns);
    flat_table_free(table);
    return status;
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
        status = cli_blame(OPTION_AT, read_at(&d->at, input, err), err);
    }
    return status;
}

void cli_data_clear(cli_data *d)
{
    flat_points_clear(&d->at);
    fmpq_clear(d->noise);
}
