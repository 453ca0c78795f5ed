/* An operator as a sum of terms c(x) D^exponents, or as a box to integrate over. */
#ifndef FLAT_OPERATOR_H
#define FLAT_OPERATOR_H

#include <flatlimit/operator.h>

#include "kernel/syntax/tree.h"

typedef struct
{
    int *exponents;
    const flat_node *coefficient; /* a formula in the coordinates */
} flat_operator_term;

struct flat_operator
{
    flat_kernel *owner; /* of the text and the nodes */
    slong dim;
    flat_operator_term *terms; /* with distinct exponents; none for an integral */
    slong count, order;
    flat_points box;    /* of an integral, else empty: its lowest corner, and its highest */
    flat_points corner; /* a view of the first */
};

/* NULL is the operator 1 too. */
bool flat_operator_is_identity(const flat_operator *op);

/* Rounds the ends of an integral to doubles, in its text too. */
flat_status flat_operator_round_box(flat_operator *op, flat_error *err);

/* A formula in the coordinates, at a point. It is not finite where it is undefined. */
void flat_formula_value(flat_value *res, const flat_node *formula, const fmpq *x, slong prec);

#endif
