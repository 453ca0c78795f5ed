#include "kernel/problem.h"

#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/room.h"
#include "core/support.h"
#include "kernel/observed.h"
#include "kernel/syntax/tree.h"
#include "points/sites.h"

void flat_problem_init(flat_problem *problem, const flat_kernel *kernel, const flat_points *points)
{
    *problem = (flat_problem){.kernel = kernel, .points = points, .digits = 20};
    flat_list_init(&problem->eps);
    fmpq_init(problem->p);
}

void flat_problem_clear(flat_problem *problem)
{
    flat_list_clear(&problem->eps);
    fmpq_clear(problem->p);
}

flat_status flat_shard_check(const flat_shard *shard, flat_error *err)
{
    if (shard->count != 0 &&
        (shard->index < 1 || shard->index > shard->count || shard->count > FLAT_MAX_SHARDS))
        return FLAT_FAIL(err, FLAT_INPUT, "a shard is I/N with 1 <= I <= N <= %d", FLAT_MAX_SHARDS);
    return FLAT_OK;
}

static flat_status check_matrix(const flat_problem *problem, slong n, flat_error *err)
{
    return flat_check_room(flat_digits_to_bits(problem->digits), 3 * (double) n * (double) n, err);
}

/* A quick refusal, before anything of size n^2 is done. Repeated points take no room. */
static flat_status check_memory(const flat_problem *problem, flat_error *err)
{
    if (check_matrix(problem, problem->points->count, nullptr) == FLAT_OK)
        return FLAT_OK;
    flat_sites sites;
    flat_sites_of_problem(&sites, problem);
    slong n = sites.points.count;
    flat_sites_clear(&sites);
    return check_matrix(problem, n, err);
}

flat_status flat_problem_check_form(const flat_problem *problem, bool allow_zero_eps,
                                    flat_error *err)
{
    const flat_points *points = problem->points;
    if (!problem->kernel || !points || points->count < 1 || points->dim < 1)
        return FLAT_FAIL(err, FLAT_INPUT, "a kernel and at least one point are needed");
    if (problem->digits < 1 || problem->digits > FLAT_MAX_DIGITS)
        return FLAT_FAIL(err, problem->digits < 1 ? FLAT_INPUT : FLAT_LIMIT,
                         "the digits must be between 1 and %d", FLAT_MAX_DIGITS);
    if (points->count > FLAT_MAX_POINTS || points->dim > FLAT_MAX_DIMENSION)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit is %d points of %d coordinates",
                         FLAT_MAX_POINTS, FLAT_MAX_DIMENSION);
    if (fmpq_cmp_si(problem->p, FLAT_MAX_P) > 0 || fmpq_cmp_si(problem->p, -FLAT_MAX_P) < 0)
        return FLAT_FAIL(err, FLAT_LIMIT, "p must be between -%d and %d", FLAT_MAX_P, FLAT_MAX_P);
    for (slong i = 0; i < problem->eps.count; i++)
        if (fmpq_sgn(problem->eps.values + i) < (allow_zero_eps ? 0 : 1))
            return FLAT_FAIL(err, FLAT_INPUT,
                             allow_zero_eps ? "eps must not be negative"
                                            : "eps must be positive; rates gives the limit at 0 of "
                                              "the spectrum, and theorem that of a regression");
    flat_status status = flat_shard_check(&problem->shard, err);
    if (status == FLAT_OK)
        status = flat_kernel_check(problem->kernel, points, err);
    return status == FLAT_OK ? flat_observed_check(problem, nullptr, err) : status;
}

flat_status flat_problem_check_observed(const flat_problem *problem, bool allow_zero_eps,
                                        flat_error *err)
{
    flat_status status = flat_problem_check_form(problem, allow_zero_eps, err);
    return status == FLAT_OK ? check_memory(problem, err) : status;
}

flat_status flat_problem_check(const flat_problem *problem, bool allow_zero_eps, flat_error *err)
{
    if (problem->observed)
        return FLAT_FAIL(err, FLAT_INPUT, "this takes values only, and no observed operators");
    return flat_problem_check_observed(problem, allow_zero_eps, err);
}

flat_status flat_problem_check_at(const flat_problem *problem, const fmpq_t eps,
                                  bool allow_zero_eps, flat_error *err)
{
    flat_problem single = *problem;
    fmpq value = *eps;
    single.eps = (flat_list){&value, 1};
    return flat_problem_check_observed(&single, allow_zero_eps, err);
}
