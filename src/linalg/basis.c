/* The reproducible basis of an eigenspace: the Cholesky factor of its projector, which does not
 * depend on the basis that the solver happened to find. */
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/eigensolver.h"

typedef enum
{
    BELOW,
    ABOVE,
    UNDECIDED
} comparison;

typedef struct
{
    flat_eigen *e;
    slong prec;
    arb_t threshold; /* 1/(4n), raised by the tolerance for ties */
} standard;

static comparison compare_square(const standard *s, const arb_t square)
{
    if (arb_gt(square, s->threshold))
        return ABOVE;
    return arb_le(square, s->threshold) ? BELOW : UNDECIDED;
}

static bool orient(const standard *s, slong row)
{
    arb_ptr v = arb_mat_entry(s->e->vectors, row, 0);
    slong n = arb_mat_ncols(s->e->vectors), i = -1;
    comparison found = BELOW;
    arb_t square;
    arb_init(square);
    while (found == BELOW && ++i < n)
    {
        arb_sqr(square, v + i, s->prec);
        found = compare_square(s, square);
    }
    arb_clear(square);
    if (found == ABOVE && arb_is_negative(v + i))
        _arb_vec_neg(v, v, n);
    return found == ABOVE;
}

/* The projector is B^T B, or I - B^T B for a complement. Coordinates run along rows here. */
typedef struct
{
    const standard *s;
    bool complement;
    arb_mat_t spanning; /* B^T */
    arb_mat_t factor;
    slong done; /* columns of the factor */
    slong pivot;
    arb_t scale;

    /* The complement of few vectors leaves the remainder I - B^T M B, off the pivots so far. */
    bool thin;
    bool *taken;
    arb_mat_t middle; /* M */
    arb_ptr image;    /* M times the pivot's row of B^T */
} projector;

static void remainder_entry(arb_t res, const projector *p, slong i)
{
    slong length = arb_mat_ncols(p->spanning);
    arb_set_si(res, p->complement && i == p->pivot);
    if (p->thin)
    {
        if (length > 0 && !p->taken[i])
            arb_dot(res, res, 1, arb_mat_entry(p->spanning, i, 0), 1, p->image, 1, length,
                    p->s->prec);
        return;
    }
    if (length > 0)
        arb_dot(res, res, p->complement, arb_mat_entry(p->spanning, i, 0), 1,
                arb_mat_entry(p->spanning, p->pivot, 0), 1, length, p->s->prec);
    arb_dot(res, res, 1, arb_mat_entry(p->factor, i, 0), 1, arb_mat_entry(p->factor, p->pivot, 0),
            1, p->done, p->s->prec);
}

static void factor_entry(void *context, slong i)
{
    const projector *p = context;
    arb_ptr entry = arb_mat_entry(p->factor, i, p->done);
    remainder_entry(entry, p, i);
    arb_mul(entry, entry, p->scale, p->s->prec);
}

/* M gains the square of the image, scaled as the new column is. */
static void advance_middle(projector *p)
{
    slong length = arb_mat_nrows(p->middle);
    p->taken[p->pivot] = true;
    _arb_vec_scalar_mul(p->image, p->image, length, p->scale, p->s->prec);
    for (slong k = 0; k < length; k++)
        _arb_vec_scalar_addmul(arb_mat_entry(p->middle, k, 0), p->image, length, p->image + k,
                               p->s->prec);
}

/* The remainder is a projector, so its diagonal sums to its rank and a pivot is always left. */
static bool factor_projector(projector *p)
{
    slong n = arb_mat_nrows(p->factor), size = arb_mat_ncols(p->factor);
    for (p->pivot = 0; p->pivot < n && p->done < size; p->pivot++)
    {
        for (slong k = 0, length = arb_mat_nrows(p->middle); k < length; k++)
            arb_dot(p->image + k, nullptr, 0, arb_mat_entry(p->middle, k, 0), 1,
                    arb_mat_entry(p->spanning, p->pivot, 0), 1, length, p->s->prec);
        remainder_entry(p->scale, p, p->pivot);
        comparison found = compare_square(p->s, p->scale);
        if (found == UNDECIDED)
            return false;
        if (found == BELOW)
            continue;
        arb_rsqrt(p->scale, p->scale, p->s->prec);
        flat_parallel_for(factor_entry, p, n,
                          (double) (arb_mat_ncols(p->spanning) + p->done + 4) *
                              flat_product_cost(p->s->prec));
        advance_middle(p);
        p->done++;
    }
    return p->done == size;
}

/* A large group is cheaper as the complement of the others, and the one at zero has no other
 * description. */
static bool standardise_group(const standard *s, slong first, slong end, bool complement)
{
    arb_mat_struct *vectors = s->e->vectors;
    slong n = arb_mat_ncols(vectors), size = end - first, count = 0;
    projector p = {.s = s, .complement = complement};
    arb_mat_init(p.spanning, n, complement ? s->e->n - size : size);
    arb_mat_init(p.factor, n, size);
    arb_init(p.scale);
    p.thin = complement && 4 * arb_mat_ncols(p.spanning) <= size;
    slong length = p.thin ? arb_mat_ncols(p.spanning) : 0;
    p.taken = flat_alloc(n, sizeof(bool));
    p.image = flat_balls_new(length);
    arb_mat_init(p.middle, length, length);
    arb_mat_one(p.middle);
    for (slong row = 0; row < s->e->n; row++)
    {
        if ((row >= first && row < end) == complement)
            continue;
        for (slong i = 0; i < n; i++)
            arb_set(arb_mat_entry(p.spanning, i, count), arb_mat_entry(vectors, row, i));
        count++;
    }
    bool decided = factor_projector(&p);
    for (slong k = 0; k < size; k++)
        for (slong i = 0; i < n; i++)
            arb_swap(arb_mat_entry(vectors, first + k, i), arb_mat_entry(p.factor, i, k));
    arb_mat_clear(p.spanning);
    arb_mat_clear(p.factor);
    arb_clear(p.scale);
    arb_mat_clear(p.middle);
    flat_balls_free(p.image, length);
    flint_free(p.taken);
    return decided;
}

bool flat_eigen_standardise(flat_eigen *e, slong digits, slong prec)
{
    standard s = {.e = e, .prec = prec};
    slong tie_bits = flat_tie_bits(digits) - 2, null = 0, length = arb_mat_ncols(e->vectors);
    arb_init(s.threshold);
    arb_one(s.threshold);
    arb_mul_2exp_si(s.threshold, s.threshold, -tie_bits);
    arb_add_ui(s.threshold, s.threshold, 1, ARF_PREC_EXACT);
    arb_div_ui(s.threshold, s.threshold, 4 * (ulong) length, tie_bits + prec);

    while (null < e->n && !arb_contains_zero(e->values + null))
        null++;
    bool decided = null == e->n || standardise_group(&s, null, flat_eigen_group_end(e, null), true);
    for (slong first = 0, end; first < e->n && decided; first = end)
    {
        end = flat_eigen_group_end(e, first);
        if (first != null)
            decided = end == first + 1
                          ? orient(&s, first)
                          : standardise_group(&s, first, end,
                                              e->n == length && 2 * (end - first) > length);
    }
    arb_clear(s.threshold);
    return decided;
}
