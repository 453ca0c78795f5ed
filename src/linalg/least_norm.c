#include "linalg/least_norm.h"

#include "core/cancel.h"
#include "core/support.h"

/* A correction gains fewer bits than the first, and is of no use if it gains fewer than the second.
 */
static constexpr int MOST_GAIN = 56;
static constexpr int LEAST_GAIN = 6;

/* An e with the 1-norm below 2^e. */
static slong length_exponent(arb_srcptr x, slong n)
{
    mag_t size;
    mag_init(size);
    flat_balls_length(size, x, n, 1);
    slong exponent = flat_mag_exponent(size);
    mag_clear(size);
    return exponent;
}

/* The bits by which the bounds outgrow each of the two residuals. */
static void approx_growth(slong *growth, const flat_corrector *c)
{
    slong coupling = FLINT_MAX(flat_mag_exponent(c->coupling_norm), 0);
    slong length = (slong) FLINT_BIT_COUNT((ulong) c->n) / 2 + 2;
    growth[0] = flat_mag_exponent(c->inverse_norm) + coupling + length;
    growth[1] = 2 * coupling + length;
}

void flat_least_norm_init(flat_least_norm *res, slong *lost, const flat_corrector *c, arb_srcptr y)
{
    slong n = c->n, growth[2];
    arb_ptr zero = flat_balls_new(n);
    *res = (flat_least_norm){n, n, n, flat_balls_new(n), flat_balls_new(n)};
    mag_init(res->cut);
    mag_init(res->first);
    mag_init(res->rest);
    mag_init(res->beyond);
    flat_corrector_approx_apply(res->c, res->multipliers, c, y, zero);
    flat_balls_free(zero, n);
    approx_growth(growth, c);
    slong multipliers = length_exponent(res->multipliers, n);
    /* Without X, the columns are as large as the coupling. */
    slong size = c->x.entries ? 0 : growth[1] / 2;
    *lost = FLINT_MAX(growth[0] + length_exponent(res->c, n),
                      FLINT_MAX(growth[0] + size, growth[1]) + multipliers);
}

void flat_least_norm_clear(flat_least_norm *res)
{
    flat_balls_free(res->multipliers, res->n);
    flat_balls_free(res->c, res->room);
    mag_clear(res->cut);
    mag_clear(res->first);
    mag_clear(res->rest);
    mag_clear(res->beyond);
}

typedef struct
{
    flat_least_norm *res;
    const flat_corrector *c;
    const flat_weighted_system *s;
    arb_srcptr y;
    slong bits;           /* V is below 2^bits */
    mag_ptr sizes;        /* of its columns */
    mag_ptr tails;        /* for each column from n on: `far`, if the columns ended before it */
    arb_ptr primal, dual; /* the residuals; the second has room for all columns */
} refinement;

static void find_tails(refinement *r)
{
    const flat_weighted_system *s = r->s;
    mag_t term;
    mag_init(term);
    flat_wide_sizes(r->sizes, &s->v);
    mag_set(r->tails + s->v.columns, s->far);
    for (slong b = s->v.columns - 1; b >= r->res->n; b--)
    {
        r->bits = FLINT_MAX(r->bits, flat_mag_exponent(r->sizes + b));
        arb_get_mag(term, s->root + b);
        mag_mul(term, term, r->sizes + b);
        mag_set(r->tails + b, r->tails + b + 1);
        mag_addmul(r->tails + b, term, term);
    }
    mag_clear(term);
}

/* Measures the residuals to about 2^accuracy in the bounds. They are those of the vector whose
 * entries from n on follow exactly from the multipliers, and c is that vector less d and f. */
static void measure(refinement *r, slong accuracy)
{
    flat_least_norm *res = r->res;
    const flat_weighted_system *s = r->s;
    slong n = res->n, growth[2], prec = s->v.prec + r->bits + 32;
    approx_growth(growth, r->c);
    slong count = n, needed = accuracy - growth[0] - length_exponent(res->multipliers, n) - 4;
    while (count < s->v.columns && flat_mag_exponent(r->tails + count) > needed)
        count++;
    slong unit = accuracy - FLINT_MAX(growth[0], growth[1]) - r->bits -
                 (slong) FLINT_BIT_COUNT((ulong) count) - 4;
    res->count = count;
    flat_wide_apply_transposed(r->dual, &s->v, count, res->multipliers, unit);

    arb_t term;
    mag_t error, cut;
    arb_init(term);
    mag_init(error);
    mag_init(cut);
    flat_balls_length(error, res->multipliers, n, 1);
    mag_mul(error, error, r->tails + count);
    mag_zero(res->cut);
    for (slong b = n; b < count; b++)
    {
        arb_mul(res->c + b, r->dual + b, s->root + b, prec);
        arb_mul(res->c + b, res->c + b, s->root + b, prec);
        mag_add_ui_2exp_si(cut, arb_radref(res->c + b), 1, unit);
        mag_add(res->cut, res->cut, cut);
        mag_addmul(error, cut, r->sizes + b);
    }
    flat_wide_apply(r->primal, &s->v, n, count, res->c, unit);
    for (slong b = 0; b < n; b++)
    {
        arb_div(term, res->c + b, s->root + b, prec);
        arb_div(term, term, s->root + b, prec);
        arb_sub(r->dual + b, term, r->dual + b, prec);
    }
    for (slong i = 0; i < n; i++)
    {
        arb_sub(r->primal + i, r->y + i, r->primal + i, prec);
        arb_add_error_mag(r->primal + i, error);
    }
    arb_clear(term);
    mag_clear(error);
    mag_clear(cut);
}

/* e = q + h, where V1 q = primal and V h = 0. The weighted length of h is `rest`. */
static void bound(refinement *r)
{
    flat_least_norm *res = r->res;
    slong n = res->n;
    mag_t term, least;
    mag_init(term);
    mag_init(least);
    mag_inf(least);
    for (slong a = 0; a < n; a++)
    {
        arb_get_mag_lower(term, r->s->root + a);
        mag_min(least, least, term);
    }
    flat_balls_length(res->first, r->primal, n, 2);
    mag_mul(res->first, res->first, r->c->inverse_norm);
    mag_div(res->rest, res->first, least);
    flat_balls_length(term, r->dual, n, 2);
    mag_addmul(res->rest, term, r->c->coupling_norm);
    mag_addmul(res->first, res->rest, r->c->coupling_norm);

    flat_balls_length(term, res->multipliers, n, 1);
    mag_sqrt(res->beyond, r->tails + res->count);
    mag_mul(res->beyond, res->beyond, term);
    mag_clear(term);
    mag_clear(least);
}

bool flat_least_norm_refine(flat_least_norm *res, const flat_corrector *c,
                            const flat_weighted_system *s, arb_srcptr y, slong tolerance)
{
    slong n = res->n, columns = s->v.columns, growth[2], stalls = 0;
    refinement r = {res,
                    c,
                    s,
                    y,
                    0,
                    _mag_vec_init(columns),
                    _mag_vec_init(columns + 1),
                    flat_balls_new(n),
                    flat_balls_new(columns)};
    arb_ptr longer = flat_balls_new(columns);
    _arb_vec_swap(longer, res->c, n);
    flat_balls_free(res->c, res->room);
    res->c = longer;
    res->room = columns;
    find_tails(&r);
    approx_growth(growth, c);
    slong level = growth[0] + length_exponent(y, n);
    for (;;)
    {
        measure(&r, FLINT_MAX(level - 2 * MOST_GAIN, tolerance - 4));
        bound(&r);
        slong reached = FLINT_MAX(flat_mag_exponent(res->first), flat_mag_exponent(res->rest));
        stalls += reached > level - LEAST_GAIN;
        level = reached;
        if (level <= tolerance || level == FLAT_HUGE_EXPONENT || stalls > 3 || flat_cancelled())
            break;
        flat_corrector_approx_apply(res->c, res->multipliers, c, r.primal, r.dual);
    }
    _mag_vec_clear(r.sizes, columns);
    _mag_vec_clear(r.tails, columns + 1);
    flat_balls_free(r.primal, n);
    flat_balls_free(r.dual, columns);
    return level <= tolerance;
}
