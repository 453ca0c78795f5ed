/* A semidefinite process as a few features and a residual:
 *
 *     k(a, b) = phi(a) . phi(b) + r(a, b),    phi(a) = X k(pivots, a).
 *
 * X k(pivots, pivots) X^T is proved to be at most I, which makes r semidefinite for all
 * functionals. The sites are visited in strips. docs/certificate.md has the proof. */
#ifndef FLAT_NYSTROM_H
#define FLAT_NYSTROM_H

#include "gp/low_rank/pivots.h"

/* Psi has a row for each site: its features and its free functions, over the root of its noise. */
typedef struct
{
    flat_scaled_process process;
    slong prec;    /* of Psi */
    arb_ptr roots; /* by site: 1 / sqrt(noise) */

    flat_pivots pivots;
    slong rank, width;   /* features, and columns of Psi */
    slong kernel_prec;   /* X magnifies the errors of kernel values */
    arb_mat_t whitening; /* X */

    bool visited_once; /* as far as is known, so that no strip is kept */
    slong strip_rows, kept_strips;
    arb_mat_struct *kept; /* the first strips of Psi */

    arb_mat_t vectors; /* the caller's, over the roots of the noise, with a column for each site */
    arb_mat_t projections; /* those times Psi */
    arb_mat_t gram;        /* Psi^T Psi */
    mag_t delta;           /* >= the sum over the sites of r / noise */
} flat_nystrom;

void flat_nystrom_init(flat_nystrom *s, flat_scaled_process process, slong vectors, slong prec);
void flat_nystrom_clear(flat_nystrom *s);

/* Finds pivots that meet the goal, and fills in the rest. FLAT_DECLINED: the rank is too high. */
flat_status flat_nystrom_find(flat_nystrom *s, flat_pivot_goal goal, flat_error *err);

/* Its two proved steps, which hold for any pivots. The first finds X, and is FLAT_UNDECIDED if they
 * are not proved independent. The second visits the sites, and appends some that pass the
 * tolerance to *poor, unless that is NULL. */
flat_status flat_nystrom_whiten(flat_nystrom *s, slong spare_bits, flat_error *err);
flat_status flat_nystrom_sweep(flat_nystrom *s, slong **poor, slong *count, flat_error *err);

/* Sets the rows of res to the features and the free functions of a, and residuals[i] >= r(a_i, a_i)
 * unless that is NULL. */
flat_status flat_nystrom_rows(arb_mat_t res, mag_ptr residuals, const flat_nystrom *s,
                              const flat_functionals *a, flat_error *err);

/* Calls visit for each strip of Psi in order, until it fails. It must leave the strip as it was. */
typedef flat_status flat_strip_visitor(void *context, arb_mat_t strip, slong first,
                                       flat_error *err);
flat_status flat_nystrom_visit(const flat_nystrom *s, flat_strip_visitor *visit, void *context,
                               flat_error *err);

/* res += a b, where a has a column for each row of b. */
void flat_add_product(arb_mat_t res, const arb_mat_t a, const arb_mat_t b, slong prec);

/* Guesses at the nanoseconds for two sweeps of n sites, and at the numbers that are held. */
double flat_nystrom_approx_cost(slong n, slong rank, slong prec);
double flat_nystrom_approx_numbers(slong n, slong rank, slong prec);

/* A goal that gives up on ranks that would take longer than another way, of that many nanoseconds.
 */
flat_pivot_goal flat_nystrom_goal(slong n, slong bits, double nanoseconds);

/* Whether the process is proved semidefinite, and whether it seems smooth enough besides. */
bool flat_nystrom_applies(const flat_model *model, slong dim);
bool flat_nystrom_approx_pays(const flat_model *model, slong dim);

#endif
