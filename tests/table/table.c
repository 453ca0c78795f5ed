/* Tables as people save them, and the doubts that must stop a reading. */
#include <string.h>

#include "suites.h"
#include "table/table.h"

static flat_error err;

static flat_status parse(flat_table **res, const char *text)
{
    return flat_table_parse(res, text, "t", &err);
}

static flat_status extract(flat_points *res, slong *rows, const char *text, const char *names,
                           const char *missing)
{
    flat_table *table;
    slong columns[8], count;
    flat_status status = parse(&table, text);
    if (status == FLAT_OK)
        status = flat_table_find(columns, &count, table, names, &err);
    if (status == FLAT_OK)
        status = flat_table_extract(res, rows, table, columns, count, missing, &err);
    flat_table_free(table);
    return status;
}

static void assert_points(const flat_points *got, const char *text)
{
    flat_points want = {};
    read_points(&want, text);
    ck_assert_int_eq(got->count, want.count);
    ck_assert_int_eq(got->dim, want.dim);
    for (slong i = 0; i < want.count * want.dim; i++)
        ck_assert(fmpq_equal(got->x + i, want.x + i));
    flat_points_clear(&want);
}

static const char *const spellings[][2] = {{"0.5,1\n2,-3.25\n", "1,2"},
                                           {"x,y\r\n0.5,1\r\n2,-3.25\r\n", "X,y"},
                                           {"y\tx\n1\t1/2\n-3.25\t2\n", "x,y"},
                                           {"x;y\n0,5;1\n2;-3,25\n", "x,y"},
                                           {"# a comment\n  5e-1   1\n\n  0x1p1  -325D-2", "1,2"},
                                           {"\"x\" \"y\"\n\"1\" 0.5 1\n\"2\" 2 -3.25\n", "x,y"},
                                           {"name,\"x\",y\n\"a, b\",0.5,1\nc,2,-3.25\n", "x,y"}};

START_TEST(each_spelling_gives_the_same_numbers)
{
    flat_points points = {};
    ck_assert_msg(extract(&points, nullptr, spellings[_i][0], spellings[_i][1], nullptr) == FLAT_OK,
                  "%s", err.message);
    assert_points(&points, "1/2,1;2,-13/4");
    flat_points_clear(&points);
}
END_TEST

static const char *const faults[][3] = {
    {"x,y\n1,2\n3,\n", "x,y", "t:3: column \"y\""}, {"x,y\n1,2\n3,4o\n", "y", "t:3: column \"y\""},
    {"x,y\n1,2\n", "z", "no column \"z\""},         {"x,y\n1,2\n", "x,1", "listed twice"},
    {"x,x\n1,2\n", "x", "more than one"},           {"n,y\na,1\nb,2\nTotal,3\n", "y", "t:4"}};

START_TEST(a_fault_is_refused_with_its_place)
{
    flat_points points = {};
    ck_assert_int_eq(extract(&points, nullptr, faults[_i][0], faults[_i][1], nullptr), FLAT_INPUT);
    ck_assert_msg(strstr(err.message, faults[_i][2]), "%s", err.message);
    ck_assert_int_eq(points.count, 0);
}
END_TEST

START_TEST(missing_values_skip_rows_only_in_columns_in_use)
{
    flat_points points = {};
    slong rows[4];
    ck_assert_int_eq(
        extract(&points, rows, "x,y,z\n1,2,NA\n3,NA,0\n-9.0,5,0\n6,7,0\n", "x,y", "NA\n-9"),
        FLAT_OK);
    assert_points(&points, "1,2;6,7");
    ck_assert(rows[0] == 1 && rows[1] == 4);
    flat_points_clear(&points);
}
END_TEST

START_TEST(columns_are_matched_by_name)
{
    flat_table *model, *swapped, *partial;
    slong columns[2];
    const slong wanted[] = {0, 1};
    bool named;
    ck_assert(!parse(&model, "u,v\n1,2\n") && !parse(&swapped, "v,u\n1,2\n") &&
              !parse(&partial, "u,w\n1,2\n"));
    ck_assert_int_eq(flat_table_match(columns, &named, swapped, model, wanted, 2, nullptr),
                     FLAT_OK);
    ck_assert(named && columns[0] == 1 && columns[1] == 0);
    ck_assert_int_eq(flat_table_match(columns, &named, partial, model, wanted, 2, nullptr),
                     FLAT_INPUT);
    flat_table_free(model);
    flat_table_free(swapped);
    flat_table_free(partial);
}
END_TEST

START_TEST(a_gap_is_a_fault_of_its_series_alone)
{
    flat_table *table;
    flat_time_series series;
    ck_assert_int_eq(parse(&table, "gene,ZT0,ZT4,ZT8\na,1,2,3\nb,4,NA,6\n"), FLAT_OK);
    ck_assert_msg(flat_table_series(&series, table, nullptr, &err) == FLAT_OK, "%s", err.message);
    assert_points(&series.times, "0,4,8");
    assert_points(&(flat_points){3, 1, series.values.x}, "1,2,3");
    ck_assert_str_eq(series.names[1], "b");
    ck_assert_ptr_null(series.faults[0]);
    ck_assert_str_eq(series.faults[1], "the value at time 4 is missing");
    flat_time_series_clear(&series);
    flat_table_free(table);
}
END_TEST

void add_table_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_spelling_gives_the_same_numbers, 0, COUNT(spellings));
    tcase_add_loop_test(tests, a_fault_is_refused_with_its_place, 0, COUNT(faults));
    tcase_add_test(tests, missing_values_skip_rows_only_in_columns_in_use);
    tcase_add_test(tests, columns_are_matched_by_name);
    tcase_add_test(tests, a_gap_is_a_fault_of_its_series_alone);
}
