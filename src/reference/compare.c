/* The score of one file's answers. */
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/support.h"
#include "reference/reference.h"
#include "table/table.h"

#define ROUNDOFF (DBL_EPSILON / 2)

/* How many times the condition number's estimate a code may err by, and still count as stable. */
static constexpr double STABLE_MARGIN = 1e3;

/* Sets size to what the error of answer i is measured against. */
static void error_scale(arb_t size, arb_srcptr truths, slong i, const arb_t largest)
{
    arb_abs(size, arb_contains_zero(truths + i) ? largest : truths + i);
    if (arb_contains_zero(size))
        arb_one(size);
}

double flat_approx_errors(double *res, arb_srcptr answers, arb_srcptr truths, slong count)
{
    double worst = 0;
    arb_ptr largest = flat_balls_new(3), size = largest + 1, error = largest + 2;
    for (slong i = 0; i < count; i++)
        if (arb_is_finite(truths + i) &&
            arf_cmpabs(arb_midref(truths + i), arb_midref(largest)) > 0)
            arb_set(largest, truths + i);
    for (slong i = 0; i < count; i++)
    {
        error_scale(size, truths, i, largest);
        /* Doubles lose digits below their least normal number. */
        if (arf_cmpabs_2exp_si(arb_midref(size), -1022) < 0 &&
            arb_bits(answers + i) <= DBL_MANT_DIG)
            arb_set_d(size, DBL_MIN);
        arb_sub(error, answers + i, truths + i, 64);
        arb_div(error, error, size, 64);
        double value = arf_get_d(arb_midref(error), ARF_RND_NEAR), rounded;
        if (arf_is_nan(arb_midref(truths + i)))
            value = 0;
        else if (!arb_is_finite(answers + i) || !arb_is_finite(truths + i))
        {
            flat_ball_round_to_double(&rounded, truths + i);
            value = rounded == arf_get_d(arb_midref(answers + i), ARF_RND_NEAR) ? 0 : INFINITY;
        }
        if (res)
            res[i] = value;
        worst = fmax(worst, fabs(value));
    }
    flat_balls_free(largest, 3);
    return worst;
}

/* In units of the spacing of doubles at the truth. */
static double largest_ulps(arb_srcptr answers, arb_srcptr truths, slong count)
{
    double worst = 0;
    arb_t error;
    arb_init(error);
    for (slong i = 0; i < count; i++)
        if (arb_is_finite(truths + i) && arb_is_finite(answers + i) &&
            !arb_contains_zero(truths + i))
        {
            arb_sub(error, answers + i, truths + i, 64);
            arb_mul_2exp_si(error, error,
                            DBL_MANT_DIG - FLINT_MAX(flat_ball_exponent(truths + i), DBL_MIN_EXP));
            worst = fmax(worst, fabs(arf_get_d(arb_midref(error), ARF_RND_NEAR)));
        }
    arb_clear(error);
    return worst;
}

static bool is_printed_double(const char *text)
{
    slong digits = 0;
    for (text += strcspn(text, "123456789"); *text && !isalpha((unsigned char) *text); text++)
        digits += isdigit((unsigned char) *text) != 0;
    return digits <= DBL_DECIMAL_DIG + 2;
}

/* Text of no more digits than programs print of a double stands for that double, if it is in range.
 */
static bool read_answer(arb_t res, const json_t *value, slong prec)
{
    const char *text = json_is_null(value) ? "nan" : json_string_value(value);
    if (!text)
        return false;
    const char *word = text + (*text == '-' || *text == '+');
    fmpq_t exact;
    fmpq_init(exact);
    bool number = flat_parse_cell(exact, text, true, nullptr) == FLAT_OK;
    if (number && is_printed_double(text) && flat_rational_approx_log2(exact) > -1075)
        flat_number_round_to_double(exact, exact, nullptr);
    arb_set_fmpq(res, exact, prec);
    fmpq_clear(exact);
    if (!number)
        arb_set_d(res, strncasecmp(word, "inf", 3) != 0 ? NAN
                       : *text == '-'                   ? -INFINITY
                                                        : INFINITY);
    return number || flat_is_missing_mark(word, strlen(word));
}

static int descending(const void *left, const void *right)
{
    const arf_struct *a = arb_midref((arb_srcptr) left), *b = arb_midref((arb_srcptr) right);
    return arf_is_nan(a) || arf_is_nan(b) ? arf_is_nan(a) - arf_is_nan(b) : arf_cmp(b, a);
}

static flat_status compare(flat_comparison *c, const flat_reference_file *f, const json_t *answers,
                           const char *path, flat_error *err)
{
    const json_t *result = json_array_get(f->results, (size_t) c->result);
    const char *condition = json_string_value(json_object_get(result, c->quantity->condition));
    json_t *cells = flat_json_flatten(json_object_get(result, c->quantity->name));
    slong prec = flat_digits_to_bits(f->problem.digits) + 64;
    flat_status status = FLAT_OK;
    c->count = (slong) json_array_size(answers);
    c->answers = flat_balls_new(c->count);
    arb_ptr truths = flat_balls_new(c->count);
    for (slong i = 0; i < c->count && status == FLAT_OK; i++)
    {
        const char *truth = json_string_value(json_array_get(cells, (size_t) i));
        if (!truth || arb_set_str(truths + i, truth, prec) != 0)
            arb_indeterminate(truths + i);
        if (!read_answer(c->answers + i, json_array_get(answers, (size_t) i), prec))
            status = FLAT_FAIL(err, FLAT_INPUT, "%s: answer %ld for %s at eps = %g is not a number",
                               path, i + 1, c->quantity->name,
                               fmpq_get_d(f->problem.eps.values + c->result));
    }
    if (strcmp(c->quantity->name, "eigenvalues") == 0)
        qsort(c->answers, (size_t) c->count, sizeof(arb_struct), descending);
    c->error = flat_approx_errors(nullptr, c->answers, truths, c->count);
    c->ulps = isinf(c->error) ? NAN : largest_ulps(c->answers, truths, c->count);
    c->condition = NAN;
    if (condition && arb_set_str(truths, condition, 64) == 0)
        c->condition = arf_get_d(arb_midref(truths), ARF_RND_NEAR);
    flat_balls_free(truths, c->count);
    json_decref(cells);
    return status;
}

static double allowed_error(const flat_comparison *c, const flat_check_options *options)
{
    if (options->stable && !isnan(c->condition))
        return fmin(STABLE_MARGIN * ROUNDOFF * c->condition, DBL_MAX);
    return fmpq_get_d(options->tolerance);
}

static slong digits_of(double error, slong most)
{
    return (slong) fmin(fmax(-log10(error), 0), (double) most);
}

static char *eps_text(const flat_reference_file *f, const flat_comparison *c)
{
    return flat_double_text(fmpq_get_d(f->problem.eps.values + c->result));
}

static void add_row(flat_report *report, const flat_reference_file *f, const flat_comparison *c,
                    bool passes)
{
    flat_report_resize(report, report->count + 1);
    flat_block *block = report->results + report->count - 1;
    char *eps = eps_text(f, c);
    flat_block_words(block, "file", "%s", f->name);
    flat_block_words(block, "quantity", "%s", c->quantity->name);
    flat_field *field = flat_block_scalar(block, "eps", FLAT_EXACT);
    flat_field_set_words(field, 0, eps);
    arb_set_fmpq(field->balls, f->problem.eps.values + c->result, 64);
    field->states[0] = flat_ball_state(field->balls);
    flat_block_count(block, "digits", digits_of(c->error, f->problem.digits - 1));
    flat_field_set_unproved(flat_block_scalar(block, "ulps", FLAT_UNPROVED), 0, c->ulps, 2);
    flat_block_count(block, "reachable", digits_of(ROUNDOFF * c->condition, DBL_DECIMAL_DIG));
    if (isnan(c->condition))
        flat_field_set_absent(block->fields[block->count - 1], 0);
    flat_block_words(block, "status", passes ? "ok" : isinf(c->error) ? "not finite" : "wrong");
    flint_free(eps);
}

/* One quantity's rows, and a line for the summary. */
static void add_quantity(flat_report *report, json_t *summary, const flat_reference_file *f,
                         const flat_comparison *first, const flat_comparison *end,
                         const flat_check_options *options)
{
    const fmpq *eps = f->problem.eps.values;
    const flat_comparison *breaks = nullptr;
    double best = INFINITY, worst = 0;
    for (const flat_comparison *c = first; c < end; c++)
    {
        bool passes = c->error <= allowed_error(c, options);
        add_row(report, f, c, passes);
        best = fmin(best, c->error);
        worst = fmax(worst, c->error);
        breaks = !passes && (!breaks || fmpq_cmp(eps + c->result, eps + breaks->result) > 0)
                     ? c
                     : breaks;
    }
    char *text = breaks ? eps_text(f, breaks) : flat_format("%s", "");
    const char *cause = !breaks                    ? ""
                        : isinf(breaks->error)     ? "no finite answer"
                        : isnan(breaks->condition) ? "the limit"
                        : breaks->error <= STABLE_MARGIN * ROUNDOFF * breaks->condition
                            ? "conditioning"
                            : "not rounding alone";
    json_array_append_new(summary, json_pack("[ssIIss]", f->name, first->quantity->name,
                                             (json_int_t) digits_of(best, f->problem.digits - 1),
                                             (json_int_t) digits_of(worst, f->problem.digits - 1),
                                             text, cause));
    report->failed |= breaks != nullptr;
    flint_free(text);
}

flat_status flat_check_text(flat_report *report, json_t *summary, const flat_reference_file *f,
                            char *text, const char *path, const flat_check_options *options,
                            flat_error *err)
{
    json_t *answers;
    flat_comparison *all = nullptr;
    slong count = 0;
    flat_status status =
        flat_answers_parse(&answers, text, path, f, options->quantity, report, err);
    for (const flat_quantity *q = flat_quantities; q->name && status == FLAT_OK; q++)
    {
        slong first = count;
        for (slong i = 0; i < f->problem.eps.count && status == FLAT_OK; i++)
        {
            const json_t *own = json_object_get(json_array_get(answers, (size_t) i), q->name);
            if (!own && json_object_get(json_array_get(f->results, (size_t) i), q->name))
                flat_report_note(report,
                                 "Some reference values have no answer. They count neither way.");
            if (!own)
                continue;
            all = flat_grow(all, count, sizeof *all);
            all[count] = (flat_comparison){q, i};
            status = compare(all + count++, f, own, path, err);
        }
        if (status == FLAT_OK && count > first)
            add_quantity(report, summary, f, all + first, all + count, options);
    }
    if (status == FLAT_OK && count == 0)
        status = FLAT_FAIL(err, FLAT_INPUT,
                           "%s answers nothing that %s has; name results as it does, such as "
                           "{\"results\": [{\"eps\": 1, \"mean\": [..]}]}",
                           path, f->name);
    char *finding = status == FLAT_OK ? flat_diagnose(f, all, count) : nullptr;
    if (finding)
        flat_report_note(report, "%s: %s", f->name, finding);
    flint_free(finding);
    for (slong i = 0; i < count; i++)
        flat_balls_free(all[i].answers, all[i].count);
    flint_free(all);
    json_decref(answers);
    return status;
}
