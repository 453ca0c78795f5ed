/* What the routes to an expansion share. */
#ifndef FLAT_ROUTES_H
#define FLAT_ROUTES_H

#include "kernel/observed.h"
#include "limit/expansion.h"

/* In flat_limit's regularity. */
static constexpr int FLAT_SMOOTH = 0;
#define FLAT_REGULARITY_UNKNOWN (-1)

/* Replaces the limit's terms by n zeros. The second has room for vectors of that length. */
void flat_limit_reset(flat_limit *limit, slong n, bool vectors);
void flat_limit_reset_part(flat_limit *limit, slong n, slong length);

/* Sets the limit's regularity, and whether the sites are unisolvent for the degrees in use: those
 * of the grading, or all below the regularity if it is NULL. */
void flat_limit_label(flat_limit *res, slong regularity, const flat_points *sites,
                      const flat_grading *g);

/* A route's eigenvalues in order and grouped, with vectors as flat_eigen_solve leaves them. */
flat_status flat_expansion_eigenvalues(flat_limit *res, const flat_expansion *e,
                                       const flat_eigen_goal *goal, flat_error *err);

/* The same with weights, and by whichever route serves. Fails as flat_limit_enclose does. */
flat_status flat_limit_of_sites(flat_limit *res, const flat_kernel *kernel,
                                const flat_points *sites, const fmpq *weights,
                                const flat_eigen_goal *goal, flat_error *err);

/* Appends a group with the exponent 0. */
flat_group *flat_expansion_add_group(flat_expansion *e, slong size, slong logs);

/* For any route: the groups from a few digits of the eigenvalues, and the eigenvectors as
 * functions. */
flat_status flat_list_by_eigenvalues(flat_expansion *e, flat_error *err);
extern const flat_cut_functions flat_eigenvector_functions, flat_monomial_functions;

/* res = left pivot right^T, or its diagonal as a column if right is NULL. */
void flat_pivot_covariance(arb_mat_t res, const arb_mat_t left, const arb_mat_t pivot,
                           const arb_mat_t right, slong prec);

/* The bits that the linear algebra on polynomials below that degree is likely to lose. */
slong flat_approx_polynomial_bits(const flat_expansion *e, slong degree, bool rough);

/* The limit of L in K = L D L^T, and the leading terms of D. */
typedef struct
{
    arb_mat_t l; /* transposed: a row for each term of D */
    arb_ptr pivots;
    fmpq *exponents; /* ascending */
} flat_columns;

void flat_columns_init(flat_columns *c, slong count, slong n);
void flat_columns_clear(flat_columns *c);

/* The eigenvalues of such a K, in any order. Columns past the n-th must share its exponent.
 * Overwrites l, and lowers res->rate to the least gap between exponents. FLAT_UNDECIDED: prec is
 * too low, or the first n columns are dependent. */
flat_status flat_limit_of_columns(flat_limit *res, flat_columns *c, const fmpq *weights,
                                  const flat_eigen_goal *goal, slong prec, slong *missing,
                                  flat_error *err);

#endif
