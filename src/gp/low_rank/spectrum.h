/* The largest eigenvalues of a kernel matrix, and their eigenvectors. */
#ifndef FLAT_LOW_RANK_SPECTRUM_H
#define FLAT_LOW_RANK_SPECTRUM_H

#include <flatlimit/spectrum.h>

#include "gp/low_rank/nystrom.h"

/* As flat_spectrum_enclose, but only the first `count` of them unless that is 0. With vectors the
 * last group is kept whole, so there may be more. It uses features where they pay. */
flat_status flat_spectrum_leading(flat_eigen *res, const flat_problem *problem, const fmpq_t eps,
                                  const flat_eigen_goal *goal, slong count, flat_error *err);

/* The same by features alone, given that another way takes so many nanoseconds.
 * FLAT_DECLINED: the rank is too high, or lower than `count`. */
flat_status flat_spectrum_by_features(flat_eigen *res, const flat_problem *problem,
                                      const fmpq_t eps, const flat_eigen_goal *goal, slong count,
                                      double nanoseconds, flat_error *err);

/* Their proved step, for any pivots that were swept with no free functions. With vectors res ends
 * with a whole group. Without, it has an entry for each feature, and one that holds all later ones.
 * FLAT_UNDECIDED: the residual is too large for the goal. */
flat_status flat_nystrom_spectrum(flat_eigen *res, const flat_nystrom *s,
                                  const flat_eigen_goal *goal, slong count, slong *missing,
                                  flat_error *err);

#endif
