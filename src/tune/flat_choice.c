/* Names the flat limit that the data prefer, once a fitted kernel has run towards it. The
 * candidates are the least-squares polynomials up to the fit's degrees of freedom, and the
 * penalised polynomial or spline with just as many. Likelihoods do not compare across p, so
 * leave-one-out errors decide. */
#include <math.h>

#include "commands/rates.h"
#include "core/support.h"
#include "kernel/estimate.h"
#include "limit/roughness.h"
#include "tune/tune.h"

/* A kernel that changes on a scale of this many times the extent of the points counts as flat. */
#define LONG_SCALE 2.0
/* A limit stands for the fit only if its priced error is within this factor of the fit's. */
#define MOST_LOSS 2.0
#define WHOLE_DOF 0.05
#define MOST_DEGREE 24

typedef struct
{
    flat_problem problem;
    flat_data data;
    flat_report *best;
    double error; /* to beat */
    fmpq_t dof;   /* of the best, or 0 if its p says it all */
} contest;

/* Each degree of freedom must earn its place, at the price of Schwarz's criterion. */
static double priced_error(const flat_block *block)
{
    double n = (double) flat_block_find(block, "loo_mean")->rows;
    return flat_field_approx_value(flat_block_find(block, "loo_mse"), 0) *
           pow(n, flat_field_approx_value(flat_block_find(block, "dof"), 0) / n);
}

static void enter(contest *c, double dof)
{
    flat_report *limit;
    fmpq_t target;
    fmpq_init(target);
    fmpq_set_si(target, lround(100 * dof), 100);
    flat_regress(&limit, &c->problem, &c->data,
                 &(flat_regress_options){.loo = true, .dof = dof > 0 ? target : NULL}, NULL);
    bool better = limit && priced_error(limit->results) < c->error;
    flat_report_free(better ? c->best : limit);
    c->best = better ? limit : c->best;
    if (better)
    {
        fmpq_set(c->dof, target);
        c->error = priced_error(limit->results);
    }
    fmpq_clear(target);
}

/* A polynomial belongs to any p between its own exponent and the next. */
static void hold_contest(contest *c, const flat_profile *profile, double dof, double sites,
                         bool noisy)
{
    fmpq *p = c->problem.p;
    slong degree = 0;
    double size = 0;
    for (; degree < profile->regularity && size < dof - WHOLE_DOF; degree++)
    {
        size = fmin(flat_monomial_count(c->problem.points->dim, degree), sites);
        fmpq_set_si(p, 2 * degree + 1, 1);
        if (profile->rough && fmpq_cmp(p, profile->order) >= 0)
        {
            fmpq_add_si(p, profile->order, 2 * degree);
            fmpq_div_2exp(p, p, 1);
        }
        if ((noisy && degree <= MOST_DEGREE) || size >= dof - WHOLE_DOF)
            enter(c, 0);
    }
    bool rough = size<dof - WHOLE_DOF, interpolates = dof> sites - WHOLE_DOF;
    fmpq_set_si(p, 2 * degree - 2, 1);
    if (rough)
        fmpq_add_si(p, profile->order, interpolates);
    if (rough || size > dof + WHOLE_DOF)
        enter(c, interpolates ? 0 : dof);
}

static void describe(flat_block *block, flat_report *report, const contest *c, double times)
{
    static const char *const copied[][2] = {{"regime", "flat_limit_regime"},
                                            {"model", "flat_limit_model"},
                                            {"loo_mse", "flat_limit_loo_mse"}};
    const flat_report *limit = c->best;
    const char *p =
        flat_block_copy(block, "flat_limit_p", flat_block_find(&limit->settings, "p"))->text[0];
    char *dof = flat_number_text(c->dof);
    bool scaled = !fmpq_is_zero(c->dof);
    for (int k = 0; k < 3; k++)
        flat_block_copy(block, copied[k][1], flat_block_find(limit->results, copied[k][0]));
    flat_report_note(
        report,
        "The optimum has run to a long length scale: %s changes over %.3g times the extent "
        "of the points, and its parameters trade off against each other. The flat limit that "
        "the data prefer is the %s. regress gives it with --eps 0 --p %s%s%s.",
        flat_kernel_text(c->problem.kernel), times,
        flat_block_find(limit->results, "model")->text[0], p, scaled ? " --dof " : "",
        scaled ? dof : "");
    flat_report_explain_doubts(report, limit->results);
    flint_free(dof);
}

static bool name_limit(flat_block *block, flat_report *report, const flat_problem *fitted,
                       const flat_data *data, double times)
{
    const flat_points *points = fitted->points, first = {1, points->dim, points->x};
    contest c = {.data = *data, .error = MOST_LOSS * priced_error(block)};
    flat_profile profile;
    flat_sites sites;
    flat_problem_init(&c.problem, fitted->kernel, points);
    flat_sites_init(&sites, points);
    fmpq_init(c.dof);
    flat_list_append(&c.problem.eps, c.dof);
    c.problem.digits = fitted->digits;
    c.data.at = &first;
    if (flat_profile_init(&profile, fitted->kernel, points->dim, sites.points.count, NULL) ==
        FLAT_OK)
        hold_contest(&c, &profile, flat_field_approx_value(flat_block_find(block, "dof"), 0),
                     (double) sites.points.count,
                     data->noise_count > 0 && !fmpq_is_zero(data->noise));
    bool named = c.best;
    if (named)
        describe(block, report, &c, times);
    flat_report_free(c.best);
    flat_profile_clear(&profile);
    flat_sites_clear(&sites);
    flat_problem_clear(&c.problem);
    fmpq_clear(c.dof);
    return named;
}

/* How many extents of the points it takes the kernel to change along an axis: infinite if it does
 * not change there, and 0 if it has no such scale. */
static double flatness_along(const flat_kernel *kernel, const flat_problem *problem, slong axis)
{
    flat_traits traits = flat_kernel_traits(kernel, problem->points->dim);
    if (!traits.stationary || traits.composed)
        return 0;
    double size = flat_approx_log_flat_eps_along(kernel, problem->points, axis);
    return isnan(size) ? 0 : exp2(size - flat_rational_approx_log2(problem->eps.values));
}

static double flatness(const flat_kernel *kernel, const flat_problem *problem)
{
    double least = INFINITY;
    for (slong axis = 0; axis < problem->points->dim; axis++)
        least = fmin(least, flatness_along(kernel, problem, axis));
    return least;
}

static bool is_long(double times)
{
    return times > LONG_SCALE && isfinite(times);
}

static void note_long_scales(flat_report *report, const flat_kernel *term,
                             const flat_problem *problem)
{
    double times = flatness(term, problem);
    if (is_long(times))
    {
        flat_report_note(report,
                         "The term %s has run to a long length scale: it changes over %.3g times "
                         "the extent of the points, and acts as a polynomial or a spline there.",
                         term->text, times);
        return;
    }
    for (slong axis = 0; axis < problem->points->dim; axis++)
        if (is_long(times = flatness_along(term, problem, axis)))
            flat_report_note(report,
                             "The term %s has run to a long length scale in coordinate %ld alone: "
                             "it changes over %.3g times the extent of the points there.",
                             term->text, axis + 1, times);
}

void flat_block_flat_choice(flat_block *block, flat_report *report, const flat_problem *problem,
                            const flat_data *data)
{
    const flat_kernel *kernel = problem->kernel;
    double least = INFINITY;
    for (slong t = 0; t < kernel->term_count; t++)
    {
        flat_kernel term = flat_kernel_term(kernel, t);
        least = fmin(least, flatness(&term, problem));
    }
    if (is_long(least) && name_limit(block, report, problem, data, least))
        return;
    for (slong t = 0; t < kernel->term_count; t++)
    {
        flat_kernel term = flat_kernel_term(kernel, t);
        note_long_scales(report, &term, problem);
    }
}
