/* The public face of a request: it gathers arguments, and leads a run through its steps. */
#include <string.h>

#include "core/call.h"
#include "core/pool.h"
#include "core/support.h"
#include "request/deliver.h"
#include "request/input.h"

#define POINTS_OPTIONS                                                                             \
    (OPTION_BIT(OPTION_X) | OPTION_BIT(OPTION_Y) | OPTION_BIT(OPTION_NOISE_COLUMN) |               \
     OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_TEST) | OPTION_BIT(OPTION_MATRIX))

struct flat_request
{
    const flat_command_entry *command;
    flat_arguments arguments;
    const char *labels[2]; /* of the data's axes, from the last run */
    char **texts;          /* all that the above point to */
    slong text_count;
};

static const char *keep(flat_request *request, char *text)
{
    request->texts = flat_grow(request->texts, request->text_count, sizeof(char *));
    return request->texts[request->text_count++] = text;
}

flat_status flat_request_new(flat_request **res, const char *command, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, command);
    const flat_command *found;
    for (slong i = 0; (found = flat_command_at(i)) && strcmp(found->name, command) != 0;)
        i++;
    if (!found)
        return FLAT_FAIL(err, FLAT_INPUT, "\"%.60s\" is not a command", command);
    *res = flat_alloc(1, sizeof **res);
    (*res)->command = (const flat_command_entry *) found;
    (*res)->arguments.files = flat_alloc(0, sizeof(char *));
    (*res)->arguments.value[OPTION_AS_DOUBLE] = (*res)->command->writes_doubles ? "" : nullptr;
    return FLAT_OK;
}

void flat_request_free(flat_request *request)
{
    if (!request)
        return;
    for (slong i = 0; i < request->text_count; i++)
        flint_free(request->texts[i]);
    flint_free(request->texts);
    flint_free(request->arguments.files);
    flint_free(request);
}

static flat_status find_option(flat_option_key *res, const flat_request *request, const char *name,
                               flat_error *err)
{
    for (*res = 0; *res < OPTION_COUNT; ++*res)
        if (strcmp(name, flat_options[*res].name) == 0 &&
            flat_command_takes(request->command, *res))
            return FLAT_OK;
    return FLAT_FAIL(err, FLAT_INPUT, "%s has no option --%.60s", request->command->about.name,
                     name);
}

flat_status flat_request_set(flat_request *request, const char *option, const char *text,
                             flat_error *err)
{
    FLAT_ENTER(err, request, option);
    flat_arguments *a = &request->arguments;
    flat_option_key key;
    if (find_option(&key, request, option, err) != FLAT_OK)
        return FLAT_INPUT;
    const char *earlier = a->points[key] ? nullptr : a->value[key],
               *form = flat_options[key].argument;
    if (form ? !text : text && *text)
        return FLAT_FAIL(err, FLAT_INPUT, "--%s %s value", option, form ? "needs a" : "takes no");
    /* A later setting wins, as usual. But two selections of data read as if both were meant. */
    bool selects = form && (strcmp(form, "COLS") == 0 || strcmp(form, "ROWS") == 0);
    if (selects && earlier && strcmp(earlier, text) != 0)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "--%s is given twice, as \"%.60s\" and \"%.60s\"; keep one, or join them in one list",
            option, earlier, text);
    bool ranked = key == OPTION_KERNEL && request->command->fits;
    if (ranked && a->kernel_count == FLAT_MOST_KERNELS)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit is %d kernels", FLAT_MOST_KERNELS);
    a->value[key] = !form ? ""
                          : keep(request, key == OPTION_MISSING && earlier
                                              ? flat_format("%s\n%s", earlier, text)
                                              : flat_format("%s", text));
    if (ranked)
        a->kernels[a->kernel_count++] = a->value[key];
    a->points[key] = nullptr;
    a->kernel = key == OPTION_KERNEL ? nullptr : a->kernel;
    return FLAT_OK;
}

flat_status flat_request_add_operand(flat_request *request, const char *text, flat_error *err)
{
    FLAT_ENTER(err, request, text);
    flat_arguments *a = &request->arguments;
    if (a->file_count && !request->command->about.files)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "unexpected \"%.60s\" after the data \"%.60s\"; quote a value with blanks",
                         text, a->files[0]);
    a->files = flat_grow(a->files, a->file_count, sizeof(char *));
    a->files[a->file_count++] = keep(request, flat_format("%s", text));
    return FLAT_OK;
}

static bool is_empty(const flat_points *points)
{
    return points->count < 1 || points->dim < 1 || !points->x;
}

flat_status flat_request_set_points(flat_request *request, const char *option,
                                    const flat_points *points, flat_error *err)
{
    FLAT_ENTER(err, request, option, points);
    flat_option_key key;
    if (find_option(&key, request, option, err) != FLAT_OK)
        return FLAT_INPUT;
    if (is_empty(points) || !(POINTS_OPTIONS & OPTION_BIT(key)))
        return FLAT_FAIL(err, FLAT_INPUT, "--%s %s", option,
                         is_empty(points) ? "is empty" : "takes no points");
    request->arguments.points[key] = points;
    request->arguments.value[key] = "";
    return FLAT_OK;
}

flat_status flat_request_set_series(flat_request *request, const flat_time_series *series,
                                    flat_error *err)
{
    FLAT_ENTER(err, request, series);
    FLAT_REQUIRE(err, series->names, series->faults);
    if (is_empty(&series->times) || is_empty(&series->values) ||
        series->values.dim != series->times.count)
        return FLAT_FAIL(err, FLAT_INPUT, "give at least one series, with a value for each time");
    flat_status status = flat_request_set(request, "rows", nullptr, err);
    if (status == FLAT_OK)
        request->arguments.series = series;
    return status;
}

flat_status flat_request_set_kernel(flat_request *request, const flat_kernel *kernel,
                                    flat_error *err)
{
    FLAT_ENTER(err, request, kernel);
    if (request->command->fits)
        return FLAT_FAIL(err, FLAT_INPUT, "a fit takes kernels as text, with ~ at what is free");
    flat_status status = flat_request_set(request, "kernel", flat_kernel_text(kernel), err);
    if (status == FLAT_OK)
        request->arguments.kernel = kernel;
    return status;
}

void flat_request_listen(flat_request *request,
                         void (*progress)(void *context, slong done, slong total),
                         void (*message)(void *context, const char *text), void *context)
{
    request->arguments.progress = progress;
    request->arguments.message = message;
    request->arguments.context = context;
}

static const char *column_label(flat_request *request, const flat_input *input, slong position)
{
    if (position == input->points.dim && input->formulas->formula)
        return input->arguments->value[OPTION_Y];
    if (!input->columns || input->arguments->value[OPTION_MATRIX] ||
        (position == input->points.dim && input->truth &&
         position + input->noise.dim >= input->width))
        return nullptr;
    const char *name = flat_table_column_name(input->table, input->columns[position]);
    return strncmp(name, "column ", strlen("column ")) == 0
               ? nullptr
               : keep(request, flat_format("%s", name));
}

flat_status flat_request_run(flat_report **res, flat_request *request, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, request);
    const flat_arguments *a = &request->arguments;
    slong threads = 0, callers_threads = flat_thread_count();
    flat_status status = flat_delivery_check(request->command, a, err);
    if (status == FLAT_OK)
        status = flat_option_integer(&threads, a, OPTION_THREADS, 1, FLAT_MAX_THREADS, err);
    if (status != FLAT_OK)
        return status;

    flat_input input;
    flat_threads_set(threads);
    status = flat_input_read(&input, request->command, a, err);
    if (status == FLAT_OK)
    {
        request->labels[0] = column_label(request, &input, 0);
        request->labels[1] = input.points.dim > 1 || input.y.dim == 1 || input.data.y_formula
                                 ? column_label(request, &input, 1)
                                 : nullptr;
        if (a->progress)
            a->progress(a->context, 0, 0);
        status = request->command->run(res, &input, err);
    }
    flat_input_clear(&input);
    flat_threads_set(callers_threads);
    return status;
}

flat_status flat_request_deliver(const flat_request *request, const flat_report *report,
                                 FILE *stream, flat_error *err)
{
    FLAT_ENTER(err, request, report);
    /* Again, since the caller may have named other files after the run. */
    flat_status status = flat_delivery_check(request->command, &request->arguments, err);
    return status == FLAT_OK ? flat_deliver(stream, report, request->command, &request->arguments,
                                            request->labels, err)
                             : status;
}
