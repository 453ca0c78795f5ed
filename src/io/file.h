/* Files that are replaced whole or not at all. */
#ifndef FLAT_FILE_H
#define FLAT_FILE_H

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

/* A name beside path to write to first, or path itself if that is a device, pipe or link. */
char *flat_file_draft(const char *path);

/* Puts a finished draft in place, or removes a failed one. Frees its name. */
flat_status flat_file_settle(char *draft, const char *path, flat_status status, flat_error *err);

flat_status flat_file_write(const char *path, void (*write)(FILE *, const void *),
                            const void *context, flat_error *err);

#endif
