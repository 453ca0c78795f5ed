/* Solves with M by a pair of passes. */
#ifndef FLAT_MARKOV_SOLVE_H
#define FLAT_MARKOV_SOLVE_H

#include "gp/factorisation.h"
#include "gp/markov/passes.h"

/* Sites or targets in one task. */
#define FLAT_BATCH ((slong) 8 * FLAT_STRETCH)

/* Vectors in one pair of passes, which share the work on J. */
static constexpr int FLAT_MOST_COLUMNS = 16;

/* A guess at one step's cost. */
double flat_step_nanoseconds(const flat_chain *c, slong columns, slong bits);

/* What flat_passes_solve fills, as in a flat_factorisation. */
typedef struct
{
    arb_mat_struct *solution;
    arb_ptr precision, quadratic, logdet;
    const bool *wanted; /* by site; NULL for all. The others are left open */
} flat_solved;

/* s->chain has its data. FLAT_UNDECIDED: the booked errors are too large, by *missing bits if that
 * is known. */
flat_status flat_passes_solve(const flat_solved *res, flat_passes *s, slong *missing);

/* Sets each row of res to M^-1 times that of `vectors`. What is not proved is left open. */
flat_status flat_markov_apply(arb_mat_t res, const flat_factorisation *f, const arb_mat_t vectors,
                              flat_error *err);

/* The method's `decorrelate`. FLAT_DECLINED unless the rows strictly ascend or descend. */
flat_status flat_markov_decorrelate(arb_ptr v, const flat_factorisation *f,
                                    const flat_functionals *rows, const fmpq *noise,
                                    flat_error *err);

#endif
