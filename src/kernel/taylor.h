/* A smooth kernel as a form in monomials, the heaviest first:
 *
 *     k(eps x, eps y) = g(x) g(y) sum W_ab u^a v^b,
 *
 * where u and v are x and y in coordinates that take the sites' box to [-1, 1]^dim. For a Gaussian
 * W is diagonal. For any other function of the distance, g = 1. A finite list of monomials is kept,
 * and docs/certificate.md proves the bounds on the rest. */
#ifndef FLAT_TAYLOR_H
#define FLAT_TAYLOR_H

#include "kernel/functional.h"
#include "linalg/wide.h"

/* Its parent times the coordinate on `axis`, which is the last one that it holds. */
typedef struct
{
    slong parent, axis, power, degree; /* the power is that on the axis */
    double order;                      /* the greatest comes first */
} flat_taylor_term;

typedef struct
{
    const flat_kernel *kernel;
    const flat_points *sites;
    const fmpq *eps;
    const flat_node *gaussian; /* the one leaf if W is diagonal, else NULL */
    fmpq *centre, *half;       /* of the box */
    double *rates;             /* log2 of (eps half)^2, times the Gaussian's own rate */

    flat_taylor_term *features; /* those kept, and then their children that are not */
    slong count, listed, degree;
    slong leading;
    double least; /* a guess at log2 of the least W_aa among that many first ones */
} flat_taylor;

/* False if the kernel is of neither kind, or the box is flat. Only a Gaussian may have parameters.
 * With `plain`, a Gaussian counts as any other kernel. Initialises t in any case. */
bool flat_taylor_init(flat_taylor *t, const flat_kernel *kernel, const flat_points *sites,
                      const fmpq_t eps, slong leading, bool plain);
void flat_taylor_clear(flat_taylor *t);

/* Keeps the leading monomials, and then more, until the rest's share in a form is
 * about 2^-depth of theirs, on the box of that radius. A later call only lengthens the list.
 * False if that takes more than `most`. */
bool flat_taylor_extend(flat_taylor *t, slong depth, double radius, slong most);

/* False if the sites have too few values on some axis for the first monomials, as a grid has. */
bool flat_taylor_may_interpolate(const flat_taylor *t);

/* Sets res >= 1 to the radius of a box that holds the points. */
void flat_taylor_radius(mag_t res, const flat_taylor *t, const flat_points *points);

/* Sets each row of res to the first monomials at a point, with prec fraction bits. */
void flat_taylor_monomials(flat_fixed res, const flat_taylor *t, const flat_points *points,
                           slong prec);

/* The same in two tables: the powers of the last coordinate, and the monomials without it. The
 * first function makes room for that many rows and monomials, and the second leaves v->ulps alone.
 */
void flat_taylor_tables_init(flat_wide *v, const flat_taylor *t, slong rows, slong count,
                             slong prec);
void flat_taylor_tables(flat_wide *v, const flat_taylor *t, const flat_points *points);

/* The error of either, in ulps, within that radius. */
void flat_taylor_ulps(mag_t res, const flat_taylor *t, const mag_t radius);

/* g at each point. */
void flat_taylor_envelope(arb_ptr res, const flat_taylor *t, const flat_points *points, slong prec);

/* Whether the tail has a bound for such targets. NULL stands for values. */
bool flat_taylor_takes(const flat_kernel *kernel, slong dim, const flat_operator *op);

/* Sets the radius for the tail and the masses of these targets. False if there is none. */
bool flat_taylor_reach(mag_t radius, const flat_taylor *t, const flat_functionals *a);

/* Sets the rows of res to the targets applied to g times each monomial, over g, and sets their
 * masses. Both start at zero. */
void flat_taylor_apply(arb_mat_t res, mag_ptr mass, const flat_taylor *t, const flat_functionals *a,
                       const mag_t radius, slong prec);

/* What the monomials that are not kept can add to a form in two combinations of values within a
 * box. Let a combination's mass bound the sum of its absolute coefficients, and its size each
 * |its value at u^a| root_a. Then that is at most
 *
 *     cross (size mass' + size' mass) + far mass mass'. */
typedef struct
{
    mag_t cross, far;
} flat_tail;

/* Those monomials' part of W is diag(root) core diag(root). */
typedef struct
{
    slong count, degree;
    arb_ptr root;
    arb_mat_t core; /* empty for the identity, and else with a diagonal near +-1 */
    arb_ptr radial; /* with a core: the coefficients of the squared distance's powers */
} flat_weights;

/* False if the series is not proved to be that of a smooth kernel. Initialises w in any case. */
bool flat_weights_init(flat_weights *w, const flat_taylor *t, slong prec);
void flat_weights_clear(flat_weights *w);

/* Infinite bounds if there are none. */
void flat_tail_init(flat_tail *tail, const flat_taylor *t, const flat_weights *w,
                    const mag_t radius);
void flat_tail_clear(flat_tail *tail);

/* Adds that bound to a form's radius. A NULL other_size is 1. */
void flat_tail_widen(arb_t form, const flat_tail *tail, const mag_t size, const mag_t mass,
                     mag_srcptr other_size, const mag_t other_mass);

/* Shared by the files behind this header: the u of a point, and the monomials' exponents, which
 * flint_free releases. */
void flat_taylor_coordinate(fmpq_t res, const flat_taylor *t, const fmpq *x, slong axis);
int *flat_taylor_exponents(const flat_taylor *t);

/* Sets res[j], for j < count, to the kernel's coefficient of t^(2j). */
bool flat_taylor_radial(arb_ptr res, const flat_kernel *kernel, slong count, slong prec);

/* Sets res[k] to what `rates` has the logarithm of. */
void flat_taylor_rates(arb_ptr res, const flat_taylor *t, slong prec);

#endif
