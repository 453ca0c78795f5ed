/* A table in which each row is a named series, and the header holds the times. */
#include <string.h>

#include <flatlimit/number.h>

#include "core/call.h"
#include "core/support.h"
#include "table/table.h"

typedef struct
{
    const flat_table *table;
    const flat_line *header;
    slong first_row; /* of the series, among the table's rows */
    slong shift;     /* from a row's cells to the header's */
    slong *columns, count;
} series_layout;

static bool holds_numbers(const series_layout *l, slong column)
{
    for (slong row = l->first_row; row < l->table->row_count; row++)
    {
        const char *text = flat_table_text(l->table, row, column);
        if (flat_looks_numeric(text, strlen(text)))
            return true;
    }
    return false;
}

static bool same_letters(const flat_heading *a, const flat_heading *b)
{
    return strcmp(a->before, b->before) == 0 && strcmp(a->after, b->after) == 0;
}

/* Columns of words beside the names, such as descriptions, are passed over. */
static flat_status read_times(flat_list *times, series_layout *l, flat_error *err)
{
    flat_status status = FLAT_OK;
    flat_heading *headings = flat_alloc(l->table->columns, sizeof(flat_heading));
    flat_error cause;
    fmpq_t time;
    fmpq_init(time);
    for (slong column = 0; column < l->table->columns && status == FLAT_OK; column++)
    {
        const char *text = flat_line_text(l->header, column + l->table->skipped - l->shift);
        flat_heading *heading = headings + l->count;
        bool found = flat_heading_read(heading, time, text), numeric = holds_numbers(l, column);
        if (found && (numeric || (!*heading->before && !*heading->after)) &&
            same_letters(heading, headings))
        {
            flat_list_append(times, time);
            l->columns[l->count++] = column;
            continue;
        }
        if (numeric && column + l->table->skipped > 0)
            status = FLAT_FAIL(&cause, FLAT_INPUT,
                               "the heading \"%.60s\" is not a time%s%.60s%s; the header "
                               "must hold the times, as in gene,0,4,8",
                               text, l->count ? " like \"" : "", l->count ? headings->text : "",
                               l->count ? "\"" : "");
        flat_heading_clear(heading);
    }
    if (status == FLAT_OK && l->count > 0)
        status = flat_headings_check(headings, times->values, l->count, &cause);
    if (status != FLAT_OK)
        flat_error_set(err, "%s:%ld: %s", l->table->source, l->header->number, cause.message);
    for (slong k = 0; k < l->count; k++)
        flat_heading_clear(headings + k);
    flint_free(headings);
    fmpq_clear(time);
    return status;
}

flat_status flat_table_series(flat_time_series *res, const flat_table *table, const char *missing,
                              flat_error *err)
{
    FLAT_ENTER(err, res);
    *res = (flat_time_series){};
    FLAT_REQUIRE(err, table);
    /* A header of bare numbers looks like one more row. */
    series_layout l = {.table = table,
                       .header = table->lines +
                                 (table->header_count ? table->first_header : table->rows[0]),
                       .first_row = table->header_count == 0,
                       .shift = table->header_count ? table->skipped - table->header_skipped : 0,
                       .columns = flat_alloc(table->columns, sizeof(slong))};
    slong count = table->row_count - l.first_row;
    flat_list times = {};
    flat_status status = read_times(&times, &l, err);
    if (status == FLAT_OK && (count == 0 || l.count == 0))
        status = FLAT_FAIL(err, FLAT_INPUT, "%s needs a header of times and a row for each series",
                           table->source);
    if (status == FLAT_OK)
    {
        flat_points_init(&res->times, l.count, 1);
        flat_points_init(&res->values, count, l.count);
        res->names = flat_alloc(count, sizeof(char *));
        res->faults = flat_alloc(count, sizeof(char *));
        for (slong k = 0; k < l.count; k++)
            fmpq_swap(res->times.x + k, times.values + k);
        slong *gaps = flat_alloc(count, sizeof(slong));
        status =
            flat_table_read_rows(&res->values, gaps, table, l.first_row, l.columns, missing, err);
        for (slong i = 0; i < count; i++)
        {
            const flat_line *line = table->lines + table->rows[l.first_row + i];
            res->names[i] = table->skipped + l.columns[0] > 0 ? flat_format("%s", line->cells->text)
                                                              : flat_format("%ld", i + 1);
            char *time = gaps[i] ? flat_number_text(res->times.x + gaps[i] - 1) : nullptr;
            res->faults[i] = time ? flat_format("the value at time %s is missing", time) : nullptr;
            flint_free(time);
        }
        flint_free(gaps);
    }
    flat_list_clear(&times);
    flint_free(l.columns);
    return status;
}

void flat_time_series_clear(flat_time_series *series)
{
    for (slong i = 0; i < series->values.count; i++)
    {
        flint_free(series->names[i]);
        flint_free(series->faults[i]);
    }
    flint_free(series->names);
    flint_free(series->faults);
    flat_points_clear(&series->times);
    flat_points_clear(&series->values);
}
