/* How much each quantity magnifies rounding errors: its largest relative change, to first order,
 * when the entries of K + noise move by the largest of them, over the size of that move. A stable
 * code in doubles errs by about this times 2^-53. Kernel values move with their argument instead.
 */
#include "commands/sweep.h"
#include "core/support.h"
#include "gp/posterior.h"
#include "kernel/matrix.h"
#include "reference/reference.h"

static constexpr int DIGITS = 3;
/* The derivative of a kernel value is a difference, over a change of 2^-NUDGE_BITS in eps. */
static constexpr int NUDGE_BITS = 40;

typedef struct
{
    const flat_field *const *values;
    const flat_problem *problem;
    const fmpq *eps;
    flat_functionals at;
    flat_posterior *posterior; /* or NULL */
    flat_block *block;
    flat_field *found[FLAT_QUANTITIES];
    slong prec;
} condition_job;

/* Appends 1 plus the largest change over its value. Values that may be zero are passed over. */
static void add_condition(condition_job *job, int quantity, arb_srcptr changes, slong step)
{
    const flat_field *values = job->values[quantity];
    if (!values)
        return;
    flat_field *field = job->found[quantity] =
        flat_block_scalar(job->block, values->name, FLAT_SIGNIFICANT);
    arb_ptr res = field->balls;
    if (!changes)
    {
        flat_field_set_absent(field, 0);
        return;
    }
    arb_t ratio;
    arb_init(ratio);
    for (slong i = 0; i < values->rows * values->columns; i++)
        if (values->states[i] == FLAT_ENCLOSED)
        {
            /* The printed digits are the divisor, so that the result depends on nothing else. */
            arb_set_str(ratio, values->text[i], job->prec);
            arb_div(ratio, changes + i * step, ratio, job->prec);
            arb_abs(ratio, ratio);
            arb_max(res, res, ratio, job->prec);
        }
    arb_add_ui(res, res, 1, job->prec);
    arb_clear(ratio);
}

/* The largest entry of a semidefinite matrix is on its diagonal. */
static bool needs_diagonal_only(const condition_job *job)
{
    return job->posterior && !job->values[FLAT_OF_VALUES] && !job->values[FLAT_OF_MATRIX] &&
           flat_kernel_traits(job->problem->kernel, job->problem->points->dim).semidefinite;
}

static flat_status of_diagonal(condition_job *job, arb_t largest, flat_error *err)
{
    flat_posterior *p = job->posterior;
    arb_mat_t variances;
    arb_mat_init(variances, p->o->n, 1);
    flat_status status =
        flat_model_covariance(variances, &p->model, &p->o->observed, nullptr, job->prec, err);
    for (slong site = 0; site < p->o->n; site++)
        arb_max(largest, largest, arb_mat_entry(variances, site, 0), job->prec);
    arb_mat_clear(variances);
    return status;
}

static flat_status of_kernel(condition_job *job, arb_t largest, flat_error *err)
{
    const flat_points *points = job->problem->points;
    slong n = points->count;
    bool entries = job->values[FLAT_OF_VALUES] || job->values[FLAT_OF_MATRIX];
    bool smooth = true;
    flat_status status = FLAT_OK;
    arb_ptr changes = flat_balls_new(entries * n * n + 1), amplitude = changes + entries * n * n;
    arb_mat_t k;
    fmpq_t eps;
    arb_mat_init(k, n, n);
    fmpq_init(eps);
    flat_amplitude(amplitude, job->eps, job->problem->p, job->prec);
    for (int nudged = entries; nudged >= 0 && status == FLAT_OK; nudged--)
    {
        fmpq_set_si(eps, (WORD(1) << NUDGE_BITS) - nudged, UWORD(1) << NUDGE_BITS);
        fmpq_mul(eps, eps, job->eps);
        status = flat_kernel_matrix(k, job->problem->kernel, points, points, eps, amplitude,
                                    job->prec, err);
        if (nudged && status == FLAT_INPUT)
        {
            /* A point lies on the edge of the kernel's domain, where there is no derivative. */
            status = FLAT_OK;
            smooth = false;
        }
        for (slong cell = 0; entries && cell < n * n; cell++)
            arb_sub(changes + cell, arb_mat_entry(k, cell / n, cell % n), changes + cell,
                    job->prec);
    }
    for (slong cell = 0; cell < n * n; cell++)
    {
        arb_abs(amplitude, arb_mat_entry(k, cell / n, cell % n));
        arb_max(largest, largest, amplitude, job->prec);
    }
    _arb_vec_scalar_mul_2exp_si(changes, changes, entries * n * n, NUDGE_BITS);
    add_condition(job, FLAT_OF_VALUES, smooth ? changes : nullptr, 1);
    add_condition(job, FLAT_OF_MATRIX, smooth ? changes : nullptr, 1);
    flat_balls_free(changes, entries * n * n + 1);
    arb_mat_clear(k);
    fmpq_clear(eps);
    return status;
}

/* An eigenvalue moves by up to the norm of K, and the log-determinant by that times trace K^-1. */
static void of_spectrum(condition_job *job)
{
    const flat_field *values = job->values[FLAT_OF_EIGENVALUES];
    arb_ptr norm = flat_balls_new(3), trace = norm + 1, size = norm + 2;
    for (slong i = 0; values && i < values->rows; i++)
    {
        arb_set_str(size, values->text[i], job->prec);
        arb_abs(size, size);
        arb_max(norm, norm, size, job->prec);
        arb_inv(size, size, job->prec);
        arb_add(trace, trace, size, job->prec);
    }
    arb_mul(trace, trace, norm, job->prec);
    add_condition(job, FLAT_OF_EIGENVALUES, norm, 0);
    add_condition(job, FLAT_OF_LOGDET, trace, 0);
    flat_balls_free(norm, 3);
}

/* With a = M^-1 y and w = M^-1 k(x), the mean moves by |w| |a|, the variance by 1 + |w|^2, and the
 * log likelihood by half of |a|^2 + trace M^-1. */
static flat_status of_posterior(condition_job *job, arb_t largest, slong *missing, flat_error *err)
{
    const flat_observations *o = job->posterior->o;
    const flat_factorisation *f = &job->posterior->factorisation;

    flat_target_moments moments;
    slong m = job->at.points->count, prec = job->prec;
    flat_status status = flat_posterior_factor(job->posterior, prec, missing, err);
    if (status != FLAT_OK)
        return status;
    status = flat_factorisation_moments(&moments, f, f->model, &job->at, false, true, err);
    arb_ptr means = flat_balls_new(2 * m + 3), variances = means + m, squares = variances + m;
    arb_ptr trace = squares + 1, term = trace + 1;
    for (slong site = 0; site < o->n; site++)
    {
        arb_set_fmpq(term, o->pooled + site, prec);
        arb_max(largest, largest, term, prec);
        arb_addmul(squares, arb_mat_entry(f->solution, site, 0),
                   arb_mat_entry(f->solution, site, 0), prec);
        arb_abs(term, f->precision + site);
        arb_add(trace, trace, term, prec);
    }
    for (slong i = 0; i < m; i++)
    {
        arb_srcptr w = arb_mat_entry(moments.weights, i, 0);
        arb_dot(variances + i, nullptr, 0, w, 1, w, 1, o->n, prec);
        arb_mul(means + i, variances + i, squares, prec);
        arb_sqrtpos(means + i, means + i, prec);
        arb_add_ui(variances + i, variances + i, 1, prec);
    }
    arb_add(trace, trace, squares, prec);
    arb_mul_2exp_si(trace, trace, -1);
    _arb_vec_scalar_mul(means, means, 2 * m + 2, largest, prec);
    add_condition(job, FLAT_OF_MEAN, means, 1);
    add_condition(job, FLAT_OF_VARIANCE, variances, 1);
    add_condition(job, FLAT_OF_LIKELIHOOD, trace, 0);
    flat_target_moments_clear(&moments);
    flat_balls_free(means, 2 * m + 3);
    return status;
}

static flat_status fill_conditions(void *context, flat_block *block, slong prec, flat_rounding *,
                                   slong *missing, flat_error *err)
{
    condition_job *job = context;
    arb_t largest;
    arb_init(largest);
    job->block = block;
    job->prec = prec;
    flat_status status = (needs_diagonal_only(job) ? of_diagonal : of_kernel)(job, largest, err);
    of_spectrum(job);
    if (status == FLAT_OK && job->posterior)
        status = of_posterior(job, largest, missing, err);
    arb_clear(largest);
    return status;
}

flat_status flat_fill_conditions(flat_field *const *conditions, const flat_field *const *values,
                                 const flat_problem *problem, const flat_data *data,
                                 const fmpq_t eps, flat_error *err)
{
    condition_job job = {values, problem, eps, flat_functionals_of(data->of, data->at)};
    flat_block block = {};
    double n = (double) problem->points->count;
    flat_status status = values[FLAT_OF_MEAN]
                             ? flat_posterior_new(&job.posterior, problem, data, eps, err)
                             : FLAT_OK;
    if (status == FLAT_OK && job.posterior)
    {
        flat_posterior_expect(
            job.posterior,
            (flat_demand){.targets = job.at.points->count, .pairs = true, .at = job.at.points});
        status = flat_posterior_rescale(job.posterior, err);
    }
    double numbers = needs_diagonal_only(&job) ? 4 * n * (double) job.at.points->count : 4 * n * n;
    if (status == FLAT_OK)
        status = flat_block_climb(
            &block, fill_conditions, &job, (flat_rounding){.digits = DIGITS},
            2 * NUDGE_BITS + 32 + (job.posterior ? job.posterior->lost_bits : 0), numbers, err);
    for (int q = 0; status == FLAT_OK && q < FLAT_QUANTITIES; q++)
        if (values[q])
            flat_field_copy_cell(conditions[q], 0, job.found[q], 0);
    flat_block_truncate(&block, 0);
    flat_posterior_free(job.posterior);
    return status;
}
