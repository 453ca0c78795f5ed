/* Tables of exact numbers, as people save or type them. docs/input.md states the rules. */
#ifndef FLATLIMIT_TABLE_H
#define FLATLIMIT_TABLE_H

#include <flatlimit/points.h>

FLAT_BEGIN_DECLARATIONS

typedef struct flat_table flat_table;

/* Opens a file, "-" for standard input, a list such as "0,1,2" or "0,0;1,0", or a named design.
 * encoding is an iconv name, or NULL for UTF-8. On failure *res is NULL.
 * FLAT_INPUT: it cannot be read, or its layout is damaged or ambiguous. FLAT_LIMIT: too large. */
flat_status flat_table_open(flat_table **res, const char *source, const char *encoding,
                            flat_error *err);
void flat_table_free(flat_table *table);

/* Columns count from 0 here, without a column of row names. */
slong flat_table_columns(const flat_table *table);

bool flat_table_has_header(const flat_table *table);

/* The column's header, or else "column 2" and the like. The table owns the string. */
const char *flat_table_column_name(const flat_table *table, slong column);

/* False for a column of words or of empty cells. */
bool flat_table_column_is_numeric(const flat_table *table, slong column);

/* Whether it came from a list with no semicolon, which does not say where a point ends. */
bool flat_table_is_plain_list(const flat_table *table);

/* Whether it came from a named design, whose columns are all coordinates. */
bool flat_table_is_design(const flat_table *table);

/* Finds the columns of a list such as "times,3": names, in any case, or numbers from 1.
 * `columns` has room for all the table's. FLAT_INPUT: one is unknown, ambiguous or repeated. */
flat_status flat_table_find(slong *columns, slong *count, const flat_table *table,
                            const char *names, flat_error *err);

/* Finds the `count` columns that have the names of the model's `wanted` ones. If the two tables
 * share no name, *named is false and `columns` is left alone. FLAT_INPUT: they share only some. */
flat_status flat_table_match(slong *columns, bool *named, const flat_table *table,
                             const flat_table *model, const slong *wanted, slong count,
                             flat_error *err);

/* Replaces the initialised res by those columns, a point for each row. Rows where one of them
 * equals a line of `missing` (as text or as a number), such as "NA\n-999", are left out; NULL
 * leaves out none. If `rows` is not NULL it receives each kept row's number from 1, and has room
 * for flat_table_rows of them. FLAT_INPUT: a cell is no number or may be a date, with its line; the
 * first row may be a header, or the last a total; or no row is left. */
flat_status flat_table_extract(flat_points *res, slong *rows, const flat_table *table,
                               const slong *columns, slong count, const char *missing,
                               flat_error *err);
slong flat_table_rows(const flat_table *table);

/* Replaces the initialised res by all columns of a table that flat_table_open takes, and fails as
 * that and flat_table_extract do. The second reads only a list or a design, never a file. */
flat_status flat_points_read(flat_points *res, const char *source, flat_error *err);
flat_status flat_points_parse(flat_points *res, const char *text, flat_error *err);

/* Named series at common times. */
typedef struct
{
    flat_points times;
    flat_points values; /* a row for each series, and a column for each time */
    char **names;
    char **faults; /* by series: why its values are incomplete, or NULL */
    FLAT_RESERVED(8);
} flat_time_series;

/* Initialises res, in any case, from a table with a series in each row. The header holds the times,
 * perhaps within the same letters ("ZT4", "4h"), and the first column the names. An empty cell, NA
 * and its like, or a line of `missing` (which may be NULL) is a fault of its series alone.
 * FLAT_INPUT: a heading is no time, or may be an identifier, a date or a replicate's number; or a
 * cell is damaged. */
flat_status flat_table_series(flat_time_series *res, const flat_table *table, const char *missing,
                              flat_error *err);
void flat_time_series_clear(flat_time_series *series);

FLAT_END_DECLARATIONS

#endif
