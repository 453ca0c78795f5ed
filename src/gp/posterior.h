/* The posterior, one attempt at a time. A caller that wants several things at
 * one precision calls flat_posterior_factor from its own precision loop, and
 * then asks. The balls may be of any width. */
#ifndef FLAT_POSTERIOR_H
#define FLAT_POSTERIOR_H

#include <flatlimit/posterior.h>

#include "gp/factorisation.h"
#include "gp/regime.h"

struct flat_posterior
{
    flat_problem problem; /* with no eps of its own */
    fmpq_t eps;
    fmpq_t amplitude; /* on the kernel: 1, unless it was scaled to some degrees of
                         freedom */
    const flat_observations *o;
    flat_observations *own; /* o, unless that is the caller's */

    flat_regime *regime; /* NULL unless eps = 0 */
    flat_model model;
    flat_factorisation factorisation;

    slong lost_bits; /* a guess; see flat_posterior_plan */
    slong zero_digits;
    flat_assumptions assumptions;
    flat_data data; /* what `own` reads */

    /* For the polynomial of a limit that is blind. */
    flat_points lattice;
    flat_laurent *lattice_series;
};

/* flat_posterior_new on the caller's observations, and without
 * flat_posterior_plan. */
flat_status flat_posterior_open(flat_posterior **res, const flat_problem *problem,
                                const flat_observations *o, const fmpq_t eps, flat_error *err);

/* The same by that route and that method, unless they are NULL. */
flat_status flat_posterior_open_by(flat_posterior **res, const flat_route *route,
                                   const flat_method *method, const flat_problem *problem,
                                   const flat_observations *o, const fmpq_t eps, flat_error *err);

/* Says what will be asked, before the plan. The digits and lost bits are not read. */
static inline void flat_posterior_expect(flat_posterior *p, flat_demand demand)
{
    demand.digits = p->problem.digits;
    p->factorisation.demand = demand;
}

/* Chooses the method, and estimates lost_bits and zero_digits, which are 0 until then. With no
 * plan, flat_posterior_factor never gives up. `dof`, unless it is NULL, first scales the kernel to
 * so many degrees of freedom. FLAT_NO_ANSWER: the system is singular, or no amplitude gives that
 * many. */
flat_status flat_posterior_plan(flat_posterior *p, const fmpq *dof, flat_error *err);

/* Two parts of that. The first sets the amplitude. The second plans anew for the present one. */
flat_status flat_posterior_scale_to_dof(flat_posterior *p, const fmpq_t dof, flat_error *err);
flat_status flat_posterior_rescale(flat_posterior *p, flat_error *err);

/* The numbers of working precision that it holds at once, with that many
 * targets. */
double flat_posterior_numbers(const flat_posterior *p, slong targets, bool covariance);

/* FLAT_UNDECIDED: the system was not proved nonsingular. FLAT_EXHAUSTED: and it
 * is given up. */
flat_status flat_posterior_factor(flat_posterior *p, slong prec, slong *missing, flat_error *err);

/* Turns FLAT_UNDECIDED into FLAT_EXHAUSTED once the policy gives up on the system. */
flat_status flat_posterior_or_give_up(flat_status status, const flat_posterior *p, slong prec,
                                      flat_error *err);

/* The rest is for a posterior that has been factored. */

static inline slong flat_posterior_prec(const flat_posterior *p)
{
    return p->factorisation.prec;
}

static inline bool flat_posterior_accepts_zero(const flat_posterior *p)
{
    return p->zero_digits > 0 && flat_accepts_zero(flat_posterior_prec(p), p->zero_digits);
}

/* Where to predict, with what one attempt can leave to the next. */
typedef struct flat_targets flat_targets;

/* The points must outlive *res, which is NULL on failure. FLAT_INPUT: they do
 * not fit the kernel. */
flat_status flat_targets_new(flat_targets **res, const flat_posterior *p, flat_functionals at,
                             flat_error *err);
void flat_targets_free(flat_targets *targets);

/* Says that nothing will be asked that has an entry for each row, but for the moments at these
 * targets. They must outlive each attempt. */
void flat_posterior_expect_only(flat_posterior *p, const flat_targets *targets);

flat_status flat_posterior_try_predict(flat_prediction *res, flat_posterior *p,
                                       flat_targets *targets, bool covariance, flat_error *err);
void flat_posterior_try_leave_one_out(flat_left_out *res, const flat_posterior *p);
void flat_posterior_try_likelihood(flat_likelihood *res, const flat_posterior *p);

/* At eps = 0, after a prediction: the order in eps of its distance to the limit, as flat_limit's.
 */
double flat_posterior_rate(const flat_posterior *p, const flat_targets *targets);

/* The trend, or a limit that is a polynomial: a row of coefficients for each monomial. */
typedef struct
{
    const flat_monomials *monomials;
    slong *indices;
    flat_array coefficients; /* empty if there is none */
    bool
        unknown; /* the model is a polynomial on the sites, but the limit was not found to be one */
} flat_polynomial;

/* res starts as all zero bytes. */
void flat_posterior_polynomial(flat_polynomial *res, flat_posterior *p);
void flat_polynomial_clear(flat_polynomial *polynomial);

/* By row of the data: the trace of the smoother; the weights (K + noise)^-1 y;
 * the smoother. */
void flat_posterior_dof(flat_array *res, const flat_posterior *p);
void flat_posterior_weights(flat_array *res, const flat_posterior *p);
void flat_posterior_smoother(flat_array *res, const flat_posterior *p);

/* Only between the rows with the least noise at each site. Each other entry is one of these times a
 * factor of at most 1, which depends on the noise alone. */
void flat_posterior_heaviest_smoother(flat_array *res, const flat_posterior *p);

/* At eps > 0: the prior covariance of the process, and the fitted trend. */
flat_status flat_posterior_prior(arb_mat_t res, flat_posterior *p, const flat_functionals *a,
                                 flat_error *err);
void flat_posterior_trend(flat_array *res, const flat_posterior *p, const flat_functionals *a);

/* At eps > 0: the posterior of each term of the kernel's outermost sum, and of
 * the trend. */
flat_status flat_posterior_terms(flat_array *means, flat_array *variances, const flat_posterior *p,
                                 const flat_functionals *at, flat_terms_kind kind, flat_error *err);

/* The mean squared error of predictions of the values, and 1 less its ratio to
 * their variance. If o is given they are its rows, of which the merged ones
 * count once. */
void flat_scores(flat_array *mse, flat_array *q2, const flat_array *mean, const flat_value *values,
                 const flat_observations *o, const flat_posterior *p);

/* The limit in a statistician's terms. */
typedef struct
{
    const char *regime; /* as docs/commands.md lists them */
    char *words;
    slong degree;                     /* of a polynomial, else -1 */
    fmpq *spline_order;               /* or NULL */
    flat_array ridge_penalty, lambda; /* each is empty unless there is one */
} flat_description;

/* At eps = 0. res starts as all zero bytes. */
flat_status flat_posterior_describe(flat_description *res, const flat_posterior *p);
void flat_description_clear(flat_description *d);

#endif
