/* The named radial kernels. All that is known of one is its row, which the parser, the evaluators
 * and the limits read without knowing its name. families.c lists the rows. */
#ifndef FLAT_FAMILY_H
#define FLAT_FAMILY_H

#include "kernel/program/program.h"
#include "kernel/syntax/parser.h"

typedef struct
{
    const char *name;
    const char *usual;       /* its value unless it is given; NULL if it must be */
    flat_item_parser *parse; /* NULL for any positive constant */
    const char *example;     /* for a message, if 5/2 will not do */
} flat_family_parameter;

/* Besides l, which every family has. */
static constexpr int FLAT_FAMILY_PARAMETERS = 2;

/* The transform of the kernel with l = 1 on a line, at the angular frequency w > 0. */
typedef void flat_density(arb_t res, const arb_t w, const arb_t shape, slong prec);

#define FLAT_EVERY_DIMENSION "1e9"

/* Its formulas may use l and the parameters by name. */
typedef struct flat_family
{
    const char *name;
    const char *formula;  /* in r; NULL if the user writes it */
    const char *definite; /* strictly, in up to this many dimensions; a rational formula, or NULL */
    flat_density *density; /* without the carrier; NULL if there is no closed form */
    flat_family_parameter parameters[FLAT_FAMILY_PARAMETERS];
    double shape;        /* for the density; 0 if that takes the first parameter */
    const char *carrier; /* the w of a factor cos(w t). With no density, that is the whole kernel */

    /* If one is set, it is the function of r, and `formula` only describes that to readers: a
     * primitive whose order is the first parameter, or a new text for whole parameters. */
    const flat_primitive *primitive;
    char *(*write)(const slong *parameters);

    /* Unless the power is 0, it is the mean of exp(-rate v^power r^2 / 2) over the gamma law of v
     * with mean 1, whose shape is that of the density. */
    struct
    {
        int power, rate;
    } mixture;

    const char *conditional; /* a rational formula whose floor is that trait, or NULL */
    slong compact_degree; /* if positive, it is 0 from r = 1 on, and before a polynomial of at most
                             this degree */
    slong (*markov_order)(const flat_node *leaf); /* for flat_node_markov_order, or NULL */
    slong rank_on_a_line;                         /* if finite */
    bool nonsingular;  /* on distinct points, even where it is not definite */
    bool semidefinite; /* in any dimension, if not strictly */
    bool spherical;    /* in exactly `definite` dimensions, its spectrum lies on a sphere */
    bool by_axis;      /* the product over the axes of a formula in l and in r = |x_i - y_i| */
    bool gaussian;     /* exp(-r^2 / (2 shape)), where 2 shape is whole */
} flat_family;

/* Up to a NULL. */
extern const flat_family *const flat_families[];

/* The rows that have a file of their own. */
extern const flat_family flat_exponential_family, flat_matern_family, flat_bessel_family,
    flat_wendland_family, flat_polyharmonic_family;

#endif
