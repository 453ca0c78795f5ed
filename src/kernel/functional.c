#include "kernel/functional.h"

#include "core/parallel.h"
#include "kernel/matrix.h"

static flat_status kernel_values(arb_mat_t res, const flat_kernel *kernel,
                                 const flat_functionals *a, const flat_functionals *b,
                                 const fmpq_t eps, arb_srcptr factor, slong prec, flat_error *err)
{
    if (b && b->kind != a->kind)
        return b->kind->kernel(res, kernel, a, b, eps, factor, prec, err);
    return b ? flat_kernel_matrix(res, kernel, a->points, b->points, eps, factor, prec, err)
             : flat_kernel_diagonal(res, kernel, a->points, eps, factor, prec, err);
}

static void series_value(flat_series *res, const flat_pair_expander *e, const flat_functionals *a,
                         slong i, const flat_functionals *b, slong j, flat_series_context *context)
{
    if (b->kind != a->kind)
        b->kind->series(res, e, a, i, b, j, context);
    else
        flat_pair_expand(res, e, flat_points_at(a->points, i), flat_points_at(b->points, j),
                         context);
}

static void monomial_value(flat_value *res, const int *exponents, const flat_functionals *a,
                           slong i, slong)
{
    res->exact = true;
    flat_monomial_value(res->rational, exponents, flat_points_at(a->points, i), a->points->dim);
}

typedef struct
{
    flat_value *res;
    const flat_node *formula;
    const flat_points *points;
    slong prec;
} formula_job;

static void formula_at_point(void *context, slong i)
{
    const formula_job *job = context;
    flat_formula_value(job->res + i, job->formula, flat_points_at(job->points, i), job->prec);
}

static flat_status formula_values(flat_value *res, const flat_node *formula,
                                  const flat_functionals *a, slong prec, flat_error *)
{
    return flat_parallel_try(formula_at_point, &(formula_job){res, formula, a->points, prec},
                             a->points->count, 20 * flat_product_cost(prec))
               ? FLAT_OK
               : FLAT_CANCELLED;
}

const flat_functional_kind flat_point_values = {kernel_values, series_value, monomial_value,
                                                formula_values, .local = true};

const flat_functional_kind *flat_kind_of(const flat_operator *op)
{
    return flat_operator_is_identity(op) ? &flat_point_values
           : op->box.count               ? &flat_integrals
                                         : &flat_derivatives;
}

flat_functionals flat_values_at(const flat_points *points)
{
    return (flat_functionals){&flat_point_values, points};
}

flat_functionals flat_functionals_of(const flat_operator *op, const flat_points *points)
{
    if (flat_operator_is_identity(op))
        return flat_values_at(points);
    const flat_functional_kind *kind = flat_kind_of(op);
    return (flat_functionals){kind, kind->local ? points : &op->corner, op};
}

void flat_functionals_monomials(arb_mat_t res, slong first, const flat_monomials *m,
                                const slong *indices, slong count, const flat_functionals *a,
                                slong prec)
{
    if (flat_are_values(a))
    {
        flat_monomials_evaluate(res, first, m, indices, count, a->points, prec);
        return;
    }
    flat_value value;
    flat_value_init(&value);
    for (slong i = 0; i < a->points->count; i++)
        for (slong k = 0; k < count; k++)
        {
            a->kind->monomial(&value, flat_monomial_at(m, indices ? indices[k] : k), a, i, prec);
            flat_value_get_ball(arb_mat_entry(res, i, first + k), &value, prec);
        }
    flat_value_clear(&value);
}

slong flat_functionals_rank(const flat_functionals *a, const flat_monomials *m,
                            const slong *indices, slong count, const fmpq *values, slong step)
{
    fmpq_mat_t v;
    flat_value value;
    bool exact = true;
    flat_value_init(&value);
    fmpq_mat_init(v, a->points->count, count + (values != nullptr));
    for (slong i = 0; i < a->points->count; i++)
    {
        for (slong k = 0; k < count; k++)
        {
            a->kind->monomial(&value, flat_monomial_at(m, indices ? indices[k] : k), a, i, 64);
            exact &= value.exact;
            fmpq_set(fmpq_mat_entry(v, i, k), value.rational);
        }
        if (values)
            fmpq_set(fmpq_mat_entry(v, i, count), values + i * step);
    }
    slong rank = exact ? flat_rational_rank(v) : -1;
    flat_value_clear(&value);
    fmpq_mat_clear(v);
    return rank;
}
