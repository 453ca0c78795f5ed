/* Matrices with the problem's factor eps^-p, as balls and as doubles. */
#include "core/driver.h"
#include "core/support.h"
#include "kernel/matrix.h"
#include "kernel/observed.h"

static flat_status scaled_matrix(arb_mat_t res, const flat_problem *problem,
                                 const flat_functionals *a, const flat_functionals *b,
                                 const fmpq_t eps, slong prec, flat_error *err)
{
    arb_t amplitude;
    arb_mat_init(res, a->points->count, b->points->count);
    arb_init(amplitude);
    flat_amplitude(amplitude, eps, problem->p, prec);
    flat_status status = a->kind->kernel(res, problem->kernel, a, b, eps, amplitude, prec, err);
    arb_clear(amplitude);
    return status;
}

flat_status flat_scaled_matrix(arb_mat_t res, const flat_problem *problem, const flat_points *a,
                               const flat_points *b, const fmpq_t eps, slong prec, flat_error *err)
{
    flat_functionals left = flat_values_at(a), right = flat_values_at(b);
    return scaled_matrix(res, problem, &left, &right, eps, prec, err);
}

flat_status flat_problem_matrix(arb_mat_t res, const flat_problem *problem, const fmpq_t eps,
                                slong prec, flat_error *err)
{
    flat_functionals rows = flat_observed_at(problem->points, problem->observed);
    return scaled_matrix(res, problem, &rows, &rows, eps, prec, err);
}

typedef struct
{
    double *res;
    flat_problem problem;
    const flat_functionals *a, *b;
    const fmpq *eps;
} doubles_job;

/* A midpoint with 96 good bits rounds as the true value does, except once in 2^43 times. A value
 * below 2^-1100 is 0 as a double. */
static flat_status try_doubles(void *context, slong prec, slong *missing, flat_error *err)
{
    const doubles_job *job = context;
    arb_mat_t k;
    flat_status status = scaled_matrix(k, &job->problem, job->a, job->b, job->eps, prec, err);
    bool filled = status == FLAT_OK;
    for (slong cell = 0; filled && cell < arb_mat_nrows(k) * arb_mat_ncols(k); cell++)
    {
        arb_srcptr entry = arb_mat_entry(k, cell / arb_mat_ncols(k), cell % arb_mat_ncols(k));
        job->res[cell] = arf_get_d(arb_midref(entry), ARF_RND_NEAR);
        if (arb_rel_accuracy_bits(entry) < 96 && flat_ball_exponent(entry) > -1100)
            status = FLAT_UNDECIDED;
    }
    *missing = 0;
    arb_mat_clear(k);
    return status;
}

flat_status flat_kernel_doubles(double *res, const flat_kernel *kernel, const flat_points *a,
                                const flat_points *b, const fmpq_t eps, const fmpq_t p,
                                flat_error *err)
{
    flat_functionals left = flat_values_at(a), right = flat_values_at(b);
    doubles_job job = {res, {.kernel = kernel, .p = {*p}}, &left, &right, eps};
    return flat_climb(try_doubles, &job, 114, (double) a->count * (double) b->count, err);
}

flat_status flat_problem_doubles(double *res, const flat_problem *problem, const fmpq_t eps,
                                 flat_error *err)
{
    flat_functionals rows = flat_observed_at(problem->points, problem->observed);
    double n = (double) problem->points->count;
    return flat_climb(try_doubles, &(doubles_job){res, *problem, &rows, &rows, eps}, 114, n * n,
                      err);
}
