/* The report that is a reference file. */
#include "reference/reference.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "commands/rates.h"
#include "commands/regress.h"
#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "kernel/syntax/tree.h"

static constexpr int LEAST_DIGITS = 20;
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

typedef struct
{
    const flat_problem *problem;
    const flat_data *data;
    unsigned groups;
} reference_job;

typedef struct
{
    const reference_job *reference;
    const fmpq *eps;
    unsigned group;
    flat_truth truth;
    flat_assumptions shown; /* by the groups before this one */
    const flat_field *values[FLAT_QUANTITIES];
    flat_field *conditions[FLAT_QUANTITIES];
} result_job;

static flat_field *add_like(flat_block *block, const char *name, flat_kind kind,
                            const flat_field *f)
{
    return flat_block_matrix(block, name, kind, f->row_axis, f->rows, f->column_axis, f->columns);
}

/* The decimals, their doubles and marks, and an empty place for the condition. */
static void add_quantity(flat_block *block, result_job *job, int index)
{
    const flat_quantity *q = flat_quantities + index;
    flat_array *a = job->truth.of + index;
    slong cells = flat_array_cells(a);
    double *nearest = flat_alloc(cells, sizeof(double));
    bool *lost = flat_alloc(cells, sizeof(bool)), any_lost = false;
    for (slong cell = 0; cell < cells; cell++)
    {
        nearest[cell] = flat_array_double(a, cell);
        any_lost |= lost[cell] =
            fabs(nearest[cell]) < DBL_MIN && flat_array_state(a, cell) == FLAT_ENCLOSED;
    }
    const flat_field *field = job->values[index] = flat_block_array(
        block, q->name, FLAT_SIGNIFICANT, q->axis, q->depth == 2 ? "j" : nullptr, a);
    flat_field *doubles = add_like(block, q->doubles, FLAT_SIGNIFICANT, field);
    flat_field *marks = any_lost ? add_like(block, q->underflow, FLAT_COUNT, field) : nullptr;
    for (slong cell = 0; cell < cells; cell++)
    {
        char *text = flat_double_text(nearest[cell]);
        flat_field_set_words(doubles, cell, isnan(nearest[cell]) ? "" : text);
        flint_free(text);
        if (marks)
            flat_field_set_count(marks, cell, lost[cell]);
    }
    if (!fmpq_is_zero(job->eps))
        flat_field_set_absent(
            job->conditions[index] = flat_block_scalar(block, q->condition, FLAT_SIGNIFICANT), 0);
    flint_free(nearest);
    flint_free(lost);
}

static flat_status fill_group(void *context, flat_block *block, slong bits, flat_rounding *rounding,
                              slong *missing, flat_error *err)
{
    result_job *job = context;
    flat_truth *truth = &job->truth;
    flat_status status = flat_truth_enclose(truth, job->reference->problem, job->reference->data,
                                            job->eps, job->group, bits, err);
    *missing = 0;
    if (status != FLAT_OK)
        return status;
    *rounding = (flat_rounding){rounding->digits, truth->zero_digits, true};
    if (truth->limit)
        flat_block_exponents(block, truth->limit);
    if (truth->regime)
        flat_block_words(block, "regime", "%s", truth->regime);
    flat_block_assumptions(
        block, (flat_assumptions){truth->assumptions.coefficient && !job->shown.coefficient,
                                  job->shown.smooth_below ? 0 : truth->assumptions.smooth_below});
    for (int q = 0; q < FLAT_QUANTITIES; q++)
        if (truth->of[q].rows)
            add_quantity(block, job, q);
    return FLAT_OK;
}

static flat_status reference_result(flat_block *block, const void *context, const fmpq_t eps,
                                    flat_error *err)
{
    result_job job = {context, eps};
    const flat_problem *problem = job.reference->problem;
    flat_status status = FLAT_OK;
    for (job.group = 1; job.group <= FLAT_POSTERIOR && status == FLAT_OK; job.group *= 2)
    {
        if (job.reference->groups & job.group)
            status = flat_block_climb(block, fill_group, &job, (flat_rounding){problem->digits},
                                      flat_digits_to_bits(problem->digits), 1, err);
        flat_assumptions_add(&job.shown, job.truth.assumptions);
        flat_truth_clear(&job.truth);
    }
    if (status != FLAT_OK || fmpq_is_zero(eps))
        return status;
    return flat_fill_conditions(job.conditions, job.values, problem, job.reference->data, eps, err);
}

static void append_numbers(char **text, const fmpq *values, slong count, const char *end)
{
    for (slong i = 0; i < count; i++)
    {
        char *number = flat_double_text(fmpq_get_d(values + i));
        flat_append(text, "%s%s", number, i + 1 < count ? "," : end);
        flint_free(number);
    }
}

static void append_data(char **text, const flat_data *data, slong dim)
{
    if (data->of)
        flat_append(text, " --of '%s'", data->of->owner->text);
    if (flat_kind_of(data->of)->local)
    {
        flat_append(text, " --at '");
        for (slong i = 0; i < data->at->count; i++)
            append_numbers(text, flat_points_at(data->at, i), dim, ";");
        flat_append(text, "'");
    }
    flat_append(text, data->noise_count > 1 ? " --noise-column %ld" : " --noise-var ", dim + 2);
    if (data->noise_count <= 1)
        append_numbers(text, data->noise_count ? data->noise : &(fmpq){0, 1}, 1, "");
    if (data->trend > 0)
        flat_append(text, " --trend %ld", data->trend - 1);
}

/* The text of a kernel or an operator holds no quote, or it would not have parsed. */
char *flat_reference_command(const flat_problem *problem, const flat_data *data, unsigned groups,
                             const char *name)
{
    static const char *const names[] = {"values", "matrix", "spectrum", "posterior"};
    const flat_points *points = problem->points;
    bool observed = groups & FLAT_POSTERIOR, by_row = observed && data->noise_count > 1;
    char *p = fmpq_get_str(nullptr, 10, problem->p);
    char *text = flat_format(
        "flatlimit reference --name %s --kernel '%s' --p %s --digits %ld --quantities", name,
        flat_kernel_text(problem->kernel), p, FLINT_MAX(problem->digits, LEAST_DIGITS));
    for (unsigned k = 0; k < 4; k++)
        if (groups >> k & 1)
            flat_append(&text, "%c%s", groups & ((1U << k) - 1) ? ',' : ' ', names[k]);
    flat_append(&text, " --eps ");
    append_numbers(&text, problem->eps.count ? problem->eps.values : &(fmpq){1, 1},
                   FLINT_MAX(problem->eps.count, 1), " --points '");
    for (slong i = 0; i < points->count; i++)
    {
        append_numbers(&text, flat_points_at(points, i), points->dim, observed ? "," : ";");
        append_numbers(&text, observed ? data->y->x + i : nullptr, observed, by_row ? "," : ";");
        append_numbers(&text, by_row ? data->noise + i : nullptr, by_row, ";");
    }
    flat_append(&text, "'");
    if (observed)
        append_data(&text, data, points->dim);
    flint_free(p);
    return text;
}

static bool are_doubles(const fmpq *values, slong count)
{
    bool exact = true;
    fmpq_t rounded;
    fmpq_init(rounded);
    for (slong i = 0; i < count && exact; i++)
        exact = flat_number_round_to_double(rounded, values + i, nullptr) == FLAT_OK &&
                fmpq_equal(rounded, values + i);
    fmpq_clear(rounded);
    return exact;
}

static flat_status check_input(const flat_problem *problem, const flat_data *data, unsigned groups,
                               const char *name, flat_error *err)
{
    const flat_points *points = problem->points;
    bool observed = groups & FLAT_POSTERIOR;
    FLAT_REQUIRE_ITEMS(err, data->noise, observed ? data->noise_count : 0);
    if (!*name || strchr(".-", *name) || name[strspn(name, NAME_LETTERS)] ||
        strcmp(name, "reference.schema") == 0)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "a name starts with a letter or digit, and has only those and \"._-\"");
    if (!groups || groups >= 2 * FLAT_POSTERIOR || (observed && (!data->y || data->y->dim != 1)))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "a reference needs some quantity, and a posterior one column of y");
    if (data->of && groups != FLAT_POSTERIOR)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "an operator applies to the posterior, so ask for that alone");
    if ((data->of && !are_doubles(data->of->box.x, data->of->box.count * points->dim)) ||
        !are_doubles(points->x, points->count * points->dim) ||
        !are_doubles(problem->eps.values, problem->eps.count) ||
        (observed &&
         !(are_doubles(data->y->x, data->y->count) && are_doubles(data->noise, data->noise_count) &&
           are_doubles(data->at->x, data->at->count * data->at->dim))))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the input of a reference must be exact doubles; round it first");
    return FLAT_OK;
}

static void describe(flat_report *report, const reference_job *job, const char *name)
{
    char *glossary = flat_kernel_glossary(job->problem->kernel);
    char *command = flat_reference_command(job->problem, job->data, job->groups, name);
    flat_block_words(&report->settings, "name", "%s", name);
    flat_block_words(&report->settings, "schema", FLAT_SCHEMA_NAME);
    flat_block_words(&report->settings, "formula",
                     "K[i][j] = eps^-p k(eps x_i, eps x_j) for k = %s, with its constants rounded "
                     "to doubles; %s",
                     flat_kernel_text(job->problem->kernel), glossary);
    flat_block_words(&report->settings, "make", "%s", command);
    flat_report_note(
        report, "Every input is exactly a double, written in full. Each quantity has proved "
                "decimals, and under NAME_double the nearest doubles; NAME_underflow marks with 1 "
                "those below 2^-1022. A stable code in doubles has a relative error of about "
                "NAME_condition times 2^-53.");
    for (const flat_quantity *q = flat_quantities; q->name; q++)
        if (q->group & job->groups)
            flat_report_note(report, "%s: %s.", q->name, q->meaning);
    if (job->data->of)
        flat_report_note(report, "The mean and the variance are those of the operator `of` applied "
                                 "to f. Its coefficients are exact, not doubles.");
    flint_free(glossary);
    flint_free(command);
}

flat_status flat_reference(flat_report **res, const flat_problem *given, const flat_data *observed,
                           unsigned quantities, const char *name, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, given, name);
    flat_problem problem = *given;
    flat_data data = observed ? *observed : (flat_data){};
    flat_kernel *kernel = nullptr;
    flat_observations o;
    reference_job job = {&problem, &data, quantities};
    *res = nullptr;
    data.at = data.at ? data.at : problem.points;
    problem.digits = FLINT_MAX(problem.digits, LEAST_DIGITS);
    problem.shard = (flat_shard){};
    /* A posterior alone may need no matrix, and leaves its memory to the factorisation. */
    flat_status status =
        quantities == FLAT_POSTERIOR && !problem.observed
            ? flat_problem_check_form(&problem, true, err)
            : flat_problem_check(&problem, quantities & (FLAT_SPECTRUM | FLAT_POSTERIOR), err);
    if (status == FLAT_OK)
        status = check_input(&problem, &data, quantities, name, err);
    if (status == FLAT_OK)
        status = flat_kernel_parse(&kernel, flat_kernel_text(problem.kernel), true, err);
    problem.kernel = kernel;
    double n = status == FLAT_OK ? (double) problem.points->count : 0;
    /* The solvers would refuse only after the matrix is written. */
    if (status == FLAT_OK && quantities & (FLAT_SPECTRUM | FLAT_POSTERIOR) &&
        quantities != FLAT_POSTERIOR)
        status = flat_check_cells(&problem, 4 * n * n, err);
    if (status == FLAT_OK)
        status = flat_sweep_report(res, "reference", &problem,
                                   3 * n * (quantities & FLAT_MATRIX ? n : 4), reference_result,
                                   &job, err);
    if (status == FLAT_OK && quantities & FLAT_POSTERIOR)
    {
        if (flat_observations_init(&o, &problem, &data, nullptr) == FLAT_OK)
            status = flat_report_finish(res, *res,
                                        flat_report_data(*res, &o, data.at, problem.digits, err));
        flat_observations_clear(&o);
    }
    if (status == FLAT_OK)
        describe(*res, &job, name);
    flat_kernel_free(kernel);
    return status;
}

flat_status flat_reference_save(const char *folder, const flat_report *report, flat_error *err)
{
    FLAT_ENTER(err, folder);
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return FLAT_FAIL(err, FLAT_SYSTEM, "cannot make the folder %s: %s", folder,
                         strerror(errno));
    char *path = report ? flat_format("%s/%s.json", folder,
                                      flat_block_find(&report->settings, "name")->text[0])
                        : nullptr;
    flat_status status = flat_schema_save(folder, err);
    if (status == FLAT_OK && path)
        status = flat_report_save(path, report, FLAT_JSON, err);
    flint_free(path);
    return status;
}
