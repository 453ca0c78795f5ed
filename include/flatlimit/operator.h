/* What a target asks for, or a row observes, in place of a value: derivatives, or an integral. */
#ifndef FLATLIMIT_OPERATOR_H
#define FLATLIMIT_OPERATOR_H

#include <flatlimit/points.h>

FLAT_BEGIN_DECLARATIONS

#define FLAT_MAX_OPERATOR_ORDER 8
#define FLAT_MAX_OPERATOR_TERMS 200

/* Read-only once it is made, so threads may share it. */
typedef struct flat_operator flat_operator;

/* Reads an operator on functions of `dim` coordinates, such as "d^2", "x2*d1-x1*d2",
 * "1-laplacian/10" or "integral([0,1],[0,2])". FLAT_INPUT or FLAT_LIMIT, with the column; *res is
 * then NULL. */
flat_status flat_operator_parse(flat_operator **res, const char *text, slong dim, flat_error *err);
void flat_operator_free(flat_operator *op);

FLAT_END_DECLARATIONS

#endif
