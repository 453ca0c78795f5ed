/* Exact ranks of the members. Independence modulo a prime proves independence, which settles
 * generic sites; only a dependence has to be confirmed in integers. */
#include <flint/fmpq_mat.h>
#include <flint/fmpz_mat.h>
#include <flint/nmod.h>
#include <flint/nmod_vec.h>
#include <flint/ulong_extras.h>

#include "core/support.h"
#include "kernel/observed.h"
#include "limit/grading.h"
#include "points/points.h"

/* Rows in echelon member. */
typedef struct
{
    nmod_t mod;
    slong length, count;
    ulong *rows;
    slong *lead;
} echelon;

static echelon echelon_new(ulong prime, slong capacity, slong length)
{
    echelon e = {.length = length,
                 .rows = flat_alloc((capacity + 1) * length, sizeof(ulong)),
                 .lead = flat_alloc(capacity + 1, sizeof(slong))};
    nmod_init(&e.mod, prime);
    return e;
}

static void echelon_free(echelon *e)
{
    flint_free(e->rows);
    flint_free(e->lead);
}

/* Whether the vector, with entries `step` apart, is independent of the rows. It is then left as
 * row `count`, for the caller to keep or not. */
static bool echelon_reduce(echelon *e, const ulong *vector, slong step)
{
    ulong *row = e->rows + e->count * e->length;
    for (slong i = 0; i < e->length; i++)
        row[i] = vector[i * step];
    for (slong k = 0; k < e->count; k++)
        if (row[e->lead[k]])
            _nmod_vec_scalar_addmul_nmod(row, e->rows + k * e->length, e->length,
                                         nmod_neg(row[e->lead[k]], e->mod), e->mod);
    slong lead = 0;
    while (lead < e->length && !row[lead])
        lead++;
    if (lead == e->length)
        return false;
    _nmod_vec_scalar_mul_nmod(row, row, e->length, nmod_inv(row[lead], e->mod), e->mod);
    e->lead[e->count] = lead;
    return true;
}

/* Initialises res with the operators of those points applied to the first `count` members. Rows
 * are scaled to integers, which changes no rank. */
static void observed_members(fmpz_mat_t res, const flat_grading *g, slong count, slong first,
                             slong points)
{
    const flat_functionals *a = &g->observed;
    fmpq_mat_t exact;
    flat_value value;
    fmpq_mat_init(exact, points, count);
    fmpz_mat_init(res, points, count);
    flat_value_init(&value);
    for (slong cell = 0; cell < points * count; cell++)
    {
        a->kind->monomial(&value, flat_member_exponents(g, cell % count), a, first + cell / count,
                          64);
        fmpq_swap(fmpq_mat_entry(exact, cell / count, cell % count), value.rational);
    }
    fmpq_mat_get_fmpz_mat_rowwise(res, nullptr, exact);
    flat_value_clear(&value);
    fmpq_mat_clear(exact);
}

/* The first `count` members at all points, point by point. */
static ulong *residues(const flat_grading *g, slong count, slong points, nmod_t mod)
{
    slong degree = g->monomials.degree;
    ulong *values = flat_alloc(points * count, sizeof(ulong));
    if (g->observed.by_point)
    {
        fmpz_mat_t exact;
        observed_members(exact, g, count, 0, points);
        for (slong cell = 0; cell < points * count; cell++)
            values[cell] = fmpz_fdiv_ui(fmpz_mat_entry(exact, cell / count, cell % count), mod.n);
        fmpz_mat_clear(exact);
        return values;
    }
    ulong *newton = flat_alloc(degree + 1, sizeof(ulong));
    newton[0] = 1;
    for (slong i = 0; i < points; i++)
        for (slong axis = 0; axis < g->dim; axis++)
        {
            ulong x = fmpz_fdiv_ui(g->integers + i * g->dim + axis, mod.n);
            for (slong j = 0; j < degree; j++)
            {
                ulong node = fmpz_fdiv_ui(g->nodes + axis * degree + j, mod.n);
                newton[j + 1] = nmod_mul(newton[j], nmod_sub(x, node, mod), mod);
            }
            for (slong member = 0; member < count; member++)
                values[i * count + member] =
                    nmod_mul(axis ? values[i * count + member] : 1,
                             newton[flat_member_exponents(g, member)[axis]], mod);
        }
    flint_free(newton);
    return values;
}

/* Initialises res with the first `count` members at the points first..first+points-1, one a row. */
static void exact_members(fmpz_mat_t res, const flat_grading *g, slong count, slong first,
                          slong points)
{
    if (g->observed.by_point)
    {
        observed_members(res, g, count, first, points);
        return;
    }
    arb_mat_t values;
    arb_mat_init(values, count, points);
    fmpz_mat_init(res, points, count);
    flat_grading_evaluate(values, g, first, ARF_PREC_EXACT);
    for (slong i = 0; i < points; i++)
        for (slong member = 0; member < count; member++)
            arb_get_unique_fmpz(fmpz_mat_entry(res, i, member), arb_mat_entry(values, member, i));
    arb_mat_clear(values);
}

/* Whether the members of this degree add no more, in integers, than those that were chosen. */
static bool confirm_rank(const flat_grading *g, const fmpz_mat_t exact, slong degree)
{
    slong rank = g->first_chosen[degree + 1], count = 0;
    slong candidates = rank + g->first_member[degree + 1] - g->first_member[degree];
    slong *columns = flat_alloc(candidates, sizeof(slong));
    for (; count < g->first_chosen[degree]; count++)
        columns[count] = g->chosen[count];
    for (slong member = g->first_member[degree]; member < g->first_member[degree + 1]; member++)
    {
        slong i = 0;
        while (i < g->n && fmpz_is_zero(fmpz_mat_entry(exact, i, member)))
            i++;
        if (i < g->n)
            columns[count++] = member;
    }
    bool confirmed = count == rank;
    if (!confirmed)
    {
        fmpz_mat_t part;
        fmpz_mat_init(part, g->n, count);
        for (slong i = 0; i < g->n; i++)
            for (slong k = 0; k < count; k++)
                fmpz_set(fmpz_mat_entry(part, i, k), fmpz_mat_entry(exact, i, columns[k]));
        confirmed = fmpz_mat_rank(part) == rank;
        fmpz_mat_clear(part);
    }
    flint_free(columns);
    return confirmed;
}

static bool choose_modulo_prime(flat_grading *g, slong max_rank)
{
    slong count = g->first_member[g->listed], doubtful = 0;
    echelon e = echelon_new(g->prime, FLINT_MIN(g->n, count), g->n);
    ulong *values = residues(g, count, g->n, e.mod);
    for (slong degree = 0; degree < g->listed; degree++)
    {
        /* A degree is taken whole: the kernel's rank does not say which of its members it uses. */
        slong limit = e.count < max_rank ? g->n : 0;
        for (slong member = g->first_member[degree]; member < g->first_member[degree + 1]; member++)
            if (e.count < limit && echelon_reduce(&e, values + member, count))
                g->chosen[e.count++] = member;
        g->first_chosen[degree + 1] = e.count;
        if (e.count < limit && e.count < g->first_member[degree + 1])
            doubtful = degree + 1;
    }
    flint_free(values);
    echelon_free(&e);

    bool confirmed = true;
    fmpz_mat_t exact;
    exact_members(exact, g, g->first_member[doubtful], 0, g->n);
    for (slong degree = 0; degree < doubtful && confirmed; degree++)
        confirmed = confirm_rank(g, exact, degree);
    fmpz_mat_clear(exact);
    return confirmed;
}

void flat_grading_choose_members(flat_grading *g, slong max_rank)
{
    g->prime = UWORD(1) << 61;
    do
        g->prime = n_nextprime(g->prime, 1);
    while (!choose_modulo_prime(g, max_rank));
}

/* Clears covered[i] wherever a combination that vanishes on the sites does not vanish. */
static void confirm_cover(bool *covered, const flat_grading *g, slong count, slong points)
{
    fmpz_mat_t sites, null, point, values;
    exact_members(sites, g, count, 0, g->n);
    fmpz_mat_init(null, count, count);
    fmpz_mat_init(values, 1, count);
    fmpz_mat_nullspace(null, sites);
    for (slong i = 0; i < points; i++)
        if (covered[i])
        {
            exact_members(point, g, count, g->n + i, 1);
            fmpz_mat_mul(values, point, null);
            covered[i] = fmpz_mat_is_zero(values);
            fmpz_mat_clear(point);
        }
    fmpz_mat_clear(sites);
    fmpz_mat_clear(null);
    fmpz_mat_clear(values);
}

/* A point is covered if every combination below that degree which vanishes on the sites vanishes
 * there too. The points follow the sites in g's integers. False if all are. */
static bool find_uncovered(bool *covered, const flat_grading *g, slong degree, slong points)
{
    slong count = g->first_member[degree], left = 0;
    echelon e = echelon_new(g->prime, FLINT_MIN(g->n, count), count);
    ulong *values = residues(g, count, g->n + points, e.mod);
    for (slong i = 0; i < g->n; i++)
        e.count += echelon_reduce(&e, values + i * count, 1);
    /* Residues prove a point uncovered only if the sites have their true rank among them. */
    for (slong i = 0; i < points; i++)
        left += covered[i] = e.count < g->first_chosen[degree] ||
                             !echelon_reduce(&e, values + (g->n + i) * count, 1);
    if (left > 0)
        confirm_cover(covered, g, count, points);
    flint_free(values);
    echelon_free(&e);
    for (slong i = 0; i < points; i++)
        if (!covered[i])
            return true;
    return false;
}

/* Makes res a view of g in which the points follow the sites, all over one denominator. */
static void join_points(flat_grading *res, const flat_grading *g, const flat_points *points)
{
    slong length = g->n * g->dim, nodes = g->dim * g->monomials.degree;
    fmpq_t unit;
    fmpq_init(unit);
    *res = *g;
    res->integers = _fmpz_vec_init(length + points->count * g->dim + nodes);
    res->nodes = res->integers + length + points->count * g->dim;
    flat_points_to_integers(res->integers + length, unit, points, nullptr);
    _fmpz_vec_scalar_mul_fmpz(res->integers + length, res->integers + length,
                              points->count * g->dim, fmpq_denref(g->unit));
    _fmpz_vec_scalar_mul_fmpz(res->integers, g->integers, length, fmpq_denref(unit));
    _fmpz_vec_scalar_mul_fmpz(res->nodes, g->nodes, nodes, fmpq_denref(unit));
    fmpq_clear(unit);
}

/* The points follow the sites in the joint grading. */
static void lower_uncovered(slong *res, const flat_grading *joint, slong points, slong degrees)
{
    bool *covered = flat_alloc(points, sizeof(bool));
    for (slong degree = degrees; joint->first_member[degree] > joint->first_chosen[degree] &&
                                 find_uncovered(covered, joint, degree, points);
         degree--)
        for (slong i = 0; i < points; i++)
            res[i] = covered[i] ? res[i] : degree - 1;
    flint_free(covered);
}

/* For targets that have no residues, which is slower. In the echelon form of the members on the
 * sites, each column with no pivot is such a combination. */
static void reduce_targets(slong *res, const flat_grading *g, const flat_functionals *targets,
                           slong degrees)
{
    const slong prec = 256;
    slong count = g->first_member[degrees];
    const flat_functionals *sites = &g->observed;
    flat_value *row = flat_values_new(count + 1), *term = row + count;
    fmpq_mat_t v;
    fmpq_mat_init(v, g->n, count);
    for (slong cell = 0; cell < g->n * count; cell++)
    {
        sites->kind->monomial(term, flat_member_exponents(g, cell % count), sites, cell / count,
                              prec);
        fmpq_set(fmpq_mat_entry(v, cell / count, cell % count), term->rational);
    }
    slong rank = fmpq_mat_rref(v, v);
    for (slong i = 0; i < targets->points->count; i++)
    {
        for (slong k = 0; k < count; k++)
            targets->kind->monomial(row + k, flat_member_exponents(g, k), targets, i, prec);
        for (slong k = 0, pivots = 0; k < count && res[i] == degrees; k++)
        {
            if (pivots == rank || fmpq_is_zero(fmpq_mat_entry(v, pivots, k)))
            {
                if (!flat_value_is_zero(row + k))
                    res[i] = flat_value_sign(row + k)
                                 ? flat_monomial_degree(flat_member_exponents(g, k), g->dim)
                                 : -1;
                continue;
            }
            for (slong later = k + 1; later < count; later++)
            {
                term->exact = true;
                fmpq_neg(term->rational, fmpq_mat_entry(v, pivots, later));
                flat_value_mul(term, term, row + k, prec);
                flat_value_add(row + later, row + later, term, prec);
            }
            pivots++;
        }
    }
    flat_values_free(row, count + 1);
    fmpq_mat_clear(v);
}

void flat_grading_vanishing_degrees(slong *res, const flat_grading *g,
                                    const flat_functionals *targets, slong degrees)
{
    slong count = targets->points->count;
    for (slong i = 0; i < count; i++)
        res[i] = degrees;
    if (count == 0 || g->first_member[degrees] == g->first_chosen[degrees])
        return;
    if (!flat_functionals_are_rational(targets))
    {
        reduce_targets(res, g, targets, degrees);
        return;
    }
    flat_grading joint = *g;
    if (!g->observed.by_point && flat_are_values(targets))
    {
        join_points(&joint, g, targets->points);
        lower_uncovered(res, &joint, count, degrees);
        _fmpz_vec_clear(joint.integers, (g->n + count + g->monomials.degree) * g->dim);
        return;
    }
    /* Up to each degree, the monomials span what the members do. */
    flat_points all;
    const flat_operator **operators = flat_alloc(g->n + count, sizeof(flat_operator *));
    flat_points_join(&all, g->observed.points, targets->points);
    for (slong i = 0; i < all.count; i++)
        operators[i] =
            i < g->n ? flat_operator_at(&g->observed, i) : flat_operator_at(targets, i - g->n);
    joint.observed = (flat_functionals){&flat_derivatives, &all, nullptr, operators};
    lower_uncovered(res, &joint, count, degrees);
    flat_points_clear(&all);
    flint_free(operators);
}
