/* A table as text cells. lines.c and split.c cut a text into lines and cells,
 * layout.c tells titles and headers from data, and extract.c reads the numbers. */
#ifndef FLAT_TABLE_H
#define FLAT_TABLE_H

#include <flatlimit/table.h>

#define FLAT_DIGITS "0123456789"

typedef struct
{
    const char *text;
    bool quoted, numeric;
} flat_cell;

typedef struct
{
    flat_cell *cells; /* without empty ones at the end */
    slong count;
    slong padded_count; /* with them */
    slong number;       /* in the file, from 1 */
    bool comment;
    char mark[3]; /* what starts a comment, if it could also start a label */
} flat_line;

struct flat_table
{
    char *source;     /* for messages */
    flat_line *lines; /* that are not empty */
    slong count;
    char separator; /* ' ' for runs of blanks */
    bool plain_list;
    bool design;

    flat_cell *cells; /* of all lines, one after the other */
    slong cell_count;
    char **texts; /* that the cells point into */
    slong text_count;

    slong *rows; /* the lines that hold data */
    slong row_count;
    slong first_header, header_count;
    slong skipped;        /* 1 if the first cell of a row is its name */
    slong header_skipped; /* 1 if the header has a cell above the row names */
    slong columns;
    char **names;
};

/* As flat_table_open, for the text of a file. */
flat_status flat_table_parse(flat_table **res, const char *text, const char *name, flat_error *err);

/* Returns the text, which the table will release. */
char *flat_table_keep(flat_table *table, char *text);

void flat_table_add_line(flat_table *table, slong number);

/* Appends a cell to a line, which must be the last one to have any. The lines get their `cells`
 * from the second function, once all are there. */
void flat_table_add_cell(flat_table *table, flat_line *line, const char *text, bool quoted);
void flat_table_place_cells(flat_table *table);

/* Appends the lines of the text without their cells, and to *texts the part of the text that holds
 * those. It overwrites the text. Release *texts with flint_free in any case. */
flat_status flat_table_cut_lines(char ***texts, flat_table *table, char *text, flat_error *err);

/* How far it is from the quote that starts the text to the one that closes it, or to the end. */
size_t flat_quoted_length(const char *text);

/* Whether c is at the "" or \" that stands for a quote within quotes. */
bool flat_escapes_quote(const char *c);

/* Chooses the separator and appends the lines of the text, which it cuts into cells. */
flat_status flat_table_split(flat_table *table, char *text, flat_error *err);

/* Fills in everything from `rows` on. */
flat_status flat_table_find_layout(flat_table *table, flat_error *err);

/* The cell's text, which is empty past the end of the line. */
const char *flat_line_text(const flat_line *line, slong cell);

/* Whether it looks numeric. */
bool flat_line_is_numeric(const flat_line *line, slong cell);

/* The text in a row and a column of the data. */
const char *flat_table_text(const flat_table *table, slong row, slong column);

bool flat_is_digits(const char *text);

/* A number, or what is left of one: a damaged number, or a mark for a missing one. */
bool flat_looks_numeric(const char *text, size_t length);

/* Such as NA or #DIV/0!. */
bool flat_is_missing_mark(const char *text, size_t length);

flat_status flat_parse_cell(fmpq_t res, const char *text, bool decimal_comma, flat_error *err);

/* Whether the numbers in the row could be `cells` cells fewer, had the separator not also served as
 * a decimal mark or to group thousands. */
bool flat_line_may_split_numbers(const flat_line *line, char separator, slong cells);

/* FLAT_INPUT if the first row may well be a header, as name,450,500 is. */
flat_status flat_table_check_first_row(const flat_table *table, flat_error *err);

/* FLAT_INPUT if the last row is labelled as a total or a mean. */
flat_status flat_table_check_last_row(const flat_table *table, flat_error *err);

/* The place of a text that shows these to be dates and not fractions, with the cause; or -1. */
slong flat_find_date(const char *const *texts, slong count, flat_error *cause);

/* The number in a heading such as "4", "X4", "ZT4" or "4 h", and what stands around it. */
typedef struct
{
    const char *text;
    char *before, *number;
    const char *after;
} flat_heading;

/* False if it holds no number. It is to be cleared in any case. */
bool flat_heading_read(flat_heading *res, fmpq_t time, const char *text);
void flat_heading_clear(flat_heading *heading);

/* FLAT_INPUT if these, which have the same letters, may stand for something else than the times. */
flat_status flat_headings_check(const flat_heading *headings, const fmpq *times, slong count,
                                flat_error *err);

bool flat_evenly_spaced(const fmpq *values, slong count);

/* Fills res from those columns of the rows from `first` on. gaps[i] is 1 + the first column in
 * which row i has no value, or 0. */
flat_status flat_table_read_rows(flat_points *res, slong *gaps, const flat_table *table,
                                 slong first, const slong *columns, const char *missing,
                                 flat_error *err);

#endif
