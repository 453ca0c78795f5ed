/* Choosing columns and reading their numbers. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <flatlimit/number.h>

#include "io/table.h"
#include "number/support.h"

#define DIGITS "0123456789"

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

static const char *cell_text(const flat_table *table, slong row, slong column)
{
    return flat_line_text(table->lines + table->rows[row], column + table->skipped);
}

bool flat_table_column_is_numeric(const flat_table *table, slong column)
{
    for (slong row = 0; row < table->row_count; row++)
    {
        const char *text = cell_text(table, row, column);
        if (flat_looks_numeric(text, strlen(text)))
            return true;
    }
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

static flat_status find_column(slong *found, const flat_table *table, const char *name,
                               flat_error *err)
{
    char *end;
    *found = strtol(name, &end, 10) - 1;
    if (!*end && *found >= 0 && *found < table->columns)
        return FLAT_OK;
    slong matches = match_name(found, table, name, strcmp);
    if (matches == 0)
        matches = match_name(found, table, name, strcasecmp);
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
    /* A name may itself hold a comma. */
    *count = 1;
    if (find_column(columns, table, names, NULL) == FLAT_OK)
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

/* Such as 1,234, which could be a thousand and more. */
static bool could_group_thousands(const char *text)
{
    text += *text == '-' || *text == '+';
    size_t lead = strspn(text, DIGITS);
    return lead >= 1 && lead <= 3 && *text != '0' && text[lead] == ',' &&
           strspn(text + lead + 1, DIGITS) == 3 && !text[lead + 4];
}

typedef struct
{
    const flat_table *table;
    const slong *columns;
    slong count;
    const char *missing;
    fmpq_t missing_value;
    bool missing_is_number;
    bool decimal_comma;
    bool any_gap; /* empty cells and marks such as NA are missing too */
} extraction;

static flat_status cell_fault(const extraction *x, slong row, slong column, const char *cause,
                              flat_status status, flat_error *err)
{
    const flat_table *table = x->table;
    slong line = table->lines[table->rows[row]].number;
    if (table->header_count)
        return FLAT_FAIL(err, status, "%s:%ld: column \"%.60s\": %s", table->source, line,
                         table->names[column], cause);
    return FLAT_FAIL(err, status, "%s:%ld: column %ld: %s", table->source, line, column + 1, cause);
}

/* Commas are decimal marks only if nothing in the columns in use speaks against it. */
static flat_status judge_commas(extraction *x, flat_error *err)
{
    slong comma_row = -1, comma_column = 0;
    bool points = false, clearly_decimal = x->table->separator == ';';
    for (slong row = 0; row < x->table->row_count; row++)
        for (slong k = 0; k < x->count; k++)
        {
            const char *text = cell_text(x->table, row, x->columns[k]);
            if (!flat_looks_numeric(text, strlen(text)) ||
                (x->missing && !strcmp(text, x->missing)))
                continue;
            points |= strchr(text, '.') != NULL;
            clearly_decimal |= strchr(text, ',') && !could_group_thousands(text);
            if (strchr(text, ',') && (comma_row < 0 || strchr(text, '.')))
            {
                comma_row = row;
                comma_column = x->columns[k];
            }
        }
    x->decimal_comma = comma_row >= 0;
    if (!x->decimal_comma || (clearly_decimal && !points))
        return FLAT_OK;
    flat_error cause;
    flat_error_set(&cause,
                   "the comma in \"%.60s\" may be a decimal mark or group thousands%s; write "
                   "decimal points and no thousands separators",
                   cell_text(x->table, comma_row, comma_column),
                   points ? ", and the table has points too" : "");
    return cell_fault(x, comma_row, comma_column, cause.message, FLAT_INPUT, err);
}

flat_status flat_parse_cell(fmpq_t res, const char *text, bool decimal_comma, flat_error *err)
{
    char *copy = flat_format("%s", text), *comma = decimal_comma ? strchr(copy, ',') : NULL;
    if (comma)
        *comma = '.';
    flat_status status = flat_number_parse(res, copy, NULL);
    flint_free(copy);
    return status == FLAT_OK ? status : flat_number_parse(res, text, err);
}

/* A missing value anywhere in the row spares its other cells from being read. *missing is 1 + the
 * place of the first, or 0. */
static flat_status read_row(fmpq *res, slong *missing, const extraction *x, slong row,
                            flat_error *err)
{
    flat_status first = FLAT_OK;
    *missing = 0;
    for (slong k = 0; k < x->count; k++)
    {
        const char *text = cell_text(x->table, row, x->columns[k]);
        flat_error cause;
        flat_status status = flat_parse_cell(res + k, text, x->decimal_comma, &cause);
        const char *mark = text + (*text == '-');
        bool gap =
            (x->missing && strcasecmp(text, x->missing) == 0) ||
            (x->missing_is_number && status == FLAT_OK && fmpq_equal(res + k, x->missing_value)) ||
            (x->any_gap && (!*text || flat_is_missing_mark(mark, strlen(mark))));
        *missing = *missing || !gap ? *missing : k + 1;
        if (status == FLAT_OK || first != FLAT_OK)
            continue;
        if (!*text)
            flat_error_set(&cause,
                           "the cell is empty; fill it, or skip such rows with --missing ''");
        else if (status == FLAT_INPUT && !strpbrk(text, "123456789"))
            flat_error_set(&cause,
                           "\"%.60s\" is not a number; if it marks a missing value, skip such rows "
                           "with --missing",
                           text);
        first = cell_fault(x, row, x->columns[k], cause.message, status, err);
    }
    return *missing ? FLAT_OK : first;
}

static flat_status start_extraction(extraction *x, flat_error *err)
{
    fmpq_init(x->missing_value);
    x->missing_is_number =
        x->missing && flat_parse_cell(x->missing_value, x->missing, true, NULL) == FLAT_OK;
    return judge_commas(x, err);
}

flat_status flat_table_read_rows(flat_points *res, slong *gaps, const flat_table *table,
                                 slong first, const slong *columns, const char *missing,
                                 flat_error *err)
{
    extraction x = {
        .table = table, .columns = columns, .count = res->dim, .missing = missing, .any_gap = true};
    flat_status status = start_extraction(&x, err);
    for (slong i = 0; i < res->count && status == FLAT_OK; i++)
        status = read_row(flat_points_at(res, i), gaps + i, &x, first + i, err);
    fmpq_clear(x.missing_value);
    return status;
}

flat_status flat_table_extract(flat_points *res, slong *rows, const flat_table *table,
                               const slong *columns, slong count, const char *missing,
                               flat_error *err)
{
    for (slong k = 0; k < count; k++)
        if (columns[k] < 0 || columns[k] >= table->columns)
            return FLAT_FAIL(err, FLAT_INPUT, "%s has no column %ld", table->source,
                             columns[k] + 1);
    extraction x = {.table = table, .columns = columns, .count = count, .missing = missing};
    flat_points all;
    slong kept = 0;
    flat_points_init(&all, table->row_count, count);
    flat_status status = start_extraction(&x, err);
    for (slong row = 0; row < table->row_count && status == FLAT_OK; row++)
    {
        slong skip;
        status = read_row(flat_points_at(&all, kept), &skip, &x, row, err);
        if (rows)
            rows[kept] = row + 1;
        kept += !skip;
    }
    if (status == FLAT_OK && kept == 0)
        status = FLAT_FAIL(err, FLAT_INPUT, "%s: every row has a missing value", table->source);
    if (status == FLAT_OK)
    {
        flat_points_clear(res);
        flat_points_init(res, kept, count);
        for (slong i = 0; i < kept * count; i++)
            fmpq_swap(res->x + i, all.x + i);
    }
    flat_points_clear(&all);
    fmpq_clear(x.missing_value);
    return status;
}
