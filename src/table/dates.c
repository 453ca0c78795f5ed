/* Dates that would pass for fractions. */
#include <stdlib.h>
#include <string.h>

#include "table/table.h"

static constexpr int FIRST_YEAR = 1600;
static constexpr int LAST_YEAR = 2200;
static constexpr int MOST_WEEKS = 53;
static constexpr int FEWEST_DAYS = 28;

typedef struct
{
    long left, right;
    bool padded; /* with a zero, as no fraction is */
} slashed;

static bool read_slashed(slashed *res, const char *text)
{
    size_t length = strspn(text, FLAT_DIGITS);
    const char *right = text + length + 1;
    if (length < 1 || length > 4 || text[length] != '/' || !flat_is_digits(right) ||
        strlen(right) > 4)
        return false;
    *res = (slashed){strtol(text, nullptr, 10), strtol(right, nullptr, 10),
                     (length == 2 && *text == '0') || (strlen(right) == 2 && *right == '0')};
    return true;
}

static bool is_year(long number)
{
    return number >= FIRST_YEAR && number <= LAST_YEAR;
}

/* Such as 11/2020 or 2020/11, the week 2020/45, or the season 1998/99. */
static bool has_year(slashed s)
{
    if (is_year(s.left))
        return s.right <= MOST_WEEKS || s.right == s.left + 1 || s.right == (s.left + 1) % 100;
    return is_year(s.right) && s.left >= 1 && s.left <= 12;
}

/* From the last month of a year, or the last day of a month, to the first of the next. */
static bool rolls_over(long small, long large, long next_small, long next_large)
{
    return next_small == 1 && next_large == large + 1 &&
           (small == 12 || (small >= FEWEST_DAYS && small <= 31 && large < 12));
}

static bool turns_calendar(slashed a, slashed b)
{
    return rolls_over(a.left, a.right, b.left, b.right) ||
           rolls_over(a.right, a.left, b.right, b.left);
}

/* 1/2048 is a fraction among others, so years count only where most of the numbers have one. */
slong flat_find_date(const char *const *texts, slong count, flat_error *cause)
{
    slong sure = -1, first = -1, years = 0, numbers = 0;
    slashed before = {};
    for (slong i = 0; i < count && sure < 0; i++)
    {
        slashed s = {};
        numbers += strpbrk(texts[i], FLAT_DIGITS) != nullptr;
        if (read_slashed(&s, texts[i]) && (s.padded || turns_calendar(before, s)))
            sure = i;
        if (has_year(s) && years++ == 0)
            first = i;
        before = s;
    }
    slong found = sure >= 0 ? sure : 2 * years > numbers ? first : -1;
    if (found >= 0)
        flat_error_set(cause,
                       "\"%s\" looks like a date, and dates are not read; write times as numbers, "
                       "such as 2020.5, or give fractions a sign, as in +%s",
                       texts[found], texts[found]);
    return found;
}
