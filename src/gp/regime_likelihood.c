/* The limit of the log likelihood, and how fast it diverges. */
#include "core/support.h"
#include "gp/regime.h"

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

/* Whether a response is, exactly, a combination of the first `count` free monomials. */
static bool is_polynomial(const flat_model *m, slong column, slong count)
{
    return flat_observations_span(m->o, m->monomials, m->basis, count, m->o->mean.x + column,
                                  m->o->columns);
}

/* Without noise, the data's part in a level that vanishes makes the quadratic term outgrow all
 * logarithms. Returns how fast for the last such level, or NULL if they have no such part. */
static char *misfit_growth(const flat_regime *regime, const flat_model *m, slong column)
{
    const flat_grading *g = &regime->grading;
    slong degree = m->degree;
    while (degree >= g->trend && is_polynomial(m, column, g->first_chosen[degree]))
        degree--;
    char *growth = NULL;
    flat_level level;
    flat_level_init(&level, &regime->profile, degree);
    if (degree >= g->trend && flat_level_growth(&level, regime->problem->p) < 0)
    {
        fmpq_sub(level.exponent, regime->problem->p, level.exponent);
        char *order = fmpq_get_str(NULL, 10, level.exponent);
        growth = flat_format("-eps^(%s)%s", order, level.logarithmic ? " / log(1/eps)" : "");
        flint_free(order);
    }
    flat_level_clear(&level);
    return growth;
}

/* The same where the levels are no polynomials, and only the last is at hand. */
static char *spectral_misfit_growth(flat_field *field, slong column, const flat_regime *regime,
                                    const flat_fit *fit, const flat_fill *fill)
{
    fmpq_t order;
    fmpq_init(order);
    fmpq_sub(order, regime->problem->p, regime->top.exponent);
    flat_solver_form(field->balls + column, &fit->solver, &fit->data, column, &fit->data, column);
    arb_neg(field->balls + column, field->balls + column);
    flat_field_grow(field, column, 1, fill);
    char *text = fmpq_get_str(NULL, 10, order);
    char *growth = field->text[column] ? NULL : flat_format("-eps^(%s)", text);
    flint_free(text);
    fmpq_clear(order);
    return growth;
}

static char *logarithmic_growth(const fmpq_t slope, slong logarithms)
{
    char *text = fmpq_get_str(NULL, 10, slope);
    char *growth = logarithms
                       ? flat_format("%s log(1/eps) - %ld/2 log log(1/eps)", text, logarithms)
                       : flat_format("%s log(1/eps)", text);
    flint_free(text);
    return growth;
}

void flat_regime_likelihood(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                            const flat_fill *fill)
{
    const flat_model *m = fit->model;
    bool misfit = !fit->noisy && regime->growth < 0 && m->basis_count < fill->o->n;
    bool quadratic = fit->noisy || regime->growth == 0;
    fmpq_t slope;
    fmpq_init(slope);
    slong logarithms = logarithmic_rate(slope, regime, fit);
    fmpq_neg(slope, slope);
    bool diverges = logarithms || !fmpq_is_zero(slope);
    flat_field *field = flat_block_likelihood(block, "log_likelihood", fit, quadratic);
    flat_field *growths = misfit || diverges ? flat_block_responses(block, "log_likelihood_growth",
                                                                    FLAT_WORDS, NULL, 1, fill->o)
                                             : NULL;
    for (slong c = 0; growths && c < fill->o->columns; c++)
    {
        char *growth = NULL;
        if (field->text[c])
            growth = flat_format("%s", "");
        else if (misfit && !m->grading)
            growth = spectral_misfit_growth(field, c, regime, fit, fill);
        else if (misfit && (growth = misfit_growth(regime, m, c)))
            arb_neg_inf(field->balls + c);
        else if (diverges)
        {
            (fmpq_sgn(slope) > 0 ? arb_pos_inf : arb_neg_inf)(field->balls + c);
            growth = logarithmic_growth(slope, logarithms);
        }
        else
            flat_field_set_absent(field, c);
        flat_field_set_words(growths, c, growth ? growth : "");
        flint_free(growth);
    }
    if (diverges && !misfit)
        flat_block_likelihood(block, "log_likelihood_finite_part", fit, quadratic);
    fmpq_clear(slope);
}
