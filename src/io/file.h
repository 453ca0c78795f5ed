/* Files that are read as text, or replaced whole or not at all. */
#ifndef FLAT_FILE_H
#define FLAT_FILE_H

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

/* For messages: "stdin" in place of "-". */
const char *flat_file_name(const char *path);

/* Reads a file, or "-", in that encoding or else UTF-8, without a byte-order mark. Release *res
 * with flint_free in any case. FLAT_INPUT: it is unreadable or no such text. FLAT_LIMIT: too large.
 */
flat_status flat_file_read(char **res, const char *path, const char *encoding, flat_error *err);

/* A name beside path to write to first, or path itself if that is a device, pipe or link. */
char *flat_file_draft(const char *path);

/* Puts a finished draft in place, or removes a failed one. Frees its name. */
flat_status flat_file_settle(char *draft, const char *path, flat_status status, flat_error *err);

flat_status flat_file_write(const char *path, void (*write)(FILE *, const void *),
                            const void *context, flat_error *err);

#endif
