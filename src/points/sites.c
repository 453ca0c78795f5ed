#include "points/sites.h"

#include <stdlib.h>

#include "core/support.h"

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
    flat_sites_init_labelled(sites, rows, NULL);
}

void flat_sites_init_labelled(flat_sites *sites, const flat_points *rows, const slong *labels)
{
    slong n = rows->count, count = 0;
    entry *entries = flat_alloc(n, sizeof(entry));
    *sites = (flat_sites){
        .rows = n, .of_row = flat_alloc(n, sizeof(slong)), .sorted = flat_alloc(n, sizeof(slong))};
    for (slong i = 0; i < n; i++)
        entries[i] = (entry){flat_points_at(rows, i), rows->dim, labels ? labels[i] : 0, i};
    qsort(entries, (size_t) n, sizeof(entry), compare_entries);

    /* Until sites are numbered, a site is known by its first row. */
    for (slong i = 0; i < n; i++)
    {
        if (i == 0 || compare_sites(entries + i - 1, entries + i))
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
