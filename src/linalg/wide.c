#include "linalg/wide.h"

#include "core/parallel.h"
#include "core/support.h"

void flat_wide_init(flat_wide *v, slong rows, slong columns, slong *stem, slong *place, slong prec)
{
    slong stems = 1, places = 1;
    *v = (flat_wide){.columns = columns,
                     .stem = stem ? stem : flat_alloc(columns, sizeof(slong)),
                     .place = place ? place : flat_alloc(columns, sizeof(slong)),
                     .prec = prec};
    for (slong b = 0; b < columns; b++)
    {
        v->place[b] = place ? place[b] : b;
        stems = FLINT_MAX(stems, v->stem[b] + 1);
        places = FLINT_MAX(places, v->place[b] + 1);
    }
    v->left = flat_fixed_new(rows, stems);
    v->right = flat_fixed_new(rows, places);
    for (slong i = 0; !stem && i < rows; i++)
        fmpz_one_2exp(flat_fixed_at(v->left, i, 0), (ulong) prec);
    mag_init(v->ulps);
}

void flat_wide_clear(flat_wide *v)
{
    flat_fixed_free(&v->left);
    flat_fixed_free(&v->right);
    flint_free(v->stem);
    flint_free(v->place);
    mag_clear(v->ulps);
}

static mag_ptr column_sizes(flat_fixed m, slong exponent)
{
    mag_ptr sizes = _mag_vec_init(m.columns);
    mag_t entry;
    mag_init(entry);
    for (slong i = 0; i < m.rows; i++)
        for (slong k = 0; k < m.columns; k++)
        {
            mag_set_fmpz(entry, flat_fixed_at(m, i, k));
            mag_mul_2exp_si(entry, entry, exponent);
            mag_max(sizes + k, sizes + k, entry);
        }
    mag_clear(entry);
    return sizes;
}

void flat_wide_sizes(mag_ptr res, const flat_wide *v)
{
    mag_ptr left = column_sizes(v->left, -v->prec), right = column_sizes(v->right, -v->prec);
    for (slong b = 0; b < v->columns; b++)
    {
        mag_mul_2exp_si(res + b, v->ulps, -v->prec);
        mag_addmul(res + b, left + v->stem[b], right + v->place[b]);
    }
    _mag_vec_clear(left, v->left.columns);
    _mag_vec_clear(right, v->right.columns);
}

void flat_balls_length(mag_t res, arb_srcptr x, slong n, int power)
{
    mag_t entry;
    mag_init(entry);
    mag_zero(res);
    for (slong i = 0; i < n; i++)
    {
        arb_get_mag(entry, x + i);
        mag_pow_ui(entry, entry, (ulong) power);
        mag_add(res, res, entry);
    }
    if (power == 2)
        mag_sqrt(res, res);
    mag_clear(entry);
}

static void cut(fmpz_t res, arb_t x, slong unit)
{
    arf_get_fmpz_fixed_si(res, arb_midref(x), unit);
    arb_set_fmpz(x, res);
    arb_mul_2exp_si(x, x, unit);
}

typedef struct
{
    arb_ptr res;
    const flat_wide *v;
    slong unit;
    flat_fixed x;  /* by stem and place, or by row */
    slong *length; /* by stem: the places up to the last one that is not zero */
    flat_fixed scaled;
    mag_t error;
} job;

static void start(job *j, arb_srcptr x, slong count)
{
    mag_init(j->error);
    flat_balls_length(j->error, x, count, 1);
    mag_mul(j->error, j->error, j->v->ulps);
    mag_mul_2exp_si(j->error, j->error, -j->v->prec);
}

static void store(const job *j, slong k, const fmpz_t value, slong unit)
{
    arb_set_fmpz(j->res + k, value);
    arb_mul_2exp_si(j->res + k, j->res + k, unit);
    mag_set(arb_radref(j->res + k), j->error);
}

static void apply_row(void *context, slong i)
{
    const job *j = context;
    flat_fixed sums = flat_fixed_new(1, j->x.rows + 1);
    fmpz *total = sums.entries + j->x.rows;
    for (slong s = 0; s < j->x.rows; s++)
        if (j->length[s] > 0)
            flat_fixed_dot(sums.entries + s, flat_fixed_window(j->x, s, 0, 1, j->length[s]),
                           flat_fixed_row(j->v->right, i), nullptr);
    flat_fixed_dot(total, flat_fixed_row(j->v->left, i), sums, nullptr);
    store(j, i, total, j->unit - 2 * j->v->prec);
    flat_fixed_free(&sums);
}

void flat_wide_apply(arb_ptr res, const flat_wide *v, slong rows, slong count, arb_ptr x,
                     slong unit)
{
    job j = {res, v, unit, flat_fixed_new(v->left.columns, v->right.columns),
             flat_alloc(v->left.columns, sizeof(slong))};
    for (slong b = 0; b < count; b++)
    {
        fmpz *entry = flat_fixed_at(j.x, v->stem[b], v->place[b]);
        cut(entry, x + b, unit);
        if (!fmpz_is_zero(entry))
            j.length[v->stem[b]] = v->place[b] + 1;
    }
    start(&j, x, count);
    flat_parallel_for(apply_row, &j, rows, (double) count * flat_product_cost(v->prec));
    flat_fixed_free(&j.x);
    flint_free(j.length);
    mag_clear(j.error);
}

static slong guard_bits(const flat_wide *v)
{
    return (slong) FLINT_BIT_COUNT((ulong) v->left.rows);
}

static void scale_row(void *context, slong i)
{
    const job *j = context;
    fmpz_t product;
    fmpz_init(product);
    for (slong s = 0; s < j->scaled.rows; s++)
    {
        fmpz_mul(product, j->x.entries + i, flat_fixed_at(j->v->left, i, s));
        flat_shift(flat_fixed_at(j->scaled, s, i), product, guard_bits(j->v) - j->v->prec);
    }
    fmpz_clear(product);
}

void flat_wide_apply_transposed(arb_ptr res, const flat_wide *v, slong count, arb_ptr x, slong unit)
{
    slong n = v->left.rows, stems = 1, places = 1;
    for (slong b = 0; b < count; b++)
    {
        stems = FLINT_MAX(stems, v->stem[b] + 1);
        places = FLINT_MAX(places, v->place[b] + 1);
    }
    job j = {res, v, unit - guard_bits(v), flat_fixed_new(1, n), nullptr, flat_fixed_new(stems, n)};
    flat_fixed right = flat_fixed_window(v->right, 0, 0, n, places);
    flat_fixed product = flat_fixed_new(stems, places);
    for (slong i = 0; i < n; i++)
        cut(j.x.entries + i, x + i, unit);
    start(&j, x, n);
    flat_parallel_for(scale_row, &j, n, (double) stems * (40 + flat_product_cost(v->prec)));
    flat_fixed_mul(product, j.scaled, flat_fixed_transpose(right),
                   (flat_product){.shift = v->prec});

    mag_t rounding;
    mag_init(rounding);
    mag_set_ui_2exp_si(rounding, (ulong) n, flat_fixed_bits(right) - v->prec);
    mag_add_ui(rounding, rounding, FLAT_PRODUCT_ULPS);
    mag_mul_2exp_si(rounding, rounding, j.unit);
    mag_add(j.error, j.error, rounding);
    for (slong b = 0; b < count; b++)
        store(&j, b, flat_fixed_at(product, v->stem[b], v->place[b]), j.unit);
    flat_fixed_free(&j.x);
    flat_fixed_free(&j.scaled);
    flat_fixed_free(&product);
    mag_clear(j.error);
    mag_clear(rounding);
}
