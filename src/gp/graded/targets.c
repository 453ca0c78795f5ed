/* A target is its polynomial interpolant, which the data fix, plus a remainder. The remainder is
 * zero on the first n monomials, so its variance is summed with no cancellation of powers of eps.
 */
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "gp/graded/system.h"
#include "linalg/balls.h"

/* For the targets from `first` on. All but `res` are without their envelope. */
typedef struct
{
    flat_target_moments *res;
    const flat_graded_system *s;
    mag_t radius;
    flat_tail tail;
    mag_t growth; /* from the mass of a target to that of its remainder */
    slong first, count;

    arb_ptr envelope;
    mag_ptr size, mass; /* of the remainders */
    arb_mat_t monomials;
    arb_mat_t known;        /* a view of the first n of them */
    arb_mat_t values;       /* of the polynomials */
    arb_mat_t remainders;   /* their part of R, from column n on */
    arb_mat_t half, across; /* that times the core, and times the rest of R^T */
    flat_images images;
} block;

static void find_remainder(void *context, slong i)
{
    const block *b = context;
    const flat_graded *g = &b->s->form;
    slong width = arb_mat_ncols(b->remainders), rest = arb_mat_ncols(b->monomials) - g->n;
    arb_ptr row = arb_mat_entry(b->remainders, i, 0);
    for (slong k = 0; k < width; k++)
    {
        if (k < rest)
            arb_swap(row + k, arb_mat_entry(b->monomials, i, g->n + k));
        arb_sub(row + k, row + k, arb_mat_entry(b->values, i, k), g->prec);
        if (k < rest)
            arb_mul(row + k, row + k, g->weights.root + g->n + k, g->prec);
    }
    _arb_vec_get_mag(b->size + i, row, rest);
    mag_mul(b->mass + i, b->mass + i, b->growth);
    arb_mul(b->envelope + i, b->envelope + i, b->s->root, g->prec);
}

static void widen_target(void *context, slong i)
{
    const block *b = context;
    slong count = arb_mat_ncols(b->across);
    for (slong a = 0; a < count; a++)
        flat_tail_widen(arb_mat_entry(b->across, i, a), &b->tail, b->size + i, b->mass + i, nullptr,
                        b->s->form.mass + b->s->form.n - count + a);
}

/* From the kept monomials' part of a covariance, less what the data explain. */
static void finish_pair(arb_t res, const block *b, slong i, slong j)
{
    flat_tail_widen(res, &b->tail, b->size + i, b->mass + i, b->size + j, b->mass + j);
    arb_mul(res, res, b->envelope + i, b->s->form.prec);
    arb_mul(res, res, b->envelope + j, b->s->form.prec);
}

static void finish_target(void *context, slong i)
{
    const block *b = context;
    const flat_graded_system *s = b->s;
    slong prec = s->form.prec, width = arb_mat_ncols(b->remainders);
    for (slong c = 0; c < arb_mat_ncols(b->res->means); c++)
    {
        arb_ptr mean = arb_mat_entry(b->res->means, b->first + i, c);
        flat_solver_form(mean, &s->solver, &b->images, i, &s->data, c);
        arb_add(mean, mean, arb_mat_entry(b->values, i, width + c), prec);
        arb_mul(mean, mean, b->envelope + i, prec);
    }
    if (arb_mat_is_empty(b->res->variances))
        return;
    arb_ptr variance = arb_mat_entry(b->res->variances, b->first + i, 0);
    flat_solver_form(variance, &s->solver, &b->images, i, &b->images, i);
    arb_neg(variance, variance);
    arb_dot(variance, variance, 0, arb_mat_entry(b->half, i, 0), 1,
            arb_mat_entry(b->remainders, i, 0), 1, width, prec);
    finish_pair(variance, b, i, i);
}

static void find_covariance(arb_mat_t res, const block *b)
{
    slong prec = b->s->form.prec;
    arb_mat_t prior;
    arb_mat_init(prior, b->count, b->count);
    flat_balls_mul(prior, b->half, b->remainders, prec);
    flat_solver_forms(res, &b->s->solver, &b->images, &b->images);
    arb_mat_sub(res, prior, res, prec);
    for (slong i = 0; i < b->count; i++)
        for (slong j = 0; j < b->count; j++)
            finish_pair(arb_mat_entry(res, i, j), b, i, j);
    arb_mat_clear(prior);
}

/* Those of polynomial interpolation are (the first n monomials) U1^-1 Y E^-1. */
static void find_weights(arb_mat_t all, const block *b)
{
    const flat_graded *g = &b->s->form;
    arb_mat_t res, square, partial, plain;
    arb_mat_window_init(res, all, b->first, 0, b->first + b->count, g->n);
    arb_mat_init(square, g->n, g->n);
    arb_mat_init(partial, b->count, g->n);
    arb_mat_init(plain, b->count, g->n);
    flat_near_balls(square, &g->lu.u_inverse, true);
    flat_balls_mul(partial, b->known, square, g->prec);
    flat_near_balls(square, &g->lu.y, true);
    flat_balls_mul(plain, partial, square, g->prec);
    flat_solver_forms(res, &b->s->solver, &b->images, &b->s->units);
    for (slong i = 0; i < b->count; i++)
        for (slong k = 0; k < g->n; k++)
        {
            arb_ptr weight = arb_mat_entry(res, i, g->lu.row[k]), term = arb_mat_entry(plain, i, k);
            arb_div(term, term, g->envelope + k, g->prec);
            arb_add(weight, weight, term, g->prec);
            arb_mul(weight, weight, b->envelope + i, g->prec);
        }
    arb_mat_window_clear(res);
    arb_mat_clear(square);
    arb_mat_clear(partial);
    arb_mat_clear(plain);
}

static void explain(block *b, const flat_functionals *targets)
{
    const flat_graded_system *s = b->s;
    const flat_graded *g = &s->form;
    flat_target_moments *res = b->res;
    slong count = b->count, n = g->n, width = arb_mat_ncols(g->half) - n;
    double cost = (double) (n + width) * (50 + flat_product_cost(g->prec));
    bool spread = !arb_mat_is_empty(res->variances) || !arb_mat_is_empty(res->covariance);
    arb_mat_t rows;
    b->envelope = flat_balls_new(count);
    b->size = _mag_vec_init(2 * count);
    b->mass = b->size + count;
    arb_mat_init(b->monomials, count, s->taylor.count);
    arb_mat_init(b->values, count, arb_mat_nrows(s->polynomials));
    arb_mat_init(b->remainders, count, width);
    arb_mat_init(b->half, spread ? count : 0, width);
    arb_mat_init(b->across, count, s->solver.n);
    arb_mat_window_init(b->known, b->monomials, 0, 0, count, n);
    arb_mat_window_init(rows, g->half, n - s->solver.n, n, n, n + width);

    flat_taylor_apply(b->monomials, b->mass, &s->taylor, targets, b->radius, g->prec);
    flat_taylor_envelope(b->envelope, &s->taylor, targets->points, g->prec);
    flat_balls_mul(b->values, b->known, s->polynomials, g->prec);
    flat_parallel_for(find_remainder, b, count, cost);
    if (spread)
        flat_graded_apply_core(b->half, g, b->remainders, n);
    flat_balls_mul(b->across, b->remainders, rows, g->prec);
    flat_parallel_for(widen_target, b, count, cost);
    b->images = flat_solver_images(&s->solver, b->across);
    flat_parallel_for(finish_target, b, count, cost);
    if (!arb_mat_is_empty(res->covariance))
        find_covariance(res->covariance, b);
    if (!arb_mat_is_empty(res->weights))
        find_weights(res->weights, b);

    arb_mat_window_clear(rows);
    arb_mat_window_clear(b->known);
    arb_mat_struct *const own[] = {b->monomials, b->values, b->remainders, b->half, b->across};
    for (int k = 0; k < 5; k++)
        arb_mat_clear(own[k]);
    flat_images_free(&b->images);
    flat_balls_free(b->envelope, count);
    _mag_vec_clear(b->size, 2 * count);
}

/* False if the tail has no bound. */
static bool explain_all(block *b, const flat_functionals *targets)
{
    const flat_taylor *t = &b->s->taylor;
    const flat_graded *g = &b->s->form;
    slong total = targets->points->count;
    slong step = arb_mat_is_empty(b->res->covariance) ? FLAT_GRADED_BLOCK : total;
    flat_tail_init(&b->tail, t, &g->weights, b->radius);
    mag_init(b->growth);
    mag_pow_ui(b->growth, b->radius, (ulong) t->degree);
    mag_mul_ui(b->growth, b->growth, (ulong) g->n);
    mag_mul(b->growth, b->growth, g->lu.u_inverse.norm);
    mag_mul(b->growth, b->growth, g->lu.y.norm);
    mag_add_ui(b->growth, b->growth, 1);
    bool bounded = mag_is_finite(b->tail.far);
    for (; bounded && b->first < total && !flat_cancelled(); b->first += step)
    {
        flat_points points;
        b->count = FLINT_MIN(step, total - b->first);
        flat_functionals some = flat_functionals_window(&points, targets, b->first, b->count);
        explain(b, &some);
    }
    flat_tail_clear(&b->tail);
    mag_clear(b->growth);
    return bounded;
}

flat_status flat_graded_moments(flat_target_moments *res, const flat_factorisation *f,
                                flat_model *part, const flat_functionals *targets, flat_error *err)
{
    block b = {res, f->state};
    mag_init(b.radius);
    flat_status status = flat_graded_reaches(b.radius, &b.s->taylor, f, part, targets)
                             ? flat_functionals_check(targets, f->prec, err)
                             : FLAT_DECLINED;
    if (status == FLAT_OK && !explain_all(&b, targets))
        status = FLAT_DECLINED;
    mag_clear(b.radius);
    return flat_cancelled() ? FLAT_CANCELLED : status;
}
