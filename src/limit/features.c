#include "limit/features.h"

#include "core/support.h"
#include "linalg/balls.h"

/* Sets scaled[j] to an entry of W, less what the first j features explain. False if it is not
 * rational. */
static bool reduce_entry(fmpq *scaled, slong j, const fmpq *other_row, const flat_wronskian *w,
                         const int *exponents, const int *other)
{
    flat_value entry;
    flat_value_init(&entry);
    flat_wronskian_value(&entry, w, exponents, other);
    bool exact = entry.exact;
    fmpq_swap(scaled + j, entry.rational);
    flat_value_clear(&entry);
    for (slong i = 0; i < j; i++)
        if (!fmpq_is_zero(scaled + i) && !fmpq_is_zero(other_row + i))
            fmpq_submul(scaled + j, scaled + i, other_row + i);
    return exact;
}

/* One more row of L. Its pivot is a new feature's, or is zero and takes its column with it, since W
 * is semidefinite. False if W is not rational. */
static bool eliminate_monomial(flat_features *f, const flat_wronskian *w, slong index)
{
    const int *exponents = flat_monomial_at(&f->monomials, index);
    slong count = f->count, degree = flat_monomial_degree(exponents, w->dim);
    slong start = flat_monomials_start(&f->monomials, degree), place = index - start;
    fmpq *scaled = flat_rationals_new(count + 1), *row = flat_rationals_new(count);
    bool exact = true;
    for (slong j = 0; j < count; j++)
    {
        const flat_feature *old = f->list + j;
        exact &= reduce_entry(scaled, j, old->earlier, w, exponents,
                              flat_monomial_at(&f->monomials, old->monomial));
        fmpq_div(row + j, scaled + j, old->pivot);
        if (old->degree == degree)
            fmpq_set(old->coefficients + place, row + j);
    }
    exact &= reduce_entry(scaled, count, row, w, exponents, exponents);
    if (exact && !fmpq_is_zero(scaled + count))
    {
        flat_feature *new = f->list + f->count++;
        *new = (flat_feature){index, degree, f->monomials.count - start, .earlier = row};
        new->coefficients = flat_rationals_new(new->length);
        fmpq_init(new->pivot);
        fmpq_swap(new->pivot, scaled + count);
        fmpq_one(new->coefficients + place);
    }
    else
        flat_rationals_free(row, count);
    flat_rationals_free(scaled, count + 1);
    return exact;
}

/* False if the degree has no feature, or they cannot be had. */
static bool add_degree(flat_features *f, const flat_roughness *roughness, slong dim, slong degree)
{
    slong before = f->count;
    flat_monomials_clear(&f->monomials);
    if (flat_monomial_count(dim, degree) > FLAT_MOST_MEMBERS ||
        !flat_monomials_init(&f->monomials, dim, degree))
        return false;
    flat_wronskian w;
    bool found = flat_wronskian_init(&w, roughness, dim, degree, FLAT_RATIONAL, nullptr) == FLAT_OK;
    for (slong index = flat_monomials_start(&f->monomials, degree);
         found && index < f->monomials.count; index++)
        found = eliminate_monomial(f, &w, index);
    flat_wronskian_clear(&w);
    return found && f->count > before;
}

bool flat_features_init(flat_features *f, const flat_roughness *roughness, slong dim, slong n)
{
    flat_traits traits = flat_kernel_traits(roughness->kernel, dim);
    *f = (flat_features){};
    if (!traits.spherical || !traits.semidefinite || roughness->rough)
        return false;

    bool found = true, singular = false;
    f->list = flat_alloc(FLAT_MOST_MEMBERS, sizeof(flat_feature));
    for (slong degree = 0; found && f->count < n; degree++)
    {
        singular = f->count < f->monomials.count;
        found = add_degree(f, roughness, dim, degree);
    }

    return found && singular;
}

void flat_features_clear(flat_features *f)
{
    for (slong j = 0; j < f->count; j++)
    {
        fmpq_clear(f->list[j].pivot);
        flat_rationals_free(f->list[j].earlier, j);
        flat_rationals_free(f->list[j].coefficients, f->list[j].length);
    }
    flint_free(f->list);
    flat_monomials_clear(&f->monomials);
    *f = (flat_features){};
}

slong flat_features_degree_end(const flat_features *f, slong first)
{
    slong end = first + 1;
    while (end < f->count && f->list[end].degree == f->list[first].degree)
        end++;
    return end;
}

static void evaluate_degree(arb_mat_t res, const flat_features *f, const flat_feature *first,
                            const flat_functionals *a, slong prec)
{
    slong *indices = flat_alloc(first->length, sizeof(slong));
    arb_mat_t coefficients, values;
    arb_mat_init(coefficients, arb_mat_ncols(res), first->length);
    arb_mat_init(values, a->points->count, first->length);
    for (slong k = 0; k < first->length; k++)
    {
        indices[k] = flat_monomials_start(&f->monomials, first->degree) + k;
        for (slong j = 0; j < arb_mat_ncols(res); j++)
            arb_set_fmpq(arb_mat_entry(coefficients, j, k), first[j].coefficients + k, prec);
    }
    flat_functionals_monomials(values, 0, &f->monomials, indices, first->length, a, prec);
    flat_balls_mul(res, values, coefficients, prec);
    arb_mat_clear(coefficients);
    arb_mat_clear(values);
    flint_free(indices);
}

void flat_features_evaluate(arb_mat_t res, const flat_features *f, slong first, slong end,
                            const flat_functionals *a, slong prec)
{
    arb_mat_init(res, a->points->count, end - first);
    for (slong j = first, next; j < end && a->points->count > 0; j = next)
    {
        arb_mat_t columns;
        next = flat_features_degree_end(f, j);
        arb_mat_window_init(columns, res, 0, j - first, a->points->count, next - first);
        evaluate_degree(columns, f, f->list + j, a, prec);
        arb_mat_window_clear(columns);
    }
}
