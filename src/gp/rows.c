/* From the factorisation on the sites to the results for each row. A row with noise s and share a
 * in its site has the weight (y - site average) / s + a alpha, and the precision (1 - a) / s + a^2
 * P_gg. The first parts are local. In a limit that interpolates, the true process is the
 * model's times a factor that grows or vanishes, and the second parts are divided by that. */
#include "core/support.h"
#include "gp/gradient.h"

flat_growth flat_process_growth(const flat_posterior *p)
{
    return p->model.noisy || p->model.free == p->o->n ? FLAT_STAYS : p->regime->growth;
}

void flat_posterior_dof(flat_array *res, const flat_posterior *p)
{
    const flat_factorisation *f = &p->factorisation;
    arb_ptr dof = flat_array_reset(res, 1, 1);
    arb_t noise;
    arb_init(noise);
    arb_set_si(dof, p->model.rank == 0 ? p->model.free : p->o->n);
    if (p->model.rank > 0 && f->sums)
        arb_sub(dof, dof, f->sums + p->o->columns, f->prec);
    for (slong site = 0; p->model.rank > 0 && !f->sums && site < p->o->n; site++)
    {
        flat_model_next_noise(noise, &p->model, site, f->prec);
        arb_submul(dof, noise, f->precision + site, f->prec);
    }
    arb_clear(noise);
}

/* Initialises hat with the smoother of the sites, I - T P. */
static void site_smoother(arb_mat_t hat, const flat_posterior *p)
{
    const flat_observations *o = p->o;
    slong prec = flat_posterior_prec(p);
    arb_t factor;
    arb_init(factor);
    if (p->model.noisy && o->exact_sites < o->n)
        flat_factorisation_inverse(hat, &p->factorisation);
    else
        arb_mat_init(hat, o->n, o->n);
    for (slong g = 0; g < o->n; g++)
    {
        flat_model_noise(factor, &p->model, g, prec);
        arb_neg(factor, factor);
        _arb_vec_scalar_mul(arb_mat_entry(hat, g, 0), arb_mat_entry(hat, g, 0), o->n, factor, prec);
        arb_add_ui(arb_mat_entry(hat, g, g), arb_mat_entry(hat, g, g), 1, prec);
    }
    arb_clear(factor);
}

/* The smoother between those rows, or between all if the list is NULL. */
static void smoother_between(flat_array *res, const flat_posterior *p, const slong *rows,
                             slong count)
{
    const flat_observations *o = p->o;
    slong prec = flat_posterior_prec(p);
    arb_mat_t hat;
    arb_t factor;
    fmpq_t share;
    arb_init(factor);
    fmpq_init(share);
    flat_array_reset(res, count, count);
    site_smoother(hat, p);
    for (slong j = 0; j < count && !flat_model_is_zero(&p->model); j++)
    {
        flat_observations_share(share, o, rows ? rows[j] : j);
        arb_set_fmpq(factor, share, prec);
        for (slong i = 0; i < count; i++)
            arb_mul(flat_array_at(res, i, j),
                    arb_mat_entry(hat, o->sites.of_row[rows ? rows[i] : i],
                                  o->sites.of_row[rows ? rows[j] : j]),
                    factor, prec);
    }
    arb_mat_clear(hat);
    arb_clear(factor);
    fmpq_clear(share);
}

void flat_posterior_smoother(flat_array *res, const flat_posterior *p)
{
    smoother_between(res, p, nullptr, p->o->sites.rows);
}

void flat_posterior_heaviest_smoother(flat_array *res, const flat_posterior *p)
{
    const flat_observations *o = p->o;
    slong *rows = flat_alloc(o->n, sizeof(slong));
    for (slong row = 0, seen = 0; row < o->sites.rows; row++)
    {
        slong site = o->sites.of_row[row];
        if (site == seen || fmpq_cmp(o->noise + row, o->noise + rows[site]) < 0)
            rows[site] = row;
        seen += site == seen;
    }
    smoother_between(res, p, rows, o->n);
    flint_free(rows);
}

/* The local parts of the rows' weights and precisions, which come from the other rows at a site.
 * A noise-free row takes the opposite of the noisy rows' weights, and the sum of their precisions.
 * Merged rows count as one. */
typedef struct
{
    slong rows, columns;
    flat_value *weight;
    fmpq *precision, *share;
} local_terms;

static void local_terms_init(local_terms *t, const flat_factorisation *f)
{
    const flat_observations *o = f->model->o;
    slong rows = t->rows = o->sites.rows, columns = t->columns = o->columns;
    flat_value *weights = flat_values_new(o->n * columns);
    fmpq *precisions = flat_rationals_new(o->n + 1), *inverse = precisions + o->n;
    t->weight = flat_values_new(rows * columns);
    t->precision = flat_rationals_new(rows);
    t->share = flat_rationals_new(rows);
    for (int noisy = 1; noisy >= 0; noisy--)
        for (slong row = 0; row < rows; row++)
        {
            slong site = o->sites.of_row[row];
            flat_value *weight = t->weight + row * columns, *total = weights + site * columns;
            if (fmpq_is_zero(o->noise + row) == noisy)
                continue;
            if (!noisy)
            {
                fmpq_one(t->share + row);
                fmpq_set(t->precision + row, precisions + site);
                for (slong c = 0; c < o->columns; c++)
                    flat_value_add_multiple(weight + c, total + c, &(fmpq){-1, 1}, f->prec);
                continue;
            }
            flat_observations_share(t->share + row, o, row);
            fmpq_sub_si(t->precision + row, t->share + row, 1);
            fmpq_div(t->precision + row, t->precision + row, o->noise + row);
            fmpq_neg(t->precision + row, t->precision + row);
            fmpq_add(precisions + site, precisions + site, t->precision + row);
            fmpq_inv(inverse, o->noise + row);
            for (slong c = 0; c < o->columns; c++)
            {
                flat_value_add_multiple(weight + c, flat_responses_deviation(&f->responses, row, c),
                                        inverse, f->prec);
                flat_value_add_multiple(total + c, weight + c, &(fmpq){1, 1}, f->prec);
            }
        }
    flat_values_free(weights, o->n * columns);
    flat_rationals_free(precisions, o->n + 1);
}

static void local_terms_clear(local_terms *t)
{
    flat_rationals_free(t->precision, t->rows);
    flat_rationals_free(t->share, t->rows);
    flat_values_free(t->weight, t->rows * t->columns);
}

/* Adds share^power site_part to the local part in res, or leaves the one of the two that outgrows
 * the other. */
static void add_parts(arb_t res, const fmpq_t share, ulong power, const arb_t site_part,
                      flat_growth growth, slong prec)
{
    arb_t factor;
    arb_init(factor);
    arb_set_fmpq(factor, share, prec);
    arb_pow_ui(factor, factor, power, prec);
    if (growth == FLAT_VANISHES && !fmpq_is_zero(share))
        arb_zero(res);
    if (growth != FLAT_GROWS)
        arb_addmul(res, factor, site_part, prec);
    arb_clear(factor);
}

void flat_posterior_weights(flat_array *res, const flat_posterior *p)
{
    const flat_observations *o = p->o;
    const flat_factorisation *f = &p->factorisation;
    flat_growth growth = flat_process_growth(p);
    local_terms t;
    local_terms_init(&t, &p->factorisation);
    flat_array_reset(res, o->sites.rows, o->columns);
    for (slong cell = 0; cell < flat_array_cells(res); cell++)
    {
        slong row = cell / o->columns, site = o->sites.of_row[row];
        flat_value_get_ball(res->balls + cell, t.weight + cell, f->prec);
        add_parts(res->balls + cell, t.share + row, 1,
                  arb_mat_entry(f->solution, site, cell % o->columns), growth, f->prec);
        if (fmpq_is_zero(o->noise + row))
            arb_div_fmpz(res->balls + cell, res->balls + cell, fmpq_numref(o->sites.copies + site),
                         f->prec);
        if (growth == FLAT_VANISHES && !fmpq_is_zero(t.share + row))
            flat_array_grow(res, cell, FLAT_GROWS, flat_posterior_accepts_zero(p));
    }
    local_terms_clear(&t);
}

void flat_left_out_clear(flat_left_out *left_out)
{
    flat_orders_free(left_out->orders, left_out->variance.rows + 1);
    left_out->orders = nullptr;
    flat_array_clear(&left_out->mean);
    flat_array_clear(&left_out->variance);
    flat_array_clear(&left_out->mse);
    flat_array_clear(&left_out->q2);
}

/* Without its site, a row's variance has the order of the first group that can be 1 there and 0 at
 * the other sites. That is the last one if P_gg is not zero. An earlier one gives a positive
 * coefficient if the kernel is semidefinite. Returns the group, or -1 if it is not known. */
static slong left_out_group(const flat_posterior *p, slong site)
{
    const flat_cut *cut = p->model.cut;
    if (arb_is_nonzero(p->factorisation.precision + site))
        return cut->group;
    if (!flat_posterior_accepts_zero(p) || !cut->functions->holder ||
        !flat_kernel_traits(p->problem.kernel, p->problem.points->dim).semidefinite)
        return -1;
    fmpq *unit = flat_rationals_new(p->o->n);
    fmpq_one(unit + site);
    slong group = cut->functions->holder(cut, unit, 1);
    flat_rationals_free(unit, p->o->n);
    return group < cut->group ? group : -1;
}

static flat_order *left_out_orders(const flat_posterior *p)
{
    const flat_cut *cut = p->model.cut;
    slong rows = p->o->sites.rows;
    flat_order *orders = flat_orders_new(rows + 1);
    bool alike = true;
    for (slong row = 0; row <= rows; row++)
    {
        if (row < rows && !flat_observations_is_alone(p->o, row))
            continue;
        slong group = row < rows ? left_out_group(p, p->o->sites.of_row[row])
                      : alike    ? cut->group
                                 : -1;
        alike &= group == cut->group;
        if (group < 0)
            continue;
        orders[row].known = true;
        orders[row].logs = cut->e->groups[group].logs;
        fmpq_sub(orders[row].power, cut->e->groups[group].exponent, p->problem.p);
    }
    return orders;
}

/* With a row's weight w and precision q, its residual is w / q and its variance 1 / q. */
void flat_posterior_try_leave_one_out(flat_left_out *res, const flat_posterior *p)
{
    const flat_observations *o = p->o;
    const flat_factorisation *f = &p->factorisation;
    flat_growth growth = flat_process_growth(p);
    bool accept_zero = flat_posterior_accepts_zero(p);
    arb_t precision, y;
    local_terms t;
    arb_init(precision);
    arb_init(y);
    local_terms_init(&t, &p->factorisation);
    flat_left_out_clear(res);
    arb_ptr mean = flat_array_reset(&res->mean, o->sites.rows, o->columns),
            variance = flat_array_reset(&res->variance, o->sites.rows, 1);
    for (slong row = 0; row < o->sites.rows; row++)
    {
        slong site = o->sites.of_row[row];
        /* The site's part rules if it outgrows the local one, or if there is none. Its factor then
         * cancels in the residual, and stays in the variance. */
        bool site_rules = growth == FLAT_VANISHES ? !fmpq_is_zero(t.share + row)
                                                  : fmpq_is_zero(t.precision + row);
        flat_growth part = site_rules && growth == FLAT_GROWS ? FLAT_STAYS : growth;
        arb_set_fmpq(precision, t.precision + row, f->prec);
        add_parts(precision, t.share + row, 2, f->precision + site, part, f->prec);
        arb_inv(variance + row, precision, f->prec);
        /* Without this row the other sites may not determine the free functions. */
        bool undetermined = arb_is_zero(precision) || (accept_zero && arb_contains_zero(precision));
        for (slong c = 0, cell = row * o->columns; c < o->columns; c++, cell++)
        {
            flat_value_get_ball(mean + cell, t.weight + cell, f->prec);
            add_parts(mean + cell, t.share + row, 1, arb_mat_entry(f->solution, site, c), part,
                      f->prec);
            flat_value_get_ball(y, f->responses.y + cell, f->prec);
            arb_submul(y, mean + cell, variance + row, f->prec);
            arb_swap(mean + cell, y);
            if (flat_model_is_zero(&p->model))
                arb_zero(mean + cell);
            if (undetermined)
                flat_array_set_absent(&res->mean, cell);
        }
        if (undetermined)
            flat_array_set_absent(&res->variance, row);
        else if (site_rules)
            flat_array_grow(&res->variance, row, growth, accept_zero);
    }
    flat_scores(&res->mse, &res->q2, &res->mean, f->responses.y, o, p);
    res->orders = p->model.noisy ? nullptr : left_out_orders(p);
    local_terms_clear(&t);
    arb_clear(precision);
    arb_clear(y);
}
