/* The method for Markov processes on a line, in time and memory proportional to the sites. */
#include <math.h>

#include "core/support.h"
#include "gp/markov/moments.h"
#include "gp/markov/solve.h"

/* For one entry of a target's vector. */
static constexpr int ENTRY_NANOSECONDS = 1500;

/* The booked errors grow with n and with the precision of the data in units of the reach. */
static slong approx_lost_bits(const flat_chain *c, const flat_demand *demand)
{
    const flat_observations *o = c->model->o;
    slong count = (slong) FLINT_BIT_COUNT((ulong) c->n);
    if (c->process || !c->model->noisy || o->exact_sites > 0)
        return (c->proper > 2 ? 3 : 2) * (demand->lost_bits - 3 * count - 8) + 15;
    double least = INFINITY;
    for (slong site = 0; site < c->n; site++)
        if (site == 0 || !fmpq_equal(o->pooled + site, o->pooled + site - 1))
            least = fmin(least, flat_rational_approx_log2(o->pooled + site));
    double span = log2(flat_rational_gap(flat_chain_point(c, c->n - 1), flat_chain_point(c, 0)));
    double signal =
        flat_ball_approx_log2(c->diffusion) + (double) (2 * c->spline - 1) * span - least;
    return (slong) fmin(fabs(signal), 1e15) + count + 6 * c->size - 4;
}

static flat_estimate estimate(const flat_model *model, const flat_demand *demand)
{
    flat_chain c;
    flat_estimate e = {INFINITY};
    if (flat_chain_init(&c, model, 128) == FLAT_OK)
    {
        double n = (double) c.n, m = (double) demand->targets,
               width = (double) (c.size + c.columns);
        double vectors = (demand->pairs ? m : 0) + (demand->inverse ? n : 0);
        e.lost_bits = FLINT_MAX(approx_lost_bits(&c, demand), 0);

        slong bits = flat_digits_to_bits(demand->digits) + e.lost_bits;
        e.nanoseconds =
            (5 * n + 3 * m) * flat_step_nanoseconds(&c, c.columns, bits) +
            vectors * n *
                (ENTRY_NANOSECONDS +
                 12 * flat_step_nanoseconds(&c, FLAT_MOST_COLUMNS, bits) / FLAT_MOST_COLUMNS);
        e.numbers =
            n * (2 * width * width / FLAT_STRETCH + 3 * (double) (c.columns + 1) + 2 * vectors);
    }
    flat_chain_clear(&c);
    return e;
}

static flat_status factor(flat_factorisation *f, slong *missing, flat_error *err)
{
    flat_passes *s = f->state = flat_alloc(1, sizeof *s);
    flat_status status = flat_chain_init(&s->chain, f->model, f->prec);
    if (status == FLAT_OK && f->model->cut)
        status = flat_cut_prepare(f->model->cut, f->prec, err);
    if (status != FLAT_OK)
        return status;
    bool *wanted =
        f->demand.sites && f->demand.means_only ? flat_alloc(s->chain.n, sizeof(bool)) : nullptr;
    for (slong i = 0; wanted && i < f->demand.targets; i++)
        if (f->demand.sites[i] >= 0)
            wanted[f->demand.sites[i]] = true;
    flat_chain_observe(&s->chain, f->responses.mean, f->model->o->columns);
    status = flat_passes_solve(
        &(flat_solved){f->solution, f->precision, f->quadratic, f->logdet, wanted}, s, missing);
    f->negatives = f->model->free;
    flint_free(wanted);
    return status;
}

/* Fills res with rows of M^-1, from row `first` on, and from column `skipped` on. */
static flat_status solve_units(arb_mat_t res, const flat_factorisation *f, slong first,
                               slong skipped)
{
    slong count = arb_mat_nrows(res);
    arb_mat_t units, solved;
    arb_mat_init(units, count, arb_mat_nrows(f->solution));
    arb_mat_init(solved, count, arb_mat_nrows(f->solution));
    for (slong i = 0; i < count; i++)
        arb_one(arb_mat_entry(units, i, first + i));
    flat_status status = flat_markov_apply(solved, f, units, nullptr);
    for (slong i = 0; i < count; i++)
        _arb_vec_swap(arb_mat_entry(res, i, 0), arb_mat_entry(solved, i, skipped),
                      arb_mat_ncols(res));
    arb_mat_clear(units);
    arb_mat_clear(solved);
    return status;
}

static flat_status inverse(arb_mat_t res, const flat_factorisation *f)
{
    return f->demand.inverse || f->forced ? solve_units(res, f, 0, 0) : FLAT_DECLINED;
}

/* A trend's own corner needs no pass. It is minus the covariance of the coefficients, which follows
 * from the variances of their sums and differences. */
static flat_status corner(arb_mat_t res, const flat_factorisation *f)
{
    const flat_passes *s = f->state;
    const flat_chain *c = &s->chain;
    slong free = f->model->free, d = c->size;
    if (c->spline || arb_mat_ncols(res) > free)
        return solve_units(res, f, c->n, c->n + free - arb_mat_ncols(res));
    arb_ptr rows = flat_balls_new((free + 1) * d + c->columns + 1), row = rows + free * d,
            means = row + d, variance = means + c->columns;
    flat_visitor v;
    flat_visitor_init(&v, s);
    flat_visit_point(&v, flat_chain_point(c, 0), 0);
    for (slong k = 0; k < free; k++)
        flat_chain_coefficient(rows + k * d, c, flat_chain_point(c, 0), k);
    for (slong cell = 0; cell < free * free; cell++)
    {
        arb_ptr entry = arb_mat_entry(res, cell / free, cell % free);
        _arb_vec_sub(row, rows + cell / free * d, rows + cell % free * d, d, c->prec);
        flat_kalman_read(means, entry, &v.filter, row, s->energy, nullptr);
        _arb_vec_add(row, rows + cell / free * d, rows + cell % free * d, d, c->prec);
        flat_kalman_read(means, variance, &v.filter, row, s->energy, nullptr);
        arb_sub(entry, entry, variance, c->prec);
        arb_mul_2exp_si(entry, entry, -2);
    }
    flat_visitor_clear(&v);
    flat_balls_free(rows, (free + 1) * d + c->columns + 1);
    return FLAT_OK;
}

static void release(void *state)
{
    flat_passes_clear(state);
    flint_free(state);
}

const flat_method flat_markov_method = {"Markov", estimate, factor,  flat_markov_moments,
                                        inverse,  corner,   release, flat_markov_decorrelate};
