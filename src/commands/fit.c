/* The report of the fit command. */
#include <math.h>

#include "commands/regress.h"
#include "core/call.h"
#include "core/support.h"
#include "kernel/syntax/tree.h"
#include "points/points.h"
#include "tune/fit.h"

/* The fields that the summary repeats, with a row for each kernel. */
enum
{
    KERNEL,
    NOISE,
    LIKELIHOOD,
    PROFILE,
    LOO_Q2,
    TEST_Q2,
    COLUMNS
};

static const char *const column_names[COLUMNS] = {
    "kernels", "noise_vars", "log_likelihoods", "profile_log_likelihoods", "loo_q2s", "test_q2s"};

typedef struct
{
    flat_kernel *start;
    flat_fit fit;
    flat_settled settled;
    const flat_field *columns[COLUMNS]; /* NULL where it has no such field */
} entry;

static flat_field *add(flat_block *block, const char *name, const char *axis, flat_array *a)
{
    return flat_block_array(block, name, FLAT_SIGNIFICANT, axis, nullptr, a);
}

/* A fit comes good to the digits. It is enclosed again only if a value is too near a tie to round.
 */
static bool needs_more(const entry *e, slong bits)
{
    return bits > flat_digits_to_bits(e->settled.problem.digits);
}

static flat_status fill_scores(void *context, flat_block *block, slong bits,
                               flat_rounding *rounding, slong *missing, flat_error *err)
{
    entry *e = context;
    flat_fit *fit = &e->fit;
    flat_status status =
        needs_more(e, bits) ? flat_fit_validate(fit, &e->settled, bits, err) : FLAT_OK;
    *missing = 0;
    *rounding = (flat_rounding){rounding->digits, fit->zero_digits, true};
    if (e->settled.data.at)
    {
        add(block, "mean", "point", &fit->prediction.mean.values);
        add(block, "variance", "point", &fit->prediction.variance.values);
    }
    e->columns[LIKELIHOOD] = add(block, "log_likelihood", nullptr, &fit->likelihood.value);
    if (fit->profile_likelihood)
        e->columns[PROFILE] =
            add(block, "profile_log_likelihood", nullptr, fit->profile_likelihood);
    add(block, "dof", nullptr, &fit->dof);
    add(block, "loo_mse", nullptr, &fit->loo.mse);
    e->columns[LOO_Q2] = add(block, "loo_q2", nullptr, &fit->loo.q2);
    add(block, "loo_mean", "row", &fit->loo.mean);
    add(block, "loo_variance", "row", &fit->loo.variance);
    add(block, "loo_standardised", "row", &fit->loo.standardised);
    add(block, "loo_coverage", nullptr, &fit->loo.coverage);
    add(block, "decorrelated", "row", &fit->loo.decorrelated);
    if (fit->loo.decorrelated.rows > FLAT_MOST_DENSE_RESIDUALS && fit->loo.decorrelated.absent[0])
        flat_block_note(block, "So many rows on a line have decorrelated residuals only if they "
                               "are sorted and no point is repeated.");
    if (!e->settled.options->test_points)
        return status;
    add(block, "test_mean", "test", &fit->test.mean);
    add(block, "test_variance", "test", &fit->test.variance);
    add(block, "test_mse", nullptr, &fit->test.mse);
    e->columns[TEST_Q2] = add(block, "test_q2", nullptr, &fit->test.q2);
    add(block, "test_standardised", "test", &fit->test.standardised);
    add(block, "test_coverage", nullptr, &fit->test.coverage);
    add(block, "test_decorrelated", "test", &fit->test.decorrelated);
    return status;
}

static flat_status fill_limit(void *context, flat_block *block, slong bits, flat_rounding *rounding,
                              slong *missing, flat_error *err)
{
    entry *e = context;
    flat_preferred_limit *limit = &e->fit.limit;
    flat_status status =
        needs_more(e, bits) ? flat_preferred_limit_enclose(limit, &e->settled, bits, err) : FLAT_OK;
    flat_field *p = flat_block_scalar(block, "flat_limit_p", FLAT_EXACT);
    char *dof = flat_number_text(limit->dof);
    bool scaled = !fmpq_is_zero(limit->dof);
    *missing = 0;
    *rounding = (flat_rounding){rounding->digits, limit->zero_digits, true};
    flat_field_set_exponent(p, 0, limit->p);
    flat_block_words(block, "flat_limit_regime", "%s", limit->regime);
    flat_block_words(block, "flat_limit_model", "%s", limit->model);
    add(block, "flat_limit_loo_mse", nullptr, &limit->loo_mse);
    flat_block_note(
        block,
        "The optimum has run to a long length scale: %s changes over %.3g times the extent "
        "of the points, and its parameters trade off against each other. The flat limit that "
        "the data prefer is the %s. regress gives it with --eps 0 --p %s%s%s.",
        e->fit.kernel->text, limit->extents, limit->model, p->text[0], scaled ? " --dof " : "",
        scaled ? dof : "");
    flint_free(dof);
    /* The assumptions are the limit's. Their notes stay, but their fields would speak of the fit.
     */
    slong count = block->count;
    flat_block_assumptions(block, limit->assumptions);
    flat_block_truncate(block, count);
    return status;
}

static void note_long_scales(flat_block *block, const flat_kernel *term,
                             const flat_problem *problem)
{
    double whole = flat_approx_long_scale(term, problem, FLAT_EVERY_AXIS);
    if (whole > 0)
        flat_block_note(block,
                        "The term %s has run to a long length scale: it changes over %.3g times "
                        "the extent of the points, and acts as a polynomial or a spline there.",
                        term->text, whole);
    for (slong axis = 0; whole == 0 && axis < problem->points->dim; axis++)
    {
        double extents = flat_approx_long_scale(term, problem, axis);
        if (extents > 0)
            flat_block_note(block,
                            "The term %s has run to a long length scale in coordinate %ld alone: "
                            "it changes over %.3g times the extent of the points there.",
                            term->text, axis + 1, extents);
    }
}

static void add_search(flat_block *block, const entry *e)
{
    const flat_fit *fit = &e->fit;
    const char *start = e->start->text;
    flat_block_count(block, "evaluations", fit->evaluations);
    flat_block_count(block, "search_bits", fit->search_bits);
    if (fit->unfinished)
        flat_block_note(block, "The search for %s was stopped before it converged.", start);
    for (const flat_bound *b = fit->bounds; b < fit->bounds + fit->bound_count; b++)
        if (b->parameter == 0)
            flat_block_note(block, "With %s the noise ended at its %s bound.", start,
                            b->upper ? "upper" : "lower");
        else
            flat_block_note(block, "In %s, free parameter %ld ended at its %s bound, %g.", start,
                            b->parameter, b->upper ? "upper" : "lower", b->value);
    for (slong t = 0; !fit->limit.model && e->start->parameter_count && t < fit->kernel->term_count;
         t++)
    {
        flat_kernel term = flat_kernel_term(fit->kernel, t);
        note_long_scales(block, &term, &e->settled.problem);
    }
}

static flat_status fill_result(flat_block *block, entry *e, flat_error *err)
{
    flat_rounding rounding = {e->settled.problem.digits};
    slong bits = flat_digits_to_bits(rounding.digits);
    flat_block_words(block, "kernel", "%s", e->fit.kernel->text);
    e->columns[KERNEL] = block->fields[block->count - 1];
    if (e->settled.data.noise_count <= 1)
    {
        flat_block_exact(block, "noise_var", e->fit.noise);
        e->columns[NOISE] = block->fields[block->count - 1];
    }
    flat_block_words(block, "start", "%s", e->start->text);
    flat_block_exact(block, "eps", e->settled.problem.eps.values);
    flat_status status = flat_block_climb(block, fill_scores, e, rounding, bits, 1, err);
    if (status == FLAT_OK && e->fit.limit.model)
        status = flat_block_climb(block, fill_limit, e, rounding, bits, 1, err);
    add_search(block, e);
    return status;
}

/* Moves the last of some entries before those that it beats. Equal ones keep their order. */
static void rank_last(entry *entries, slong last, const flat_fit_options *options)
{
    for (entry *e = entries + last; e > entries; e--)
    {
        const flat_fit *a = &e->fit, *b = &e[-1].fit;
        if (options->loo
                ? arf_cmp(arb_midref(a->loo.mse.balls), arb_midref(b->loo.mse.balls)) >= 0
                : arf_cmp(arb_midref(flat_fit_likelihood(a, options->profile)->balls),
                          arb_midref(flat_fit_likelihood(b, options->profile)->balls)) <= 0)
            break;
        entry better = *e;
        *e = e[-1];
        e[-1] = better;
    }
}

static void add_summary(flat_report *report, const entry *entries)
{
    for (int k = 0; k < COLUMNS; k++)
        if (entries->columns[k])
        {
            flat_field *column =
                flat_block_vector(&report->summary, column_names[k], entries->columns[k]->kind,
                                  "rank", report->count);
            for (slong i = 0; i < report->count; i++)
                flat_field_copy_cell(column, i, entries[i].columns[k], 0);
        }
}

/* By more than its own range. */
static bool is_far_from_zero(const flat_observations *o)
{
    flat_points y;
    flat_source_approx(&y, &o->y);
    fmpq_t range;
    fmpq_init(range);
    flat_points_extent(range, &y);
    bool far = true;
    for (slong i = 0; i < y.count; i++)
        far &= fabs(fmpq_get_d(y.x + i)) > fmpq_get_d(range);
    fmpq_clear(range);
    flat_points_clear(&y);
    return far;
}

static flat_status add_settings(flat_report *report, const flat_settled *s, flat_error *err)
{
    const flat_data *data = &s->data;
    const flat_fit_options *options = s->options;
    flat_observations o;
    flat_status status = flat_observations_init(&o, &s->problem, data, err);
    flat_block *settings = &report->settings;
    const flat_points *test = options->test_points;
    flat_block_words(settings, "criterion",
                     options->loo       ? "loo"
                     : options->profile ? "ml"
                                        : "likelihood");
    flat_block_count(settings, "seed", (slong) options->seed);
    if (data->trend > 0)
        flat_block_count(settings, "trend", data->trend - 1);
    if (status == FLAT_OK)
        status = flat_report_y(report, &o, s->problem.digits, err);
    if (data->noise_count > 1 && !options->free_noise)
        flat_block_values(settings, "noise_var", "row", data->noise, data->noise_count);
    if (data->at)
        flat_block_points(settings, "at", "point", data->at);
    if (test)
    {
        flat_block_points(settings, "test_points", "test", test);
        flat_block_values(settings, "test_y", "test", options->test_y, test->count);
    }
    if (status == FLAT_OK && data->trend == 0 && is_far_from_zero(&o))
        flat_report_note(report, "The prior mean is zero, and y lies far from it. Add --trend 0 "
                                 "for an unknown constant, unless the kernel has one.");
    flat_report_note(report,
                     "Not proved: that the parameters are the best, since the search is local "
                     "and approximate. The scores are proved for the parameters as printed.");
    flat_observations_clear(&o);
    return status;
}

flat_status flat_fit_kernels(flat_report **res, const flat_problem *problem, const flat_data *data,
                             const flat_fit_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, data, options);
    const flat_fit_options settled = flat_fit_defaults(options, data->noise_count > 0);
    options = &settled;
    FLAT_REQUIRE(err, options->kernels);
    slong count = options->kernel_count;
    if (count < 1)
        return FLAT_FAIL(err, FLAT_INPUT, "fit takes at least one kernel");
    entry *entries = flat_alloc(count, sizeof(entry));
    flat_report *report = nullptr;
    flat_status status = FLAT_OK;
    /* A mistake in the last expression should not wait for the searches before it. */
    for (slong i = 0; i < count && status == FLAT_OK; i++)
        status =
            flat_fit_parse(&entries[i].start, options->kernels[i], problem, data, options, err);
    for (slong i = 0; i < count && status == FLAT_OK; i++)
        if ((status = flat_fit_kernel(&entries[i].fit, options->kernels[i], problem, data, options,
                                      err)) == FLAT_OK)
            rank_last(entries, i, options);
    for (slong i = 0; i < count && status == FLAT_OK; i++)
        entries[i].settled = flat_fit_settled(&entries[i].fit, problem, data, options);
    if (status == FLAT_OK)
    {
        report = flat_report_start("fit", problem->p, &entries->settled.problem, &(flat_list){});
        flat_report_resize(report, count);
        report->shard = (flat_shard){};
        status = add_settings(report, &entries->settled, err);
    }
    for (slong i = 0; i < count && status == FLAT_OK; i++)
        status = fill_result(report->results + i, entries + i, err);
    if (status == FLAT_OK)
        add_summary(report, entries);
    for (slong i = 0; i < count; i++)
    {
        flat_kernel_free(entries[i].start);
        flat_fit_clear(&entries[i].fit);
    }
    flint_free(entries);
    return flat_report_finish(res, report, status);
}
