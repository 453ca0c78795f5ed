/* The JSON Schema of a reference file. */
#include "core/support.h"
#include "files/file.h"
#include "reference/reference.h"

#define DECIMAL "-?[0-9]+(\\.[0-9]+)?(e-?[0-9]+)?"

static json_t *nested(json_t *item, int depth)
{
    return depth == 0 ? item
                      : json_pack("{s:s, s:o}", "type", "array", "items", nested(item, depth - 1));
}

static json_t *defined(const char *name, int depth)
{
    return nested(json_pack("{s:s+}", "$ref", "#/definitions/", name), depth);
}

static json_t *typed(const char *type)
{
    return json_pack("{s:s}", "type", type);
}

static void add(json_t *properties, const char *name, json_t *schema, const char *description)
{
    json_object_set_new(properties, name,
                        json_pack("{s:s, s:[o]}", "description", description, "allOf", schema));
}

static json_t *result_schema(void)
{
    json_t *p = json_object();
    add(p, "eps", defined("input", 0), "0 stands for the limit");
    add(p, "regime", typed("string"), "the kind of model that a posterior's limit is");
    add(p, "assumed", typed("string"), "what the limit takes for granted without proof");
    add(p, "smooth_below", typed("integer"), "the kernel is proved smooth below this order only");
    add(p, "exponents", nested(typed("string"), 1),
        "exact fractions, or inf for an eigenvalue that is always 0");
    add(p, "log_powers", nested(typed("integer"), 1),
        "the powers of log(1/eps) beside the exponents");
    for (const flat_quantity *q = flat_quantities; q->name; q++)
    {
        add(p, q->name, defined("proved", q->depth), q->meaning);
        add(p, q->doubles, defined("proved", q->depth),
            "correctly rounded doubles, as text that reads back as them; a value within a relative "
            "2^-170 of a tie rounds to even");
        add(p, q->underflow, nested(json_pack("{s:[i,i]}", "enum", 0, 1), q->depth),
            "1 where the value is not zero but is below 2^-1022; absent if none is");
        add(p, q->condition, defined("proved", 0),
            "a stable code in doubles errs by about this times 2^-53, relatively");
    }
    return json_pack("{s:s, s:o, s:[s], s:b}", "type", "object", "properties", p, "required", "eps",
                     "additionalProperties", false);
}

static void write_schema(FILE *stream, const void *)
{
    json_t *p = json_object();
    add(p, "format", json_pack("{s:i}", "const", FLAT_JSON_FORMAT),
        "raised when a reader would have to change");
    add(p, "command", json_pack("{s:s}", "const", "reference"), "the kind of file");
    add(p, "name", typed("string"), "of the problem, and of the file of answers to it");
    add(p, "schema", typed("string"), "the name of this schema's file");
    add(p, "kernel", typed("string"), "the expression k");
    add(p, "formula", typed("string"), "the kernel, spelled out");
    add(p, "make", typed("string"), "the shell command that prints this file again");
    add(p, "n", typed("integer"), "the number of points");
    add(p, "dimension", typed("integer"), "their number of coordinates");
    add(p, "p", typed("string"), "an exact fraction: K has the factor eps^-p");
    add(p, "digits", typed("integer"), "how many significant digits are proved");
    add(p, "points", defined("input", 2), "a row for each point");
    add(p, "y", defined("input", 1), "the observations");
    add(p, "noise_var", json_pack("{s:[o,o]}", "anyOf", defined("input", 0), defined("input", 1)),
        "the variance of their noise, or one for each");
    add(p, "trend", typed("integer"),
        "the degree of a polynomial with a flat prior, if there is one");
    add(p, "of", typed("string"), "the derivative or integral that is predicted, if not the value");
    add(p, "at", defined("input", 2), "the points to predict at");
    add(p, "results", nested(result_schema(), 1), "one for each eps");
    add(p, "notes", nested(typed("string"), 1), "what the numbers mean");
    add(p, "checksum", typed("string"),
        "64-bit FNV-1a of all other members, as compact JSON with sorted keys");
    json_t *root = json_pack(
        "{s:s, s:s, s:s, s:{s:{s:s, s:s, s:s}, s:{s:s, s:[s,s], s:s}}, s:o, s:[ssssssssss], s:b}",
        "$schema", "http://json-schema.org/draft-07/schema#", "title", "flatlimit reference file",
        "type", "object", "definitions", "input", "description",
        "the exact decimal value of a double", "type", "string", "pattern", "^" DECIMAL "$",
        "proved", "description",
        "correctly rounded; 0 is a proved zero, 0e-N is at most 1e-N, and null is no value", "type",
        "string", "null", "pattern", "^(" DECIMAL "|-?inf)$", "properties", p, "required", "format",
        "command", "name", "kernel", "formula", "make", "p", "points", "results", "checksum",
        "additionalProperties", false);
    json_dumpf(root, stream, JSON_INDENT(1));
    fputc('\n', stream);
    json_decref(root);
}

flat_status flat_schema_save(const char *folder, flat_error *err)
{
    char *path = flat_format("%s/%s", folder, FLAT_SCHEMA_NAME);
    flat_status status = flat_file_write(path, write_schema, nullptr, err);
    flint_free(path);
    return status;
}
