#include "points/sites.h"

#include <math.h>
#include <stdlib.h>

#include "core/support.h"
#include "points/order.h"

static int compare_points(const fmpq *a, const fmpq *b, slong dim)
{
    int order = 0;
    for (slong k = 0; k < dim && !order; k++)
        order = fmpq_equal(a + k, b + k) ? 0 : fmpq_cmp(a + k, b + k);
    return order;
}

typedef struct
{
    const fmpq *x;
    slong dim, label, row;
} entry;

static int compare_sites(const entry *a, const entry *b)
{
    int order = compare_points(a->x, b->x, a->dim);
    return order ? order : (a->label > b->label) - (a->label < b->label);
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = compare_sites(a, b);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

void flat_sites_init(flat_sites *sites, const flat_points *rows)
{
    flat_sites_init_labelled(sites, rows, nullptr);
}

/* Within a factor 1 +- 2^-50 of x, after x is clamped to +-1e300; or within 1e-300 of it. */
static double approx_key(const fmpq_t x)
{
    if (!COEFF_IS_MPZ(*fmpq_numref(x)) && !COEFF_IS_MPZ(*fmpq_denref(x)))
        return (double) *fmpq_numref(x) / (double) *fmpq_denref(x);
    slong above, below;
    double ratio =
        fmpz_get_d_2exp(&above, fmpq_numref(x)) / fmpz_get_d_2exp(&below, fmpq_denref(x));
    double key = ldexp(ratio, (int) FLINT_MAX(FLINT_MIN(above - below, 1010), -1010));
    return fmax(fmin(key, 1e300), -1e300);
}

/* Whether the rationals of these keys are surely in the same order. */
static bool are_apart(double lower, double higher)
{
    return higher - lower > 0x1p-46 * (fabs(lower) + fabs(higher)) + 1e-290;
}

/* Sorts some rows exactly, and appends their sites. Until sites are numbered, a site is known by
 * its first row. */
static void add_sites(flat_sites *sites, slong *count, const flat_points *rows, const slong *labels,
                      const slong *members, slong length)
{
    entry alone, *entries = length > 1 ? flat_alloc(length, sizeof(entry)) : &alone;
    for (slong i = 0; i < length; i++)
        entries[i] = (entry){flat_points_at(rows, members[i]), rows->dim,
                             labels ? labels[members[i]] : 0, members[i]};
    if (length > 1)
        qsort(entries, (size_t) length, sizeof(entry), compare_entries);
    for (slong i = 0; i < length; i++)
    {
        if (i == 0 || compare_sites(entries + i - 1, entries + i))
            sites->sorted[(*count)++] = entries[i].row;
        sites->of_row[entries[i].row] = sites->sorted[*count - 1];
    }
    if (length > 1)
        flint_free(entries);
}

/* Doubles sort the first coordinates, and leave only runs of close ones to be compared exactly. */
static slong find_sites(flat_sites *sites, const flat_points *rows, const slong *labels)
{
    slong n = rows->count, count = 0;
    double *keys = flat_alloc(n, sizeof(double));
    for (slong i = 0; i < n && rows->dim > 0; i++)
        keys[i] = approx_key(flat_points_at(rows, i));
    slong *order = flat_order_of_doubles(keys, n);
    for (slong first = 0, end = 1; end <= n; end++)
        if (end == n || are_apart(keys[order[end - 1]], keys[order[end]]))
        {
            add_sites(sites, &count, rows, labels, order + first, end - first);
            first = end;
        }
    flint_free(order);
    flint_free(keys);
    return count;
}

void flat_sites_init_labelled(flat_sites *sites, const flat_points *rows, const slong *labels)
{
    slong n = rows->count;
    *sites = (flat_sites){
        .rows = n, .of_row = flat_alloc(n, sizeof(slong)), .sorted = flat_alloc(n, sizeof(slong))};
    slong count = find_sites(sites, rows, labels);
    flat_points_init(&sites->points, count, rows->dim);
    sites->copies = flat_rationals_new(count);
    for (slong i = 0, next = 0; i < n; i++)
    {
        slong site = sites->of_row[i] == i ? next++ : sites->of_row[sites->of_row[i]];
        sites->of_row[i] = site;
        fmpz_add_ui(fmpq_numref(sites->copies + site), fmpq_numref(sites->copies + site), 1);
        for (slong k = 0; k < rows->dim; k++)
            fmpq_set(flat_points_at(&sites->points, site) + k, flat_points_at(rows, i) + k);
    }
    for (slong i = 0; i < count; i++)
        sites->sorted[i] = sites->of_row[sites->sorted[i]];
}

void flat_sites_clear(flat_sites *sites)
{
    flat_rationals_free(sites->copies, sites->points.count);
    flat_points_clear(&sites->points);
    flint_free(sites->of_row);
    flint_free(sites->sorted);
    flint_free(sites->operators);
}

slong flat_sites_at(const slong **res, const flat_sites *sites, const fmpq *x)
{
    const flat_points *points = &sites->points;
    slong low = 0, high = points->count;
    while (low < high)
    {
        slong middle = (low + high) / 2;
        if (compare_points(x, flat_points_at(points, sites->sorted[middle]), points->dim) <= 0)
            high = middle;
        else
            low = middle + 1;
    }
    while (high < points->count &&
           !compare_points(x, flat_points_at(points, sites->sorted[high]), points->dim))
        high++;
    *res = sites->sorted + low;
    return high - low;
}
