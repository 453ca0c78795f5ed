#include "gp/filter.h"

#include <math.h>

#include "core/driver.h"
#include "core/support.h"
#include "kernel/estimate.h"
#include "linalg/balls.h"
#include "linalg/eigensolver.h"
#include "spectrum/eigenvalues.h"

typedef struct
{
    flat_model *m;
    fmpq *weights;
} whitened;

static flat_status projected_matrix(arb_mat_t res, void *context, slong prec, flat_error *err)
{
    const whitened *w = context;
    flat_model *m = w->m;
    const flat_points *sites = &m->o->sites.points;
    arb_mat_t columns, basis;
    arb_t root;
    arb_mat_init(columns, sites->count, m->free);
    arb_mat_init(basis, m->free, sites->count);
    arb_init(root);
    prec += 32;
    flat_status status = flat_model_covariance(res, m, &m->o->observed, &m->o->observed, prec, err);
    flat_model_basis(columns, 0, m, &m->o->observed, prec);
    for (slong i = 0; i < sites->count; i++)
    {
        arb_set_fmpq(root, w->weights + i, prec);
        arb_sqrt(root, root, prec);
        for (slong k = 0; k < m->free; k++)
            arb_mul(arb_mat_entry(basis, k, i), arb_mat_entry(columns, i, k), root, prec);
    }
    if (status == FLAT_OK && !flat_balls_orthonormalise(basis, prec))
        status = FLAT_UNDECIDED;
    flat_apply_weights(res, w->weights, prec);
    if (status == FLAT_OK)
        flat_balls_project_out(res, basis, prec);
    arb_mat_clear(columns);
    arb_mat_clear(basis);
    arb_clear(root);
    return status;
}

/* Includes a zero for each free monomial. */
static flat_status whitened_spectrum(flat_eigen *e, flat_model *m, const flat_eigen_goal *goal,
                                     slong zero_digits, flat_error *err)
{
    const flat_observations *o = m->o;
    whitened w = {m, flat_rationals_new(o->n)};
    flat_status status = FLAT_OK;
    for (slong site = 0; site < o->n; site++)
        fmpq_inv(w.weights + site, o->pooled + site);
    flat_symmetric projected = {.n = o->n,
                                .context = &w,
                                .matrix = projected_matrix,
                                .max_rank = FLINT_MIN(m->rank, o->n - m->free),
                                .condition_bits = flat_model_approx_condition_bits(m),
                                .zero_digits = zero_digits};
    if (projected.max_rank == 0)
        flat_eigen_reset(e, o->n, 0);
    else if (!m->kernel || m->free > 0)
        status = flat_eigen_solve(e, &projected, goal, err);
    else
    {
        for (slong site = 0; site < o->n; site++)
            fmpq_mul(w.weights + site, w.weights + site, m->amplitude);
        flat_weighted_kernel k = {m->kernel, &o->sites.points,    w.weights, m->eps,
                                  m->p,      o->observed.by_point};
        status = flat_weighted_spectrum(e, &k, goal, err);
    }
    flat_rationals_free(w.weights, o->n);
    return status;
}

void flat_filter_factor(arb_t res, const arb_t x, slong prec)
{
    arb_t sum;
    arb_init(sum);
    arb_add_ui(sum, x, 1, prec);
    arb_div(res, x, sum, prec);
    arb_clear(sum);
}

static flat_status need_noise_everywhere(const char *what, flat_error *err)
{
    return FLAT_FAIL(err, FLAT_NO_ANSWER, "%s needs a positive noise variance at every point",
                     what);
}

flat_status flat_filter_factors(flat_array *res, slong *zero_digits, flat_model *m,
                                const flat_eigen_goal *goal, flat_error *err)
{
    const flat_observations *o = m->o;
    bool noisy = m->noisy && o->exact_sites < o->n;
    if (noisy && o->exact_sites > 0)
        return need_noise_everywhere("the filter", err);
    slong ones = noisy ? m->free : o->n, skipped = 0;
    arb_ptr factors = flat_array_reset(res, o->sites.rows, 1);
    for (slong i = 0; i < ones; i++)
        arb_one(factors + i);
    if (ones == o->n)
        return FLAT_OK;

    /* The free functions have factors of 1, in place of the zeros that their projection leaves. */
    flat_eigen e;
    flat_eigen_init(&e);
    flat_status status = whitened_spectrum(&e, m, goal, *zero_digits, err);
    for (slong i = e.n - 1, last = o->n - 1; status == FLAT_OK && i >= 0; i--)
        if (skipped < ones && arb_contains_zero(e.values + i))
            skipped++;
        else
            flat_filter_factor(factors + last--, e.values + i, goal->bits + 16);
    *zero_digits = e.zero_digits - 1;
    flat_eigen_clear(&e);
    return status;
}

typedef struct
{
    fmpq *res;
    flat_model *m;
    const fmpq *dof;
    slong digits;
    flat_eigen e;
    slong count; /* of positive eigenvalues */
    slong prec;
} dof_job;

/* The degrees of freedom at amplitude exp(u) less those wanted, and the derivative in u. */
static void excess(arb_t res, arb_t slope, const dof_job *job, const arb_t u)
{
    arb_t amplitude, factor;
    arb_init(amplitude);
    arb_init(factor);
    arb_exp(amplitude, u, job->prec);
    arb_set_fmpq(res, job->dof, job->prec);
    arb_sub_si(res, res, job->m->free, job->prec);
    arb_neg(res, res);
    arb_zero(slope);
    for (slong i = 0; i < job->e.n; i++)
    {
        arb_mul(factor, amplitude, job->e.values + i, job->prec);
        flat_filter_factor(factor, factor, job->prec);
        arb_add(res, res, factor, job->prec);
        arb_add(slope, slope, factor, job->prec);
        arb_submul(slope, factor, factor, job->prec);
    }
    arb_clear(amplitude);
    arb_clear(factor);
}

/* Bisection, then Newton's method. The excess rises with u, so a change of sign proves the root. */
static bool enclose_root(arb_t u, const dof_job *job, slong bits)
{
    double margin = 64 + (double) fmpq_height_bits(job->dof);
    double low = (-flat_ball_approx_log2(job->e.values) - margin) * log(2.0);
    double high = (-flat_ball_approx_log2(job->e.values + job->count - 1) + margin) * log(2.0);
    arb_t value, slope, end;
    arb_init(value);
    arb_init(slope);
    arb_init(end);
    while (high - low > 1e-4)
    {
        arb_set_d(u, (low + high) / 2);
        excess(value, slope, job, u);
        *(arf_sgn(arb_midref(value)) < 0 ? &low : &high) = (low + high) / 2;
    }
    for (slong accuracy = 8; accuracy < 2 * bits && arb_is_positive(slope); accuracy *= 2)
    {
        arb_div(value, value, slope, job->prec);
        arb_sub(u, u, value, job->prec);
        arb_get_mid_arb(u, u);
        excess(value, slope, job, u);
    }
    bool proved = true;
    for (int side = -1; side <= 1; side += 2)
    {
        arb_set_si(end, side);
        arb_mul_2exp_si(end, end, -bits);
        arb_add(end, end, u, ARF_PREC_EXACT);
        excess(value, slope, job, end);
        proved &= (side < 0 ? arb_is_negative(value) : arb_is_positive(value)) != 0;
    }
    arb_add_error_2exp_si(u, -bits);
    arb_clear(value);
    arb_clear(slope);
    arb_clear(end);
    return proved;
}

flat_status flat_amplitude_from_log(fmpq_t res, const arb_t logarithm, slong digits, slong prec,
                                    flat_error *err)
{
    arb_t amplitude;
    arb_init(amplitude);
    arb_exp(amplitude, logarithm, prec);
    char *text = flat_decimal_significant(amplitude, digits + FLAT_AMPLITUDE_EXTRA_DIGITS);
    flat_status status = text ? flat_number_parse(res, text, err) : FLAT_UNDECIDED;
    flint_free(text);
    arb_clear(amplitude);
    return status;
}

static flat_status try_amplitude(void *context, slong bits, slong *missing, flat_error *err)
{
    dof_job *job = context;
    flat_model *m = job->m;

    slong digits = job->digits + FLAT_AMPLITUDE_EXTRA_DIGITS;
    /* A hair more than the wanted degrees of freedom must show. */
    slong needed = (slong) fmin(fmax(fmpq_get_d(job->dof) + 1, 0), (double) m->o->n) - m->free;
    flat_status status = whitened_spectrum(
        &job->e, m, &(flat_eigen_goal){bits, job->digits, false, needed},
        flat_zero_digits(job->digits, flat_model_approx_condition_bits(m), nullptr, nullptr), err);
    if (status != FLAT_OK)
        return status;
    if (arb_is_negative(job->e.values + job->e.n - 1))
        return FLAT_FAIL(err, FLAT_NO_ANSWER, "--dof needs a positive semidefinite kernel");
    for (job->count = 0; job->count < job->e.n && arb_is_positive(job->e.values + job->count);)
        job->count++;
    slong most = m->free + job->count, known = most;
    for (slong i = 0; i < job->e.n; i++)
        most += arb_contains_zero(job->e.values + i) && !arb_is_zero(job->e.values + i);
    most = FLINT_MIN(most, m->o->n);
    if (most == m->free)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "this model has %ld degrees of freedom at every amplitude; for a limit, "
                         "choose another --p",
                         most);
    if (fmpq_cmp_si(job->dof, m->free) <= 0 || fmpq_cmp_si(job->dof, most) >= 0)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "no amplitude gives that many degrees of freedom: here they lie strictly "
                         "between %ld and %ld",
                         m->free, most);
    if (fmpq_cmp_si(job->dof, known) >= 0)
        return FLAT_FAIL(err, FLAT_EXHAUSTED,
                         "only %ld eigenvalues could be told from zero, so it is not known whether "
                         "an amplitude gives that many degrees of freedom; ask for fewer",
                         known);

    arb_t root;
    arb_init(root);
    job->prec = bits + 64;
    bool proved = enclose_root(root, job, FLINT_MAX(flat_rounding_bits(digits, 1), bits / 2));
    *missing = 0;
    status = proved ? flat_amplitude_from_log(job->res, root, job->digits, job->prec, err)
                    : FLAT_UNDECIDED;
    arb_clear(root);
    return status;
}

flat_status flat_amplitude_for_dof(fmpq_t res, flat_model *m, const fmpq_t dof, slong digits,
                                   flat_error *err)
{
    if (m->o->exact_sites > 0)
        return need_noise_everywhere("--dof", err);
    dof_job job = {.res = res, .m = m, .dof = dof, .digits = digits};
    flat_eigen_init(&job.e);
    flat_status status =
        flat_climb(try_amplitude, &job,
                   flat_rounding_bits(digits + FLAT_AMPLITUDE_EXTRA_DIGITS, 1) + 40, 0, err);
    flat_eigen_clear(&job.e);
    return status;
}
