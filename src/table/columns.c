/* A table's shape, and its columns by name or number. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/call.h"
#include "core/support.h"
#include "table/table.h"

slong flat_table_columns(const flat_table *table)
{
    return table->columns;
}

slong flat_table_rows(const flat_table *table)
{
    return table->row_count;
}

bool flat_table_has_header(const flat_table *table)
{
    return table->header_count > 0;
}

const char *flat_table_column_name(const flat_table *table, slong column)
{
    return table->names[column];
}

bool flat_table_is_plain_list(const flat_table *table)
{
    return table->plain_list;
}

bool flat_table_is_design(const flat_table *table)
{
    return table->design;
}

const char *flat_table_text(const flat_table *table, slong row, slong column)
{
    return flat_line_text(table->lines + table->rows[row], column + table->skipped);
}

bool flat_table_column_is_numeric(const flat_table *table, slong column)
{
    for (slong row = 0; row < table->row_count; row++)
        if (flat_line_is_numeric(table->lines + table->rows[row], column + table->skipped))
            return true;
    return false;
}

/* How many columns have that name in a header row; *found is one of them. */
static slong match_name(slong *found, const flat_table *table, const char *name,
                        int (*compare)(const char *, const char *))
{
    slong matches = 0;
    for (slong i = 0; i < table->header_count && matches == 0; i++)
        for (slong k = 0; k < table->columns; k++)
            if (*name && compare(name, flat_line_text(table->lines + table->first_header + i,
                                                      k + table->header_skipped)) == 0)
            {
                *found = k;
                matches++;
            }
    return matches;
}

static slong find_name(slong *found, const flat_table *table, const char *name)
{
    slong matches = match_name(found, table, name, strcmp);
    return matches ? matches : match_name(found, table, name, strcasecmp);
}

static flat_status find_column(slong *found, const flat_table *table, const char *name,
                               flat_error *err)
{
    char *end;
    *found = strtol(name, &end, 10) - 1;
    if (!*end && *found >= 0 && *found < table->columns)
        return FLAT_OK;
    slong matches = find_name(found, table, name);
    if (matches == 1)
        return FLAT_OK;
    char known[256] = "";
    for (slong k = 0; table->header_count && k < table->columns; k++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s\"%s\"",
                 k ? ", " : " or one of ", table->names[k]);
    return FLAT_FAIL(err, FLAT_INPUT, "%s has %s column \"%.60s\"; use a number from 1 to %ld%s",
                     table->source, matches ? "more than one" : "no", name, table->columns,
                     matches ? "" : known);
}

flat_status flat_table_find(slong *columns, slong *count, const flat_table *table,
                            const char *names, flat_error *err)
{
    FLAT_ENTER(err, columns, count, table, names);
    /* A name may itself hold a comma. */
    *count = 1;
    if (find_column(columns, table, names, nullptr) == FLAT_OK)
        return FLAT_OK;
    for (*count = 0;; names++)
    {
        size_t length = strcspn(names, ",");
        char *name = flat_trimmed(names, length);
        slong found;
        flat_status status = find_column(&found, table, name, err);
        for (slong k = 0; status == FLAT_OK && k < *count; k++)
            if (columns[k] == found)
                status = FLAT_FAIL(err, FLAT_INPUT, "column \"%.60s\" is listed twice", name);
        if (status == FLAT_OK)
            columns[(*count)++] = found;
        flint_free(name);
        names += length;
        if (status != FLAT_OK || !*names)
            return status;
    }
}

static bool same_header(const flat_table *a, const flat_table *b)
{
    bool same = a->columns == b->columns;
    for (slong k = 0; same && k < a->columns; k++)
        same = strcmp(a->names[k], b->names[k]) == 0;
    return same;
}

/* The name of a column of numbers that the other table has too, or NULL. */
static const char *shared_name(const flat_table *table, const flat_table *other)
{
    slong found;
    for (slong k = 0; k < table->columns; k++)
        if (flat_table_column_is_numeric(table, k) && find_name(&found, other, table->names[k]))
            return table->names[k];
    return nullptr;
}

flat_status flat_table_match(slong *columns, bool *named, const flat_table *table,
                             const flat_table *model, const slong *wanted, slong count,
                             flat_error *err)
{
    FLAT_ENTER(err, columns, named, table, model);
    FLAT_REQUIRE_ITEMS(err, wanted, count);
    const char *shared = table->header_count && count ? shared_name(table, model) : nullptr;
    bool same = same_header(table, model);
    *named = shared != nullptr;
    for (slong k = 0; shared && k < count; k++)
    {
        const char *name = model->names[columns[k] = wanted[k]];
        slong matches = same ? 1 : find_name(columns + k, table, name);
        for (slong i = 0; matches == 1 && i < k; i++)
            matches = columns[i] != columns[k] || wanted[i] == wanted[k];
        if (matches != 1)
            return FLAT_FAIL(
                err, FLAT_INPUT,
                "%s:%ld: it shares the name \"%.60s\" with the data, but has %s column "
                "\"%.60s\"; name its columns as the data's are named",
                table->source, table->lines[table->first_header].number, shared,
                matches ? "more than one" : "no", name);
    }
    return FLAT_OK;
}
