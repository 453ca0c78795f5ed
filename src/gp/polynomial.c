/* The mean as a polynomial. Where the model is blind, its own polynomial is the limit on the sites
 * only. The true one has no higher degree, so its values on a lattice give it, and series give
 * those. */
#include <flint/fmpq_mat.h>

#include "core/support.h"
#include "gp/posterior.h"
#include "linalg/balls.h"

/* Nobody asks for the polynomial by name, so its series must not hold up the predictions. */
static constexpr int MOST_MONOMIALS = 200;
static constexpr double MOST_WORK = 1e8;
static constexpr int MOST_SECONDS = 1;

void flat_polynomial_clear(flat_polynomial *polynomial)
{
    flint_free(polynomial->indices);
    flat_array_clear(&polynomial->coefficients);
    *polynomial = (flat_polynomial){};
}

/* The process's coefficients are its covariance times its monomials times the weights. */
static void add_process(flat_polynomial *res, const flat_posterior *p)
{
    const flat_cut *cut = p->model.cut;
    const flat_factorisation *f = &p->factorisation;
    const flat_grading *g = &cut->e->grading;
    arb_mat_t monomials, loadings;
    arb_t amplitude;
    arb_init(amplitude);
    arb_set_fmpq(amplitude, p->amplitude, f->prec);
    flat_cut_process_monomials(monomials, cut, &p->o->observed, f->prec);
    arb_mat_init(loadings, arb_mat_nrows(cut->pivot), p->o->n);
    flat_balls_mul(loadings, cut->pivot, monomials, f->prec);
    for (slong k = 0; k < arb_mat_nrows(loadings); k++)
    {
        arb_ptr row = flat_array_at(&res->coefficients, cut->free + k, 0);
        res->indices[cut->free + k] = g->members[g->first_member[cut->degree] + k];
        for (slong site = 0; site < p->o->n; site++)
            _arb_vec_scalar_addmul(row, arb_mat_entry(f->solution, site, 0), p->o->columns,
                                   arb_mat_entry(loadings, k, site), f->prec);
        _arb_vec_scalar_mul(row, row, p->o->columns, amplitude, f->prec);
    }
    arb_mat_clear(monomials);
    arb_mat_clear(loadings);
    arb_clear(amplitude);
}

static void model_polynomial(flat_polynomial *res, const flat_posterior *p)
{
    const flat_model *m = &p->model;
    slong penalised = m->cut && m->has_process ? arb_mat_nrows(m->cut->pivot) : 0;
    res->indices = flat_alloc(m->free + penalised, sizeof(slong));
    flat_array_reset(&res->coefficients, m->free + penalised, p->o->columns);
    for (slong k = 0; k < m->free; k++)
    {
        res->indices[k] = m->basis[k];
        _arb_vec_set(flat_array_at(&res->coefficients, k, 0),
                     arb_mat_entry(p->factorisation.solution, p->o->n + k, 0), p->o->columns);
    }
    if (penalised > 0)
        add_process(res, p);
}

/* The lattice has a point for each monomial up to that degree: its exponents. */
static void lay_lattice(flat_posterior *p, slong degree)
{
    const flat_cut *cut = p->model.cut;
    slong count = flat_monomials_start(cut->monomials, degree + 1), dim = cut->monomials->dim;
    flat_points_init(&p->lattice, count, dim);
    for (slong i = 0; i < count * dim; i++)
        fmpq_set_si(p->lattice.x + i, cut->monomials->exponents[i], 1);
    /* What an indefinite kernel has beyond its last group can grow, and has no bound on its degree.
     */
    bool bounded = cut->e->spans || cut->e->grading.cut_short ||
                   flat_kernel_traits(p->problem.kernel, dim).semidefinite;
    if (!bounded || count > MOST_MONOMIALS)
        return;
    p->lattice_series = flat_regime_laurent(p->regime, flat_values_at(&p->lattice));
    p->lattice_series->seconds = MOST_SECONDS;
}

/* False if the limit diverges somewhere, or the series would take too long. That is then final. */
static bool find_lattice_values(flat_posterior *p)
{
    flat_laurent *series = p->lattice_series;
    flat_wanted *wanted = flat_alloc(p->lattice.count, sizeof *wanted);
    for (slong i = 0; i < p->lattice.count; i++)
        wanted[i] = FLAT_WANT_MEAN;
    bool finite = series && flat_laurent_work(series) <= MOST_WORK &&
                  flat_laurent_predict(series, wanted, flat_posterior_prec(p), nullptr) == FLAT_OK;
    for (slong cell = 0; finite && cell < p->lattice.count * p->o->columns; cell++)
        finite = flat_leading_growth(series->means + cell) != FLAT_GROWS;
    flint_free(wanted);
    p->assumptions.coefficient |= finite && series->assumed;
    if (!finite)
    {
        flat_laurent_free(series);
        p->lattice_series = nullptr;
    }
    return finite;
}

static void interpolate_lattice(flat_polynomial *res, const flat_posterior *p, slong degree)
{
    const flat_grading *g = &p->regime->expansion.grading;
    slong count = p->lattice.count, columns = p->o->columns, prec = flat_posterior_prec(p);
    flat_value *sum = flat_values_new(2), *term = sum + 1;
    fmpq_mat_t inverse;
    fmpq_mat_init(inverse, count, count);
    for (slong cell = 0; cell < count * count; cell++)
        flat_monomial_value(fmpq_mat_entry(inverse, cell / count, cell % count),
                            flat_monomial_at(res->monomials, cell % count),
                            flat_points_at(&p->lattice, cell / count), g->dim);
    fmpq_mat_inv(inverse, inverse);
    res->indices = flat_alloc(g->first_member[degree + 1], sizeof(slong));
    flat_array_reset(&res->coefficients, g->first_member[degree + 1], columns);
    for (slong cell = 0; cell < flat_array_cells(&res->coefficients); cell++)
    {
        slong monomial = res->indices[cell / columns] = g->members[cell / columns];
        flat_value_set_fraction(sum, 0, 1);
        for (slong i = 0; i < count; i++)
        {
            flat_value_set_rational(term, fmpq_mat_entry(inverse, monomial, i));
            flat_value_mul(term, term,
                           p->lattice_series->finite_means + i * columns + cell % columns, prec);
            flat_value_add(sum, sum, term, prec);
        }
        flat_value_get_ball(res->coefficients.balls + cell, sum, prec);
    }
    fmpq_mat_clear(inverse);
    flat_values_free(sum, 2);
}

void flat_posterior_polynomial(flat_polynomial *res, flat_posterior *p)
{
    const flat_cut *cut = p->model.cut;
    flat_polynomial_clear(res);
    res->monomials = p->model.monomials;
    slong degree = cut ? flat_cut_degree(cut) : 0;
    if (degree < 0)
        return;
    if (!cut || !cut->blind)
    {
        model_polynomial(res, p);
        return;
    }
    if (p->lattice.count == 0)
        lay_lattice(p, degree);
    res->unknown = !find_lattice_values(p);
    if (!res->unknown)
        interpolate_lattice(res, p, degree);
}
