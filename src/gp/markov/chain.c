#include "gp/markov/chain.h"

#include "core/support.h"

/* For the model's constants, whose signs decide whether it is a chain. */
static constexpr int GUARD_BITS = 64;
/* For what cancels in Q over a short gap. */
static constexpr int LINK_BITS = 48;

/* The generalised covariance s |x - y|^(2d - 1) is that of a process whose d-th derivative is white
 * noise of the intensity (-1)^d 2 (2d - 1)! s. */
static flat_status open_spline(flat_chain *c)
{
    const flat_cut *cut = c->model->cut;
    const flat_roughness *r = &cut->e->roughness;
    if (!cut->monomials || !cut->has_process || !cut->e->groups[cut->group].rough || r->opaque ||
        r->logarithmic || !fmpz_is_one(fmpq_denref(r->order)) ||
        fmpz_is_even(fmpq_numref(r->order)) || fmpq_cmp_si(r->order, 2 * c->model->free) > 0)
        return FLAT_DECLINED;
    slong d = c->spline = c->smoothness = (fmpz_get_si(fmpq_numref(r->order)) + 1) / 2,
          prec = c->prec + GUARD_BITS;
    arb_ptr intensity = flat_balls_new(d + 2), t = intensity + 1, factorials = t + 1;
    flat_status status = flat_roughness_strength(t, r, &(fmpq){1, 1}, 1, prec);
    flat_model_factor(intensity, c->model, prec);
    arb_mul(intensity, intensity, t, prec);
    arb_fac_ui(t, 2 * (ulong) d - 1, prec);
    arb_mul_si(t, t, d % 2 ? -2 : 2, prec);
    arb_mul(intensity, intensity, t, prec);
    for (slong j = 0; j < d; j++)
    {
        arb_fac_ui(factorials + j, (ulong) j, prec);
        arb_fac_ui(t, (ulong) (d - 1 - j), prec);
        arb_mul(factorials + j, factorials + j, t, prec);
    }
    c->diffusion = flat_balls_new(d * d);
    for (slong cell = 0; cell < d * d; cell++)
    {
        arb_mul(t, factorials + cell / d, factorials + cell % d, prec);
        arb_mul_si(t, t, 2 * d - 1 - cell / d - cell % d, prec);
        arb_div(c->diffusion + cell, intensity, t, prec);
    }
    bool definite = status == FLAT_OK && arb_is_positive(intensity);
    flat_balls_free(intensity, d + 2);
    return definite ? FLAT_OK : FLAT_DECLINED;
}

/* A step divides by the variance of its datum, given the state at the next site. */
static bool has_certain_datum(const flat_chain *c)
{
    const flat_observations *o = c->model->o;
    const slong *site;
    return !c->process->rough_at_zero && flat_sites_at(&site, &o->sites, &(fmpq){0, 1}) > 0 &&
           fmpq_is_zero(o->pooled + *site);
}

static flat_status open_process(flat_chain *c)
{
    const flat_process *p = c->process =
        flat_process_new(c->model->kernel, c->model->eps, c->prec + GUARD_BITS);
    if (!p || !p->rough || has_certain_datum(c) ||
        (p->half_line && fmpq_sgn(flat_chain_point(c, 0)) < 0))
        return FLAT_DECLINED;
    c->proper = p->size;
    c->smoothness = p->smoothness;
    flat_model_factor(c->deviation, c->model, c->prec);
    arb_sqrt(c->deviation, c->deviation, c->prec);
    return FLAT_OK;
}

static bool frees_the_lowest_powers(const flat_model *m)
{
    for (slong k = 0; k < m->free; k++)
        if (!m->monomials || flat_monomial_at(m->monomials, m->basis[k])[0] != k)
            return false;
    return true;
}

flat_status flat_chain_init(flat_chain *c, const flat_model *model, slong prec)
{
    const flat_observations *o = model->o;
    *c = (flat_chain){model, .n = o->n, .columns = o->columns, .prec = prec};
    arb_init(c->deviation);
    if (o->sites.points.dim != 1 || o->observed.by_point || o->n < FLINT_MAX(2 * model->free, 2) ||
        !frees_the_lowest_powers(model))
        return FLAT_DECLINED;
    flat_status status = model->cut ? open_spline(c) : open_process(c);
    c->size = c->proper + model->free;
    return status;
}

void flat_chain_clear(flat_chain *c)
{
    flat_process_free(c->process);
    arb_clear(c->deviation);
    if (c->diffusion)
        flat_balls_free(c->diffusion, c->spline * c->spline);
    if (c->reach)
        _mag_vec_clear(c->reach, c->size + c->columns);
}

void flat_chain_datum(arb_t noise, arb_ptr y, const flat_chain *c, slong place)
{
    slong site = flat_chain_site(c, place);
    flat_model_noise(noise, c->model, site, c->prec);
    for (slong k = 0; k < c->columns; k++)
        flat_value_get_ball(y + k, c->y + site * c->columns + k, c->prec);
}

/* Sets the upper triangle of res to the matrix that moves Taylor coefficients by the gap. */
static void shift(arb_ptr res, slong step, slong size, const arb_t gap, slong prec)
{
    for (slong k = 0; k < size; k++)
    {
        arb_one(res + k * step + k);
        for (slong j = 0; j < k; j++)
        {
            arb_ptr entry = res + j * step + k;
            arb_mul(entry, entry - 1, gap, prec);
            if (j > 0)
                arb_add(entry, entry, entry - step - 1, prec);
        }
    }
}

/* Entry (j, k) has |gap| gap^(2d - 2 - j - k). */
static void diffuse(arb_ptr q, const flat_chain *c, const arb_t gap)
{
    slong d = c->spline;
    arb_t power;
    arb_init(power);
    arb_abs(power, gap);
    for (slong total = 2 * d - 2; total >= 0; total--)
    {
        for (slong j = FLINT_MAX(total - d + 1, 0), k = total - j; j <= k; j++, k--)
        {
            arb_mul(q + j * c->size + k, c->diffusion + j * d + k, power, c->prec);
            arb_set(q + k * c->size + j, q + j * c->size + k);
        }
        if (total > 0)
            arb_mul(power, power, gap, c->prec);
    }
    arb_clear(power);
}

/* With unit covariances, the chain runs backwards by the transposes, and Q = I - B B^T. */
static void link_process(arb_ptr b, arb_ptr q, const flat_chain *c, flat_stride stride,
                         bool backwards)
{
    slong step = c->size;
    flat_process_move(b, step, c->process, stride, c->prec + LINK_BITS);
    for (slong i = 0; backwards && i < c->proper; i++)
        for (slong j = 0; j < i; j++)
            arb_swap(b + i * step + j, b + j * step + i);
    for (slong i = 0; i < c->proper; i++)
        for (slong j = 0; j <= i; j++)
        {
            arb_ptr entry = q + i * step + j;
            arb_set_si(entry, i == j);
            arb_dot(entry, entry, 1, b + i * step, 1, b + j * step, 1, c->proper, c->prec);
            arb_set(q + j * step + i, entry);
        }
}

static void set_gap(arb_t res, const fmpq_t x, const fmpq_t y, slong prec)
{
    fmpq_t gap;
    fmpq_init(gap);
    fmpq_sub(gap, x, y);
    arb_set_fmpq(res, gap, prec);
    fmpq_clear(gap);
}

void flat_chain_link(arb_ptr b, arb_ptr q, const flat_chain *c, const fmpq_t x, const fmpq_t y)
{
    arb_t gap;
    arb_init(gap);
    set_gap(gap, x, y, c->prec);
    shift(b + c->proper * (c->size + 1), c->size, c->size - c->proper, gap, c->prec);
    bool backwards = arf_sgn(arb_midref(gap)) < 0;
    if (c->process)
    {
        arb_abs(gap, gap);
        link_process(b, q, c, (flat_stride){backwards ? x : y, backwards ? y : x, gap}, backwards);
    }
    else
        diffuse(q, c, gap);
    arb_clear(gap);
}

void flat_chain_read(arb_ptr res, const flat_chain *c, const fmpq_t x, slong order)
{
    _arb_vec_zero(res + c->proper, c->size - c->proper);
    if (c->proper + order < c->size)
        arb_fac_ui(res + c->proper + order, (ulong) order, c->prec);
    if (!c->process)
        return;
    flat_process_read(res, c->process, x, order, c->prec);
    _arb_vec_scalar_mul(res, res, c->proper, c->deviation, c->prec);
}

void flat_chain_coefficient(arb_ptr res, const flat_chain *c, const fmpq_t x, slong power)
{
    slong free = c->size - c->proper;
    arb_ptr matrix = flat_balls_new(free * free + 1), gap = matrix + free * free;
    set_gap(gap, &(fmpq){0, 1}, x, c->prec);
    shift(matrix, free, free, gap, c->prec);
    _arb_vec_zero(res, c->proper);
    _arb_vec_set(res + c->proper, matrix + power * free, free);
    flat_balls_free(matrix, free * free + 1);
}

/* For either set, a bound on the sum of the leading coefficients of its Lagrange polynomials. */
static void bound_lagrange(mag_t res, const flat_chain *c)
{
    arb_t gap;
    mag_t leading, distance;
    mag_ptr sums = _mag_vec_init(2);
    arb_init(gap);
    mag_init(leading);
    mag_init(distance);
    for (slong i = 0, nodes = 2 * c->model->free; i < nodes; i++)
    {
        mag_one(leading);
        for (slong k = i % 2; k < nodes; k += 2)
        {
            if (k == i)
                continue;
            set_gap(gap, flat_chain_point(c, flat_chain_node(c, i)),
                    flat_chain_point(c, flat_chain_node(c, k)), 32);
            arb_get_mag_lower(distance, gap);
            mag_div(leading, leading, distance);
        }
        mag_add(sums + i % 2, sums + i % 2, leading);
    }
    mag_max(res, sums, sums + 1);
    _mag_vec_clear(sums, 2);
    arb_clear(gap);
    mag_clear(leading);
    mag_clear(distance);
}

/* At each node the polynomial is within res sqrt(E) of the datum: the noise and the process take up
 * the rest. Sets the offsets to the largest data there, in that unit. */
static void bound_misfit(mag_t res, flat_chain *c, const mag_t spline)
{
    arb_ptr row = flat_balls_new(c->size + c->columns + 2), y = row + c->size,
            noise = y + c->columns, variance = noise + 1;
    mag_t size;
    mag_init(size);
    mag_zero(res);
    for (slong k = 0; k < 2 * c->model->free; k++)
    {
        flat_chain_datum(noise, y, c, flat_chain_node(c, k));
        flat_chain_read(row, c, flat_chain_point(c, flat_chain_node(c, k)), 0);
        arb_dot(variance, noise, 0, row, 1, row, 1, c->proper, 32);
        arb_get_mag(size, variance);
        mag_max(res, res, size);
        for (slong column = 0; column < c->columns; column++)
        {
            arb_get_mag(size, y + column);
            mag_max(c->offset + column, c->offset + column, size);
        }
    }
    mag_sqrt(res, res);
    mag_add(res, res, spline);
    for (slong column = 0; column < c->columns; column++)
        mag_div(c->offset + column, c->offset + column, res);
    mag_clear(size);
    flat_balls_free(row, c->size + c->columns + 2);
}

/* Over a span L, Taylor coefficient j of a monic polynomial with its k - 1 roots there is at most
 * binomial(k - 1, j) L^(k - 1 - j). */
static void bound_polynomial(flat_chain *c)
{
    slong free = c->model->free;
    mag_ptr reach = c->reach + c->proper, span = _mag_vec_init(4), factor = span + 1, t = span + 2,
            u = span + 3;
    arb_t gap;
    arb_init(gap);
    set_gap(gap, flat_chain_point(c, c->n - 1), flat_chain_point(c, 0), 32);
    arb_get_mag(span, gap);
    for (slong j = 0, d = c->spline; j < d; j++)
    {
        arb_get_mag(t, c->diffusion + j * d + j);
        mag_pow_ui(u, span, (ulong) (2 * (d - j) - 1));
        mag_mul(t, t, u);
        mag_sqrt(reach + j, t);
    }
    bound_misfit(factor, c, reach);
    bound_lagrange(t, c);
    mag_mul(factor, factor, t);
    for (slong j = 0; j < free; j++)
    {
        mag_bin_uiui(t, (ulong) free - 1, (ulong) j);
        mag_pow_ui(u, span, (ulong) (free - 1 - j));
        mag_mul(t, t, u);
        mag_addmul(reach + j, t, factor);
    }
    arb_clear(gap);
    _mag_vec_clear(span, 4);
}

void flat_chain_observe(flat_chain *c, const flat_value *y, slong columns)
{
    c->y = y;
    c->columns = columns;
    c->reach = _mag_vec_init(c->size + c->columns);
    c->offset = c->reach + c->size;
    for (slong j = 0; j < c->proper; j++)
        mag_one(c->reach + j);
    if (c->size > c->proper)
        bound_polynomial(c);
}
