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

/* pieces.c: any factor, given its continuation. */
bool flat_pieces_integrate(arb_t res, flat_cubature *q, flat_continuation *c, const flat_region *r,
                           double most_nodes);

/* Its series in eps, if the coefficients are proved to be polynomials on each piece. */
void flat_pieces_expand(flat_series *res, const flat_region *r, flat_series_context *context);

/* radial.c: a factor with a profile phi, by the moments of phi(r) r^m. */
#define FLAT_MOMENTS 4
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

/* On a line or in the plane. */
bool flat_profile_integrate(flat_value *res, flat_profile *p, const flat_region *r,
                            const fmpq_t eps);

/* radial_series.c: the same as a series in eps, in any dimension if it is smooth. */
void flat_profile_expand(flat_series *res, const flat_pair_expander *e, const flat_region *r,
                         flat_series_context *context);

/* gaussian.c. False, and nothing else, unless the factor is a Gaussian on a line. */
bool flat_gaussian_integrate(arb_t res, const flat_region *r, const fmpq_t eps, slong prec);

#endif
