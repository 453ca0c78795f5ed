/* k(eps x, eps y) as a series in eps, for given points. */
#ifndef FLAT_PAIR_SERIES_H
#define FLAT_PAIR_SERIES_H

#include "kernel/expand.h"
#include "kernel/program/program.h"
#include "kernel/syntax/operator.h"

typedef struct
{
    const flat_operator *of_x, *of_y;
    flat_program program;
    bool failed;
} flat_applied_program;

/* The series of each radial term's formula, which all pairs share and which keeps even terms
 * rational; or the program of a kernel that has other terms. */
typedef struct
{
    const flat_kernel *kernel;
    slong dim;
    flat_series *formulas; /* by node */
    flat_program program;
    flat_applied_program *applied; /* see flat_pair_expander_prepare */
    slong applied_count;
    flat_series_context context; /* as it was at the start */
} flat_pair_expander;

/* Sets context->failed if a formula has no series. */
void flat_pair_expander_init(flat_pair_expander *e, const flat_kernel *kernel, slong dim,
                             flat_series_context *context);
void flat_pair_expander_clear(flat_pair_expander *e);

/* Adds x.y for a linear leaf, and for a radial one the squared distance in its length scales. */
void flat_leaf_argument(flat_value *res, const flat_node *leaf, slong dim, const fmpq *x,
                        const fmpq *y, slong prec);

/* True if the value is proved to be zero at every small eps. */
bool flat_pair_expand(flat_series *res, const flat_pair_expander *e, const fmpq *x, const fmpq *y,
                      flat_series_context *context);

/* Derivative k of a formula in s = r^2, at s = eps^2 square. */
void flat_formula_stretch(flat_series *res, const flat_series *formula, slong k,
                          const flat_value *square, flat_series_context *context);

/* Expands what depends on neither point once for all pairs. The program must then stay as it is,
 * and be run at this order and precision only. */
void flat_program_expand_constants(flat_program *p, const flat_series_context *context);

/* `formulas` are an expander's, if the kernel has only radial and linear terms; else NULL. */
bool flat_program_expand(flat_series *res, const flat_program *p, const flat_series *formulas,
                         const fmpq *x, const fmpq *y, flat_series_context *context);

/* True if the columns of a and b are proved equal at every small eps. */
bool flat_program_confuses(const flat_program *p, const fmpq *a, const fmpq *b);

#endif
