/* One kernel's way from its start to a settled expression. */
#include "tune/fit.h"

#include <math.h>

#include "core/call.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/problem.h"
#include "points/points.h"
#include "tune/search.h"

static constexpr int USUAL_RESTARTS = 4;
static constexpr int MOST_ROWS_WITH_RESTARTS = 200;

/* How far the proved score may be from the search's before the search goes on in balls. */
static constexpr double AGREEMENT = 1e-2;

/* A parameter is at a bound if it is within this share of itself, or of a range that holds 0. */
static constexpr double NEAR_POSITIVE_BOUND = 1e-6;
static constexpr double NEAR_OTHER_BOUND = 1e-9;

static const fmpq one = {1, 1};

typedef struct
{
    flat_fit *fit;
    const char *text;
    const flat_data *data; /* as given */
    flat_settled settled;
    flat_status status;
    flat_error *err;
} fit_job;

flat_settled flat_fit_settled(const flat_fit *fit, const flat_problem *problem,
                              const flat_data *data, const flat_fit_options *options)
{
    flat_settled s = {*problem, *data, options};
    s.problem.kernel = fit->kernel;
    if (problem->eps.count == 0)
        s.problem.eps = (flat_list){(fmpq *) &one, 1};
    if (options->free_noise)
    {
        s.data.noise = fit->noise;
        s.data.noise_count = 1;
    }
    return s;
}

flat_status flat_fit_parse(flat_kernel **res, const char *text, const flat_problem *problem,
                           const flat_data *data, const flat_fit_options *options, flat_error *err)
{
    *res = nullptr;
    FLAT_REQUIRE_ITEMS(err, data->noise, data->noise_count);
    if (data->of)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "fit predicts values only; give the fitted kernel to regress");
    if (problem->eps.count > 1 || (data->y ? data->y->dim != 1 : !data->y_formula))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "fit takes at least one kernel, one eps and one column of y");
    if (options->restarts > FLAT_MAX_RESTARTS)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit is %d restarts", FLAT_MAX_RESTARTS);
    if (options->test_points &&
        (!problem->points || options->test_points->dim != problem->points->dim ||
         !options->test_y || (data->noise_count > 1 && !options->test_noise)))
        return FLAT_FAIL(err, FLAT_INPUT, "the test rows need the same columns as the data");
    flat_problem own = *problem;
    flat_status status = flat_kernel_parse_free(res, text, options->as_double, err);
    own.kernel = *res;
    if (status == FLAT_OK)
        status = own.observed ? flat_problem_check(&own, false, err)
                              : flat_problem_check_form(&own, false, err);
    if (status != FLAT_OK || flat_features_may_score(*res, own.points) ||
        flat_chain_may_score(*res, own.points))
        return status;
    status = flat_criterion_check_room(own.points->count, err);
    return status == FLAT_OK ? status
                             : FLAT_FAIL(err, status,
                                         "%s. Far more points fit with a half-integer Matern "
                                         "kernel on a line, or a smooth kernel with noise",
                                         err ? err->message : "");
}

void flat_distinct_init(flat_distinct *d, const flat_observations *o, const flat_points *points)
{
    slong count = 0;
    bool *seen = flat_alloc(o->n, sizeof(bool));
    d->rows = flat_alloc(points->count, sizeof(slong));
    for (slong row = 0; row < points->count; row++)
    {
        bool exact = fmpq_is_zero(o->noise + row), *met = seen + o->sites.of_row[row];
        if (!exact || !*met)
            d->rows[count++] = row;
        *met |= exact;
    }
    flat_points_select(&d->points, points, d->rows, count);
    flat_points y;
    flat_source_approx(&y, &o->y);
    flat_points_select(&d->y, &y, d->rows, count);
    flat_points_clear(&y);
    flat_points_select(&d->noise, &(flat_points){points->count, 1, o->noise}, d->rows, count);
    flint_free(seen);
}

void flat_distinct_clear(flat_distinct *d)
{
    flint_free(d->rows);
    flat_points_clear(&d->points);
    flat_points_clear(&d->y);
    flat_points_clear(&d->noise);
}

/* Rounds the optimum, and proves what there is to say of it. */
static flat_status settle(fit_job *job, const flat_criterion *c, const double *theta)
{
    flat_fit *fit = job->fit;
    bool as_double = job->settled.options->as_double;
    char *text = flat_kernel_settled_text(c->kernel, job->text, theta);
    flat_kernel_free(fit->kernel);
    flat_status status = flat_kernel_parse(&fit->kernel, text, as_double, job->err);
    flint_free(text);
    if (c->noise)
        fmpq_set(fit->noise, c->noise);
    else
        flat_parameter_settle(fit->noise, theta[c->count - 1]);
    if (!c->noise && as_double)
        flat_number_round_to_double(fit->noise, fit->noise, nullptr);
    job->settled.problem.kernel = fit->kernel;
    slong bits = flat_digits_to_bits(job->settled.problem.digits);
    return status == FLAT_OK ? flat_fit_validate(fit, &job->settled, bits, job->err) : status;
}

const flat_array *flat_fit_likelihood(const flat_fit *fit, bool profile)
{
    return profile && fit->profile_likelihood ? fit->profile_likelihood : &fit->likelihood.value;
}

/* NaN if there is none. */
static double proved_score(const flat_fit *fit, const flat_criterion *c)
{
    if (!c->loo)
        return -flat_array_approx(flat_fit_likelihood(fit, c->profile), 0);
    return flat_array_state(&fit->loo.mse, 0) == FLAT_ENCLOSED
               ? (double) c->n / 2 * M_LN2 * flat_ball_approx_log2(fit->loo.mse.balls)
               : NAN;
}

static void record_search(flat_fit *fit, const flat_criterion *c, const flat_optimum *optimum,
                          const flat_range *ranges)
{
    fit->evaluations = optimum->evaluations;
    fit->search_bits = optimum->most_bits;
    fit->unfinished = optimum->unfinished;
    fit->bounds = flat_alloc(c->count, sizeof(flat_bound));
    for (slong k = 0; k < c->count; k++)
    {
        double theta = optimum->theta[k], low = ranges[k].low, high = ranges[k].high;
        double margin = low > 0 ? NEAR_POSITIVE_BOUND * theta : NEAR_OTHER_BOUND * (high - low);
        bool upper = theta - low >= margin;
        if (!upper || high - theta < margin)
            fit->bounds[fit->bound_count++] =
                (flat_bound){k < c->kernel->parameter_count ? k + 1 : 0, upper, upper ? high : low};
    }
}

static flat_status search_and_settle(fit_job *job, const flat_criterion *c, const fmpq *y)
{
    const flat_fit_options *options = job->settled.options;
    flat_range ranges[FLAT_MAX_PARAMETERS + 1];
    flat_optimum optimum = {};
    double spread = flat_approx_spread(c, y, c->trend > 0),
           scatter = flat_approx_spread(c, y, true);
    if (c->count > 0 && !(spread > 1e-200 && spread < 1e200))
        return FLAT_FAIL(job->err, spread == 0 ? FLAT_NO_ANSWER : FLAT_LIMIT,
                         spread == 0 ? "y is constant, which leaves nothing to fit"
                                     : "y is beyond 10^(+-100) in size; rescale it");
    for (slong k = 0; k < c->kernel->parameter_count; k++)
        optimum.theta[k] = c->kernel->parameters[k].start;
    if (!c->noise)
        optimum.theta[c->count - 1] = job->data->noise_count && fmpq_sgn(job->data->noise) > 0
                                          ? fmpq_get_d(job->data->noise)
                                          : (scatter > 0 ? scatter : spread) / 10;
    flat_choose_ranges(ranges, c, y, optimum.theta);
    slong restarts = options->restarts >= 0           ? options->restarts
                     : c->n > MOST_ROWS_WITH_RESTARTS ? 0
                                                      : USUAL_RESTARTS;
    flat_approx_restarts(&optimum, c, y, ranges, c->count ? restarts : 0, options->seed, false);
    if (!isfinite(optimum.score.value) && !c->dense)
        return FLAT_FAIL(
            job->err, FLAT_LIMIT,
            "so many rows can be fitted only where the kernel has a low rank beside the "
            "noise; start \"%.200s\" at a longer length scale or with more noise, or use fewer "
            "rows",
            c->kernel->text);
    if (!isfinite(optimum.score.value))
        return FLAT_FAIL(
            job->err, FLAT_NO_ANSWER,
            "\"%.200s\" has no finite score at any start: it is not positive definite on "
            "these points, or not defined; change its start, or allow noise",
            c->kernel->text);
    flat_status status = settle(job, c, optimum.theta);
    /* The error of doubles is only estimated, and the proof shows if they misled the search. */
    if (status == FLAT_OK && c->dense &&
        !(fabs(proved_score(job->fit, c) - optimum.score.value) < AGREEMENT))
    {
        flat_approx_restarts(&optimum, c, y, ranges, 0, 0, true);
        status = settle(job, c, optimum.theta);
    }
    if (status == FLAT_OK && c->kernel->parameter_count > 0)
        flat_fit_find_limit(job->fit, &job->settled);
    record_search(job->fit, c, &optimum, ranges);
    return status;
}

static void run_fit(void *context)
{
    fit_job *job = context;
    const flat_settled *s = &job->settled;
    const flat_points *targets[] = {s->data.at, s->options->test_points};
    flat_observations o;
    flat_status status = flat_observations_init(&o, &s->problem, &s->data, job->err);
    for (int k = 0; k < 2 && status == FLAT_OK; k++)
        status = targets[k] ? flat_check_targets(&s->problem, flat_values_at(targets[k]), job->err)
                            : FLAT_OK;
    if (status == FLAT_OK && o.distinct_rows < o.trend.count + 2)
        status =
            FLAT_FAIL(job->err, FLAT_NO_ANSWER, "a fit needs at least %ld rows", o.trend.count + 2);
    if (status == FLAT_OK)
    {
        flat_distinct d;
        flat_distinct_init(&d, &o, s->problem.points);
        flat_criterion c = {s->problem.kernel,
                            &d.points,
                            s->problem.eps.values,
                            s->problem.p,
                            s->options->free_noise ? nullptr : d.noise.x,
                            s->data.trend,
                            s->options->loo,
                            s->options->profile && !s->options->loo && s->data.trend > 0};
        flat_criterion_init(&c);
        status = search_and_settle(job, &c, d.y.x);
        flat_criterion_clear(&c);
        flat_distinct_clear(&d);
    }
    flat_observations_clear(&o);
    job->status = status;
}

flat_fit_options flat_fit_defaults(const flat_fit_options *options, bool noise_is_given)
{
    flat_fit_options res = *options;
    if (!res.as_given && !res.free_noise && res.restarts == 0 && res.seed == 0)
    {
        res.free_noise = !noise_is_given;
        res.restarts = -1;
        res.seed = FLAT_USUAL_SEED;
    }
    res.as_given = true;
    return res;
}

flat_status flat_fit_kernel(flat_fit *res, const char *kernel, const flat_problem *problem,
                            const flat_data *data, const flat_fit_options *options, flat_error *err)
{
    FLAT_ENTER(err, res, kernel, problem, data, options);
    const flat_fit_options usual = flat_fit_defaults(options, data->noise_count > 0);
    options = &usual;
    flat_kernel *start;
    flat_fit_clear(res);
    /* Any free noise keeps all rows distinct. */
    fmpq_one(res->noise);
    fit_job job = {res, kernel, data, flat_fit_settled(res, problem, data, options), .err = err};
    job.status = flat_fit_parse(&start, kernel, problem, data, options, err);
    job.settled.problem.kernel = start;
    if (job.status == FLAT_OK)
        flat_parallel_team(run_fit, &job);
    flat_kernel_free(start);
    /* A cancelled search, or choice among limits, may seem to have ended. */
    return flat_cancelled() ? FLAT_CANCELLED : job.status;
}

void flat_fit_clear(flat_fit *fit)
{
    flat_kernel_free(fit->kernel);
    fmpq_clear(fit->noise);
    flat_likelihood_clear(&fit->likelihood);
    flat_array_clear(&fit->dof);
    flat_prediction_clear(&fit->prediction);
    flat_validation_clear(&fit->loo);
    flat_validation_clear(&fit->test);
    flat_preferred_limit_clear(&fit->limit);
    flint_free(fit->bounds);
    if (fit->profile_likelihood)
        flat_array_clear(fit->profile_likelihood);
    flint_free(fit->profile_likelihood);
    *fit = (flat_fit){};
}
