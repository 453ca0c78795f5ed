#include "spectrum/graded.h"

#include <math.h>

#include "core/cancel.h"
#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/balls.h"

static constexpr int BASIS_GUARD_BITS = 16;

slong flat_graded_approx_loss(const flat_taylor *t)
{
    slong n = t->sites->count;
    return 2 * t->features[n - 1].degree + (slong) FLINT_BIT_COUNT((ulong) n);
}

bool flat_graded_extend(flat_taylor *t, slong prec)
{
    slong most = 8 * t->sites->count + 400;
    return flat_taylor_extend(t, 0, 1, most) && flat_taylor_may_interpolate(t) &&
           flat_taylor_extend(t, prec + (t->gaussian ? flat_graded_approx_loss(t) : 8), 1, most);
}

double flat_graded_approx_cost(const flat_taylor *t, slong prec)
{
    double n = (double) t->sites->count, count = (double) t->count;
    double entry = 900 + 30 * flat_product_cost(prec), step = pow((double) prec / 128 + 0.2, 1.3);
    return n * count * (entry + n * step) +
           (t->gaussian ? 0 : count * count * (entry / 4 + n * step / 2) + 1e6);
}

void flat_graded_apply_core(arb_mat_t res, const flat_graded *g, const arb_mat_t m, slong first)
{
    slong rows = arb_mat_nrows(m), count = g->weights.count;
    arb_mat_set(res, m);
    if (arb_mat_is_empty(g->weights.core) || first == count)
        return;
    arb_mat_t left, core, product;
    arb_mat_window_init(left, m, 0, 0, rows, count - first);
    arb_mat_window_init(core, g->weights.core, first, first, count, count);
    arb_mat_window_init(product, res, 0, 0, rows, count - first);
    flat_balls_mul(product, left, core, g->prec);
    arb_mat_window_clear(left);
    arb_mat_window_clear(core);
    arb_mat_window_clear(product);
}

typedef struct
{
    flat_graded *g;
    arb_ptr deviation; /* T^(1/2) E^-1 */
    arb_mat_t r;
} rows_job;

static void fill_row(void *context, slong a)
{
    rows_job *job = context;
    flat_graded *g = job->g;
    slong count = g->weights.count, width = arb_mat_ncols(job->r);
    arb_ptr row = arb_mat_entry(job->r, a, 0);
    for (slong b = a; b < count; b++)
    {
        flat_near_entry(row + b, &g->lu.u, a, b);
        if (b < g->n)
            mag_zero(arb_radref(row + b));
        arb_mul(row + b, row + b, g->weights.root + b, g->prec);
    }
    for (slong i = 0; i < width - count; i++)
    {
        arb_ptr entry = arb_mat_entry(g->noise, a, i);
        flat_near_entry(entry, &g->lu.y, a, i);
        arb_mul(entry, entry, job->deviation + i, g->prec);
        arb_set(row + count + i, entry);
    }
    _arb_vec_get_mag(g->mass + a, row, width);
    g->scale[a] = flat_mag_exponent(g->mass + a);
    _arb_vec_scalar_mul_2exp_si(row, row, width, -g->scale[a]);
    mag_set_ui(g->mass + a, (ulong) g->n);
    mag_sqrt(g->mass + a, g->mass + a);
    mag_mul(g->mass + a, g->mass + a, g->lu.y.norm);
    mag_mul_2exp_si(g->mass + a, g->mass + a, -g->scale[a]);
}

static bool sum_middle(flat_graded *g, const fmpq *noise)
{
    slong n = g->n;
    rows_job job = {g, flat_balls_new(n)};
    flat_tail tail;
    mag_t one;
    mag_init(one);
    mag_one(one);
    arb_mat_init(job.r, n, arb_mat_ncols(g->half));
    for (slong i = 0; noise && i < n; i++)
    {
        arb_set_fmpq(job.deviation + i, noise + g->lu.row[i], g->prec);
        arb_sqrt(job.deviation + i, job.deviation + i, g->prec);
        arb_div(job.deviation + i, job.deviation + i, g->envelope + i, g->prec);
    }
    flat_parallel_for(fill_row, &job, n, 200 * (double) arb_mat_ncols(job.r));
    if (arb_mat_is_empty(g->weights.core))
    {
        arb_mat_swap(g->half, job.r);
        flat_balls_mul(g->middle, g->half, g->half, g->prec);
    }
    else
    {
        flat_graded_apply_core(g->half, g, job.r, 0);
        flat_balls_mul(g->middle, g->half, job.r, g->prec);
    }
    flat_tail_init(&tail, g->taylor, &g->weights, one);
    bool bounded = mag_is_finite(tail.far);
    for (slong a = 0; a < n; a++)
    {
        bounded &= FLINT_ABS(g->scale[a]) < FLAT_HUGE_EXPONENT / 4;
        for (slong b = 0; b <= a; b++)
            flat_tail_widen(arb_mat_entry(g->middle, a, b), &tail, one, g->mass + a, nullptr,
                            g->mass + b);
    }
    flat_tail_clear(&tail);
    arb_mat_clear(job.r);
    flat_balls_free(job.deviation, n);
    mag_clear(one);
    return bounded;
}

flat_status flat_graded_init(flat_graded *g, const flat_taylor *t, arb_srcptr row_scale,
                             const fmpq *noise, slong prec, slong rough)
{
    slong n = t->sites->count;
    flat_fixed v = flat_fixed_new(n, t->count);
    arb_ptr envelope = flat_balls_new(n);
    mag_t ulps;
    mag_init(ulps);
    *g = (flat_graded){t,
                       n,
                       prec,
                       .envelope = flat_balls_new(n),
                       .scale = flat_alloc(n, sizeof(slong)),
                       .mass = _mag_vec_init(n)};
    arb_mat_init(g->noise, n, noise ? n : 0);
    arb_mat_init(g->half, n, t->count + (noise ? n : 0));
    arb_mat_init(g->middle, n, n);
    mag_one(ulps);
    flat_taylor_ulps(ulps, t, ulps);
    flat_taylor_monomials(v, t, t->sites, prec);
    flat_taylor_envelope(envelope, t, t->sites, prec);
    bool found =
        flat_lu_init(&g->lu, v, ulps, prec, rough) && flat_weights_init(&g->weights, t, prec);
    for (slong i = 0; i < n; i++)
        arb_mul(g->envelope + i, envelope + g->lu.row[i], row_scale + g->lu.row[i], prec);
    found = found && sum_middle(g, noise);
    flat_balls_free(envelope, n);
    mag_clear(ulps);
    return flat_cancelled() ? FLAT_CANCELLED : found ? FLAT_OK : FLAT_DECLINED;
}

void flat_graded_clear(flat_graded *g)
{
    if (g->weights.root)
        flat_weights_clear(&g->weights);
    flat_lu_clear(&g->lu);
    flat_balls_free(g->envelope, g->n);
    flint_free(g->scale);
    _mag_vec_clear(g->mass, g->n);
    arb_mat_clear(g->noise);
    arb_mat_clear(g->half);
    arb_mat_clear(g->middle);
}

typedef struct
{
    flat_factor *res;
    flat_taylor taylor;
    arb_srcptr row_scale;
    slong prec, direct_prec;
} route;

/* G = E L S times M's factor. */
static void build_factor(const route *r, const flat_graded *g, const flat_cholesky *c)
{
    slong n = g->n, prec = r->prec + BASIS_GUARD_BITS, *scale = flat_alloc(n, sizeof(slong));
    flat_fixed basis = flat_fixed_new(n, n);
    arb_t entry;
    mag_t ulps;
    arb_init(entry);
    mag_init(ulps);
    _arb_vec_get_mag(ulps, g->envelope, n);
    slong top = flat_mag_exponent(ulps);
    mag_zero(ulps);
    for (slong i = 0; i < n; i++)
    {
        scale[i] = g->scale[i] + top;
        /* The entries beyond have the radius of the first of them. */
        for (slong j = 0; j < FLINT_MIN(i + 2, n); j++)
        {
            flat_near_entry(entry, &g->lu.l, i, j);
            arb_mul(entry, entry, g->envelope + i, prec + 8);
            flat_set_ball(flat_fixed_at(basis, g->lu.row[i], j), ulps, entry, top - prec);
        }
    }
    flat_factor_init_product(r->res, basis, ulps, prec, scale, c, r->prec);
    flat_fixed_free(&basis);
    flint_free(scale);
    arb_clear(entry);
    mag_clear(ulps);
}

static flat_status try_form(void *context, slong prec, slong *missing, flat_error *)
{
    route *r = context;
    slong n = r->taylor.sites->count, loss = flat_graded_approx_loss(&r->taylor);
    double side = (double) n, step = pow((double) r->direct_prec / 128 + 0.2, 1.3);
    double direct = side * side * (250 + 8 * flat_product_cost(r->direct_prec) + side * step / 6);
    if (!flat_graded_extend(&r->taylor, prec) || flat_graded_approx_cost(&r->taylor, prec) > direct)
        return FLAT_DECLINED;
    flat_graded g;
    flat_cholesky c;
    mag_t relative;
    mag_init(relative);
    flat_cholesky_init(&c, n);
    slong rough = FLINT_MIN(prec - r->prec + 8, 2 * loss + 24);
    flat_status status = flat_graded_init(&g, &r->taylor, r->row_scale, nullptr, prec, rough);
    if (status == FLAT_OK && flat_cholesky_set(&c, g.middle, prec))
        flat_cholesky_run(&c, n, false);
    if (status == FLAT_OK && c.rank < n)
        status = FLAT_UNDECIDED;
    if (status == FLAT_OK)
    {
        flat_cholesky_relative_error(relative, &c, rough);
        *missing = FLINT_MAX(flat_mag_exponent(relative), flat_mag_exponent(g.lu.l.error) + 24) +
                   r->prec - 8;
        status = *missing <= 0 ? FLAT_OK : FLAT_UNDECIDED;
        *missing = mag_is_finite(relative) ? *missing : 0;
    }
    if (status == FLAT_OK)
    {
        build_factor(r, &g, &c);
        mag_set(r->res->relative, relative);
    }
    flat_graded_clear(&g);
    flat_cholesky_clear(&c);
    mag_clear(relative);
    return status;
}

bool flat_graded_factor(flat_factor *res, const flat_kernel *kernel, const flat_points *sites,
                        arb_srcptr row_scale, const fmpq_t eps, slong prec, slong direct_prec)
{
    if (direct_prec < 2 * prec + 128)
        return false;
    route r = {res, .row_scale = row_scale, .prec = prec, .direct_prec = direct_prec};
    double n = (double) sites->count;
    bool found = flat_taylor_init(&r.taylor, kernel, sites, eps, sites->count, false) &&
                 flat_graded_extend(&r.taylor, 0) &&
                 flat_climb(try_form, &r, prec + 2 * flat_graded_approx_loss(&r.taylor) + 40,
                            12 * n * n, nullptr) == FLAT_OK;
    flat_taylor_clear(&r.taylor);
    return found;
}
