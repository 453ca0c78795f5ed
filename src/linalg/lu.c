#include "linalg/lu.h"

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"

static constexpr int PANEL = 8;

/* Both factors share a, and L's unit diagonal is not stored. */
typedef struct
{
    flat_fixed a;
    slong prec, *row;
    slong first, count, column; /* of the panel at work */
} elimination;

/* Subtracts from entry (i, j) what the panel's first `count` columns give. */
static void reduce_entry(const elimination *e, slong i, slong j, slong count)
{
    fmpz_t dot;
    fmpz_init(dot);
    flat_fixed_dot(dot, flat_fixed_window(e->a, i, e->first, 1, count),
                   flat_fixed_window(flat_fixed_transpose(e->a), j, e->first, 1, count), nullptr);
    flat_product_store(flat_fixed_at(e->a, i, j), dot, -e->prec, -1);
    fmpz_clear(dot);
}

static void substitute_column(void *context, slong offset)
{
    const elimination *e = context;
    for (slong k = 1; k < e->count; k++)
        reduce_entry(e, e->first + k, e->column + offset, k);
}

static void reduce_below(void *context, slong offset)
{
    const elimination *e = context;
    reduce_entry(e, e->column + offset, e->column, e->count);
}

static void divide_below(void *context, slong offset)
{
    const elimination *e = context;
    fmpz *entry = flat_fixed_at(e->a, e->column + 1 + offset, e->column);
    flat_shift(entry, entry, e->prec);
    fmpz_tdiv_q(entry, entry, flat_fixed_at(e->a, e->column, e->column));
}

/* Subtracts from a block the product of L's columns and U's rows from `first` up to its top. */
static void subtract(const elimination *e, slong first, slong top, slong rows, slong column,
                     slong columns)
{
    flat_fixed_mul(
        flat_fixed_window(e->a, top, column, rows, columns),
        flat_fixed_window(e->a, top, first, rows, top - first),
        flat_fixed_transpose(flat_fixed_window(e->a, first, column, top - first, columns)),
        (flat_product){.shift = e->prec, .accumulate = -1, .stoppable = true});
}

/* Finds those rows of U in those columns, once L stands. */
static void substitute(elimination e, slong first, slong count, slong column, slong columns)
{
    slong half = count / 2;
    if (count <= PANEL)
    {
        e = (elimination){e.a, e.prec, e.row, first, count, column};
        flat_parallel_for(substitute_column, &e, columns, 40 * flat_product_cost(e.prec));
        return;
    }
    substitute(e, first, half, column, columns);
    subtract(&e, first, first + half, count - half, column, columns);
    substitute(e, first + half, count - half, column, columns);
}

static bool eliminate_column(elimination *e)
{
    slong n = e->a.rows, j = e->column, best = j;
    double cost = PANEL * flat_product_cost(e->prec);
    substitute_column(e, 0);
    if (e->count > 0)
        flat_parallel_for(reduce_below, e, n - j, cost);
    for (slong i = j + 1; i < n; i++)
        if (fmpz_cmpabs(flat_fixed_at(e->a, i, j), flat_fixed_at(e->a, best, j)) > 0)
            best = i;
    _fmpz_vec_swap(flat_fixed_at(e->a, j, 0), flat_fixed_at(e->a, best, 0), e->a.columns);
    slong moved = e->row[best];
    e->row[best] = e->row[j];
    e->row[j] = moved;
    /* Such a pivot is rounding error. */
    if (flat_bits(flat_fixed_at(e->a, j, j)) < 16 || flat_cancelled())
        return false;
    flat_parallel_for(divide_below, e, n - j - 1, cost);
    return true;
}

static bool eliminate(elimination e, slong first, slong count)
{
    slong half = count / 2, middle = first + half;
    for (slong k = 0; count <= PANEL && k < count; k++)
        if (!eliminate_column(&(elimination){e.a, e.prec, e.row, first, k, first + k}))
            return false;
    if (count <= PANEL)
        return true;
    if (!eliminate(e, first, half))
        return false;
    substitute(e, first, half, middle, count - half);
    subtract(&e, first, middle, e.a.rows - middle, middle, count - half);
    return eliminate(e, middle, count - half);
}

static void near_init(flat_near *a, flat_fixed m, slong prec)
{
    *a = (flat_near){m, prec};
    mag_init(a->error);
    mag_init(a->norm);
}

/* x /= 1 - r. */
static void enlarge(mag_t x, const mag_t r)
{
    mag_t room;
    mag_init(room);
    mag_one(room);
    mag_sub_lower(room, room, r);
    mag_div(x, x, room);
    mag_clear(room);
}

/* Inverts the exact lower triangle l, and sets residual >= |l res - I|. */
static bool invert(flat_near *res, mag_t residual, flat_fixed l, slong prec)
{
    flat_fixed cut = flat_fixed_new(l.rows, l.rows);
    bool regular = true;
    flat_fixed_shift(cut, l, res->prec - prec);
    for (slong i = 0; i < l.rows; i++)
        regular &= !fmpz_is_zero(flat_fixed_at(cut, i, i));
    if (regular)
    {
        flat_fixed_invert(res->m, residual, cut, res->prec);
        flat_fixed_norm(res->norm, res->m, -res->prec);
        mag_mul_ui(res->error, res->norm, (ulong) l.rows);
        mag_mul_2exp_si(res->error, res->error, -res->prec);
        mag_add(residual, residual, res->error);
        enlarge(res->norm, residual);
        mag_mul(res->error, res->norm, residual);
    }
    flat_fixed_free(&cut);
    return regular && mag_is_finite(res->norm);
}

/* `backward` bounds E in (computed L) (computed U) = V + E. */
static bool bound(flat_lu *lu, const mag_t backward)
{
    slong n = lu->l.m.rows, rest = lu->c.m.columns, prec = lu->u.prec;
    flat_fixed u = flat_fixed_transpose(lu->u.m);
    mag_t residual, term;
    mag_init(residual);
    mag_init(term);
    bool proved = invert(&lu->y, residual, lu->l.m, prec) &&
                  invert(&lu->u_inverse, residual, flat_fixed_window(u, 0, 0, n, n), prec);
    lu->u_inverse.m = flat_fixed_transpose(lu->u_inverse.m);
    if (proved)
    {
        /* First for U1^-1 times the computed U2. */
        flat_fixed_mul(lu->c.m, lu->u_inverse.m, flat_fixed_window(u, n, 0, rest, n),
                       (flat_product){.shift = prec});
        mag_set_ui_2exp_si(lu->c.error, FLAT_PRODUCT_ULPS * (ulong) (n + rest), -lu->c.prec);
        flat_fixed_norm(lu->c.norm, lu->c.m, -lu->c.prec);
        mag_add(lu->c.norm, lu->c.norm, lu->c.error);
        enlarge(lu->c.norm, residual);
        mag_addmul(lu->c.error, lu->c.norm, residual);

        mag_mul(lu->l.error, backward, lu->u_inverse.norm);
        flat_fixed_norm(lu->l.norm, lu->l.m, -prec);
        mag_add(lu->l.norm, lu->l.norm, lu->l.error);
        mag_mul(term, lu->l.error, lu->y.norm);
        proved = mag_cmp_2exp_si(term, -1) <= 0;
        enlarge(lu->y.norm, term);
        mag_addmul(lu->y.error, lu->y.norm, term);

        mag_add_ui(term, lu->c.norm, 1);
        mag_mul(term, term, backward);
        mag_mul(lu->u.error, term, lu->y.norm);
        mag_mul(term, lu->u.error, lu->u_inverse.norm);
        mag_add(lu->c.error, lu->c.error, term);
        mag_add(lu->c.norm, lu->c.norm, term);
    }
    mag_clear(residual);
    mag_clear(term);
    return proved;
}

bool flat_lu_init(flat_lu *lu, flat_fixed v, const mag_t ulps, slong prec, slong rough)
{
    slong n = v.rows;
    lu->row = flat_alloc(n, sizeof(slong));
    near_init(&lu->u, v, prec);
    near_init(&lu->l, flat_fixed_new(n, n), prec);
    near_init(&lu->y, flat_fixed_new(n, n), rough);
    near_init(&lu->u_inverse, flat_fixed_new(n, n), rough);
    near_init(&lu->c, flat_fixed_new(n, v.columns - n), rough);
    for (slong i = 0; i < n; i++)
        lu->row[i] = i;
    elimination e = {v, prec, lu->row};
    if (!eliminate(e, 0, n))
        return false;
    substitute(e, 0, n, n, v.columns - n);
    for (slong i = 0; i < n; i++)
    {
        _fmpz_vec_swap(flat_fixed_at(lu->l.m, i, 0), flat_fixed_at(v, i, 0), i);
        fmpz_one_2exp(flat_fixed_at(lu->l.m, i, i), (ulong) prec);
    }

    /* An entry meets a product at each level of both recursions, a short sum and a division. */
    mag_t backward;
    mag_init(backward);
    mag_set_ui_2exp_si(backward, 1, flat_fixed_bits(v) - prec);
    mag_add(backward, backward, ulps);
    mag_add_ui(backward, backward, 2 * FLAT_PRODUCT_ULPS * (ulong) FLINT_BIT_COUNT((ulong) n) + 1);
    mag_mul_ui(backward, backward, (ulong) v.columns);
    mag_mul_2exp_si(backward, backward, -prec);
    bool proved = bound(lu, backward) && !flat_cancelled();
    mag_clear(backward);
    return proved;
}

void flat_lu_clear(flat_lu *lu)
{
    flat_near *const parts[] = {&lu->l, &lu->y, &lu->c, &lu->u, &lu->u_inverse};
    for (int k = 0; k < 5; k++)
    {
        flat_fixed_free(&parts[k]->m);
        mag_clear(parts[k]->error);
        mag_clear(parts[k]->norm);
    }
    flint_free(lu->row);
}

void flat_near_entry(arb_t res, const flat_near *a, slong i, slong j)
{
    arb_set_fmpz(res, flat_fixed_at(a->m, i, j));
    arb_mul_2exp_si(res, res, -a->prec);
    mag_set(arb_radref(res), a->error);
}

void flat_near_balls(arb_mat_t res, const flat_near *a, bool transposed)
{
    for (slong i = 0; i < a->m.rows; i++)
        for (slong j = 0; j < a->m.columns; j++)
            flat_near_entry(transposed ? arb_mat_entry(res, j, i) : arb_mat_entry(res, i, j), a, i,
                            j);
}
