/* A real function given by a formula, whose values are never rounded. */
#ifndef FLATLIMIT_FORMULA_H
#define FLATLIMIT_FORMULA_H

#include <flatlimit/points.h>

FLAT_BEGIN_DECLARATIONS

/* Read-only once it is made, so threads may share it. */
typedef struct flat_formula flat_formula;

/* Reads a formula in x, or in x1 to x`dim`, such as "1/(1+25*x^2)" or "sin(x1)*x2".
 * FLAT_INPUT or FLAT_LIMIT, with the column; *res is then NULL. */
flat_status flat_formula_parse(flat_formula **res, const char *text, slong dim, flat_error *err);
void flat_formula_free(flat_formula *formula);

FLAT_END_DECLARATIONS

#endif
