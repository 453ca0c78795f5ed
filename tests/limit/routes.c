/* Each fast route against elimination in series, which knows none of their formulas. */
#include "gp/posterior.h"
#include "suites.h"

static const struct
{
    const flat_route *route;
    const char *kernel, *points, *p;
} problems[] = {
    {&flat_by_polynomials, "iq", "random(6)", "4"},
    {&flat_by_polynomials, "se(l=[1,2])+linear", "random(8, dim=2)", "5"},
    {&flat_by_polynomials, "iq", "grid(3,3)", "6"},
    {&flat_by_polynomials, "imq", "0,0;1,2;2,4;3,6;5,10", "4"},
    {&flat_by_polynomials, "matern(nu=3/2)", "random(7, dim=2)", "3"},
    {&flat_by_polynomials, "matern(nu=7/3)*exponential", "random(6)", "2"},
    {&flat_by_polynomials, "on(se,1)+on(iq,2)", "grid(3,3)", "4"},
    {&flat_by_polynomials, "2*exponential-exponential(l=1/2)", "random(6)", "3"},
    {&flat_by_polynomials, "linear*matern(nu=5/2)", "1,2,4", "4"},
    {&flat_by_tensor, "on(se,1)*on(iq,2)", "grid(3,2)", "4"},
    {&flat_by_tensor, "on(cosine,1)*on(cosine,2)", "grid(2,2)", "4"},
    {&flat_by_rough_tensor, "on(exponential,1)*on(matern(nu=3/2),2)", "grid(2,3)", "3"},
    {&flat_by_features, "3*sinc(l=[1,2,3])", "random(19, dim=3)", "6"},
};

static const flat_route *route_of(int problem, int side)
{
    return side ? &flat_by_series : problems[problem].route;
}

static void assert_same(const arb_t a, const arb_t b)
{
    if (arb_is_zero(a))
        ck_assert(arb_is_zero(b));
    else
        assert_agree(a, b, 60);
}

START_TEST(each_route_has_the_eigenvalues_of_the_series)
{
    fixture f;
    flat_limit limits[2];
    fixture_init(&f, problems[_i].kernel, problems[_i].points, nullptr);
    for (int side = 0; side < 2; side++)
    {
        flat_limit_init(limits + side);
        ASSERT_OK(f, flat_limit_by(limits + side, route_of(_i, side), &f.problem,
                                   &(flat_eigen_goal){80, 20, true}, &f.err));
    }
    for (slong i = 0; i < f.points.count; i++)
    {
        assert_same(limits[0].terms.values + i, limits[1].terms.values + i);
        ck_assert(arb_is_zero(limits[0].terms.values + i) ||
                  fmpq_equal(limits[0].exponents + i, limits[1].exponents + i));
    }
    ck_assert(arb_mat_overlaps(limits[0].terms.vectors, limits[1].terms.vectors));
    flat_limit_clear(limits);
    flat_limit_clear(limits + 1);
    fixture_clear(&f);
}
END_TEST

typedef struct
{
    flat_prediction at;
    flat_left_out left;
    flat_likelihood likelihood;
} answers;

static void regress_by(answers *res, fixture *f, const flat_route *route)
{
    flat_observations o;
    flat_posterior *p;
    ASSERT_OK(*f, flat_observations_init(&o, &f->problem, &f->data, &f->err));
    ASSERT_OK(*f, flat_posterior_open_by(&p, route, nullptr, &f->problem, &o, f->problem.eps.values,
                                         &f->err));
    ck_assert_str_eq(p->regime->expansion.route->name, route->name);
    ASSERT_OK(*f, flat_posterior_plan(p, nullptr, &f->err));
    ASSERT_OK(*f, flat_posterior_predict(&res->at, p, &f->at, false, &f->err));
    ASSERT_OK(*f, flat_posterior_leave_one_out(&res->left, p, &f->err));
    ASSERT_OK(*f, flat_posterior_likelihood(&res->likelihood, p, &f->err));
    flat_posterior_free(p);
    flat_observations_clear(&o);
}

static void assert_same_arrays(const flat_array *a, const flat_array *b)
{
    ck_assert_int_gt(a->rows, 0);
    for (slong cell = 0; cell < flat_array_cells(a); cell++)
    {
        ck_assert_int_eq(flat_array_state(a, cell), flat_array_state(b, cell));
        if (flat_array_state(a, cell) == FLAT_ENCLOSED)
            assert_agree(a->balls + cell, b->balls + cell, 60);
    }
}

START_TEST(each_route_has_the_regression_of_the_series)
{
    fixture f;
    answers found[2] = {};
    seed_round(_i);
    fixture_init(&f, problems[_i].kernel, problems[_i].points, "0");
    fixture_observe(&f, problems[_i].p, "0.3");
    for (int side = 0; side < 2; side++)
        regress_by(found + side, &f, route_of(_i, side));
    assert_same_arrays(&found[0].at.mean.values, &found[1].at.mean.values);
    assert_same_arrays(&found[0].at.variance.values, &found[1].at.variance.values);
    assert_same_arrays(&found[0].left.mean, &found[1].left.mean);
    assert_same_arrays(&found[0].likelihood.finite_part, &found[1].likelihood.finite_part);
    ck_assert_str_eq(found[0].likelihood.growth[0], found[1].likelihood.growth[0]);
    for (int side = 0; side < 2; side++)
    {
        flat_prediction_clear(&found[side].at);
        flat_left_out_clear(&found[side].left);
        flat_likelihood_clear(&found[side].likelihood);
    }
    fixture_clear(&f);
}
END_TEST

START_TEST(a_route_that_does_not_apply_gives_no_answer)
{
    static const struct
    {
        const flat_route *route;
        const char *kernel;
    } misfits[] = {{&flat_by_polynomials, "warp(se,x^3)"},
                   {&flat_by_polynomials, "on(exponential,1)*on(exponential,2)"},
                   {&flat_by_tensor, "se"},
                   {&flat_by_features, "se"},
                   {&flat_by_series, "warp(se,1/x)"}};
    fixture f;
    flat_limit limit;
    fixture_init(&f, misfits[_i].kernel, "grid(2,2)", nullptr);
    flat_limit_init(&limit);
    ck_assert_int_eq(
        flat_limit_by(&limit, misfits[_i].route, &f.problem, &(flat_eigen_goal){53, 10}, &f.err),
        FLAT_NO_ANSWER);
    flat_limit_clear(&limit);
    fixture_clear(&f);
}
END_TEST

void add_route_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_route_has_the_eigenvalues_of_the_series, 0, COUNT(problems));
    tcase_add_loop_test(tests, each_route_has_the_regression_of_the_series, 0, COUNT(problems));
    tcase_add_loop_test(tests, a_route_that_does_not_apply_gives_no_answer, 0, 5);
}
