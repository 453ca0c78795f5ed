/* From the JSON of a run's shards back to its report. */
#include <string.h>

#include <flatlimit/number.h>

#include "core/call.h"
#include "core/support.h"
#include "report/fill.h"
#include "report/json.h"

/* Enough for a picture, which is all that the balls serve here. */
static constexpr int BALL_BITS = 128;

static bool read_cell(flat_field *field, slong cell, const json_t *value)
{
    const char *text = json_is_null(value) ? "" : json_string_value(value);
    if (json_is_integer(value))
        flat_field_set_count(field, cell, json_integer_value(value));
    else if (text)
        flat_field_set_words(field, cell, text);
    if (text && strncmp(text, FLAT_RATE_PREFIX, strlen(FLAT_RATE_PREFIX)) == 0)
        arb_set_str(field->balls + cell, text + strlen(FLAT_RATE_PREFIX), BALL_BITS);
    if (!text || field->kind == FLAT_WORDS)
        return text || json_is_integer(value);
    fmpq_t exact;
    fmpq_init(exact);
    if (strchr(text, '/') && flat_number_parse(exact, text, nullptr) == FLAT_OK)
        arb_set_fmpq(field->balls + cell, exact, BALL_BITS);
    else if (*text)
        arb_set_str(field->balls + cell, text, BALL_BITS);
    if (*text)
        field->states[cell] =
            strncmp(text, "0e", 2) == 0 ? FLAT_BOUNDED : flat_ball_state(field->balls + cell);
    fmpq_clear(exact);
    return true;
}

static bool read_field(flat_block *block, const json_t *object, json_t *layout)
{
    const char *name;
    json_t *rows_axis, *columns_axis;
    json_int_t columns;
    int kind;
    if (json_unpack(layout, "[siooI]", &name, &kind, &rows_axis, &columns_axis, &columns) != 0 ||
        kind < 0 || kind > FLAT_UNPROVED)
        return false;
    const json_t *value = json_object_get(object, name);
    bool listed = json_is_string(rows_axis), nested = listed && json_is_string(columns_axis);
    slong rows = listed ? (slong) json_array_size(value) : 1;
    bool good = value && json_is_array(value) == listed && (nested ? columns >= 0 : columns == 1);
    for (slong row = 0; good && nested && row < rows; row++)
        good = (json_int_t) json_array_size(json_array_get(value, (size_t) row)) == columns;
    flat_field *field =
        good ? flat_block_matrix(block, name, (flat_kind) kind, json_string_value(rows_axis), rows,
                                 nested ? json_string_value(columns_axis) : nullptr, columns)
             : nullptr;
    for (slong cell = 0; good && cell < rows * columns; cell++)
    {
        const json_t *row = listed ? json_array_get(value, (size_t) (cell / columns)) : value;
        good =
            read_cell(field, cell, nested ? json_array_get(row, (size_t) (cell % columns)) : row);
    }
    return good;
}

static bool read_block(flat_block *block, const json_t *object, const json_t *layout)
{
    bool good = json_is_array(layout);
    for (size_t f = 0; good && f < json_array_size(layout); f++)
        good = read_field(block, object, json_array_get(layout, f));
    return good;
}

static json_t *about(const json_t *shard, const char *key)
{
    return json_object_get(json_object_get(shard, "shard"), key);
}

/* A summary's rows follow each other. Its scalars are alike in all shards, but for the verdict,
 * whose words sort from better to worse. */
static void join_summaries(json_t *last, const json_t *earlier)
{
    const json_t *layout = about(last, "summary");
    for (size_t f = 0; f < json_array_size(layout); f++)
    {
        const char *name = json_string_value(json_array_get(json_array_get(layout, f), 0));
        json_t *own = json_object_get(last, name), *other = json_object_get(earlier, name);
        for (size_t row = 0; row < json_array_size(other); row++)
            json_array_insert(own, row, json_array_get(other, row));
        if (json_is_string(own) && json_is_string(other) &&
            strcmp(json_string_value(other), json_string_value(own)) > 0)
            json_object_set(last, name, other);
    }
}

static bool read_results(flat_report *report, const json_t *shard)
{
    const json_t *results = json_object_get(shard, "results"),
                 *notes = json_object_get(shard, "notes"), *layout = nullptr;
    slong first = report->count;
    bool good = true;
    flat_report_resize(report, first + (slong) json_array_size(results));
    for (size_t i = 0; good && i < json_array_size(results); i++)
    {
        const json_t *own = json_array_get(about(shard, "results"), i);
        layout = json_is_null(own) ? layout : own;
        good = read_block(report->results + first + i, json_array_get(results, i), layout) &&
               report->results[first + (slong) i].count > 0;
    }
    for (size_t i = 0; good && i < json_array_size(notes); i++)
        if ((good = json_is_string(json_array_get(notes, i))))
            flat_report_note(report, "%s", json_string_value(json_array_get(notes, i)));
    report->failed |= json_is_true(about(shard, "failed"));
    return good;
}

/* Each shard brought its rows of every result. */
static bool stack_results(flat_report *report, const json_t *shards)
{
    slong parts = (slong) json_array_size(shards), count = report->count / parts;
    for (slong k = 0; k < parts; k++)
        if ((slong) json_array_size(
                json_object_get(json_array_get(shards, (size_t) k), "results")) != count)
            return false;
    bool good = true;
    for (slong i = 0; i < count; i++)
    {
        flat_block whole = {};
        good &= flat_block_stack(&whole, report->results + i, parts, count);
        report->results[i] = whole;
    }
    report->count = count;
    return good;
}

static bool same_run(const json_t *a, const json_t *b)
{
    const json_t *layout = about(a, "settings");
    bool same = json_equal(about(a, "job"), about(b, "job")) &&
                json_equal(layout, about(b, "settings")) &&
                json_equal(about(a, "count"), about(b, "count")) &&
                json_equal(json_object_get(a, "command"), json_object_get(b, "command"));
    for (size_t f = 0; same && f < json_array_size(layout); f++)
    {
        const char *name = json_string_value(json_array_get(json_array_get(layout, f), 0));
        same = json_equal(json_object_get(a, name), json_object_get(b, name));
    }
    return same;
}

/* Puts the shard in its place in the list, which the first one sizes. */
static flat_status place_shard(json_t *shards, json_t *shard, const json_t *first, const char *path,
                               flat_error *err)
{
    json_int_t index = json_integer_value(about(shard, "index")),
               count = json_integer_value(about(shard, "count"));
    if (index < 1 || index > count || count > FLAT_MAX_SHARDS)
        return FLAT_FAIL(err, FLAT_INPUT, "%s is not a shard; write those with --shard I/N", path);
    if (!same_run(shard, first))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "%s is of another run than the first file: its options or data differ",
                         path);
    while ((json_int_t) json_array_size(shards) < count)
        json_array_append_new(shards, json_null());
    if (!json_is_null(json_array_get(shards, (size_t) index - 1)))
        return FLAT_FAIL(err, FLAT_INPUT, "%s: shard %lld is given twice", path, (long long) index);
    json_array_set(shards, (size_t) index - 1, shard);
    return FLAT_OK;
}

static flat_status load_shards(json_t *shards, const char *const *paths, slong count,
                               flat_error *err)
{
    flat_status status =
        count > 0 ? FLAT_OK : FLAT_FAIL(err, FLAT_INPUT, "name the shards' JSON files");
    const json_t *first = nullptr;
    for (slong i = 0; i < count && status == FLAT_OK; i++)
    {
        FLAT_REQUIRE(err, paths[i]);
        json_t *shard;
        status = flat_json_load_sealed(&shard, paths[i], "shard in JSON", err);
        first = i ? first : shard;
        if (status == FLAT_OK)
            status = place_shard(shards, shard, first, paths[i], err);
        json_decref(shard);
    }
    for (size_t i = 0; status == FLAT_OK && i < json_array_size(shards); i++)
        if (json_is_null(json_array_get(shards, i)))
            status = FLAT_FAIL(err, FLAT_INPUT, "shard %zu of %zu is missing", i + 1,
                               json_array_size(shards));
    return status;
}

static void release(void *source)
{
    json_decref(source);
}

flat_status flat_report_merge(flat_report **res, const char *const *paths, slong count,
                              flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, paths);
    flat_report *report = flat_report_new("", 0);
    json_t *shards = report->source = json_array();
    report->release = release;
    flat_status status = load_shards(shards, paths, count, err);
    json_t *last = json_array_get(shards, json_array_size(shards) - 1);
    bool good = status == FLAT_OK &&
                (report->command = json_string_value(json_object_get(last, "command")));
    for (size_t i = 0; good && i < json_array_size(shards); i++)
    {
        good = read_results(report, json_array_get(shards, i));
        if (i > 0)
            join_summaries(last, json_array_get(shards, json_array_size(shards) - 1 - i));
    }
    if (good && json_is_true(about(last, "rows")))
        good = stack_results(report, shards);
    good = good && read_block(&report->settings, last, about(last, "settings")) &&
           read_block(&report->limit, json_object_get(last, "limit"), about(last, "limit")) &&
           read_block(&report->summary, last, about(last, "summary"));
    if (status == FLAT_OK && !good)
        status = FLAT_FAIL(err, FLAT_INPUT, "a shard does not have the layout that it states");
    return flat_report_finish(res, report, status);
}
