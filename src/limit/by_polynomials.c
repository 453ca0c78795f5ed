/* One group of eigenvalues for each degree, and one for the rough part. */
#include <math.h>

#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/estimate.h"
#include "limit/coupling.h"
#include "limit/routes.h"
#include "linalg/balls.h"
#include "linalg/eigensolver.h"
#include "points/points.h"
#include "spectrum/eigenvalues.h"

static constexpr int GUARD_BITS = 96;

typedef struct
{
    flat_limit *res;
    const flat_grading *grading;
    const fmpq *weights;
    const flat_eigen_goal *goal;
    slong zero_digits;
    bool whole; /* or only the degrees that the grading has */

    /* Of one attempt. */
    flat_coupling coupling;
    flat_cholesky factor; /* of H, scaled */
    slong *scale;
    mag_t relative;
    flat_status *statuses;
    slong *missing;
} groups_job;

/* H = C (J + F) C^T with C triangular, so its pivot block is C_jj (J_j + F') C_jj^T, where F' is
 * the same block of J + F less J_j, and |F'| <= 2 |F| if |F| <= 1/2. */
static void pivot_block(arb_mat_t res, const groups_job *job, slong first, slong prec)
{
    const flat_cholesky *c = &job->factor;
    slong size = arb_mat_nrows(res);
    arb_mat_t columns, signed_columns;
    mag_ptr lengths = _mag_vec_init(size);
    mag_t error;
    arb_mat_init(columns, size, size);
    arb_mat_init(signed_columns, size, size);
    mag_init(error);
    for (slong i = 0; i < size; i++)
    {
        for (slong k = 0; k <= i; k++)
        {
            arb_ptr entry = arb_mat_entry(columns, i, k);
            arb_set_fmpz(entry, flat_fixed_at(c->a, first + i, first + k));
            arb_mul_2exp_si(entry, entry, c->exponent[first + k] + job->scale[first + i]);
            arb_mul_si(arb_mat_entry(signed_columns, i, k), entry, c->sign[first + k], prec);
            arb_get_mag(error, entry);
            mag_hypot(lengths + i, lengths + i, error);
        }
        for (slong j = 0; j <= i; j++)
        {
            arb_dot(arb_mat_entry(res, i, j), nullptr, 0, arb_mat_entry(signed_columns, i, 0), 1,
                    arb_mat_entry(columns, j, 0), 1, j + 1, prec);
            mag_mul(error, lengths + i, lengths + j);
            mag_mul(error, error, job->relative);
            mag_mul_2exp_si(error, error, 1);
            arb_add_error_mag(arb_mat_entry(res, i, j), error);
        }
    }
    arb_mat_clear(columns);
    arb_mat_clear(signed_columns);
    _mag_vec_clear(lengths, size);
    mag_clear(error);
}

static void solve_degree(void *context, slong index)
{
    const groups_job *job = context;
    const flat_grading *g = job->grading;
    flat_limit *res = job->res;
    slong degree = g->degrees - 1 - index, first = g->first_chosen[degree];
    slong size = g->first_chosen[degree + 1] - first;
    if (size == 0)
        return;
    arb_mat_t block;
    flat_eigen e;
    arb_mat_init(block, size, size);
    flat_eigen_init(&e);
    pivot_block(block, job, first, job->coupling.prec);
    job->statuses[degree] =
        flat_eigen_solve_balls(&e, block, size, job->goal, job->missing + degree, nullptr);
    for (slong i = 0; i < size && job->statuses[degree] == FLAT_OK; i++)
    {
        arb_set(res->terms.values + first + i, e.values + i);
        fmpq_set_si(res->exponents + first + i, 2 * degree, 1);
        res->logs[first + i] = flat_wronskian_is_logarithmic(g->roughness, degree);
        for (slong j = 0; job->goal->vectors && j < g->n; j++)
            for (slong k = 0; k < size; k++)
                arb_addmul(arb_mat_entry(res->terms.vectors, first + i, j),
                           arb_mat_entry(e.vectors, i, k),
                           arb_mat_entry(job->coupling.q, first + k, j), job->goal->bits + 32);
    }
    arb_mat_clear(block);
    flat_eigen_clear(&e);
}

static flat_status solve_degrees(groups_job *job, slong prec, slong *missing)
{
    const flat_grading *g = job->grading;
    slong rank = flat_grading_rank(g);
    flat_status status = FLAT_UNDECIDED;
    arb_mat_t h;
    flat_coupling_matrix(h, &job->coupling);
    flat_cholesky_init(&job->factor, rank);
    if (flat_balls_factor_in_order(&job->factor, job->scale, h, prec))
    {
        flat_cholesky_relative_error(job->relative, &job->factor, prec / 2 + 32);
        if (mag_cmp_2exp_si(job->relative, -job->goal->bits) < 0)
            status = FLAT_OK;
        else if (mag_is_finite(job->relative))
            *missing = flat_mag_exponent(job->relative) + job->goal->bits + 64;
    }
    if (status == FLAT_OK)
        flat_parallel_for(solve_degree, job, g->degrees, 2e5);
    for (slong degree = 0; degree < g->degrees && status == FLAT_OK; degree++)
    {
        status = job->statuses[degree];
        *missing = job->missing[degree];
    }
    flat_cholesky_clear(&job->factor);
    arb_mat_clear(h);
    return status;
}

static flat_status solve_rough(const groups_job *job, slong prec, slong *missing, flat_error *err)
{
    const flat_grading *g = job->grading;
    flat_limit *res = job->res;
    slong n = g->n, next = flat_grading_rank(g);
    arb_mat_t k;
    flat_eigen e;
    arb_mat_init(k, n, n);
    flat_eigen_init(&e);
    flat_status status =
        flat_roughness_matrix(k, g->roughness, &g->observed, &g->observed, prec, err);
    if (status == FLAT_OK)
    {
        flat_apply_weights(k, job->weights, prec);
        flat_balls_project_out(k, job->coupling.q, prec);
        status = flat_eigen_solve_balls(&e, k, n - next, job->goal, missing, err);
    }
    for (slong i = 0; i < n && status == FLAT_OK; i++)
    {
        if (arb_is_zero(e.values + i))
            continue;
        arb_swap(res->terms.values + next, e.values + i);
        fmpq_set(res->exponents + next, g->roughness->order);
        if (job->goal->vectors)
            _arb_vec_swap(arb_mat_entry(res->terms.vectors, next, 0),
                          arb_mat_entry(e.vectors, i, 0), n);
        next++;
    }
    arb_mat_clear(k);
    flat_eigen_clear(&e);
    return status;
}

static flat_status try_groups(void *context, slong prec, slong *missing, flat_error *err)
{
    groups_job *job = context;
    const flat_grading *g = job->grading;
    flat_limit_reset_part(job->res, job->whole ? g->n : flat_grading_rank(g),
                          job->goal->vectors ? g->n : 0);
    flat_status status = flat_coupling_init(&job->coupling, g, job->weights, g->degrees,
                                            FLINT_MAX(g->degrees - 1, 0), prec, err);
    if (status == FLAT_OK && g->degrees > 0)
        status = solve_degrees(job, prec, missing);
    if (status == FLAT_OK && g->rough_group && job->whole)
        status = solve_rough(job, prec, missing, err);
    flat_coupling_clear(&job->coupling);
    if (status == FLAT_UNDECIDED && flat_gives_up(prec, job->zero_digits))
        return FLAT_FAIL(
            err, FLAT_DECLINED,
            "a leading block of the kernel's expansion is singular on these points, as "
            "far as %ld bits can tell",
            prec);
    return status;
}

/* What plain monomials lose with each degree, the more so the farther the sites are from 0. */
static slong approx_monomial_bits(const flat_points *sites)
{
    double largest = -INFINITY;
    fmpq_t extent;
    fmpq_init(extent);
    flat_points_extent(extent, sites);
    for (slong k = 0; k < sites->count * sites->dim; k++)
        largest = fmax(largest, flat_rational_approx_log2(sites->x + k));
    double bits = fmpq_is_zero(extent) ? largest : largest - flat_rational_approx_log2(extent);
    fmpq_clear(extent);
    return (slong) fmax(bits, 0);
}

/* The Wronskian and the Newton basis each lose a few bits a degree. A rough part loses what the
 * kernel does at the eps where it becomes flat. */
slong flat_approx_polynomial_bits(const flat_expansion *e, slong degree, bool rough)
{
    slong bits =
        4 * (slong) FLINT_BIT_COUNT((ulong) e->sites->count) + (2 + 3 * e->sites->dim) * degree;
    if (e->observed.by_point || e->scope.regression)
        bits += 2 * degree * (approx_monomial_bits(e->sites) + (e->observed.by_point ? 2 : 0));
    if (!rough)
        return bits;
    fmpq_t eps;
    fmpq_init(eps);
    fmpq_set_si(eps, 2, 1);
    fmpq_pow_si(eps, eps, (slong) flat_approx_log_flat_eps(e->kernel, e->sites));
    bits += flat_approx_observed_bits(e->kernel, &e->observed, eps);
    fmpq_clear(eps);
    return bits;
}

static flat_status plan(flat_expansion *e, flat_error *err)
{
    if (!e->has_roughness)
        return FLAT_FAIL(err, FLAT_DECLINED, "the kernel has no Wronskian");
    bool independent = true;
    if (e->observed.by_point)
        flat_observed_span(&independent, &e->observed, nullptr);
    if (!independent)
        return FLAT_FAIL(err, FLAT_DECLINED, "the operators at one point may be dependent");
    /* One degree beyond the noise may be needed for a variance. */
    slong most =
        e->scope.noise_order ? (slong) fmax(fmpq_get_d(e->scope.noise_order) / 2, 0) + 2 : WORD_MAX;
    most = e->scope.degrees ? e->scope.degrees - 1 : most;
    flat_status status =
        flat_grading_init(&e->grading, &e->roughness, &e->observed, e->scope.trend, most, err);
    /* With too many monomials a spectrum can still be measured. */
    return status == FLAT_LIMIT && !e->scope.regression ? FLAT_DECLINED : status;
}

static flat_status eigenvalues(flat_limit *res, const flat_expansion *e, const fmpq *weights,
                               const flat_eigen_goal *goal, flat_error *err)
{
    const flat_grading *g = &e->grading;
    const flat_roughness *r = &e->roughness;
    bool whole = e->scope.degrees == 0, rough = g->rough_group && whole;
    if (rough && r->opaque)
        return FLAT_FAIL(err, FLAT_DECLINED, "the kernel's rough part is not known");

    /* Sites that nearly coincide can lose a few times the bits of their coordinates. */
    slong lost = flat_approx_polynomial_bits(e, g->degrees, rough) + GUARD_BITS;
    slong crowding = 3 * FLINT_ABS(_fmpz_vec_max_bits(g->integers, g->n * g->dim));
    groups_job job = {.res = res,
                      .grading = g,
                      .weights = weights,
                      .goal = goal,
                      .zero_digits =
                          flat_zero_digits_of_bits(goal->bits, goal->digits, lost + crowding),
                      .whole = whole,
                      .scale = flat_alloc(g->n, sizeof(slong)),
                      .statuses = flat_alloc(g->degrees, sizeof(flat_status)),
                      .missing = flat_alloc(g->degrees, sizeof(slong))};
    mag_init(job.relative);
    double rows = (double) (whole ? g->n : g->first_member[g->degrees]);
    flat_status status =
        flat_climb(try_groups, &job, goal->bits + lost, 8 * rows * (double) g->n, err);
    mag_clear(job.relative);
    flint_free(job.scale);
    flint_free(job.statuses);
    flint_free(job.missing);
    if (status != FLAT_OK)
        return status;

    flat_limit_label(res,
                     r->opaque  ? FLAT_REGULARITY_UNKNOWN
                     : r->rough ? r->regularity
                                : FLAT_SMOOTH,
                     e->sites, g);
    res->rate = flat_roughness_rate(r, rough ? nullptr : &(fmpq){2 * (g->degrees - 1), 1});
    res->assumed = e->assumptions.coefficient;
    res->checked = e->assumptions.smooth_below;
    return FLAT_OK;
}

/* Degrees that add nothing on the sites are listed only where more is known to follow them, or
 * where the sites are spanned and a variance away from them may need the next. */
static flat_status list(flat_expansion *e, flat_error *)
{
    const flat_grading *g = &e->grading;
    const flat_roughness *r = &e->roughness;
    e->spans = g->rough_group || flat_grading_rank(g) == g->n;

    for (slong degree = g->trend; degree < (e->spans || g->cut_short ? g->listed : g->degrees);
         degree++)
    {
        flat_group *group =
            flat_expansion_add_group(e, g->first_chosen[degree + 1] - g->first_chosen[degree],
                                     flat_wronskian_is_logarithmic(r, degree));
        fmpq_set_si(group->exponent, 2 * degree, 1);
    }
    if (e->spans && g->listed >= r->regularity)
    {
        flat_group *group = flat_expansion_add_group(e, g->n - flat_grading_rank(g), 0);
        fmpq_set(group->exponent, r->order);
        group->rough = true;
        group->opaque = r->opaque;
    }
    return FLAT_OK;
}

static double rate(const flat_expansion *e, const fmpq *exponent)
{
    return flat_roughness_rate(&e->roughness, exponent);
}

const flat_route flat_by_polynomials = {"polynomials",
                                        plan,
                                        eigenvalues,
                                        list,
                                        &flat_monomial_functions,
                                        &flat_monomial_functions,
                                        .rate = rate,
                                        .takes_operators = true};
