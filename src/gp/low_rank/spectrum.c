/* K = Psi Psi^T + R, and the small exact matrix H is near Psi^T Psi. With error >= |R| + |H - Psi^T
 * Psi|, Weyl's theorem bounds the eigenvalues, and that of Davis and Kahan the eigenvectors. */
#include "gp/low_rank/spectrum.h"

#include <math.h>

#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/estimate.h"
#include "linalg/balls.h"
#include "linalg/eigensolver.h"
#include "spectrum/eigenvalues.h"

static constexpr int GUARD_BITS = 24;

typedef struct
{
    const flat_nystrom *s;
    arb_mat_t h;
    mag_t error;
    flat_eigen small; /* of H */
    arb_ptr values;   /* of K: one more than H has */
    flat_eigen *res;
} leading;

/* Makes H exact. The shift makes it positive definite, so that the eigensolver meets no zero. */
static void settle_small_matrix(leading *l)
{
    const flat_nystrom *s = l->s;
    mag_t size;
    arf_t shift;
    mag_init(size);
    arf_init(shift);
    for (slong i = 0; i < s->rank; i++)
        for (slong j = 0; j <= i; j++)
        {
            mag_ptr radius = arb_radref(arb_mat_entry(l->h, i, j));
            mag_hypot(l->error, l->error, radius);
            mag_zero(radius);
            arb_set(arb_mat_entry(l->h, j, i), arb_mat_entry(l->h, i, j));
        }
    mag_mul_2exp_si(l->error, l->error, 1);
    arb_get_mag(size, arb_mat_entry(s->gram, 0, 0));
    mag_mul_2exp_si(size, size, -s->prec);
    mag_add(l->error, l->error, size);
    arf_set_mag(shift, l->error);
    for (slong i = 0; i < s->rank; i++)
        arb_add_arf(arb_mat_entry(l->h, i, i), arb_mat_entry(l->h, i, i), shift, ARF_PREC_EXACT);
    mag_mul_2exp_si(l->error, l->error, 1);
    mag_add(l->error, l->error, s->delta);
    mag_clear(size);
    arf_clear(shift);
}

static flat_status copy_matrix(arb_mat_t res, void *context, slong, flat_error *)
{
    arb_mat_set(res, context);
    return FLAT_OK;
}

/* Fills in the values, and the groups up to the end of the last one that is wanted. */
static flat_status take_values(leading *l, const flat_eigen_goal *goal, slong count, slong *missing)
{
    slong rank = l->s->rank, end = count, *group = flat_alloc(rank + 1, sizeof(slong));
    int tied = 0;
    _arb_vec_set(l->values, l->small.values, rank);
    for (slong i = 0; i <= rank; i++)
        arb_add_error_mag(l->values + i, l->error);
    for (slong i = 1; goal->vectors && i <= end && tied >= 0; i++)
    {
        tied = arb_contains_zero(l->values + i - 1)
                   ? -1
                   : flat_eigen_tied(l->values + i - 1, l->values + i, goal->digits);
        /* The solver's vectors must not mix two of these groups. */
        tied = tied == 0 && i < rank && l->small.group[i] != i ? -1 : tied;
        group[i] = tied ? group[i - 1] : i;
        end += tied > 0 && i == end;
    }
    slong accuracy = FLINT_MAX(arb_rel_accuracy_bits(l->values + end - 1), 0);
    slong wanted = tied < 0 ? FLINT_MAX(flat_tie_bits(goal->digits) + 8, goal->bits) : goal->bits;
    *missing = accuracy > 0 ? FLINT_MAX(wanted - accuracy, 0) : 0;
    end = goal->vectors ? end : rank + 1;
    flat_eigen_reset(l->res, end, goal->vectors ? l->s->process.sites.points->count : 0);
    _arb_vec_set(l->res->values, l->values, end);
    for (slong i = 0; goal->vectors && i < end; i++)
        l->res->group[i] = group[i];
    flint_free(group);
    return tied < 0 || accuracy < goal->bits ? FLAT_UNDECIDED : FLAT_OK;
}

static flat_status map_strip(void *context, arb_mat_t strip, slong first, flat_error *)
{
    leading *l = context;
    arb_mat_t vectors, images;
    arb_mat_window_init(vectors, l->small.vectors, 0, 0, l->res->n, l->s->rank);
    arb_mat_window_init(images, l->res->vectors, 0, first, l->res->n, first + arb_mat_nrows(strip));
    flat_balls_mul(images, vectors, strip, l->s->prec);
    arb_mat_window_clear(vectors);
    arb_mat_window_clear(images);
    return FLAT_OK;
}

/* res >= twice the sine of the angle between a group's images and its true eigenspace. */
static void bound_angle(mag_t res, const leading *l, slong first, slong end)
{
    arb_t gap;
    mag_t least;
    arb_init(gap);
    mag_init(least);
    arb_get_mag(res, l->values);
    mag_mul_ui(res, res, 4 * (ulong) (end - first));
    arb_get_mag_lower(least, l->values + end - 1);
    mag_div(res, res, least);
    mag_sqrt(res, res);
    mag_mul(res, res, l->error);
    arb_sub(gap, l->values + end - 1, l->values + end, l->s->prec);
    if (first > 0)
    {
        arb_t above;
        arb_init(above);
        arb_sub(above, l->values + first - 1, l->values + first, l->s->prec);
        arb_min(gap, gap, above, l->s->prec);
        arb_clear(above);
    }
    arb_get_mag_lower(least, gap);
    mag_div(res, res, least);
    arb_clear(gap);
    mag_clear(least);
}

static flat_status take_vectors(leading *l, const flat_eigen_goal *goal, slong *missing,
                                flat_error *err)
{
    flat_eigen *e = l->res;
    flat_status status = flat_nystrom_visit(l->s, map_strip, l, err);
    mag_t angle;
    mag_init(angle);
    for (slong first = 0, end; first < e->n && status == FLAT_OK; first = end)
    {
        arb_mat_t group;
        end = flat_eigen_group_end(e, first);
        arb_mat_window_init(group, e->vectors, first, 0, end, arb_mat_ncols(e->vectors));
        if (!flat_balls_orthonormalise(group, l->s->prec))
            status = FLAT_UNDECIDED;
        bound_angle(angle, l, first, end);
        arb_mat_add_error_mag(group, angle);
        arb_mat_window_clear(group);
    }
    mag_clear(angle);
    return status == FLAT_OK ? flat_spectrum_standardise(e, goal, l->s->prec, missing) : status;
}

flat_status flat_nystrom_spectrum(flat_eigen *res, const flat_nystrom *s,
                                  const flat_eigen_goal *goal, slong count, slong *missing,
                                  flat_error *err)
{
    if (s->rank < count || !mag_is_finite(s->delta))
        return FLAT_UNDECIDED;
    leading l = {.s = s, .values = flat_balls_new(s->rank + 1), .res = res};
    arb_mat_init(l.h, s->rank, s->rank);
    mag_init(l.error);
    flat_eigen_init(&l.small);
    arb_mat_set(l.h, s->gram);
    bool finite = flat_balls_are_finite(l.h);
    if (finite)
        settle_small_matrix(&l);
    flat_symmetric small = {.n = s->rank,
                            .context = l.h,
                            .matrix = copy_matrix,
                            .max_rank = s->rank,
                            .condition_bits = s->prec};
    flat_status status =
        !finite ? FLAT_UNDECIDED
                : flat_eigen_solve(&l.small, &small,
                                   &(flat_eigen_goal){s->prec, goal->digits, goal->vectors}, err);
    if (status == FLAT_OK)
        status = take_values(&l, goal, count, missing);
    if (status == FLAT_OK && goal->vectors)
        status = take_vectors(&l, goal, missing, err);
    flat_balls_free(l.values, s->rank + 1);
    arb_mat_clear(l.h);
    mag_clear(l.error);
    flat_eigen_clear(&l.small);
    return status;
}

typedef struct
{
    flat_eigen *res;
    flat_scaled_process process;
    const flat_eigen_goal *goal;
    slong count;
    double nanoseconds;
    slong zero_digits; /* beyond these, the last eigenvalue may be zero */
} search_job;

static flat_pivot_goal pivot_goal(const search_job *job, slong bits)
{
    flat_pivot_goal goal =
        flat_nystrom_goal(job->process.sites.points->count, bits, job->nanoseconds);
    goal.relative = true;
    goal.watched = job->count - 1;
    return goal;
}

/* How many bits the last eigenvalue lies below the first, as a sample shows it. */
static flat_status approx_drop(slong *res, const search_job *job, flat_error *err)
{
    flat_status status = FLAT_OK;
    *res = -1;
    for (slong bits = 32; *res < 0 && status == FLAT_OK; bits *= 2)
    {
        flat_pivots pivots;
        flat_pivot_goal goal = pivot_goal(job, bits);
        status = flat_approx_pivots(&pivots, &job->process, &goal, nullptr, 0, err);
        if (pivots.points.count >= job->count)
            *res = pivots.drop;
        else if (status == FLAT_OK && flat_gives_up(bits, job->zero_digits))
            status = FLAT_DECLINED;
        flat_pivots_clear(&pivots);
    }
    return status;
}

static flat_status try_features(void *context, slong bits, slong *missing, flat_error *err)
{
    const search_job *job = context;
    flat_nystrom s;
    flat_nystrom_init(&s, job->process, 0, bits + GUARD_BITS);
    s.visited_once = !job->goal->vectors;
    flat_status status = flat_nystrom_find(&s, pivot_goal(job, bits), err);
    if (status == FLAT_OK)
        status = s.rank < job->count
                     ? FLAT_DECLINED
                     : flat_nystrom_spectrum(job->res, &s, job->goal, job->count, missing, err);
    flat_nystrom_clear(&s);
    return status == FLAT_UNDECIDED && flat_gives_up(bits / 2, job->zero_digits) ? FLAT_DECLINED
                                                                                 : status;
}

static flat_status search(search_job *job, flat_error *err)
{
    const flat_points *points = job->process.sites.points;
    const flat_eigen_goal *goal = job->goal;
    if (job->count < 1 || !flat_nystrom_applies(job->process.model, points->dim))
        return FLAT_DECLINED;
    slong drop;
    double numbers = flat_nystrom_approx_numbers(points->count, 4 * job->count, goal->bits) +
                     (goal->vectors ? 2 * (double) points->count * (double) job->count : 0);
    flat_status status = approx_drop(&drop, job, err);
    return status != FLAT_OK
               ? status
               : flat_climb(try_features, job,
                            goal->bits + drop + (goal->vectors ? drop / 2 + 8 : 2), numbers, err);
}

/* A guess at the nanoseconds for the whole spectrum. */
static double whole_cost(slong n, const flat_eigen_goal *goal)
{
    return 2 * pow((double) n, 3) * flat_product_cost(goal->bits);
}

static bool pays(const flat_problem *problem, const flat_eigen_goal *goal, slong count)
{
    slong n = problem->points->count;
    return count > 0 && flat_nystrom_approx_cost(n, 4 * count, goal->bits) < whole_cost(n, goal) &&
           flat_approx_is_smooth(problem->kernel, problem->points->dim);
}

/* Repeated rows need no care, since they leave the matrix semidefinite. */
flat_status flat_spectrum_by_features(flat_eigen *res, const flat_problem *problem,
                                      const fmpq_t eps, const flat_eigen_goal *goal, slong count,
                                      double nanoseconds, flat_error *err)
{
    slong n = problem->points->count, dim = problem->points->dim;
    slong rank = FLINT_MIN(flat_kernel_traits(problem->kernel, dim).max_rank, count);
    fmpq *ones = flat_rationals_new(n);
    for (slong i = 0; i < n; i++)
        fmpq_one(ones + i);
    flat_model model = {.amplitude = ones,
                        .has_process = true,
                        .kernel = problem->kernel,
                        .eps = eps,
                        .p = problem->p};
    search_job job = {res,
                      {&model, flat_observed_at(problem->points, problem->observed), ones},
                      goal,
                      rank,
                      nanoseconds,
                      /* Each eigenvalue of a flat kernel may cost two powers of eps. */
                      flat_zero_digits(goal->digits, 0, eps, &(fmpq){count, 1})};
    flat_status status = rank == count || !goal->vectors ? search(&job, err) : FLAT_DECLINED;
    if (status == FLAT_OK && !goal->vectors)
    {
        /* Those beyond the kernel's rank are exactly zero. */
        flat_eigen_resize(res, rank);
        flat_eigen_resize(res, count);
    }
    flat_rationals_free(ones, n);
    return status;
}

flat_status flat_spectrum_leading(flat_eigen *res, const flat_problem *problem, const fmpq_t eps,
                                  const flat_eigen_goal *goal, slong count, flat_error *err)
{
    flat_status status =
        pays(problem, goal, count)
            ? flat_spectrum_by_features(res, problem, eps, goal, count,
                                        whole_cost(problem->points->count, goal), err)
            : FLAT_DECLINED;
    if (status != FLAT_DECLINED)
        return status;
    status = flat_spectrum_enclose(res, problem, eps, goal, err);
    if (status == FLAT_OK && count > 0)
        flat_eigen_resize(res,
                          res->group ? flat_eigen_group_end(res, res->group[count - 1]) : count);
    if (status != FLAT_LIMIT || count == 0)
        return status;
    return FLAT_FAIL(
        err, status,
        "%s. With --count far more points fit if the kernel is smooth and semidefinite, "
        "its length scale is long and few eigenvalues are asked for",
        err ? err->message : "");
}
