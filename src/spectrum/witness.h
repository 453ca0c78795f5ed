/* A short decimal vector v with v^T K v < 0, by which anyone can check that K is indefinite. */
#ifndef FLAT_WITNESS_H
#define FLAT_WITNESS_H

#include "number/array.h"
#include "spectrum/eigenvalues.h"

/* v is the last eigenvector of a leading block of K, rounded, and then zeros. */
typedef struct
{
    const flat_problem *problem;
    const fmpq *eps;
    slong rows;   /* of that block, which is already indefinite */
    slong places; /* the decimals of v */
    flat_points vector;
    flat_array value;
} flat_witness;

/* Chooses rows and places, for a matrix that is proved indefinite. */
flat_status flat_witness_init(flat_witness *w, const flat_problem *problem, const fmpq_t eps,
                              flat_error *err);
void flat_witness_clear(flat_witness *w);

/* One attempt at the vector and its value, from an eigenvector of that many bits.
 * FLAT_UNDECIDED: they did not suffice to round it, or to prove the value negative. */
flat_status flat_witness_enclose(flat_witness *w, slong bits, flat_error *err);

#endif
