#include <flatlimit/spectrum.h>

#include "commands/sweep.h"
#include "core/call.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"

typedef struct
{
    const flat_problem *problem;
    const fmpq *eps;
} gram_job;

static flat_status fill_matrix(void *context, flat_block *block, slong prec, flat_rounding *,
                               slong *missing, flat_error *err)
{
    const gram_job *job = context;
    const flat_points *points = job->problem->points;
    arb_mat_t k;
    *missing = 0;
    flat_status status = flat_problem_matrix(k, job->problem, job->eps, prec, err);
    flat_field_take(flat_block_matrix(block, "matrix", FLAT_SIGNIFICANT, "i", points->count, "j",
                                      points->count),
                    k);
    arb_mat_clear(k);
    return status;
}

static flat_status gram_result(flat_block *block, const void *context, const fmpq_t eps,
                               flat_error *err)
{
    const flat_problem *problem = context;
    double cells = (double) problem->points->count * (double) problem->points->count;
    flat_rounding rounding = {.digits = problem->digits,
                              .zero_digits = flat_zero_digits(problem->digits, 0, eps, problem->p)};
    return flat_block_climb(block, fill_matrix, &(gram_job){problem, eps}, rounding,
                            flat_rounding_bits(problem->digits, cells), 2 * cells, err);
}

flat_status flat_gram(flat_report **res, const flat_problem *problem, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem);
    flat_status status = flat_problem_check_observed(problem, false, err);
    *res = nullptr;
    if (status != FLAT_OK)
        return status;
    double n = (double) problem->points->count;
    return flat_sweep_report(res, "gram", problem, n * n, gram_result, problem, err);
}
