#include "limit/wronskian.h"

#include "core/support.h"
#include "kernel/expand.h"

static constexpr int PRECISION_BESIDE_RATIONALS = 256;

bool flat_wronskian_is_logarithmic(const flat_roughness *roughness, slong degree)
{
    return roughness->logarithmic && degree == roughness->regularity - 1;
}

/* res += a b, which overwrites a. */
static void add_product(flat_value *res, flat_value *a, const flat_value *b, slong prec)
{
    flat_value_mul(a, a, b, prec);
    flat_value_add(res, res, a, prec);
}

/* Balls are much faster than rationals, where they will do. */
static void settle(flat_value *v, const flat_wronskian *w)
{
    if (!w->rational)
        flat_value_blur(v, w->prec);
}

/* Adds the sum of radial[j] (sum_i weight_i (x_i - y_i)^2)^j, by the multinomial theorem. */
static void add_radial(flat_value *res, const flat_wronskian *w, const flat_node *leaf,
                       const flat_value *radial)
{
    slong degree = w->monomials.degree, axes = flat_leaf_dim(leaf, w->dim);
    flat_value *powers = flat_values_new(axes * (degree + 1)); /* weight^e / e! */
    flat_value weight, term;
    flat_value_init(&weight);
    flat_value_init(&term);
    for (slong k = 0; k < axes; k++)
    {
        flat_value *row = powers + k * (degree + 1);
        flat_node_constant(&weight, leaf->weights[leaf->weight_count > 1 ? k : 0], w->prec);
        settle(&weight, w);
        flat_value_set_fraction(row, 1, 1);
        settle(row, w);
        for (slong e = 1; e <= degree; e++)
        {
            flat_value_mul(row + e, row + e - 1, &weight, w->prec);
            flat_value_scale(row + e, row + e, 1, e, w->prec);
        }
    }
    for (slong index = 0; index < w->monomials.count; index++)
    {
        const int *g = flat_monomial_at(&w->monomials, index);
        slong total = flat_monomial_degree(g, w->monomials.dim), seen = 0;
        for (slong k = 0; k < axes; k++)
            seen += g[flat_leaf_axis(leaf, k)];
        if (seen < total || flat_value_is_zero(radial + total))
            continue;
        flat_value_set_fraction(&term, 1, 1);
        fmpz_fac_ui(fmpq_numref(term.rational), (ulong) total);
        for (slong k = 0; k < axes; k++)
            flat_value_mul(&term, &term, powers + k * (degree + 1) + g[flat_leaf_axis(leaf, k)],
                           w->prec);
        add_product(res + index, &term, radial + total, w->prec);
    }
    flat_values_free(powers, axes * (degree + 1));
    flat_value_clear(&weight);
    flat_value_clear(&term);
}

static bool expand_radial(flat_value *res, const flat_wronskian *w, const flat_node *leaf)
{
    slong degree = w->monomials.degree;
    flat_value *radial = flat_values_new(degree + 1);
    flat_series series;
    bool expanded = flat_roughness_expand(&series, w->roughness, leaf, 2 * degree + 1, w->prec);
    for (flat_term *term = series.terms; term < series.terms + series.count; term++)
        if (flat_term_is_smooth(term) && fmpq_cmp_si(term->degree, 2 * degree) <= 0)
        {
            settle(&term->coefficient, w);
            flat_value_set(radial + fmpz_get_si(fmpq_numref(term->degree)) / 2, &term->coefficient);
        }
    add_radial(res, w, leaf, radial);
    flat_series_clear(&series);
    flat_values_free(radial, degree + 1);
    return expanded;
}

/* a *= b, which may be a itself. */
static void multiply(flat_value *a, const flat_value *b, const flat_wronskian *w)
{
    const flat_monomials *terms = &w->monomials;
    flat_value *product = flat_values_new(terms->count), term;
    int *sum = flat_alloc(terms->dim, sizeof(int));
    flat_value_init(&term);
    for (slong i = 0; i < terms->count; i++)
    {
        const int *left = flat_monomial_at(terms, i);
        slong room = terms->degree - flat_monomial_degree(left, terms->dim);
        for (slong j = 0; !flat_value_is_zero(a + i) && j < flat_monomials_start(terms, room + 1);
             j++)
        {
            if (flat_value_is_zero(b + j))
                continue;
            for (slong k = 0; k < terms->dim; k++)
                sum[k] = left[k] + flat_monomial_at(terms, j)[k];
            flat_value_set(&term, a + i);
            add_product(product + flat_monomial_index(terms, sum), &term, b + j, w->prec);
        }
    }
    for (slong i = 0; i < terms->count; i++)
        flat_value_set(a + i, product + i);
    flat_values_free(product, terms->count);
    flat_value_clear(&term);
    flint_free(sum);
}

static bool expand_by_axis(flat_value *res, const flat_wronskian *w, const flat_node *leaf)
{
    bool expanded = true;
    flat_value_set_fraction(res, 1, 1);
    for (slong k = 0, axis; k < flat_leaf_dim(leaf, w->dim); k++)
    {
        flat_node one_axis = flat_leaf_factor(leaf, k, &axis);
        flat_value *factor = flat_values_new(w->monomials.count);
        expanded &= expand_radial(factor, w, &one_axis);
        multiply(res, factor, w);
        flat_values_free(factor, w->monomials.count);
    }
    return expanded;
}

/* res is zero on entry. */
static bool expand_node(flat_value *res, const flat_wronskian *w, const flat_node *node)
{
    if (node->type == FLAT_RADIAL)
        return node->part_count ? expand_by_axis(res, w, node) : expand_radial(res, w, node);
    if (node->type == FLAT_LINEAR)
    {
        for (slong k = 0; w->monomials.degree > 0 && k < flat_leaf_dim(node, w->dim); k++)
            flat_value_set_fraction(res + 1 + w->dim + flat_leaf_axis(node, k), 1, 1);
        return true;
    }
    if (!node->varies)
    {
        flat_node_constant(res, node, w->prec);
        settle(res, w);
        return true;
    }
    flat_value *left = flat_values_new(w->monomials.count);
    bool expanded = expand_node(left, w, node->left);
    if (node->type == FLAT_POW)
    {
        flat_value_set_fraction(res, 1, 1);
        for (ulong power = fmpz_get_ui(fmpq_numref(node->right->number)); power; power >>= 1)
        {
            if (power & 1)
                multiply(res, left, w);
            multiply(left, left, w);
        }
    }
    else
        expanded &= expand_node(res, w, node->right);
    for (slong i = 0; node->type == FLAT_ADD && i < w->monomials.count; i++)
        flat_value_add(res + i, res + i, left + i, w->prec);
    if (node->type == FLAT_MUL)
        multiply(res, left, w);
    flat_values_free(left, w->monomials.count);
    return expanded;
}

/* c u^(2m) log(eps u) holds the polynomial -c u^(2m) log(1/eps). */
static flat_status add_logarithmic(void *context, const flat_node *leaf, const arb_t coefficient)
{
    const flat_wronskian *w = context;
    flat_value *radial = flat_values_new(w->monomials.degree + 1);
    arb_neg(flat_value_blur(radial + w->monomials.degree, w->prec), coefficient);
    add_radial(w->coefficients, w, leaf, radial);
    flat_values_free(radial, w->monomials.degree + 1);
    return FLAT_OK;
}

flat_status flat_wronskian_init(flat_wronskian *w, const flat_roughness *roughness, slong dim,
                                slong degree, slong prec, flat_error *err)
{
    bool stationary = flat_kernel_traits(roughness->kernel, dim).stationary;
    *w = (flat_wronskian){roughness, dim, prec ? prec : PRECISION_BESIDE_RATIONALS,
                          prec == FLAT_RATIONAL};
    if (!flat_monomials_init(&w->monomials, stationary ? dim : 2 * dim, degree))
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit needs too many monomials of degree %ld",
                         degree);
    w->coefficients = flat_values_new(w->monomials.count);
    if (!expand_node(w->coefficients, w, roughness->root))
        return FLAT_UNDECIDED;
    if (!flat_wronskian_is_logarithmic(roughness, degree))
        return FLAT_OK;
    for (slong i = flat_monomials_start(&w->monomials, degree); i < w->monomials.count; i++)
        flat_value_set_fraction(w->coefficients + i, 0, 1);
    return flat_roughness_visit(roughness, add_logarithmic, w, w->prec);
}

void flat_wronskian_clear(flat_wronskian *w)
{
    flat_values_free(w->coefficients, w->monomials.count);
    flat_monomials_clear(&w->monomials);
    w->coefficients = nullptr;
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
void flat_wronskian_value(flat_value *res, const flat_wronskian *w, const int *a, const int *b)
{
    slong dim = w->dim;
    flat_value_set_fraction(res, 0, 1);
    for (slong i = 0; i < dim; i++)
        if ((a[i] + b[i]) % 2)
            return;
    int *g = flat_alloc(2 * dim, sizeof(int)), *k = g + dim;
    flat_value term;
    fmpz_t binomial;
    flat_value_init(&term);
    fmpz_init(binomial);
    do
    {
        for (slong i = 0; i < dim; i++)
            g[i] = (a[i] + b[i]) / 2 - k[i];
        const flat_value *coefficient = w->coefficients + flat_monomial_index(&w->monomials, g);
        if (flat_value_is_zero(coefficient))
            continue;
        fmpz *count = fmpq_numref(term.rational);
        flat_value_set_fraction(&term, 1, 1);
        for (slong i = 0; i < dim; i++)
        {
            fmpz_bin_uiui(binomial, 2 * (ulong) g[i], (ulong) (b[i] - k[i]));
            fmpz_mul(count, count, binomial);
            if ((b[i] - k[i]) % 2)
                fmpz_neg(count, count);
        }
        add_product(res, &term, coefficient, w->prec);
    } while (w->monomials.dim > dim && advance(k, a, b, dim));
    flint_free(g);
    flat_value_clear(&term);
    fmpz_clear(binomial);
}

void flat_wronskian_entry(arb_t res, const flat_wronskian *w, const int *a, const int *b)
{
    flat_value value;
    flat_value_init(&value);
    flat_wronskian_value(&value, w, a, b);
    arb_swap(res, flat_value_blur(&value, w->prec));
    flat_value_clear(&value);
}
