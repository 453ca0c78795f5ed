/* The certified symmetric eigensolver: high precision for the factor alone, low precision after. */
#ifndef FLAT_EIGENSOLVER_H
#define FLAT_EIGENSOLVER_H

#include <flatlimit/eigen.h>
#include <flatlimit/status.h>

#include "linalg/factor.h"

/* An exact symmetric matrix, seen through enclosures at any precision. */
typedef struct
{
    slong n;
    void *context;

    /* Encloses at least the lower triangle in finite balls. May return FLAT_UNDECIDED. */
    flat_status (*matrix)(arb_mat_t res, void *context, slong prec, flat_error *err);

    /* Optional: a faster way to initialise a factor good to prec bits. False declines. */
    bool (*factor)(flat_factor *res, void *context, slong prec);

    /* Optional: a proved upper bound on the rank, and whether it is the rank. Asked for only if the
     * matrix looks singular. */
    slong (*find_rank)(bool *exact, void *context);

    slong max_rank;       /* a proved upper bound known in advance */
    slong condition_bits; /* a guess at log2 of the condition number */
    slong zero_digits;    /* where to stop excluding zero; 0 if it is known to be no eigenvalue */
} flat_symmetric;

/* Replaces e by enclosures that meet the goal. The rows of a group hold some orthonormal basis of
 * its eigenspace, and those of the group at zero are left zero: see flat_eigen_standardise. */
flat_status flat_eigen_solve(flat_eigen *e, const flat_symmetric *problem,
                             const flat_eigen_goal *goal, flat_error *err);

/* The same for a matrix that is known only as the lower triangle of k, and whose rank is proved to
 * be at most max_rank. FLAT_UNDECIDED: k is too wide, or its rank is lower. */
flat_status flat_eigen_solve_balls(flat_eigen *e, const arb_mat_t k, slong max_rank,
                                   const flat_eigen_goal *goal, slong *missing, flat_error *err);

/* Whether the eigenvalue `below` is tied with the one just above it: 1, 0, or -1 if undecided. */
int flat_eigen_tied(const arb_t above, const arb_t below, slong digits);

/* Replaces e by n zero eigenvalues, with room for vectors of that length if it is not 0. */
void flat_eigen_reset(flat_eigen *e, slong n, slong length);

/* Keeps the first n eigenvalues and their vectors. Without vectors it may also append zeros. */
void flat_eigen_resize(flat_eigen *e, slong n);

/* Fills in the group at zero and brings every group to the form that flatlimit/eigen.h states.
 * e may hold only the first groups, if none is at zero. False if the balls are too wide to tell
 * which form that is. */
bool flat_eigen_standardise(flat_eigen *e, slong digits, slong prec);

/* One past the last index of the group that starts at first. */
slong flat_eigen_group_end(const flat_eigen *e, slong first);

#endif
