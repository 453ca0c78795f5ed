/* All monomials up to a degree, lowest degree first, and x1 before x2 within a degree. */
#ifndef FLAT_MONOMIALS_H
#define FLAT_MONOMIALS_H

#include <flatlimit/points.h>

typedef struct
{
    slong dim, degree, count;
    int *exponents; /* dim for each */
    slong *below; /* [k (degree + 2) + j]: monomials in the last dim - k variables of degree < j */
} flat_monomials;

/* The number of monomials up to that degree, as a double since it may be huge. */
double flat_monomial_count(slong dim, slong degree);

/* False, leaving an empty table, if there are too many to list. */
bool flat_monomials_init(flat_monomials *m, slong dim, slong degree);
void flat_monomials_clear(flat_monomials *m);

static inline const int *flat_monomial_at(const flat_monomials *m, slong index)
{
    return m->exponents + index * m->dim;
}

/* The index of the first monomial of a degree, up to m->degree + 1. */
static inline slong flat_monomials_start(const flat_monomials *m, slong degree)
{
    return m->below[degree];
}

slong flat_monomial_degree(const int *exponents, slong dim);
slong flat_monomial_index(const flat_monomials *m, const int *exponents);

void flat_monomial_value(fmpq_t res, const int *exponents, const fmpq *x, slong dim);

/* Sets entry (i, k) of res, from column `first` on, to monomial indices[k] at point i. */
void flat_monomials_evaluate(arb_mat_t res, slong first, const flat_monomials *m,
                             const slong *indices, slong count, const flat_points *points,
                             slong prec);

/* Such as "x1^2*x3", or "x^2" on a line. Release with flint_free. */
char *flat_monomial_text(const int *exponents, slong dim);

#endif
