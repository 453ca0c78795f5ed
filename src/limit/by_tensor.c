/* On a grid, a product of kernels on separate coordinates is a Kronecker product: exponents add,
 * coefficients multiply. Rough factors need this, since their first rough term is singular there.
 */
#include <math.h>

#include "core/support.h"
#include "limit/routes.h"

static void mark_axes(bool *axes, const flat_node *node, slong dim)
{
    if (!node || !node->varies)
        return;
    if (node->type >= FLAT_RADIAL)
        for (slong k = 0; k < flat_leaf_dim(node, dim); k++)
            axes[flat_leaf_axis(node, k)] = true;
    else
    {
        mark_axes(axes, node->left, dim);
        mark_axes(axes, node->right, dim);
    }
}

static void list_factors(const flat_node **factors, slong *count, const flat_node *node)
{
    if (node->varies && node->type == FLAT_MUL)
    {
        list_factors(factors, count, node->left);
        list_factors(factors, count, node->right);
    }
    else
        factors[(*count)++] = node;
}

/* One side of the split. Its kernel borrows the nodes of the whole one. */
typedef struct
{
    flat_kernel kernel;
    flat_node *products; /* which join its factors */
    slong product_count;
    flat_sites sites;
    flat_limit limit;
} side;

static void add_factor(side *s, const flat_node *factor)
{
    const flat_node *before = s->kernel.root;
    if (before)
        s->products[s->product_count] = (flat_node){.type = FLAT_MUL,
                                                    .varies = before->varies || factor->varies,
                                                    .left = before,
                                                    .right = factor};
    s->kernel.root = before ? s->products + s->product_count++ : factor;
}

/* Puts the first varying factor, all that share a coordinate with it and the constants on side 0.
 */
static bool split_factors(side *sides, bool *axes, const flat_kernel *kernel, slong dim)
{
    const flat_node **factors = flat_alloc(kernel->count, sizeof(flat_node *));
    bool *own = flat_alloc(dim, sizeof(bool)), started = false;
    slong count = 0;
    list_factors(factors, &count, kernel->root);
    for (slong i = 0; i < count; i++)
    {
        if (!factors[i])
            continue;
        bool shares = !started || !factors[i]->varies;
        for (slong k = 0; k < dim; k++)
            own[k] = false;
        mark_axes(own, factors[i], dim);
        for (slong k = 0; k < dim; k++)
            shares |= own[k] && axes[k];
        if (!shares)
            continue;
        started |= factors[i]->varies;
        mark_axes(axes, factors[i], dim);
        add_factor(sides, factors[i]);
        factors[i] = nullptr;
        i = -1; /* the new coordinates may bring in a factor that was passed over */
    }
    for (slong i = 0; i < count; i++)
        if (factors[i])
            add_factor(sides + 1, factors[i]);
    flint_free(factors);
    flint_free(own);
    return sides[1].kernel.root;
}

/* The sites with all coordinates of the other side set to zero. */
static void project(side *s, const flat_points *sites, const bool *axes, bool first)
{
    flat_points shadow;
    flat_points_init(&shadow, sites->count, sites->dim);
    for (slong i = 0; i < sites->count * sites->dim; i++)
        if (axes[i % sites->dim] == first)
            fmpq_set(shadow.x + i, sites->x + i);
    flat_sites_init(&s->sites, &shadow);
    flat_points_clear(&shadow);
}

/* Gives each side weights whose products are the given ones, if there are such. */
static bool factor_weights(side *sides, const fmpq *weights, slong n)
{
    const slong *left = sides[0].sites.of_row, *right = sides[1].sites.of_row;
    fmpq *left_weights = sides[0].sites.copies, *right_weights = sides[1].sites.copies;
    bool factors = true;
    for (slong i = 0; i < n; i++)
    {
        if (right[i] == 0)
            fmpq_set(left_weights + left[i], weights + i);
        if (left[i] == 0)
            fmpq_div(right_weights + right[i], weights + i, weights);
    }
    fmpq_t product;
    fmpq_init(product);
    for (slong i = 0; i < n && factors; i++)
    {
        fmpq_mul(product, left_weights + left[i], right_weights + right[i]);
        factors = fmpq_equal(product, weights + i);
    }
    fmpq_clear(product);
    return factors;
}

static void multiply_limits(flat_limit *res, const side *sides, const flat_eigen_goal *goal)
{
    const flat_limit *a = &sides[0].limit, *b = &sides[1].limit;
    slong n = a->terms.n * b->terms.n, prec = goal->bits + 32;
    flat_limit_reset(res, n, goal->vectors);
    for (slong k = 0; k < n; k++)
    {
        slong i = k / b->terms.n, j = k % b->terms.n;
        arb_mul(res->terms.values + k, a->terms.values + i, b->terms.values + j, prec);
        fmpq_add(res->exponents + k, a->exponents + i, b->exponents + j);
        res->logs[k] = a->logs[i] + b->logs[j];
        for (slong row = 0; goal->vectors && row < n; row++)
            arb_mul(arb_mat_entry(res->terms.vectors, k, row),
                    arb_mat_entry(a->terms.vectors, i, sides[0].sites.of_row[row]),
                    arb_mat_entry(b->terms.vectors, j, sides[1].sites.of_row[row]), prec);
    }
    res->regularity = a->regularity == FLAT_SMOOTH   ? b->regularity
                      : b->regularity == FLAT_SMOOTH ? a->regularity
                                                     : FLINT_MIN(a->regularity, b->regularity);
    res->rate = fmin(a->rate, b->rate);
    res->assumed = a->assumed || b->assumed;
    res->checked = FLINT_MAX(a->checked, b->checked);
}

/* With no goal it only finds whether kernel, sites and weights split. */
static flat_status eigenvalues(flat_limit *res, const flat_expansion *e, const fmpq *weights,
                               const flat_eigen_goal *goal, flat_error *err)
{
    const flat_points *sites = e->sites;
    bool *axes = flat_alloc(sites->dim, sizeof(bool));
    side sides[2];
    for (int s = 0; s < 2; s++)
    {
        sides[s] = (side){.kernel = *e->kernel,
                          .products = flat_alloc(e->kernel->count, sizeof(flat_node))};
        sides[s].kernel.root = nullptr;
        sides[s].kernel.term_count = 0;
        flat_limit_init(&sides[s].limit);
    }
    bool splits = split_factors(sides, axes, e->kernel, sites->dim);
    for (int s = 0; s < 2 && splits; s++)
        project(sides + s, sites, axes, s == 0);
    flat_status status = FLAT_OK;
    if (!splits || sides[0].sites.points.count * sides[1].sites.points.count != sites->count ||
        (goal && !factor_weights(sides, weights, sites->count)))
        status = FLAT_FAIL(err, FLAT_DECLINED, "the kernel is no tensor product on these points");
    for (int s = 0; s < 2 && goal && status == FLAT_OK; s++)
        status = flat_limit_of_sites(
            &sides[s].limit, &sides[s].kernel, &sides[s].sites.points, sides[s].sites.copies,
            &(flat_eigen_goal){goal->bits + 2, goal->digits, goal->vectors}, err);
    if (goal && status == FLAT_OK)
    {
        multiply_limits(res, sides, goal);
        flat_limit_label(res, res->regularity, sites, nullptr);
    }
    for (int s = 0; s < 2; s++)
    {
        if (splits)
            flat_sites_clear(&sides[s].sites);
        flat_limit_clear(&sides[s].limit);
        flint_free(sides[s].products);
    }
    flint_free(axes);
    return status;
}

static flat_status plan(flat_expansion *e, flat_error *err)
{
    return eigenvalues(nullptr, e, nullptr, nullptr, err);
}

const flat_route flat_by_tensor = {"tensor",
                                   plan,
                                   eigenvalues,
                                   flat_list_by_eigenvalues,
                                   &flat_eigenvector_functions,
                                   &flat_eigenvector_functions,
                                   "fit on the limiting eigenvectors"};

/* Up to its first rough term, a rough product is served as any kernel is. */
static flat_status plan_rough(flat_expansion *e, flat_error *err)
{
    const flat_roughness *r = &e->roughness;
    bool passed =
        e->has_roughness && r->rough &&
        (!e->scope.noise_order || fmpq_cmp(e->scope.noise_order, r->order) >= !r->logarithmic);
    return passed ? plan(e, err) : FLAT_FAIL(err, FLAT_DECLINED, "the limit passes no rough group");
}

/* Away from the sites a rough factor shows in the rate, even if its axis has too few of them. */
static flat_status list_rough(flat_expansion *e, flat_error *err)
{
    flat_status status = flat_list_by_eigenvalues(e, err);
    for (slong k = 0; k < e->count; k++)
        e->groups[k].rough = true;
    e->rate = fmin(e->rate, flat_roughness_rate(&e->roughness, nullptr));
    return status;
}

const flat_route flat_by_rough_tensor = {"rough tensor",
                                         plan_rough,
                                         eigenvalues,
                                         list_rough,
                                         &flat_eigenvector_functions,
                                         &flat_eigenvector_functions,
                                         "tensor-product spline"};
