/* The limit of the mean as a polynomial, on sites that are not unisolvent. Its degree is at most
 * that of the last level that counts, so its values on a lattice give it. Series give those. */
#ifndef FLAT_POLYNOMIAL_H
#define FLAT_POLYNOMIAL_H

#include "gp/laurent.h"

typedef struct
{
    flat_monomials monomials;
    flat_points lattice;   /* a point for each monomial: its exponents */
    flat_observations o;   /* the data, with the lattice to predict at */
    flat_laurent *laurent; /* NULL once it is known that there is no answer */
} flat_polynomial;

/* `series` serves the same data at other points. */
flat_polynomial *flat_polynomial_new(const flat_laurent *series, slong degree);
void flat_polynomial_free(flat_polynomial *p);

/* Sets the rows of res to the coefficients of those monomials, a column for each response. False if
 * the limit diverges somewhere, or if the series would take more than a moment. */
bool flat_polynomial_enclose(arb_mat_t res, flat_polynomial *p, const slong *monomials,
                             const fmpq_t amplitude, slong prec);

#endif
