/* M = H W H^T. W_ab is the coefficient of x^a y^b in k(x - y), and H_ja, the j-th divided
 * difference of x^a, is the complete symmetric polynomial of degree a - j in the first j + 1
 * points. */
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/expand.h"
#include "spectrum/newton.h"

static constexpr int GUARD_BITS = 32;

typedef struct
{
    const flat_differences *plan;
    slong size;      /* of W */
    slong order;     /* terms of lower degree are used */
    arb_ptr moment;  /* the derivatives at 0, up to that order */
    slong *scale;    /* 2^scale_a is about sqrt |W_aa| */
    arb_ptr weight;  /* 2^-scale_a / a! */
    flat_fixed w, h; /* scaled */
    mag_ptr w_ulps;  /* by row */
} summation;

static bool find_moments(summation *s)
{
    flat_series_context context = {.order = s->order, .prec = s->plan->prec + GUARD_BITS};
    flat_series series;
    arb_t factorial;
    flat_series_init(&series, &context);
    arb_init(factorial);
    bool smooth = flat_node_expand(&series, s->plan->kernel->root, false, &context) &&
                  series.parity == FLAT_EVEN;
    for (slong i = 0; smooth && i < series.count; i++)
    {
        smooth = flat_term_is_smooth(series.terms + i);
        slong degree = fmpz_get_si(fmpq_numref(series.terms[i].degree));
        if (smooth && degree < s->order)
            flat_value_get_ball(s->moment + degree, &series.terms[i].coefficient, context.prec);
    }
    arb_one(factorial);
    for (slong m = 0; m < s->order; m++)
    {
        arb_mul_si(factorial, factorial, FLINT_MAX(m, 1), context.prec);
        arb_mul(s->moment + m, s->moment + m, factorial, context.prec);
        smooth &= arb_is_zero(s->moment + m) ||
                  FLINT_ABS(flat_ball_exponent(s->moment + m)) < FLAT_HUGE_EXPONENT / 4;
        if (m < s->size)
            arb_inv(s->weight + m, factorial, context.prec);
    }
    flat_series_clear(&series);
    arb_clear(factorial);
    return smooth;
}

/* Past the last coefficient in use, the scale goes on at its last rate. */
static bool choose_scales(summation *s)
{
    for (slong a = 0; a < s->size; a++)
    {
        if (2 * a < s->order && !arb_contains_zero(s->moment + 2 * a))
            s->scale[a] =
                flat_ball_exponent(s->moment + 2 * a) / 2 + flat_ball_exponent(s->weight + a);
        else if (a >= s->plan->n && a >= 2)
            s->scale[a] = s->scale[a - 1] + (s->scale[s->plan->n - 1] - s->scale[0]) / s->plan->n;
        else
            return false;
        arb_mul_2exp_si(s->weight + a, s->weight + a, -s->scale[a]);
    }
    return true;
}

static void fill_wronskian_row(void *context, slong a)
{
    const summation *s = context;
    slong prec = s->plan->prec;
    arb_t entry;
    arb_init(entry);
    for (slong b = a % 2; b <= a && a + b < s->order; b += 2)
    {
        arb_mul(entry, s->weight + a, s->weight + b, prec + GUARD_BITS);
        arb_mul(entry, entry, s->moment + a + b, prec + GUARD_BITS);
        if (b % 2)
            arb_neg(entry, entry);
        flat_set_ball(flat_fixed_at(s->w, a, b), s->w_ulps + a, entry, -prec);
        fmpz_set(flat_fixed_at(s->w, b, a), flat_fixed_at(s->w, a, b));
    }
    arb_clear(entry);
}

/* h_m(u_0..u_j) = h_m(u_0..u_(j-1)) + u_j h_(m-1)(u_0..u_j). */
static void fill_symmetric_polynomials(const summation *s, mag_t ulps)
{
    const flat_differences *plan = s->plan;
    slong prec = plan->prec + GUARD_BITS;
    arb_ptr h = flat_balls_new(plan->band + 1);
    arb_t unit, point;
    arb_init(unit);
    arb_init(point);
    arb_set_fmpq(unit, plan->unit, prec);
    arb_one(h);
    for (slong j = 0; j < plan->n; j++)
    {
        arb_mul_fmpz(point, unit, plan->node + j, prec);
        for (slong m = 0; m <= plan->band; m++)
        {
            if (m > 0)
                arb_addmul(h + m, h + m - 1, point, prec);
            flat_set_ball(flat_fixed_at(s->h, j, j + m), ulps, h + m,
                          s->scale[j] - s->scale[j + m] - plan->prec);
        }
    }
    flat_balls_free(h, plan->band + 1);
    arb_clear(unit);
    arb_clear(point);
}

/* A divided difference of orders j and k is a derivative of order q = j + k over j! k!. What was
 * left out of that derivative is at most the sum of |moment_m| reach^(m-q) / (m-q)! over
 * m > q + band, with a bound on the derivative of the last order in place of the last moment. */
static bool bound_tail(mag_t res, const summation *s)
{
    const flat_differences *plan = s->plan;
    mag_ptr moment = _mag_vec_init(s->order + 1), power = _mag_vec_init(s->order + 1);
    mag_t tail, most, left, right;
    mag_init(tail);
    mag_init(most);
    mag_init(left);
    mag_init(right);
    bool bounded =
        flat_kernel_derivative_bound(moment + s->order, plan->kernel, s->order, plan->reach);
    mag_fac_ui(tail, (ulong) s->order);
    mag_mul(moment + s->order, moment + s->order, tail);
    mag_one(power);
    for (slong m = 0; m < s->order; m++)
    {
        arb_get_mag(moment + m, s->moment + m);
        mag_mul(power + m + 1, power + m, plan->reach);
        mag_div_ui(power + m + 1, power + m + 1, (ulong) m + 1);
    }
    mag_zero(res);
    for (slong q = 0; q <= 2 * (plan->n - 1); q++)
    {
        mag_zero(tail);
        mag_zero(most);
        for (slong m = q + plan->band + 1; m <= s->order; m++)
            mag_addmul(tail, moment + m, power + m - q);
        for (slong j = (q + 1) / 2; j <= FLINT_MIN(q, plan->n - 1); j++)
        {
            arb_get_mag(left, s->weight + j);
            arb_get_mag(right, s->weight + q - j);
            mag_mul(left, left, right);
            mag_max(most, most, left);
        }
        mag_mul(tail, tail, most);
        mag_max(res, res, tail);
    }
    _mag_vec_clear(moment, s->order + 1);
    _mag_vec_clear(power, s->order + 1);
    mag_clear(tail);
    mag_clear(most);
    mag_clear(left);
    mag_clear(right);
    return bounded;
}

/* ulps bounds the error of m's entries, and then of those of h m^T, or of its transpose. */
static void propagate(mag_t ulps, flat_fixed m, const summation *s, const mag_t h_ulps)
{
    mag_t size;
    mag_init(size);
    mag_set_ui_2exp_si(size, 1, flat_fixed_bits(s->h));
    mag_add(size, size, h_ulps);
    mag_mul(ulps, ulps, size);
    mag_mul_2exp_si(size, h_ulps, flat_fixed_bits(m));
    mag_add(ulps, ulps, size);
    mag_mul_ui(ulps, ulps, (ulong) s->plan->band + 1);
    mag_mul_2exp_si(ulps, ulps, -s->plan->prec);
    mag_add_ui(ulps, ulps, FLAT_PRODUCT_ULPS);
    mag_clear(size);
}

static void multiply_out(flat_cholesky *c, summation *s)
{
    slong prec = s->plan->prec;
    flat_fixed half = flat_fixed_new(s->plan->n, s->size);
    mag_t h_ulps;
    mag_init(h_ulps);
    flat_parallel_for(fill_wronskian_row, s, s->size, (double) s->size * flat_product_cost(prec));
    fill_symmetric_polynomials(s, h_ulps);
    for (slong a = 0; a < s->size; a++)
        mag_max(c->ulps, c->ulps, s->w_ulps + a);
    flat_fixed_mul(half, s->h, s->w, (flat_product){.shift = prec});
    propagate(c->ulps, s->w, s, h_ulps);
    flat_fixed_mul(c->a, s->h, half, (flat_product){.shift = prec, .lower = true});
    propagate(c->ulps, half, s, h_ulps);
    c->unit = -prec;
    flat_fixed_free(&half);
    mag_clear(h_ulps);
}

bool flat_differences_sum(flat_cholesky *c, slong *scale, const flat_differences *plan)
{
    slong n = plan->n, size = n + plan->band, order = 2 * (n + plan->band / 2);
    summation s = {.plan = plan,
                   .size = size,
                   .order = order,
                   .moment = flat_balls_new(order),
                   .scale = flat_alloc(size, sizeof(slong)),
                   .weight = flat_balls_new(size),
                   .w = flat_fixed_new(size, size),
                   .h = flat_fixed_new(n, size),
                   .w_ulps = _mag_vec_init(size)};
    mag_t tail;
    mag_init(tail);
    bool summed = find_moments(&s) && choose_scales(&s) && bound_tail(tail, &s);
    if (summed)
    {
        multiply_out(c, &s);
        mag_mul_2exp_si(tail, tail, plan->prec);
        mag_add(c->ulps, c->ulps, tail);
        for (slong j = 0; j < n; j++)
            scale[j] = s.scale[j];
    }
    mag_clear(tail);
    flat_balls_free(s.moment, order);
    flat_balls_free(s.weight, size);
    flint_free(s.scale);
    flat_fixed_free(&s.w);
    flat_fixed_free(&s.h);
    _mag_vec_clear(s.w_ulps, size);
    return summed;
}
