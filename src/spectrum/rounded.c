/* Eigenvalues as balls, MPFR numbers or doubles. */
#include <flatlimit/spectrum.h>

#include "core/call.h"
#include "core/driver.h"
#include "core/support.h"

static constexpr int GUARD_BITS = 24;

flat_status flat_eigenvalues_arb(arb_ptr res, const flat_kernel *kernel, const flat_points *points,
                                 const fmpq_t eps, slong bits, flat_error *err)
{
    FLAT_ENTER(err, res, kernel, points, eps);
    flat_problem problem;
    flat_eigen e;
    flat_problem_init(&problem, kernel, points);
    flat_eigen_init(&e);
    flat_eigen_goal goal = {bits, FLINT_MAX(bits * 3 / 10, 1), false};
    flat_status status = flat_spectrum_enclose(&e, &problem, eps, &goal, err);
    if (status == FLAT_OK)
        _arb_vec_swap(res, e.values, e.n);
    flat_eigen_clear(&e);
    flat_problem_clear(&problem);
    return status;
}

typedef struct
{
    mpfr_t *numbers; /* or else: */
    double *doubles;
    const flat_kernel *kernel;
    const flat_points *points;
    const fmpq *eps;
} rounding_job;

/* A ball around zero comes only once the eigenvalue is bounded as policy.h asks, and rounds to 0.
 */
static flat_status try_rounding(void *context, slong bits, slong *missing, flat_error *err)
{
    const rounding_job *job = context;
    slong n = job->points ? job->points->count : 0;
    arb_ptr values = flat_balls_new(n);
    flat_status status =
        flat_eigenvalues_arb(values, job->kernel, job->points, job->eps, bits, err);
    *missing = 0;
    for (slong i = 0; i < n && status == FLAT_OK; i++)
    {
        if (arb_contains_zero(values + i))
            arb_zero(values + i);
        if (!(job->numbers ? flat_ball_round_to_mpfr(job->numbers[i], values + i)
                           : flat_ball_round_to_double(job->doubles + i, values + i)))
            status = FLAT_UNDECIDED;
    }
    flat_balls_free(values, n);
    return status;
}

flat_status flat_eigenvalues_mpfr(mpfr_t *res, const flat_kernel *kernel, const flat_points *points,
                                  const fmpq_t eps, flat_error *err)
{
    FLAT_ENTER(err, res, kernel, points, eps);
    slong bits = 2;
    for (slong i = 0; points && i < points->count; i++)
        bits = FLINT_MAX(bits, mpfr_get_prec(res[i]));
    return flat_climb(try_rounding, &(rounding_job){res, nullptr, kernel, points, eps},
                      bits + GUARD_BITS, 0, err);
}

flat_status flat_eigenvalues_double(double *res, const flat_kernel *kernel,
                                    const flat_points *points, const fmpq_t eps, flat_error *err)
{
    FLAT_ENTER(err, res, kernel, points, eps);
    return flat_climb(try_rounding, &(rounding_job){nullptr, res, kernel, points, eps},
                      53 + GUARD_BITS, 0, err);
}
