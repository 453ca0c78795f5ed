/* What the eigenvalues of a kernel matrix say about it. */
#ifndef FLAT_SUMMARY_H
#define FLAT_SUMMARY_H

#include "number/array.h"
#include "spectrum/eigenvalues.h"

typedef enum
{
    FLAT_POSITIVE_DEFINITE,
    FLAT_SINGULAR, /* with no eigenvalue proved negative */
    FLAT_INDEFINITE,
    FLAT_UNKNOWN_SIGN /* of the least eigenvalue */
} flat_definiteness;

#define FLAT_UNKNOWN_RANK (-1)

typedef struct
{
    flat_array logdet;    /* absent unless the matrix is positive definite */
    flat_array condition; /* infinite if it is singular, and absent if that is not decided */
    flat_definiteness definiteness;
    slong rank;
} flat_summary;

/* e is the spectrum of the problem's matrix at eps, to that many bits. */
flat_status flat_summary_init(flat_summary *res, const flat_problem *problem, const fmpq_t eps,
                              const flat_eigen *e, slong bits, flat_error *err);
void flat_summary_clear(flat_summary *s);

/* LAPACK's eigenvalues of the problem's matrix rounded to doubles, descending, or NaN if it
 * overflows. */
flat_status flat_approx_eigenvalues(double *res, const flat_problem *problem, const fmpq_t eps,
                                    flat_error *err);

/* How many digits of a double are right, from 0 to 16. */
slong flat_right_digits(double guess, const arb_t truth);

#endif
