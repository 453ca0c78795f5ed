#include "kernel/functional.h"

#include "kernel/matrix.h"

static flat_status kernel_values(arb_mat_t res, const flat_kernel *kernel,
                                 const flat_functionals *a, const flat_functionals *b,
                                 const fmpq_t eps, arb_srcptr factor, slong prec, flat_error *err)
{
    return b ? flat_kernel_matrix(res, kernel, a->points, b->points, eps, factor, prec, err)
             : flat_kernel_diagonal(res, kernel, a->points, eps, factor, prec, err);
}

static void series_value(flat_series *res, const flat_pair_expander *e, const flat_functionals *a,
                         slong i, const flat_functionals *b, slong j, flat_series_context *context)
{
    flat_pair_expand(res, e, flat_points_at(a->points, i), flat_points_at(b->points, j), context);
}

static void monomial_values(arb_mat_t res, slong first, const flat_monomials *m,
                            const slong *indices, slong count, const flat_functionals *a,
                            slong prec)
{
    flat_monomials_evaluate(res, first, m, indices, count, a->points, prec);
}

static void monomial_value(fmpq_t res, const int *exponents, const flat_functionals *a, slong i)
{
    flat_monomial_value(res, exponents, flat_points_at(a->points, i), a->points->dim);
}

static const flat_functional_kind point_values = {kernel_values, series_value, monomial_values,
                                                  monomial_value};

flat_functionals flat_values_at(const flat_points *points)
{
    return (flat_functionals){&point_values, points};
}

slong flat_functionals_rank(const flat_functionals *a, const flat_monomials *m,
                            const slong *indices, slong count, const fmpq *values, slong step)
{
    fmpq_mat_t v;
    fmpq_mat_init(v, a->points->count, count + (values != NULL));
    for (slong i = 0; i < a->points->count; i++)
    {
        for (slong k = 0; k < count; k++)
            a->kind->monomial(fmpq_mat_entry(v, i, k),
                              flat_monomial_at(m, indices ? indices[k] : k), a, i);
        if (values)
            fmpq_set(fmpq_mat_entry(v, i, count), values + i * step);
    }
    slong rank = flat_rational_rank(v);
    fmpq_mat_clear(v);
    return rank;
}
