/* The Wronskian: W[a, b] is the coefficient of x^a y^b in the smooth part of the kernel. */
#ifndef FLAT_WRONSKIAN_H
#define FLAT_WRONSKIAN_H

#include "limit/roughness.h"
#include "points/monomials.h"

/* The kernel as a polynomial in the (x_i - y_i)^2, and in the x_i y_i unless it is stationary. */
typedef struct
{
    const flat_roughness *roughness;
    slong dim, prec;
    bool rational; /* values stay exact where they can */
    flat_monomials monomials;
    flat_value *coefficients;
} flat_wronskian;

/* The most monomials that a limit may be made of. */
static constexpr int FLAT_MOST_MEMBERS = 6000;

/* In place of a precision. */
static constexpr int FLAT_RATIONAL = 0;

/* Serves monomials up to that degree, which must be below the regularity. With a logarithmic rough
 * term t^(2m) log t, the terms of degree 2m are those that log(1/eps) multiplies. Initialises w in
 * any case. FLAT_LIMIT: too many monomials. FLAT_UNDECIDED: prec is too low for a series. */
flat_status flat_wronskian_init(flat_wronskian *w, const flat_roughness *roughness, slong dim,
                                slong degree, slong prec, flat_error *err);
void flat_wronskian_clear(flat_wronskian *w);

void flat_wronskian_value(flat_value *res, const flat_wronskian *w, const int *a, const int *b);
void flat_wronskian_entry(arb_t res, const flat_wronskian *w, const int *a, const int *b);

/* Whether the monomials of this degree carry the factor log(1/eps). They then outweigh their
 * coupling to the lower degrees, which is left out. */
bool flat_wronskian_is_logarithmic(const flat_roughness *roughness, slong degree);

#endif
