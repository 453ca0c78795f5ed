/* The method for a flat, smooth kernel, through spectrum/graded.h. The data are replaced by the
 * combinations S^-1 Y E^-1 y, whose covariance is M. The first of them fix the trend, and the
 * others do not see it. A target is replaced by what is left of it after polynomial interpolation.
 */
#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/graded/graded.h"
#include "linalg/balls.h"
#include "linalg/solver.h"
#include "spectrum/graded.h"

#define BLOCK 256

typedef struct
{
    flat_taylor taylor;
    flat_graded form; /* if it has a taylor */
    arb_t root;       /* of what multiplies the kernel */
    flat_solver solver;
    flat_images data, units;

    /* Rows of coefficients: of the polynomials through each further column of R, and through y. */
    arb_mat_t polynomials;
} graded;

static bool open_series(flat_taylor *t, const flat_model *model)
{
    const flat_observations *o = model->o;
    /* Variances have the size of the first monomial that the sites do not fix. */
    return flat_taylor_init(t, model->kernel, &o->sites.points, model->eps, o->n + 1,
                            model->free > 0) &&
           (o->exact_sites == 0 || o->exact_sites == o->n) && flat_graded_extend(t, 0);
}

static flat_estimate estimate(const flat_model *model, const flat_demand *demand)
{
    flat_estimate res = {INFINITY, 0, demand->lost_bits};
    flat_taylor t;
    if (!flat_graded_may_pay(model, demand) || demand->pairs)
        return res;
    bool fits = open_series(&t, model), noisy = model->o->exact_sites == 0;
    slong lost = fits ? (noisy ? 3 : 2) * flat_graded_approx_loss(&t) + 56 : 0;
    slong bits = flat_digits_to_bits(demand->digits) + lost;
    if (fits && lost < demand->lost_bits && flat_graded_extend(&t, bits + 24))
    {
        double n = (double) model->o->n, m = (double) demand->targets, count = (double) t.count;
        double rest = count - (noisy ? 0 : n), step = pow((double) bits / 128 + 0.2, 1.3);
        double entry = 500 + 10 * flat_product_cost(bits);
        res.nanoseconds = (noisy ? 2.5 : 1.5) * flat_graded_approx_cost(&t, bits) +
                          m * (2 * n + rest) * entry +
                          m * (n * (3 * n + 2 * rest) + (t.gaussian ? 0 : rest * rest)) * step;
        res.numbers = (8 * n + 4 * BLOCK + (t.gaussian ? 0 : 2 * count)) * (n + rest);
        res.lost_bits = lost;
    }
    flat_taylor_clear(&t);
    return res;
}

static void get_balls(arb_mat_t res, const flat_near *a, bool transposed)
{
    for (slong i = 0; i < a->m.rows; i++)
        for (slong j = 0; j < a->m.columns; j++)
            flat_near_entry(transposed ? arb_mat_entry(res, j, i) : arb_mat_entry(res, i, j), a, i,
                            j);
}

/* Initialises res with the rows of m, which are values at the sites, times (Y E^-1)^T. */
static void combine(arb_mat_t res, const flat_graded *g, const arb_mat_t m)
{
    arb_mat_t values, y;
    arb_mat_init(values, arb_mat_nrows(m), g->n);
    arb_mat_init(y, g->n, g->n);
    arb_mat_init(res, arb_mat_nrows(m), g->n);
    for (slong k = 0; k < arb_mat_nrows(m); k++)
        for (slong i = 0; i < g->n; i++)
            arb_div(arb_mat_entry(values, k, i), arb_mat_entry(m, k, g->lu.row[i]), g->envelope + i,
                    g->prec);
    get_balls(y, &g->lu.y, false);
    flat_balls_mul(res, values, y, g->prec);
    arb_mat_clear(values);
    arb_mat_clear(y);
}

static void find_polynomials(graded *s, const arb_mat_t combined)
{
    const flat_graded *g = &s->form;
    slong rest = g->lu.c.m.columns, noisy = arb_mat_ncols(g->noise);
    slong count = noisy + arb_mat_nrows(combined);
    arb_mat_t sides, inverse, found;
    arb_mat_clear(s->polynomials);
    arb_mat_init(s->polynomials, rest + count, g->n);
    arb_mat_init(sides, count, g->n);
    arb_mat_init(inverse, g->n, g->n);
    arb_mat_window_init(found, s->polynomials, rest, 0, rest + count, g->n);
    get_balls(s->polynomials, &g->lu.c, true);
    get_balls(inverse, &g->lu.u_inverse, false);
    for (slong k = 0; k < count; k++)
        for (slong a = 0; a < g->n; a++)
            arb_set(arb_mat_entry(sides, k, a), k < noisy ? arb_mat_entry(g->noise, a, k)
                                                          : arb_mat_entry(combined, k - noisy, a));
    flat_balls_mul(found, sides, inverse, g->prec);
    arb_mat_window_clear(found);
    arb_mat_clear(sides);
    arb_mat_clear(inverse);
}

static void find_images(graded *s, const arb_mat_t combined, slong free)
{
    const flat_graded *g = &s->form;
    arb_mat_t data, units;
    arb_t inverse;
    arb_init(inverse);
    arb_mat_init(data, arb_mat_nrows(combined), g->n - free);
    arb_mat_init(units, g->n, g->n - free);
    for (slong c = 0; c < arb_mat_nrows(combined); c++)
        for (slong a = free; a < g->n; a++)
            arb_mul_2exp_si(arb_mat_entry(data, c, a - free), arb_mat_entry(combined, c, a),
                            -g->scale[a]);
    for (slong i = 0; i < g->n; i++)
    {
        arb_inv(inverse, g->envelope + i, g->prec);
        for (slong a = free; a < g->n; a++)
        {
            arb_ptr entry = arb_mat_entry(units, g->lu.row[i], a - free);
            flat_near_entry(entry, &g->lu.y, a, i);
            arb_mul(entry, entry, inverse, g->prec);
            arb_mul_2exp_si(entry, entry, -g->scale[a]);
        }
    }
    s->data = flat_solver_images(&s->solver, data);
    s->units = flat_solver_images(&s->solver, units);
    arb_mat_clear(data);
    arb_mat_clear(units);
    arb_clear(inverse);
}

static void solve_site(void *context, slong i)
{
    const flat_factorisation *f = context;
    const graded *s = f->state;
    flat_solver_form(f->precision + i, &s->solver, &s->units, i, &s->units, i);
    for (slong c = 0; c < arb_mat_ncols(f->solution); c++)
        flat_solver_form(arb_mat_entry(f->solution, i, c), &s->solver, &s->units, i, &s->data, c);
}

/* L is within |Y| |its error| <= 1/2 of a matrix of determinant 1, in the relative sense. */
static void find_logdet(flat_factorisation *f, const graded *s)
{
    const flat_graded *g = &s->form;
    arb_t product;
    mag_t error;
    arb_init(product);
    mag_init(error);
    arb_one(product);
    for (slong a = 0; a < g->n; a++)
    {
        arb_mul(product, product, g->envelope + a, g->prec);
        arb_mul_2exp_si(product, product, a < f->model->free ? 0 : g->scale[a]);
    }
    arb_log(product, product, g->prec);
    mag_mul(error, g->lu.y.norm, g->lu.l.error);
    mag_mul_ui(error, error, 2 * (ulong) g->n);
    arb_add_error_mag(product, error);
    arb_set(f->logdet, s->solver.logdet);
    arb_addmul_ui(f->logdet, product, 2, g->prec);
    f->negatives = s->solver.negatives + f->model->free;
    arb_clear(product);
    mag_clear(error);
}

/* The first combinations, less their posterior means, are those of the trend. */
static bool find_trend(flat_factorisation *f, const graded *s, const arb_mat_t combined)
{
    const flat_graded *g = &s->form;
    slong n = g->n, free = f->model->free, columns = arb_mat_nrows(combined);
    arb_mat_t basis, rows, seen, across, square, left, coefficients;
    arb_t det;
    arb_init(det);
    arb_mat_init(basis, n, free);
    arb_mat_init(rows, free, n);
    arb_mat_init(across, free, n - free);
    arb_mat_init(square, free, free);
    arb_mat_init(left, free, columns);
    arb_mat_window_init(coefficients, f->solution, n, 0, n + free, columns);
    flat_model_basis(basis, 0, f->model, &f->model->o->observed, g->prec);
    arb_mat_transpose(rows, basis);
    combine(seen, g, rows);
    for (slong a = 0; a < free; a++)
        for (slong b = 0; b < n; b++)
            if (b < free)
                arb_set(arb_mat_entry(square, a, b), arb_mat_entry(seen, b, a));
            else
                arb_mul_2exp_si(arb_mat_entry(across, a, b - free), arb_mat_entry(g->middle, b, a),
                                g->scale[a]);
    flat_images images = flat_solver_images(&s->solver, across);
    flat_solver_forms(left, &s->solver, &images, &s->data);
    for (slong a = 0; a < free; a++)
        for (slong c = 0; c < columns; c++)
            arb_sub(arb_mat_entry(left, a, c), arb_mat_entry(combined, c, a),
                    arb_mat_entry(left, a, c), g->prec);
    bool solved = arb_mat_solve(coefficients, square, left, g->prec);
    arb_mat_det(det, square, g->prec);
    arb_sqr(det, det, g->prec);
    solved &= arb_is_positive(det);
    arb_log(det, det, g->prec);
    arb_add(f->logdet, f->logdet, det, g->prec);
    flat_images_free(&images);
    arb_mat_window_clear(coefficients);
    arb_mat_struct *const own[] = {basis, rows, seen, across, square, left};
    for (int k = 0; k < 6; k++)
        arb_mat_clear(own[k]);
    arb_clear(det);
    return solved;
}

static flat_status solve(flat_factorisation *f, graded *s, slong *missing, flat_error *err)
{
    const flat_observations *o = f->model->o;
    slong n = o->n, free = f->model->free;
    arb_mat_t m, combined;
    arb_mat_init(m, n - free, n - free);
    for (slong a = free; a < n; a++)
        _arb_vec_swap(arb_mat_entry(m, a - free, 0), arb_mat_entry(s->form.middle, a, free),
                      a - free + 1);
    flat_status status = flat_solver_factor(&s->solver, m, f->prec, missing, err);
    arb_mat_clear(m);
    if (status != FLAT_OK)
        return status;

    arb_mat_init(m, o->columns, n);
    for (slong site = 0; site < n; site++)
        for (slong c = 0; c < o->columns; c++)
            flat_value_get_ball(arb_mat_entry(m, c, site),
                                f->responses.mean + site * o->columns + c, f->prec);
    combine(combined, &s->form, m);
    find_images(s, combined, free);
    find_polynomials(s, combined);
    flat_parallel_for(solve_site, f, n,
                      (double) (n * (o->columns + 1)) * flat_product_cost(f->prec));
    for (slong c = 0; c < o->columns; c++)
        flat_solver_form(f->quadratic + c, &s->solver, &s->data, c, &s->data, c);
    find_logdet(f, s);
    bool solved = free == 0 || find_trend(f, s, combined);
    arb_mat_clear(m);
    arb_mat_clear(combined);
    return solved ? FLAT_OK : FLAT_UNDECIDED;
}

static flat_status factor(flat_factorisation *f, slong *missing, flat_error *err)
{
    const flat_observations *o = f->model->o;
    if (!flat_graded_pays(f))
        return FLAT_DECLINED;
    graded *s = f->state = flat_alloc(1, sizeof *s);
    arb_init(s->root);
    arb_mat_init(s->polynomials, 0, 0);
    flat_solver_init(&s->solver);
    if (!open_series(&s->taylor, f->model) || !flat_graded_extend(&s->taylor, f->prec))
        return FLAT_DECLINED;
    flat_model_factor(s->root, f->model, f->prec);
    arb_sqrt(s->root, s->root, f->prec);
    arb_ptr row_scale = flat_balls_new(o->n);
    for (slong i = 0; i < o->n; i++)
        arb_set(row_scale + i, s->root);
    flat_status status = flat_graded_init(&s->form, &s->taylor, row_scale,
                                          o->exact_sites ? NULL : o->pooled, f->prec, f->prec);
    flat_balls_free(row_scale, o->n);
    return status == FLAT_OK ? solve(f, s, missing, err) : status;
}

static flat_status inverse(arb_mat_t res, const flat_factorisation *f)
{
    const graded *s = f->state;
    flat_solver_forms(res, &s->solver, &s->units, &s->units);
    return FLAT_OK;
}

/* For the targets from `first` on. */
typedef struct
{
    flat_target_moments *res;
    const graded *s;
    const flat_tail *tail;
    mag_t ulps, mass; /* of the monomials, and of a remainder */
    slong first;

    flat_fixed v;
    arb_ptr envelope;
    mag_ptr size;
    arb_mat_t known;        /* the first n monomials */
    arb_mat_t values;       /* of the polynomials */
    arb_mat_t remainders;   /* their part of R, from column n on */
    arb_mat_t half, across; /* that times the core, and times the rest of R^T */
    flat_images images;
} block;

static void get_monomial(arb_t res, const block *b, slong i, slong a)
{
    arb_set_fmpz(res, flat_fixed_at(b->v, i, a));
    mag_set(arb_radref(res), b->ulps);
    arb_mul_2exp_si(res, res, -b->s->form.prec);
}

static void load_target(void *context, slong i)
{
    const block *b = context;
    for (slong a = 0; a < b->s->form.n; a++)
        get_monomial(arb_mat_entry(b->known, i, a), b, i, a);
}

static void find_remainder(void *context, slong i)
{
    const block *b = context;
    const flat_graded *g = &b->s->form;
    slong width = arb_mat_ncols(b->remainders), rest = b->v.columns - g->n;
    arb_ptr row = arb_mat_entry(b->remainders, i, 0);
    for (slong k = 0; k < width; k++)
    {
        if (k < rest)
            get_monomial(row + k, b, i, g->n + k);
        arb_sub(row + k, row + k, arb_mat_entry(b->values, i, k), g->prec);
        if (k < rest)
            arb_mul(row + k, row + k, g->weights.root + g->n + k, g->prec);
    }
    _arb_vec_get_mag(b->size + i, row, rest);
}

static void widen_target(void *context, slong i)
{
    const block *b = context;
    slong count = arb_mat_ncols(b->across);
    for (slong a = 0; a < count; a++)
        flat_graded_add_tail(arb_mat_entry(b->across, i, a), b->tail, b->size + i, b->mass,
                             b->s->form.mass + b->s->form.n - count + a);
}

static void finish_target(void *context, slong i)
{
    const block *b = context;
    const graded *s = b->s;
    slong prec = s->form.prec, width = arb_mat_ncols(b->remainders);
    arb_ptr envelope = b->envelope + i;
    arb_mul(envelope, envelope, s->root, prec);
    for (slong c = 0; c < arb_mat_ncols(b->res->means); c++)
    {
        arb_ptr mean = arb_mat_entry(b->res->means, b->first + i, c);
        flat_solver_form(mean, &s->solver, &b->images, i, &s->data, c);
        arb_add(mean, mean, arb_mat_entry(b->values, i, width + c), prec);
        arb_mul(mean, mean, envelope, prec);
    }
    if (arb_mat_is_empty(b->res->variances))
        return;
    arb_ptr variance = arb_mat_entry(b->res->variances, b->first + i, 0);
    mag_t term;
    mag_init(term);
    flat_solver_form(variance, &s->solver, &b->images, i, &b->images, i);
    arb_neg(variance, variance);
    arb_dot(variance, variance, 0, arb_mat_entry(b->half, i, 0), 1,
            arb_mat_entry(b->remainders, i, 0), 1, width, prec);
    mag_mul(term, b->size + i, b->tail->cross);
    mag_mul_2exp_si(term, term, 1);
    mag_addmul(term, b->mass, b->tail->far);
    mag_addmul(arb_radref(variance), term, b->mass);
    arb_mul(variance, variance, envelope, prec);
    arb_mul(variance, variance, envelope, prec);
    mag_clear(term);
}

static void explain(block *b, const flat_points *points)
{
    const graded *s = b->s;
    const flat_graded *g = &s->form;
    slong count = points->count, n = g->n, width = arb_mat_ncols(g->half) - n;
    double cost = (double) (n + width) * (50 + flat_product_cost(g->prec));
    arb_mat_t rows;
    b->v = flat_fixed_new(count, s->taylor.count);
    b->envelope = flat_balls_new(count);
    b->size = _mag_vec_init(count);
    arb_mat_init(b->known, count, n);
    arb_mat_init(b->values, count, arb_mat_nrows(s->polynomials));
    arb_mat_init(b->remainders, count, width);
    arb_mat_init(b->half, arb_mat_is_empty(b->res->variances) ? 0 : count, width);
    arb_mat_init(b->across, count, s->solver.n);
    arb_mat_window_init(rows, g->half, n - s->solver.n, n, n, n + width);

    flat_taylor_monomials(b->v, &s->taylor, points, g->prec);
    flat_taylor_envelope(b->envelope, &s->taylor, points, g->prec);
    flat_parallel_for(load_target, b, count, cost);
    flat_balls_mul(b->values, b->known, s->polynomials, g->prec);
    flat_parallel_for(find_remainder, b, count, cost);
    if (!arb_mat_is_empty(b->half))
        flat_graded_apply_core(b->half, g, b->remainders, n);
    flat_balls_mul(b->across, b->remainders, rows, g->prec);
    flat_parallel_for(widen_target, b, count, cost);
    b->images = flat_solver_images(&s->solver, b->across);
    flat_parallel_for(finish_target, b, count, cost);

    arb_mat_window_clear(rows);
    arb_mat_struct *const own[] = {b->known, b->values, b->remainders, b->half, b->across};
    for (int k = 0; k < 5; k++)
        arb_mat_clear(own[k]);
    flat_images_free(&b->images);
    flat_fixed_free(&b->v);
    flat_balls_free(b->envelope, count);
    _mag_vec_clear(b->size, count);
}

static flat_status moments(flat_target_moments *res, const flat_factorisation *f, flat_model *part,
                           const flat_functionals *targets, flat_error *err)
{
    const graded *s = f->state;
    const flat_graded *g = &s->form;
    slong count = targets->points->count;
    flat_tail tail;
    block b = {res, s, &tail};
    mag_t radius;
    mag_init(radius);
    mag_init(b.ulps);
    mag_init(b.mass);
    (void) err;
    bool served = arb_mat_is_empty(res->covariance) && arb_mat_is_empty(res->weights) &&
                  flat_graded_reaches(radius, &s->taylor, f, part, targets);
    if (served)
    {
        flat_tail_init(&tail, &s->taylor, &g->weights, radius);
        flat_taylor_ulps(b.ulps, &s->taylor, radius);
        /* The interpolation weights are (the first n monomials) U1^-1 Y. */
        mag_pow_ui(b.mass, radius, (ulong) s->taylor.degree);
        mag_mul_ui(b.mass, b.mass, (ulong) g->n);
        mag_mul(b.mass, b.mass, g->lu.u_inverse.norm);
        mag_mul(b.mass, b.mass, g->lu.y.norm);
        mag_add_ui(b.mass, b.mass, 1);
        served = mag_is_finite(tail.far);
        for (; served && b.first < count && !flat_cancelled(); b.first += BLOCK)
        {
            flat_points points;
            flat_functionals_window(&points, targets, b.first, FLINT_MIN(BLOCK, count - b.first));
            explain(&b, &points);
        }
        flat_tail_clear(&tail);
    }
    mag_clear(radius);
    mag_clear(b.ulps);
    mag_clear(b.mass);
    return flat_cancelled() ? FLAT_CANCELLED : served ? FLAT_OK : FLAT_DECLINED;
}

static void release(void *state)
{
    graded *s = state;
    if (s->form.taylor)
        flat_graded_clear(&s->form);
    flat_taylor_clear(&s->taylor);
    arb_clear(s->root);
    flat_solver_clear(&s->solver);
    flat_images_free(&s->data);
    flat_images_free(&s->units);
    arb_mat_clear(s->polynomials);
    flint_free(s);
}

const flat_method flat_graded_method = {"graded", estimate, factor, moments,
                                        inverse,  NULL,     release};
