#include <stdlib.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "core/support.h"
#include "report/json.h"
#include "report/writers.h"

static json_t *cell_json(const flat_field *field, slong cell)
{
    const char *text = field->text[cell];
    if (!*text)
        return json_null();
    if (field->kind == FLAT_COUNT)
        return json_integer(strtoll(text, nullptr, 10));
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

/* A tree of millions of cells would take more time and memory than their computation. So a field
 * may wait here, and the tree has its place as a real number, of which it has no others. */
typedef struct
{
    const flat_field **fields;
    slong count;
} waiting;

static json_t *field_json(const flat_field *field, waiting *later)
{
    if (!field->row_axis)
        return cell_json(field, 0);
    if (later)
    {
        later->fields = flat_grow(later->fields, later->count, sizeof(flat_field *));
        later->fields[later->count] = field;
        return json_real((double) later->count++);
    }
    json_t *rows = json_array();
    for (slong row = 0; row < field->rows; row++)
        json_array_append_new(rows, row_json(field, row));
    return rows;
}

static json_t *add_block(json_t *object, const flat_block *block, waiting *later)
{
    for (slong f = 0; f < block->count; f++)
        json_object_set_new(object, block->fields[f]->name, field_json(block->fields[f], later));
    return object;
}

static void put(FILE *stream, const char *text)
{
    for (; *text; text++)
        putc_unlocked(*text, stream);
}

static void put_atom(FILE *stream, json_t *atom)
{
    json_dumpf(atom, stream, JSON_ENCODE_ANY);
    json_decref(atom);
}

/* What stands before item `index` of an array or object, or ends it after `index` items. */
static void put_break(FILE *stream, slong index, bool ends, int depth)
{
    if (ends && index == 0)
        return;
    put(stream, ends || index == 0 ? "\n" : ",\n");
    for (int k = ends; k <= depth; k++)
        putc_unlocked(' ', stream);
}

static void put_cell(FILE *stream, const flat_field *field, slong cell)
{
    const char *text = field->text[cell];
    if (field->kind == FLAT_COUNT || !*text || text[strspn(text, "0123456789+-.e/")])
    {
        put_atom(stream, cell_json(field, cell));
        return;
    }
    put(stream, "\"");
    put(stream, text);
    put(stream, "\"");
}

/* The field's rows, or the cells of one row. */
static void put_field(FILE *stream, const flat_field *field, const slong *row, int depth)
{
    slong count = row ? field->columns : field->rows;
    put(stream, "[");
    for (slong i = 0; i < count; i++)
    {
        put_break(stream, i, false, depth);
        if (!row && field->column_axis)
            put_field(stream, field, &i, depth + 1);
        else
            put_cell(stream, field, row ? *row * field->columns + i : i);
    }
    put_break(stream, count, true, depth);
    put(stream, "]");
}

static void put_tree(FILE *stream, json_t *tree, const waiting *later, int depth)
{
    bool object = json_is_object(tree);
    if (json_is_real(tree))
        put_field(stream, later->fields[(slong) json_real_value(tree)], nullptr, depth);
    else if (!object && !json_is_array(tree))
        put_atom(stream, json_incref(tree));
    else
    {
        slong count = (slong) (object ? json_object_size(tree) : json_array_size(tree));
        void *member = json_object_iter(tree);
        put(stream, object ? "{" : "[");
        for (slong i = 0; i < count; i++, member = json_object_iter_next(tree, member))
        {
            put_break(stream, i, false, depth);
            if (object)
            {
                put_atom(stream, json_string(json_object_iter_key(member)));
                put(stream, ": ");
            }
            put_tree(stream,
                     object ? json_object_iter_value(member) : json_array_get(tree, (size_t) i),
                     later, depth + 1);
        }
        put_break(stream, count, true, depth);
        put(stream, object ? "}" : "]");
    }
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
    json_t *results = json_array(), *before = nullptr;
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
                     "results", results, "rows", report->shares_rows ? json_true() : nullptr);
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
    bool reference = strcmp(report->command, "reference") == 0,
         sealed = reference || report->shard.count;
    waiting fields = {}, *later = sealed ? nullptr : &fields;
    json_t *root = json_pack("{s:i, s:s, s:s*}", "format", FLAT_JSON_FORMAT, "command",
                             report->command, "version", reference ? nullptr : FLAT_VERSION);
    json_t *results = json_array(), *notes = json_array();
    add_block(root, &report->settings, later);
    if (report->limit.count)
        json_object_set_new(root, "limit", add_block(json_object(), &report->limit, later));
    for (slong i = 0; i < report->count; i++)
        json_array_append_new(results, add_block(json_object(), report->results + i, later));
    json_object_set_new(root, "results", results);
    add_block(root, &report->summary, later);
    for (slong i = 0; i < report->note_count; i++)
        json_array_append_new(notes, json_string(report->notes[i]));
    json_object_set_new(root, "notes", notes);
    if (report->shard.count)
        json_object_set_new(root, "shard", shard_json(report));
    if (sealed)
        json_object_set_new(root, "checksum", flat_json_checksum(root));
    flockfile(stream);
    put_tree(stream, root, &fields, 0);
    put(stream, "\n");
    funlockfile(stream);
    flint_free(fields.fields);
    json_decref(root);
}
