#include "request/outputs.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <flatlimit/output.h>

#include "core/support.h"

static bool is_source(const char *path, const char *source)
{
    if (source && strcmp(source, "-") == 0)
        source = "/dev/stdin";
    return source && access(source, F_OK) == 0 && flat_same_file(path, source);
}

flat_status flat_spare_inputs(const char *path, const flat_arguments *arguments, bool is_input,
                              flat_error *err)
{
    const char *const *value = arguments->value;
    is_input |= is_source(path, value[OPTION_POINTS]) || is_source(path, value[OPTION_AT]) ||
                is_source(path, value[OPTION_TEST]);
    for (slong i = 0; i < arguments->file_count; i++)
        is_input |= is_source(path, arguments->files[i]);
    return is_input ? FLAT_FAIL(err, FLAT_INPUT, "%s is an input; choose another name", path)
                    : FLAT_OK;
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

/* `output` is where the text goes, if path is for something else. */
static flat_status check_output(const char *path, const char *output,
                                const flat_command_entry *command, const flat_arguments *arguments,
                                flat_error *err)
{
    flat_status status = flat_spare_inputs(path, arguments, false, err);
    if (status == FLAT_OK && command->check_output)
        status = command->check_output(path, arguments, err);
    if (status == FLAT_OK && output && flat_same_file(path, output))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "it writes %s, where the output goes too; choose another name", path);
    return status == FLAT_OK ? check_writable(path, err) : status;
}

flat_status flat_check_outputs(const flat_command_entry *command, const flat_arguments *arguments,
                               flat_error *err)
{
    static const char *const endings[] = {"", ".dat", ".gp"};
    const char *output = flat_option_output(arguments), *plot = arguments->value[OPTION_PLOT];
    flat_status status = output ? check_output(output, nullptr, command, arguments, err) : FLAT_OK;
    flat_blame(OPTION_OUTPUT, status, err);
    for (size_t i = 0; plot && i < sizeof endings / sizeof *endings && status == FLAT_OK; i++)
    {
        char *path = flat_format("%s%s", plot, endings[i]);
        status = check_output(path, output ? output : "/dev/stdout", command, arguments, err);
        flat_blame(OPTION_PLOT, status, err);
        flint_free(path);
    }
    return status;
}
