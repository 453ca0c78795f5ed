/* A smooth semidefinite kernel whose Wronskian is singular, as sinc's is in three dimensions.
 * W = L D L^T in rationals turns the kernel into a sum of products of power series. The lowest
 * degree of each is a "feature", which takes the place of a monomial. Those of sinc are harmonic.
 */
#ifndef FLAT_FEATURES_H
#define FLAT_FEATURES_H

#include "limit/wronskian.h"

typedef struct
{
    slong monomial, degree;
    slong length; /* monomials of that degree */
    fmpq_t pivot;
    fmpq *earlier;      /* its monomial's row of L */
    fmpq *coefficients; /* its column of L, for the monomials of its degree */
} flat_feature;

typedef struct
{
    flat_monomials monomials;
    flat_feature *list;
    slong count;

} flat_features;

/* Lists whole degrees until there are n features. Initialises f in any case. False unless a
 * spherical spectrum makes the Wronskian singular below the last of them, and it is rational. */
bool flat_features_init(flat_features *f, const flat_roughness *roughness, slong dim, slong n);
void flat_features_clear(flat_features *f);

/* One past the last feature of the same degree. */
slong flat_features_degree_end(const flat_features *f, slong first);

/* Initialises res with a row for each of a, and a column for each feature from first to end-1.
 * Those must be whole degrees. */
void flat_features_evaluate(arb_mat_t res, const flat_features *f, slong first, slong end,
                            const flat_functionals *a, slong prec);

#endif
