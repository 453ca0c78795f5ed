/* A formula under a list of functionals: real numbers that can be enclosed at any precision. */
#ifndef FLAT_TABULATED_H
#define FLAT_TABULATED_H

#include "kernel/functional.h"
#include "kernel/syntax/formula.h"

/* Nothing is owned. */
typedef struct
{
    const flat_formula *formula;
    flat_functionals at;
    slong spare; /* bits at which each value was found to be finite */
    bool exact;  /* all are known as rationals */
} flat_tabulated;

/* Messages call functional i `item` numbers[i], or i + 1 if those are NULL.
 * FLAT_INPUT: a value is undefined, or the points do not fit. FLAT_LIMIT: one is too large. */
flat_status flat_tabulated_init(flat_tabulated *t, const flat_formula *formula, flat_functionals at,
                                const char *item, const slong *numbers, flat_error *err);

void flat_tabulated_values(flat_value *res, const flat_tabulated *t, slong prec);

/* Initialises res with a column of the values: the nearest doubles if as_double, and else the
 * values themselves, or nothing unless they are exact. */
flat_status flat_tabulated_rationals(flat_points *res, const flat_tabulated *t, bool as_double,
                                     flat_error *err);

#endif
