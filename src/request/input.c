#include "request/input.h"

#include <stdlib.h>
#include <string.h>

#include "core/support.h"
#include "kernel/functional.h"

static bool contains(const slong *columns, slong count, slong column)
{
    for (slong k = 0; k < count; k++)
        if (columns[k] == column)
            return true;
    return false;
}

static flat_status find_named(slong *columns, slong *count, flat_input *input,
                              flat_option_key option, flat_error *err)
{
    const char *names = input->arguments->value[option];
    *count = 0;
    return names ? flat_blame(option, flat_input_find(columns, count, input, option, err), err)
                 : FLAT_OK;
}

static bool is_free(slong *lists[3], const slong counts[3], const flat_input *input, slong column)
{
    return !contains(lists[0], counts[0], column) && !contains(lists[1], counts[1], column) &&
           !contains(lists[2], counts[2], column) && column != input->observed_column &&
           !flat_input_is_argument(input, column);
}

static bool truth_fits(const flat_input *input, slong dim)
{
    flat_formula *truth;
    bool fits =
        flat_formula_parse(&truth, input->arguments->value[OPTION_TRUTH], dim, nullptr) == FLAT_OK;
    flat_formula_free(truth);
    return fits;
}

/* The truth gives y if the table has none to spare. */
static bool y_is_computed(slong *lists[3], const slong counts[3], const flat_input *input)
{
    if (input->formulas->formula || counts[1] > 0 || !input->arguments->value[OPTION_TRUTH])
        return input->formulas->formula;
    slong spare = counts[0] > 0, last = 0;
    for (slong column = 0; column < flat_table_columns(input->table); column++)
        if (is_free(lists, counts, input, column) &&
            flat_table_column_is_numeric(input->table, column))
        {
            spare++;
            last = column;
        }
    return spare < 2 || flat_table_is_design(input->table) ||
           flat_input_is_coordinate(input, last) ||
           (counts[0] == 0 && !truth_fits(input, spare - 1) && truth_fits(input, spare));
}

/* Fills in what the options left open: y is the last free column of numbers, and x the others. */
static void choose_defaults(slong *lists[3], slong counts[3], flat_input *input, bool has_y)
{
    bool x_given = counts[0] > 0;
    for (int pass = has_y && counts[1] == 0 ? 1 : 0; pass >= (x_given ? 1 : 0); pass--)
        for (slong k = 0, width = flat_table_columns(input->table); k < width; k++)
        {
            slong column = pass ? width - 1 - k : k;
            if (!is_free(lists, counts, input, column) || (pass && counts[1] > 0))
                continue;
            if (flat_table_column_is_numeric(input->table, column) || width == 1)
                lists[pass][counts[pass]++] = column;
            else if (!pass)
                flat_remark(input->arguments, "leaving out \"%s\", which holds no numbers",
                            flat_table_column_name(input->table, column));
        }
}

/* Leaves the columns of x, y and the noise one after the other in input->columns. */
static flat_status choose_columns(flat_input *input, slong counts[3], bool has_y, flat_error *err)
{
    static const flat_option_key named[] = {OPTION_X, OPTION_Y, OPTION_NOISE_COLUMN};
    slong width = flat_table_columns(input->table), *lists[3];
    flat_status status = flat_input_find_observed(input, err);
    input->columns = flint_calloc(5 * (size_t) width + 1, sizeof(slong));
    for (int k = 0; k < 3 && status == FLAT_OK; k++)
        status =
            find_named(lists[k] = input->columns + k * width, counts + k, input, named[k], err);
    if (status != FLAT_OK)
        return status;
    has_y = has_y && !y_is_computed(lists, counts, input);
    if (has_y && counts[1] == 0 && flat_table_is_design(input->table))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "a design has points and no y; give a formula, as in --y 'sin(6*x)', or "
                         "make one coordinate y by its number, as in --y 2");
    choose_defaults(lists, counts, input, has_y);
    if ((counts[0] == 0 || (has_y && counts[1] == 0)) &&
        (input->formulas[0].formula || input->formulas[1].formula))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the formulas leave too few columns; choose them with --x%s",
                         has_y ? " and --y" : "");
    if (counts[0] == 0 || (has_y && counts[1] == 0))
        return FLAT_FAIL(err, FLAT_INPUT,
                         has_y
                             ? "the data need a column of x and one of y, as in --points '0,1;1,3'"
                             : "the data have no column of numbers");
    if (counts[2] > 1)
        return FLAT_FAIL(err, FLAT_INPUT, "--noise-column takes one column");
    for (int k = 0; k < 3; k++)
        for (slong i = 0; i < counts[k]; i++)
            input->columns[input->width++] = lists[k][i];
    flat_input_list_arguments(input);
    return FLAT_OK;
}

void flat_take_columns(flat_points *res, const flat_points *all, slong first, slong count)
{
    flat_points_init(res, count ? all->count : 0, count);
    for (slong i = 0; i < res->count * count; i++)
        fmpq_set(res->x + i, flat_points_at(all, i / count) + first + i % count);
}

flat_status flat_input_round(flat_points *points, const flat_input *input, flat_error *err)
{
    return input->arguments->value[OPTION_AS_DOUBLE] ? flat_points_round_to_double(points, err)
                                                     : FLAT_OK;
}

flat_status flat_input_number(const fmpq **res, flat_input *input, flat_option_key option,
                              flat_error *err)
{
    const char *text = input->arguments->value[option];
    *res = text ? input->numbers + option : nullptr;
    return text ? flat_blame(option, flat_number_parse(input->numbers + option, text, err), err)
                : FLAT_OK;
}

static bool data_in_memory(const flat_arguments *arguments)
{
    const flat_points *const *given = arguments->points;
    return given[OPTION_X] || given[OPTION_Y] || given[OPTION_NOISE_COLUMN] ||
           given[OPTION_MATRIX] || arguments->series;
}

static flat_status copy_data(flat_input *input, bool has_y, flat_error *err)
{
    const flat_arguments *a = input->arguments;
    const flat_points *x = a->points[a->points[OPTION_MATRIX] ? OPTION_MATRIX : OPTION_X];
    const flat_points *given[] = {x, a->points[OPTION_Y], a->points[OPTION_NOISE_COLUMN]};
    flat_points *copies[] = {&input->points, &input->y, &input->noise};
    if (a->file_count || a->value[OPTION_POINTS] || a->value[OPTION_MISSING] ||
        (a->value[OPTION_X] && a->points[OPTION_X] != x) ||
        (a->value[OPTION_NOISE_COLUMN] && !given[2]) || !a->value[OPTION_ROWS] != !a->series)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "the data are in memory, so give no table, and no option that selects from one");
    if (a->series)
        return FLAT_OK;
    bool formula = !given[1] && flat_input_may_be_formula(a->value[OPTION_Y]);
    if (!x || (has_y && !given[1] && !formula && (a->value[OPTION_Y] || !a->value[OPTION_TRUTH])))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "%s is missing; give it in memory like the rest of the data",
                         x ? "y" : "x");
    if (given[2] && given[2]->dim != 1)
        return FLAT_FAIL(err, FLAT_INPUT, "--noise-column takes one column");
    flat_status status = FLAT_OK;
    for (int k = 0; k < 3 && status == FLAT_OK; k++)
    {
        if (!given[k])
            continue;
        flat_take_columns(copies[k], given[k], 0, given[k]->dim);
        status = given[k]->count == x->count
                     ? flat_input_round(copies[k], input, err)
                     : FLAT_FAIL(err, FLAT_INPUT, "x has %ld rows and %s has %ld", x->count,
                                 k == 1 ? "y" : "the noise", given[k]->count);
    }
    input->width = input->points.dim + input->y.dim + input->noise.dim;
    return status == FLAT_OK && formula
               ? flat_input_evaluate(&input->y, &input->y_arguments, input, OPTION_Y,
                                     &input->points, nullptr, err)
               : status;
}

static flat_status read_data(flat_input *input, bool has_y, flat_error *err)
{
    const char *const *value = input->arguments->value;
    const char *data = input->arguments->file_count ? input->arguments->files[0] : nullptr;
    if (data_in_memory(input->arguments))
        return copy_data(input, has_y, err);
    if (!data == !value[OPTION_POINTS])
        return FLAT_FAIL(err, FLAT_INPUT, "give %sa data file or --points, as in --points 0,1,2",
                         data ? "just one of " : "");
    slong counts[3];
    flat_status status = flat_table_open(&input->table, data ? data : value[OPTION_POINTS],
                                         value[OPTION_ENCODING], err);
    if (!data)
        flat_blame(OPTION_POINTS, status, err);
    if (value[OPTION_ROWS])
        return status;
    if (status == FLAT_OK)
        status = choose_columns(input, counts, has_y, err);
    if (status != FLAT_OK)
        return status;

    flat_points all = {};
    slong rows = flat_table_rows(input->table);
    input->rows = flint_calloc((size_t) rows, sizeof(slong));
    status = flat_table_extract(&all, input->rows, input->table, input->columns, input->width,
                                value[OPTION_MISSING], err);
    if (status == FLAT_OK)
        status = flat_input_round(&all, input, err);
    if (status == FLAT_OK)
    {
        flat_take_columns(&input->points, &all, 0, counts[0]);
        flat_take_columns(&input->y, &all, counts[0], counts[1]);
        flat_take_columns(&input->noise, &all, counts[0] + counts[1], counts[2]);
    }
    if (status == FLAT_OK && input->formulas[0].formula)
        status = flat_input_evaluate(&input->y, &input->y_arguments, input, OPTION_Y, &all,
                                     input->rows, err);
    if (status == FLAT_OK && input->formulas[1].formula)
        status = flat_input_evaluate(&input->noise, nullptr, input, OPTION_NOISE_COLUMN, &all,
                                     input->rows, err);
    if (status == FLAT_OK && value[OPTION_MISSING])
        flat_remark(input->arguments, "skipped %ld of %ld rows for a missing value",
                    rows - all.count, rows);
    flat_points_clear(&all);
    return status;
}

/* Shards belong together if all that could change their results is the same. Points are left
 * out, however they were given: a merge compares those in the reports. */
static flat_status read_shard(flat_shard *shard, const flat_arguments *arguments, flat_error *err)
{
    const char *text = arguments->value[OPTION_SHARD];
    char *end;
    shard->index = strtol(text, &end, 10);
    shard->count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    for (flat_option_key i = 0; i < OPTION_COUNT; i++)
    {
        bool local = i == OPTION_SHARD || i == OPTION_POINTS || i == OPTION_AT ||
                     (arguments->points[i] && i != OPTION_MATRIX) ||
                     !(PROBLEM_OPTIONS & OPTION_BIT(i));
        if (arguments->value[i] && !local)
            shard->job = flat_text_hash(flat_text_hash(shard->job, flat_options[i].name),
                                        arguments->value[i]);
    }
    if (*end || shard->index < 1 || shard->index > shard->count || shard->count > FLAT_MAX_SHARDS)
        return FLAT_FAIL(err, FLAT_INPUT, "--shard: \"%.60s\" is not I/N with 1 <= I <= N <= %d",
                         text, FLAT_MAX_SHARDS);
    return FLAT_OK;
}

static flat_status read_matrix(flat_input *input, flat_error *err)
{
    const char *const *value = input->arguments->value;
    if (value[OPTION_KERNEL] || value[OPTION_EPS] || value[OPTION_P] || value[OPTION_PROFILE])
        return FLAT_FAIL(err, FLAT_INPUT, "--matrix takes no --kernel, --eps, --p or --profile");
    if (value[OPTION_OBSERVED])
        return FLAT_FAIL(err, FLAT_INPUT, "--matrix has no derivatives for --observed");
    flat_status status = read_data(input, false, err);
    if (status == FLAT_OK)
        status = flat_kernel_from_matrix(&input->kernel, &input->points, &input->points, err);
    input->problem.kernel = input->kernel;
    return status;
}

static flat_status read_settings(flat_input *input, const flat_command_entry *command,
                                 flat_error *err)
{
    const char *const *value = input->arguments->value;
    flat_problem *problem = &input->problem;
    flat_status status = flat_option_integer(&problem->digits, input->arguments, OPTION_DIGITS, 1,
                                             FLAT_MAX_DIGITS, err);
    if (status == FLAT_OK && value[OPTION_SHARD])
        status = read_shard(&problem->shard, input->arguments, err);
    if (status == FLAT_OK && value[OPTION_EPS])
        status =
            flat_blame(OPTION_EPS, flat_list_parse(&problem->eps, value[OPTION_EPS], err), err);
    for (slong i = 0; status == FLAT_OK && value[OPTION_AS_DOUBLE] && i < problem->eps.count; i++)
    {
        fmpq *eps = problem->eps.values + i;
        bool positive = fmpq_sgn(eps) > 0;
        status = flat_number_round_to_double(eps, eps, err);
        if (status == FLAT_OK && positive && fmpq_is_zero(eps))
            status = FLAT_FAIL(err, FLAT_INPUT, "a value is too small for a double");
        flat_blame(OPTION_EPS, status, err);
    }
    if (status == FLAT_OK && command->many_p)
        return flat_blame(OPTION_P,
                          flat_list_parse(&input->p, value[OPTION_P] ? value[OPTION_P] : "0", err),
                          err);
    return status == FLAT_OK && value[OPTION_P]
               ? flat_blame(OPTION_P, flat_number_parse(problem->p, value[OPTION_P], err), err)
               : status;
}

flat_status flat_input_read(flat_input *input, const flat_command_entry *command,
                            const flat_arguments *arguments, flat_error *err)
{
    const char *const *value = arguments->value;
    const char *kernel = value[OPTION_KERNEL] ? value[OPTION_KERNEL] : command->about.usual_kernel;
    bool observes = value[OPTION_Y] || value[OPTION_AT] || value[OPTION_NOISE_VAR] ||
                    value[OPTION_NOISE_COLUMN] || value[OPTION_TREND] || value[OPTION_OBSERVED] ||
                    (value[OPTION_OF] && command->writes_doubles) ||
                    (value[OPTION_QUANTITIES] && strstr(value[OPTION_QUANTITIES], "posterior"));
    bool has_y = command->optional_y ? observes : command->options & OPTION_BIT(OPTION_Y);
    *input = (flat_input){.arguments = arguments, .numbers = flat_rationals_new(OPTION_COUNT)};
    flat_problem_init(&input->problem, nullptr, &input->points);
    input->problem.progress = arguments->progress;
    input->problem.progress_context = arguments->context;
    flat_status status = read_settings(input, command, err);
    if (command->about.files || (command->optional_data && !arguments->file_count &&
                                 !value[OPTION_POINTS] && !data_in_memory(arguments)))
        return status;
    if (status == FLAT_OK && value[OPTION_MATRIX])
        return read_matrix(input, err);
    if (status == FLAT_OK && !kernel)
        status = FLAT_FAIL(err, FLAT_INPUT, "--kernel is missing; try --kernel gaussian");
    else if (status == FLAT_OK && !command->fits && !arguments->kernel)
        status = flat_blame(OPTION_KERNEL,
                            (value[OPTION_GRADIENT] ? flat_kernel_parse_free : flat_kernel_parse)(
                                &input->kernel, kernel, value[OPTION_AS_DOUBLE], err),
                            err);
    input->problem.kernel = arguments->kernel ? arguments->kernel : input->kernel;
    if (status == FLAT_OK)
        status = read_data(input, has_y, err);
    if (status == FLAT_OK && value[OPTION_OBSERVED])
        status = flat_input_read_observed(input, err);
    if (status == FLAT_OK && value[OPTION_OF])
        status = flat_blame(
            OPTION_OF, flat_operator_parse(&input->of, value[OPTION_OF], input->points.dim, err),
            err);
    if (status == FLAT_OK && input->of && value[OPTION_AS_DOUBLE])
        status = flat_blame(OPTION_OF, flat_operator_round_box(input->of, err), err);
    if (status == FLAT_OK && !flat_kind_of(input->of)->local && value[OPTION_AT])
        status = FLAT_FAIL(err, FLAT_INPUT, "an integral is one target, and takes no --at");
    return status == FLAT_OK && flat_command_takes(command, OPTION_NOISE_VAR)
               ? flat_input_observe(input, command->fits || value[OPTION_GRADIENT], err)
               : status;
}

void flat_input_clear(flat_input *input)
{
    flat_table_free(input->table);
    flat_kernel_free(input->kernel);
    flat_operator_free(input->of);
    flat_input_clear_observed(input);
    flat_formula_free(input->formulas[0].formula);
    flat_formula_free(input->formulas[1].formula);
    flat_formula_free(input->truth);
    flat_points_clear(&input->y_arguments);
    flat_points_clear(&input->points);
    flat_points_clear(&input->y);
    flat_points_clear(&input->noise);
    flat_points_clear(&input->at);
    flat_rationals_free(input->numbers, OPTION_COUNT);
    flint_free(input->rows);
    flint_free(input->columns);
    flat_problem_clear(&input->problem);
    flat_list_clear(&input->p);
}
