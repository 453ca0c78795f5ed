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

/* The path without its folder. */
const char *flat_file_base(const char *path);

flat_status flat_file_write(const char *path, void (*write)(FILE *, const void *),
                            const void *context, flat_error *err);

#endif
