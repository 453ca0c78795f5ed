/* The score where doubles fail or a chain is cheaper, from the posterior. The radii say when the
 * bits suffice. */
#include <math.h>

#include "core/support.h"
#include "gp/gradient.h"
#include "gp/markov/process.h"
#include "tune/criterion.h"

/* Scores and slopes are wanted to 2^-WANTED_BITS. Those above LARGE are far from any optimum, and
 * their error may grow with them. */
static constexpr int WANTED_BITS = 30;
static constexpr double LARGE = 1e3;
static constexpr int LEAST_BITS = 112;
/* Scores in balls are smooth to their last bit, so a short step to one side gives a slope. */
#define STEP 0x1p-22
static constexpr int LEAST_CHAIN_ROWS = 1000;

typedef struct
{
    flat_score *score;
    double *gradient;
    const flat_criterion *c;
    const fmpq *y;
    const double *theta;
    bool value_only; /* of a likelihood, which then needs no weights */
    flat_posterior *posterior;
    slong prec;
    flat_array weights; /* a = P y */
    flat_left_out left_out;
} balls_job;

/* Returns the ball as a double. *missing rises to the bits that x times `unit` lacks, but no more
 * than doubles the precision. */
static double take(slong *missing, const arb_t x, double unit, slong prec)
{
    double value = arf_get_d(arb_midref(x), ARF_RND_NEAR);
    double error = mag_get_d(arb_radref(x)) * unit / fmax(fabs(value * unit) / LARGE, 1);
    double lacking = isfinite(value) && error < 1e300 ? log2(error) + WANTED_BITS : INFINITY;
    *missing = FLINT_MAX(*missing, (slong) fmin(fmax(lacking, 0), (double) prec));
    return value;
}

static flat_status find_gradient(balls_job *job, slong *missing)
{
    const flat_criterion *c = job->c;
    flat_objective objective = c->loo       ? FLAT_LOO_MSE
                               : c->profile ? FLAT_PROFILE_LOG_LIKELIHOOD
                                            : FLAT_LOG_LIKELIHOOD;
    flat_array slopes = {};
    flat_status status =
        flat_posterior_try_gradient(&slopes, job->posterior, objective, !c->noise, nullptr);
    for (slong k = 0; k < c->count && status == FLAT_OK; k++)
    {
        arb_ptr slope = slopes.balls + k;
        arb_mul_si(slope, slope, c->loo ? c->n : -2, job->prec);
        arb_mul_2exp_si(slope, slope, -1);
        if (c->loo)
            arb_div(slope, slope, job->left_out.mse.balls, job->prec);
        job->gradient[k] = take(missing, slope, fabs(job->theta[k]), job->prec);
    }
    flat_array_clear(&slopes);
    return status;
}

/* The scale is the mean of a_i y_i over the degrees of freedom, or of a_i^2 / P_ii over the rows.
 */
static void find_score(balls_job *job, const arb_t log_likelihood, slong *missing)
{
    const flat_criterion *c = job->c;
    arb_ptr sum = flat_balls_new(2), term = sum + 1;
    if (!job->value_only)
        flat_posterior_weights(&job->weights, job->posterior);
    if (c->loo)
        flat_posterior_try_leave_one_out(&job->left_out, job->posterior);
    for (slong i = 0; !job->value_only && i < c->n; i++)
    {
        if (c->loo)
            arb_mul(term, job->weights.balls + i, job->left_out.variance.balls + i, job->prec);
        else
            arb_set_fmpq(term, job->y + i, job->prec);
        arb_addmul(sum, term, job->weights.balls + i, job->prec);
    }
    job->score->scale = arf_get_d(arb_midref(sum), ARF_RND_NEAR) /
                        (double) (c->loo ? c->n : flat_criterion_freedom(c));
    if (c->loo)
        arb_log(sum, job->left_out.mse.balls, job->prec);
    else
        arb_mul_si(sum, log_likelihood, -2, job->prec);
    job->score->value = take(missing, sum, 1, job->prec) * (c->loo ? (double) c->n : 1) / 2;
    flat_balls_free(sum, 2);
}

static flat_status try_score(void *context, slong prec, slong *missing, flat_error *err)
{
    balls_job *job = context;
    flat_posterior *p = job->posterior;
    flat_likelihood likelihood = {};
    /* The plan says when to give up. Most scores end below the least N of any plan, and need none.
     */
    bool doubtful = job->prec && flat_accepts_zero(prec, flat_zero_digits(0, 0, nullptr, nullptr));
    flat_status status =
        doubtful && !p->zero_digits ? flat_posterior_plan(p, nullptr, err) : FLAT_OK;
    if (status == FLAT_OK && doubtful && flat_gives_up(prec, p->zero_digits))
        return FLAT_EXHAUSTED;
    if (status != FLAT_OK ||
        (status = flat_posterior_factor(p, job->prec = prec, missing, err)) != FLAT_OK)
        return status;
    if (job->c->profile)
        flat_posterior_try_profile(&likelihood.value, nullptr, p);
    else
        flat_posterior_try_likelihood(&likelihood, p);
    bool definite = flat_array_state(&likelihood.value, 0) != FLAT_ABSENT;
    if (definite)
        find_score(job, likelihood.value.balls, missing);
    if (definite && job->gradient && *missing == 0)
        status = find_gradient(job, missing);
    flat_likelihood_clear(&likelihood);
    return !definite ? FLAT_NO_ANSWER : *missing > 0 ? FLAT_UNDECIDED : status;
}

static bool run_job(balls_job job)
{
    const flat_criterion *c = job.c;
    const double *theta = job.theta;
    flat_kernel kernel = *c->kernel;
    flat_problem problem = {&kernel, c->points, .p = {*c->p}, .digits = WANTED_BITS / 3};
    flat_observations o;
    fmpq_t noise;
    fmpq_init(noise);
    kernel.values = theta;
    if (!c->noise)
        flat_number_from_double(noise, theta[c->count - 1], nullptr);
    flat_data data = {&(flat_points){c->n, 1, (fmpq *) job.y}, c->noise ? c->noise : noise,
                      c->noise ? c->n : 1, c->trend};
    flat_status status = flat_observations_init(&o, &problem, &data, nullptr);
    if (status == FLAT_OK)
        status = flat_posterior_open_by(&job.posterior, nullptr,
                                        c->by_chain ? &flat_markov_method : nullptr, &problem, &o,
                                        c->eps, nullptr);
    if (status == FLAT_OK)
    {
        static const slong no_site = -1;
        flat_posterior_expect(job.posterior,
                              job.value_only ? (flat_demand){.means_only = true, .sites = &no_site}
                                             : (flat_demand){.inverse = job.gradient});
        status = flat_climb(try_score, &job, FLINT_MAX(job.score->bits, LEAST_BITS),
                            job.gradient ? 5 * (double) c->n * (double) c->n : 0, nullptr);
    }
    job.score->bits = job.prec;
    flat_array_clear(&job.weights);
    flat_left_out_clear(&job.left_out);
    flat_posterior_free(job.posterior);
    flat_observations_clear(&o);
    fmpq_clear(noise);
    return status == FLAT_OK;
}

static double value_at(const void *context, const double *theta)
{
    const balls_job *centre = context;
    flat_score score = *centre->score;
    return run_job((balls_job){&score, nullptr, centre->c, centre->y, theta, !centre->c->loo})
               ? score.value
               : NAN;
}

bool flat_score_in_balls(flat_score *score, double *gradient, const flat_criterion *c,
                         const fmpq *y, const double *theta)
{
    balls_job job = {score, c->by_chain ? nullptr : gradient, c, y, theta};
    if (!run_job(job))
        return false;
    return job.gradient == gradient ||
           flat_approx_slopes(gradient, &(flat_differences){value_at, &job, STEP, score->value},
                              theta, c->count);
}

/* Both sides are guesses at the nanoseconds for a row of a score with its slopes. */
bool flat_chain_may_score(const flat_kernel *kernel, const flat_points *points)
{
    if (points->dim != 1 || points->count <= LEAST_CHAIN_ROWS)
        return false;
    flat_process *p = flat_process_new(kernel, &(fmpq){1, 1}, LEAST_BITS);
    double n = (double) points->count, passes = 2 * (double) kernel->parameter_count + 7;
    bool pays = p && p->rough &&
                (passes * (2000 + 200 * pow((double) p->size, 3)) < n * (n / 20 + 30) ||
                 flat_criterion_check_room(points->count, nullptr) != FLAT_OK);
    flat_process_free(p);
    return pays;
}
