/* The region is cut where some x_k = y_k, and each piece is mapped from the unit cube so that the
 * cut is the face t_k = 0. */
#include <math.h>

#include "core/cancel.h"
#include "core/support.h"
#include "kernel/integral/factor.h"

/* Of an exact rule for a series. */
static constexpr int MOST_EXPANSIONS = 20000;

/* Along an axis, x = X + X_RATE t + SLIDE s (1 - t) and y likewise. The measure is WEIGHT dt, or in
 * a double integral WEIGHT (1 - t) dt ds. */
enum
{
    X,
    Y,
    X_RATE,
    Y_RATE,
    SLIDE,
    WEIGHT,
    NUMBERS
};

typedef struct
{
    const flat_region *r;
    slong dim, variables; /* all t, and then all s if the kernel needs them */
    fmpq *numbers;        /* by axis */
    arb_ptr balls;        /* the same */
    flat_continuation *c;
    slong sector; /* in polar form, the axis whose t is largest */
} piece;

static bool is_held(const flat_region *r, slong k)
{
    return fmpq_equal(flat_region_end(r, k, 0), flat_region_end(r, k, 1));
}

static piece start(const flat_region *r, flat_continuation *c)
{
    slong dim = r->factor->dim, variables = r->y || r->factor->stationary ? dim : 2 * dim;
    for (slong k = 0; k < dim; k++)
        variables -= is_held(r, k);
    return (piece){
        r, dim, variables, flat_rationals_new(dim * NUMBERS), flat_balls_new(dim * NUMBERS), c};
}

static void stop(piece *p)
{
    flat_rationals_free(p->numbers, p->dim * NUMBERS);
    flat_balls_free(p->balls, p->dim * NUMBERS);
}

/* The part of axis k where x is below y, or above. False if it is empty, or if symmetry lets the
 * other part count twice. */
static bool map_axis(fmpq *n, const piece *p, slong k, bool below)
{
    const fmpq *near = flat_region_end(p->r, k, below), *far = flat_region_end(p->r, k, !below);
    for (int i = 0; i < NUMBERS; i++)
        fmpq_zero(n + i);
    if (p->r->y)
    {
        int sign = below ? -1 : 1;
        fmpq_set(n + Y, p->r->y + p->r->factor->axes[k]);
        if (is_held(p->r, k))
        {
            fmpq_set(n + X, near);
            fmpq_one(n + WEIGHT);
            return below == (fmpq_cmp(near, n + Y) < 0);
        }
        fmpq_set(n + X, fmpq_cmp(near, n + Y) * sign > 0 ? near : n + Y);
        fmpq_sub(n + X_RATE, far, n + X);
        fmpq_abs(n + WEIGHT, n + X_RATE);
        return fmpq_sgn(n + X_RATE) == sign;
    }
    bool mirrored = k == 0 || p->r->factor->stationary;
    fmpq_set(n + X, flat_region_end(p->r, k, 0));
    fmpq_set(n + Y, n + X);
    fmpq *side = n + (below ? Y_RATE : X_RATE);
    fmpq_sub(side, flat_region_end(p->r, k, 1), n + X);
    if (!p->r->factor->stationary)
        fmpq_set(n + SLIDE, side);
    fmpq_mul(n + WEIGHT, side, side);
    fmpq_mul_2exp(n + WEIGHT, n + WEIGHT, mirrored);
    return !(mirrored && below);
}

/* Bit k of `sides` is set where x_k < y_k. */
static bool choose_piece(piece *p, slong sides, slong prec)
{
    for (slong k = 0; k < p->dim; k++)
    {
        if (!map_axis(p->numbers + k * NUMBERS, p, k, sides >> k & 1))
            return false;
        p->c->signs[p->r->factor->axes[k]] = sides >> k & 1 ? -1 : 1;
    }
    for (slong i = 0; i < p->dim * NUMBERS; i++)
        arb_set_fmpq(p->balls + i, p->numbers + i, prec);
    return true;
}

static bool integrand(acb_t res, acb_srcptr t, void *data, flat_pass pass, slong prec)
{
    const piece *p = data;
    acb_t weight, rest;
    acb_init(weight);
    acb_init(rest);
    acb_one(weight);
    for (slong k = 0, next = 0; k < p->dim; k++)
    {
        acb_srcptr own = is_held(p->r, k) ? t : t + next++;
        slong axis = p->r->factor->axes[k];
        arb_srcptr n = p->balls + k * NUMBERS;
        acb_ptr x = p->c->x + axis, y = p->c->y + axis, gap = p->c->gap + axis;
        acb_one(rest);
        acb_sub(rest, rest, own, prec);
        acb_mul_arb(weight, weight, n + WEIGHT, prec);
        if (!p->r->y)
            acb_mul(weight, weight, rest, prec);
        acb_mul_arb(x, own, n + X_RATE, prec);
        acb_mul_arb(y, own, n + Y_RATE, prec);
        acb_set_arb(gap, n + X);
        if (fmpq_equal(p->numbers + k * NUMBERS + X, p->numbers + k * NUMBERS + Y))
            acb_zero(gap);
        else
            acb_sub_arb(gap, gap, n + Y, prec);
        acb_add(gap, gap, x, prec);
        acb_sub(gap, gap, y, prec);
        if (p->variables > p->dim)
            acb_mul(rest, rest, t + p->dim + k, prec);
        acb_mul_arb(rest, rest, n + SLIDE, prec);
        for (int side = 0; side < 2; side++)
        {
            acb_add(side ? y : x, side ? y : x, rest, prec);
            acb_add_arb(side ? y : x, side ? y : x, n + (side ? Y : X), prec);
        }
    }
    bool analytic = flat_continuation_run(res, p->c, pass, prec);
    acb_mul(res, res, weight, prec);
    acb_clear(weight);
    acb_clear(rest);
    return analytic;
}

/* In a sector, its own t is the reach, and each other t is that times a variable. */
static bool polar_integrand(acb_t res, acb_srcptr t, void *data, flat_pass pass, slong prec)
{
    const piece *p = data;
    acb_ptr plain = _acb_vec_init(p->variables);
    _acb_vec_set(plain, t, p->variables);
    acb_set(p->c->reach, t + p->sector);
    for (slong k = 0; k < p->dim; k++)
    {
        acb_ptr direction = p->c->direction + p->r->factor->axes[k];
        acb_set_arb(direction, p->balls + k * NUMBERS + X_RATE);
        acb_sub_arb(direction, direction, p->balls + k * NUMBERS + Y_RATE, prec);
        if (k == p->sector)
            continue;
        acb_mul(direction, direction, t + k, prec);
        acb_mul(plain + k, t + k, p->c->reach, prec);
    }
    p->c->polar = true;
    bool analytic = integrand(res, plain, data, pass, prec);
    p->c->polar = false;
    for (slong k = 1; k < p->dim; k++)
        acb_mul(res, res, p->c->reach, prec);
    _acb_vec_clear(plain, p->variables);
    return analytic;
}

/* Whether x = y at the piece's first corner, and the kernel is rough there. */
static bool has_cone(piece *p, slong prec)
{
    for (slong k = 0; k < p->dim; k++)
        if (p->dim == 1 || is_held(p->r, k) ||
            !fmpq_equal(p->numbers + k * NUMBERS + X, p->numbers + k * NUMBERS + Y))
            return false;
    acb_ptr t = _acb_vec_init(p->variables + 1), value = t + p->variables;
    for (slong k = 0; k < p->variables; k++)
    {
        acb_set_d(t + k, k < p->dim ? 0 : 0.4);
        mag_set_ui_2exp_si(arb_radref(acb_realref(t + k)), 1, -prec / 2);
    }
    bool smooth = integrand(value, t, p, FLAT_ON_CELL, prec) && acb_is_finite(value);
    _acb_vec_clear(t, p->variables + 1);
    return !smooth;
}

static void add_piece(arb_t res, flat_cubature *q, piece *p, double most_nodes)
{
    slong sectors = has_cone(p, q->prec) ? p->dim : 1;
    arb_t part;
    arb_init(part);
    for (p->sector = 0; q->status == FLAT_OK && p->sector < sectors; p->sector++)
        if (flat_integrate(part, q, sectors > 1 ? polar_integrand : integrand, p, p->variables,
                           most_nodes / (double) sectors))
            arb_add(res, res, part, q->prec);
    arb_clear(part);
}

bool flat_pieces_integrate(arb_t res, flat_cubature *q, flat_continuation *c, const flat_region *r,
                           double most_nodes)
{
    piece p = start(r, c);
    arb_zero(res);
    c->y_rests = r->y;
    q->status = p.variables > FLAT_MOST_VARIABLES ? FLAT_LIMIT : FLAT_OK;
    for (slong sides = 0; q->status == FLAT_OK && sides < WORD(1) << p.dim; sides++)
        if (choose_piece(&p, sides, q->prec))
            add_piece(res, q, &p, ldexp(most_nodes, 1 - (int) p.dim));
    stop(&p);
    return q->status == FLAT_OK;
}

/* Whether the piece has a holomorphic H(x, y) around the origin with k = H there. The coefficient
 * of eps^n is then a polynomial of degree n. */
static bool is_holomorphic(const piece *p)
{
    flat_continuation *c = p->c;
    acb_t value;
    acb_init(value);
    for (slong i = 0; i < 3 * c->program.dim; i++)
    {
        acb_zero(c->x + i);
        mag_set_ui_2exp_si(arb_radref(acb_realref(c->x + i)), i < 2 * c->program.dim ? 1 : 2, -400);
    }
    bool analytic = flat_continuation_run(value, c, FLAT_ON_CELL, 128) && acb_is_finite(value);
    for (slong i = 0; i < 3 * c->program.dim; i++)
        mag_set(arb_radref(acb_imagref(c->x + i)), arb_radref(acb_realref(c->x + i)));
    if (analytic)
        flat_continuation_run(value, c, FLAT_AROUND_CELL, 128);
    analytic &= acb_is_finite(value) != 0;
    acb_clear(value);
    return analytic;
}

/* n rational nodes in (0, 1), off its simple fractions, and the weights that are exact below
 * degree n. */
static fmpq *exact_rule(slong n)
{
    fmpq *t = flat_rationals_new(2 * n), *w = t + n;
    fmpq_t gap;
    fmpq_init(gap);
    for (slong k = 0; k < n; k++)
    {
        fmpq_set_si(t + k, 23 * k + 11, (ulong) (23 * n));
        fmpq_set_si(w + k, 1, (ulong) k + 1);
    }
    /* From the moments to the integrals of Newton's basis, and then to the weights. */
    for (slong k = 0; k < n - 1; k++)
        for (slong i = n - 1; i > k; i--)
            fmpq_submul(w + i, t + k, w + i - 1);
    for (slong k = n - 2; k >= 0; k--)
    {
        for (slong i = k + 1; i < n; i++)
        {
            fmpq_sub(gap, t + i, t + i - k - 1);
            fmpq_div(w + i, w + i, gap);
        }
        for (slong i = k; i < n - 1; i++)
            fmpq_sub(w + i, w + i, w + i + 1);
    }
    fmpq_clear(gap);
    return t;
}

/* Adds the weighted series at one node of the product rule. */
static void add_node(flat_series *res, const piece *p, const flat_program *program,
                     const fmpq *rule, slong n, slong node, flat_series_context *context)
{
    slong dim = p->r->box->dim;
    fmpq *x = flat_rationals_new(2 * dim + 1), *rest = x + 2 * dim;
    flat_series *value = flat_series_new(1, context);
    flat_value weight;
    flat_value_init(&weight);
    fmpq_one(weight.rational);
    for (slong k = 0; k < p->dim; k++)
    {
        const fmpq *numbers = p->numbers + k * NUMBERS, *t = rule + node % n;
        fmpq_one(rest);
        fmpq_sub(rest, rest, t);
        if (!is_held(p->r, k))
        {
            node /= n;
            fmpq_mul(weight.rational, weight.rational, t + n);
        }
        fmpq_mul(weight.rational, weight.rational, numbers + WEIGHT);
        if (!p->r->y)
            fmpq_mul(weight.rational, weight.rational, rest);
        if (p->variables > p->dim)
        {
            fmpq_mul(rest, rest, rule + node % n);
            fmpq_mul(weight.rational, weight.rational, rule + n + node % n);
            node /= n;
        }
        for (int side = 0; side < 2; side++)
        {
            fmpq *z = x + side * dim + p->r->factor->axes[k];
            fmpq_set(z, numbers + X + side);
            fmpq_addmul(z, numbers + X_RATE + side, t);
            fmpq_addmul(z, numbers + SLIDE, rest);
        }
    }
    flat_program_expand(value, program, nullptr, x, x + dim, context);
    if (!context->failed && !context->too_short)
    {
        flat_series_scale(value, value, &weight, context);
        flat_series_add(res, res, value, context);
    }
    flat_value_clear(&weight);
    flat_series_free(value, 1);
    flat_rationals_free(x, 2 * dim + 1);
}

/* eps does not scale the points of a periodic part. */
static bool has_periodic_part(const flat_node *node)
{
    return node && (node->type == FLAT_PERIODIC_PART || node->type == FLAT_APERIODIC_PART ||
                    has_periodic_part(node->left) || has_periodic_part(node->right));
}

/* The bit of each axis on which the box and the site lie on one side of 0. */
static ulong one_sided(const flat_region *r)
{
    ulong axes = 0;
    for (slong k = 0; k < r->factor->dim; k++)
    {
        slong axis = r->factor->axes[k];
        int site = r->y ? fmpq_sgn(r->y + axis) : 0;
        if ((fmpq_sgn(flat_region_end(r, k, 0)) >= 0 && site >= 0) ||
            (fmpq_sgn(flat_region_end(r, k, 1)) <= 0 && site <= 0))
            axes |= UWORD(1) << axis % FLINT_BITS;
    }
    return axes;
}

void flat_pieces_expand(flat_series *res, const flat_region *r, const flat_program *applied,
                        flat_series_context *context)
{
    const fmpq one = {1, 1};
    flat_continuation c;
    flat_continuation_init(&c, &r->factor->kernel, r->box->dim, &one, 128);
    piece p = start(r, &c);
    c.one_sided = one_sided(r);
    slong n = context->order + 1;
    double nodes = pow((double) n, (double) p.variables);
    context->failed |= ldexp(nodes, (int) p.dim - 1) > MOST_EXPANSIONS ||
                       has_periodic_part(r->factor->kernel.root);
    fmpq *rule = exact_rule(n);
    flat_series *sum = flat_series_new(1, context);
    for (slong sides = 0; !context->failed && sides < WORD(1) << p.dim; sides++)
    {
        if (!choose_piece(&p, sides, 64))
            continue;
        context->failed |= !is_holomorphic(&p);
        for (slong node = 0; !context->failed && !context->too_short && node < (slong) nodes;
             node++)
        {
            add_node(sum, &p, applied ? applied : &c.program, rule, n, node, context);
            context->failed |= flat_cancelled();
        }
    }
    flat_series_set(res, sum, context);
    flat_series_free(sum, 1);
    flat_rationals_free(rule, 2 * n);
    stop(&p);
    flat_continuation_clear(&c);
}
