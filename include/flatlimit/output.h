/* Reports as text and as pictures. docs/output.md describes the formats. */
#ifndef FLATLIMIT_OUTPUT_H
#define FLATLIMIT_OUTPUT_H

#include <flatlimit/report.h>
#include <flatlimit/status.h>

FLAT_BEGIN_DECLARATIONS

#define FLAT_JSON_FORMAT 1

typedef enum
{
    FLAT_TABLE,
    FLAT_CSV, /* one rectangular table, without the report's notes */
    FLAT_JSON,
    FLAT_MTX /* Matrix Market: the weights of a whole stencil report with one eps */
} flat_format_kind;

/* Writes to a stream and flushes it. FLAT_SYSTEM: the stream failed.
 * FLAT_INPUT: the format is not for such a report. FLAT_NO_ANSWER: it cannot hold some value. */
flat_status flat_report_write(FILE *stream, const flat_report *report, flat_format_kind format,
                              flat_error *err);

/* Writes to a file, which keeps its old content unless all went well. Fails likewise. */
flat_status flat_report_save(const char *path, const flat_report *report, flat_format_kind format,
                             flat_error *err);

/* Whether writing to one name would replace the other's file, be it through a link or another
 * spelling. The file need not exist yet. False for devices, pipes and folders. */
bool flat_same_file(const char *one, const char *other);

/* Joins the JSON files of all shards of a run, in any order. In each text format the result is what
 * the single run writes. Its balls are those of the printed digits. On failure *res is NULL.
 * FLAT_INPUT: a shard is missing, repeated, damaged or of another run. */
flat_status flat_report_merge(flat_report **res, const char *const *paths, slong count,
                              flat_error *err);

/* Removes the files that calls are in the middle of writing, none of which has its final name yet.
 * For a signal handler that then ends the process. */
void flat_remove_drafts(void);

/* Each may be NULL for the default. */
typedef struct
{
    const char *view; /* one of the command's pictures, as docs/output.md lists them */
    const char *title;
    const char *x_label, *y_label; /* of the data, where a picture shows them */
    FLAT_RESERVED(8);
} flat_plot_options;

/* Draws the report into an .svg, .png or .pdf file by running gnuplot, and leaves the data in
 * PATH.dat and the script in PATH.gp. Each keeps its old content unless the new is complete.
 * FLAT_INPUT: another file type, or no such view.
 * FLAT_SYSTEM: a file could not be written, or gnuplot is missing or failed. */
flat_status flat_report_plot(const char *path, const flat_report *report,
                             const flat_plot_options *options, flat_error *err);

/* The FLAT_INPUT failures of flat_report_plot, to be had before a long computation. */
flat_status flat_plot_check(const char *path, const char *command, const char *view,
                            flat_error *err);

FLAT_END_DECLARATIONS

#endif
