#include <stdlib.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "report/json.h"
#include "report/writers.h"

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

/* What the values alone do not say of a block's fields: their kinds, axes and widths. */
static json_t *layout_json(const flat_block *block)
{
    json_t *layout = json_array();
    for (slong f = 0; f < block->count; f++)
    {
        const flat_field *field = block->fields[f];
        json_array_append_new(layout, json_pack("[s, i, s?, s?, I]", field->name, (int) field->kind,
                                                field->row_axis, field->column_axis,
                                                (json_int_t) field->columns));
    }
    return layout;
}

/* Results with the layout of the one before have null. */
static json_t *shard_json(const flat_report *report)
{
    json_t *results = json_array(), *before = NULL;
    for (slong i = 0; i < report->count; i++)
    {
        json_t *layout = layout_json(report->results + i);
        bool same = json_equal(layout, before);
        json_array_append(results, same ? json_null() : (before = layout));
        json_decref(layout);
    }
    return json_pack("{s:I, s:I, s:o, s:b, s:o, s:o, s:o, s:o, s:o*}", "index",
                     (json_int_t) report->shard.index, "count", (json_int_t) report->shard.count,
                     "job", json_sprintf("%016lx", report->shard.job), "failed", report->failed,
                     "settings", layout_json(&report->settings), "limit",
                     layout_json(&report->limit), "summary", layout_json(&report->summary),
                     "results", results, "rows", report->shares_rows ? json_true() : NULL);
}

json_t *flat_json_checksum(const json_t *root)
{
    json_t *content = json_copy((json_t *) root);
    json_object_del(content, "checksum");
    char *text = json_dumps(content, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *checksum = json_sprintf("%016lx", flat_text_hash(0, text));
    free(text);
    json_decref(content);
    return checksum;
}

/* A reference file depends on its problem alone. It and a shard are read back, so they are sealed.
 */
void flat_write_json(FILE *stream, const flat_report *report)
{
    bool reference = strcmp(report->command, "reference") == 0;
    json_t *root = json_pack("{s:i, s:s, s:s*}", "format", FLAT_JSON_FORMAT, "command",
                             report->command, "version", reference ? NULL : FLAT_VERSION);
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
    if (report->shard.count)
        json_object_set_new(root, "shard", shard_json(report));
    if (reference || report->shard.count)
        json_object_set_new(root, "checksum", flat_json_checksum(root));
    json_dumpf(root, stream, JSON_INDENT(1));
    fputc('\n', stream);
    json_decref(root);
}
