#include "spectrum/newton.h"

#include <math.h>

#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/expand.h"
#include "points/points.h"

/* The Taylor coefficients up to twice this degree guide the choice of the band. */
static constexpr int SAMPLED_DEGREE = 12;
static constexpr int BASIS_GUARD_BITS = 16;

typedef struct
{
    flat_differences plan;
    flat_factor *res;
    slong prec, direct_prec;
    double rate[2]; /* log2 of sqrt |f_(m+2) / f_m| at m = 0, and at the last m sampled */
    double slope;   /* of that against log2 m */
    fmpz *node;     /* the sites, and then in Leja order */
    arb_srcptr row_scale;
    flat_fixed basis; /* N, with column j divided by 2^basis_scale[j] */
    slong *basis_scale;
    mag_t basis_ulps;
} route;

static bool sample_rates(route *r)
{
    flat_series_context context = {.order = 2 * SAMPLED_DEGREE + 1, .prec = 128};
    flat_series series;
    double size[SAMPLED_DEGREE + 1];
    flat_series_init(&series, &context);
    bool smooth = flat_node_expand(&series, r->plan.kernel->root, false, &context) &&
                  series.parity == FLAT_EVEN && series.count > SAMPLED_DEGREE;
    for (slong j = 0; smooth && j <= SAMPLED_DEGREE; j++)
    {
        size[j] = flat_ball_approx_log2(flat_value_blur(&series.terms[j].coefficient, 64));
        smooth = fmpq_cmp_si(series.terms[j].degree, 2 * j) == 0 && isfinite(size[j]);
    }
    if (smooth)
    {
        r->rate[0] = (size[1] - size[0]) / 2;
        r->rate[1] = (size[SAMPLED_DEGREE] - size[SAMPLED_DEGREE - 1]) / 2;
        r->slope = r->rate[1] - (size[SAMPLED_DEGREE / 2] - size[SAMPLED_DEGREE / 2 - 1]) / 2;
    }
    flat_series_clear(&series);
    return smooth;
}

/* log2 of the factor by which the terms of degree m fall, before the binomial factor. */
static double approx_decay(const route *r, double m)
{
    double rate = r->rate[1] + fmin(r->slope, 0) * log2(m / (2 * SAMPLED_DEGREE));
    return (m <= 2 * SAMPLED_DEGREE ? fmax(r->rate[0], r->rate[1]) : rate + 0.1) +
           mag_get_d_log2_approx(r->plan.reach);
}

/* The band that brings the tail below 2^-prec, or 0 if the direct route is the cheaper. */
static slong choose_band(const route *r, slong prec)
{
    double n = (double) r->plan.n, tail = log2(n) + 12, band = 0;
    while (tail > (double) -prec && band <= 2 * n + 200)
    {
        band++;
        tail += approx_decay(r, 2 * n + band) + log2((2 * n + band) / band);
    }
    /* Beyond this the factor's columns would no longer be well conditioned. */
    bool graded = log2(n) + approx_decay(r, 2 * n) < 4;
    /* Both are costs per entry, in products, with empirical weights. Either route factors n by n;
     * the series adds two banded products, and the direct route works at a higher precision. */
    double series = (0.08 * (n + band) * fmin(band + 40, n + band) / n + 0.03 * n + 12) *
                    flat_product_cost(prec);
    double direct = (0.03 * n + 8) * flat_product_cost(r->direct_prec);
    return graded && tail <= (double) -prec && series < direct ? (slong) band + 1 : 0;
}

/* Sets the reach, and moves the nodes to around 0. The unit is halved so that they stay integers.
 */
static void centre_nodes(route *r, fmpq_t unit)
{
    slong n = r->plan.n;
    const fmpz *least = r->node, *most = r->node;
    fmpz_t sum;
    mag_t size;
    fmpz_init(sum);
    mag_init(size);
    for (const fmpz *x = r->node; x < r->node + n; x++)
    {
        least = fmpz_cmp(x, least) < 0 ? x : least;
        most = fmpz_cmp(x, most) > 0 ? x : most;
    }
    fmpz_sub(sum, most, least);
    fmpz_mul(sum, sum, fmpq_numref(unit));
    mag_set_fmpz(r->plan.reach, sum);
    mag_set_fmpz_lower(size, fmpq_denref(unit));
    mag_div(r->plan.reach, r->plan.reach, size);
    fmpz_add(sum, least, most);
    for (fmpz *x = r->node; x < r->node + n; x++)
    {
        fmpz_mul_2exp(x, x, 1);
        fmpz_sub(x, x, sum);
    }
    fmpq_div_2exp(unit, unit, 1);
    fmpz_clear(sum);
    mag_clear(size);
}

/* N_ij = row_scale_i prod_(k<j) (u_i - u_k), where each next point is the one that maximises it. */
static void build_basis(route *r)
{
    slong n = r->plan.n, prec = r->prec + 2 * BASIS_GUARD_BITS;
    slong *row = flat_alloc(n, sizeof(slong));
    arb_ptr column = flat_balls_new(n);
    arb_t unit, power, entry;
    fmpz_t difference;
    arb_init(unit);
    arb_init(power);
    arb_init(entry);
    fmpz_init(difference);
    arb_set_fmpq(unit, r->plan.unit, prec);
    arb_one(power);
    _arb_vec_set(column, r->row_scale, n);
    for (slong i = 0; i < n; i++)
        row[i] = i;
    for (slong j = 0; j < n; j++)
    {
        slong best = j;
        for (slong i = j + 1; i < n; i++)
            if (arf_cmpabs(arb_midref(column + i), arb_midref(column + best)) > 0)
                best = i;
        slong moved = row[best];
        row[best] = row[j];
        row[j] = moved;
        arb_swap(column + j, column + best);
        fmpz_swap(r->node + j, r->node + best);
        r->basis_scale[j] = flat_ball_exponent(column + j) + flat_ball_exponent(power);
        for (slong i = j; i < n; i++)
        {
            arb_mul(entry, column + i, power, prec);
            flat_set_ball(flat_fixed_at(r->basis, row[i], j), r->basis_ulps, entry,
                          r->basis_scale[j] - r->prec - BASIS_GUARD_BITS);
            fmpz_sub(difference, r->node + i, r->node + j);
            arb_mul_fmpz(column + i, column + i, difference, prec);
        }
        arb_mul(power, power, unit, prec);
    }
    flint_free(row);
    flat_balls_free(column, n);
    arb_clear(unit);
    arb_clear(power);
    arb_clear(entry);
    fmpz_clear(difference);
}

/* FLAT_DECLINED: the direct route is the cheaper at this precision, or the tail has no bound. */
static flat_status try_series(void *context, slong prec, slong *missing, flat_error *)
{
    route *r = context;
    slong n = r->plan.n;
    r->plan.prec = prec + (prec & 1);
    r->plan.band = choose_band(r, prec);
    if (r->plan.band == 0)
        return FLAT_DECLINED;
    if (!r->basis.entries)
    {
        r->basis = flat_fixed_new(n, n);
        build_basis(r);
    }
    flat_status status = FLAT_DECLINED;
    slong *scale = flat_alloc(n, sizeof(slong));
    flat_cholesky c;
    mag_t relative;
    flat_cholesky_init(&c, n);
    mag_init(relative);
    if (flat_differences_sum(&c, scale, &r->plan))
    {
        status = FLAT_UNDECIDED;
        flat_cholesky_run(&c, n, false);
    }
    if (c.rank == n)
    {
        flat_cholesky_relative_error(relative, &c, (prec - r->prec) / 2 + 40);
        *missing = mag_is_finite(relative) ? flat_mag_exponent(relative) + r->prec - 8 : 0;
        status = mag_is_finite(relative) && *missing <= 0 ? FLAT_OK : FLAT_UNDECIDED;
    }
    if (status == FLAT_OK)
    {
        for (slong j = 0; j < n; j++)
            scale[j] += r->basis_scale[j];
        flat_factor_init_product(r->res, r->basis, r->basis_ulps, r->prec + BASIS_GUARD_BITS, scale,
                                 &c, r->prec);
        mag_set(r->res->relative, relative);
    }
    flat_cholesky_clear(&c);
    mag_clear(relative);
    flint_free(scale);
    return status;
}

bool flat_newton_factor(flat_factor *res, const flat_kernel *kernel, const flat_points *sites,
                        arb_srcptr row_scale, const fmpq_t eps, slong prec, slong direct_prec)
{
    slong n = sites->count;
    flat_traits traits = flat_kernel_traits(kernel, sites->dim);
    route r = {.plan = {.kernel = kernel, .n = n},
               .res = res,
               .prec = prec,
               .direct_prec = direct_prec,
               .row_scale = row_scale};
    if (sites->dim != 1 || n < 2 || !traits.stationary || traits.max_rank < n || !sample_rates(&r))
        return false;

    fmpq_t unit;
    fmpq_init(unit);
    mag_init(r.plan.reach);
    mag_init(r.basis_ulps);
    r.plan.node = r.node = flat_alloc(n, sizeof(fmpz));
    r.plan.unit = unit;
    r.basis_scale = flat_alloc(n, sizeof(slong));
    flat_points_to_integers(r.node, unit, sites, nullptr);
    fmpq_mul(unit, unit, eps);
    centre_nodes(&r, unit);

    /* The scaled Wronskian loses 1.6 bits a point for a Gaussian, whose coefficients' rate has the
     * slope -1/2, and 2.6 for the other families. */
    double loss = fabs(r.slope + 0.5) < 0.1 ? 1.6 : 2.6;
    slong start = prec + (slong) (loss * (double) n) + 10;
    /* Beside the matrices there are the residues of a product, which works in pieces. */
    double cells = (double) n * (double) n, numbers = 6 * cells + fmin(12 * cells, 2e6);
    bool found = flat_climb(try_series, &r, start, numbers, nullptr) == FLAT_OK;
    _fmpz_vec_clear(r.node, n);
    flint_free(r.basis_scale);
    flat_fixed_free(&r.basis);
    mag_clear(r.plan.reach);
    mag_clear(r.basis_ulps);
    fmpq_clear(unit);
    return found;
}
