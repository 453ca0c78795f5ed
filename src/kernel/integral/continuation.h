/* Runs a kernel's program as an integrand: on real boxes, where it chooses the branch of each
 * maximum and each root of a square, and on complex ones, where it keeps them. */
#ifndef FLAT_CONTINUATION_H
#define FLAT_CONTINUATION_H

#include "kernel/integral/cubature.h"
#include "kernel/program/evaluate.h"

typedef struct
{
    acb_ptr values; /* by operation */
    int *branches;  /* by operation: the sign that was chosen */
    bool analytic;  /* on the last cell */
} flat_sheet;

typedef struct
{
    acb_ptr x, y, gap; /* the caller sets these by axis, with gap = x - y, */
    int *signs;        /* and the sign that each gap has on the real cell */

    flat_program program;
    flat_evaluator constants;
    slong *slopes; /* from flat_program_slopes */
    int *marks;    /* by operation */
    bool has_twins;
    flat_sheet pair, hull; /* the second has the functions of x, over all between x and y */
    acb_t eps;
    flat_pass pass;
    slong prec;
} flat_continuation;

/* The kernel must be finite at the ends of every range on which it will be run. */
void flat_continuation_init(flat_continuation *c, const flat_kernel *kernel, slong dim,
                            const fmpq_t eps, slong prec);
/* The same for a program, which it takes over. */
void flat_continuation_take(flat_continuation *c, flat_program program, const double *parameters,
                            const fmpq_t eps, slong prec);
void flat_continuation_clear(flat_continuation *c);

/* k(eps x, eps y), as a flat_integrand gives it. */
bool flat_continuation_run(acb_t res, flat_continuation *c, flat_pass pass, slong prec);

/* The principal branch. It is not finite on a ball that meets a cut. */
void flat_continue_function(acb_t res, flat_function f, const acb_t z, slong prec);

#endif
