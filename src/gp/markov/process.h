/* A kernel on a line as f(x) = H(x) z(x), where the state z is a Markov process whose covariance at
 * each x is the identity. Matrices lie by rows in arrays of balls. */
#ifndef FLAT_PROCESS_H
#define FLAT_PROCESS_H

#include "kernel/syntax/tree.h"

typedef struct flat_process
{
    const struct flat_process_kind *kind;
    slong size;         /* of z */
    slong smoothness;   /* the derivatives of lower order than this are functions of z */
    bool rough;         /* some part of z takes up new randomness between any two points */
    bool stationary;    /* H is constant */
    bool half_line;     /* it is a process for x >= 0 only */
    bool rough_at_zero; /* H is known to read a rough part at x = 0, as it does elsewhere */
    slong joints;       /* the sums and products in it */

    struct flat_process *left, *right; /* of a sum or a product */
    arb_t rate;
    arb_ptr rows; /* if it is a stationary leaf: H, and the rows for its derivatives */
} flat_process;

/* For k(eps x, eps y). NULL unless sums and products make the kernel from half-integer Matern
 * kernels, cosines, `brownian`, `linear` and positive constants, with a state of moderate size. */
flat_process *flat_process_new(const flat_kernel *kernel, const fmpq_t eps, slong prec);
void flat_process_free(flat_process *p);

/* Two points, and to - from. */
typedef struct
{
    const fmpq *from, *to;
    arb_srcptr gap;
} flat_stride;

/* Sets res, whose rows are `step` apart, to the covariance of z(to) with z(from), for from < to. */
void flat_process_move(arb_ptr res, slong step, const flat_process *p, flat_stride stride,
                       slong prec);

/* The row that takes z(x) to the derivative of f, of an order below the smoothness. */
void flat_process_read(arb_ptr res, const flat_process *p, const fmpq_t x, slong order, slong prec);

#endif
