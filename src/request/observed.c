/* The column of operators. */
#include <string.h>

#include "core/support.h"
#include "kernel/observed.h"
#include "request/input.h"
#include "table/table.h"

flat_status flat_input_find_observed(flat_input *input, flat_error *err)
{
    const char *name = input->arguments->value[OPTION_OBSERVED];
    slong count = 1, *found = flat_alloc(flat_table_columns(input->table) + 1, sizeof(slong));
    *found = -1;
    flat_status status = name ? flat_table_find(found, &count, input->table, name, err) : FLAT_OK;
    input->observed_column = *found;
    flint_free(found);
    if (status == FLAT_OK && count != 1)
        return FLAT_FAIL(err, FLAT_INPUT, "--observed takes one column");
    return flat_blame(OPTION_OBSERVED, status, err);
}

static flat_status read_operator(flat_input *input, slong i, flat_error *err)
{
    const char *text = flat_table_text(input->table, input->rows[i] - 1, input->observed_column);
    if (!*text)
        return FLAT_OK;
    slong k = 0;
    while (k < input->operator_count && strcmp(input->operators[k]->owner->text, text) != 0)
        k++;
    if (k == input->operator_count)
    {
        flat_error cause;
        input->operators = flat_grow(input->operators, k, sizeof(flat_operator *));
        flat_status status =
            flat_operator_parse(input->operators + k, text, input->points.dim, &cause);
        if (status != FLAT_OK)
            return FLAT_FAIL(err, status, "row %ld: %s", input->rows[i], cause.message);
        input->operator_count++;
    }
    input->observed[i] = input->operators[k];
    return FLAT_OK;
}

flat_status flat_input_read_observed(flat_input *input, flat_error *err)
{
    if (!input->rows)
        return FLAT_FAIL(err, FLAT_INPUT, "--observed needs a table to take its column from");
    flat_status status = FLAT_OK;
    input->observed = flat_alloc(input->points.count, sizeof(flat_operator *));
    input->problem.observed = input->observed;
    for (slong i = 0; i < input->points.count && status == FLAT_OK; i++)
        status = read_operator(input, i, err);
    /* The commands check this too, but do not know which rows were skipped. */
    if (status == FLAT_OK &&
        flat_kernel_check(input->problem.kernel, &input->points, nullptr) == FLAT_OK)
        status = flat_observed_check(&input->problem, input->rows, err);
    return flat_blame(OPTION_OBSERVED, status, err);
}

void flat_input_clear_observed(flat_input *input)
{
    while (input->operator_count > 0)
        flat_operator_free(input->operators[--input->operator_count]);
    flint_free(input->operators);
    flint_free(input->observed);
}
