/* The one certificate of the symmetric eigenproblem. docs/certificate.md proves it. */
#ifndef FLAT_CERTIFICATE_H
#define FLAT_CERTIFICATE_H

#include "linalg/rotation.h"

typedef struct
{
    slong n;
    arb_ptr values; /* encloses the eigenvalues of K, descending */
    slong *column;  /* the column of q that belongs to each; -1 for the n - rank near zero */
    mag_t relative; /* phi + delta + phi delta */
    mag_t absolute; /* |E| */
} flat_certificate;

void flat_certificate_init(flat_certificate *c, slong n);
void flat_certificate_clear(flat_certificate *c);

/* The two halves of the proof. Each folds a deferred step into the product that it reads, so call
 * it once for a rotation. */
void flat_bound_phi(mag_t phi, const flat_factor *f, const flat_rotation *r);
void flat_bound_delta(mag_t delta, const flat_factor *f, const flat_rotation *r);

/* Encloses the eigenvalues of every K that f describes, given any measured rotation, by those two.
 * False, with indeterminate values, if the rotation or the factor is too poor to prove anything. */
bool flat_certificate_prove(flat_certificate *c, const flat_factor *f, const flat_rotation *r);

/* Sets res so that the joint eigenspace of eigenvalues first..last has an orthonormal basis within
 * res, entry by entry, of their normalised columns of q. Infinite if they are not set apart from
 * zero and from the other eigenvalues. */
void flat_certificate_vector_error(mag_t res, const flat_certificate *c, slong first, slong last);

#endif
