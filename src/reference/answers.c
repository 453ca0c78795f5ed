/* Another program's answers, from JSON or a table, lined up with a reference file's results. */
#include <string.h>
#include <strings.h>

#include "core/support.h"
#include "reference/reference.h"
#include "table/table.h"

typedef struct
{
    const flat_reference_file *f;
    const char *path;
    json_t *answers;
    flat_report *notes;
    flat_error *err;
} reader;

/* "matrix_3" is a column of "matrix". */
static const flat_quantity *find_quantity(const char *name)
{
    for (const flat_quantity *q = flat_quantities; q->name; q++)
    {
        size_t length = strlen(q->name);
        const char *rest = strncasecmp(name, q->name, length) == 0 ? name + length : "?";
        if (!*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]))
            return q;
    }
    return nullptr;
}

static size_t expected(const reader *r, size_t result, const flat_quantity *q)
{
    json_t *cells =
        flat_json_flatten(json_object_get(json_array_get(r->f->results, result), q->name));
    size_t count = json_array_size(cells);
    json_decref(cells);
    return count;
}

/* Tables round eps, so the nearest within 2^-17 of it counts. */
static flat_status find_result(size_t *res, const reader *r, const json_t *eps)
{
    fmpq *given = flat_rationals_new(3), *gap = given + 1, *least = given + 2;
    bool read = json_is_string(eps) &&
                flat_parse_cell(given, json_string_value(eps), true, nullptr) == FLAT_OK;
    bool found = false;
    fmpq_div_2exp(least, given, 17);
    for (slong i = 0; read && i < r->f->problem.eps.count; i++)
    {
        fmpq_sub(gap, given, r->f->problem.eps.values + i);
        fmpq_abs(gap, gap);
        if (fmpq_cmp(gap, least) >= !found)
            continue;
        fmpq_set(least, gap);
        *res = (size_t) i;
        found = true;
    }
    double value = fmpq_get_d(given);
    flat_rationals_free(given, 3);
    if (!read)
        return FLAT_FAIL(r->err, FLAT_INPUT, "%s: an eps is not a number", r->path);
    return found ? FLAT_OK
                 : FLAT_FAIL(r->err, FLAT_INPUT,
                             "%s has answers at eps = %g, and the reference %s has none", r->path,
                             value, r->f->name);
}

static bool is_blank(const json_t *cell)
{
    return json_is_string(cell) && json_string_length(cell) == 0;
}

static size_t count_filled(const json_t *cells)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cells); i++)
        count += !is_blank(json_array_get(cells, i));
    return count;
}

/* pandas writes NaN as an empty cell, and a short column is padded with them. So those that stand
 * for a wanted number become NaN, and the others go. */
static void settle_blanks(json_t *cells, size_t wanted)
{
    for (size_t i = 0, filled = count_filled(cells); i < json_array_size(cells);)
        if (!is_blank(json_array_get(cells, i)))
            i++;
        else if (filled++ < wanted)
            json_array_set_new(cells, i, json_string("nan"));
        else
            json_array_remove(cells, i);
}

/* Takes over the cells. A table repeats a single number on each line of its eps. */
static flat_status store(const reader *r, size_t result, const flat_quantity *q, json_t *cells,
                         bool from_table)
{
    size_t wanted = expected(r, result, q);
    settle_blanks(cells, wanted);
    size_t count = json_array_size(cells);
    json_t *answers = json_array_get(r->answers, result);
    while (from_table && q->depth == 0 && count > 1 &&
           json_equal(json_array_get(cells, 0), json_array_get(cells, count - 1)))
        json_array_remove(cells, --count);
    bool repeated = json_object_get(answers, q->name);
    double eps = fmpq_get_d(r->f->problem.eps.values + result);
    if (wanted > 0)
        json_object_set(answers, q->name, cells);
    json_decref(cells);
    if (wanted > 0 && repeated)
        return FLAT_FAIL(r->err, FLAT_INPUT, "%s gives %s twice at eps = %g", r->path, q->name,
                         eps);
    if (wanted > 0 && count != wanted)
        return FLAT_FAIL(r->err, FLAT_INPUT,
                         "%s: %s at eps = %g has the wrong shape: %zu numbers, where %s has %zu",
                         r->path, q->name, eps, count, r->f->name, wanted);
    if (wanted == 0 && count > 0)
        flat_report_note(
            r->notes, "Some answers for %s were not checked, since the reference has none there.",
            q->name);
    return FLAT_OK;
}

/* One quantity's numbers for all results in turn, perhaps without those of the limit. */
static flat_status store_in_turn(const reader *r, const flat_quantity *q, json_t *cells)
{
    size_t totals[2] = {}, next = 0, results = json_array_size(r->f->results);
    for (size_t i = 0; i < results; i++)
        totals[fmpq_is_zero(r->f->problem.eps.values + i)] += expected(r, i, q);
    bool with_limit =
        count_filled(cells) != totals[0] && json_array_size(cells) >= totals[0] + totals[1];
    settle_blanks(cells, totals[0] + with_limit * totals[1]);
    size_t count = json_array_size(cells);
    if (count != totals[0] && count != totals[0] + totals[1])
        return FLAT_FAIL(r->err, FLAT_INPUT,
                         "%s: %s has the wrong shape: %zu numbers, where %s has %zu in all; add a "
                         "column of eps to "
                         "answer only some",
                         r->path, q->name, count, r->f->name, totals[0] + totals[1]);
    flat_status status = FLAT_OK;
    for (size_t i = 0; i < results && status == FLAT_OK; i++)
    {
        size_t wanted = count == totals[0] && fmpq_is_zero(r->f->problem.eps.values + i)
                            ? 0
                            : expected(r, i, q);
        json_t *own = wanted ? json_array() : nullptr;
        for (size_t k = 0; k < wanted; k++)
            json_array_append(own, json_array_get(cells, next++));
        status = own ? store(r, i, q, own, false) : FLAT_OK;
    }
    return status;
}

static flat_status store_object(const reader *r, json_t *object, size_t position, bool may_lack_eps,
                                bool from_table)
{
    const json_t *eps = json_object_get(object, "eps");
    if (!json_is_object(object) || (!eps && !may_lack_eps))
        return FLAT_FAIL(
            r->err, FLAT_INPUT,
            "%s: each result must be an object with its eps, unless there is one for each of the "
            "reference's %zu",
            r->path, json_array_size(r->f->results));
    flat_status status = eps ? find_result(&position, r, eps) : FLAT_OK;
    for (void *member = json_object_iter(object); member && status == FLAT_OK;
         member = json_object_iter_next(object, member))
    {
        const char *key = json_object_iter_key(member);
        if (find_quantity(key))
            status = store(r, position, find_quantity(key),
                           flat_json_flatten(json_object_iter_value(member)), from_table);
        else if (strcmp(key, "eps") != 0)
            flat_report_note(
                r->notes,
                "\"%.40s\" among the answers is no quantity of a reference, and was not checked.",
                key);
    }
    return status;
}

static flat_status store_json(const reader *r, json_t *root, const flat_quantity *q)
{
    json_t *results = json_object_get(root, "results") ? json_object_get(root, "results") : root;
    size_t count = json_array_size(r->f->results);
    if (json_is_object(results))
        return store_object(r, results, 0, count == 1, false);
    flat_status status = FLAT_OK;
    if (q && !json_is_object(json_array_get(results, 0)))
    {
        json_t *cells = flat_json_flatten(results);
        status = store_in_turn(r, q, cells);
        json_decref(cells);
        return status;
    }
    for (size_t i = 0; i < json_array_size(results) && status == FLAT_OK; i++)
        status = store_object(r, json_array_get(results, i), i, json_array_size(results) == count,
                              false);
    return status;
}

/* Gathers the rows into an object for each eps, or into one under "" if there is no such column. */
static json_t *gather_rows(const flat_table *table, const flat_quantity *only, const reader *r)
{
    json_t *groups = json_object();
    slong eps_column = -1;
    for (slong k = 0; k < table->columns; k++)
        eps_column = strcasecmp(table->names[k], "eps") == 0 ? k : eps_column;
    for (slong row = 0; row < table->row_count; row++)
    {
        const flat_line *line = table->lines + table->rows[row];
        const char *eps = eps_column < 0 ? "" : flat_line_text(line, eps_column + table->skipped);
        if (!json_object_get(groups, eps))
            json_object_set_new(groups, eps,
                                eps_column < 0 ? json_object() : json_pack("{s:s}", "eps", eps));
        json_t *group = json_object_get(groups, eps);
        for (slong k = 0; k < table->columns; k++)
        {
            const flat_quantity *q = find_quantity(table->names[k]);
            const char *text = flat_line_text(line, k + table->skipped);
            q = k == eps_column ? nullptr : q ? q : only;
            if (!q && k != eps_column && row == 0 && table->header_count)
                flat_report_note(
                    r->notes,
                    "The column \"%.40s\" is no quantity of a reference, and was not checked.",
                    table->names[k]);
            if (q && !json_object_get(group, q->name))
                json_object_set_new(group, q->name, json_array());
            if (q)
                json_array_append_new(json_object_get(group, q->name), json_string(text));
        }
    }
    return groups;
}

static flat_status store_table(const reader *r, const flat_table *table, const flat_quantity *only)
{
    bool named = false;
    for (slong k = 0; k < table->columns; k++)
        named |= find_quantity(table->names[k]) != nullptr;
    if (!named && !only)
        return FLAT_FAIL(
            r->err, FLAT_INPUT,
            "%s does not say what its numbers are; head the columns with names such as eps,mean, "
            "or give --quantity",
            r->path);
    json_t *groups = gather_rows(table, named ? nullptr : only, r),
           *plain = json_object_get(groups, "");
    flat_status status = FLAT_OK;
    bool in_turn = plain && !json_object_get(plain, "eps") && json_array_size(r->f->results) > 1;
    for (const flat_quantity *q = flat_quantities; in_turn && q->name && status == FLAT_OK; q++)
        if (json_object_get(plain, q->name))
            status = store_in_turn(r, q, json_object_get(plain, q->name));
    for (void *group = json_object_iter(groups); !in_turn && group && status == FLAT_OK;
         group = json_object_iter_next(groups, group))
        status = store_object(r, json_object_iter_value(group), 0, true, true);
    json_decref(groups);
    return status;
}

/* The first of a reference with one group of quantities: its eigenvalues, say, or its mean. */
static const flat_quantity *sole_quantity(const reader *r)
{
    const flat_quantity *first = nullptr;
    for (const flat_quantity *q = flat_quantities; q->name; q++)
        if (expected(r, 0, q) > 0 && first && first->group != q->group)
            return nullptr;
        else if (expected(r, 0, q) > 0 && !first)
            first = q;
    return first;
}

flat_status flat_answers_parse(json_t **res, char *text, const char *path,
                               const flat_reference_file *f, const char *quantity,
                               flat_report *notes, flat_error *err)
{
    reader r = {f, path, *res = json_array(), notes, err};
    for (size_t i = 0; i < json_array_size(f->results); i++)
        json_array_append_new(r.answers, json_object());
    const flat_quantity *only = quantity ? find_quantity(quantity) : sole_quantity(&r);
    if (quantity && !only)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "\"%.60s\" is no quantity; use values, matrix, eigenvalues, logdet, "
                         "coefficients, mean, variance or log_likelihood",
                         quantity);
    char first = text[strspn(text, " \t\r\n")];
    json_t *root = nullptr;
    flat_table *table = nullptr;
    bool json = first == '{' || first == '[';
    flat_status status =
        json ? flat_json_parse(&root, text, path, err) : flat_table_parse(&table, text, path, err);
    if (status == FLAT_OK)
        status = json ? store_json(&r, root, only) : store_table(&r, table, only);
    json_decref(root);
    flat_table_free(table);
    return status;
}
