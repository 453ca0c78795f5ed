/* The ways of `fit` for many rows, against the dense ones on few. */
#include "gp/posterior.h"
#include "linalg/balls.h"
#include "suites.h"
#include "tune/criterion.h"

static constexpr int EXACT_BITS = 500;

/* By features in the first five rounds, and by the Markov method in the next five. */
START_TEST(each_score_is_the_dense_one)
{
    fixture f;
    flat_kernel *kernel;
    flat_score scores[2] = {};
    double theta[] = {1.5, 0.7, 0.3}, gradients[2][3];
    bool chain = _i >= 5;
    int way = _i % 5;
    seed_round(_i);
    fixture_init(&f, "se", chain ? "halton(40, dim=1)" : "halton(240, dim=1)", "1/2");
    fixture_observe(&f, "1", "0");
    ASSERT_OK(f, flat_kernel_parse_free(&kernel, chain ? "~1*matern(nu=3/2, l=~1)" : "~1*se(l=~1)",
                                        false, &f.err));
    flat_criterion c = {kernel,   &f.points, f.problem.eps.values, f.problem.p, nullptr, way % 3,
                        way == 1, way == 2};
    flat_criterion_init(&c);
    c.by_chain = chain;
    ck_assert(flat_score_in_doubles(scores, gradients[0], &c, f.y.x, theta));
    ck_assert((chain ? flat_score_in_balls : flat_score_by_features)(scores + 1, gradients[1], &c,
                                                                     f.y.x, theta));
    ck_assert_double_eq_tol(scores[0].value, scores[1].value, 1e-8);
    ck_assert_double_eq_tol(scores[0].scale, scores[1].scale, 1e-8);
    for (int k = 0; k < 3; k++)
        ck_assert_double_eq_tol(gradients[0][k], gradients[1][k], 1e-4);
    flat_criterion_clear(&c);
    flat_kernel_free(kernel);
    fixture_clear(&f);
}
END_TEST

static const struct
{
    const char *points, *noise;
    flat_status status;
} orders[] = {{"equispaced(40)", "1/50", FLAT_OK},
              {"9,7,6.5,4,1,0.9,0", "1/50", FLAT_OK},
              {"0,1,3,4,4.1,8", "0", FLAT_OK},
              {"0,1,3,2,4,5", "1/50", FLAT_DECLINED},
              {"0,1,1,2,4,5", "1/50", FLAT_DECLINED}};

/* At few bits the booked errors are large, and the balls need only hold the truth. */
START_TEST(a_chain_decorrelates_sorted_rows)
{
    fixture f;
    flat_observations o;
    flat_posterior *p;
    arb_mat_t k;
    int order = _i % COUNT(orders);
    slong prec = _i < COUNT(orders) ? 200 : 48;
    seed_round(_i);
    fixture_init(&f, "matern(nu=3/2, l=1/3)+exponential/5", orders[order].points, "1");
    fixture_observe(&f, "0", orders[order].noise);
    f.data.trend = _i % 3;
    slong n = f.points.count;
    arb_ptr truth = flat_balls_new(2 * n), own = truth + n;
    flat_functionals rows = flat_values_at(&f.points);
    arb_mat_init(k, n, n);
    ASSERT_OK(f, flat_observations_init(&o, &f.problem, &f.data, &f.err));
    ASSERT_OK(f, flat_posterior_open_by(&p, nullptr, &flat_markov_method, &f.problem, &o,
                                        f.problem.eps.values, &f.err));
    ASSERT_OK(f, flat_posterior_factor(p, prec, &(slong){0}, &f.err));
    ASSERT_OK(f, flat_model_covariance(k, &p->model, &rows, &rows, EXACT_BITS, &f.err));
    for (slong i = 0; i < n; i++)
    {
        arb_set_fmpq(own + i, o.noise + i, EXACT_BITS);
        arb_add(arb_mat_entry(k, i, i), arb_mat_entry(k, i, i), own + i, EXACT_BITS);
        arb_set_fmpq(truth + i, f.y.x + i, EXACT_BITS);
        arb_set(own + i, truth + i);
    }
    ck_assert(flat_balls_whiten(truth, k, EXACT_BITS));
    ck_assert_int_eq(flat_markov_method.decorrelate(own, &p->factorisation, &rows, o.noise, &f.err),
                     orders[order].status);
    for (slong i = 0; orders[order].status == FLAT_OK && i < n; i++)
        if (prec > 100)
            assert_agree(truth + i, own + i, 100);
        else
            ck_assert(arb_overlaps(truth + i, own + i));
    flat_balls_free(truth, 2 * n);
    arb_mat_clear(k);
    flat_posterior_free(p);
    flat_observations_clear(&o);
    fixture_clear(&f);
}
END_TEST

void add_many_rows_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_score_is_the_dense_one, 0, 10);
    tcase_add_loop_test(tests, a_chain_decorrelates_sorted_rows, 0, 2 * COUNT(orders));
}
