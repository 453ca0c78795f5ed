/* Orders the terms as the eigenvalues are ordered at small eps, and completes them to all rows. */
#include "limit/routes.h"

#include <stdlib.h>

#include "core/call.h"
#include "core/driver.h"
#include "core/support.h"
#include "kernel/problem.h"
#include "linalg/eigensolver.h"
#include "spectrum/eigenvalues.h"

void flat_limit_init(flat_limit *limit)
{
    *limit = (flat_limit){};
    flat_eigen_init(&limit->terms);
}

void flat_limit_clear(flat_limit *limit)
{
    flat_rationals_free(limit->exponents, limit->terms.n);
    flint_free(limit->logs);
    flat_eigen_clear(&limit->terms);
}

void flat_limit_reset(flat_limit *limit, slong n, bool vectors)
{
    flat_limit_reset_part(limit, n, vectors ? n : 0);
}

void flat_limit_reset_part(flat_limit *limit, slong n, slong length)
{
    flat_rationals_free(limit->exponents, limit->terms.n);
    flint_free(limit->logs);
    flat_eigen_reset(&limit->terms, n, length);
    limit->exponents = flat_rationals_new(n);
    limit->logs = flat_alloc(n, sizeof(slong));
}

typedef struct
{
    const flat_limit *limit;
    slong index;
} place;

int flat_limit_compare(const flat_limit *limit, slong i, slong j)
{
    int order = fmpq_cmp(limit->exponents + i, limit->exponents + j);
    return order ? order : (limit->logs[i] < limit->logs[j]) - (limit->logs[i] > limit->logs[j]);
}

static int descending(const void *left, const void *right)
{
    const place *a = left, *b = right;
    const arf_struct *x = arb_midref(a->limit->terms.values + a->index);
    const arf_struct *y = arb_midref(a->limit->terms.values + b->index);
    int order = arf_sgn(y) - arf_sgn(x);
    if (!order)
        order = arf_sgn(x) * flat_limit_compare(a->limit, a->index, b->index);
    if (!order)
        order = arf_cmp(y, x);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Where two balls of one order overlap, either may be the larger, so each takes in the other. */
static void sort_terms(flat_limit *limit, slong prec)
{
    bool vectors = limit->terms.group;
    slong n = limit->terms.n, length = vectors ? arb_mat_ncols(limit->terms.vectors) : 0;
    place *places = flat_alloc(n, sizeof(place));
    flat_limit sorted = *limit;
    sorted.exponents = nullptr;
    sorted.logs = nullptr;
    flat_eigen_init(&sorted.terms);
    flat_limit_reset_part(&sorted, n, length);
    for (slong i = 0; i < n; i++)
        places[i] = (place){limit, i};
    qsort(places, (size_t) n, sizeof(place), descending);
    for (slong i = 0; i < n; i++)
    {
        slong from = places[i].index;
        arb_set(sorted.terms.values + i, limit->terms.values + from);
        for (slong j = 0; j < n; j++)
            if (j != from && arb_overlaps(limit->terms.values + from, limit->terms.values + j) &&
                !arb_is_zero(limit->terms.values + from) && !flat_limit_compare(limit, from, j))
                arb_union(sorted.terms.values + i, sorted.terms.values + i, limit->terms.values + j,
                          prec);
        fmpq_set(sorted.exponents + i, limit->exponents + from);
        sorted.logs[i] = limit->logs[from];
        sorted.terms.singular |= arb_is_zero(sorted.terms.values + i) != 0;
        if (vectors)
            _arb_vec_swap(arb_mat_entry(sorted.terms.vectors, i, 0),
                          arb_mat_entry(limit->terms.vectors, from, 0), length);
    }
    flint_free(places);
    flat_limit_clear(limit);
    *limit = sorted;
}

static bool group_terms(flat_limit *limit, slong digits)
{
    flat_eigen *e = &limit->terms;
    int tied = 0;
    for (slong i = 1; e->group && i < e->n && tied >= 0; i++)
    {
        bool comparable = arb_is_zero(e->values + i) || !flat_limit_compare(limit, i - 1, i);
        tied = comparable ? flat_eigen_tied(e->values + i - 1, e->values + i, digits) : 0;
        e->group[i] = tied ? e->group[i - 1] : i;
    }
    return tied >= 0;
}

typedef struct
{
    flat_limit *res;
    const flat_expansion *e;
    const fmpq *weights;
    const flat_eigen_goal *goal;
    const flat_sites *rows; /* to complete the terms to, or NULL */
} limit_job;

/* Makes room for the exponents of the zeros that repeated rows add. */
static void expand_exponents(flat_limit *limit, slong rows)
{
    slong n = limit->terms.n;
    fmpq *exponents = flat_rationals_new(rows);
    slong *logs = flat_alloc(rows, sizeof(slong));
    for (slong i = 0; i < n; i++)
    {
        slong to = arb_is_negative(limit->terms.values + i) ? i + rows - n : i;
        fmpq_set(exponents + to, limit->exponents + i);
        logs[to] = limit->logs[i];
    }
    flat_rationals_free(limit->exponents, n);
    flint_free(limit->logs);
    limit->exponents = exponents;
    limit->logs = logs;
}

static flat_status try_limit(void *context, slong bits, slong *missing, flat_error *err)
{
    const limit_job *job = context;
    flat_eigen_goal goal = {bits, job->goal->digits, job->goal->vectors};
    flat_status status = job->e->route->eigenvalues(job->res, job->e, job->weights, &goal, err);
    if (status != FLAT_OK)
        return status;

    sort_terms(job->res, bits + flat_tie_bits(goal.digits));
    if (!group_terms(job->res, goal.digits))
    {
        *missing = FLINT_MAX(flat_tie_bits(goal.digits) - bits, 0);
        return FLAT_UNDECIDED;
    }
    if (job->e->scope.degrees)
        return flat_spectrum_standardise(&job->res->terms, job->goal, bits + 64, missing);
    if (!job->rows)
        return FLAT_OK;
    expand_exponents(job->res, job->rows->rows);
    return flat_spectrum_complete(&job->res->terms, job->rows, job->goal, bits + 64, missing);
}

/* The basis of the eigenspace at zero is made of all the other vectors, and loses more bits. */
static flat_status read_eigenvalues(flat_expansion *e, void *context, flat_error *err)
{
    limit_job *job = context;
    bool repeats = job->goal->vectors && job->rows && e->sites->count < job->rows->rows;
    job->e = e;
    return flat_climb(try_limit, job, FLINT_MAX(job->goal->bits, 2) + (repeats ? 40 : 8), 0, err);
}

flat_status flat_expansion_eigenvalues(flat_limit *res, const flat_expansion *e,
                                       const flat_eigen_goal *goal, flat_error *err)
{
    fmpq *ones = flat_rationals_new(e->sites->count);
    for (slong i = 0; i < e->sites->count; i++)
        fmpq_one(ones + i);
    flat_status status =
        flat_climb(try_limit, &(limit_job){res, e, ones, goal}, goal->bits + 8, 0, err);
    flat_rationals_free(ones, e->sites->count);
    return status;
}

static flat_status find_limit(limit_job job, const flat_route *route, const flat_kernel *kernel,
                              const flat_points *sites, flat_error *err)
{
    flat_expansion e;
    flat_status status = flat_expansion_find(
        &e, kernel, sites,
        (flat_scope){.route = route, .operators = job.rows ? job.rows->operators : nullptr},
        read_eigenvalues, &job, err);
    flat_expansion_clear(&e);
    return status;
}

flat_status flat_limit_of_sites(flat_limit *res, const flat_kernel *kernel,
                                const flat_points *sites, const fmpq *weights,
                                const flat_eigen_goal *goal, flat_error *err)
{
    return find_limit((limit_job){res, nullptr, weights, goal}, nullptr, kernel, sites, err);
}

static flat_status limit_of_rows(flat_limit *res, const flat_route *route,
                                 const flat_problem *problem, const flat_sites *sites,
                                 const flat_eigen_goal *goal, flat_error *err)
{
    flat_status status = find_limit((limit_job){res, nullptr, sites->copies, goal, sites}, route,
                                    problem->kernel, &sites->points, err);
    for (slong i = 0; status == FLAT_OK && i < res->terms.n; i++)
        fmpq_sub(res->exponents + i, res->exponents + i, problem->p);
    return status;
}

flat_status flat_limit_by(flat_limit *res, const flat_route *route, const flat_problem *problem,
                          const flat_eigen_goal *goal, flat_error *err)
{
    flat_problem bare = *problem;
    bare.eps.count = 0;
    bare.digits = goal->digits;
    flat_status status = flat_problem_check_observed(&bare, false, err);
    if (status != FLAT_OK)
        return status;

    flat_sites sites;
    flat_sites_of_problem(&sites, problem);
    status = limit_of_rows(res, route, problem, &sites, goal, err);
    flat_sites_clear(&sites);
    return status;
}

/* In a semidefinite kernel the later degrees have smaller eigenvalues. Each degree but a gap adds
 * one at least, so `count` degrees are about enough. Repeated rows need no care. */
flat_status flat_limit_leading(flat_limit *res, const flat_problem *problem,
                               const flat_eigen_goal *goal, slong count, flat_error *err)
{
    slong dim = problem->points->dim;
    flat_scope scope = {
        .route = &flat_by_polynomials, .operators = problem->observed, .degrees = 1};
    flat_status status =
        flat_kernel_traits(problem->kernel, dim).semidefinite ? FLAT_OK : FLAT_DECLINED;
    while (flat_monomial_count(dim, scope.degrees - 1) < (double) count)
        scope.degrees++;
    for (slong found = 0; status == FLAT_OK && found < count;
         scope.degrees += 1 + scope.degrees / 2)
    {
        flat_expansion e;
        status = flat_expansion_find(&e, problem->kernel, problem->points, scope, read_eigenvalues,
                                     &(limit_job){res, nullptr, nullptr, goal}, err);
        found = res->terms.n;
        if (status == FLAT_NO_ANSWER || (status == FLAT_OK && found < count &&
                                         (!e.grading.cut_short || scope.degrees > 2 * count)))
            status = FLAT_DECLINED;
        flat_expansion_clear(&e);
    }
    /* Only the later degrees can show that the kernel's regularity does not describe the limit. */
    res->regularity = FLAT_REGULARITY_UNKNOWN;
    res->unisolvent = false;
    for (slong i = 0; status == FLAT_OK && i < res->terms.n; i++)
        fmpq_sub(res->exponents + i, res->exponents + i, problem->p);
    return status;
}

flat_status flat_limit_enclose(flat_limit *res, const flat_problem *problem,
                               const flat_eigen_goal *goal, flat_error *err)
{
    FLAT_ENTER(err, res, problem, goal);
    return flat_limit_by(res, nullptr, problem, goal, err);
}

flat_status flat_semidefinite_spectrum(flat_limit *res, flat_assumptions *assumptions,
                                       const flat_problem *problem, const fmpq_t eps,
                                       const flat_eigen_goal *goal, const char *consequence,
                                       flat_error *err)
{
    flat_status status = flat_problem_check_at(problem, eps, true, err);
    if (status != FLAT_OK)
        return status;
    flat_sites sites, once;
    flat_sites_of_problem(&sites, problem);
    /* Each site counts as one row, with its copies as its weight. */
    once = sites;
    once.rows = sites.points.count;
    status =
        flat_check_room(goal->bits, goal->vectors * (double) once.rows * (double) sites.rows, err);
    if (status == FLAT_OK)
        status = fmpq_is_zero(eps)
                     ? limit_of_rows(res, nullptr, problem, &once, goal, err)
                     : flat_spectrum_of_rows(&res->terms, problem, &once, eps, goal, err);
    if (status == FLAT_OK)
        flat_sites_spread(&res->terms, &sites, goal->bits + 64);
    flat_sites_clear(&sites);
    if (status == FLAT_NO_ANSWER)
        return FLAT_FAIL(err, status, "no formula for the limit applies: %s; try a small eps",
                         err ? err->message : "");
    if (status != FLAT_OK)
        return status;
    arb_srcptr least = res->terms.values + res->terms.n - 1;
    if (arb_is_negative(least))
        return FLAT_FAIL(err, FLAT_NO_ANSWER, "the kernel is indefinite on these points, so %s",
                         consequence);
    flat_assumptions_add(assumptions, flat_limit_assumptions(res));
    assumptions->sign |= !arb_is_nonnegative(least) &&
                         !flat_kernel_traits(problem->kernel, problem->points->dim).semidefinite;
    return FLAT_OK;
}
