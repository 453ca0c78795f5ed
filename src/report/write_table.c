/* Aligned tables for people. Fields on one axis stand side by side, with those of the settings and
 * of the limit in front. */
#include <string.h>

#include "core/support.h"
#include "report/writers.h"

typedef struct
{
    char *heading;
    const char **cells;
    int width;
} column;

typedef struct
{
    column *columns;
    slong count, rows;
} grid;

static const char *shown(const char *text)
{
    return text && *text ? text : "-";
}

static column *add_column(grid *g, char *heading)
{
    g->columns = flat_grow(g->columns, g->count, sizeof(column));
    g->columns[g->count] = (column){heading, flat_alloc(g->rows, sizeof(char *)), 0};
    return g->columns + g->count++;
}

/* Prints and frees the grid. With an axis, the rows are numbered. */
static void print_grid(FILE *stream, grid *g, const char *axis)
{
    column *end = g->columns + g->count;
    int index_width = FLINT_MAX(snprintf(nullptr, 0, "%ld", g->rows), 1);
    for (column *c = g->columns; c < end; c++)
    {
        c->width = (int) strlen(c->heading);
        for (slong row = 0; row < g->rows; row++)
            c->width = FLINT_MAX(c->width, (int) strlen(shown(c->cells[row])));
    }
    for (slong row = -1; row < g->rows; row++)
    {
        if (axis && row < 0)
            fprintf(stream, "%*s", index_width, "i");
        else if (axis)
            fprintf(stream, "%*ld", index_width, row + 1);
        for (column *c = g->columns; c < end; c++)
            fprintf(stream, "%*s", c->width + (axis || c > g->columns ? 2 : 0),
                    row < 0 ? c->heading : shown(c->cells[row]));
        fputc('\n', stream);
    }
    for (column *c = g->columns; c < end; c++)
    {
        flint_free(c->heading);
        flint_free(c->cells);
    }
    flint_free(g->columns);
}

static void add_field(grid *g, const flat_field *field, bool numbered)
{
    for (slong k = 0; k < field->columns; k++)
    {
        column *c =
            add_column(g, numbered ? flat_format("%ld", k + 1) : flat_column_heading("", field, k));
        for (slong row = 0; row < FLINT_MIN(g->rows, field->rows); row++)
            c->cells[row] = field->text[row * field->columns + k];
    }
}

/* Coordinates and y columns are few; other matrices get a table of their own. */
static bool is_wide(const flat_field *field)
{
    return field->column_axis && strcmp(field->column_axis, "axis") != 0 &&
           strcmp(field->column_axis, "column") != 0;
}

static bool is_one_line(const flat_field *field)
{
    return !field->row_axis || flat_field_is_on(field, "order");
}

static bool has_axis(const flat_block *block, slong before, const char *axis)
{
    for (slong f = 0; f < before; f++)
        if (flat_field_is_on(block->fields[f], axis) && !is_wide(block->fields[f]))
            return true;
    return false;
}

static void add_axis(grid *g, const flat_block *block, const char *axis)
{
    for (slong f = 0; f < block->count; f++)
        if (flat_field_is_on(block->fields[f], axis) && !is_wide(block->fields[f]))
            add_field(g, block->fields[f], false);
}

static void print_scalars(FILE *stream, const flat_block *block)
{
    for (slong f = 0; f < block->count; f++)
    {
        const flat_field *field = block->fields[f];
        if (!is_one_line(field))
            continue;
        fprintf(stream, "%s:", field->name);
        for (slong row = 0; row < field->rows; row++)
            fprintf(stream, "%s %s", row ? "," : "", shown(field->text[row]));
        fputc('\n', stream);
    }
}

static void print_tables(FILE *stream, const flat_report *report, const flat_block *block)
{
    const flat_block *last = report->results + FLINT_MAX(report->count - 1, 0);
    bool is_limit = block == &report->limit;
    for (slong f = 0; f < block->count; f++)
    {
        const flat_field *field = block->fields[f];
        grid g = {.rows = field->rows};
        if (is_one_line(field) || is_wide(field) || has_axis(block, f, field->row_axis) ||
            (report->grid_is_drawn && flat_field_is_on(field, "point")) ||
            (is_limit && has_axis(last, last->count, field->row_axis)))
            continue;
        add_axis(&g, &report->settings, field->row_axis);
        if (!is_limit)
            add_axis(&g, &report->limit, field->row_axis);
        add_axis(&g, block, field->row_axis);
        fputc('\n', stream);
        print_grid(stream, &g, field->row_axis);
    }
    for (slong f = 0; f < block->count; f++)
    {
        const flat_field *field = block->fields[f];
        grid g = {.rows = field->rows};
        if (!is_wide(field))
            continue;
        fprintf(stream, "\n%s%s:\n", is_limit ? "limiting " : "", field->name);
        add_field(&g, field, true);
        print_grid(stream, &g, field->row_axis);
    }
}

static bool has_tables(const flat_block *block)
{
    for (slong f = 0; f < block->count; f++)
        if (block->fields[f]->row_axis)
            return true;
    return false;
}

/* The scalars that every result has, a row for each. */
static void print_sweep(FILE *stream, const flat_report *report)
{
    grid g = {.rows = report->count};
    for (slong f = 0; f < report->results->count; f++)
    {
        const flat_field *field = report->results->fields[f];
        slong count = 0;
        while (count < report->count && flat_block_find(report->results + count, field->name))
            count++;
        if (field->row_axis || count < report->count)
            continue;
        column *c = add_column(&g, flat_format("%s", field->name));
        for (slong i = 0; i < report->count; i++)
            c->cells[i] = flat_block_find(report->results + i, field->name)->text[0];
    }
    if (g.count == 1)
        g.rows = -1;
    else
        fputc('\n', stream);
    print_grid(stream, &g, nullptr);
}

void flat_write_table(FILE *stream, const flat_report *report)
{
    fputs(report->command, stream);
    for (slong f = 0; f < report->settings.count; f++)
        if (!report->settings.fields[f]->row_axis)
            fprintf(stream, "%s %s = %s", f ? "," : ":", report->settings.fields[f]->name,
                    shown(report->settings.fields[f]->text[0]));
    fputs(report->limit.count ? "\n\nlimit\n" : "\n", stream);
    print_scalars(stream, &report->limit);
    print_tables(stream, report, &report->limit);
    for (slong i = report->brief ? report->count - 1 : 0; i < report->count; i++)
        if (report->count == 1 || has_tables(report->results + i))
        {
            fputc('\n', stream);
            print_scalars(stream, report->results + i);
            print_tables(stream, report, report->results + i);
        }
    if (report->count > 1 && !has_axis(&report->summary, report->summary.count, "rank"))
        print_sweep(stream, report);
    print_tables(stream, report, &report->summary);
    fputs(report->summary.count ? "\n" : "", stream);
    print_scalars(stream, &report->summary);
    for (slong i = 0; i < report->note_count; i++)
        fprintf(stream, "%s%s\n", i ? "" : "\n", report->notes[i]);
}
