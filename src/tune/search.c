/* NLopt's quasi-Newton method, inside a box that follows it. The box keeps its trial steps away
 * from parameters so extreme that scoring them would take thousands of bits. */
#include "tune/search.h"

#include <math.h>
#include <string.h>

#include <nlopt.h>

#include "core/cancel.h"
#include "core/support.h"
#include "number/exact.h"

/* In the variables of the search: a factor e^4 on a positive parameter. */
static constexpr double BOX_RADIUS = 4.0;
static constexpr int MOST_ROUNDS = 60;
static constexpr int MOST_EVALUATIONS = 2000;
static constexpr int PARAMETER_DIGITS = 7;

/* A point with no score counts as this much worse than the best, so that the line search backs off.
 * An infinite value would end the round. */
static constexpr double PENALTY = 1e3;
/* A round that starts on a slope this steep is weighted down so far that it may stop early. */
static constexpr double STEEP = 1e3;
/* A round must gain this many tolerances to earn another: along a ridge towards a flat limit each
 * would end against its box, and gain next to nothing. */
static constexpr int LEAST_GAIN = 30;

typedef struct
{
    flat_optimum *best;
    const flat_criterion *criterion;
    const fmpq *y;
    const flat_range *ranges;
    bool in_balls;
    slong bits;                            /* where the next score in balls starts */
    double units[FLAT_MAX_PARAMETERS + 1]; /* of the parameters that are searched as they are */
    double weight;                         /* tempers the first step of a round */
} search;

static double to_variable(const search *s, slong k, double theta)
{
    return s->ranges[k].low > 0 ? log(theta) : theta / s->units[k];
}

/* u holds the variables: one for each parameter that is no copy. */
static double objective(unsigned count, const double *u, double *slopes, void *context)
{
    search *s = context;
    double theta[FLAT_MAX_PARAMETERS + 1], gradient[FLAT_MAX_PARAMETERS + 1];
    for (slong k = 0, v = 0; k < s->criterion->count; k++)
        theta[k] = s->ranges[k].copy_of   ? theta[s->ranges[k].copy_of - 1]
                   : s->ranges[k].low > 0 ? exp(u[v++])
                                          : u[v++] * s->units[k];
    flat_score score = {.bits = s->bits};
    bool good =
        !flat_cancelled() && (s->in_balls ? flat_score_in_balls : flat_criterion_approx_score)(
                                 &score, slopes ? gradient : nullptr, s->criterion, s->y, theta);
    s->best->evaluations++;
    if (slopes)
        memset(slopes, 0, count * sizeof(double));
    if (!good)
        return isfinite(s->best->score.value) ? s->weight * s->best->score.value + PENALTY
                                              : HUGE_VAL;
    s->bits = score.bits;
    s->best->most_bits = FLINT_MAX(s->best->most_bits, score.bits);
    if (score.value < s->best->score.value)
    {
        s->best->score = score;
        memcpy(s->best->theta, theta, (size_t) s->criterion->count * sizeof(double));
    }
    for (slong k = s->criterion->count - 1, v = count; slopes && k >= 0; k--)
        if (s->ranges[k].copy_of)
            gradient[s->ranges[k].copy_of - 1] += gradient[k];
        else
            slopes[--v] = s->weight * gradient[k] * (s->ranges[k].low > 0 ? theta[k] : s->units[k]);
    return s->weight * score.value;
}

/* One run from the best point so far. True if it may have been held back: by its box, or by its
 * weight. */
static bool run_round(search *s, double tolerance)
{
    double u[FLAT_MAX_PARAMETERS + 1], low[FLAT_MAX_PARAMETERS + 1], high[FLAT_MAX_PARAMETERS + 1];
    double centre[FLAT_MAX_PARAMETERS + 1], slopes[FLAT_MAX_PARAMETERS + 1], steepest = 1, value;
    unsigned count = 0;
    for (slong k = 0; k < s->criterion->count; k++)
        if (!s->ranges[k].copy_of)
        {
            double least = to_variable(s, k, s->ranges[k].low),
                   most = to_variable(s, k, s->ranges[k].high);
            centre[count] = u[count] =
                fmin(fmax(to_variable(s, k, s->best->theta[k]), least), most);
            low[count] = fmax(least, u[count] - BOX_RADIUS);
            high[count] = fmin(most, u[count] + BOX_RADIUS);
            count++;
        }
    s->weight = 1;
    if (!isfinite(objective(count, u, slopes, s)) || count == 0)
        return false;
    for (unsigned v = 0; v < count; v++)
        steepest = fmax(steepest, fabs(slopes[v]));
    s->weight = 1 / sqrt(steepest);
    nlopt_opt optimiser = nlopt_create(NLOPT_LD_SLSQP, count);
    nlopt_set_lower_bounds(optimiser, low);
    nlopt_set_upper_bounds(optimiser, high);
    nlopt_set_min_objective(optimiser, objective, s);
    nlopt_set_ftol_abs(optimiser, tolerance * s->weight);
    nlopt_set_maxeval(optimiser, (int) FLINT_MAX(MOST_EVALUATIONS - s->best->evaluations, 1));
    nlopt_optimize(optimiser, u, &value);
    nlopt_destroy(optimiser);
    bool held = steepest > STEEP;
    for (unsigned v = 0; v < count; v++)
        held |= fabs(u[v] - centre[v]) > 0.999 * BOX_RADIUS;
    return held;
}

void flat_approx_search(flat_optimum *res, const flat_criterion *criterion, const fmpq *y,
                        const flat_range *ranges, double tolerance, bool in_balls)
{
    search s = {res, criterion, y, ranges, in_balls};
    res->score.value = INFINITY;
    for (slong k = 0; k < criterion->count; k++)
        s.units[k] =
            fmin(fmax(fabs(res->theta[k]), 1), ranges[k].high - ranges[k].low) / BOX_RADIUS;
    bool held = true;
    for (int round = 0; held && round < MOST_ROUNDS && res->evaluations < MOST_EVALUATIONS; round++)
    {
        double before = res->score.value;
        held = run_round(&s, tolerance) && before - res->score.value > LEAST_GAIN * tolerance;
    }
    res->unfinished = held || res->evaluations >= MOST_EVALUATIONS;
}

void flat_parameter_settle(fmpq_t res, double value)
{
    flat_number_shorten(res, value, PARAMETER_DIGITS);
}

char *flat_kernel_settled_text(const flat_kernel *kernel, const char *text, const double *theta)
{
    char *settled = flat_format("%s", text);
    fmpq_t exact;
    fmpq_init(exact);
    /* From the last, so that the places of the others hold. */
    for (slong k = kernel->parameter_count - 1; k >= 0; k--)
    {
        const flat_parameter *p = kernel->parameters + k;
        flat_parameter_settle(exact, theta[k]);
        char *number = flat_number_text(exact), *before = settled;
        settled = flat_format(theta[k] < 0 ? "%.*s(%s)%s" : "%.*s%s%s", (int) p->from, before,
                              number, before + p->to);
        flint_free(number);
        flint_free(before);
    }
    fmpq_clear(exact);
    return settled;
}

double flat_approx_spread(const flat_criterion *s, const fmpq *y, bool centred)
{
    double *data = flat_alloc(s->n, sizeof(double)), mean = 0, sum = 0;
    flat_criterion_approx_data(data, s, y);
    for (slong i = 0; centred && i < s->n; i++)
        mean += data[i] / (double) s->n;
    for (slong i = 0; i < s->n; i++)
        sum += (data[i] - mean) * (data[i] - mean);
    flint_free(data);
    return sum / (double) s->n;
}
