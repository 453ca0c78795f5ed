/* A fold or a symmetrised kernel has kinks away from x = y. But it only moves the box: the integral
 * is a sum of those of the inner kernel, over the box's parts and their mirror images. */
#include "core/support.h"
#include "kernel/integral/factor.h"

static constexpr int MOST_AXES = 3;

/* All in the coordinates that the inner kernel sees, without eps. */
typedef struct
{
    flat_kernel inner;
    slong dim, count;
    fmpq *twice;  /* the centre */
    fmpq *images; /* `count` boxes, each as its lowest corner and its highest */
    const fmpq *eps;
    flat_cubature *q;
} mirror;

static fmpq *image_end(const mirror *m, slong image, int upper, slong k)
{
    return m->images + (2 * image + upper) * m->dim + k;
}

/* Sets 2c from the image F of the box's upper end b, which is 2c - b. If a fold leaves b alone, b
 * itself serves as the centre. For a site beyond the box, the site takes its place. */
static bool find_centres(mirror *m, const flat_node *leaf, const flat_region *r, slong prec)
{
    flat_value image;
    flat_value_init(&image);
    bool exact = true;
    for (slong k = 0; exact && k < m->dim; k++)
    {
        slong axis = flat_leaf_axis(leaf, k);
        const fmpq *far = flat_points_at(r->box, 1) + axis;
        fmpq_mul(m->twice + k, r->y && fmpq_cmp(r->y + axis, far) > 0 ? r->y + axis : far, m->eps);
        flat_formula_value(&image, leaf->parts[leaf->part_count > 1 ? k : 0], m->twice + k, prec);
        exact = image.exact;
        fmpq_add(m->twice + k, m->twice + k, image.rational);
        fmpq_div(m->twice + k, m->twice + k, m->eps);
    }
    flat_value_clear(&image);
    return exact;
}

/* Bit k of `flips` mirrors axis k. A fold keeps the part that ends up below the centre. */
static void add_image(mirror *m, const flat_node *leaf, const flat_points *box, slong flips)
{
    fmpq_t centre;
    fmpq_init(centre);
    bool empty = false;
    for (slong k = 0; k < m->dim; k++)
    {
        int flip = (int) (flips >> k & 1);
        fmpq *low = image_end(m, m->count, 0, k), *high = image_end(m, m->count, 1, k);
        for (int upper = 0; upper < 2; upper++)
        {
            fmpq *end = upper ? high : low;
            fmpq_set(end, flat_points_at(box, upper ^ flip) + flat_leaf_axis(leaf, k));
            if (flip)
                fmpq_sub(end, m->twice + k, end);
        }
        fmpq_div_2exp(centre, m->twice + k, 1);
        if (leaf->folds && fmpq_cmp(high, centre) > 0)
            fmpq_set(high, centre);
        empty |= fmpq_cmp(low, high) >= 0;
    }
    m->count += !empty;
    fmpq_clear(centre);
}

/* Adds the integrals over all images at the site, which is folded, or else mirrored if `flip`. */
static bool add_means(arb_t res, const mirror *m, const flat_node *leaf, const fmpq *site,
                      bool flip)
{
    fmpq *y = flat_rationals_new(m->dim);
    arb_t part;
    arb_init(part);
    for (slong k = 0; k < m->dim; k++)
    {
        const fmpq *own = site + flat_leaf_axis(leaf, k);
        fmpq_sub(y + k, m->twice + k, own);
        if (leaf->folds ? fmpq_cmp(own, y + k) < 0 : !flip)
            fmpq_set(y + k, own);
    }
    bool done = true;
    for (slong i = 0; done && i < m->count; i++)
    {
        done = flat_kernel_integrate(part, m->q, &m->inner,
                                     &(flat_points){2, m->dim, image_end(m, i, 0, 0)}, y, m->eps);
        arb_add(res, res, part, m->q->prec);
    }
    arb_clear(part);
    flat_rationals_free(y, m->dim);
    return done;
}

/* With D(u, v) for the double integral between u and v, that over [a0, a1] and [b0, b1] is half of
 * D(a0, b1) + D(a1, b0) - D(a0, b0) - D(a1, b1). Two bits of `choice` pick the term on each axis.
 * Returns twice its factor on axis k, and sets its ends. */
static int choose_term(fmpq *ends, const mirror *m, slong i, slong j, slong choice, slong k)
{
    int own = (int) (choice >> 2 * k & 1), other = (int) (choice >> (2 * k + 1) & 1);
    const fmpq *u = image_end(m, i, own, k), *v = image_end(m, j, other, k);
    int order = fmpq_cmp(u, v);
    fmpq_set(ends + k, order < 0 ? u : v);
    fmpq_set(ends + m->dim + k, order < 0 ? v : u);
    if (fmpq_equal(image_end(m, i, 0, k), image_end(m, j, 0, k)) &&
        fmpq_equal(image_end(m, i, 1, k), image_end(m, j, 1, k)))
        return order < 0 ? 2 : 0;
    return order == 0 ? 0 : own == other ? -1 : 1;
}

/* Adds the double integral over two images, and the same in the other order. */
static bool add_pair(arb_t res, const mirror *m, slong i, slong j)
{
    fmpq *ends = flat_rationals_new(2 * m->dim);
    arb_t part;
    arb_init(part);
    bool done = true;
    for (slong choice = 0; done && choice < WORD(1) << 2 * m->dim; choice++)
    {
        slong factor = i == j ? 1 : 2;
        for (slong k = 0; k < m->dim; k++)
            factor *= choose_term(ends, m, i, j, choice, k);
        if (!factor)
            continue;
        done = flat_kernel_integrate(part, m->q, &m->inner, &(flat_points){2, m->dim, ends},
                                     nullptr, m->eps);
        arb_mul_2exp_si(part, part, -m->dim);
        arb_addmul_si(res, part, factor, m->q->prec);
    }
    arb_clear(part);
    flat_rationals_free(ends, 2 * m->dim);
    return done;
}

bool flat_mirror_integrate(arb_t res, flat_cubature *q, const flat_region *r, const fmpq_t eps)
{
    const flat_node *leaf = r->factor->kernel.root;
    slong dim = r->factor->dim, all = (WORD(1) << FLINT_MIN(dim, MOST_AXES)) - 1;
    if ((!leaf->folds && leaf->type != FLAT_SYMMETRIZED) || dim > MOST_AXES ||
        dim != flat_leaf_dim(leaf, r->box->dim) || (leaf->free && r->factor->kernel.values))
        return false;
    mirror m = {r->factor->kernel,
                dim,
                0,
                flat_rationals_new(dim),
                flat_rationals_new(2 * dim * (all + 1)),
                eps,
                q};
    m.inner.root = leaf->left;
    /* On several axes, the terms of choose_term need a kernel that is even in each gap. */
    bool done = find_centres(&m, leaf, r, q->prec) &&
                (r->y || dim == 1 || flat_kernel_traits(&m.inner, dim).stationary);
    for (slong flips = 0; done && flips <= all; flips += leaf->folds ? 1 : all)
        add_image(&m, leaf, r->box, flips);
    arb_zero(res);
    for (int flip = 0; done && r->y && flip < (leaf->folds ? 1 : 2); flip++)
        done = add_means(res, &m, leaf, r->y, flip);
    for (slong i = 0; !r->y && i < m.count; i++)
        for (slong j = 0; done && j <= i; j++)
            done = add_pair(res, &m, i, j);
    arb_mul_2exp_si(res, res, leaf->folds ? 0 : -2);
    flat_rationals_free(m.twice, dim);
    flat_rationals_free(m.images, 2 * dim * (all + 1));
    return done;
}
