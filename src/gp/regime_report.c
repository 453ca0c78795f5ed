/* The limit in a statistician's terms. */
#include "commands/rates.h"
#include "core/support.h"
#include "gp/regime.h"

static bool has_common_noise(const flat_observations *o)
{
    for (slong row = 1; row < o->sites.rows; row++)
        if (!fmpq_equal(o->noise + row, o->noise))
            return false;
    return true;
}

/* F in the Fourier transform F |w|^-(s+d) of t^s, or of t^s log t:
 * 2^(s+d) pi^(d/2) Gamma((s+d)/2) times 1 / Gamma(-s/2), or times (-1)^(m+1) m! / 2 for s = 2m. */
static void fourier_constant(arb_t res, const flat_profile *profile, slong dim, slong prec)
{
    fmpq_t x;
    arb_t factor;
    fmpq_init(x);
    arb_init(factor);
    fmpq_add_si(x, profile->order, dim);
    arb_set_ui(res, 2);
    arb_pow_fmpq(res, res, x, prec);
    fmpq_div_2exp(x, x, 1);
    arb_gamma_fmpq(factor, x, prec);
    arb_mul(res, res, factor, prec);
    arb_const_sqrt_pi(factor, prec);
    arb_pow_ui(factor, factor, (ulong) dim, prec);
    arb_mul(res, res, factor, prec);
    if (profile->logarithmic)
    {
        arb_fac_ui(factor, (ulong) profile->regularity - 1, prec);
        arb_mul(res, res, factor, prec);
        arb_div_si(res, res, profile->regularity % 2 ? -2 : 2, prec);
    }
    else
    {
        fmpq_div_2exp(x, profile->order, 1);
        fmpq_neg(x, x);
        arb_gamma_fmpq(factor, x, prec);
        arb_div(res, res, factor, prec);
    }
    fmpq_clear(x);
    arb_clear(factor);
}

static flat_status describe_spline(flat_block *block, const flat_regime *regime,
                                   const flat_fit *fit)
{
    const flat_profile *profile = &regime->profile;
    slong dim = regime->grading.dim, prec = fit->prec;
    bool isotropic = flat_kernel_traits(profile->kernel, dim).isotropic;
    fmpq_t order;
    fmpq_init(order);
    fmpq_add_si(order, profile->order, dim);
    fmpq_div_2exp(order, order, 1);
    char *text = fmpq_get_str(NULL, 10, order);
    const char *kind = fit->noisy ? "smoothing" : "interpolating";
    if (isotropic)
    {
        flat_block_words(block, "model",
                         "%s spline of order %s, which penalises the integral of the squared "
                         "derivative of that order and leaves degree %ld free",
                         kind, text, fit->model->degree - 1);
        flat_field_set_exponent(flat_block_scalar(block, "spline_order", FLAT_EXACT), 0, order);
    }
    else
        flat_block_words(block, "model",
                         "%s spline on the kernel's rough part, with degree %ld free", kind,
                         fit->model->degree - 1);
    flint_free(text);
    fmpq_clear(order);
    if (!isotropic || !fit->noisy || !has_common_noise(regime->o))
        return FLAT_OK;

    arb_ptr lambda = flat_block_scalar(block, "lambda", FLAT_SIGNIFICANT)->balls;
    arb_t factor;
    arb_init(factor);
    fmpq *axis = flat_rationals_new(dim);
    fmpq_one(axis);
    flat_status status = flat_profile_strength(lambda, profile, axis, dim, prec);
    flat_rationals_free(axis, dim);
    fourier_constant(factor, profile, dim, prec);
    arb_mul(lambda, lambda, factor, prec);
    arb_set_fmpq(factor, fit->model->amplitude, prec);
    arb_mul(lambda, lambda, factor, prec);
    arb_set_fmpq(factor, regime->o->noise, prec);
    arb_div(lambda, factor, lambda, prec);
    arb_clear(factor);
    return status;
}

static flat_status describe(flat_block *block, const flat_regime *regime, const flat_fit *fit)
{
    const flat_model *m = fit->model;
    flat_block_words(block, "regime", "%s", flat_regime_name(regime, m));
    if (m->process == FLAT_ROUGH_PROCESS)
        return describe_spline(block, regime, fit);
    if (m->process == FLAT_SPECTRAL_PROCESS)
    {
        flat_block_words(block, "model", "%s with %ld free and %ld penalised directions",
                         regime->tensor ? "tensor-product spline"
                                        : "fit on the limiting eigenvectors",
                         m->basis_count, m->max_rank);
        return FLAT_OK;
    }
    slong degree = flat_model_top_degree(m);
    if (flat_model_is_zero(m))
        flat_block_words(block, "model", "the signal vanishes against the noise");
    else if (!fit->noisy)
        flat_block_words(block, "model", "polynomial interpolant of degree %ld", degree);
    else if (m->process == FLAT_NO_PROCESS)
        flat_block_words(block, "model", "least-squares polynomial of degree %ld", degree);
    else
        flat_block_words(block, "model",
                         "polynomial of degree %ld with a ridge penalty on that degree alone",
                         degree);
    if (!flat_model_is_zero(m))
        flat_block_count(block, "degree", degree);
    if (fit->noisy && m->process == FLAT_POLYNOMIAL_PROCESS && arb_mat_nrows(m->pivot) == 1 &&
        has_common_noise(regime->o))
    {
        flat_field *field = flat_block_scalar(block, "ridge_penalty", FLAT_SIGNIFICANT);
        arb_ptr penalty = field->balls;
        if (fit->prec >= m->most_prec && arb_contains_zero(arb_mat_entry(m->pivot, 0, 0)))
            flat_field_set_absent(field, 0);
        arb_set_fmpq(penalty, regime->o->noise, fit->prec);
        arb_div(penalty, penalty, arb_mat_entry(m->pivot, 0, 0), fit->prec);
    }
    return FLAT_OK;
}

static void fill_true_polynomial(flat_block *block, const flat_regime *regime, const flat_fit *fit)
{
    const flat_grading *g = &regime->grading;
    slong count = g->first_form[flat_model_top_degree(fit->model) + 1];
    arb_mat_t coefficients;
    arb_mat_init(coefficients, count, regime->o->columns);
    if (flat_polynomial_enclose(coefficients, regime->polynomial, g->forms, fit->model->amplitude,
                                fit->prec))
    {
        flat_field *names = flat_block_vector(block, "monomials", FLAT_WORDS, "monomial", count);
        for (slong k = 0; k < count; k++)
        {
            char *text = flat_monomial_text(flat_form_exponents(g, k), g->dim);
            flat_field_set_words(names, k, text);
            flint_free(text);
        }
        flat_field_take(flat_block_responses(block, "coefficients", FLAT_SIGNIFICANT, "monomial",
                                             count, regime->o),
                        coefficients);
    }
    arb_mat_clear(coefficients);
}

/* The level that rules the variance at a site when it is left out: the first whose functions can be
 * 1 there and 0 at the other sites. Returns its degree, or -1 if that is not known. */
static slong left_out_degree(const flat_regime *regime, const flat_fit *fit, slong site,
                             const flat_fill *fill)
{
    const flat_model *m = fit->model;
    const flat_grading *g = &regime->grading;
    if (arb_is_nonzero(fit->precision + site))
        return regime->top.degree;
    if (!fill->rounding->accept_zero || !m->grading ||
        !flat_kernel_traits(regime->problem->kernel, g->dim).semidefinite)
        return -1;
    fmpq *unit = flat_rationals_new(g->n);
    slong degree = m->degree;
    fmpq_one(unit + site);
    while (degree > 0 &&
           flat_observations_span(m->o, m->monomials, m->basis, g->first_chosen[degree], unit, 1))
        degree--;
    flat_rationals_free(unit, g->n);
    return degree < m->degree && degree >= g->trend ? degree : -1;
}

static void fill_loo_orders(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                            const flat_fill *fill)
{
    const flat_observations *o = regime->o;
    slong rows = o->sites.rows, *counts = flat_alloc(o->n, sizeof(slong));
    flat_field *common = flat_block_scalar(block, "loo_variance_order", FLAT_EXACT);
    flat_field *orders = flat_block_vector(block, "loo_variance_orders", FLAT_EXACT, "row", rows);
    bool alike = true;
    fmpq_t order;
    fmpq_init(order);
    for (slong row = 0; row < rows; row++)
        counts[o->sites.of_row[row]]++;
    for (slong row = 0; row < rows; row++)
    {
        slong site = o->sites.of_row[row];
        bool alone = counts[site] == 1 || (fmpq_is_zero(o->noise + row) &&
                                           fmpq_cmp_si(o->sites.copies + site, counts[site]) == 0);
        slong degree = alone ? left_out_degree(regime, fit, site, fill) : -1;
        alike &= !alone || degree == regime->top.degree;
        fmpq_sub(order,
                 degree == regime->top.degree ? regime->top.exponent : &(fmpq){2 * degree, 1},
                 regime->problem->p);
        flat_field_set_exponent(orders, row, order);
        if (degree < 0)
            flat_field_set_absent(orders, row);
    }
    fmpq_sub(order, regime->top.exponent, regime->problem->p);
    flat_field_set_exponent(common, 0, order);
    if (alike)
        flat_block_truncate(block, block->count - 1);
    else
        flat_field_set_absent(common, 0);
    fmpq_clear(order);
    flint_free(counts);
}

flat_status flat_regime_fill(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                             const flat_fill *fill, flat_error *err)
{
    flat_status status = describe(block, regime, fit);
    if (status == FLAT_OK)
        status = flat_regime_predict(block, regime, fit, fill, err);
    flat_regime_likelihood(block, regime, fit, fill);
    flat_block_rows(block, fit,
                    fit->noisy || fit->model->basis_count == fill->o->n ? 0 : regime->growth, fill);
    if (fill->options->loo && !fit->noisy)
        fill_loo_orders(block, regime, fit, fill);
    bool polynomial =
        fit->model->process != FLAT_ROUGH_PROCESS && fit->model->process != FLAT_SPECTRAL_PROCESS;
    if (polynomial && !regime->blind)
        flat_block_polynomial(block, fit);
    else if (regime->polynomial)
        fill_true_polynomial(block, regime, fit);
    const flat_laurent *lattice = regime->polynomial ? regime->polynomial->laurent : NULL;
    flat_block_doubts(block,
                      regime->profile.assumed || regime->laurent->assumed ||
                          regime->terms.assumed || (lattice && lattice->assumed),
                      FLINT_MAX(regime->profile.checked, regime->terms.checked));
    return status;
}
