/* The ways to integrate one factor of a kernel over a box: in x at a site y, or in both if y is
 * NULL. Those that return false leave the reason in the cubature. */
#ifndef FLAT_INTEGRAL_FACTOR_H
#define FLAT_INTEGRAL_FACTOR_H

#include "kernel/integral/continuation.h"
#include "kernel/integral/split.h"
#include "kernel/pair_series.h"

typedef struct
{
    const flat_factor *factor;
    const flat_points *box;
    const fmpq *y;
    const int *orders; /* of derivatives at the site, by axis; or NULL */
} flat_region;

static inline const fmpq *flat_region_end(const flat_region *r, slong k, int upper)
{
    return flat_points_at(r->box, upper) + r->factor->axes[k];
}

/* The signed distance from the site to an end of axis k, or the whole side if there is no site. */
static inline void flat_region_offset(fmpq_t res, const flat_region *r, slong k, int upper)
{
    fmpq_sub(res, flat_region_end(r, k, upper),
             r->y ? r->y + r->factor->axes[k] : flat_region_end(r, k, 0));
}

/* The integral of 1 along axis k. */
static inline void flat_region_volume(flat_value *res, const flat_region *r, slong k)
{
    res->exact = true;
    fmpq_sub(res->rational, flat_region_end(r, k, 1), flat_region_end(r, k, 0));
    fmpq_pow_si(res->rational, res->rational, r->y ? 1 : 2);
}

/* The order of the derivative at the site, over the factor's axes. */
static inline slong flat_region_order(const flat_region *r)
{
    slong order = 0;
    for (slong k = 0; r->orders && k < r->factor->dim; k++)
        order += r->orders[r->factor->axes[k]];
    return order;
}

/* integral.c: the same for a whole kernel, in the dimension of the box. */
bool flat_kernel_integrate(arb_t res, flat_cubature *q, const flat_kernel *kernel,
                           const flat_points *box, const fmpq *y, const fmpq_t eps);

/* pieces.c: any factor, given its continuation. With a site, an axis whose ends are equal is not
 * integrated over, but held there. */
bool flat_pieces_integrate(arb_t res, flat_cubature *q, flat_continuation *c, const flat_region *r,
                           double most_nodes);

/* Its series in eps, if the coefficients are proved to be polynomials on each piece. `applied` is
 * NULL, or a derivative of the factor, which is integrated instead. */
void flat_pieces_expand(flat_series *res, const flat_region *r, const flat_program *applied,
                        flat_series_context *context);

/* faces.c: any factor, for a region with `orders`. */
bool flat_faces_integrate(arb_t res, flat_cubature *q, const flat_region *r, const fmpq_t eps);
void flat_faces_expand(flat_series *res, const flat_pair_expander *e, const flat_region *r,
                       flat_series_context *context);

/* radial.c: a factor with a profile phi, by the moments of phi(r) r^m. */
static constexpr int FLAT_MOMENTS = 6;
typedef struct
{
    flat_cubature *q;
    const flat_series *powers; /* phi, if it is a finite sum of r^s log^k r; else NULL, and */
    const flat_node *root;     /* phi is this */
    flat_continuation line;
    arb_t near;   /* a radius, up to which all sites share */
    arb_ptr head; /* the moments */
    bool known[FLAT_MOMENTS];
} flat_profile;

void flat_profile_init(flat_profile *p, flat_cubature *q, const flat_factor *f);
void flat_profile_clear(flat_profile *p);

/* phi(r), as a flat_integrand gives it. */
bool flat_profile_at(acb_t res, flat_profile *p, const acb_t r, flat_pass pass, slong prec);

/* The limit for one quadrature of phi. */
double flat_profile_most_nodes(const flat_profile *p);

/* The integral of phi(r) r^m from 0. */
bool flat_profile_moment(flat_value *res, flat_profile *p, slong m, const flat_value *to);

/* corner.c: the integral of phi over the box from the origin to `sides`, on 2 or 3 axes. If it is
 * `tapered`, phi is multiplied by the distance to each far side. */
bool flat_corner_integrate(arb_t res, flat_profile *p, const flat_value *sides, slong dim,
                           bool tapered);

static constexpr int FLAT_MOST_RADIAL_AXES = 3;
bool flat_profile_integrate(flat_value *res, flat_profile *p, const flat_region *r,
                            const fmpq_t eps);

/* radial_series.c: the same as a series in eps, in any dimension if it is smooth. */
void flat_profile_expand(flat_series *res, const flat_pair_expander *e, const flat_region *r,
                         flat_series_context *context);

/* gaussian.c: exp(-(rate gap)^2) along axis k. */
void flat_gaussian_axis(arb_t res, const flat_region *r, slong k, const arb_t rate, slong prec);

/* These return false also for a factor that is not of their kind, and then leave no reason. */

/* A Gaussian on a line. */
bool flat_gaussian_integrate(arb_t res, const flat_region *r, const fmpq_t eps, slong prec);

/* mixture.c: one radial leaf that is a mean of Gaussians, on any number of axes. */
bool flat_mixture_integrate(arb_t res, const flat_region *r, const fmpq_t eps, slong prec);

/* mirror.c: one fold or symmetrised kernel, about a rational centre. */
bool flat_mirror_integrate(arb_t res, flat_cubature *q, const flat_region *r, const fmpq_t eps);

/* roots.c: the double integral over [0, b] of a factor that has roots of x. */
bool flat_roots_integrate(arb_t res, flat_cubature *q, const flat_region *r, const fmpq_t eps);

#endif
