#include <ctype.h>
#include <string.h>

#include "core/support.h"
#include "files/file.h"
#include "report/json.h"

/* Of the number that starts the text, or 0. Whoever reads it judges its form. */
static size_t number_length(const char *text)
{
    const char *size = text + (*text == '-');
    if (strncmp(size, "Infinity", strlen("Infinity")) == 0)
        return (size_t) (size - text) + strlen("Infinity");
    if (strncmp(text, "NaN", strlen("NaN")) == 0)
        return strlen("NaN");
    return isdigit((unsigned char) *size) ? strspn(text, "0123456789+-.eE") : 0;
}

/* Jansson would round them to doubles. */
static char *quote_numbers(const char *text)
{
    char *quoted = flat_alloc(3 * (slong) strlen(text) + 1, 1), *out = quoted;
    for (bool in_string = false; *text;)
    {
        size_t length = in_string ? 0 : number_length(text);
        if (length > 0)
            out += snprintf(out, length + 3, "\"%.*s\"", (int) length, text);
        else
        {
            in_string ^= *text == '"';
            length = 1 + (in_string && *text == '\\' && text[1]);
            memcpy(out, text, length);
            out += length;
        }
        text += length;
    }
    return quoted;
}

static flat_status parse(json_t **res, const char *text, const char *name, flat_error *err)
{
    json_error_t fault;
    *res = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    if (*res)
        return FLAT_OK;
    bool cut = json_error_code(&fault) == json_error_premature_end_of_input;
    return FLAT_FAIL(err, FLAT_INPUT, "%s:%d: the JSON is %s (%s); write the file again", name,
                     fault.line, cut ? "truncated" : "damaged", fault.text);
}

flat_status flat_json_parse(json_t **res, const char *text, const char *name, flat_error *err)
{
    char *quoted = quote_numbers(text);
    flat_status status = parse(res, quoted, name, err);
    flint_free(quoted);
    return status;
}

static flat_status check_seal(const json_t *root, const char *name, const char *kind,
                              flat_error *err)
{
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    if (format > FLAT_JSON_FORMAT)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "%s has format %lld, which is newer than this version's %d; upgrade flatlimit", name,
            (long long) format, FLAT_JSON_FORMAT);
    if (format < 1 || !json_object_get(root, "checksum"))
        return FLAT_FAIL(err, FLAT_INPUT, "%s is not a %s: it lacks a format or a checksum", name,
                         kind);
    json_t *checksum = flat_json_checksum(root);
    bool whole = json_equal(checksum, json_object_get(root, "checksum"));
    json_decref(checksum);
    return whole
               ? FLAT_OK
               : FLAT_FAIL(
                     err, FLAT_INPUT,
                     "%s is damaged: its content does not match its checksum; write the file again",
                     name);
}

flat_status flat_json_parse_sealed(json_t **res, const char *text, const char *name,
                                   const char *kind, flat_error *err)
{
    flat_status status = parse(res, text, name, err);
    if (status == FLAT_OK && (status = check_seal(*res, name, kind, err)) != FLAT_OK)
    {
        json_decref(*res);
        *res = nullptr;
    }
    return status;
}

flat_status flat_json_load_sealed(json_t **res, const char *path, const char *kind, flat_error *err)
{
    char *text;
    *res = nullptr;
    flat_status status = flat_file_read(&text, path, nullptr, err);
    if (status == FLAT_OK)
        status = flat_json_parse_sealed(res, text, flat_file_name(path), kind, err);
    flint_free(text);
    return status;
}
