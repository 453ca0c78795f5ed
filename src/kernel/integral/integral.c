/* The integral over a box as a functional. */
#include "core/cancel.h"
#include "core/support.h"
#include "kernel/families/family.h"
#include "kernel/functional.h"
#include "kernel/integral/factor.h"

/* On several axes, a product rule beats the polar formulas up to this many nodes for each bit. */
static constexpr int CHEAP_NODES_PER_BIT = 8;

/* One term of what a row observes. */
typedef struct
{
    slong row;
    const fmpq *y;                  /* NULL for the integral itself */
    const flat_operator_term *term; /* NULL for a value */
} probe;

typedef struct
{
    probe *items;
    slong count;
} probes;

/* b may be NULL. */
static void add_probes(probes *res, const flat_functionals *b, slong row)
{
    const fmpq *y = b && b->kind->local ? flat_points_at(b->points, row) : nullptr;
    const flat_operator *op = y ? flat_operator_at(b, row) : nullptr;
    for (slong k = 0; k < (op ? op->count : 1); k++)
    {
        res->items = flat_grow(res->items, res->count, sizeof(probe));
        res->items[res->count++] = (probe){row, y, op ? op->terms + k : nullptr};
    }
}

static bool can_meet(const flat_functionals *a, const flat_functionals *b)
{
    return !b || b->kind->local || b->of == a->of;
}

static flat_region region_of(const flat_factor *f, const flat_points *box, const probe *p)
{
    return (flat_region){f, box, p->y, p->term ? p->term->exponents : nullptr};
}

/* The constant of a product, times the coefficient of a term. */
static void constant_of(flat_value *res, const flat_product *product, const probe *p, slong prec)
{
    flat_value coefficient;
    flat_value_init(&coefficient);
    flat_value_set_fraction(res, 1, 1);
    if (product->constant)
        flat_node_constant(res, product->constant, prec);
    if (p->term)
    {
        flat_formula_value(&coefficient, p->term->coefficient, p->y, prec);
        flat_value_mul(res, res, &coefficient, prec);
    }
    /* A derivative along an axis that nothing reads. */
    for (const flat_factor *f = product->factors; f < product->factors + product->count; f++)
        if (p->term && !f->kernel.root && p->term->exponents[f->axes[0]])
            flat_value_set_fraction(res, 0, 1);
    flat_value_clear(&coefficient);
}

static bool is_outside(const flat_region *r)
{
    const fmpq *y = r->y ? r->y + r->factor->axes[0] : nullptr;
    return y &&
           (fmpq_cmp(y, flat_region_end(r, 0, 0)) < 0 || fmpq_cmp(y, flat_region_end(r, 0, 1)) > 0);
}

/* Whether a leaf of the profile has a compact support that ends by this squared distance. */
static bool vanishes_from(const flat_node *node, const flat_value *square, slong prec)
{
    if (node->type == FLAT_MUL)
        return vanishes_from(node->left, square, prec) || vanishes_from(node->right, square, prec);
    flat_value scaled;
    flat_value_init(&scaled);
    flat_node_constant(&scaled, node->weights[0], prec);
    flat_value_mul(&scaled, &scaled, square, prec);
    flat_value_add(&scaled, &scaled, &(flat_value){true, {{-1, 1}}}, prec);
    bool vanishes = node->family->compact_degree &&
                    (flat_value_is_zero(&scaled) || flat_value_sign(&scaled) > 0);
    flat_value_clear(&scaled);
    return vanishes;
}

/* No quadrature could prove the zero of a support that touches the box from outside. */
static bool misses_box(const flat_region *r, const fmpq_t eps, slong prec)
{
    flat_value *square = flat_values_new(3), *gap = square + 1, *term = square + 2;
    for (slong k = 0; k < r->factor->dim; k++)
        for (int upper = 0; upper < 2; upper++)
        {
            flat_region_offset(gap->rational, r, k, upper);
            if (fmpq_sgn(gap->rational) != (upper ? -1 : 1))
                continue;
            fmpq_mul(gap->rational, gap->rational, eps);
            fmpq_mul(gap->rational, gap->rational, gap->rational);
            flat_factor_stretch(term, r->factor, k, prec);
            flat_value_mul(term, term, gap, prec);
            flat_value_add(square, square, term, prec);
        }
    bool misses = vanishes_from(r->factor->profile.root, square, prec);
    flat_values_free(square, 3);
    return misses;
}

/* By the first way that applies. p is NULL if the factor has no profile. */
static bool integrate_factor(flat_value *res, flat_cubature *q, flat_continuation *c,
                             flat_profile *p, const flat_region *r, const fmpq_t eps)
{
    arb_ptr ball = flat_value_blur(res, q->prec);
    slong dim = r->factor->dim;
    if (flat_region_order(r))
        return flat_faces_integrate(ball, q, r, eps);
    if (p && r->y && misses_box(r, eps, q->prec))
    {
        arb_zero(ball);
        return true;
    }
    if (flat_gaussian_integrate(ball, r, eps, q->prec) || flat_mirror_integrate(ball, q, r, eps) ||
        flat_roots_integrate(ball, q, r, eps) ||
        (dim > 2 && flat_mixture_integrate(ball, r, eps, q->prec)))
        return true;
    if (!p || dim > FLAT_MOST_RADIAL_AXES)
        return flat_pieces_integrate(ball, q, c, r, FLAT_MOST_NODES);
    /* From outside, the moments would cancel, and lose the zeros of a compact support. */
    if (!p->powers && (dim > 1 || is_outside(r)) &&
        flat_pieces_integrate(ball, q, c, r, (double) (CHEAP_NODES_PER_BIT * q->prec)))
        return true;
    return flat_profile_integrate(res, p, r, eps);
}

/* Multiplies the entry for each probe by the factor's integral. */
static flat_status multiply_by(arb_ptr res, flat_cubature *q, const flat_factor *f,
                               const flat_points *box, probes all, const fmpq_t eps)
{
    flat_continuation c;
    flat_profile p;
    flat_value value;
    flat_value_init(&value);
    if (f->kernel.root)
        flat_continuation_init(&c, &f->kernel, box->dim, eps, q->prec);
    if (f->profile.root)
        flat_profile_init(&p, q, f);
    flat_status status = FLAT_OK;
    for (slong j = 0; j < all.count && status == FLAT_OK; j++)
    {
        if (arb_is_zero(res + j))
            continue;
        flat_region r = region_of(f, box, all.items + j);
        if (flat_cancelled())
            status = FLAT_CANCELLED;
        else if (!f->kernel.root)
            flat_region_volume(&value, &r, 0);
        else if (!integrate_factor(&value, q, &c, f->profile.root ? &p : nullptr, &r, eps))
            status = q->status;
        arb_mul(res + j, res + j, flat_value_blur(&value, q->prec), q->prec);
    }
    if (f->kernel.root)
        flat_continuation_clear(&c);
    if (f->profile.root)
        flat_profile_clear(&p);
    flat_value_clear(&value);
    return status;
}

static flat_status check_finite(const flat_kernel *kernel, const flat_points *points,
                                const fmpq_t eps, slong prec, flat_error *err)
{
    arb_mat_t values;
    arb_mat_init(values, points->count, 1);
    flat_status status = flat_kernel_diagonal(values, kernel, points, eps, nullptr, prec, err);
    arb_mat_clear(values);
    return status;
}

/* The message for a cubature's status. */
static flat_status explain(flat_status status, const char *what, slong prec, flat_error *err)
{
    if (status == FLAT_INPUT)
        return FLAT_FAIL(err, status,
                         "the %s could not be bounded in some part of the box, where it leaves its "
                         "domain, reaches the end of it, or reads 0/0",
                         what);
    if (status == FLAT_LIMIT)
        return FLAT_FAIL(
            err, status,
            "the integral of the %s at %ld bits is beyond the limits of the "
            "quadrature; it needs fewer digits, fewer kinks, waves and singular points, or "
            "factors on separate axes",
            what, prec);
    return status;
}

/* Adds the integral for each probe to the entry of its row. */
static flat_status add_integrals(arb_ptr res, flat_cubature *q, const flat_kernel *kernel,
                                 const flat_points *box, probes all, const fmpq_t eps)
{
    flat_status status = FLAT_OK;
    flat_separation s;
    flat_value constant;
    flat_value_init(&constant);
    arb_ptr terms = flat_balls_new(all.count);
    flat_separation_init(&s, kernel, box->dim);
    for (const flat_product *p = s.products; status == FLAT_OK && p < s.products + s.count; p++)
    {
        for (slong j = 0; j < all.count; j++)
        {
            constant_of(&constant, p, all.items + j, q->prec);
            flat_value_get_ball(terms + j, &constant, q->prec);
        }
        for (slong k = 0; status == FLAT_OK && k < p->count; k++)
            status = multiply_by(terms, q, p->factors + k, box, all, eps);
        for (slong j = 0; j < all.count; j++)
            arb_add(res + all.items[j].row, res + all.items[j].row, terms + j, q->prec);
    }
    flat_separation_clear(&s);
    flat_balls_free(terms, all.count);
    flat_value_clear(&constant);
    return status;
}

bool flat_kernel_integrate(arb_t res, flat_cubature *q, const flat_kernel *kernel,
                           const flat_points *box, const fmpq *y, const fmpq_t eps)
{
    arb_zero(res);
    q->status = check_finite(kernel, box, eps, q->prec, nullptr);
    if (q->status == FLAT_OK)
        q->status = add_integrals(res, q, kernel, box, (probes){&(probe){0, y}, 1}, eps);
    return q->status == FLAT_OK;
}

/* res has a row for the integral, or a column if it is the second of the two. */
static flat_status kernel_integrals(arb_mat_t res, const flat_kernel *kernel,
                                    const flat_functionals *first, const flat_functionals *second,
                                    const fmpq_t eps, arb_srcptr factor, slong prec,
                                    flat_error *err)
{
    bool row = first->kind == &flat_integrals;
    const flat_functionals *a = row ? first : second, *b = row ? second : first;
    if (!can_meet(a, b))
        return FLAT_FAIL(err, FLAT_INPUT, "two different integrals have no covariance here");
    slong count = b ? b->points->count : 1;
    flat_status status = check_finite(kernel, &a->of->box, eps, prec, err);
    if (status == FLAT_OK && b)
        status = check_finite(kernel, b->points, eps, prec, err);
    if (status == FLAT_OK && b)
        status = flat_functionals_check(b, prec, err);
    if (status != FLAT_OK || arb_mat_is_empty(res))
        return status;
    probes all = {nullptr};
    flat_cubature q;
    arb_ptr sums = flat_balls_new(count);
    for (slong j = 0; j < count; j++)
        add_probes(&all, b, j);
    flat_cubature_init(&q, prec);
    status = add_integrals(sums, &q, kernel, &a->of->box, all, eps);
    for (slong j = 0; j < count; j++)
    {
        if (factor)
            arb_mul(sums + j, sums + j, factor, q.prec);
        arb_swap(row ? arb_mat_entry(res, 0, j) : arb_mat_entry(res, j, 0), sums + j);
    }
    flat_cubature_clear(&q);
    flint_free(all.items);
    flat_balls_free(sums, count);
    /* The mean may be within reach where the variance is not. */
    if (status != FLAT_LIMIT || b)
        return explain(status, "kernel", prec, err);
    arb_indeterminate(arb_mat_entry(res, 0, 0));
    return FLAT_OK;
}

/* It is not finite if the formula is not at the box's ends. FLAT_INPUT: nor inside. */
static flat_status formula_integral(flat_value *value, const flat_node *formula,
                                    const flat_functionals *a, slong prec, flat_error *err)
{
    const flat_operator *op = a->of;
    arb_ptr res = flat_value_blur(value, prec);
    flat_value end;
    flat_value_init(&end);
    bool finite = true;
    for (int upper = 0; upper < 2; upper++)
    {
        flat_formula_value(&end, formula, flat_points_at(&op->box, upper), prec);
        finite &= flat_value_is_finite(&end);
    }
    flat_value_clear(&end);
    arb_indeterminate(res);
    if (!finite)
        return FLAT_OK;
    flat_factor whole = {.axes = flat_alloc(op->dim, sizeof(slong))};
    for (; whole.dim < op->dim; whole.dim++)
        whole.axes[whole.dim] = whole.dim;
    flat_program program;
    flat_continuation c;
    flat_cubature q;
    flat_cubature_init(&q, prec);
    flat_program_init_formula(&program, formula, op->dim);
    flat_continuation_take(&c, program, nullptr, &(fmpq){1, 1}, q.prec);
    /* With a site at its corner, the box is one piece. */
    flat_pieces_integrate(res, &q, &c, &(flat_region){&whole, &op->box, op->box.x},
                          FLAT_MOST_NODES);
    flat_continuation_clear(&c);
    flat_cubature_clear(&q);
    flint_free(whole.axes);
    return explain(q.status, "formula", prec, err);
}

static void expand_factor(flat_series *res, const flat_pair_expander *e, const flat_region *r,
                          flat_series_context *context)
{
    if (flat_region_order(r))
        flat_faces_expand(res, e, r, context);
    else if (r->factor->profile.root)
        flat_profile_expand(res, e, r, context);
    else if (r->factor->kernel.root)
        flat_pieces_expand(res, r, nullptr, context);
    else
    {
        flat_value length;
        flat_value_init(&length);
        flat_region_volume(&length, r, 0);
        flat_series_monomial(res, &length, 0, context);
        flat_value_clear(&length);
    }
}

static void series_integral(flat_series *res, const flat_pair_expander *e,
                            const flat_functionals *a, slong i, const flat_functionals *b, slong j,
                            flat_series_context *context)
{
    if (a->kind != &flat_integrals)
    {
        series_integral(res, e, b, j, a, i, context);
        return;
    }
    flat_separation s;
    flat_series *sum = flat_series_new(3, context), *term = sum + 1, *factor = sum + 2;
    flat_value constant;
    flat_value_init(&constant);
    flat_separation_init(&s, e->kernel, e->dim);
    probes all = {nullptr};
    add_probes(&all, b, j);
    context->failed |= !can_meet(a, b);
    for (const flat_product *p = s.products; p < s.products + s.count; p++)
        for (const probe *at = all.items; at && at < all.items + all.count; at++)
        {
            constant_of(&constant, p, at, context->prec);
            if (flat_value_is_zero(&constant))
                continue;
            flat_series_monomial(term, &constant, 0, context);
            for (slong k = 0; k < p->count && !context->failed && !context->too_short; k++)
            {
                flat_region r = region_of(p->factors + k, &a->of->box, at);
                expand_factor(factor, e, &r, context);
                flat_series_mul(term, term, factor, context);
            }
            flat_series_add(sum, sum, term, context);
        }
    flint_free(all.items);
    flat_series_set(res, sum, context);
    flat_separation_clear(&s);
    flat_value_clear(&constant);
    flat_series_free(sum, 3);
}

static void monomial_integral(flat_value *res, const int *exponents, const flat_functionals *a,
                              slong, slong prec)
{
    fmpq *ends = flat_rationals_new(2);
    flat_value_set_fraction(res, 1, 1);
    for (slong k = 0; k < a->of->dim; k++)
    {
        for (int upper = 0; upper < 2; upper++)
            fmpq_pow_si(ends + upper, flat_points_at(&a->of->box, upper) + k, exponents[k] + 1);
        fmpq_sub(ends, ends + 1, ends);
        fmpq_mul(res->rational, res->rational, ends);
        flat_value_scale(res, res, 1, exponents[k] + 1, prec);
    }
    flat_rationals_free(ends, 2);
}

const flat_functional_kind flat_integrals = {
    kernel_integrals, series_integral, monomial_integral, formula_integral,
    .no_variance = "The variance was not found, since the kernel's double integral is beyond the "
                   "limits of the quadrature. The usual causes are many digits, a kink or singular "
                   "point away from x = y, and a factor on several axes that is not stationary."};
