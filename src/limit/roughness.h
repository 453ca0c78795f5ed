/* How smooth a kernel is at 0. Each radial term is an even power series up to a first rough term
 * c u^s or c u^s log u; the kernel's rough part is the sum of those with the least s, provided that
 * they do not cancel and no factor of theirs vanishes at 0. */
#ifndef FLAT_ROUGHNESS_H
#define FLAT_ROUGHNESS_H

#include "kernel/functional.h"
#include "number/array.h"
#include "series/series.h"

typedef struct
{
    const flat_kernel *kernel;
    const flat_node *root; /* the kernel's, or `whole` */
    bool rough;
    bool opaque;  /* the rough part is no such sum, and s and r are only lower bounds */
    fmpq_t order; /* s */
    bool logarithmic;
    slong regularity;  /* r: the degrees below it come before the rough part. WORD_MAX if smooth */
    fmpq_t next_order; /* of the next term that is not an even power, or s + 2 if that is less */
    flat_assumptions assumptions;

    /* An isotropic kernel as one radial term of unit scale, in which rough terms have cancelled. */
    flat_node whole, unit;
    const flat_node *unit_weight;
} flat_roughness;

/* Looks at least as far as the monomials of that degree need. Initialises p in any case.
 * FLAT_DECLINED: a term has no expansion of this kind. */
flat_status flat_roughness_init(flat_roughness *p, const flat_kernel *kernel, slong dim,
                                slong degree, flat_error *err);
void flat_roughness_clear(flat_roughness *p);

/* Initialises the series of a radial leaf's formula. False if it could not be had at prec bits. */
bool flat_roughness_expand(flat_series *res, const flat_roughness *p, const flat_node *leaf,
                           slong order, slong prec);

/* Calls visit for each radial leaf that has a term of the rough order, with that term's coefficient
 * in the whole kernel. Stops at a failure. FLAT_UNDECIDED: a series could not be had. */
typedef flat_status (*flat_rough_visitor)(void *context, const flat_node *leaf,
                                          const arb_t coefficient);
flat_status flat_roughness_visit(const flat_roughness *p, flat_rough_visitor visit, void *context,
                                 slong prec);

/* The coefficient of t^s, or of t^s log t, in the kernel at the lag t times `direction`. */
flat_status flat_roughness_strength(arb_t res, const flat_roughness *p, const fmpq *direction,
                                    slong dim, slong prec);

/* The order of the error in what depends on the terms up to eps^exponent, or on all if that is
 * NULL, as flat_limit's rate. */
double flat_roughness_rate(const flat_roughness *p, const fmpq *exponent);

/* The rough part at all pairs, or as the column of its diagonal if b is NULL. */
flat_status flat_roughness_matrix(arb_mat_t res, const flat_roughness *p, const flat_functionals *a,
                                  const flat_functionals *b, slong prec, flat_error *err);

#endif
