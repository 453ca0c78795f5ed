/* A table as text cells. table_split.c cuts lines into cells, table_layout.c tells titles and
 * headers from data, and table_extract.c reads the numbers. */
#ifndef FLAT_IO_TABLE_H
#define FLAT_IO_TABLE_H

#include <flatlimit/table.h>

typedef struct
{
    char *text;
    bool quoted;
} flat_cell;

typedef struct
{
    slong number; /* in the file, from 1 */
    bool comment;
    flat_cell *cells; /* without empty ones at the end */
    slong count;
} flat_line;

struct flat_table
{
    char *source;     /* for messages */
    flat_line *lines; /* that are not empty */
    slong count;
    char separator; /* ' ' for runs of blanks */
    bool plain_list;

    slong *rows; /* the lines that hold data */
    slong row_count;
    slong first_header, header_count;
    slong skipped;        /* 1 if the first cell of a row is its name */
    slong header_skipped; /* 1 if the header has a cell above the row names */
    slong columns;
    char **names;
};

/* As flat_table_open, for the text of a file, which it overwrites. */
flat_status flat_table_parse(flat_table **res, char *text, const char *name, flat_error *err);

void flat_table_add_line(flat_table *table, slong number);
void flat_line_add_cell(flat_line *line, char *text, bool quoted);

/* Chooses the separator and appends the lines of the text, which it overwrites. */
void flat_table_split(flat_table *table, char *text);

/* Fills in everything from `rows` on. */
flat_status flat_table_find_layout(flat_table *table, flat_error *err);

/* The cell's text, which is empty past the end of the line. */
const char *flat_line_text(const flat_line *line, slong cell);

/* A number, or what is left of one: a damaged number, or a mark for a missing one. */
bool flat_looks_numeric(const char *text, size_t length);

/* Such as NA or #DIV/0!. */
bool flat_is_missing_mark(const char *text, size_t length);

flat_status flat_parse_cell(fmpq_t res, const char *text, bool decimal_comma, flat_error *err);

/* Fills res from those columns of the rows from `first` on. gaps[i] is 1 + the first column in
 * which row i has no value, or 0. */
flat_status flat_table_read_rows(flat_points *res, slong *gaps, const flat_table *table,
                                 slong first, const slong *columns, const char *missing,
                                 flat_error *err);

#endif
