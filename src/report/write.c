#include <errno.h>
#include <string.h>

#include "core/call.h"
#include "core/support.h"
#include "files/file.h"
#include "report/writers.h"

typedef struct
{
    const flat_report *report;
    const flat_writer *writer;
} write_job;

const flat_writer flat_writers[] = {
    [FLAT_TABLE] = {"table", flat_write_table, true},
    [FLAT_CSV] = {"csv", flat_write_csv, false},
    [FLAT_JSON] = {"json", flat_write_json, true},
    [FLAT_MTX] = {"mtx", flat_write_mtx, false, "stencil", flat_check_mtx},
    {nullptr}};

bool flat_field_is_on(const flat_field *field, const char *axis)
{
    return field->row_axis && axis ? strcmp(field->row_axis, axis) == 0 : field->row_axis == axis;
}

char *flat_column_heading(const char *prefix, const flat_field *field, slong column)
{
    return field->columns == 1 ? flat_format("%s%s", prefix, field->name)
                               : flat_format("%s%s_%ld", prefix, field->name, column + 1);
}

static flat_status start_job(write_job *res, const flat_report *report, flat_format_kind format,
                             flat_error *err)
{
    bool known = format < sizeof flat_writers / sizeof *flat_writers - 1;
    *res = (write_job){report, flat_writers + (known ? format : FLAT_TABLE)};
    return res->writer->check ? res->writer->check(report, err) : FLAT_OK;
}

static void write_report(FILE *stream, const void *context)
{
    const write_job *job = context;
    job->writer->write(stream, job->report);
}

flat_status flat_report_write(FILE *stream, const flat_report *report, flat_format_kind format,
                              flat_error *err)
{
    FLAT_ENTER(err, stream, report);
    write_job job;
    flat_status status = start_job(&job, report, format, err);
    if (status != FLAT_OK)
        return status;
    write_report(stream, &job);
    if (fflush(stream) != 0 || ferror(stream))
        return FLAT_FAIL(err, FLAT_SYSTEM, "cannot write the result: %s", strerror(errno));
    return FLAT_OK;
}

flat_status flat_report_save(const char *path, const flat_report *report, flat_format_kind format,
                             flat_error *err)
{
    FLAT_ENTER(err, path, report);
    write_job job;
    flat_status status = start_job(&job, report, format, err);
    return status == FLAT_OK ? flat_file_write(path, write_report, &job, err) : status;
}
