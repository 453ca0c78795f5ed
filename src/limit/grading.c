/* Listing and evaluating the members. */
#include "limit/grading.h"

#include <math.h>

#include "core/parallel.h"
#include "core/room.h"
#include "core/support.h"
#include "kernel/observed.h"
#include "points/points.h"

static double log_distance(const fmpz_t a, const fmpz_t b)
{
    fmpz_t difference;
    slong exponent;
    fmpz_init(difference);
    fmpz_sub(difference, a, b);
    double size = log2(fabs(fmpz_get_d_2exp(&exponent, difference))) + (double) exponent;
    fmpz_clear(difference);
    return size;
}

static void choose_nodes(flat_grading *g)
{
    slong degree = g->monomials.degree;
    double *score = flat_alloc(g->n, sizeof(double));
    for (slong axis = 0; axis < g->dim; axis++)
    {
        const fmpz *x = g->integers + axis, *last = x;
        for (slong j = 0; j < degree; j++)
        {
            slong best = 0;
            for (slong i = 0; i < g->n; i++)
            {
                score[i] = (j > 1 ? score[i] : 0) + log_distance(x + i * g->dim, last);
                best = score[i] > score[best] ? i : best;
            }
            last = x + best * g->dim;
            fmpz_set(g->nodes + axis * degree + j, last);
        }
    }
    flint_free(score);
}

/* A zero on the diagonal of a semidefinite Wronskian takes its row and column with it. */
static flat_status list_members(flat_grading *g, flat_traits traits, flat_error *err)
{
    const flat_monomials *all = &g->monomials;
    flat_wronskian w = {};
    arb_t entry;
    arb_init(entry);
    slong count = 0, used = FLINT_MIN(all->degree, g->roughness->regularity - 1);
    bool sparse = traits.semidefinite && !traits.isotropic;
    flat_status status =
        sparse ? flat_wronskian_init(&w, g->roughness, g->dim, used, 256, err) : FLAT_OK;
    for (slong degree = 0; degree <= all->degree && status == FLAT_OK; degree++)
    {
        for (slong index = flat_monomials_start(all, degree);
             index < flat_monomials_start(all, degree + 1); index++)
        {
            arb_one(entry);
            if (sparse && degree >= g->trend &&
                !flat_wronskian_is_logarithmic(g->roughness, degree))
                flat_wronskian_entry(entry, &w, flat_monomial_at(all, index),
                                     flat_monomial_at(all, index));
            if (!arb_is_zero(entry))
                g->members[count++] = index;
        }
        g->first_member[degree + 1] = count;
    }
    g->listed = all->degree + 1;
    flat_wronskian_clear(&w);
    arb_clear(entry);
    if (status == FLAT_OK && count > FLAT_MOST_MEMBERS)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit on these sites needs over %d monomials",
                         FLAT_MOST_MEMBERS);
    return status;
}

static void clear_members(flat_grading *g)
{
    if (g->nodes)
        _fmpz_vec_clear(g->nodes, g->dim * g->monomials.degree);
    flat_monomials_clear(&g->monomials);
    flint_free(g->members);
    flint_free(g->first_member);
    flint_free(g->first_chosen);
    g->nodes = nullptr;
    g->members = g->first_member = g->first_chosen = nullptr;
}

static flat_status grade_up_to(flat_grading *g, slong degree, flat_traits traits, flat_error *err)
{
    clear_members(g);
    if (!flat_monomials_init(&g->monomials, g->dim, degree))
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit needs too many monomials of degree %ld",
                         degree);
    g->nodes = flat_alloc(g->dim * degree, sizeof(fmpz));
    g->members = flat_alloc(g->monomials.count, sizeof(slong));
    g->first_member = flat_alloc(degree + 2, sizeof(slong));
    g->first_chosen = flat_alloc(degree + 2, sizeof(slong));
    /* Their ranks take two words for each member and site. */
    flat_status status = flat_check_room(
        FLINT_BITS, (double) g->n * (double) FLINT_MIN(g->monomials.count, g->n) / 4, err);
    if (status == FLAT_OK)
        status = list_members(g, traits, err);
    if (status != FLAT_OK)
        return status;
    /* With a monomial, a stationary kernel uses all that divide it. */
    if (traits.stationary && !g->observed.by_point)
        choose_nodes(g);
    slong free = g->trend ? g->first_member[FLINT_MIN(g->trend, g->listed)] : 0;
    flat_grading_choose_members(g, FLINT_MIN(g->n, traits.max_rank + free));
    for (g->degrees = g->listed; g->degrees > 0; g->degrees--)
        if (g->first_chosen[g->degrees] > g->first_chosen[g->degrees - 1])
            break;
    return FLAT_OK;
}

/* Whether the members of the last degree vanish on the sites because each has run out of nodes on
 * some axis. Those of higher degree then do too. */
static bool members_have_run_out(const flat_grading *g)
{
    slong degree = g->listed - 1;
    for (slong member = g->first_member[degree]; member < g->first_member[degree + 1]; member++)
    {
        bool vanishes = false;
        for (slong axis = 0; axis < g->dim && !vanishes; axis++)
        {
            slong power = flat_member_exponents(g, member)[axis], hit = 0;
            for (slong i = 0; i < g->n && hit == i; i++)
                for (slong j = 0; j < power && hit == i; j++)
                    hit +=
                        fmpz_equal(g->integers + i * g->dim + axis, g->nodes + axis * degree + j);
            vanishes = hit == g->n;
        }
        if (!vanishes)
            return false;
    }
    return true;
}

flat_status flat_grading_init(flat_grading *g, const flat_roughness *roughness,
                              const flat_functionals *observed, slong trend, slong most_degree,
                              flat_error *err)
{
    const flat_points *sites = observed->points;
    flat_traits traits = flat_kernel_traits(roughness->kernel, sites->dim);
    slong n = sites->count, highest = FLINT_MAX(roughness->regularity, trend) - 1, degree = trend;
    *g = (flat_grading){.roughness = roughness,
                        .observed = *observed,
                        .n = n,
                        .dim = sites->dim,
                        .trend = trend,

                        .chosen = flat_alloc(n, sizeof(slong))};
    g->integers = flat_alloc(g->n * g->dim, sizeof(fmpz));
    fmpq_init(g->unit);
    flat_points_to_integers(g->integers, g->unit, sites, nullptr);
    if (observed->by_point)
        fmpq_one(g->unit);
    if (!flat_functionals_are_rational(observed))
        return FLAT_FAIL(err, FLAT_DECLINED, "an operator has an irrational coefficient");
    while (flat_monomial_count(g->dim, degree - 1) < (double) FLINT_MIN(n, traits.max_rank))
        degree++;

    for (;; degree += 1 + degree / 4)
    {
        degree = FLINT_MIN(degree, FLINT_MIN(highest, FLINT_MAX(most_degree, trend)));
        flat_status status = grade_up_to(g, degree, traits, err);
        if (status != FLAT_OK)
            return status;
        slong rank = flat_grading_rank(g);
        bool full = rank >= FLINT_MIN(n, traits.max_rank + (trend ? g->first_member[trend] : 0));
        g->rough_group = !full && degree == highest;
        g->cut_short = !full && !g->rough_group && degree >= most_degree;
        if (degree == highest || degree >= most_degree || (full && g->degrees <= degree) ||
            (!full && !roughness->rough && !roughness->assumptions.smooth_below &&
             traits.stationary && !observed->by_point && members_have_run_out(g)))
            break;
        /* Polynomials that tell n points apart need no degree above n, so some more is ample. */
        if (!full && degree > n + trend + 32)
            return FLAT_FAIL(err, FLAT_DECLINED,
                             "the kernel's polynomials do not tell all the sites apart");
    }

    return FLAT_OK;
}

void flat_grading_clear(flat_grading *g)
{
    if (!g->integers)
        return;
    clear_members(g);
    _fmpz_vec_clear(g->integers, g->n * g->dim);
    flint_free(g->chosen);
    fmpq_clear(g->unit);
    *g = (flat_grading){};
}

typedef struct
{
    arb_mat_struct *res;
    const flat_grading *g;
    slong first, prec;
} members_job;

static void evaluate_point(void *context, slong i)
{
    const members_job *job = context;
    const flat_grading *g = job->g;
    slong count = arb_mat_nrows(job->res), degree = g->monomials.degree;
    slong top = flat_monomial_degree(flat_member_exponents(g, count - 1), g->dim);
    arb_ptr newton = flat_balls_new(top + 1);
    fmpz_t difference;
    fmpz_init(difference);
    arb_one(newton);
    for (slong axis = 0; axis < g->dim; axis++)
    {
        for (slong j = 0; j < top; j++)
        {
            fmpz_sub(difference, g->integers + (job->first + i) * g->dim + axis,
                     g->nodes + axis * degree + j);
            arb_mul_fmpz(newton + j + 1, newton + j, difference, job->prec);
        }
        for (slong member = 0; member < count; member++)
        {
            arb_ptr entry = arb_mat_entry(job->res, member, i);
            arb_mul(entry, axis ? entry : newton, newton + flat_member_exponents(g, member)[axis],
                    job->prec);
        }
    }
    flat_balls_free(newton, top + 1);
    fmpz_clear(difference);
}

static void observe_members(void *context, slong i)
{
    const members_job *job = context;
    const flat_functionals *a = &job->g->observed;
    flat_value value;
    flat_value_init(&value);
    for (slong member = 0; member < arb_mat_nrows(job->res); member++)
    {
        a->kind->monomial(&value, flat_member_exponents(job->g, member), a, job->first + i,
                          job->prec);
        flat_value_get_ball(arb_mat_entry(job->res, member, i), &value, job->prec);
    }
    flat_value_clear(&value);
}

void flat_grading_evaluate(arb_mat_t res, const flat_grading *g, slong first, slong prec)
{
    members_job job = {res, g, first, prec};
    if (arb_mat_nrows(res) > 0)
        flat_parallel_for(g->observed.by_point ? observe_members : evaluate_point, &job,
                          arb_mat_ncols(res), 100 * (double) (arb_mat_nrows(res) * g->dim));
}
