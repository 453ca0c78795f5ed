/* Sorting by doubles must give what exact comparison does. */
#include "points/sites.h"
#include "suites.h"

static int compare(const flat_points *points, slong i, const fmpq *x)
{
    int order = 0;
    for (slong k = 0; k < points->dim && !order; k++)
        order = fmpq_cmp(flat_points_at(points, i) + k, x + k);
    return order;
}

/* Clusters that doubles cannot part, at sizes that doubles cannot hold. */
static void random_coordinate(fmpq_t res)
{
    static const slong decades[] = {0, 0, 0, 17, -17, 299, 300, 400, -290, -305, -400};
    fmpq_t part;
    fmpq_init(part);
    flat_power_of_ten(res, -random_between(13, 19));
    fmpq_mul_si(res, res, random_between(-1, 1));
    fmpq_set_si(part, random_between(-4, 4), 3);
    fmpq_add(res, res, part);
    flat_power_of_ten(part, RANDOM_CHOICE(decades));
    fmpq_mul(res, res, part);
    fmpq_clear(part);
}

START_TEST(sites_are_distinct_sorted_and_numbered_as_they_appear)
{
    seed_round(_i);
    flat_points rows;
    flat_sites sites;
    flat_points_init(&rows, random_between(1, 900), random_between(1, 2));
    for (slong i = 0; i < rows.count * rows.dim; i++)
        random_coordinate(rows.x + i);
    flat_sites_init(&sites, &rows);
    slong seen = 0, *copies = flat_alloc(rows.count, sizeof(slong));
    for (slong row = 0; row < rows.count; row++)
    {
        ck_assert(sites.of_row[row] <= seen);
        ck_assert(compare(&sites.points, sites.of_row[row], flat_points_at(&rows, row)) == 0);
        seen += copies[sites.of_row[row]]++ == 0;
    }
    ck_assert_int_eq(seen, sites.points.count);
    for (slong k = 0; k < seen; k++)
        ck_assert(fmpq_cmp_si(sites.copies + k, copies[k]) == 0 &&
                  (k == 0 || compare(&sites.points, sites.sorted[k - 1],
                                     flat_points_at(&sites.points, sites.sorted[k])) < 0));
    flint_free(copies);
    flat_sites_clear(&sites);
    flat_points_clear(&rows);
}
END_TEST

void add_sites_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sites_are_distinct_sorted_and_numbered_as_they_appear, 0,
                        rounds(12));
}
