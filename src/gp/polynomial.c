#include "gp/polynomial.h"

#include <flint/fmpq_mat.h>

#include "core/support.h"

/* Nobody asked for the polynomial by name, so it must not hold up the predictions. */
#define MOST_MONOMIALS 200
#define MOST_WORK 1e8
#define MOST_SECONDS 1

flat_polynomial *flat_polynomial_new(const flat_laurent *series, slong degree)
{
    slong dim = series->o->sites.points.dim;
    flat_polynomial *p = flat_alloc(1, sizeof *p);
    if (flat_laurent_work(series) > MOST_WORK || flat_monomial_count(dim, degree) > MOST_MONOMIALS)
        return p;
    flat_monomials_init(&p->monomials, dim, degree);
    flat_points_init(&p->lattice, p->monomials.count, dim);
    for (slong i = 0; i < p->monomials.count * dim; i++)
        fmpq_set_si(p->lattice.x + i, p->monomials.exponents[i], 1);
    p->o = *series->o;
    p->o.at = &p->lattice;
    p->laurent = flat_laurent_new(series->problem, &p->o, series->last_exponent, MOST_SECONDS);
    return p;
}

void flat_polynomial_free(flat_polynomial *p)
{
    if (!p)
        return;
    flat_laurent_free(p->laurent);
    flat_points_clear(&p->lattice);
    flat_monomials_clear(&p->monomials);
    flint_free(p);
}

static bool find_values(flat_polynomial *p, const fmpq_t amplitude, slong prec)
{
    int *wanted = flat_alloc(p->lattice.count, sizeof(int));
    for (slong i = 0; i < p->lattice.count; i++)
        wanted[i] = 1;
    bool finite = flat_laurent_predict(p->laurent, wanted, amplitude, prec, NULL) == FLAT_OK;
    for (slong cell = 0; finite && cell < p->lattice.count * p->o.columns; cell++)
        finite = flat_leading_growth(p->laurent->means + cell) <= 0;
    flint_free(wanted);
    return finite;
}

bool flat_polynomial_enclose(arb_mat_t res, flat_polynomial *p, const slong *monomials,
                             const fmpq_t amplitude, slong prec)
{
    if (!p->laurent || !find_values(p, amplitude, prec))
    {
        flat_laurent_free(p->laurent);
        p->laurent = NULL;
        return false;
    }
    slong count = p->lattice.count, columns = p->o.columns;
    fmpq_mat_t inverse;
    flat_value *sum = flat_values_new(2), *term = sum + 1;
    fmpq_mat_init(inverse, count, count);
    for (slong cell = 0; cell < count * count; cell++)
        flat_monomial_value(fmpq_mat_entry(inverse, cell / count, cell % count),
                            flat_monomial_at(&p->monomials, cell % count),
                            flat_points_at(&p->lattice, cell / count), p->lattice.dim);
    fmpq_mat_inv(inverse, inverse);
    for (slong cell = 0; cell < arb_mat_nrows(res) * columns; cell++)
    {
        flat_value_set_fraction(sum, 0, 1);
        for (slong i = 0; i < count; i++)
        {
            flat_value_set_rational(term, fmpq_mat_entry(inverse, monomials[cell / columns], i));
            flat_value_mul(term, term, p->laurent->finite_means + i * columns + cell % columns,
                           prec);
            flat_value_add(sum, sum, term, prec);
        }
        flat_value_get_ball(arb_mat_entry(res, cell / columns, cell % columns), sum, prec);
    }
    fmpq_mat_clear(inverse);
    flat_values_free(sum, 2);
    return true;
}
