/* Enclosures of the eigenvalues and eigenvectors of a symmetric matrix. */
#ifndef FLATLIMIT_EIGEN_H
#define FLATLIMIT_EIGEN_H

#include <flatlimit/arb.h>
#include <flatlimit/linkage.h>

FLAT_BEGIN_DECLARATIONS

typedef struct
{
    slong n;

    /* Ball i holds the i-th largest eigenvalue. It is exactly zero, or excludes zero, or else lies
     * within 10^-zero_digits of zero. */
    arb_ptr values;
    slong zero_digits;
    bool singular; /* proved */

    /* Only if vectors were asked for. Neighbouring eigenvalues that agree to 2 digits + 20 digits
     * form a group, as do those at zero, and group[i] is the first index of i's group.
     * Row i holds a unit eigenvector whose first entry above 1/(2 sqrt n) is positive. A group's
     * rows hold the basis of its eigenspace that Gram-Schmidt makes of the projections of
     * e_1, e_2, .., skipping those of which no more than 1/(2 sqrt n) is left. */
    slong *group;
    arb_mat_t vectors;
    FLAT_RESERVED(8);
} flat_eigen;

/* What an enclosure is to be good for. */
typedef struct
{
    slong bits;   /* relative accuracy of eigenvalues, absolute accuracy of eigenvectors */
    slong digits; /* sets the tolerance for ties and the bound on what may be zero */
    bool vectors;
    /* So many eigenvalues are expected not to be zero. Until they have shown, the search goes on to
     * 4 zero_digits digits below the least that has. */
    slong rank;
    FLAT_RESERVED(8);
} flat_eigen_goal;

void flat_eigen_init(flat_eigen *e);
void flat_eigen_clear(flat_eigen *e);

FLAT_END_DECLARATIONS

#endif
