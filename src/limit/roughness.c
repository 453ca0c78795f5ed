#include "limit/roughness.h"

#include <math.h>

#include "core/support.h"
#include "kernel/pair_series.h"

/* A coefficient is taken to be zero only if it cannot be told from zero at this precision. */
static constexpr int ZERO_PRECISION = 2048;
static constexpr int LEAST_CHECKED_ORDER = 100;
static constexpr int MOST_SHIFT = 1000000;

/* The first term from `start` on that is no even power and cannot be taken as zero, or NULL. */
static const flat_term *next_rough(const flat_series *series, const flat_term *start, bool *assumed)
{
    for (const flat_term *term = start; term < series->terms + series->count; term++)
    {
        if (flat_term_is_smooth(term))
            continue;
        if (!flat_value_is_negligible(&term->coefficient, ZERO_PRECISION))
            return term;
        *assumed = true;
    }
    return nullptr;
}

/* A rough term of a leaf, whose order the linear factors around it raise by `shift`. */
static void take_rough_term(flat_roughness *p, const flat_term *term, slong shift)
{
    fmpq_t order;
    fmpq_init(order);
    fmpq_add_si(order, term->degree, shift);
    int place = p->rough ? fmpq_cmp(order, p->order) : -1;
    if (!p->rough)
        fmpq_add_si(p->next_order, order, 2);
    else if (place != 0 && fmpq_cmp(place < 0 ? p->order : order, p->next_order) < 0)
        fmpq_set(p->next_order, place < 0 ? p->order : order);
    if (place <= 0)
        p->opaque = shift > 0 || (place == 0 && p->opaque);
    if (place < 0)
    {
        p->rough = true;
        p->logarithmic = term->logs > 0;
        fmpq_set(p->order, order);
    }
    fmpq_clear(order);
}

static bool is_covered(const flat_term *term)
{
    bool even = fmpz_is_one(fmpq_denref(term->degree)) && fmpz_is_even(fmpq_numref(term->degree));
    return fmpq_sgn(term->degree) > 0 && term->logs == even && flat_value_sign(&term->coefficient);
}

static flat_status read_leaf(flat_roughness *p, const flat_node *leaf, slong shift, slong reach,
                             flat_error *err)
{
    flat_series_context context = {.order = 8, .prec = ZERO_PRECISION, .may_assume = true};
    flat_series series;
    const flat_term *term = nullptr;
    bool expanded, unused;
    if (flat_leaf_rough_reach(leaf))
        context.order = reach = flat_leaf_rough_reach(leaf);
    flat_series_init(&series, &context);
    while ((expanded = flat_node_expand(&series, leaf->left, true, &context)))
    {
        term = next_rough(&series, series.terms, &p->assumptions.coefficient);
        if (term || series.parity == FLAT_EVEN || context.order >= reach)
            break;
        context.order = FLINT_MIN(4 * context.order, reach);
    }
    p->assumptions.coefficient |= context.assumed;
    flat_status status = FLAT_OK;
    if (!expanded || (term && !is_covered(term)))
        status = FLAT_FAIL(err, FLAT_DECLINED,
                           "near 0 the kernel is not an even power series followed by t^s or by "
                           "t^(2m) log t");
    else if (term)
    {
        const flat_term *next = next_rough(&series, term + 1, &unused);
        take_rough_term(p, term, shift);
        if (next && !fmpq_equal(next->degree, term->degree))
            take_rough_term(p, next, shift);
    }
    else if (series.parity != FLAT_EVEN)
        p->assumptions.smooth_below = reach;
    flat_series_clear(&series);
    return status;
}

/* The power of eps that the linear factors of a kernel give it. */
static slong linear_order(const flat_node *node)
{
    if (!node->varies || node->type >= FLAT_RADIAL)
        return node->type == FLAT_LINEAR ? 2 : 0;
    slong left = linear_order(node->left), right = linear_order(node->right);
    if (node->type == FLAT_POW)
        return FLINT_MIN(left * fmpz_get_si(fmpq_numref(node->right->number)), MOST_SHIFT);
    return node->type == FLAT_MUL ? left + right : FLINT_MIN(left, right);
}

static flat_status read_node(flat_roughness *p, const flat_node *node, slong shift, slong reach,
                             flat_error *err)
{
    if (!node->varies || node->type == FLAT_LINEAR)
        return FLAT_OK;
    if (node->type == FLAT_RADIAL)
        return read_leaf(p, node, shift, reach, err);
    if (node->type == FLAT_POW)
        return fmpq_is_zero(node->right->number)
                   ? FLAT_OK
                   : read_node(p, node->left, shift + linear_order(node) - linear_order(node->left),
                               reach, err);
    bool product = node->type == FLAT_MUL;
    flat_status status =
        read_node(p, node->left, shift + (product ? linear_order(node->right) : 0), reach, err);
    return status == FLAT_OK
               ? read_node(p, node->right, shift + (product ? linear_order(node->left) : 0), reach,
                           err)
               : status;
}

/* Degree j comes before the rough part if 2j < s, and with it if that has a known logarithm. */
static void set_regularity(flat_roughness *p)
{
    p->logarithmic &= !p->opaque;
    p->regularity = p->rough ? FLINT_MAX((slong) (fmpq_get_d(p->order) / 2) - 1, 0) : WORD_MAX;
    while (p->rough && fmpq_cmp_si(p->order, 2 * p->regularity) >= !p->logarithmic)
        p->regularity++;
}

static flat_status read_root(flat_roughness *p, const flat_node *root, slong reach, flat_error *err)
{
    p->root = root;
    p->rough = p->opaque = p->logarithmic = false;
    p->assumptions = (flat_assumptions){};
    flat_status status = read_node(p, root, 0, reach, err);
    set_regularity(p);
    return status;
}

/* One direction proves it. An unlucky one only sends the limit a slower way. */
static bool has_rough_part(const flat_roughness *p, slong dim)
{
    bool proved = false;
    fmpq *direction = flat_rationals_new(dim);
    arb_t strength;
    arb_init(strength);
    for (slong k = 0; k < dim; k++)
        fmpq_set_si(direction + k, 97, 101 + 37 * (ulong) k);
    for (slong prec = 128; !proved && prec <= ZERO_PRECISION; prec *= 16)
        proved = flat_roughness_strength(strength, p, direction, dim, prec) == FLAT_OK &&
                 arb_is_nonzero(strength);
    arb_clear(strength);
    flat_rationals_free(direction, dim);
    return proved;
}

flat_status flat_roughness_init(flat_roughness *p, const flat_kernel *kernel, slong dim,
                                slong degree, flat_error *err)
{
    flat_traits traits = flat_kernel_traits(kernel, dim);
    slong reach = FLINT_MAX(2 * degree + 3, LEAST_CHECKED_ORDER);
    *p = (flat_roughness){.kernel = kernel,
                          .regularity = WORD_MAX,
                          .unit = {FLAT_NUMBER, .number = {{1, 1}}},
                          .unit_weight = &p->unit};
    p->whole = (flat_node){FLAT_RADIAL, .varies = true, .left = kernel->root,
                           .weights = &p->unit_weight, .weight_count = 1};
    fmpq_init(p->order);
    fmpq_init(p->next_order);
    if (traits.composed)
        return FLAT_FAIL(err, FLAT_DECLINED, "the kernel is not made of radial and linear terms");
    flat_status status = read_root(p, kernel->root, reach, err);
    if (status != FLAT_OK || !p->rough || p->opaque || kernel->root->type == FLAT_RADIAL ||
        has_rough_part(p, dim))
        return status;
    if (traits.isotropic && read_root(p, &p->whole, reach, nullptr) == FLAT_OK)
        return FLAT_OK;
    status = read_root(p, kernel->root, reach, err);
    p->opaque = true;
    set_regularity(p);
    return status;
}

void flat_roughness_clear(flat_roughness *p)
{
    fmpq_clear(p->order);
    fmpq_clear(p->next_order);
}

double flat_roughness_rate(const flat_roughness *p, const fmpq *exponent)
{
    if (!p->rough)
        return 2;
    if (exponent && fmpq_cmp(exponent, p->order) < 0)
        return fmin(2, flat_rational_gap(p->order, exponent));
    const fmpq below = {2 * p->regularity - 2, 1}, above = {2 * p->regularity, 1};
    return fmin(fmin(flat_rational_gap(p->order, &below), flat_rational_gap(&above, p->order)),
                flat_rational_gap(p->next_order, p->order));
}

bool flat_roughness_expand(flat_series *res, const flat_roughness *p, const flat_node *leaf,
                           slong order, slong prec)
{
    flat_series_context context = {
        .order = order,
        .prec = p->assumptions.coefficient ? FLINT_MAX(prec, ZERO_PRECISION) : prec,
        .may_assume = p->assumptions.coefficient};
    flat_series_init(res, &context);
    return flat_node_expand(res, leaf->left, true, &context);
}

typedef struct
{
    const flat_roughness *p;
    flat_rough_visitor visit;
    void *context;
    slong prec;
    flat_status status;
} walk;

/* A leaf's constant term, or its term of the rough order. */
static void leaf_coefficient(arb_t res, walk *w, const flat_node *leaf, bool rough)
{
    flat_series series;
    arb_zero(res);
    if (!flat_roughness_expand(&series, w->p, leaf, rough ? 2 * w->p->regularity : 1, w->prec))
        w->status = FLAT_UNDECIDED;
    for (const flat_term *term = series.terms; term < series.terms + series.count; term++)
        if (rough ? fmpq_equal(term->degree, w->p->order) && term->logs == w->p->logarithmic
                  : fmpq_is_zero(term->degree) && !term->logs)
            flat_value_get_ball(res, &term->coefficient, w->prec);
    flat_series_clear(&series);
}

static void value_at_origin(flat_value *res, walk *w, const flat_node *node)
{
    flat_value right;
    flat_value_init(&right);
    if (node->type == FLAT_LINEAR)
        flat_value_set_fraction(res, 0, 1);
    else if (node->type == FLAT_RADIAL)
        leaf_coefficient(flat_value_blur(res, w->prec), w, node, false);
    else if (!node->varies)
        flat_node_constant(res, node, w->prec);
    else
    {
        value_at_origin(res, w, node->left);
        value_at_origin(&right, w, node->right);
        flat_operate(res, node->type, node->function, res, &right, w->prec);
    }
    flat_value_clear(&right);
}

/* `slope` is the derivative of the kernel at the origin with respect to this node. */
static void descend(walk *w, const flat_node *node, const arb_t slope)
{
    if (!node->varies || node->type == FLAT_LINEAR || w->status != FLAT_OK)
        return;
    flat_value other;
    flat_value_init(&other);
    if (node->type == FLAT_RADIAL)
    {
        leaf_coefficient(other.ball, w, node, true);
        arb_mul(other.ball, other.ball, slope, w->prec);
        if (w->status == FLAT_OK && !arb_is_zero(other.ball))
            w->status = w->visit(w->context, node, other.ball);
    }
    for (int side = 0; node->type != FLAT_RADIAL && side < 2; side++)
    {
        const flat_node *operand = side ? node->right : node->left;
        if (!operand->varies)
            continue;
        flat_value_set_fraction(&other, 1, 1);
        if (node->type != FLAT_ADD)
            value_at_origin(&other, w, side || node->type == FLAT_POW ? node->left : node->right);
        arb_ptr factor = flat_value_blur(&other, w->prec);
        if (node->type == FLAT_POW)
        {
            ulong power = fmpz_get_ui(fmpq_numref(node->right->number));
            arb_pow_ui(factor, factor, power ? power - 1 : 0, w->prec);
            arb_mul_ui(factor, factor, power, w->prec);
        }
        arb_mul(factor, factor, slope, w->prec);
        descend(w, operand, factor);
    }
    flat_value_clear(&other);
}

flat_status flat_roughness_visit(const flat_roughness *p, flat_rough_visitor visit, void *context,
                                 slong prec)
{
    walk w = {p, visit, context, prec, FLAT_OK};
    arb_t one;
    arb_init(one);
    arb_one(one);
    descend(&w, p->root, one);
    arb_clear(one);
    return w.status;
}

typedef struct
{
    arb_ptr sum;
    const flat_roughness *p;
    const fmpq *direction;
    slong dim, prec;
} strength_job;

static flat_status add_strength(void *context, const flat_node *leaf, const arb_t coefficient)
{
    const strength_job *job = context;
    fmpq *origin = flat_rationals_new(job->dim + 1), *half = origin + job->dim;
    flat_value square;
    flat_value_init(&square);
    fmpq_div_2exp(half, job->p->order, 1);
    flat_leaf_argument(&square, leaf, job->dim, job->direction, origin, job->prec);
    flat_value_pow_rational(&square, &square, half, job->prec);
    arb_addmul(job->sum, coefficient, flat_value_blur(&square, job->prec), job->prec);
    flat_value_clear(&square);
    flat_rationals_free(origin, job->dim + 1);
    return FLAT_OK;
}

flat_status flat_roughness_strength(arb_t res, const flat_roughness *p, const fmpq *direction,
                                    slong dim, slong prec)
{
    arb_zero(res);
    return flat_roughness_visit(p, add_strength, &(strength_job){res, p, direction, dim, prec},
                                prec);
}

typedef struct
{
    arb_mat_struct *res;
    const char *formula;
    const flat_functionals *a, *b;
    slong prec;
    flat_error *err;
} matrix_job;

static flat_status add_rough_matrix(void *context, const flat_node *leaf, const arb_t coefficient)
{
    const matrix_job *job = context;
    flat_kernel *kernel = flat_kernel_like_leaf(leaf, job->formula);
    const fmpq one = {1, 1};
    arb_mat_t part;
    arb_mat_init(part, arb_mat_nrows(job->res), arb_mat_ncols(job->res));
    flat_status status =
        job->a->kind->kernel(part, kernel, job->a, job->b, &one, coefficient, job->prec, job->err);
    arb_mat_add(job->res, job->res, part, job->prec);
    arb_mat_clear(part);
    flat_kernel_free(kernel);
    return status;
}

flat_status flat_roughness_matrix(arb_mat_t res, const flat_roughness *p, const flat_functionals *a,
                                  const flat_functionals *b, slong prec, flat_error *err)
{
    char *order = fmpq_get_str(nullptr, 10, p->order);
    char *formula = flat_format("r^(%s)%s", order, p->logarithmic ? "*log(r)" : "");
    arb_mat_zero(res);
    flat_status status = flat_roughness_visit(
        p, add_rough_matrix, &(matrix_job){res, formula, a, b, prec, err}, prec + 16);
    flint_free(order);
    flint_free(formula);
    return status;
}
