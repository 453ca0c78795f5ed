/* The report of the theorem command. */
#include "commands/theorem.h"

#include <math.h>

#include "core/call.h"
#include "core/driver.h"
#include "core/support.h"

#include "commands/convergence.h"
#include "commands/regress.h"

/* A sweep grows by this many eps at a time, whatever the number of threads. */
static constexpr int BATCH = 4;
static constexpr int LONGEST_SWEEP = 48;
static constexpr int LONGEST_LOGARITHMIC_SWEEP = 12;
static constexpr int MOST_DECADES_UPWARD = 3;
/* Digits lost to the amplitude from which on a sweep takes few, long steps. */
static constexpr int DEAR_DIGITS = 300;
/* A chosen sweep goes on until the error is this small, or a hundredth of the tolerance. */
static constexpr int FINAL_DECADES = 10;
static constexpr int USUAL_DECADES = 24;

/* Halton points in the box around the data, unless the caller gives others. */
static constexpr int USUAL_TARGETS = 15;

enum
{
    MEAN,
    VARIANCE,
    SMOOTHER,
    WORST,
    ERRORS
};

/* What one eps shows. Errors are decimal logarithms, and NaN if they are too small to see. */
typedef struct
{
    flat_block block;
    double errors[ERRORS];
    bool near; /* the worst is within the tolerance */
    bool doubles_fail;
} step;

/* The study of one p. */
typedef struct
{
    flat_problem problem;
    const flat_observations *o;
    const flat_points *at;
    void (*alter)(flat_snapshot *limit);
    const fmpq *near; /* the tolerance */
    double tolerance; /* its decimal logarithm */
    slong bits;

    flat_snapshot limit;
    flat_description description;
    flat_assumptions assumptions;
    double rate;

    flat_list eps;
    step *steps;
    slong measured;
} study;

/* Initialises *p and *targets in any case. */
static flat_status take_snapshot(flat_snapshot *res, flat_posterior **p, flat_targets **targets,
                                 const study *s, const fmpq_t eps, flat_error *err)
{
    *targets = nullptr;
    flat_status status = flat_posterior_open(p, &s->problem, s->o, eps, err);
    if (status != FLAT_OK)
        return status;
    flat_posterior_expect(*p, (flat_demand){.targets = s->at->count, .inverse = true});
    status = flat_posterior_plan(*p, nullptr, err);
    if (status == FLAT_OK)
        status = flat_targets_new(targets, *p, flat_values_at(s->at), err);
    return status == FLAT_OK ? flat_snapshot_enclose(res, *p, *targets, s->bits, err) : status;
}

static flat_status add_errors(step *res, const study *s, const flat_snapshot *here,
                              const fmpq_t eps)
{
    static const char *const names[ERRORS] = {"mean_error", "variance_error", "smoother_error",
                                              "error"};
    const flat_moment *const ours[] = {&here->prediction.mean, &here->prediction.variance,
                                       &here->smoother};
    const flat_moment *const limits[] = {&s->limit.prediction.mean, &s->limit.prediction.variance,
                                         &s->limit.smoother};
    flat_field *fields[ERRORS];
    slong prec = s->bits + 32, missing;
    arb_t tolerance;
    for (int k = 0; k < ERRORS; k++)
        fields[k] = flat_block_scalar(&res->block, names[k], FLAT_DEVIATION);
    for (int k = 0; k < WORST; k++)
    {
        flat_distance(fields[k]->balls, ours[k]->values.balls, limits[k], eps, prec);
        arb_max(fields[WORST]->balls, fields[WORST]->balls, fields[k]->balls, prec);
    }
    arb_init(tolerance);
    arb_set_fmpq(tolerance, s->near, prec);
    res->near = arb_le(fields[WORST]->balls, tolerance);
    arb_clear(tolerance);
    flat_status status =
        flat_block_prove(&res->block, &(flat_rounding){.digits = s->problem.digits}, &missing);
    for (int k = 0; k < ERRORS; k++)
        res->errors[k] = flat_field_approx_log10(fields[k], 0);
    return status;
}

/* Returns it, or NaN if there are no means. */
static double add_double_distance(flat_block *block, const char *name, const flat_array *means,
                                  const flat_moment *truth, const fmpq_t eps)
{
    arb_t distance;
    arb_init(distance);
    if (means->balls)
        flat_distance(distance, means->balls, truth, eps, 128);
    double size = means->balls ? arf_get_d(arb_midref(distance), ARF_RND_NEAR) : NAN;
    flat_field_set_unproved(flat_block_scalar(block, name, FLAT_UNPROVED), 0, size, 2);
    arb_clear(distance);
    return size;
}

static flat_status measure(void *context, slong offset, flat_error *err)
{
    study *s = context;
    const fmpq *eps = s->eps.values + s->measured + offset;
    step *res = s->steps + s->measured + offset;
    flat_snapshot here = {};
    flat_array means = {};
    flat_posterior *p;
    flat_targets *targets;
    flat_field_set_exponent(flat_block_scalar(&res->block, "p", FLAT_EXACT), 0, s->problem.p);
    flat_block_exact(&res->block, "eps", eps);
    flat_status status = take_snapshot(&here, &p, &targets, s, eps, err);
    if (status == FLAT_OK)
        status = add_errors(res, s, &here, eps);
    flat_functionals at = flat_values_at(s->at);
    if (status == FLAT_OK)
        status = flat_approx_means(&means, p, &at, false, err);
    add_double_distance(&res->block, "double_distance", &means, &s->limit.prediction.mean, eps);
    double error =
        add_double_distance(&res->block, "double_error", &means, &here.prediction.mean, eps);
    /* Doubles have failed once their own error hides the distance to the limit. */
    res->doubles_fail =
        isnan(error) || log10(error) > fmin(fmax(res->errors[MEAN], s->tolerance), -1);
    flat_array_clear(&means);
    flat_snapshot_clear(&here);
    flat_targets_free(targets);
    flat_posterior_free(p);
    return status;
}

static flat_status measure_new(study *s, flat_error *err)
{
    for (slong i = s->measured; i < s->eps.count; i++)
    {
        s->steps = flat_grow(s->steps, i, sizeof(step));
        s->steps[i] = (step){};
    }
    flat_status status = flat_sweep(measure, s, s->eps.count - s->measured, &s->problem, err);
    s->measured = s->eps.count;
    return status;
}

static void sort_by_eps(study *s)
{
    for (slong i = 1; i < s->eps.count; i++)
        for (slong j = i; j > 0 && fmpq_cmp(s->eps.values + j - 1, s->eps.values + j) < 0; j--)
        {
            step moved = s->steps[j];
            s->steps[j] = s->steps[j - 1];
            s->steps[j - 1] = moved;
            fmpq_swap(s->eps.values + j - 1, s->eps.values + j);
        }
}

/* Leaves in pair the largest of the three errors. */
static flat_verdict judge(flat_error_pair *pair, const study *s)
{
    flat_verdict verdict = FLAT_CONFIRMED;
    slong last[2];
    flat_sweep_end(last, &s->eps);
    pair->unknown = false;
    for (int k = 0; k < ERRORS; k++)
    {
        for (int i = 0; i < 2; i++)
        {
            pair->eps[i] = flat_approx_decades(s->eps.values + last[i]);
            pair->error[i] = s->steps[last[i]].errors[k];
        }
        flat_verdict found = flat_judge(pair, s->rate, s->problem.eps.count == 0);
        verdict = FLINT_MAX(verdict, found);
    }
    return verdict;
}

/* How many steps to take at a time. Until the error is below 1 they only cost time, and with a
 * large p each is dear. */
static slong choose_stride(const study *s, const flat_error_pair *pair, double enough)
{
    if (!(pair->error[1] < pair->error[0] - 0.3))
        return 1 + s->eps.count / 8;
    double remaining = pair->error[1] - (pair->error[1] > BATCH ? -1 : enough);
    bool dear = fmpq_get_d(s->problem.p) * -pair->eps[1] > DEAR_DIGITS;
    return pair->error[1] > BATCH || dear
               ? (slong) fmax(ceil(remaining / fmax(s->rate, 1) / BATCH), 1)
               : 1;
}

/* Goes down until the limit is plain to see, and up until doubles still work. */
static flat_status run_chosen_sweep(study *s, flat_error *err)
{
    slong longest = s->rate > 0 ? LONGEST_SWEEP : LONGEST_LOGARITHMIC_SWEEP;
    double enough = s->rate > 0 ? fmin(s->tolerance - 2, -FINAL_DECADES) : 0;
    flat_error_pair pair;
    flat_sweep_choose(&s->eps, &s->problem, s->rate, BATCH);
    flat_status status = measure_new(s, err);
    while (status == FLAT_OK && s->eps.count < longest &&
           (judge(&pair, s) != FLAT_CONFIRMED || pair.error[1] > enough))
    {
        slong stride = choose_stride(s, &pair, enough);
        for (int i = 0; i < BATCH; i++)
            flat_sweep_extend(&s->eps, s->rate, stride);
        status = measure_new(s, err);
    }
    for (int i = 0; i < MOST_DECADES_UPWARD && status == FLAT_OK && s->steps[0].doubles_fail; i++)
    {
        fmpq_t larger;
        fmpq_init(larger);
        fmpq_mul_si(larger, s->eps.values, 10);
        flat_list_append(&s->eps, larger);
        fmpq_clear(larger);
        status = measure_new(s, err);
        sort_by_eps(s);
    }
    return status;
}

static flat_status run_given_sweep(study *s, flat_error *err)
{
    for (slong i = 0; i < s->problem.eps.count; i++)
        flat_list_append(&s->eps, s->problem.eps.values + i);
    flat_sweep_add_companion(&s->eps);
    flat_status status = measure_new(s, err);
    sort_by_eps(s);
    return status;
}

static void forget_sweep(study *s)
{
    for (slong i = 0; i < s->measured; i++)
        flat_block_truncate(&s->steps[i].block, 0);
    flint_free(s->steps);
    flat_list_clear(&s->eps);
    s->steps = nullptr;
    s->measured = 0;
}

static flat_status try_study(void *context, slong bits, slong *missing, flat_error *err)
{
    study *s = context;
    const fmpq zero = {0, 1};
    flat_posterior *p;
    flat_targets *targets;
    forget_sweep(s);
    s->bits = bits;
    *missing = 0;
    flat_status status = take_snapshot(&s->limit, &p, &targets, s, &zero, err);
    if (status == FLAT_OK)
    {
        s->rate = flat_posterior_rate(p, targets);
        s->assumptions = p->assumptions;
        status = flat_posterior_describe(&s->description, p);
    }
    flat_targets_free(targets);
    flat_posterior_free(p);
    if (status != FLAT_OK)
        return status;
    if (s->alter)
        s->alter(&s->limit);
    return s->problem.eps.count ? run_given_sweep(s, err) : run_chosen_sweep(s, err);
}

/* The summary has a row for each p. */
enum
{
    P,
    REGIME,
    PREDICTED,
    OBSERVED,
    NEAR_FROM,
    DOUBLES_FAIL,
    VERDICT,
    COLUMNS
};

static void set_eps(flat_field *field, slong row, const study *s, slong index)
{
    if (index < s->eps.count)
        flat_field_set_exact(field, row, s->eps.values + index);
    else
        flat_field_set_absent(field, row);
}

static flat_verdict summarise(flat_field **columns, slong row, const study *s)
{
    flat_error_pair pair;
    flat_verdict verdict = judge(&pair, s);
    slong near = s->eps.count, failing = 0;
    while (near > 0 && s->steps[near - 1].near)
        near--;
    while (failing < s->eps.count && !s->steps[failing].doubles_fail)
        failing++;

    flat_field_set_exponent(columns[P], row, s->problem.p);
    flat_field_set_words(columns[REGIME], row, s->description.regime);
    flat_field_set_rate(columns[PREDICTED], row, s->rate);
    flat_field_set_unproved(columns[OBSERVED], row, flat_observed_order(&pair, s->rate), 3);
    set_eps(columns[NEAR_FROM], row, s, near);
    set_eps(columns[DOUBLES_FAIL], row, s, failing);
    flat_field_set_words(columns[VERDICT], row, flat_verdict_text(verdict));

    return verdict;
}

static void move_results(flat_report *report, study *s)
{
    slong first = report->count;
    flat_report_resize(report, first + s->measured);
    for (slong i = 0; i < s->measured; i++)
    {
        report->results[first + i] = s->steps[i].block;
        s->steps[i].block = (flat_block){};
    }
}

static flat_status study_all(flat_report *report, study *s, const flat_list *p, flat_error *err)
{
    static const char *const names[COLUMNS] = {"p_values",         "regimes",
                                               "predicted_errors", "observed_orders",
                                               "near_from_eps",    "doubles_fail_at_eps",
                                               "verdicts"};
    static const flat_kind kinds[COLUMNS] = {FLAT_EXACT, FLAT_WORDS,    FLAT_WORDS, FLAT_UNPROVED,
                                             FLAT_EXACT, FLAT_UNPROVED, FLAT_WORDS};
    flat_field *columns[COLUMNS];
    for (int k = 0; k < COLUMNS; k++)
        columns[k] = flat_block_vector(&report->summary, names[k], kinds[k], "p", p->count);
    flat_verdict verdict = FLAT_CONFIRMED;
    flat_status status = FLAT_OK;
    /* Errors carry three digits, so more than these serve only an error that is tiny. */
    slong bits = flat_rounding_bits(FLINT_MIN(s->problem.digits, USUAL_DECADES) + 3, 64);
    for (slong i = 0; i < p->count && status == FLAT_OK; i++)
    {
        *s->problem.p = p->values[i];
        status = flat_problem_check(&s->problem, false, err);
        if (status == FLAT_OK)
            status = flat_climb(try_study, s, bits, 0, err);
        if (status != FLAT_OK)
            break;
        flat_verdict found = summarise(columns, i, s);
        verdict = FLINT_MAX(verdict, found);
        flat_block_explain_orders(&s->steps->block, &s->limit.prediction);
        flat_block_explain_assumptions(&s->steps->block, s->assumptions);
        move_results(report, s);
        flat_report_explain_verdict(report, found);
    }
    flat_block_words(&report->summary, "verdict", "%s", flat_verdict_text(verdict));
    report->failed = verdict != FLAT_CONFIRMED;
    return status;
}

flat_status flat_theorem_against(flat_report **res, const flat_problem *problem,
                                 const flat_data *data, const flat_list *p, const fmpq *tolerance,
                                 void (*alter)(flat_snapshot *limit), flat_error *err)
{
    const fmpq usual = {1, 1000000};
    *res = nullptr;
    tolerance = tolerance ? tolerance : &usual;
    flat_status status = flat_problem_check(problem, false, err);
    if (status == FLAT_OK && (p->count == 0 || fmpq_sgn(tolerance) <= 0))
        status = FLAT_FAIL(err, FLAT_INPUT, "theorem needs a p, and a positive tolerance");
    if (status != FLAT_OK)
        return status;

    flat_points between = {};
    flat_observations o;
    char *design = flat_format("halton(%d, dim=%ld)", USUAL_TARGETS, problem->points->dim);
    flat_points_fill_box(&between, design, problem->points);
    study s = {.problem = *problem,
               .o = &o,
               .at = data->at ? data->at : &between,
               .alter = alter,
               .near = tolerance,
               .tolerance = flat_approx_decades(tolerance)};
    s.problem.digits = FLINT_MAX(problem->digits, (slong) fmax(4 - s.tolerance, FINAL_DECADES + 2));
    flat_report *report = flat_report_start("theorem", nullptr, problem, &(flat_list){});
    status = flat_observations_init(&o, problem, data, err);
    if (status == FLAT_OK)
        status = flat_check_targets(problem, flat_values_at(s.at), err);
    if (status == FLAT_OK)
        status = flat_report_data(report, &o, s.at, problem->digits, err);
    if (status == FLAT_OK)
    {
        flat_block_exact(&report->settings, "tolerance", tolerance);
        slong first = flat_shard_start(&problem->shard, p->count, false);
        slong count = flat_shard_start(&problem->shard, p->count, true) - first;
        status = study_all(report, &s, &(flat_list){p->values + first, count}, err);
        flat_report_note(report,
                         "Not proved: the observed orders, which come from the last two eps, "
                         "and all that concerns doubles, which comes from LAPACK.");
    }
    forget_sweep(&s);
    flat_snapshot_clear(&s.limit);
    flat_description_clear(&s.description);
    flat_observations_clear(&o);
    flat_points_clear(&between);
    flint_free(design);
    return flat_report_finish(res, report, status);
}

flat_status flat_theorem(flat_report **res, const flat_problem *problem, const flat_data *data,
                         const flat_list *p, const fmpq *tolerance, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, data, p);
    if (data->of)
        return FLAT_FAIL(err, FLAT_INPUT, "theorem compares values only");
    return flat_theorem_against(res, problem, data, p, tolerance, nullptr, err);
}
