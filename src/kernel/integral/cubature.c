#include "kernel/integral/cubature.h"

#include <math.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"

static constexpr int GUARD_BITS = 40;
static constexpr int LONGEST_RULE = 2048;
static constexpr int MOST_CELLS = 20000;
/* Nodes times the nanoseconds of one product. */
static constexpr double MOST_WORK = 4e8;

typedef struct
{
    acb_ptr t;
    double size;                        /* log2 of the most that it can add to the error */
    slong lengths[FLAT_MOST_VARIABLES]; /* of its rules */
} cell;

typedef struct
{
    flat_cubature *q;
    flat_integrand *f;
    void *data;
    slong variables, goal;
    cell *open, *planned;
    slong open_count, planned_count;
    double nodes;
    mag_t tolerance; /* for each cell; it grows as the function's size is found */
    arb_ptr sum;
    acb_t value;
} plan;

void flat_cubature_init(flat_cubature *q, slong prec)
{
    *q = (flat_cubature){prec + GUARD_BITS, flat_alloc(LONGEST_RULE + 1, sizeof(arb_ptr))};
}

void flat_cubature_clear(flat_cubature *q)
{
    for (slong n = 1; n <= LONGEST_RULE; n++)
        if (q->rules[n])
            flat_balls_free(q->rules[n], 2 * n);
    flint_free(q->rules);
}

static arb_srcptr rule(flat_cubature *q, slong n)
{
    if (q->rules[n])
        return q->rules[n];
    arb_ptr x = q->rules[n] = flat_balls_new(2 * n), w = x + n;
    for (slong k = 0; k < n; k++)
        if (flat_cancelled())
            arb_indeterminate(w + k);
        else if (2 * k < n)
            arb_hypgeom_legendre_p_ui_root(x + k, w + k, (ulong) n, (ulong) k, q->prec);
        else
        {
            arb_neg(x + k, x + n - 1 - k);
            arb_set(w + k, w + n - 1 - k);
        }
    return x;
}

/* The side of a cell is 2^-depth. */
static slong depth(acb_srcptr t)
{
    return -fmpz_get_si(MAG_EXPREF(arb_radref(acb_realref(t))));
}

static slong total_depth(const plan *p, acb_srcptr t)
{
    slong sum = 0;
    for (slong k = 0; k < p->variables; k++)
        sum += depth(t + k);
    return sum;
}

/* How far the last value is from its midpoint at most, times the cell's volume. */
static void spread(mag_t res, const plan *p, acb_srcptr t)
{
    mag_add(res, arb_radref(acb_realref(p->value)), arb_radref(acb_imagref(p->value)));
    mag_mul_2exp_si(res, res, -total_depth(p, t));
    if (!acb_is_finite(p->value))
        mag_inf(res);
}

static double log_ratio(const mag_t a, const mag_t b)
{
    mag_t ratio;
    mag_init(ratio);
    mag_div(ratio, a, b);
    double bits = mag_is_zero(a)      ? -INFINITY
                  : mag_is_inf(ratio) ? INFINITY
                                      : (double) flat_mag_exponent(ratio);
    mag_clear(ratio);
    return bits;
}

static bool look_at(plan *p, acb_srcptr t)
{
    return p->f(p->value, t, p->data, FLAT_ON_CELL, p->q->prec) && acb_is_finite(p->value);
}

static acb_ptr copy_of(const plan *p, acb_srcptr t)
{
    acb_ptr copy = _acb_vec_init(p->variables);
    _acb_vec_set(copy, t, p->variables);
    return copy;
}

static acb_ptr half_of(const plan *p, acb_srcptr t, slong axis, int side)
{
    acb_ptr half = copy_of(p, t);
    arb_ptr x = acb_realref(half + axis);
    arf_t step;
    arf_init(step);
    mag_mul_2exp_si(arb_radref(x), arb_radref(x), -1);
    arf_set_mag(step, arb_radref(x));
    (side ? arf_add : arf_sub)(arb_midref(x), arb_midref(x), step, ARF_PREC_EXACT, ARF_RND_DOWN);
    arf_clear(step);
    return half;
}

static void open_cell(plan *p, acb_ptr t)
{
    mag_t size;
    mag_init(size);
    look_at(p, t);
    spread(size, p, t);
    p->open = flat_grow(p->open, p->open_count, sizeof(cell));
    p->open[p->open_count++] = (cell){t, mag_is_inf(size) ? INFINITY : mag_get_d_log2_approx(size)};
    mag_clear(size);
}

/* The largest goes first, so that a peak sets the tolerance for the rest. */
static cell take_largest(plan *p)
{
    slong best = 0;
    for (slong k = 1; k < p->open_count; k++)
        if (p->open[k].size >= p->open[best].size)
            best = k;
    cell c = p->open[best];
    p->open[best] = p->open[--p->open_count];
    return c;
}

/* False if the function is not finite at the centre. */
static bool raise_tolerance(plan *p, acb_srcptr t)
{
    acb_ptr centre = copy_of(p, t);
    mag_t size;
    mag_init(size);
    for (slong k = 0; k < p->variables; k++)
        mag_zero(arb_radref(acb_realref(centre + k)));
    p->f(p->value, centre, p->data, FLAT_AT_NODE, p->q->prec);
    bool finite = acb_is_finite(p->value);
    if (finite)
        acb_get_mag(size, p->value);
    mag_mul_2exp_si(size, size, -p->goal - total_depth(p, t));
    mag_max(p->tolerance, p->tolerance, size);
    /* Where a support only touches the box there is just rounding, which no halving cures. */
    if (finite && 4 * total_depth(p, t) > p->goal)
    {
        spread(size, p, t);
        mag_max(p->tolerance, p->tolerance, size);
    }
    mag_clear(size);
    _acb_vec_clear(centre, p->variables);
    return finite;
}

/* The shortest rule along an axis that meets the tolerance, and its error: n nodes leave at most
 * 6 M rho^-2n times the volume, if M bounds the function less a constant on the ellipse E_rho. */
static double choose_length(mag_t error, plan *p, acb_srcptr t, slong axis)
{
    acb_ptr around = copy_of(p, t);
    mag_ptr wide = arb_radref(acb_realref(around + axis));
    double best = INFINITY;
    mag_t bound;
    mag_init(bound);
    for (slong j = 1; j < 2 * p->goal && best > 1; j *= 2)
    {
        /* With rho = 2^j, the semi-axes are (rho + 1/rho) / 2 and less than rho / 2 radii. */
        mag_set_ui_2exp_si(bound, 1, -j - 2 - depth(t + axis));
        mag_mul_2exp_si(arb_radref(acb_imagref(around + axis)), bound, 2 * j);
        mag_add(wide, arb_radref(acb_imagref(around + axis)), bound);
        p->f(p->value, around, p->data, FLAT_AROUND_CELL,
             FLINT_MIN(p->q->prec, 128 + total_depth(p, t)));
        spread(bound, p, t);
        mag_mul_ui(bound, bound, 6);
        double n = fmax(1, ceil(log_ratio(bound, p->tolerance) / (double) (2 * j)));
        if (n > best || n > 1e9)
            break;
        /* Few lengths, so that cells share their rules. */
        double step = exp2(fmax(0, floor(log2(n)) - 2));
        best = ceil(n / step) * step;
        mag_mul_2exp_si(error, bound, -2 * j * (slong) best);
    }
    mag_clear(bound);
    _acb_vec_clear(around, p->variables);
    return best;
}

/* Plans the rules of a cell whose branches are chosen. Else it returns the axis to halve. */
static slong plan_rules(plan *p, cell c)
{
    double most = fmin(LONGEST_RULE, (double) p->goal / 3 + 8), longest = 0, nodes = 1;
    slong worst = 0;
    mag_t error, total;
    mag_init(error);
    mag_init(total);
    for (slong k = 0; k < p->variables; k++)
    {
        double n = choose_length(error, p, c.t, k);
        if (n > longest || (n == longest && depth(c.t + k) < depth(c.t + worst)))
            worst = k;
        longest = fmax(longest, n);
        nodes *= n;
        c.lengths[k] = (slong) fmin(n, most);
        mag_add(total, total, error);
    }
    if (longest <= most)
    {
        arb_add_error_mag(p->sum, total);
        p->nodes += nodes;
        c.t = copy_of(p, c.t);
        p->planned = flat_grow(p->planned, p->planned_count, sizeof(cell));
        p->planned[p->planned_count++] = c;
    }
    mag_clear(error);
    mag_clear(total);
    return longest <= most ? -1 : worst;
}

/* The longest side whose halving frees one half of the kink, or else the longest of all. */
static slong axis_across_kink(plan *p, acb_srcptr t)
{
    slong best = 0, best_rank = WORD_MAX;
    for (slong k = 0; p->variables > 1 && k < 2 * p->variables; k++)
    {
        acb_ptr half = half_of(p, t, k / 2, (int) (k % 2));
        slong rank = depth(t + k / 2) + (look_at(p, half) ? 0 : MOST_CELLS);
        if (rank < best_rank)
            best = k / 2;
        best_rank = FLINT_MIN(rank, best_rank);
        _acb_vec_clear(half, p->variables);
    }
    return best;
}

/* A cell is enclosed as a whole, given rules, or halved. */
static flat_status treat(plan *p, cell c)
{
    bool defined = raise_tolerance(p, c.t), analytic = look_at(p, c.t);
    slong level = total_depth(p, c.t), axis = -1;
    mag_t size;
    mag_init(size);
    spread(size, p, c.t);
    bool small = mag_cmp(size, p->tolerance) <= 0 || (level > p->goal && mag_is_finite(size));
    mag_clear(size);
    if (small)
    {
        acb_mul_2exp_si(p->value, p->value, -level);
        arb_add(p->sum, p->sum, acb_realref(p->value), p->q->prec);
    }
    else if (level > p->variables * p->q->prec)
        return defined ? FLAT_LIMIT : FLAT_INPUT;
    else
        axis = analytic ? plan_rules(p, c) : axis_across_kink(p, c.t);
    for (int side = 0; axis >= 0 && side < 2; side++)
        open_cell(p, half_of(p, c.t, axis, side));
    return FLAT_OK;
}

/* The rule's mean over the axes from this one on. */
static void apply_rules(arb_t res, plan *p, const cell *c, acb_ptr node, slong axis)
{
    slong prec = p->q->prec;
    if (axis == p->variables)
    {
        p->f(p->value, node, p->data, FLAT_AT_NODE, prec);
        arb_swap(res, acb_realref(p->value));
        return;
    }
    slong n = c->lengths[axis];
    arb_srcptr x = rule(p->q, n);
    arb_ptr at = acb_realref(node + axis);
    arb_t inner;
    arb_init(inner);
    arb_zero(res);
    for (slong k = 0; k < n && !flat_cancelled(); k++)
    {
        arb_mul_2exp_si(at, x + k, -1 - depth(c->t + axis));
        arb_add_arf(at, at, arb_midref(acb_realref(c->t + axis)), prec);
        apply_rules(inner, p, c, node, axis + 1);
        arb_addmul(res, inner, x + n + k, prec);
    }
    arb_mul_2exp_si(res, res, -1 - depth(c->t + axis));
    arb_clear(inner);
}

static flat_status make_plan(plan *p, double most_nodes)
{
    acb_ptr whole = _acb_vec_init(p->variables);
    for (slong k = 0; k < p->variables; k++)
    {
        acb_set_d(whole + k, 0.5);
        mag_set_ui_2exp_si(arb_radref(acb_realref(whole + k)), 1, -1);
    }
    open_cell(p, whole);
    flat_status status = FLAT_OK;
    for (double cells = 0; status == FLAT_OK && p->open_count > 0; cells++)
    {
        cell c = take_largest(p);
        status = flat_cancelled() ? FLAT_CANCELLED : treat(p, c);
        _acb_vec_clear(c.t, p->variables);
        /* Planning a cell costs as much as some tens of nodes. */
        if (p->nodes + 32 * cells > most_nodes || cells * (double) p->variables > MOST_CELLS)
            status = FLAT_LIMIT;
    }
    return status;
}

bool flat_add_integral(arb_t res, flat_cubature *q, flat_integrand *f, void *data, slong variables,
                       double most_nodes)
{
    plan p = {q, f, data, variables, q->prec - GUARD_BITS / 2, .sum = res};
    acb_ptr node = _acb_vec_init(variables);
    arb_t part;
    arb_init(part);
    mag_init(p.tolerance);
    acb_init(p.value);
    arb_get_mag_lower(p.tolerance, res);
    mag_mul_2exp_si(p.tolerance, p.tolerance, -p.goal);
    q->status = make_plan(&p, fmin(most_nodes, MOST_WORK / flat_product_cost(q->prec)));
    for (slong k = 0; k < p.planned_count; k++)
    {
        if (q->status == FLAT_OK)
            apply_rules(part, &p, p.planned + k, node, 0);
        arb_add(res, res, part, q->prec);
        _acb_vec_clear(p.planned[k].t, variables);
    }
    if (flat_cancelled())
        q->status = FLAT_CANCELLED;
    for (slong k = 0; k < p.open_count; k++)
        _acb_vec_clear(p.open[k].t, variables);
    flint_free(p.open);
    flint_free(p.planned);
    _acb_vec_clear(node, variables);
    arb_clear(part);
    mag_clear(p.tolerance);
    acb_clear(p.value);
    return q->status == FLAT_OK;
}
