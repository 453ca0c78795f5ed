/* A model on a line as a Markov chain over its sorted sites. The state holds that of the kernel's
 * process, if there is one, and then Taylor coefficients at the point: those of the free
 * polynomial, plus those of an integrated Brownian motion in a spline. These last have a flat
 * prior. */
#ifndef FLAT_CHAIN_H
#define FLAT_CHAIN_H

#include "gp/markov/process.h"
#include "gp/model.h"

typedef struct
{
    const flat_model *model;
    const flat_value *y; /* a row for each site, in their own order */
    slong n, columns, prec;
    flat_process *process; /* NULL for a spline */
    slong proper, size;    /* the entries of the state that are the process's, and all */
    slong spline;          /* the derivative of this order is white noise; 0 if none is */
    slong smoothness;      /* as a process's */
    arb_t deviation;       /* the factor on the process */
    arb_ptr diffusion;     /* the covariance that a spline's state takes up in a gap of 1 */

    /* Let the energy E be -2 log of the density of the states and the data, without its constant.
     * Between the outer sites, entry j of the state is at most reach[j] (sqrt(E) + offset[column]).
     * That holds also if one site is left out. */
    mag_ptr reach, offset;
} flat_chain;

/* Initialises c in any case. FLAT_DECLINED: the model is no such chain. */
flat_status flat_chain_init(flat_chain *c, const flat_model *model, slong prec);
void flat_chain_clear(flat_chain *c);

/* Gives the chain its data, and sets `reach` and `offset`. */
void flat_chain_observe(flat_chain *c, const flat_value *y, slong columns);

/* Sites are counted from the left here. */
static inline slong flat_chain_site(const flat_chain *c, slong place)
{
    return c->model->o->sites.sorted[place];
}

static inline const fmpq *flat_chain_point(const flat_chain *c, slong place)
{
    return c->model->o->sites.points.x + flat_chain_site(c, place);
}

/* Two sets of sites, by the parity of k, each of which fixes the free polynomial. They are spread
 * over the line and share none. */
static inline slong flat_chain_node(const flat_chain *c, slong k)
{
    return k * (c->n - 1) / (2 * c->model->free - 1);
}

/* The noise of a site, and its average of each response. */
void flat_chain_datum(arb_t noise, arb_ptr y, const flat_chain *c, slong place);

/* Given the state at y, that at x != y is B times it plus noise of the covariance Q. Both start as
 * zero or as an earlier result. */
void flat_chain_link(arb_ptr b, arb_ptr q, const flat_chain *c, const fmpq_t x, const fmpq_t y);

/* The row that takes the state at x to a derivative there, of an order below the smoothness. */
void flat_chain_read(arb_ptr res, const flat_chain *c, const fmpq_t x, slong order);

/* The row that takes it to the coefficient of that power, in its polynomial about 0. */
void flat_chain_coefficient(arb_ptr res, const flat_chain *c, const fmpq_t x, slong power);

#endif
