/* The files that a run will write, checked first so that a slip costs neither data nor a long run.
 */
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static bool is_source(const char *path, const char *source)
{
    if (source && strcmp(source, "-") == 0)
        source = "/dev/stdin";
    return source && access(source, F_OK) == 0 && flat_same_file(path, source);
}

static bool is_input(const char *path, const cli_command *command, const cli_arguments *arguments)
{
    const char *const *value = arguments->value;
    bool given = is_source(path, value[OPTION_POINTS]) || is_source(path, value[OPTION_AT]) ||
                 is_source(path, value[OPTION_TEST]);
    for (slong i = 0; i < arguments->file_count; i++)
        given |= is_source(path, arguments->files[i]);
    return given || (command == &cli_check && arguments->file_count == 2 &&
                     flat_check_holds(arguments->files[0], arguments->files[1], path));
}

static flat_status check_writable(const char *path, flat_error *err)
{
    char *copy = strdup(path);
    flat_status status = FLAT_OK;
    if (access(path, W_OK) != 0 && (errno != ENOENT || access(dirname(copy), W_OK) != 0))
        status = FLAT_FAIL(err, FLAT_INPUT, "cannot write %s: %s", path, strerror(errno));
    free(copy);
    return status;
}

static flat_status spare_inputs(const char *path, const cli_command *command,
                                const cli_arguments *arguments, flat_error *err)
{
    return is_input(path, command, arguments)
               ? FLAT_FAIL(err, FLAT_INPUT, "%s is an input; choose another name", path)
               : FLAT_OK;
}

static char *concatenate(const char *a, const char *b, const char *c, const char *d)
{
    size_t size = strlen(a) + strlen(b) + strlen(c) + strlen(d) + 1;
    char *text = flint_malloc(size);
    snprintf(text, size, "%s%s%s%s", a, b, c, d);
    return text;
}

static flat_status check_output(const char *path, const cli_command *command,
                                const cli_arguments *arguments, flat_error *err)
{
    flat_status status = spare_inputs(path, command, arguments, err);
    if (status == FLAT_OK && command == &cli_reference)
    {
        char *inside = concatenate(path, "/", cli_reference_name(arguments), ".json");
        status = spare_inputs(inside, command, arguments, err);
        flint_free(inside);
    }
    return status == FLAT_OK ? check_writable(path, err) : status;
}

static flat_status check_picture(const char *result, const cli_command *command,
                                 const cli_arguments *arguments, flat_error *err)
{
    static const char *const endings[] = {"", ".dat", ".gp"};
    flat_status status = FLAT_OK;
    for (size_t i = 0; i < sizeof endings / sizeof *endings && status == FLAT_OK; i++)
    {
        char *path = concatenate(arguments->value[OPTION_PLOT], endings[i], "", "");
        status = spare_inputs(path, command, arguments, err);
        if (status == FLAT_OK && flat_same_file(path, result))
            status =
                FLAT_FAIL(err, FLAT_INPUT,
                          "it writes %s, where the output goes too; choose another name", path);
        if (status == FLAT_OK)
            status = check_writable(path, err);
        flint_free(path);
    }
    return status;
}

flat_status cli_check_targets(const cli_command *command, const cli_arguments *arguments,
                              flat_error *err)
{
    const char *output = arguments->value[OPTION_OUTPUT];
    bool to_file = output && strcmp(output, "-") != 0;
    flat_status status = to_file ? check_output(output, command, arguments, err) : FLAT_OK;
    if (status != FLAT_OK || !arguments->value[OPTION_PLOT])
        return cli_blame(OPTION_OUTPUT, status, err);
    return cli_blame(OPTION_PLOT,
                     check_picture(to_file ? output : "/dev/stdout", command, arguments, err), err);
}
