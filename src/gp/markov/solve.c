#include "gp/markov/solve.h"

#include "core/parallel.h"
#include "core/support.h"
#include "points/points.h"

double flat_step_nanoseconds(const flat_chain *c, slong columns, slong bits)
{
    double d = (double) c->size;
    return (20 + 4 * d * d * d + (double) columns * (6 + 2 * d * d)) *
           (30 + flat_product_cost(bits));
}

typedef struct
{
    const flat_solved *res;
    const flat_passes *s;
} sites_job;

static void solve_sites(void *context, slong batch)
{
    const flat_solved *res = ((const sites_job *) context)->res;
    const flat_passes *s = ((const sites_job *) context)->s;
    flat_visitor v = {};
    for (slong place = batch * FLAT_BATCH; place < FLINT_MIN((batch + 1) * FLAT_BATCH, s->chain.n);
         place++)
    {
        slong site = flat_chain_site(&s->chain, place);
        if (res->wanted && !res->wanted[site])
            continue;
        if (!v.s)
            flat_visitor_init(&v, s);
        flat_visit_site(&v, place);
        flat_kalman_leave_out(arb_mat_entry(res->solution, site, 0), res->precision + site,
                              &v.filter, place, s->energy);
    }
    if (v.s)
        flat_visitor_clear(&v);
}

/* Beyond each end a spline is a polynomial: the free one plus or minus the same sum of powers. */
static void solve_free(arb_mat_t solution, flat_visitor *v)
{
    const flat_chain *c = &v->s->chain;
    arb_ptr row = flat_balls_new(c->size + c->columns + 1), means = row + c->size,
            variance = means + c->columns;
    for (slong place = 0; place < c->n; place += c->n - 1)
    {
        flat_visit_point(v, flat_chain_point(c, place), place);
        for (slong k = 0; k < c->model->free; k++)
        {
            arb_ptr res = arb_mat_entry(solution, c->n + k, 0);
            flat_chain_coefficient(row, c, flat_chain_point(c, place), k);
            flat_kalman_read(means, variance, &v->filter, row, v->s->energy, nullptr);
            _arb_vec_scalar_mul_2exp_si(place ? means : res, means, c->columns, -1);
            if (place)
                _arb_vec_add(res, res, means, c->columns, c->prec);
        }
    }
    flat_balls_free(row, c->size + c->columns + 1);
}

flat_status flat_passes_solve(const flat_solved *res, flat_passes *s, slong *missing)
{
    const flat_chain *c = &s->chain;
    if (!flat_passes_run(s))
        return FLAT_CANCELLED;
    flat_visitor v;
    flat_visitor_init(&v, s);
    /* Either pass gives the totals, and both must be good for what follows. */
    bool proved = true;
    for (slong end = 0; end < c->n && proved; end += c->n - 1)
    {
        flat_visit_point(&v, flat_chain_point(c, end), end);
        proved = flat_kalman_total(s->energy, res->quadratic, res->logdet, &v.filter);
    }
    if (!proved && mag_is_finite(v.filter.joined->booked))
        *missing = FLINT_MAX(FLINT_MIN(flat_mag_exponent(v.filter.joined->booked), c->prec), 0) +
                   c->prec / 2;
    flat_leave_open(res->solution);
    if (proved)
        solve_free(res->solution, &v);
    flat_visitor_clear(&v);
    if (!proved)
        return FLAT_UNDECIDED;
    return flat_parallel_try(solve_sites, &(sites_job){res, s}, (c->n - 1) / FLAT_BATCH + 1,
                             3 * FLAT_BATCH * flat_step_nanoseconds(c, c->columns, c->prec))
               ? FLAT_OK
               : FLAT_CANCELLED;
}

/* Passes take only data. So for a vector (k, p), first find weights u on a few nodes with V^T u =
 * p. The solution is then u plus that for the data k - (L + T) u. */
typedef struct
{
    slong *sites;
    arb_mat_t rows;    /* of M */
    arb_mat_t weights; /* u, a row for each vector */
} nodes;

static flat_status nodes_init(nodes *res, const flat_factorisation *f, const arb_mat_t vectors,
                              flat_error *err)
{
    const flat_chain *c = &((const flat_passes *) f->state)->chain;
    slong free = f->model->free, n = c->n;
    flat_points points;
    arb_mat_t inverse, border;
    arb_t noise;
    arb_init(noise);
    res->sites = flat_alloc(free, sizeof(slong));
    arb_mat_init(res->rows, free, n + free);
    arb_mat_init(res->weights, arb_mat_nrows(vectors), free);
    arb_mat_init(inverse, free, free);
    for (slong k = 0; k < free; k++)
        res->sites[k] = flat_chain_site(c, flat_chain_node(c, 2 * k));
    flat_points_select(&points, &f->model->o->sites.points, res->sites, free);
    flat_functionals at = flat_values_at(&points);
    flat_status status = free ? flat_model_rows(res->rows, f->model, &at, f->prec, err) : FLAT_OK;
    for (slong k = 0; k < free; k++)
    {
        arb_ptr row = arb_mat_entry(res->rows, k, 0);
        flat_model_noise(noise, f->model, res->sites[k], f->prec);
        arb_add(row + res->sites[k], row + res->sites[k], noise, f->prec);
        _arb_vec_set(arb_mat_entry(inverse, k, 0), row + n, free);
    }
    if (free && !arb_mat_inv(inverse, inverse, f->prec))
        flat_leave_open(inverse);
    arb_mat_window_init(border, vectors, 0, n, arb_mat_nrows(vectors), n + free);
    if (free)
        arb_mat_mul(res->weights, border, inverse, f->prec);
    arb_mat_window_clear(border);
    arb_mat_clear(inverse);
    arb_clear(noise);
    flat_points_clear(&points);
    return status;
}

static void nodes_clear(nodes *at)
{
    flint_free(at->sites);
    arb_mat_clear(at->rows);
    arb_mat_clear(at->weights);
}

/* Sets that many rows of res, from `first` on. */
static flat_status apply_some(arb_mat_t res, const flat_factorisation *f, const arb_mat_t vectors,
                              const nodes *at, slong first, slong count)
{
    slong n = f->model->o->n, free = f->model->free;
    flat_value *y = flat_values_new(n * count);
    arb_ptr unused = flat_balls_new(n + count + 1);
    arb_mat_t solution;
    arb_mat_init(solution, n + free, count);
    for (slong cell = 0; cell < n * count; cell++)
    {
        slong site = cell / count, i = first + cell % count;
        arb_ptr datum = flat_value_blur(y + cell, f->prec);
        arb_set(datum, arb_mat_entry(vectors, i, site));
        for (slong k = 0; k < free; k++)
            arb_submul(datum, arb_mat_entry(at->weights, i, k), arb_mat_entry(at->rows, k, site),
                       f->prec);
    }
    flat_passes s = {};
    flat_chain_init(&s.chain, f->model, f->prec);
    flat_chain_observe(&s.chain, y, count);
    flat_status status = flat_passes_solve(
        &(flat_solved){solution, unused, unused + n, unused + n + count}, &s, &(slong){0});
    for (slong i = 0; i < count; i++)
    {
        arb_ptr row = arb_mat_entry(res, first + i, 0);
        for (slong j = 0; j < n + free; j++)
            arb_swap(row + j, arb_mat_entry(solution, j, i));
        for (slong k = 0; k < free; k++)
            arb_add(row + at->sites[k], row + at->sites[k],
                    arb_mat_entry(at->weights, first + i, k), f->prec);
    }
    flat_passes_clear(&s);
    arb_mat_clear(solution);
    flat_balls_free(unused, n + count + 1);
    flat_values_free(y, n * count);
    return status == FLAT_UNDECIDED ? FLAT_OK : status;
}

flat_status flat_markov_apply(arb_mat_t res, const flat_factorisation *f, const arb_mat_t vectors,
                              flat_error *err)
{
    nodes at;
    flat_status status = nodes_init(&at, f, vectors, err);
    for (slong first = 0, count = arb_mat_nrows(vectors); first < count && status == FLAT_OK;
         first += FLAT_MOST_COLUMNS)
        status =
            apply_some(res, f, vectors, &at, first, FLINT_MIN(FLAT_MOST_COLUMNS, count - first));
    nodes_clear(&at);
    return status;
}
