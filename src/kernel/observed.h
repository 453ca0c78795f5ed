/* Rows that each observe an operator of their own. In a list of operators NULL is a value, and so
 * is every entry of a list that is NULL. */
#ifndef FLAT_OBSERVED_H
#define FLAT_OBSERVED_H

#include <flatlimit/problem.h>

#include "kernel/functional.h"
#include "points/sites.h"

/* by_point is NULL in the result if all are values. */
flat_functionals flat_observed_at(const flat_points *points, const flat_operator *const *operators);

/* FLAT_INPUT unless the kernel's paths have what each row observes. Rows are counted from 1 if
 * row_numbers is NULL. */
flat_status flat_observed_check(const flat_problem *problem, const slong *row_numbers,
                                flat_error *err);

/* Rows share a site if they are proved to observe the same at the same point. */
void flat_sites_of_problem(flat_sites *sites, const flat_problem *problem);

/* The site that is proved to observe a_i, or -1. */
slong flat_sites_observing(const flat_sites *sites, const flat_functionals *a, slong i);

/* Whether they are values, or derivatives whose coefficients are rational at their points. */
bool flat_functionals_are_rational(const flat_functionals *a);

/* Of distinct functionals, without those whose `noise` is not zero unless that is NULL: a bound on
 * the dimension of their span. *independent, unless NULL, is whether they are proved to be so. */
slong flat_observed_span(bool *independent, const flat_functionals *sites, const fmpq *noise);

/* The kernel's traits, with "distinct points" read as these distinct functionals. */
flat_traits flat_observed_traits(const flat_kernel *kernel, const flat_functionals *sites);

/* Whether they are proved to determine a combination of these monomials. */
bool flat_observed_determine(const flat_functionals *sites, const flat_monomials *m);

/* As flat_approx_condition_bits. */
slong flat_approx_observed_bits(const flat_kernel *kernel, const flat_functionals *sites,
                                const fmpq_t eps);

#endif
