/* The expression tree. Kernels, the formulas inside them and constants are all made of one kind of
 * node, so there is one parser, one evaluator and one series expansion. */
#ifndef FLAT_TREE_H
#define FLAT_TREE_H

#include <flatlimit/kernel.h>

#include "series/elementary.h"

/* The order matters. The types fall into four runs, which code tells apart by comparing with the
 * first of each: arithmetic, the variables of a formula, the kernels that have a Taylor series in
 * x - y or x.y, and the composed ones. So `type >= FLAT_RADIAL` means a kernel that is no sum,
 * product or power of others. */
typedef enum
{
    FLAT_NUMBER,
    FLAT_PI,
    FLAT_PARAMETER, /* a constant that a fit may change; `number` is its start */
    FLAT_ADD,
    FLAT_MUL,
    FLAT_POW,
    FLAT_MAXIMUM,
    FLAT_BESSEL, /* the reduced function of series/bessel.h at `left`, of the order `right` */
    FLAT_CALL,

    FLAT_RADIUS,     /* r, inside a formula */
    FLAT_COORDINATE, /* x1, x2, .. inside a formula, or a bare x */
    FLAT_SYMBOL,     /* differentiation along an axis, inside an operator */
    FLAT_PRIMITIVE,  /* the function `primitive` of r, with its order in `number` */

    FLAT_RADIAL, /* the kernel with the formula `left`, or with one of `parts` on each axis */
    FLAT_LINEAR,

    FLAT_BROWNIAN,
    FLAT_WHITE,
    FLAT_FEATURE,       /* F(x) F(y), for the formula in `parts` */
    FLAT_WARP,          /* `left` at the images of the points under `parts` */
    FLAT_SYMMETRIZED,   /* the mean of `left` over the points and their images */
    FLAT_PERIODIC_PART, /* of `left`; `parts` are the period and the ends of the domain */
    FLAT_APERIODIC_PART,
    FLAT_GIVEN,

    FLAT_FIRST_VARIABLE = FLAT_RADIUS,
    FLAT_FIRST_COMPOSED = FLAT_BROWNIAN
} flat_node_type;

/* A kernel that the caller computes. */
typedef struct flat_given
{
    void (*value)(flat_value *res, const struct flat_given *given, const fmpq *x, const fmpq *y,
                  slong dim, slong prec);
    flat_kernel_function *function;
    void *context;
    flat_points matrix; /* empty for a function */
} flat_given;

typedef struct flat_node
{
    flat_node_type type;
    slong index;         /* in the kernel's list, where operands come first */
    slong size;          /* operations in one evaluation */
    bool varies;         /* not a constant */
    bool free;           /* it holds a parameter */
    bool differentiates; /* it holds a FLAT_SYMBOL */
    const struct flat_node *left, *right;
    fmpq_t number;
    flat_function function;
    const struct flat_primitive *primitive;
    const struct flat_family *family; /* of a radial leaf */
    const struct flat_node **weights; /* 1/l^2: one, or one for each axis */
    slong weight_count;
    const struct flat_node *scale, *parameter; /* of a family, on the first axis */
    const struct flat_node *carrier;           /* the w of its factor cos(w t) there, or NULL */
    slong definite_up_to; /* it is strictly positive definite in up to this many dimensions */
    slong spherical_in;   /* the dimension in which its spectrum is a sphere, or 0 */
    slong conditional;    /* as the trait */
    char *meaning;        /* its name and formula, if they were written for its parameters */
    slong *axes;          /* the coordinates that a leaf reads, from 0; NULL for all */
    slong axis_count;
    const struct flat_node **parts;
    slong part_count;
    bool each_axis; /* each coordinate has its formula, or all the same, in which x stands for it */
    bool folds;     /* it is the warp min(x, 2c - x) */
    slong position; /* of a parameter; the axis of a coordinate, or -1; a count of harmonics */
    flat_given *given;
} flat_node;

/* A parameter that is marked with ~. */
typedef struct
{
    double start, low, high; /* the bounds are NaN unless they are given */
    size_t from, to;         /* its place in the text */
    const char *name;
    char label[32]; /* as flat_kernel_parameter has it */
} flat_parameter;

/* An operand of the outermost sum. */
typedef struct
{
    const flat_node *root;
    char *text;
} flat_summand;

struct flat_kernel
{
    char *text;
    const flat_node *root;
    flat_node **nodes; /* all that it owns, also those that folding left outside the tree */
    slong count;
    flat_parameter *parameters;
    slong parameter_count;
    const double *values; /* of the parameters, in a shallow copy; NULL for their starts */
    flat_summand *terms;  /* of the outermost sum; these are not the terms of a series */
    slong term_count;
};

/* The first parameter that multiplies the whole of a term, or -1. */
slong flat_kernel_amplitude(const flat_kernel *kernel, slong term);

/* The last step of a parse. */
void flat_kernel_label_parameters(flat_kernel *kernel);

/* As flat_kernel_parse with as_double, but each length scale l becomes rescaling[0] l^rescaling[1].
 */
flat_status flat_kernel_parse_rescaled(flat_kernel **res, const char *text, const fmpq *rescaling,
                                       flat_error *err);

/* What each name in the kernel's text stands for. Release with flint_free. */
char *flat_kernel_glossary(const flat_kernel *kernel);

/* The kernel of one term, which borrows from the whole. */
flat_kernel flat_kernel_term(const flat_kernel *kernel, slong term);

/* Constructors. The kernel owns the nodes, and rational constants are folded. */
flat_node *flat_node_new(flat_kernel *kernel, flat_node_type type, const flat_node *left,
                         const flat_node *right);
const flat_node *flat_node_number(flat_kernel *kernel, const fmpq_t x);
const flat_node *flat_node_fraction(flat_kernel *kernel, slong numerator, ulong denominator);
const flat_node *flat_node_binary(flat_kernel *kernel, flat_node_type type, const flat_node *left,
                                  const flat_node *right);
const flat_node *flat_node_call(flat_kernel *kernel, flat_function f, const flat_node *argument);

void flat_leaf_set_axes(flat_node *leaf, const slong *axes, slong count);

/* The number of coordinates that a leaf reads, and the k-th of them. */
static inline slong flat_leaf_dim(const flat_node *leaf, slong dim)
{
    return leaf->axes ? leaf->axis_count : dim;
}

static inline slong flat_leaf_axis(const flat_node *leaf, slong k)
{
    return leaf->axes ? leaf->axes[k] : k;
}

/* The factor on the k-th axis of a radial leaf that has `parts`. It points to *axis. */
flat_node flat_leaf_factor(const flat_node *leaf, slong k, slong *axis);

/* The number of coordinates that a node maps a point to. */
static inline slong flat_image_dim(const flat_node *node, slong dim)
{
    return node->part_count && !node->each_axis ? node->part_count : flat_leaf_dim(node, dim);
}

/* A new kernel: radial(formula) with the length scales and coordinates of a radial leaf. */
flat_kernel *flat_kernel_like_leaf(const flat_node *leaf, const char *formula);

/* res = pi, or an operation or function applied to the values of its operands. */
void flat_operate(flat_value *res, flat_node_type type, flat_function f, const flat_value *left,
                  const flat_value *right, slong prec);

/* The value of a node that does not vary. */
void flat_node_constant(flat_value *res, const flat_node *node, slong prec);
void flat_node_ball(arb_t res, const flat_node *node, slong prec);

/* The same with the kernel's values of the parameters, in place of their starts. */
void flat_kernel_constant(arb_t res, const flat_kernel *kernel, const flat_node *node, slong prec);

/* 1 or -1 if a constant is proved to have that sign, else 0. */
int flat_node_sign(const flat_node *node);

/* The r for which a process with this kernel and its first r - 1 derivatives are Markov on a line,
 * or 0 if none is known. */
slong flat_node_markov_order(const flat_node *node);

/* An order that the series of a radial leaf's formula need not pass to show its first two rough
 * terms, or 0 if only the series can tell. */
slong flat_leaf_rough_reach(const flat_node *leaf);

/* Whether it has a periodic part: its Markov order is at least 1, and at most this. */
static constexpr int FLAT_MOST_SPLIT_ORDER = 3;
bool flat_node_is_splittable(const flat_node *node);

/* What the expression alone proves, in a given dimension. */
typedef struct
{
    bool semidefinite;
    bool definite;    /* strictly, on distinct points */
    bool nonsingular; /* on distinct points */
    bool stationary;
    bool isotropic; /* a function of the distance alone */
    bool spherical; /* some part's spectrum is a sphere */
    bool thin; /* or is finite, so that the Wronskian can be singular on the monomials it uses */
    bool composed;     /* some part is neither radial nor linear */
    slong conditional; /* if m > 0, it is semidefinite once the degrees below m are free */
    slong max_rank;    /* FLAT_ANY_RANK if none is known */
} flat_traits;

#define FLAT_ANY_RANK (WORD(1) << 30)

flat_traits flat_kernel_traits(const flat_kernel *kernel, slong dim);

/* The trait, on these points and any others of which it is true. */
bool flat_kernel_is_semidefinite_on(const flat_kernel *kernel, const flat_points *points);

/* FLAT_INPUT if a list of length scales or of coordinates does not fit the dimension, or a point
 * lies outside the domain of a periodic part. */
flat_status flat_kernel_check(const flat_kernel *kernel, const flat_points *points,
                              flat_error *err);

#endif
