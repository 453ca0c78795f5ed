/* The series of a kernel in the distance t. Each term of it takes its first length scale, x.y
 * counts as t^2 and maps of the points are left out, so this is the kernel's own series only if it
 * is stationary and on a line. */
#ifndef FLAT_EXPAND_H
#define FLAT_EXPAND_H

#include "kernel/syntax/tree.h"
#include "series/series.h"

/* Replaces the initialised res by the expansion of a kernel, or of a formula with r = t, up to at
 * least context->order. False if there is none or none was proved. With `exact` off the
 * coefficients are balls throughout, which is faster. */
bool flat_node_expand(flat_series *res, const flat_node *node, bool exact,
                      flat_series_context *context);

/* The one walk from a tree to a series. It does the constants and the arithmetic, and asks `leaf`
 * for each variable or kernel. */
typedef void flat_leaf_expander(flat_series *res, const flat_node *node, const void *data,
                                flat_series_context *context);
void flat_tree_expand(flat_series *res, const flat_node *node, flat_leaf_expander *leaf,
                      const void *data, flat_series_context *context);

/* Applies an operation to res and, unless it is a function, to right. `number` is right's value if
 * it is a plain number, and else NULL. */
void flat_series_operate(flat_series *res, flat_node_type type, flat_function f,
                         const flat_series *right, const fmpq *number,
                         flat_series_context *context);

/* Sets res >= |k^(order)(t)| / order! for all 0 <= t <= reach, for a stationary kernel.
 * False if it is not proved analytic there. */
bool flat_kernel_derivative_bound(mag_t res, const flat_kernel *kernel, slong order,
                                  const mag_t reach);

/* Whether the term is an even power. */
bool flat_term_is_smooth(const flat_term *term);

#endif
