/* Exact ranks of the forms. Independence modulo a prime proves independence, which settles generic
 * sites; only a dependence has to be confirmed in integers. */
#include <flint/fmpz_mat.h>
#include <flint/nmod.h>
#include <flint/nmod_vec.h>
#include <flint/ulong_extras.h>

#include "core/support.h"
#include "limit/grading.h"

/* Rows in echelon form. */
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

/* The first `count` forms at all points, point by point. */
static ulong *residues(const flat_grading *g, slong count, slong points, nmod_t mod)
{
    slong degree = g->monomials.degree;
    ulong *values = flat_alloc(points * count, sizeof(ulong));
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
            for (slong form = 0; form < count; form++)
                values[i * count + form] =
                    nmod_mul(axis ? values[i * count + form] : 1,
                             newton[flat_form_exponents(g, form)[axis]], mod);
        }
    flint_free(newton);
    return values;
}

/* Initialises res with the first `count` forms at the points first..first+points-1, one a row. */
static void exact_forms(fmpz_mat_t res, const flat_grading *g, slong count, slong first,
                        slong points)
{
    arb_mat_t values;
    arb_mat_init(values, count, points);
    fmpz_mat_init(res, points, count);
    flat_grading_evaluate(values, g, first, ARF_PREC_EXACT);
    for (slong i = 0; i < points; i++)
        for (slong form = 0; form < count; form++)
            arb_get_unique_fmpz(fmpz_mat_entry(res, i, form), arb_mat_entry(values, form, i));
    arb_mat_clear(values);
}

/* Whether the forms of this degree add no more, in integers, than those that were chosen. */
static bool confirm_rank(const flat_grading *g, const fmpz_mat_t exact, slong degree)
{
    slong rank = g->first_chosen[degree + 1], count = 0;
    slong candidates = rank + g->first_form[degree + 1] - g->first_form[degree];
    slong *columns = flat_alloc(candidates, sizeof(slong));
    for (; count < g->first_chosen[degree]; count++)
        columns[count] = g->chosen[count];
    for (slong form = g->first_form[degree]; form < g->first_form[degree + 1]; form++)
    {
        slong i = 0;
        while (i < g->n && fmpz_is_zero(fmpz_mat_entry(exact, i, form)))
            i++;
        if (i < g->n)
            columns[count++] = form;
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
    slong count = g->first_form[g->listed], doubtful = 0;
    echelon e = echelon_new(g->prime, g->n, g->n);
    ulong *values = residues(g, count, g->n, e.mod);
    for (slong degree = 0; degree < g->listed; degree++)
    {
        /* A degree is taken whole: the kernel's rank does not say which of its forms it uses. */
        slong limit = e.count < max_rank ? g->n : 0;
        for (slong form = g->first_form[degree]; form < g->first_form[degree + 1]; form++)
            if (e.count < limit && echelon_reduce(&e, values + form, count))
                g->chosen[e.count++] = form;
        g->first_chosen[degree + 1] = e.count;
        if (e.count < limit && e.count < g->first_form[degree + 1])
            doubtful = degree + 1;
    }
    flint_free(values);
    echelon_free(&e);

    bool confirmed = true;
    fmpz_mat_t exact;
    exact_forms(exact, g, g->first_form[doubtful], 0, g->n);
    for (slong degree = 0; degree < doubtful && confirmed; degree++)
        confirmed = confirm_rank(g, exact, degree);
    fmpz_mat_clear(exact);
    return confirmed;
}

void flat_grading_choose_forms(flat_grading *g, slong max_rank)
{
    g->prime = UWORD(1) << 61;
    do
        g->prime = n_nextprime(g->prime, 1);
    while (!choose_modulo_prime(g, max_rank));
}

/* Clears covered[i] wherever a combination that vanishes on the sites does not vanish. */
static void confirm_cover(bool *covered, const flat_grading *g, slong count)
{
    fmpz_mat_t sites, null, point, values;
    exact_forms(sites, g, count, 0, g->n);
    fmpz_mat_init(null, count, count);
    fmpz_mat_init(values, 1, count);
    fmpz_mat_nullspace(null, sites);
    for (slong i = 0; i < g->points - g->n; i++)
        if (covered[i])
        {
            exact_forms(point, g, count, g->n + i, 1);
            fmpz_mat_mul(values, point, null);
            covered[i] = fmpz_mat_is_zero(values);
            fmpz_mat_clear(point);
        }
    fmpz_mat_clear(sites);
    fmpz_mat_clear(null);
    fmpz_mat_clear(values);
}

static bool is_site(const flat_grading *g, slong point)
{
    for (slong i = 0; i < g->n; i++)
        if (_fmpz_vec_equal(g->integers + i * g->dim, g->integers + point * g->dim, g->dim))
            return true;
    return false;
}

void flat_grading_cover(bool *covered, const flat_grading *g, slong degree)
{
    slong count = g->first_form[degree], further = g->points - g->n;
    for (slong i = 0; i < further; i++)
        covered[i] = true;
    if (count == g->first_chosen[degree] || further == 0)
        return;
    echelon e = echelon_new(g->prime, g->n, count);
    ulong *values = residues(g, count, g->points, e.mod);
    bool doubtful = false;
    for (slong i = 0; i < g->n; i++)
        e.count += echelon_reduce(&e, values + i * count, 1);
    for (slong i = 0; i < further; i++)
    {
        covered[i] = !echelon_reduce(&e, values + (g->n + i) * count, 1);
        doubtful |= covered[i] && !is_site(g, g->n + i);
    }
    if (doubtful)
        confirm_cover(covered, g, count);
    flint_free(values);
    echelon_free(&e);
}
