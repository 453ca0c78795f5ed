/* Elimination with row exchanges on a matrix V of n rows and at least n columns, whose entries are
 * of order 1. With V1 its first n columns and U1 the triangle that was computed, the exact matrices
 *
 *     L = V1 U1^-1,    Y = L^-1,    [U1, U2] = Y V,    C = V1^-1 V2
 *
 * are enclosed. So the zeros in U1 are exact, whatever the precision. docs/certificate.md proves
 * the bounds. */
#ifndef FLAT_LU_H
#define FLAT_LU_H

#include "linalg/fixed.h"

/* m 2^-prec is within `error` of a matrix whose norm is at most `norm`, both in the 2-norm. */
typedef struct
{
    flat_fixed m;
    slong prec;
    mag_t error, norm;
} flat_near;

typedef struct
{
    slong *row; /* of V, for each row of L */
    flat_near l, y, c;
    flat_near u;         /* its error is that of U2 alone, and its norm is not set */
    flat_near u_inverse; /* of U1 */
} flat_lu;

/* Takes over v, which has prec fraction bits and is within `ulps` of V in each entry. The inverses
 * and C have `rough` bits, no more than prec. False if V1 is not proved nonsingular. Initialises lu
 * in any case. */
bool flat_lu_init(flat_lu *lu, flat_fixed v, const mag_t ulps, slong prec, slong rough);
void flat_lu_clear(flat_lu *lu);

/* Enclose one entry, and all of them in the top left corner of res. */
void flat_near_entry(arb_t res, const flat_near *a, slong i, slong j);
void flat_near_balls(arb_mat_t res, const flat_near *a, bool transposed);

#endif
