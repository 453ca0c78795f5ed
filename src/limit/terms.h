/* The leading terms of the eigenvalues on distinct, weighted sites. */
#ifndef FLAT_TERMS_H
#define FLAT_TERMS_H

#include <flatlimit/rates.h>

#include "limit/grading.h"
#include "points/sites.h"

/* Replaces the limit's terms by n zeros. */
void flat_limit_reset(flat_limit *limit, slong n, bool vectors);

/* Negative if term i is of a larger order of magnitude than term j. */
int flat_limit_compare(const flat_limit *limit, slong i, slong j);

/* The terms for W^(1/2) K(eps) W^(1/2), in order and grouped, with vectors as flat_eigen_solve
 * leaves them. Fails as flat_limit_enclose does. */
flat_status flat_limit_of_sites(flat_limit *res, const flat_kernel *kernel,
                                const flat_points *sites, const fmpq *weights,
                                const flat_eigen_goal *goal, flat_error *err);

/* The same in any order, from the Wronskian and the rough part. */
flat_status flat_limit_by_levels(flat_limit *res, const flat_kernel *kernel,
                                 const flat_points *sites, const fmpq *weights,
                                 const flat_eigen_goal *goal, flat_error *err);

/* The same from the features of features.h. FLAT_NO_ANSWER, with no message, if the kernel has none
 * or the sites do not tell the first n apart. */
flat_status flat_limit_by_features(flat_limit *res, const flat_kernel *kernel,
                                   const flat_points *sites, const fmpq *weights,
                                   const flat_eigen_goal *goal, flat_error *err);

/* The same from the series of each entry, for any kernel that has them, on few points. */
flat_status flat_limit_by_pivots(flat_limit *res, const flat_kernel *kernel,
                                 const flat_points *sites, const fmpq *weights,
                                 const flat_eigen_goal *goal, flat_error *err);

/* The same for a product of kernels on separate coordinates and a grid that they factor.
 * Leaves *applies false, and res alone, for anything else. A NULL goal only asks that. */
flat_status flat_limit_by_tensor(flat_limit *res, bool *applies, const flat_kernel *kernel,
                                 const flat_points *sites, const fmpq *weights,
                                 const flat_eigen_goal *goal, flat_error *err);

/* The limit of L in K = L D L^T, and the leading terms of D. */
typedef struct
{
    arb_mat_t l; /* transposed: a row for each term of D */
    arb_ptr pivots;
    fmpq *exponents; /* ascending */
} flat_columns;

void flat_columns_init(flat_columns *c, slong count, slong n);
void flat_columns_clear(flat_columns *c);

/* The terms of such a K, in any order. Columns past the n-th must share its exponent. Overwrites l,
 * and lowers res->rate to the least gap between exponents. FLAT_UNDECIDED: prec is too low, or the
 * first n columns are dependent. */
flat_status flat_limit_of_columns(flat_limit *res, flat_columns *c, const fmpq *weights,
                                  const flat_eigen_goal *goal, slong prec, slong *missing,
                                  flat_error *err);

/* Sets the limit's regularity, and whether the sites are unisolvent for the degrees in use: those
 * of the grading, or all below the regularity if it is NULL. */
void flat_limit_label(flat_limit *res, slong regularity, const flat_points *sites,
                      const flat_grading *g);

/* A precision at which the limit's linear algebra is likely to reach `bits`. */
slong flat_limit_start_precision(const flat_grading *g, slong levels, const flat_points *sites,
                                 bool rough, slong bits);

#endif
