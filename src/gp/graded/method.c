/* The method for a flat, smooth kernel, through spectrum/graded.h. The data are replaced by the
 * combinations S^-1 Y E^-1 y, whose covariance is M. The first of them fix the trend, and the
 * others do not see it. A target is replaced by what is left of it after polynomial interpolation.
 */
#include <math.h>

#include "core/parallel.h"
#include "core/support.h"
#include "gp/graded/system.h"
#include "linalg/balls.h"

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
    if (!flat_graded_may_pay(model, demand) ||
        !flat_taylor_takes(model->kernel, model->o->sites.points.dim, demand->of))
        return res;
    bool fits = open_series(&t, model), noisy = model->o->exact_sites == 0;
    slong lost = fits ? 2 * flat_graded_approx_loss(&t) + 56 : 0;
    /* Some of many targets fall among crowded sites, where variances are smaller still. */
    lost += fits && demand->targets > model->o->n ? t.features[model->o->n - 1].degree : 0;
    slong bits = flat_digits_to_bits(demand->digits) + lost;
    if (fits && lost < demand->lost_bits && flat_graded_extend(&t, bits + 24))
    {
        double n = (double) model->o->n, m = (double) demand->targets, count = (double) t.count;
        double rest = count - (noisy ? 0 : n), step = pow((double) bits / 128 + 0.2, 1.3);
        double entry = 500 + 10 * flat_product_cost(bits);
        res.nanoseconds = (noisy ? 2.5 : 1.5) * flat_graded_approx_cost(&t, bits) +
                          m * (2 * n + rest) * entry +
                          m * (n * (3 * n + 2 * rest) + (t.gaussian ? 0 : rest * rest)) * step;
        /* The dense estimate is for a kernel that takes an exponential, and most others are
         * cheaper. */
        res.nanoseconds *= t.gaussian ? 1 : 1.7;
        res.numbers = (8 * n + 4 * FLAT_GRADED_BLOCK + (t.gaussian ? 0 : 2 * count)) * (n + rest);
        res.nanoseconds += demand->pairs ? m * n * (entry + 3 * n * step) : 0;
        res.numbers += demand->pairs ? 4 * m * (n + rest) : 0;
        res.lost_bits = lost;
    }
    flat_taylor_clear(&t);
    return res;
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
    flat_near_balls(y, &g->lu.y, false);
    flat_balls_mul(res, values, y, g->prec);
    arb_mat_clear(values);
    arb_mat_clear(y);
}

static void find_polynomials(flat_graded_system *s, const arb_mat_t combined)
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
    flat_near_balls(s->polynomials, &g->lu.c, true);
    flat_near_balls(inverse, &g->lu.u_inverse, false);
    for (slong k = 0; k < count; k++)
        for (slong a = 0; a < g->n; a++)
            arb_set(arb_mat_entry(sides, k, a), k < noisy ? arb_mat_entry(g->noise, a, k)
                                                          : arb_mat_entry(combined, k - noisy, a));
    flat_balls_mul(found, sides, inverse, g->prec);
    arb_mat_window_clear(found);
    arb_mat_clear(sides);
    arb_mat_clear(inverse);
}

static void find_images(flat_graded_system *s, const arb_mat_t combined, slong free)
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
    const flat_graded_system *s = f->state;
    flat_solver_form(f->precision + i, &s->solver, &s->units, i, &s->units, i);
    for (slong c = 0; c < arb_mat_ncols(f->solution); c++)
        flat_solver_form(arb_mat_entry(f->solution, i, c), &s->solver, &s->units, i, &s->data, c);
}

/* L is within |Y| |its error| <= 1/2 of a matrix of determinant 1, in the relative sense. */
static void find_logdet(flat_factorisation *f, const flat_graded_system *s)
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
static bool find_trend(flat_factorisation *f, const flat_graded_system *s, const arb_mat_t combined)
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
    for (slong cell = 0; cell < free * columns; cell++)
        if (flat_graded_is_zero(f, cell / free))
            arb_zero(arb_mat_entry(coefficients, cell % free, cell / free));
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

static flat_status solve(flat_factorisation *f, flat_graded_system *s, slong *missing,
                         flat_error *err)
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
    flat_graded_system *s = f->state = flat_alloc(1, sizeof *s);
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
                                          o->exact_sites ? nullptr : o->pooled, f->prec, f->prec);
    flat_balls_free(row_scale, o->n);
    return status == FLAT_OK ? solve(f, s, missing, err) : status;
}

static flat_status inverse(arb_mat_t res, const flat_factorisation *f)
{
    const flat_graded_system *s = f->state;
    flat_solver_forms(res, &s->solver, &s->units, &s->units);
    return FLAT_OK;
}

static void release(void *state)
{
    flat_graded_system *s = state;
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

const flat_method flat_graded_method = {"graded", estimate, factor, flat_graded_moments,
                                        inverse,  nullptr,  release};
