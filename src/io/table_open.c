/* Where a table comes from: a file, a list or a design. */
#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <flatlimit/number.h>

#include "io/table.h"
#include "number/support.h"

#define MOST_BYTES (256 << 20)

static flat_status read_bytes(char **res, size_t *length, const flat_table *table, const char *path,
                              flat_error *err)
{
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    size_t room = 0;
    while (stream && *length == room && room <= MOST_BYTES)
    {
        room = FLINT_MIN(2 * room + 65536, MOST_BYTES + 1);
        *res = flint_realloc(*res, room + 1);
        *length += fread(*res + *length, 1, room - *length, stream);
        (*res)[*length] = '\0';
    }
    flat_status status = FLAT_OK;
    if (!stream || ferror(stream))
        status = FLAT_FAIL(err, FLAT_INPUT, "cannot read %s: %s", table->source, strerror(errno));
    else if (*length > MOST_BYTES)
        status = FLAT_FAIL(err, FLAT_LIMIT, "%s is past the limit of %d MB", table->source,
                           MOST_BYTES >> 20);
    if (stream && stream != stdin)
        fclose(stream);
    return status;
}

static flat_status decode(char **text, size_t *length, const flat_table *table,
                          const char *encoding, flat_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t) converter == -1)
        return FLAT_FAIL(err, FLAT_INPUT, "unknown encoding \"%s\"; iconv -l lists them", encoding);
    size_t left = *length, room = 4 * *length;
    char *decoded = flat_alloc((slong) room + 1, 1), *in = *text, *out = decoded;
    bool whole = iconv(converter, &in, &left, &out, &room) != (size_t) -1;
    iconv_close(converter);
    flint_free(*text);
    *text = decoded;
    *length = (size_t) (out - decoded);
    if (whole && strlen(decoded) == *length)
        return FLAT_OK;
    slong line = 1;
    for (const char *c = decoded; *c; c++)
        line += *c == '\n';
    return FLAT_FAIL(err, FLAT_INPUT,
                     "%s:%ld: this is not %s text; save it as UTF-8 text, or name its encoding, as "
                     "in --encoding windows-1252 or --encoding UTF-16",
                     table->source, line, encoding);
}

static flat_status read_file(flat_table *table, const char *path, const char *encoding,
                             flat_error *err)
{
    char *text = NULL;
    size_t length = 0;
    table->source = flat_format("%s", strcmp(path, "-") == 0 ? "stdin" : path);
    flat_status status = read_bytes(&text, &length, table, path, err);
    if (status == FLAT_OK)
        status = decode(&text, &length, table, encoding ? encoding : "UTF-8", err);
    if (status == FLAT_OK)
    {
        flat_table_split(table, text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0));
        status = flat_table_find_layout(table, err);
    }
    flint_free(text);
    return status;
}

static void take_all_lines_as_rows(flat_table *table)
{
    table->columns = table->lines->count;
    table->rows = flat_alloc(table->count, sizeof(slong));
    for (; table->row_count < table->count; table->row_count++)
        table->rows[table->row_count] = table->row_count;
}

static flat_status read_design(flat_table *table, const char *text, flat_error *err)
{
    flat_points points = {0};
    table->source = flat_format("%s", text);
    flat_status status = flat_points_design(&points, text, err);
    for (slong i = 0; status == FLAT_OK && i < points.count; i++)
    {
        flat_table_add_line(table, i + 1);
        for (slong k = 0; k < points.dim; k++)
            flat_line_add_cell(table->lines + i,
                               fmpq_get_str(NULL, 10, flat_points_at(&points, i) + k), false);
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
        flat_line_add_cell(table->lines + table->count - 1, flat_trimmed(text, length), false);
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

flat_status flat_table_open(flat_table **res, const char *source, const char *encoding,
                            flat_error *err)
{
    flat_table *table = flat_alloc(1, sizeof *table);
    const char *start = source + strspn(source, " ");
    bool is_file = strcmp(source, "-") == 0 || access(source, F_OK) == 0;
    bool is_list = strpbrk(source, ",;") || flat_looks_numeric(start, strcspn(start, " "));
    const char *bracket = start + strspn(start, "abcdefghijklmnopqrstuvwxyz");
    const char *closing = strrchr(start, ')');
    flat_status status;
    if (!is_file && *bracket == '(' && (!closing || closing[1] != '.'))
        status = read_design(table, source, err);
    else if (!is_file && is_list)
        status = read_list(table, source, err);
    else
        status = read_file(table, source, encoding, err);
    if (status == FLAT_OK)
        name_columns(table);
    else
        flat_table_free(table);
    *res = status == FLAT_OK ? table : NULL;
    return status;
}

void flat_table_free(flat_table *table)
{
    if (!table)
        return;
    for (flat_line *line = table->lines; line < table->lines + table->count; line++)
    {
        for (slong k = 0; k < line->count; k++)
            flint_free(line->cells[k].text);
        flint_free(line->cells);
    }
    for (slong k = 0; table->names && k < table->columns; k++)
        flint_free(table->names[k]);
    flint_free(table->names);
    flint_free(table->lines);
    flint_free(table->rows);
    flint_free(table->source);
    flint_free(table);
}
