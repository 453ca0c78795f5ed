/* Where a report goes, and in which format. */
#ifndef FLAT_REQUEST_DELIVER_H
#define FLAT_REQUEST_DELIVER_H

#include <flatlimit/output.h>

#include "request/command.h"

/* What is wrong with the options of the output, as far as that shows before a run. */
flat_status flat_delivery_check(const flat_command_entry *command, const flat_arguments *arguments,
                                flat_error *err);

/* The text, and any picture. `labels` name the data's two axes, or are NULL. */
flat_status flat_deliver(FILE *stream, const flat_report *report, const flat_command_entry *command,
                         const flat_arguments *arguments, const char *const labels[2],
                         flat_error *err);

/* Writes to the path, or else to the stream if there is one, in the format asked for or `usual`. */
flat_status flat_write_text(const char *path, FILE *stream, const flat_report *report,
                            flat_format_kind usual, const flat_arguments *arguments,
                            flat_error *err);

#endif
