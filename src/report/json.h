/* JSON that is read back: reference files and shards, and other programs' answers. */
#ifndef FLAT_JSON_H
#define FLAT_JSON_H

#include <jansson.h>

#include <flatlimit/output.h>

/* Of all members but "checksum", whatever their order and spacing. */
json_t *flat_json_checksum(const json_t *root);

/* Parses the text of the file of that name. Numbers become strings, so that they keep all
 * their digits, and so do NaN and Infinity as Python writes them. FLAT_INPUT: it is no JSON, with
 * the line. *res is NULL on failure. */
flat_status flat_json_parse(json_t **res, const char *text, const char *name, flat_error *err);

/* The same for a file of ours that has a checksum. `kind` says what was expected, for messages.
 * FLAT_INPUT also: it is of another kind, of a newer format, or was changed. */
flat_status flat_json_parse_sealed(json_t **res, const char *text, const char *name,
                                   const char *kind, flat_error *err);
flat_status flat_json_load_sealed(json_t **res, const char *path, const char *kind,
                                  flat_error *err);

#endif
