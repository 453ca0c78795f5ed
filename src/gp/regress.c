/* The report of the regress command, and its fields at finite eps. */
#include "gp/regress.h"

#include <math.h>

#include <flatlimit/runtime.h>

#include "commands/rates.h"
#include "core/call.h"
#include "core/support.h"
#include "gp/filter.h"
#include "gp/regime.h"
#include "kernel/estimate.h"
#include "kernel/matrix.h"
#include "linalg/balls.h"

flat_field *flat_block_likelihood(flat_block *block, const char *name, const flat_fit *fit,
                                  bool quadratic)
{
    const flat_observations *o = fit->model->o;
    flat_field *field = flat_block_responses(block, name, FLAT_SIGNIFICANT, NULL, 1, o);
    arb_t logdet, term;
    arb_init(logdet);
    arb_init(term);
    bool definite = flat_fit_logdet(logdet, fit);
    arb_add(logdet, logdet, fit->model->logdet, fit->prec);
    for (slong c = 0; c < o->columns; c++)
    {
        arb_ptr res = field->balls + c;
        flat_observations_scatter(res, o, c, fit->prec);
        arb_add(res, res, logdet, fit->prec);
        flat_solver_form(term, &fit->solver, &fit->data, c, &fit->data, c);
        arb_addmul_ui(res, term, quadratic, fit->prec);
        arb_div_si(res, res, -2, fit->prec);
        if (!definite)
            flat_field_set_absent(field, c);
    }
    arb_clear(logdet);
    arb_clear(term);
    return field;
}

void flat_block_polynomial(flat_block *block, const flat_fit *fit)
{
    const flat_model *m = fit->model;
    const flat_observations *o = m->o;
    slong free = m->basis_count;
    slong penalised = m->process == FLAT_POLYNOMIAL_PROCESS ? arb_mat_nrows(m->pivot) : 0;
    if (free + penalised == 0)
        return;
    flat_field *names =
        flat_block_vector(block, "monomials", FLAT_WORDS, "monomial", free + penalised);
    flat_field *coefficients = flat_block_responses(block, "coefficients", FLAT_SIGNIFICANT,
                                                    "monomial", free + penalised, o);
    for (slong k = 0; k < free + penalised; k++)
    {
        slong index = k < free ? m->basis[k]
                               : m->grading->forms[m->grading->first_form[m->degree] + k - free];
        char *text = flat_monomial_text(flat_monomial_at(m->monomials, index), m->monomials->dim);
        flat_field_set_words(names, k, text);
        flint_free(text);
        if (k < free)
            _arb_vec_set(coefficients->balls + k * o->columns,
                         arb_mat_entry(fit->solution, o->n + k, 0), o->columns);
    }
    if (penalised == 0)
        return;
    /* The process's coefficients are its covariance times its monomials times the weights. */
    arb_mat_t monomials, loadings;
    flat_model_process_monomials(monomials, m, &o->sites.points, fit->prec);
    arb_mat_init(loadings, penalised, o->n);
    flat_balls_mul(loadings, m->pivot, monomials, fit->prec);
    for (slong k = 0; k < penalised; k++)
        for (slong c = 0; c < o->columns; c++)
            for (slong site = 0; site < o->n; site++)
                arb_addmul(coefficients->balls + (free + k) * o->columns + c,
                           arb_mat_entry(loadings, k, site), arb_mat_entry(fit->solution, site, c),
                           fit->prec);
    arb_mat_clear(monomials);
    arb_mat_clear(loadings);
}

static flat_status fill_finite(flat_block *block, const flat_fit *fit, const flat_fill *fill,
                               flat_error *err)
{
    flat_prediction prediction;
    flat_prediction_init(&prediction, fill->o, fill->options->covariance);
    flat_status status = flat_fit_predict(&prediction, fit, err);
    slong count = fill->o->at->count;
    flat_field_take(flat_block_responses(block, "mean", FLAT_SIGNIFICANT, "point", count, fill->o),
                    prediction.mean);
    flat_field *variance = flat_block_vector(block, "variance", FLAT_SIGNIFICANT, "point", count);
    flat_field_take(variance, prediction.variance);
    variance->nonzero = flat_kernel_traits(fit->model->problem->kernel, fill->o->at->dim).definite;
    if (fill->options->covariance)
        flat_field_take(flat_block_matrix(block, "covariance", FLAT_SIGNIFICANT, "point", count,
                                          "point", count),
                        prediction.covariance);
    flat_block_likelihood(block, "log_likelihood", fit, true);
    flat_block_rows(block, fit, 0, fill);
    flat_block_polynomial(block, fit);
    flat_prediction_clear(&prediction);
    return status == FLAT_OK && fill->options->terms
               ? flat_block_terms(block, fit, fill->options->terms, err)
               : status;
}

/* A system that is known to be nonsingular is followed to any precision. */
static bool may_be_singular(const flat_regression *r)
{
    flat_traits traits = flat_kernel_traits(r->problem->kernel, r->problem->points->dim);
    return r->regime || !(traits.definite || (traits.semidefinite && r->o->exact_sites == 0));
}

flat_status flat_regression_fill(void *context, flat_block *block, slong prec,
                                 flat_rounding *rounding, slong *missing, flat_error *err)
{
    flat_regression *r = context;
    flat_fill fill = {r->o, r->options, rounding, prec};
    flat_fit fit;
    flat_fit_init(&fit, &r->model, r->noisy);
    flat_status status = flat_fit_solve(&fit, prec, missing, err);
    if (status == FLAT_OK)
        status = r->regime ? flat_regime_fill(block, r->regime, &fit, &fill, err)
                           : fill_finite(block, &fit, &fill, err);
    if (status == FLAT_UNDECIDED && prec > 2 * flat_digits_to_bits(r->zero_digits) &&
        may_be_singular(r))
        status = FLAT_FAIL(err, FLAT_NO_ANSWER,
                           "the system is singular, as far as %ld bits can tell; %s", prec,
                           r->regime && r->o->exact_sites == 0
                               ? "no formula for this limit applies, so try a small eps"
                               : "give --noise-var, or choose a positive definite kernel");
    flat_fit_clear(&fit);
    return status;
}

/* Noise caps the condition number. Variances and the likelihood lose about that many bits. */
static slong approx_lost_bits(const flat_regression *r)
{
    const flat_observations *o = r->o;
    double lost = (double) r->model.condition_bits, least = INFINITY;
    for (slong site = 0; site < o->n; site++)
        least = fmin(least, flat_rational_approx_log2(o->pooled + site));
    if (!r->regime && isfinite(least))
    {
        double signal = flat_rational_approx_log2(r->amplitude) -
                        fmpq_get_d(r->problem->p) * flat_rational_approx_log2(r->eps) +
                        flat_approx_log_variance(r->problem->kernel) - least;
        lost = signal > 0 ? signal + 6 : -signal;
    }
    return (slong) fmin(lost, 1e15) + 3 * (slong) FLINT_BIT_COUNT((ulong) o->n) + 8 +
           8 * FLINT_MIN(r->model.basis_count, 4 * o->data->trend + r->model.degree);
}

static flat_status check_rank(const flat_regression *r, flat_error *err)
{
    const flat_observations *o = r->o;
    slong rank = r->model.max_rank;
    if (o->exact_sites == o->n && rank >= o->n && may_be_singular(r) &&
        !flat_kernel_traits(r->problem->kernel, r->problem->points->dim).nonsingular)
        rank = flat_kernel_rank(NULL, r->problem->kernel, &o->sites.points, r->eps);
    if (rank + o->trend.count >= o->exact_sites)
        return FLAT_OK;
    return FLAT_FAIL(
        err, FLAT_NO_ANSWER,
        "the system is singular: the kernel has rank %ld on %ld noise-free points; give "
        "--noise-var",
        rank, o->exact_sites);
}

flat_status flat_regression_init(flat_regression *r, const flat_problem *problem,
                                 const flat_observations *o, const flat_regress_options *options,
                                 const fmpq_t eps, flat_error *err)
{
    flat_status status;
    *r = (flat_regression){
        .problem = problem, .o = o, .options = options, .eps = eps, .noisy = true};
    fmpq_init(r->amplitude);
    fmpq_one(r->amplitude);
    if (fmpq_is_zero(eps) && options->terms)
        status = FLAT_FAIL(err, FLAT_INPUT,
                           "the terms of a sum need not have limits of their own; use a small eps");
    else if (fmpq_is_zero(eps))
        status = flat_regime_choose(r, err);
    else
    {
        flat_model_init_scaled(&r->model, o, problem, eps, r->amplitude);
        status = check_rank(r, err);
    }
    if (status == FLAT_OK && options->dof && !r->noisy && o->exact_sites == 0)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "this limit interpolates at every amplitude, so --dof cannot be met");
    if (status == FLAT_OK && options->dof)
    {
        fmpq_t found;
        fmpq_init(found);
        status = flat_amplitude_for_dof(found, &r->model, options->dof, problem->digits, err);
        fmpq_swap(r->amplitude, found);
        fmpq_clear(found);
        r->model.prec = 0;
    }
    if (status == FLAT_OK)
    {
        r->lost_bits = approx_lost_bits(r);
        r->zero_digits = flat_zero_digits(problem->digits, r->lost_bits, eps, problem->p);
    }
    return status;
}

void flat_regression_clear(flat_regression *r)
{
    if (r->model.o)
        flat_model_clear(&r->model);
    flat_regime_free(r->regime);
    fmpq_clear(r->amplitude);
}

double flat_regression_numbers(const flat_regression *r)
{
    double n = (double) (r->o->n + r->model.basis_count), at = (double) r->o->at->count;
    double rows = (double) r->o->sites.rows;
    return 3 * n * (n + at) + (r->options->covariance ? 4 * at * at : 0) +
           (r->options->smoother ? 2 * rows * rows : 0);
}

typedef struct
{
    const flat_problem *problem;
    const flat_observations *o;
    const flat_regress_options *options;
} regress_job;

static flat_status regress_result(flat_block *block, const void *context, const fmpq_t eps,
                                  flat_error *err)
{
    const regress_job *job = context;
    flat_regression r;
    flat_status status = flat_regression_init(&r, job->problem, job->o, job->options, eps, err);
    flat_rounding rounding = {.digits = job->problem->digits, .zero_digits = r.zero_digits};
    if (status == FLAT_OK)
    {
        double rows = (double) job->o->sites.rows, at = (double) job->o->at->count;
        double cells =
            at * (job->options->covariance ? at : 2) + rows * (job->options->smoother ? rows : 2);
        if (r.regime)
            flat_regime_want_polynomial(r.regime, &r.model);
        if (job->options->dof)
            flat_block_exact(block, "amplitude", r.amplitude);
        status = flat_block_climb(block, flat_regression_fill, &r, rounding,
                                  flat_rounding_bits(rounding.digits, cells) + r.lost_bits,
                                  flat_regression_numbers(&r), err);
    }
    if (status == FLAT_OK && job->options->filter)
        status = flat_block_filter(block, &r.model, r.noisy, &rounding, err);
    flat_regression_clear(&r);
    return status;
}

void flat_report_data(flat_report *report, const flat_observations *o)
{
    flat_block *settings = &report->settings;
    const flat_data *data = o->data;
    flat_field *y = flat_block_responses(settings, "y", FLAT_EXACT, "row", o->sites.rows, o);
    for (slong i = 0; i < y->rows * y->columns; i++)
        flat_field_set_exact(y, i, data->y->x + i);
    bool by_row = data->noise_count > 1;
    flat_field *noise = flat_block_vector(settings, "noise_var", FLAT_EXACT, by_row ? "row" : NULL,
                                          by_row ? o->sites.rows : 1);
    for (slong i = 0; i < noise->rows; i++)
        flat_field_set_exact(noise, i, o->noise + i);
    if (data->trend > 0)
        flat_block_count(settings, "trend", data->trend - 1);
    flat_block_points(settings, "at", "point", o->at);
    if (o->distinct_rows < o->sites.rows)
        flat_report_note(report, "Noise-free rows with the same point and value were merged: they "
                                 "count once, share their weight and are left out together.");
}

void flat_report_explain_regression(flat_report *report, const flat_block *block)
{
    const flat_field *likelihood = flat_block_find(block, "log_likelihood");
    if (likelihood->text[0] && !*likelihood->text[0] && !flat_block_find(block, "regime"))
        flat_report_note(report, "The kernel is not positive definite on these points, so there is "
                                 "no likelihood, and the variances are formal.");
    flat_report_explain_doubts(report, block);
    if (flat_block_find(block, "variance_order") || flat_block_find(block, "mean_order"))
        flat_report_note(report, "Where an order is given, that quantity behaves like its "
                                 "coefficient times eps^order as eps -> 0.");
}

static double count_cells(const flat_observations *o, const flat_regress_options *options)
{
    double m = (double) o->at->count, n = (double) o->sites.rows;
    return (m + n * (options->loo + options->weights)) * (double) (o->columns + 1) +
           options->covariance * m * m + options->smoother * n * n;
}

flat_status flat_regress(flat_report **res, const flat_problem *problem, const flat_data *data,
                         const flat_regress_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, data, options);
    *res = NULL;
    flat_status status = flat_problem_check(problem, true, err);
    if (status != FLAT_OK)
        return status;
    flat_observations o;
    status = flat_observations_init(&o, problem, data, data->at ? data->at : problem->points, err);
    if (status == FLAT_OK)
        status = flat_sweep_report(res, "regress", problem, count_cells(&o, options),
                                   regress_result, &(regress_job){problem, &o, options}, err);
    if (status == FLAT_OK)
        flat_report_data(*res, &o);
    for (slong i = 0; status == FLAT_OK && i < (*res)->count; i++)
    {
        const flat_block *block = (*res)->results + i;
        flat_report_explain_regression(*res, block);
        if (flat_block_find(block, "degree") && !flat_block_find(block, "monomials"))
            flat_report_note(*res, "The points are not unisolvent, and the model describes the fit "
                                   "at them only. Elsewhere the limit diverges or was not found as "
                                   "a polynomial; --at gives it at any point.");
    }
    flat_observations_clear(&o);
    return status;
}

flat_status flat_points_cover(flat_points *res, const flat_points *points, flat_error *err)
{
    FLAT_ENTER(err, res, points);
    return flat_points_cover_by(res, points, points->dim == 1 ? 201 : 41, err);
}

flat_status flat_points_cover_by(flat_points *res, const flat_points *points, slong side,
                                 flat_error *err)
{
    FLAT_ENTER(err, res, points);
    if (points->dim > 2 || points->dim < 1 || points->count < 1 || side < 1 ||
        pow((double) side, (double) points->dim) > FLAT_MAX_POINTS)
        return FLAT_FAIL(err, FLAT_INPUT, "a fit can be drawn over one or two coordinates only");
    char *design = flat_format(points->dim == 1 ? "grid(%ld)" : "grid(%ld,%ld)", side, side);
    flat_points_fill_box(res, design, points);
    flint_free(design);
    return FLAT_OK;
}
