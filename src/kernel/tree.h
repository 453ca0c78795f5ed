/* The expression tree. Kernels, the formulas inside them and constants are all made of one kind of
 * node, so there is one parser, one evaluator and one series expansion. */
#ifndef FLAT_TREE_H
#define FLAT_TREE_H

#include <flatlimit/kernel.h>

#include "kernel/value.h"

/* A named kernel. Its value and its series both follow from its formula. */
typedef struct
{
    const char *name;
    const char *formula;   /* in r and the parameter; NULL if the parser builds it */
    const char *parameter; /* besides l */
    slong definite_up_to;  /* strictly positive definite in up to this many dimensions */
    bool nonsingular;      /* on distinct points, although not definite */
    slong rank_on_a_line;  /* if finite */
} flat_family;

extern const flat_family flat_families[];
extern const size_t flat_family_count;

typedef enum
{
    FLAT_NUMBER,
    FLAT_PI,
    FLAT_ADD,
    FLAT_MUL,
    FLAT_POW,
    FLAT_MAXIMUM,
    FLAT_CALL,
    FLAT_RADIUS, /* r, inside a formula */
    FLAT_MATERN, /* the Matern function of r, with nu in `number` */
    FLAT_RADIAL, /* the kernel with the formula `left` */
    FLAT_LINEAR
} flat_node_type;

typedef struct flat_node
{
    flat_node_type type;
    slong index; /* in the kernel's list, where operands come first */
    slong size;  /* operations in one evaluation */
    bool varies; /* not a constant */
    const struct flat_node *left, *right;
    fmpq_t number;
    flat_function function;
    const flat_family *family;
    const struct flat_node **weights; /* 1/l^2: one, or one for each axis */
    slong weight_count;
    slong *axes; /* the coordinates that a leaf reads, from 0; NULL for all */
    slong axis_count;
} flat_node;

struct flat_kernel
{
    char *text;
    const flat_node *root;
    flat_node **nodes;
    slong count;
};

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

/* A new kernel: radial(formula) with the length scales and coordinates of a radial leaf. */
flat_kernel *flat_kernel_like_leaf(const flat_node *leaf, const char *formula);

/* res = the node's operation applied to the values of its operands. Not for leaves that vary. */
void flat_node_operate(flat_value *res, const flat_node *node, const flat_value *left,
                       const flat_value *right, slong prec);

/* The value of a node that does not vary. */
void flat_node_constant(flat_value *res, const flat_node *node, slong prec);

/* What the form of the expression proves, in a given dimension. */
typedef struct
{
    bool semidefinite;
    bool definite;    /* strictly, on distinct points */
    bool nonsingular; /* on distinct points */
    bool stationary;
    bool isotropic; /* a function of the distance alone */
    slong max_rank; /* FLAT_ANY_RANK if none is known */
} flat_traits;

#define FLAT_ANY_RANK (WORD(1) << 30)

flat_traits flat_kernel_traits(const flat_kernel *kernel, slong dim);

/* FLAT_INPUT if a list of length scales or of coordinates does not fit the dimension. */
flat_status flat_kernel_check(const flat_kernel *kernel, slong dim, flat_error *err);

#endif
