/* The kernel matrix on distinct sites as eps -> 0: a sum of groups, each of one order in eps.
 * Several routes can find it, and those who read it need not know which did. docs/theory.md has the
 * formulas.
 */
#ifndef FLAT_EXPANSION_H
#define FLAT_EXPANSION_H

#include <flatlimit/rates.h>

#include "limit/features.h"
#include "limit/grading.h"
#include "number/array.h"

/* `size` eigenvalues of the order eps^exponent log(1/eps)^logs. A group of size 0 has functions
 * that show only away from the sites. */
typedef struct
{
    fmpq_t exponent;
    slong logs, size;
    bool rough;   /* it is not made of polynomials */
    bool unnamed; /* its functions are not known to be polynomials, nor splines */
    bool opaque;  /* its covariance is not known, and its exponent is only a lower bound */
} flat_group;

/* How eps^-p times the group's order behaves. */
flat_growth flat_group_growth(const flat_group *group, const fmpq_t p);

typedef struct flat_route flat_route;

/* What the expansion is wanted for. All zero is the whole spectrum. */
typedef struct
{
    bool regression;
    slong trend; /* polynomials of degree below this are free, and the groups start after them */
    const fmpq
        *noise_order; /* groups far below eps^noise_order may be left out; NULL if none may */
    const flat_route *route;               /* the only one to try, or NULL */
    const flat_operator *const *operators; /* by site; NULL if all observe values */
    slong
        degrees; /* unless it is 0: polynomials give only the eigenvalues of the degrees below it */
} flat_scope;

typedef struct
{
    const flat_route *route;
    const flat_kernel *kernel;
    const flat_points *sites;
    flat_functionals observed; /* at those */
    flat_scope scope;
    flat_assumptions assumptions;

    /* For a regression only. */
    flat_group *groups; /* from the largest order down */
    slong count;
    bool spans; /* with the trend, they hold every function on the sites */

    double rate; /* as flat_limit's */

    /* What the routes work from. */
    flat_roughness roughness;
    bool has_roughness;
    flat_grading grading;
    flat_features features;
} flat_expansion;

/* Reads an expansion. FLAT_DECLINED, with a reason, if it turns out not to serve. */
typedef flat_status flat_expansion_reader(flat_expansion *e, void *context, flat_error *err);

/* Tries one route after another, until `read` does not decline. Initialises e in any case, and e
 * must then stay where it is. FLAT_NO_ANSWER: all were declined, and the message is the last
 * reason. */
flat_status flat_expansion_find(flat_expansion *e, const flat_kernel *kernel,
                                const flat_points *sites, flat_scope scope,
                                flat_expansion_reader *read, void *context, flat_error *err);
void flat_expansion_clear(flat_expansion *e);

/* The expansion cut at one group. Those before it are free, as is the trend; it may itself be a
 * Gaussian process; and those after it are dropped. Every limit of a regression is such a model. */
typedef struct flat_cut flat_cut;

/* For flat_cut_functions.hidden. */
#define FLAT_NONE_HIDDEN WORD_MAX
#define FLAT_ANY_HIDDEN (-1)

/* The functions that a cut's groups are made of: monomials, features or eigenvectors. */
typedef struct
{
    /* Optional. Sets what the cut has beyond its counts. */
    void (*open)(flat_cut *cut);

    /* Finds what the next two need. FLAT_UNDECIDED or FLAT_EXHAUSTED: the groups may be singular.
     */
    flat_status (*prepare)(flat_cut *cut, slong prec, flat_error *err);

    /* Sets the columns of res from `first` on to the free functions, a row for each of a. */
    void (*basis)(arb_mat_t res, slong first, const flat_cut *cut, const flat_functionals *a,
                  slong prec);

    /* The covariance of the process, or its diagonal as a column if b is NULL. */
    flat_status (*covariance)(arb_mat_t res, const flat_cut *cut, const flat_functionals *a,
                              const flat_functionals *b, slong prec, flat_error *err);

    /* For each target, the first group with a function that vanishes on the sites but not there.
     * Only groups that matter to the cut are searched. FLAT_ANY_HIDDEN: the functions say nothing
     * there. */
    void (*hidden)(slong *res, const flat_cut *cut, const flat_functionals *targets);

    /* Optional. The first group that, with those before it, holds these values at the sites
     * exactly: -1 for the trend alone, and the cut's own if no earlier one does. */
    slong (*holder)(const flat_cut *cut, const fmpq *values, slong step);
} flat_cut_functions;

struct flat_cut
{
    const flat_expansion *e;
    const flat_cut_functions *functions;
    slong group;
    bool has_process, interpolates;
    slong free, rank;     /* free functions, and the rank of the process on the sites */
    slong condition_bits; /* a guess */

    /* Only if the functions are monomials. */
    const flat_monomials *monomials;
    slong *basis; /* the free ones */
    slong degree; /* of the group */
    bool blind;   /* a polynomial that matters vanishes on the sites, so the cut holds there only */

    /* At the precision of the last flat_cut_prepare. */
    slong prec;
    arb_mat_t pivot;     /* for a process on polynomials, the covariance of their coefficients */
    arb_t logdet;        /* of that of the free groups, in units of their orders */
    slong negatives;     /* among its eigenvalues */
    flat_limit spectrum; /* if the functions are eigenvectors */
};

/* `trend` counts the trend's monomials. A cut that interpolates is at the last group on the sites
 * or beyond, and its process outgrows any noise. */
flat_cut *flat_cut_new(const flat_expansion *e, slong trend, slong group, bool has_process,
                       bool interpolates);
void flat_cut_free(flat_cut *cut);
flat_status flat_cut_prepare(flat_cut *cut, slong prec, flat_error *err);

/* The degree of a cut that is a polynomial, and else -1. */
slong flat_cut_degree(const flat_cut *cut);

/* Whether its process has any functions, and whether the kernel lacks a monomial up to that degree.
 */
bool flat_cut_penalises(const flat_cut *cut);
bool flat_cut_lacks_monomials(const flat_cut *cut, slong degree);

/* Initialises res with the monomials of a process on those, a row for each of a. */
void flat_cut_process_monomials(arb_mat_t res, const flat_cut *cut, const flat_functionals *a,
                                slong prec);

struct flat_route
{
    const char *name;

    /* Whether the route can apply, by what costs little to see; else FLAT_DECLINED. */
    flat_status (*plan)(flat_expansion *e, flat_error *err);

    /* The leading terms of the eigenvalues of W^(1/2) K W^(1/2), in any order. FLAT_DECLINED: one
     * of its matrices seems to be singular. */
    flat_status (*eigenvalues)(flat_limit *res, const flat_expansion *e, const fmpq *weights,
                               const flat_eigen_goal *goal, flat_error *err);

    /* Fills in the groups, and fails as the last does. NULL if the route is for spectra only. */
    flat_status (*list)(flat_expansion *e, flat_error *err);

    const flat_cut_functions *fitting, *interpolating;
    const char *model; /* what to call a cut whose functions are not monomials */
    bool scattered;    /* it serves sites on which the rationals of a series grow unforeseeably */

    /* Optional, in place of the expansion's rate: as flat_roughness_rate. */
    double (*rate)(const flat_expansion *e, const fmpq *exponent);

    bool takes_operators; /* else it is tried only where all sites observe values */
};

extern const flat_route flat_by_polynomials, flat_by_tensor, flat_by_rough_tensor, flat_by_features,
    flat_by_series, flat_by_scaling;

/* Whether a regression's groups, as far as this cut uses them, seem to be singular. Then another
 * route may do better. */
bool flat_cut_is_degenerate(flat_cut *cut);

/* flat_limit_enclose by one route alone, or by any if that is NULL. */
flat_status flat_limit_by(flat_limit *res, const flat_route *route, const flat_problem *problem,
                          const flat_eigen_goal *goal, flat_error *err);

/* The largest terms of flat_limit_enclose: whole degrees, with at least `count` terms, in a time
 * that is linear in the points. The regularity is left unknown.
 * FLAT_DECLINED: polynomials do not give that many. */
flat_status flat_limit_leading(flat_limit *res, const flat_problem *problem,
                               const flat_eigen_goal *goal, slong count, flat_error *err);

/* The limit if eps is 0. Otherwise the spectrum at eps, in res->terms, and res has no orders.
 * The zeros that repeated rows add are left out, so there may be fewer vectors than rows.
 * FLAT_NO_ANSWER also: an eigenvalue is negative, and the message ends with `consequence`. Adds
 * what is taken for granted to *assumptions. */
flat_status flat_semidefinite_spectrum(flat_limit *res, flat_assumptions *assumptions,
                                       const flat_problem *problem, const fmpq_t eps,
                                       const flat_eigen_goal *goal, const char *consequence,
                                       flat_error *err);

/* Negative if term i is of a larger order of magnitude than term j. */
int flat_limit_compare(const flat_limit *limit, slong i, slong j);

static inline flat_assumptions flat_limit_assumptions(const flat_limit *limit)
{
    return (flat_assumptions) {limit->assumed, limit->checked};
}

#endif
