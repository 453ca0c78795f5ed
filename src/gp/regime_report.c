/* The limit in a statistician's terms, and the limit of the likelihood. */
#include "gp/regime.h"
#include "number/support.h"

static bool has_common_noise(const flat_observations *o)
{
    for (slong row = 1; row < o->sites.rows; row++)
        if (!fmpq_equal(o->noise + row, o->noise))
            return false;
    return true;
}

typedef struct
{
    arb_ptr sum;
    const fmpq *order;
    slong prec;
} strength_job;

static flat_status add_strength(void *context, const flat_node *leaf, const arb_t coefficient)
{
    const strength_job *job = context;
    flat_value weight;
    fmpq_t half;
    flat_value_init(&weight);
    fmpq_init(half);
    fmpq_div_2exp(half, job->order, 1);
    flat_node_constant(&weight, leaf->weights[0], job->prec);
    flat_value_pow_rational(&weight, &weight, half, job->prec);
    arb_addmul(job->sum, coefficient, flat_value_blur(&weight, job->prec), job->prec);
    flat_value_clear(&weight);
    fmpq_clear(half);
    return FLAT_OK;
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
    flat_status status = flat_profile_visit_rough(
        profile, add_strength, &(strength_job){lambda, profile->order, prec}, prec);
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
        flat_block_words(block, "model",
                         "tensor-product spline with %ld free and %ld penalised directions",
                         m->basis_count, m->max_rank);
        return FLAT_OK;
    }
    slong degree = m->degree - (m->process == FLAT_NO_PROCESS || m->basis_count == regime->o->n);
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
        arb_ptr penalty = flat_block_scalar(block, "ridge_penalty", FLAT_SIGNIFICANT)->balls;
        arb_set_fmpq(penalty, regime->o->noise, fit->prec);
        arb_div(penalty, penalty, arb_mat_entry(m->pivot, 0, 0), fit->prec);
    }
    return FLAT_OK;
}

/* Half the sum of p - e over the eigenvalues eps^(e-p) that the noise does not drown. Returns how
 * many of them have a logarithm too. */
static slong logarithmic_rate(fmpq_t res, const flat_regime *regime, const flat_fit *fit)
{
    slong logarithms = 0;
    slong left = (fit->noisy ? fit->model->basis_count : regime->o->n) - regime->o->trend.count;
    fmpq_t term;
    fmpq_init(term);
    for (slong index = 0; left > 0; index++)
    {
        flat_level level;
        slong size = flat_regime_level(&level, regime, index);
        left -= size;
        fmpq_sub(term, regime->problem->p, level.exponent);
        fmpq_mul_si(term, term, size);
        fmpq_add(res, res, term);
        logarithms += regime->unseen ? level.logarithmic * size : regime->terms.logs[index];
        flat_level_clear(&level);
    }
    fmpq_div_2exp(res, res, 1);
    fmpq_clear(term);
    return logarithms;
}

/* Without noise and with a small p, the quadratic term outgrows all logarithms. */
static void fill_likelihood_of_misfit(flat_block *block, const flat_regime *regime,
                                      const flat_fit *fit, const flat_fill *fill)
{
    flat_field *field = flat_block_likelihood(block, "log_likelihood", fit, true);
    for (slong c = 0; c < fill->o->columns; c++)
        if (!field->text[c])
        {
            flat_solver_form(field->balls + c, &fit->solver, &fit->data, c, &fit->data, c);
            arb_neg(field->balls + c, field->balls + c);
            flat_field_grow(field, c, 1, fill);
        }
    fmpq_t order;
    fmpq_init(order);
    fmpq_sub(order, regime->problem->p, regime->top.exponent);
    char *text = fmpq_get_str(NULL, 10, order);
    flat_block_words(block, "log_likelihood_growth", "-eps^(%s)%s", text,
                     regime->top.logarithmic ? " / log(1/eps)" : "");
    flint_free(text);
    fmpq_clear(order);
}

static void fill_likelihood(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                            const flat_fill *fill)
{
    if (!fit->noisy && regime->growth < 0 && fit->model->basis_count < fill->o->n)
    {
        fill_likelihood_of_misfit(block, regime, fit, fill);
        return;
    }
    fmpq_t rate;
    fmpq_init(rate);
    bool quadratic = fit->noisy || regime->growth == 0;
    slong logarithms = logarithmic_rate(rate, regime, fit);
    flat_field *field = flat_block_likelihood(block, "log_likelihood", fit, quadratic);
    if (logarithms || !fmpq_is_zero(rate))
    {
        for (slong c = 0; c < fill->o->columns; c++)
            if (!field->text[c])
                arb_neg_inf(field->balls + c);
        char *text = fmpq_get_str(NULL, 10, rate);
        if (logarithms)
            flat_block_words(block, "log_likelihood_growth",
                             "-(%s) log(1/eps) - (%ld/2) log log(1/eps)", text, logarithms);
        else
            flat_block_words(block, "log_likelihood_growth", "-(%s) log(1/eps)", text);
        flat_block_likelihood(block, "log_likelihood_finite_part", fit, quadratic);
        flint_free(text);
    }
    fmpq_clear(rate);
}

flat_status flat_regime_fill(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                             const flat_fill *fill, flat_error *err)
{
    flat_status status = describe(block, regime, fit);
    if (status == FLAT_OK)
        status = flat_regime_predict(block, regime, fit, fill, err);
    fill_likelihood(block, regime, fit, fill);
    flat_block_rows(block, fit,
                    fit->noisy || fit->model->basis_count == fill->o->n ? 0 : regime->growth, fill);
    if (fill->options->loo && !fit->noisy)
    {
        fmpq_t order;
        fmpq_init(order);
        fmpq_sub(order, regime->top.exponent, regime->problem->p);
        flat_field_set_exponent(flat_block_scalar(block, "loo_variance_order", FLAT_EXACT), 0,
                                order);
        fmpq_clear(order);
    }
    if (fit->model->process != FLAT_ROUGH_PROCESS && fit->model->process != FLAT_SPECTRAL_PROCESS)
        flat_block_polynomial(block, fit);
    if (regime->profile.assumed || regime->laurent->assumed)
        flat_block_words(block, "assumed", "a series coefficient is zero");
    return status;
}
