/* The limit in a statistician's terms. */
#include "core/support.h"
#include "gp/posterior.h"

void flat_description_clear(flat_description *d)
{
    flint_free(d->words);
    flat_rationals_free(d->spline_order, 1);
    flat_array_clear(&d->ridge_penalty);
    flat_array_clear(&d->lambda);
    *d = (flat_description){};
}

/* A penalty is a single number only against a single noise variance. */
static bool has_penalty(const flat_posterior *p)
{
    for (slong row = 1; row < p->o->sites.rows; row++)
        if (!fmpq_equal(p->o->noise + row, p->o->noise))
            return false;
    return p->model.noisy && p->model.has_process;
}

/* Turns the prior variance in a penalty's place into that penalty: the noise over it. */
static void invert_against_noise(arb_t penalty, const flat_posterior *p)
{
    fmpq_t ratio;
    arb_t ball;
    fmpq_init(ratio);
    arb_init(ball);
    fmpq_div(ratio, p->o->noise, p->amplitude);
    arb_set_fmpq(ball, ratio, flat_posterior_prec(p));
    arb_div(penalty, ball, penalty, flat_posterior_prec(p));
    fmpq_clear(ratio);
    arb_clear(ball);
}

/* F in the Fourier transform F |w|^-(s+d) of t^s, or of t^s log t:
 * 2^(s+d) pi^(d/2) Gamma((s+d)/2) times 1 / Gamma(-s/2), or times (-1)^(m+1) m! / 2 for s = 2m. */
static void fourier_constant(arb_t res, const flat_roughness *r, slong dim, slong prec)
{
    fmpq_t x;
    arb_t factor;
    fmpq_init(x);
    arb_init(factor);
    fmpq_add_si(x, r->order, dim);
    arb_set_ui(res, 2);
    arb_pow_fmpq(res, res, x, prec);
    fmpq_div_2exp(x, x, 1);
    arb_gamma_fmpq(factor, x, prec);
    arb_mul(res, res, factor, prec);
    arb_const_sqrt_pi(factor, prec);
    arb_pow_ui(factor, factor, (ulong) dim, prec);
    arb_mul(res, res, factor, prec);
    if (r->logarithmic)
    {
        arb_fac_ui(factor, (ulong) r->regularity - 1, prec);
        arb_mul(res, res, factor, prec);
        arb_div_si(res, res, r->regularity % 2 ? -2 : 2, prec);
    }
    else
    {
        fmpq_div_2exp(x, r->order, 1);
        fmpq_neg(x, x);
        arb_gamma_fmpq(factor, x, prec);
        arb_div(res, res, factor, prec);
    }
    fmpq_clear(x);
    arb_clear(factor);
}

static const char *restriction(const flat_cut *cut, slong degree)
{
    return flat_cut_lacks_monomials(cut, degree) ? ", in the monomials that the kernel has" : "";
}

static flat_status describe_spline(flat_description *res, const flat_posterior *p)
{
    const flat_roughness *r = &p->regime->expansion.roughness;
    slong dim = p->problem.points->dim, prec = flat_posterior_prec(p),
          free = p->model.cut->degree - 1;
    const char *kind = p->model.noisy ? "smoothing" : "interpolating";
    if (!flat_kernel_traits(r->kernel, dim).isotropic)
    {
        res->words = flat_format("%s spline on the kernel's rough part, with degree %ld free%s",
                                 kind, free, restriction(p->model.cut, free));
        return FLAT_OK;
    }
    res->spline_order = flat_rationals_new(1);
    fmpq_add_si(res->spline_order, r->order, dim);
    fmpq_div_2exp(res->spline_order, res->spline_order, 1);
    char *text = fmpq_get_str(nullptr, 10, res->spline_order);
    if (free >= r->regularity)
        res->words = flat_format(
            "polynomial of degree %ld plus the %s spline of order %s, which alone is penalised",
            free, kind, text);
    else
        res->words =
            flat_format("%s spline of order %s, which penalises the integral of the squared "
                        "derivative of that order and leaves degree %ld free",
                        kind, text, free);
    flint_free(text);
    if (!has_penalty(p))
        return FLAT_OK;

    arb_ptr lambda = flat_array_reset(&res->lambda, 1, 1);
    fmpq *axis = flat_rationals_new(dim);
    arb_t factor;
    arb_init(factor);
    fmpq_one(axis);
    flat_status status = flat_roughness_strength(lambda, r, axis, dim, prec);
    fourier_constant(factor, r, dim, prec);
    arb_mul(lambda, lambda, factor, prec);
    invert_against_noise(lambda, p);
    flat_rationals_free(axis, dim);
    arb_clear(factor);
    return status;
}

static void describe_polynomial(flat_description *res, const flat_posterior *p)
{
    const flat_cut *cut = p->model.cut;
    bool indefinite = false;
    for (slong k = 0; cut->has_process && k < arb_mat_nrows(cut->pivot); k++)
        indefinite |= arb_is_negative(arb_mat_entry(cut->pivot, k, k));
    res->words = flat_format(
        cut->interpolates          ? "polynomial interpolant of degree %ld%s"
        : !flat_cut_penalises(cut) ? "least-squares polynomial of degree %ld%s"
        : indefinite ? "polynomial of degree %ld with a formal penalty, which is not positive, on "
                       "that degree alone%s"
                     : "polynomial of degree %ld with a ridge penalty on that degree alone%s",
        res->degree, restriction(cut, res->degree));
    if (indefinite || !flat_cut_penalises(cut) || !has_penalty(p) || arb_mat_nrows(cut->pivot) != 1)
        return;
    arb_set(flat_array_reset(&res->ridge_penalty, 1, 1), arb_mat_entry(cut->pivot, 0, 0));
    if (flat_posterior_accepts_zero(p) && arb_contains_zero(res->ridge_penalty.balls))
        flat_array_set_absent(&res->ridge_penalty, 0);
    else
        invert_against_noise(res->ridge_penalty.balls, p);
}

/* The last group that counts gives the name. */
static const char *regime_name(const flat_cut *cut)
{
    slong last = cut->group - !cut->has_process;
    bool penalises = flat_cut_penalises(cut);
    if (cut->interpolates)
        return "interpolation";
    if (!penalises && cut->free == 0)
        return "zero";
    if (last >= 0 && cut->e->groups[last].unnamed)
        return penalises ? "penalised" : "least-squares";
    return last >= 0 && cut->e->groups[last].rough ? "spline"
           : penalises                             ? "penalised-polynomial"
                                                   : "polynomial";
}

flat_status flat_posterior_describe(flat_description *res, const flat_posterior *p)
{
    const flat_cut *cut = p->model.cut;
    flat_description_clear(res);
    res->regime = regime_name(cut);
    res->degree = flat_cut_degree(cut);
    if (!flat_cut_penalises(cut) && cut->free == 0)
        res->words = flat_format("the signal vanishes against the noise");
    else if (!cut->monomials)
        res->words = flat_format("%s with %ld free and %ld penalised directions",
                                 cut->e->route->model, cut->free, cut->rank);
    else if (res->degree < 0)
        return describe_spline(res, p);
    else
        describe_polynomial(res, p);
    return FLAT_OK;
}
