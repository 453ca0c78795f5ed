#include "limit/wronskian.h"

#include "kernel/expand.h"
#include "number/support.h"

bool flat_wronskian_is_logarithmic(const flat_profile *profile, slong degree)
{
    return profile->logarithmic && degree == profile->regularity - 1;
}

/* Adds the sum of radial[j] (sum_i weight_i (x_i - y_i)^2)^j, by the multinomial theorem. */
static void add_radial(arb_ptr res, const flat_wronskian *w, const flat_node *leaf,
                       arb_srcptr radial)
{
    slong degree = w->terms.degree, axes = flat_leaf_dim(leaf, w->dim);
    arb_ptr powers = flat_balls_new(axes * (degree + 1)); /* weight^e / e! */
    flat_value weight;
    arb_t term;
    flat_value_init(&weight);
    arb_init(term);
    for (slong k = 0; k < axes; k++)
    {
        arb_ptr row = powers + k * (degree + 1);
        flat_node_constant(&weight, leaf->weights[leaf->weight_count > 1 ? k : 0], w->prec);
        arb_one(row);
        for (slong e = 1; e <= degree; e++)
        {
            arb_mul(row + e, row + e - 1, flat_value_blur(&weight, w->prec), w->prec);
            arb_div_si(row + e, row + e, e, w->prec);
        }
    }
    for (slong index = 0; index < w->terms.count; index++)
    {
        const int *g = flat_monomial_at(&w->terms, index);
        slong total = flat_monomial_degree(g, w->terms.dim), seen = 0;
        for (slong k = 0; k < axes; k++)
            seen += g[flat_leaf_axis(leaf, k)];
        if (seen < total || arb_is_zero(radial + total))
            continue;
        arb_fac_ui(term, (ulong) total, w->prec);
        for (slong k = 0; k < axes; k++)
            arb_mul(term, term, powers + k * (degree + 1) + g[flat_leaf_axis(leaf, k)], w->prec);
        arb_addmul(res + index, term, radial + total, w->prec);
    }
    flat_balls_free(powers, axes * (degree + 1));
    flat_value_clear(&weight);
    arb_clear(term);
}

static bool expand_radial(arb_ptr res, const flat_wronskian *w, const flat_node *leaf)
{
    slong degree = w->terms.degree;
    arb_ptr radial = flat_balls_new(degree + 1);
    flat_series series;
    bool expanded = flat_profile_expand(&series, w->profile, leaf, 2 * degree + 1, w->prec);
    for (const flat_term *term = series.terms; term < series.terms + series.count; term++)
        if (flat_term_is_smooth(term) && fmpq_cmp_si(term->degree, 2 * degree) <= 0)
            flat_value_get_ball(radial + fmpz_get_si(fmpq_numref(term->degree)) / 2,
                                &term->coefficient, w->prec);
    add_radial(res, w, leaf, radial);
    flat_series_clear(&series);
    flat_balls_free(radial, degree + 1);
    return expanded;
}

/* a *= b, which may be a itself. */
static void multiply(arb_ptr a, arb_srcptr b, const flat_wronskian *w)
{
    const flat_monomials *terms = &w->terms;
    arb_ptr product = flat_balls_new(terms->count);
    int *sum = flat_alloc(terms->dim, sizeof(int));
    for (slong i = 0; i < terms->count; i++)
    {
        const int *left = flat_monomial_at(terms, i);
        slong room = terms->degree - flat_monomial_degree(left, terms->dim);
        for (slong j = 0; !arb_is_zero(a + i) && j < flat_monomials_start(terms, room + 1); j++)
        {
            if (arb_is_zero(b + j))
                continue;
            for (slong k = 0; k < terms->dim; k++)
                sum[k] = left[k] + flat_monomial_at(terms, j)[k];
            arb_addmul(product + flat_monomial_index(terms, sum), a + i, b + j, w->prec);
        }
    }
    _arb_vec_swap(a, product, terms->count);
    flat_balls_free(product, terms->count);
    flint_free(sum);
}

static bool expand_by_axis(arb_ptr res, const flat_wronskian *w, const flat_node *leaf)
{
    bool expanded = true;
    arb_one(res);
    for (slong k = 0, axis; k < flat_leaf_dim(leaf, w->dim); k++)
    {
        flat_node one_axis = flat_leaf_factor(leaf, k, &axis);
        arb_ptr factor = flat_balls_new(w->terms.count);
        expanded &= expand_radial(factor, w, &one_axis);
        multiply(res, factor, w);
        flat_balls_free(factor, w->terms.count);
    }
    return expanded;
}

/* res is zero on entry. */
static bool expand_node(arb_ptr res, const flat_wronskian *w, const flat_node *node)
{
    if (node->type == FLAT_RADIAL)
        return node->part_count ? expand_by_axis(res, w, node) : expand_radial(res, w, node);
    if (node->type == FLAT_LINEAR)
    {
        for (slong k = 0; w->terms.degree > 0 && k < flat_leaf_dim(node, w->dim); k++)
            arb_one(res + 1 + w->dim + flat_leaf_axis(node, k));
        return true;
    }
    if (!node->varies)
    {
        flat_value value;
        flat_value_init(&value);
        flat_node_constant(&value, node, w->prec);
        flat_value_get_ball(res, &value, w->prec);
        flat_value_clear(&value);
        return true;
    }
    arb_ptr left = flat_balls_new(w->terms.count);
    bool expanded = expand_node(left, w, node->left);
    if (node->type == FLAT_POW)
    {
        arb_one(res);
        for (ulong power = fmpz_get_ui(fmpq_numref(node->right->number)); power; power >>= 1)
        {
            if (power & 1)
                multiply(res, left, w);
            multiply(left, left, w);
        }
    }
    else
        expanded &= expand_node(res, w, node->right);
    if (node->type == FLAT_ADD)
        _arb_vec_add(res, res, left, w->terms.count, w->prec);
    if (node->type == FLAT_MUL)
        multiply(res, left, w);
    flat_balls_free(left, w->terms.count);
    return expanded;
}

/* c u^(2m) log(eps u) holds the polynomial -c u^(2m) log(1/eps). */
static flat_status add_logarithmic(void *context, const flat_node *leaf, const arb_t coefficient)
{
    const flat_wronskian *w = context;
    arb_ptr radial = flat_balls_new(w->terms.degree + 1);
    arb_neg(radial + w->terms.degree, coefficient);
    add_radial(w->coefficients, w, leaf, radial);
    flat_balls_free(radial, w->terms.degree + 1);
    return FLAT_OK;
}

flat_status flat_wronskian_init(flat_wronskian *w, const flat_profile *profile, slong dim,
                                slong degree, slong prec, flat_error *err)
{
    bool stationary = flat_kernel_traits(profile->kernel, dim).stationary;
    *w = (flat_wronskian){.profile = profile, .dim = dim, .prec = prec};
    if (!flat_monomials_init(&w->terms, stationary ? dim : 2 * dim, degree))
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit needs too many monomials of degree %ld",
                         degree);
    w->coefficients = flat_balls_new(w->terms.count);
    if (!expand_node(w->coefficients, w, profile->kernel->root))
        return FLAT_UNDECIDED;
    if (!flat_wronskian_is_logarithmic(profile, degree))
        return FLAT_OK;
    slong start = flat_monomials_start(&w->terms, degree);
    _arb_vec_zero(w->coefficients + start, w->terms.count - start);
    return flat_profile_visit_rough(profile, add_logarithmic, w, prec);
}

void flat_wronskian_clear(flat_wronskian *w)
{
    flat_balls_free(w->coefficients, w->terms.count);
    flat_monomials_clear(&w->terms);
    w->coefficients = NULL;
}

/* The next k <= min(a, b), as an odometer turns. */
static bool advance(int *k, const int *a, const int *b, slong dim)
{
    for (slong i = 0; i < dim; i++)
    {
        if (k[i]++ < FLINT_MIN(a[i], b[i]))
            return true;
        k[i] = 0;
    }
    return false;
}

/* (x y)^k (x - y)^(2g) holds x^a y^b if a + b = 2g + 2k, times (-1)^|b - k| binom(2g, b - k). */
void flat_wronskian_entry(arb_t res, const flat_wronskian *w, const int *a, const int *b)
{
    slong dim = w->dim;
    arb_zero(res);
    for (slong i = 0; i < dim; i++)
        if ((a[i] + b[i]) % 2)
            return;
    int *g = flat_alloc(2 * dim, sizeof(int)), *k = g + dim;
    fmpz_t count, binomial;
    fmpz_init(count);
    fmpz_init(binomial);
    do
    {
        for (slong i = 0; i < dim; i++)
            g[i] = (a[i] + b[i]) / 2 - k[i];
        arb_srcptr coefficient = w->coefficients + flat_monomial_index(&w->terms, g);
        fmpz_one(count);
        for (slong i = 0; i < dim && !arb_is_zero(coefficient); i++)
        {
            fmpz_bin_uiui(binomial, 2 * (ulong) g[i], (ulong) (b[i] - k[i]));
            fmpz_mul(count, count, binomial);
            if ((b[i] - k[i]) % 2)
                fmpz_neg(count, count);
        }
        arb_addmul_fmpz(res, coefficient, count, w->prec);
    } while (w->terms.dim > dim && advance(k, a, b, dim));
    flint_free(g);
    fmpz_clear(count);
    fmpz_clear(binomial);
}
