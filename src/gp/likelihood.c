/* The log likelihood, and how fast it diverges in the limit. */
#include "core/support.h"
#include "gp/gradient.h"

void flat_likelihood_clear(flat_likelihood *likelihood)
{
    for (slong c = 0; likelihood->growth && c < likelihood->value.columns; c++)
        flint_free(likelihood->growth[c]);
    flint_free(likelihood->growth);
    likelihood->growth = nullptr;
    flat_array_clear(&likelihood->value);
    flat_array_clear(&likelihood->finite_part);
}

/* That of the model. In the limit, its free groups count with their covariance in units of their
 * orders. */
static void model_likelihood(flat_array *res, const flat_posterior *p, const flat_posterior *whole,
                             bool with_quadratic)
{
    const flat_factorisation *f = &p->factorisation;
    const flat_cut *cut = whole->model.cut;
    arb_ptr logdet = flat_balls_new(2), term = logdet + 1;
    if (cut)
    {
        arb_set_fmpq(logdet, p->amplitude, f->prec);
        arb_log(logdet, logdet, f->prec);
        arb_mul_si(logdet, logdet, cut->free - whole->o->trend.count, f->prec);
        arb_add(logdet, logdet, cut->logdet, f->prec);
    }
    if (whole != p)
    {
        arb_const_pi(term, f->prec);
        arb_mul_2exp_si(term, term, 1);
        arb_log(term, term, f->prec);
        arb_addmul_si(logdet, term, p->o->trend.count, f->prec);
    }
    arb_add(logdet, logdet, whole->factorisation.logdet, f->prec);
    arb_ptr value = flat_array_reset(res, 1, p->o->columns);
    for (slong c = 0; c < res->columns; c++, value++)
    {
        flat_responses_scatter(value, &f->responses, c, f->prec);
        arb_add(value, value, logdet, f->prec);
        arb_addmul_ui(value, f->quadratic + c, with_quadratic, f->prec);
        arb_div_si(value, value, -2, f->prec);
        /* Each free function gives a definite model's bordered matrix one negative eigenvalue. */
        if (whole->factorisation.negatives != whole->model.free || (cut && cut->negatives > 0))
            flat_array_set_absent(res, c);
    }
    flat_balls_free(logdet, 2);
}

/* The determinant adds slope log(1/eps): half the sum of e - p over the eigenvalues eps^(e-p) that
 * the noise does not drown. Returns how many logarithms those have. */
static slong determinant_slope(fmpq_t slope, const flat_posterior *p)
{
    const flat_cut *cut = p->model.cut;
    slong logarithms = 0;
    fmpq_t term;
    fmpq_init(term);
    for (const flat_group *g = cut->e->groups; g < cut->e->groups + cut->group + cut->interpolates;
         g++)
    {
        fmpq_sub(term, g->exponent, p->problem.p);
        fmpq_mul_si(term, term, g->size);
        fmpq_add(slope, slope, term);
        logarithms += g->logs * g->size;
    }
    fmpq_div_2exp(slope, slope, 1);
    fmpq_clear(term);
    return logarithms;
}

static char *determinant_growth(const fmpq_t slope, slong logarithms)
{
    char *text = fmpq_get_str(nullptr, 10, slope), *growth = flat_format("%s log(1/eps)", text);
    if (logarithms)
        flat_append(&growth, " - %ld/2 log log(1/eps)", logarithms);
    flint_free(text);
    return growth;
}

/* Without noise, the data's part in a group that vanishes makes the quadratic term outgrow all
 * logarithms. Sets the value if so, and returns how fast for the last such group; else NULL. Where
 * the groups cannot tell exactly which of them holds the data, or those are irrational, only the
 * last one's part is at hand. */
static char *misfit_growth(flat_array *value, const flat_posterior *p, slong column)
{
    const flat_cut *cut = p->model.cut;
    fmpq *means = cut->functions->holder
                      ? flat_responses_exact_means(&p->factorisation.responses, column)
                      : nullptr;
    bool exact = means;
    slong group = exact ? cut->functions->holder(cut, means, 1) : cut->group;
    flat_rationals_free(means, p->o->n);
    if (group < 0 || flat_regime_growth(p->regime, group) != FLAT_VANISHES)
        return nullptr;
    if (exact)
        arb_neg_inf(value->balls + column);
    else
    {
        arb_neg(value->balls + column, p->factorisation.quadratic + column);
        flat_array_grow(value, column, FLAT_GROWS, flat_posterior_accepts_zero(p));
    }
    fmpq_t order;
    fmpq_init(order);
    fmpq_sub(order, p->problem.p, cut->e->groups[group].exponent);
    char *text = fmpq_get_str(nullptr, 10, order),
         *growth = value->absent[column] ? nullptr : flat_format("-eps^(%s)", text);
    if (growth && cut->e->groups[group].logs)
        flat_append(&growth, " / log(1/eps)");
    if (growth && cut->e->groups[group].logs > 1)
        flat_append(&growth, "^%ld", cut->e->groups[group].logs);
    flint_free(text);
    fmpq_clear(order);
    return growth;
}

static void limit_likelihood(flat_likelihood *res, const flat_posterior *p,
                             const flat_posterior *whole)
{
    bool misfit = !p->model.noisy && p->regime->growth == FLAT_VANISHES && p->model.free < p->o->n;
    fmpq_t slope;
    fmpq_init(slope);
    slong logarithms = determinant_slope(slope, whole);
    bool diverges = logarithms || !fmpq_is_zero(slope);
    if (diverges && !misfit)
        flat_array_set(&res->finite_part, &res->value);
    res->growth = diverges || misfit ? flat_alloc(p->o->columns, sizeof(char *)) : nullptr;
    for (slong c = 0; res->growth && c < p->o->columns; c++)
    {
        if (misfit && !res->value.absent[c])
            res->growth[c] = misfit_growth(&res->value, p, c);
        if (res->growth[c] || res->value.absent[c])
            continue;
        if (!diverges)
        {
            flat_array_set_absent(&res->value, c);
            continue;
        }
        (fmpq_sgn(slope) > 0 ? arb_pos_inf : arb_neg_inf)(res->value.balls + c);
        res->growth[c] = determinant_growth(slope, logarithms);
    }
    fmpq_clear(slope);
}

void flat_likelihood_about(flat_likelihood *res, const flat_posterior *p,
                           const flat_posterior *whole)
{
    flat_likelihood_clear(res);
    model_likelihood(&res->value, p, whole, p->model.noisy || p->regime->growth == FLAT_STAYS);
    if (p->regime)
        limit_likelihood(res, p, whole);
}

void flat_posterior_try_likelihood(flat_likelihood *res, const flat_posterior *p)
{
    flat_likelihood_about(res, p, p);
}
