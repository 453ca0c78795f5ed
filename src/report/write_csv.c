/* One rectangular table: a line for each result and index, with scalars repeated on every line. */
#include <string.h>

#include "core/support.h"
#include "report/writers.h"

typedef struct
{
    const flat_block *block; /* NULL for each result's own */
    const flat_field *field;
} column;

typedef struct
{
    const flat_report *report;
    column *columns;
    slong count;
    const char **axes;
    slong axis_count;
} layout;

static void write_cell(FILE *stream, const char *text, bool words, bool first)
{
    /* A spreadsheet would run words that start like a formula. */
    bool guarded = words && *text && strchr("=+-@\t\r", *text);
    bool quoted = guarded || (words && strpbrk(text, ",\"\r\n"));
    fputs(first ? "" : ",", stream);
    if (!quoted)
    {
        fputs(text, stream);
        return;
    }
    fputs(guarded ? "\"'" : "\"", stream);
    for (; *text; text++)
        fprintf(stream, *text == '"' ? "%c\"" : "%c", *text);
    fputc('"', stream);
}

static bool has_axis(const layout *l, const flat_field *field)
{
    for (slong a = 0; a < l->axis_count; a++)
        if (flat_field_is_on(field, l->axes[a]))
            return true;
    return false;
}

static void add_column(layout *l, const flat_block *block, const flat_field *field)
{
    for (column *c = l->columns; c < l->columns + l->count; c++)
        if (c->block == block && strcmp(c->field->name, field->name) == 0)
            return;
    l->columns = flat_grow(l->columns, l->count, sizeof(column));
    l->columns[l->count++] = (column){block, field};
}

static void add_shared_columns(layout *l, const flat_block *block, bool scalars)
{
    for (slong f = 0; f < block->count; f++)
        if (block->fields[f]->row_axis ? has_axis(l, block->fields[f]) : scalars)
            add_column(l, block, block->fields[f]);
}

static void find_layout(layout *l)
{
    const flat_report *report = l->report;
    const flat_block *end = report->results + report->count;
    for (const flat_block *block = report->results; block < end; block++)
        for (slong f = 0; f < block->count; f++)
            if (block->fields[f]->row_axis && !has_axis(l, block->fields[f]))
            {
                l->axes = flat_grow(l->axes, l->axis_count, sizeof(char *));
                l->axes[l->axis_count++] = block->fields[f]->row_axis;
            }
    l->columns = flat_alloc(l->count = 1, sizeof(column));
    l->columns->field = report->results->fields[0];
    add_shared_columns(l, &report->settings, false);
    for (int scalars = 0; scalars < 2; scalars++)
        for (const flat_block *block = report->results; block < end; block++)
            for (slong f = 0; f < block->count; f++)
                if (flat_field_is_on(block->fields[f], nullptr) == scalars)
                    add_column(l, nullptr, block->fields[f]);
    add_shared_columns(l, &report->limit, true);
    add_shared_columns(l, &report->summary, true);
}

static void write_header(FILE *stream, const layout *l)
{
    for (const column *c = l->columns; c < l->columns + l->count; c++)
    {
        for (slong k = 0; k < c->field->columns; k++)
        {
            char *heading =
                flat_column_heading(c->block == &l->report->limit ? "limit_" : "", c->field, k);
            write_cell(stream, heading, true, c == l->columns);
            flint_free(heading);
        }
        if (c == l->columns && l->axis_count > 0)
            fputs(l->axis_count > 1 ? ",axis,index" : ",index", stream);
    }
    fputc('\n', stream);
}

/* Empty where the field is missing, or stands on another axis. */
static const char *cell_text(const flat_field *field, const char *axis, slong row, slong k)
{
    if (!field || k >= field->columns)
        return "";
    if (!field->row_axis)
        return field->text[k];
    return flat_field_is_on(field, axis) && row < field->rows
               ? field->text[row * field->columns + k]
               : "";
}

static void write_line(FILE *stream, const layout *l, const flat_block *result, const char *axis,
                       slong row)
{
    for (const column *c = l->columns; c < l->columns + l->count; c++)
    {
        slong width = c->field->columns;
        bool words = c->field->kind == FLAT_WORDS;
        const flat_field *field = c->block ? c->field : flat_block_find(result, c->field->name);
        for (slong k = 0; k < width; k++)
            write_cell(stream, cell_text(field, axis, row, k), words, c == l->columns);
        if (c == l->columns && l->axis_count > 1)
            write_cell(stream, axis ? axis : "", true, false);
        if (c == l->columns && l->axis_count > 0)
            fprintf(stream, ",%.0ld", axis ? row + 1 : 0);
    }
    fputc('\n', stream);
}

void flat_write_csv(FILE *stream, const flat_report *report)
{
    /* A limit with no sweep beside it is the one result. */
    flat_block limit = report->limit;
    flat_report alone = {.results = &limit, .count = 1};
    if (report->count == 0 && (report->shard.count || limit.count == 0))
        return;
    report = report->count ? report : &alone;
    layout l = {.report = report};
    find_layout(&l);
    write_header(stream, &l);
    for (const flat_block *result = report->results; result < report->results + report->count;
         result++)
    {
        slong lines = 0;
        for (slong a = 0; a < l.axis_count; a++)
        {
            slong rows = 0;
            for (slong f = 0; f < result->count; f++)
                if (flat_field_is_on(result->fields[f], l.axes[a]))
                    rows = result->fields[f]->rows;
            for (slong row = 0; row < rows; row++, lines++)
                write_line(stream, &l, result, l.axes[a], row);
        }
        if (lines == 0)
            write_line(stream, &l, result, nullptr, 0);
    }
    flint_free(l.columns);
    flint_free(l.axes);
}
