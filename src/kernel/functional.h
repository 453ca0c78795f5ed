/* A functional is what a row observes and what a target asks for. Regression reaches a kernel and
 * polynomials only through this table, so a new kind of functional is one more row. */
#ifndef FLAT_FUNCTIONAL_H
#define FLAT_FUNCTIONAL_H

#include "kernel/pair_series.h"
#include "kernel/syntax/operator.h"
#include "points/monomials.h"

typedef struct flat_functional_kind flat_functional_kind;

/* One functional at each point. An integral is one functional, whose point is a corner of its box.
 * Nothing is owned. */
typedef struct
{
    const flat_functional_kind *kind;
    const flat_points *points;
    const flat_operator *of;              /* at every point, unless */
    const flat_operator *const *by_point; /* this is given. NULL stands for a value in both */
} flat_functionals;

static inline const flat_operator *flat_operator_at(const flat_functionals *a, slong i)
{
    return a->by_point ? a->by_point[i] : a->of;
}

/* Where two lists meet, the kind of the first is asked, and that list is the targets. */
struct flat_functional_kind
{
    /* Encloses a_i b_j applied to factor k(eps x, eps y), or a_i a_i as a column if b is NULL.
     * FLAT_INPUT: there is no such value. Only in that column it is instead infinite, if it is
     * proved to be, and else indeterminate. */
    flat_status (*kernel)(arb_mat_t res, const flat_kernel *kernel, const flat_functionals *a,
                          const flat_functionals *b, const fmpq_t eps, arb_srcptr factor,
                          slong prec, flat_error *err);

    /* One such entry as a series in eps, to the context's order. */
    void (*series)(flat_series *res, const flat_pair_expander *e, const flat_functionals *a,
                   slong i, const flat_functionals *b, slong j, flat_series_context *context);

    /* a_i applied to a monomial. It is exact unless an operator's coefficient is irrational. */
    void (*monomial)(flat_value *res, const int *exponents, const flat_functionals *a, slong i,
                     slong prec);

    /* Sets res[i] to a_i applied to a formula in the coordinates. An entry is not finite where that
     * is undefined, or prec is too low to tell. */
    flat_status (*formula)(flat_value *res, const flat_node *formula, const flat_functionals *a,
                           slong prec, flat_error *err);

    bool local; /* each acts at its point. Else the operator is one target, with no point */
    bool differentiates; /* it has coefficients, and a rough kernel may have no value under it */
    const char *no_variance; /* the note if a target gets no variance */
};

extern const flat_functional_kind flat_point_values, flat_derivatives, flat_integrals;

/* op may be NULL. */
const flat_functional_kind *flat_kind_of(const flat_operator *op);

static inline bool flat_are_values(const flat_functionals *a)
{
    return a->kind == &flat_point_values;
}

/* f -> f(x) at each point. */
flat_functionals flat_values_at(const flat_points *points);

/* f -> (op f)(x) at each point, or the one integral. */
flat_functionals flat_functionals_of(const flat_operator *op, const flat_points *points);

/* Those from `first` on. Their points are a view of a's, which `points` receives. */
static inline flat_functionals
flat_functionals_window(flat_points *points, const flat_functionals *a, slong first, slong count)
{
    *points = (flat_points) {count, a->points->dim, flat_points_at(a->points, first)};
    return (flat_functionals) {a->kind, points, a->of, a->by_point ? a->by_point + first : nullptr};
}

/* FLAT_INPUT if an operator's coefficient is undefined at its point, and FLAT_UNDECIDED if it is
 * only not finite at this precision. */
flat_status flat_functionals_check(const flat_functionals *a, slong prec, flat_error *err);

/* Call it for two lists before the series of their entries are asked for. */
void flat_pair_expander_prepare(flat_pair_expander *e, const flat_functionals *a,
                                const flat_functionals *b);

/* Sets entry (i, first + k) of res to a_i applied to monomial indices[k]. */
void flat_functionals_monomials(arb_mat_t res, slong first, const flat_monomials *m,
                                const slong *indices, slong count, const flat_functionals *a,
                                slong prec);

/* The exact rank of a applied to `count` monomials (the first ones if indices is NULL), together
 * with a column of values, `step` apart, unless that is NULL. It is -1 if some entry is irrational.
 */
slong flat_functionals_rank(const flat_functionals *a, const flat_monomials *m,
                            const slong *indices, slong count, const fmpq *values, slong step);

#endif
