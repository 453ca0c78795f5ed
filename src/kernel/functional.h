/* A functional is what a row observes and what a target asks for. Regression
 * reaches a kernel and polynomials only through this table, so a new kind of
 * functional is one more row. */
#ifndef FLAT_FUNCTIONAL_H
#define FLAT_FUNCTIONAL_H

#include "kernel/pair_series.h"
#include "points/monomials.h"

typedef struct flat_functional_kind flat_functional_kind;

/* One functional at each point. Nothing is owned. */
typedef struct
{
    const flat_functional_kind *kind;
    const flat_points *points;
} flat_functionals;

/* Where two lists meet, the kind of the first is asked, and that list is the
 * targets. */
struct flat_functional_kind
{
    /* Encloses a_i b_j applied to factor k(eps x, eps y), or a_i a_i as a column
     * if b is NULL. */
    flat_status (*kernel)(arb_mat_t res, const flat_kernel *kernel, const flat_functionals *a,
                          const flat_functionals *b, const fmpq_t eps, arb_srcptr factor,
                          slong prec, flat_error *err);

    /* One such entry as a series in eps. */
    void (*series)(flat_series *res, const flat_pair_expander *e, const flat_functionals *a,
                   slong i, const flat_functionals *b, slong j, flat_series_context *context);

    /* Sets entry (i, first + k) of res to a_i applied to monomial indices[k]; and
     * one such, exactly. */
    void (*monomials)(arb_mat_t res, slong first, const flat_monomials *m, const slong *indices,
                      slong count, const flat_functionals *a, slong prec);
    void (*monomial)(fmpq_t res, const int *exponents, const flat_functionals *a, slong i);
};

/* f -> f(x) at each point. */
flat_functionals flat_values_at(const flat_points *points);

/* The exact rank of a applied to `count` monomials (the first ones if indices is NULL), together
 * with a column of values, `step` apart, unless that is NULL. */
slong flat_functionals_rank(const flat_functionals *a, const flat_monomials *m,
                            const slong *indices, slong count, const fmpq *values, slong step);

#endif
