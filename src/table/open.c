/* Where a table comes from: a file, a list or a design. */
#include <string.h>
#include <unistd.h>

#include <flatlimit/number.h>

#include "core/call.h"
#include "core/support.h"
#include "files/file.h"
#include "table/table.h"

static void name_columns(flat_table *table)
{
    table->names = flat_alloc(table->columns, sizeof(char *));
    for (slong k = 0; k < table->columns; k++)
    {
        const char *name = table->header_count ? flat_line_text(table->lines + table->first_header,
                                                                k + table->header_skipped)
                                               : "";
        table->names[k] = *name ? flat_format("%s", name) : flat_format("column %ld", k + 1);
    }
}

static flat_status finish(flat_table **res, flat_table *table, flat_status status)
{
    if (status == FLAT_OK)
        name_columns(table);
    else
        flat_table_free(table);
    *res = status == FLAT_OK ? table : nullptr;
    return status;
}

/* Takes over the text. */
static flat_status read_text(flat_table **res, char *text, const char *name, flat_error *err)
{
    flat_table *table = flat_alloc(1, sizeof *table);
    table->source = flat_format("%s", name);
    flat_status status = flat_table_split(table, flat_table_keep(table, text), err);
    return finish(res, table, status == FLAT_OK ? flat_table_find_layout(table, err) : status);
}

flat_status flat_table_parse(flat_table **res, const char *text, const char *name, flat_error *err)
{
    return read_text(res, flat_format("%s", text), name, err);
}

static flat_status read_file(flat_table **res, const char *path, const char *encoding,
                             flat_error *err)
{
    char *text;
    flat_status status = flat_file_read(&text, path, encoding, err);
    *res = nullptr;
    if (status == FLAT_OK)
        return read_text(res, text, flat_file_name(path), err);
    flint_free(text);
    return status;
}

static void take_all_lines_as_rows(flat_table *table)
{
    flat_table_place_cells(table);
    table->columns = table->lines->count;
    table->rows = flat_alloc(table->count, sizeof(slong));
    for (; table->row_count < table->count; table->row_count++)
        table->rows[table->row_count] = table->row_count;
}

static flat_status read_design(flat_table *table, const char *text, flat_error *err)
{
    flat_points points = {};
    table->source = flat_format("%s", text);
    table->design = true;
    flat_status status = flat_points_design(&points, text, err);
    slong size = 0, cells = status == FLAT_OK ? points.count * points.dim : 0;
    for (slong i = 0; i < cells; i++)
        size +=
            (slong) (fmpz_bits(fmpq_numref(points.x + i)) + fmpz_bits(fmpq_denref(points.x + i))) /
                3 +
            6;
    char *next = flat_table_keep(table, flat_alloc(size, 1));
    for (slong i = 0; i < cells; i++, next += strlen(next) + 1)
    {
        if (i % points.dim == 0)
            flat_table_add_line(table, table->count + 1);
        flat_table_add_cell(table, table->lines + table->count - 1,
                            fmpq_get_str(next, 10, points.x + i), false);
    }
    if (status == FLAT_OK)
        take_all_lines_as_rows(table);
    flat_points_clear(&points);
    return status;
}

static flat_status read_list(flat_table *table, const char *text, flat_error *err)
{
    table->source = flat_format("\"%.40s%s\", point", text, strlen(text) > 40 ? ".." : "");
    table->plain_list = !strchr(text, ';');
    table->separator = ',';
    for (bool fresh = true; *(text += strspn(text, " ")) || table->count == 0;)
    {
        size_t length = strcspn(text, ",; ");
        if (fresh)
            flat_table_add_line(table, table->count + 1);
        flat_table_add_cell(table, table->lines + table->count - 1,
                            flat_table_keep(table, flat_trimmed(text, length)), false);
        text += length + strspn(text + length, " ");
        fresh = table->plain_list || *text == ';';
        text += *text == ',' || *text == ';';
    }
    take_all_lines_as_rows(table);
    for (const flat_line *line = table->lines; line < table->lines + table->count; line++)
        if (line->count != table->columns)
            return FLAT_FAIL(err, FLAT_INPUT,
                             "%s:%ld: it has %ld coordinates and the first has %ld", table->source,
                             line->number, line->count, table->columns);
    return FLAT_OK;
}

/* A file that exists wins. Any other text that is no list or design is taken for a file too, so
 * that a mistyped name gets "cannot read". "data(1).csv" is a name, by its dot. */
static flat_status open_source(flat_table **res, const char *source, bool may_be_file,
                               const char *encoding, flat_error *err)
{
    const char *start = source + strspn(source, " ");
    bool is_file = strcmp(source, "-") == 0 || access(source, F_OK) == 0;
    bool is_list = strpbrk(source, ",;") || flat_looks_numeric(start, strcspn(start, " "));
    const char *bracket = start + strspn(start, "abcdefghijklmnopqrstuvwxyz");
    const char *closing = strrchr(start, ')');
    bool is_design = *bracket == '(' && (!closing || closing[1] != '.');
    if (may_be_file && (is_file || (!is_design && !is_list)))
        return read_file(res, source, encoding, err);
    flat_table *table = flat_alloc(1, sizeof *table);
    return finish(res, table, (is_design ? read_design : read_list)(table, source, err));
}

flat_status flat_table_open(flat_table **res, const char *source, const char *encoding,
                            flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, source);
    return open_source(res, source, true, encoding, err);
}

static flat_status read_points(flat_points *res, const char *source, bool may_be_file,
                               flat_error *err)
{
    flat_table *table;
    flat_status status = open_source(&table, source, may_be_file, nullptr, err);
    if (status != FLAT_OK)
        return status;
    slong *columns = flat_alloc(table->columns, sizeof(slong));
    for (slong k = 0; k < table->columns; k++)
        columns[k] = k;
    status = flat_table_extract(res, nullptr, table, columns, table->columns, nullptr, err);
    flint_free(columns);
    flat_table_free(table);
    return status;
}

flat_status flat_points_read(flat_points *res, const char *source, flat_error *err)
{
    FLAT_ENTER(err, res, source);
    return read_points(res, source, true, err);
}

flat_status flat_points_parse(flat_points *res, const char *text, flat_error *err)
{
    FLAT_ENTER(err, res, text);
    return read_points(res, text, false, err);
}

void flat_table_free(flat_table *table)
{
    if (!table)
        return;
    for (slong k = 0; k < table->text_count; k++)
        flint_free(table->texts[k]);
    flint_free(table->texts);
    flint_free(table->cells);
    for (slong k = 0; table->names && k < table->columns; k++)
        flint_free(table->names[k]);
    flint_free(table->names);
    flint_free(table->lines);
    flint_free(table->rows);
    flint_free(table->source);
    flint_free(table);
}
