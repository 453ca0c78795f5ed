/* At eps > 0 the weights are M^-1 v, which the forms of a prediction give. Their limits are those
 * of the means for a unit column of y at each site. */
#include "gp/stencil.h"

#include <math.h>

#include "core/blas.h"
#include "core/call.h"
#include "core/support.h"
#include "gp/targets.h"
#include "kernel/problem.h"

/* For more targets an inverse pays. */
static constexpr int MOST_TARGETS_BY_SUBSTITUTION = 3;
/* Substitution takes about this share of the dense method's time. */
static constexpr double SUBSTITUTION_SHARE = 0.25;

flat_functionals flat_stencil_targets(const flat_problem *problem, const flat_stencil_goal *goal)
{
    return flat_functionals_of(goal->of, goal->at ? goal->at : problem->points);
}

flat_status flat_stencil_goal_check(const flat_problem *problem, const flat_stencil_goal *goal,
                                    flat_error *err)
{
    if (goal->trend < 0 || (goal->at && goal->at->count < 1))
        return FLAT_FAIL(err, FLAT_INPUT, "a stencil needs a target, and no negative trend");
    return flat_check_targets(problem, flat_stencil_targets(problem, goal), err);
}

static void init_units(flat_points *res, const flat_points *nodes)
{
    flat_sites sites;
    flat_sites_init(&sites, nodes);
    flat_points_init(res, nodes->count, sites.points.count);
    for (slong row = 0; row < nodes->count; row++)
        fmpq_one(flat_points_at(res, row) + sites.of_row[row]);
    flat_sites_clear(&sites);
}

static bool structure_beats_substitution(const flat_factorisation *f)
{
    return fmin(flat_markov_method.estimate(f->model, &f->demand).nanoseconds,
                flat_graded_method.estimate(f->model, &f->demand).nanoseconds) <
           SUBSTITUTION_SHARE * f->estimate.nanoseconds;
}

flat_status flat_stencil_system_init(flat_stencil_system *s, const flat_problem *problem,
                                     const flat_stencil_goal *goal, const fmpq_t eps,
                                     flat_error *err)
{
    *s = (flat_stencil_system){
        .data = {.y = &s->y, .trend = goal->trend, .at = goal->at, .of = goal->of}};
    /* A limit has a column of y for each node. */
    flat_status status =
        fmpq_is_zero(eps) ? flat_problem_check_at(problem, eps, true, err) : FLAT_OK;
    if (status != FLAT_OK)
        return status;
    if (fmpq_is_zero(eps))
        init_units(&s->y, problem->points);
    else
        flat_points_init(&s->y, problem->points->count, 1);
    flat_functionals targets = flat_stencil_targets(problem, goal);
    bool few = !fmpq_is_zero(eps) && targets.points->count <= MOST_TARGETS_BY_SUBSTITUTION;
    status = flat_observations_init(&s->o, problem, &s->data, err);
    if (status == FLAT_OK)
        status = flat_posterior_open_by(&s->p, nullptr, few ? &flat_weights_method : nullptr,
                                        problem, &s->o, eps, err);
    if (status != FLAT_OK)
        return status;
    flat_posterior_expect(
        s->p, (flat_demand){.targets = targets.points->count, .pairs = true, .of = goal->of});
    status = flat_posterior_plan(s->p, nullptr, err);
    if (status == FLAT_OK && few && structure_beats_substitution(&s->p->factorisation))
    {
        s->p->factorisation.forced = false;
        status = flat_posterior_rescale(s->p, err);
    }
    return status == FLAT_OK ? flat_targets_new(&s->targets, s->p, targets, err) : status;
}

void flat_stencil_system_clear(flat_stencil_system *s)
{
    flat_targets_free(s->targets);
    flat_posterior_free(s->p);
    flat_observations_clear(&s->o);
    flat_points_clear(&s->y);
}

static double count_cells(const flat_stencil_system *s)
{
    return (double) s->targets->count * (double) (s->o.sites.rows + 2);
}

slong flat_stencil_system_prec(const flat_stencil_system *s, slong digits)
{
    return flat_rounding_bits(digits, count_cells(s)) + s->p->lost_bits;
}

double flat_stencil_system_numbers(const flat_stencil_system *s)
{
    return flat_posterior_numbers(s->p, s->targets->count + s->o.columns, false) +
           3 * count_cells(s);
}

/* A target at a site takes its value from there. */
static void place_weights(flat_array *res, const flat_targets *t, flat_array *away, slong sites)
{
    flat_array_reset(res, t->count, sites);
    for (slong i = 0; i < t->count; i++)
        if (t->site[i] == FLAT_NO_SITE)
            _arb_vec_swap(flat_array_at(res, i, 0), flat_array_at(away, t->place[i], 0), sites);
        else
            arb_one(flat_array_at(res, i, t->site[i]));
}

static slong site_cell(const flat_observations *o, slong cell)
{
    return cell / o->sites.rows * o->n + o->sites.of_row[cell % o->sites.rows];
}

static void share_values(flat_array *res, const flat_array *by_site, const flat_observations *o,
                         slong prec)
{
    flat_array_reset(res, by_site->rows, o->sites.rows);
    for (slong cell = 0; cell < flat_array_cells(res); cell++)
    {
        slong from = site_cell(o, cell), copies = o->rows_at[from % o->n];
        res->absent[cell] = by_site->absent[from];
        arb_set(res->balls + cell, by_site->balls + from);
        if (copies > 1 && arb_is_finite(res->balls + cell))
            arb_div_si(res->balls + cell, res->balls + cell, copies, prec);
    }
}

static void set_order(flat_order *res, const flat_order *order)
{
    res->known = order->known;
    res->logs = order->logs;
    fmpq_set(res->power, order->power);
}

static void share_weights(flat_moment *res, const flat_moment *by_site, const flat_observations *o,
                          slong prec)
{
    share_values(&res->values, &by_site->values, o, prec);
    if (!by_site->orders)
        return;
    share_values(&res->coefficients, &by_site->coefficients, o, prec);
    res->orders = flat_orders_new(flat_array_cells(&res->values));
    for (slong cell = 0; cell < flat_array_cells(&res->values); cell++)
        set_order(res->orders + cell, by_site->orders + site_cell(o, cell));
}

/* Positive if a outgrows b as eps -> 0. */
static int compare_orders(const flat_order *a, const flat_order *b)
{
    int sign = fmpq_cmp(b->power, a->power);
    return sign ? sign : (a->logs > b->logs) - (a->logs < b->logs);
}

/* Magnitudes cannot cancel, so the sum has the order of its fastest terms. A weight that is absent
 * may be faster still. */
static void sum_orders(flat_moment *res, const flat_moment *w, slong i, slong prec)
{
    flat_order *order = res->orders + i;
    arb_ptr sum = res->coefficients.balls + i;
    bool doubtful = false;
    for (slong cell = i * w->values.columns; cell < (i + 1) * w->values.columns; cell++)
    {
        doubtful |= w->values.absent[cell];
        if (flat_array_state(&w->values, cell) != FLAT_DIVERGENT)
            continue;
        int lead = order->known ? compare_orders(w->orders + cell, order) : 1;
        if (lead > 0)
        {
            set_order(order, w->orders + cell);
            arb_zero(sum);
        }
        if (lead >= 0)
            (arb_is_negative(w->coefficients.balls + cell) ? arb_sub : arb_add)(
                sum, sum, w->coefficients.balls + cell, prec);
    }
    order->known &= !doubtful;
    if (!order->known)
        flat_array_set_absent(&res->coefficients, i);
}

static void add_magnitude(arb_t res, const arb_t sum, const arb_t x, slong prec)
{
    /* A ball around zero holds |x| too, once its midpoint is not negative. */
    (arf_sgn(arb_midref(x)) < 0 ? arb_sub : arb_add)(res, sum, x, prec);
}

/* Sets a cell to the sum or the largest of a's cells in a range. It is infinite if one is. */
static void gather(flat_array *res, slong cell, const flat_array *a, slong first, slong count,
                   void (*join)(arb_t, const arb_t, const arb_t, slong), slong prec)
{
    bool absent = false;
    for (slong k = first; k < first + count; k++)
    {
        if (flat_array_state(a, k) == FLAT_DIVERGENT)
        {
            arb_pos_inf(res->balls + cell);
            return;
        }
        absent |= a->absent[k];
        join(res->balls + cell, res->balls + cell, a->balls + k, prec);
    }
    if (absent)
        flat_array_set_absent(res, cell);
}

static void sum_weights(flat_stencils *res, slong prec)
{
    const flat_array *w = &res->weights.values;
    flat_moment *sums = &res->lebesgue;
    flat_array_reset(&sums->values, w->rows, 1);
    for (slong i = 0; i < w->rows; i++)
        gather(&sums->values, i, w, i * w->columns, w->columns, add_magnitude, prec);
    flat_array_reset(&res->lebesgue_constant, 1, 1);
    gather(&res->lebesgue_constant, 0, &sums->values, 0, w->rows, arb_max, prec);
    if (!res->weights.orders)
        return;
    sums->orders = flat_orders_new(w->rows);
    flat_array_reset(&sums->coefficients, w->rows, 1);
    for (slong i = 0; i < w->rows; i++)
        sum_orders(sums, &res->weights, i, prec);
}

static void take_root(flat_array *a, slong cell, slong prec)
{
    arb_ptr x = a->balls + cell;
    flat_state state = flat_array_state(a, cell);
    if (state == FLAT_ABSENT || arb_is_negative(x))
        flat_array_set_absent(a, cell);
    else if (state == FLAT_ENCLOSED)
        arb_sqrt(x, x, prec);
    else if (state == FLAT_BOUNDED && arb_is_finite(x))
    {
        arb_get_mag(arb_radref(x), x);
        mag_sqrt(arb_radref(x), arb_radref(x));
        arf_zero(arb_midref(x));
    }
}

static void take_roots(flat_moment *m, slong prec)
{
    for (slong i = 0; i < m->values.rows; i++)
    {
        take_root(&m->values, i, prec);
        if (!m->orders)
            continue;
        flat_order *order = m->orders + i;
        /* A variance that tends to zero from below has no root on the way. */
        if (arb_is_negative(m->coefficients.balls + i))
            flat_array_set_absent(&m->values, i);
        take_root(&m->coefficients, i, prec);
        order->known &= !m->values.absent[i] && order->logs % 2 == 0;
        order->logs /= 2;
        fmpq_div_2exp(order->power, order->power, 1);
        if (!order->known)
            flat_array_set_absent(&m->coefficients, i);
    }
}

flat_status flat_stencils_try(flat_stencils *res, flat_stencil_system *s, slong prec,
                              slong *missing, flat_error *err)
{
    flat_prediction r = {};
    flat_array away = {};
    flat_stencils_clear(res);
    s->targets->weights = s->p->regime ? nullptr : &away;
    flat_status status = flat_posterior_factor(s->p, prec, missing, err);
    if (status == FLAT_OK)
        status = flat_posterior_try_predict(&r, s->p, s->targets, false, err);
    s->targets->weights = nullptr;
    if (status == FLAT_OK)
    {
        if (!s->p->regime)
            place_weights(&r.mean.values, s->targets, &away, s->o.n);
        share_weights(&res->weights, &r.mean, &s->o, prec);
        sum_weights(res, prec);
        s->lacks_variance = r.variance.values.rows > 0 && r.variance.values.absent[0];
        res->power = r.variance;
        r.variance = (flat_moment){};
        take_roots(&res->power, prec);
        res->assumptions = s->p->assumptions;
    }
    flat_array_clear(&away);
    flat_prediction_clear(&r);
    return status;
}

/* Sets the rows of res to those of a in the system, each rounded to doubles. */
static flat_status round_rows(double *res, flat_model *m, const flat_functionals *a, slong prec,
                              flat_error *err)
{
    slong size = m->o->n + m->free;
    arb_mat_t rows;
    arb_mat_init(rows, a->points->count, size);
    flat_status status = flat_model_rows(rows, m, a, prec, err);
    for (slong cell = 0; cell < a->points->count * size; cell++)
    {
        arb_srcptr x = arb_mat_entry(rows, cell / size, cell % size);
        res[cell] = arb_contains_zero(x) ? 0 : arf_get_d(arb_midref(x), ARF_RND_NEAR);
    }
    arb_mat_clear(rows);
    return status;
}

flat_status flat_stencils_approx_weights(double *res, const flat_stencil_system *s, flat_error *err)
{
    const flat_observations *o = &s->o;
    slong n = o->n, size = n + s->p->model.free, count = s->targets->count,
          prec = flat_posterior_prec(s->p);
    double *m = flat_alloc(size * size, sizeof(double)),
           *v = flat_alloc(count * size, sizeof(double));
    lapack_int *pivots = flat_alloc(size, sizeof(lapack_int));
    flat_status status = round_rows(m, &s->p->model, &o->observed, prec, err);
    if (status == FLAT_OK)
        status = round_rows(v, &s->p->model, &s->targets->at, prec, err);
    for (slong k = n; k < size; k++)
        for (slong j = 0; j < n; j++)
            m[k * size + j] = m[j * size + k];
    bool solved = status == FLAT_OK && !flat_dgesv(LAPACK_COL_MAJOR, (int) size, (int) count, m,
                                                   (int) size, pivots, v, (int) size);
    for (slong i = 0; i < count; i++)
        for (slong row = 0; row < o->sites.rows; row++)
        {
            slong site = o->sites.of_row[row];
            *res++ = solved ? v[i * size + site] / (double) o->rows_at[site] : NAN;
        }
    flint_free(m);
    flint_free(v);
    flint_free(pivots);
    return status;
}

void flat_stencils_clear(flat_stencils *stencils)
{
    flat_moment_clear(&stencils->weights);
    flat_moment_clear(&stencils->lebesgue);
    flat_moment_clear(&stencils->power);
    flat_array_clear(&stencils->lebesgue_constant);
}

typedef struct
{
    flat_stencils *res;
    flat_stencil_system system;
} find_job;

static flat_status try_find(void *context, slong prec, slong *missing, flat_error *err)
{
    find_job *job = context;
    return flat_stencils_try(job->res, &job->system, prec, missing, err);
}

flat_status flat_stencils_find(flat_stencils *res, const flat_problem *problem,
                               const flat_stencil_goal *goal, const fmpq_t eps, flat_error *err)
{
    FLAT_ENTER(err, res, problem, goal, eps);
    flat_problem single = *problem;
    single.eps = (flat_list){(fmpq *) eps, 1};
    flat_status status = flat_problem_check_form(&single, true, err);
    if (status == FLAT_OK)
        status = flat_stencil_goal_check(problem, goal, err);
    if (status != FLAT_OK)
        return status;
    find_job job = {res};
    flat_stencil_system *s = &job.system;
    const flat_array *const arrays[] = {&res->weights.values,    &res->weights.coefficients,
                                        &res->lebesgue.values,   &res->lebesgue.coefficients,
                                        &res->power.values,      &res->power.coefficients,
                                        &res->lebesgue_constant, nullptr};
    status = flat_stencil_system_init(s, problem, goal, eps, err);
    if (status == FLAT_OK)
        status = flat_arrays_climb(
            arrays, (flat_accuracy){flat_rounding_bits(problem->digits, 1), s->p->zero_digits},
            try_find, &job, flat_stencil_system_prec(s, problem->digits),
            flat_stencil_system_numbers(s), err);
    flat_stencil_system_clear(s);
    return status;
}
