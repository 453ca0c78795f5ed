/* Tells titles and headers from data. A line that may be damaged data is taken as data, so that
 * reading it fails with its place. */
#include <stdlib.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "core/support.h"
#include "table/table.h"

static constexpr int MOST_SHORT_HEADER_ROWS = 3;
/* What a row of units has in place of none. */
#define NO_UNIT "-[]() "

typedef struct
{
    flat_table *table;
    slong width;            /* of most lines that hold a number */
    bool *numeric;          /* by column: most of those lines have a number there */
    const flat_line *model; /* the last of them */
} survey;

static slong count_numeric(const flat_line *line)
{
    slong count = 0;
    for (slong cell = 0; !line->comment && cell < line->count; cell++)
        count += flat_line_is_numeric(line, cell);
    return count;
}

static void take_survey(survey *s)
{
    const flat_line *lines = s->table->lines, *end = lines + s->table->count;
    slong widest = 0;
    flint_free(s->numeric);
    *s = (survey){.table = s->table};
    for (const flat_line *line = lines; line < end; line++)
        widest = FLINT_MAX(widest, line->count);
    slong *tally = flat_alloc(widest + 1, sizeof(slong)), *hits = flat_alloc(widest, sizeof(slong));
    for (const flat_line *line = lines; line < end; line++)
        if (count_numeric(line) > 0 && ++tally[line->count] >= tally[s->width])
        {
            s->width = line->count;
            s->model = line;
        }
    s->numeric = flat_alloc(s->width, sizeof(bool));
    for (const flat_line *line = lines; line < end; line++)
        for (slong cell = 0; !line->comment && line->count == s->width && cell < s->width; cell++)
            s->numeric[cell] =
                2 * (hits[cell] += flat_line_is_numeric(line, cell)) >= tally[s->width];
    flint_free(tally);
    flint_free(hits);
}

/* Headers that are numbers: quoted where the data is not, or over row names (pandas counts from 0).
 */
static bool is_numbered_header(const survey *s, const flat_line *line)
{
    bool quoted = true, counts = line->count > 1;
    for (slong cell = 0; cell < line->count; cell++)
    {
        quoted &= line->cells[cell].quoted;
        counts &= cell == 0 || (flat_is_digits(line->cells[cell].text) &&
                                strtol(line->cells[cell].text, nullptr, 10) == cell - 1);
    }
    if (line == s->model)
        return false;
    if (quoted && !s->model->cells[s->width - 1].quoted)
        return true;
    return !*line->cells->text && *s->model->cells->text && (counts || !s->numeric[0]);
}

/* How many of the numeric columns hold a number in this line, and how many hold words. */
static void match_columns(const survey *s, const flat_line *line, slong *numbers, slong *words)
{
    *numbers = *words = 0;
    for (slong cell = 0; cell < s->width; cell++)
    {
        *numbers += s->numeric[cell] && flat_line_is_numeric(line, cell);
        *words +=
            s->numeric[cell] && !flat_line_is_numeric(line, cell) && *flat_line_text(line, cell);
    }
}

static slong find_first_row(const survey *s)
{
    const flat_line *lines = s->table->lines;
    slong first = -1, numbers, words;
    for (slong i = 0; i < s->table->count; i++)
    {
        const flat_line *line = lines + i;
        if (line->comment || (first < 0 && is_numbered_header(s, line)))
            continue;
        match_columns(s, line, &numbers, &words);
        if (count_numeric(line) == line->count || (numbers > 0 && words == 0))
            return first < 0 ? i : first;
        /* A row with words among its numbers is a title only if a header follows. */
        bool damaged = numbers > 0 && (line->count == s->width || flat_line_is_numeric(line, 0));
        if (damaged && first < 0)
            first = i;
        if (numbers == 0 && line->count >= s->width - 1)
            first = -1;
    }
    return FLINT_MAX(first, 0);
}

static void take_as_label(flat_table *table, flat_line *line)
{
    line->cells->text = flat_table_keep(table, flat_format("%s%s", line->mark, line->cells->text));
    line->cells->numeric = flat_looks_numeric(line->cells->text, strlen(line->cells->text));
    line->comment = false;
}

/* With no other numbers in the file, the marks cannot be those of comments. */
static void take_all_marks_as_labels(flat_table *table)
{
    for (flat_line *line = table->lines; line < table->lines + table->count; line++)
        for (slong cell = 1; *line->mark && line->comment && cell < line->count; cell++)
            if (flat_line_is_numeric(line, cell))
                take_as_label(table, line);
}

/* In a column of labels #3 is one more, but #b could as well be the row b, commented out. */
static flat_status judge_marked_rows(const survey *s, flat_error *err)
{
    flat_table *table = s->table;
    slong first = find_first_row(s), start = first, numbers, words;
    while (start > 0 && table->lines[start - 1].comment)
        start--;
    for (slong i = start; !s->numeric[0] && i < table->count; i++)
    {
        flat_line *line = table->lines + i;
        bool fits = line->count == s->width || (i > first && table->separator != ' ');
        match_columns(s, line, &numbers, &words);
        if (!line->comment || !*line->mark || !fits || numbers == 0 || words > 0)
            continue;
        if (line->mark[1] || !flat_is_digits(line->cells->text))
            return FLAT_FAIL(err, FLAT_INPUT,
                             "%s:%ld: \"%s%.60s\" may be a row's label or start a comment; put a "
                             "label in quotes, or start a comment with ##",
                             table->source, line->number, line->mark, line->cells->text);
        take_as_label(table, line);
    }
    return FLAT_OK;
}

static flat_status survey_rows(survey *s, flat_error *err)
{
    take_survey(s);
    flat_status status = FLAT_OK;
    slong texts = s->table->text_count;
    if (s->model)
        status = judge_marked_rows(s, err);
    else
        take_all_marks_as_labels(s->table);
    /* Each new label is a new text. */
    if (s->table->text_count > texts)
        take_survey(s);
    return status;
}

static bool first_column_counts_up(const flat_table *table)
{
    long before = -1;
    for (slong i = 0; i < table->row_count; i++)
    {
        char *end;
        long index = strtol(table->lines[table->rows[i]].cells->text, &end, 10);
        if (*end || index <= before)
            return false;
        before = index;
    }
    return true;
}

/* Whether the rows would have as few cells as the line, if numbers in them were joined. Quoted row
 * names show a program that writes no such numbers. */
static bool may_split_numbers(const survey *s, const flat_line *line)
{
    const flat_table *table = s->table;
    bool may = line->count > 1 && line->count < s->width && count_numeric(line) == 0 &&
               !s->model->cells->quoted;
    for (slong i = 0; may && i < table->row_count; i++)
    {
        const flat_line *row = table->lines + table->rows[i];
        may = flat_line_may_split_numbers(row, table->separator, row->count - line->count);
    }
    return may;
}

/* R leaves out the header of the row names, which a title or decimal commas can look like. */
static flat_status judge_short_header(const survey *s, const flat_line *line, flat_error *err)
{
    flat_table *table = s->table;
    /* In "x,y," it is the last column that has no name. */
    if (line->count > 1 && table->separator != ' ' && line->padded_count >= s->model->padded_count)
    {
        table->header_count = 1;
        return FLAT_OK;
    }
    if (s->model->cells->quoted || !s->numeric[0] ||
        (s->width > 2 && first_column_counts_up(table)))
    {
        table->skipped = table->header_count = 1;
        return FLAT_OK;
    }
    if (table->lines[table->rows[0]].number > line->number + 1)
        return FLAT_OK;
    return FLAT_FAIL(
        err, FLAT_INPUT,
        "%s:%ld: this line has one cell fewer than the rows below, so it may be a "
        "title, or a header over row names or decimal commas; start a title with #, or "
        "name every column and use decimal points",
        table->source, line->number);
}

static bool fits_as_header(const survey *s, const flat_line *line)
{
    return line->count == s->width || (line->count > s->width && s->table->separator != ' ');
}

static flat_status find_header(const survey *s, flat_error *err)
{
    flat_table *table = s->table;
    slong last = table->rows[0] - 1;
    while (last >= 0 && table->lines[last].comment)
        last--;
    /* Rows of units under the names may be shorter than the table. */
    slong first = last + 1;
    for (slong i = last; i >= 0 && !table->lines[i].comment; i--)
        if (fits_as_header(s, table->lines + i))
            first = i;
        else if (first <= last || i <= last - MOST_SHORT_HEADER_ROWS || table->separator == ' ')
            break;
    table->first_header = FLINT_MIN(first, last);
    table->header_count = last + 1 - first;
    if (table->header_count > 0)
    {
        /* With several header rows, one empty corner is enough if the column looks like names. */
        slong empty = 0, named = 0;
        for (slong i = first; i <= last; i++)
        {
            const char *corner = table->lines[i].cells->text;
            empty += !*corner;
            named += corner[strspn(corner, NO_UNIT)] != '\0';
        }
        table->skipped =
            empty > 0 &&
            (named == 0 || (s->model->cells->quoted && !s->model->cells[s->width - 1].quoted));
        table->header_skipped = table->skipped;
        return FLAT_OK;
    }
    if (last >= 0 && may_split_numbers(s, table->lines + last))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "%s:%ld: this line has %ld cells and the rows below %ld, so thousands "
                         "separators or decimal commas may have split their numbers; write numbers "
                         "without those, name every column, or start a title with #",
                         table->source, table->lines[last].number, table->lines[last].count,
                         s->width);
    if (last >= 0 && table->lines[last].count == s->width - 1)
        return judge_short_header(s, table->lines + last, err);
    /* NumPy writes its header as a comment. */
    table->first_header = table->rows[0] - 1;
    table->header_count = table->first_header > last &&
                          table->lines[table->first_header].count == s->width &&
                          *table->lines[table->first_header].cells->text;
    return FLAT_OK;
}

static flat_status check_widths(const survey *s, flat_error *err)
{
    flat_table *table = s->table;
    slong width = s->width;
    if (table->header_count > 0 && table->separator != ' ')
        width = FLINT_MAX(width, table->lines[table->first_header].count);
    table->columns = width - table->skipped;
    for (slong i = 0; i < table->row_count; i++)
    {
        /* Between blanks there is no telling which cell a short row lacks. */
        const flat_line *line = table->lines + table->rows[i];
        if (line->count > width || (line->count < width && table->separator == ' '))
            return FLAT_FAIL(
                err, FLAT_INPUT,
                "%s:%ld: this row has %ld cell%s where the others have %ld; mend it, or "
                "start it with # if it is a comment",
                table->source, line->number, line->count, line->count == 1 ? "" : "s", width);
    }
    if (table->row_count > FLAT_MAX_POINTS)
        return FLAT_FAIL(err, FLAT_LIMIT, "%s has %ld rows and the limit is %d; use fewer",
                         table->source, table->row_count, FLAT_MAX_POINTS);
    return FLAT_OK;
}

flat_status flat_table_find_layout(flat_table *table, flat_error *err)
{
    survey s = {.table = table};
    flat_status status = survey_rows(&s, err);
    if (!s.model)
        status = FLAT_FAIL(err, FLAT_INPUT, "%s holds no numbers; expected a table of them",
                           table->source);
    else if (status == FLAT_OK)
    {
        table->rows = flat_alloc(table->count, sizeof(slong));
        for (slong i = find_first_row(&s); i < table->count; i++)
            if (!table->lines[i].comment)
                table->rows[table->row_count++] = i;
        status = find_header(&s, err);
    }
    if (status == FLAT_OK)
        status = check_widths(&s, err);
    flint_free(s.numeric);
    return status;
}
