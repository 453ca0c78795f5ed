/* The report of the regress command. */
#include "commands/regress.h"

#include <math.h>

#include <flatlimit/runtime.h>

#include "commands/gradient.h"
#include "commands/moment.h"
#include "commands/responses.h"
#include "core/call.h"
#include "core/support.h"
#include "gp/filter.h"
#include "gp/gradient.h"
#include "points/points.h"

typedef struct
{
    const flat_problem *problem;
    const flat_observations *o;
    const flat_regress_options *options;
    flat_functionals at;
    flat_tabulated truth; /* there, if the data have one */

    /* Of one eps. */
    flat_posterior *p;
    flat_targets *targets;
} regress_job;

void flat_block_explain_orders(flat_block *block, const flat_prediction *prediction)
{
    if (prediction->mean.orders || prediction->variance.orders)
        flat_block_note_orders(block);
}

static flat_status add_description(flat_block *block, const flat_posterior *p)
{
    flat_description d = {};
    flat_status status = flat_posterior_describe(&d, p);
    flat_block_words(block, "regime", "%s", d.regime);
    flat_block_words(block, "model", "%s", d.words);
    if (d.degree >= 0)
        flat_block_count(block, "degree", d.degree);
    if (d.spline_order)
        flat_field_set_exponent(flat_block_scalar(block, "spline_order", FLAT_EXACT), 0,
                                d.spline_order);
    add_values(block, "ridge_penalty", nullptr, &d.ridge_penalty);
    add_values(block, "lambda", nullptr, &d.lambda);
    flat_description_clear(&d);
    return status;
}

static flat_status add_prediction(flat_block *block, const regress_job *job, flat_error *err)
{
    flat_prediction r = {};
    flat_status status =
        flat_posterior_try_predict(&r, job->p, job->targets, job->options->covariance, err);
    for (slong i = 0; i < r.variance.values.rows; i++)
        if (!r.variance.values.absent[i] && arb_is_negative(r.variance.values.balls + i))
        {
            flat_block_note(block,
                            "The kernel is not positive definite, so the variances are formal.");
            break;
        }
    bool missing = false;
    for (slong i = 0; !job->options->mean_only && i < r.variance.values.rows; i++)
        missing |= r.variance.values.absent[i];
    if (missing && job->at.kind->no_variance)
        flat_block_note(block, "%s", job->at.kind->no_variance);
    if (status == FLAT_OK && job->truth.formula)
        flat_block_errors(block, &r.mean.values, &job->truth, job->p, job->targets);
    flat_block_moment(block, FLAT_MOMENT_NAMES("mean"),
                      r.mean.values.columns > 1 ? "column" : nullptr, &r.mean);
    if (!job->options->mean_only)
        flat_block_moment(block, FLAT_MOMENT_NAMES("variance"), nullptr, &r.variance);
    if (job->options->covariance)
        flat_block_array(block, "covariance", FLAT_SIGNIFICANT, "point", "point", &r.covariance);
    flat_block_explain_orders(block, &r);
    flat_prediction_clear(&r);
    return status;
}

static void add_left_out_orders(flat_block *block, const flat_order *orders, slong rows)
{
    flat_field_set_order(flat_block_scalar(block, "loo_variance_order", FLAT_EXACT), 0,
                         orders + rows);
    flat_field *field = orders[rows].known ? nullptr
                                           : flat_block_vector(block, "loo_variance_orders",
                                                               FLAT_EXACT, "row", rows);
    for (slong row = 0; field && row < rows; row++)
        flat_field_set_order(field, row, orders + row);
}

static void add_rows(flat_block *block, const regress_job *job)
{
    flat_array a = {};
    flat_left_out left = {};
    if (!job->options->mean_only)
        flat_posterior_dof(&a, job->p);
    add_values(block, "dof", nullptr, &a);
    if (job->options->weights)
    {
        flat_posterior_weights(&a, job->p);
        add_values(block, "weights", "row", &a);
    }
    if (job->options->loo)
        flat_posterior_try_leave_one_out(&left, job->p);
    add_values(block, "loo_mean", "row", &left.mean);
    add_values(block, "loo_variance", "row", &left.variance);
    add_values(block, "loo_mse", nullptr, &left.mse);
    add_values(block, "loo_q2", nullptr, &left.q2);
    if (job->options->smoother)
    {
        flat_posterior_smoother(&a, job->p);
        flat_block_array(block, "smoother", FLAT_SIGNIFICANT, "row", "row", &a);
    }
    if (left.orders)
        add_left_out_orders(block, left.orders, left.variance.rows);
    flat_left_out_clear(&left);
    flat_array_clear(&a);
}

static void add_polynomial(flat_block *block, flat_posterior *p)
{
    flat_polynomial q = {};
    flat_posterior_polynomial(&q, p);
    slong count = q.coefficients.rows;
    flat_field *names =
        count ? flat_block_vector(block, "monomials", FLAT_WORDS, "monomial", count) : nullptr;
    for (slong k = 0; k < count; k++)
    {
        char *text =
            flat_monomial_text(flat_monomial_at(q.monomials, q.indices[k]), q.monomials->dim);
        flat_field_set_words(names, k, text);
        flint_free(text);
    }
    add_values(block, "coefficients", "monomial", &q.coefficients);
    if (q.unknown)
        flat_block_note(block, "The points are not unisolvent, and the model describes the fit at "
                               "them only. Elsewhere the limit diverges or was not found as a "
                               "polynomial; --at gives it at any point.");
    flat_polynomial_clear(&q);
}

static flat_status add_terms(flat_block *block, const regress_job *job, flat_error *err)
{
    const flat_kernel *kernel = job->problem->kernel;
    flat_array means = {}, variances = {};
    flat_status status =
        flat_posterior_terms(&means, &variances, job->p, &job->at, job->options->terms, err);
    flat_field *names = flat_block_vector(block, "terms", FLAT_WORDS, "term", variances.columns);
    for (slong k = 0; k < names->rows; k++)
        flat_field_set_words(names, k, k < kernel->term_count ? kernel->terms[k].text : "trend");
    flat_block_array(block, "term_mean", FLAT_SIGNIFICANT, "point", "column", &means);
    flat_block_array(block, "term_variance", FLAT_SIGNIFICANT, "point", "column", &variances);
    flat_array_clear(&means);
    flat_array_clear(&variances);
    return status;
}

static flat_status fill_regression(void *context, flat_block *block, slong prec, flat_rounding *,
                                   slong *missing, flat_error *err)
{
    const regress_job *job = context;
    flat_status status = flat_posterior_factor(job->p, prec, missing, err);
    if (status == FLAT_OK && job->p->regime)
        status = add_description(block, job->p);
    if (status == FLAT_OK)
        status = add_prediction(block, job, err);
    if (status == FLAT_OK && !job->options->mean_only)
        status = flat_block_criteria(block, job->p, job->options, err);
    if (status != FLAT_OK)
        return status;
    add_rows(block, job);
    add_polynomial(block, job->p);
    flat_block_assumptions(block, job->p->assumptions);
    return job->options->terms ? add_terms(block, job, err) : FLAT_OK;
}

static flat_status fill_filter(void *context, flat_block *block, slong bits,
                               flat_rounding *rounding, slong *missing, flat_error *err)
{
    flat_array factors = {};
    *missing = 0;
    rounding->accept_zero = true;
    flat_status status = flat_filter_factors(&factors, &rounding->zero_digits, context,
                                             &(flat_eigen_goal){bits, rounding->digits}, err);
    add_values(block, "filter", "eigenvalue", &factors);
    flat_array_clear(&factors);
    return status;
}

static flat_status prove_regression(flat_block *block, regress_job *job, flat_error *err)
{
    const flat_regress_options *options = job->options;
    flat_posterior *p = job->p;
    flat_rounding rounding = {job->problem->digits, p->zero_digits};
    double rows = (double) job->o->sites.rows, at = (double) job->at.points->count;
    double cells = at * (options->covariance ? at : 2) + rows * (options->smoother ? rows : 2);
    double numbers = flat_posterior_numbers(p, job->at.points->count, options->covariance) +
                     (options->smoother ? 2 * rows * rows : 0) +
                     (options->gradient ? flat_gradient_numbers(job->o) : 0);
    slong lost = options->gradient ? flat_gradient_approx_lost_bits(p) : p->lost_bits;
    if (options->dof)
        flat_block_exact(block, "amplitude", p->amplitude);
    flat_status status =
        flat_block_climb(block, fill_regression, job, rounding,
                         flat_rounding_bits(rounding.digits, cells) + lost, numbers, err);
    if (status == FLAT_OK && options->compare_double)
        status = flat_block_double_errors(block, &job->truth, p, err);
    if (status != FLAT_OK || !options->filter)
        return status;
    return flat_block_climb(block, fill_filter, &p->model, rounding,
                            flat_rounding_bits(rounding.digits, (double) job->o->n), 0, err);
}

static flat_demand demand_of(const regress_job *job)
{
    const flat_regress_options *options = job->options;
    return (flat_demand){.targets = job->at.points->count,
                         .means_only = options->mean_only,
                         .pairs = options->covariance,
                         .weights = options->weights,
                         .of = job->at.of,
                         .inverse = options->smoother || options->gradient,
                         .at = job->at.points == job->problem->points ? nullptr : job->at.points};
}

static flat_status regress_result(flat_block *block, const void *context, const fmpq_t eps,
                                  flat_error *err)
{
    regress_job job = *(const regress_job *) context;
    if (fmpq_is_zero(eps) && job.options->terms)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the terms of a sum need not have limits of their own; use a small eps");
    flat_status status = flat_posterior_open(&job.p, job.problem, job.o, eps, err);
    if (status != FLAT_OK)
        return status;
    flat_posterior_expect(job.p, demand_of(&job));
    status = flat_posterior_plan(job.p, job.options->dof, err);
    if (status == FLAT_OK)
        status = flat_targets_new(&job.targets, job.p, job.at, err);
    if (status == FLAT_OK && !job.options->weights && !job.options->loo && !job.options->gradient)
        flat_posterior_expect_only(job.p, job.targets);
    if (status == FLAT_OK)
        status = prove_regression(block, &job, err);
    flat_targets_free(job.targets);
    flat_posterior_free(job.p);
    return status;
}

void flat_report_targets(flat_report *report, const flat_operator *of, const flat_points *at)
{
    if (!flat_operator_is_identity(of))
        flat_block_words(&report->settings, "of", "%s", of->owner->text);
    if (flat_kind_of(of)->local)
        flat_block_points(&report->settings, "at", "point", at);
}

flat_status flat_report_data(flat_report *report, const flat_observations *o, const flat_points *at,
                             slong digits, flat_error *err)
{
    flat_block *settings = &report->settings;
    const flat_data *data = o->data;
    if (data->truth)
        flat_block_words(settings, "truth", "%s", data->truth->owner->text);
    flat_status status = flat_report_y(report, o, digits, err);
    bool by_row = data->noise_count > 1;
    flat_block_values(settings, "noise_var", by_row ? "row" : nullptr, o->noise,
                      by_row ? o->sites.rows : 1);
    if (data->trend > 0)
        flat_block_count(settings, "trend", data->trend - 1);
    flat_report_targets(report, data->of, at);
    if (o->distinct_rows < o->sites.rows)
        flat_report_note(report, "Noise-free rows with the same point and value were merged: they "
                                 "count once, share their weight and are left out together.");
    return status;
}

static double count_cells(const flat_observations *o, const flat_points *at,
                          const flat_regress_options *options)
{
    double m = (double) at->count, n = (double) o->sites.rows;
    return (m + n * (options->loo + options->weights)) * (double) (o->columns + 1) +
           options->covariance * m * m + options->smoother * n * n;
}

flat_status flat_regress(flat_report **res, const flat_problem *problem, const flat_data *data,
                         const flat_regress_options *options, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, problem, data, options);
    flat_functionals targets = flat_functionals_of(data->of, data->at ? data->at : problem->points);
    const flat_points *at = targets.points;
    flat_status status = flat_problem_check_form(problem, true, err);
    if (status == FLAT_OK)
        status = flat_check_targets(problem, targets, err);
    if (status == FLAT_OK && options->compare_double && !data->truth)
        status = FLAT_FAIL(err, FLAT_INPUT, "errors are measured against --truth; give it");
    if (status == FLAT_OK && options->mean_only &&
        (options->loo || options->covariance || options->smoother || options->terms ||
         options->gradient))
        status = FLAT_FAIL(err, FLAT_INPUT,
                           "--mean-only leaves out what --loo, --covariance, --smoother, --terms "
                           "and --gradient need; drop one of them");
    if (status != FLAT_OK)
        return status;
    flat_observations o;
    flat_tabulated truth = {};
    status = flat_observations_init(&o, problem, data, err);
    if (status == FLAT_OK && data->truth)
        status =
            flat_tabulated_init(&truth, data->truth, targets, "prediction point", nullptr, err);
    if (status == FLAT_OK)
        status = flat_regress_check_gradient(problem, &o, options, err);
    if (status == FLAT_OK)
        status =
            flat_sweep_report(res, "regress", problem, count_cells(&o, at, options), regress_result,
                              &(regress_job){problem, &o, options, targets, truth}, err);
    if (status == FLAT_OK)
        flat_report_parameters(*res, problem->kernel, options);
    if (status == FLAT_OK)
        status =
            flat_report_finish(res, *res, flat_report_data(*res, &o, at, problem->digits, err));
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
