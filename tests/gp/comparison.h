/* A random regression that is solved by the dense method at a high precision, and by another. */
#ifndef FLAT_TESTS_COMPARISON_H
#define FLAT_TESTS_COMPARISON_H

#include "gp/posterior.h"
#include "suites.h"

typedef struct
{
    fixture f;
    fmpq *noise;
    flat_operator *of;
    const flat_operator **observed;
    flat_observations o;
    flat_posterior *p[2]; /* dense, and the other */
} comparison;

typedef struct
{
    const char *kernel, *eps, *p, *of;
    slong dim;
} compared_model;

/* Random points and targets, two responses, and noise that differs by row. The caller may change
 * them until it opens the comparison. */
void comparison_init(comparison *c, const compared_model *model, slong n);
void comparison_open(comparison *c, const flat_method *method, slong trend);
void comparison_clear(comparison *c);

/* In these, 0 bits mean that the balls need only hold the truth. */
void assert_holds(arb_srcptr truth, arb_srcptr balls, slong count, slong bits);
void compare_moments(comparison *c, bool pairs, bool weights, bool as_term, slong bits);

/* What `factor` fills in, and the corner; with `whole` also the rest of the inverse. */
void compare_factorisations(comparison *c, bool whole, slong bits);

#endif
