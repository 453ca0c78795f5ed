/* Formulas in place of the columns of y and the noise, and the truth. */
#include <string.h>
#include <strings.h>

#include "core/support.h"
#include "kernel/observed.h"
#include "kernel/tabulated.h"
#include "request/input.h"

static flat_input_formula *formula_of(flat_input *input, flat_option_key option)
{
    return input->formulas + (option != OPTION_Y);
}

static flat_status parse(flat_input *input, flat_option_key option, slong dim, flat_error *err)
{
    flat_input_formula *f = formula_of(input, option);
    slong width =
        input->table && flat_table_has_header(input->table) ? flat_table_columns(input->table) : 0;
    const char **names = flat_alloc(width + 1, sizeof(char *));
    for (slong k = 0; k < width; k++)
        names[k] = flat_table_column_name(input->table, k);
    flat_formula_free(f->formula);
    flat_status status =
        flat_formula_parse_named(&f->formula, input->arguments->value[option], dim, names, err);
    flint_free(names);
    return status;
}

bool flat_input_may_be_formula(const char *text)
{
    return text && text[strspn(text, "0123456789, ")];
}

flat_status flat_input_find(slong *columns, slong *count, flat_input *input, flat_option_key option,
                            flat_error *err)
{
    const char *text = input->arguments->value[option];
    flat_status status = flat_table_find(columns, count, input->table, text, err);
    if (status == FLAT_OK || option == OPTION_X || !flat_input_may_be_formula(text))
        return status;
    /* A text with no arithmetic was most likely meant as a name, so that message stays. */
    bool arithmetic = strpbrk(text, "+-*/^(");
    flat_status as_formula = parse(input, option, 0, arithmetic ? err : nullptr);
    *count = 0;
    return as_formula == FLAT_OK || arithmetic ? as_formula : status;
}

bool flat_input_is_coordinate(const flat_input *input, slong column)
{
    const char *name = flat_table_column_name(input->table, column);
    return (*name == 'x' || *name == 'X') && !name[1 + strspn(name + 1, "0123456789")];
}

bool flat_input_is_argument(const flat_input *input, slong column)
{
    if (flat_table_columns(input->table) == 1 || flat_input_is_coordinate(input, column))
        return false;
    /* A noise may depend on y. */
    bool is_y = strcasecmp(flat_table_column_name(input->table, column), "y") == 0;
    for (const flat_input_formula *f = input->formulas; f < input->formulas + 2 - is_y; f++)
        for (slong k = 0; f->formula && k < f->formula->column_count; k++)
            if (f->formula->columns[k] == column)
                return true;
    return false;
}

void flat_input_list_arguments(flat_input *input)
{
    for (flat_input_formula *f = input->formulas; f < input->formulas + 2; f++)
    {
        f->first = input->width;
        for (slong k = 0; f->formula && k < f->formula->column_count; k++)
            input->columns[input->width++] = f->formula->columns[k];
    }
}

static flat_status tabulate(flat_points *res, const flat_input *input, const flat_formula *formula,
                            flat_functionals at, const slong *rows, flat_error *err)
{
    flat_tabulated t;
    flat_status status = flat_tabulated_init(&t, formula, at, "row", rows, err);
    return status == FLAT_OK
               ? flat_tabulated_rationals(res, &t, input->arguments->value[OPTION_AS_DOUBLE], err)
               : status;
}

flat_status flat_input_evaluate(flat_points *res, flat_points *arguments, flat_input *input,
                                flat_option_key option, const flat_points *all, const slong *rows,
                                flat_error *err)
{
    const flat_input_formula *f = formula_of(input, option);
    slong dim = input->points.dim;
    flat_status status =
        f->formula && f->formula->dim == dim ? FLAT_OK : parse(input, option, dim, err);
    if (status != FLAT_OK)
        return flat_blame(option, status, err);
    flat_points own, *given = arguments ? arguments : &own;
    flat_points_init(given, all->count, dim + f->formula->column_count);
    for (slong i = 0; i < all->count; i++)
        for (slong k = 0; k < given->dim; k++)
            fmpq_set(flat_points_at(given, i) + k,
                     flat_points_at(all, i) + (k < dim ? k : f->first + k - dim));
    flat_points_clear(res);
    status = tabulate(res, input, f->formula, flat_values_at(given), rows, err);
    if (!arguments)
        flat_points_clear(&own);
    if (status == FLAT_OK && !res->dim && !arguments)
        status =
            flat_input_refuse_irrational(f->formula, option == OPTION_Y ? "test" : "noise", err);
    return flat_blame(option, status, err);
}

flat_status flat_input_refuse_irrational(const flat_formula *formula, const char *use,
                                         flat_error *err)
{
    return FLAT_FAIL(err, FLAT_INPUT,
                     "the values of \"%.70s\" are not known to be rational, as those of a %s must "
                     "be; round them with --as-double",
                     formula->owner->text, use);
}

flat_status flat_input_read_truth(flat_input *input, flat_error *err)
{
    const char *text = input->arguments->value[OPTION_TRUTH];
    flat_data *data = &input->data;
    if (input->formulas->formula && !input->y.dim)
    {
        data->y = nullptr;
        data->y_formula = input->formulas->formula;
        data->y_arguments = &input->y_arguments;
    }
    flat_status status =
        text ? flat_formula_parse(&input->truth, text, input->points.dim, err) : FLAT_OK;
    data->truth = input->truth;
    if (!data->truth || input->y.dim || data->y_formula)
        return flat_blame(OPTION_TRUTH, status, err);
    if (input->arguments->value[OPTION_AS_DOUBLE])
    {
        flat_points_clear(&input->y);
        status = tabulate(&input->y, input, data->truth,
                          flat_observed_at(&input->points, input->observed), input->rows, err);
    }
    else
        data->y = nullptr;
    return flat_blame(OPTION_TRUTH, status, err);
}
