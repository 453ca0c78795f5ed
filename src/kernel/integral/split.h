/* A kernel as a sum of products, whose factors read separate axes. The integral of such a product
 * over a box is the product of theirs. */
#ifndef FLAT_INTEGRAL_SPLIT_H
#define FLAT_INTEGRAL_SPLIT_H

#include "kernel/syntax/tree.h"

typedef struct
{
    flat_kernel kernel; /* borrows from the whole. Its root is NULL if nothing reads the axis */
    slong *axes, dim;
    bool stationary; /* and even in each gap */
    /* If its root is not NULL, the factor is this kernel on a line at the distance
     * sqrt(sum of weight_k gap_k^2 / weight_0), with the weights of `leaf`. */
    flat_kernel profile;
    const flat_node *leaf;
} flat_factor;

typedef struct
{
    const flat_node *constant; /* or NULL */
    flat_factor *factors;
    slong count;
} flat_product;

typedef struct
{
    flat_product *products; /* without those that have `white` in them, which integrate to 0 */
    slong count;
    void **blocks;
    slong block_count;
} flat_separation;

void flat_separation_init(flat_separation *s, const flat_kernel *kernel, slong dim);
void flat_separation_clear(flat_separation *s);

/* The weight of the k-th axis of a factor with a profile, over that of its first. */
void flat_factor_stretch(flat_value *res, const flat_factor *f, slong k, slong prec);

#endif
