/* The limit in a statistician's terms. */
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
        flat_block_words(block, "model", "%s with %ld free and %ld penalised directions",
                         regime->tensor ? "tensor-product spline"
                                        : "fit on the limiting eigenvectors",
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
        flat_field *field = flat_block_scalar(block, "ridge_penalty", FLAT_SIGNIFICANT);
        arb_ptr penalty = field->balls;
        if (fit->prec >= m->most_prec && arb_contains_zero(arb_mat_entry(m->pivot, 0, 0)))
            flat_field_set_absent(field, 0);
        arb_set_fmpq(penalty, regime->o->noise, fit->prec);
        arb_div(penalty, penalty, arb_mat_entry(m->pivot, 0, 0), fit->prec);
    }
    return FLAT_OK;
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
    if (regime->profile.assumed || regime->laurent->assumed || regime->terms.assumed)
        flat_block_words(block, "assumed", "a series coefficient is zero");
    return status;
}
