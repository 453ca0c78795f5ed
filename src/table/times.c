/* The times in a header, and the headings that only look like times. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "core/support.h"
#include "table/table.h"

bool flat_heading_read(flat_heading *res, fmpq_t time, const char *text)
{
    size_t start = 0, end = strlen(text);
    while (isalpha((unsigned char) text[start]) || text[start] == '_' || text[start] == ' ')
        start++;
    while (end > start && (isalpha((unsigned char) text[end - 1]) || text[end - 1] == ' '))
        end--;
    *res = (flat_heading){text, flat_format("%.*s", (int) start, text),
                          flat_trimmed(text + start, end - start), text + end};
    return flat_parse_cell(time, res->number, true, nullptr) == FLAT_OK;
}

void flat_heading_clear(flat_heading *heading)
{
    flint_free(heading->before);
    flint_free(heading->number);
}

/* Whether one of the words in the text speaks of time. */
static bool names_time(const char *text)
{
    static const char *const words[] = {"t",    "time", "zt",     "ct",  "dd",     "ll",  "ld",
                                        "ms",   "sec",  "second", "min", "minute", "h",   "hr",
                                        "hour", "hpi",  "hpf",    "d",   "day",    "dpi", "w",
                                        "wk",   "week", "month",  "yr",  "year",   "age"};
    for (size_t length; *(text += strspn(text, "_ ")); text += length)
    {
        length = strcspn(text, "_ ");
        size_t singular = length - (length > 2 && tolower((unsigned char) text[length - 1]) == 's');
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)
            if (strlen(words[i]) == singular && strncasecmp(text, words[i], singular) == 0)
                return true;
    }
    return false;
}

/* Letters that say nothing of time number samples, unless the numbers are unlike a numbering. R
 * puts an X before any number, and also calls unnamed columns X1, X2. */
static bool may_be_identifiers(const flat_heading *h, const fmpq *times, slong count)
{
    if (!*h->before || names_time(h->before) || names_time(h->after))
        return false;
    bool counts = true, has_zero = false;
    for (slong k = 0; k < count; k++)
    {
        if (!flat_is_digits(h[k].number))
            return false;
        counts &= fmpq_cmp_si(times + k, k + !fmpq_is_zero(times)) == 0;
        has_zero |= fmpq_is_zero(times + k);
    }
    if (strcmp(h->before, "X") == 0)
        return counts && !has_zero;
    return counts || !has_zero;
}

/* ZT.4 is R's spelling of "ZT 4" and of "ZT-4", and the dash in ZT-4, ZT-8 need not be a sign. */
static const flat_heading *find_joined(const flat_heading *h, slong count)
{
    slong dashes = 0;
    for (slong k = 0; *h->before && k < count; k++)
    {
        if (*h[k].number == '.' || *h[k].number == ',')
            return h + k;
        dashes += *h[k].number == '-';
    }
    return dashes == count && h->before[strlen(h->before) - 1] != ' ' ? h : nullptr;
}

static bool has_copy(const flat_heading *h, slong count, const char *number, size_t stem, int copy)
{
    char *wanted = copy ? flat_format("%.*s.%d", (int) stem, number, copy)
                        : flat_format("%.*s", (int) stem, number);
    slong k = 0;
    while (k < count && strcmp(h[k].number, wanted) != 0)
        k++;
    flint_free(wanted);
    return k < count;
}

/* pandas and R rename the columns 4, 4, 4 to 4, 4.1, 4.2. Any other decimals, or even steps, show
 * that these are times after all. */
static const flat_heading *find_replicate(const flat_heading *h, const fmpq *times, slong count)
{
    const flat_heading *first = nullptr;
    if (flat_evenly_spaced(times, count))
        return nullptr;
    for (slong k = 0; k < count; k++)
    {
        const char *number = h[k].number;
        size_t stem = strcspn(number, ".");
        if (!number[stem])
            continue;
        int copy = strlen(number + stem) == 2 ? number[stem + 1] - '0' : 0;
        /* Nine tenths in a row are steps of time rather than ten replicates. */
        if (copy < 1 || copy == 9 ||
            !(has_copy(h, count, number, stem, copy - 1) ||
              (copy == 1 && has_copy(h, count, number, stem, 2))))
            return nullptr;
        first = first ? first : h + k;
    }
    return first;
}

static bool are_dates(const flat_heading *h, slong count, flat_error *err)
{
    const char **numbers = flat_alloc(count, sizeof(char *));
    for (slong k = 0; k < count; k++)
        numbers[k] = h[k].number;
    bool dates = flat_find_date(numbers, count, err) >= 0;
    flint_free(numbers);
    return dates;
}

flat_status flat_headings_check(const flat_heading *headings, const fmpq *times, slong count,
                                flat_error *err)
{
    const flat_heading *joined = find_joined(headings, count),
                       *replicate = find_replicate(headings, times, count);
    if (are_dates(headings, count, err))
        return FLAT_INPUT;
    if (joined)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "in the heading \"%.60s\" the \"%c\" may belong to the time or only join it to "
            "the letters; write the bare times, as in gene,0,4,8",
            joined->text, *joined->number);
    if (replicate)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the heading \"%.60s\" may be a time or number a replicate; give "
                         "replicates the same heading, or write the time as %.60s0",
                         replicate->text, replicate->number);
    if (may_be_identifiers(headings, times, count))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the heading \"%.60s\" may name a sample and not a time; the header must "
                         "hold the times, as in gene,0,4,8 or gene,ZT0,ZT4",
                         headings->text);
    return FLAT_OK;
}
