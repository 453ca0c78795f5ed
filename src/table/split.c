#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/support.h"
#include "table/table.h"

#define BLANKS " \t"
/* So many lines settle the separator. */
static constexpr int ENOUGH_VOTES = 4096;

bool flat_is_missing_mark(const char *text, size_t length)
{
    static const char *const marks[] = {"na",   "nan",     "inf",    "infinity", "n/a",
                                        "#n/a", "#div/0!", "#num!",  "#ref!",    "#value!",
                                        "null", "#name?",  "#null!", "#spill!",  "#calc!"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (strlen(marks[i]) == length && strncasecmp(text, marks[i], length) == 0)
            return true;
    return false;
}

bool flat_looks_numeric(const char *text, size_t length)
{
    size_t start = strncmp(text, "\xE2\x88\x92", 3) == 0 ? 3 : *text == '-' || *text == '+';
    if (start >= length)
        return false;
    text += start;
    length -= start;
    if (!isdigit((unsigned char) text[length > 1 && (*text == '.' || *text == ',')]))
        return flat_is_missing_mark(text, length);
    size_t letters = 0;
    for (size_t i = 0; i < length; i++)
        letters += (unsigned char) ((text[i] | 32) - 'a') < 26;
    return letters <= 1 || strncasecmp(text, "0x", 2) == 0;
}

bool flat_is_digits(const char *text)
{
    return *text && !text[strspn(text, FLAT_DIGITS)];
}

const char *flat_line_text(const flat_line *line, slong cell)
{
    return cell < line->count ? line->cells[cell].text : "";
}

bool flat_line_is_numeric(const flat_line *line, slong cell)
{
    return cell < line->count && line->cells[cell].numeric;
}

char *flat_table_keep(flat_table *table, char *text)
{
    table->texts = flat_grow(table->texts, table->text_count, sizeof(char *));
    return table->texts[table->text_count++] = text;
}

void flat_table_add_line(flat_table *table, slong number)
{
    table->lines = flat_grow(table->lines, table->count, sizeof(flat_line));
    table->lines[table->count++] = (flat_line){.number = number};
}

void flat_table_add_cell(flat_table *table, flat_line *line, const char *text, bool quoted)
{
    table->cells = flat_grow(table->cells, table->cell_count, sizeof(flat_cell));
    table->cells[table->cell_count++] =
        (flat_cell){text, quoted, flat_looks_numeric(text, strlen(text))};
    line->count++;
}

void flat_table_place_cells(flat_table *table)
{
    for (slong i = 0, first = 0; i < table->count; first += table->lines[i++].count)
        table->lines[i].cells = table->cells + first;
}

/* Ends the text at `end`, and returns it without the blanks around it. */
static char *trim(char *text, char *end)
{
    while (text < end && isspace((unsigned char) *text))
        text++;
    while (end > text && isspace((unsigned char) end[-1]))
        end--;
    *end = '\0';
    return text;
}

/* Undoes doubled or escaped quotes between the one at `opening` and `end`, in place. */
static char *unquote(char *opening, const char *end)
{
    char *out = opening;
    for (const char *c = opening + 1; c < end; c++)
    {
        c += flat_escapes_quote(c);
        *out++ = *c;
    }
    return trim(opening, out);
}

/* Moves past the quoted text at *cursor, and tells whether it looks numeric. */
static bool skip_quoted_number(const char **cursor)
{
    size_t length = flat_quoted_length(*cursor);
    char *copy = memcpy(flat_alloc((slong) length + 3, 1), *cursor, length);
    const char *text = unquote(copy, copy + length);
    bool numeric = flat_looks_numeric(text, strlen(text));
    flint_free(copy);
    *cursor += length + ((*cursor)[length] == '"');
    return numeric;
}

static void split_line(flat_table *table, flat_line *line, char *text)
{
    char separator = table->separator;
    const char single[] = {separator, '\0'}, *ends = separator == ' ' ? BLANKS : single;
    for (bool more = true; more; text += more)
    {
        while (*text == ' ' || (*text == '\t' && separator != '\t'))
            text++;
        char *start = text, *closing = *text == '"' ? text + flat_quoted_length(text) : nullptr;
        text = closing ? closing + (*closing == '"') : text;
        size_t rest = strcspn(text, ends);
        /* Text after the closing quote is kept, so that the damage shows. */
        bool clean = closing && strspn(text, BLANKS) >= rest;
        text += rest;
        more = *text;
        flat_table_add_cell(table, line, clean ? unquote(start, closing) : trim(start, text),
                            clean);
    }
    line->padded_count = line->count;
    for (; line->count > 0 && !*table->cells[table->cell_count - 1].text; line->count--)
        table->cell_count--;
}

/* The separator that a line suggests, or 0 if it holds no number or one cell only. */
static char suggested_separator(const char *text)
{
    bool semicolon = false, comma = false, tab = false, blank = false, loose_comma = false;
    bool numbers = false, after_number = false;
    for (const char *gap = text += strspn(text, " "); *text;)
    {
        size_t width = strspn(text, BLANKS ",;"), length;
        semicolon |= memchr(gap, ';', width) != nullptr;
        bool has_comma = memchr(gap, ',', width), has_tab = memchr(gap, '\t', width);
        text += width;
        bool numeric = false;
        if (*text == '"')
            numeric = skip_quoted_number(&text);
        else
        {
            length = strcspn(text, BLANKS ",;");
            numeric = flat_looks_numeric(text, length);
            text += length;
        }
        comma |= has_comma;
        loose_comma |= has_comma && (width > 1 || !numeric || !after_number);
        tab |= has_tab && !has_comma && text > gap + width;
        blank |= width > 0 && !has_comma && !has_tab && numeric && (after_number || !comma);
        numbers |= after_number = numeric;
        gap = text;
    }
    if (!numbers || semicolon)
        return numbers ? ';' : 0;
    if (tab && !blank)
        return '\t';
    return comma && (loose_comma || !blank) ? ',' : blank ? ' ' : 0;
}

/* Lines that may be comments have a say only if no other has one. */
static char choose_separator(const flat_table *table, char *const *texts)
{
    static const char separators[] = " ,\t;";
    slong votes[sizeof separators] = {}, cast = 0, best = 0;
    for (int marked = 0; marked < 2 && cast == 0; marked++)
        for (slong i = 0, voters = 0; i < table->count && voters < ENOUGH_VOTES; i++)
            if (marked ? *table->lines[i].mark : !table->lines[i].comment)
            {
                char separator = suggested_separator(texts[i]);
                votes[strchr(separators, separator) - separators]++;
                voters += separator != 0;
                const char *cell = texts[i] + strspn(texts[i], BLANKS "\"");
                cast += separator || flat_looks_numeric(cell, strlen(cell));
            }
    for (slong k = 1; separators[k]; k++)
        best = votes[k] > 0 && votes[k] >= votes[best] ? k : best;
    /* Blanks and tabs may be mixed, as long as neither has to be told from the other. */
    return separators[separators[best] == '\t' && 4 * votes[0] > votes[best] ? 0 : best];
}

flat_status flat_table_split(flat_table *table, char *text, flat_error *err)
{
    char **texts = nullptr;
    flat_status status = flat_table_cut_lines(&texts, table, text, err);
    slong count = status == FLAT_OK ? table->count : 0;
    if (count > 0)
        table->separator = choose_separator(table, texts);
    table->count = 0;
    for (slong i = 0; i < count; i++)
    {
        flat_line line = table->lines[i];
        split_line(table, &line, texts[i]);
        if (table->separator == ' ' && line.mark[1])
            *line.mark = '\0';
        if (line.count > 0)
            table->lines[table->count++] = line;
    }
    flat_table_place_cells(table);
    flint_free(texts);
    return status;
}
