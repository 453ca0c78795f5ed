/* Which monomials are kept, and their values. */
#include "kernel/taylor.h"

#include <math.h>
#include <string.h>

#include "core/parallel.h"
#include "core/support.h"
#include "kernel/expand.h"
#include "kernel/families/family.h"

/* Unless each degree is so many bits lighter than the last, the series is of no use. */
static constexpr int LEAST_DECAY = 3;

/* The leaf, if the node is a positive constant times a Gaussian in all coordinates. Multiplies
 * `constant` by that constant unless it is NULL. */
static const flat_node *gaussian_of(arb_ptr constant, const flat_kernel *kernel,
                                    const flat_node *node, slong prec)
{
    if (node->type == FLAT_RADIAL)
        return node->family->gaussian && !node->axes && !node->part_count ? node : nullptr;
    if (node->type != FLAT_MUL)
        return nullptr;
    const flat_node *fixed = node->left->varies ? node->right : node->left;
    if (fixed->varies || flat_node_sign(fixed) <= 0)
        return nullptr;
    if (constant)
    {
        arb_t value;
        arb_init(value);
        flat_kernel_constant(value, kernel, fixed, prec);
        arb_mul(constant, constant, value, prec);
        arb_clear(value);
    }
    return gaussian_of(constant, kernel, fixed == node->left ? node->right : node->left, prec);
}

void flat_taylor_rates(arb_ptr res, const flat_taylor *t, slong prec)
{
    const flat_node *leaf = t->gaussian;
    arb_t factor;
    arb_init(factor);
    for (slong k = 0; k < t->sites->dim; k++)
    {
        arb_set_fmpq(res + k, t->half + k, prec);
        arb_set_fmpq(factor, t->eps, prec);
        arb_mul(res + k, res + k, factor, prec);
        arb_sqr(res + k, res + k, prec);
        if (!leaf)
            continue;
        flat_kernel_constant(factor, t->kernel, leaf->weights[leaf->weight_count > 1 ? k : 0],
                             prec);
        arb_mul_2exp_si(factor, factor, 1);
        arb_div_si(factor, factor, (slong) (2 * leaf->family->shape), prec);
        arb_mul(res + k, res + k, factor, prec);
    }
    arb_clear(factor);
}

static bool find_box(flat_taylor *t)
{
    bool solid = true;
    for (slong k = 0, dim = t->sites->dim; k < dim; k++)
    {
        const fmpq *low = t->sites->x + k, *high = low;
        for (slong i = 1; i < t->sites->count; i++)
        {
            const fmpq *x = flat_points_at(t->sites, i) + k;
            low = fmpq_cmp(x, low) < 0 ? x : low;
            high = fmpq_cmp(x, high) > 0 ? x : high;
        }
        fmpq_sub(t->half + k, high, low);
        fmpq_div_2exp(t->half + k, t->half + k, 1);
        fmpq_add(t->centre + k, low, t->half + k);
        solid &= low != high;
    }
    return solid;
}

static void list_feature(flat_taylor *t, flat_taylor_term feature)
{
    t->features = flat_grow(t->features, t->listed, sizeof feature);
    t->features[t->listed++] = feature;
}

bool flat_taylor_init(flat_taylor *t, const flat_kernel *kernel, const flat_points *sites,
                      const fmpq_t eps, slong leading, bool plain)
{
    slong dim = sites->dim;
    flat_traits traits = flat_kernel_traits(kernel, dim);
    *t = (flat_taylor){kernel,
                       sites,
                       eps,
                       plain ? nullptr : gaussian_of(nullptr, kernel, kernel->root, 0),
                       flat_rationals_new(dim),
                       flat_rationals_new(dim),
                       flat_alloc(dim, sizeof(double)),
                       .leading = leading};
    if (sites->count < 2 || traits.thin || traits.max_rank < sites->count ||
        !(t->gaussian || (traits.isotropic && !kernel->root->free)) || !find_box(t))
        return false;
    bool moderate = true;
    arb_ptr rates = flat_balls_new(dim);
    flat_taylor_rates(rates, t, 64);
    for (slong k = 0; k < dim; k++)
    {
        t->rates[k] = flat_ball_approx_log2(rates + k);
        moderate &= fabs(t->rates[k]) < 1e8;
    }
    flat_balls_free(rates, dim);
    list_feature(t, (flat_taylor_term){});
    return moderate;
}

void flat_taylor_clear(flat_taylor *t)
{
    flat_rationals_free(t->centre, t->sites->dim);
    flat_rationals_free(t->half, t->sites->dim);
    flint_free(t->rates);
    flint_free(t->features);
}

/* The first in order of those that are listed and not kept, which it moves to the front of them. */
static flat_taylor_term next_feature(flat_taylor *t)
{
    flat_taylor_term *first = t->features + t->count, *best = first;
    for (flat_taylor_term *f = first + 1; f < t->features + t->listed; f++)
        best = f->order > best->order ? f : best;
    flat_taylor_term moved = *best;
    *best = *first;
    return *first = moved;
}

static void keep(flat_taylor *t, flat_taylor_term f)
{
    for (slong k = f.axis; k < t->sites->dim; k++)
    {
        slong power = k == f.axis ? f.power + 1 : 1;
        double step = t->gaussian ? t->rates[k] - log2((double) power) : -1;
        list_feature(t, (flat_taylor_term){t->count, k, power, f.degree + 1, f.order + step});
    }
    t->degree = FLINT_MAX(t->degree, f.degree);
    if (t->count++ < t->leading)
        t->least = fmin(t->least, f.order);
}

bool flat_taylor_radial(arb_ptr res, const flat_kernel *kernel, slong count, slong prec)
{
    flat_series_context context = {.order = 2 * count + 1, .prec = prec};
    flat_series series;
    flat_series_init(&series, &context);
    bool smooth =
        flat_node_expand(&series, kernel->root, false, &context) && series.parity == FLAT_EVEN;
    for (slong i = 0; smooth && i < series.count; i++)
    {
        smooth = flat_term_is_smooth(series.terms + i);
        slong j = fmpz_get_si(fmpq_numref(series.terms[i].degree)) / 2;
        if (smooth && j < count)
            flat_value_get_ball(res + j, &series.terms[i].coefficient, prec);
    }
    for (slong j = 0; smooth && j < count; j++)
        smooth = arb_is_nonzero(res + j) &&
                 FLINT_ABS(flat_ball_exponent(res + j)) < FLAT_HUGE_EXPONENT / 16;
    flat_series_clear(&series);
    return smooth;
}

/* log2 of the sum of the rates. */
static double total_rate(const flat_taylor *t)
{
    double top = -INFINITY, sum = 0;
    for (slong k = 0; k < t->sites->dim; k++)
        top = fmax(top, t->rates[k]);
    for (slong k = 0; k < t->sites->dim; k++)
        sum += exp2(t->rates[k] - top);
    return top + log2(sum);
}

/* With a core, a monomial that is left out counts by its root, and not by the square of that. */
static bool extend_by_degrees(flat_taylor *t, slong depth, double radius, slong most)
{
    slong m = t->features[t->leading - 1].degree;
    arb_ptr radial = flat_balls_new(m + 2);
    bool smooth = flat_taylor_radial(radial, t->kernel, m + 2, 64 + 4 * m);
    double last = flat_ball_approx_log2(radial + m), rate = total_rate(t) + 2;
    double decay = last - flat_ball_approx_log2(radial + m + 1) - rate - 2 * log2(radius);
    flat_balls_free(radial, m + 2);
    if (!smooth || !(decay >= LEAST_DECAY))
        return false;
    double least = last + (double) m * (rate - log2((double) t->sites->dim));
    double degree = (double) m + floor(2 * (double) depth / decay);
    for (flat_taylor_term f = next_feature(t); (double) f.degree <= degree; f = next_feature(t))
    {
        if (t->count >= most)
            return false;
        keep(t, f);
    }
    t->least = least;
    return true;
}

bool flat_taylor_extend(flat_taylor *t, slong depth, double radius, slong most)
{
    while (t->count < t->leading)
        keep(t, next_feature(t));
    if (!t->gaussian)
        return extend_by_degrees(t, depth, radius, most);
    double growth = exp2(total_rate(t)) * radius * radius / log(2.0);
    for (flat_taylor_term f = next_feature(t); t->count <= most; f = next_feature(t))
    {
        double rest = f.order + 2 * (double) f.degree * log2(radius) + growth +
                      log2((double) (t->listed - t->count));
        if (rest < t->least - (double) depth)
            return true;
        keep(t, f);
    }
    return false;
}

bool flat_taylor_may_interpolate(const flat_taylor *t)
{
    slong n = t->sites->count;
    slong *rows = flat_alloc(n, sizeof(slong)); /* with distinct values */
    bool enough = true;
    for (slong k = 0; enough && t->sites->dim > 1 && k < t->sites->dim; k++)
    {
        slong power = 0, found = 0;
        for (const flat_taylor_term *f = t->features; f < t->features + n; f++)
            power = f->axis == k ? FLINT_MAX(power, f->power) : power;
        for (slong i = 0; i < n && found <= power; i++)
        {
            slong j = 0;
            rows[found] = i;
            while (
                !fmpq_equal(flat_points_at(t->sites, rows[j]) + k, flat_points_at(t->sites, i) + k))
                j++;
            found += j == found;
        }
        enough = found > power;
    }
    flint_free(rows);
    return enough;
}

int *flat_taylor_exponents(const flat_taylor *t)
{
    slong dim = t->sites->dim;
    int *res = flat_alloc(t->count * dim, sizeof(int));
    for (slong a = 1; a < t->count; a++)
    {
        const flat_taylor_term *f = t->features + a;
        memcpy(res + a * dim, res + f->parent * dim, (size_t) dim * sizeof(int));
        res[a * dim + f->axis]++;
    }
    return res;
}

void flat_taylor_coordinate(fmpq_t res, const flat_taylor *t, const fmpq *x, slong axis)
{
    fmpq_sub(res, x + axis, t->centre + axis);
    fmpq_div(res, res, t->half + axis);
}

/* With prec fraction bits, truncated. */
static void fixed_coordinate(fmpz_t res, const flat_taylor *t, const fmpq *x, slong axis,
                             slong prec)
{
    fmpq_t u;
    fmpq_init(u);
    flat_taylor_coordinate(u, t, x, axis);
    fmpz_mul_2exp(res, fmpq_numref(u), (ulong) prec);
    fmpz_tdiv_q(res, res, fmpq_denref(u));
    fmpq_clear(u);
}

void flat_taylor_radius(mag_t res, const flat_taylor *t, const flat_points *points)
{
    fmpz_t u;
    mag_t size;
    fmpz_init(u);
    mag_init(size);
    mag_one(res);
    for (slong i = 0; i < points->count; i++)
        for (slong k = 0; k < points->dim; k++)
        {
            fixed_coordinate(u, t, flat_points_at(points, i), k, MAG_BITS);
            mag_set_fmpz(size, u);
            mag_add_ui(size, size, 1);
            mag_mul_2exp_si(size, size, -MAG_BITS);
            mag_max(res, res, size);
        }
    fmpz_clear(u);
    mag_clear(size);
}

typedef struct
{
    const flat_wide *v;
    const flat_taylor *t;
    const flat_points *points;
    bool split; /* else `left` is all of it */
} monomials_job;

static fmpz *monomial_at(const monomials_job *job, slong i, slong a)
{
    const flat_wide *v = job->v;
    return !job->split       ? flat_fixed_at(v->left, i, a)
           : v->place[a] > 0 ? flat_fixed_at(v->right, i, v->place[a])
                             : flat_fixed_at(v->left, i, v->stem[a]);
}

static void fill_row(void *context, slong i)
{
    const monomials_job *job = context;
    const flat_wide *v = job->v;
    slong dim = job->points->dim, powers = 1;
    fmpz *u = _fmpz_vec_init(dim + 1), *product = u + dim;
    for (slong k = 0; k < dim; k++)
        fixed_coordinate(u + k, job->t, flat_points_at(job->points, i), k, v->prec);
    fmpz_one_2exp(flat_fixed_at(v->left, i, 0), (ulong) v->prec);
    if (job->split)
        fmpz_one_2exp(flat_fixed_at(v->right, i, 0), (ulong) v->prec);
    for (slong a = 1; a < v->columns; a++)
    {
        const flat_taylor_term *f = job->t->features + a;
        bool power = job->split && v->place[a] > 0;
        if (power && v->place[a] < powers)
            continue;
        const fmpz *parent =
            power ? flat_fixed_at(v->right, i, powers++ - 1) : monomial_at(job, i, f->parent);
        fmpz_mul(product, parent, u + f->axis);
        flat_shift(monomial_at(job, i, a), product, -v->prec);
    }
    _fmpz_vec_clear(u, dim + 1);
}

static void fill_rows(monomials_job job)
{
    double entries = (double) (job.v->left.columns + job.v->right.columns);
    flat_parallel_for(fill_row, &job, job.points->count,
                      entries * (40 + flat_product_cost(job.v->prec)));
}

void flat_taylor_monomials(flat_fixed res, const flat_taylor *t, const flat_points *points,
                           slong prec)
{
    flat_wide whole = {.left = res, .columns = res.columns, .prec = prec};
    fill_rows((monomials_job){&whole, t, points, false});
}

void flat_taylor_tables_init(flat_wide *v, const flat_taylor *t, slong rows, slong count,
                             slong prec)
{
    slong *stem = flat_alloc(count, sizeof(slong)), *place = flat_alloc(count, sizeof(slong));
    for (slong a = 1, stems = 1; a < count; a++)
    {
        const flat_taylor_term *f = t->features + a;
        place[a] = f->axis == t->sites->dim - 1 ? f->power : 0;
        stem[a] = place[a] > 0 ? stem[f->parent] : stems++;
    }
    flat_wide_init(v, rows, count, stem, place, prec);
}

void flat_taylor_tables(flat_wide *v, const flat_taylor *t, const flat_points *points)
{
    fill_rows((monomials_job){v, t, points, true});
}

/* Each step truncates towards zero twice, and multiplies the earlier error by the radius. */
void flat_taylor_ulps(mag_t res, const flat_taylor *t, const mag_t radius)
{
    mag_pow_ui(res, radius, (ulong) t->degree);
    mag_mul_ui(res, res, 2 * (ulong) t->degree);
}

void flat_taylor_envelope(arb_ptr res, const flat_taylor *t, const flat_points *points, slong prec)
{
    slong dim = points->dim;
    arb_ptr rates = flat_balls_new(dim + 2), constant = rates + dim, square = constant + 1;
    fmpq_t u;
    fmpq_init(u);
    arb_one(constant);
    if (t->gaussian)
        gaussian_of(constant, t->kernel, t->kernel->root, prec);
    arb_sqrt(constant, constant, prec);
    flat_taylor_rates(rates, t, prec);
    for (slong i = 0; i < points->count; i++)
    {
        arb_zero(res + i);
        for (slong k = 0; t->gaussian && k < dim; k++)
        {
            flat_taylor_coordinate(u, t, flat_points_at(points, i), k);
            arb_set_fmpq(square, u, prec);
            arb_sqr(square, square, prec);
            arb_submul(res + i, square, rates + k, prec);
        }
        arb_mul_2exp_si(res + i, res + i, -1);
        arb_exp(res + i, res + i, prec);
        arb_mul(res + i, res + i, constant, prec);
    }
    flat_balls_free(rates, dim + 2);
    fmpq_clear(u);
}
