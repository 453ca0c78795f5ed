#include <math.h>

#include "periodicity/model.h"
#include "suites.h"

static double normal(void)
{
    double u = (double) random_between(1, 1 << 30) / (1 << 30);
    return sqrt(-2 * log(u)) * cos(2 * M_PI * (double) random_between(0, 1 << 30) / (1 << 30));
}

#define SIDE 6L

START_TEST(the_mean_quotient_matches_sampling)
{
    seed_round(_i);
    double factor[2 * SIDE][2 * SIDE], moments[2 * SIDE * (2 * SIDE + 1)] = {}, mean[2 * SIDE],
                                                                      sum = 0;
    for (slong i = 0; i < 2 * SIDE; i++)
    {
        moments[i] = mean[i] = _i * normal();
        for (slong j = 0; j < 2 * SIDE; j++)
            factor[i][j] = normal();
    }
    for (slong cell = 0; cell < 4 * SIDE * SIDE; cell++)
        for (slong k = 0; k < 2 * SIDE; k++)
            moments[2 * SIDE + cell] += factor[cell / (2 * SIDE)][k] * factor[cell % (2 * SIDE)][k];
    for (int draw = 0; draw < 40000; draw++)
    {
        double z[2 * SIDE], squares[2] = {};
        for (slong k = 0; k < 2 * SIDE; k++)
            z[k] = normal();
        for (slong i = 0; i < 2 * SIDE; i++)
        {
            double value = mean[i];
            for (slong k = 0; k < 2 * SIDE; k++)
                value += factor[i][k] * z[k];
            squares[i / SIDE] += value * value;
        }
        sum += squares[0] / squares[1] / 40000;
    }
    ck_assert_double_eq_tol(flat_approx_mean_quotient(moments, SIDE) / sum, 1, 0.04);
}
END_TEST

START_TEST(the_parts_of_a_cycle_add_up_and_it_is_periodic)
{
    fixture f;
    flat_split split = {};
    arb_t sum;
    arb_init(sum);
    fixture_init(&f, "matern(nu=3/2)", "0,1,2,3,4,5,6,7,8,9,10,11", nullptr);
    read_points(&f.y, "5,7.1,5.1,2.9,4.9,7,5,3.1,5.1,6.9,4.9,3");
    flat_periodicity_options options = {&(fmpq){4, 1}};
    ASSERT_OK(f, flat_split_series(&split, &f.problem, f.y.x, nullptr, &options, &f.err));
    ck_assert_double_eq_tol(split.estimate.ratio, 1, 0.05);
    assert_agree(flat_array_at(&split.means, 1, FLAT_PERIODIC),
                 flat_array_at(&split.means, 5, FLAT_PERIODIC), 60);
    for (slong i = 0; i < 12; i++)
    {
        arb_add(sum, flat_array_at(&split.means, i, FLAT_PERIODIC),
                flat_array_at(&split.means, i, FLAT_APERIODIC), 128);
        assert_agree(sum, split.prediction.mean.values.balls + i, 60);
    }
    read_points(&f.y, "1,1,1,1,1,1,1,1,1,1,1,1");
    ck_assert_int_eq(flat_split_series(&split, &f.problem, f.y.x, nullptr, &options, nullptr),
                     FLAT_NO_ANSWER);
    flat_split_clear(&split);
    arb_clear(sum);
    fixture_clear(&f);
}
END_TEST

void add_split_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_mean_quotient_matches_sampling, 0, 3);
    tcase_add_test(tests, the_parts_of_a_cycle_add_up_and_it_is_periodic);
}
