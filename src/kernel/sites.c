#include "kernel/sites.h"

#include <stdlib.h>

#include "linalg/eigensolver.h"
#include "number/support.h"

static int compare_points(const fmpq *a, const fmpq *b, slong dim)
{
    int order = 0;
    for (slong k = 0; k < dim && !order; k++)
        order = fmpq_cmp(a + k, b + k);
    return order;
}

typedef struct
{
    const fmpq *x;
    slong dim, row;
} entry;

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = compare_points(a->x, b->x, a->dim);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

void flat_sites_init(flat_sites *sites, const flat_points *rows)
{
    slong n = rows->count, count = 0;
    entry *entries = flat_alloc(n, sizeof(entry));
    *sites = (flat_sites){
        .rows = n, .of_row = flat_alloc(n, sizeof(slong)), .sorted = flat_alloc(n, sizeof(slong))};
    for (slong i = 0; i < n; i++)
        entries[i] = (entry){flat_points_at(rows, i), rows->dim, i};
    qsort(entries, (size_t) n, sizeof(entry), compare_entries);

    /* Until sites are numbered, a site is known by its first row. */
    for (slong i = 0; i < n; i++)
    {
        if (i == 0 || compare_points(entries[i - 1].x, entries[i].x, rows->dim))
            sites->sorted[count++] = entries[i].row;
        sites->of_row[entries[i].row] = sites->sorted[count - 1];
    }
    flat_points_init(&sites->points, count, rows->dim);
    sites->copies = flat_rationals_new(count);
    for (slong i = 0, next = 0; i < n; i++)
    {
        slong site = sites->of_row[i] == i ? next++ : sites->of_row[sites->of_row[i]];
        sites->of_row[i] = site;
        fmpq_add_si(sites->copies + site, sites->copies + site, 1);
        for (slong k = 0; k < rows->dim; k++)
            fmpq_set(flat_points_at(&sites->points, site) + k, flat_points_at(rows, i) + k);
    }
    for (slong i = 0; i < count; i++)
        sites->sorted[i] = sites->of_row[sites->sorted[i]];
    flint_free(entries);
}

void flat_sites_clear(flat_sites *sites)
{
    flat_rationals_free(sites->copies, sites->points.count);
    flat_points_clear(&sites->points);
    flint_free(sites->of_row);
    flint_free(sites->sorted);
}

slong flat_sites_find(const flat_sites *sites, const fmpq *x)
{
    slong low = 0, high = sites->points.count;
    while (low < high)
    {
        slong middle = (low + high) / 2, site = sites->sorted[middle];
        int order = compare_points(x, flat_points_at(&sites->points, site), sites->points.dim);
        if (order == 0)
            return site;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return -1;
}

void flat_sites_expand(flat_eigen *e, const flat_sites *sites, slong prec)
{
    slong repeats = sites->rows - e->n, first_zero = 0;
    while (first_zero < e->n && !arb_is_negative(e->values + first_zero))
        first_zero++;
    if (repeats == 0)
        return;

    flat_eigen full;
    arb_ptr shares = flat_balls_new(e->n);
    flat_eigen_init(&full);
    flat_eigen_reset(&full, sites->rows, e->group ? sites->rows : 0);
    full.singular = true;
    full.zero_digits = e->zero_digits;
    for (slong site = 0; site < e->n; site++)
    {
        arb_set_fmpq(shares + site, sites->copies + site, prec);
        arb_rsqrt(shares + site, shares + site, prec);
    }
    for (slong i = 0; i < e->n; i++)
    {
        slong offset = i < first_zero ? 0 : repeats;
        arb_set(full.values + i + offset, e->values + i);
        if (!e->group)
            continue;
        full.group[i + offset] = e->group[i] + offset;
        for (slong row = 0; row < sites->rows; row++)
            arb_mul(arb_mat_entry(full.vectors, i + offset, row),
                    arb_mat_entry(e->vectors, i, sites->of_row[row]), shares + sites->of_row[row],
                    prec);
    }
    bool joins = first_zero > 0 && arb_contains_zero(e->values + first_zero - 1);
    for (slong i = first_zero; e->group && i < first_zero + repeats; i++)
        full.group[i] = joins ? e->group[first_zero - 1] : first_zero;
    flat_balls_free(shares, e->n);
    flat_eigen_clear(e);
    *e = full;
}

void flat_eigen_mix_zeros(flat_eigen *e)
{
    slong first = 0, undecided = 0, zeros = 0;
    mag_t bound, size;
    mag_init(bound);
    mag_init(size);
    for (slong i = 0; i < e->n; i++)
    {
        first += arb_is_positive(e->values + i) != 0;
        zeros += arb_is_zero(e->values + i) != 0;
        if (arb_is_zero(e->values + i) || !arb_contains_zero(e->values + i))
            continue;
        undecided++;
        arb_get_mag(size, e->values + i);
        mag_max(bound, bound, size);
    }
    /* At most `undecided` of these are positive and as many negative, which leaves the middle. */
    for (slong k = 0; zeros > 0 && k < undecided + zeros; k++)
    {
        arb_zero(e->values + first + k);
        if (k < undecided || k >= zeros)
            arb_add_error_mag(e->values + first + k, bound);
    }
    mag_clear(bound);
    mag_clear(size);
}
