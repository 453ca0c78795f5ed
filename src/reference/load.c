/* From a reference file back to its problem. */
#include <string.h>

#include "commands/sweep.h"
#include "core/support.h"
#include "kernel/functional.h"
#include "points/points.h"
#include "reference/reference.h"

static void flatten(json_t *res, json_t *value)
{
    if (!json_is_array(value))
        json_array_append(res, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        flatten(res, json_array_get(value, i));
}

json_t *flat_json_flatten(json_t *value)
{
    json_t *res = json_array();
    flatten(res, value);
    return res;
}

static bool read_exact(fmpq_t res, const json_t *value)
{
    return json_is_string(value) &&
           flat_number_parse(res, json_string_value(value), nullptr) == FLAT_OK;
}

static bool read_points(flat_points *res, json_t *value)
{
    json_t *cells = flat_json_flatten(value);
    size_t count = json_is_array(value) ? json_array_size(value) : 1, size = json_array_size(cells);
    bool good = count > 0 && size > 0 && size % count == 0;
    flat_points_init(res, good ? (slong) count : 0, good ? (slong) (size / count) : 0);
    for (size_t i = 0; good && i < size; i++)
        good = read_exact(res->x + i, json_array_get(cells, i));
    json_decref(cells);
    return good;
}

/* Each quantity must have as many numbers as the problem gives it. */
static bool read_result(flat_reference_file *f, const json_t *result)
{
    flat_list_append(&f->problem.eps, f->problem.p);
    bool good = read_exact(f->problem.eps.values + f->problem.eps.count - 1,
                           json_object_get(result, "eps"));
    for (const flat_quantity *q = flat_quantities; good && q->name; q++)
    {
        json_t *cells = flat_json_flatten(json_object_get(result, q->name));
        slong side = q->group == FLAT_POSTERIOR ? f->at.count : f->points.count;
        slong count = q->depth == 0 ? side > 0 : q->depth == 1 ? side : side * side;
        good = !json_object_get(result, q->name) ||
               (count > 0 && (slong) json_array_size(cells) == count);
        json_decref(cells);
    }
    return good;
}

static bool read_problem(flat_reference_file *f)
{
    json_t *root = f->root;
    json_int_t degree =
        json_object_get(root, "trend") ? json_integer_value(json_object_get(root, "trend")) : -1;
    f->name = json_string_value(json_object_get(root, "name"));
    f->results = json_object_get(root, "results");
    f->problem.digits = json_integer_value(json_object_get(root, "digits"));
    bool good = f->name && json_array_size(f->results) > 0 &&
                read_exact(f->problem.p, json_object_get(root, "p")) &&
                read_points(&f->points, json_object_get(root, "points")) && degree >= -1 &&
                degree <= f->points.count;
    const char *of = json_string_value(json_object_get(root, "of"));
    if (good && of)
        good = flat_operator_parse(&f->of, of, f->points.dim, nullptr) == FLAT_OK;
    if (good && !flat_kind_of(f->of)->local)
        flat_points_select(&f->at, &f->of->corner, &(slong){0}, 1);
    if (good && json_object_get(root, "y"))
        good = read_points(&f->y, json_object_get(root, "y")) &&
               (f->at.count || read_points(&f->at, json_object_get(root, "at"))) &&
               read_points(&f->noise, json_object_get(root, "noise_var")) && f->y.dim == 1;
    f->data =
        (flat_data){&f->y, f->noise.x, f->noise.count, good ? degree + 1 : 0, &f->at, .of = f->of};
    for (size_t i = 0; good && i < json_array_size(f->results); i++)
        good = read_result(f, json_array_get(f->results, i));
    return good;
}

flat_status flat_reference_parse(flat_reference_file *f, const char *text, const char *path,
                                 flat_error *err)
{
    *f = (flat_reference_file){};
    flat_problem_init(&f->problem, nullptr, &f->points);
    flat_status status = flat_json_parse_sealed(&f->root, text, path, "reference file", err);
    if (status != FLAT_OK)
        return status;
    const char *command = json_string_value(json_object_get(f->root, "command"));
    const char *kernel = json_string_value(json_object_get(f->root, "kernel"));
    if (!command || strcmp(command, "reference") != 0 || !kernel || !read_problem(f))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "%s is not a reference file: it does not follow their schema", path);
    status = flat_kernel_parse(&f->kernel, kernel, true, err);
    f->problem.kernel = f->kernel;
    return status == FLAT_OK ? flat_problem_check_form(&f->problem, true, err) : status;
}

void flat_reference_clear(flat_reference_file *f)
{
    json_decref(f->root);
    flat_kernel_free(f->kernel);
    flat_operator_free(f->of);
    flat_points_clear(&f->points);
    flat_points_clear(&f->y);
    flat_points_clear(&f->at);
    flat_points_clear(&f->noise);
    flat_problem_clear(&f->problem);
}
