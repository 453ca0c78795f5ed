#include "suites.h"

START_TEST(weights_applied_to_data_give_the_posterior_mean)
{
    static const char *const kernels[] = {"gaussian", "matern(nu=3/2)", "iq+linear"};
    seed_round(_i);
    fixture f;
    flat_stencils stencils = {};
    flat_prediction prediction = {};
    flat_posterior *posterior;
    fmpq eps = {_i % 2, _i % 2 ? 1000 : 1};
    arb_ptr sum = flat_balls_new(2), y = sum + 1;
    fixture_init(&f, kernels[_i / 2 % COUNT(kernels)], nullptr, nullptr);
    random_points(&f.points, random_between(4, 8), random_between(1, 2));
    fixture_observe(&f, "0", "0");
    f.data.trend = random_between(0, 2);
    ASSERT_OK(f, flat_stencils_find(&stencils, &f.problem,
                                    &(flat_stencil_goal){.at = &f.at, .trend = f.data.trend}, &eps,
                                    &f.err));
    ASSERT_OK(f, flat_posterior_new(&posterior, &f.problem, &f.data, &eps, &f.err));
    ASSERT_OK(f, flat_posterior_predict(&prediction, posterior, &f.at, false, &f.err));
    for (slong i = 0; i < f.at.count; i++)
    {
        arb_zero(sum);
        for (slong j = 0; j < f.points.count; j++)
        {
            arb_set_fmpq(y, flat_points_at(&f.y, j), 200);
            arb_addmul(sum, y, flat_array_at(&stencils.weights.values, i, j), 200);
        }
        assert_agree(sum, flat_array_at(&prediction.mean.values, i, 0), 40);
        arb_sqr(sum, stencils.power.values.balls + i, 200);
        ck_assert(arb_overlaps(sum, prediction.variance.values.balls + i));
        ck_assert(!arb_lt(stencils.lebesgue_constant.balls, stencils.lebesgue.values.balls + i));
    }
    flat_balls_free(sum, 2);
    flat_stencils_clear(&stencils);
    flat_prediction_clear(&prediction);
    flat_posterior_free(posterior);
    fixture_clear(&f);
}
END_TEST

/* A search that met every tie would take 4e8 steps. */
START_TEST(many_equal_nodes_give_the_first_rows)
{
    flat_points nodes;
    flat_points_init(&nodes, 20000, 2);
    slong *rows = flat_alloc(2 * nodes.count, sizeof(slong)), wrong = 0;
    ck_assert_int_eq(flat_points_nearest(rows, &nodes, &nodes, 2, nullptr), FLAT_OK);
    for (slong i = 0; i < 2 * nodes.count; i++)
        wrong += rows[i] != i % 2;
    ck_assert_int_eq(wrong, 0);
    ck_assert_int_eq(flat_points_nearest(rows, &nodes, &nodes, 0, nullptr), FLAT_INPUT);
    flint_free(rows);
    flat_points_clear(&nodes);
}
END_TEST

void add_stencil_tests(TCase *tests)
{
    tcase_add_loop_test(tests, weights_applied_to_data_give_the_posterior_mean, 0, rounds(12));
    tcase_add_test(tests, many_equal_nodes_give_the_first_rows);
}
