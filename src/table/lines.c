/* Cuts a text into lines, and tells comments from the rest. A line break in quotes ends no line. */
#include <ctype.h>
#include <string.h>

#include <flatlimit/runtime.h>

#include "core/support.h"
#include "table/table.h"

#define LINE_ENDS "\r\n"
#define DELIMITERS ",;\t"
/* That leaves room for an empty line after each row, and for comments. */
#define MOST_LINES (3 * FLAT_MAX_POINTS)

size_t flat_quoted_length(const char *text)
{
    const char *c = text + 1;
    for (; *c && (*c != '"' || c[1] == '"'); c++)
        c += flat_escapes_quote(c);
    return (size_t) (c - text);
}

bool flat_escapes_quote(const char *c)
{
    return c[1] == '"' && (*c == '"' || (*c == '\\' && !strchr(" " DELIMITERS LINE_ENDS, c[2])));
}

static bool ends_cell(char c)
{
    return strchr(DELIMITERS LINE_ENDS, c) != nullptr;
}

/* Where the quoted text at `opening` ends. That is `opening` itself if the quote is a mere
 * character, such as a ditto mark, and NULL if it starts a cell and is never closed. */
static char *skip_quoted(char *opening, bool starts_cell)
{
    size_t length = flat_quoted_length(opening);
    char *closing = opening + length;
    if (*closing && strcspn(opening, LINE_ENDS) > length)
        return closing;
    if (ends_cell(opening[1]) && (!*closing || ends_cell(closing[-1])))
        return opening;
    if (*closing && (closing[1] == ' ' || ends_cell(closing[1])))
        return closing;
    return starts_cell ? nullptr : opening;
}

/* In "plot # 2,0.5,1" the # is part of a label. */
static bool starts_remark(const char *line, const char *c)
{
    if (c == line || !isblank((unsigned char) c[-1]) || *c != '#' || !strchr(" " LINE_ENDS, c[1]))
        return false;
    return strcspn(line, DELIMITERS FLAT_DIGITS "#") < strcspn(line, "#") ||
           strcspn(c, DELIMITERS LINE_ENDS) == strcspn(c, LINE_ENDS);
}

/* The end of the line's cells: a remark or the line's end. NULL if a quote is left open. */
static char *find_end(char *line)
{
    bool starts_cell = true;
    char *c = line;
    for (; !strchr(LINE_ENDS, *c) && !starts_remark(line, c); c++)
    {
        if (*c == '"' && (starts_cell || c[-1] == ' ') && !(c = skip_quoted(c, starts_cell)))
            return nullptr;
        starts_cell = ends_cell(*c) || (starts_cell && *c == ' ');
    }
    return c;
}

/* Returns the text after the line's comment mark, if it has one. */
static char *strip_mark(flat_line *line, char *text)
{
    if (*text >= '+')
        return text;
    char *start = text + strspn(text, " \t");
    size_t marks = strspn(start, "#%");
    line->comment =
        marks > 0 && !flat_is_missing_mark(start, strcspn(start, " " DELIMITERS LINE_ENDS));
    if (!line->comment)
        return text;
    bool spaced = isblank((unsigned char) start[1]);
    if (marks == 1 && start[1] != '"' &&
        (!spaced || *start == '%' || strncmp(start, "# of ", 5) == 0))
        memcpy(line->mark, start, 1 + spaced);
    return start + marks;
}

static size_t ending_length(const char *text)
{
    return *text == '\r' ? 1 + (text[1] == '\n') : *text == '\n';
}

flat_status flat_table_cut_lines(char ***texts, flat_table *table, char *text, flat_error *err)
{
    for (slong number = 1; *text; number++)
    {
        if (number > MOST_LINES)
            return FLAT_FAIL(err, FLAT_LIMIT,
                             "%s has over %d lines and the limit is %d rows; use fewer",
                             table->source, MOST_LINES, FLAT_MAX_POINTS);
        *texts = flat_grow(*texts, table->count, sizeof(char *));
        flat_table_add_line(table, number);
        flat_line *line = table->lines + table->count - 1;
        char *start = (*texts)[table->count - 1] = strip_mark(line, text);
        char *end = start + strcspn(start, line->comment ? LINE_ENDS : LINE_ENDS "\"#");
        if (*end != '"' && *end != '#')
        {
            text = end + ending_length(end);
            *end = '\0';
            continue;
        }
        end = find_end(start);
        if (!end)
            return FLAT_FAIL(err, FLAT_INPUT, "%s:%ld: a quote is never closed; close or remove it",
                             table->source, number);
        char *out = start;
        for (const char *c = start; c < end;)
        {
            size_t ending = ending_length(c);
            number += ending > 0;
            *out++ = (char) (ending ? ' ' : *c);
            c += FLINT_MAX(ending, 1);
        }
        text = end + strcspn(end, LINE_ENDS);
        text += ending_length(text);
        *out = '\0';
    }
    return FLAT_OK;
}
