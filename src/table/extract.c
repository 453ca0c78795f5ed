/* Reading the numbers of some columns. */
#include <string.h>
#include <strings.h>

#include <flatlimit/number.h>

#include "core/call.h"
#include "core/support.h"
#include "table/table.h"

/* Such as 1,234 or 1.234, which could be a thousand and more. */
static bool could_group_thousands(const char *text, char mark)
{
    text += *text == '-' || *text == '+';
    size_t lead = strspn(text, FLAT_DIGITS);
    return lead >= 1 && lead <= 3 && *text != '0' && text[lead] == mark &&
           strspn(text + lead + 1, FLAT_DIGITS) == 3 && !text[lead + 4];
}

typedef struct
{
    const flat_table *table;
    const slong *columns;
    slong count;
    char **missing_texts;
    slong missing_count;
    flat_list missing_numbers;
    bool decimal_comma;
    bool any_gap; /* empty cells and marks such as NA are missing too */
} extraction;

static bool is_missing_text(const extraction *x, const char *text)
{
    for (slong i = 0; i < x->missing_count; i++)
        if (strcasecmp(text, x->missing_texts[i]) == 0)
            return true;
    return false;
}

static bool is_missing_number(const extraction *x, const fmpq_t value)
{
    for (slong i = 0; i < x->missing_numbers.count; i++)
        if (fmpq_equal(value, x->missing_numbers.values + i))
            return true;
    return false;
}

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

static bool any_cell_has(const extraction *x, char mark)
{
    for (slong row = 0; row < x->table->row_count; row++)
        for (slong k = 0; k < x->count; k++)
            if (strchr(flat_table_text(x->table, row, x->columns[k]), mark))
                return true;
    return false;
}

/* Commas are decimal marks only if nothing in the columns in use speaks against it. */
static flat_status judge_commas(extraction *x, flat_error *err)
{
    slong comma_row = -1, comma_column = 0;
    bool points = false, clearly_decimal = x->table->separator == ';';
    for (slong row = 0; row < x->table->row_count; row++)
        for (slong k = 0; k < x->count; k++)
        {
            const char *text = flat_table_text(x->table, row, x->columns[k]);
            if (!flat_looks_numeric(text, strlen(text)) || is_missing_text(x, text))
                continue;
            points |= strchr(text, '.') != nullptr;
            clearly_decimal |= strchr(text, ',') && !could_group_thousands(text, ',');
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
                   flat_table_text(x->table, comma_row, comma_column),
                   points ? ", and the table has points too" : "");
    return cell_fault(x, comma_row, comma_column, cause.message, FLAT_INPUT, err);
}

/* Semicolons come from where points group thousands, so 1.200 beside 900 needs a sign that it is
 * a decimal. */
static flat_status judge_points(const extraction *x, flat_error *err)
{
    slong point_row = -1, point_column = 0;
    bool whole = false;
    for (slong row = 0; x->table->separator == ';' && row < x->table->row_count; row++)
        for (slong k = 0; k < x->count; k++)
        {
            const char *text = flat_table_text(x->table, row, x->columns[k]);
            whole |= flat_is_digits(text);
            if (!strchr(text, '.') || is_missing_text(x, text))
                continue;
            if (!could_group_thousands(text, '.'))
                return FLAT_OK;
            point_column = point_row < 0 ? x->columns[k] : point_column;
            point_row = point_row < 0 ? row : point_row;
        }
    if (point_row < 0 || !whole)
        return FLAT_OK;
    flat_error cause;
    flat_error_set(&cause,
                   "the point in \"%.60s\" may be a decimal mark or group thousands; write no "
                   "thousands separators, and with decimal points separate the cells by commas",
                   flat_table_text(x->table, point_row, point_column));
    return cell_fault(x, point_row, point_column, cause.message, FLAT_INPUT, err);
}

static flat_status refuse_dates(const extraction *x, flat_error *err)
{
    const flat_table *table = x->table;
    const char **texts = flat_alloc(table->row_count, sizeof(char *));
    flat_status status = FLAT_OK;
    for (slong k = 0; k < x->count && status == FLAT_OK; k++)
    {
        for (slong row = 0; row < table->row_count; row++)
        {
            const char *text = flat_table_text(table, row, x->columns[k]);
            texts[row] = is_missing_text(x, text) ? "" : text;
        }
        flat_error cause;
        slong row = flat_find_date(texts, table->row_count, &cause);
        if (row >= 0)
            status = cell_fault(x, row, x->columns[k], cause.message, FLAT_INPUT, err);
    }
    flint_free(texts);
    return status;
}

flat_status flat_parse_cell(fmpq_t res, const char *text, bool decimal_comma, flat_error *err)
{
    if (!decimal_comma || !strchr(text, ','))
        return flat_number_parse(res, text, err);
    char *copy = flat_trimmed(text, strlen(text));
    *strchr(copy, ',') = '.';
    flat_status status = flat_number_parse(res, copy, nullptr);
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
        const char *text = flat_table_text(x->table, row, x->columns[k]);
        flat_error cause;
        flat_status status = flat_parse_cell(res + k, text, x->decimal_comma, &cause);
        const char *mark = text + (*text == '-');
        bool gap = is_missing_text(x, text) ||
                   (status == FLAT_OK && is_missing_number(x, res + k)) ||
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

static flat_status start_extraction(extraction *x, const char *missing, flat_error *err)
{
    fmpq_t value;
    fmpq_init(value);
    while (missing)
    {
        size_t length = strcspn(missing, "\n");
        char *text = flat_trimmed(missing, length);
        x->missing_texts = flat_grow(x->missing_texts, x->missing_count, sizeof(char *));
        x->missing_texts[x->missing_count++] = text;
        if (flat_parse_cell(value, text, true, nullptr) == FLAT_OK)
            flat_list_append(&x->missing_numbers, value);
        missing = missing[length] ? missing + length + 1 : nullptr;
    }
    fmpq_clear(value);
    flat_status status = any_cell_has(x, ',') ? judge_commas(x, err) : FLAT_OK;
    if (status == FLAT_OK)
        status = judge_points(x, err);
    bool may_have_dates = !x->table->design && any_cell_has(x, '/');
    return status == FLAT_OK && may_have_dates ? refuse_dates(x, err) : status;
}

static void end_extraction(extraction *x)
{
    for (slong i = 0; i < x->missing_count; i++)
        flint_free(x->missing_texts[i]);
    flint_free(x->missing_texts);
    flat_list_clear(&x->missing_numbers);
}

flat_status flat_table_read_rows(flat_points *res, slong *gaps, const flat_table *table,
                                 slong first, const slong *columns, const char *missing,
                                 flat_error *err)
{
    extraction x = {.table = table, .columns = columns, .count = res->dim, .any_gap = true};
    flat_status status = start_extraction(&x, missing, err);
    for (slong i = 0; i < res->count && status == FLAT_OK; i++)
        status = read_row(flat_points_at(res, i), gaps + i, &x, first + i, err);
    end_extraction(&x);
    return status;
}

flat_status flat_table_extract(flat_points *res, slong *rows, const flat_table *table,
                               const slong *columns, slong count, const char *missing,
                               flat_error *err)
{
    FLAT_ENTER(err, res, table, columns);
    for (slong k = 0; k < count; k++)
        if (columns[k] < 0 || columns[k] >= table->columns)
            return FLAT_FAIL(err, FLAT_INPUT, "%s has no column %ld", table->source,
                             columns[k] + 1);
    extraction x = {.table = table, .columns = columns, .count = count};
    flat_points all;
    slong kept = 0;
    flat_points_init(&all, table->row_count, count);
    flat_status status = start_extraction(&x, missing, err);
    if (status == FLAT_OK)
        status = flat_table_check_first_row(table, err);
    for (slong row = 0; row < table->row_count && status == FLAT_OK; row++)
    {
        slong skip;
        status = read_row(flat_points_at(&all, kept), &skip, &x, row, err);
        if (status == FLAT_OK && !skip && row == table->row_count - 1)
            status = flat_table_check_last_row(table, err);
        if (rows)
            rows[kept] = row + 1;
        kept += !skip;
    }
    if (status == FLAT_OK && kept == 0)
        status = FLAT_FAIL(err, FLAT_INPUT, "%s: every row has a missing value", table->source);
    if (status == FLAT_OK)
    {
        flat_points_clear(res);
        *res = (flat_points){kept, count, all.x};
        for (slong i = kept * count; i < all.count * count; i++)
            fmpq_zero(all.x + i);
    }
    else
        flat_points_clear(&all);
    end_extraction(&x);
    return status;
}
