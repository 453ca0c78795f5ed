/* Certified solves with a symmetric matrix M for a few right-hand sides. No accurate inverse is
 * formed: substitution gives a guess, and its residual the bound. docs/certificate.md proves it. */
#ifndef FLAT_SUBSTITUTE_H
#define FLAT_SUBSTITUTE_H

#include <flatlimit/status.h>

#include "linalg/cholesky.h"

typedef struct
{
    arb_mat_t m;
    flat_cholesky c;
    slong prec;
    mag_t inverse_norm; /* >= |M^-1| */
} flat_substitution;

/* The caller then fills the lower triangle of m with finite balls. */
void flat_substitution_init(flat_substitution *s, slong n, slong prec);
void flat_substitution_clear(flat_substitution *s);

/* FLAT_UNDECIDED: m was not proved nonsingular; *missing is set if there is a guess. */
flat_status flat_substitution_factor(flat_substitution *s, slong *missing, flat_error *err);

/* Encloses M^-1 v in res, and v^T M^-1 v in form. Costs O(n^2) operations. */
void flat_substitution_solve(arb_ptr res, arb_t form, const flat_substitution *s, arb_srcptr v);

#endif
