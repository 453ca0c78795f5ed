#include <stdlib.h>

#include <jansson.h>

#include <flatlimit/runtime.h>

#include "io/writers.h"

static json_t *cell_json(const flat_field *field, slong cell)
{
    const char *text = field->text[cell];
    if (!*text)
        return json_null();
    if (field->kind == FLAT_COUNT)
        return json_integer(strtoll(text, NULL, 10));
    json_t *string = json_string(text);
    return string ? string : json_null();
}

static json_t *row_json(const flat_field *field, slong row)
{
    if (!field->column_axis)
        return cell_json(field, row);
    json_t *cells = json_array();
    for (slong column = 0; column < field->columns; column++)
        json_array_append_new(cells, cell_json(field, row * field->columns + column));
    return cells;
}

static json_t *add_block(json_t *object, const flat_block *block)
{
    for (slong f = 0; f < block->count; f++)
    {
        const flat_field *field = block->fields[f];
        json_t *value = field->row_axis ? json_array() : cell_json(field, 0);
        for (slong row = 0; field->row_axis && row < field->rows; row++)
            json_array_append_new(value, row_json(field, row));
        json_object_set_new(object, field->name, value);
    }
    return object;
}

void flat_write_json(FILE *stream, const flat_report *report)
{
    json_t *root = json_pack("{s:i, s:s, s:s}", "format", FLAT_JSON_FORMAT, "command",
                             report->command, "version", FLAT_VERSION);
    json_t *results = json_array(), *notes = json_array();
    add_block(root, &report->settings);
    if (report->limit.count)
        json_object_set_new(root, "limit", add_block(json_object(), &report->limit));
    for (slong i = 0; i < report->count; i++)
        json_array_append_new(results, add_block(json_object(), report->results + i));
    json_object_set_new(root, "results", results);
    add_block(root, &report->summary);
    for (slong i = 0; i < report->note_count; i++)
        json_array_append_new(notes, json_string(report->notes[i]));
    json_object_set_new(root, "notes", notes);
    json_dumpf(root, stream, JSON_INDENT(1));
    fputc('\n', stream);
    json_decref(root);
}
