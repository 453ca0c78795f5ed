/* Names the flat limit that the data prefer, once a fitted kernel has run towards it. The
 * candidates are the least-squares polynomials up to the fit's degrees of freedom, and the
 * penalised polynomial or spline with just as many. Likelihoods do not compare across p, so
 * leave-one-out errors decide. */
#include <math.h>

#include "core/support.h"
#include "kernel/estimate.h"
#include "kernel/problem.h"
#include "limit/roughness.h"
#include "tune/fit.h"

/* A kernel that changes on a scale of this many times the extent of the points counts as flat. */
static constexpr double LONG_SCALE = 2.0;
/* A limit stands for the fit only if its priced error is within this factor of the fit's. */
static constexpr double MOST_LOSS = 2.0;
/* Degrees of freedom this near to a whole number count as that number. */
static constexpr double WHOLE_DOF = 0.05;
/* Above this degree, only the polynomial that is as large as the fit is tried. */
static constexpr int MOST_DEGREE = 24;

void flat_preferred_limit_clear(flat_preferred_limit *limit)
{
    flint_free(limit->model);
    fmpq_clear(limit->p);
    fmpq_clear(limit->dof);
    flat_array_clear(&limit->loo_mse);
    *limit = (flat_preferred_limit){};
}

typedef struct
{
    flat_left_out left_out;
    flat_array dof;
    flat_description description;
} limit_answer;

static flat_status ask_limit(void *context, flat_posterior *p, flat_error *)
{
    limit_answer *a = context;
    flat_posterior_try_leave_one_out(&a->left_out, p);
    flat_posterior_dof(&a->dof, p);
    return flat_posterior_describe(&a->description, p);
}

/* Each degree of freedom must earn its place, at the price of Schwarz's criterion. */
static double priced_error(const flat_array *mse, const flat_array *dof, const flat_settled *s)
{
    double n = (double) s->problem.points->count;
    return flat_array_approx(mse, 0) * pow(n, flat_array_approx(dof, 0) / n);
}

flat_status flat_preferred_limit_enclose(flat_preferred_limit *res, const flat_settled *s,
                                         slong bits, flat_error *err)
{
    flat_problem problem = {
        s->problem.kernel, s->problem.points, {&(fmpq){0, 1}, 1}, {*res->p}, s->problem.digits};
    limit_answer a = {};
    flat_question q = {&problem,
                       &s->data,
                       fmpq_is_zero(res->dof) ? nullptr : res->dof,
                       .ask = ask_limit,
                       .context = &a,
                       .arrays = (const flat_array *[]){&a.left_out.mse, &a.dof, nullptr}};
    flat_status status = flat_problem_check_form(&problem, true, err);
    if (status == FLAT_OK && (status = flat_question_answer(&q, bits, err)) == FLAT_OK)
    {
        flint_free(res->model);
        res->model = flat_format("%s", a.description.words);
        res->regime = a.description.regime;
        flat_array_set(&res->loo_mse, &a.left_out.mse);
        res->priced_error = priced_error(&res->loo_mse, &a.dof, s);
        res->zero_digits = q.zero_digits;
        res->assumptions = q.assumptions;
    }
    flat_left_out_clear(&a.left_out);
    flat_array_clear(&a.dof);
    flat_description_clear(&a.description);
    return status;
}

/* Keeps the limit with that p if it beats the best. dof, to two places, is 0 to leave it free. */
static void try_candidate(flat_preferred_limit *best, const flat_settled *s, const fmpq_t p,
                          double dof)
{
    flat_preferred_limit candidate = {.extents = best->extents};
    fmpq_set(candidate.p, p);
    fmpq_set_si(candidate.dof, lround(100 * dof), 100);
    if (flat_preferred_limit_enclose(&candidate, s, flat_digits_to_bits(s->problem.digits),
                                     nullptr) == FLAT_OK &&
        candidate.priced_error < best->priced_error)
    {
        flat_preferred_limit_clear(best);
        *best = candidate;
    }
    else
        flat_preferred_limit_clear(&candidate);
}

/* docs/theory.md lists the limits by p. Least squares of degree m belong to any p between 2m and
 * the next exponent, which is 2m + 2 or the rough order; a penalty on degree m to p = 2m; a
 * smoothing spline to the rough order itself, and an interpolating one to anything above. */
static void try_candidates(flat_preferred_limit *best, const flat_settled *s,
                           const flat_roughness *r, double dof, double sites)
{
    bool noisy = s->data.noise_count > 0 && !fmpq_is_zero(s->data.noise);
    slong degree = 0;
    double size = 0; /* of the last polynomial */
    fmpq_t p;
    fmpq_init(p);
    for (; degree < r->regularity && size < dof - WHOLE_DOF; degree++)
    {
        size = fmin(flat_monomial_count(s->problem.points->dim, degree), sites);
        fmpq_set_si(p, 2 * degree + 1, 1);
        if (r->rough && fmpq_cmp(p, r->order) >= 0)
        {
            fmpq_add_si(p, r->order, 2 * degree);
            fmpq_div_2exp(p, p, 1);
        }
        if ((noisy && degree <= MOST_DEGREE) || size >= dof - WHOLE_DOF)
            try_candidate(best, s, p, 0);
    }
    bool spline = size < dof - WHOLE_DOF;
    bool interpolates = dof > sites - WHOLE_DOF;
    fmpq_set_si(p, 2 * degree - 2, 1);
    if (spline)
        fmpq_add_si(p, r->order, interpolates);
    if (spline || size > dof + WHOLE_DOF)
        try_candidate(best, s, p, interpolates ? 0 : dof);
    fmpq_clear(p);
}

/* How many extents of the points it takes the kernel to change along an axis, or at the least along
 * all: infinite if it does not change, and 0 if it has no such scale. */
static double flatness(const flat_kernel *kernel, const flat_problem *problem, slong axis)
{
    flat_traits traits = flat_kernel_traits(kernel, problem->points->dim);
    double least = traits.stationary && !traits.composed ? INFINITY : 0;
    for (slong k = 0; least > 0 && k < problem->points->dim; k++)
        if (axis == k || axis == FLAT_EVERY_AXIS)
        {
            double size = flat_approx_log_flat_eps_along(kernel, problem->points, k);
            least = isnan(size)
                        ? 0
                        : fmin(least, exp2(size - flat_rational_approx_log2(problem->eps.values)));
        }
    return least;
}

static double if_long(double extents)
{
    return extents > LONG_SCALE && isfinite(extents) ? extents : 0;
}

double flat_approx_long_scale(const flat_kernel *kernel, const flat_problem *problem, slong axis)
{
    return if_long(flatness(kernel, problem, axis));
}

void flat_fit_find_limit(flat_fit *fit, const flat_settled *s)
{
    const flat_points *points = s->problem.points;
    double least = INFINITY;
    for (slong t = 0; t < fit->kernel->term_count; t++)
    {
        flat_kernel term = flat_kernel_term(fit->kernel, t);
        least = fmin(least, flatness(&term, &s->problem, FLAT_EVERY_AXIS));
    }
    if (if_long(least) == 0)
        return;
    flat_roughness roughness;
    flat_sites sites;
    flat_sites_init(&sites, points);
    fit->limit.extents = least;
    fit->limit.priced_error = MOST_LOSS * priced_error(&fit->loo.mse, &fit->dof, s);
    if (flat_roughness_init(&roughness, fit->kernel, points->dim, sites.points.count, nullptr) ==
        FLAT_OK)
        try_candidates(&fit->limit, s, &roughness, flat_array_approx(&fit->dof, 0),
                       (double) sites.points.count);
    flat_roughness_clear(&roughness);
    flat_sites_clear(&sites);
}
