/* The report of the rates command. */
#include "commands/rates.h"

#include <math.h>

#include "commands/convergence.h"
#include "commands/spectrum.h"
#include "commands/sweep.h"
#include "core/call.h"
#include "core/driver.h"
#include "core/support.h"
#include "gp/low_rank/spectrum.h"
#include "kernel/syntax/tree.h"
#include "limit/expansion.h"
#include "limit/measure.h"

static constexpr int SWEEP_LENGTH = 5;
static constexpr int LONGEST_SWEEP = 13;
/* From here on a coarse limit costs little beside the full one. */
static constexpr int LEAST_BITS_FOR_A_PREVIEW = 300;

enum
{
    VALUES,
    ANGLES,
    MEASURES
};

/* What one eps shows. Errors are decimal logarithms, and NaN if they are too small to see. */
typedef struct
{
    flat_eigen spectrum;
    flat_array slopes;
    double errors[MEASURES];
    bool unknown; /* the error has no value */
} step;

typedef struct
{
    const flat_problem *problem;
    const flat_spectrum_options *options;
    flat_limit_source source;
    flat_report *report;
    flat_limit limit;
    bool has_limit;
    slong rank;          /* of the limit */
    slong reach;         /* the terms that it needs, or 0 for all */
    flat_error no_limit; /* why not */
    flat_list eps;       /* a lone eps has a companion at the end, which the report leaves out */
    slong shown, room;
    slong share[2]; /* the first of a shard's own eps, and the end of them */
    flat_block companion;
    step *steps;
    flat_eigen_goal goal;
} rates_job;

/* The nearest earlier eps that differs, or else the nearest later one. */
static slong neighbour(const flat_list *eps, slong index)
{
    slong other = index;
    while (other >= 0 && fmpq_equal(eps->values + other, eps->values + index))
        other--;
    if (other >= 0)
        return other;
    for (other = index; fmpq_equal(eps->values + other, eps->values + index);)
        other++;
    return other;
}

/* Thins the sweep to a shard's share, the two smallest eps for the verdict, and the neighbours that
 * give all these their slopes. */
static void keep_share(rates_job *job)
{
    slong first = flat_shard_start(&job->problem->shard, job->shown, false), last[2], kept = 0;
    slong end = flat_shard_start(&job->problem->shard, job->shown, true), shown = job->shown;
    bool *needed = flat_alloc(job->eps.count, sizeof(bool));
    flat_sweep_end(last, &job->eps);
    for (slong i = 0; i < job->eps.count; i++)
        if ((i >= first && i < end) || i == last[0] || i == last[1])
            needed[i] = needed[neighbour(&job->eps, i)] = true;
    job->share[0] = job->share[1] = job->shown = 0;
    for (slong i = 0; i < job->eps.count; i++)
        if (needed[i])
        {
            fmpq_swap(job->eps.values + kept++, job->eps.values + i);
            job->share[0] += i < first;
            job->share[1] += i < end;
            job->shown += i < shown;
        }
    while (job->eps.count > kept)
        fmpq_clear(job->eps.values + --job->eps.count);
    flint_free(needed);
}

static void drop_others(rates_job *job)
{
    flat_report *report = job->report;
    for (slong i = 0; i < report->count; i++)
        if (i < job->share[0] || i >= job->share[1])
            flat_block_truncate(report->results + i, 0);
        else
            report->results[i - job->share[0]] = report->results[i];
    report->count = job->share[1] - job->share[0];
}

static flat_block *block_of(rates_job *job, slong index)
{
    return index < job->shown ? job->report->results + index : &job->companion;
}

static void choose_eps(rates_job *job)
{
    const flat_list *given = &job->problem->eps;
    for (slong i = 0; i < given->count; i++)
        if (!fmpq_is_zero(given->values + i))
            flat_list_append(&job->eps, given->values + i);
    if (given->count == 0 || (job->eps.count == 0 && !job->has_limit))
        flat_sweep_choose(&job->eps, job->problem, job->has_limit ? job->limit.rate : 1,
                          SWEEP_LENGTH);
    job->shown = job->eps.count;
    if (job->shown > 0)
        flat_sweep_add_companion(&job->eps);
    if (job->shown > 0 && job->problem->shard.count)
        keep_share(job);
    job->room = FLINT_MAX(job->eps.count, LONGEST_SWEEP);
    job->steps = flat_alloc(job->room, sizeof(step));
    for (slong i = 0; i < job->room; i++)
        flat_eigen_init(&job->steps[i].spectrum);
}

static flat_status enclose_spectrum(void *context, slong index, flat_error *err)
{
    rates_job *job = context;
    flat_eigen_goal goal = job->goal;
    goal.rank = job->rank;
    return flat_spectrum_leading(&job->steps[index].spectrum, job->problem, job->eps.values + index,
                                 &goal, job->options->count, err);
}

static flat_status find_limit(rates_job *job, const flat_eigen_goal *goal, flat_error *err)
{
    slong count = job->reach;
    flat_status status =
        !job->has_limit ? FLAT_OK
        : count         ? flat_limit_leading(&job->limit, job->problem, goal, count, &job->no_limit)
                        : FLAT_DECLINED;
    if (status == FLAT_DECLINED)
        status = job->source(&job->limit, job->problem, goal, &job->no_limit);
    job->has_limit &= status == FLAT_OK;
    if (status == FLAT_OK || status == FLAT_NO_ANSWER || status == FLAT_EXHAUSTED)
        return FLAT_OK;
    return FLAT_FAIL(err, status, "%s", job->no_limit.message);
}

static flat_status enclose_limit_or_spectrum(void *context, slong index, flat_error *err)
{
    rates_job *job = context;
    return index ? enclose_spectrum(job, index - 1, err) : find_limit(job, &job->goal, err);
}

/* A measured group is compared with as many terms, even where it goes on beyond the count. */
static flat_status cover_groups(rates_job *job, flat_error *err)
{
    for (slong i = 0; job->reach > 0 && i < job->eps.count; i++)
        job->reach = FLINT_MAX(job->reach, job->steps[i].spectrum.n);
    return job->reach > job->limit.terms.n ? find_limit(job, &job->goal, err) : FLAT_OK;
}

/* The sweep is chosen by the limit's rate. If a coarse limit gives that, the full one can run
 * beside the spectra. One from series would cost as much again. */
static flat_status enclose_all(rates_job *job, flat_error *err)
{
    const flat_problem *problem = job->problem;
    flat_traits traits = flat_kernel_traits(problem->kernel, problem->points->dim);
    bool preview = job->goal.bits >= LEAST_BITS_FOR_A_PREVIEW && problem->eps.count == 0 &&
                   traits.nonsingular && !traits.composed;
    flat_status status = FLAT_OK;
    if (!preview)
        status = find_limit(job, &job->goal, err);
    else if (!job->steps)
        status = find_limit(job, &(flat_eigen_goal){16, 1}, err);
    if (status != FLAT_OK)
        return status;
    job->rank = 0;
    for (slong i = 0; job->has_limit && i < job->limit.terms.n; i++)
        job->rank += !arb_is_zero(job->limit.terms.values + i);
    if (!job->steps)
        choose_eps(job);
    status = flat_sweep(preview ? enclose_limit_or_spectrum : enclose_spectrum, job,
                        job->eps.count + preview, problem, err);
    return status == FLAT_OK ? cover_groups(job, err) : status;
}

static flat_status fill_result(rates_job *job, slong index, slong *missing, flat_error *err)
{
    flat_block *block = block_of(job, index);
    step *s = job->steps + index;
    const flat_eigen shown = flat_spectrum_shown(&s->spectrum, job->options), *e = &shown;
    const fmpq *eps = job->eps.values + index;
    slong other = neighbour(&job->eps, index), prec = job->goal.bits + 64;
    flat_array each = {}, worst = {};
    const flat_field *errors[MEASURES] = {nullptr};
    flat_status status = FLAT_OK;
    _arb_vec_set(
        flat_block_vector(block, "eigenvalues", FLAT_SIGNIFICANT, "eigenvalue", e->n)->balls,
        e->values, e->n);
    flat_measure_slopes(&s->slopes, e, eps, &job->steps[other].spectrum, job->eps.values + other,
                        prec);
    flat_array_set(&each, &s->slopes);
    flat_block_array(block, "slopes", FLAT_PLACES, "eigenvalue", nullptr, &each);
    if (job->has_limit)
    {
        flat_measure_values(&each, &worst, &job->limit, e, eps, prec);
        s->unknown = worst.absent[0];
        flat_block_array(block, "scaled", FLAT_SIGNIFICANT, "eigenvalue", nullptr, &each);
        errors[VALUES] = flat_block_array(block, "error", FLAT_DEVIATION, nullptr, nullptr, &worst);
    }
    if (job->has_limit && job->goal.vectors)
    {
        flat_measure_angles(&each, &worst, &job->limit, &s->spectrum, e->n, prec);
        flat_block_array(block, "angles", FLAT_DEVIATION, "eigenvalue", nullptr, &each);
        errors[ANGLES] = flat_block_array(block, "angle", FLAT_DEVIATION, nullptr, nullptr, &worst);
    }
    flat_array_clear(&each);
    flat_array_clear(&worst);
    if (job->options->compare_double && index < job->shown)
        status = flat_block_compare_double(block, job->problem, eps, e, err);
    if (job->goal.vectors)
        flat_block_eigenvectors(block, &s->spectrum, e->n);
    if (status == FLAT_OK)
        status = flat_block_prove(
            block, &(flat_rounding){job->problem->digits, e->zero_digits, e->zero_digits > 0},
            missing);
    for (int k = 0; k < MEASURES && errors[k]; k++)
        s->errors[k] = flat_field_approx_log10(errors[k], 0);
    return status;
}

/* From the largest order down to the last that one of the first `shown` terms has. Positive terms
 * come in that order, and negative ones in reverse. */
static void fill_group_sizes(flat_block *block, const flat_limit *limit, slong shown)
{
    slong top = 0, bottom = limit->terms.n - 1, count = 0, listed = 0, last = -1;
    slong *sizes = flat_alloc(limit->terms.n, sizeof(slong));
    while (top <= bottom)
    {
        bool above = arb_is_positive(limit->terms.values + top),
             below = arb_is_negative(limit->terms.values + bottom);
        if (!above && !below)
            break;
        slong next =
            above && (!below || flat_limit_compare(limit, top, bottom) <= 0) ? top++ : bottom--;
        count += last < 0 || flat_limit_compare(limit, last, next) != 0;
        sizes[count - 1]++;
        listed = next < shown ? count : listed;
        last = next;
    }
    flat_field *field = flat_block_vector(block, "group_sizes", FLAT_COUNT, "order", listed);
    for (slong i = 0; i < listed; i++)
        flat_field_set_count(field, i, sizes[i]);
    flint_free(sizes);
}

bool flat_block_exponents(flat_block *block, const flat_limit *limit)
{
    slong n = limit->terms.n;
    bool logarithmic = false;
    flat_field *exponents = flat_block_vector(block, "exponents", FLAT_EXACT, "eigenvalue", n);
    for (slong i = 0; i < n; i++)
    {
        flat_field_set_exponent(
            exponents, i, arb_is_zero(limit->terms.values + i) ? nullptr : limit->exponents + i);
        logarithmic |= limit->logs[i] > 0;
    }
    flat_field *logs =
        logarithmic ? flat_block_vector(block, "log_powers", FLAT_COUNT, "eigenvalue", n) : nullptr;
    for (slong i = 0; logs && i < n; i++)
        flat_field_set_count(logs, i, limit->logs[i]);
    return logarithmic;
}

/* Whether the sites are unisolvent is a matter of all the eigenvalues. */
static void fill_limit(flat_block *block, const flat_limit *whole, slong count)
{
    flat_limit shown = *whole, *limit = &shown;
    slong n = shown.terms.n = count ? count : whole->terms.n;
    fmpq regularity = {limit->regularity, 1};
    flat_block_words(block, "method", "computed");
    flat_field *field = flat_block_scalar(block, "regularity", FLAT_EXACT);
    if (limit->regularity < 0)
        flat_field_set_absent(field, 0);
    else
        flat_field_set_exponent(field, 0, limit->regularity ? &regularity : nullptr);
    if (count == 0)
        flat_block_words(block, "sites", "%s",
                         limit->regularity < 0 ? ""
                         : limit->unisolvent   ? "unisolvent"
                                               : "not unisolvent");
    fill_group_sizes(block, whole, n);
    if (flat_block_exponents(block, limit))
        flat_block_note(block, "Each order is eps^exponent times log(1/eps)^log_power.");
    _arb_vec_set(flat_block_vector(block, "coefficients", FLAT_SIGNIFICANT, "eigenvalue", n)->balls,
                 limit->terms.values, n);
    if (limit->terms.group)
        flat_block_eigenvectors(block, &whole->terms, n);
    flat_block_assumptions(block, flat_limit_assumptions(limit));
}

static flat_status try_rates(void *context, slong bits, slong *missing, flat_error *err)
{
    rates_job *job = context;
    job->goal.bits = bits;
    flat_status status = enclose_all(job, err);
    if (status != FLAT_OK)
        return status;
    flat_report_free(job->report);
    flat_block_truncate(&job->companion, 0);
    job->report = flat_report_start("rates", job->problem->p, job->problem,
                                    &(flat_list){job->eps.values, job->shown});
    if (job->has_limit)
        fill_limit(&job->report->limit, &job->limit, job->options->count);
    status = flat_block_prove(&job->report->limit, &(flat_rounding){.digits = job->goal.digits},
                              missing);
    for (slong i = 0; i < job->eps.count && status == FLAT_OK; i++)
        status = fill_result(job, i, missing, err);
    return status;
}

static flat_verdict judge(rates_job *job)
{
    flat_block *summary = &job->report->summary;
    flat_verdict verdict = FLAT_CONFIRMED;
    double rate = job->limit.rate;
    bool unknown = false;
    slong last[2];
    flat_sweep_end(last, &job->eps);
    flat_field_set_rate(flat_block_scalar(summary, "predicted_error", FLAT_WORDS), 0, rate);
    for (int angles = 0; angles <= job->goal.vectors; angles++)
    {
        flat_error_pair pair = {};
        for (int k = 0; k < 2; k++)
        {
            pair.eps[k] = flat_approx_decades(job->eps.values + last[k]);
            pair.error[k] = job->steps[last[k]].errors[angles ? ANGLES : VALUES];
            pair.unknown |= !angles && job->steps[last[k]].unknown;
        }
        flat_verdict found = flat_judge(&pair, rate, job->problem->eps.count == 0);
        verdict = FLINT_MAX(verdict, found);
        unknown |= pair.unknown;
        flat_field_set_unproved(
            flat_block_scalar(summary, angles ? "observed_angle_order" : "observed_order",
                              FLAT_UNPROVED),
            0, flat_observed_order(&pair, rate), 3);
    }
    flat_block_words(summary, "verdict", "%s", flat_verdict_text(verdict));
    job->report->failed = verdict != FLAT_CONFIRMED;
    if (unknown)
        flat_report_note(job->report,
                         "An error is left empty where an eigenvalue could not be told from zero, "
                         "or its order vanishes at that eps. Use other values of eps.");
    else
        flat_report_explain_verdict(job->report, verdict);
    return verdict;
}

/* The slopes at the smallest eps, to the nearest hundredth. */
static void report_measured(rates_job *job)
{
    flat_report *report = job->report;
    slong last[2];
    flat_sweep_end(last, &job->eps);
    const step *s = job->steps + last[1];
    const flat_array *slopes = &s->slopes;
    fmpq_t rounded;
    fmpq_init(rounded);
    flat_block_words(&report->limit, "method", "measured");
    flat_field *exponents =
        flat_block_vector(&report->limit, "exponents", FLAT_UNPROVED, "eigenvalue", slopes->rows);
    for (slong i = 0; i < slopes->rows; i++)
    {
        double slope = arf_get_d(arb_midref(slopes->balls + i), ARF_RND_NEAR);
        fmpq_set_si(rounded, isfinite(slope) ? (slong) round(100 * slope) : 0, 100);
        flat_field_set_exponent(exponents, i, isfinite(slope) ? rounded : nullptr);
        if (!isfinite(slope) && !arb_is_zero(s->spectrum.values + i))
            flat_field_set_absent(exponents, i);
    }
    fmpq_clear(rounded);
    flat_block_words(&report->summary, "verdict", "none");
    flat_report_note(
        report,
        "Not proved: the exponents are measured, as the slopes at the smallest eps. No "
        "formula for the limit applies: %s.",
        job->no_limit.message);
}

/* A term with a small weight can hide the limit for many more decades. */
static void deepen(rates_job *job)
{
    flat_sweep_extend(&job->eps, job->limit.rate, WORD(4) << (job->eps.count - SWEEP_LENGTH));
    flat_sweep_extend(&job->eps, job->limit.rate, 1);
    job->shown = job->eps.count;
}

flat_status flat_rates_against(flat_report **res, const flat_problem *problem,
                               const flat_spectrum_options *options, flat_limit_source source,
                               flat_error *err)
{
    *res = nullptr;
    flat_status status = flat_spectrum_check(problem, options, true, err);
    bool swept = false;
    for (slong i = 0; i < problem->eps.count; i++)
        swept |= !fmpq_is_zero(problem->eps.values + i);
    if (status == FLAT_OK && problem->shard.count && !swept)
        status = FLAT_FAIL(err, FLAT_INPUT, "rates can share out only a sweep that --eps gives");
    if (status != FLAT_OK)
        return status;
    rates_job job = {.problem = problem,
                     .options = options,
                     .source = source,
                     .has_limit = true,
                     .reach = options->count,
                     .goal = {0, problem->digits, options->vectors}};
    double sweep = (double) problem->eps.count + SWEEP_LENGTH;
    double cells = sweep * flat_spectrum_cells(problem, options) * (options->vectors ? 1 : 4);
    /* Deviations down to 10^-digits carry three digits of their own. */
    slong digits = FLINT_MAX(problem->digits + 3, options->compare_double ? 24 : 0);
    flat_limit_init(&job.limit);
    while ((status = flat_climb(try_rates, &job, flat_rounding_bits(digits, cells), 3 * cells,
                                err)) == FLAT_OK &&
           job.has_limit && job.shown > 0 && judge(&job) != FLAT_CONFIRMED &&
           problem->eps.count == 0 && job.eps.count < LONGEST_SWEEP)
        deepen(&job);
    if (status == FLAT_OK)
    {
        job.report->brief = job.shown > problem->eps.count;
        if (!job.has_limit)
            report_measured(&job);
        if (problem->shard.count)
            drop_others(&job);
    }
    for (slong i = 0; i < job.room; i++)
    {
        flat_eigen_clear(&job.steps[i].spectrum);
        flat_array_clear(&job.steps[i].slopes);
    }
    flint_free(job.steps);
    flat_block_truncate(&job.companion, 0);
    flat_list_clear(&job.eps);
    flat_limit_clear(&job.limit);
    return flat_report_finish(res, job.report, status);
}

flat_status flat_rates(flat_report **res, const flat_problem *problem,
                       const flat_spectrum_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, options);
    return flat_rates_against(res, problem, options, flat_limit_enclose, err);
}
