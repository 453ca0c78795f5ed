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

    /* It may promise more. */
    bool y_rests;    /* y is one real point */
    ulong one_sided; /* by bit, for a test at the origin: x and y are on one side of it */
    bool polar;      /* gap = reach direction, and the reach is not negative on the real cell */
    acb_ptr direction, reach;

    flat_program program;
    flat_evaluator constants;
    slong *slopes;     /* from flat_program_slopes */
    slong first_slope; /* the first operation that it added */
    int *marks;        /* by operation */
    arb_ptr recent;    /* by operation: the last argument of a primitive, and its value there */
    bool has_twins;
    flat_sheet pair, hull; /* the second has the functions of x, over all between x and y */
    acb_t eps;
    flat_pass pass;
    slong prec;
} flat_continuation;

/* The kernel must be finite at the ends of every range of x or y, and x must run through all of
 * its range before a result is used. */
void flat_continuation_init(flat_continuation *c, const flat_kernel *kernel, slong dim,
                            const fmpq_t eps, slong prec);
/* The same for a program, which it takes over. */
void flat_continuation_take(flat_continuation *c, flat_program program, const double *parameters,
                            const fmpq_t eps, slong prec);
void flat_continuation_clear(flat_continuation *c);

/* k(eps x, eps y), as a flat_integrand gives it. */
bool flat_continuation_run(acb_t res, flat_continuation *c, flat_pass pass, slong prec);

#endif
