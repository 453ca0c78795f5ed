/* A formula for data: in the coordinates, and in the names of a table's columns. */
#ifndef FLAT_FORMULA_H
#define FLAT_FORMULA_H

#include <flatlimit/formula.h>

#include "kernel/syntax/tree.h"

/* Its arguments are `dim` coordinates, followed by the columns that it names. */
struct flat_formula
{
    flat_kernel *owner; /* of the text and the nodes; its root is the formula */
    slong dim;
    slong *columns;
    slong column_count;
};

/* The names, up to a NULL, win over x and pi. With dim = 0 any coordinate passes, and only the
 * columns are of use. */
flat_status flat_formula_parse_named(flat_formula **res, const char *text, slong dim,
                                     const char *const *names, flat_error *err);

#endif
