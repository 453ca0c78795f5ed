/* The method for the means alone of a flat Gaussian without noise. The interpolant is g times the
 * power series of least weighted norm through y / g, so a target costs one polynomial. */
#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/graded/graded.h"

/* For means that are small beside y. */
static constexpr int LOST_BITS = 8;
/* Past this degree, doubles no longer tell monomials in several variables apart. */
static constexpr int MOST_DEGREE = 33;
static constexpr int BLOCK = 128;

typedef struct
{
    flat_taylor taylor;
    flat_weights weights;
    slong shift; /* the system's roots are W's divided by 2^shift */
    slong columns;
    flat_least_norm *series; /* by response */
    slong *tolerance;
} interpolant;

static bool on_a_line(const flat_taylor *t)
{
    return t->sites->dim == 1;
}

static bool extend(flat_taylor *t, slong depth)
{
    return flat_taylor_extend(t, depth, on_a_line(t) ? FLAT_LINE_GROWTH : 1,
                              24 * t->sites->count + 2000);
}

static bool open_series(flat_taylor *t, const flat_model *model, const flat_demand *demand)
{
    const flat_observations *o = model->o;
    return flat_taylor_init(t, model->kernel, &o->sites.points, model->eps, o->n, false) &&
           t->gaussian && demand->means_only && !demand->pairs && !demand->weights &&
           flat_operator_is_identity(demand->of) && model->free == 0 && o->exact_sites == o->n &&
           extend(t, FLAT_CORRECTOR_DEPTH) &&
           (on_a_line(t) || t->features[o->n - 1].degree <= MOST_DEGREE) &&
           flat_taylor_may_interpolate(t);
}

static flat_estimate estimate(const flat_model *model, const flat_demand *demand)
{
    flat_estimate res = {INFINITY, 0, LOST_BITS};
    flat_taylor t;
    if (!demand->means_only || !flat_graded_may_pay(model, demand))
        return res;
    bool fits = open_series(&t, model, demand);
    slong bits = flat_digits_to_bits(demand->digits) + 60;
    bits += fits ? 3 * t.features[model->o->n - 1].degree : 0;
    if (fits && extend(&t, bits))
    {
        double n = (double) model->o->n, count = (double) t.count;
        double uses = n * (3 + (double) bits / 20) + (double) demand->targets;
        res.nanoseconds =
            (double) model->o->columns * count * uses * (15 + flat_product_cost(bits)) +
            n * n * (500 + n) + 1e6;
        res.numbers = n * (count + 2 * n);
    }
    flat_taylor_clear(&t);
    return res;
}

static void system_init(flat_weighted_system *s, interpolant *p, slong prec, bool split)
{
    const flat_taylor *t = &p->taylor;
    flat_tail tail;
    mag_t radius;
    mag_init(radius);
    mag_set_ui(radius, on_a_line(t) ? FLAT_LINE_GROWTH : 1);
    *s = (flat_weighted_system){.reduced = on_a_line(t), .root = flat_balls_new(t->count)};
    mag_init(s->far);
    if (split && !s->reduced)
    {
        flat_taylor_tables_init(&s->v, t, t->sites->count, t->count, prec);
        flat_taylor_tables(&s->v, t, t->sites);
    }
    else
        flat_wide_init(&s->v, t->sites->count, t->count, nullptr, nullptr, prec);
    flat_taylor_ulps(s->v.ulps, t, radius);
    if (s->reduced)
        flat_line_reduce(&s->v, t);
    else if (!split)
        flat_taylor_monomials(s->v.right, t, t->sites, prec);
    if (p->weights.root)
        flat_weights_clear(&p->weights);
    flat_weights_init(&p->weights, t, prec + (on_a_line(t) ? t->count : 0) + 32);
    _arb_vec_scalar_mul_2exp_si(s->root, p->weights.root, t->count, -p->shift);
    flat_tail_init(&tail, t, &p->weights, radius);
    mag_mul_2exp_si(s->far, tail.far, -2 * p->shift);
    flat_tail_clear(&tail);
    mag_clear(radius);
}

static void system_clear(flat_weighted_system *s)
{
    flat_balls_free(s->root, s->v.columns);
    flat_wide_clear(&s->v);
    mag_clear(s->far);
}

/* Sets y to the system's right-hand side, to about that many bits below the largest of y / g, and
 * returns the exponent of that. *guard is the bits that this is known to lose. */
static slong find_data(arb_ptr y, slong *guard, const flat_factorisation *f, slong column,
                       slong bits)
{
    const flat_taylor *t = &((const interpolant *) f->state)->taylor;
    const flat_observations *o = f->model->o;
    arb_ptr envelope = flat_balls_new(o->n);
    slong size = 0, missing = 1;
    mag_t most;
    mag_init(most);
    for (int tries = 0; tries < 2 && missing > 0; tries++)
    {
        slong prec = bits + *guard;
        flat_responses responses;
        flat_responses_init(&responses, o, prec);
        flat_taylor_envelope(envelope, t, t->sites, prec);
        for (slong i = 0; i < o->n; i++)
        {
            flat_value_get_ball(y + i, responses.mean + i * o->columns + column, prec);
            arb_div(y + i, y + i, envelope + i, prec);
        }
        flat_responses_clear(&responses);
        _arb_vec_get_mag(most, y, o->n);
        size = flat_mag_exponent(most);
        if (on_a_line(t))
            flat_line_interpolate(y, t, prec);
        mag_zero(most);
        for (slong i = 0; i < o->n; i++)
            mag_max(most, most, arb_radref(y + i));
        missing = FLINT_MIN(flat_mag_exponent(most) - size + bits, 64 * prec);
        *guard += missing > 0 ? missing + 8 : 0;
    }
    flat_balls_free(envelope, o->n);
    mag_clear(most);
    return size;
}

static bool solve(const flat_factorisation *f, interpolant *p, const flat_corrector *c)
{
    slong n = c->n, goal = f->prec + 4, prec = goal, guard = on_a_line(&p->taylor) ? 3 * n : 16;
    arb_ptr y = flat_balls_new(n);
    bool solved = true;
    for (; p->columns < f->model->o->columns; p->columns++)
    {
        slong lost, size = find_data(y, &guard, f, p->columns, FLAT_CORRECTOR_PREC);
        flat_least_norm_init(p->series + p->columns, &lost, c, y);
        p->tolerance[p->columns] = size - goal;
        solved &= FLINT_ABS(size) < FLAT_HUGE_EXPONENT / 4;
        prec = FLINT_MAX(prec, lost - size + goal);
    }
    solved = solved && prec < 4 * (goal + 8 * n + 400) && extend(&p->taylor, prec + 8);
    if (solved)
    {
        flat_weighted_system s;
        system_init(&s, p, prec + 14, true);
        for (slong k = 0; solved && k < p->columns; k++)
        {
            find_data(y, &guard, f, k, prec + 14);
            solved = flat_least_norm_refine(p->series + k, c, &s, y, p->tolerance[k]);
        }
        system_clear(&s);
    }
    flat_balls_free(y, n);
    return solved;
}

static flat_status factor(flat_factorisation *f, slong *, flat_error *)
{
    for (slong c = 0; c < f->model->o->columns; c++)
        if (flat_graded_is_zero(f, c))
            return FLAT_DECLINED;
    if (!flat_graded_pays(f))
        return FLAT_DECLINED;
    interpolant *p = f->state = flat_alloc(1, sizeof *p);
    p->series = flat_alloc(f->model->o->columns, sizeof *p->series);
    p->tolerance = flat_alloc(f->model->o->columns, sizeof(slong));
    if (!open_series(&p->taylor, f->model, &f->demand))
        return FLAT_DECLINED;
    flat_weighted_system s;
    flat_corrector c;
    p->shift = (slong) floor(p->taylor.least / 2);
    system_init(&s, p, FLAT_CORRECTOR_PREC, false);
    bool solved = flat_corrector_init(&c, &s);
    system_clear(&s);
    solved = solved && solve(f, p, &c);
    flat_corrector_clear(&c);
    flat_leave_open(f->solution);
    return flat_cancelled() ? FLAT_CANCELLED : solved ? FLAT_OK : FLAT_DECLINED;
}

/* The length of the system's roots from that one on. */
static void bound_roots(mag_t res, const interpolant *p, slong first)
{
    mag_t root;
    mag_init(root);
    mag_zero(res);
    for (slong b = first; b < p->weights.count; b++)
    {
        arb_get_mag(root, p->weights.root + b);
        mag_addmul(res, root, root);
    }
    mag_sqrt(res, res);
    mag_mul_2exp_si(res, res, -p->shift);
    mag_clear(root);
}

/* The series is within `near` times a target's radius to the degree, plus `far`, of its
 * coefficients' polynomial. They are cut to multiples of 2^unit. */
static void bound_error(mag_t near, mag_t far, const interpolant *p, const flat_least_norm *series,
                        const flat_tail *tail, slong unit)
{
    mag_t term;
    mag_init(term);
    mag_add_ui_2exp_si(near, series->cut, (ulong) series->count, unit);
    mag_set_ui(term, (ulong) series->n);
    mag_sqrt(term, term);
    mag_addmul(near, term, series->first);
    bound_roots(term, p, series->n);
    mag_addmul(near, term, series->rest);
    bound_roots(term, p, series->count);
    mag_addmul(near, term, series->beyond);
    mag_sqrt(term, tail->far);
    mag_mul_2exp_si(term, term, -p->shift);
    mag_add(far, series->rest, series->beyond);
    mag_mul(far, far, term);
    mag_clear(term);
}

static void evaluate(arb_mat_t means, const interpolant *p, slong column,
                     const flat_points *targets, const flat_tail *tail, arb_srcptr envelope)
{
    const flat_taylor *t = &p->taylor;
    const flat_least_norm *series = p->series + column;
    slong count = series->count;
    slong unit = p->tolerance[column] - (slong) FLINT_BIT_COUNT((ulong) count) + 2;
    arb_ptr c = flat_balls_new(series->count + BLOCK), values = c + series->count;
    mag_ptr near = _mag_vec_init(3), far = near + 1, error = near + 2;
    flat_wide v;
    while (count > 1 && flat_ball_exponent(series->c + count - 1) <= unit)
        count--;
    _arb_vec_set(c, series->c, count);
    flat_balls_length(error, c, count, 1);
    slong prec = FLINT_MAX(flat_mag_exponent(error) - p->tolerance[column], 0) + 10;
    flat_taylor_tables_init(&v, t, BLOCK, count, prec);

    /* The monomials' own error grows with the radius in the same way. */
    bound_error(near, far, p, series, tail, unit);
    mag_mul_ui(error, error, 2 * (ulong) t->degree);
    mag_mul_2exp_si(error, error, -prec);
    mag_add(near, near, error);
    for (slong first = 0; first < targets->count && !flat_cancelled(); first += BLOCK)
    {
        flat_points block = {FLINT_MIN(BLOCK, targets->count - first), targets->dim,
                             flat_points_at(targets, first)};
        flat_taylor_tables(&v, t, &block);
        flat_wide_apply(values, &v, block.count, count, c, unit);
        for (slong i = 0; i < block.count; i++)
        {
            flat_taylor_radius(error, t, &(flat_points){1, block.dim, flat_points_at(&block, i)});
            mag_pow_ui(error, error, (ulong) t->degree);
            mag_addmul(arb_radref(values + i), error, near);
            arb_add_error_mag(values + i, far);
            arb_mul(arb_mat_entry(means, first + i, column), values + i, envelope + first + i,
                    prec + 8);
        }
    }
    flat_wide_clear(&v);
    flat_balls_free(c, series->count + BLOCK);
    _mag_vec_clear(near, 3);
}

static flat_status moments(flat_target_moments *res, const flat_factorisation *f, flat_model *part,
                           const flat_functionals *targets, flat_error *)
{
    const interpolant *p = f->state;
    slong count = targets->points->count;
    flat_tail tail;
    mag_t radius;
    mag_init(radius);
    bool served = arb_mat_is_empty(res->covariance) && arb_mat_is_empty(res->weights) &&
                  targets->kind == &flat_point_values &&
                  flat_graded_reaches(radius, &p->taylor, f, part, targets);
    if (served)
        flat_tail_init(&tail, &p->taylor, &p->weights, radius);
    mag_clear(radius);
    if (!served)
        return FLAT_DECLINED;
    arb_ptr envelope = flat_balls_new(count);
    flat_taylor_envelope(envelope, &p->taylor, targets->points, f->prec + 8);
    for (slong c = 0; c < p->columns; c++)
        evaluate(res->means, p, c, targets->points, &tail, envelope);
    flat_balls_free(envelope, count);
    flat_tail_clear(&tail);
    return flat_cancelled() ? FLAT_CANCELLED : FLAT_OK;
}

static void release(void *state)
{
    interpolant *p = state;
    for (slong c = 0; c < p->columns; c++)
        flat_least_norm_clear(p->series + c);
    if (p->weights.root)
        flat_weights_clear(&p->weights);
    flat_taylor_clear(&p->taylor);
    flint_free(p->series);
    flint_free(p->tolerance);
    flint_free(p);
}

const flat_method flat_interpolant_method = {"interpolant", estimate, factor, moments,
                                             .release = release};
