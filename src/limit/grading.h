/* The exact part of the limit: which polynomials the sites tell apart, degree by degree.
 *
 * The basis has a member for each monomial that the kernel uses: a product of Newton polynomials on
 * each axis, which is that monomial plus lower ones. It is far better conditioned than they are.
 * Where sites observe operators, the members are the monomials themselves. */
#ifndef FLAT_GRADING_H
#define FLAT_GRADING_H

#include "limit/wronskian.h"

typedef struct
{
    const flat_roughness *roughness;
    flat_functionals observed;
    slong n, dim;
    slong trend;    /* degrees below this are free, whether the kernel uses them or not */
    fmpz *integers; /* the sites' coordinates, in multiples of unit */
    fmpq_t unit;    /* 1 where sites observe operators, and the integers then only give sizes */

    flat_monomials monomials;
    fmpz *nodes;         /* monomials.degree for each axis, in Leja order */
    slong *members;      /* the monomial of each member */
    slong *first_member; /* by degree, up to `listed` */
    slong listed;        /* degrees whose members are listed */
    slong *chosen;       /* the members that are independent of those before them, on the sites */
    slong *first_chosen; /* by degree, up to `listed` */
    slong degrees;       /* degrees up to the last one that has a chosen member */
    ulong prime;         /* modulo which the chosen members stay independent */

    bool rough_group; /* directions remain, and the kernel's rough part decides them */
    bool cut_short;   /* directions remain, which the degrees past most_degree decide */

} flat_grading;

/* Lists members until they span all functions on the sites, the regularity is reached or the kernel
 * has no more, and one degree further if the regularity allows. Ranks are exact.
 * Stops at most_degree in any case, and `cut_short` tells if that left directions.
 * Initialises g in any case. FLAT_LIMIT: too many monomials. FLAT_DECLINED: the members were
 * not shown to span the kernel's range, or an operator has an irrational coefficient. */
flat_status flat_grading_init(flat_grading *g, const flat_roughness *roughness,
                              const flat_functionals *observed, slong trend, slong most_degree,
                              flat_error *err);
void flat_grading_clear(flat_grading *g);

static inline slong flat_grading_rank(const flat_grading *g)
{
    return g->first_chosen[g->listed];
}

static inline const int *flat_member_exponents(const flat_grading *g, slong member)
{
    return flat_monomial_at(&g->monomials, g->members[member]);
}

/* Sets row k of res to member k at as many points as res has columns, from `first` on, in multiples
 * of unit^degree. With prec = ARF_PREC_EXACT, which needs values, these are exact integers. */
void flat_grading_evaluate(arb_mat_t res, const flat_grading *g, slong first, slong prec);

/* For each target, the least degree of a combination of members that vanishes on the sites but not
 * there: j(x) in docs/theory.md. It is `degrees` if there is none below that, and -1 if irrational
 * coefficients leave it undecided. */
void flat_grading_vanishing_degrees(slong *res, const flat_grading *g,
                                    const flat_functionals *targets, slong degrees);

/* Fills chosen, first_chosen and prime from the members, up to the degree that reaches max_rank. */
void flat_grading_choose_members(flat_grading *g, slong max_rank);

#endif
