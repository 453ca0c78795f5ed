/* Rows that read as numbers, and may be something else. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/support.h"
#include "table/table.h"

/* How many times a column's range a heading must lie outside it to stand out. */
static constexpr int FAR = 3;

static bool may_be_one_number(const flat_cell *left, const flat_cell *right, char separator)
{
    const char *whole = left->text + (*left->text == '-' || *left->text == '+');
    if (left->quoted || right->quoted || !flat_is_digits(whole))
        return false;
    bool thousands = strlen(whole) <= 3 && strspn(right->text, FLAT_DIGITS) == 3;
    return separator == ',' ? thousands || flat_is_digits(right->text)
                            : thousands && separator == ' ';
}

bool flat_line_may_split_numbers(const flat_line *line, char separator, slong cells)
{
    for (slong k = 1; k < line->count; k++)
        cells -= may_be_one_number(line->cells + k - 1, line->cells + k, separator);
    return cells <= 0;
}

bool flat_evenly_spaced(const fmpq *values, slong count)
{
    fmpq *steps = flat_rationals_new(2);
    bool even = count > 2;
    for (slong i = 1; even && i < count; i++)
    {
        fmpq_sub(steps + (i > 1), values + i, values + i - 1);
        even = i == 1 || fmpq_equal(steps, steps + 1);
    }
    flat_rationals_free(steps, 2);
    return even;
}

/* The first label comes again, or belongs to a run such as s1, s2 or a, b. */
static bool starts_labels(const flat_table *table, slong column)
{
    const char *first = flat_table_text(table, 0, column);
    size_t stem = strcspn(first, FLAT_DIGITS);
    for (slong row = 1; row < table->row_count; row++)
    {
        const char *other = flat_table_text(table, row, column);
        if (strcspn(other, FLAT_DIGITS) == stem && strncmp(first, other, stem) == 0 &&
            !first[stem] == !other[stem])
            return true;
        if (strlen(first) == 1 && strlen(other) == 1 && *other == *first + 1)
            return true;
    }
    return false;
}

static bool stands_out(const flat_table *table, slong column, const fmpq_t first)
{
    double least = INFINITY, most = -INFINITY, value = fmpq_get_d(first);
    fmpq_t x;
    fmpq_init(x);
    for (slong row = 1; row < table->row_count; row++)
        if (flat_parse_cell(x, flat_table_text(table, row, column), true, nullptr) == FLAT_OK)
        {
            least = fmin(least, fmpq_get_d(x));
            most = fmax(most, fmpq_get_d(x));
        }
    fmpq_clear(x);
    return least < most && fmax(least - value, value - most) > FAR * (most - least);
}

/* Headings such as years or wavelengths are in order, and whole, evenly spaced or unlike the data.
 */
static bool may_be_headings(const flat_table *table)
{
    fmpq *values = flat_rationals_new(table->columns);
    slong count = 0, rises = 0;
    bool whole = true, apart = true;
    for (slong k = 0; k < table->columns; k++)
        if (flat_parse_cell(values + count, flat_table_text(table, 0, k), true, nullptr) == FLAT_OK)
        {
            whole &= flat_is_digits(flat_table_text(table, 0, k));
            apart = apart && stands_out(table, k, values + count);
            int order = count ? fmpq_cmp(values + count, values + count - 1) : 0;
            rises += (order > 0) - (order < 0);
            count++;
        }
    bool may = FLINT_ABS(rises) == count - 1 &&
               (apart || (whole && count > 1) || flat_evenly_spaced(values, count));
    flat_rationals_free(values, table->columns);
    return may;
}

flat_status flat_table_check_first_row(const flat_table *table, flat_error *err)
{
    const char *word = nullptr;
    for (slong k = 0; table->header_count == 0 && table->row_count > 1 && k < table->columns; k++)
        if (*flat_table_text(table, 0, k) && *flat_table_text(table, 1, k) &&
            !flat_table_column_is_numeric(table, k))
        {
            if (starts_labels(table, k))
                return FLAT_OK;
            word = flat_table_text(table, 0, k);
        }
    if (!word || !may_be_headings(table))
        return FLAT_OK;
    return FLAT_FAIL(err, FLAT_INPUT,
                     "%s:%ld: the line with \"%.60s\" may be a header or a row of data; put each "
                     "name of a header in quotes, or add a header above the data",
                     table->source, table->lines[table->rows[0]].number, word);
}

static bool names_summary(const char *label)
{
    static const char *const words[] = {"total", "totals", "grand total", "sum", "mean", "average"};
    size_t length = strcspn(label, ":");
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strlen(words[i]) == length && strncasecmp(label, words[i], length) == 0)
            return true;
    return false;
}

flat_status flat_table_check_last_row(const flat_table *table, flat_error *err)
{
    const flat_line *last = table->lines + table->rows[table->row_count - 1];
    const char *label = flat_line_text(last, 0);
    slong uses = 0;
    for (slong row = 0; names_summary(label) && row < table->row_count; row++)
        uses += strcmp(table->lines[table->rows[row]].cells->text, label) == 0;
    if (uses != 1 || table->row_count < 3)
        return FLAT_OK;
    return FLAT_FAIL(
        err, FLAT_INPUT,
        "%s:%ld: the row \"%.60s\" may sum up the others; start it with ## to leave it "
        "out, or give it another label",
        table->source, last->number, label);
}
