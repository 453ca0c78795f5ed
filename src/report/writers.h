/* The text formats. Failures are left in the stream's error flag. */
#ifndef FLAT_WRITERS_H
#define FLAT_WRITERS_H

#include <flatlimit/output.h>

typedef struct
{
    const char *name;
    void (*write)(FILE *stream, const flat_report *report);
    bool has_notes;

    /* Both are NULL for a format that holds any report. */
    const char *command;
    flat_status (*check)(const flat_report *report, flat_error *err);
} flat_writer;

/* By flat_format_kind, up to one with no name. */
extern const flat_writer flat_writers[];

void flat_write_table(FILE *stream, const flat_report *report);
void flat_write_csv(FILE *stream, const flat_report *report);
void flat_write_json(FILE *stream, const flat_report *report);
void flat_write_mtx(FILE *stream, const flat_report *report);
flat_status flat_check_mtx(const flat_report *report, flat_error *err);

#define FLAT_MTX_SCOPE "mtx holds the weights of stencil at one eps, and of no single shard"

/* Whether the field's rows stand for that axis. NULL asks for scalars. */
bool flat_field_is_on(const flat_field *field, const char *axis);

/* The heading of one of a field's columns, such as "mean" or "at_2". Release with flint_free. */
char *flat_column_heading(const char *prefix, const flat_field *field, slong column);

#endif
