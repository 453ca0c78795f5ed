/* Gradients in the kernel's parameters and the noise. With C = K + noise on the sites, a change dC
 * moves P by -P dC P and the weights a = P y by -P dC a. So each objective changes by
 * sum W_gh dC_gh for one symmetric W, whatever the number of parameters. */
#include "gp/gradient.h"

#include "core/support.h"
#include "kernel/slopes.h"
#include "linalg/balls.h"

/* So many responses share one evaluation of the kernel's derivatives, each with a matrix. */
static constexpr int BATCH = 8;

typedef struct
{
    flat_posterior *p;
    flat_objective objective;
    bool noise;
    slong prec;
    flat_growth growth; /* of the true process against the model's, which divides P and a */
    arb_mat_t inverse;  /* P, or C^-1 for the profile */
    flat_left_out left_out;
} gradient_job;

flat_status flat_gradient_check(const flat_observations *o, bool noise, flat_error *err)
{
    if (noise && o->data->noise_count > 1)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "a gradient in the noise needs one variance for all rows");
    if (noise && o->distinct_rows < o->sites.rows)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "rows that repeat a point are merged at noise 0, so there is no "
                         "derivative in the noise there; make it positive");
    return FLAT_OK;
}

double flat_gradient_numbers(const flat_observations *o)
{
    return (double) (FLINT_MIN(o->columns, BATCH) + 3) * (double) o->n * (double) o->n;
}

/* The error in P holds the condition number twice, and the plan's guess has it once. */
slong flat_gradient_approx_lost_bits(const flat_posterior *p)
{
    return 2 * p->lost_bits - 8;
}

/* Adds x y^T to the lower triangle of w. */
static void add_outer(arb_mat_t w, arb_srcptr x, arb_srcptr y, slong prec)
{
    for (slong g = 0; g < arb_mat_nrows(w); g++)
        _arb_vec_scalar_addmul(arb_mat_entry(w, g, 0), y, g + 1, x + g, prec);
}

/* The parts of a row's weight and precision that come from the other rows at its site, as in
 * rows.c. With one noise V for all rows, both are multiples of 1/V. */
static void local_parts(arb_t weight, arb_t precision, const flat_responses *y, slong row,
                        slong column, slong prec)
{
    const flat_observations *o = y->o;
    slong site = o->sites.of_row[row];
    fmpq_t part;
    fmpq_init(part);
    flat_value_get_ball(weight, flat_responses_deviation(y, row, column), prec);
    arb_set_fmpq(precision, o->noise + row, prec);
    arb_div(weight, weight, precision, prec);
    fmpq_set_si(part, o->rows_at[site] - 1, (ulong) o->rows_at[site]);
    fmpq_div(part, part, o->noise + row);
    arb_set_fmpq(precision, part, prec);
    fmpq_clear(part);
}

static bool has_local_slope(const gradient_job *job, slong row)
{
    return job->noise && !flat_observations_is_alone(job->p->o, row);
}

/* This and the next set the lower triangle of w to 2 W, and `local` to twice the derivative in the
 * noise at a fixed C. Here 2 W = a a^T - P, of which a limit may leave one term. */
static void weigh_likelihood(arb_mat_t w, arb_t local, arb_srcptr a, const gradient_job *job,
                             slong column)
{
    const flat_observations *o = job->p->o;
    arb_ptr weight = flat_balls_new(2), precision = weight + 1;
    for (slong g = 0; g < o->n && job->growth != FLAT_VANISHES; g++)
        _arb_vec_neg(arb_mat_entry(w, g, 0), arb_mat_entry(job->inverse, g, 0), g + 1);
    if (job->growth != FLAT_GROWS)
        add_outer(w, a, a, job->prec);
    for (slong row = 0; row < o->sites.rows; row++)
        if (has_local_slope(job, row))
        {
            local_parts(weight, precision, &job->p->factorisation.responses, row, column,
                        job->prec);
            arb_addmul(local, weight, weight, job->prec);
            arb_sub(local, local, precision, job->prec);
        }
    flat_balls_free(weight, 2);
}

/* 1/q below, in the model's units. Where the process grows, other rows at a site outweigh it. */
static void row_variance(arb_t res, const gradient_job *job, slong row)
{
    const flat_observations *o = job->p->o;
    slong g = o->sites.of_row[row];
    if (job->growth == FLAT_STAYS)
        arb_set(res, job->left_out.variance.balls + row);
    else if (job->growth == FLAT_GROWS && !flat_observations_is_alone(o, row))
        arb_zero(res);
    else
        arb_inv(res, arb_mat_entry(job->inverse, g, g), job->prec);
}

/* A row with the share s in site g has the weight local + s a_g and the precision
 * q = local + s^2 P_gg, and its error e is their ratio. Over N rows, let v_g sum -2 s e / (N q) and
 * d_g sum 4 s^2 e^2 / (N q). Then 2 W = P diag(d) P + P v a^T + a v^T P. Merged rows count as one
 * with s = 1. */
static void weigh_errors(arb_mat_t w, arb_t local, arb_srcptr a, const gradient_job *job,
                         slong column)
{
    const flat_observations *o = job->p->o;
    slong n = o->n, prec = job->prec;
    arb_ptr v = flat_balls_new(3 * n + 5), d = v + n, u = d + n, error = u + n, pull = error + 1,
            s = pull + 1, weight = s + 1, precision = weight + 1;
    fmpq_t share;
    arb_mat_t scaled;
    fmpq_init(share);
    arb_mat_init(scaled, n, n);
    for (slong row = 0; row < o->sites.rows; row++)
    {
        slong g = o->sites.of_row[row];
        flat_value_get_ball(error, job->p->factorisation.responses.y + row * o->columns + column,
                            prec);
        arb_sub(error, error, flat_array_at(&job->left_out.mean, row, column), prec);
        row_variance(pull, job, row);
        arb_mul(pull, pull, error, prec);
        arb_div_si(pull, pull, o->distinct_rows, prec);
        arb_mul_2exp_si(pull, pull, 2);
        if (has_local_slope(job, row))
        {
            local_parts(weight, precision, &job->p->factorisation.responses, row, column, prec);
            arb_submul(weight, error, precision, prec);
            arb_set_fmpq(s, o->noise + row, prec);
            arb_div(weight, weight, s, prec);
            arb_submul(local, pull, weight, prec);
        }
        flat_observations_share(share, o, row);
        arb_set_fmpq(s, share, prec);
        arb_mul(pull, pull, s, prec);
        if (!fmpq_is_zero(o->noise + row))
            arb_mul(error, error, s, prec);
        arb_addmul(d + g, pull, error, prec);
        arb_mul_2exp_si(pull, pull, -1);
        arb_sub(v + g, v + g, pull, prec);
    }
    for (slong g = 0; g < n; g++)
    {
        arb_dot(u + g, nullptr, 0, arb_mat_entry(job->inverse, g, 0), 1, v, 1, n, prec);
        for (slong h = 0; h < n; h++)
            arb_mul(arb_mat_entry(scaled, g, h), arb_mat_entry(job->inverse, g, h), d + h, prec);
    }
    flat_balls_mul(w, scaled, job->inverse, prec);
    add_outer(w, u, a, prec);
    add_outer(w, a, u, prec);
    arb_mat_clear(scaled);
    fmpq_clear(share);
    flat_balls_free(v, 3 * n + 5);
}

/* Leaves w as a sum over its lower triangle needs it, with W on the diagonal and 2 W below. */
static void weigh(arb_mat_t w, flat_array *res, const gradient_job *job, slong column)
{
    const flat_observations *o = job->p->o;
    arb_ptr a = flat_balls_new(o->n + 2), slope = a + o->n, term = slope + 1;
    for (slong g = 0; g < o->n; g++)
        arb_set(a + g, arb_mat_entry(job->p->factorisation.solution, g, column));
    (job->objective == FLAT_LOO_MSE ? weigh_errors : weigh_likelihood)(w, slope, a, job, column);
    arb_mul_2exp_si(slope, slope, -1);
    for (slong g = 0; g < o->n; g++)
    {
        arb_mul_2exp_si(arb_mat_entry(w, g, g), arb_mat_entry(w, g, g), -1);
        arb_div_si(term, arb_mat_entry(w, g, g), o->rows_at[g], job->prec);
        if (job->growth != FLAT_GROWS)
            arb_add(slope, slope, term, job->prec);
    }
    if (job->noise)
        arb_swap(flat_array_at(res, res->rows - 1, column), slope);
    flat_balls_free(a, o->n + 2);
}

/* Where the process vanishes, the misfit and the effect of noise diverge. */
static void outgrow(flat_array *res, const gradient_job *job)
{
    slong first = job->objective == FLAT_LOO_MSE ? job->p->problem.kernel->parameter_count : 0;
    for (slong cell = first * res->columns; cell < flat_array_cells(res); cell++)
        flat_array_grow(res, cell, FLAT_GROWS, flat_posterior_accepts_zero(job->p));
}

static flat_status find_batch(flat_array *res, const gradient_job *job, slong first,
                              flat_error *err)
{
    const flat_model *m = &job->p->model;
    const flat_kernel *kernel = job->p->problem.kernel;
    slong count = FLINT_MIN(BATCH, res->columns - first);
    arb_ptr drifts = flat_balls_new(kernel->parameter_count);
    bool drifting = m->cut && job->objective != FLAT_LOO_MSE && job->growth != FLAT_VANISHES;
    arb_mat_struct w[BATCH];
    arb_mat_t sums;
    arb_t factor;
    arb_init(factor);
    arb_mat_init(sums, kernel->parameter_count, count);
    for (slong c = 0; c < count; c++)
    {
        arb_mat_init(w + c, m->o->n, m->o->n);
        weigh(w + c, res, job, first + c);
    }
    flat_status status =
        m->cut ? flat_limit_weigh_slopes(sums, drifts, job->p, w, err)
               : flat_kernel_weigh_slopes(sums, kernel, &m->o->observed, m->eps, w, job->prec, err);
    flat_model_factor(factor, m, job->prec);
    for (slong k = 0; k < arb_mat_nrows(sums); k++)
    {
        _arb_vec_scalar_mul(flat_array_at(res, k, first), arb_mat_entry(sums, k, 0), count, factor,
                            job->prec);
        arb_mul_2exp_si(drifts + k, drifts + k, -1);
        for (slong c = first; drifting && c < first + count; c++)
            arb_sub(flat_array_at(res, k, c), flat_array_at(res, k, c), drifts + k, job->prec);
    }
    for (slong c = 0; c < count; c++)
        arb_mat_clear(w + c);
    arb_mat_clear(sums);
    flat_balls_free(drifts, kernel->parameter_count);
    arb_clear(factor);
    return status;
}

/* Makes the gradient absent for each response whose objective is. Returns whether any is left. */
static bool prepare(flat_array *res, gradient_job *job)
{
    flat_likelihood l = {};
    flat_factorisation_inverse(job->inverse, &job->p->factorisation);
    if (job->objective == FLAT_LOO_MSE)
        flat_posterior_try_leave_one_out(&job->left_out, job->p);
    else if (job->objective == FLAT_PROFILE_LOG_LIKELIHOOD && !job->p->regime)
        flat_posterior_try_profile(&l.value, job->inverse, job->p);
    else
        flat_posterior_try_likelihood(&l, job->p);
    const flat_array *value = job->objective == FLAT_LOO_MSE ? &job->left_out.mse : &l.value;
    bool exists = false;
    for (slong cell = 0; cell < flat_array_cells(res); cell++)
    {
        res->absent[cell] = value->absent[cell % res->columns];
        exists |= !res->absent[cell];
    }
    flat_likelihood_clear(&l);
    return exists;
}

/* Without noise the errors do not depend on a factor of the whole kernel, which balls cannot show.
 */
static void zero_scale_slope(flat_array *res, const flat_posterior *p)
{
    slong k = flat_kernel_amplitude(p->problem.kernel, 0);
    if (k >= 0 && p->problem.kernel->term_count == 1 && p->o->exact_sites == p->o->distinct_rows)
        _arb_vec_zero(flat_array_at(res, k, 0), res->columns);
}

flat_status flat_posterior_try_gradient(flat_array *res, flat_posterior *p,
                                        flat_objective objective, bool noise, flat_error *err)
{
    gradient_job job = {p, objective, noise, flat_posterior_prec(p), flat_process_growth(p)};
    flat_status status = FLAT_OK;
    flat_array_reset(res, p->problem.kernel->parameter_count + noise, p->o->columns);
    bool exists = prepare(res, &job);
    for (slong first = 0; exists && first < res->columns && status == FLAT_OK; first += BATCH)
        status = find_batch(res, &job, first, err);
    if (job.growth == FLAT_VANISHES)
        outgrow(res, &job);
    if (objective == FLAT_LOO_MSE)
        zero_scale_slope(res, p);
    for (slong cell = 0; cell < flat_array_cells(res); cell++)
        if (res->absent[cell])
            flat_array_set_absent(res, cell);
    flat_left_out_clear(&job.left_out);
    arb_mat_clear(job.inverse);
    return status == FLAT_UNDECIDED && flat_posterior_accepts_zero(p) ? FLAT_NO_ANSWER : status;
}
