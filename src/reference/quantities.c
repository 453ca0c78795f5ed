/* The quantities of a reference file, from the commands that prove them. */
#include <math.h>
#include <string.h>

#include <flatlimit/rates.h>

#include "commands/rates.h"
#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "reference/reference.h"

/* Enough to round any ball to a double, a tie included. */
#define TIE_DIGITS 60

#define KEYS(name) name, name "_double", name "_underflow", name "_condition"

const flat_quantity flat_quantities[] = {
    {KEYS("values"), FLAT_VALUES, 1, "the kernel between the first point and each point"},
    {KEYS("matrix"), FLAT_MATRIX, 2, "the kernel matrix K"},
    {KEYS("eigenvalues"), FLAT_SPECTRUM, 1, "of K, descending"},
    {KEYS("logdet"), FLAT_SPECTRUM, 0,
     "the natural logarithm of det K; null unless K is positive definite"},
    {KEYS("coefficients"), FLAT_SPECTRUM, 1,
     "at eps = 0: eigenvalue i behaves like coefficients[i] eps^exponents[i]"},
    {KEYS("mean"), FLAT_POSTERIOR, 1,
     "the posterior mean at the points `at`; at eps = 0 its limit"},
    {KEYS("variance"), FLAT_POSTERIOR, 1, "the posterior variance of f there, without the noise"},
    {KEYS("log_likelihood"), FLAT_POSTERIOR, 0,
     "the log density of y under N(0, K + noise). With a trend it is that under N(V b, K + noise), "
     "integrated over the coefficients b of the monomials V; noise-free repeats of a row count "
     "once"},
    {NULL}};

flat_status flat_quantities_parse(unsigned *res, const char *text, flat_error *err)
{
    FLAT_ENTER(err, res, text);
    static const char *const names[] = {"values", "matrix", "spectrum", "posterior"};
    for (*res = 0;; text++)
    {
        size_t length = strcspn(text, ","), k = 0;
        while (k < 4 && (strlen(names[k]) != length || strncmp(text, names[k], length) != 0))
            k++;
        if (k == 4)
            return FLAT_FAIL(err, FLAT_INPUT,
                             "\"%.*s\" is not values, matrix, spectrum or posterior",
                             (int) FLINT_MIN(length, 60), text);
        *res |= 1U << k;
        if (!*(text += length))
            return FLAT_OK;
    }
}

double flat_cell_double(const flat_field *field, slong cell, bool *decided)
{
    double value = NAN;
    if (strncmp(field->text[cell], "0e", 2) == 0)
        return 0;
    if (*field->text[cell] && !flat_ball_round_to_double(&value, field->balls + cell) && decided)
        *decided = false;
    return value;
}

static flat_status run_group(flat_report **res, const flat_problem *problem, const flat_data *data,
                             unsigned group, flat_error *err)
{
    const flat_spectrum_options plain = {0};
    if (group == FLAT_POSTERIOR)
        return flat_regress(res, problem, data, &(flat_regress_options){0}, err);
    if (group != FLAT_SPECTRUM)
        return flat_gram(res, problem, err);
    if (!fmpq_is_zero(problem->eps.values))
        return flat_spectrum(res, problem, &plain, err);
    flat_status status = flat_rates(res, problem, &plain, err);
    if (status == FLAT_OK && !flat_block_find(&(*res)->limit, "coefficients"))
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "no formula gives this spectrum's limit; leave eps = 0 out");
    return status;
}

static void copy_group(flat_block *block, const flat_report *report, unsigned group)
{
    static const char *const words[] = {"exponents", "log_powers", "regime"};
    const flat_block *from = report->count ? report->results : &report->limit;
    bool limit = report->count == 0 || flat_block_find(from, "regime");
    for (int k = 0; k < 3; k++)
        if (flat_block_find(from, words[k]))
            flat_block_copy(block, words[k], flat_block_find(from, words[k]));
    const flat_field *checked = flat_block_find(from, "smooth_below");
    flat_block_doubts(block, flat_block_find(from, "assumed"),
                      checked ? (slong) flat_field_approx_value(checked, 0) : 0);
    if (group == FLAT_VALUES)
    {
        const flat_field *matrix = flat_block_find(from, "matrix");
        flat_field *values =
            flat_block_vector(block, "values", FLAT_SIGNIFICANT, "row", matrix->rows);
        for (slong i = 0; i < matrix->rows; i++)
            flat_field_copy_cell(values, i, matrix, i);
    }
    for (const flat_quantity *q = flat_quantities; q->name; q++)
        if (q->group == group && flat_block_find(from, q->name) && !(limit && q->depth == 0))
            flat_block_copy(block, q->name, flat_block_find(from, q->name));
}

static flat_status prove_groups(flat_block *block, const flat_problem *problem,
                                const flat_data *data, unsigned groups, flat_error *err)
{
    flat_status status = FLAT_OK;
    if (fmpq_is_zero(problem->eps.values))
        groups &= FLAT_SPECTRUM | FLAT_POSTERIOR;
    for (unsigned group = 1; group <= groups && status == FLAT_OK; group *= 2)
    {
        flat_report *report = NULL;
        if (groups & group && (status = run_group(&report, problem, data, group, err)) == FLAT_OK)
            copy_group(block, report, group);
        flat_report_free(report);
    }
    return status;
}

flat_status flat_block_quantities(flat_block *block, const flat_problem *problem,
                                  const flat_data *data, const fmpq_t eps, unsigned groups,
                                  flat_error *err)
{
    fmpq value = *eps;
    flat_problem single = {
        problem->kernel, problem->points, {&value, 1}, {*problem->p}, problem->digits};
    slong first = block->count;
    bool decided = true;
    flat_status status = prove_groups(block, &single, data, groups, err);
    for (slong f = first; f < block->count; f++)
        for (slong cell = 0; block->fields[f]->kind == FLAT_SIGNIFICANT &&
                             cell < block->fields[f]->rows * block->fields[f]->columns;
             cell++)
            flat_cell_double(block->fields[f], cell, &decided);
    if (status != FLAT_OK || decided)
        return status;
    flat_block finer = {0};
    single.digits += TIE_DIGITS;
    status = prove_groups(&finer, &single, data, groups, err);
    for (slong f = 0; status == FLAT_OK && f < finer.count; f++)
        _arb_vec_swap(block->fields[first + f]->balls, finer.fields[f]->balls,
                      finer.fields[f]->rows * finer.fields[f]->columns);
    flat_block_truncate(&finer, 0);
    return status;
}
