/* The norm of the fit in the kernel's native space, less its trend. With the weights a and the
 * noise T on the sites, its square is a^T K a = y^T P y - a^T T a. Where the limit keeps the noise,
 * both terms tend to its model's. Where it interpolates, the square is the model's over the factor
 * by which the last group grows or vanishes. */
#include "core/support.h"
#include "gp/gradient.h"

/* Nobody asks for the norm by name, so its series must not hold up the predictions. */
static constexpr double MOST_WORK = 1e8;
static constexpr int MOST_SECONDS = 1;

static void model_square(arb_t res, const flat_posterior *p, slong column)
{
    const flat_factorisation *f = &p->factorisation;
    arb_t noise, term;
    arb_init(noise);
    arb_init(term);
    arb_set(res, f->quadratic + column);
    if (f->sums)
        arb_sub(res, res, f->sums + column, f->prec);
    for (slong site = 0; !f->sums && site < p->o->n; site++)
    {
        flat_model_next_noise(noise, &p->model, site, f->prec);
        arb_mul(term, noise, arb_mat_entry(f->solution, site, column), f->prec);
        arb_submul(res, term, arb_mat_entry(f->solution, site, column), f->prec);
    }
    arb_clear(noise);
    arb_clear(term);
}

/* The data are NULL if they are irrational. */
static bool is_in_trend(const flat_observations *o, const fmpq *data)
{
    return o->trend.count == o->n ||
           (data && flat_functionals_rank(&o->observed, &o->trend, nullptr, o->trend.count, data,
                                          1) == o->trend.count);
}

/* The last group vanishes. If it does not show in the data, the group that holds them decides. If
 * that stays, all later ones add to the limit, which is left absent here. */
static void outgrow(flat_array *res, const flat_posterior *p, slong column, const fmpq *data)
{
    const flat_cut *cut = p->model.cut;
    if (!arb_contains_zero(res->balls + column) || !cut->functions->holder || !data)
    {
        flat_array_grow(res, column, FLAT_GROWS, flat_posterior_accepts_zero(p));
        return;
    }
    slong group = cut->functions->holder(cut, data, 1);
    flat_growth growth = group < 0 ? FLAT_GROWS : flat_regime_growth(p->regime, group);
    if (growth == FLAT_STAYS)
        flat_array_set_absent(res, column);
    else
        (growth == FLAT_GROWS ? arb_zero : arb_pos_inf)(res->balls + column);
}

static void fill_by_series(flat_array *res, flat_posterior *p)
{
    bool needed = false, rational = true;
    for (slong cell = 0; cell < p->o->n * res->columns; cell++)
    {
        needed |= res->absent[cell % res->columns];
        rational &= p->factorisation.responses.mean[cell].exact;
    }
    if (!needed || !rational)
        return;
    const flat_points nowhere = {0, p->o->sites.points.dim};
    flat_laurent *series = flat_regime_laurent(p->regime, flat_values_at(&nowhere));
    series->seconds = MOST_SECONDS;
    series->with_squares = true;
    bool found =
        flat_laurent_work(series) <= MOST_WORK &&
        flat_laurent_predict(series, &(flat_wanted){}, flat_posterior_prec(p), nullptr) == FLAT_OK;
    for (slong c = 0; found && c < res->columns; c++)
        if (res->absent[c])
        {
            res->absent[c] = false;
            arb_sqrtpos(res->balls + c, series->squares[c].coefficient, flat_posterior_prec(p));
            flat_array_grow(res, c, flat_leading_growth(series->squares + c), true);
        }
    p->assumptions.coefficient |= found && series->assumed;
    flat_laurent_free(series);
}

void flat_posterior_try_native_norm(flat_array *res, flat_posterior *p)
{
    flat_growth growth = p->model.noisy ? FLAT_STAYS : p->regime->growth;
    bool is_norm = flat_kernel_is_semidefinite_on(p->problem.kernel, &p->o->sites.points) ||
                   flat_kernel_traits(p->problem.kernel, p->o->sites.points.dim).conditional > 0;
    bool vanishes = !p->model.has_process || p->model.rank == 0 || growth == FLAT_GROWS;
    arb_ptr norm = flat_array_reset(res, 1, p->o->columns);
    for (slong c = 0; c < res->columns; c++, norm++)
    {
        model_square(norm, p, c);
        fmpq *data = is_norm && !vanishes && arb_contains_zero(norm)
                         ? flat_responses_exact_means(&p->factorisation.responses, c)
                         : nullptr;
        if (!is_norm)
            flat_array_set_absent(res, c);
        else if (vanishes || (arb_contains_zero(norm) && is_in_trend(p->o, data)))
            arb_zero(norm);
        else if (growth == FLAT_VANISHES)
            outgrow(res, p, c, data);
        else
            arb_sqrtpos(norm, norm, flat_posterior_prec(p));
        flat_rationals_free(data, p->o->n);
    }
    if (is_norm && growth == FLAT_VANISHES)
        fill_by_series(res, p);
}
