/* A kernel, in a given dimension, as a straight line of scalar operations. What a kernel means is
 * written once, in lower.c, and what its derivatives are in derive.c. evaluate.c runs a program in
 * balls, doubles.c in doubles, and series.c in series of eps. */
#ifndef FLAT_PROGRAM_H
#define FLAT_PROGRAM_H

#include "kernel/syntax/tree.h"
#include "series/series.h"

typedef enum
{
    FLAT_OP_ARITHMETIC, /* as a node of the type `operation`, which may be a number */
    FLAT_OP_PARAMETER,  /* number `index` */
    FLAT_OP_EPS,
    FLAT_OP_COORDINATE, /* on axis `index`, without eps; its stage says of which point */
    FLAT_OP_DISTANCE,   /* squared and with eps, over the `length` axes listed from `first` on */
    FLAT_OP_LAG,        /* eps^2 (x - y), on axis `index` */
    FLAT_OP_GAP,        /* a - b, which are the same function of x and of y */
    FLAT_OP_ROOT,       /* a^number, for an a that is known not to be negative */
    FLAT_OP_PRIMITIVE,  /* `primitive` of the order `number`, at a = r^2 */
    FLAT_OP_LIMIT,      /* a if that is finite, else the limit of the formula `node` at 0 */
    FLAT_OP_TAYLOR,  /* derivative `index` at 0, in r^2, of the even powers in the formula `node` */
    FLAT_OP_IF_ZERO, /* a = 0 ? b : c. With a `node`, derivative `index` of that formula in a = r^2;
                        with an `index` alone, that of `function` in a */
    FLAT_OP_IF_POSITIVE, /* a > 0 ? b : c */
    FLAT_OP_KINK,        /* the same, but undefined at a = 0 */
    FLAT_OP_DOT,         /* a1 b1 + a2 b2 + .. */
    FLAT_OP_GIVEN        /* the caller's own function */
} flat_op_kind;

/* What an operation depends on, and so how often it is run. The values are bit masks: an
 * operation's stage is the union of its operands'. */
typedef enum
{
    FLAT_FIXED,
    FLAT_OF_X,
    FLAT_OF_Y,
    FLAT_OF_BOTH,
    FLAT_STAGES
} flat_stage;

typedef struct
{
    flat_op_kind kind;
    flat_node_type operation;
    flat_function function;
    const struct flat_primitive *primitive;
    flat_stage stage;
    slong slot;         /* among the operations of its stage */
    slong first, count; /* of its operands, in the program's list */
    fmpq number;
    slong index, length;
    const flat_node *node;
    ulong axes; /* bit k % 64 is set if it reads axis k; a clash only hides an equality */
} flat_op;

/* A radial term that lacks the derivatives that were taken, where its `square` is zero. On the
 * diagonal, a positive `witness` proves that the term alone has an infinite variance. `pooled` is
 * the sum over those of its copies that have a cusp there too, as in a symmetrised kernel. */
typedef struct
{
    slong square, witness, pooled;
} flat_cusp;

typedef struct
{
    slong dim;
    flat_op *ops;
    slong count;
    slong *operands; /* and the axes of distances */
    slong operand_count;
    slong *order[FLAT_STAGES]; /* the operations of each stage, by slot */
    slong slots[FLAT_STAGES];
    slong value;        /* the operation that gives k(eps x, eps y) */
    slong *derivatives; /* those that give its derivative in each parameter, once derived */
    bool by_distances;  /* a minimum of x and y is written with |x - y|, so that its cusp shows */
    flat_cusp *cusps;
    slong cusp_count;
    struct flat_constant *constants; /* by slot; see flat_program_expand_constants */
} flat_program;

typedef struct flat_constant
{
    flat_series series;
    slong degree;
    bool assumed;
} flat_constant;

/* A function g of s = r^2 that no formula gives. It has a rational order, and g(0) = 1. */
typedef struct flat_primitive
{
    /* What all values of one order share at one precision. Threads only read it. */
    void *(*prepare)(const fmpq_t order, slong prec);
    void (*release)(void *shared);

    /* g on the positive part of a ball, which is not res. The value at an exact 0 is never used. */
    void (*enclose)(arb_t res, const void *shared, const arb_t s);
    void (*approx)(double *res, const void *shared, const double *s, slong count);

    /* Replaces a series that vanishes at t = 0 by g of it. */
    void (*expand)(flat_series *s, const fmpq_t order, flat_series_context *context);

    /* Emits s g'(s), given the operations for g(s) and s. */
    slong (*emit_slope)(flat_program *p, slong value, slong s);

    /* For flat_leaf_rough_reach. NULL if g is smooth. */
    slong (*rough_reach)(const fmpq_t order);

    /* Optional. Emits g'(s) without g(s), which is then often not needed at all; or returns -1. */
    slong (*emit_derivative)(flat_program *p, slong value, slong s);

    /* Bounds |g(r^2)| on a complex box of r; infinite unless g continues there from r > 0. */
    void (*bound)(mag_t res, const fmpq_t order, const arb_t real, const arb_t imaginary);

    /* The integral of t^m g(s t^2) over [0, 1], for s > 0. NULL if there is no closed form. */
    void (*moment)(arb_t res, const fmpq_t order, const arb_t s, slong m, slong prec);
    double most_square; /* beyond this s that form is long, and cancels */
} flat_primitive;

/* The kernel must fit the dimension, and outlive the program. */
void flat_program_init(flat_program *p, const flat_kernel *kernel, slong dim);
void flat_program_clear(flat_program *p);

/* The same for a formula of x alone, without eps. */
void flat_program_init_formula(flat_program *p, const flat_node *formula, slong dim);

/* The same for a program that is to be differentiated in the coordinates. */
void flat_program_init_by_distances(flat_program *p, const flat_kernel *kernel, slong dim);

/* Leaves out of each stage what the value and the cusps do not need. */
void flat_program_prune(flat_program *p);

static inline bool flat_is_pruned(const flat_program *p, slong i)
{
    const flat_op *op = p->ops + i;
    return op->slot >= p->slots[op->stage] || p->order[op->stage][op->slot] != i;
}

/* By operation, what its primitive shares between values at that precision. */
void **flat_program_prepare(const flat_program *p, slong prec);
void flat_program_release(const flat_program *p, void **shared);

/* Appends the derivatives in the kernel's free parameters. */
void flat_program_derive(flat_program *p, slong parameters);

/* Appends the slopes of the operations on x alone, along (1, .., 1). Returns them by operation,
 * with -1 for none. Release with flint_free. */
slong *flat_program_slopes(flat_program *p);

static inline const flat_op *flat_operand(const flat_program *p, const flat_op *op, slong k)
{
    return p->ops + p->operands[op->first + k];
}

/* Each appends an operation, unless it is trivial, and returns its index. */
slong flat_emit(flat_program *p, flat_op op, const slong *operands, slong count);
slong flat_emit_number(flat_program *p, const fmpq_t x);
slong flat_emit_fraction(flat_program *p, slong numerator, ulong denominator);
slong flat_emit_binary(flat_program *p, flat_node_type operation, slong a, slong b);
slong flat_emit_call(flat_program *p, flat_function f, slong a);
slong flat_emit_choice(flat_program *p, flat_op_kind kind, slong condition, slong yes, slong no);
slong flat_emit_root(flat_program *p, slong square, const fmpq_t power);
slong flat_emit_primitive(flat_program *p, const struct flat_primitive *g, slong square,
                          const fmpq_t order);
slong flat_emit_scaled(flat_program *p, slong a, slong numerator, ulong denominator);
slong flat_emit_inverse(flat_program *p, slong a);
slong flat_emit_difference(flat_program *p, slong a, slong b);
slong flat_emit_distance(flat_program *p, const slong *axes, slong count);
slong flat_emit_dot(flat_program *p, const slong *a, const slong *b, slong count);

/* A formula in the coordinates of x (side 0) or of y, without eps. */
slong flat_emit_of_point(flat_program *p, const flat_node *formula, int side);

/* A formula in r, at an operation of either sign. */
slong flat_emit_of_radius(flat_program *p, const flat_node *formula, slong r);

/* A formula in the names a and f, which stand for those operations. */
slong flat_emit_formula(flat_program *p, const char *text, slong a, slong f);

static inline slong flat_emit_sum(flat_program *p, slong a, slong b)
{
    return flat_emit_binary(p, FLAT_ADD, a, b);
}

static inline slong flat_emit_product(flat_program *p, slong a, slong b)
{
    return flat_emit_binary(p, FLAT_MUL, a, b);
}

/* The derivative of a FLAT_BESSEL operation in its first operand. The second is a number. */
slong flat_emit_bessel_slope(flat_program *p, slong value);

/* The operations that a periodic part is made from. */
typedef struct
{
    slong order;     /* r = nu + 1/2 */
    slong harmonics; /* a count, and no operation */
    slong rate;      /* u: the Matern kernel is a function of u |x - y| */
    slong period, from, to;
    slong x, y;
} flat_periodic_inputs;

/* The periodic part of a Matern kernel of unit variance. */
slong flat_emit_periodic_part(flat_program *p, const flat_periodic_inputs *in);

#endif
