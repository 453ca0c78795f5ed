/* A radial factor on up to three axes, as integrals in one variable. docs/certificate.md
 * has the formulas. */
#include <math.h>

#include "core/support.h"
#include "kernel/families/family.h"
#include "kernel/integral/complex.h"
#include "kernel/integral/factor.h"

/* Of a sum of powers that is integrated term by term. */
static constexpr int MOST_DEGREE = 300;

/* A ray is cut each time that r grows by this many bits, or a ball would lose its near end. */
static constexpr int STAGE_BITS = 16;

static const fmpq one = {1, 1}, half = {1, 2}, minus_one = {-1, 1};

/* A bound on the degree of a finite sum of r^s log^k r, and else infinite. */
static double power_degree(const flat_node *node)
{
    if (!node->varies || node->type == FLAT_RADIUS)
        return node->varies;
    if (node->type == FLAT_RADIAL)
        return power_degree(node->left);
    if (node->type == FLAT_ADD || node->type == FLAT_MUL)
    {
        double left = power_degree(node->left), right = power_degree(node->right);
        return node->type == FLAT_ADD ? fmax(left, right) : left + right;
    }
    if (node->type == FLAT_CALL && node->function == FLAT_LOG && node->left->type == FLAT_RADIUS)
        return 0;
    if (node->type != FLAT_POW || node->right->type != FLAT_NUMBER)
        return INFINITY;
    const fmpq *power = node->right->number;
    return fmpq_sgn(power) > 0 &&
                   (node->left->type == FLAT_RADIUS || fmpz_is_one(fmpq_denref(power)))
               ? power_degree(node->left) * (fmpq_get_d(power) + 1e-9)
               : INFINITY;
}

void flat_profile_init(flat_profile *p, flat_cubature *q, const flat_factor *f)
{
    *p = (flat_profile){q, .root = f->profile.root, .head = flat_balls_new(FLAT_MOMENTS)};
    arb_init(p->near);
    flat_continuation_init(&p->line, &f->profile, 1, &one, q->prec);
    p->line.signs[0] = 1;
    double degree = power_degree(p->root);
    if (!(degree < MOST_DEGREE))
        return;
    flat_series_context context = {.order = (slong) degree + 2, .prec = q->prec};
    flat_series *powers = flat_series_new(1, &context);
    if (flat_node_expand(powers, p->root, true, &context))
        p->powers = powers;
    else
        flat_series_free(powers, 1);
}

void flat_profile_clear(flat_profile *p)
{
    if (p->powers)
        flat_series_free((flat_series *) p->powers, 1);
    flat_continuation_clear(&p->line);
    arb_clear(p->near);
    flat_balls_free(p->head, FLAT_MOMENTS);
}

/* For 0 <= r <= U <= 1, r^s |log r|^k is at most (2k/s)^k U^(s/2). Without a log it is U^s. */
static void near_origin(acb_t res, const flat_term *t, const acb_t r, slong prec)
{
    arb_ptr size = flat_balls_new(2), power = size + 1;
    arb_get_abs_ubound_arf(arb_midref(size), acb_realref(r), prec);
    bool bounded = fmpq_sgn(t->degree) > 0 && (!t->logs || arf_cmp_si(arb_midref(size), 1) <= 0);
    arb_set_fmpq(power, t->degree, prec);
    arb_mul_2exp_si(power, power, t->logs ? -1 : 0);
    arb_pow(size, size, power, prec);
    arb_ui_div(power, (ulong) t->logs, power, prec);
    arb_pow_ui(power, power, (ulong) t->logs, prec);
    arb_mul(size, size, power, prec);
    acb_zero(res);
    arb_add_error(acb_realref(res), size);
    if (!bounded)
        acb_indeterminate(res);
    flat_balls_free(size, 2);
}

bool flat_profile_at(acb_t res, flat_profile *p, const acb_t r, flat_pass pass, slong prec)
{
    if (!p->powers)
    {
        acb_set(p->line.x, r);
        acb_set(p->line.gap, r);
        return flat_continuation_run(res, &p->line, pass, prec);
    }
    acb_ptr logarithm = _acb_vec_init(3), term = logarithm + 1, factor = logarithm + 2;
    bool analytic = true;
    acb_zero(res);
    for (const flat_term *t = p->powers->terms; t < p->powers->terms + p->powers->count; t++)
    {
        bool branched = t->logs || !fmpz_is_one(fmpq_denref(t->degree));
        if (branched && pass == FLAT_ON_CELL && acb_contains_zero(r))
        {
            near_origin(term, t, r, prec);
            analytic = false;
        }
        else
        {
            if (branched)
                flat_continue_function(logarithm, FLAT_LOG, r, prec);
            acb_set_fmpq(factor, t->degree, prec);
            acb_pow(term, r, factor, prec);
            acb_pow_si(factor, logarithm, t->logs, prec);
            acb_mul(term, term, factor, prec);
        }
        acb_zero(factor);
        flat_value_get_ball(acb_realref(factor), &t->coefficient, prec);
        acb_addmul(res, term, factor, prec);
    }
    if (!acb_is_finite(logarithm))
        acb_indeterminate(res);
    _acb_vec_clear(logarithm, 3);
    return analytic;
}

typedef struct
{
    flat_profile *p;
    arb_srcptr a, b;
    slong m;
} integral;

/* phi(r) r^m, from a over the length b. */
static bool along_ray(acb_t res, acb_srcptr t, void *data, flat_pass pass, slong prec)
{
    const integral *in = data;
    acb_t r;
    acb_init(r);
    acb_mul_arb(r, t, in->b, prec);
    acb_add_arb(r, r, in->a, prec);
    bool analytic = flat_profile_at(res, in->p, r, pass, prec);
    acb_pow_si(r, r, in->m, prec);
    acb_mul(res, res, r, prec);
    acb_mul_arb(res, res, in->b, prec);
    acb_clear(r);
    return analytic;
}

static const flat_primitive *primitive_with_moments(const flat_profile *p)
{
    const flat_primitive *g = p->root->type == FLAT_RADIAL ? p->root->left->primitive : nullptr;
    return g && g->moment ? g : nullptr;
}

/* A primitive's values are dear. It gets enough for a cell at each scale, but not for many waves.
 */
double flat_profile_most_nodes(const flat_profile *p)
{
    double prec = (double) p->q->prec;
    return !p->powers && primitive_with_moments(p) ? fmin(8 * prec * (prec + 64), FLAT_MOST_NODES)
                                                   : FLAT_MOST_NODES;
}

/* Adds to res, whose size sets the tolerance. */
static bool add_ray(arb_t res, flat_profile *p, slong m, const arb_t from, const arb_t to)
{
    arb_ptr start = flat_balls_new(3), end = start + 1, length = start + 2;
    bool done = true, last = false;
    for (arb_set(start, from); done && !last; arb_swap(start, end))
    {
        arb_mul_2exp_si(end, start, STAGE_BITS);
        last = !arb_is_positive(start) || !arb_lt(end, to);
        arb_sub(length, last ? to : end, start, p->q->prec);
        done = flat_add_integral(res, p->q, along_ray, &(integral){p, start, length, m}, 1,
                                 flat_profile_most_nodes(p));
    }
    flat_balls_free(start, 3);
    return done;
}

/* I_k = (R^q log^k R - k I_(k-1)) / q is the integral of r^(q-1) log^k r from 0 to R. */
static void power_moment(flat_value *res, const flat_series *powers, slong m, const flat_value *to,
                         slong prec)
{
    flat_value *end = flat_values_new(4), *logarithm = end + 1, *sum = end + 2, *inverse = end + 3;
    flat_value_set_fraction(res, 0, 1);
    for (const flat_term *t = powers->terms; t < powers->terms + powers->count; t++)
    {
        fmpq_add_si(inverse->rational, t->degree, m + 1);
        flat_value_pow_rational(end, to, inverse->rational, prec);
        fmpq_inv(inverse->rational, inverse->rational);
        flat_value_mul(sum, end, inverse, prec);
        for (slong k = 1; k <= t->logs; k++)
        {
            flat_value_apply(logarithm, FLAT_LOG, to, prec);
            flat_value_mul(end, end, logarithm, prec);
            flat_value_scale(sum, sum, -k, 1, prec);
            flat_value_add(sum, sum, end, prec);
            flat_value_mul(sum, sum, inverse, prec);
        }
        flat_value_mul(sum, sum, &t->coefficient, prec);
        flat_value_add(res, res, sum, prec);
    }
    flat_values_free(end, 4);
}

/* From 0, if there is a closed form that serves. */
static bool primitive_moment(arb_t res, const flat_profile *p, slong m, const arb_t to)
{
    const flat_primitive *g = primitive_with_moments(p);
    slong prec = p->q->prec;
    if (!g)
        return false;
    arb_t square;
    arb_init(square);
    flat_node_ball(square, p->root->weights[0], prec);
    arb_mul(square, square, to, prec);
    arb_mul(square, square, to, prec);
    bool serves = arb_is_positive(square) && arf_cmp_d(arb_midref(square), g->most_square) < 0;
    if (serves)
    {
        g->moment(res, p->root->left->number, square, m, prec);
        arb_pow_ui(square, to, (ulong) m + 1, prec);
        arb_mul(res, res, square, prec);
    }
    arb_clear(square);
    return serves;
}

/* The part next to 0 is the dear one, if phi is rough. It is found once. */
static bool find_head(flat_profile *p, slong m, const arb_t to)
{
    arb_t zero;
    arb_init(zero);
    if (arb_is_zero(p->near))
    {
        const flat_node *leaf = p->root;
        while (leaf->type == FLAT_MUL)
            leaf = leaf->left;
        flat_node_ball(p->near, leaf->weights[0], p->q->prec);
        arb_rsqrt(p->near, p->near, p->q->prec);
        if (!primitive_with_moments(p) && !arb_lt(p->near, to))
            arb_set(p->near, to);
    }
    if (!p->known[m] && !primitive_moment(p->head + m, p, m, p->near))
    {
        arb_zero(p->head + m);
        p->known[m] = add_ray(p->head + m, p, m, zero, p->near);
    }
    else
        p->known[m] = true;
    arb_clear(zero);
    return p->known[m];
}

bool flat_profile_moment(flat_value *res, flat_profile *p, slong m, const flat_value *to)
{
    slong prec = p->q->prec;
    flat_value_set_fraction(res, 0, 1);
    if (flat_value_is_zero(to))
        return true;
    if (p->powers)
    {
        power_moment(res, p->powers, m, to, prec);
        return true;
    }
    arb_ptr ball = flat_value_blur(res, prec);
    arb_t end;
    arb_init(end);
    flat_value_get_ball(end, to, prec);
    bool done = primitive_moment(ball, p, m, end);
    if (!done && find_head(p, m, end))
    {
        arb_set(ball, p->head + m);
        done = add_ray(ball, p, m, p->near, end);
    }
    arb_clear(end);
    return done;
}

/* The integral of phi(r) (a - r) over [0, a]. */
static bool tapered_ray(flat_value *res, flat_profile *p, const flat_value *a)
{
    flat_value first;
    flat_value_init(&first);
    bool done = flat_profile_moment(res, p, 0, a) && flat_profile_moment(&first, p, 1, a);
    flat_value_mul(res, res, a, p->q->prec);
    flat_value_scale(&first, &first, -1, 1, p->q->prec);
    flat_value_add(res, res, &first, p->q->prec);
    flat_value_clear(&first);
    return done;
}

/* The region is a signed sum of boxes that have a corner at the origin. */
bool flat_profile_integrate(flat_value *res, flat_profile *p, const flat_region *r,
                            const fmpq_t eps)
{
    slong dim = r->factor->dim, prec = p->q->prec;
    flat_value *scales = flat_values_new(2 * dim + 1), *sides = scales + dim, *part = sides + dim;
    flat_value_set_rational(part, eps);
    for (slong k = 0; k < dim; k++)
    {
        flat_factor_stretch(scales + k, r->factor, k, prec);
        flat_value_pow_rational(scales + k, scales + k, &half, prec);
        flat_value_mul(scales + k, scales + k, part, prec);
    }
    flat_value_set_fraction(res, 0, 1);
    bool done = true;
    for (int corner = 0; done && corner < 1 << dim; corner++)
    {
        slong sign = 1;
        for (slong k = 0; k < dim; k++)
        {
            sides[k].exact = true;
            flat_region_offset(sides[k].rational, r, k, corner >> k & 1);
            sign *= (slong) fmpq_sgn(sides[k].rational) * (corner >> k & 1 ? 1 : -1);
            fmpq_abs(sides[k].rational, sides[k].rational);
            flat_value_mul(sides + k, sides + k, scales + k, prec);
        }
        if (sign == 0)
            continue;
        done = dim > 1 ? flat_corner_integrate(flat_value_blur(part, prec), p, sides, dim, !r->y)
               : r->y  ? flat_profile_moment(part, p, 0, sides)
                       : tapered_ray(part, p, sides);
        flat_value_scale(part, part, r->y ? sign : WORD(1) << dim, 1, prec);
        flat_value_add(res, res, part, prec);
    }
    for (slong k = 0; k < dim; k++)
    {
        flat_value_pow_rational(part, scales + k, &minus_one, prec);
        for (int times = 0; times < (r->y ? 1 : 2); times++)
            flat_value_mul(res, res, part, prec);
    }
    flat_values_free(scales, 2 * dim + 1);
    return done;
}
