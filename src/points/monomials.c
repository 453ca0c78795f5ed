#include "points/monomials.h"

#include <string.h>

#include "core/support.h"

/* In one table: its monomials times the dimension. */
static constexpr double MOST_EXPONENTS = 4e6;

double flat_monomial_count(slong dim, slong degree)
{
    double count = degree >= 0;
    for (slong k = 1; k <= FLINT_MIN(dim, degree); k++)
        count = count * (double) (dim + degree + 1 - k) / (double) k;
    return count;
}

slong flat_monomial_degree(const int *exponents, slong dim)
{
    slong degree = 0;
    for (slong k = 0; k < dim; k++)
        degree += exponents[k];
    return degree;
}

/* The combinatorial number system, on the degrees of the last 1, 2, .. variables. */
slong flat_monomial_index(const flat_monomials *m, const int *exponents)
{
    slong index = 0, degree = 0;
    for (slong k = m->dim - 1; k >= 0; k--)
    {
        degree += exponents[k];
        index += m->below[k * (m->degree + 2) + degree];
    }
    return index;
}

bool flat_monomials_init(flat_monomials *m, slong dim, slong degree)
{
    double count = flat_monomial_count(dim, degree);
    *m = (flat_monomials){};
    if (count * (double) dim > MOST_EXPONENTS)
        return false;
    *m = (flat_monomials){dim, degree, (slong) count, flat_alloc((slong) count * dim, sizeof(int)),
                          flat_alloc(dim * (degree + 2), sizeof(slong))};
    for (slong k = 0; k < dim; k++)
        for (slong j = 0; j <= degree + 1; j++)
            m->below[k * (degree + 2) + j] = (slong) flat_monomial_count(dim - k, j - 1);
    int *next = flat_alloc(dim, sizeof(int));
    for (slong index = 0; index < m->below[degree]; index++)
    {
        memcpy(next, flat_monomial_at(m, index), (size_t) dim * sizeof(int));
        for (slong k = 0; k < dim; k++)
        {
            next[k]++;
            memcpy(m->exponents + flat_monomial_index(m, next) * dim, next,
                   (size_t) dim * sizeof(int));
            next[k]--;
        }
    }
    flint_free(next);
    return true;
}

void flat_monomials_clear(flat_monomials *m)
{
    flint_free(m->exponents);
    flint_free(m->below);
    *m = (flat_monomials){};
}

void flat_monomial_value(fmpq_t res, const int *exponents, const fmpq *x, slong dim)
{
    fmpq_t power;
    fmpq_init(power);
    fmpq_one(res);
    for (slong axis = 0; axis < dim; axis++)
    {
        fmpq_pow_si(power, x + axis, exponents[axis]);
        fmpq_mul(res, res, power);
    }
    fmpq_clear(power);
}

void flat_monomials_evaluate(arb_mat_t res, slong first, const flat_monomials *m,
                             const slong *indices, slong count, const flat_points *points,
                             slong prec)
{
    if (count == 0)
        return;
    slong top = flat_monomial_degree(flat_monomial_at(m, indices[count - 1]), m->dim);
    arb_ptr powers = flat_balls_new(top + 1);
    arb_t x;
    arb_init(x);
    for (slong i = 0; i < points->count; i++)
        for (slong axis = 0; axis < m->dim; axis++)
        {
            arb_set_fmpq(x, flat_points_at(points, i) + axis, prec);
            _arb_vec_set_powers(powers, x, top + 1, prec);
            for (slong k = 0; k < count; k++)
            {
                arb_ptr entry = arb_mat_entry(res, i, first + k);
                arb_mul(entry, axis ? entry : powers,
                        powers + flat_monomial_at(m, indices[k])[axis], prec);
            }
        }
    flat_balls_free(powers, top + 1);
    arb_clear(x);
}

char *flat_monomial_text(const int *exponents, slong dim)
{
    char *text = flat_format("%s", flat_monomial_degree(exponents, dim) ? "" : "1");
    for (slong k = 0; k < dim; k++)
    {
        if (exponents[k] > 0)
            flat_append(&text, "%sx%.0ld", *text ? "*" : "", dim > 1 ? k + 1 : 0);
        if (exponents[k] > 1)
            flat_append(&text, "^%d", exponents[k]);
    }
    return text;
}
