/* The limit at the prediction points. A point takes one of three ways, by the lowest degree of a
 * polynomial that vanishes on the sites but not there:
 *   below the model's degree, the model says nothing, and Laurent series give the mean;
 *   past the last level of a polynomial interpolant, the variance comes from the next level;
 *   otherwise the model's own fit gives both. */
#include "core/support.h"
#include "gp/regime.h"

typedef struct
{
    const flat_regime *regime;
    const flat_fill *fill;
    flat_prediction prediction;
    flat_leading *means, *variances; /* by cell and by point */
    int *laurent;                    /* as flat_laurent_predict's `wanted` */
    bool *beyond;
} limit_job;

static void set_order(flat_leading *term, const flat_level *level, const fmpq_t p)
{
    fmpq_sub(term->order, level->exponent, p);
    term->logs = level->logarithmic;
}

static flat_status predict_beyond(limit_job *job, const flat_fit *own, flat_error *err)
{
    const flat_regime *regime = job->regime;
    const flat_observations *o = regime->o;
    const fmpq *p = regime->problem->p;
    flat_level next;
    flat_model model;
    flat_fit fit;
    flat_prediction other;
    slong missing;
    flat_level_init(&next, &regime->profile, regime->top.degree + 1);
    bool noisy = o->exact_sites < o->n && flat_level_growth(&next, p) <= 0;
    if (noisy)
        flat_regime_noisy_model(&model, regime, own->model->amplitude);
    else
        flat_regime_level_model(&model, regime, &next, own->model->amplitude);
    flat_fit_init(&fit, &model, noisy);
    flat_prediction_init(&other, o, job->fill->options->covariance);
    flat_status status = flat_fit_solve(&fit, own->prec, &missing, err);
    if (status == FLAT_OK)
        status = flat_fit_predict(&other, &fit, err);
    for (slong i = 0; i < o->at->count; i++)
    {
        if (!job->beyond[i])
            continue;
        arb_swap(job->variances[i].coefficient, arb_mat_entry(other.variance, i, 0));
        set_order(job->variances + i, &next, noisy ? next.exponent : p);
        job->variances[i].logs &= !noisy;
        for (slong j = 0; j < arb_mat_ncols(other.covariance); j++)
            if (job->beyond[j])
                arb_swap(arb_mat_entry(job->prediction.covariance, i, j),
                         arb_mat_entry(other.covariance, i, j));
    }
    flat_prediction_clear(&other);
    flat_fit_clear(&fit);
    flat_model_clear(&model);
    flat_level_clear(&next);
    return status;
}

static flat_status predict_by_series(limit_job *job, const flat_fit *fit, flat_error *err)
{
    flat_laurent *laurent = job->regime->laurent;
    slong columns = laurent->o->columns;
    flat_status status =
        flat_laurent_predict(laurent, job->laurent, fit->model->amplitude, fit->prec, err);
    for (slong cell = 0; cell < laurent->o->at->count * columns; cell++)
    {
        slong i = cell / columns;
        if (job->laurent[i] > 0)
            flat_leading_set(job->means + cell, laurent->means + cell);
        if (job->laurent[i] > 1)
            flat_leading_set(job->variances + i, laurent->variances + i);
    }
    return status;
}

/* An order is that of the variance only if its coefficient is not zero. Sends those that may be to
 * the series, once more precision is no cure. True if there are any. */
static bool doubt_orders(limit_job *job)
{
    bool any = false;
    for (slong i = 0; i < job->regime->o->at->count; i++)
    {
        arb_srcptr coefficient = job->variances[i].coefficient;
        if (job->laurent[i] || !flat_leading_growth(job->variances + i) ||
            job->regime->o->site_at[i] >= 0 ||
            !(arb_is_zero(coefficient) ||
              (job->fill->rounding->accept_zero && arb_contains_zero(coefficient))))
            continue;
        job->laurent[i] = 2;
        any = true;
    }
    return any;
}

static void assign_points(limit_job *job, const flat_fit *fit, bool *any_laurent, bool *any_beyond)
{
    const flat_regime *regime = job->regime;
    const flat_observations *o = regime->o;
    const fmpq *p = regime->problem->p;
    flat_traits traits = flat_kernel_traits(regime->problem->kernel, o->at->dim);
    bool has_next = !regime->top.rough && (regime->top.degree + 1 < regime->grading.listed ||
                                           regime->top.degree + 1 >= regime->profile.regularity);
    for (slong i = 0; i < o->at->count; i++)
    {
        slong unseen = regime->unseen ? regime->unseen[i] : 0;
        flat_leading *variance = job->variances + i;
        for (slong c = 0; c < o->columns; c++)
            arb_swap(job->means[i * o->columns + c].coefficient,
                     arb_mat_entry(job->prediction.mean, i, c));
        arb_swap(variance->coefficient, arb_mat_entry(job->prediction.variance, i, 0));
        if (o->site_at[i] >= 0 || fit->model->features.count)
            continue;
        /* A singular Wronskian may give an unseen polynomial no weight. */
        bool cancels =
            traits.thin && unseen < WORD_MAX &&
            (fit->noisy || unseen < fit->model->degree || arb_contains_zero(variance->coefficient));
        if (!regime->unseen || cancels)
            job->laurent[i] = 2;
        else if (unseen < fit->model->degree || (fit->noisy && unseen < WORD_MAX))
        {
            flat_level level;
            flat_level_init(&level, &regime->profile, unseen);
            set_order(variance, &level, p);
            arb_indeterminate(variance->coefficient);
            /* The order alone gives the limit, if the coefficient is known to be positive. */
            bool known = traits.semidefinite && flat_leading_growth(variance) != 0 &&
                         (!fit->noisy || unseen < fit->model->degree);
            job->laurent[i] = known ? 1 : 2;
            flat_level_clear(&level);
        }
        else if (!fit->noisy)
        {
            set_order(variance, &regime->top, p);
            job->beyond[i] =
                has_next && unseen > regime->top.degree && fit->model->basis_count < o->n;
            /* With the trend alone fitting the sites, the noise stays where the process vanishes.
             */
            if (fit->model->basis_count == o->n && o->exact_sites < o->n && regime->growth <= 0)
                job->beyond[i] = true;
            /* Only series know a rough part that is opaque. */
            if (job->beyond[i] && regime->profile.opaque &&
                regime->top.degree + 1 >= regime->profile.regularity)
            {
                job->beyond[i] = false;
                job->laurent[i] = 2;
            }
        }
        *any_laurent |= job->laurent[i] > 0;
        *any_beyond |= job->beyond[i];
    }
}

/* Sets the cells to the limits of the terms, and appends their orders and coefficients if any is
 * not simply constant. A coefficient that was not computed is known to be positive. */
static void fill_terms(flat_block *block, const char *const names[4], const flat_leading *terms,
                       bool by_response, const flat_fill *fill)
{
    const flat_observations *o = fill->o;
    static const flat_kind kinds[] = {FLAT_SIGNIFICANT, FLAT_EXACT, FLAT_SIGNIFICANT, FLAT_COUNT};
    slong count = o->at->count, cells = count * (by_response ? o->columns : 1), used = 1;
    flat_field *fields[4];
    for (slong i = 0; i < cells; i++)
        used = FLINT_MAX(used, terms[i].logs ? 4 : flat_leading_growth(terms + i) ? 3 : 1);
    for (slong k = 0; k < used; k++)
        fields[k] = by_response ? flat_block_responses(block, names[k], kinds[k], "point", count, o)
                                : flat_block_vector(block, names[k], kinds[k], "point", count);
    for (slong i = 0; i < cells; i++)
    {
        int growth = flat_leading_growth(terms + i);
        bool computed = !arf_is_nan(arb_midref(terms[i].coefficient)) || !growth;
        arb_one(fields[0]->balls + i);
        if (computed)
            arb_set(fields[0]->balls + i, terms[i].coefficient);
        flat_field_grow(fields[0], i, growth, fill);
        for (slong k = 1; k < used; k++)
            if (!growth || (k == 2 && !computed))
                flat_field_set_absent(fields[k], i);
            else if (k == 1)
                flat_field_set_exponent(fields[k], i, terms[i].order);
            else if (k == 2)
                arb_set(fields[k]->balls + i, terms[i].coefficient);
            else
                flat_field_set_count(fields[k], i, terms[i].logs);
    }
}

/* Between points that take different ways, the models here do not give the covariance. */
static void fill_covariance(flat_block *block, limit_job *job)
{
    const flat_observations *o = job->regime->o;
    slong count = o->at->count;
    const flat_field *variance = flat_block_find(block, "variance");
    flat_field *field =
        flat_block_matrix(block, "covariance", FLAT_SIGNIFICANT, "point", count, "point", count);
    flat_field_take(field, job->prediction.covariance);
    for (slong i = 0; i < count; i++)
        for (slong j = 0, cell = i * count; j < count; j++, cell++)
        {
            bool away = o->site_at[i] < 0 && o->site_at[j] < 0;
            bool vanishes = arb_is_zero(variance->balls + i) && arb_is_finite(variance->balls + j);
            vanishes |= arb_is_zero(variance->balls + j) && arb_is_finite(variance->balls + i);
            if (vanishes || (i == j && !variance->text[i]))
                arb_set(field->balls + cell,
                        variance->balls + (arb_is_zero(variance->balls + i) ? i : j));
            else if (job->laurent[i] || job->laurent[j] ||
                     (away && job->beyond[i] != job->beyond[j]))
                flat_field_set_absent(field, cell);
            else if (away)
                flat_field_grow(field, cell, flat_leading_growth(job->variances + i), job->fill);
        }
}

flat_status flat_regime_predict(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                                const flat_fill *fill, flat_error *err)
{
    static const char *const mean_names[] = {"mean", "mean_order", "mean_coefficient",
                                             "mean_log_power"};
    static const char *const variance_names[] = {"variance", "variance_order",
                                                 "variance_coefficient", "variance_log_power"};
    const flat_observations *o = regime->o;
    slong count = o->at->count;
    bool any_laurent = false, any_beyond = false;
    limit_job job = {.regime = regime,
                     .fill = fill,
                     .means = flat_leadings_new(count * o->columns),
                     .variances = flat_leadings_new(count),
                     .laurent = flat_alloc(count, sizeof(int)),
                     .beyond = flat_alloc(count, sizeof(bool))};
    flat_prediction_init(&job.prediction, o, fill->options->covariance);
    flat_status status = flat_fit_predict(&job.prediction, fit, err);
    assign_points(&job, fit, &any_laurent, &any_beyond);
    if (status == FLAT_OK && any_beyond)
        status = predict_beyond(&job, fit, err);
    any_laurent |= status == FLAT_OK && doubt_orders(&job);
    if (status == FLAT_OK && any_laurent)
        status = predict_by_series(&job, fit, err);
    fill_terms(block, mean_names, job.means, true, fill);
    fill_terms(block, variance_names, job.variances, false, fill);
    if (fill->options->covariance)
        fill_covariance(block, &job);
    flat_prediction_clear(&job.prediction);
    flat_leadings_free(job.means, count * o->columns);
    flat_leadings_free(job.variances, count);
    flint_free(job.laurent);
    flint_free(job.beyond);
    return status;
}
