/* Adaptive Gauss-Legendre rules over the unit cube, with the bound of docs/certificate.md. Arb's
 * own integrator has one variable, and cannot keep a branch that the real cell has chosen. */
#ifndef FLAT_CUBATURE_H
#define FLAT_CUBATURE_H

#include <flatlimit/arb.h>
#include <flatlimit/status.h>

#if __FLINT_RELEASE >= 30000
#include <flint/acb.h>
#include <flint/acb_hypgeom.h>
#else
#include <acb.h>
#include <acb_hypgeom.h>
#endif

static constexpr int FLAT_MOST_VARIABLES = 6;
static constexpr int FLAT_MOST_NODES = 2000000;

typedef enum
{
    FLAT_AT_NODE,    /* a real point */
    FLAT_ON_CELL,    /* a real box, on which each branch is chosen */
    FLAT_AROUND_CELL /* a complex box around the last one, with its branches */
} flat_pass;

/* Encloses a function at t. On a cell it returns whether every branch could be chosen. Around one,
 * a finite result proves that the function continues holomorphically to the box. */
typedef bool flat_integrand(acb_t res, acb_srcptr t, void *data, flat_pass pass, slong prec);

/* What the integrals of one thread share. */
typedef struct
{
    slong prec;         /* to work at, which has guard bits */
    arb_ptr *rules;     /* by length: nodes and weights on [-1, 1], once they are needed */
    flat_status status; /* why the last one failed: too costly, undefined or cancelled */
} flat_cubature;

void flat_cubature_init(flat_cubature *q, slong prec);
void flat_cubature_clear(flat_cubature *q);

/* Adds the integral to res, and aims at the precision relative to the size of res or of the
 * function. It plans all cells before it evaluates any, so it fails quickly if they would have more
 * than most_nodes. */
bool flat_add_integral(arb_t res, flat_cubature *q, flat_integrand *f, void *data, slong variables,
                       double most_nodes);

static inline bool flat_integrate(arb_t res, flat_cubature *q, flat_integrand *f, void *data,
                                  slong variables, double most_nodes)
{
    arb_zero(res);
    return flat_add_integral(res, q, f, data, variables, most_nodes);
}

#endif
