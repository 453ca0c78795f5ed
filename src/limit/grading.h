/* The exact part of the limit: which polynomials the sites tell apart, degree by degree.
 *
 * A "form" is a monomial that the kernel uses, plus lower terms that make it a product of Newton
 * polynomials on each axis. Forms span what the monomials span, and are far better conditioned. */
#ifndef FLAT_GRADING_H
#define FLAT_GRADING_H

#include "limit/wronskian.h"

typedef struct
{
    const flat_profile *profile;
    slong n, dim;
    slong trend;    /* degrees below this are free, whether the kernel uses them or not */
    slong points;   /* the sites, then further points to predict at */
    fmpz *integers; /* their coordinates, in multiples of unit */
    fmpq_t unit;

    flat_monomials monomials;
    fmpz *nodes;         /* monomials.degree for each axis, in Leja order */
    slong *forms;        /* the monomial of each form */
    slong *first_form;   /* by degree, up to `listed` */
    slong listed;        /* degrees whose forms are listed */
    slong *chosen;       /* the forms that are independent of those before them, on the sites */
    slong *first_chosen; /* by degree, up to `listed` */
    slong levels;        /* degrees up to the last one that has a chosen form */
    ulong prime;         /* modulo which the chosen forms stay independent */

    bool rough_level; /* directions remain, and the kernel's rough part decides them */
    bool cut_short;

} flat_grading;

/* Lists forms until they span all functions on the sites, the regularity is reached or the kernel
 * has no more, and one degree further if the regularity allows. Ranks are exact.
 * Stops at most_degree in any case, and `cut_short` tells if that left directions. `at` may be
 * NULL. Initialises g in any case. FLAT_LIMIT: too many monomials. FLAT_NO_ANSWER: the forms were
 * not shown to span the kernel's range. */
flat_status flat_grading_init(flat_grading *g, const flat_profile *profile,
                              const flat_points *sites, const flat_points *at, slong trend,
                              slong most_degree, flat_error *err);
void flat_grading_clear(flat_grading *g);

static inline slong flat_grading_rank(const flat_grading *g)
{
    return g->first_chosen[g->listed];
}

static inline const int *flat_form_exponents(const flat_grading *g, slong form)
{
    return flat_monomial_at(&g->monomials, g->forms[form]);
}

/* Sets row k of res to form k at as many points as res has columns, from `first` on, in multiples
 * of unit^degree. With prec = ARF_PREC_EXACT these are exact integers. */
void flat_grading_evaluate(arb_mat_t res, const flat_grading *g, slong first, slong prec);

/* Sets covered[i] to whether every form combination of degree < degree that vanishes on the sites
 * also vanishes at further point i. */
void flat_grading_cover(bool *covered, const flat_grading *g, slong degree);

/* Fills chosen, first_chosen and prime from the forms, up to the degree that reaches max_rank. */
void flat_grading_choose_forms(flat_grading *g, slong max_rank);

#endif
